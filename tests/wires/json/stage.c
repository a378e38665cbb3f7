#include "stage.h"

#include <jansson.h>

stage the;

static const char *resolve(void *host, const char *reference) {
    return strcmp(reference, "@uuid:known") == 0 ? ((const stage *)host)->resolved : NULL;
}

bool stage_open(size_t fail_at) {
    the = (stage){.fixture.fail_at = fail_at};
    the.scene = eb_scene_create(&(eb_scene_desc){.root = "files",
                                                 .host = &the,
                                                 .resolve = resolve,
                                                 .allocator = fixture_allocator(&the.fixture),
                                                 .log = fixture_logger(&the.fixture)});
    the.bus = eb_scene_bus(the.scene);
    the.wires = eb_scene_wires(the.scene);
    eb_wires_play(the.wires, true);
    return the.scene != NULL;
}

void stage_close(void) {
    assert_ok(eb_scene_destroy(the.scene));
    assert_int_equal(the.fixture.bytes, 0);
}

int stage_setup(void **state) {
    (void)state;
    return stage_open(0) ? 0 : -1;
}

int stage_teardown(void **state) {
    (void)state;
    stage_close();
    return 0;
}

eb_status read_scene(const char *text) {
    return eb_scene_read(the.scene, "test", text, strlen(text));
}

eb_status read_entries(const char *entries) {
    char text[2048];
    snprintf(text, sizeof text, "{\"entities\": [%s]}", entries);
    return read_scene(text);
}

eb_address named(const char *name) {
    return eb_wires_find(the.wires, EB_WORLD, name);
}

size_t count_entities(void) {
    size_t count = 0;
    for (eb_address at = eb_scene_next(the.scene, 0); at != 0; at = eb_scene_next(the.scene, at)) {
        count++;
    }
    return count;
}

const char *json_at(eb_address entity, const char *path) {
    static char copy[512];
    char *text = eb_scene_get_json(the.scene, entity, path);
    snprintf(copy, sizeof copy, "%s", text != NULL ? text : "absent");
    eb_json_free(text);
    return copy;
}

void assert_same(char *text, const char *expected) {
    assert_non_null(text);
    json_t *ours = json_loads(text, 0, NULL);
    json_t *theirs = json_loads(expected, 0, NULL);
    if (!json_equal(ours, theirs)) {
        fail_msg("%s\nis not\n%s", text, expected);
    }
    json_decref(ours);
    json_decref(theirs);
    eb_json_free(text);
}

int main(void) {
    return run_reading() + run_writing() + run_prefabs() + run_entities() + run_instances() +
               run_limits() !=
           0;
}

// Each limit of a load, from both sides where that is quick, and what a failed load leaves.
#include "stage.h"

static char *repeated(const char *head, const char *item, size_t count, const char *tail) {
    char *text = malloc(strlen(head) + count * (strlen(item) + 1) + strlen(tail) + 1);
    assert_non_null(text);
    char *at = text + sprintf(text, "%s", head);
    for (size_t i = 0; i < count; i++) {
        at += sprintf(at, "%s%s", i != 0 ? "," : "", item);
    }
    sprintf(at, "%s", tail);
    return text;
}

static eb_status read_and_free(char *text) {
    const eb_status status = read_scene(text);
    free(text);
    return status;
}

#define ENTITY "{\"entities\": [{\"id\": 0, \"components\": ["
#define BINDING "{\"type\": \"EventBinding\", \"data\": {\"rows\": ["
#define ROW "{\"event\": \"click\", \"action\": \"a\"}"

static void an_entity_has_only_so_many_components_and_rows(void **state) {
    (void)state;
    for (size_t more = 0; more < 2; more++) {
        const eb_status expected = more != 0 ? EB_ERR_LIMIT : EB_OK;
        char *components =
            repeated(ENTITY, "{\"type\": \"T\"}", EB_JSON_MAX_COMPONENTS + more, "]}]}");
        assert_int_equal(read_and_free(components), expected);
        assert_int_equal(
            read_and_free(repeated(ENTITY BINDING, ROW, EB_MAX_WIRES + more, "]}}]}]}")), expected);
    }
    assert_said("more than 1024 components");
    assert_said("more than 4096 rows");
    assert_int_equal(eb_scene_set_component(the.scene, 1, "U", "{}"), EB_ERR_LIMIT);
}

static void an_id_is_only_so_long(void **state) {
    (void)state;
    char entry[300];
    snprintf(entry, sizeof entry, "{\"id\": \"%0256d\"}", 0);
    assert_ok(read_entries(entry));
    snprintf(entry, sizeof entry, "{\"id\": \"%0257d\"}", 0);
    assert_int_equal(read_entries(entry), EB_ERR_LIMIT);
}

// A tower of prefabs, in which each holds `fan` of the one below. They are files beside the
// scratch file, named by their levels.
static const char *path_of(void *host, const char *level) {
    static char path[1024];
    (void)host;
    snprintf(path, sizeof path, "%s.%s", getenv("SCRATCH_FILE"), level);
    return path;
}

static FILE *create_level(int level) {
    char name[16];
    snprintf(name, sizeof name, "%d", level);
    FILE *file = fopen(path_of(NULL, name), "w");
    assert_non_null(file);
    return file;
}

typedef struct tower {
    int levels;
    int fan;
    size_t rows;  // On the lowest.
    int id_width; // Of each slot.
} tower;

// Says how the load of the top went, and checks that a failure leaves nothing behind.
static eb_status load_tower(tower shape) {
    char *rows = repeated(", \"components\": [" BINDING, ROW, shape.rows, "]}}]");
    for (int level = 0; level <= shape.levels; level++) {
        FILE *file = create_level(level);
        fprintf(file, "{\"rootEntityId\": \"r\", \"entities\": [{\"prefabEntityId\": \"r\"%s}",
                level == 0 ? rows : "");
        for (int i = 0; level != 0 && i < shape.fan; i++) {
            fprintf(file,
                    ", {\"prefabEntityId\": \"%0*d\", \"nestedPrefab\": {\"prefabPath\": \"%d\"}}",
                    shape.id_width, i, level - 1);
        }
        fputs("]}", file);
        assert_int_equal(fclose(file), 0);
    }
    free(rows);
    const size_t empty = the.fixture.bytes;
    eb_scene *scene = eb_scene_create(&(eb_scene_desc){.root = "/",
                                                       .resolve = path_of,
                                                       .allocator = fixture_allocator(&the.fixture),
                                                       .log = fixture_logger(&the.fixture)});
    const size_t bytes = the.fixture.bytes;
    char name[16];
    snprintf(name, sizeof name, "%d", shape.levels);
    char top[1024];
    snprintf(top, sizeof top, "%s", path_of(NULL, name));
    const eb_status status = eb_scene_load(scene, top);
    assert_true(status == EB_OK ||
                (eb_scene_next(scene, 0) == 0 && the.fixture.bytes <= bytes + 4096));
    assert_ok(eb_scene_destroy(scene));
    assert_int_equal(the.fixture.bytes, empty);
    for (int level = 0; level <= shape.levels; level++) {
        snprintf(name, sizeof name, "%d", level);
        assert_int_equal(remove(path_of(NULL, name)), 0);
    }
    return status;
}

static void prefabs_nest_only_so_deep(void **state) {
    (void)state;
    assert_ok(load_tower((tower){EB_JSON_MAX_NESTING, .fan = 1}));
    assert_int_equal(load_tower((tower){EB_JSON_MAX_NESTING + 1, .fan = 1}), EB_ERR_LIMIT);
    assert_said("nested more than 16 deep");
}

static void small_files_cannot_multiply_into_too_many_rows(void **state) {
    (void)state;
    assert_int_equal(load_tower((tower){3, .fan = 10, .rows = 1001}), EB_ERR_LIMIT);
    assert_said("more than 1000000 rows");
}

static void small_files_cannot_multiply_into_too_much_text(void **state) {
    (void)state;
    assert_int_equal(load_tower((tower){16, .fan = 2, .id_width = 256}), EB_ERR_LIMIT);
    assert_said("the ids of its nested prefabs");
}

static void small_files_cannot_multiply_into_too_many_entities(void **state) {
    (void)state;
    enum { SIDE = 1000 };
    FILE *file = create_level(0);
    fputs("{\"rootEntityId\": 0, \"entities\": [{\"prefabEntityId\": 0}", file);
    char *text = calloc(SIDE, 64);
    assert_non_null(text);
    char *at = text + sprintf(text, "{\"entities\": [{\"id\": 0, \"prefab\": \"0\"}");
    for (int i = 1; i < SIDE; i++) {
        fprintf(file, ", {\"prefabEntityId\": %d}", i);
        at += sprintf(at, ", {\"id\": %d, \"prefab\": \"0\"}", i);
    }
    fputs("]}", file);
    assert_int_equal(fclose(file), 0);
    sprintf(at, ", {\"id\": -1}]}");
    eb_scene *scene = eb_scene_create(
        &(eb_scene_desc){.root = "/", .resolve = path_of, .log = fixture_logger(&the.fixture)});
    assert_int_equal(eb_scene_read(scene, "crowd", text, strlen(text)), EB_ERR_LIMIT);
    assert_said("more than 1000000 entities");
    assert_ok(eb_scene_destroy(scene));
    free(text);
    assert_int_equal(remove(path_of(NULL, "0")), 0);
}

static void count_spawn(eb_on_spawn *event, eb_context *ctx) {
    (void)event;
    ++*(int *)ctx->user;
}

// Each allocation of the load is refused in turn, so it fails at every stage of building.
static void a_load_that_fails_midway_announces_nothing_and_leaves_nothing(void **state) {
    (void)state;
    for (size_t allowed = 0;; allowed++) {
        stage_close();
        assert_true(stage_open(0));
        int spawns = 0;
        const eb_address panel = eb_scene_spawn(the.scene, "Panel", 0);
        eb_observe(the.bus, EB_WORLD, eb_on_spawn, count_spawn, .user = &spawns);
        const size_t observers = eb_bus_stats(the.bus).observers;
        the.fixture.fail_at = the.fixture.allocations + allowed + 1;
        if (eb_scene_load(the.scene, "files/every.esscene") == EB_OK) {
            assert_true(allowed > 20);
            return;
        }
        assert_int_equal(spawns, 0);
        assert_int_equal(count_entities(), 1);
        assert_int_equal(named("Panel"), panel);
        assert_int_equal(eb_bus_stats(the.bus).observers, observers);
    }
}

static size_t budget;

static void *allocate_within_budget(void *context, size_t size, size_t alignment) {
    return the.fixture.bytes + size <= budget
               ? fixture_allocator(context).allocate(context, size, alignment)
               : NULL;
}

static void a_load_that_runs_out_of_memory_gives_it_back(void **state) {
    (void)state;
    eb_allocator allocator = fixture_allocator(&the.fixture);
    allocator.allocate = allocate_within_budget;
    budget = SIZE_MAX;
    eb_scene *scene = eb_scene_create(
        &(eb_scene_desc){.allocator = allocator, .log = fixture_logger(&the.fixture)});
    const size_t bytes = the.fixture.bytes;
    enum { ENTITIES = 8, ROOM = 1000000 };
    char *rows = repeated(BINDING, ROW, 1000, "]}}");
    char *text = malloc(ENTITIES * (strlen(rows) + 64));
    assert_non_null(text);
    char *at = text + sprintf(text, "{\"entities\": [");
    for (int i = 0; i < ENTITIES; i++) {
        at += sprintf(at, "{\"id\": %d, \"components\": [%s]}%s", i, rows,
                      i + 1 < ENTITIES ? "," : "]}");
    }
    budget = bytes + ROOM;
    assert_int_equal(eb_scene_read(scene, "rows", text, strlen(text)), EB_ERR_MEMORY);
    assert_true(the.fixture.bytes < bytes + ROOM / 10);
    assert_ok(eb_scene_destroy(scene));
    free(text);
    free(rows);
}

int run_limits(void) {
    const struct CMUnitTest tests[] = {
        stage_test(an_entity_has_only_so_many_components_and_rows),
        stage_test(an_id_is_only_so_long),
        stage_test(prefabs_nest_only_so_deep),
        stage_test(small_files_cannot_multiply_into_too_many_rows),
        stage_test(small_files_cannot_multiply_into_too_much_text),
        stage_test(small_files_cannot_multiply_into_too_many_entities),
        stage_test(a_load_that_runs_out_of_memory_gives_it_back),
        stage_test(a_load_that_fails_midway_announces_nothing_and_leaves_nothing),
    };
    return cmocka_run_group_tests_name("limits", tests, NULL, NULL);
}

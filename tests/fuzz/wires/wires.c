// Takes its input as a scene, a state machine and rows if it starts as JSON does, else as an `arg`.
#include <eventbus/json.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MOST_PLAYED = 64 };

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "it is not true that %s\n", what);
        abort();
    }
}

static void count_errors(void *context, const eb_log_entry *entry) {
    *(size_t *)context += entry->status < 0;
}

// The input reaches the tests' own files and no others.
static const char *resolve(void *host, const char *reference) {
    static const char *const files[] = {"alert.esprefab",     "dialog.esprefab", "window.esprefab",
                                        "ouroboros.esprefab", "lamp.esfsm",      "lost.esfsm"};
    (void)host;
    for (size_t i = 0; i < COUNT(files); i++) {
        if (strcmp(reference, files[i]) == 0) {
            return files[i];
        }
    }
    return "absent";
}

static void play(eb_scene *scene) {
    eb_wires *wires = eb_scene_wires(scene);
    size_t played = 0;
    for (eb_address at = eb_scene_next(scene, 0); at != 0; at = eb_scene_next(scene, at)) {
        for (size_t i = 0; i < eb_count_wires(wires, at) && played++ < MOST_PLAYED; i++) {
            char event[64];
            snprintf(event, sizeof event, "%s", eb_get_wire(wires, at, i)->event);
            eb_check_wire(wires, at, eb_get_wire(wires, at, i), &(eb_wire_report){0});
            eb_emit_named(eb_scene_bus(scene), at, event, NULL, 0);
        }
    }
    eb_update(eb_scene_bus(scene), 0);
    eb_update(eb_scene_bus(scene), 0);
}

static void try_scene(eb_scene *scene, const size_t *errors, const char *text, size_t size) {
    if (eb_scene_read(scene, "input", text, size) != EB_OK) {
        require(*errors == 1, "a refusal is told once");
        require(eb_scene_next(scene, 0) == 0, "a failed load adds nothing");
        return;
    }
    require(*errors == 0, "a load with an error fails");
    char *first = eb_scene_write(scene);
    require(first != NULL, "a scene that was read can be written");
    play(scene);
    char *played = eb_scene_write(scene);
    eb_clear_entities(eb_scene_bus(scene));
    // Rows may have named a state machine that is faulty, but no other change keeps it from
    // loading.
    require(played == NULL || strstr(played, "\"fsm\"") != NULL ||
                eb_scene_read(scene, "played", played, strlen(played)) == EB_OK,
            "a scene that was played loads");
    eb_json_free(played);
    eb_clear_entities(eb_scene_bus(scene));
    require(eb_scene_read(scene, "saved", first, strlen(first)) == EB_OK, "a saved scene loads");
    char *second = eb_scene_write(scene);
    require(second != NULL && strcmp(first, second) == 0, "a saved scene saves the same again");
    eb_json_free(first);
    eb_json_free(second);
}

static void try_parts(eb_scene *scene, const char *text, size_t size) {
    eb_wires *wires = eb_scene_wires(scene);
    const eb_address entity = eb_scene_spawn(scene, "Panel", 0);
    eb_set_machine(wires, entity, eb_json_read_machine(wires, "input", text, size));
    eb_blackboard_fire(eb_blackboard_of(wires, entity), "flip");
    eb_json_read_wires(wires, entity, text);
    play(scene);
}

static const eb_option options[] = {{.value = "a"}, {.value = "b"}};
static const eb_param params[] = {
    {"number", .type = EB_PARAM_NUMBER},
    {"bool", .type = EB_PARAM_BOOL},
    {"enum", EB_PARAM_ENUM, .options = options, .option_count = COUNT(options)},
    {"string", .type = EB_PARAM_STRING},
    {"value", .type = EB_PARAM_VALUE},
};

// The C library is the judge of each number that the wires accept.
static void compare_number(const eb_action_context *ctx) {
    require(ctx->params[0].kind == EB_VALUE_NONE || ctx->params[0].number == strtod(ctx->arg, NULL),
            "a number is read as strtod() reads it");
}

static void try_arg(eb_scene *scene, const char *arg) {
    eb_wires *wires = eb_scene_wires(scene);
    eb_register_action(wires, &(eb_action){"every", .run = compare_number, .params = params,
                                           .param_count = COUNT(params)});
    const eb_address entity = eb_prefab_spawn(eb_prefab_load(scene, "dialog.esprefab"), 0);
    eb_scene_set_component(scene, entity, "T", "{\"list\": [1, {}], \"text\": \"\"}");
    for (const eb_action *action = eb_next_action(wires, NULL, NULL); action != NULL;
         action = eb_next_action(wires, NULL, action)) {
        eb_add_wire(wires, entity, &(eb_wire){action->name, action->name, .arg = arg});
    }
    play(scene);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    size_t errors = 0;
    eb_scene *scene = eb_scene_create(
        &(eb_scene_desc){.root = FILES, .resolve = resolve, .log = {count_errors, &errors}});
    require(text != NULL && scene != NULL, "there is memory");
    memcpy(text, data, size);
    eb_wires_play(eb_scene_wires(scene), true);
    if (strchr("{[\xef", text[0]) != NULL) {
        try_scene(scene, &errors, (const char *)data, size);
        try_parts(scene, text, size);
    } else {
        try_arg(scene, text);
    }
    eb_scene_destroy(scene);
    free(text);
    return 0;
}

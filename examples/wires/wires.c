// Runs a scene whose behaviour is all data, or checks its rows as an editor's inspector would.
#include <eventbus/json.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNRESOLVED = 1, REFUSED = 2 };

static const char usage[] =
    "Usage: examples/run wires [--root DIR] [--check] SCENE [STEP...]\n"
    "  --root DIR  where the scene's paths start; default: the folder that holds its assets/\n"
    "  --check     list every row, and exit with 1 if something does not resolve\n"
    "A step is EVENT:Entity, tick, or get:Entity:Component.path.\n"
    "Outer/Inner is the Inner that is nearest to Outer. With no arguments, a demo runs.\n";

static const char demo_scene[] = DEMO_ROOT "/assets/scenes/vault.esscene";
static const char *const demo_steps[] = {
    "trigger_enter:WestGate/Plate",
    "trigger_enter:WestGate/Plate",
    "get:WestGate/Door:Door.open",
    "get:EastGate/Door:Door.open",
    "trigger_enter:EastGate/Plate",
    "click:BellRope",
    "tick",
    "tick",
    "get:Keeper:StateMachineAgent.current",
    "get:Keeper:Text.content",
};

// Prints a file's text so that it stays on its line.
static void print(const char *before, const char *text) {
    fputs(before, stdout);
    for (; *text != '\0'; text++) {
        printf((unsigned char)*text < ' ' || *text == 0x7f ? "\\x%02x" : "%c", *text);
    }
}

static void print_action(const eb_action_context *ctx, const char *action) {
    print("", eb_scene_name(ctx->host, ctx->source));
    print(": ", action);
    print("(", ctx->arg != NULL ? ctx->arg : "");
    print(") on ", eb_scene_name(ctx->host, ctx->entity));
    putchar('\n');
}

static bool check_row(eb_wires *wires, eb_address entity, size_t index) {
    const eb_wire *row = eb_get_wire(wires, entity, index);
    eb_wire_report report;
    const bool sound = eb_check_wire(wires, entity, row, &report) == EB_OK && report.faults == 0;
    print(row->disabled ? "  [ ] " : "  [x] ", row->event);
    print(" -> ", row->action);
    print("(", report.arg);
    print(") on ", row->target != NULL && row->target[0] != '\0' ? row->target : "this entity");
    if (row->guard != NULL && row->guard[0] != '\0') {
        print(", if ", row->guard);
    }
    fputs(row->once ? ", once" : "", stdout);
    print(sound ? "" : "  !! ", report.message);
    putchar('\n');
    return sound;
}

static bool check_machine(eb_wires *wires, eb_address entity, const char *file) {
    eb_machine *machine = eb_machine_of(wires, entity);
    const size_t faults = eb_machine_check(machine);
    print("  state machine ", file);
    puts(machine == NULL ? "  !! not found" : faults != 0 ? "  !! see the warnings" : "");
    return machine != NULL && faults == 0;
}

static bool check(eb_scene *scene) {
    eb_wires *wires = eb_scene_wires(scene);
    bool sound = true;
    for (eb_address at = eb_scene_next(scene, 0); at != 0; at = eb_scene_next(scene, at)) {
        eb_value file;
        eb_get_property(wires, at, "StateMachineAgent.fsm", &file);
        if (eb_count_wires(wires, at) != 0 || eb_is_truthy(file)) {
            print("", eb_scene_name(scene, at));
            putchar('\n');
        }
        for (size_t i = 0; i < eb_count_wires(wires, at); i++) {
            sound &= check_row(wires, at, i);
        }
        if (eb_is_truthy(file)) {
            sound &= check_machine(wires, at, file.string);
        }
    }
    return sound;
}

// A name that has a slash in it is tried whole before it is taken apart.
static eb_address find(eb_wires *wires, eb_address from, char *name) {
    const eb_address whole = eb_wires_find(wires, from, name);
    char *slash = strchr(name, '/');
    if (whole != 0 || slash == NULL) {
        return whole;
    }
    *slash = '\0';
    const eb_address outer = eb_wires_find(wires, from, name);
    *slash = '/';
    return outer != 0 ? find(wires, outer, slash + 1) : 0;
}

// Ends `text` at `colon`, and returns the rest. NULL gives NULL.
static char *split(char *colon) {
    if (colon != NULL) {
        *colon++ = '\0';
    }
    return colon;
}

static bool take_step(eb_scene *scene, const char *step, char *verb) {
    if (strcmp(step, "tick") == 0) {
        return eb_update(eb_scene_bus(scene), 1.0 / 60) >= 0;
    }
    char *name = split(strchr(verb, ':'));
    const bool gets = strcmp(verb, "get") == 0;
    const char *path = gets && name != NULL ? split(strrchr(name, ':')) : NULL;
    if (name == NULL || verb[0] == '\0' || (gets && path == NULL)) {
        fprintf(stderr, "\"%s\" is not a step.\n%s", step, usage);
        return false;
    }
    const eb_address entity = find(eb_scene_wires(scene), EB_WORLD, name);
    if (entity == 0) {
        fprintf(stderr, "%s: no entity is named \"%s\"\n", step, name);
        return false;
    }
    if (!gets) {
        return eb_emit_named(eb_scene_bus(scene), entity, verb, NULL, 0) >= 0;
    }
    char *json = eb_scene_get_json(scene, entity, path);
    if (json == NULL) {
        fprintf(stderr, "warning: \"%s\" has no %s\n", name, path);
    }
    puts(json != NULL ? json : "null");
    eb_json_free(json);
    return true;
}

static char *copy_of(const char *text) {
    char *copy = malloc(strlen(text) + 1);
    if (copy == NULL) {
        fputs("out of memory\n", stderr);
        exit(REFUSED);
    }
    return memcpy(copy, text, strlen(text) + 1);
}

// Cuts a scene's path down to what is before its last assets/, or else to its folder.
static char *cut_to_root(char *path) {
    char *end = strrchr(path, '/');
    for (char *at = strstr(path, "assets/"); at != NULL; at = strstr(at + 1, "assets/")) {
        end = at == path ? at : at[-1] == '/' ? at - 1 : end;
    }
    *(end != NULL ? end + (end == path && *end == '/') : path) = '\0';
    return path;
}

static int run(const char *root, bool checks, const char *path, const char *const *steps,
               size_t count) {
    char *guessed = cut_to_root(copy_of(path));
    eb_scene *scene = eb_scene_create(
        &(eb_scene_desc){.root = root != NULL ? root : guessed, .on_action = print_action});
    free(guessed);
    int status = eb_scene_load(scene, path) != EB_OK ? REFUSED
                 : checks && !check(scene)           ? UNRESOLVED
                                                     : EXIT_SUCCESS;
    eb_wires_play(eb_scene_wires(scene), true);
    for (size_t i = 0; i < count && status != REFUSED; i++) {
        char *words = copy_of(steps[i]);
        status = take_step(scene, steps[i], words) ? status : REFUSED;
        free(words);
    }
    eb_scene_destroy(scene);
    return status;
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ); // Warnings then stand beside their steps.
    if (argc == 1) {
        return run(NULL, false, demo_scene, demo_steps, sizeof demo_steps / sizeof *demo_steps);
    }
    const char *root = NULL;
    bool checks = false;
    size_t count = 0; // The words that are not options move to the front.
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--root") == 0 && i + 1 < argc) {
            root = argv[++i];
        } else if (strcmp(argv[i], "--check") == 0) {
            checks = true;
        } else if (strcmp(argv[i], "--help") == 0) {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        } else if (strncmp(argv[i], "--", 2) == 0) {
            fprintf(stderr, "%s is unknown, or lacks its value.\n%s", argv[i], usage);
            return REFUSED;
        } else {
            argv[count++] = argv[i];
        }
    }
    if (count == 0) {
        fputs(usage, stderr);
        return REFUSED;
    }
    return run(root, checks, argv[0], (const char *const *)argv + 1, count - 1);
}

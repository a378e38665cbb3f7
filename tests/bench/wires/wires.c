// Firing rows beside a C observer that does the same, and loading scenes beside jansson alone.
//
// The scene is dialogs of four entities. Each has a button whose row acts on its own "Panel".
#include <bench.h>

#include <eventbus/json.h>

#include <jansson.h>

#include <stdio.h>
#include <stdlib.h>

enum { DIALOG = 4, PANEL = 1, BUTTON = 2, CLICKS = 1 << 20, FEW = 250, AMOUNT = 15 };

static uint64_t *gold;

static eb_address parent_of(void *user, eb_address entity) {
    (void)user;
    return entity % DIALOG != 0 ? entity - entity % DIALOG : 0;
}

static const char *name_of(void *user, eb_address entity) {
    static const char *const names[DIALOG] = {"Dialog", "Panel", "Button", "Label"};
    (void)user;
    return names[entity % DIALOG];
}

static void award(const eb_action_context *ctx) {
    gold[ctx->entity] += (uint64_t)ctx->params[0].number;
}

static void award_in_c(eb_on_click *event, eb_context *ctx) {
    (void)event;
    gold[ctx->address - BUTTON + PANEL] += AMOUNT;
}

static void wire_up(eb_bus *bus, size_t size) {
    eb_wires *wires = eb_wires_create(bus, &(eb_wires_desc){.name_of = name_of});
    const eb_param amount = {"amount", .type = EB_PARAM_NUMBER};
    eb_register_action(wires,
                       &(eb_action){"award", .run = award, .params = &amount, .param_count = 1});
    for (eb_address entity = DIALOG; entity < DIALOG + size; entity++) {
        eb_wires_track(wires, entity);
        if (entity % DIALOG == BUTTON) {
            eb_add_wire(wires, entity, &(eb_wire){"click", "award", "Panel", .arg = "15"});
        }
    }
    eb_wires_play(wires, true);
}

static void observe(eb_bus *bus, size_t size) {
    for (eb_address entity = DIALOG + BUTTON; entity < DIALOG + size; entity += DIALOG) {
        eb_observe(bus, entity, eb_on_click, award_in_c);
    }
}

// Clicks at random among `buttons`, which are spread over the scene. Nothing bubbles, since that
// would add the same to both sides.
static bench_result click(void (*prepare)(eb_bus *, size_t), size_t size, size_t buttons,
                          uint64_t seed) {
    eb_bus *bus = eb_bus_create(&(eb_bus_desc){.parent_of = parent_of});
    uint32_t *targets = bench_array(CLICKS, sizeof *targets);
    gold = bench_array(DIALOG + size, sizeof *gold);
    prepare(bus, size);
    for (size_t i = 0; i < CLICKS; i++) {
        const size_t dialog = random_below(&seed, (uint32_t)buttons) * (size / DIALOG / buttons);
        targets[i] = (uint32_t)((dialog + 1) * DIALOG + BUTTON);
    }
    bench_result result = {0};
    for (int round = 0; round < 2; round++) {
        const double start = bench_now();
        for (size_t i = 0; i < CLICKS; i++) {
            eb_emit(bus, targets[i], eb_on_click, .x = 1);
        }
        result.cost = (bench_now() - start) / CLICKS;
    }
    for (size_t i = 0; i < DIALOG + size; i++) {
        result.checksum += gold[i] * i;
    }
    eb_bus_destroy(bus);
    free(targets);
    free(gold);
    return result;
}

static bench_result few_rows(size_t size, uint64_t seed) {
    return click(wire_up, size, FEW, seed);
}

static bench_result few_observers(size_t size, uint64_t seed) {
    return click(observe, size, FEW, seed);
}

static bench_result all_rows(size_t size, uint64_t seed) {
    return click(wire_up, size, size / DIALOG, seed);
}

static bench_result all_observers(size_t size, uint64_t seed) {
    return click(observe, size, size / DIALOG, seed);
}

// One root, whose children are tiles and then enemies. A trap among the tiles aims at an "Enemy".
enum { ROOT = 1, TRAP = 2, ENEMIES = 1000, CHANGES = 2000 };

static eb_address below_root(void *size, eb_address entity) {
    (void)size;
    return entity != ROOT ? ROOT : 0;
}

static const char *tile_or_enemy(void *size, eb_address entity) {
    return entity > *(size_t *)size ? "Enemy" : "Tile";
}

static eb_address below_previous(void *size, eb_address entity) {
    (void)size;
    return entity - 1;
}

static const char *door_or_plate(void *size, eb_address entity) {
    (void)size;
    return entity % 2 != 0 ? "Door" : "Plate";
}

static void add_up(const eb_action_context *ctx) {
    *(uint64_t *)ctx->user += ctx->entity;
}

static eb_wires *open_world(eb_bus *bus, const eb_wires_desc *desc, size_t count, uint64_t *sum) {
    eb_wires *wires = eb_wires_create(bus, desc);
    eb_register_action(wires, &(eb_action){"add", .run = add_up, .user = sum});
    for (eb_address entity = 1; entity <= count; entity++) {
        eb_wires_track(wires, entity);
    }
    eb_wires_play(wires, true);
    return wires;
}

// Before each firing the oldest enemy goes and a new one comes, so the row must look again.
static bench_result aim_at_enemies(size_t size, uint64_t seed) {
    (void)seed;
    bench_result result = {0};
    eb_bus *bus = eb_bus_create(&(eb_bus_desc){.user = &size, .parent_of = below_root});
    eb_wires *wires = open_world(bus, &(eb_wires_desc){.name_of = tile_or_enemy}, size + ENEMIES,
                                 &result.checksum);
    eb_add_wire(wires, TRAP, &(eb_wire){"click", "add", .target = "Enemy"});
    const double start = bench_now();
    for (eb_address oldest = size + 1; oldest <= size + CHANGES; oldest++) {
        eb_despawn(bus, oldest);
        eb_wires_track(wires, oldest + ENEMIES);
        eb_emit(bus, TRAP, eb_on_click, .x = 1);
    }
    result.cost = (bench_now() - start) / CHANGES;
    eb_bus_destroy(bus);
    return result;
}

// A chain loses its root before each firing at its far end.
static bench_result shorten_chain(size_t size, uint64_t seed) {
    (void)seed;
    bench_result result = {0};
    eb_bus *bus = eb_bus_create(&(eb_bus_desc){.parent_of = below_previous});
    eb_wires *wires =
        open_world(bus, &(eb_wires_desc){.name_of = door_or_plate}, size, &result.checksum);
    eb_add_wire(wires, size, &(eb_wire){"click", "add", .target = "Door"});
    const double start = bench_now();
    for (eb_address root = 1; root < size - 1; root++) {
        eb_despawn(bus, root);
        eb_emit(bus, size, eb_on_click, .x = 1);
    }
    result.cost = (bench_now() - start) / (double)(size - 2);
    eb_bus_destroy(bus);
    return result;
}

static char *write_scene(size_t size, size_t *length) {
    static const char rows[] =
        ", {\"type\": \"EventBinding\", \"data\": {\"rows\": [{\"event\": \"click\", \"target\": "
        "\"Panel\", \"action\": \"ui.setVisible\", \"params\": {\"visible\": false}}]}}";
    char *text = bench_array(size + 1, 400);
    char *at = text + sprintf(text, "{\"version\": 1, \"entities\": [");
    for (size_t id = 0; id < size; id++) {
        char parent[24] = "null";
        if (id % DIALOG != 0) {
            sprintf(parent, "%zu", id - id % DIALOG);
        }
        at += sprintf(
            at,
            "%s{\"id\": %zu, \"name\": \"%s\", \"parent\": %s, \"components\": [{\"type\": "
            "\"UINode\", \"data\": {\"width\": {\"value\": 170, \"unit\": 0}}}%s]}",
            id != 0 ? ",\n" : "", id, name_of(NULL, id), parent, id % DIALOG == BUTTON ? rows : "");
    }
    *length = (size_t)(at + sprintf(at, "]}") - text);
    return text;
}

static bench_result load(size_t size, uint64_t seed) {
    (void)seed;
    size_t length = 0;
    char *text = write_scene(size, &length);
    eb_scene *scene = eb_scene_create(NULL);
    const double start = bench_now();
    eb_scene_read(scene, "bench", text, length);
    bench_result result = {(bench_now() - start) / (double)size, 0};
    for (eb_address at = eb_scene_next(scene, 0); at != 0; at = eb_scene_next(scene, at)) {
        result.checksum++;
    }
    eb_scene_destroy(scene);
    free(text);
    return result;
}

static bench_result parse(size_t size, uint64_t seed) {
    (void)seed;
    size_t length = 0;
    char *text = write_scene(size, &length);
    const double start = bench_now();
    json_t *json = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
    const bench_result result = {(bench_now() - start) / (double)size,
                                 json_array_size(json_object_get(json, "entities"))};
    json_decref(json);
    free(text);
    return result;
}

int main(int argc, char **argv) {
    // clang-format off
    static const bench_row rows[] = {
        {"Fire a wire, one of 250 in 1,000 entities", "ns", 1000, 0.2, {{"wire", few_rows}, {"C observer", few_observers}}},
        {"Fire a wire, one of 250 in 100,000 entities", "ns", 100000, 0.2, {{"wire", few_rows}, {"C observer", few_observers}}},
        {"Fire a wire, one of 25,000 in 100,000 entities", "ns", 100000, 0.2, {{"wire", all_rows}, {"C observer", all_observers}}},
        {"Fire a wire, one of 250,000 in 1,000,000 entities", "ns", 1000000, 0, {{"wire", all_rows}, {"C observer", all_observers}}},
        {"Replace a row's target and fire, beside 5,000 others", "ns", 5000, 0, {{"wire", aim_at_enemies}}},
        {"Replace a row's target and fire, beside 50,000 others", "ns", 50000, 0, {{"wire", aim_at_enemies}}},
        {"Despawn a chain's root and fire, 200 deep", "ns", 200, 0, {{"wire", shorten_chain}}},
        {"Despawn a chain's root and fire, 2,000 deep", "ns", 2000, 0, {{"wire", shorten_chain}}},
        {"Load a scene of 1,000 entities", "ns an entity", 1000, 0, {{"load", load}, {"jansson's parse alone", parse}}},
        {"Load a scene of 10,000 entities", "ns an entity", 10000, 0, {{"load", load}, {"jansson's parse alone", parse}}},
        {"Load a scene of 100,000 entities", "ns an entity", 100000, 0, {{"load", load}, {"jansson's parse alone", parse}}},
    };
    // clang-format on
    return bench_main(argc, argv, rows, sizeof rows / sizeof *rows);
}

#include "world.h"

#include <support/random.h>

static void each_copy_of_a_dialog_finds_its_own_panel(void **state) {
    (void)state;
    eb_address buttons[2];
    for (size_t i = 0; i < 2; i++) {
        const eb_address dialog = spawn("Dialog", 0);
        spawn("Panel", dialog);
        buttons[i] = spawn("Close", dialog);
        wire(buttons[i], .action = "note", .target = "Panel");
    }
    click(buttons[0]);
    click(buttons[1]);
    assert_notes("@2 @5 ");
}

static void the_search_goes_down_then_up_then_to_the_latest(void **state) {
    (void)state;
    const eb_address root = spawn("Root", 0);
    const eb_address uncle = spawn("X", root);
    const eb_address self = spawn("X", root);
    const eb_address branch = spawn("Branch", self);
    const eb_address shallow = spawn("X", self);
    const eb_address deep = spawn("X", branch);
    const eb_address older = spawn("X", 0);
    const eb_address latest = spawn("X", 0);
    assert_int_equal(eb_wires_find(the.wires, self, ""), self);
    const eb_address order[] = {self, deep, shallow, uncle, latest, older};
    for (size_t i = 0; i < COUNT(order); i++) {
        assert_int_equal(eb_wires_find(the.wires, self, "X"), order[i]);
        the.names[order[i]] = "x";
        assert_ok(eb_wires_track(the.wires, order[i]));
    }
    assert_int_equal(eb_wires_find(the.wires, self, "X"), 0);
}

static void a_cycle_is_refused(void **state) {
    (void)state;
    const eb_address top = spawn("Top", 0);
    the.parents[top] = spawn("Child", top);
    assert_int_equal(eb_wires_track(the.wires, top), EB_ERR_CYCLE);
}

static void a_child_may_be_tracked_before_its_parent(void **state) {
    (void)state;
    const eb_address child = spawn("Child", 3);
    const eb_address near = spawn("X", 3);
    spawn("Parent", 0);
    spawn("X", 0);
    assert_int_equal(eb_wires_find(the.wires, child, "X"), near);
}

// The rule, written as plainly as it can be. Zero in `born` is an entity that is gone.
enum { CROWD = 24 };
static uint64_t born[CROWD + 1];
static uint64_t rank[CROWD + 1];

static eb_address search_below(eb_address top, const char *name) {
    if (the.names[top] == name) {
        return top;
    }
    eb_address found = 0;
    uint64_t first = UINT64_MAX;
    for (eb_address child = 1; child <= CROWD; child++) {
        const bool counts = born[child] != 0 && the.parents[child] == top && rank[child] < first;
        const eb_address below = counts ? search_below(child, name) : 0;
        if (below != 0) {
            found = below;
            first = rank[child];
        }
    }
    return found;
}

static eb_address search(eb_address from, const char *name) {
    eb_address found = 0;
    for (; from != 0 && found == 0; from = the.parents[from]) {
        found = search_below(from, name);
    }
    if (found != 0) {
        return found;
    }
    for (eb_address each = 1; each <= CROWD; each++) {
        found = the.names[each] == name && born[each] > born[found] ? each : found;
    }
    return found;
}

static bool is_below(eb_address entity, eb_address top) {
    while (entity != 0 && entity != top) {
        entity = the.parents[entity];
    }
    return entity == top;
}

static const char *const names[] = {"A", "B", "C", "D", "E", "F"};

static void change(uint64_t *seed, uint64_t now) {
    const eb_address entity = 1 + random_below(seed, CROWD);
    const eb_address other = random_below(seed, CROWD + 1);
    const uint32_t kind = random_below(seed, 8);
    if (born[entity] == 0) {
        born[entity] = now;
        the.parents[entity] = 0;
        wire(entity, .event = "poke", .action = "note", .target = names[entity % 3]);
    } else if (kind == 0) {
        eb_despawn(the.bus, entity);
        born[entity] = 0;
        for (eb_address child = 1; child <= CROWD; child++) {
            the.parents[child] = the.parents[child] == entity ? 0 : the.parents[child];
        }
    } else if (kind == 1) {
        rank[entity] = now;
        assert_ok(eb_wires_reorder(the.wires, &entity, 1));
    } else if (kind < 4) {
        the.names[entity] = names[random_below(seed, COUNT(names))];
        assert_ok(eb_wires_track(the.wires, entity));
    } else if ((other == 0 || born[other] != 0) && other != the.parents[entity] &&
               !is_below(other, entity)) {
        rank[entity] = now;
        the.parents[entity] = other;
        assert_ok(eb_wires_track(the.wires, entity));
    }
}

static void rows_follow_renames_moves_and_despawns(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (uint64_t now = 1; now < 12000; now++) {
        change(&seed, now);
        // Changes also pile up with no search between them.
        for (int i = random_below(&seed, 2) == 0 ? 0 : 4; i < 4; i++) {
            const eb_address from = 1 + random_below(&seed, CROWD);
            const eb_address target = born[from] != 0 ? search(from, names[from % 3]) : 0;
            char expected[16] = "";
            if (target != 0) {
                snprintf(expected, sizeof expected, "@%u ", (unsigned)target);
            }
            eb_emit_named(the.bus, from, "poke", NULL, 0);
            assert_notes(expected);
        }
    }
}

// Towers in which each floor is the parent of the next, and has its number for a name.
enum { TOWERS = 8, FLOORS = 500 };

static eb_address floor_above(void *user, eb_address entity) {
    (void)user;
    return (entity - 1) % FLOORS != 0 ? entity - 1 : 0;
}

static const char *floor_name(void *text, eb_address entity) {
    snprintf(text, 8, "%u", (unsigned)((entity - 1) % FLOORS));
    return text;
}

static void shared_names_at_any_depth_take_no_memory(void **state) {
    (void)state;
    fixture host;
    char text[8];
    fixture_open(&host, &(eb_bus_desc){.user = text, .parent_of = floor_above});
    eb_wires *wires = eb_wires_create(host.bus, &(eb_wires_desc){.name_of = floor_name});
    const eb_address last = (eb_address)TOWERS * FLOORS;
    for (eb_address entity = last; entity != 0; entity--) {
        assert_ok(eb_wires_track(wires, entity));
    }
    const size_t bytes = host.bytes;
    uint64_t seed = 1;
    for (eb_address entity = 1; entity <= last; entity++) {
        const eb_address floor = 1 + random_below(&seed, FLOORS);
        assert_int_equal(eb_wires_find(wires, entity, floor_name(text, floor)),
                         (entity - 1) / FLOORS * FLOORS + floor);
    }
    assert_int_equal(host.bytes, bytes);
    // With its own tower gone, a floor finds that of the tower which was tracked last.
    for (eb_address entity = last - FLOORS + 1; entity < last; entity++) {
        assert_ok(eb_despawn(host.bus, entity));
    }
    assert_int_equal(eb_wires_find(wires, last, "7"), 8);
    fixture_close(&host);
}

int run_targets(void) {
    const struct CMUnitTest tests[] = {
        world_test(each_copy_of_a_dialog_finds_its_own_panel),
        world_test(the_search_goes_down_then_up_then_to_the_latest),
        world_test(a_cycle_is_refused),
        world_test(a_child_may_be_tracked_before_its_parent),
        world_test(rows_follow_renames_moves_and_despawns),
        world_test(shared_names_at_any_depth_take_no_memory),
    };
    return cmocka_run_group_tests_name("targets", tests, NULL, NULL);
}

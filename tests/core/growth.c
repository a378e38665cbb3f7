// A bus whose tables grow and shrink: what it keeps, what it gives back, and that it loses nobody.
#include "families.h"
#include "support/stage.h"

#include <eventbus/wires.h>

#include <stdio.h>

static void ignore(void *event, eb_context *ctx) {
    (void)event, (void)ctx;
}

static const char *name_for(int number) {
    static char name[24];
    snprintf(name, sizeof name, "reply.%d", number);
    return name;
}

static void names_that_come_and_go_reach_a_plateau(eb_bus *bus) {
    size_t early = 0;
    for (int i = 0; i < 6000; i++) {
        early = i < 2000 && stage.fixture.bytes > early ? stage.fixture.bytes : early;
        eb_observe_name(bus, 1, name_for(i), ignore, &(eb_observer_options){.once = true});
        if (i % 2 == 0) {
            assert_ok(eb_emit_named(bus, 1, name_for(i), NULL, 0));
            eb_forget_type(bus, name_for(i));
        } else {
            eb_despawn(bus, 1);
        }
    }
    assert_in_range(stage.fixture.bytes, 1, early + early / 4);
}

static void a_type_with_one_observer_takes_under_a_kilobyte_and_leaves_its_copy(eb_bus *bus) {
    enum { TYPES = 2000 };
    const size_t before = stage.fixture.bytes;
    const eb_type *type = NULL;
    for (int i = 0; i < TYPES; i++) {
        type = eb_declare_fields(bus, name_for(i), NULL, 0);
        eb_observe_raw(bus, 1, type, ignore, NULL);
        assert_ok(eb_emit_raw(bus, 1, type, &(uint64_t){0}));
    }
    assert_in_range((stage.fixture.bytes - before) / TYPES, 1, 1023);
    for (int i = 0; i < TYPES; i++) {
        eb_forget_type(bus, name_for(i));
    }
    eb_bus_trim(bus);
    assert_in_range((stage.fixture.bytes - before) / TYPES, 1, 320);
    assert_string_equal(type->name, name_for(TYPES - 1));
}

enum { SPIKE = 5000 };

typedef struct handles {
    eb_observer observer;
    eb_timer timer;
    eb_watcher watcher;
} handles;

static void take_next(eb_on_despawn *event, eb_context *ctx) {
    if (event->entity < SPIKE / 2) {
        eb_despawn(ctx->bus, event->entity + 1);
    }
}

static void fill_level(eb_bus *bus, handles *made, eb_address count) {
    for (eb_address entity = 1; entity <= count; entity++) {
        made[entity - 1] = (handles){
            eb_observe(bus, entity, Hit, hear, .user = "a", .id = "id"),
            eb_enqueue_after(bus, 1, entity, Say),
            eb_watch(bus, never, fire, .owner = entity),
        };
        eb_observe(bus, EB_WORLD, Ping, hear_ping, .owner = entity);
        eb_observe(bus, entity, eb_on_despawn, take_next);
        eb_enqueue(bus, entity, Parcel, "x");
        eb_enqueue_latest(bus, entity, Say);
        eb_set_permanent(bus, entity + SPIKE, true);
    }
}

static void end_level(eb_bus *bus) {
    eb_despawn(bus, 1);
    for (eb_address entity = 1; entity <= SPIKE; entity++) {
        eb_set_permanent(bus, entity + SPIKE, false);
    }
    eb_clear_entities(bus);
    eb_bus_trim(bus);
}

static void a_trim_gives_a_spike_back_and_stale_handles_stay_stale(eb_bus *bus) {
    static handles old[SPIKE];
    static handles fresh[SPIKE];
    fill_level(bus, old, 1);
    end_level(bus);
    const size_t small = stage.fixture.bytes;
    fill_level(bus, old, SPIKE);
    const size_t spike = stage.fixture.bytes;
    assert_true(spike > 50 * small);
    end_level(bus);
    assert_in_range(stage.fixture.bytes, 1, 2 * small);
    assert_int_equal(eb_bus_stats(bus).bytes, stage.fixture.bytes);
    fill_level(bus, fresh, SPIKE);
    for (size_t i = 0; i < SPIKE; i++) {
        assert_false(eb_unobserve(bus, old[i].observer) || eb_cancel(bus, old[i].timer) ||
                     eb_unwatch(bus, old[i].watcher));
        assert_true(eb_is_observing(bus, fresh[i].observer) && eb_is_pending(bus, fresh[i].timer) &&
                    eb_is_watching(bus, fresh[i].watcher));
    }
}

// The delivery's snapshot names records that the trim cuts off. With an amount, they are used
// again.
static void drop_trim_and_refill(Hit *event, eb_context *ctx) {
    eb_drop_owned(ctx->bus, 2);
    eb_bus_trim(ctx->bus);
    for (int i = 0; i < event->amount; i++) {
        eb_observe(ctx->bus, 3, Hit, hear, .user = "successor");
    }
}

static void a_delivery_skips_the_observers_that_a_trim_has_cut_off(eb_bus *bus) {
    eb_observe(bus, 1, Hit, drop_trim_and_refill, .priority = 1);
    eb_observe(bus, 1, Hit, hear, .user = "last", .priority = -1);
    for (int refill = 0; refill <= 1000; refill += 1000) {
        for (int i = 0; i < 1000; i++) {
            eb_observe(bus, 1, Hit, hear, .user = "gone", .owner = 2);
        }
        hit(bus, 1, refill);
    }
    assert_journal("last last1000");
}

static void clear_and_trim(Hit *event, eb_context *ctx) {
    for (eb_address entity = 2; entity < 1000; entity++) {
        eb_despawn(ctx->bus, entity);
    }
    eb_bus_trim(ctx->bus);
    hear(event, ctx);
}

static void a_trim_from_an_observer_leaves_its_delivery_and_the_queue_whole(eb_bus *bus) {
    for (eb_address entity = 1; entity < 1000; entity++) {
        eb_observe(bus, entity, Hit, hear, .user = "b", .priority = -(int)entity);
    }
    eb_observe(bus, 1, Hit, clear_and_trim, .user = "a");
    queue_hit(bus, 1, 1);
    queue_hit(bus, 2, 2);
    queue_hit(bus, 1, 3);
    eb_dispatch_queued(bus);
    assert_journal("a1 b1 a3 b3");
}

static void a_trimmed_type_is_not_read_through_the_events_that_went_with_it(eb_bus *bus) {
    queue_hit(bus, 1, 0);
    for (int i = 0; i < 1000; i++) {
        eb_enqueue(bus, 1, Ping);
    }
    eb_forget_type(bus, "test.Ping");
    eb_bus_trim(bus);
    for (eb_address entity = 100; entity != 0; entity--) {
        assert_int_equal(eb_cancel_at(bus, entity, Hit), entity == 1);
    }
}

enum { IDS = 1500 };

// What is expected of one id.
typedef struct listener {
    eb_address address;
    eb_observer observer;
    int heard;
} listener;

static listener listeners[FAMILIES][IDS];

static void count(Hit *event, eb_context *ctx) {
    listener *self = ctx->user;
    (void)event;
    self->heard += ctx->address == self->address ? 1 : 100;
}

static void set_listening(eb_bus *bus, listener *self, bool wanted) {
    if (wanted && !eb_is_observing(bus, self->observer)) {
        self->observer = eb_observe(bus, self->address, Hit, count, .user = self);
    } else if (!wanted && self->address % 3 == 0) {
        eb_despawn(bus, self->address);
    } else if (!wanted) {
        eb_unobserve(bus, self->observer);
    }
    assert_true(eb_is_observing(bus, self->observer) == wanted);
}

static void name_listeners(void) {
    for (int family = 0; family < FAMILIES; family++) {
        for (uint64_t i = 0; i < IDS; i++) {
            listeners[family][i] = (listener){.address = family_id(family, i + 1)};
        }
    }
}

static void assert_each_hears_its_own(eb_bus *bus) {
    for (int i = 0; i < FAMILIES * IDS; i++) {
        listener *each = &listeners[i / IDS][i % IDS];
        each->heard = 0;
        hit(bus, each->address, 0);
        assert_int_equal(each->heard, eb_is_observing(bus, each->observer));
    }
}

static void every_observer_is_found_in_any_mix_of_id_families(eb_bus *bus) {
    uint64_t random = stage.path;
    name_listeners();
    for (int round = 0; round < stage_size(60); round++) {
        const uint32_t change = random_below(&random, 12);
        listener *family = listeners[random_below(&random, FAMILIES)];
        const uint32_t stride = 1 + random_below(&random, 3);
        for (uint32_t i = random_below(&random, IDS / 2); i < IDS; i += stride) {
            set_listening(bus, &family[i], change % 3 != 0);
        }
        if (change == 0) {
            eb_forget_type(bus, "test.Hit");
        } else if (change == 1) {
            assert_ok(eb_reserve_type(bus, eb_type_of(Hit), random_below(&random, 4 * IDS)));
        } else if (change < 7) {
            eb_bus_trim(bus);
        }
        assert_each_hears_its_own(bus);
    }
}

static void reserved_tables_allocate_nothing_for_any_mix_of_id_families(eb_bus *bus) {
    enum { TOTAL = 2 * IDS };
    for (int first = 0; first < FAMILIES; first++) {
        name_listeners();
        eb_bus_clear(bus);
        eb_bus_trim(bus);
        assert_ok(eb_bus_reserve(bus, &(eb_reserve_desc){.observers = TOTAL, .addresses = TOTAL}));
        assert_ok(eb_reserve_type(bus, eb_type_of(Hit), TOTAL));
        const size_t allocations = stage.fixture.allocations;
        for (int i = 0; i < TOTAL; i++) {
            set_listening(bus, &listeners[(first + i / IDS) % FAMILIES][i % IDS], true);
        }
        assert_each_hears_its_own(bus);
        assert_int_equal(stage.fixture.allocations, allocations);
    }
}

static void add_own_address(Hit *event, eb_context *ctx) {
    (void)event;
    *(uint64_t *)ctx->user += ctx->address;
}

// A fifth of the ids, in no even pattern. Past 65,536 seats, their numbers need more than 16 bits.
static void a_sparse_type_finds_each_observer_as_its_seats_outgrow_short_numbers(eb_bus *bus) {
    const eb_address last = (eb_address)stage_size(400000);
    uint64_t heard = 0;
    uint64_t expected = 0;
    uint64_t seed = 1;
    for (eb_address entity = 1; entity <= last; entity++) {
        if (random_below(&seed, 5) == 0) {
            eb_observe(bus, entity, Hit, add_own_address, .user = &heard);
            expected += entity % 3 != 0 ? entity : 0;
        }
    }
    for (eb_address entity = 3; entity <= last; entity += 3) {
        eb_despawn(bus, entity);
    }
    for (eb_address entity = 1; entity <= last; entity++) {
        hit(bus, entity, 0);
    }
    assert_int_equal(heard, expected);
}

static const stage_case tests[] = {
    stage_test(a_sparse_type_finds_each_observer_as_its_seats_outgrow_short_numbers),
    stage_test(names_that_come_and_go_reach_a_plateau),
    stage_test(a_type_with_one_observer_takes_under_a_kilobyte_and_leaves_its_copy),
    stage_test(a_trim_gives_a_spike_back_and_stale_handles_stay_stale),
    stage_test(a_delivery_skips_the_observers_that_a_trim_has_cut_off),
    stage_test(a_trim_from_an_observer_leaves_its_delivery_and_the_queue_whole),
    stage_test(a_trimmed_type_is_not_read_through_the_events_that_went_with_it),
    stage_test(every_observer_is_found_in_any_mix_of_id_families),
    stage_test(reserved_tables_allocate_nothing_for_any_mix_of_id_families),
};

STAGE_SUITE(growth, tests, NULL, STAGE_WARM | STAGE_NESTED);

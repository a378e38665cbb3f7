// Calls whose cost must not grow with unrelated state.
#include "families.h"
#include "support/pages.h"

#include <setjmp.h>
#include <stdio.h>

enum { MANY = 20000 };

static void ignore(void *event, eb_context *ctx) {
    (void)event, (void)ctx;
}

static void listen_at(eb_bus *bus, eb_address address, eb_address owner) {
    eb_observe_raw(bus, address, eb_type_of(Hit), ignore, &(eb_observer_options){.owner = owner});
}

static void any_two_id_families_are_found_in_a_few_steps(eb_bus *unused) {
    (void)unused;
    for (int pair = 0; pair < FAMILIES * FAMILIES; pair++) {
        eb_bus *bus = open_bus();
        for (uint64_t i = 1; i <= 12000; i++) {
            const eb_address id = family_id(i <= 8000 ? pair / FAMILIES : pair % FAMILIES, i);
            listen_at(bus, id, id);
        }
        for (uint64_t i = 8001; i <= 12000; i += 999) {
            assert_touches_few_pages(hit(bus, family_id(pair % FAMILIES, i), 0));
            assert_touches_few_pages(eb_despawn(bus, family_id(pair % FAMILIES, i)));
        }
        close_bus(bus);
    }
}

static void despawn_range(eb_bus *bus, eb_address first, eb_address last) {
    for (eb_address entity = first; entity <= last; entity++) {
        eb_despawn(bus, entity);
    }
}

static void leave_crater(eb_on_despawn *event, eb_context *ctx) {
    (void)event;
    queue_hit(ctx->bus, EB_WORLD, 0);
}

static void a_frame_after_a_spike_of_despawns_pays_only_for_itself(eb_bus *bus) {
    bus = open_bus();
    eb_observe(bus, EB_WORLD, eb_on_despawn, leave_crater);
    despawn_range(bus, 1, 5 * (eb_address)MANY);
    eb_update(bus, 1);
    assert_touches_few_pages((eb_despawn(bus, 1), eb_update(bus, 1)));
    close_bus(bus);
}

// The tables are laid out once, while they are small, and never again.
static void no_observe_after_a_reserve_moves_the_others(eb_bus *bus) {
    enum { BATCH = 8, SMALL = 1024 };
    bus = open_bus();
    eb_bus_reserve(bus, &(eb_reserve_desc){.observers = MANY, .addresses = MANY});
    eb_reserve_type(bus, eb_type_of(Hit), MANY);
    for (uint64_t i = 0; i < MANY; i += BATCH) {
        begin_counting();
        for (uint64_t j = i; j < i + BATCH; j++) {
            listen_at(bus, family_id(FAMILY_POINTERS, j), EB_WORLD);
        }
        const int pages = pages_touched();
        assert_true(i < SMALL || pages <= 2 * FEW_PAGES);
    }
    close_bus(bus);
}

static void dropping_an_owner_does_not_walk_the_inbox_again(eb_bus *bus) {
    bus = open_bus();
    eb_inbox *inbox = eb_inbox_create(bus, (size_t)MANY * 64);
    for (eb_address entity = 1; entity <= MANY; entity++) {
        eb_post(inbox, entity, Hit);
        listen_at(bus, EB_WORLD, entity);
    }
    eb_drop_owned(bus, 1);
    assert_touches_few_pages(eb_drop_owned(bus, 2));
    close_bus(bus);
}

static void a_mass_despawn_does_not_walk_the_inbox_each_time(eb_bus *bus) {
    enum { BYTES = 1 << 19, POSTS = 15000 };
    bus = open_bus();
    eb_inbox *inbox = eb_inbox_create(bus, BYTES);
    for (eb_address i = 0; i < POSTS; i++) {
        assert_ok(eb_post(inbox, i % 2 == 0 ? EB_WORLD : i * 2, Hit));
    }
    despawn_range(bus, 1, 2 * (eb_address)POSTS);
    assert_touches_few_pages(eb_despawn(bus, 1));
    assert_ok(eb_post(inbox, 2, Hit));
    assert_ok(eb_drain_inboxes(bus));
    assert_int_equal(eb_bus_stats(bus).queued, POSTS / 2 + 1);
    assert_int_equal(eb_bus_stats(bus).dropped, POSTS / 2);
    close_bus(bus);
}

static void asking_for_queued_events_does_not_walk_the_dropped_again(eb_bus *bus) {
    bus = open_bus();
    for (eb_address entity = 1; entity <= MANY; entity++) {
        queue_hit(bus, entity, 0);
    }
    despawn_range(bus, 1, MANY - 1);
    assert_true(eb_has_queued(bus));
    assert_touches_few_pages(eb_has_queued(bus));
    close_bus(bus);
}

static void forgetting_a_type_does_not_walk_the_others(eb_bus *bus) {
    bus = open_bus();
    for (int i = 0; i < MANY; i++) {
        char name[16];
        snprintf(name, sizeof name, "type%d", i);
        eb_observe_raw(bus, 1, eb_declare_fields(bus, name, NULL, 0), ignore, NULL);
    }
    assert_touches_few_pages(eb_forget_type(bus, "type10000"));
    close_bus(bus);
}

static void declare_with_default(eb_bus *bus, int number) {
    const eb_field_desc field = {"x", EB_KIND_F64, {EB_VALUE_NUMBER, .number = number}};
    eb_declare_fields(bus, "tuned", &field, 1);
}

static void a_new_default_does_not_walk_the_old_ones(eb_bus *bus) {
    bus = open_bus();
    for (int i = 0; i < 3000; i++) {
        declare_with_default(bus, i);
    }
    assert_touches_few_pages(declare_with_default(bus, -1));
    close_bus(bus);
}

// Entities 1 to MANY are a chain, and the next as many are their leaves. This counts the pages from
// one link's turn to the next's.
static eb_address chain_parent(void *pages, eb_address entity) {
    if (entity == MANY - 1) {
        begin_counting();
    } else if (entity == MANY) {
        *(int *)pages = pages_touched();
    }
    return entity > MANY ? entity - MANY : entity - 1;
}

static void free_nothing(void *user, eb_address entity) {
    (void)user, (void)entity;
}

static void despawn_leaves_then_chain(eb_on_despawn *event, eb_context *ctx) {
    (void)event;
    for (eb_address i = 0; i < 2 * (eb_address)MANY; i++) {
        eb_despawn(ctx->bus, (i + MANY) % (2 * (eb_address)MANY) + 1);
    }
}

static void a_despawn_does_not_walk_its_despawned_ancestors(eb_bus *bus) {
    int pages = 0;
    bus = open_bus_for(
        (eb_bus_desc){.user = &pages, .parent_of = chain_parent, .free_entity = free_nothing});
    eb_observe(bus, MANY + 1, eb_on_despawn, despawn_leaves_then_chain);
    eb_despawn(bus, MANY + 1);
    assert_in_range(pages, 1, FEW_PAGES);
    close_bus(bus);
}

static void ignore_ping(Ping *event, eb_context *ctx) {
    (void)event, (void)ctx;
}

static void a_type_does_not_walk_what_others_have_retained(eb_bus *bus) {
    bus = open_bus();
    for (eb_address entity = 1; entity <= MANY; entity++) {
        eb_retain(bus, entity, Hit, 0);
    }
    eb_retain(bus, 1, Ping);
    assert_touches_few_pages(eb_observe(bus, EB_ANY, Ping, ignore_ping, .catch_up = true));
    assert_touches_few_pages(eb_forget_type(bus, "test.Ping"));
    close_bus(bus);
}

static void cancel_pings(eb_bus *bus) {
    eb_enqueue(bus, 1, Ping);
    eb_enqueue_after(bus, 1, 2, Ping);
    assert_int_equal(eb_cancel_at(bus, EB_ANY, Ping), 2);
}

static void cancelling_a_type_everywhere_does_not_walk_the_others_again(eb_bus *bus) {
    bus = open_bus();
    for (eb_address entity = 1; entity <= MANY; entity++) {
        queue_hit(bus, entity, 0);
        eb_enqueue_after(bus, 1, entity, Hit, 0);
    }
    for (int i = 0; i < 8; i++) {
        cancel_pings(bus);
    }
    assert_touches_few_pages(cancel_pings(bus));
    close_bus(bus);
}

static const stage_case tests[] = {
    stage_test(a_despawn_does_not_walk_its_despawned_ancestors),
    stage_test(a_type_does_not_walk_what_others_have_retained),
    stage_test(cancelling_a_type_everywhere_does_not_walk_the_others_again),
    stage_test(any_two_id_families_are_found_in_a_few_steps),
    stage_test(a_frame_after_a_spike_of_despawns_pays_only_for_itself),
    stage_test(no_observe_after_a_reserve_moves_the_others),
    stage_test(dropping_an_owner_does_not_walk_the_inbox_again),
    stage_test(a_mass_despawn_does_not_walk_the_inbox_each_time),
    stage_test(asking_for_queued_events_does_not_walk_the_dropped_again),
    stage_test(forgetting_a_type_does_not_walk_the_others),
    stage_test(a_new_default_does_not_walk_the_old_ones),
};

STAGE_SUITE(reach, tests, NULL, STAGE_COLD);

// Who hears an event, in what order, and what they see.
#include "support/stage.h"

static eb_observer victim;

static void an_event_reaches_only_its_type_and_address(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "one");
    eb_observe(bus, 2, Hit, hear, .user = "two");
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "world");
    eb_observe(bus, 1, Ping, hear_ping, .user = "ping");
    assert_ok(hit(bus, 1, 5));
    assert_journal("one5");
    assert_ok(hit(bus, EB_WORLD, 6));
    assert_journal("world6");
    assert_ok(hit(bus, 3, 7));
    assert_ok(eb_emit(bus, 1, Ping));
    assert_journal("ping");
}

static void check_context(Hit *event, eb_context *ctx) {
    assert_ptr_equal(ctx->bus, stage.fixture.bus);
    assert_int_equal(ctx->address, *(const eb_address *)ctx->user);
    assert_int_equal(ctx->target, ctx->address);
    assert_string_equal(eb_event_type(ctx)->name, "test.Hit");
    note("%d", event->amount);
}

static void all_64_bits_of_an_address_count(eb_bus *bus) {
    static eb_address addresses[] = {1, 1 + (1ULL << 32), 1 + (1ULL << 63), 1ULL << 32, EB_ANY - 1};
    for (int i = 0; i < 5; i++) {
        eb_observe(bus, addresses[i], Hit, check_context, .user = &addresses[i]);
    }
    for (int i = 0; i < 5; i++) {
        hit(bus, addresses[i], i);
    }
    assert_journal("0 1 2 3 4");
}

static void check_address(Hit *event, eb_context *ctx) {
    (void)event;
    *(eb_address *)ctx->user += ctx->address;
}

static void addresses_of_any_pattern_are_told_apart(eb_bus *bus) {
    static const uint64_t strides[] = {1, 64, 4096, 1ULL << 32, 1ULL << 48, 0x9e3779b97f4a7c15U};
    for (size_t s = 0; s < sizeof strides / sizeof strides[0]; s++) {
        enum { COUNT = 600 };
        eb_address heard[COUNT] = {0};
        eb_observer observers[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            observers[i] =
                eb_observe(bus, (i + 1) * strides[s], Hit, check_address, .user = &heard[i]);
        }
        for (size_t i = 0; i < COUNT; i += 3) {
            assert_true(eb_unobserve(bus, observers[i]));
        }
        for (size_t i = 0; i < COUNT; i++) {
            hit(bus, (i + 1) * strides[s], 0);
            assert_int_equal(heard[i], i % 3 == 0 ? 0 : (i + 1) * strides[s]);
        }
        eb_clear_entities(bus);
    }
}

static void higher_priority_runs_first_and_then_the_older(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "min", .priority = INT32_MIN);
    eb_observe(bus, 1, Hit, hear, .user = "b", .priority = 5);
    eb_observe(bus, 1, Hit, hear, .user = "c");
    eb_observe(bus, 1, Hit, hear, .user = "max", .priority = INT32_MAX);
    eb_observe(bus, 1, Hit, hear, .user = "d", .priority = 5);
    hit(bus, 1, 0);
    assert_journal("max b d a c min");
    hit(bus, 1, 0);
    assert_journal("max b d a c min");
}

static void a_reused_slot_does_not_jump_the_order(eb_bus *bus) {
    const eb_observer a = eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "b");
    const eb_observer c = eb_observe(bus, 1, Hit, hear, .user = "c");
    eb_observe(bus, 1, Hit, hear, .user = "d");
    eb_unobserve(bus, a);
    eb_unobserve(bus, c);
    eb_observe(bus, 1, Hit, hear, .user = "e");
    eb_observe(bus, 1, Hit, hear, .user = "f");
    hit(bus, 1, 0);
    assert_journal("b d e f");
}

static void check_rank(Hit *event, eb_context *ctx) {
    const int rank = *(const int *)ctx->user;
    assert_true(event->amount < rank);
    event->amount = rank;
}

static void thousands_of_observers_keep_their_order(eb_bus *bus) {
    enum { COUNT = 3000 };
    static int ranks[COUNT];
    static eb_observer observers[COUNT];
    for (int i = 0; i < COUNT; i++) {
        const int priority = i * 7 % 11;
        ranks[i] = (11 - priority) * COUNT + i;
        observers[i] = eb_observe(bus, 1, Hit, check_rank, .user = &ranks[i], .priority = priority);
        if (i % 3 == 2) {
            eb_unobserve(bus, observers[i / 2]);
        }
        if (i % 500 == 0) {
            hit(bus, 1, 0);
        }
    }
    Hit event = {0};
    eb_deliver(bus, 1, Hit, &event);
    assert_int_equal(event.amount, 11 * COUNT + 2992);
}

static void twice(Hit *event, eb_context *ctx) {
    (void)ctx;
    event->amount *= 2;
}

static void later_observers_see_what_earlier_ones_wrote(eb_bus *bus) {
    eb_observe(bus, 1, Hit, twice);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    hit(bus, 1, 4);
    queue_hit(bus, 1, 3);
    eb_dispatch_queued(bus);
    assert_journal("a8 a6");
}

static void the_callers_instance_keeps_the_writes(eb_bus *bus) {
    Hit event = {1};
    eb_observe(bus, 1, Hit, twice);
    assert_ok(eb_deliver(bus, 1, Hit, &event));
    assert_int_equal(event.amount, 2);
    eb_observe(bus, 1, Hit, twice);
    assert_ok(eb_deliver(bus, 1, Hit, &event));
    assert_ok(eb_deliver_raw(bus, 1, eb_type_of(Hit), &event));
    assert_ok(eb_deliver(bus, 2, Hit, &event));
    assert_int_equal(event.amount, 32);
    assert_ok(eb_emit_raw(bus, 1, eb_type_of(Hit), &event));
    assert_int_equal(event.amount, 32);
}

static void an_observer_of_any_hears_each_event_once(eb_bus *bus) {
    eb_observe(bus, EB_ANY, Hit, hear_where, .user = "any");
    eb_observe(bus, EB_WORLD, Hit, hear_where, .user = "world");
    hit(bus, 7, 0);
    hit(bus, EB_WORLD, 0);
    queue_hit(bus, 8, 0);
    eb_dispatch_queued(bus);
    eb_emit(bus, 7, Ping);
    assert_journal("any@7/7 world@0/0 any@0/0 any@8/8");
}

static void any_merges_by_priority_and_loses_ties(eb_bus *bus) {
    eb_observe(bus, EB_ANY, Hit, hear, .user = "A");
    eb_observe(bus, EB_ANY, Hit, hear, .user = "B", .priority = 2);
    eb_observe(bus, EB_ANY, Hit, hear, .user = "C", .priority = -1);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    hit(bus, 1, 0);
    assert_journal("B a A C");
    eb_observe(bus, 1, Hit, hear, .user = "b", .priority = 3);
    eb_observe(bus, 1, Hit, hear, .user = "c", .priority = -2);
    eb_observe(bus, 1, Hit, hear, .user = "d", .priority = 2);
    hit(bus, 1, 0);
    assert_journal("b d B a A C c");
}

static void has_observers_counts_any_but_not_the_world(eb_bus *bus) {
    assert_false(eb_has_observers(bus, 1, Hit));
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "world");
    eb_observe(bus, 1, Ping, hear_ping, .user = "ping");
    assert_false(eb_has_observers(bus, 1, Hit));
    assert_true(eb_has_observers(bus, EB_WORLD, Hit));
    const eb_observer any = eb_observe(bus, EB_ANY, Hit, hear, .user = "any");
    assert_true(eb_has_observers(bus, 1, Hit));
    assert_true(eb_has_observers(bus, EB_ANY, Hit));
    eb_unobserve(bus, any);
    assert_false(eb_has_observers(bus, 1, Hit));
}

static void add_three(Hit *event, eb_context *ctx) {
    hear(event, ctx);
    if (event->amount == 1) {
        eb_observe(ctx->bus, 1, Hit, hear, .user = "high", .priority = 1);
        eb_observe(ctx->bus, 1, Hit, hear, .user = "low", .priority = -1);
        eb_observe(ctx->bus, EB_ANY, Hit, hear, .user = "any");
    }
}

static void an_observer_added_meanwhile_joins_the_next_emit(eb_bus *bus) {
    eb_observe(bus, 1, Hit, add_three, .user = "a");
    hit(bus, 1, 1);
    assert_journal("a1");
    hit(bus, 1, 2);
    assert_journal("high2 a2 any2 low2");
}

static void add_three_and_emit(Hit *event, eb_context *ctx) {
    add_three(event, ctx);
    if (event->amount == 1) {
        hit(ctx->bus, 1, 2);
    }
}

static void a_nested_emit_is_the_next_emit(eb_bus *bus) {
    eb_observe(bus, 1, Hit, add_three_and_emit, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "b");
    hit(bus, 1, 1);
    assert_journal("a1 high2 a2 b2 any2 low2 b1");
}

static void grow_everything(Hit *event, eb_context *ctx) {
    for (eb_address i = 0; i < 500; i++) {
        eb_observe(ctx->bus, 1, Hit, hear, .user = "new", .priority = (int)i);
        eb_observe(ctx->bus, 100 + i, Hit, hear, .user = "new");
    }
    hear(event, ctx);
}

static void a_delivery_survives_the_growth_of_every_table(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_observe(bus, 1, Hit, grow_everything, .user = "b");
    eb_observe(bus, 1, Hit, hear, .user = "c");
    hit(bus, 1, 3);
    assert_journal("a3 b3 c3");
}

static void remove_by_route(Hit *event, eb_context *ctx) {
    switch (event->amount) {
    case 0:
        assert_true(eb_unobserve(ctx->bus, victim));
        break;
    case 1:
        assert_int_equal(eb_stop_observing_id(ctx->bus, 1, Hit, "victim"), 1);
        break;
    case 2:
        assert_int_equal(eb_stop_observing(ctx->bus, 1, Hit, hear), 1);
        break;
    case 3:
        eb_clear_observers(ctx->bus, 1);
        break;
    case 4:
        eb_despawn(ctx->bus, 1);
        break;
    case 5:
        eb_despawn(ctx->bus, 9);
        break;
    case 6:
        eb_drop_owned(ctx->bus, 9);
        break;
    case 7:
        eb_clear_entities(ctx->bus);
        break;
    case 8:
        eb_bus_clear(ctx->bus);
        break;
    default:
        assert_status(eb_forget_type(ctx->bus, "test.Hit"), EB_DEFERRED);
    }
    assert_false(eb_is_observing(ctx->bus, victim));
    // This one may take the victim's slot, and must not inherit its turn.
    eb_observe(ctx->bus, 1, Hit, hear, .user = "heir");
    note("%s", (const char *)ctx->user);
}

static void an_observer_removed_by_any_route_does_not_run(eb_bus *bus) {
    for (int route = 0; route < 10; route++) {
        eb_observe(bus, 1, Hit, remove_by_route, .user = "remover");
        victim = eb_observe(bus, 1, Hit, hear, .user = "victim", .id = "victim", .owner = 9);
        assert_ok(hit(bus, 1, route));
        assert_journal("remover");
        eb_bus_clear(bus);
    }
}

static void remove_victim(Hit *event, eb_context *ctx) {
    eb_unobserve(ctx->bus, victim);
    hear(event, ctx);
}

static void removing_an_earlier_observer_skips_no_later_one(eb_bus *bus) {
    victim = eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_observe(bus, 1, Hit, remove_victim, .user = "b");
    eb_observe(bus, 1, Hit, hear, .user = "c");
    hit(bus, 1, 1);
    hit(bus, 1, 2);
    assert_journal("a1 b1 c1 b2 c2");
}

static void an_observer_may_remove_itself(eb_bus *bus) {
    victim = eb_observe(bus, 1, Hit, remove_victim, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "b");
    hit(bus, 1, 1);
    hit(bus, 1, 2);
    victim = eb_observe(bus, 2, Hit, remove_victim, .user = "sole");
    hit(bus, 2, 1);
    hit(bus, 2, 2);
    assert_journal("a1 b1 b2 sole1");
}

static void a_removed_observer_of_any_does_not_run(eb_bus *bus) {
    eb_observe(bus, 1, Hit, remove_victim, .user = "a");
    victim = eb_observe(bus, EB_ANY, Hit, hear, .user = "any");
    hit(bus, 1, 0);
    assert_journal("a");
}

static void emit_again(Hit *event, eb_context *ctx) {
    assert_false(eb_is_observing(ctx->bus, victim));
    hear(event, ctx);
    hit(ctx->bus, 1, 2);
}

static void a_once_observer_is_gone_before_it_is_called(eb_bus *bus) {
    victim = eb_observe(bus, 1, Hit, emit_again, .user = "once", .once = true);
    hit(bus, 1, 1);
    assert_journal("once1");
    assert_false(eb_has_observers(bus, 1, Hit));
    victim = eb_observe(bus, 1, Hit, emit_again, .user = "once", .once = true);
    eb_observe(bus, 1, Hit, hear, .user = "b");
    hit(bus, 1, 1);
    assert_journal("once1 b2 b1");
}

static void count_down(Hit *event, eb_context *ctx) {
    hear(event, ctx);
    if (event->amount > 1) {
        hit(ctx->bus, ctx->address, event->amount - 1);
    }
}

static void a_once_observer_spent_by_a_nested_emit_misses_the_outer_one(eb_bus *bus) {
    eb_observe(bus, 1, Hit, count_down, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "once", .once = true);
    eb_observe(bus, EB_ANY, Hit, hear, .user = "any", .once = true);
    hit(bus, 1, 2);
    assert_journal("a2 a1 once1 any1");
}

static void rearm(Hit *event, eb_context *ctx) {
    hear(event, ctx);
    assert_true(
        eb_observe(ctx->bus, 1, Hit, rearm, .user = ctx->user, .id = "same", .once = true).id);
}

static void a_once_observer_may_register_again(eb_bus *bus) {
    eb_observe(bus, 1, Hit, rearm, .user = "a", .id = "same", .once = true);
    hit(bus, 1, 1);
    hit(bus, 1, 2);
    assert_journal("a1 a2");
}

static void nested_emits_run_depth_first_on_their_own_storage(eb_bus *bus) {
    eb_observe(bus, 1, Hit, count_down, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "b");
    hit(bus, 1, 3);
    assert_journal("a3 a2 a1 b1 b2 b3");
}

static void emit_then_look(Hit *event, eb_context *ctx) {
    hit(ctx->bus, 2, 9);
    eb_emit(ctx->bus, 3, Ping);
    hear(event, ctx);
    hear_where(event, ctx);
    hear_raw(event, ctx);
}

static void the_context_outlasts_a_nested_emit(eb_bus *bus) {
    eb_observe(bus, 1, Hit, emit_then_look, .user = "a");
    eb_observe(bus, 2, Hit, hear, .user = "b");
    eb_observe(bus, 3, Ping, hear_ping, .user = "c");
    hit(bus, 1, 4);
    assert_journal("b9 c a4 a@1/1 a:test.Hit");
}

static void stop(Hit *event, eb_context *ctx) {
    assert_false(eb_is_stopped(ctx));
    eb_stop(ctx);
    assert_true(eb_is_stopped(ctx));
    hear(event, ctx);
}

static void stop_ends_one_delivery_at_once(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a");
    const eb_observer stopper = eb_observe(bus, 1, Hit, stop, .user = "stop");
    eb_observe(bus, 1, Hit, hear, .user = "b");
    eb_observe(bus, 1, Hit, hear, .user = "once", .once = true);
    assert_status(hit(bus, 1, 0), EB_STOPPED);
    assert_status(eb_deliver(bus, 1, Hit, &(Hit){0}), EB_STOPPED);
    assert_journal("a stop a stop");
    eb_unobserve(bus, stopper);
    assert_ok(hit(bus, 1, 0));
    assert_journal("a b once");
}

static void a_sole_observer_can_stop(eb_bus *bus) {
    eb_observe(bus, 1, Hit, stop, .user = "stop");
    eb_observe(bus, 2, Hit, hear, .user = "a");
    assert_status(hit(bus, 1, 0), EB_STOPPED);
    assert_ok(hit(bus, 2, 0));
    eb_observe(bus, EB_ANY, Hit, hear, .user = "any");
    assert_status(hit(bus, 1, 0), EB_STOPPED);
    assert_journal("stop a stop");
}

static void stop_bubbling(Hit *event, eb_context *ctx) {
    eb_stop_bubbling(ctx);
    assert_false(eb_is_stopped(ctx));
    hear(event, ctx);
}

static void stop_bubbling_lets_an_emit_finish(eb_bus *bus) {
    eb_observe(bus, 1, Hit, stop_bubbling, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "b");
    assert_status(hit(bus, 1, 0), EB_STOPPED);
    assert_journal("a b");
}

static void relay(Hit *event, eb_context *ctx) {
    note("%s", eb_status_name(hit(ctx->bus, ctx->address + 1, event->amount)));
}

static void a_nested_stop_leaves_the_outer_delivery_running(eb_bus *bus) {
    eb_observe(bus, 1, Hit, relay);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_observe(bus, 2, Hit, stop, .user = "stop");
    assert_ok(hit(bus, 1, 0));
    assert_journal("stop EB_STOPPED a");
}

static void stop_then_relay(Hit *event, eb_context *ctx) {
    eb_stop(ctx);
    eb_stop_bubbling(ctx);
    relay(event, ctx);
}

static void an_outer_stop_leaves_a_nested_delivery_running(eb_bus *bus) {
    eb_observe(bus, 1, Hit, stop_then_relay);
    eb_observe(bus, 1, Hit, hear, .user = "never");
    eb_observe(bus, 2, Hit, hear, .user = "a");
    eb_observe(bus, 2, Hit, hear, .user = "b");
    assert_status(hit(bus, 1, 0), EB_STOPPED);
    assert_journal("a b EB_OK");
}

static void destroy_bus(Hit *event, eb_context *ctx) {
    assert_refused(eb_bus_destroy(ctx->bus), EB_ERR_BUSY, "");
    hear(event, ctx);
}

static void an_observer_cannot_destroy_its_bus(eb_bus *bus) {
    eb_observe(bus, 1, Hit, destroy_bus, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "b");
    hit(bus, 1, 1);
    queue_hit(bus, 1, 2);
    eb_dispatch_queued(bus);
    assert_journal("a1 b1 a2 b2");
}

static void forward(Hit *event, eb_context *ctx) {
    hit(ctx->user, ctx->address, event->amount + 1);
}

static void buses_share_nothing(eb_bus *bus) {
    fixture other;
    fixture_open(&other, NULL);
    eb_observe(other.bus, 1, Ping, hear_ping, .user = "ping");
    eb_observe(other.bus, 1, Hit, stop, .user = "other");
    eb_observe(bus, 1, Hit, forward, .user = other.bus);
    eb_observe(bus, 1, Hit, hear, .user = "this");
    assert_ok(hit(bus, 1, 1));
    hit(other.bus, 1, 5);
    fixture_close(&other);
    assert_journal("other2 this1 other5");
}

static void lend(Say *event, eb_context *ctx) {
    char text[16];
    memcpy(text, ctx->user, strlen(ctx->user) + 1);
    assert_ok(eb_lend_string(ctx, event, eb_find_field(eb_event_type(ctx), "text"), text));
    memset(text, 'x', sizeof text - 1);
}

static void a_lent_string_lasts_for_the_delivery_only(eb_bus *bus) {
    eb_observe(bus, 1, Say, lend, .user = "first");
    eb_observe(bus, 1, Say, hear_say, .user = "a");
    eb_observe(bus, 1, Say, lend, .user = "second");
    eb_observe(bus, 1, Say, hear_say, .user = "b");
    Say event = {"mine", NULL};
    const char *mine = event.text;
    eb_deliver(bus, 1, Say, &event);
    assert_ptr_equal(event.text, mine);
    eb_emit(bus, 1, Say);
    eb_enqueue(bus, 1, Say);
    eb_dispatch_queued(bus);
    assert_journal("a:first b:second a:first b:second a:first b:second");
}

static void lend_to_parcel(Parcel *event, eb_context *ctx) {
    assert_ok(eb_lend_string(ctx, event, eb_find_field(eb_event_type(ctx), "label"), "lent"));
}

static void a_drop_hook_gets_its_own_string_back_after_a_loan(eb_bus *bus) {
    eb_observe(bus, 1, Parcel, lend_to_parcel);
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "a");
    eb_enqueue(bus, 1, Parcel, "own");
    eb_dispatch_queued(bus);
    assert_journal("a:lent");
}

static void lend_and_swap(Say *event, eb_context *ctx) {
    const eb_type *type = eb_event_type(ctx);
    assert_ok(eb_lend_string(ctx, event, eb_find_field(type, "aside"), NULL));
    assert_null(event->aside);
    assert_ok(eb_lend_string(ctx, event, eb_find_field(type, "aside"), "lent"));
    event->text = event->aside;
}

static void no_field_is_left_pointing_at_a_lent_string(eb_bus *bus) {
    Say event = {"text", "aside"};
    eb_observe(bus, 1, Say, lend_and_swap);
    eb_deliver(bus, 1, Say, &event);
    assert_string_equal(event.aside, "aside");
    assert_true(event.text == NULL || strcmp(event.text, "text") == 0);
}

static void addresses_that_differ_in_one_byte_are_told_apart(eb_bus *bus) {
    for (unsigned shift = 0; shift < 64; shift += 8) {
        for (int ones = 0; ones <= 1; ones++) {
            const eb_address rest = ones ? ~((eb_address)0xff << shift) : 0;
            eb_observe(bus, rest | (eb_address)1 << shift, Hit, hear, .user = "a");
            for (eb_address byte = 0; byte < 0xff; byte++) {
                hit(bus, rest | byte << shift, (int)byte);
            }
            assert_journal("a1");
            assert_refused(hit(bus, EB_ANY, 0), EB_ERR_ARGUMENT, "EB_ANY");
            eb_clear_entities(bus);
        }
    }
}

// Applies X to 320 numbers, written in octal.
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n)                                                                           \
    EIGHT(X, n##0)                                                                                 \
    EIGHT(X, n##1)                                                                                 \
    EIGHT(X, n##2) EIGHT(X, n##3) EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define MANY(X)                                                                                    \
    SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03) SIXTY_FOUR(X, 04)
#define DEFINE_ADDER(n)                                                                            \
    static void add_##n(Hit *event, eb_context *ctx) {                                             \
        event->amount += (n) + *(const int *)ctx->user;                                            \
    }
#define NAME_ADDER(n) add_##n,

MANY(DEFINE_ADDER)

static void a_type_may_have_hundreds_of_different_callbacks(eb_bus *bus) {
    static void (*const adders[])(Hit *, eb_context *) = {MANY(NAME_ADDER)};
    const int count = sizeof adders / sizeof adders[0];
    int extra = 1000;
    for (int i = 0; i < count; i++) {
        eb_observe(bus, (eb_address)(count - 1 - i), Hit, adders[i], .user = &extra);
    }
    for (int copies = 1; copies <= 2; copies++) {
        for (int i = 0; i < count; i++) {
            Hit event = {0};
            eb_deliver(bus, (eb_address)(count - 1 - i), Hit, &event);
            assert_int_equal(event.amount, copies * (extra + i));
            eb_observe(bus, (eb_address)(count - 1 - i), Hit, adders[i], .user = &extra);
        }
    }
    assert_int_equal(eb_stop_observing(bus, EB_WORLD, Hit, adders[count - 1]), 3);
}

static void remove_the_next(Hit *event, eb_context *ctx) {
    (void)event;
    eb_unobserve(ctx->bus, *(eb_observer *)ctx->user);
}

static void pass_on_as_hit(Ping *event, eb_context *ctx) {
    (void)event;
    hit(ctx->bus, 1, 0);
    note("passed");
}

static void a_removal_reaches_a_delivery_inside_one_of_another_type(eb_bus *bus) {
    eb_observer next = {0};
    eb_observe(bus, 1, Ping, pass_on_as_hit);
    eb_observe(bus, 1, Hit, remove_the_next, .user = &next);
    for (int i = 0; i < 3; i++) {
        next = eb_observe(bus, 1, Hit, hear, .user = "removed");
        eb_emit(bus, 1, Ping);
    }
    assert_journal("passed passed passed");
}

static const stage_case tests[] = {
    stage_test(a_removal_reaches_a_delivery_inside_one_of_another_type),
    stage_test(an_event_reaches_only_its_type_and_address),
    stage_test(all_64_bits_of_an_address_count),
    stage_test(addresses_of_any_pattern_are_told_apart),
    stage_test(higher_priority_runs_first_and_then_the_older),
    stage_test(a_reused_slot_does_not_jump_the_order),
    stage_test(thousands_of_observers_keep_their_order),
    stage_test(later_observers_see_what_earlier_ones_wrote),
    stage_test(the_callers_instance_keeps_the_writes),
    stage_test(an_observer_of_any_hears_each_event_once),
    stage_test(any_merges_by_priority_and_loses_ties),
    stage_test(has_observers_counts_any_but_not_the_world),
    stage_test(an_observer_added_meanwhile_joins_the_next_emit),
    stage_test(a_nested_emit_is_the_next_emit),
    stage_test(a_delivery_survives_the_growth_of_every_table),
    stage_test(an_observer_removed_by_any_route_does_not_run),
    stage_test(removing_an_earlier_observer_skips_no_later_one),
    stage_test(an_observer_may_remove_itself),
    stage_test(a_removed_observer_of_any_does_not_run),
    stage_test(a_once_observer_is_gone_before_it_is_called),
    stage_test(a_once_observer_spent_by_a_nested_emit_misses_the_outer_one),
    stage_test(a_once_observer_may_register_again),
    stage_test(nested_emits_run_depth_first_on_their_own_storage),
    stage_test(the_context_outlasts_a_nested_emit),
    stage_test(stop_ends_one_delivery_at_once),
    stage_test(a_sole_observer_can_stop),
    stage_test(stop_bubbling_lets_an_emit_finish),
    stage_test(a_nested_stop_leaves_the_outer_delivery_running),
    stage_test(an_outer_stop_leaves_a_nested_delivery_running),
    stage_test(an_observer_cannot_destroy_its_bus),
    stage_test(buses_share_nothing),
    stage_test(a_lent_string_lasts_for_the_delivery_only),
    stage_test(a_drop_hook_gets_its_own_string_back_after_a_loan),
    stage_test(no_field_is_left_pointing_at_a_lent_string),
    stage_test(addresses_that_differ_in_one_byte_are_told_apart),
    stage_test(a_type_may_have_hundreds_of_different_callbacks),
};

STAGE_SUITE(delivery, tests, NULL, STAGE_ALL);

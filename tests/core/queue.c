// Events that wait for a dispatch.
#include "support/stage.h"

static void an_event_is_stored_by_value(eb_bus *bus) {
    Hit event = {1};
    eb_observe(bus, 1, Hit, hear, .user = "a");
    assert_false(eb_has_queued(bus));
    assert_ok(eb_enqueue_value(bus, 1, Hit, &event));
    event.amount = 2;
    assert_ok(eb_enqueue_value(bus, 1, Hit, (const Hit *)&event));
    event.amount = 3;
    assert_true(eb_has_queued(bus));
    assert_int_equal(eb_bus_stats(bus).queued, 2);
    assert_journal("");
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("a1 a2");
    assert_false(eb_has_queued(bus));
    assert_ok(eb_dispatch_queued(bus));
}

static void hear_both(Say *event, eb_context *ctx) {
    hear_say(event, ctx);
    note("(%s)", event->aside != NULL ? event->aside : "NULL");
}

static void strings_are_copied_and_null_stays_null(eb_bus *bus) {
    char text[] = "text";
    char aside[] = "aside";
    eb_observe(bus, 1, Say, hear_both, .user = "a");
    eb_enqueue(bus, 1, Say, text, aside);
    eb_enqueue_value(bus, 1, Say, &(Say){NULL, aside});
    eb_enqueue_value(bus, 1, Say, &(Say){"", NULL});
    text[0] = aside[0] = '?';
    eb_dispatch_queued(bus);
    assert_journal("a:text (aside) a:NULL (aside) a: (NULL)");
}

static void check_length(Say *event, eb_context *ctx) {
    assert_int_equal(strspn(event->text, "x"), ctx->address);
    assert_int_equal(event->text[ctx->address], '\0');
    ++*(int *)ctx->user;
}

static void strings_of_any_length_arrive_whole(eb_bus *bus) {
    enum { LONGEST = 300000 };
    static char text[LONGEST + 1];
    int sent = 0;
    int heard = 0;
    memset(text, 'x', LONGEST);
    eb_observe(bus, EB_ANY, Say, check_length, .user = &heard);
    for (size_t length = 0; length <= LONGEST; length += 1 + length / 4) {
        assert_ok(eb_enqueue(bus, length, Say, text + LONGEST - length));
        sent++;
    }
    eb_dispatch_queued(bus);
    assert_int_equal(heard, sent);
}

EB_EVENT(Pointers, "test.Pointers", (const unsigned char *, bytes), (void *, any));

static void check_pointers(Pointers *event, eb_context *ctx) {
    assert_ptr_equal(event->bytes, ctx->user);
    assert_ptr_equal(event->any, ctx->user);
    note("same");
}

static void other_pointers_are_borrowed(eb_bus *bus) {
    unsigned char bytes[] = {1, 2};
    eb_observe(bus, 1, Pointers, check_pointers, .user = bytes);
    eb_enqueue(bus, 1, Pointers, bytes, bytes);
    eb_dispatch_queued(bus);
    assert_journal("same");
}

static void reword(Say *event, eb_context *ctx) {
    event->text = ctx->user;
}

static void a_string_that_an_observer_writes_is_borrowed(eb_bus *bus) {
    eb_observe(bus, 1, Say, reword, .user = "static");
    eb_observe(bus, 1, Say, hear_say, .user = "a");
    eb_enqueue(bus, 1, Say, "copied");
    eb_dispatch_queued(bus);
    assert_journal("a:static");
}

static void requeue(Say *event, eb_context *ctx) {
    hear_say(event, ctx);
    eb_enqueue_value(ctx->bus, 1, Say, event);
}

static void an_event_may_be_queued_again_from_its_own_delivery(eb_bus *bus) {
    eb_observe(bus, 1, Say, requeue, .user = "a");
    eb_enqueue(bus, 1, Say, "again");
    for (int pass = 0; pass < 3; pass++) {
        eb_dispatch_queued(bus);
        assert_journal("a:again");
    }
}

static void a_drop_hook_runs_once_whatever_becomes_of_the_event(eb_bus *bus) {
    char label[] = "x";
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "a");
    for (eb_address at = 1; at <= 3; at++) {
        assert_ok(eb_enqueue(bus, at, Parcel, label));
    }
    label[0] = '?';
    assert_int_equal(stage.parcels, 3);
    eb_despawn(bus, 3);
    eb_dispatch_queued(bus);
    assert_journal("a:x");
    assert_int_equal(stage.parcels, 0);
    eb_enqueue_value(bus, 1, Parcel, &(Parcel){"cleared"});
    eb_bus_clear(bus);
    assert_int_equal(stage.parcels, 0);
    eb_enqueue_value(bus, 1, Parcel, &(Parcel){"left to the teardown"});
}

static void hooks_leave_immediate_events_alone(eb_bus *bus) {
    stage.out_of_parcels = true;
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "a");
    assert_ok(eb_emit(bus, 1, Parcel, "x"));
    assert_ok(eb_deliver(bus, 1, Parcel, &(Parcel){"y"}));
    assert_journal("a:x a:y");
}

static void a_copy_hook_that_fails_queues_nothing(eb_bus *bus) {
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "a");
    eb_enqueue_value(bus, 1, Parcel, &(Parcel){"before"});
    stage.out_of_parcels = true;
    assert_refused(eb_enqueue_value(bus, 1, Parcel, &(Parcel){"x"}), EB_ERR_MEMORY, "test.Parcel");
    stage.out_of_parcels = false;
    eb_enqueue_value(bus, 1, Parcel, &(Parcel){"after"});
    assert_int_equal(eb_bus_stats(bus).queued, 2);
    eb_dispatch_queued(bus);
    assert_journal("a:before a:after");
    assert_int_equal(eb_bus_stats(bus).dropped, 0);
}

typedef struct Ticket {
    char *label;
} Ticket;

static void drop_ticket(void *event) {
    gone(((Ticket *)event)->label);
}

EB_ADOPT_OWNING(Ticket, NULL, drop_ticket, "test.Ticket", (char *, label));

static void with_drop_alone_the_bus_takes_over_on_success_only(eb_bus *bus) {
    char label[] = "a";
    assert_ok(eb_enqueue(bus, 1, Ticket, label));
    assert_refused(eb_enqueue_value(bus, EB_ANY, Ticket, &(Ticket){"b"}), EB_ERR_ARGUMENT, "");
    label[0] = 'A';
    eb_dispatch_queued(bus);
    assert_journal("~A");
}

static void move_ticket(void *to, void *from) {
    *(Ticket *)to = *(Ticket *)from;
    ((Ticket *)from)->label = "husk";
}

static void enqueue_move_goes_through_the_move_hook(eb_bus *bus) {
    eb_type movable = *eb_type_of(Ticket);
    movable.move = move_ticket;
    movable.cache = NULL;
    Ticket ticket = {"a"};
    assert_ok(eb_enqueue_move(bus, 1, &movable, &ticket));
    assert_string_equal(ticket.label, "husk");
    eb_observe(bus, 1, Say, hear_say, .user = "b");
    assert_ok(eb_enqueue_move(bus, 1, eb_type_of(Say), &(Say){"plain", NULL}));
    eb_dispatch_queued(bus);
    assert_journal("~a b:plain");
}

typedef struct Fuse {
    eb_bus *bus;
} Fuse;

static void drop_fuse(void *event) {
    eb_bus *bus = ((Fuse *)event)->bus;
    note("~fuse");
    eb_bus_clear(bus);
    eb_dispatch_queued(bus);
    for (int i = 0; i < 1000; i++) {
        queue_hit(bus, 5, 0);
    }
}

EB_ADOPT_OWNING(Fuse, NULL, drop_fuse, "test.Fuse");

static void a_drop_hook_may_use_the_bus(eb_bus *bus) {
    for (int route = 0; route < 4; route++) {
        eb_enqueue_value(bus, 1, Fuse, &(Fuse){bus});
        eb_enqueue_value(bus, 1, Parcel, &(Parcel){"x"});
        eb_enqueue_value(bus, 1, Fuse, &(Fuse){bus});
        if (route == 1) {
            eb_bus_clear(bus);
        } else if (route == 2) {
            eb_despawn(bus, 1);
        } else if (route == 3) {
            eb_forget_type(bus, "test.Fuse");
        }
        eb_dispatch_queued(bus);
        assert_journal("~fuse ~fuse");
        assert_int_equal(stage.parcels, 0);
    }
}

static void there_is_one_order_across_types_and_addresses(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a", .priority = -5);
    eb_observe(bus, 2, Hit, hear, .user = "b", .priority = 5);
    eb_observe(bus, 1, Say, hear_say, .user = "c");
    queue_hit(bus, 1, 1);
    eb_enqueue(bus, 1, Say);
    queue_hit(bus, 2, 2);
    queue_hit(bus, 1, 3);
    eb_dispatch_queued(bus);
    assert_journal("a1 c:hello b2 a3");
}

static void recruit(Hit *event, eb_context *ctx) {
    hear(event, ctx);
    eb_observe(ctx->bus, 1, Hit, hear, .user = "recruit");
}

static void observers_are_looked_up_for_each_event(eb_bus *bus) {
    const eb_observer early = eb_observe(bus, 1, Hit, hear, .user = "early");
    queue_hit(bus, 1, 1);
    queue_hit(bus, 1, 2);
    eb_unobserve(bus, early);
    eb_observe(bus, 1, Hit, recruit, .user = "late", .once = true);
    eb_dispatch_queued(bus);
    assert_journal("late1 recruit2");
}

static void echo(Hit *event, eb_context *ctx) {
    hear(event, ctx);
    queue_hit(ctx->bus, ctx->address, event->amount + 10);
}

static void a_pass_covers_what_was_queued_when_it_began(eb_bus *bus) {
    eb_observe(bus, 1, Hit, echo, .user = "a");
    queue_hit(bus, 1, 1);
    queue_hit(bus, 1, 2);
    eb_dispatch_queued(bus);
    assert_journal("a1 a2");
    eb_dispatch_queued(bus);
    assert_journal("a11 a12");
}

static void stop(Hit *event, eb_context *ctx) {
    hear(event, ctx);
    eb_stop(ctx);
}

static void stop_ends_one_event_and_not_the_pass(eb_bus *bus) {
    eb_observe(bus, 1, Hit, stop, .user = "a");
    eb_observe(bus, 1, Hit, hear, .user = "b");
    queue_hit(bus, 1, 1);
    queue_hit(bus, 1, 2);
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("a1 a2");
}

static void churn(Say *event, eb_context *ctx) {
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 3000; i++) {
            eb_enqueue(ctx->bus, 2, Say, "overwritten");
        }
        eb_dispatch_queued(ctx->bus);
    }
    hear_say(event, ctx);
}

static void an_event_stays_put_while_the_queue_turns_over(eb_bus *bus) {
    eb_observe(bus, 1, Say, churn, .user = "a");
    eb_observe(bus, 1, Say, hear_say, .user = "b");
    eb_enqueue_value(bus, 1, Say, &(Say){"intact", NULL});
    eb_dispatch_queued(bus);
    assert_journal("a:intact b:intact");
}

static void dispatch(Hit *event, eb_context *ctx) {
    queue_hit(ctx->bus, 2, 4);
    assert_ok(eb_dispatch_queued(ctx->bus));
    queue_hit(ctx->bus, 2, 5);
    hear(event, ctx);
}

static void a_nested_dispatch_carries_on_with_the_next_event(eb_bus *bus) {
    eb_observe(bus, 1, Hit, dispatch, .user = "outer");
    eb_observe(bus, 2, Hit, hear, .user = "a");
    queue_hit(bus, 1, 1);
    queue_hit(bus, 2, 2);
    queue_hit(bus, 2, 3);
    eb_dispatch_queued(bus);
    assert_journal("a2 a3 a4 outer1");
    eb_dispatch_queued(bus);
    assert_journal("a5");
}

static void clear(Parcel *event, eb_context *ctx) {
    eb_bus_clear(ctx->bus);
    assert_int_equal(stage.parcels, 1);
    eb_observe(ctx->bus, 1, Hit, hear, .user = "fresh");
    for (int i = 1; i <= 3; i++) {
        queue_hit(ctx->bus, 1, i);
    }
    hear_parcel(event, ctx);
}

static void a_clear_in_mid_dispatch_drops_the_rest(eb_bus *bus) {
    eb_observe(bus, 1, Parcel, clear, .user = "a");
    eb_enqueue_value(bus, 1, Parcel, &(Parcel){"first"});
    eb_enqueue_value(bus, 1, Parcel, &(Parcel){"second"});
    queue_hit(bus, 1, 9);
    assert_ok(eb_dispatch_queued(bus));
    assert_journal("a:first");
    eb_dispatch_queued(bus);
    assert_journal("fresh1 fresh2 fresh3");
}

static void the_next_occupant_hears_only_its_own_events(eb_bus *bus) {
    eb_observe(bus, EB_ANY, Hit, hear, .user = "any");
    queue_hit(bus, 1, 1);
    queue_hit(bus, 2, 2);
    eb_despawn(bus, 1);
    queue_hit(bus, 1, 3);
    eb_despawn(bus, 1);
    eb_observe(bus, 1, Hit, hear, .user = "next");
    queue_hit(bus, 1, 4);
    assert_int_equal(eb_bus_stats(bus).queued, 2);
    eb_dispatch_queued(bus);
    assert_journal("any2 next4 any4");
    assert_int_equal(eb_bus_stats(bus).dropped, 2);
    queue_hit(bus, 1, 5);
    eb_dispatch_queued(bus);
    assert_journal("next5 any5");
}

static void replace(Hit *event, eb_context *ctx) {
    hear(event, ctx);
    eb_despawn(ctx->bus, 1);
    eb_observe(ctx->bus, 1, Hit, hear, .user = "next");
    queue_hit(ctx->bus, 1, 3);
}

static void a_despawn_in_mid_pass_drops_the_entitys_later_events(eb_bus *bus) {
    eb_observe(bus, 1, Hit, replace, .user = "a");
    queue_hit(bus, 1, 1);
    queue_hit(bus, 1, 2);
    eb_dispatch_queued(bus);
    eb_dispatch_queued(bus);
    assert_journal("a1 next3");
    assert_int_equal(eb_bus_stats(bus).dropped, 1);
}

static void a_queue_of_dropped_events_has_nothing_to_deliver(eb_bus *bus) {
    queue_hit(bus, 1, 1);
    eb_despawn(bus, 1);
    assert_false(eb_has_queued(bus));
    assert_int_equal(eb_bus_stats(bus).dropped, 1);
}

static void check_sequence(Hit *event, eb_context *ctx) {
    assert_int_equal(event->amount, *(int *)ctx->user);
    *(int *)ctx->user += 2;
}

// A despawn that scanned the queue would take billions of steps here.
static void many_despawns_beside_a_long_queue_are_cheap(eb_bus *bus) {
    const int count = stage_size(200000);
    int next = 1;
    eb_observe(bus, EB_ANY, Hit, check_sequence, .user = &next);
    for (int i = 1; i <= count; i++) {
        queue_hit(bus, (eb_address)i, i);
    }
    for (int i = 2; i <= count; i += 2) {
        eb_despawn(bus, (eb_address)i);
    }
    eb_dispatch_queued(bus);
    assert_int_equal(next, count + 1);
    assert_int_equal(eb_bus_stats(bus).dropped, count / 2);
}

static void an_event_whose_strings_pass_the_limit_is_refused(eb_bus *bus) {
    static char text[EB_MAX_EVENT_SIZE / EB_MAX_FIELDS + 1];
    static char names[EB_MAX_FIELDS][3];
    eb_field_desc fields[EB_MAX_FIELDS];
    const char *event[EB_MAX_FIELDS];
    memset(text, 'x', sizeof text - 1);
    for (int i = 0; i < EB_MAX_FIELDS; i++) {
        names[i][0] = (char)('a' + i / 16);
        names[i][1] = (char)('a' + i % 16);
        fields[i] = (eb_field_desc){names[i], .kind = EB_KIND_STRING};
        event[i] = text;
    }
    const eb_type *type = eb_declare_fields(bus, "mod.Library", fields, EB_MAX_FIELDS);
    if (stage_size(20) == 20) {
        assert_refused(eb_enqueue_raw(bus, 1, type, (void *)event), EB_ERR_LIMIT, "256 MiB");
        assert_refused(eb_enqueue_latest_raw(bus, 1, type, (void *)event), EB_ERR_LIMIT, "MiB");
    }
    memset((void *)(event + 1), 0, sizeof event - sizeof event[0]);
    assert_ok(eb_enqueue_raw(bus, 1, type, (void *)event));
    assert_int_equal(eb_bus_stats(bus).queued, 1);
}

static const stage_case tests[] = {
    stage_test(an_event_is_stored_by_value),
    stage_test(strings_are_copied_and_null_stays_null),
    stage_test(strings_of_any_length_arrive_whole),
    stage_test(other_pointers_are_borrowed),
    stage_test(a_string_that_an_observer_writes_is_borrowed),
    stage_test(an_event_may_be_queued_again_from_its_own_delivery),
    stage_test(a_drop_hook_runs_once_whatever_becomes_of_the_event),
    stage_test(hooks_leave_immediate_events_alone),
    stage_test(a_copy_hook_that_fails_queues_nothing),
    stage_test(with_drop_alone_the_bus_takes_over_on_success_only),
    stage_test(enqueue_move_goes_through_the_move_hook),
    stage_test(a_drop_hook_may_use_the_bus),
    stage_test(there_is_one_order_across_types_and_addresses),
    stage_test(observers_are_looked_up_for_each_event),
    stage_test(a_pass_covers_what_was_queued_when_it_began),
    stage_test(stop_ends_one_event_and_not_the_pass),
    stage_test(an_event_stays_put_while_the_queue_turns_over),
    stage_test(a_nested_dispatch_carries_on_with_the_next_event),
    stage_test(a_clear_in_mid_dispatch_drops_the_rest),
    stage_test(the_next_occupant_hears_only_its_own_events),
    stage_test(a_despawn_in_mid_pass_drops_the_entitys_later_events),
    stage_test(a_queue_of_dropped_events_has_nothing_to_deliver),
    stage_test(many_despawns_beside_a_long_queue_are_cheap),
    stage_test(an_event_whose_strings_pass_the_limit_is_refused),
};

STAGE_SUITE(queue, tests, NULL, STAGE_ALL);

// Inboxes, from the bus's own thread. The test of real producers is a program of its own.
#include "support/stage.h"

EB_EVENT(FloatHit, "test.Hit", (float, amount));

// The two kinds of inbox behave alike for one thread, so they share the paths between them.
static eb_inbox *make_inbox(eb_bus *bus, size_t capacity) {
    return (stage.path & (STAGE_WARM | STAGE_TRACED)) != 0 ? eb_inbox_create_single(bus, capacity)
                                                           : eb_inbox_create(bus, capacity);
}

static void a_post_is_copied_and_waits_for_the_drain(eb_bus *bus) {
    eb_inbox *inbox = make_inbox(bus, 1024);
    char text[] = "text";
    eb_observe(bus, 1, Say, hear_say, .user = "a");
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "b");
    assert_ok(eb_post(inbox, 1, Say, text));
    assert_ok(eb_post_value(inbox, 1, Parcel, &(Parcel){text}));
    assert_ok(eb_post(inbox, 1, Say, NULL));
    text[0] = '?';
    eb_enqueue(bus, 1, Say, "queued");
    assert_int_equal(eb_bus_stats(bus).queued, 1);
    assert_ok(eb_drain_inboxes(bus));
    assert_journal("");
    for (int i = 0; i < 40; i++) {
        eb_post(inbox, 2, Say, "overwritten");
        eb_drain_inboxes(bus);
    }
    eb_dispatch_queued(bus);
    assert_journal("a:queued a:text b:text a:NULL");
}

static void check_next(Hit *event, eb_context *ctx) {
    assert_int_equal(event->amount, (*(int *)ctx->user)++);
}

static void a_full_inbox_refuses_at_once_and_the_drain_logs_it(eb_bus *bus) {
    eb_inbox *inbox = make_inbox(bus, 1000);
    int sent = 0;
    int heard = 0;
    eb_observe(bus, 7, Hit, check_next, .user = &heard);
    for (int round = 0; round < 3; round++) {
        const size_t allocations = stage.fixture.allocations;
        const int before = sent;
        while (eb_post(inbox, 7, Hit, sent) == EB_OK) {
            sent++;
        }
        assert_in_range(sent - before, 1000 / 32, 2000 / 32);
        assert_status(eb_post(inbox, 7, Parcel, "x"), EB_ERR_FULL);
        assert_int_equal(stage.fixture.allocations, allocations);
        assert_int_equal(stage.fixture.logged, 0);
        assert_ok(eb_update(bus, 0));
        assert_complaint(EB_ERR_FULL, "test.Hit at address 7: 2 posts");
        assert_int_equal(heard, sent);
    }
}

static void check_length(Say *event, eb_context *ctx) {
    *(size_t *)ctx->user = strspn(event->text, "x");
}

static void a_post_either_fits_an_empty_inbox_wherever_it_stands_or_never_can(eb_bus *bus) {
    eb_inbox *inbox = make_inbox(bus, 512);
    char text[300] = {0};
    size_t heard = 0;
    eb_observe(bus, 1, Say, check_length, .user = &heard);
    for (size_t length = 0; length + 1 + sizeof(Say) + 24 <= 256; length++) {
        memset(text, 'x', length);
        assert_ok(eb_post(inbox, 1, Say, text));
        eb_update(bus, 0);
        assert_int_equal(heard, length);
    }
    memset(text, 'x', sizeof text - 1);
    assert_status(eb_post(inbox, 1, Say, text), EB_ERR_LIMIT);
    eb_update(bus, 0);
    assert_complaint(EB_ERR_LIMIT, "test.Say");
}

static void a_faulty_post_or_inbox_is_refused(eb_bus *bus) {
    assert_null(make_inbox(bus, 0));
    assert_complaint(EB_ERR_ARGUMENT, "capacity");
    assert_null(make_inbox(bus, EB_MAX_INBOX_SIZE + 1));
    assert_complaint(EB_ERR_LIMIT, "capacity");
    eb_inbox *inbox = make_inbox(bus, 256);
    assert_status(eb_post_raw(inbox, 1, NULL, &(Hit){0}), EB_ERR_ARGUMENT);
    assert_status(eb_post_raw(inbox, 1, eb_type_of(Hit), NULL), EB_ERR_ARGUMENT);
    assert_status(eb_post(inbox, EB_ANY, Hit), EB_ERR_ARGUMENT);
    eb_update(bus, 0);
    assert_complaint(EB_ERR_ARGUMENT, "3 posts");
    eb_observe(bus, 1, Parcel, hear_parcel, .user = "a");
    stage.out_of_parcels = true;
    assert_status(eb_post(inbox, 1, Parcel, "lost"), EB_ERR_MEMORY);
    stage.out_of_parcels = false;
    eb_post(inbox, 1, Parcel, "next");
    eb_update(bus, 0);
    assert_complaint(EB_ERR_MEMORY, "test.Parcel");
    assert_journal("a:next");
}

static void a_post_of_another_layout_is_dropped_and_logged(eb_bus *bus) {
    eb_inbox *inbox = make_inbox(bus, 256);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_post(inbox, 1, FloatHit, 1);
    eb_post(inbox, 1, Hit, 2);
    assert_refused(eb_update(bus, 0), EB_ERR_LAYOUT, "test.Hit");
    assert_journal("a2");
    assert_int_equal(eb_bus_stats(bus).dropped, 1);
}

static void a_despawn_or_a_clear_covers_the_posts_before_it(eb_bus *bus) {
    eb_inbox *inboxes[] = {make_inbox(bus, 256), make_inbox(bus, 256)};
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    eb_post(inboxes[0], 1, Hit, 1);
    eb_post(inboxes[1], 1, Parcel, "x");
    eb_post(inboxes[0], 2, Hit, 2);
    eb_despawn(bus, 1);
    eb_post(inboxes[1], 1, Hit, 3);
    eb_update(bus, 0);
    eb_post(inboxes[0], 1, Hit, 4);
    eb_post(inboxes[0], EB_WORLD, Hit, 5);
    eb_clear_entities(bus);
    eb_update(bus, 0);
    eb_post(inboxes[1], EB_WORLD, Hit, 6);
    eb_bus_clear(bus);
    eb_observe(bus, EB_ANY, Hit, hear, .user = "b");
    eb_post(inboxes[1], EB_WORLD, Hit, 7);
    eb_update(bus, 0);
    assert_journal("a2 a3 a5 b7");
    assert_int_equal(eb_bus_stats(bus).dropped, 4);
    eb_post(inboxes[0], 1, Parcel, "left to the teardown");
}

// As a hook does that joins the entity's worker, whose last act is to report.
static void post_last_words(void *inbox) {
    assert_ok(eb_post(inbox, 1, Hit, 1));
}

static void a_post_during_an_entitys_removal_does_not_reach_the_next_occupant(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = make_inbox(bus, 256), .destroy = post_last_words);
    eb_despawn(bus, 1);
    eb_observe(bus, 1, Hit, hear, .user = "next");
    eb_update(bus, 0);
}

static void a_despawn_covers_posts_without_memory(eb_bus *bus) {
    eb_inbox *inbox = make_inbox(bus, 256);
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    eb_post(inbox, 1, Hit, 1);
    eb_post(inbox, 2, Hit, 2);
    stage.fixture.starved = true;
    assert_ok(eb_despawn(bus, 1));
    stage.fixture.starved = false;
    eb_update(bus, 0);
    assert_journal("a2");
}

// Enough despawns that the inbox marks its posts, and forgets which entities have gone.
static void despawn_in_a_crowd(eb_bus *bus, eb_address entity) {
    eb_despawn(bus, entity);
    for (eb_address other = 100; other < 200; other++) {
        eb_despawn(bus, other);
    }
}

static void a_clear_of_entities_drops_the_posts_of_those_despawned_in_a_crowd(eb_bus *bus) {
    assert_ok(eb_post(make_inbox(bus, 256), 1, Parcel, "late"));
    despawn_in_a_crowd(bus, 1);
    eb_clear_entities(bus);
    assert_int_equal(stage.parcels, 0);
}

static void despawn_when_told(void *context, const eb_log_entry *entry) {
    fixture *host = context;
    (void)entry;
    host->starved = false;
    despawn_in_a_crowd(host->bus, 1);
}

static void a_despawn_covers_a_post_that_goes_back_for_lack_of_memory(eb_bus *bus) {
    fixture host = {0};
    bus = host.bus = eb_bus_create(
        &(eb_bus_desc){.allocator = fixture_allocator(&host), .log = {despawn_when_told, &host}});
    eb_declare(bus, eb_type_of(Hit));
    assert_ok(eb_post(make_inbox(bus, 256), 1, Hit, 1));
    host.starved = true;
    assert_status(eb_drain_inboxes(bus), EB_ERR_MEMORY);
    eb_observe(bus, 1, Hit, hear, .user = "next");
    eb_update(bus, 0);
    assert_journal("");
    fixture_close(&host);
}

static void destroying_an_inbox_moves_its_posts_to_the_queue(eb_bus *bus) {
    eb_inbox *kept = make_inbox(bus, 1 << 16);
    eb_inbox *inbox = make_inbox(bus, 1 << 16);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_post(kept, 1, Hit, 1);
    eb_post(inbox, 1, Hit, 2);
    const size_t bytes = stage.fixture.bytes;
    eb_inbox_destroy(inbox);
    assert_true(stage.fixture.bytes < bytes);
    eb_dispatch_queued(bus);
    assert_journal("a2");
}

typedef struct Anchor {
    const struct Anchor *self;
} Anchor;

static bool copy_anchor(void *to, const void *from) {
    assert_ptr_equal(((const Anchor *)from)->self, from);
    ((Anchor *)to)->self = to;
    stage.parcels++;
    return true;
}

static void move_anchor(void *to, void *from) {
    copy_anchor(to, from);
}

static void drop_anchor(void *event) {
    assert_ptr_equal(((Anchor *)event)->self, event);
    stage.parcels--;
}

static void a_type_that_cannot_be_copied_as_bytes_moves_through_its_hook(eb_bus *bus) {
    eb_type type = {"test.Anchor",       sizeof(Anchor),      _Alignof(Anchor),
                    .copy = copy_anchor, .move = move_anchor, .drop = drop_anchor};
    const Anchor anchor = {&anchor};
    eb_inbox *inbox = make_inbox(bus, 256);
    eb_observe_name(bus, 1, "test.Anchor", hear_raw, &(eb_observer_options){.user = "a"});
    assert_ok(eb_post_raw(inbox, 1, &type, &anchor));
    eb_update(bus, 0);
    assert_journal("a:test.Anchor");
    type.copy = NULL;
    assert_refused(eb_enqueue_raw(bus, 1, &type, &anchor), EB_ERR_ARGUMENT, "no copy hook");
    assert_status(eb_post_raw(inbox, 1, &type, &anchor), EB_ERR_ARGUMENT);
    Anchor moved = {&moved};
    assert_ok(eb_post_move(inbox, 1, &type, &moved));
    assert_true(eb_enqueue_after_move(bus, 0, 1, &type, &moved, NULL).id);
    eb_update(bus, 0);
    assert_journal("a:test.Anchor a:test.Anchor");
    assert_false(
        eb_enqueue_after_move(bus, 1, 1, &type, &moved, &(eb_timer_options){.count = 2}).id);
    assert_complaint(EB_ERR_ARGUMENT, "can be copied");
}

static void the_first_post_after_each_drain_wakes_the_host(eb_bus *bus) {
    eb_inbox *inbox = make_inbox(bus, 256);
    eb_inbox_set_wake(inbox, fire, "wake");
    for (int round = 0; round < 2; round++) {
        eb_update(bus, 0);
        assert_journal("");
        eb_post(inbox, 1, Hit);
        eb_post(inbox, 1, Hit);
        assert_journal("wake");
    }
}

static void after_a_drop_of_what_is_owned_no_post_needs_its_senders_descriptor(eb_bus *bus) {
    eb_inbox *inbox = make_inbox(bus, 256);
    eb_observe_name(bus, 1, "mod.Blob", hear_raw, &(eb_observer_options){.user = "a"});
    for (int starved = 1; starved >= 0; starved--) {
        eb_type type = {"mod.Blob", sizeof(int), .alignment = 1};
        assert_ok(eb_post_raw(inbox, 1, &type, &starved));
        stage.fixture.starved = starved;
        eb_drop_owned(bus, 9);
        stage.fixture.starved = false;
        memset(&type, 0x55, sizeof type);
        assert_ok(eb_update(bus, 0));
    }
    assert_complaint(EB_ERR_MEMORY, "mod.Blob");
    assert_journal("a:mod.Blob");
}

typedef struct Echo {
    eb_inbox *inbox; // Where its drop hook posts another, or NULL.
} Echo;
static void drop_echo(void *event);
EB_ADOPT_OWNING(Echo, NULL, drop_echo, "test.Echo");

static void drop_echo(void *event) {
    note("~echo");
    if (((Echo *)event)->inbox != NULL) {
        assert_ok(eb_post(((Echo *)event)->inbox, 1, Echo));
    }
}

static void forgetting_a_type_also_drops_what_its_drop_hooks_post(eb_bus *bus) {
    eb_inbox *inbox = make_inbox(bus, 256);
    eb_post_value(inbox, 1, Echo, &(Echo){inbox});
    assert_ok(eb_forget_type(bus, "test.Echo"));
    assert_journal("~echo ~echo");
}

typedef struct Fuse {
    eb_bus *bus; // Where its drop hook sets a timer, or NULL.
} Fuse;
static void drop_fuse(void *event);
EB_ADOPT_OWNING(Fuse, NULL, drop_fuse, "test.Fuse");

static eb_timer lit;

static void drop_fuse(void *event) {
    if (((Fuse *)event)->bus != NULL) {
        lit = eb_enqueue_after(((Fuse *)event)->bus, 1, 1, Fuse);
    }
}

static void forgetting_a_type_also_drops_the_timers_that_its_drop_hooks_set(eb_bus *bus) {
    eb_enqueue_after(bus, 1, 1, Hit);
    eb_post_value(make_inbox(bus, 256), 1, Fuse, &(Fuse){bus});
    assert_ok(eb_forget_type(bus, "test.Fuse"));
    assert_true(lit.id != 0 && !eb_is_pending(bus, lit));
    assert_ok(eb_update(bus, 1));
}

static void inboxes_drain_in_the_order_of_their_creation(eb_bus *bus) {
    eb_inbox *inboxes[5];
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_inbox *early = make_inbox(bus, 256);
    for (int i = 0; i < 5; i++) {
        inboxes[i] = i % 2 == 0 ? eb_inbox_create(bus, 256) : eb_inbox_create_single(bus, 256);
        eb_inbox_destroy(i == 2 ? early : NULL); // The next may get its memory, but not its place.
    }
    for (int i = 0; i < 10; i++) {
        const int which = (i * 3 + 4) % 5;
        eb_post(inboxes[which], 1, Hit, 10 * (which + 1) + i / 5);
    }
    eb_update(bus, 0);
    assert_journal("a10 a11 a20 a21 a30 a31 a40 a41 a50 a51");
}

static void runs_of_posts_keep_their_order_round_the_ring_and_across_pages(eb_bus *bus) {
    eb_inbox *inbox = make_inbox(bus, 1 << 15);
    int sent = 0;
    int heard = 0;
    eb_observe(bus, EB_ANY, Hit, check_next, .user = &heard);
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 700; i++) {
            assert_ok(i % 97 == 0   ? eb_post(inbox, 1, Say)
                      : i % 31 == 0 ? eb_post(inbox, 9, Hit, -1)
                                    : eb_post(inbox, (eb_address)i % 2, Hit, sent++));
        }
        eb_despawn(bus, 9);
        eb_update(bus, 0);
        assert_int_equal(heard, sent);
    }
}

static bool forgetting;

static void forget_and_move(void *to, void *from) {
    if (forgetting) {
        forgetting = false;
        eb_forget_type(stage.fixture.bus, "test.Moved");
    }
    copy_parcel(to, from);
}

static void a_post_is_dropped_though_its_move_hook_forgets_the_type(eb_bus *bus) {
    static const eb_type moved = {.name = "test.Moved",
                                  .size = sizeof(Parcel),
                                  .alignment = _Alignof(Parcel),
                                  .copy = copy_parcel,
                                  .move = forget_and_move,
                                  .drop = drop_parcel};
    eb_post_raw(make_inbox(bus, 1024), 1, &moved, &(Parcel){"p"});
    eb_drop_owned(bus, 99); // The post has the bus's copy of the descriptor from here on.
    forgetting = true;
    eb_update(bus, 0);
    assert_false(forgetting);
    assert_int_equal(stage.parcels, 0);
}

static const stage_case tests[] = {
    stage_test(a_post_is_dropped_though_its_move_hook_forgets_the_type),
    stage_test(forgetting_a_type_also_drops_the_timers_that_its_drop_hooks_set),
    stage_test(inboxes_drain_in_the_order_of_their_creation),
    stage_test(runs_of_posts_keep_their_order_round_the_ring_and_across_pages),
    stage_test(a_post_is_copied_and_waits_for_the_drain),
    stage_test(a_full_inbox_refuses_at_once_and_the_drain_logs_it),
    stage_test(a_post_either_fits_an_empty_inbox_wherever_it_stands_or_never_can),
    stage_test(a_faulty_post_or_inbox_is_refused),
    stage_test(a_post_of_another_layout_is_dropped_and_logged),
    stage_test(a_despawn_or_a_clear_covers_the_posts_before_it),
    stage_test(a_post_during_an_entitys_removal_does_not_reach_the_next_occupant),
    stage_test(a_despawn_covers_posts_without_memory),
    stage_test(a_clear_of_entities_drops_the_posts_of_those_despawned_in_a_crowd),
    stage_test(a_despawn_covers_a_post_that_goes_back_for_lack_of_memory),
    stage_test(destroying_an_inbox_moves_its_posts_to_the_queue),
    stage_test(a_type_that_cannot_be_copied_as_bytes_moves_through_its_hook),
    stage_test(the_first_post_after_each_drain_wakes_the_host),
    stage_test(after_a_drop_of_what_is_owned_no_post_needs_its_senders_descriptor),
    stage_test(forgetting_a_type_also_drops_what_its_drop_hooks_post),
};

STAGE_SUITE(inbox, tests, NULL, STAGE_ALL);

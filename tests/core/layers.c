// The hooks through which a layer follows a bus.
#include "support/stage.h"

static void on_despawn(void *label, eb_address entity) {
    note("%s:despawn%d", (const char *)label, (int)entity);
}

static void on_despawned(void *label, eb_address entity) {
    note("%s:gone%d", (const char *)label, (int)entity);
}

static void on_drop_owned(void *label, eb_address owner) {
    note("%s:owned%d", (const char *)label, (int)owner);
}

static void on_clear(void *label, bool entities_only) {
    note("%s:%s", (const char *)label, entities_only ? "entities" : "all");
}

static void on_forget(void *label, const char *name) {
    note("%s:%s", (const char *)label, name);
}

static const eb_layer follower = {on_despawn, on_drop_owned, on_clear,
                                  on_forget,  .close = gone, .despawned = on_despawned};
static char first[] = "a";
static char second[] = "b";

static void a_layer_is_told_of_each_removal(eb_bus *bus) {
    assert_null(eb_attached(bus, &follower));
    assert_ok(eb_attach(bus, &follower, first));
    assert_ptr_equal(eb_attached(bus, &follower), first);
    eb_observe_raw(bus, 1, eb_type_of(eb_on_despawn), hear_raw,
                   &(eb_observer_options){.user = "x", .destroy = gone});
    eb_despawn(bus, 1);
    assert_journal("x:eb.on_despawn a:despawn1 ~x a:gone1");
    eb_despawn(bus, 2);
    eb_drop_owned(bus, 3);
    eb_clear_entities(bus);
    eb_bus_clear(bus);
    eb_forget_type(bus, "test.Hit");
    assert_journal("a:despawn2 a:gone2 a:owned3 a:entities a:all a:test.Hit");
    eb_detach(bus, &follower, second);
    assert_non_null(eb_attached(bus, &follower));
    eb_detach(bus, &follower, first);
    eb_despawn(bus, 1);
}

static void layers_close_newest_first_after_the_last_clear(eb_bus *bus) {
    bus = eb_bus_create(NULL);
    eb_attach(bus, &follower, first);
    eb_attach(bus, &follower, second);
    eb_bus_destroy(bus);
    assert_journal("a:all b:all ~b ~a");
}

static void reshuffle(void *state, eb_address entity);
static const eb_layer shuffler = {.despawn = reshuffle};

static void reshuffle(void *state, eb_address entity) {
    (void)entity;
    eb_detach(state, &shuffler, state);
    eb_attach(state, &follower, second);
    assert_refused(eb_bus_destroy(state), EB_ERR_BUSY, "");
}

static void a_hook_may_detach_and_attach_layers(eb_bus *bus) {
    eb_attach(bus, &shuffler, bus);
    eb_attach(bus, &follower, first);
    eb_despawn(bus, 1);
    eb_despawn(bus, 2);
    assert_journal("a:despawn1 a:gone1 b:gone1 a:despawn2 b:despawn2 a:gone2 b:gone2");
    eb_detach(bus, &follower, first);
    eb_detach(bus, &follower, second);
}

static uint64_t last_ticket;

static void on_trace(void *state, const eb_trace *trace) {
    static const char *const kinds[] = {"[", "]", "(", ")", "unheard", "queued", "dropped", "deep"};
    (void)state;
    note("%s%d%s%s", kinds[trace->kind], (int)trace->address,
         trace->observer_id != NULL ? trace->observer_id : "", trace->ticket != 0 ? "#" : "");
    last_ticket = trace->kind == EB_TRACE_QUEUED ? trace->ticket : last_ticket;
    assert_true(trace->ticket == 0 || trace->ticket == last_ticket);
}

static const eb_layer tracer = {.trace = on_trace};

static void a_tracer_sees_each_step(eb_bus *bus) {
    eb_observe(bus, 1, Hit, hear, .user = "a", .id = "hud");
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "b");
    eb_attach(bus, &tracer, NULL);
    eb_bubble(bus, 1, Hit, &(Hit){0});
    assert_journal("[1 (1hud a )1 (0 b )0 ]1");
    hit(bus, 2, 0);
    eb_emit(bus, 2, Parcel);
    assert_journal("unheard2 unheard2");
    queue_hit(bus, 1, 0);
    eb_dispatch_queued(bus);
    assert_journal("queued1# [1# (1hud# a )1# ]1#");
    queue_hit(bus, 2, 0);
    eb_bus_clear(bus);
    assert_journal("queued2# dropped2#");
    eb_detach(bus, &tracer, NULL);
    hit(bus, 2, 0);
}

static void start_tracing(Hit *event, eb_context *ctx) {
    (void)event;
    eb_attach(ctx->bus, &tracer, NULL);
    hit(ctx->bus, 2, 0);
}

static void a_tracer_sees_no_end_without_its_beginning(eb_bus *bus) {
    eb_observe(bus, 1, Hit, start_tracing);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    hit(bus, 1, 0);
    assert_journal("unheard2 a");
    eb_detach(bus, &tracer, NULL);
}

static void check_catcher(Hit *event, eb_context *ctx) {
    assert_ptr_equal(eb_event_catcher(ctx), ctx->user);
    if (event->amount != 0) {
        hit(ctx->bus, 2, 0);
        assert_ptr_equal(eb_event_catcher(ctx), ctx->user);
    }
    note("%d", (int)ctx->address);
}

static void a_catcher_reaches_one_calls_observers_and_not_what_they_emit(eb_bus *bus) {
    eb_catcher catcher = {0};
    eb_observe(bus, 1, Hit, check_catcher, .user = &catcher);
    eb_observe(bus, 1, Hit, check_catcher, .user = &catcher);
    eb_observe(bus, 2, Hit, check_catcher);
    eb_catcher *old = eb_swap_catcher(bus, &catcher);
    hit(bus, 1, 1);
    assert_ptr_equal(eb_swap_catcher(bus, old), &catcher);
    hit(bus, 2, 0);
    assert_journal("2 1 2 1 2");
}

static void a_layers_memory_is_the_buss(eb_bus *bus) {
    const size_t before = eb_bus_stats(bus).bytes;
    void *memory = eb_allocate(bus, 100, 64);
    assert_int_equal((uintptr_t)memory % 64, 0);
    assert_int_equal(eb_bus_stats(bus).bytes, before + 100);
    eb_release(bus, memory, 100, 64);
    eb_release(bus, NULL, 100, 64);
    assert_null(eb_allocate(bus, 100, 3));
    assert_int_equal(eb_bus_stats(bus).bytes, before);
}

static eb_catcher catchers[8];

// Each level sets a catcher for the next one if its bit of the amount says so.
static void catch_and_descend(Hit *event, eb_context *ctx) {
    const eb_address level = ctx->address;
    const eb_catcher *own = level > 1 && (event->amount >> level & 1) ? &catchers[level] : NULL;
    assert_ptr_equal(eb_event_catcher(ctx), own);
    if (level < 6 && (event->amount >> (level + 1) & 1)) {
        eb_catcher *old = eb_swap_catcher(ctx->bus, &catchers[level + 1]);
        hit(ctx->bus, level + 1, event->amount);
        assert_ptr_equal(eb_swap_catcher(ctx->bus, old), &catchers[level + 1]);
    } else if (level < 6) {
        hit(ctx->bus, level + 1, event->amount);
    }
    assert_ptr_equal(eb_event_catcher(ctx), own);
    ++*(eb_address *)ctx->user;
}

static void each_nested_delivery_has_its_own_catcher(eb_bus *bus) {
    eb_address calls = 0;
    for (eb_address level = 1; level <= 6; level++) {
        eb_observe(bus, level, Hit, catch_and_descend, .user = &calls);
        for (int bits = 0; bits < 128; bits += 4) {
            calls = 0;
            hit(bus, 1, bits);
            assert_int_equal(calls, level);
        }
    }
}

static const stage_case tests[] = {
    stage_test(a_layer_is_told_of_each_removal),
    stage_test(layers_close_newest_first_after_the_last_clear),
    stage_test(a_hook_may_detach_and_attach_layers),
    stage_test(a_tracer_sees_each_step),
    stage_test(a_tracer_sees_no_end_without_its_beginning),
    stage_test(a_catcher_reaches_one_calls_observers_and_not_what_they_emit),
    stage_test(a_layers_memory_is_the_buss),
    stage_test(each_nested_delivery_has_its_own_catcher),
};

STAGE_SUITE(layers, tests, NULL, STAGE_ALL);

// Each allocation is refused in turn.
#include "support/stage.h"

static void count(Hit *event, eb_context *ctx) {
    (void)event;
    ++*(int *)ctx->user;
}

static void observe_and_emit(fixture *host) {
    eb_bus *bus = host->bus;
    insist(host,
           eb_observe(bus, 1, Hit, hear, .user = "a", .id = "a", .owner = 5, .destroy = gone).id);
    insist(host, hit(bus, 1, 1) == EB_OK);
    insist(host, eb_observe(bus, 1, Hit, hear, .user = "b", .priority = 1, .once = true).id);
    insist(host, eb_observe(bus, EB_ANY, Hit, hear, .user = "c").id);
    insist(host,
           eb_observe_name(bus, 1, "test.Ping", hear_raw, &(eb_observer_options){.user = "d"}).id);
    insist(host, hit(bus, 1, 2) == EB_OK);
    insist(host, eb_emit(bus, 1, Ping) == EB_OK);
    eb_despawn(bus, 5);
    assert_journal("a1 b2 a2 c2 d:test.Ping ~a");
}

static void grow_tables(fixture *host) {
    int heard = 0;
    for (eb_address i = 1; i <= 70; i++) {
        const char id[] = {(char)i, '\0'};
        insist(host, eb_observe(host->bus, i, Hit, count, .user = &heard, .owner = i).id);
        insist(host, eb_observe(host->bus, EB_WORLD, Hit, count, .user = &heard, .id = id).id);
    }
    for (eb_address i = 0; i <= 70; i++) {
        insist(host, hit(host->bus, i, 0) == EB_OK);
    }
    assert_int_equal(heard, 140);
}

static eb_address one_less(void *user, eb_address entity) {
    (void)user;
    return entity - 1;
}

static void bubble(fixture *host) {
    int heard = 0;
    for (eb_address i = 0; i < 40; i++) {
        insist(host,
               eb_observe(host->bus, i / 2, Hit, count, .user = &heard, .priority = (int)i).id);
    }
    insist(host, eb_bubble(host->bus, 30, Hit, &(Hit){0}) == EB_OK);
    assert_int_equal(heard, 40);
}

static void rearrange(Hit *event, eb_context *ctx) {
    fixture *host = ctx->user;
    if (event->amount > 0) {
        insist(host, eb_observe(ctx->bus, 1, Hit, hear, .user = "a", .priority = event->amount).id);
        insist(host, hit(ctx->bus, 1, event->amount - 1) == EB_OK);
    }
}

static void lend(Say *event, eb_context *ctx) {
    const eb_field *text = eb_find_field(eb_event_type(ctx), "text");
    insist((fixture *)ctx->user, eb_lend_string(ctx, event, text, "lent") == EB_OK);
    note("%s", event->text);
}

static void nest(fixture *host) {
    insist(host, eb_observe(host->bus, 1, Say, lend, .user = host).id);
    insist(host, eb_emit(host->bus, 1, Say) == EB_OK);
    insist(host, eb_observe(host->bus, 1, Hit, rearrange, .user = host).id);
    insist(host, hit(host->bus, 1, 3) == EB_OK);
    assert_journal("lent a2 a1 a1 a a a");
}

static void queue(fixture *host) {
    eb_bus *bus = host->bus;
    insist(host, eb_enqueue_value(bus, 1, Parcel, &(Parcel){"x"}) == EB_OK);
    insist(host, eb_enqueue(bus, 1, Say) == EB_OK);
    for (int i = 0; i < 1000; i++) {
        insist(host, queue_hit(bus, i == 999 ? 1 : 2, i) == EB_OK);
    }
    assert_ok(eb_despawn(bus, 2));
    insist(host, eb_observe(bus, EB_ANY, Hit, hear, .user = "a").id);
    insist(host, eb_observe(bus, 1, Parcel, hear_parcel, .user = "b").id);
    if (eb_dispatch_queued(bus) != EB_OK) {
        assert_ok(eb_dispatch_queued(bus));
    }
    assert_journal("b:x a999");
    assert_int_equal(eb_bus_stats(bus).dropped, 999);
}

static void take_next(eb_on_despawn *event, eb_context *ctx) {
    for (eb_address other = 2; event->entity == 1 && other <= 40; other++) {
        eb_despawn(ctx->bus, other);
    }
}

static void despawn(fixture *host) {
    for (eb_address i = 1; i <= 40; i++) {
        insist(host, eb_observe(host->bus, i, eb_on_despawn, take_next).id);
    }
    insist(host, eb_observe(host->bus, EB_WORLD, eb_on_despawn, take_next).id);
    const bool delivered = eb_despawn(host->bus, 1) == EB_OK;
    const size_t left = eb_bus_stats(host->bus).observers;
    assert_true(left == 1 || (left == 40 && !delivered));
}

static void prepare(fixture *host) {
    static const eb_layer layer = {0};
    static Hit memory[8];
    eb_bus *bus = host->bus;
    const eb_type *type = eb_type_of(Hit);
    const eb_allocator allocator = fixture_allocator(host);
    const eb_field_desc field = {"amount", .kind = EB_KIND_I32};
    insist(host, eb_set_fiber(bus, 1) == EB_OK);
    insist(host, eb_attach(bus, &layer, host) == EB_OK);
    insist(host, eb_declare_fields(bus, "test.Hit", &field, 1) != NULL);
    insist(host, eb_reserve_type(bus, type, 100) == EB_OK);
    insist(host, eb_use_allocator(bus, type, &allocator) == EB_OK);
    insist(host, eb_use_pool(bus, type, &(eb_storage_desc){.events = 4}) == EB_OK);
    insist(host, eb_use_arena(bus, type, &(eb_storage_desc){0, memory, sizeof memory}) == EB_OK);
    insist(host, eb_bus_reserve(bus, &(eb_reserve_desc){100, 100, 100, 4, 4096}) == EB_OK);
    insist(host, eb_observe(bus, 1, Hit, hear, .user = "a").id);
    insist(host, hit(bus, 1, 1) == EB_OK);
    assert_journal("a1");
}

static void each_allocation_may_fail_and_leaves_its_call_undone(eb_bus *bus) {
    (void)bus;
    void (*const scenarios[])(fixture *) = {observe_and_emit, grow_tables, bubble, nest, queue,
                                            despawn,          prepare};
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        assert_true(fixture_sweep(&(eb_bus_desc){.parent_of = one_less}, scenarios[i]) > 5);
    }
}

static void a_bus_that_cannot_be_made_says_so_and_keeps_nothing(eb_bus *bus) {
    bus = NULL;
    for (size_t refused = 1; bus == NULL; refused++) {
        fixture host = {.fail_at = refused};
        bus = host.bus = eb_bus_create(
            &(eb_bus_desc){.allocator = fixture_allocator(&host), .log = fixture_logger(&host)});
        assert_int_equal(host.last_status, bus == NULL ? EB_ERR_MEMORY : EB_OK);
        fixture_close(&host);
    }
}

static const stage_case tests[] = {
    stage_test(each_allocation_may_fail_and_leaves_its_call_undone),
    stage_test(a_bus_that_cannot_be_made_says_so_and_keeps_nothing),
};

STAGE_SUITE(sweep, tests, NULL, STAGE_COLD);

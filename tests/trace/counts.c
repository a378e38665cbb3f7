#include "capture.h"
#include "suites.h"

EB_EVENT(Hit, "hit", (int, amount));

static void again(Hit *event, eb_context *ctx) {
    if (event->amount > 0) {
        eb_emit(ctx->bus, ctx->address, Hit, event->amount - 1);
    }
}

static void assert_counts(eb_bus *bus, eb_trace_counts expected) {
    const eb_trace_counts counts = eb_trace_count(bus, "hit");
    assert_memory_equal(&counts, &expected, sizeof counts);
}

static void every_fate_is_counted(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_trace_start(bus, NULL);
    eb_emit(bus, 9, Hit); // The bus has not met the name yet.
    assert_counts(bus, (eb_trace_counts){.emitted = 1, .unheard = 1, .last_unheard = 9});

    eb_observe(bus, 1, Hit, again);
    eb_observe(bus, 1, Hit, again);
    eb_emit(bus, 1, Hit);
    eb_emit_each(bus, ((eb_address[]){1, 2}), 2, Hit);
    eb_enqueue(bus, 1, Hit);
    eb_enqueue(bus, 3, Hit);
    eb_enqueue(bus, 4, Hit);
    eb_despawn(bus, 4);
    eb_dispatch_queued(bus);
    assert_counts(bus,
                  (eb_trace_counts){
                      .emitted = 6, .unheard = 3, .queued = 3, .dropped = 1, .last_unheard = 3});
}

static void a_refusal_at_the_cap_is_not_an_emit(void **state) {
    (void)state;
    fixture self;
    fixture_open(&self, &(eb_bus_desc){.max_depth = 4});
    eb_observe(self.bus, 1, Hit, again);
    eb_trace_start(self.bus, NULL);
    eb_emit(self.bus, 1, Hit, 100);
    assert_counts(self.bus, (eb_trace_counts){.emitted = 4, .too_deep = 1});
    fixture_close(&self);
}

static void counts_outlast_the_type_but_not_the_trace(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_trace_start(bus, NULL);
    eb_enqueue(bus, 1, Hit);
    eb_forget_type(bus, "hit");
    assert_counts(bus, (eb_trace_counts){.queued = 1, .dropped = 1});
    eb_trace_stop(bus);
    eb_emit(bus, 1, Hit);
    assert_counts(bus, (eb_trace_counts){0});
    eb_trace_start(bus, NULL);
    assert_counts(bus, (eb_trace_counts){0});
}

static void a_warm_traced_frame_allocates_nothing(void **state) {
    fixture *self = *state;
    size_t calls = 0;
    size_t warm = 0;
    eb_observe(self->bus, 1, Hit, again, .id = "again");
    eb_trace_start(self->bus, &(eb_trace_desc){.output = refusal(&calls)});
    for (uint64_t frame = 0; frame < 500; frame++) {
        warm = frame == 2 ? self->allocations : warm;
        eb_set_fiber(self->bus, frame + 1);
        eb_enqueue(self->bus, 1, Hit, 3);
        eb_enqueue(self->bus, frame + 2, Hit);
        eb_update(self->bus, 0);
    }
    assert_int_equal(self->allocations, warm);
    assert_int_equal(eb_trace_count(self->bus, "hit").emitted, 2500);
}

static uint64_t begin(void *context, const eb_zone *zone) {
    (void)context, (void)zone;
    return 0;
}

static void misuse_is_refused(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    assert_int_equal(eb_trace_start(NULL, NULL), EB_ERR_ARGUMENT);
    assert_int_equal(eb_trace_stop(NULL), EB_ERR_ARGUMENT);
    assert_int_equal(eb_trace_start(bus, &(eb_trace_desc){.path = "a", .output = capture()}),
                     EB_ERR_ARGUMENT);
    assert_int_equal(eb_trace_start(bus, &(eb_trace_desc){.profiler.begin = begin}),
                     EB_ERR_ARGUMENT);
    assert_int_equal(eb_trace_stop(bus), EB_OK);
    assert_int_equal(eb_trace_start(bus, NULL), EB_OK);
    assert_int_equal(eb_trace_start(bus, NULL), EB_ERR_BUSY);
    eb_trace_mark(bus, NULL);
    eb_trace_mark(NULL, "frame");
    assert_int_equal(eb_trace_count(bus, NULL).emitted + eb_trace_count(NULL, "hit").emitted, 0);
}

int test_counts(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(every_fate_is_counted),
        cmocka_unit_test(a_refusal_at_the_cap_is_not_an_emit),
        fixture_test(counts_outlast_the_type_but_not_the_trace),
        fixture_test(a_warm_traced_frame_allocates_nothing),
        fixture_test(misuse_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

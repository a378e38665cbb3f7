#include "capture.h"
#include "suites.h"

#include <eventbus/dump.h>

EB_EVENT(Click, "click", (int, more));

// A profiler that writes `name@address(children)`, and insists that its zones nest.
static struct {
    char text[4096];
    char open[32][16];
    uint64_t depth;
} seen;

#define append(...)                                                                                \
    snprintf(seen.text + strlen(seen.text), sizeof seen.text - strlen(seen.text), __VA_ARGS__)

static uint64_t begin(void *context, const eb_zone *zone) {
    assert_ptr_equal(context, &seen);
    assert_string_equal(zone->event, "click");
    assert_int_equal(zone->observer.id == 0, strcmp(zone->name, "click") == 0);
    append("%s@%d(", zone->name, (int)zone->address);
    snprintf(seen.open[seen.depth], sizeof *seen.open, "%s", zone->name);
    return seen.depth++;
}

static void end(void *context, const eb_zone *zone, uint64_t token) {
    (void)context;
    assert_int_equal(token, --seen.depth);
    assert_string_equal(zone->name, seen.open[token]);
    append(")");
}

static eb_status start(eb_bus *bus) {
    memset(&seen, 0, sizeof seen);
    return eb_trace_start(bus, &(eb_trace_desc){.profiler = {begin, end, &seen}});
}

static void click_on(Click *event, eb_context *ctx) {
    if (event->more > 0) {
        eb_emit(ctx->bus, ctx->address, Click, event->more - 1);
    }
}

static void zones_surround_each_delivery_and_each_observer(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_observe(bus, 1, Click, click_on, .id = "a", .once = true); // Its id is freed as it starts.
    eb_observe(bus, 1, Click, click_on);
    start(bus);
    eb_emit(bus, 2, Click);
    eb_emit(bus, 1, Click, 1);
    assert_string_equal(seen.text,
                        "click@1(a@1(click@1(observer@1()))observer@1(click@1(observer@1())))");
}

static void a_bubble_is_one_zone(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    Click click = eb_make(Click);
    eb_observe(bus, 1, Click, click_on, .id = "a");
    eb_observe(bus, EB_WORLD, Click, click_on, .id = "b");
    start(bus);
    eb_bubble(bus, 1, Click, &click);
    assert_string_equal(seen.text, "click@1(a@1()b@0())");
}

static void restart(Click *event, eb_context *ctx) {
    (void)event;
    eb_trace_stop(ctx->bus);
    assert_string_equal(seen.text, "click@1(restart@1())");
    start(ctx->bus);
    eb_emit(ctx->bus, 2, Click);
}

static void no_zone_is_seen_by_half(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_observe(bus, 1, Click, restart, .id = "restart");
    eb_observe(bus, EB_ANY, Click, click_on, .id = "a");
    start(bus);
    eb_emit(bus, 1, Click);
    assert_string_equal(seen.text, "click@2(a@2())");
}

static void jump(Click *event, eb_context *ctx) {
    click_on(event, ctx);
    longjmp(*(jmp_buf *)ctx->user, 1);
}

static void recovery_ends_the_zones_of_observers_that_never_return(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    static jmp_buf landing;
    eb_observe(bus, 1, Click, jump, .id = "jump", .user = &landing);
    start(bus);
    if (setjmp(landing) == 0) {
        eb_emit(bus, 1, Click, 1);
    }
    eb_bus_recover(bus);
    assert_string_equal(seen.text, "click@1(jump@1(click@1(jump@1())))");
}

static void catch_jump(Click *event, eb_context *ctx) {
    (void)event;
    if (setjmp(*(jmp_buf *)ctx->user) == 0) {
        eb_emit(ctx->bus, 2, Click);
    }
}

// To the bus, the inner delivery looks like one that is suspended on a fiber it was not told of.
static void zones_nest_when_deliveries_end_out_of_order(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    static jmp_buf landing;
    eb_observe(bus, 1, Click, catch_jump, .id = "catch", .user = &landing);
    eb_observe(bus, 1, Click, click_on, .id = "next");
    eb_observe(bus, 2, Click, jump, .id = "jump", .user = &landing);
    start(bus);
    eb_emit(bus, 1, Click);
    eb_bus_recover(bus);
    assert_string_equal(seen.text, "click@1(catch@1(click@2(jump@2()))next@1())");
}

static void profile_a_runaway(fixture *self) {
    eb_bus *bus = self->bus;
    eb_observe(bus, 1, Click, click_on, .id = "a");
    const bool quiet = self->logged == 0;
    if (start(bus) != EB_OK) {
        assert_int_equal(self->last_status, EB_ERR_MEMORY);
        return;
    }
    eb_emit(bus, 1, Click, 100);
    assert_int_equal(seen.depth, 0);
    const bool whole = strstr(self->log, "memory") == NULL && quiet;
    const eb_status dumped = eb_dump(bus, capture(), NULL);
    if (eb_trace_stop(bus) == EB_OK && whole && dumped == EB_OK) {
        assert_int_equal(strlen(seen.text), 12 * strlen("click@1(a@1())"));
        assert_non_null(strstr(captured(), "emitted 12, unheard 0"));
        assert_non_null(strstr(captured(), "12 deliveries\n  1. click at 1: \"a\"\n  and round"));
    }
}

static void zones_nest_whichever_allocation_fails(void **state) {
    (void)state;
    assert_true(fixture_sweep(&(eb_bus_desc){.max_depth = 12}, profile_a_runaway) > 20);
}

int test_zones(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(zones_surround_each_delivery_and_each_observer),
        fixture_test(a_bubble_is_one_zone),
        fixture_test(no_zone_is_seen_by_half),
        fixture_test(recovery_ends_the_zones_of_observers_that_never_return),
        fixture_test(zones_nest_when_deliveries_end_out_of_order),
        cmocka_unit_test(zones_nest_whichever_allocation_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "capture.h"
#include "outline.h"

#include <support/random.h>

#include <float.h>
#include <locale.h>
#include <math.h>

typedef struct Pair {
    uint8_t bytes[2];
} Pair;

EB_EVENT(Ping, "ping", (int, value));
EB_EVENT(Pong, "pong");
EB_EVENT(Text, "text", (const char *, text));
EB_EVENT(Real, "real", (float, single), (double, twice));
EB_EVENT(Mixed, "mixed", (bool, flag), (int8_t, small), (int64_t, low), (uint64_t, high),
         (uint64_t, exact), (const char *, none), (Pair, pair));

EB_EVENT(Painted, "painted", (eb_vec3, at), (eb_color, tint), (eb_address, by), (eb_address, on));

static json_t *trace;

static void start(eb_bus *bus) {
    assert_int_equal(eb_trace_start(bus, &(eb_trace_desc){.output = capture()}), EB_OK);
}

static const char *parse(void) {
    json_error_t error;
    json_decref(trace);
    trace = json_loads(captured(), JSON_REJECT_DUPLICATES, &error);
    if (trace == NULL) {
        fail_msg("line %d: %s", error.line, error.text);
    }
    return outline_of(trace);
}

static const char *stop(eb_bus *bus) {
    assert_int_equal(eb_trace_stop(bus), EB_OK);
    return parse();
}

static void ignore(void *event, eb_context *ctx) {
    (void)event, (void)ctx;
}

static void answer(Ping *event, eb_context *ctx) {
    eb_emit(ctx->bus, EB_WORLD, Pong);
    eb_enqueue(ctx->bus, (eb_address)event->value, Pong);
}

static eb_observer listen_to(eb_bus *bus, eb_address address, const char *name, const char *id) {
    return eb_observe_name(bus, address, name, ignore, &(eb_observer_options){.id = id});
}

static void slices_nest_and_arrows_join_enqueue_to_delivery(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    const eb_observer observer = eb_observe(bus, 7, Ping, answer, .id = "answer");
    listen_to(bus, EB_WORLD, "pong", NULL);
    start(bus);
    eb_emit(bus, 7, Ping, 0);
    eb_trace_mark(bus, "frame");
    eb_dispatch_queued(bus);
    assert_string_equal(stop(bus), "ping@7(answer@7(pong@world(observer@world())"
                                   "enqueue pong@world(1>)))"
                                   "|frame|pong@world(>1 observer@world())");
    assert_int_equal(json_integer_value(json_object_get(args_of(trace, "answer"), "observer")),
                     observer.id);
}

static void an_arrow_shows_where_an_undelivered_event_ended(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_enqueue(bus, 1, Pong); // Before the trace, so it has no tail to join.
    start(bus);
    eb_enqueue(bus, 2, Pong);
    eb_dispatch_queued(bus);
    eb_enqueue(bus, 3, Pong);
    eb_bus_clear(bus);
    assert_string_equal(stop(bus), "enqueue pong@2(1>)unheard pong@1()unheard pong@2(>1 )"
                                   "enqueue pong@3(2>)dropped pong@3(>2 )");
}

static void timers_and_posts_get_arrows_too(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    listen_to(bus, EB_ANY, "pong", "o");
    start(bus);
    eb_post(eb_inbox_create(bus, 1024), 1, Pong);
    eb_enqueue_after(bus, 1, 2, Pong);
    eb_enqueue_latest(bus, 3, Pong);
    eb_enqueue_latest(bus, 3, Pong);
    eb_update(bus, 1);
    assert_string_equal(stop(bus), "enqueue pong@3(1>)enqueue pong@1(2>)enqueue pong@2(3>)"
                                   "pong@3(>1 o@3())pong@1(>2 o@1())pong@2(>3 o@2())");
}

static void visit_fiber(Ping *event, eb_context *ctx) {
    eb_set_fiber(ctx->bus, UINT64_MAX - (uint64_t)event->value);
    eb_emit(ctx->bus, 1, Pong);
    eb_set_fiber(ctx->bus, 0);
}

static void fibers_get_tracks_which_later_ones_reuse(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_observe(bus, 1, Ping, visit_fiber, .id = "v");
    listen_to(bus, 1, "pong", "o");
    start(bus);
    eb_emit(bus, 1, Ping, 0);
    eb_emit(bus, 1, Ping, 1);
    assert_string_equal(stop(bus), "ping@1(v@1(2:pong@1(2:o@1())))ping@1(v@1(2:pong@1(2:o@1())))");
    assert_string_equal(json_string_value(json_object_get(args_of(trace, "pong"), "fiber")),
                        "18446744073709551615");
}

static void stop_tracing(Ping *event, eb_context *ctx) {
    (void)event;
    eb_trace_stop(ctx->bus);
}

static void stopping_inside_an_observer_completes_the_file(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_observe(bus, 1, Ping, stop_tracing, .id = "s");
    start(bus);
    eb_emit(bus, 1, Ping);
    assert_string_equal(parse(), "ping@1(s@1(...)...)");
}

static void destroying_the_bus_completes_the_file(void **state) {
    fixture *self = *state;
    start(self->bus);
    eb_enqueue(self->bus, 1, Pong);
    fixture_close(self);
    assert_string_equal(parse(), "enqueue pong@1(1>)dropped pong@1(>1 )");
}

static const json_t *field_of(const char *slice, const char *name) {
    return json_object_get(json_object_get(args_of(trace, slice), "fields"), name);
}

static void every_kind_of_field_keeps_its_value(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    listen_to(bus, 1, "mixed", NULL);
    start(bus);
    eb_emit(bus, 1, Mixed, true, -128, INT64_MIN, UINT64_MAX, (uint64_t)1 << 53,
            .pair = {{0x0f, 0xa0}});
    stop(bus);
    json_t *expected =
        json_loads("{\"flag\": true, \"small\": -128,"
                   " \"low\": \"-9223372036854775808\","
                   " \"high\": \"18446744073709551615\", \"exact\": 9007199254740992,"
                   " \"none\": null, \"pair\": \"<0f a0>\"}",
                   0, NULL);
    assert_true(json_equal(json_object_get(args_of(trace, "mixed"), "fields"), expected));
    json_decref(expected);
}

static void vectors_colours_and_entities_are_shown_as_such(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    listen_to(bus, 1, "painted", NULL);
    start(bus);
    eb_emit(bus, 1, Painted, .at = {1, -2.5F, 0.1F}, .tint = {1, 0, 0.5F}, .by = 7, .on = EB_WORLD);
    stop(bus);
    assert_non_null(strstr(captured(), "{\"at\": {\"x\": 1, \"y\": -2.5, \"z\": 0.1}, "
                                       "\"tint\": {\"r\": 1, \"g\": 0, \"b\": 0.5}, "
                                       "\"by\": 7, \"on\": \"world\"}"));
}

static void trace_reals(eb_bus *bus, float single, double twice) {
    start(bus);
    eb_emit(bus, 1, Real, single, twice);
    assert_int_equal(eb_trace_stop(bus), EB_OK);
}

static void reals_come_back_exactly(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    const double values[] = {0.1, -1.0 / 3, 1e6, 1e15, 1e22, 9.3e18, DBL_MAX, DBL_MIN, 1e-7, 0};
    listen_to(bus, 1, "real", NULL);
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        const float single = values[i] <= FLT_MAX ? (float)values[i] : FLT_MAX;
        trace_reals(bus, single, values[i]);
        parse();
        assert_true((float)json_number_value(field_of("real", "single")) == single);
        assert_true(json_number_value(field_of("real", "twice")) == values[i]);
    }
    uint64_t seed = 3;
    for (int i = 0; i < 500; i++) {
        const double value = (double)(random_next(&seed) >> (i % 64)) / (i % 2 ? -1e9 : 4096);
        trace_reals(bus, (float)value, value);
        parse();
        assert_true((float)json_number_value(field_of("real", "single")) == (float)value);
        assert_true(json_number_value(field_of("real", "twice")) == value);
    }
    trace_reals(bus, NAN, -INFINITY);
    parse();
    assert_string_equal(json_string_value(field_of("real", "single")), "NaN");
    assert_string_equal(json_string_value(field_of("real", "twice")), "-Infinity");
}

// This locale's decimal point is not even one byte.
static void the_locale_changes_no_number(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    listen_to(bus, 1, "real", NULL);
    if (setlocale(LC_NUMERIC, "ps_AF.UTF-8") == NULL) {
        skip();
    }
    trace_reals(bus, 0.1F, -2.5e-19);
    setlocale(LC_NUMERIC, "C");
    parse();
    assert_non_null(strstr(captured(), "{\"single\": 0.1, \"twice\": -2.5e-19}"));
}

static const char *traced_text(eb_bus *bus, const char *text) {
    start(bus);
    eb_emit(bus, 1, Text, text);
    stop(bus);
    return json_string_value(field_of("text", "text"));
}

static void text_stays_text(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    static char long_text[10000];
    const char *const sound[] = {"", "\"},{\"ph\":\"E\"} \\ %s%n", "\x01\t\r\n\x1b\x7f\xc2\x9b",
                                 "é€😀\xf4\x8f\xbf\xbf\xef\xbf\xbd",
                                 memset(long_text, 'x', sizeof long_text - 1)};
    listen_to(bus, 1, "text", NULL);
    for (size_t i = 0; i < sizeof sound / sizeof *sound; i++) {
        assert_string_equal(traced_text(bus, sound[i]), sound[i]);
    }
    assert_string_equal(traced_text(bus, "caf\xe9!"), "caf\\xe9!");
    assert_string_equal(traced_text(bus, "\xe2\x82"), "\\xe2\\x82");
    assert_string_equal(traced_text(bus, "\xc0\xa2\xed\xa0\x80"), "\\xc0\\xa2\\xed\\xa0\\x80");
}

static void any_bytes_give_valid_json(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    const char edges[] =
        "\"\\a\x1f\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xe0\xed\xef\xf0\xf4\xf5\xf8\xff";
    uint64_t seed = 1;
    listen_to(bus, 1, "text", NULL);
    for (int round = 0; round < 2000; round++) {
        char text[6] = {0};
        for (size_t i = 0; i < sizeof text - 1; i++) {
            text[i] = edges[random_next(&seed) % sizeof edges];
        }
        json_t *valid = json_string(text);
        assert_int_equal(strcmp(traced_text(bus, text), text) == 0, valid != NULL);
        json_decref(valid);
    }
}

static void names_ids_and_labels_stay_text_too(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    const eb_type *type =
        eb_declare_fields(bus, "a\"b", &(eb_field_desc){.name = "c\\", .kind = EB_KIND_BOOL}, 1);
    listen_to(bus, 1, "a\"b", "\"\n");
    start(bus);
    eb_trace_mark(bus, "\\\xff");
    eb_emit_raw(bus, 1, type, &(bool){true});
    assert_string_equal(stop(bus), "|\\\\xff|a\"b@1(\"\n@1())");
    assert_true(json_is_true(field_of("a\"b", "c\\")));
}

static uint64_t read_clock(void *time) {
    return *(uint64_t *)time;
}

static void time_is_the_hosts_and_never_goes_back(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    uint64_t time = 5000000000;
    eb_trace_start(bus, &(eb_trace_desc){.output = capture(), .now = read_clock, .context = &time});
    time += 1234056;
    eb_trace_mark(bus, "a");
    time = 0;
    eb_emit(bus, 1, Pong);
    assert_string_equal(stop(bus), "|a|unheard pong@1()");
    assert_non_null(strstr(captured(), "\"ts\":1234.056,"));
    assert_non_null(strstr(captured(), "\"ts\":1234.058}"));
}

static void a_crash_after_an_update_costs_only_the_closing_bracket(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    const eb_output output = capture();
    eb_trace_start(bus, &(eb_trace_desc){.output = output});
    eb_emit(bus, 1, Pong);
    eb_update(bus, 0);
    output.write(output.context, "]", 1);
    assert_string_equal(parse(), "unheard pong@1()");
}

static void a_path_is_written_or_the_cause_is_named(void **state) {
    fixture *self = *state;
    assert_int_equal(eb_trace_start(self->bus, &(eb_trace_desc){.path = "no/such/dir.json"}),
                     EB_ERR_IO);
    assert_logged(self, "\"no/such/dir.json\": No such file");
    assert_int_equal(eb_trace_start(self->bus, &(eb_trace_desc){.path = "written.json"}), EB_OK);
    eb_emit(self->bus, 1, Pong);
    assert_int_equal(eb_trace_stop(self->bus), EB_OK);
    json_t *written = json_load_file("written.json", 0, NULL);
    remove("written.json");
    assert_string_equal(outline_of(written), "unheard pong@1()");
    json_decref(written);
}

static void a_failed_write_is_reported_and_fails_no_emit(void **state) {
    fixture *self = *state;
    size_t calls = 0;
    eb_trace_start(self->bus, &(eb_trace_desc){.output = refusal(&calls)});
    for (int i = 0; i < 200; i++) {
        assert_int_equal(eb_emit(self->bus, 1, Pong), EB_OK);
    }
    assert_int_equal(eb_trace_stop(self->bus), EB_ERR_IO);
    assert_int_equal(calls, 1);
    assert_logged(self, "a write failed");
}

static void recurse(Ping *event, eb_context *ctx) {
    eb_enqueue(ctx->bus, 1, Pong);
    eb_emit(ctx->bus, 1, Ping, event->value + 1);
}

// A trace that reports no gap is whole, and one that has gaps is still sound.
static void trace_a_busy_frame(fixture *self) {
    static char id[3000];
    eb_bus *bus = self->bus;
    eb_observe(bus, 1, Ping, recurse, .id = memset(id, 'i', sizeof id - 1));
    eb_observe(bus, 2, Ping, visit_fiber);
    listen_to(bus, 1, "pong", "o");
    if (eb_trace_start(bus, &(eb_trace_desc){.output = capture()}) != EB_OK) {
        assert_int_equal(self->last_status, EB_ERR_MEMORY);
        assert_string_equal(captured(), "");
        return;
    }
    eb_emit(bus, 1, Ping);
    eb_emit(bus, 2, Ping);
    eb_dispatch_queued(bus);
    eb_trace_stop(bus);
    const char *outline = parse();
    if (strstr(self->log, "memory") == NULL) {
        assert_non_null(strstr(outline, "too deep ping@1()"));
        assert_non_null(strstr(outline, "pong@1(>12 o@1())"));
    }
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    assert_true(fixture_sweep(&(eb_bus_desc){.max_depth = 12}, trace_a_busy_frame) > 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(slices_nest_and_arrows_join_enqueue_to_delivery),
        fixture_test(an_arrow_shows_where_an_undelivered_event_ended),
        fixture_test(timers_and_posts_get_arrows_too),
        fixture_test(fibers_get_tracks_which_later_ones_reuse),
        fixture_test(stopping_inside_an_observer_completes_the_file),
        fixture_test(destroying_the_bus_completes_the_file),
        fixture_test(every_kind_of_field_keeps_its_value),
        fixture_test(vectors_colours_and_entities_are_shown_as_such),
        fixture_test(reals_come_back_exactly),
        fixture_test(the_locale_changes_no_number),
        fixture_test(text_stays_text),
        fixture_test(any_bytes_give_valid_json),
        fixture_test(names_ids_and_labels_stay_text_too),
        fixture_test(time_is_the_hosts_and_never_goes_back),
        fixture_test(a_crash_after_an_update_costs_only_the_closing_bracket),
        fixture_test(a_path_is_written_or_the_cause_is_named),
        fixture_test(a_failed_write_is_reported_and_fails_no_emit),
        cmocka_unit_test(every_allocation_may_fail),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    json_decref(trace);
    return failed;
}

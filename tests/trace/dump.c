#include "capture.h"
#include "suites.h"

#include <support/random.h>

#include <eventbus/dump.h>

EB_EVENT(Hit, "hit", (int, amount), (const char *, source));
EB_EVENT(Echo, "echo");

static void ignore(void *event, eb_context *ctx) {
    (void)event, (void)ctx;
}

static bool never(void *user) {
    return user != NULL;
}

static void nothing(void *user) {
    (void)user;
}

#define observe(bus, address, ...)                                                                 \
    eb_observe_raw(bus, address, eb_type_of(Hit), ignore, &(eb_observer_options){__VA_ARGS__})

// The part of the dump that starts with `title`, with its indented lines.
static const char *section_of(eb_bus *bus, const char *title, const eb_dump_desc *desc) {
    static char section[1 << 14];
    assert_int_equal(eb_dump(bus, capture(), desc), EB_OK);
    const char *start = strstr(captured(), title);
    if (start == NULL) {
        return "";
    }
    const char *end = start;
    do {
        end += strcspn(end, "\n") + 1;
    } while (*end == ' ');
    snprintf(section, sizeof section, "%.*s", (int)(end - start), start);
    return section;
}

static void an_empty_bus_shows_its_bytes_and_keeps_no_more(void **state) {
    fixture *self = *state;
    const size_t bytes = self->bytes;
    char expected[256];
    snprintf(expected, sizeof expected,
             "bytes held: %zu\ndeliveries in flight: 0\ndropped from the queue: 0\n"
             "types: 0\nobservers: 0\nqueue: 0\ntimers: 0\nwatchers: 0\n",
             bytes);
    assert_int_equal(eb_dump(self->bus, capture(), NULL), EB_OK);
    assert_string_equal(captured(), expected);
    assert_int_equal(self->bytes, bytes);
}

static void observers_stand_by_address_in_running_order(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    observe(bus, 2, .id = "late", .priority = -1);
    const eb_observer gone = observe(bus, 2, .id = "gone");
    observe(bus, 2, .id = "plain", .owner = 9);
    observe(bus, 2, .id = "early", .priority = 5, .once = true);
    observe(bus, EB_WORLD, .id = "a\"\n");
    observe(bus, EB_ANY, .id = "all");
    eb_unobserve(bus, gone);
    assert_string_equal(section_of(bus, "observers:", NULL),
                        "observers: 5\n"
                        "  hit at any: \"all\"\n"
                        "  hit at world: \"a\\\"\\n\"\n"
                        "  hit at 2: \"early\", priority 5, once\n"
                        "  hit at 2: \"plain\", owner 9\n"
                        "  hit at 2: \"late\", priority -1\n");
}

static char heard[1 << 14];

static void write_line(Hit *event, eb_context *ctx) {
    (void)event;
    snprintf(heard + strlen(heard), sizeof heard - strlen(heard), "%s", (const char *)ctx->user);
}

// Each observer writes the line that the dump should have for it.
static void an_entitys_order_is_the_one_that_an_emit_takes(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    enum { COUNT = 60 };
    char lines[COUNT][48];
    eb_observer observers[COUNT];
    uint64_t seed = 7;
    for (int i = 0; i < COUNT; i++) {
        const eb_address address = (eb_address[]){1, 2, EB_ANY}[random_next(&seed) % 3];
        const int priority = (int)(random_next(&seed) % 3) + 1;
        char id[16];
        snprintf(id, sizeof id, "%d", i);
        snprintf(lines[i], sizeof lines[i], "  hit at %s: \"%d\", priority %d\n",
                 address == EB_ANY ? "any" : "1", i, priority);
        observers[i] = eb_observe(bus, address, Hit, write_line, .user = lines[i], .id = id,
                                  .priority = priority);
        eb_unobserve(bus, i % 3 == 2 ? observers[random_next(&seed) % i] : (eb_observer){0});
        if (i % 4 == 3) {
            const char *section = section_of(bus, "observers:", &(eb_dump_desc){.entity = 1});
            heard[0] = '\0';
            eb_emit(bus, 1, Hit);
            assert_string_equal(section + strcspn(section, "\n") + 1, heard);
        }
    }
    assert_true(strlen(heard) > 400);
}

static void the_queue_shows_only_what_will_be_delivered(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_enqueue(bus, 5, Hit, 1, "fire\x1b");
    eb_enqueue(bus, 4, Hit, 2);
    eb_enqueue_latest(bus, 3, Hit, 3);
    eb_enqueue_latest(bus, 3, Hit, 4);
    eb_enqueue_after(bus, 1, EB_WORLD, Echo);
    const eb_timer cancelled = eb_enqueue_after(bus, 1, 6, Echo);
    eb_advance_timers(bus, 1);
    eb_cancel(bus, cancelled);
    eb_despawn(bus, 4);
    assert_string_equal(section_of(bus, "queue: 3", NULL),
                        "queue: 3\n"
                        "  hit at 5 {amount: 1, source: \"fire\\u001b\"}\n"
                        "  hit at 3 {amount: 4, source: null}\n"
                        "  echo at world {}\n");
    assert_string_equal(section_of(bus, "dropped", NULL), "dropped from the queue: 1\n");
    assert_string_equal(section_of(bus, "timers:", NULL), "timers: 0\n");
}

static void timers_stand_soonest_first(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    Echo echo = eb_make(Echo);
    eb_enqueue_after(bus, 60, 1, Hit, 7, "bomb");
    eb_enqueue_after(bus, 2, 3, Echo);
    eb_enqueue_after(bus, 2, 2, Echo);
    eb_enqueue_value_after(bus, 0.4, 4, Echo, &echo, .repeat = true, .owner = 8);
    eb_update(bus, 0.5);
    assert_string_equal(section_of(bus, "timers:", NULL),
                        "timers: 4\n"
                        "  echo at 4 {} in 0.3 s, every 0.4 s, owner 8\n"
                        "  echo at 3 {} in 1.5 s\n"
                        "  echo at 2 {} in 1.5 s\n"
                        "  hit at 1 {amount: 7, source: \"bomb\"} in 59.5 s\n");
}

static void what_has_no_id_is_named_by_its_function(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    const unsigned long long predicate = (uintptr_t)never;
    Echo echo = eb_make(Echo);
    char expected[256];
    eb_watch(bus, never, nothing, .owner = 3);
    const eb_watcher gone = eb_watch(bus, never, nothing);
    eb_watch_emit(bus, never, 2, Echo, &echo, .repeat = true);
    eb_unwatch(bus, gone);
    snprintf(expected, sizeof expected,
             "watchers: 2\n  a callback when 0x%llx, once, owner 3\n  echo at 2 {} when 0x%llx\n",
             predicate, predicate);
    assert_string_equal(section_of(bus, "watchers:", NULL), expected);
    assert_non_null(strstr(section_of(bus, "watchers: 1", &(eb_dump_desc){.entity = 3}), "owner"));
    assert_non_null(strstr(section_of(bus, "watchers: 1", &(eb_dump_desc){.event = "echo"}), "{}"));

    observe(bus, 1, 0);
    snprintf(expected, sizeof expected, "observers: 1\n  hit at 1: 0x%llx\n",
             (unsigned long long)(uintptr_t)ignore);
    assert_string_equal(section_of(bus, "observers:", NULL), expected);
}

static void a_misspelt_name_shows_from_both_sides(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    observe(bus, 1, 0);
    eb_observe_name(bus, 1, "ecco", ignore, NULL);
    assert_string_equal(section_of(bus, "types:", NULL), "types: 2\n"
                                                         "  ecco (no type has this name now)\n"
                                                         "  hit {amount: i32, source: string}\n");
    eb_trace_start(bus, NULL);
    eb_emit(bus, 1, Echo);
    eb_enqueue(bus, 1, Hit);
    eb_dispatch_queued(bus);
    eb_enqueue(bus, 1, Hit);
    eb_bus_clear(bus);
    assert_string_equal(section_of(bus, "types:", NULL),
                        "types: 3\n"
                        "  ecco (no type has this name now)\n"
                        "    emitted 0, unheard 0, queued 0, dropped 0\n"
                        "  echo (never observed)\n"
                        "    emitted 1, unheard 1 (last at 1), queued 0, dropped 0\n"
                        "  hit {amount: i32, source: string}\n"
                        "    emitted 1, unheard 0, queued 2, dropped 1\n");
}

static void a_long_list_keeps_its_first_lines(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    for (eb_address i = 0; i < 1000; i++) {
        observe(bus, (i + 500) * 7 % 1000 + 1, .id = "o");
    }
    assert_string_equal(section_of(bus, "observers:", &(eb_dump_desc){.limit = 2}),
                        "observers: 1000\n  hit at 1: \"o\"\n  hit at 2: \"o\"\n  and 998 more\n");
    assert_non_null(strstr(section_of(bus, "observers:", NULL), "at 100: \"o\"\n  and 900 more"));
    eb_dump(bus, capture(), &(eb_dump_desc){.limit = SIZE_MAX});
    assert_non_null(strstr(captured(), "at 1000: \"o\"\nqueue"));
    assert_string_equal(section_of(bus, "observers:", &(eb_dump_desc){.event = "echo"}),
                        "observers: 0\n");
}

static void pass_on(Hit *event, eb_context *ctx) {
    eb_emit(ctx->bus, ctx->address + (eb_address)event->amount, Echo);
}

static void echo_back(Echo *event, eb_context *ctx) {
    (void)event;
    eb_emit(ctx->bus, 1, Hit);
    eb_emit(ctx->bus, 1, Hit); // Refused while the chain unwinds, which must not replace it.
}

static void a_runaway_shows_its_way_in_and_its_loop(void **state) {
    fixture_close(*state);
    fixture_open(*state, &(eb_bus_desc){.max_depth = EB_DEFAULT_MAX_DEPTH});
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_observe(bus, EB_ANY, Hit, pass_on, .id = "thorns");
    eb_observe(bus, EB_ANY, Echo, echo_back);
    eb_trace_start(bus, NULL);
    assert_string_equal(section_of(bus, "last depth", NULL), "");
    eb_emit(bus, 5, Hit, 1);
    assert_string_equal(section_of(bus, "last depth", NULL),
                        "last depth error: hit at 1, inside 1024 deliveries\n"
                        "  1. hit at 5: \"thorns\"\n"
                        "  2. echo at 6\n"
                        "  3. hit at 1: \"thorns\"\n"
                        "  4. echo at 1\n"
                        "  and round again from 3\n");
    assert_string_equal(section_of(bus, "last depth", &(eb_dump_desc){.limit = 1}),
                        "last depth error: hit at 1, inside 1024 deliveries\n"
                        "  1. hit at 5: \"thorns\"\n"
                        "  and 1023 more\n");
}

static void dump_inside(Hit *event, eb_context *ctx) {
    event->amount++;
    assert_string_equal(section_of(ctx->bus, "deliveries", NULL), "deliveries in flight: 1\n");
}

static void an_observer_may_dump(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    Hit hit = eb_make(Hit);
    for (int i = 0; i < 3; i++) {
        eb_observe(bus, 1, Hit, dump_inside);
    }
    eb_deliver(bus, 1, Hit, &hit);
    eb_deliver(bus, 1, Hit, &hit);
    assert_int_equal(hit.amount, 6);
}

static void trouble_is_reported(void **state) {
    fixture *self = *state;
    size_t calls = 0;
    assert_int_equal(eb_dump(NULL, capture(), NULL), EB_ERR_ARGUMENT);
    assert_int_equal(eb_dump(self->bus, eb_file_output(NULL), NULL), EB_ERR_ARGUMENT);
    assert_int_equal(eb_dump(self->bus, refusal(&calls), NULL), EB_ERR_IO);
    self->starved = true;
    assert_int_equal(eb_dump(self->bus, capture(), NULL), EB_ERR_MEMORY);
    assert_string_equal(captured(), "");
}

static void a_timer_shows_why_it_waits(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    const eb_timer timer =
        eb_enqueue_value_after(bus, 2, 7, Echo, &(Echo){0}, .count = 3, .clock = 4);
    eb_pause_timer(bus, timer, true);
    eb_set_time_scale(bus, 4, 0.5);
    assert_string_equal(
        section_of(bus, "timers", NULL),
        "timers: 1\n  echo at 7 {} in 2 s, every 2 s, 3 to come, clock 4, paused\n");
    assert_string_equal(section_of(bus, "scale", NULL), "scale of clock 4: 0.5\n");
}

static bool clear_and_read(void *bus, const char *bytes, size_t size) {
    eb_bus_clear(bus);
    eb_forget_type(bus, "hit");
    eb_bus_trim(bus);
    const eb_output output = capture();
    return output.write(output.context, bytes, size);
}

static void the_output_may_change_the_bus(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    for (int i = 1; i <= 500; i++) {
        eb_enqueue_after(bus, i, 1, Hit, i, "sword");
    }
    assert_int_equal(eb_dump(bus, (eb_output){clear_and_read, bus}, &(eb_dump_desc){.limit = 500}),
                     EB_OK);
    assert_non_null(strstr(captured(), "{amount: 500, source: \"sword\"} in 500 s"));
}

int test_dump(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(an_empty_bus_shows_its_bytes_and_keeps_no_more),
        fixture_test(observers_stand_by_address_in_running_order),
        fixture_test(an_entitys_order_is_the_one_that_an_emit_takes),
        fixture_test(the_queue_shows_only_what_will_be_delivered),
        fixture_test(timers_stand_soonest_first),
        fixture_test(what_has_no_id_is_named_by_its_function),
        fixture_test(a_misspelt_name_shows_from_both_sides),
        fixture_test(a_long_list_keeps_its_first_lines),
        fixture_test(a_runaway_shows_its_way_in_and_its_loop),
        fixture_test(an_observer_may_dump),
        fixture_test(a_timer_shows_why_it_waits),
        fixture_test(the_output_may_change_the_bus),
        fixture_test(trouble_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "stage.h"

#include <stdio.h>
#include <stdlib.h>

EB_EVENT(Curtain, "test.Curtain");

stage_state stage;

static const stage_suite *running;
static stage_path suite_path;

int stage_size(int full) {
    return stage.path == STAGE_WARM && !STAGE_EMULATED ? full : full / 20;
}

void note(const char *format, ...) {
    size_t used = strlen(stage.journal);
    if (used != 0 && used + 1 < sizeof stage.journal) {
        stage.journal[used++] = ' ';
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(stage.journal + used, sizeof stage.journal - used, format, arguments);
    va_end(arguments);
}

static int compare_words(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_journal(void) {
    char text[sizeof stage.journal];
    char *words[sizeof stage.journal / 2];
    size_t count = 0;
    memcpy(text, stage.journal, sizeof text);
    for (char *word = strtok(text, " "); word != NULL; word = strtok(NULL, " ")) {
        words[count++] = word;
    }
    qsort(words, count, sizeof words[0], compare_words);
    stage.journal[0] = '\0';
    for (size_t i = 0; i < count; i++) {
        note("%s", words[i]);
    }
}

void stage_assert_journal(const char *words, bool sorted, const char *file, int line) {
    if (sorted) {
        sort_journal();
    }
    _assert_string_equal(stage.journal, words, file, line);
    stage.journal[0] = '\0';
}

void stage_assert_complaint(eb_status status, const char *text, const char *file, int line) {
    _assert_true(stage.fixture.logged != 0, "nothing was logged", file, line);
    fixture_assert_logged(&stage.fixture, text, file, line);
    _assert_string_equal(eb_status_name(stage.fixture.last_status), eb_status_name(status), file,
                         line);
    stage.fixture.log[0] = '\0';
    stage.fixture.logged = 0;
}

void stage_assert_undone(const fixture *host, eb_stats before, const char *file, int line) {
    const eb_stats after = eb_bus_stats(host->bus);
    _assert_true(host->logged == 1 && host->last_status == EB_ERR_MEMORY, host->log, file, line);
    _assert_true(after.observers == before.observers && after.queued == before.queued &&
                     after.in_flight == before.in_flight && after.dropped == before.dropped,
                 "a call that failed changed the bus", file, line);
}

eb_status hit(eb_bus *bus, eb_address address, int amount) {
    return stage.path == STAGE_RAW ? eb_emit_raw(bus, address, eb_type_of(Hit), &(Hit){amount})
                                   : eb_emit(bus, address, Hit, amount);
}

eb_status queue_hit(eb_bus *bus, eb_address address, int amount) {
    return stage.path == STAGE_RAW ? eb_enqueue_raw(bus, address, eb_type_of(Hit), &(Hit){amount})
                                   : eb_enqueue(bus, address, Hit, amount);
}

void hear(Hit *event, eb_context *ctx) {
    note("%s%.0d", (const char *)ctx->user, event->amount);
}

void hear_where(Hit *event, eb_context *ctx) {
    (void)event;
    note("%s@%d/%d", (const char *)ctx->user, (int)ctx->address, (int)ctx->target);
}

void hear_ping(Ping *event, eb_context *ctx) {
    (void)event;
    note("%s", (const char *)ctx->user);
}

void hear_say(Say *event, eb_context *ctx) {
    note("%s:%s", (const char *)ctx->user, event->text != NULL ? event->text : "NULL");
}

void hear_parcel(Parcel *event, eb_context *ctx) {
    note("%s:%s", (const char *)ctx->user, event->label);
}

void hear_raw(void *event, eb_context *ctx) {
    (void)event;
    note("%s:%s", (const char *)ctx->user, eb_event_type(ctx)->name);
}

void fire(void *label) {
    note("%s", (const char *)label);
}

bool always(void *user) {
    (void)user;
    return true;
}

bool never(void *user) {
    return !always(user);
}

void gone(void *label) {
    note("~%s", (const char *)label);
}

bool copy_parcel(void *to, const void *from) {
    const char *label = ((const Parcel *)from)->label;
    const size_t size = strlen(label) + 1;
    char *copy = stage.out_of_parcels ? NULL : malloc(size);
    if (copy == NULL) {
        return false;
    }
    ((Parcel *)to)->label = memcpy(copy, label, size);
    stage.parcels++;
    return true;
}

void drop_parcel(void *event) {
    free(((Parcel *)event)->label);
    stage.parcels--;
}

static eb_address parent_of(void *user, eb_address entity) {
    (void)user;
    return entity < STAGE_ENTITIES ? stage.parents[entity] : EB_WORLD;
}

static void count_traces(void *state, const eb_trace *trace) {
    int *open = state;
    *open += trace->kind == EB_TRACE_DELIVERY_BEGIN || trace->kind == EB_TRACE_OBSERVER_BEGIN;
    *open -= trace->kind == EB_TRACE_DELIVERY_END || trace->kind == EB_TRACE_OBSERVER_END;
}

static void warm_up(eb_bus *bus) {
    const eb_type *types[] = {eb_type_of(Hit), eb_type_of(Ping), eb_type_of(Say)};
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++) {
        const eb_observer observer =
            eb_observe_raw(bus, 1, types[i], hear_raw, &(eb_observer_options){.user = "warm"});
        assert_ok(eb_emit_raw(bus, 1, types[i], types[i]->defaults));
        assert_ok(eb_enqueue_raw(bus, 1, types[i], types[i]->defaults));
        assert_ok(eb_dispatch_queued(bus));
        assert_true(eb_unobserve(bus, observer));
    }
    stage.journal[0] = '\0';
}

static void perform_inside(Curtain *event, eb_context *ctx) {
    (void)event;
    ((const stage_case *)ctx->user)->run(ctx->bus);
}

static void perform(void **state) {
    static const eb_layer tracer = {.trace = count_traces};
    eb_bus_desc desc = running->desc != NULL ? *running->desc : (eb_bus_desc){0};
    if (desc.parent_of == NULL) {
        desc.parent_of = parent_of;
    }
    stage = (stage_state){.path = suite_path};
    if (running->reset != NULL) {
        running->reset();
    }
    fixture_open(&stage.fixture, &desc);
    eb_bus *bus = stage.fixture.bus;
    if (stage.path != STAGE_COLD) {
        warm_up(bus);
    }
    if (stage.path == STAGE_TRACED) {
        assert_ok(eb_attach(bus, &tracer, &stage.open_traces));
    }
    if (stage.path == STAGE_NESTED) {
        assert_true(
            eb_observe(bus, EB_WORLD, Curtain, perform_inside, .user = *state, .once = true).id);
        assert_ok(eb_emit(bus, EB_WORLD, Curtain));
    } else {
        ((const stage_case *)*state)->run(bus);
    }
    assert_journal("");
    assert_string_equal(stage.fixture.log, "");
    fixture_close(&stage.fixture);
    assert_int_equal(stage.parcels, 0);
    assert_int_equal(stage.open_traces, 0);
}

static int run_suite(const stage_suite *suite) {
    static const char *const names[] = {"cold", "warm", "raw", "traced", "nested"};
    struct CMUnitTest *tests = calloc(suite->count, sizeof *tests);
    if (tests == NULL) {
        return 1;
    }
    for (size_t i = 0; i < suite->count; i++) {
        const stage_case *test = &suite->cases[i];
        tests[i] = (struct CMUnitTest){test->name, perform, NULL, NULL, (void *)test};
    }
    int failures = 0;
    running = suite;
    for (unsigned i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (suite->paths & (1U << i)) {
            suite_path = (stage_path)(1U << i);
            print_message("%s, on the %s path:\n", suite->name, names[i]);
            failures += _cmocka_run_group_tests(suite->name, tests, suite->count, NULL, NULL);
        }
    }
    free(tests);
    return failures;
}

int stage_main(const stage_suite *const *suites, int argc, char **argv) {
    int failures = 0;
    bool found = false;
    if (argc > 2) {
        cmocka_set_test_filter(argv[2]);
    }
    for (; *suites != NULL; suites++) {
        if (argc < 2 || strcmp(argv[1], (*suites)->name) == 0) {
            failures += run_suite(*suites);
            found = true;
        }
    }
    if (!found) {
        print_error("no suite is called %s\n", argv[1]);
    }
    return found && failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

// A layer's own part of a save.
#include "common.h"

#include <string.h>

static file saved;

static void layers_of_one_name_match_in_order_and_an_absent_section_is_empty(eb_bus *bus) {
    static counter first, second;
    first = (counter){0};
    second = (counter){.value = 2};
    eb_attach(bus, &counter_layer, &first);
    eb_attach(bus, &counter_layer, &second);
    save(bus, &saved);
    first.value = second.value = 9;
    load(bus, &saved);
    assert_true(first.value == 0 && second.value == 2);
    assert_true(first.finishes == 1 && second.finishes == 1);
}

static void a_load_that_fails_in_one_layer_changes_none(eb_bus *bus) {
    static counter layers[3];
    for (size_t i = 0; i < 3; i++) {
        layers[i] = (counter){.value = 1};
        eb_attach(bus, &counter_layer, &layers[i]);
    }
    save(bus, &saved);
    const eb_timer timer = eb_enqueue_after(bus, 1, 1, Hit, 1);
    layers[0].value = 5;
    layers[1].refusal = EB_ERR_LIMIT;
    assert_refused(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_LIMIT, "test.counter");
    assert_true(eb_is_pending(bus, timer));
    assert_int_equal(layers[0].value, 5);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(layers[i].finishes, layers[i].reads);
    }
}

static void a_section_that_is_unknown_or_newer_is_named(eb_bus *bus) {
    static counter state;
    static eb_section older;
    static const eb_layer older_layer = {.section = &older};
    state = (counter){.value = 1};
    eb_attach(bus, &counter_layer, &state);
    save(bus, &saved);
    eb_detach(bus, &counter_layer, &state);
    assert_refused(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_NOT_FOUND, "test.counter");
    assert_ok(eb_load(bus, saved.bytes, saved.size, &(eb_load_desc){.skip_unknown = true}));
    assert_complaint(EB_OK, "test.counter");
    older = (eb_section){.name = "test.counter"};
    assert_refused(eb_attach(bus, &older_layer, &state), EB_ERR_ARGUMENT, "hooks");
    older = counter_section;
    older.version--;
    eb_attach(bus, &older_layer, &state);
    assert_refused(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_FORMAT, "newer");
}

static const eb_value values[] = {
    {.kind = EB_VALUE_NONE},
    {.kind = EB_VALUE_BOOL, .boolean = true},
    {.kind = EB_VALUE_INT, .integer = INT64_MIN},
    {.kind = EB_VALUE_UINT, .natural = UINT64_MAX},
    {.kind = EB_VALUE_NUMBER, .number = -0.25},
    {.kind = EB_KIND_COLOR, .color = {1, 2, 3}},
};

static const int64_t integers[] = {0, -1, 63, 64, -65, INT64_MAX, INT64_MIN};

static void write_all(void *state, eb_saver *saver) {
    (void)state;
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        eb_write_value(saver, values[i]);
    }
    for (size_t i = 0; i < sizeof integers / sizeof *integers; i++) {
        eb_write_int(saver, integers[i]);
    }
    eb_write_value(saver, (eb_value){.kind = EB_VALUE_STRING, .string = "text"});
    eb_write_string(saver, NULL);
    eb_write_bytes(saver, "a\0b", 3);
    eb_write_address(saver, 7);
    eb_write_event(saver, eb_type_of(Say), &(Say){"said", NULL});
    eb_write_uint(saver, 300);
}

// Its state is the most that the last number may be.
static eb_status read_all(void *state, eb_loader *loader) {
    assert_int_equal(eb_read_version(loader), 1);
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        const eb_value value = eb_read_value(loader);
        assert_int_equal(value.kind, values[i].kind);
        assert_memory_equal(&value.color, &values[i].color,
                            i == 5 ? sizeof value.color : (i > 1 ? sizeof value.integer : i));
    }
    for (size_t i = 0; i < sizeof integers / sizeof *integers; i++) {
        assert_true(eb_read_int(loader) == integers[i]);
    }
    assert_string_equal(eb_read_value(loader).string, "text");
    assert_null(eb_read_string(loader));
    size_t size = 0;
    assert_memory_equal(eb_read_bytes(loader, &size), "a\0b", 3);
    assert_int_equal(size, 3);
    assert_int_equal(eb_read_address(loader), 7);
    Say say;
    assert_true(eb_read_event(loader, eb_type_of(Say), &say));
    assert_string_equal(say.text, "said");
    if (*(uint64_t *)state != 0) {
        note("%d", (int)eb_read_uint(loader, *(uint64_t *)state));
    }
    return EB_OK;
}

static void commit_nothing(void *state) {
    (void)state;
}

static void all_that_is_written_is_read_and_must_be(eb_bus *bus) {
    static const eb_section section = {"test.all", 1, write_all, read_all, commit_nothing, NULL};
    static const eb_layer layer = {.section = &section};
    static uint64_t most;
    eb_attach(bus, &layer, &most);
    save(bus, &saved);
    most = 300;
    load(bus, &saved);
    most = 299;
    assert_refused(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_FORMAT, "out of range");
    most = 0;
    assert_refused(eb_load(bus, saved.bytes, saved.size, NULL), EB_ERR_FORMAT, "left unread");
    assert_journal("300 0");
}

static void write_and_meddle(void *state, eb_saver *saver) {
    assert_refused(eb_forget_type(stage.fixture.bus, "test.Parcel"), EB_ERR_BUSY, "cannot change");
    counter_section.write(state, saver);
}

static void a_section_cannot_change_the_bus_as_it_writes(eb_bus *bus) {
    static counter state;
    static eb_section section;
    static const eb_layer layer = {.section = &section};
    state = (counter){.value = 1};
    section = counter_section;
    section.write = write_and_meddle;
    eb_attach(bus, &layer, &state);
    eb_set_codec(bus, eb_type_of(Parcel), &parcel_codec);
    eb_enqueue(bus, 1, Parcel, "p");
    save(bus, &saved);
    assert_true(eb_has_queued(bus));
    assert_ok(eb_forget_type(bus, "test.Parcel"));
}

// The types are warm, so these would otherwise run inline.
static void try_to_send(void) {
    eb_bus *bus = stage.fixture.bus;
    assert_refused(eb_emit(bus, 1, Hit), EB_ERR_BUSY, "cannot change");
    assert_refused(eb_emit(bus, EB_WORLD, Hit), EB_ERR_BUSY, "cannot change");
    assert_refused(eb_deliver(bus, 1, Hit, &(Hit){0}), EB_ERR_BUSY, "cannot change");
    assert_refused(eb_emit_raw(bus, 1, eb_type_of(Hit), &(Hit){0}), EB_ERR_BUSY, "cannot change");
    assert_refused(eb_enqueue(bus, 1, Hit), EB_ERR_BUSY, "cannot change");
    assert_refused(eb_enqueue(bus, EB_WORLD, Hit), EB_ERR_BUSY, "cannot change");
    note("refused");
}

static void write_and_send(void *state, eb_saver *saver) {
    try_to_send();
    counter_section.write(state, saver);
}

static eb_status read_and_send(void *state, eb_loader *loader) {
    try_to_send();
    return counter_section.read(state, loader);
}

static void commit_and_send(void *state) {
    try_to_send();
    counter_section.commit(state);
}

static void no_hook_of_a_section_but_the_last_can_send(eb_bus *bus) {
    static counter state;
    static eb_section section;
    static const eb_layer layer = {.section = &section};
    state = (counter){.value = 1};
    section = (eb_section){counter_section.name, counter_section.version, write_and_send,
                           read_and_send,        commit_and_send,         counter_section.finish};
    eb_attach(bus, &layer, &state);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    eb_observe(bus, EB_WORLD, Hit, hear, .user = "w");
    queue_hit(bus, 1, 0);
    eb_dispatch_queued(bus);
    save(bus, &saved);
    load(bus, &saved);
    hit(bus, 1, 0);
    assert_journal("a refused refused refused a");
}

static void recover_and_write(void *state, eb_saver *saver) {
    eb_bus *bus = stage.fixture.bus;
    eb_bus_recover_to(bus, eb_bus_mark(bus));
    write_and_send(state, saver);
}

static void a_recovery_to_a_mark_inside_a_section_leaves_the_bus_as_it_was(eb_bus *bus) {
    static counter state;
    static eb_section section;
    static const eb_layer layer = {.section = &section};
    state = (counter){.value = 1};
    section = counter_section;
    section.write = recover_and_write;
    eb_attach(bus, &layer, &state);
    save(bus, &saved);
    eb_observe(bus, 1, Hit, hear, .user = "a");
    hit(bus, 1, 0);
    assert_journal("refused a");
}

static jmp_buf escape;

static eb_status read_and_escape(void *state, eb_loader *loader) {
    counter_section.read(state, loader);
    longjmp(escape, 1);
}

static void a_load_whose_hook_never_returns_can_be_recovered(eb_bus *bus) {
    static counter state;
    static eb_section section;
    static const eb_layer layer = {.section = &section};
    state = (counter){.value = 1};
    section = counter_section;
    section.read = read_and_escape;
    eb_attach(bus, &layer, &state);
    eb_set_codec(bus, eb_type_of(Parcel), &parcel_codec);
    eb_enqueue(bus, 1, Parcel, "p");
    save(bus, &saved);
    if (setjmp(escape) == 0) {
        eb_load(stage.fixture.bus, saved.bytes, saved.size, NULL);
    }
    eb_bus_recover(stage.fixture.bus);
    assert_int_equal(state.finishes, 1);
    assert_int_equal(stage.parcels, 1);
    section.read = counter_section.read;
    load(stage.fixture.bus, &saved);
}

static const stage_case tests[] = {
    stage_test(layers_of_one_name_match_in_order_and_an_absent_section_is_empty),
    stage_test(a_load_that_fails_in_one_layer_changes_none),
    stage_test(a_section_that_is_unknown_or_newer_is_named),
    stage_test(all_that_is_written_is_read_and_must_be),
    stage_test(a_section_cannot_change_the_bus_as_it_writes),
    stage_test(no_hook_of_a_section_but_the_last_can_send),
    stage_test(a_recovery_to_a_mark_inside_a_section_leaves_the_bus_as_it_was),
    stage_test(a_load_whose_hook_never_returns_can_be_recovered),
};

STAGE_SUITE(sections, tests, NULL, STAGE_COLD);

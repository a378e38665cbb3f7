// Bad arguments, and the log.
#include "support/stage.h"

static void nothing_can_be_sent_to_any(eb_bus *bus) {
    Hit event = {0};
    eb_observe(bus, EB_ANY, Hit, hear, .user = "a");
    assert_refused(hit(bus, EB_ANY, 0), EB_ERR_ARGUMENT, "test.Hit at EB_ANY");
    assert_refused(queue_hit(bus, EB_ANY, 0), EB_ERR_ARGUMENT, "test.Hit at EB_ANY");
    assert_refused(eb_deliver(bus, EB_ANY, Hit, &event), EB_ERR_ARGUMENT, "EB_ANY");
    assert_refused(eb_bubble(bus, EB_ANY, Hit, &event), EB_ERR_ARGUMENT, "EB_ANY");
    assert_refused(eb_enqueue_value(bus, EB_ANY, Hit, &event), EB_ERR_ARGUMENT, "EB_ANY");
    assert_refused(eb_enqueue_latest(bus, EB_ANY, Hit), EB_ERR_ARGUMENT, "EB_ANY");
    assert_false(eb_observe(bus, 1, Hit, hear, .user = "b", .owner = EB_ANY, .destroy = gone).id);
    assert_complaint(EB_ERR_ARGUMENT, "owner");
}

static void a_missing_event_or_type_is_refused(eb_bus *bus) {
    eb_status (*const copying[])(eb_bus *, eb_address, const eb_type *, const void *) = {
        eb_emit_raw, eb_enqueue_raw, eb_enqueue_latest_raw};
    eb_status (*const lending[])(eb_bus *, eb_address, const eb_type *,
                                 void *) = {eb_deliver_raw, eb_bubble_raw, eb_enqueue_move};
    Hit *missing = NULL;
    eb_observe(bus, 7, Hit, hear, .user = "a");
    for (size_t i = 0; i < 3; i++) {
        assert_refused(copying[i](bus, 7, eb_type_of(Hit), NULL), EB_ERR_ARGUMENT, "address 7");
        assert_refused(lending[i](bus, 7, eb_type_of(Hit), NULL), EB_ERR_ARGUMENT, "test.Hit");
        assert_refused(copying[i](bus, 7, NULL, &(Hit){0}), EB_ERR_ARGUMENT, "type is NULL");
        assert_refused(lending[i](bus, 7, NULL, &(Hit){0}), EB_ERR_ARGUMENT, "type is NULL");
    }
    assert_refused(eb_deliver(bus, 7, Hit, missing), EB_ERR_ARGUMENT, "event is NULL");
    assert_refused(eb_enqueue_value(bus, 7, Hit, missing), EB_ERR_ARGUMENT, "event is NULL");
    assert_refused(eb_use_pool(bus, NULL, NULL), EB_ERR_ARGUMENT, "type is NULL");
    assert_refused(eb_forget_type(bus, NULL), EB_ERR_ARGUMENT, "name");
    assert_null(eb_find_type(bus, NULL));
}

static void a_faulty_registration_or_removal_is_refused(eb_bus *bus) {
    void (*missing)(Hit *, eb_context *) = NULL;
    const eb_type *untyped = eb_declare_fields(bus, "mod.Empty", NULL, 0);
    assert_false(eb_observe(bus, 1, Hit, missing, .user = "a", .destroy = gone).id);
    assert_false(eb_observe_raw(bus, 1, eb_type_of(Hit), NULL, NULL).id);
    assert_false(eb_observe_raw(bus, 1, NULL, hear_raw, NULL).id);
    assert_false(eb_observe_typed(bus, 1, NULL, (eb_callback)hear, NULL).id);
    assert_false(eb_observe_typed(bus, 1, untyped, (eb_callback)hear, NULL).id);
    assert_false(eb_observe_name(bus, 1, NULL, hear_raw, NULL).id);
    assert_false(eb_observe_name(bus, 1, "", hear_raw, NULL).id);
    assert_false(eb_observe_name(bus, 1, "test.Hit", NULL, NULL).id);
    assert_false(eb_has_observers_raw(bus, 1, NULL));
    assert_int_equal(eb_stop_observing(bus, 1, Hit, missing), 0);
    assert_int_equal(eb_stop_observing_id(bus, 1, Hit, NULL), 0);
    assert_int_equal(eb_stop_observing_id_raw(bus, 1, NULL, "id"), 0);
    assert_int_equal(stage.fixture.logged, 12);
    assert_complaint(EB_ERR_ARGUMENT, "the callback is NULL");
}

static void lend_badly(Say *event, eb_context *ctx) {
    const eb_field *text = eb_find_field(eb_event_type(ctx), "text");
    assert_refused(eb_lend_string(ctx, NULL, text, "x"), EB_ERR_ARGUMENT, "test.Say");
    assert_refused(eb_lend_string(ctx, event, NULL, "x"), EB_ERR_ARGUMENT, "test.Say");
    assert_refused(eb_lend_string(ctx, event, eb_type_of(Hit)->fields, "x"), EB_ERR_ARGUMENT, "");
    hear_say(event, ctx);
}

static void only_a_string_field_can_be_lent_to(eb_bus *bus) {
    eb_observe(bus, 1, Say, lend_badly, .user = "a");
    eb_emit(bus, 1, Say);
    assert_journal("a:hello");
}

static void a_reserve_past_all_reason_is_refused(eb_bus *bus) {
    assert_refused(eb_bus_reserve(bus, NULL), EB_ERR_ARGUMENT, "reserve");
    assert_refused(eb_bus_reserve(bus, &(eb_reserve_desc){.observers = SIZE_MAX}), EB_ERR_LIMIT,
                   "");
    assert_refused(eb_bus_reserve(bus, &(eb_reserve_desc){.depth = SIZE_MAX}), EB_ERR_LIMIT, "");
    stage.fixture.starved = true;
    assert_true(eb_bus_reserve(bus, &(eb_reserve_desc){.bytes = SIZE_MAX}) < 0);
    assert_true(eb_reserve_type(bus, eb_type_of(Hit), SIZE_MAX) < 0);
    assert_complaint(stage.fixture.last_status, "test.Hit");
}

static void an_allocator_needs_both_hooks(eb_bus *bus) {
    eb_bus_desc desc = *eb_bus_describe(bus);
    assert_int_equal(desc.max_depth, EB_DEFAULT_MAX_DEPTH);
    desc.allocator.release = NULL;
    assert_null(eb_bus_create(&desc));
    assert_complaint(EB_ERR_ARGUMENT, "allocator");
}

static void take_entry(void *context, const eb_log_entry *entry) {
    note("%s %s %d", eb_status_name(entry->status), entry->event, (int)entry->address);
    assert_status(eb_bus_destroy(*(eb_bus **)context), EB_ERR_BUSY);
    assert_status(hit(*(eb_bus **)context, EB_ANY, 0), EB_ERR_ARGUMENT);
}

static void
a_log_hook_gets_the_event_and_address_and_is_not_called_for_its_own_faults(eb_bus *bus) {
    bus = eb_bus_create(&(eb_bus_desc){.log = {take_entry, (void *)&bus}});
    eb_emit_raw(bus, 7, eb_type_of(Hit), NULL);
    assert_ok(eb_log(bus, EB_OK, "mod.Event", 8, "a warning"));
    assert_ok(eb_bus_destroy(bus));
    assert_journal("EB_ERR_ARGUMENT test.Hit 7 EB_OK mod.Event 8");
}

static void a_logged_line_stays_one_line_of_text(eb_bus *bus) {
    eb_log(bus, EB_ERR_FORMAT, "a\nb", 1, "%s", "\x1b[2J%n");
    assert_complaint(EB_ERR_FORMAT, "a\\x0ab at address 1: \\x1b[2J%n\n");
    char text[4002] = "x";
    for (size_t i = 1; i + 2 < sizeof text; i += 2) {
        text[i] = '\xc3';
        text[i + 1] = '\xa9';
    }
    for (size_t skip = 0; skip < 2; skip++) {
        eb_log(bus, EB_ERR_FORMAT, NULL, EB_WORLD, "%s", text + skip);
        assert_complaint(EB_ERR_FORMAT, "\xc3\xa9...\n");
    }
}

static void every_status_has_its_own_name(eb_bus *bus) {
    (void)bus;
    for (int status = EB_DEAD; status >= EB_ERR_CLOSED; status--) {
        note("%s", eb_status_name((eb_status)status) + strlen(status < 0 ? "EB_ERR_" : "EB_"));
    }
    assert_journal("DEAD DEFERRED STOPPED OK ARGUMENT MEMORY LAYOUT DUPLICATE DEPTH CYCLE BUSY "
                   "FULL LIMIT NOT_FOUND FORMAT IO CLOSED");
}

static const stage_case tests[] = {
    stage_test(nothing_can_be_sent_to_any),
    stage_test(a_missing_event_or_type_is_refused),
    stage_test(a_faulty_registration_or_removal_is_refused),
    stage_test(only_a_string_field_can_be_lent_to),
    stage_test(a_reserve_past_all_reason_is_refused),
    stage_test(an_allocator_needs_both_hooks),
    stage_test(a_log_hook_gets_the_event_and_address_and_is_not_called_for_its_own_faults),
    stage_test(a_logged_line_stays_one_line_of_text),
    stage_test(every_status_has_its_own_name),
};

STAGE_SUITE(errors, tests, NULL, STAGE_ALL);

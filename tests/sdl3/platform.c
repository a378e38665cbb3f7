// Platform events from a host of its own. This program does not link SDL.
#include <support/fixture.h>

#include <eventbus/platform.h>
#include <eventbus/wires.h>

#include <string.h>

static void keep_key(eb_on_key_down *event, eb_context *ctx) {
    *(eb_on_key_down *)ctx->user = *event;
}

static void consume_escape(eb_on_key_down *event, eb_context *ctx) {
    if (event->key == EB_KEY_ESCAPE) {
        eb_stop(ctx);
    }
}

static void a_host_emits_keys_and_a_menu_takes_its_own_first(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_on_key_down heard = {0};
    eb_observe(bus, EB_WORLD, eb_on_key_down, keep_key, .user = &heard);
    eb_observe(bus, EB_WORLD, eb_on_key_down, consume_escape, .priority = 1);
    assert_int_equal(eb_emit(bus, EB_WORLD, eb_on_key_down, EB_KEY_W, .symbol = 'z'), EB_OK);
    assert_int_equal(eb_emit(bus, EB_WORLD, eb_on_key_down, EB_KEY_ESCAPE), EB_STOPPED);
    assert_int_equal(heard.key, EB_KEY_W);
    assert_int_equal(heard.symbol, 'z');
}

static void keep_text(eb_on_text_input *event, eb_context *ctx) {
    memcpy(ctx->user, event->text, strlen(event->text) + 1);
}

static void queued_text_outlives_the_buffer_of_the_host(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    char typed[] = "abc";
    char heard[sizeof typed] = "";
    eb_observe(bus, EB_WORLD, eb_on_text_input, keep_text, .user = heard);
    assert_int_equal(eb_enqueue(bus, EB_WORLD, eb_on_text_input, .text = typed), EB_OK);
    typed[0] = 'x';
    assert_int_equal(eb_update(bus, 0), EB_OK);
    assert_string_equal(heard, "abc");
}

static void keep_width(eb_on_window_pixels_changed *event, eb_context *ctx) {
    *(int32_t *)ctx->user = event->width;
}

static void a_declared_event_can_be_sent_by_name(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    const eb_pair pair = {"width", .value = eb_integer(1600)};
    int32_t width = 0;
    assert_true(eb_declare_platform_events(bus));
    assert_non_null(eb_find_type(bus, "eb.on_window_pixels_changed"));
    eb_observe(bus, EB_WORLD, eb_on_window_pixels_changed, keep_width, .user = &width);
    assert_int_equal(eb_emit_named(bus, EB_WORLD, "eb.on_window_pixels_changed", &pair, 1), EB_OK);
    assert_int_equal(width, 1600);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_host_emits_keys_and_a_menu_takes_its_own_first),
        fixture_test(queued_text_outlives_the_buffer_of_the_host),
        fixture_test(a_declared_event_can_be_sent_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

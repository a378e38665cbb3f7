#include <support/fixture.h>

#include <eventbus/sdl3.h>

#include <SDL3/SDL.h>

static char heard[2048];

// Writes the event down as `name field=value ...;`, leaving out the fields that are zero.
static void note(void *event, eb_context *ctx) {
    const eb_type *type = eb_event_type(ctx);
    SDL_strlcat(heard, type->name + strlen("eb.on_"), sizeof heard);
    for (size_t i = 0; i < type->field_count; i++) {
        const eb_value value = eb_field_get(&type->fields[i], event);
        char text[64];
        if (value.kind == EB_VALUE_STRING) {
            SDL_strlcpy(text, value.string, sizeof text);
        } else {
            SDL_snprintf(text, sizeof text, "%g",
                         value.kind == EB_VALUE_NUMBER ? value.number
                         : value.kind == EB_VALUE_BOOL ? (double)value.boolean
                                                       : (double)value.integer);
        }
        const size_t used = strlen(heard);
        if (strcmp(text, "0") != 0) {
            SDL_snprintf(heard + used, sizeof heard - used, " %s=%s", type->fields[i].name, text);
        }
    }
    SDL_strlcat(heard, ";", sizeof heard);
}

#define assert_heard(text) (assert_string_equal(heard, text), (void)(heard[0] = '\0'))

static const char *full_name(const char *name) {
    static char full[64];
    SDL_snprintf(full, sizeof full, "eb.on_%.*s", (int)strcspn(name, " ;"), name);
    return full;
}

static void listen_to(eb_bus *bus, const char *name) {
    assert_true(eb_observe_name(bus, EB_WORLD, full_name(name), note, NULL).id != 0);
}

static eb_sdl3 *listen_to_lifecycle(eb_bus *bus) {
    listen_to(bus, "suspended");
    listen_to(bus, "resumed");
    listen_to(bus, "low_memory");
    listen_to(bus, "quit");
    return eb_sdl3_create(bus);
}

static int SDLCALL push(void *type) {
    return SDL_PushEvent(&(SDL_Event){.type = *(Uint32 *)type});
}

static void push_here(Uint32 type) {
    assert_true(push(&type));
}

static void push_elsewhere(Uint32 type) {
    int pushed = 0;
    SDL_WaitThread(SDL_CreateThread(push, "lifecycle", &type), &pushed);
    assert_true(pushed);
}

#define FINGER(kind) {.tfinger = {kind, 0, 9, 3, 4, .25F, .5F, -.125F, .75F, 1, 7}}
#define FINGER_FIELDS                                                                              \
    " finger=4 x=0.25 y=0.5 dx=-0.125 dy=0.75 pressure=1 device=3 window=7 time=9;"

static const struct {
    SDL_Event event;
    const char *expected;
} translations[] = {
    {{.type = SDL_EVENT_QUIT}, "quit;"},
    {{.window = {SDL_EVENT_WINDOW_CLOSE_REQUESTED, .windowID = 7}},
     "window_close_requested window=7;"},
    {{.window = {SDL_EVENT_WINDOW_RESIZED, .windowID = 7, 640, 360}},
     "window_resized window=7 width=640 height=360;"},
    {{.window = {SDL_EVENT_WINDOW_PIXEL_SIZE_CHANGED, .windowID = 7, 1280, 720}},
     "window_pixels_changed window=7 width=1280 height=720;"},
    {{.window = {SDL_EVENT_WINDOW_FOCUS_GAINED, .windowID = 7}}, "window_focus_gained window=7;"},
    {{.window = {SDL_EVENT_WINDOW_FOCUS_LOST, .windowID = 7}}, "window_focus_lost window=7;"},
    {{.key = {SDL_EVENT_KEY_DOWN, 0, 9, 7, .scancode = SDL_SCANCODE_Q, SDLK_A,
              SDL_KMOD_RSHIFT | SDL_KMOD_LALT | SDL_KMOD_NUM, .repeat = true}},
     "key_down key=20 symbol=97 modifiers=37 repeat=1 window=7 time=9;"},
    {{.key = {SDL_EVENT_KEY_UP, .scancode = SDL_SCANCODE_LEFT, SDLK_LEFT,
              SDL_KMOD_LCTRL | SDL_KMOD_RGUI | SDL_KMOD_CAPS}},
     "key_up key=80 modifiers=26;"},
    {{.key = {SDL_EVENT_KEY_UP, .scancode = SDL_SCANCODE_RETURN, SDLK_RETURN}}, "key_up key=40;"},
    {{.key = {SDL_EVENT_KEY_UP, .scancode = SDL_SCANCODE_DELETE, SDLK_DELETE}}, "key_up key=76;"},
    {{.text = {SDL_EVENT_TEXT_INPUT, 0, 9, 7, "żółw"}}, "text_input text=żółw window=7 time=9;"},
    {{.text = {SDL_EVENT_TEXT_INPUT, .text = NULL}}, "text_input text=;"},
    {{.motion = {SDL_EVENT_MOUSE_MOTION, 0, 9, 7, SDL_PEN_MOUSEID, SDL_BUTTON_RMASK, 1, 2, 3, -4}},
     "mouse_motion x=1 y=2 dx=3 dy=-4 buttons=4 synthetic=1 window=7 time=9;"},
    {{.button = {SDL_EVENT_MOUSE_BUTTON_DOWN, 0, 9, 7, 0, SDL_BUTTON_RIGHT, true, 2, .x = 5, 6}},
     "mouse_down x=5 y=6 button=3 clicks=2 window=7 time=9;"},
    {{.button = {SDL_EVENT_MOUSE_BUTTON_UP, .which = SDL_TOUCH_MOUSEID, SDL_BUTTON_LEFT}},
     "mouse_up button=1 synthetic=1;"},
    {{.wheel = {SDL_EVENT_MOUSE_WHEEL, 0, 9, 7, 0, 1, -2, SDL_MOUSEWHEEL_FLIPPED, .mouse_x = 30,
                40}},
     "mouse_wheel x=30 y=40 dx=1 dy=-2 flipped=1 window=7 time=9;"},
    {FINGER(SDL_EVENT_FINGER_DOWN), "finger_down" FINGER_FIELDS},
    {FINGER(SDL_EVENT_FINGER_UP), "finger_up" FINGER_FIELDS},
    {FINGER(SDL_EVENT_FINGER_MOTION), "finger_motion" FINGER_FIELDS},
    {FINGER(SDL_EVENT_FINGER_CANCELED), "finger_cancelled" FINGER_FIELDS},
    {{.tfinger = {SDL_EVENT_FINGER_UP, .touchID = SDL_MOUSE_TOUCHID}},
     "finger_up synthetic=1 device=-1;"},
    {{.gdevice = {SDL_EVENT_GAMEPAD_ADDED, .which = 999}}, "gamepad_added gamepad=999;"},
    {{.gdevice = {SDL_EVENT_GAMEPAD_REMOVED, .which = 999}}, "gamepad_removed gamepad=999;"},
    {{.gbutton = {SDL_EVENT_GAMEPAD_BUTTON_DOWN, 0, 9, 5, .button = SDL_GAMEPAD_BUTTON_START}},
     "gamepad_button_down gamepad=5 button=6 time=9;"},
    {{.gbutton = {SDL_EVENT_GAMEPAD_BUTTON_UP, 0, 9, 5, .button = SDL_GAMEPAD_BUTTON_EAST}},
     "gamepad_button_up gamepad=5 button=1 time=9;"},
    {{.gaxis = {SDL_EVENT_GAMEPAD_AXIS_MOTION, 0, 9, 5, SDL_GAMEPAD_AXIS_LEFTY, .value = -32768}},
     "gamepad_axis gamepad=5 axis=1 value=-1 time=9;"},
    {{.gaxis = {SDL_EVENT_GAMEPAD_AXIS_MOTION, .value = 32767}}, "gamepad_axis value=1;"},
};

static void each_kind_arrives_with_its_fields(void **state) {
    fixture *self = *state;
    eb_sdl3 *adapter = eb_sdl3_create(self->bus);
    for (size_t i = 0; i < SDL_arraysize(translations); i++) {
        listen_to(self->bus, translations[i].expected);
        assert_int_equal(eb_sdl3_emit(adapter, &translations[i].event), EB_OK);
        assert_heard(translations[i].expected);
        eb_bus_clear(self->bus);
    }
    assert_int_equal(eb_sdl3_emit(adapter, &(SDL_Event){.type = SDL_EVENT_DROP_BEGIN}), EB_OK);
    assert_int_equal(self->logged, 0);
}

static void a_real_window_reports_its_size_and_scale(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_sdl3 *adapter = eb_sdl3_create(bus);
    SDL_Window *window = SDL_CreateWindow("test", 64, 64, SDL_WINDOW_RESIZABLE);
    const SDL_Event rescaled = {
        .window = {SDL_EVENT_WINDOW_DISPLAY_SCALE_CHANGED, .windowID = SDL_GetWindowID(window)}};
    eb_sdl3_poll(adapter);
    listen_to(bus, "window_resized");
    listen_to(bus, "window_scale_changed");

    SDL_SetWindowSize(window, 320, 200);
    assert_int_equal(eb_sdl3_poll(adapter), EB_OK);
    eb_sdl3_emit(adapter, &rescaled);
    SDL_DestroyWindow(window);
    eb_sdl3_emit(adapter, &rescaled);

    char expected[128];
    SDL_snprintf(expected, sizeof expected,
                 "window_resized window=%u width=320 height=200;"
                 "window_scale_changed window=%u scale=1;",
                 rescaled.window.windowID, rescaled.window.windowID);
    assert_heard(expected);
}

static void consume(eb_on_quit *event, eb_context *ctx) {
    (void)event;
    eb_stop(ctx);
}

static void the_host_learns_that_an_event_was_consumed(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_sdl3 *adapter = eb_sdl3_create(bus);
    eb_observe(bus, EB_WORLD, eb_on_quit, consume);
    assert_int_equal(eb_sdl3_emit(adapter, &(SDL_Event){.type = SDL_EVENT_QUIT}), EB_STOPPED);
    push_here(SDL_EVENT_QUIT);
    assert_int_equal(eb_sdl3_poll(adapter), EB_OK);
}

static void lifecycle_events_on_this_thread_arrive_at_once_and_only_once(void **state) {
    eb_sdl3 *adapter = listen_to_lifecycle(((fixture *)*state)->bus);
    push_here(SDL_EVENT_WILL_ENTER_BACKGROUND);
    assert_heard("suspended;");
    push_here(SDL_EVENT_DID_ENTER_BACKGROUND);
    push_here(SDL_EVENT_LOW_MEMORY);
    push_here(SDL_EVENT_WILL_ENTER_FOREGROUND);
    push_here(SDL_EVENT_DID_ENTER_FOREGROUND);
    push_here(SDL_EVENT_TERMINATING);
    assert_heard("low_memory;resumed;quit forced=1;");
    eb_sdl3_poll(adapter);
    assert_heard("");
}

static void lifecycle_events_from_another_thread_wait_for_this_one(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_sdl3 *adapter = listen_to_lifecycle(bus);
    push_elsewhere(SDL_EVENT_LOW_MEMORY);
    assert_heard("");
    eb_update(bus, 0);
    assert_heard("low_memory;");
    push_elsewhere(SDL_EVENT_LOW_MEMORY);
    eb_sdl3_poll(adapter);
    assert_heard("low_memory;");
    push_elsewhere(SDL_EVENT_LOW_MEMORY);
    eb_sdl3_emit(adapter, &(SDL_Event){.type = SDL_EVENT_USER});
    assert_heard("low_memory;");
}

static void the_last_transition_is_heard_last(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    listen_to_lifecycle(bus);
    push_elsewhere(SDL_EVENT_WILL_ENTER_BACKGROUND);
    push_here(SDL_EVENT_DID_ENTER_FOREGROUND);
    assert_heard("suspended;resumed;");

    for (int i = 0; i < 21; i++) {
        push_elsewhere(i % 2 ? SDL_EVENT_DID_ENTER_FOREGROUND : SDL_EVENT_WILL_ENTER_BACKGROUND);
    }
    eb_update(bus, 0);
    assert_heard("resumed;suspended;");
}

static void destroy_adapter(void *event, eb_context *ctx) {
    (void)event;
    eb_sdl3_destroy(ctx->user);
}

static void an_observer_may_destroy_the_adapter(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_observer_options options = {.user = listen_to_lifecycle(bus), .once = true};
    eb_observe_name(bus, EB_WORLD, "eb.on_quit", destroy_adapter, &options);
    push_here(SDL_EVENT_QUIT);
    push_here(SDL_EVENT_QUIT);
    assert_int_equal(eb_sdl3_poll(options.user), EB_OK);
    assert_heard("quit;");
    assert_true(SDL_HasEvent(SDL_EVENT_QUIT));

    options.user = eb_sdl3_create(bus);
    eb_observe_name(bus, EB_WORLD, "eb.on_low_memory", destroy_adapter, &options);
    push_here(SDL_EVENT_LOW_MEMORY);
    push_here(SDL_EVENT_LOW_MEMORY);
    assert_heard("low_memory;");
}

static void spoil_source(eb_on_text_input *event, eb_context *ctx) {
    const size_t length = strlen(ctx->user);
    memset(ctx->user, '!', length);
    assert_int_equal(strspn(event->text, "a"), length);
    assert_int_equal(event->text[length], '\0');
}

static eb_status type_text(eb_sdl3 *adapter, char *text, size_t length) {
    memset(text, 'a', length);
    text[length] = '\0';
    return eb_sdl3_emit(adapter, &(SDL_Event){.text = {SDL_EVENT_TEXT_INPUT, .text = text}});
}

static void text_of_any_length_outlives_the_buffer_it_came_in(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_sdl3 *adapter = eb_sdl3_create(bus);
    char text[600];
    eb_observe(bus, EB_WORLD, eb_on_text_input, spoil_source, .user = text);
    for (size_t length = 1; length < sizeof text; length++) {
        assert_int_equal(type_text(adapter, text, length), EB_OK);
        assert_int_equal(text[0], '!');
    }
}

static jmp_buf escape;

static void jump(eb_on_text_input *event, eb_context *ctx) {
    (void)event, (void)ctx;
    longjmp(escape, 1);
}

static void long_text_is_freed_after_a_longjmp(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    char text[600];
    eb_observe(bus, EB_WORLD, eb_on_text_input, jump);
    if (setjmp(escape) == 0) {
        type_text(eb_sdl3_create(bus), text, sizeof text - 1);
        fail();
    }
    eb_bus_recover(bus); // The fixture finds the leak, if there is one.
}

static SDL_JoystickID plug_in(void) {
    SDL_VirtualJoystickDesc desc;
    SDL_INIT_INTERFACE(&desc);
    desc.type = SDL_JOYSTICK_TYPE_GAMEPAD;
    desc.naxes = SDL_GAMEPAD_AXIS_COUNT;
    desc.nbuttons = SDL_GAMEPAD_BUTTON_COUNT;
    const SDL_JoystickID id = SDL_AttachVirtualJoystick(&desc);
    assert_int_not_equal(id, 0);
    return id;
}

static void a_gamepad_is_open_while_it_is_plugged_in(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    eb_sdl3 *adapter = eb_sdl3_create(bus);
    listen_to(bus, "gamepad_button_down");
    const SDL_JoystickID first = plug_in();
    const SDL_JoystickID second = plug_in();
    eb_sdl3_poll(adapter);

    SDL_SetJoystickVirtualButton(SDL_GetJoystickFromID(first), SDL_GAMEPAD_BUTTON_NORTH, true);
    eb_sdl3_poll(adapter);
    assert_non_null(strstr(heard, " button=3 "));

    SDL_DetachVirtualJoystick(first);
    eb_sdl3_poll(adapter);
    assert_null(SDL_GetGamepadFromID(first));
    assert_non_null(SDL_GetGamepadFromID(second));
    eb_sdl3_destroy(adapter);
    assert_null(SDL_GetGamepadFromID(second));
}

static void a_gamepad_may_come_before_the_adapter_or_go_before_its_event(void **state) {
    fixture *self = *state;
    const SDL_JoystickID early = plug_in();
    SDL_FlushEvents(SDL_EVENT_FIRST, SDL_EVENT_LAST);
    eb_sdl3 *adapter = eb_sdl3_create(self->bus);
    assert_non_null(SDL_GetGamepadFromID(early));
    SDL_DetachVirtualJoystick(plug_in());
    assert_int_equal(eb_sdl3_poll(adapter), EB_OK);
    assert_int_equal(self->logged, 0);
}

static void every_platform_event_can_be_declared(void **state) {
    eb_bus *bus = ((fixture *)*state)->bus;
    assert_true(eb_declare_platform_events(bus));
    for (size_t i = 0; i < SDL_arraysize(translations); i++) {
        assert_non_null(eb_find_type(bus, full_name(translations[i].expected)));
    }
    assert_non_null(eb_find_type(bus, "eb.on_low_memory"));
}

static void the_adapter_may_outlive_sdl(void **state) {
    fixture *self = *state;
    eb_sdl3 *adapter = eb_sdl3_create(self->bus);
    plug_in();
    eb_sdl3_poll(adapter);
    SDL_Quit();
    eb_sdl3_destroy(adapter);
    assert_null(eb_sdl3_create(self->bus));
    assert_logged(self, "call SDL_Init()");
}

static void lifecycle_events_go_on_after_sdl_starts_again(void **state) {
    fixture *self = *state;
    eb_sdl3 *adapter = listen_to_lifecycle(self->bus);
    for (int round = 0; round < 4; round++) {
        if (round % 2 == 0) {
            SDL_Quit();
        } else {
            SDL_QuitSubSystem(SDL_INIT_VIDEO | SDL_INIT_GAMEPAD);
        }
        assert_int_equal(eb_update(self->bus, 0), EB_OK);
        assert_true(SDL_Init(SDL_INIT_VIDEO | SDL_INIT_GAMEPAD));
        assert_int_equal(round < 2 ? eb_sdl3_poll(adapter) : eb_update(self->bus, 0), EB_OK);
        push_here(SDL_EVENT_LOW_MEMORY);
        assert_heard("low_memory;");
    }
    eb_sdl3_destroy(adapter);
    SDL_QuitSubSystem(SDL_INIT_VIDEO | SDL_INIT_GAMEPAD);
    assert_int_equal(SDL_WasInit(SDL_INIT_EVENTS), 0);
}

static void misuse_is_refused(void **state) {
    fixture *self = *state;
    assert_null(eb_sdl3_create(NULL));
    assert_int_equal(eb_sdl3_poll(NULL), EB_ERR_ARGUMENT);
    assert_int_equal(eb_sdl3_emit(NULL, &(SDL_Event){0}), EB_ERR_ARGUMENT);
    assert_int_equal(eb_sdl3_emit(eb_sdl3_create(self->bus), NULL), EB_ERR_ARGUMENT);
    assert_null(eb_sdl3_create(self->bus));
    assert_int_equal(self->last_status, EB_ERR_DUPLICATE);
    eb_sdl3_destroy(NULL);
}

static void plug_in_and_type(fixture *self) {
    char text[600];
    const SDL_JoystickID id = plug_in();
    eb_sdl3 *adapter = eb_sdl3_create(self->bus);
    const bool done = adapter != NULL && eb_sdl3_poll(adapter) == EB_OK &&
                      type_text(adapter, text, sizeof text - 1) == EB_OK;
    assert_int_equal(self->last_status, done ? EB_OK : EB_ERR_MEMORY);
    SDL_DetachVirtualJoystick(id);
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    assert_true(fixture_sweep(NULL, plug_in_and_type) >= 3);
}

static int setup(void **state) {
    heard[0] = '\0';
    return SDL_Init(SDL_INIT_VIDEO | SDL_INIT_GAMEPAD) ? fixture_setup(state) : -1;
}

static int teardown(void **state) {
    fixture_teardown(state);
    SDL_Quit();
    return 0;
}

#define sdl_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        sdl_test(each_kind_arrives_with_its_fields),
        sdl_test(a_real_window_reports_its_size_and_scale),
        sdl_test(the_host_learns_that_an_event_was_consumed),
        sdl_test(lifecycle_events_on_this_thread_arrive_at_once_and_only_once),
        sdl_test(lifecycle_events_from_another_thread_wait_for_this_one),
        sdl_test(the_last_transition_is_heard_last),
        sdl_test(an_observer_may_destroy_the_adapter),
        sdl_test(text_of_any_length_outlives_the_buffer_it_came_in),
        sdl_test(long_text_is_freed_after_a_longjmp),
        sdl_test(a_gamepad_is_open_while_it_is_plugged_in),
        sdl_test(a_gamepad_may_come_before_the_adapter_or_go_before_its_event),
        sdl_test(every_platform_event_can_be_declared),
        sdl_test(the_adapter_may_outlive_sdl),
        sdl_test(lifecycle_events_go_on_after_sdl_starts_again),
        sdl_test(misuse_is_refused),
        sdl_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "translate.h"

#include <eventbus/emit.h>
#include <eventbus/layer.h>

#include <SDL3/SDL.h>

// Keys, buttons and axes pass through as numbers. These are the ends of each run that must agree.
#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours " is not " #theirs)
SAME(EB_KEY_A, SDL_SCANCODE_A);
SAME(EB_KEY_BACKSLASH, SDL_SCANCODE_BACKSLASH);
SAME(EB_KEY_SEMICOLON, SDL_SCANCODE_SEMICOLON);
SAME(EB_KEY_UP, SDL_SCANCODE_UP);
SAME(EB_KEY_LEFT_CTRL, SDL_SCANCODE_LCTRL);
SAME(EB_KEY_RIGHT_SUPER, SDL_SCANCODE_RGUI);
SAME(EB_MOUSE_RIGHT, SDL_BUTTON_RIGHT);
SAME(EB_MOUSE_BIT(EB_MOUSE_FORWARD), SDL_BUTTON_X2MASK);
SAME(EB_GAMEPAD_DPAD_RIGHT, SDL_GAMEPAD_BUTTON_DPAD_RIGHT);
SAME(EB_AXIS_RIGHT_TRIGGER, SDL_GAMEPAD_AXIS_RIGHT_TRIGGER);

static uint32_t modifiers_of(SDL_Keymod held) {
    return (held & SDL_KMOD_SHIFT ? EB_MOD_SHIFT : 0U) | (held & SDL_KMOD_CTRL ? EB_MOD_CTRL : 0U) |
           (held & SDL_KMOD_ALT ? EB_MOD_ALT : 0U) | (held & SDL_KMOD_GUI ? EB_MOD_SUPER : 0U) |
           (held & SDL_KMOD_CAPS ? EB_MOD_CAPS_LOCK : 0U) |
           (held & SDL_KMOD_NUM ? EB_MOD_NUM_LOCK : 0U);
}

// SDL names the other keys by control characters, or by numbers above Unicode's range.
static uint32_t symbol_of(SDL_Keycode key) {
    return key >= ' ' && key != SDLK_DELETE && key <= 0x10ffff ? key : 0;
}

// Types that have the same fields are filled once, and told apart by their descriptors.

static eb_status emit_key(eb_bus *bus, const eb_type *type, const SDL_KeyboardEvent *from) {
    const eb_on_key_down event = {.key = from->scancode,
                                  .symbol = symbol_of(from->key),
                                  .modifiers = modifiers_of(from->mod),
                                  .repeat = from->repeat,
                                  .window = from->windowID,
                                  .time = from->timestamp};
    return eb_emit_raw(bus, EB_WORLD, type, &event);
}

static bool is_synthetic(SDL_MouseID mouse) {
    return mouse == SDL_TOUCH_MOUSEID || mouse == SDL_PEN_MOUSEID;
}

static eb_status emit_click(eb_bus *bus, const eb_type *type, const SDL_MouseButtonEvent *from) {
    const eb_on_mouse_down event = {.x = from->x,
                                    .y = from->y,
                                    .button = from->button,
                                    .clicks = from->clicks,
                                    .synthetic = is_synthetic(from->which),
                                    .window = from->windowID,
                                    .time = from->timestamp};
    return eb_emit_raw(bus, EB_WORLD, type, &event);
}

static eb_status emit_finger(eb_bus *bus, const eb_type *type, const SDL_TouchFingerEvent *from) {
    const eb_on_finger_down event = {.finger = from->fingerID,
                                     .x = from->x,
                                     .y = from->y,
                                     .dx = from->dx,
                                     .dy = from->dy,
                                     .pressure = from->pressure,
                                     .synthetic = from->touchID == SDL_MOUSE_TOUCHID ||
                                                  from->touchID == SDL_PEN_TOUCHID,
                                     .device = from->touchID,
                                     .window = from->windowID,
                                     .time = from->timestamp};
    return eb_emit_raw(bus, EB_WORLD, type, &event);
}

static eb_status emit_button(eb_bus *bus, const eb_type *type, const SDL_GamepadButtonEvent *from) {
    const eb_on_gamepad_button_down event = {from->which, from->button, from->timestamp};
    return eb_emit_raw(bus, EB_WORLD, type, &event);
}

static eb_status emit_scale(eb_bus *bus, SDL_WindowID id) {
    SDL_Window *window = SDL_GetWindowFromID(id);
    if (window == NULL) {
        return EB_OK; // It was destroyed while the event waited, and has no scale any more.
    }
    return eb_emit(bus, EB_WORLD, eb_on_window_scale_changed, id,
                   SDL_GetWindowDisplayScale(window));
}

typedef struct long_text {
    eb_bus *bus;
    size_t size;
    char text[];
} long_text;

static void free_text(void *state) {
    long_text *copy = state;
    eb_release(copy->bus, copy, sizeof *copy + copy->size, _Alignof(long_text));
}

// A long copy is attached while it is in use, so that the bus frees it if the emit never returns.
static const eb_layer text_layer = {.close = free_text};

// SDL frees its text at the next pump, and an observer may pump or suspend, so they get a copy.
static eb_status emit_text(eb_bus *bus, const SDL_TextInputEvent *from) {
    char brief[256];
    const size_t size = SDL_strlcpy(brief, from->text != NULL ? from->text : "", sizeof brief) + 1;
    eb_on_text_input event = {brief, from->windowID, from->timestamp};
    if (size <= sizeof brief) {
        return eb_deliver(bus, EB_WORLD, eb_on_text_input, &event);
    }
    long_text *copy = eb_allocate(bus, sizeof *copy + size, _Alignof(long_text));
    if (copy == NULL) {
        return eb_log(bus, EB_ERR_MEMORY, eb_type_of(eb_on_text_input)->name, EB_WORLD,
                      "no memory for %zu bytes of text", size);
    }
    copy->bus = bus;
    copy->size = size;
    SDL_strlcpy(copy->text, from->text, size);
    event.text = copy->text;
    eb_status status = eb_attach(bus, &text_layer, copy);
    if (status == EB_OK) {
        status = eb_deliver(bus, EB_WORLD, eb_on_text_input, &event);
        eb_detach(bus, &text_layer, copy);
    }
    free_text(copy);
    return status;
}

bool eb_sdl3_is_lifecycle(Uint32 type) {
    return type >= SDL_EVENT_TERMINATING && type <= SDL_EVENT_DID_ENTER_FOREGROUND;
}

eb_status eb_sdl3_translate(eb_bus *bus, const SDL_Event *event) {
    switch (event->type) {
    case SDL_EVENT_QUIT:
    case SDL_EVENT_TERMINATING:
        return eb_emit(bus, EB_WORLD, eb_on_quit, .forced = event->type == SDL_EVENT_TERMINATING);
    // Of SDL's four transitions, only these two always come as a pair: iOS sends them alone for an
    // interruption such as a call.
    case SDL_EVENT_WILL_ENTER_BACKGROUND:
        return eb_emit(bus, EB_WORLD, eb_on_suspended);
    case SDL_EVENT_DID_ENTER_FOREGROUND:
        return eb_emit(bus, EB_WORLD, eb_on_resumed);
    case SDL_EVENT_LOW_MEMORY:
        return eb_emit(bus, EB_WORLD, eb_on_low_memory);

    case SDL_EVENT_WINDOW_CLOSE_REQUESTED:
        return eb_emit(bus, EB_WORLD, eb_on_window_close_requested, event->window.windowID);
    case SDL_EVENT_WINDOW_RESIZED:
        return eb_emit(bus, EB_WORLD, eb_on_window_resized, event->window.windowID,
                       .width = event->window.data1, .height = event->window.data2);
    case SDL_EVENT_WINDOW_PIXEL_SIZE_CHANGED:
        return eb_emit(bus, EB_WORLD, eb_on_window_pixels_changed, event->window.windowID,
                       .width = event->window.data1, .height = event->window.data2);
    case SDL_EVENT_WINDOW_DISPLAY_SCALE_CHANGED:
        return emit_scale(bus, event->window.windowID);
    case SDL_EVENT_WINDOW_FOCUS_GAINED:
        return eb_emit(bus, EB_WORLD, eb_on_window_focus_gained, event->window.windowID);
    case SDL_EVENT_WINDOW_FOCUS_LOST:
        return eb_emit(bus, EB_WORLD, eb_on_window_focus_lost, event->window.windowID);

    case SDL_EVENT_KEY_DOWN:
        return emit_key(bus, eb_type_of(eb_on_key_down), &event->key);
    case SDL_EVENT_KEY_UP:
        return emit_key(bus, eb_type_of(eb_on_key_up), &event->key);
    case SDL_EVENT_TEXT_INPUT:
        return emit_text(bus, &event->text);

    case SDL_EVENT_MOUSE_MOTION:
        return eb_emit(bus, EB_WORLD, eb_on_mouse_motion, event->motion.x, event->motion.y,
                       .dx = event->motion.xrel, .dy = event->motion.yrel,
                       .buttons = event->motion.state,
                       .synthetic = is_synthetic(event->motion.which),
                       .window = event->motion.windowID, .time = event->motion.timestamp);
    case SDL_EVENT_MOUSE_BUTTON_DOWN:
        return emit_click(bus, eb_type_of(eb_on_mouse_down), &event->button);
    case SDL_EVENT_MOUSE_BUTTON_UP:
        return emit_click(bus, eb_type_of(eb_on_mouse_up), &event->button);
    case SDL_EVENT_MOUSE_WHEEL:
        return eb_emit(bus, EB_WORLD, eb_on_mouse_wheel, event->wheel.mouse_x, event->wheel.mouse_y,
                       .dx = event->wheel.x, .dy = event->wheel.y,
                       .flipped = event->wheel.direction == SDL_MOUSEWHEEL_FLIPPED,
                       .window = event->wheel.windowID, .time = event->wheel.timestamp);

    case SDL_EVENT_FINGER_DOWN:
        return emit_finger(bus, eb_type_of(eb_on_finger_down), &event->tfinger);
    case SDL_EVENT_FINGER_UP:
        return emit_finger(bus, eb_type_of(eb_on_finger_up), &event->tfinger);
    case SDL_EVENT_FINGER_MOTION:
        return emit_finger(bus, eb_type_of(eb_on_finger_motion), &event->tfinger);
    case SDL_EVENT_FINGER_CANCELED:
        return emit_finger(bus, eb_type_of(eb_on_finger_cancelled), &event->tfinger);

    case SDL_EVENT_GAMEPAD_ADDED:
        return eb_emit(bus, EB_WORLD, eb_on_gamepad_added, event->gdevice.which);
    case SDL_EVENT_GAMEPAD_REMOVED:
        return eb_emit(bus, EB_WORLD, eb_on_gamepad_removed, event->gdevice.which);
    case SDL_EVENT_GAMEPAD_BUTTON_DOWN:
        return emit_button(bus, eb_type_of(eb_on_gamepad_button_down), &event->gbutton);
    case SDL_EVENT_GAMEPAD_BUTTON_UP:
        return emit_button(bus, eb_type_of(eb_on_gamepad_button_up), &event->gbutton);
    case SDL_EVENT_GAMEPAD_AXIS_MOTION:
        return eb_emit(bus, EB_WORLD, eb_on_gamepad_axis, event->gaxis.which, event->gaxis.axis,
                       .value =
                           (float)event->gaxis.value / (event->gaxis.value < 0 ? 32768.F : 32767.F),
                       .time = event->gaxis.timestamp);
    default:
        return EB_OK;
    }
}

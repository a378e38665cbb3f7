/// @file
/// Input, window and lifecycle events, which a host emits at EB_WORLD.
///
/// Nothing here depends on a windowing library. <eventbus/sdl3.h> feeds these from SDL3, and any
/// other host can emit them itself. In all of them, `window` and `gamepad` are ids that the host
/// picks, `time` is in nanoseconds on the host's clock, and y grows downwards.
#ifndef EVENTBUS_PLATFORM_H
#define EVENTBUS_PLATFORM_H

#include <eventbus/event.h>

// clang-format off
/// Where a key is, whatever the layout: its usage id on the USB keyboard page. The names are those
/// of a US keyboard. A key that has no name here still arrives, under its number.
enum eb_key { // NOLINT(cert-int09-c): the numbers come in runs.
    EB_KEY_UNKNOWN = 0,
    EB_KEY_A = 4, EB_KEY_B, EB_KEY_C, EB_KEY_D, EB_KEY_E, EB_KEY_F, EB_KEY_G, EB_KEY_H, EB_KEY_I,
    EB_KEY_J, EB_KEY_K, EB_KEY_L, EB_KEY_M, EB_KEY_N, EB_KEY_O, EB_KEY_P, EB_KEY_Q, EB_KEY_R,
    EB_KEY_S, EB_KEY_T, EB_KEY_U, EB_KEY_V, EB_KEY_W, EB_KEY_X, EB_KEY_Y, EB_KEY_Z,
    EB_KEY_1, EB_KEY_2, EB_KEY_3, EB_KEY_4, EB_KEY_5, EB_KEY_6, EB_KEY_7, EB_KEY_8, EB_KEY_9,
    EB_KEY_0,
    EB_KEY_RETURN, EB_KEY_ESCAPE, EB_KEY_BACKSPACE, EB_KEY_TAB, EB_KEY_SPACE,
    EB_KEY_MINUS, EB_KEY_EQUALS, EB_KEY_LEFT_BRACKET, EB_KEY_RIGHT_BRACKET, EB_KEY_BACKSLASH,
    EB_KEY_SEMICOLON = 51, EB_KEY_APOSTROPHE, EB_KEY_GRAVE, EB_KEY_COMMA, EB_KEY_PERIOD,
    EB_KEY_SLASH, EB_KEY_CAPS_LOCK,
    EB_KEY_F1, EB_KEY_F2, EB_KEY_F3, EB_KEY_F4, EB_KEY_F5, EB_KEY_F6, EB_KEY_F7, EB_KEY_F8,
    EB_KEY_F9, EB_KEY_F10, EB_KEY_F11, EB_KEY_F12,
    EB_KEY_PRINT_SCREEN, EB_KEY_SCROLL_LOCK, EB_KEY_PAUSE,
    EB_KEY_INSERT, EB_KEY_HOME, EB_KEY_PAGE_UP, EB_KEY_DELETE, EB_KEY_END, EB_KEY_PAGE_DOWN,
    EB_KEY_RIGHT, EB_KEY_LEFT, EB_KEY_DOWN, EB_KEY_UP,
    EB_KEY_LEFT_CTRL = 224, EB_KEY_LEFT_SHIFT, EB_KEY_LEFT_ALT, EB_KEY_LEFT_SUPER,
    EB_KEY_RIGHT_CTRL, EB_KEY_RIGHT_SHIFT, EB_KEY_RIGHT_ALT, EB_KEY_RIGHT_SUPER,
};

/// A gamepad's buttons. The four on its face are named by position, since their labels vary.
enum eb_gamepad_button {
    EB_GAMEPAD_SOUTH, EB_GAMEPAD_EAST, EB_GAMEPAD_WEST, EB_GAMEPAD_NORTH,
    EB_GAMEPAD_BACK, EB_GAMEPAD_GUIDE, EB_GAMEPAD_START,
    EB_GAMEPAD_LEFT_STICK, EB_GAMEPAD_RIGHT_STICK,
    EB_GAMEPAD_LEFT_SHOULDER, EB_GAMEPAD_RIGHT_SHOULDER,
    EB_GAMEPAD_DPAD_UP, EB_GAMEPAD_DPAD_DOWN, EB_GAMEPAD_DPAD_LEFT, EB_GAMEPAD_DPAD_RIGHT,
};

/// A gamepad's axes.
enum eb_gamepad_axis {
    EB_AXIS_LEFT_X, EB_AXIS_LEFT_Y, EB_AXIS_RIGHT_X, EB_AXIS_RIGHT_Y,
    EB_AXIS_LEFT_TRIGGER, EB_AXIS_RIGHT_TRIGGER,
};
// clang-format on

/// The bits of `modifiers`. Each stands for both keys of its pair.
enum eb_modifier {
    EB_MOD_SHIFT = 1,
    EB_MOD_CTRL = 2,
    EB_MOD_ALT = 4,
    EB_MOD_SUPER = 8, ///< The Windows or Command key.
    EB_MOD_CAPS_LOCK = 16,
    EB_MOD_NUM_LOCK = 32,
};

/// A mouse's buttons. Further ones count on from here.
enum eb_mouse_button {
    EB_MOUSE_LEFT = 1,
    EB_MOUSE_MIDDLE,
    EB_MOUSE_RIGHT,
    EB_MOUSE_BACK,
    EB_MOUSE_FORWARD,
};

/// The bit of a mouse button in `buttons`.
#define EB_MOUSE_BIT(button) ((uint32_t)1 << ((button) - 1))

/// The program is asked to end. If `forced`, the system may end it as soon as the observers return.
EB_EVENT(eb_on_quit, "eb.on_quit", (bool, forced));

/// The program is leaving the foreground, and may get no more frames. Pause and save now.
EB_EVENT(eb_on_suspended, "eb.on_suspended");

/// The program is interactive again.
EB_EVENT(eb_on_resumed, "eb.on_resumed");

/// The system is short of memory.
EB_EVENT(eb_on_low_memory, "eb.on_low_memory");

/// The user asks to close a window. It stays open until the host closes it.
EB_EVENT(eb_on_window_close_requested, "eb.on_window_close_requested", (uint32_t, window));

/// A window has a new size, in the units of mouse positions.
EB_EVENT(eb_on_window_resized, "eb.on_window_resized", (uint32_t, window), (int32_t, width),
         (int32_t, height));

/// A window has a new size in pixels, which is the size to draw at. It differs from the size in
/// units on some dense displays.
EB_EVENT(eb_on_window_pixels_changed, "eb.on_window_pixels_changed", (uint32_t, window),
         (int32_t, width), (int32_t, height));

/// Text and controls in this window should now be `scale` times as many pixels across as on an
/// ordinary display. It follows the user's settings, and does not convert the window's size to
/// pixels: at 200%, a window of 800 units has 800 pixels on X11 and 1,600 on macOS.
EB_EVENT(eb_on_window_scale_changed, "eb.on_window_scale_changed", (uint32_t, window),
         (float, scale, 1));

/// The keyboard now goes to this window.
EB_EVENT(eb_on_window_focus_gained, "eb.on_window_focus_gained", (uint32_t, window));

/// The keyboard no longer goes to this window.
EB_EVENT(eb_on_window_focus_lost, "eb.on_window_focus_lost", (uint32_t, window));

#define EB_DETAIL_KEY                                                                              \
    (uint32_t, key), (uint32_t, symbol), (uint32_t, modifiers), (bool, repeat),                    \
        (uint32_t, window), (uint64_t, time)

/// A key is pressed, or is held long enough to `repeat`. `key` is an eb_key. `symbol` is the
/// Unicode code point that shortcuts know the key by, unshifted, or zero if it is not printable. It
/// follows a Latin layout, but on another, such as Russian, a host may give the US layout's letter.
EB_EVENT(eb_on_key_down, "eb.on_key_down", EB_DETAIL_KEY);

/// A key is released. The fields are those of eb_on_key_down.
EB_EVENT(eb_on_key_up, "eb.on_key_up", EB_DETAIL_KEY);

/// The user has entered `text`, which is UTF-8 and lives as long as the delivery.
EB_EVENT(eb_on_text_input, "eb.on_text_input", (const char *, text, ""), (uint32_t, window),
         (uint64_t, time));

/// The mouse has moved by `dx` and `dy`, to `x` and `y` in the window. `buttons` has the
/// EB_MOUSE_BIT() of each one that is held. A `synthetic` event stands in for a finger or a pen.
EB_EVENT(eb_on_mouse_motion, "eb.on_mouse_motion", (float, x), (float, y), (float, dx), (float, dy),
         (uint32_t, buttons), (bool, synthetic), (uint32_t, window), (uint64_t, time));

#define EB_DETAIL_CLICK                                                                            \
    (float, x), (float, y), (uint32_t, button, EB_MOUSE_LEFT), (uint32_t, clicks, 1),              \
        (bool, synthetic), (uint32_t, window), (uint64_t, time)

/// A mouse `button` is pressed at `x` and `y`. `clicks` is 2 for a double click.
EB_EVENT(eb_on_mouse_down, "eb.on_mouse_down", EB_DETAIL_CLICK);

/// A mouse button is released. The fields are those of eb_on_mouse_down.
EB_EVENT(eb_on_mouse_up, "eb.on_mouse_up", EB_DETAIL_CLICK);

/// The wheel scrolls `dx` notches to the right and `dy` notches up, with the mouse at `x` and `y`.
/// If the user's settings reverse scrolling, both are reversed already and `flipped` is set.
EB_EVENT(eb_on_mouse_wheel, "eb.on_mouse_wheel", (float, x), (float, y), (float, dx), (float, dy),
         (bool, flipped), (uint32_t, window), (uint64_t, time));

#define EB_DETAIL_FINGER                                                                           \
    (uint64_t, finger), (float, x), (float, y), (float, dx), (float, dy), (float, pressure, 1),    \
        (bool, synthetic), (uint64_t, device), (uint32_t, window), (uint64_t, time)

/// A `finger` touches a `device`. `x`, `y`, `dx` and `dy` are fractions of the window's size, and
/// `pressure` runs from 0 to 1. A `synthetic` event stands in for a mouse or a pen.
EB_EVENT(eb_on_finger_down, "eb.on_finger_down", EB_DETAIL_FINGER);

/// A finger lifts. The fields are those of eb_on_finger_down.
EB_EVENT(eb_on_finger_up, "eb.on_finger_up", EB_DETAIL_FINGER);

/// A finger moves. The fields are those of eb_on_finger_down.
EB_EVENT(eb_on_finger_motion, "eb.on_finger_motion", EB_DETAIL_FINGER);

/// The system has taken a touch away, and no eb_on_finger_up follows.
EB_EVENT(eb_on_finger_cancelled, "eb.on_finger_cancelled", EB_DETAIL_FINGER);

/// A gamepad is connected.
EB_EVENT(eb_on_gamepad_added, "eb.on_gamepad_added", (uint32_t, gamepad));

/// A gamepad is gone.
EB_EVENT(eb_on_gamepad_removed, "eb.on_gamepad_removed", (uint32_t, gamepad));

/// An eb_gamepad_button is pressed.
EB_EVENT(eb_on_gamepad_button_down, "eb.on_gamepad_button_down", (uint32_t, gamepad),
         (uint32_t, button), (uint64_t, time));

/// An eb_gamepad_button is released.
EB_EVENT(eb_on_gamepad_button_up, "eb.on_gamepad_button_up", (uint32_t, gamepad),
         (uint32_t, button), (uint64_t, time));

/// An eb_gamepad_axis has a new `value`: -1 to 1 for a stick, 0 to 1 for a trigger. No dead zone
/// has been applied.
EB_EVENT(eb_on_gamepad_axis, "eb.on_gamepad_axis", (uint32_t, gamepad), (uint32_t, axis),
         (float, value), (uint64_t, time));

/// Makes all of these known by name, for scripts and data, and says whether it could. C code needs
/// no declaration. An observer may call this.
static inline bool eb_declare_platform_events(eb_bus *bus) {
    const eb_type *const types[] = {
        eb_type_of(eb_on_quit),
        eb_type_of(eb_on_suspended),
        eb_type_of(eb_on_resumed),
        eb_type_of(eb_on_low_memory),
        eb_type_of(eb_on_window_close_requested),
        eb_type_of(eb_on_window_resized),
        eb_type_of(eb_on_window_pixels_changed),
        eb_type_of(eb_on_window_scale_changed),
        eb_type_of(eb_on_window_focus_gained),
        eb_type_of(eb_on_window_focus_lost),
        eb_type_of(eb_on_key_down),
        eb_type_of(eb_on_key_up),
        eb_type_of(eb_on_text_input),
        eb_type_of(eb_on_mouse_motion),
        eb_type_of(eb_on_mouse_down),
        eb_type_of(eb_on_mouse_up),
        eb_type_of(eb_on_mouse_wheel),
        eb_type_of(eb_on_finger_down),
        eb_type_of(eb_on_finger_up),
        eb_type_of(eb_on_finger_motion),
        eb_type_of(eb_on_finger_cancelled),
        eb_type_of(eb_on_gamepad_added),
        eb_type_of(eb_on_gamepad_removed),
        eb_type_of(eb_on_gamepad_button_down),
        eb_type_of(eb_on_gamepad_button_up),
        eb_type_of(eb_on_gamepad_axis),
    };
    bool declared = true;
    for (size_t i = 0; declared && i < sizeof types / sizeof(const eb_type *); i++) {
        declared = eb_declare(bus, types[i]) != NULL;
    }
    return declared;
}

#endif

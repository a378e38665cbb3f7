/// @file
/// Describing a row in C++.
#ifndef EVENTBUS_WIRES_ROW_HPP
#define EVENTBUS_WIRES_ROW_HPP

#include <eventbus/wires/action.h>
#include <eventbus/wires/row.h>
#include <eventbus/wires/value.hpp>

namespace eb {

/// One row, as a chain that borrows its strings: `eb::Wire("click", "game.award").arg("15")`.
class Wire {
public:
    /// On the event of this name, run the action of that name.
    Wire(const char *event, const char *action) noexcept {
        row_.event = event;
        row_.action = action;
    }

    /// The name of the entity to act on. Default: the entity that has the row.
    Wire &target(const char *name) noexcept { return row_.target = name, *this; }
    /// The input as one string, such as "tabs:settings".
    Wire &arg(const char *text) noexcept { return row_.arg = text, *this; }
    /// The name of a condition that must hold.
    Wire &guard(const char *condition) noexcept { return row_.guard = condition, *this; }
    /// Run at most once each time that play mode is entered.
    Wire &once(bool only = true) noexcept { return row_.once = only, *this; }
    /// Keep the row, but never run it.
    Wire &disabled(bool off = true) noexcept { return row_.disabled = off, *this; }
    /// Adds to the input by name, in place of arg().
    Wire &param(const char *name, Value value) noexcept {
        if (row_.param_count++ < EB_MAX_PARAMS) { // Wires::add() refuses more.
            params_[row_.param_count - 1] = Pair(name, value);
        }
        return *this;
    }

private:
    friend class Wires;
    eb_wire row_{};
    eb_pair params_[EB_MAX_PARAMS]{};
};

} // namespace eb

#endif

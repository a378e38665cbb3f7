/// @file
/// Values and blackboards in C++.
#ifndef EVENTBUS_WIRES_VALUE_HPP
#define EVENTBUS_WIRES_VALUE_HPP

#include <eventbus/wires/blackboard.h>
#include <eventbus/wires/pair.h>

#include <string>
#include <type_traits>

namespace eb {

/// An eb_value that a bool, a number, a string, a vector or a colour converts to. It borrows its
/// string.
struct Value : eb_value {
    /// EB_VALUE_NONE.
    Value() noexcept : eb_value{} {}
    /// A value that C made.
    Value(const eb_value &value) noexcept : eb_value(value) {}
    /// A bool or a number.
    template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
    Value(Number value) noexcept : eb_value{} {
        if constexpr (std::is_same_v<Number, bool>) {
            kind = EB_VALUE_BOOL, boolean = value;
        } else if constexpr (std::is_floating_point_v<Number>) {
            kind = EB_VALUE_NUMBER, number = static_cast<double>(value);
        } else if constexpr (std::is_signed_v<Number>) {
            kind = EB_VALUE_INT, integer = static_cast<int64_t>(value);
        } else {
            kind = EB_VALUE_UINT, natural = value;
        }
    }
    /// A string. Null gives EB_VALUE_NONE.
    Value(const char *text) noexcept : eb_value(eb_string(text)) {}
    /// A string.
    Value(const std::string &text) noexcept : Value(text.c_str()) {}
    /// A vector.
    Value(eb_vec3 value) noexcept : eb_value{} { kind = EB_KIND_VEC3, vec3 = value; }
    /// A colour.
    Value(eb_color value) noexcept : eb_value{} { kind = EB_KIND_COLOR, color = value; }

    /// Any kind of number, a bool as 0 or 1, and otherwise `fallback`.
    double number_or(double fallback) const noexcept { return eb_number_or(*this, fallback); }
    /// The string, if that is what it holds, and otherwise `fallback`.
    const char *string_or(const char *fallback) const noexcept {
        return kind == EB_VALUE_STRING ? string : fallback;
    }
    /// See eb_is_truthy().
    bool is_truthy() const noexcept { return eb_is_truthy(*this); }
};

/// A value and its name, written as `{"gold", 12}`. It borrows its strings.
struct Pair : eb_pair {
    /// Names a value.
    Pair(const char *key, Value given) noexcept : eb_pair{} { name = key, value = given; }
};

/// Names one entity's values and pending triggers, and owns nothing. Use it only while the bus
/// lives. See eb_blackboard.
class Blackboard {
public:
    /// Wraps a C handle.
    explicit Blackboard(eb_blackboard board) noexcept : board_(board) {}

    /// The key's value, or EB_VALUE_NONE. See eb_blackboard_get().
    Value get(const char *key) const noexcept { return eb_blackboard_get(board_, key); }
    /// Sets a key, and copies a string.
    eb_status set(const char *key, Value value) const noexcept {
        return eb_blackboard_set(board_, key, value);
    }
    /// Makes a trigger pending.
    eb_status fire(const char *trigger) const noexcept {
        return eb_blackboard_fire(board_, trigger);
    }
    /// Whether the trigger is pending.
    bool is_fired(const char *trigger) const noexcept {
        return eb_blackboard_is_fired(board_, trigger);
    }
    /// Takes a trigger, and says whether it was pending.
    bool consume(const char *trigger) const noexcept {
        return eb_blackboard_consume(board_, trigger);
    }

private:
    eb_blackboard board_;
};

} // namespace eb

#endif

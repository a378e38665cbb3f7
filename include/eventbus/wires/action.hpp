/// @file
/// Describing an action, and what it is told, in C++.
#ifndef EVENTBUS_WIRES_ACTION_HPP
#define EVENTBUS_WIRES_ACTION_HPP

#include <eventbus/event.hpp>
#include <eventbus/wires/action.h>
#include <eventbus/wires/events.h>
#include <eventbus/wires/value.hpp>

namespace eb {

/// An action's name and parameters, as a chain that borrows its strings:
/// `eb::Action("game.award").required("amount", EB_PARAM_NUMBER)`. A name alone converts to one.
class Action {
public:
    /// An action that has no parameters yet.
    Action(const char *name) noexcept { action_.name = name; }

    /// One line for an editor's palette.
    Action &description(const char *line) noexcept { return action_.description = line, *this; }
    /// What parts the values in a row's `arg`. Default: a colon.
    Action &separator(char mark) noexcept { return action_.separator = mark, *this; }
    /// Adds a parameter that a row may leave out.
    Action &param(const char *name, eb_param_type type = EB_PARAM_STRING) noexcept {
        return add(name, type, false);
    }
    /// Adds a parameter without which the action does not run.
    Action &required(const char *name, eb_param_type type = EB_PARAM_STRING) noexcept {
        return add(name, type, true);
    }
    /// Adds any parameter, such as an EB_PARAM_ENUM with its options.
    Action &param(const eb_param &described) noexcept {
        if (action_.param_count++ < EB_MAX_PARAMS) { // The registry refuses more.
            params_[action_.param_count - 1] = described;
        }
        return *this;
    }

    /// The C description, which points into this one and has no function yet.
    eb_action get() const noexcept {
        eb_action action = action_;
        action.params = params_;
        return action;
    }

private:
    Action &add(const char *name, eb_param_type type, bool needed) noexcept {
        eb_param described{};
        described.name = name;
        described.type = type;
        described.required = needed;
        return param(described);
    }

    eb_action action_{};
    eb_param params_[EB_MAX_PARAMS]{};
};

/// The optional argument of an action or a condition. It is valid until that returns.
class Call {
public:
    /// Wraps the context of a C callback.
    explicit Call(const eb_action_context *ctx) noexcept : ctx_(ctx) {}

    /// The target.
    eb_address entity() const noexcept { return ctx_->entity; }
    /// The entity that carries the row or the state machine.
    eb_address source() const noexcept { return ctx_->source; }
    /// The target's blackboard.
    Blackboard blackboard() const noexcept { return Blackboard(ctx_->blackboard); }
    /// The length of a state machine's tick. Zero in a row.
    double seconds() const noexcept { return ctx_->seconds; }
    /// An action's input as one string, or null if it has none.
    const char *arg() const noexcept { return ctx_->arg; }
    /// The value of a parameter that the action declared, counting from 0. It is EB_VALUE_NONE if
    /// the row leaves it out, and in a condition.
    Value param(size_t index) const noexcept {
        return ctx_->params != nullptr ? Value(ctx_->params[index]) : Value();
    }
    /// The event that the row heard, if it is a T, and otherwise null.
    template <class T>
    T *event() const noexcept {
        const bool fits = ctx_->delivery != nullptr &&
                          detail::is_same_type(eb_peek_event_type(ctx_->delivery),
                                               detail::describe<std::remove_const_t<T>>());
        return fits ? static_cast<T *>(ctx_->event) : nullptr;
    }
    /// A field of any event that the row heard, or one of its named values, or EB_VALUE_NONE.
    Value value(const char *name) const noexcept {
        return eb_event_value(ctx_->delivery, ctx_->event, name);
    }
    /// Ends the delivery that the row heard. In a state machine it does nothing.
    void stop() const noexcept {
        if (ctx_->delivery != nullptr) {
            eb_stop(ctx_->delivery);
        }
    }
    /// Logs a warning that names the row or the hook, once for each.
    void warn(const char *text) const noexcept { eb_action_warn(ctx_, "%s", text); }
    /// The bus. `eb::Bus(call.bus())` borrows it.
    eb_bus *bus() const noexcept { return ctx_->bus; }
    /// The C context. Its `user` belongs to this header.
    const eb_action_context *get() const noexcept { return ctx_; }

private:
    const eb_action_context *ctx_;
};

} // namespace eb

#endif

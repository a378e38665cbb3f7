/// @file
/// The standard events, and events by name, in C++. A handler's exception comes out of each sender.
#ifndef EVENTBUS_WIRES_EVENTS_HPP
#define EVENTBUS_WIRES_EVENTS_HPP

#include <eventbus/bus.hpp>
#include <eventbus/wires/events.h>
#include <eventbus/wires/value.hpp>

#include <initializer_list>

namespace eb {

/// Bubbles a copy of a user interface's event: `eb::emit_ui(bus, button, eb_on_click{4, 9})`.
template <class T>
eb_status emit_ui(Bus &bus, eb_address entity, T event) {
    return bus.bubble(entity, event);
}

/// See eb_emit_collision_enter().
inline eb_status emit_collision_enter(Bus &bus, eb_address a, eb_address b) {
    return detail::relay(bus.get(), [&] { return eb_emit_collision_enter(bus.get(), a, b); });
}

/// See eb_emit_collision_exit().
inline eb_status emit_collision_exit(Bus &bus, eb_address a, eb_address b) {
    return detail::relay(bus.get(), [&] { return eb_emit_collision_exit(bus.get(), a, b); });
}

/// See eb_emit_collision_hit().
inline eb_status emit_collision_hit(Bus &bus, eb_address a, eb_address b, float speed) {
    return detail::relay(bus.get(), [&] { return eb_emit_collision_hit(bus.get(), a, b, speed); });
}

/// See eb_emit_trigger_enter().
inline eb_status emit_trigger_enter(Bus &bus, eb_address sensor, eb_address visitor) {
    return detail::relay(bus.get(),
                         [&] { return eb_emit_trigger_enter(bus.get(), sensor, visitor); });
}

/// See eb_emit_trigger_exit().
inline eb_status emit_trigger_exit(Bus &bus, eb_address sensor, eb_address visitor) {
    return detail::relay(bus.get(),
                         [&] { return eb_emit_trigger_exit(bus.get(), sensor, visitor); });
}

/// Emits any name: `eb::emit_named(bus, chest, "game.Looted", {{"gold", 12}})`. See
/// eb_emit_named().
inline eb_status emit_named(Bus &bus, eb_address address, const char *name,
                            std::initializer_list<Pair> values = {}) {
    static_assert(sizeof(Pair) == sizeof(eb_pair));
    return detail::relay(bus.get(), [&] {
        return eb_emit_named(bus.get(), address, name, values.begin(), values.size());
    });
}

/// What a handler of on_named() takes. It is valid until the handler returns.
class Named : public Context {
public:
    /// Wraps the arguments of a C callback.
    Named(const void *event, eb_context *ctx) noexcept : Context(ctx), event_(event) {}

    /// A field of the event, or one of the values that were sent with its name, or EB_VALUE_NONE.
    Value value(const char *name) const noexcept { return eb_event_value(get(), event_, name); }

private:
    const void *event_;
};

/// As Bus::on(), for whichever event has this name. The handler takes `(eb::Named)` or nothing.
template <class G>
Subscription on_named(Bus &bus, eb_address address, const char *name, G &&handler,
                      const Options &options = {}) {
    using F = std::decay_t<G>;
    const eb_raw_callback hear = [](void *event, eb_context *ctx) {
        detail::contain(
            ctx, [&] { static_cast<void>(detail::call_with<F>(ctx->user, Named(event, ctx))); });
    };
    const eb_raw_callback callback = detail::is_null<F>(handler) ? nullptr : hear;
    const eb_observer observer =
        detail::add_observer(bus.get(), address, name, std::forward<G>(handler), options.get(),
                             [&](const eb_observer_options *kept) {
                                 return eb_observe_name(bus.get(), address, name, callback, kept);
                             });
    return observer.id != 0 ? Subscription(eb_subscription_adopt(bus.get(), observer))
                            : Subscription();
}

} // namespace eb

#endif

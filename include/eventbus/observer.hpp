/// @file
/// What goes with a handler: its context, its options and its owner.
#ifndef EVENTBUS_OBSERVER_HPP
#define EVENTBUS_OBSERVER_HPP

#include <eventbus/detail/closures.hpp>
#include <eventbus/timer.h>

namespace eb {

/// A handler that calls a member function: `eb::bind<&Shield::absorb>(this)`. Unlike a lambda with
/// captures, it takes no memory. The object must outlive the observer.
template <auto method, class Object>
detail::Bound<method, Object> bind(Object *object) noexcept {
    static_assert(std::is_member_function_pointer_v<decltype(method)>,
                  "bind takes a member function, as in bind<&Class::method>(object)");
    return {object};
}

/// A handler's optional second argument. It is valid until the handler returns.
class Context {
public:
    /// Wraps the context of a C callback.
    explicit Context(eb_context *ctx) noexcept : ctx_(ctx) {}

    /// Where the event is now. While it bubbles, this is the ancestor.
    eb_address address() const noexcept { return ctx_->address; }
    /// Where the event was sent.
    eb_address target() const noexcept { return ctx_->target; }
    /// The bus that delivers. `eb::Bus(ctx.bus())` borrows it.
    eb_bus *bus() const noexcept { return ctx_->bus; }
    /// See eb_stop().
    void stop() const noexcept { eb_stop(ctx_); }
    /// See eb_stop_bubbling().
    void stop_bubbling() const noexcept { eb_stop_bubbling(ctx_); }
    /// The observer that is being called. See eb_current_observer().
    eb_observer observer() const noexcept { return eb_current_observer(ctx_); }
    /// The timer that sent the event, how late it is, and how many firings a stall skipped.
    eb_firing firing() const noexcept { return eb_event_firing(ctx_); }
    /// The C context. Its `user` belongs to this header.
    eb_context *get() const noexcept { return ctx_; }

private:
    eb_context *ctx_;
};

/// The options of an observer, as a chain: `eb::Options().priority(10).once()`.
class Options {
public:
    /// A name that is unique at this type and address. The registration copies it.
    Options &id(const char *name) noexcept { return options_.id = name, *this; }
    /// The observer goes when this entity despawns, wherever it listens.
    Options &owner(eb_address entity) noexcept { return options_.owner = entity, *this; }
    /// Higher runs first.
    Options &priority(int rank) noexcept { return options_.priority = rank, *this; }
    /// The observer is removed just before its first call.
    Options &once(bool only = true) noexcept { return options_.once = only, *this; }
    /// The observer at once hears what Bus::retain() has kept. If that is its last call, as with
    /// once(), its handle is empty.
    Options &catch_up(bool late = true) noexcept { return options_.catch_up = late, *this; }

    /// The C options.
    const eb_observer_options &get() const noexcept { return options_; }

private:
    eb_observer_options options_{};
};

/// Owns one observer, and removes it when it is destroyed. It may outlive the bus, and its own
/// handler may reset or destroy it.
class [[nodiscard]] Subscription {
public:
    /// An empty one.
    Subscription() noexcept = default;
    /// Takes over a subscription that C made.
    explicit Subscription(eb_subscription owned) noexcept : owned_(owned) {}
    /// Leaves `other` empty.
    Subscription(Subscription &&other) noexcept : owned_(std::exchange(other.owned_, {})) {}
    /// Removes the observer that this one had, and leaves `other` empty.
    Subscription &operator=(Subscription &&other) noexcept {
        const Subscription old(std::exchange(owned_, std::exchange(other.owned_, {})));
        return *this;
    }
    ~Subscription() { reset(); }

    /// Removes the observer, if it is still there, and empties the subscription.
    void reset() noexcept {
        if (owned_.bus != nullptr) {
            // The handler's captures may own this subscription, or the bus.
            eb_subscription old = std::exchange(owned_, {});
            eb_unobserve(old.bus, old.observer);
            eb_bus_collect(old.bus);
            eb_subscription_release(&old);
        }
    }
    /// Empties the subscription but keeps the observer registered, and returns it.
    eb_observer release() noexcept { return eb_subscription_release(&owned_); }
    /// Has deliveries skip the observer, or hear it again. It keeps its place. See eb_mute().
    eb_status mute(bool muted = true) const noexcept {
        return *this ? eb_mute(owned_.bus, owned_.observer, muted) : EB_ERR_NOT_FOUND;
    }
    /// Whether the observer is still registered.
    explicit operator bool() const noexcept { return eb_is_observing(owned_.bus, owned_.observer); }

private:
    eb_subscription owned_{};
};

} // namespace eb

#endif

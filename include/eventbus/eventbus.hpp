/// @file
/// libeventbus for C++17: lambdas as observers, any movable type as an event, and RAII.
///
///     struct Chat { std::string text; };
///     EB_CPP_EVENT(Chat, "game.Chat");
///
///     eb::Bus bus;
///     eb::Subscription sub = bus.on<Chat>([&](const Chat &chat) { log.push_back(chat.text); });
///     bus.emit(Chat{"hi"});
///
/// Each call is the C call that it names, with that call's rules on threads, observers and errors.
/// A failure is a negative status or an empty handle, and a line in the bus's log. The only
/// exceptions that come out are those of your own code: the first one that a callback throws is
/// thrown again by the call that ran it. If that call was not made from C++, it is logged.
#ifndef EVENTBUS_EVENTBUS_HPP
#define EVENTBUS_EVENTBUS_HPP

#include <eventbus/detail/closures.hpp>
#include <eventbus/detail/senders.hpp>
#include <eventbus/eventbus.h>

/// `EB_CPP_EVENT(Type, "name", (type, member), ...)` makes an event of a C++ type that can be
/// moved or copied. Write it at file scope or in the type's namespace. The members are optional:
/// list those that scripts and tools may see, and the `const char *` ones that a trivially copyable
/// type needs copied. An EB_EVENT or EB_ADOPT type is an event in C++ already.
#define EB_CPP_EVENT(Type, ...) EB_DETAIL_CPP_EVENT(Type, __VA_ARGS__)

/// The C++ API.
namespace eb {

/// The descriptor of an event type, for the C functions that take one. Any thread.
template <class T>
const eb_type *type_of() noexcept {
    return detail::describe_copying<T>();
}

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

private:
    friend class Bus;
    eb_observer_options options_{};
};

/// The options of a timer or a watcher, as a chain: `eb::Schedule().owner(door).repeat()`.
class Schedule {
public:
    /// The timer or watcher goes when this entity despawns.
    Schedule &owner(eb_address entity) noexcept { return owner_ = entity, *this; }
    /// A timer fires at every multiple of its delay, and a watcher at every change to true.
    Schedule &repeat(bool again = true) noexcept { return repeat_ = again, *this; }

private:
    friend class Bus;
    eb_address owner_ = EB_WORLD;
    bool repeat_ = false;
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
            eb_subscription_reset(&owned_);
        }
    }
    /// Empties the subscription but keeps the observer registered, and returns it.
    eb_observer release() noexcept { return eb_subscription_release(&owned_); }
    /// Whether the observer is still registered.
    explicit operator bool() const noexcept { return eb_is_observing(owned_.bus, owned_.observer); }

private:
    eb_subscription owned_{};
};

/// A bus, owned or borrowed. It can be moved, which leaves observers and subscriptions as they are.
/// A call that takes no address means EB_WORLD.
class Bus {
public:
    /// Makes a bus. If there is no memory this one is false, and refuses every call.
    Bus() noexcept : bus_(eb_bus_create(nullptr)), owned_(true) {}
    /// Makes a bus from a description. Its hooks must not throw.
    explicit Bus(const eb_bus_desc &desc) noexcept : bus_(eb_bus_create(&desc)), owned_(true) {}
    /// Borrows a bus that something else destroys.
    explicit Bus(eb_bus *borrowed) noexcept : bus_(borrowed), owned_(false) {}
    /// Leaves `other` with no bus.
    Bus(Bus &&other) noexcept : bus_(std::exchange(other.bus_, nullptr)), owned_(other.owned_) {}
    /// Destroys the bus that this one owned, and leaves `other` with none.
    Bus &operator=(Bus &&other) noexcept {
        Bus old(std::move(other));
        std::swap(bus_, old.bus_);
        std::swap(owned_, old.owned_);
        return *this;
    }
    /// Destroys an owned bus, so that one must not end inside its own callbacks.
    ~Bus() {
        if (owned_) {
            eb_bus_destroy(bus_);
        }
    }

    /// The C bus, for every call that has no member here.
    eb_bus *get() const noexcept { return bus_; }
    /// Whether there is a bus.
    explicit operator bool() const noexcept { return bus_ != nullptr; }

    /// Has `handler` called for each T at `address` while the subscription lives. It takes
    /// `(T &, eb::Context)`, `(T &)` or nothing, and borrows the event for the call. The bus keeps
    /// the handler until it is removed and its last call has returned.
    template <class T, class F>
    Subscription on(eb_address address, F &&handler, const Options &options = {}) {
        const eb_observer observer = observe<T>(address, std::forward<F>(handler), options);
        return Subscription(eb_subscription_adopt(bus_, observer));
    }
    /// on() at EB_WORLD.
    template <class T, class F>
    Subscription on(F &&handler, const Options &options = {}) {
        return on<T>(EB_WORLD, std::forward<F>(handler), options);
    }
    /// As on(), for an observer that lasts until its entity or its owner despawns. See
    /// eb_observe().
    template <class T, class F>
    eb_observer observe(eb_address address, F &&handler, const Options &options = {}) {
        return detail::observe<T, Context>(bus_, address, std::forward<F>(handler),
                                           options.options_);
    }
    /// See eb_unobserve().
    bool unobserve(eb_observer observer) noexcept { return eb_unobserve(bus_, observer); }
    /// Removes the observer that has this id, and says whether there was one.
    template <class T>
    bool stop_observing(eb_address address, const char *id) noexcept {
        return eb_stop_observing_id_raw(bus_, address, detail::describe<T>(), id) != 0;
    }
    /// See eb_has_observers().
    template <class T>
    bool has_observers(eb_address address = EB_WORLD) const noexcept {
        return eb_has_observers_raw(bus_, address, detail::describe<T>());
    }

    /// Delivers a copy of the event now. If nothing observes it, no copy is made.
    template <class T>
    EB_DETAIL_FLAT eb_status emit(eb_address address, const T &event) {
        return detail::deliver<T>(bus_, address, event);
    }
    /// Delivers a temporary now, where it stands.
    template <class T, class = detail::IfRvalue<T>>
    EB_DETAIL_FLAT eb_status emit(eb_address address, T &&event) {
        return detail::deliver<detail::Temporary<T>>(bus_, address, event);
    }
    /// emit() at EB_WORLD.
    template <class T>
    EB_DETAIL_FLAT eb_status emit(const T &event) {
        return emit(EB_WORLD, event);
    }
    /// emit() at EB_WORLD.
    template <class T, class = detail::IfRvalue<T>>
    EB_DETAIL_FLAT eb_status emit(T &&event) {
        return emit(EB_WORLD, std::forward<T>(event));
    }
    /// Delivers the caller's own instance, which keeps what the observers write.
    template <class T>
    EB_DETAIL_FLAT eb_status deliver(eb_address address, T &event) {
        return detail::deliver<T &>(bus_, address, event);
    }
    /// deliver() at the target, at each of its ancestors, and at EB_WORLD. See eb_bubble().
    template <class T>
    eb_status bubble(eb_address target, T &&event) {
        static_assert(!std::is_const_v<std::remove_reference_t<T>>,
                      "observers may write to the event: bubble a copy of a constant");
        const eb_type *type = detail::describe<std::decay_t<T>>();
        void *instance = std::addressof(event);
        return detail::relay(bus_, [&] { return eb_bubble_raw(bus_, target, type, instance); });
    }
    /// One emit() of a trivially copyable event per address. See eb_emit_each().
    template <class T>
    eb_status emit_each(const eb_address *addresses, size_t count, const T &event) {
        static_assert(detail::is_plain<T>, "emit_each copies bytes: call emit() in a loop");
        return detail::relay(bus_, [&] {
            return eb_emit_each_raw(bus_, addresses, count, detail::describe<T>(),
                                    std::addressof(event));
        });
    }

    /// Stores a copy of the event until the next dispatch. A copy that throws is EB_ERR_MEMORY.
    template <class T>
    EB_DETAIL_FLAT eb_status enqueue(eb_address address, const T &event) noexcept {
        return detail::enqueue_copying(bus_, address, event);
    }
    /// Moves the event into the queue. On an error it is left as it was.
    template <class T, class = detail::IfRvalue<T>>
    EB_DETAIL_FLAT eb_status enqueue(eb_address address, T &&event) noexcept {
        return detail::enqueue_moving(bus_, address, event);
    }
    /// enqueue() at EB_WORLD.
    template <class T>
    EB_DETAIL_FLAT eb_status enqueue(const T &event) noexcept {
        return enqueue(EB_WORLD, event);
    }
    /// enqueue() at EB_WORLD.
    template <class T, class = detail::IfRvalue<T>>
    EB_DETAIL_FLAT eb_status enqueue(T &&event) noexcept {
        return enqueue(EB_WORLD, std::forward<T>(event));
    }
    /// Stores a copy, in place of one that it stored before. See eb_enqueue_latest().
    template <class T>
    eb_status enqueue_latest(eb_address address, const T &event) noexcept {
        return eb_enqueue_latest_raw(bus_, address, detail::copied<T>(), std::addressof(event));
    }
    /// Stores a copy, and queues it after a delay. See eb_enqueue_after().
    template <class T>
    eb_timer enqueue_after(double seconds, eb_address address, const T &event,
                           const Schedule &schedule = {}) noexcept {
        eb_timer_options options = {};
        options.owner = schedule.owner_;
        options.repeat = schedule.repeat_;
        return eb_enqueue_after_raw(bus_, seconds, address, detail::copied<T>(),
                                    std::addressof(event), &options);
    }
    /// See eb_cancel().
    bool cancel(eb_timer timer) noexcept { return eb_cancel(bus_, timer); }

    /// Has `callback()` called at the first update at which `predicate()` holds. See eb_watch().
    template <class Predicate, class Callback>
    eb_watcher watch(Predicate predicate, Callback callback, const Schedule &schedule = {}) {
        return detail::watch<Predicate, Callback>(
            bus_, {std::move(predicate), std::move(callback)},
            {nullptr, schedule.owner_, nullptr, schedule.repeat_, 0});
    }
    /// See eb_unwatch().
    bool unwatch(eb_watcher watcher) noexcept { return eb_unwatch(bus_, watcher); }

    /// Delivers what is queued now, up to `budget` events. An exception ends one delivery, and
    /// comes out when the pass is over. See eb_dispatch_queued().
    eb_status dispatch_queued(size_t budget = SIZE_MAX) {
        return detail::relay(bus_, [&] { return eb_dispatch_some(bus_, budget); });
    }
    /// A frame's deferred work. An exception comes out when it is all done. See eb_update().
    eb_status update(double seconds) {
        return detail::relay(bus_, [&] { return eb_update(bus_, seconds); });
    }
    /// See eb_spawn().
    eb_status spawn(eb_address entity) {
        return detail::relay(bus_, [&] { return eb_spawn(bus_, entity); });
    }
    /// The entity is removed even if a handler throws. See eb_despawn().
    eb_status despawn(eb_address entity) {
        return detail::relay(bus_, [&] { return eb_despawn(bus_, entity); });
    }

    /// Makes T known by name to scripts and data, and says whether it could. See eb_declare().
    template <class T>
    bool declare() noexcept {
        return eb_declare(bus_, type_of<T>()) != nullptr;
    }
    /// See eb_clear_entities().
    void clear_entities() noexcept { eb_clear_entities(bus_); }
    /// Drops every observer, queued event, timer and watcher. See eb_bus_clear().
    void clear() noexcept { eb_bus_clear(bus_); }

private:
    eb_bus *bus_;
    bool owned_;
};

/// Posts a copy of the event from any thread, on which its copy constructor runs. See eb_post().
template <class T>
eb_status post(eb_inbox *inbox, eb_address address, const T &event) noexcept {
    return eb_post_raw(inbox, address, detail::copied<T>(), std::addressof(event));
}

} // namespace eb

#endif

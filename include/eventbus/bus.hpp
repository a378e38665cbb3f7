/// @file
/// The bus in C++: observing, sending, timers, entities and the frame.
#ifndef EVENTBUS_BUS_HPP
#define EVENTBUS_BUS_HPP

#include <eventbus/detail/senders.hpp>
#include <eventbus/eventbus.h>
#include <eventbus/observer.hpp>
#include <eventbus/timer.hpp>

namespace eb {

/// A bus, owned or borrowed. It can be moved, which leaves observers and subscriptions as they are.
/// A call that takes no address means EB_WORLD.
class Bus {
public:
    /// Makes a bus. If there is no memory this one is false, and refuses every call.
    EB_DETAIL_FLAT Bus() noexcept : bus_(eb_bus_create(nullptr)), owned_(true) {}
    /// Makes a bus from a description. An exception from one of its hooks ends the program.
    EB_DETAIL_FLAT explicit Bus(const eb_bus_desc &desc) noexcept
        : bus_(eb_bus_create(&desc)), owned_(true) {}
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
    /// Destroys an owned bus. Inside one of its callbacks no other runs afterwards, and the
    /// outermost call frees the bus as it returns. See eb_bus_destroy_later().
    ~Bus() {
        if (owned_) {
            eb_bus_destroy_later(bus_);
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
        return observer.id != 0 ? Subscription(eb_subscription_adopt(bus_, observer))
                                : Subscription();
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
        return detail::observe<T, Context>(bus_, address, std::forward<F>(handler), options.get());
    }
    /// See eb_unobserve().
    bool unobserve(eb_observer observer) noexcept {
        return detail::collecting(bus_, [&] { return eb_unobserve(bus_, observer); });
    }
    /// Has deliveries skip an observer, or hear it again. It keeps its place. See eb_mute().
    eb_status mute(eb_observer observer, bool muted = true) noexcept {
        return eb_mute(bus_, observer, muted);
    }
    /// Removes the observer that has this id, and says whether there was one.
    template <class T>
    bool stop_observing(eb_address address, const char *id) noexcept {
        return detail::collecting(bus_, [&] {
            return eb_stop_observing_id_raw(bus_, address, detail::describe<T>(), id) != 0;
        });
    }
    /// See eb_has_observers().
    template <class T>
    bool has_observers(eb_address address = EB_WORLD) const noexcept {
        return eb_has_observers_raw(bus_, address, detail::describe<T>());
    }

    /// Delivers a copy of the event now. Every call that copies or moves an event refuses one
    /// whose class is derived from T, with EB_ERR_ARGUMENT, if T has virtual functions.
    template <class T>
    EB_DETAIL_FLAT eb_status emit(eb_address address, const T &event) {
        return detail::emit_copying(bus_, address, event);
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
        return detail::store(bus_, address, event, [&] {
            return eb_enqueue_latest_raw(bus_, address, detail::copied<T>(), std::addressof(event));
        });
    }
    /// One enqueue() for each of `count` events, or after an error none. With null for `targets`,
    /// all go to EB_WORLD. See eb_enqueue_many().
    template <class T>
    eb_status enqueue_many(const eb_address *targets, size_t count, const T *events) noexcept {
        if (count != 0 && events != nullptr && detail::is_sliced(*events)) {
            return detail::refuse_slice(bus_, EB_WORLD, detail::describe<T>());
        }
        return eb_enqueue_many_raw(bus_, targets, count, detail::copied<T>(), events);
    }

    /// Keeps a copy for the observers that catch up, and emits the event. See eb_retain().
    template <class T>
    eb_status retain(eb_address address, const T &event) {
        const eb_type *type = detail::copied<T>();
        return detail::store(bus_, address, event, [&] {
            return detail::relay(
                bus_, [&] { return eb_retain_raw(bus_, address, type, std::addressof(event)); });
        });
    }
    /// retain() at EB_WORLD.
    template <class T>
    eb_status retain(const T &event) {
        return retain(EB_WORLD, event);
    }
    /// The copy that retain() keeps, or null. It lasts until it is replaced or goes.
    template <class T>
    const T *retained(eb_address address = EB_WORLD) const noexcept {
        return static_cast<const T *>(eb_retained_raw(bus_, address, detail::describe<T>()));
    }
    /// Drops that copy, and says whether there was one.
    template <class T>
    bool drop_retained(eb_address address = EB_WORLD) noexcept {
        return detail::collecting(
            bus_, [&] { return eb_drop_retained_raw(bus_, address, detail::describe<T>()); });
    }

    /// Stores a copy, and queues it after a delay. See eb_enqueue_after().
    template <class T>
    eb_timer enqueue_after(double seconds, eb_address address, const T &event,
                           const Schedule &schedule = {}) noexcept {
        return detail::time_copying(bus_, seconds, address, event, schedule.get());
    }
    /// Moves the event into a timer. One that repeats needs a type that can be copied too.
    template <class T, class = detail::IfRvalue<T>>
    eb_timer enqueue_after(double seconds, eb_address address, T &&event,
                           const Schedule &schedule = {}) noexcept {
        return detail::time_moving(bus_, seconds, address, event, schedule.get());
    }
    /// See eb_cancel().
    bool cancel(eb_timer timer) noexcept {
        return detail::collecting(bus_, [&] { return eb_cancel(bus_, timer); });
    }
    /// Cancels the timers and the queued events of T at an address, or at all for EB_ANY, and
    /// gives their number.
    template <class T>
    size_t cancel_at(eb_address address) noexcept {
        return detail::collecting(
            bus_, [&] { return eb_cancel_at_raw(bus_, address, detail::describe<T>()); });
    }
    /// The seconds until the timer next fires. Negative if it is not pending.
    double time_left(eb_timer timer) const noexcept { return eb_time_left(bus_, timer); }
    /// See eb_reschedule().
    eb_status reschedule(eb_timer timer, double seconds) noexcept {
        return eb_reschedule(bus_, timer, seconds);
    }
    /// See eb_pause_timer().
    eb_status pause_timer(eb_timer timer, bool paused = true) noexcept {
        return eb_pause_timer(bus_, timer, paused);
    }
    /// Sets a clock's speed. Zero pauses it. See eb_set_time_scale().
    eb_status set_time_scale(unsigned clock, double scale) noexcept {
        return eb_set_time_scale(bus_, clock, scale);
    }
    /// See eb_time_scale().
    double time_scale(unsigned clock) const noexcept { return eb_time_scale(bus_, clock); }
    /// The queue and then the timers, at one address or at all, for a range-for.
    Pending pending(eb_address address = EB_ANY) const noexcept {
        return Pending(eb_walk_pending(bus_, address));
    }

    /// Has `callback()` called at the first update at which `predicate()` holds. See eb_watch().
    template <class Predicate, class Callback>
    eb_watcher watch(Predicate predicate, Callback callback, const Schedule &schedule = {}) {
        const eb_timer_options &given = schedule.get();
        if (given.count != 0 || given.first != 0 || given.clock != 0) {
            eb_log(bus_, EB_ERR_ARGUMENT, nullptr, EB_WORLD,
                   "count(), first() and clock() are options of a timer, and not of a watcher");
            return {};
        }
        eb_watcher_options options{};
        options.owner = given.owner;
        options.repeat = given.repeat;
        return detail::watch<Predicate, Callback>(bus_, {std::move(predicate), std::move(callback)},
                                                  options);
    }
    /// See eb_unwatch().
    bool unwatch(eb_watcher watcher) noexcept {
        return detail::collecting(bus_, [&] { return eb_unwatch(bus_, watcher); });
    }

    /// Delivers what is queued now, up to `budget` events. An exception ends one delivery, and
    /// comes out when the pass is over. See eb_dispatch_queued().
    eb_status dispatch_queued(size_t budget = SIZE_MAX) {
        return detail::relay(bus_, [&] { return eb_dispatch_some(bus_, budget); });
    }
    /// A frame's deferred work, with a dispatch of up to `budget` events. An exception comes out
    /// when it is all done. See eb_update().
    eb_status update(double seconds, size_t budget = SIZE_MAX) {
        return detail::relay(bus_, [&] { return eb_update_some(bus_, seconds, budget); });
    }
    /// See eb_spawn().
    eb_status spawn(eb_address entity) {
        return detail::relay(bus_, [&] { return eb_spawn(bus_, entity); });
    }
    /// The entity is removed even if a handler throws. See eb_despawn().
    eb_status despawn(eb_address entity) {
        return detail::relay(bus_, [&] { return eb_despawn(bus_, entity); });
    }
    /// Queues a despawn behind the events that are queued now. See eb_despawn_later().
    eb_status despawn_later(eb_address entity) noexcept { return eb_despawn_later(bus_, entity); }
    /// See eb_is_dead().
    bool is_dead(eb_address address) const noexcept { return eb_is_dead(bus_, address); }
    /// Says that an address is no entity, or takes that back. See eb_set_permanent().
    eb_status set_permanent(eb_address address, bool permanent = true) noexcept {
        return eb_set_permanent(bus_, address, permanent);
    }
    /// Removes the observers, timers and watchers that have this owner.
    void drop_owned(eb_address owner) noexcept {
        detail::collecting(bus_, [&] { eb_drop_owned(bus_, owner); });
    }
    /// A plugin's last step before it is unloaded. Leave `module` out: it is the caller's own. See
    /// eb_unload().
    eb_status unload(eb_address owner, const void *module = &eb_detail_module) noexcept {
        return detail::collecting(bus_, [&] { return eb_unload_module(bus_, owner, module); });
    }

    /// Makes T known by name to scripts and data, and says whether it could. See eb_declare().
    template <class T>
    bool declare() noexcept {
        return eb_declare(bus_, detail::describe_copying<T, detail::Copies::surely>()) != nullptr;
    }
    /// See eb_clear_entities().
    void clear_entities() noexcept {
        detail::collecting(bus_, [&] { eb_clear_entities(bus_); });
    }
    /// Drops every observer, queued event, timer and watcher. See eb_bus_clear().
    void clear() noexcept {
        detail::collecting(bus_, [&] { eb_bus_clear(bus_); });
    }
    /// Gives back the memory that the bus keeps for reuse. See eb_bus_trim().
    void trim() noexcept { eb_bus_trim(bus_); }

private:
    eb_bus *bus_;
    bool owned_;
};

} // namespace eb

#endif

// Emit and enqueue for C++, on the inline paths that C's macros use. None of this is API.
#ifndef EVENTBUS_DETAIL_SENDERS_HPP
#define EVENTBUS_DETAIL_SENDERS_HPP

#include <eventbus/detail/exceptions.hpp>
#include <eventbus/entity.h>
#include <eventbus/queue.h>
#include <eventbus/timer.h>

#include <memory>

namespace eb::detail {

// Keeps an overload for `T &&` from taking lvalues and constants.
template <class T>
using IfRvalue = std::enable_if_t<!std::is_reference_v<T> && !std::is_const_v<T>>;

EB_DETAIL_OUTLINE eb_status send_apart(eb_bus *bus, eb_address address, const eb_type *type,
                                       void *event) {
    return relay(bus, [&] { return eb_deliver_raw(bus, address, type, event); });
}

// A file's sends of one type share this, for all but the usual ones.
template <class T>
EB_DETAIL_OUTLINE eb_status send_rest(eb_bus *bus, eb_address address, void *event) {
    return eb_detail_send(bus, address, false, event,
                          eb_sender{describe<T>(), invoke<T>, EB_TO_DELIVER, nullptr});
}

// Whether it is sure that nothing would hear a send, and that no tracer or monitor would see it.
template <class T>
EB_DETAIL_INLINE bool is_unheard(eb_bus *bus, eb_address address) {
    eb_lane *lane = nullptr;
    return bus != nullptr && address != EB_ANY && eb_detail_front(bus)->sealed == 0 &&
           eb_detail_lane(bus, describe<T>(), EB_TO_DELIVER, &lane) != EB_STEP_LIBRARY &&
           !eb_has_observers_raw(bus, address, describe<T>());
}

// Delivers `source` itself if Held is `T &`, and a copy if Held is `T`. A copy constructor runs
// only if something may hear the event.
template <class Held, class Source>
EB_DETAIL_INLINE eb_status deliver(eb_bus *bus, eb_address address, Source &source) {
    using T = std::remove_reference_t<Held>;
    static_assert(!std::is_const_v<T>, "observers may write to the event: emit a constant instead");
    static_assert(std::is_constructible_v<Held, Source &>,
                  "this event cannot be copied: emit it with std::move(), or use deliver()");
    if constexpr (!std::is_reference_v<Held> && !std::is_trivially_copyable_v<T>) {
        if (is_unheard<T>(bus, address)) {
            return eb_is_dead(bus, address) ? EB_DEAD : EB_OK;
        }
    }
    Held held(source);
    void *event = std::addressof(held);
    if (!Inline::suits(bus)) {
        return send_apart(bus, address, describe<T>(), event);
    }
    return relay<Inline>(bus, [&]() EB_DETAIL_FLAT {
        // If this were const, g++ would settle it as false before the address is known.
        bool world = EB_DETAIL_CONSTANT(address) && address == EB_WORLD;
        return eb_detail_is_refused(bus, address, world)
                   ? eb_detail_hand_over(bus, address, event, describe<T>(), EB_TO_DELIVER)
                   : eb_detail_send(
                         bus, address, world, event,
                         eb_sender{describe<T>(), invoke<T>, EB_TO_DELIVER, send_rest<T>});
    });
}

// A small temporary is copied too. Its address is then never taken, so the compiler builds it only
// on the path that needs it.
template <class T>
using Temporary =
    std::conditional_t<is_plain<T> && std::is_copy_constructible_v<T> && sizeof(T) <= 128, T, T &>;

// The bus counts the stack that a runaway chain takes only while each level takes a few kilobytes,
// so a larger event's copy goes elsewhere.
constexpr size_t largest_on_stack = 1024;

template <class T>
eb_status emit_large(eb_bus *bus, eb_address address, const T &event) {
    if constexpr (is_plain<T>) {
        return relay(
            bus, [&] { return eb_emit_raw(bus, address, describe<T>(), std::addressof(event)); });
    } else {
        const std::unique_ptr<T> copy(new (std::nothrow) T(event));
        return copy != nullptr ? deliver<T &>(bus, address, *copy)
                               : eb_log(bus, EB_ERR_MEMORY, describe<T>()->name, address,
                                        "out of memory for a copy of the event");
    }
}

template <class T>
EB_DETAIL_INLINE eb_status emit_copying(eb_bus *bus, eb_address address, const T &event) {
    if (is_sliced(event)) {
        return refuse_slice(bus, address, describe<T>());
    }
    if constexpr (sizeof(T) > largest_on_stack) {
        return emit_large(bus, address, event);
    } else {
        return deliver<T>(bus, address, event);
    }
}

// Makes `call`, which has the bus copy or move the event, and gives a status or a handle.
template <class T, class Call>
EB_DETAIL_INLINE auto store(eb_bus *bus, eb_address address, const T &event, Call call) {
    if (is_sliced(event)) {
        [[maybe_unused]] const eb_status refusal = refuse_slice(bus, address, describe<T>());
        if constexpr (std::is_same_v<decltype(call()), eb_status>) {
            return refusal;
        } else {
            return decltype(call()){};
        }
    }
    return call();
}

template <class T>
EB_DETAIL_INLINE eb_status enqueue_bytes(eb_bus *bus, eb_address address, const T &source) {
    void *payload = eb_detail_claim(
        bus, address, EB_DETAIL_CONSTANT(address) && address == EB_WORLD, describe<T>());
    if (EB_DETAIL_LIKELY(payload != nullptr)) {
        memcpy(payload, std::addressof(source), sizeof(T));
        return EB_OK;
    }
    const Temporary<T> event(const_cast<T &>(source));
    return eb_enqueue_raw(bus, address, describe<T>(), std::addressof(event));
}

// As std::vector does, the bus copies a temporary whose move may throw, if it can: a copy hook can
// fail, and a move hook cannot.
template <class T>
constexpr bool is_moved() noexcept {
    if constexpr (std::is_nothrow_move_constructible_v<T>) {
        return true;
    } else {
        return !copies<Copies::maybe, T>();
    }
}

template <class T>
EB_DETAIL_INLINE eb_status enqueue_copying(eb_bus *bus, eb_address address, const T &event) {
    if constexpr (is_plain<T>) {
        return enqueue_bytes(bus, address, event);
    } else {
        return store(bus, address, event, [&] {
            return eb_enqueue_raw(bus, address, copied<T>(), std::addressof(event));
        });
    }
}

template <class T>
EB_DETAIL_INLINE eb_status enqueue_moving(eb_bus *bus, eb_address address, T &event) {
    if constexpr (is_plain<T> || !is_moved<T>()) {
        return enqueue_copying(bus, address, event);
    } else {
        return store(bus, address, event, [&] {
            return eb_enqueue_move(bus, address, describe<T>(), std::addressof(event));
        });
    }
}

template <class T>
eb_timer time_copying(eb_bus *bus, double seconds, eb_address address, const T &event,
                      const eb_timer_options &options) {
    return store(bus, address, event, [&] {
        return eb_enqueue_after_raw(bus, seconds, address, copied<T>(), std::addressof(event),
                                    &options);
    });
}

template <class T>
eb_timer time_moving(eb_bus *bus, double seconds, eb_address address, T &event,
                     const eb_timer_options &options) {
    if constexpr (!is_moved<T>()) {
        return time_copying(bus, seconds, address, event, options);
    } else {
        const eb_type *type = describe_copying<T>();
        if (!is_plain<T> && !copies<Copies::maybe, T>() && (options.repeat || options.count != 0)) {
            eb_log(bus, EB_ERR_ARGUMENT, type->name, address,
                   "a timer that repeats copies its event, and this type can only be moved");
            return {};
        }
        return store(bus, address, event, [&] {
            return eb_enqueue_after_move(bus, seconds, address, type, std::addressof(event),
                                         &options);
        });
    }
}

} // namespace eb::detail

#endif

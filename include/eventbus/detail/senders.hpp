// Emit and enqueue for C++, on the inline paths that C's macros use. None of this is API.
#ifndef EVENTBUS_DETAIL_SENDERS_HPP
#define EVENTBUS_DETAIL_SENDERS_HPP

#include <eventbus/detail/exceptions.hpp>
#include <eventbus/queue.h>

#include <memory>

// For the members and lambdas on the inline path, which cannot be static.
#if defined(__GNUC__)
#define EB_DETAIL_FLAT __attribute__((always_inline))
#else
#define EB_DETAIL_FLAT
#endif

namespace eb::detail {

// Keeps an overload for `T &&` from taking lvalues and constants.
template <class T>
using IfRvalue = std::enable_if_t<!std::is_reference_v<T> && !std::is_const_v<T>>;

template <class T>
EB_DETAIL_SHARED eb_status send(eb_bus *bus, eb_address address, T *event) {
    return eb_detail_send(bus, address, event, describe<T>(), EB_TO_DELIVER, invoke<T>);
}

// Delivers `source` itself if Held is `T &`. If Held is `T`, delivers a copy, which is made only
// when something may hear it.
template <class Held, class Source>
EB_DETAIL_INLINE eb_status deliver(eb_bus *bus, eb_address address, Source &source) {
    using T = std::remove_reference_t<Held>;
    static_assert(!std::is_const_v<T>, "observers may write to the event: emit a constant instead");
    static_assert(std::is_constructible_v<Held, Source &>,
                  "this event cannot be copied: emit it with std::move(), or use deliver()");
    eb_lane *lane = nullptr;
    const eb_step step = eb_detail_at_world(bus, address, describe<T>(), EB_TO_DELIVER, &lane);
    if (step == EB_STEP_UNHEARD) {
        return EB_OK;
    }
    // A copy constructor is user code, which may change what was found. It is also worth sparing.
    constexpr bool plain = std::is_reference_v<Held> || std::is_trivially_copyable_v<T>;
    if (!plain && eb_detail_lane(bus, describe<T>(), EB_TO_DELIVER, &lane) != EB_STEP_LIBRARY &&
        address != EB_ANY && !eb_has_observers_raw(bus, address, describe<T>())) {
        return eb_detail_is_dead(bus, address) ? EB_DEAD : EB_OK;
    }
    Held event(source);
    if (EB_DETAIL_UNLIKELY(bus == nullptr)) {
        return send(bus, address, std::addressof(event));
    }
    return relay<eb_detail_swap_catcher>(bus, [&]() EB_DETAIL_FLAT {
        return step == EB_STEP_GO && plain ? eb_detail_send_world(bus, lane, std::addressof(event),
                                                                  EB_TO_DELIVER, invoke<T>)
                                           : send(bus, address, std::addressof(event));
    });
}

// A small temporary is copied too. Its address is then never taken, so the compiler builds it only
// on the path that needs it.
template <class T>
using Temporary =
    std::conditional_t<is_plain<T> && std::is_copy_constructible_v<T> && sizeof(T) <= 128, T, T &>;

template <class T>
EB_DETAIL_INLINE eb_status enqueue_bytes(eb_bus *bus, eb_address address, const T &source) {
    void *payload = eb_detail_claim(bus, address, describe<T>());
    if (EB_DETAIL_LIKELY(payload != nullptr)) {
        memcpy(payload, std::addressof(source), sizeof(T));
        return EB_OK;
    }
    const Temporary<T> event(const_cast<T &>(source));
    return eb_enqueue_raw(bus, address, describe<T>(), std::addressof(event));
}

// As std::vector does, this copies an event whose move may throw: a copy hook can fail, and a move
// hook cannot.
template <class T>
EB_DETAIL_INLINE eb_status enqueue_moving(eb_bus *bus, eb_address address, T &event) {
    if constexpr (is_plain<T>) {
        return enqueue_bytes(bus, address, event);
    } else if constexpr (std::is_nothrow_move_constructible_v<T> ||
                         !std::is_copy_constructible_v<T>) {
        return eb_enqueue_move(bus, address, describe<T>(), std::addressof(event));
    } else {
        return eb_enqueue_raw(bus, address, describe_copying<T>(), std::addressof(event));
    }
}

// The descriptor for a call that has the bus copy the event.
template <class T>
EB_DETAIL_INLINE const eb_type *copied() noexcept {
    static_assert(is_plain<T> || std::is_copy_constructible_v<T>,
                  "this call copies the event, and its type can only be moved");
    return describe_copying<T>();
}

template <class T>
EB_DETAIL_INLINE eb_status enqueue_copying(eb_bus *bus, eb_address address, const T &event) {
    if constexpr (is_plain<T>) {
        return enqueue_bytes(bus, address, event);
    } else {
        return eb_enqueue_raw(bus, address, copied<T>(), std::addressof(event));
    }
}

} // namespace eb::detail

#endif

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
EB_DETAIL_INLINE eb_caller caller_of() noexcept {
    return {EB_DETAIL_LOAD(describe<T>()->cache->tag), invoke<T>};
}

template <class T>
EB_DETAIL_OUTLINE eb_status run_all(eb_bus *bus, eb_trip *trip, eb_seat seat, void *event) {
    return eb_detail_run_all(bus, trip, seat, event, caller_of<T>());
}

EB_DETAIL_OUTLINE eb_status deliver_apart(eb_bus *bus, eb_address address, const eb_type *type,
                                          void *event) {
    return relay(bus, [&] { return eb_deliver_raw(bus, address, type, event); });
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
    eb_seat seat{};
    const eb_step step = eb_detail_route(bus, address, describe<T>(), EB_TO_DELIVER, &lane, &seat);
    if (step == EB_STEP_UNHEARD) {
        return EB_OK;
    }
    Held event(source);
    // A copy constructor is user code, and may have changed what was found.
    constexpr bool undisturbed = std::is_reference_v<Held> || std::is_trivially_copyable_v<T>;
    if (EB_DETAIL_UNLIKELY(step != EB_STEP_GO || !undisturbed)) {
        return deliver_apart(bus, address, describe<T>(), std::addressof(event));
    }
    return relay<eb_detail_swap_catcher>(bus, [&]() EB_DETAIL_FLAT {
        return eb_detail_run(bus, eb_detail_begin(bus, lane, address, false), lane, seat,
                             std::addressof(event), caller_of<T>(), run_all<T>);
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

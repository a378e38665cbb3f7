// The way from a callback that throws to the C++ code that called the bus. None of this is API.
//
// No exception unwinds through the library. The callback's wrapper catches it and leaves it in the
// caller's catcher, and the caller throws it again once the library has returned.
#ifndef EVENTBUS_DETAIL_EXCEPTIONS_HPP
#define EVENTBUS_DETAIL_EXCEPTIONS_HPP

#include <eventbus/detail/types.hpp>
#include <eventbus/emit.h>
#include <eventbus/layer.h>
#include <eventbus/watcher.h>

#include <exception>

namespace eb::detail {

#ifdef EB_DETAIL_EXCEPTIONS

// It has no destructor and one word to set up, because every emit makes one.
struct Catcher {
    enum : uintptr_t { empty = 1, full }; // No other binding's address is this low.

    eb_catcher base;
    alignas(std::exception_ptr) unsigned char error[sizeof(std::exception_ptr)];
};

[[noreturn]] EB_DETAIL_OUTLINE void rethrow(Catcher &catcher) {
    auto *held = std::launder(reinterpret_cast<std::exception_ptr *>(catcher.error));
    const std::exception_ptr error = std::move(*held);
    held->~exception_ptr();
    std::rethrow_exception(error);
}

// Makes `call`, which calls the bus, and throws the first exception of the callbacks that it ran.
template <eb_catcher *(*swap)(eb_bus *, eb_catcher *) = eb_swap_catcher, class Call>
EB_DETAIL_INLINE eb_status relay(eb_bus *bus, Call call) {
    Catcher catcher;
    catcher.base.binding = Catcher::empty;
    eb_catcher *outer = swap(bus, &catcher.base);
    const eb_status status = call();
    swap(bus, outer);
    if (EB_DETAIL_UNLIKELY(catcher.base.binding != Catcher::empty)) {
        rethrow(catcher);
    }
    return status;
}

// Hands the exception that is being handled to `taker`, if it can take it, and else to the log.
inline void report(eb_bus *bus, eb_catcher *taker, const char *event, eb_address address) {
    std::exception_ptr error = std::current_exception();
    if (error == nullptr) {
        throw; // The thread is being cancelled, and stopping that aborts the program.
    }
    if (taker != nullptr && taker->binding == Catcher::empty) {
        ::new (reinterpret_cast<Catcher *>(taker)->error) std::exception_ptr(std::move(error));
        taker->binding = Catcher::full;
        return;
    }
    try {
        throw;
    } catch (const std::exception &exception) {
        eb_log(bus, EB_OK, event, address, "C++ exception: %s", exception.what());
    } catch (...) {
        eb_log(bus, EB_OK, event, address, "C++ exception that is not a std::exception");
    }
}

EB_DETAIL_OUTLINE void pass_on(eb_context *ctx) {
    report(ctx->bus, eb_event_catcher(ctx), eb_event_type(ctx)->name, ctx->address);
    eb_stop(ctx);
}

// Runs users' code for an observer.
template <class Call>
EB_DETAIL_INLINE void contain(eb_context *ctx, Call call) {
    try {
        call();
    } catch (...) {
        pass_on(ctx);
    }
}

// Runs users' code for a watcher.
template <class Call>
EB_DETAIL_INLINE void contain(eb_bus *bus, Call call) {
    eb_catcher *taker = eb_watcher_catcher(bus);
    try {
        call();
    } catch (...) {
        report(bus, taker, nullptr, EB_WORLD);
    }
}

#else

template <eb_catcher *(*)(eb_bus *, eb_catcher *) = eb_swap_catcher, class Call>
EB_DETAIL_INLINE eb_status relay(eb_bus *, Call call) {
    return call();
}

template <class Where, class Call>
EB_DETAIL_INLINE void contain(Where *, Call call) {
    call();
}

#endif

} // namespace eb::detail

#endif

// The way from a callback that throws to the C++ code that called the bus. None of this is API.
//
// No exception unwinds through the library. The callback's wrapper catches it and leaves it in the
// caller's catcher, and the caller throws it again once the library has returned.
#ifndef EVENTBUS_DETAIL_EXCEPTIONS_HPP
#define EVENTBUS_DETAIL_EXCEPTIONS_HPP

#include <eventbus/bus.h>
#include <eventbus/detail/types.hpp>
#include <eventbus/emit.h>
#include <eventbus/layer.h>

#include <exception>

// For the members and lambdas on the inline path, which cannot be static.
#if defined(EB_DETAIL_GNU)
#define EB_DETAIL_FLAT __attribute__((always_inline))
#else
#define EB_DETAIL_FLAT
#endif

namespace eb::detail {

// Makes `call`, whose hooks may destroy the bus, and then frees the bus if one has.
template <class Call>
EB_DETAIL_INLINE auto collecting(eb_bus *bus, Call call) {
    struct Collector {
        eb_bus *bus;
        ~Collector() { eb_bus_collect(bus); }
    } const collector{bus};
    return call();
}

// The two ways to set a catcher for a call, and to clear up after it. This one suits any call.
class Apart {
public:
    Apart(eb_bus *bus, eb_catcher *catcher) noexcept
        : bus_(bus), outer_(eb_swap_catcher(bus, catcher)) {}
    void end() const noexcept {
        eb_swap_catcher(bus_, outer_);
        eb_bus_collect(bus_);
    }

private:
    eb_bus *bus_;
    eb_catcher *outer_;
};

// This one suits one delivery. Destroying the bus pins that, which takes its trip out of the chain.
class Inline {
public:
    EB_DETAIL_FLAT static bool suits(eb_bus *bus) noexcept {
        return EB_DETAIL_LIKELY(bus != nullptr && eb_detail_front(bus)->next->catcher == nullptr);
    }
    EB_DETAIL_FLAT Inline(eb_bus *bus, eb_catcher *catcher) noexcept
        : bus_(bus), trip_(eb_detail_front(bus)->next) {
        trip_->catcher = catcher;
    }
    EB_DETAIL_FLAT void end() const noexcept {
        eb_trip *next = eb_detail_front(bus_)->next;
        next->catcher = nullptr;
        if (EB_DETAIL_UNLIKELY(next != trip_)) {
            eb_bus_collect(bus_);
        }
    }

private:
    eb_bus *bus_;
    eb_trip *trip_;
};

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

// An exception has unwound through the library, which is now in no state to go on.
[[noreturn]] EB_DETAIL_OUTLINE void give_up(eb_bus *bus) {
    if (std::current_exception() == nullptr) {
        throw; // The thread is being cancelled.
    }
    eb_log(bus, EB_ERR_ARGUMENT, nullptr, EB_WORLD,
           "a hook or a callback that was given to the C API threw an exception, which ends the "
           "program; catch it there, or register the callback through the C++ API");
    std::terminate();
}

// Makes `call`, which calls the bus, and throws the first exception of the callbacks that it ran.
template <class Way = Apart, class Call>
EB_DETAIL_INLINE eb_status relay(eb_bus *bus, Call call) {
    Catcher catcher;
    catcher.base.binding = Catcher::empty;
    const Way way(bus, &catcher.base);
    eb_status status = EB_OK;
    try {
        status = call();
    } catch (...) {
        give_up(bus);
    }
    way.end();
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

// Runs users' code for anything else. Without a `taker`, an exception is logged.
template <class Call>
EB_DETAIL_INLINE void contain(eb_bus *bus, eb_catcher *taker, Call call) {
    try {
        call();
    } catch (...) {
        report(bus, taker, nullptr, EB_WORLD);
    }
}

// Runs users' code for a hook that can fail, and gives `fail` a status and the exception's text.
template <class Call, class Fail>
void attempt(Call call, Fail fail) {
    try {
        call();
    } catch (const std::bad_alloc &exception) {
        fail(EB_ERR_MEMORY, exception.what());
    } catch (const std::exception &exception) {
        fail(EB_ERR_ARGUMENT, exception.what());
    } catch (...) {
        if (std::current_exception() == nullptr) {
            throw; // The thread is being cancelled.
        }
        fail(EB_ERR_ARGUMENT, "not a std::exception");
    }
}

#else

template <class Call, class Fail>
void attempt(Call call, Fail) {
    call();
}

template <class Way = Apart, class Call>
EB_DETAIL_INLINE eb_status relay(eb_bus *bus, Call call) {
    const Way way(bus, nullptr);
    const eb_status status = call();
    way.end();
    return status;
}

template <class Call>
EB_DETAIL_INLINE void contain(eb_bus *, eb_catcher *, Call call) {
    call();
}

template <class Call>
EB_DETAIL_INLINE void contain(eb_context *, Call call) {
    call();
}

#endif

} // namespace eb::detail

#endif

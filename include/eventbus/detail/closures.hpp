// Keeping a C++ callable in the `.user` of an observer or a watcher. None of this is API.
#ifndef EVENTBUS_DETAIL_CLOSURES_HPP
#define EVENTBUS_DETAIL_CLOSURES_HPP

#include <eventbus/detail/exceptions.hpp>
#include <eventbus/watcher.h>

#include <memory>

namespace eb::detail {

// A callable in the bus's memory.
template <class F>
struct Box {
    static_assert(alignof(F) <= EB_MAX_ALIGNMENT, "a callback is aligned to at most 64 bytes");

    eb_bus *bus;
    F callable;

    // Null, and logged, if there is no memory.
    template <class G>
    static void *make(eb_bus *bus, G &&callable, const char *event, eb_address address) {
        const auto release = [bus](void *box) { eb_release_block(bus, box, sizeof(Box)); };
        std::unique_ptr<void, decltype(release)> memory(eb_allocate_block(bus, sizeof(Box)),
                                                        release);
        if (memory != nullptr) {
            ::new (memory.get()) Box{bus, std::forward<G>(callable)};
        } else if (bus != nullptr) {
            eb_log(bus, EB_ERR_MEMORY, event, address, "out of memory for a callback");
        } else {
            eb_log(bus, EB_ERR_ARGUMENT, event, address, "the bus is NULL");
        }
        return memory.release();
    }

    static void destroy(void *user) noexcept {
        eb_bus *bus = static_cast<Box *>(user)->bus;
        static_cast<Box *>(user)->~Box();
        eb_release_block(bus, user, sizeof(Box));
    }
};

// What eb::bind() gives.
template <auto method, class Object>
struct Bound {
    Object *object;

    template <class... Arguments>
    auto operator()(Arguments &...arguments) const -> decltype((object->*method)(arguments...)) {
        return (object->*method)(arguments...);
    }
    explicit operator bool() const noexcept { return object != nullptr; }
};

// Whether a callable travels in the bits of `.user`, and so costs what a C callback costs. Each
// call gets a copy, so it must have no state. A capture may hide some, such as a `mutable` member
// or a buffer that it hands out, and no trait tells that from `[this]`.
template <class F>
struct FitsInUser : std::bool_constant<std::is_pointer_v<F> ||
                                       (std::is_empty_v<F> && sizeof(F) <= sizeof(void *) &&
                                        std::is_trivially_copy_constructible_v<F> &&
                                        std::is_trivially_destructible_v<F>)> {};

template <auto method, class Object>
struct FitsInUser<Bound<method, Object>> : std::true_type {};

template <class F, class... Arguments>
struct Handler {
    static constexpr bool boxed = !FitsInUser<F>::value;

    static void call(void *user, Arguments... arguments) {
        if constexpr (boxed) {
            static_cast<void>(static_cast<Box<F> *>(user)->callable(arguments...));
        } else {
            alignas(void *) unsigned char bytes[sizeof user];
            memcpy(bytes, static_cast<const void *>(&user), sizeof user);
            static_cast<void>((*std::launder(reinterpret_cast<F *>(bytes)))(arguments...));
        }
    }
};

// The arguments that a handler is given: as many of the two as it takes.
template <class F, class T, class Context>
using HandlerOf = std::conditional_t<
    std::is_invocable_v<F &, T &, Context &>, Handler<F, T &, Context &>,
    std::conditional_t<std::is_invocable_v<F &, T &>, Handler<F, T &>, Handler<F>>>;

template <class F, class T, class Context>
void hear(T *event, eb_context *ctx) {
    using Called = HandlerOf<F, T, Context>;
    contain(ctx, [&] {
        if constexpr (std::is_same_v<Called, Handler<F, T &, Context &>>) {
            Context context(ctx);
            Called::call(ctx->user, *event, context);
        } else if constexpr (std::is_same_v<Called, Handler<F, T &>>) {
            Called::call(ctx->user, *event);
        } else {
            Called::call(ctx->user);
        }
    });
}

template <class F, class = void>
struct CanBeNull : std::is_pointer<F> {};

template <class F>
struct CanBeNull<F, decltype(void(&F::operator bool))> : std::true_type {};

// A null function pointer or an empty std::function, which the bus refuses as it does in C.
template <class F>
bool is_null(const F &callable) {
    if constexpr (CanBeNull<F>::value) {
        return !callable;
    } else {
        return false;
    }
}

template <class T, class Context, class G>
eb_observer observe(eb_bus *bus, eb_address address, G &&handler, eb_observer_options options) {
    using F = std::decay_t<G>;
    static_assert(std::disjunction_v<std::is_invocable<F &, T &, Context &>,
                                     std::is_invocable<F &, T &>, std::is_invocable<F &>>,
                  "a handler takes (Event &, eb::Context), (Event &) or nothing");
    const eb_type *type = describe<T>();
    void (*const typed)(T *, eb_context *) = hear<F, T, Context>;
    const auto callback = is_null<F>(handler) ? nullptr : reinterpret_cast<eb_callback>(typed);
    if constexpr (HandlerOf<F, T, Context>::boxed) {
        options.destroy = Box<F>::destroy;
        options.user = Box<F>::make(bus, std::forward<G>(handler), type->name, address);
        if (options.user == nullptr) {
            return {};
        }
    } else if constexpr (!std::is_empty_v<F>) {
        const F callable = handler;
        memcpy(static_cast<void *>(&options.user), static_cast<const void *>(&callable), sizeof(F));
    }
    const eb_observer observer = eb_observe_typed(bus, address, type, callback, &options);
    if (observer.id == 0 && options.destroy != nullptr) {
        options.destroy(options.user);
    }
    return observer;
}

template <class Predicate, class Callback>
struct Watch {
    Predicate predicate;
    Callback callback;

    static bool poll(void *user) {
        auto *box = static_cast<Box<Watch> *>(user);
        bool holds = false;
        contain(box->bus, [&] { holds = static_cast<bool>(box->callable.predicate()); });
        return holds;
    }

    static void fire(void *user) {
        auto *box = static_cast<Box<Watch> *>(user);
        contain(box->bus, [&] { static_cast<void>(box->callable.callback()); });
    }
};

template <class Predicate, class Callback>
eb_watcher watch(eb_bus *bus, Watch<Predicate, Callback> functions, eb_watcher_options options) {
    using Functions = Watch<Predicate, Callback>;
    if (is_null(functions.predicate) || is_null(functions.callback)) {
        return eb_watch_raw(bus, nullptr, nullptr, nullptr);
    }
    options.destroy = Box<Functions>::destroy;
    options.user = Box<Functions>::make(bus, std::move(functions), nullptr, EB_WORLD);
    if (options.user == nullptr) {
        return {};
    }
    const eb_watcher watcher = eb_watch_raw(bus, Functions::poll, Functions::fire, &options);
    if (watcher.id == 0) {
        options.destroy(options.user);
    }
    return watcher;
}

} // namespace eb::detail

#endif

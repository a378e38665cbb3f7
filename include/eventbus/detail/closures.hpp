// Keeping a C++ callable in the `.user` of a C callback. None of this is API.
#ifndef EVENTBUS_DETAIL_CLOSURES_HPP
#define EVENTBUS_DETAIL_CLOSURES_HPP

#include <eventbus/detail/exceptions.hpp>
#include <eventbus/subscription.h>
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

// Calls the callable that keep() made a `user` of.
template <class F, class... Arguments>
decltype(auto) call_kept(void *user, Arguments &...arguments) {
    if constexpr (FitsInUser<F>::value) {
        alignas(void *) unsigned char bytes[sizeof user];
        memcpy(bytes, static_cast<const void *>(&user), sizeof user);
        return (*std::launder(reinterpret_cast<F *>(bytes)))(arguments...);
    } else {
        return static_cast<Box<F> *>(user)->callable(arguments...);
    }
}

// The same, for a callable that may leave its one argument out.
template <class F, class Argument>
decltype(auto) call_with(void *user, [[maybe_unused]] Argument argument) {
    if constexpr (std::is_invocable_v<F &, Argument &>) {
        return call_kept<F>(user, argument);
    } else {
        static_assert(std::is_invocable_v<F &>, "this callback takes other arguments: see the "
                                                "call that it was given to");
        return call_kept<F>(user);
    }
}

// Sets the `user` and the `destroy` of some options. False, and logged, if there is no memory.
template <class Options, class G>
bool keep(eb_bus *bus, G &&callable, Options &options, const char *event, eb_address address) {
    using F = std::decay_t<G>;
    if constexpr (!FitsInUser<F>::value) {
        options.destroy = Box<F>::destroy;
        options.user = Box<F>::make(bus, std::forward<G>(callable), event, address);
        return options.user != nullptr;
    } else if constexpr (!std::is_empty_v<F>) {
        const F copy = callable;
        memcpy(static_cast<void *>(&options.user), static_cast<const void *>(&copy), sizeof(F));
    }
    return true;
}

// Undoes keep() after a registration has failed.
template <class Options>
void discard(const Options &options) noexcept {
    if (options.destroy != nullptr) {
        options.destroy(options.user);
    }
}

// A handler is given as many of the two arguments as it takes.
template <class F, class T, class Context>
void hear(T *event, eb_context *ctx) {
    contain(ctx, [&] {
        if constexpr (std::is_invocable_v<F &, T &, Context &>) {
            Context context(ctx);
            static_cast<void>(call_kept<F>(ctx->user, *event, context));
        } else if constexpr (std::is_invocable_v<F &, T &>) {
            static_cast<void>(call_kept<F>(ctx->user, *event));
        } else {
            static_cast<void>(call_kept<F>(ctx->user));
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

// The handler is called at once. If it throws, nobody gets its handle, so it is removed.
template <class Add>
EB_DETAIL_OUTLINE eb_observer catch_up(eb_bus *bus, Add add) {
    struct Guard {
        eb_subscription added;
        ~Guard() { eb_subscription_reset(&added); }
    } guard{};
    relay(bus, [&] { return guard.added = eb_subscription_adopt(bus, add()), EB_OK; });
    return eb_subscription_release(&guard.added);
}

// Keeps a handler, and has `add(&options)` register it.
template <class G, class Add>
EB_DETAIL_INLINE eb_observer add_observer(eb_bus *bus, eb_address address, const char *event,
                                          G &&handler, const eb_observer_options &given, Add add) {
    eb_observer_options options = given;
    if (!keep(bus, std::forward<G>(handler), options, event, address)) {
        return {};
    }
    const auto add_or_discard = [add, &options] {
        const eb_observer observer = add(&options);
        if (observer.id == 0) {
            discard(options);
        }
        return observer;
    };
    return options.catch_up ? catch_up(bus, add_or_discard) : add_or_discard();
}

template <class T, class Context, class G>
eb_observer observe(eb_bus *bus, eb_address address, G &&handler,
                    const eb_observer_options &options) {
    using F = std::decay_t<G>;
    static_assert(std::disjunction_v<std::is_invocable<F &, T &, Context &>,
                                     std::is_invocable<F &, T &>, std::is_invocable<F &>>,
                  "a handler takes (Event &, eb::Context), (Event &) or nothing");
    // The bus prefers the host's hooks, even for the copies that a plugin asks for.
    const eb_type *type = describe_copying<T, Copies::surely>();
    void (*const typed)(T *, eb_context *) = hear<F, T, Context>;
    const auto callback = is_null<F>(handler) ? nullptr : reinterpret_cast<eb_callback>(typed);
    return add_observer(bus, address, type->name, std::forward<G>(handler), options,
                        [=](const eb_observer_options *kept) {
                            return eb_observe_typed(bus, address, type, callback, kept);
                        });
}

template <class Predicate, class Callback>
struct Watch {
    Predicate predicate;
    Callback callback;

    static bool poll(void *user) {
        auto *box = static_cast<Box<Watch> *>(user);
        bool holds = false;
        contain(box->bus, eb_watcher_catcher(box->bus),
                [&] { holds = static_cast<bool>(box->callable.predicate()); });
        return holds;
    }

    static void fire(void *user) {
        auto *box = static_cast<Box<Watch> *>(user);
        contain(box->bus, eb_watcher_catcher(box->bus),
                [&] { static_cast<void>(box->callable.callback()); });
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
        discard(options);
    }
    return watcher;
}

} // namespace eb::detail

#endif

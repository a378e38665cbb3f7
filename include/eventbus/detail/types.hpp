// The descriptors of C++ types, and the machinery behind EB_CPP_EVENT. None of this is API.
#ifndef EVENTBUS_DETAIL_TYPES_HPP
#define EVENTBUS_DETAIL_TYPES_HPP

#include <eventbus/event.h>

#include <new>
#include <type_traits>
#include <utility>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define EB_DETAIL_EXCEPTIONS 1
#endif

namespace eb::detail {

template <class T, class = void>
struct IsEvent : std::false_type {};

template <class T>
struct IsEvent<T, decltype(void(eb_detail_describe(eb_detail_tag<T>{})))> : std::true_type {};

// The descriptor for every call that does not have the bus copy the event.
template <class T>
EB_DETAIL_INLINE const eb_type *describe() noexcept {
    static_assert(IsEvent<T>::value, "this type is not an event: declare it with EB_EVENT or "
                                     "EB_CPP_EVENT, at file scope or in its own namespace");
    return eb_detail_describe(eb_detail_tag<T>{});
}

template <class T>
constexpr bool is_plain = std::is_trivially_copyable_v<T>;

template <class T>
bool copy(void *to, const void *from) noexcept {
#ifdef EB_DETAIL_EXCEPTIONS
    try {
        ::new (to) T(*static_cast<const T *>(from));
    } catch (...) {
        return false;
    }
#else
    ::new (to) T(*static_cast<const T *>(from));
#endif
    return true;
}

// A struct that holds a vector of unique_ptr claims to be copyable, and copying it does not
// compile. So this stands in for copy<T> until a call needs the real one.
inline bool refuse_copy(void *, const void *) noexcept {
    return false;
}

template <class T>
void move(void *to, void *from) noexcept { // NOLINT(bugprone-exception-escape): as documented.
    ::new (to) T(std::move(*static_cast<T *>(from)));
}

template <class T>
void drop(void *event) noexcept {
    static_cast<T *>(event)->~T();
}

// The descriptor whose copy hook works. It has the same identity as the other.
template <class T>
static const eb_type *describe_copying() noexcept {
    if constexpr (is_plain<T> || !std::is_copy_constructible_v<T>) {
        return describe<T>();
    } else {
        static const eb_type type = [] {
            eb_type copying = *describe<T>();
            copying.copy = copy<T>;
            return copying;
        }();
        return &type;
    }
}

// Scripts and data build an event from the bytes of an instance, so only a plain type has one.
template <class T>
using Defaults = std::conditional_t<is_plain<T> && std::is_default_constructible_v<T>, T, char>;

template <class T, size_t count>
constexpr eb_type make_type(const char *name, const char *spelling, const eb_field (&fields)[count],
                            const Defaults<T> *defaults, eb_type_cache *cache) noexcept {
    static_assert(alignof(T) <= EB_MAX_ALIGNMENT, "an event is aligned to at most 64 bytes");
    eb_type type{};
    type.module = &eb_detail_module;
    type.name = name;
    type.size = sizeof(T);
    type.alignment = alignof(T);
    type.fields = fields;
    type.field_count = count - 1;
    type.defaults = std::is_same_v<Defaults<T>, T> ? defaults : nullptr;
    type.spelling = spelling;
    type.invoke = invoke<T>;
    type.cache = cache;
    if constexpr (!is_plain<T>) {
        static_assert(std::is_move_constructible_v<T>, "an event must be movable or copyable");
        type.copy = std::is_copy_constructible_v<T> ? refuse_copy : nullptr;
        type.move = move<T>;
        type.drop = drop<T>;
    }
    return type;
}

} // namespace eb::detail

// NOLINTBEGIN(bugprone-macro-parentheses): most arguments here are types or names.

// clang-format off
// offsetof needs only that the member is not in a virtual base, and compilers refuse that case.
#if defined(__GNUC__)
#define EB_DETAIL_ANY_LAYOUT(...)                                                                  \
    _Pragma("GCC diagnostic push")                                                                 \
    _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")                                       \
    __VA_ARGS__                                                                                    \
    _Pragma("GCC diagnostic pop")
#else
#define EB_DETAIL_ANY_LAYOUT(...) __VA_ARGS__
#endif

#define EB_DETAIL_CPP_CHECK(T, slot, type, field, ...)                                             \
    EB_DETAIL_CHECK(T, slot, type, field, )                                                        \
    static_assert(sizeof(#__VA_ARGS__) == 1, #T "." #field " takes its default in the struct");

#define EB_DETAIL_CPP_EVENT(T, ...)                                                                \
    [[maybe_unused]] static inline const eb_type *                                                 \
    eb_detail_describe(::eb_detail_tag<T>) noexcept {                                              \
        EB_DETAIL_EACH(EB_DETAIL_CPP_CHECK, T, __VA_ARGS__)                                        \
        EB_DETAIL_ANY_LAYOUT(static constexpr eb_field eb_fields[] = {                             \
            EB_DETAIL_EACH(EB_DETAIL_DESCRIBE, T, __VA_ARGS__) {nullptr, EB_KIND_BYTES, 0, 0}};)   \
        static const ::eb::detail::Defaults<T> eb_defaults{};                                      \
        static eb_type_cache eb_cache;                                                             \
        static constexpr eb_type eb_described = ::eb::detail::make_type<T>(                        \
            EB_DETAIL_FIRST(__VA_ARGS__, ~), #T, eb_fields, &eb_defaults, &eb_cache);              \
        return &eb_described;                                                                      \
    }                                                                                              \
    static_assert(EB_DETAIL_COUNT(__VA_ARGS__) <= 16,                                              \
                  #T " has more than 16 fields: list only those that tools need")
// clang-format on

// NOLINTEND(bugprone-macro-parentheses)

#endif

// The descriptors of C++ types, and the machinery behind EB_CPP_EVENT. None of this is API.
#ifndef EVENTBUS_DETAIL_TYPES_HPP
#define EVENTBUS_DETAIL_TYPES_HPP

#include <eventbus/detail/copying.hpp>
#include <eventbus/detail/signature.hpp>
#include <eventbus/layer.h>

#if defined(__cpp_rtti) || defined(_CPPRTTI)
#define EB_DETAIL_RTTI 1
#include <typeinfo>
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
void move(void *to, void *from) noexcept { // NOLINT(bugprone-exception-escape): as documented.
    ::new (to) T(std::move(*static_cast<T *>(from)));
}

template <class T>
void drop(void *event) noexcept {
    static_cast<T *>(event)->~T();
}

// The descriptor for a call that may have the bus copy the event. From now on its copy hook works,
// if the type's copy constructor is at least as likely to compile as `least`.
template <class T, Copies least = Copies::maybe>
EB_DETAIL_INLINE const eb_type *describe_copying() noexcept {
    if constexpr (!is_plain<T>) {
        if constexpr (copies<least, T>()) {
            CopyHook<T>::enable();
        }
    }
    return describe<T>();
}

// The descriptor for a call that does have the bus copy the event.
template <class T>
EB_DETAIL_INLINE const eb_type *copied() noexcept {
    static_assert(is_plain<T> || copies<Copies::maybe, T>(),
                  "this call copies the event, and its type can only be moved");
    return describe_copying<T>();
}

// Whether a copy of the event would lose a derived class.
template <class T>
EB_DETAIL_INLINE bool is_sliced([[maybe_unused]] const T &event) noexcept {
    if constexpr (std::is_polymorphic_v<T> && !std::is_final_v<T>) {
#ifdef EB_DETAIL_RTTI
        return typeid(event) != typeid(T);
#else
        static_assert(std::is_final_v<T>, "without RTTI, a copy may slice this event unnoticed: "
                                          "make its class final, or send it with deliver()");
#endif
    }
    return false;
}

EB_DETAIL_OUTLINE eb_status refuse_slice(eb_bus *bus, eb_address address, const eb_type *type) {
    return eb_log(bus, EB_ERR_ARGUMENT, type->name, address,
                  "the event is of a class derived from %s, and a copy would slice it; deliver() "
                  "it, or send an event that holds a pointer to it",
                  type->spelling);
}

inline bool is_same_text(const char *one, const char *other) noexcept {
    return one == other || (one != nullptr && other != nullptr && strcmp(one, other) == 0);
}

// Whether an event that has one descriptor may be read through the other.
inline bool is_same_type(const eb_type *one, const eb_type *other) noexcept {
    bool same = is_same_text(one->name, other->name) && one->size == other->size &&
                is_same_text(one->signature, other->signature) &&
                one->field_count == other->field_count;
    for (size_t i = 0; same && i < one->field_count; i++) {
        const eb_field &a = one->fields[i];
        const eb_field &b = other->fields[i];
        const auto layout = [](eb_kind kind) {
            return kind == EB_KIND_ENTITY ? EB_KIND_U64 : kind;
        };
        same = is_same_text(a.name, b.name) && a.offset == b.offset &&
               layout(a.kind) == layout(b.kind);
    }
    return same;
}

// Scripts and data build an event from the bytes of an instance, so only a plain type has one.
template <class T>
using Defaults = std::conditional_t<is_plain<T> && std::is_default_constructible_v<T>, T, char>;

template <class T, size_t count>
static constexpr eb_type
make_type(const char *name, const char *spelling, const eb_field (&fields)[count],
          const char *pointer_field, const Defaults<T> *defaults,
          [[maybe_unused]] const Signature &signature, eb_type_cache *cache) noexcept {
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
    type.pointer_field = pointer_field;
    if constexpr (!is_plain<T>) {
        static_assert(std::is_move_constructible_v<T>, "an event must be movable or copyable");
        type.signature = signature.text; // C may declare a plain type too, and gives it none.
        type.copy = std::is_copy_constructible_v<T> ? CopyHook<T>::call : nullptr;
        type.move = move<T>;
        type.drop = drop<T>;
    }
    return type;
}

} // namespace eb::detail

// NOLINTBEGIN(bugprone-macro-parentheses): most arguments here are types or names.

// clang-format off
// offsetof needs only that the member is not in a virtual base, and compilers refuse that case.
#if defined(EB_DETAIL_GNU)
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
        static constexpr auto eb_signature = ::eb::detail::sign<T>(__FILE__);                      \
        static eb_type_cache eb_cache;                                                             \
        static constexpr eb_type eb_described = ::eb::detail::make_type<T>(                        \
            EB_DETAIL_FIRST(__VA_ARGS__, ~), #T, eb_fields,                                        \
            EB_DETAIL_EACH(EB_DETAIL_IF_POINTER, T, __VA_ARGS__) nullptr, &eb_defaults,            \
            eb_signature, &eb_cache);                                                              \
        return &eb_described;                                                                      \
    }                                                                                              \
    static_assert(EB_DETAIL_COUNT(__VA_ARGS__) <= 16,                                              \
                  #T " has more than 16 fields: list only those that tools need")
// clang-format on

// NOLINTEND(bugprone-macro-parentheses)

#endif

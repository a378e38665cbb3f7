// EB_EVENT and EB_ADOPT as C++ sees them. None of this is API.
//
// They give the descriptor that C gives, so the two languages share a type and call each other's
// observers directly. Descriptors are static, as in C: GCC never unloads a plugin that exports an
// inline variable.
#ifndef EVENTBUS_DETAIL_MACROS_HPP
#define EVENTBUS_DETAIL_MACROS_HPP

#if __cplusplus < 201703L && !defined(_MSVC_LANG)
#error "libeventbus needs C++17 or later"
#endif

#include <eventbus/detail/inline.h>

// C headers are often included inside extern "C".
extern "C++" {

#include <string_view>
#include <type_traits>

// The argument of eb_detail_describe(). Being global, it lets lookup find a declaration at file
// scope as well as one in T's namespace.
template <class T>
struct eb_detail_tag {};

namespace eb::detail {

// Lets any type, a function pointer included, stand before a name.
template <class T>
using Type = T;

template <class F>
constexpr eb_kind kind_of() noexcept {
    if constexpr (std::is_enum_v<F>) {
        return kind_of<std::underlying_type_t<F>>();
    } else if constexpr (std::is_same_v<F, bool>) {
        return EB_KIND_BOOL;
    } else if constexpr (std::is_integral_v<F>) {
        const int narrowest = std::is_signed_v<F> ? EB_KIND_I8 : EB_KIND_U8;
        const int doublings = (sizeof(F) > 1) + (sizeof(F) > 2) + (sizeof(F) > 4);
        return sizeof(F) <= 8 ? static_cast<eb_kind>(narrowest + doublings) : EB_KIND_BYTES;
    } else if constexpr (std::is_same_v<F, float>) {
        return EB_KIND_F32;
    } else if constexpr (std::is_same_v<F, double>) {
        return EB_KIND_F64;
    } else if constexpr (std::is_same_v<F, char *> || std::is_same_v<F, const char *>) {
        return EB_KIND_STRING;
    } else if constexpr (std::is_same_v<F, eb_vec3>) {
        return EB_KIND_VEC3;
    } else if constexpr (std::is_same_v<F, eb_color>) {
        return EB_KIND_COLOR;
    } else {
        return EB_KIND_BYTES;
    }
}

// An address is an integer to the compiler, so only its spelling tells that it is an entity.
template <class F>
constexpr eb_kind kind_of(std::string_view spelling) noexcept {
    return spelling == "eb_address" || spelling == "::eb_address" ? EB_KIND_ENTITY : kind_of<F>();
}

// What a field's default may be. C also allows a literal for a `char *` and a number for an enum.
template <class F>
using Default = std::conditional_t<
    std::is_same_v<F, char *>, const char *,
    std::conditional_t<std::is_enum_v<F> && std::is_convertible_v<F, int>, long long, F>>;

// A default ends in a comma, so these take one more argument.
template <class F>
constexpr F initial(int) noexcept {
    return F{};
}

template <class F>
constexpr F initial(Default<F> value, int) noexcept {
    if constexpr (std::is_same_v<F, char *>) {
        return const_cast<char *>(value);
    } else {
        return static_cast<F>(value);
    }
}

template <class T>
void invoke(eb_callback callback, void *event, eb_context *ctx) {
    reinterpret_cast<void (*)(T *, eb_context *)>(callback)(static_cast<T *>(event), ctx);
}

// EB_TABLE declares its descriptor and the struct of its values before its row's event. For any
// other event, both names are structs that are never defined.
template <class Struct>
struct TableOf {
    using Values = Struct;
    const void *descriptor;
};

template <class Values, const auto &table>
constexpr TableOf<Values> table_named() noexcept {
    return {&table};
}

template <class Values, class Undefined>
constexpr void table_named() noexcept {}

} // namespace eb::detail
}

// NOLINTBEGIN(bugprone-macro-parentheses): most arguments here are types, names or initialisers.

// clang-format off
// Defaults are written for C, which is content with `{0}` and `{.y = 1}`.
#if defined(__clang__)
#define EB_DETAIL_ALLOW_DESIGNATORS _Pragma("clang diagnostic ignored \"-Wc99-designator\"")
#else
#define EB_DETAIL_ALLOW_DESIGNATORS _Pragma("GCC diagnostic ignored \"-Wpedantic\"")               \
                                    _Pragma("GCC diagnostic ignored \"-Wpragmas\"")                \
                                    _Pragma("GCC diagnostic ignored \"-Wc++20-extensions\"")
#endif
#if defined(EB_DETAIL_GNU)
#define EB_DETAIL_LIKE_C(...)                                                                      \
    _Pragma("GCC diagnostic push")                                                                 \
    EB_DETAIL_ALLOW_DESIGNATORS                                                                    \
    _Pragma("GCC diagnostic ignored \"-Wmissing-braces\"")                                         \
    _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")                             \
    __VA_ARGS__                                                                                    \
    _Pragma("GCC diagnostic pop")
#else
#define EB_DETAIL_LIKE_C(...) __VA_ARGS__
#endif

#define EB_DETAIL_CHECK(T, slot, type, field, ...)                                                 \
    static_assert(std::is_same_v<decltype(T::field), std::remove_cv_t<type>> &&                    \
                  !std::is_array_v<type>,                                                          \
                  #T "." #field " must be a plain " #type ": wrap a bare array in a struct, "      \
                  "and leave out a top-level const");
#define EB_DETAIL_MEMBER(T, slot, type, field, ...)                                                \
    ::eb::detail::Type<type> field = ::eb::detail::initial<type>(__VA_ARGS__ 0);
#define EB_DETAIL_FIELD_DEFAULT(T, slot, type, field, ...)                                         \
    if (sizeof(#__VA_ARGS__) > 1) {                                                                \
        eb_instance.field = ::eb::detail::initial<type>(__VA_ARGS__ 0);                            \
    }
#define EB_DETAIL_DESCRIBE(T, slot, type, field, ...)                                              \
    {#field, ::eb::detail::kind_of<type>(#type), offsetof(T, field), sizeof(type)},
#define EB_DETAIL_IF_POINTER(T, slot, type, field, ...)                                            \
    std::is_pointer_v<type> && ::eb::detail::kind_of<type>() == EB_KIND_BYTES ? #field :

#define EB_DETAIL_EVENT(T, ...)                                                                    \
    EB_DETAIL_LIKE_C(struct T {                                                                    \
        EB_DETAIL_FILLER(__VA_ARGS__)                                                              \
        EB_DETAIL_EACH(EB_DETAIL_MEMBER, T, __VA_ARGS__)                                           \
    };)                                                                                            \
    EB_DETAIL_ADOPT(T, nullptr, nullptr, __VA_ARGS__)

// C may adopt one struct under two typedefs. With the second parameter, that is ambiguous only to
// code that asks for the struct's descriptor.
#define EB_DETAIL_ADOPT(T, copy_hook, drop_hook, ...)                                              \
    EB_DETAIL_EACH(EB_DETAIL_CHECK, T, __VA_ARGS__)                                                \
    static_assert(std::is_trivially_copyable_v<T>,                                                 \
                  #T " cannot be copied as bytes: declare it with EB_CPP_EVENT");                  \
    extern "C++" {                                                                                 \
    EB_DETAIL_LIKE_C(static const T eb_defaults_##T = []() noexcept {                              \
        T eb_instance{};                                                                           \
        EB_DETAIL_EACH(EB_DETAIL_FIELD_DEFAULT, T, __VA_ARGS__)                                    \
        return eb_instance;                                                                        \
    }();)                                                                                          \
    static constexpr eb_field eb_fields_##T[] = {                                                  \
        EB_DETAIL_EACH(EB_DETAIL_DESCRIBE, T, __VA_ARGS__) {nullptr, EB_KIND_BYTES, 0, 0}};        \
    static eb_type_cache eb_cache_##T;                                                             \
    static constexpr eb_type eb_type_##T = {                                                       \
        EB_DETAIL_FIRST(__VA_ARGS__, ~), sizeof(T), alignof(T), eb_fields_##T,                     \
        EB_DETAIL_COUNT(__VA_ARGS__), &eb_defaults_##T, copy_hook, nullptr, drop_hook, #T,         \
        ::eb::detail::invoke<T>, &eb_cache_##T,                                                    \
        EB_DETAIL_EACH(EB_DETAIL_IF_POINTER, T, __VA_ARGS__) nullptr, nullptr,                     \
        &eb_detail_module, nullptr};                                                               \
    struct eb_name_##T;                                                                            \
    [[maybe_unused]] static inline const eb_type *                                                 \
    eb_detail_describe(::eb_detail_tag<T>, eb_name_##T * = nullptr) noexcept {                     \
        return &eb_type_##T;                                                                       \
    }                                                                                              \
    struct eb_table_##T;                                                                           \
    struct eb_values_##T;                                                                          \
    [[maybe_unused]] static inline auto                                                            \
    eb_detail_table(::eb_detail_tag<T>, eb_name_##T * = nullptr) noexcept {                        \
        return ::eb::detail::table_named<eb_values_##T, eb_table_##T>();                           \
    }                                                                                              \
    }                                                                                              \
    static_assert(EB_DETAIL_COUNT(__VA_ARGS__) <= 16,                                              \
                  #T " has more than 16 fields: group some in a struct")

// The macros that send and observe rest on C's initialisers.
#define EB_DETAIL_C_ONLY                                                                           \
    [] { static_assert(false, "this macro is for C: in C++, use eb::Bus from eventbus.hpp"); }
#define EB_DETAIL_ARGS(...) EB_DETAIL_C_ONLY
#define EB_DETAIL_MAKE(...) EB_DETAIL_C_ONLY
#define EB_DETAIL_SEND(...) EB_DETAIL_C_ONLY
#define EB_DETAIL_OBSERVE(...) EB_DETAIL_C_ONLY
#define EB_DETAIL_CALLBACK(...) EB_DETAIL_C_ONLY
#define EB_DETAIL_INSTANCE(...) EB_DETAIL_C_ONLY
#define EB_DETAIL_VALUE(...) EB_DETAIL_C_ONLY
#define EB_DETAIL_WATCH(...) EB_DETAIL_C_ONLY
#define EB_DETAIL_WATCH_EMIT(...) EB_DETAIL_C_ONLY
#define EB_DETAIL_TIME(...) EB_DETAIL_C_ONLY
#define EB_DETAIL_TYPE_AND_EVENT(...) EB_DETAIL_C_ONLY
// clang-format on

// NOLINTEND(bugprone-macro-parentheses)

#endif

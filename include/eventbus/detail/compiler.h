// Everything that differs between compilers. Each extension has a plain fallback.
#ifndef EVENTBUS_DETAIL_COMPILER_H
#define EVENTBUS_DETAIL_COMPILER_H

// Clang has gcc's extensions even where it stands in for MSVC, and so does not claim to be gcc.
#if defined(__GNUC__) || defined(__clang__)
#define EB_DETAIL_GNU
#elif defined(_MSC_VER) && (!defined(_MSVC_TRADITIONAL) || _MSVC_TRADITIONAL)
#error "libeventbus needs MSVC's conforming preprocessor: compile with /Zc:preprocessor"
#endif

#ifdef __cplusplus
#define EB_BEGIN_C extern "C" {
#define EB_END_C }
#define EB_DETAIL_ALIGNAS(bytes) alignas(bytes)
#define EB_DETAIL_STATIC_ASSERT static_assert
#else
#define EB_BEGIN_C
#define EB_END_C
#define EB_DETAIL_ALIGNAS(bytes) _Alignas(bytes)
#define EB_DETAIL_STATIC_ASSERT _Static_assert
#endif

// Windows links functions from a DLL without dllimport, so users need no flag for either library.
#if defined(_WIN32) && defined(EB_BUILDING)
#define EB_API __declspec(dllexport)
#elif defined(EB_DETAIL_GNU) && !defined(_WIN32)
#define EB_API __attribute__((visibility("default")))
#else
#define EB_API
#endif

// A shared function is inlined where it has one caller, and else called. Without optimisation,
// inlined calls share no stack slots and frames grow threefold.
#if defined(EB_DETAIL_GNU) && defined(__OPTIMIZE__)
#define EB_DETAIL_INLINE static inline __attribute__((always_inline, unused))
#define EB_DETAIL_SHARED static __attribute__((unused))
#define EB_DETAIL_OUTLINE static __attribute__((noinline, unused))
#elif defined(EB_DETAIL_GNU)
#define EB_DETAIL_INLINE static inline __attribute__((unused))
#define EB_DETAIL_SHARED EB_DETAIL_INLINE
#define EB_DETAIL_OUTLINE EB_DETAIL_INLINE
#else
#define EB_DETAIL_INLINE static inline
#define EB_DETAIL_SHARED static inline
#define EB_DETAIL_OUTLINE static inline
#endif

#if defined(EB_DETAIL_GNU)
#define EB_DETAIL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define EB_DETAIL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define EB_DETAIL_CONSTANT(value) __builtin_constant_p(value)
// This one is settled at once, so that no code is kept for the other answer. It evaluates nothing.
// With a plain `== 0`, gcc would warn of some values that it can never be.
#define EB_DETAIL_IS_ZERO(value)                                                                   \
    __builtin_choose_expr(__builtin_constant_p(value), ((uint64_t)(value) ^ 1) == 1, 0)
#define EB_DETAIL_PREFETCH(pointer) __builtin_prefetch(pointer)
#define EB_DETAIL_LOAD(object) __atomic_load_n(&(object), __ATOMIC_RELAXED)
#define EB_DETAIL_STORE(object, value) __atomic_store_n(&(object), value, __ATOMIC_RELAXED)
#define EB_DETAIL_CLEANUP(function) __attribute__((cleanup(function), unused))
#define EB_DETAIL_TYPE(type) __typeof__(type)
#define EB_DETAIL_IS_POINTER(value) (__builtin_classify_type(value) == 5)
#else
#define EB_DETAIL_LIKELY(condition) (condition)
#define EB_DETAIL_UNLIKELY(condition) (condition)
#define EB_DETAIL_CONSTANT(value) 1
#define EB_DETAIL_IS_ZERO(value) 0
#define EB_DETAIL_PREFETCH(pointer) ((void)(pointer))
#define EB_DETAIL_LOAD(object) (object)
#define EB_DETAIL_STORE(object, value) ((object) = (value))
#define EB_DETAIL_TYPE(type) type
#define EB_DETAIL_IS_POINTER(value) _Generic((value), void *: 1, const void *: 1, default: 0)
#endif

// Each program and each shared library has one of these, so its address names the module.
// NOLINTBEGIN(misc-definitions-in-headers)
EB_BEGIN_C
#if defined(_WIN32)
__declspec(selectany) char eb_detail_module = 0;
#elif defined(EB_DETAIL_GNU)
extern __attribute__((weak, visibility("hidden"))) char eb_detail_module;
char eb_detail_module = 0;
#else
static char eb_detail_module;
#endif
EB_END_C
// NOLINTEND(misc-definitions-in-headers)

#if defined(__MINGW32__) && !defined(__clang__)
#define EB_DETAIL_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(EB_DETAIL_GNU)
#define EB_DETAIL_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define EB_DETAIL_PRINTF(text, first)
#endif

// Evaluates an expression whose initialiser overrides presets on purpose. Only a statement
// expression can hold the pragmas, and only the compilers that have one need them.
// clang-format off
#if defined(__clang__)
#define EB_DETAIL_ALLOW_OVERRIDES _Pragma("clang diagnostic ignored \"-Winitializer-overrides\"")
#else
#define EB_DETAIL_ALLOW_OVERRIDES _Pragma("GCC diagnostic ignored \"-Woverride-init\"")
#endif
#if defined(EB_DETAIL_GNU)
#define EB_DETAIL_QUIET(type, ...)                                                                 \
    (__extension__({                                                                               \
        _Pragma("GCC diagnostic push")                                                             \
        EB_DETAIL_ALLOW_OVERRIDES                                                                  \
        _Pragma("GCC diagnostic ignored \"-Wmissing-braces\"")                                     \
        _Pragma("GCC diagnostic ignored \"-Wshadow\"")                                             \
        type eb_detail_result = __VA_ARGS__;                                                       \
        _Pragma("GCC diagnostic pop")                                                              \
        eb_detail_result;                                                                          \
    }))
#else
#define EB_DETAIL_QUIET(type, ...) (__VA_ARGS__)
#endif
// clang-format on

#endif

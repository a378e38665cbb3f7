// The machinery behind EB_EVENT and the macros that take `fields...`. None of this is API.
//
// Defaults work by overriding initialisers. Each type has an arguments struct in which field i
// shares a union with a slot, eb_i, of the same type. A macro that knows no field's name can then
// preset all 16 slots and append the caller's initialisers, by position or by name. Unused slots
// come first, so that one argument too many is still diagnosed.
#ifndef EVENTBUS_DETAIL_MACROS_H
#define EVENTBUS_DETAIL_MACROS_H

#include <eventbus/detail/inline.h>

// NOLINTBEGIN(bugprone-macro-parentheses): most arguments here are types, names or initialisers.

#define EB_DETAIL_OPEN(...) __VA_ARGS__
#define EB_DETAIL_APPLY(M, ...) M(__VA_ARGS__)
#define EB_DETAIL_JOIN(a, b) EB_DETAIL_PASTE(a, b)
#define EB_DETAIL_PASTE(a, b) a##b
#define EB_DETAIL_FIRST(first, ...) first
#define EB_DETAIL_SECOND(...) EB_DETAIL_PICK_SECOND(__VA_ARGS__)
#define EB_DETAIL_PICK_SECOND(first, second, ...) second

// How many fields follow the name. 17 stands for too many.
#define EB_DETAIL_COUNT(...)                                                                       \
    EB_DETAIL_PICK_COUNT(__VA_ARGS__, 17, 17, 17, 17, 17, 17, 17, 17, 17, 17, 17, 17, 17, 17, 17,  \
                         17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define EB_DETAIL_PICK_COUNT(_0, _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, \
                             _16, _17, _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, \
                             _30, _31, _32, count, ...)                                            \
    count

// Expands M(T, slot, type, field, default...) for each field. A default ends in a comma.
#define EB_DETAIL_EACH(M, T, ...)                                                                  \
    EB_DETAIL_JOIN(EB_DETAIL_EACH_, EB_DETAIL_COUNT(__VA_ARGS__))(M, T, __VA_ARGS__)
#define EB_DETAIL_EACH_0(M, T, name)
#define EB_DETAIL_EACH_1(M, T, name, f) EB_DETAIL_APPLY(M, T, eb_0, EB_DETAIL_OPEN f, )
#define EB_DETAIL_EACH_2(M, T, name, f, ...)                                                       \
    EB_DETAIL_APPLY(M, T, eb_1, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_1(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_3(M, T, name, f, ...)                                                       \
    EB_DETAIL_APPLY(M, T, eb_2, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_2(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_4(M, T, name, f, ...)                                                       \
    EB_DETAIL_APPLY(M, T, eb_3, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_3(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_5(M, T, name, f, ...)                                                       \
    EB_DETAIL_APPLY(M, T, eb_4, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_4(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_6(M, T, name, f, ...)                                                       \
    EB_DETAIL_APPLY(M, T, eb_5, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_5(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_7(M, T, name, f, ...)                                                       \
    EB_DETAIL_APPLY(M, T, eb_6, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_6(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_8(M, T, name, f, ...)                                                       \
    EB_DETAIL_APPLY(M, T, eb_7, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_7(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_9(M, T, name, f, ...)                                                       \
    EB_DETAIL_APPLY(M, T, eb_8, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_8(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_10(M, T, name, f, ...)                                                      \
    EB_DETAIL_APPLY(M, T, eb_9, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_9(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_11(M, T, name, f, ...)                                                      \
    EB_DETAIL_APPLY(M, T, eb_10, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_10(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_12(M, T, name, f, ...)                                                      \
    EB_DETAIL_APPLY(M, T, eb_11, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_11(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_13(M, T, name, f, ...)                                                      \
    EB_DETAIL_APPLY(M, T, eb_12, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_12(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_14(M, T, name, f, ...)                                                      \
    EB_DETAIL_APPLY(M, T, eb_13, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_13(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_15(M, T, name, f, ...)                                                      \
    EB_DETAIL_APPLY(M, T, eb_14, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_14(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_16(M, T, name, f, ...)                                                      \
    EB_DETAIL_APPLY(M, T, eb_15, EB_DETAIL_OPEN f, ) EB_DETAIL_EACH_15(M, T, name, __VA_ARGS__)
#define EB_DETAIL_EACH_17(M, T, ...)

// Expands to `prefix default,` if the field has a default, and else to nothing.
#define EB_DETAIL_IF_DEFAULT(prefix, ...)                                                          \
    EB_DETAIL_CHOOSE(__VA_ARGS__ EB_DETAIL_NO_DEFAULT, ~)(prefix, __VA_ARGS__)
#define EB_DETAIL_CHOOSE(...) EB_DETAIL_PROBE(__VA_ARGS__)
#define EB_DETAIL_PROBE(first, ...) EB_DETAIL_SECOND(first(), EB_DETAIL_KEEP, ~)
#define EB_DETAIL_NO_DEFAULT() ~, EB_DETAIL_SKIP
#define EB_DETAIL_KEEP(prefix, ...) prefix __VA_ARGS__
#define EB_DETAIL_SKIP(...)

// C has no empty struct, so an event with no fields gets one byte.
#define EB_DETAIL_FILLER(...)                                                                      \
    EB_DETAIL_SECOND(EB_DETAIL_JOIN(EB_DETAIL_FILLER_, EB_DETAIL_COUNT(__VA_ARGS__)), , ~)
#define EB_DETAIL_FILLER_0 ~, char eb_empty;
#define EB_DETAIL_FILLER_17 EB_DETAIL_FILLER_0

// Expands M(T, ...) if the name and the fields have the right shape, and else to one failed
// assertion. Each fault is a list item that starts with a comma, so the first displaces M.
#define EB_DETAIL_IF_SOUND(M, T, hooks, ...)                                                       \
    EB_DETAIL_DECLARE(EB_DETAIL_SECOND(~EB_DETAIL_FAULTS(#T, __VA_ARGS__), M, ~), T,               \
                      EB_DETAIL_OPEN hooks __VA_ARGS__)
#define EB_DETAIL_DECLARE(M, ...) M(__VA_ARGS__)
#define EB_DETAIL_FAULTS(...)                                                                      \
    EB_DETAIL_FAULTS_OF(__VA_ARGS__, (~, ~), (~, ~), (~, ~), (~, ~), (~, ~), (~, ~), (~, ~),       \
                        (~, ~), (~, ~), (~, ~), (~, ~), (~, ~), (~, ~), (~, ~), (~, ~), (~, ~), ~)
// clang-format off
#define EB_DETAIL_FAULTS_OF(T, name, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...)          \
    EB_DETAIL_NAME_FAULT(T, name)                                                                  \
    EB_DETAIL_FAULT(T, a) EB_DETAIL_FAULT(T, b) EB_DETAIL_FAULT(T, c) EB_DETAIL_FAULT(T, d)        \
    EB_DETAIL_FAULT(T, e) EB_DETAIL_FAULT(T, f) EB_DETAIL_FAULT(T, g) EB_DETAIL_FAULT(T, h)        \
    EB_DETAIL_FAULT(T, i) EB_DETAIL_FAULT(T, j) EB_DETAIL_FAULT(T, k) EB_DETAIL_FAULT(T, l)        \
    EB_DETAIL_FAULT(T, m) EB_DETAIL_FAULT(T, n) EB_DETAIL_FAULT(T, o) EB_DETAIL_FAULT(T, p)
// clang-format on

// The name is missing if nothing, or a field, stands in its place. It may be in brackets itself.
#define EB_DETAIL_NAME_FAULT(T, name)                                                              \
    EB_DETAIL_IF_BRACKETS(EB_DETAIL_SECOND(EB_DETAIL_IN_BRACKETS name, name(), ~),                 \
                          T ": write the type, then its name as a string, and then the fields")
#define EB_DETAIL_IN_BRACKETS(...)                                                                 \
    ~, EB_DETAIL_JOIN(EB_DETAIL_ITEMS_, EB_DETAIL_COUNT(__VA_ARGS__))(),
#define EB_DETAIL_ITEMS_1() ()
#define EB_DETAIL_ITEMS_2() ()

// A field is faulty if it has no second item, or if more brackets follow its own.
#define EB_DETAIL_FAULT(T, field)                                                                  \
    EB_DETAIL_IF_BRACKETS(EB_DETAIL_SECOND(EB_DETAIL_OPEN field, (), ~),                           \
                          T ": a field is (type, name) or (type, name, default), with no comma "   \
                            "after the last. Found: " #field)                                      \
    EB_DETAIL_IF_BRACKETS(EB_DETAIL_SKIP field, T ": a comma is missing in " #field)
#define EB_DETAIL_IF_BRACKETS(tokens, message)                                                     \
    EB_DETAIL_SECOND(EB_DETAIL_BRACKETS tokens, EB_DETAIL_SKIP, ~)(message)
#define EB_DETAIL_BRACKETS(...) ~, EB_DETAIL_REFUSE,
#define EB_DETAIL_REFUSE(message) , EB_DETAIL_STATIC_ASSERT(0, message) EB_DETAIL_SKIP,

#ifdef __cplusplus
#include <eventbus/detail/macros.hpp>
#else

// clang-format off
#define EB_DETAIL_PAD_0 char eb_0; EB_DETAIL_PAD_1
#define EB_DETAIL_PAD_1 char eb_1; EB_DETAIL_PAD_2
#define EB_DETAIL_PAD_2 char eb_2; EB_DETAIL_PAD_3
#define EB_DETAIL_PAD_3 char eb_3; EB_DETAIL_PAD_4
#define EB_DETAIL_PAD_4 char eb_4; EB_DETAIL_PAD_5
#define EB_DETAIL_PAD_5 char eb_5; EB_DETAIL_PAD_6
#define EB_DETAIL_PAD_6 char eb_6; EB_DETAIL_PAD_7
#define EB_DETAIL_PAD_7 char eb_7; EB_DETAIL_PAD_8
#define EB_DETAIL_PAD_8 char eb_8; EB_DETAIL_PAD_9
#define EB_DETAIL_PAD_9 char eb_9; EB_DETAIL_PAD_10
#define EB_DETAIL_PAD_10 char eb_10; EB_DETAIL_PAD_11
#define EB_DETAIL_PAD_11 char eb_11; EB_DETAIL_PAD_12
#define EB_DETAIL_PAD_12 char eb_12; EB_DETAIL_PAD_13
#define EB_DETAIL_PAD_13 char eb_13; EB_DETAIL_PAD_14
#define EB_DETAIL_PAD_14 char eb_14; EB_DETAIL_PAD_15
#define EB_DETAIL_PAD_15 char eb_15; EB_DETAIL_PAD_16
// clang-format on
#define EB_DETAIL_PAD_16
#define EB_DETAIL_PAD_17 EB_DETAIL_PAD_0

#define EB_DETAIL_SIGNED(type)                                                                     \
    ((eb_kind)(EB_KIND_I8 + (sizeof(type) > 1) + (sizeof(type) > 2) + (sizeof(type) > 4)))
#define EB_DETAIL_UNSIGNED(type) ((eb_kind)(EB_DETAIL_SIGNED(type) - EB_KIND_I8 + EB_KIND_U8))

// clang-format off
#define EB_DETAIL_KIND(type, member)                                                               \
    (EB_DETAIL_IS_ADDRESS(type) && _Generic((member), eb_address: 1, default: 0)                   \
         ? EB_KIND_ENTITY : EB_DETAIL_PLAIN_KIND(member))
#define EB_DETAIL_IS_ADDRESS(type) EB_DETAIL_SECOND(EB_DETAIL_SPELLED_##type, 0, ~)
#define EB_DETAIL_SPELLED_eb_address ~, 1,
#define EB_DETAIL_PLAIN_KIND(member)                                                                     \
    _Generic((member),                                                                             \
        bool: EB_KIND_BOOL,                                                                        \
        char: (char)-1 < 0 ? EB_KIND_I8 : EB_KIND_U8,                                              \
        signed char: EB_KIND_I8,                                                                   \
        short: EB_DETAIL_SIGNED(short),                                                            \
        int: EB_DETAIL_SIGNED(int),                                                                \
        long: EB_DETAIL_SIGNED(long),                                                              \
        long long: EB_DETAIL_SIGNED(long long),                                                    \
        unsigned char: EB_KIND_U8,                                                                 \
        unsigned short: EB_DETAIL_UNSIGNED(short),                                                 \
        unsigned: EB_DETAIL_UNSIGNED(int),                                                         \
        unsigned long: EB_DETAIL_UNSIGNED(long),                                                   \
        unsigned long long: EB_DETAIL_UNSIGNED(long long),                                         \
        float: EB_KIND_F32,                                                                        \
        double: EB_KIND_F64,                                                                       \
        char *: EB_KIND_STRING,                                                                    \
        const char *: EB_KIND_STRING,                                                              \
        eb_vec3: EB_KIND_VEC3,                                                                     \
        eb_color: EB_KIND_COLOR,                                                                   \
        default: EB_KIND_BYTES)

// Any other type is an error rather than a warning.
#define EB_DETAIL_CALLBACK(T, callback)                                                            \
    ((void)sizeof(struct {                                                                         \
         _Static_assert(_Generic((callback), void (*)(T *, eb_context *): 1,                       \
                                 void (*)(const T *, eb_context *): 1, default: 0),                \
                        "an observer of " #T " is void f(" #T " *event, eb_context *ctx)");        \
         char eb_filler;                                                                           \
     }),                                                                                           \
     (eb_callback)(callback))
#define EB_DETAIL_INVOKER(T, callback)                                                             \
    _Generic((callback), void (*)(const T *, eb_context *): eb_invoke_const_##T,                   \
             default: (eb_invoker)0)
#define EB_DETAIL_INSTANCE(T, ...) _Generic((__VA_ARGS__), T *: (__VA_ARGS__))
#define EB_DETAIL_VALUE(T, ...) _Generic((__VA_ARGS__), T *: (__VA_ARGS__), const T *: (__VA_ARGS__))

// An array decays, so it does not match its own type, and its address does not match a pointer's.
// `name[3]` shows in the probe's size.
#define EB_DETAIL_CHECK(T, slot, type, field, ...)                                                 \
    struct eb_probe_##T##_##slot { EB_DETAIL_TYPE(type) field; };                                  \
    _Static_assert(sizeof(struct eb_probe_##T##_##slot) == sizeof(type) &&                         \
                   _Generic(((T *)0)->field, type: 1, default: 0) &&                               \
                   _Generic(&((T *)0)->field, EB_DETAIL_TYPE(type) *: 1, default: 0),              \
                   #T "." #field " must be a plain " #type ": wrap a bare array in a struct, "     \
                   "and leave out a top-level const");
// clang-format on

#define EB_DETAIL_MEMBER(T, slot, type, field, ...) EB_DETAIL_TYPE(type) field;
#define EB_DETAIL_ARGUMENT(T, slot, type, field, ...)                                              \
    union {                                                                                        \
        EB_DETAIL_TYPE(type) field;                                                                \
        EB_DETAIL_TYPE(type) slot;                                                                 \
    };
#define EB_DETAIL_SLOT_DEFAULT(T, slot, type, field, ...) EB_DETAIL_IF_DEFAULT(.slot =, __VA_ARGS__)
#define EB_DETAIL_FIELD_DEFAULT(T, slot, type, field, ...)                                         \
    EB_DETAIL_IF_DEFAULT(.eb_value.field =, __VA_ARGS__)
#define EB_DETAIL_DESCRIBE(T, slot, type, field, ...)                                              \
    {#field, EB_DETAIL_KIND(type, ((T *)0)->field), offsetof(T, field), sizeof(type)},
#define EB_DETAIL_IF_POINTER(T, slot, type, field, ...)                                            \
    EB_DETAIL_IS_POINTER(((T *)0)->field) &&                                                       \
            _Generic(((T *)0)->field, char *: 0, const char *: 0, default: 1)                      \
        ? #field                                                                                   \
        :
#define EB_DETAIL_PACK(T, slot, type, field, ...) eb_to->field = eb_from->field;

// At -O0 gcc keeps every static object, used or not, and all that it points to. Between these two
// it drops the unused, as it does at any other level. Define no function there. gcc 9 refuses
// the option, and 12 is the oldest that is known to take it.
#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__OPTIMIZE__) && !defined(__clang__) &&        \
    !defined(__EDG__)
#define EB_DETAIL_IF_USED _Pragma("GCC push_options") _Pragma("GCC optimize \"toplevel-reorder\"")
#define EB_DETAIL_END_IF_USED _Pragma("GCC pop_options")
#else
#define EB_DETAIL_IF_USED
#define EB_DETAIL_END_IF_USED
#endif

// clang-format off
#define EB_DETAIL_EVENT(T, ...)                                                                    \
    typedef struct T {                                                                             \
        EB_DETAIL_FILLER(__VA_ARGS__)                                                              \
        EB_DETAIL_EACH(EB_DETAIL_MEMBER, T, __VA_ARGS__)                                           \
    } T;                                                                                           \
    EB_DETAIL_ADOPT(T, NULL, NULL, __VA_ARGS__)

#define EB_DETAIL_ADOPT(T, copy_hook, drop_hook, ...)                                              \
    EB_DETAIL_EACH(EB_DETAIL_CHECK, T, __VA_ARGS__)                                                \
    EB_DETAIL_DESCRIPTOR(T, copy_hook, drop_hook, __VA_ARGS__)                                     \
    EB_DETAIL_ARGUMENTS(T, __VA_ARGS__)                                                            \
    EB_DETAIL_SENDERS(T)                                                                           \
    _Static_assert(EB_DETAIL_COUNT(__VA_ARGS__) <= 16,                                             \
                   #T " has more than 16 fields: group some in a struct")

#define EB_DETAIL_DESCRIPTOR(T, copy_hook, drop_hook, ...)                                         \
    static inline void eb_invoke_##T(eb_callback eb_fn, void *eb_event, eb_context *eb_ctx) {      \
        ((void (*)(T *, eb_context *))eb_fn)((T *)eb_event, eb_ctx);                               \
    }                                                                                              \
    EB_DETAIL_INLINE void eb_invoke_const_##T(eb_callback eb_fn, void *eb_event,                   \
                                              eb_context *eb_ctx) {                                \
        ((void (*)(const T *, eb_context *))eb_fn)((T *)eb_event, eb_ctx);                         \
    }                                                                                              \
    EB_DETAIL_IF_USED                                                                              \
    static const struct { char eb_start; T eb_value; } eb_defaults_##T = {                         \
        .eb_start = 0, EB_DETAIL_EACH(EB_DETAIL_FIELD_DEFAULT, T, __VA_ARGS__)};                   \
    static const eb_field eb_fields_##T[] = {                                                      \
        EB_DETAIL_EACH(EB_DETAIL_DESCRIBE, T, __VA_ARGS__) {NULL, EB_KIND_BYTES, 0, 0}};           \
    static eb_type_cache eb_cache_##T = {0, 0};                                                    \
    static const eb_type eb_type_##T = {                                                           \
        .name = EB_DETAIL_FIRST(__VA_ARGS__, ~), .size = sizeof(T), .alignment = _Alignof(T),      \
        .fields = eb_fields_##T, .field_count = EB_DETAIL_COUNT(__VA_ARGS__),                      \
        .defaults = &eb_defaults_##T.eb_value, .copy = copy_hook, .drop = drop_hook,               \
        .spelling = #T, .invoke = eb_invoke_##T, .cache = &eb_cache_##T,                           \
        .module = &eb_detail_module,                                                               \
        .pointer_field = EB_DETAIL_EACH(EB_DETAIL_IF_POINTER, T, __VA_ARGS__) NULL};               \
    EB_DETAIL_END_IF_USED

#define EB_DETAIL_ARGUMENTS(T, ...)                                                                \
    typedef struct eb_args_##T {                                                                   \
        EB_DETAIL_JOIN(EB_DETAIL_PAD_, EB_DETAIL_COUNT(__VA_ARGS__))                               \
        char eb_start;                                                                             \
        EB_DETAIL_EACH(EB_DETAIL_ARGUMENT, T, __VA_ARGS__)                                         \
    } eb_args_##T;                                                                                 \
    EB_DETAIL_IF_USED                                                                              \
    static const eb_args_##T eb_presets_##T = {                                                    \
        .eb_start = 0, EB_DETAIL_EACH(EB_DETAIL_SLOT_DEFAULT, T, __VA_ARGS__)};                    \
    EB_DETAIL_END_IF_USED                                                                          \
    EB_DETAIL_INLINE void eb_pack_##T(T *eb_to, const eb_args_##T *eb_from) {                      \
        (void)eb_from, (void)&eb_presets_##T;                                                      \
        memset(eb_to, 0, sizeof(T));                                                               \
        EB_DETAIL_EACH(EB_DETAIL_PACK, T, __VA_ARGS__)                                             \
    }

#define EB_DETAIL_SENDER(T, purpose, rest) (eb_sender){&eb_type_##T, eb_invoke_##T, purpose, rest}

// A file's emits of one type share a function, which the compiler inlines if there is only one. The
// usual emit at EB_WORLD is little more than its call, so it is always compiled in place.
#define EB_DETAIL_SENDERS(T)                                                                       \
    EB_DETAIL_INLINE T eb_make_##T(const eb_args_##T *eb_args) {                                   \
        T eb_event;                                                                                \
        eb_pack_##T(&eb_event, eb_args);                                                           \
        return eb_event;                                                                           \
    }                                                                                              \
    EB_DETAIL_SHARED eb_status eb_deliver_##T(eb_bus *eb_on, eb_address eb_at, T *eb_event) {      \
        return eb_event == NULL || eb_detail_is_refused(eb_on, eb_at, false)                       \
                   ? eb_detail_hand_over(eb_on, eb_at, eb_event, &eb_type_##T, EB_TO_DELIVER)      \
                   : eb_detail_send(eb_on, eb_at, false, eb_event,                                 \
                                    EB_DETAIL_SENDER(T, EB_TO_DELIVER, NULL));                     \
    }                                                                                              \
    EB_DETAIL_SHARED eb_status eb_emit_at_##T(eb_bus *eb_on, eb_address eb_at, T *eb_event) {      \
        return eb_detail_send(eb_on, eb_at, false, eb_event,                                       \
                              EB_DETAIL_SENDER(T, EB_TO_EMIT, NULL));                              \
    }                                                                                              \
    EB_DETAIL_OUTLINE eb_status eb_emit_rest_##T(eb_bus *eb_on, eb_address eb_at,                  \
                                                 void *eb_event) {                                 \
        return eb_detail_send(eb_on, eb_at, true, eb_event, EB_DETAIL_SENDER(T, EB_TO_EMIT, NULL));\
    }                                                                                              \
    EB_DETAIL_INLINE eb_status eb_emit_##T(eb_bus *eb_on, eb_address eb_at, bool eb_world,         \
                                           const eb_args_##T *eb_args) {                           \
        T eb_event;                                                                                \
        eb_pack_##T(&eb_event, eb_args);                                                           \
        if (eb_detail_is_refused(eb_on, eb_at, eb_world)) {                                        \
            return eb_detail_hand_over(eb_on, eb_at, &eb_event, &eb_type_##T, EB_TO_EMIT);         \
        }                                                                                          \
        return eb_world ? eb_detail_send(eb_on, EB_WORLD, true, &eb_event,                         \
                                         EB_DETAIL_SENDER(T, EB_TO_EMIT, eb_emit_rest_##T))        \
                        : eb_emit_at_##T(eb_on, eb_at, &eb_event);                                 \
    }                                                                                              \
    EB_DETAIL_INLINE eb_status eb_enqueue_##T(eb_bus *eb_on, eb_address eb_at, bool eb_world,      \
                                              const eb_args_##T *eb_args) {                        \
        T *eb_payload = (T *)eb_detail_claim(eb_on, eb_at, eb_world, &eb_type_##T);                \
        if (EB_DETAIL_LIKELY(eb_payload != NULL)) {                                                \
            eb_pack_##T(eb_payload, eb_args);                                                      \
            return EB_OK;                                                                          \
        }                                                                                          \
        T eb_event;                                                                                \
        eb_pack_##T(&eb_event, eb_args);                                                           \
        return eb_enqueue_raw(eb_on, eb_at, &eb_type_##T, &eb_event);                              \
    }
// clang-format on

#define EB_DETAIL_PRESET(T, slot) .slot = eb_presets_##T.slot
#define EB_DETAIL_ARGS(T, ...)                                                                     \
    &(const eb_args_##T) {                                                                         \
        EB_DETAIL_PRESET(T, eb_0), EB_DETAIL_PRESET(T, eb_1), EB_DETAIL_PRESET(T, eb_2),           \
            EB_DETAIL_PRESET(T, eb_3), EB_DETAIL_PRESET(T, eb_4), EB_DETAIL_PRESET(T, eb_5),       \
            EB_DETAIL_PRESET(T, eb_6), EB_DETAIL_PRESET(T, eb_7), EB_DETAIL_PRESET(T, eb_8),       \
            EB_DETAIL_PRESET(T, eb_9), EB_DETAIL_PRESET(T, eb_10), EB_DETAIL_PRESET(T, eb_11),     \
            EB_DETAIL_PRESET(T, eb_12), EB_DETAIL_PRESET(T, eb_13), EB_DETAIL_PRESET(T, eb_14),    \
            EB_DETAIL_PRESET(T, eb_15), .eb_start = 0, __VA_ARGS__                                 \
    }

// The public macros append a comma, so that `...` is never left without an argument.
#define EB_DETAIL_MAKE(T, ...) EB_DETAIL_QUIET(T, eb_make_##T(EB_DETAIL_ARGS(T, __VA_ARGS__)))
#define EB_DETAIL_SEND(verb, bus, address, T, ...)                                                 \
    EB_DETAIL_QUIET(eb_status, verb##T(bus, address, EB_DETAIL_IS_ZERO(address),                   \
                                       EB_DETAIL_ARGS(T, __VA_ARGS__)))
// Options are empty or end in a comma, and one of ours keeps the braces from being empty.
#define EB_DETAIL_OBSERVE(function, bus, address, T, callback, ...)                                \
    function(bus, address, &eb_type_##T, EB_DETAIL_CALLBACK(T, callback),                          \
             &(const eb_observer_options){__VA_ARGS__.invoke = EB_DETAIL_INVOKER(T, callback)})

#define EB_DETAIL_PREDICATE(predicate) _Generic((predicate), bool (*)(void *): (predicate))
#define EB_DETAIL_WATCH(bus, predicate, callback, ...)                                             \
    eb_watch_raw(bus, EB_DETAIL_PREDICATE(predicate),                                              \
                 _Generic((callback), void (*)(void *): (callback)),                               \
                 &(const eb_watcher_options){__VA_ARGS__.reserved = 0})
#define EB_DETAIL_WATCH_EMIT(bus, predicate, address, T, event, ...)                               \
    eb_watch_emit_raw(bus, EB_DETAIL_PREDICATE(predicate), address, &eb_type_##T,                  \
                      EB_DETAIL_VALUE(T, event),                                                   \
                      &(const eb_watcher_options){__VA_ARGS__.reserved = 0})
#define EB_DETAIL_TIME(bus, seconds, address, T, event, ...)                                       \
    eb_enqueue_after_raw(bus, seconds, address, &eb_type_##T, EB_DETAIL_VALUE(T, event),           \
                         &(const eb_timer_options){__VA_ARGS__.reserved = 0})

// Two arguments: the descriptor, and an instance that lasts for the call. Use in EB_DETAIL_QUIET.
#define EB_DETAIL_TYPE_AND_EVENT(T, ...)                                                           \
    &eb_type_##T, (const T[1]) {                                                                   \
        eb_make_##T(EB_DETAIL_ARGS(T, __VA_ARGS__))                                                \
    }

#endif

// NOLINTEND(bugprone-macro-parentheses)

#endif

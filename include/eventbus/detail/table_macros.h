// The machinery behind EB_TABLE and eb_push(). None of this is API.
//
// The direction stands where EB_DETAIL_EACH expects an event's name, before the fields.
#ifndef EVENTBUS_DETAIL_TABLE_MACROS_H
#define EVENTBUS_DETAIL_TABLE_MACROS_H

#include <eventbus/event.h>

// NOLINTBEGIN(bugprone-macro-parentheses): most arguments here are types, names or initialisers.

// A kind's C type, and whether it takes a maximum.
#define EB_DETAIL_CELL_EB_KIND_BOOL bool, 0
#define EB_DETAIL_CELL_EB_KIND_I8 int8_t, 0
#define EB_DETAIL_CELL_EB_KIND_I16 int16_t, 0
#define EB_DETAIL_CELL_EB_KIND_I32 int32_t, 0
#define EB_DETAIL_CELL_EB_KIND_I64 int64_t, 0
#define EB_DETAIL_CELL_EB_KIND_U8 uint8_t, 0
#define EB_DETAIL_CELL_EB_KIND_U16 uint16_t, 0
#define EB_DETAIL_CELL_EB_KIND_U32 uint32_t, 0
#define EB_DETAIL_CELL_EB_KIND_U64 uint64_t, 0
#define EB_DETAIL_CELL_EB_KIND_F32 float, 0
#define EB_DETAIL_CELL_EB_KIND_F64 double, 0
#define EB_DETAIL_CELL_EB_KIND_VEC3 eb_vec3, 0
#define EB_DETAIL_CELL_EB_KIND_COLOR eb_color, 0
#define EB_DETAIL_CELL_EB_KIND_ENTITY eb_address, 0
#define EB_DETAIL_CELL_EB_KIND_STRING const char *, 1
#define EB_DETAIL_CELL_EB_KIND_BYTES eb_blob, 1
#define EB_DETAIL_HEAD(...) EB_DETAIL_FIRST(__VA_ARGS__, ~)
#define EB_DETAIL_CELL(kind) EB_DETAIL_HEAD(EB_DETAIL_CELL_##kind)
#define EB_DETAIL_SIZED(kind) EB_DETAIL_SECOND(EB_DETAIL_CELL_##kind, 0, ~)

// What follows a field's name ends in a comma, or is empty.
#define EB_DETAIL_MAXIMUM(...) (EB_DETAIL_HEAD(__VA_ARGS__ 0))

// Whom a push is for.
enum { EB_DETAIL_TO_ALL, EB_DETAIL_TO_ONE, EB_DETAIL_TO_MANY, EB_DETAIL_TO_OTHERS };

#ifdef __cplusplus
#define EB_DETAIL_ASSERT static_assert
#define EB_DETAIL_VALUES_START
#define EB_DETAIL_CAST(type, pointer) static_cast<type>(pointer)
#define EB_DETAIL_ZERO                                                                             \
    {                                                                                              \
    }
#define EB_DETAIL_PRESET_ZERO = {}
#define EB_DETAIL_PUSH(endpoint, whom, number, users, T, ...)                                      \
    eb_detail_push_##T(endpoint, whom, number, users,                                              \
                       ::eb::detail::borrow(eb_values_##T{__VA_ARGS__}))
// The lambda gives the pragmas that allow a partial list a place to stand.
#define EB_DETAIL_DECLARE_TABLE(endpoint, T, ...)                                                  \
    [&] {                                                                                          \
        EB_DETAIL_LIKE_C(const eb_table_options eb_options{__VA_ARGS__};)                          \
        return eb_table_declare_raw(endpoint, &eb_table_##T, &eb_options);                         \
    }()

extern "C++" {
namespace eb::detail {

// Stands in for the address of a compound literal. It lasts to the end of the full expression.
template <class T>
const T *borrow(const T &value) noexcept {
    return &value; // NOLINT(bugprone-return-const-ref-from-parameter)
}

} // namespace eb::detail
}
#else
#define EB_DETAIL_ASSERT _Static_assert
// A first member lets the caller's list be empty, by position or by name.
#define EB_DETAIL_VALUES_START char eb_start;
#define EB_DETAIL_CAST(type, pointer) (pointer)
#define EB_DETAIL_ZERO {0}
#define EB_DETAIL_PRESET_ZERO
#define EB_DETAIL_PUSH(endpoint, whom, number, users, T, ...)                                      \
    eb_detail_push_##T(endpoint, whom, number, users,                                              \
                       &(const eb_values_##T){.eb_start = 0, __VA_ARGS__})
#define EB_DETAIL_DECLARE_TABLE(endpoint, T, ...)                                                  \
    eb_table_declare_raw(endpoint, &eb_table_##T,                                                  \
                         &(const eb_table_options){__VA_ARGS__.reserved = {0}})
#endif

// clang-format off
#define EB_DETAIL_COLUMN_CHECK(T, slot, kind, field, ...)                                          \
    EB_DETAIL_ASSERT((EB_DETAIL_MAXIMUM(__VA_ARGS__) > 0) == EB_DETAIL_SIZED(kind) &&              \
                     EB_DETAIL_MAXIMUM(__VA_ARGS__) <= EB_MAX_TEXT,                                \
                     #T "." #field ": EB_TEXT or EB_BYTES, and no other kind, "                    \
                     "takes a maximum from 1 to 255");
#define EB_DETAIL_COLUMN_FIELD(T, slot, kind, field, ...) , (EB_DETAIL_CELL(kind), field)
#define EB_DETAIL_COLUMN_VALUE(T, slot, kind, field, ...)                                          \
    EB_DETAIL_CELL(kind) field EB_DETAIL_PRESET_ZERO;
#define EB_DETAIL_COLUMN_ARRAY(T, slot, kind, field, ...) EB_DETAIL_CELL(kind) const *field;
#define EB_DETAIL_COLUMN(T, slot, kind, field, ...) {#field, kind, EB_DETAIL_MAXIMUM(__VA_ARGS__)},
#define EB_DETAIL_COLUMN_PACK(T, slot, kind, field, ...) eb_row.field = eb_values->field;
#define EB_DETAIL_COLUMN_READ(T, slot, kind, field, ...)                                           \
    eb_typed.field = EB_DETAIL_CAST(EB_DETAIL_CELL(kind) const *, *eb_batch.columns++);

// One more expansion, so that the fields' commas separate arguments.
#define EB_DETAIL_ROW_EVENT(...) EB_EVENT(__VA_ARGS__)

#define EB_DETAIL_TABLE(T, name, ...)                                                              \
    EB_DETAIL_ASSERT(EB_DETAIL_COUNT(__VA_ARGS__) <= 15,                                           \
                     #T " has more than 15 fields: declare it at run time");                       \
    EB_DETAIL_EACH(EB_DETAIL_COLUMN_CHECK, T, __VA_ARGS__)                                         \
    static const eb_column eb_columns_##T[] = {                                                    \
        EB_DETAIL_EACH(EB_DETAIL_COLUMN, T, __VA_ARGS__) {NULL, EB_U8, 0}};                        \
    static eb_type_cache eb_table_cache_##T;                                                       \
    static const eb_table eb_table_##T = {name, EB_DETAIL_HEAD(__VA_ARGS__), eb_columns_##T,       \
                                          EB_DETAIL_COUNT(__VA_ARGS__), &eb_table_cache_##T};      \
    EB_DETAIL_ROW_EVENT(T, name, (eb_user_id, sender)                                              \
                        EB_DETAIL_EACH(EB_DETAIL_COLUMN_FIELD, T, __VA_ARGS__));                   \
    typedef struct eb_values_##T {                                                                 \
        EB_DETAIL_VALUES_START                                                                     \
        EB_DETAIL_EACH(EB_DETAIL_COLUMN_VALUE, T, __VA_ARGS__)                                     \
    } eb_values_##T;                                                                               \
    EB_DETAIL_INLINE eb_status eb_detail_push_##T(eb_endpoint *eb_on, int eb_whom,                 \
                                                  uint64_t eb_number, const eb_user_id *eb_users,  \
                                                  const eb_values_##T *eb_values) {                \
        T eb_row = EB_DETAIL_ZERO;                                                                 \
        (void)eb_values;                                                                           \
        EB_DETAIL_EACH(EB_DETAIL_COLUMN_PACK, T, __VA_ARGS__)                                      \
        switch (eb_whom) {                                                                         \
        case EB_DETAIL_TO_ALL:                                                                     \
            return eb_push_raw(eb_on, &eb_table_##T, &eb_row);                                     \
        case EB_DETAIL_TO_ONE:                                                                     \
            return eb_push_to_raw(eb_on, eb_number, &eb_table_##T, &eb_row);                       \
        case EB_DETAIL_TO_MANY:                                                                    \
            return eb_push_to_many_raw(eb_on, eb_users, (size_t)eb_number, &eb_table_##T,          \
                                       &eb_row);                                                   \
        default:                                                                                   \
            return eb_push_except_raw(eb_on, eb_number, &eb_table_##T, &eb_row);                   \
        }                                                                                          \
    }                                                                                              \
    struct T##_rows {                                                                              \
        size_t count;                                                                              \
        const eb_user_id *sender;                                                                  \
        EB_DETAIL_EACH(EB_DETAIL_COLUMN_ARRAY, T, __VA_ARGS__)                                     \
    };                                                                                             \
    EB_DETAIL_INLINE struct T##_rows eb_detail_rows_##T(const eb_endpoint *eb_on) {                \
        eb_columns eb_batch = eb_rows_raw(eb_on, &eb_table_##T);                                   \
        struct T##_rows eb_typed;                                                                  \
        eb_typed.count = eb_batch.count;                                                           \
        eb_typed.sender = eb_batch.sender;                                                         \
        EB_DETAIL_EACH(EB_DETAIL_COLUMN_READ, T, __VA_ARGS__)                                      \
        return eb_typed;                                                                           \
    }                                                                                              \
    typedef struct T##_rows T##_rows
// clang-format on

// NOLINTEND(bugprone-macro-parentheses)

#endif

/// @file
/// Describing a table: its name, its direction and its fields.
#ifndef EVENTBUS_TABLES_TABLE_H
#define EVENTBUS_TABLES_TABLE_H

#include <eventbus/event.h>

EB_BEGIN_C

/// The most tables that an endpoint has at one time.
#define EB_MAX_TABLES 1024

/// The most fields in a table. EB_TABLE takes up to 15.
#define EB_MAX_COLUMNS 64

/// The longest name of a table or of a field, in bytes.
#define EB_MAX_TABLE_NAME 127

/// The highest maximum that a text field may declare, in bytes.
#define EB_MAX_TEXT 255

/// Who a client is. The server's host picks it, and zero is nobody.
typedef uint64_t eb_user_id;

/// Which way a table's rows go.
typedef enum eb_direction {
    EB_TO_SERVER = 1,
    EB_TO_CLIENTS = 2,
} eb_direction;

/// What a table's field holds. Every float must be finite.
typedef enum eb_column_kind {
    EB_F32 = 1,    ///< `float`
    EB_I32 = 2,    ///< `int32_t`
    EB_U8 = 3,     ///< `uint8_t`
    EB_BOOL = 4,   ///< `bool`
    EB_VEC3 = 5,   ///< eb_vec3
    EB_COLOR = 6,  ///< eb_color
    EB_ENTITY = 7, ///< eb_address, through the endpoint's two entity hooks.
    EB_TEXT = 8,   ///< `const char *`, in UTF-8. NULL is sent as "".
} eb_column_kind;

/// One field of a table.
typedef struct eb_column {
    const char *name; ///< Any but "count" and "sender".
    eb_column_kind kind;
    size_t max_bytes; ///< For EB_TEXT, from 1 to EB_MAX_TEXT, without the terminator. Else zero.
} eb_column;

/// Describes a table. EB_TABLE writes one, or you fill one in at run time. No call keeps it.
typedef struct eb_table {
    const char *name; ///< The table's identity, on both sides.
    eb_direction direction;
    const eb_column *columns;
    size_t column_count;
    eb_type_cache *cache; ///< Optional. Without it, every call checks and hashes the descriptor.
} eb_table;

EB_END_C

#endif

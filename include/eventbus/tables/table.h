/// @file
/// Describing a table: its name, its direction and its fields.
#ifndef EVENTBUS_TABLES_TABLE_H
#define EVENTBUS_TABLES_TABLE_H

#include <eventbus/event.h>

#include <string.h>

EB_BEGIN_C

/// The most tables that an endpoint has at one time.
#define EB_MAX_TABLES 1024

/// The most fields in a table. EB_TABLE takes up to 15.
#define EB_MAX_COLUMNS 64

/// The longest name of a table or of a field, in bytes.
#define EB_MAX_TABLE_NAME 127

/// The highest maximum that an EB_TEXT or an EB_BYTES field may declare, in bytes.
#define EB_MAX_TEXT 255

/// Who a client is. The server's host picks it, and zero is nobody.
typedef uint64_t eb_user_id;

/// Which way a table's rows go.
typedef enum eb_direction {
    EB_TO_SERVER = 1,
    EB_TO_CLIENTS = 2,
} eb_direction;

/// The value of an EB_BYTES field. It holds its bytes, so an event or a row may be copied freely.
typedef struct eb_blob {
    uint16_t size;             ///< How many of the bytes count.
    uint8_t data[EB_MAX_TEXT]; ///< In a row that has arrived, zeros follow them.
    uint8_t reserved;          ///< Leave it zero.
} eb_blob;

/// A copy of `size` bytes. If they are too many, the blob is one that every push refuses.
static inline eb_blob eb_blob_of(const void *data, size_t size) {
    eb_blob blob = {UINT16_MAX, {0}, 0};
    if (size <= EB_MAX_TEXT) {
        blob.size = (uint16_t)size;
        memcpy(blob.data, size != 0 ? data : "", size);
    }
    return blob;
}

/// What a table's field holds: one of the kinds below. Every float must be finite.
typedef eb_kind eb_column_kind;

#define EB_BOOL EB_KIND_BOOL     ///< `bool`
#define EB_I8 EB_KIND_I8         ///< `int8_t`
#define EB_I16 EB_KIND_I16       ///< `int16_t`
#define EB_I32 EB_KIND_I32       ///< `int32_t`
#define EB_I64 EB_KIND_I64       ///< `int64_t`
#define EB_U8 EB_KIND_U8         ///< `uint8_t`
#define EB_U16 EB_KIND_U16       ///< `uint16_t`
#define EB_U32 EB_KIND_U32       ///< `uint32_t`
#define EB_U64 EB_KIND_U64       ///< `uint64_t`
#define EB_F32 EB_KIND_F32       ///< `float`
#define EB_F64 EB_KIND_F64       ///< `double`
#define EB_VEC3 EB_KIND_VEC3     ///< eb_vec3
#define EB_COLOR EB_KIND_COLOR   ///< eb_color
#define EB_ENTITY EB_KIND_ENTITY ///< eb_address, through the endpoint's two entity hooks.
#define EB_TEXT EB_KIND_STRING   ///< `const char *`, in UTF-8. NULL is sent as "".
#define EB_BYTES EB_KIND_BYTES   ///< eb_blob. Only the bytes that count are sent.

/// One field of a table.
typedef struct eb_column {
    const char *name; ///< Any but "count" and "sender".
    eb_column_kind kind;
    /// For EB_TEXT and EB_BYTES, from 1 to EB_MAX_TEXT, without a terminator. Else zero.
    size_t max_bytes;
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

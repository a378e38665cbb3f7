/// @file
/// Fields by description, for code that learns its event types at run time.
#ifndef EVENTBUS_VALUE_H
#define EVENTBUS_VALUE_H

#include <eventbus/type.h>

EB_BEGIN_C

/// Which member of an eb_value is set.
typedef enum eb_value_kind {
    EB_VALUE_NONE,
    EB_VALUE_BOOL,
    EB_VALUE_INT,
    EB_VALUE_UINT,
    EB_VALUE_NUMBER,
    EB_VALUE_STRING,
} eb_value_kind;

/// A scalar of any kind. Its string is borrowed.
typedef struct eb_value {
    eb_value_kind kind;
    union {
        bool boolean;
        int64_t integer;
        uint64_t natural;
        double number;
        const char *string;
    };
} eb_value;

/// Reads a field of `event`. A NULL string and an EB_KIND_BYTES field give EB_VALUE_NONE.
EB_API eb_value eb_field_get(const eb_field *field, const void *event);

/// Writes a field of `event`. Returns false and writes nothing if the value does not fit: another
/// kind, out of range, or a fraction for an integer. A string is borrowed; EB_VALUE_NONE clears it.
EB_API bool eb_field_set(const eb_field *field, void *event, eb_value value);

/// One field for eb_declare_fields().
typedef struct eb_field_desc {
    const char *name;
    eb_kind kind;     ///< Any but EB_KIND_BYTES.
    eb_value initial; ///< The default. EB_VALUE_NONE means zero.
} eb_field_desc;

/// As eb_declare(), for a type that has no struct. The fields are laid out as C would, so an
/// EB_EVENT with the same name and fields is the same type.
EB_API const eb_type *eb_declare_fields(eb_bus *bus, const char *name, const eb_field_desc *fields,
                                        size_t count);

EB_END_C

#endif

/// @file
/// Fields by description, for code that learns its event types at run time.
#ifndef EVENTBUS_VALUE_H
#define EVENTBUS_VALUE_H

#include <eventbus/type.h>

EB_BEGIN_C

/// The kinds that an eb_value has: the six `EB_VALUE_` names, EB_KIND_VEC3 and EB_KIND_COLOR.
typedef eb_kind eb_value_kind;

/// A field's value, widened. Its string is borrowed.
typedef struct eb_value {
    eb_value_kind kind;
    union {
        bool boolean;
        int64_t integer;
        uint64_t natural;
        double number;
        const char *string;
        eb_vec3 vec3;
        eb_color color;
    };
} eb_value;

/// Reads a field of `event`. An entity gives EB_VALUE_UINT. A NULL string, bytes, a pointer and a
/// script's value give EB_VALUE_NONE.
EB_API eb_value eb_field_get(const eb_field *field, const void *event);

/// Writes a field of `event`. Returns false and writes nothing if the value does not fit: another
/// kind, out of range, or a fraction for an integer. A string is borrowed; EB_VALUE_NONE clears it.
EB_API bool eb_field_set(const eb_field *field, void *event, eb_value value);

/// One field for eb_declare_fields().
typedef struct eb_field_desc {
    const char *name;
    eb_kind kind;     ///< From EB_KIND_BOOL to EB_KIND_COLOR.
    eb_value initial; ///< The default. EB_VALUE_NONE means zero.
} eb_field_desc;

/// As eb_declare(), for a type that has no struct. The fields are laid out as C would, so an
/// EB_EVENT with the same name and fields is the same type.
EB_API const eb_type *eb_declare_fields(eb_bus *bus, const char *name, const eb_field_desc *fields,
                                        size_t count);

EB_END_C

#endif

/// @file
/// Named values, as rows, state machines and events by name carry them.
#ifndef EVENTBUS_WIRES_PAIR_H
#define EVENTBUS_WIRES_PAIR_H

#include <eventbus/value.h>

EB_BEGIN_C

/// The kind of a value whose `string` is the text of a JSON object or array. Only a parameter that
/// `takes_json` gets one, and only eb_set_property() takes one.
#define EB_VALUE_JSON EB_KIND_ANY

/// A value and its name. The strings are borrowed.
typedef struct eb_pair {
    const char *name;
    eb_value value;
    /// For a file's list or object in the place of a value: its text.
    const char *composite;
} eb_pair;

/// A bool as a value. Any thread.
EB_API eb_value eb_bool(bool boolean);

/// An integer as a value. Any thread.
EB_API eb_value eb_integer(int64_t integer);

/// A number as a value. Any thread.
EB_API eb_value eb_number(double number);

/// A borrowed string as a value. NULL gives EB_VALUE_NONE. Any thread.
EB_API eb_value eb_string(const char *string);

/// Any kind of number as a double, a bool as 0 or 1, and otherwise `fallback`. Any thread.
EB_API double eb_number_or(eb_value value, double fallback);

/// False for EB_VALUE_NONE, false, zero, NaN and an empty string. Any thread.
EB_API bool eb_is_truthy(eb_value value);

/// Room for the text of any value that is not a string.
typedef struct eb_value_room {
    char text[104];
} eb_value_room;

/// The value as text, the same in every locale: its own string, or else text in `room`. A number
/// has as few digits as read back exactly. A vector or a colour is a JSON object, and EB_VALUE_NONE
/// is "". Any thread.
EB_API const char *eb_value_text(eb_value value, eb_value_room *room);

EB_END_C

#endif

/// @file
/// Named values, as rows, state machines and events by name carry them.
#ifndef EVENTBUS_WIRES_PAIR_H
#define EVENTBUS_WIRES_PAIR_H

#include <eventbus/value.h>

EB_BEGIN_C

/// A value and its name. The strings are borrowed.
typedef struct eb_pair {
    const char *name;
    eb_value value;
    /// For a file's list or object in the place of a value: its text. It fits no parameter.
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

EB_END_C

#endif

// What the wires need to know about values, beyond the public functions.
#ifndef EB_WIRES_VALUES_H
#define EB_WIRES_VALUES_H

#include <eventbus/wires/pair.h>

static inline bool eb_value_has_text(eb_value value) {
    return value.kind == EB_VALUE_STRING || value.kind == EB_VALUE_JSON;
}

static inline bool eb_value_has_parts(eb_value value) {
    return value.kind == EB_KIND_VEC3 || value.kind == EB_KIND_COLOR;
}

// Whether the kind is one that a field's value can have.
bool eb_value_is_sound(eb_value value);

// Whether each pair has a name and a sound value.
bool eb_pairs_are_sound(const eb_pair *pairs, size_t count);

#endif

#include "wires/runtime.h"

bool eb_pairs_are_named(const eb_pair *pairs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (pairs == NULL || pairs[i].name == NULL) {
            return false;
        }
    }
    return true;
}

eb_value eb_bool(bool boolean) {
    return (eb_value){.kind = EB_VALUE_BOOL, .boolean = boolean};
}

eb_value eb_integer(int64_t integer) {
    return (eb_value){.kind = EB_VALUE_INT, .integer = integer};
}

eb_value eb_number(double number) {
    return (eb_value){.kind = EB_VALUE_NUMBER, .number = number};
}

eb_value eb_string(const char *string) {
    return (eb_value){.kind = string != NULL ? EB_VALUE_STRING : EB_VALUE_NONE, .string = string};
}

double eb_number_or(eb_value value, double fallback) {
    switch (value.kind) {
    case EB_VALUE_BOOL:
        return value.boolean;
    case EB_VALUE_INT:
        return (double)value.integer;
    case EB_VALUE_UINT:
        return (double)value.natural;
    case EB_VALUE_NUMBER:
        return value.number;
    default:
        return fallback;
    }
}

bool eb_is_truthy(eb_value value) {
    if (value.kind == EB_VALUE_STRING) {
        return value.string != NULL && value.string[0] != '\0';
    }
    const double number = eb_number_or(value, 0);
    return number < 0 || number > 0;
}

#include "wires/pair.h"

#include "base/number.h"

#include <stdio.h>

bool eb_value_is_sound(eb_value value) {
    return value.kind == EB_VALUE_NONE || value.kind == EB_VALUE_BOOL ||
           value.kind == EB_VALUE_INT || value.kind == EB_VALUE_UINT ||
           value.kind == EB_VALUE_NUMBER || value.kind == EB_VALUE_STRING ||
           eb_value_has_parts(value);
}

bool eb_pairs_are_sound(const eb_pair *pairs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (pairs == NULL || pairs[i].name == NULL || !eb_value_is_sound(pairs[i].value)) {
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
    if (eb_value_has_text(value)) {
        return value.string != NULL && value.string[0] != '\0';
    }
    const double number = eb_number_or(value, 0);
    return number < 0 || number > 0 || eb_value_has_parts(value);
}

// `names` has a letter for each of the three parts.
static void write_parts(eb_value_room *room, const char *names, const float parts[3]) {
    char text[3][EB_NUMBER_SIZE];
    for (size_t i = 0; i < 3; i++) {
        eb_format_real(text[i], parts[i], true);
    }
    snprintf(room->text, sizeof room->text, "{\"%c\":%.24s,\"%c\":%.24s,\"%c\":%.24s}", names[0],
             text[0], names[1], text[1], names[2], text[2]);
}

static void format_integer(char *text, int64_t number) {
    const size_t sign = number < 0;
    text[0] = '-';
    eb_format_digits(text + sign, sign ? 0 - (uint64_t)number : (uint64_t)number, 1);
}

const char *eb_value_text(eb_value value, eb_value_room *room) {
    switch (value.kind) {
    case EB_VALUE_STRING:
    case EB_VALUE_JSON:
        return value.string != NULL ? value.string : "";
    case EB_VALUE_BOOL:
        return value.boolean ? "true" : "false";
    case EB_VALUE_INT:
        format_integer(room->text, value.integer);
        break;
    case EB_VALUE_UINT:
        eb_format_digits(room->text, value.natural, 1);
        break;
    case EB_VALUE_NUMBER:
        eb_format_real(room->text, value.number, false);
        break;
    case EB_KIND_VEC3:
        write_parts(room, "xyz", (const float[]){value.vec3.x, value.vec3.y, value.vec3.z});
        break;
    case EB_KIND_COLOR:
        write_parts(room, "rgb", (const float[]){value.color.r, value.color.g, value.color.b});
        break;
    default:
        return "";
    }
    return room->text;
}

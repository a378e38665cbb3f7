// Reading values of a known type, with the path at hand for when they are not.
#include "document.h"

#include <string.h>

static json_t *unless_null(json_t *json) {
    return json_is_null(json) ? NULL : json;
}

eb_spot eb_spot_top(eb_reading *reading, json_t *json) {
    return (eb_spot){.reading = reading, .json = unless_null(json)};
}

eb_spot eb_spot_member(const eb_spot *object, const char *key) {
    return (eb_spot){object->reading, unless_null(json_object_get(object->json, key)), object, key,
                     0};
}

eb_spot eb_spot_item(const eb_spot *array, size_t index) {
    return (eb_spot){array->reading, unless_null(json_array_get(array->json, index)), array, NULL,
                     index};
}

void eb_spot_expect(const eb_spot *spot, const char *what) {
    static const char *const found[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array", [JSON_STRING] = "a string",
        [JSON_INTEGER] = "a number", [JSON_REAL] = "a number",  [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",      [JSON_NULL] = "null"};
    eb_spot_tell(spot, EB_ERR_FORMAT, "expected %s, found %s", what,
                 spot->json != NULL ? found[json_typeof(spot->json)] : "nothing");
}

static bool is(const eb_spot *spot, bool matches, bool required, const char *what) {
    if (!matches && (required || spot->json != NULL)) {
        eb_spot_expect(spot, what);
    }
    return matches && eb_spot_ok(spot);
}

bool eb_spot_object(const eb_spot *spot, bool required) {
    return is(spot, json_is_object(spot->json), required, "an object");
}

size_t eb_spot_length(const eb_spot *spot, bool required) {
    return is(spot, json_is_array(spot->json), required, "an array") ? json_array_size(spot->json)
                                                                     : 0;
}

const char *eb_spot_text(const eb_spot *object, const char *key, bool required) {
    const eb_spot spot = eb_spot_member(object, key);
    return is(&spot, json_is_string(spot.json), required, "a string") ? json_string_value(spot.json)
                                                                      : NULL;
}

bool eb_spot_flag(const eb_spot *object, const char *key, bool fallback) {
    const eb_spot spot = eb_spot_member(object, key);
    return is(&spot, json_is_boolean(spot.json), false, "true or false") ? json_is_true(spot.json)
                                                                         : fallback;
}

// Known keys are ASCII letters, whose cases differ in one bit in every locale.
static bool differs_in_case(const char *key, const char *known) {
    size_t i = 0;
    while (known[i] != '\0' && (key[i] | 0x20) == (known[i] | 0x20)) {
        i++;
    }
    return known[i] == '\0' && key[i] == '\0';
}

static void check_key(const eb_spot *object, const char *key, const char *const *known, bool open) {
    for (; *known != NULL; known++) {
        if (differs_in_case(key, *known)) {
            if (strcmp(key, *known) != 0) {
                eb_spot_tell(object, EB_OK, "unknown key \"%s\" (the closest is \"%s\")", key,
                             *known);
            }
            return;
        }
    }
    if (!open) {
        eb_spot_tell(object, EB_OK, "unknown key \"%s\"", key);
    }
}

void eb_spot_check_keys(const eb_spot *object, const char *const *known, bool open) {
    for (void *at = json_object_iter(object->json); at != NULL && !object->reading->quiet;
         at = json_object_iter_next(object->json, at)) {
        check_key(object, json_object_iter_key(at), known, open);
    }
}

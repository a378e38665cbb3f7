#include "outline.h"

#include <stdio.h>

enum { TRACKS = 8, ARROWS = 64 };

static char outline[1 << 16];

#define append(...)                                                                                \
    snprintf(outline + strlen(outline), sizeof outline - strlen(outline), __VA_ARGS__)

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

static int integer_of(const json_t *object, const char *key) {
    return (int)json_integer_value(json_object_get(object, key));
}

static void append_beginning(const json_t *record, int track) {
    const json_t *args = json_object_get(record, "args");
    if (track != 1) {
        append("%d:", track);
    }
    if (integer_of(args, "address") != 0) {
        append("%s@%d(", text_of(record, "name"), integer_of(args, "address"));
    } else {
        append("%s@%s(", text_of(record, "name"), text_of(args, "address"));
    }
}

// Viewers join the two ends by category, name and id, and hang each on the slice that is open.
static void append_arrow(const json_t *record, const json_t **tails) {
    const int id = integer_of(record, "id");
    assert_in_range(id, 1, ARROWS - 1);
    if (text_of(record, "ph")[0] == 's') {
        assert_null(tails[id]);
        tails[id] = record;
        append("%d>", id);
        return;
    }
    assert_non_null(tails[id]);
    assert_string_equal(text_of(record, "cat"), text_of(tails[id], "cat"));
    assert_string_equal(text_of(record, "name"), text_of(tails[id], "name"));
    assert_string_equal(text_of(record, "bp"), "e");
    tails[id] = NULL;
    append(">%d ", id);
}

const char *outline_of(const json_t *trace) {
    const json_t *tails[ARROWS] = {0};
    int depths[TRACKS] = {0};
    bool named[TRACKS] = {0};
    double latest = 0;
    assert_true(json_is_array(trace));
    outline[0] = '\0';
    for (size_t i = 0; i < json_array_size(trace); i++) {
        const json_t *record = json_array_get(trace, i);
        const char phase = text_of(record, "ph")[0];
        const double time = json_number_value(json_object_get(record, "ts"));
        const int track = integer_of(record, "tid");
        assert_in_range(track, 1, TRACKS - 1);
        assert_true(phase == 'B' || phase == 'E' ? time > latest : time >= latest);
        assert_true(phase == 'M' || named[track]);
        latest = time;
        if (phase == 'M') {
            named[track] = true;
        } else if (phase == 'B') {
            depths[track]++;
            append_beginning(record, track);
        } else if (phase == 'E') {
            assert_true(depths[track]-- > 0);
            append("%s)", json_object_get(record, "args") != NULL ? "..." : "");
        } else if (phase == 'i') {
            append("|%s|", text_of(record, "name"));
        } else {
            assert_true((phase == 's' || phase == 'f') && depths[track] > 0);
            append_arrow(record, tails);
        }
    }
    assert_memory_equal(depths, (int[TRACKS]){0}, sizeof depths);
    return outline;
}

json_t *args_of(const json_t *trace, const char *name) {
    for (size_t i = 0; i < json_array_size(trace); i++) {
        if (strcmp(text_of(json_array_get(trace, i), "name"), name) == 0) {
            return json_object_get(json_array_get(trace, i), "args");
        }
    }
    fail_msg("the trace has no slice named \"%s\"", name);
    return NULL;
}

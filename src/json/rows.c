// Rows to and from JSON.
#include "document.h"

#include <string.h>

static const char *const row_keys[] = {"event",  "action", "target",  "arg", "guard",
                                       "params", "once",   "enabled", NULL};

const eb_pair *eb_spot_params(const eb_spot *object, size_t *count) {
    const eb_spot params = eb_spot_member(object, "params");
    eb_pair *pairs =
        eb_spot_object(&params, false)
            ? eb_reading_items(object->reading, json_object_size(params.json), sizeof *pairs)
            : NULL;
    *count = 0;
    for (void *at = json_object_iter(params.json); at != NULL && pairs != NULL;
         at = json_object_iter_next(params.json, at)) {
        const json_t *value = json_object_iter_value(at);
        const bool composite = json_is_object(value) || json_is_array(value);
        pairs[(*count)++] = (eb_pair){json_object_iter_key(at), eb_json_to_value(value),
                                      composite ? eb_reading_spell(object->reading, value) : NULL};
    }
    return pairs;
}

// What the row's members cannot tell: its unknown keys, and those that spell out a default.
static const char *read_extra(const eb_spot *spot, const eb_wire *row) {
    const bool told[] = {true,
                         true,
                         row->target != NULL,
                         row->arg != NULL,
                         row->guard != NULL,
                         row->param_count != 0,
                         row->once,
                         row->disabled};
    size_t count = 0;
    for (size_t i = 0; row_keys[i] != NULL; i++) {
        count += told[i];
    }
    if (count == json_object_size(spot->json)) {
        return NULL;
    }
    json_t *extra = eb_reading_copy(spot->reading, spot->json);
    for (size_t i = 0; row_keys[i] != NULL; i++) {
        if (told[i]) {
            json_object_del(extra, row_keys[i]);
        }
    }
    const char *text = eb_reading_spell(spot->reading, extra);
    json_decref(extra);
    return text;
}

// Any name may be emitted, so only one that is a known event but for case or blanks is suspect.
static void check_event(const eb_spot *row, const char *name) {
    const eb_spot event = eb_spot_member(row, "event");
    const eb_bus *bus = eb_wires_bus(row->reading->wires);
    if (name[0] == '\0') {
        eb_spot_tell(&event, EB_OK, "the event's name is empty, so the row never runs");
    } else if (!row->reading->quiet && eb_peek_type(bus, name) == NULL) {
        char plain[64] = "";
        size_t length = 0;
        for (const char *at = name; *at != '\0' && length + 1 < sizeof plain; at++) {
            if (*at != ' ' && *at != '\t') {
                plain[length++] = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
            }
        }
        if (eb_peek_type(bus, plain) != NULL) {
            eb_spot_tell(&event, EB_OK, "unknown event \"%s\" (the closest is \"%s\")", name,
                         plain);
        }
    }
}

static void read_row(const eb_spot *spot, eb_wire *row) {
    if (!eb_spot_object(spot, true)) {
        return;
    }
    eb_spot_check_keys(spot, row_keys, false);
    row->event = eb_spot_text(spot, "event", true);
    if (row->event != NULL) {
        check_event(spot, row->event);
    }
    row->action = eb_spot_text(spot, "action", true);
    row->target = eb_spot_text(spot, "target", false);
    row->arg = eb_spot_text(spot, "arg", false);
    row->guard = eb_spot_text(spot, "guard", false);
    row->params = eb_spot_params(spot, &row->param_count);
    row->once = eb_spot_flag(spot, "once", false);
    row->disabled = !eb_spot_flag(spot, "enabled", true);
    row->extra = read_extra(spot, row);
}

const eb_wire *eb_spot_rows(const eb_spot *data, size_t *count) {
    eb_spot_check_keys(data, (const char *const[]){"rows", NULL}, false);
    const eb_spot list = json_is_object(data->json) ? eb_spot_member(data, "rows") : *data;
    *count = eb_spot_length(&list, false);
    if (*count > EB_MAX_WIRES) {
        eb_spot_tell(&list, EB_ERR_LIMIT, "there are more than %d rows", EB_MAX_WIRES);
    }
    eb_wire *rows = eb_reading_items(data->reading, *count, sizeof *rows);
    *count = rows != NULL ? *count : 0;
    for (size_t i = 0; i < *count; i++) {
        const eb_spot row = eb_spot_item(&list, i);
        read_row(&row, &rows[i]);
    }
    return rows;
}

static void put_text(eb_reading *reading, json_t *object, const char *key, const char *text) {
    if (text != NULL) {
        eb_reading_put(reading, object, key, eb_reading_value(reading, eb_string(text)));
    }
}

static json_t *write_params(eb_reading *reading, const eb_wire *row) {
    json_t *params = json_object();
    for (size_t i = 0; i < row->param_count; i++) {
        const eb_pair *pair = &row->params[i];
        json_decref(eb_reading_value(reading, eb_string(pair->name))); // A key must be UTF-8 too.
        eb_reading_put(reading, params, pair->name,
                       pair->composite != NULL
                           ? eb_reading_parse(reading, pair->composite, strlen(pair->composite))
                           : eb_reading_value(reading, pair->value));
    }
    return params;
}

static json_t *write_row(eb_reading *reading, const eb_wire *row) {
    json_t *object = json_object();
    put_text(reading, object, "event", row->event);
    put_text(reading, object, "target", row->target);
    put_text(reading, object, "action", row->action);
    if (row->param_count != 0) {
        eb_reading_put(reading, object, "params", write_params(reading, row));
    }
    put_text(reading, object, "arg", row->arg);
    put_text(reading, object, "guard", row->guard);
    if (row->once) {
        eb_reading_put(reading, object, "once", json_true());
    }
    if (row->disabled) {
        eb_reading_put(reading, object, "enabled", json_false());
    }
    if (row->extra != NULL) {
        const eb_spot extra =
            eb_spot_top(reading, eb_reading_parse(reading, row->extra, strlen(row->extra)));
        eb_spot_object(&extra, true);
        for (void *at = json_object_iter(extra.json); at != NULL;
             at = json_object_iter_next(extra.json, at)) {
            if (json_object_get(object, json_object_iter_key(at)) == NULL) {
                eb_reading_put(reading, object, json_object_iter_key(at),
                               json_incref(json_object_iter_value(at)));
            }
        }
        json_decref(extra.json);
    }
    return object;
}

json_t *eb_reading_rows_of(eb_reading *reading, eb_address entity) {
    json_t *rows = json_array();
    for (size_t i = 0; reading->status == EB_OK && i < eb_count_wires(reading->wires, entity);
         i++) {
        json_t *row = write_row(reading, eb_get_wire(reading->wires, entity, i));
        eb_reading_push(reading, rows, row);
    }
    if (!eb_reading_need(reading, rows != NULL)) {
        json_decref(rows);
        return NULL;
    }
    return rows;
}

eb_status eb_json_read_wires(eb_wires *wires, eb_address entity, const char *text) {
    if (wires == NULL) {
        return EB_ERR_ARGUMENT;
    }
    eb_reading reading = {wires, .name = "rows"};
    const eb_spot top =
        eb_spot_top(&reading, eb_reading_parse(&reading, text, text != NULL ? strlen(text) : 0));
    // A lone row would otherwise read as no rows, and erase those that are there.
    if (json_object_size(top.json) != 0) {
        const eb_spot list = eb_spot_member(&top, "rows");
        eb_spot_length(&list, true);
    }
    size_t count = 0;
    const eb_wire *rows = eb_spot_rows(&top, &count);
    if (reading.status == EB_OK) {
        reading.status = eb_set_wires(wires, entity, rows, count);
    }
    json_decref(top.json);
    return eb_reading_end(&reading);
}

char *eb_json_write_wires(eb_wires *wires, eb_address entity) {
    if (wires == NULL) {
        return NULL;
    }
    eb_reading reading = {wires, .name = "rows"};
    json_t *rows = eb_reading_rows_of(&reading, entity);
    char *text = eb_reading_dump(&reading, rows, true);
    json_decref(rows);
    eb_reading_end(&reading);
    return text;
}

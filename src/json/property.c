// Components by path: `Component.field.field`, in which a number indexes an array.
#include "scene.h"

#include <string.h>

// A write builds the objects that its path lacks, and a save must be able to load them again.
enum { MAX_STEPS = 64 };

static size_t step_length(const char *path) {
    return strcspn(path, ".");
}

static bool is_about(const char *path, const char *type) {
    return step_length(path) == strlen(type) && memcmp(path, type, strlen(type)) == 0;
}

// The first step of a path as an index, or SIZE_MAX.
static size_t index_of(const char *path) {
    const size_t length = step_length(path);
    if (length == 0 || length > 9 || strspn(path, "0123456789") != length) {
        return SIZE_MAX;
    }
    size_t index = 0;
    for (size_t i = 0; i < length; i++) {
        index = index * 10 + (size_t)(path[i] - '0');
    }
    return index;
}

static json_t *step(const json_t *json, const char *path) {
    return json_is_array(json) ? json_array_get(json, index_of(path))
                               : json_object_getn(json, path, step_length(path));
}

static json_t *component_at(const json_t *components, const char *path) {
    return json_array_get(components, eb_component_index(components, path, step_length(path)));
}

// The wires have the rows, so an EventBinding is brought up to date whenever it is asked for.
static eb_entity *prepare(eb_reading *reading, eb_scene *scene, eb_address address,
                          const char *path) {
    eb_entity *entity = eb_entity_find(scene, address);
    if (entity != NULL && is_about(path, EB_BINDING)) {
        eb_component_refresh(reading, &entity->stuff.components, address);
    }
    return reading->status == EB_OK ? entity : NULL;
}

static json_t *follow(eb_reading *reading, eb_scene *scene, eb_address address, const char *path) {
    const eb_entity *entity = prepare(reading, scene, address, path);
    json_t *json = entity != NULL
                       ? json_object_get(component_at(entity->stuff.components, path), "data")
                       : NULL;
    while (json != NULL && *(path += step_length(path)) != '\0') {
        json = step(json, ++path);
    }
    return json;
}

static bool is_state(const char *path) {
    return strcmp(path, EB_AGENT ".current") == 0;
}

eb_status eb_scene_get_property(void *user, eb_address address, const char *path, eb_value *value) {
    eb_reading reading = {eb_scene_wires(user), .name = path};
    if (is_state(path)) {
        *value = eb_string(eb_state_of(reading.wires, address));
        return value->kind != EB_VALUE_NONE ? EB_OK : EB_ERR_NOT_FOUND;
    }
    const json_t *json = follow(&reading, user, address, path);
    *value = eb_json_to_value(json);
    return eb_reading_end(&reading) != EB_OK || json != NULL ? reading.status : EB_ERR_NOT_FOUND;
}

char *eb_scene_get_json(eb_scene *scene, eb_address entity, const char *path) {
    if (path == NULL) {
        return NULL;
    }
    eb_reading reading = {eb_scene_wires(scene), .name = path};
    json_t *json = NULL;
    if (!is_state(path)) {
        json = json_incref(follow(&reading, scene, entity, path));
    } else if (eb_state_of(reading.wires, entity) != NULL) {
        json = eb_reading_value(&reading, eb_string(eb_state_of(reading.wires, entity)));
    }
    char *text = json != NULL ? eb_reading_dump(&reading, json, false) : NULL;
    json_decref(json);
    eb_reading_end(&reading);
    return text;
}

// Gives in `*result` a new reference to `json` with `value` at `path`. What is shared is copied
// on the way, and what is not is changed in place, as the last thing that can fail.
static eb_status write_at(json_t *json, bool shared, const char *path, json_t *value, int steps,
                          json_t **result) {
    *result = NULL;
    const bool absent = json == NULL || json_is_null(json);
    const bool composite = json_is_object(json) || json_is_array(json);
    if (*path++ == '\0') {
        const bool fits = !composite || json_typeof(json) == json_typeof(value);
        *result = fits ? json_incref(value) : NULL;
        return fits ? EB_OK : EB_ERR_ARGUMENT;
    }
    json_t *old = step(json, path);
    const size_t length = step_length(path);
    if (length == 0 || steps == MAX_STEPS ||
        (old == NULL && !json_is_object(json) && !(absent && index_of(path) == SIZE_MAX))) {
        return EB_ERR_NOT_FOUND;
    }
    shared = shared || absent || json->refcount != 1;
    json_t *member = NULL;
    const eb_status status = write_at(old, shared, path + length, value, steps + 1, &member);
    if (status != EB_OK) {
        return status;
    }
    int failed = 0;
    if (json_is_array(json)) {
        *result = shared ? json_array() : json_incref(json);
        failed = shared ? json_array_extend(*result, json) : 0;
        failed |= json_array_set_new(*result, index_of(path), member);
    } else {
        *result = shared ? json_object() : json_incref(json);
        failed = shared && !absent ? json_object_update(*result, json) : 0;
        failed |= json_object_setn_new_nocheck(*result, path, length, member);
    }
    if (failed != 0) {
        json_decref(*result);
        *result = NULL;
    }
    return failed != 0 ? EB_ERR_MEMORY : EB_OK;
}

// Replaces a component's data, or removes it. `live` says that the wires have to follow.
static void install(eb_reading *reading, eb_scene *scene, eb_address address, const char *type,
                    json_t *data, bool live) {
    eb_library library = {.scene = scene};
    if (live) {
        const eb_spot spot = eb_spot_top(reading, data);
        eb_component_check_data(&library, type, &spot);
    }
    // The check may have called the host, and the host may have done anything.
    eb_entity *entity = eb_entity_require(reading, scene, address);
    if (entity != NULL) {
        json_t *components = json_incref(entity->stuff.components);
        eb_component_put(reading, &components, type, data);
        if (live) {
            eb_component_apply(reading, &library, address, type, data);
        }
        if (reading->status == EB_OK) {
            json_decref(entity->stuff.components);
            entity->stuff.components = json_incref(components);
        }
        json_decref(components);
    }
    eb_library_free(&library);
}

// A write into one row edits that row, so that the others run on and a spent `once` stays spent.
static void edit_row(eb_reading *reading, eb_address address, json_t *data, size_t index) {
    const eb_spot spot = eb_spot_top(reading, data);
    size_t count = 0;
    reading->quiet = true;
    const eb_wire *rows = eb_spot_rows(&spot, &count);
    if (reading->status == EB_OK && index < count) {
        reading->status = eb_edit_wire(reading->wires, address, index, &rows[index]);
    }
}

static eb_status set(eb_reading *reading, eb_scene *scene, eb_address address, const char *path,
                     json_t *value) {
    static const char rows[] = EB_BINDING ".rows.";
    const eb_entity *entity = prepare(reading, scene, address, path);
    json_t *component = entity != NULL ? component_at(entity->stuff.components, path) : NULL;
    const char *rest = path + step_length(path);
    if (component == NULL || *rest == '\0' || is_state(path)) {
        return component == NULL ? EB_ERR_NOT_FOUND : EB_ERR_ARGUMENT;
    }
    const bool is_row = strncmp(path, rows, strlen(rows)) == 0;
    const bool live = strcmp(path, EB_AGENT ".fsm") == 0 || strcmp(path, EB_BINDING ".rows") == 0;
    const bool shared =
        is_row || live || entity->stuff.components->refcount != 1 || component->refcount != 1;
    json_t *old = json_object_get(component, "data");
    json_t *data = NULL;
    const eb_status status = write_at(old, shared, rest, value, 0, &data);
    if (status == EB_OK && is_row) {
        edit_row(reading, address, data, index_of(path + strlen(rows)));
    } else if (status == EB_OK && data != old) {
        json_t *type = json_incref(json_object_get(component, "type"));
        install(reading, scene, address, json_string_value(type), data, live);
        json_decref(type);
    }
    json_decref(data);
    return status;
}

static bool is_ascii(const char *text) {
    while (*text > 0 && *text < 0x7f) {
        text++;
    }
    return *text == '\0';
}

// Takes over `json`, and ends the reading.
static eb_status set_and_end(eb_reading *reading, eb_scene *scene, eb_address address,
                             json_t *json) {
    const char *path = reading->name;
    eb_status status = EB_OK;
    if (!is_ascii(path)) {
        json_decref(eb_json_from_value(eb_string(path), &status)); // Its steps may become keys.
    }
    status = status == EB_OK ? set(reading, scene, address, path, json) : status;
    json_decref(json);
    if (eb_reading_end(reading) != EB_OK) {
        return reading->status == EB_ERR_FORMAT ? EB_ERR_ARGUMENT : reading->status;
    }
    return status;
}

eb_status eb_scene_set_json(void *user, eb_address address, const char *path, const char *text) {
    eb_reading reading = {eb_scene_wires(user), .name = path, .silent = true};
    json_t *json = eb_reading_parse(&reading, text, strlen(text));
    return json != NULL ? set_and_end(&reading, user, address, json) : eb_reading_end(&reading);
}

// A vector or a colour sets its three members, and leaves any other, such as a colour's "a".
static eb_status set_parts(eb_reading *reading, eb_scene *scene, eb_address address,
                           eb_value value) {
    eb_value_room room;
    const char *text = eb_value_text(value, &room);
    reading->silent = true;
    json_t *parts = eb_reading_parse(reading, text, strlen(text));
    json_t *json = eb_reading_copy(reading, follow(reading, scene, address, reading->name));
    const bool whole = eb_reading_need(reading, json_object_update(json, parts) == 0);
    json_decref(parts);
    if (!whole) {
        json_decref(json);
        return eb_reading_end(reading) == EB_ERR_FORMAT ? EB_ERR_ARGUMENT : reading->status;
    }
    return set_and_end(reading, scene, address, json);
}

eb_status eb_scene_set_property(void *user, eb_address address, const char *path, eb_value value) {
    eb_reading reading = {eb_scene_wires(user), .name = path};
    if (value.kind == EB_KIND_VEC3 || value.kind == EB_KIND_COLOR) {
        return set_parts(&reading, user, address, value);
    }
    eb_status status = EB_OK;
    json_t *json = eb_json_from_value(value, &status);
    return json != NULL ? set_and_end(&reading, user, address, json) : status;
}

eb_status eb_scene_set_component(eb_scene *scene, eb_address entity, const char *type,
                                 const char *data) {
    if (scene == NULL || type == NULL) {
        return eb_log(eb_scene_bus(scene), EB_ERR_ARGUMENT, NULL, entity,
                      "a component needs a scene and a type");
    }
    eb_reading reading = {scene->wires, .name = type};
    json_t *json = data != NULL ? eb_reading_parse(&reading, data, strlen(data)) : NULL;
    install(&reading, scene, entity, type, json, true);
    json_decref(json);
    return eb_reading_end(&reading);
}

// Arrays of components, and the two components that mean something to the wires.
#include "scene.h"

#include <string.h>

size_t eb_component_index(const json_t *components, const char *type, size_t length) {
    size_t index = json_array_size(components);
    while (index-- != 0) {
        const json_t *name = json_object_get(json_array_get(components, index), "type");
        if (json_string_length(name) == length &&
            memcmp(json_string_value(name), type, length) == 0) {
            break;
        }
    }
    return index;
}

static json_t *find(const json_t *components, const char *type) {
    return json_array_get(components, eb_component_index(components, type, strlen(type)));
}

json_t *eb_component_data(const json_t *components, const char *type) {
    return json_object_get(find(components, type), "data");
}

// A copy of `object` that has this member.
static json_t *with(eb_reading *reading, json_t *object, const char *key, json_t *value) {
    json_t *copy = eb_reading_copy(reading, object);
    eb_reading_put(reading, copy, key, value);
    return copy;
}

void eb_component_put(eb_reading *reading, json_t **components, const char *type, json_t *data) {
    json_t *list = json_array();
    json_t *old = find(*components, type);
    json_t *component = NULL;
    if (data != NULL) {
        json_t *typed = with(reading, old, "type", eb_reading_value(reading, eb_string(type)));
        component = with(reading, typed, "data", json_incref(data));
        json_decref(typed);
    }
    for (size_t i = 0; i < json_array_size(*components); i++) {
        json_t *each = json_array_get(*components, i);
        const bool other = strcmp(json_string_value(json_object_get(each, "type")), type) != 0;
        each = other ? each : each == old ? component : NULL;
        eb_reading_need(reading, each == NULL || json_array_append(list, each) == 0);
    }
    if (old == NULL && component != NULL) {
        eb_reading_need(reading, json_array_append(list, component) == 0);
    }
    json_decref(component);
    if (json_array_size(list) > EB_JSON_MAX_COMPONENTS) {
        eb_spot_tell(&(eb_spot){.reading = reading}, EB_ERR_LIMIT,
                     "an entity would have more than %d components", EB_JSON_MAX_COMPONENTS);
    }
    if (eb_reading_need(reading, list != NULL)) {
        json_decref(*components);
        *components = list;
    } else {
        json_decref(list);
    }
}

void eb_component_patch(eb_reading *reading, json_t **components, const char *type,
                        const char *field, json_t *value) {
    json_t *data = with(reading, eb_component_data(*components, type), field, json_incref(value));
    eb_component_put(reading, components, type, data);
    json_decref(data);
}

static eb_machine *machine_of(eb_library *library, const eb_spot *data) {
    const char *name = eb_spot_text(data, "fsm", false);
    const eb_spot reference = eb_spot_member(data, "fsm");
    return name != NULL && name[0] != '\0' ? eb_library_machine(library, &reference) : NULL;
}

void eb_component_check_data(eb_library *library, const char *type, const eb_spot *data) {
    if (!eb_spot_object(data, false)) {
        return;
    }
    if (strcmp(type, EB_BINDING) == 0) {
        eb_spot_rows(data, &(size_t){0});
    } else if (strcmp(type, EB_AGENT) == 0) {
        eb_spot_check_keys(data, (const char *const[]){"fsm", NULL}, true);
        machine_of(library, data);
    }
}

const char *eb_component_check(eb_library *library, const eb_spot *component) {
    const char *type =
        eb_spot_object(component, true) ? eb_spot_text(component, "type", true) : NULL;
    if (type != NULL) {
        const eb_spot data = eb_spot_member(component, "data");
        eb_spot_check_keys(component, (const char *const[]){"type", "data", NULL},
                           strcmp(type, EB_BINDING) != 0 && strcmp(type, EB_AGENT) != 0);
        eb_component_check_data(library, type, &data);
    }
    return eb_spot_ok(component) ? type : NULL;
}

bool eb_components_check(eb_library *library, const eb_spot *components) {
    const size_t count = eb_spot_length(components, false);
    if (count > EB_JSON_MAX_COMPONENTS) {
        eb_spot_tell(components, EB_ERR_LIMIT, "there are more than %d components",
                     EB_JSON_MAX_COMPONENTS);
    }
    int bindings = 0;
    int agents = 0;
    for (size_t i = 0; i < count && eb_spot_ok(components); i++) {
        const eb_spot component = eb_spot_item(components, i);
        const char *type = eb_component_check(library, &component);
        if (type != NULL && ((strcmp(type, EB_BINDING) == 0 && bindings++ != 0) ||
                             (strcmp(type, EB_AGENT) == 0 && agents++ != 0))) {
            eb_spot_tell(&component, EB_ERR_FORMAT, "the entity has a second %s", type);
        }
    }
    return bindings + agents != 0;
}

void eb_component_apply(eb_reading *reading, eb_library *library, eb_address entity,
                        const char *type, json_t *data) {
    eb_reading again = {reading->wires, reading->name, reading->status, .quiet = true};
    const eb_spot spot = eb_spot_top(&again, data);
    if (strcmp(type, EB_BINDING) == 0) {
        size_t count = 0;
        const eb_wire *rows = eb_spot_rows(&spot, &count);
        if (again.status == EB_OK) {
            again.status = eb_set_wires(reading->wires, entity, rows, count);
        }
    } else if (strcmp(type, EB_AGENT) == 0) {
        eb_machine *machine = machine_of(library, &spot);
        if (again.status == EB_OK) {
            again.status = eb_set_machine(reading->wires, entity, machine);
        }
    }
    eb_reading_take(reading, eb_reading_end(&again));
}

void eb_component_refresh(eb_reading *reading, json_t **components, eb_address entity) {
    if (eb_count_wires(reading->wires, entity) != 0 ||
        json_array_size(json_object_get(eb_component_data(*components, EB_BINDING), "rows")) != 0) {
        json_t *rows = eb_reading_rows_of(reading, entity);
        eb_component_patch(reading, components, EB_BINDING, "rows", rows);
        json_decref(rows);
    }
}

// What every part of the wires asks of the host: its log and its properties.
#include "wires/runtime.h"

#include "core/bus.h"

eb_status eb_wires_refuse(const eb_wires *wires, eb_status status, eb_address entity,
                          const char *why) {
    return wires != NULL ? eb_log(wires->bus, status, NULL, entity, "%s", why) : EB_ERR_ARGUMENT;
}

eb_status eb_wires_check(const eb_wires *wires) {
    return wires != NULL ? eb_check_bus(wires->bus) : EB_ERR_ARGUMENT;
}

eb_status eb_wires_starved(const eb_wires *wires, eb_address entity) {
    return eb_wires_refuse(wires, EB_ERR_MEMORY, entity, "the wires are out of memory");
}

eb_status eb_get_property(eb_wires *wires, eb_address entity, const char *path, eb_value *value) {
    if (value == NULL) {
        return EB_ERR_ARGUMENT;
    }
    eb_value found = {0};
    eb_status status = wires == NULL || path == NULL ? EB_ERR_ARGUMENT : EB_ERR_NOT_FOUND;
    if (status != EB_ERR_ARGUMENT && wires->desc.get_property != NULL &&
        !eb_wires_is_dead(wires, entity)) {
        status = wires->desc.get_property(wires->desc.user, entity, path, &found);
    }
    const bool is_null = found.kind == EB_VALUE_STRING && found.string == NULL;
    *value = status == EB_OK && !is_null ? found : (eb_value){0};
    return status;
}

eb_status eb_set_property(eb_wires *wires, eb_address entity, const char *path, eb_value value) {
    if (wires == NULL || path == NULL) {
        return EB_ERR_ARGUMENT;
    }
    if (eb_wires_is_dead(wires, entity)) {
        return EB_ERR_NOT_FOUND;
    }
    if (value.kind == EB_VALUE_JSON) {
        return wires->desc.set_json != NULL && value.string != NULL
                   ? wires->desc.set_json(wires->desc.user, entity, path, value.string)
                   : EB_ERR_ARGUMENT;
    }
    return wires->desc.set_property != NULL
               ? wires->desc.set_property(wires->desc.user, entity, path, value)
               : EB_ERR_NOT_FOUND;
}

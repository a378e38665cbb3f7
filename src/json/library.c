// Follows a file's references to state machines and prefabs.
#include "scene.h"

#include <string.h>

static bool climbs(const char *path) {
    for (const char *at = strstr(path, ".."); at != NULL; at = strstr(at + 1, "..")) {
        if ((at == path || strchr("/\\", at[-1]) != NULL) && strchr("/\\", at[2]) != NULL) {
            return true;
        }
    }
    return false;
}

// The text of the file that a reference names, or NULL. `inner` gets the file's name.
static const char *fetch(eb_scene *scene, const eb_spot *spot, const char *what, eb_reading *inner,
                         size_t *size) {
    const char *reference = json_string_value(spot->json);
    scene->resolving++;
    const char *given =
        scene->desc.resolve != NULL ? scene->desc.resolve(scene->desc.host, reference) : NULL;
    scene->resolving--;
    if (given == NULL && (reference[0] == '@' || reference[0] == '\0')) {
        eb_spot_tell(spot, EB_OK, "the %s \"%s\" is skipped: nothing resolves it", what, reference);
        return NULL;
    }
    if (given == NULL && climbs(reference)) {
        eb_spot_tell(spot, EB_ERR_FORMAT, "\"%s\" leaves the project's root", reference);
        return NULL;
    }
    given = given != NULL ? given : reference;
    const size_t room = strlen(scene->root) + strlen(given) + 2;
    char *path = eb_reading_items(spot->reading, room, 1);
    if (path == NULL) {
        return NULL;
    }
    snprintf(path, room, "%s/%s", scene->root, given);
    for (char *at = path + strlen(scene->root); (at = strchr(at, '\\')) != NULL;) {
        *at = '/';
    }
    inner->name = path;
    const char *text = eb_reading_slurp(inner, path, true, size);
    if (text == NULL && inner->status == EB_OK) {
        eb_spot_tell(spot, EB_OK, "the %s \"%s\" is skipped: there is no file %s", what, reference,
                     path);
    }
    return text;
}

static void free_asset(eb_bus *bus, eb_asset asset) {
    eb_machine_release(asset.machine);
    if (asset.prefab != NULL) {
        eb_blueprint_free(bus, asset.prefab);
        eb_release(bus, asset.prefab, sizeof(eb_blueprint), _Alignof(eb_blueprint));
    }
}

static eb_blueprint *read_prefab(eb_reading *reading, eb_library *library,
                                 eb_blueprint_reader *read, const char *text, size_t size) {
    eb_blueprint *prefab = eb_allocate(library->scene->bus, sizeof *prefab, _Alignof(eb_blueprint));
    if (prefab == NULL) {
        eb_reading_need(reading, false);
        return NULL;
    }
    *prefab = (eb_blueprint){0};
    library->nesting++;
    read(reading, library, prefab, text, size);
    library->nesting--;
    if (prefab->root == 0) {
        eb_spot_tell(&(eb_spot){.reading = reading}, EB_ERR_FORMAT,
                     "a prefab needs a \"rootEntityId\"");
    }
    return prefab;
}

// With `read` the reference is to a prefab, and else to a state machine.
static eb_asset obtain(eb_library *library, const eb_spot *spot, eb_blueprint_reader *read) {
    const bool is_prefab = read != NULL;
    eb_reading *reading = spot->reading;
    const char *reference = json_string_value(spot->json);
    json_t **known = is_prefab ? &library->prefabs : &library->machines;
    const json_t *index = json_object_get(*known, reference);
    if (json_is_integer(index)) {
        return library->assets[json_integer_value(index)];
    }
    if (index != NULL) {
        eb_spot_tell(spot, EB_ERR_CYCLE, "the prefab \"%s\" contains itself", reference);
    } else if (is_prefab && library->nesting >= EB_JSON_MAX_NESTING) {
        eb_spot_tell(spot, EB_ERR_LIMIT, "prefabs are nested more than %d deep",
                     EB_JSON_MAX_NESTING);
    }
    *known = *known != NULL ? *known : json_object();
    if (!eb_reading_put(reading, *known, reference, json_null())) {
        return (eb_asset){0};
    }
    eb_reading inner = {.wires = reading->wires};
    eb_asset asset = {0};
    size_t size = 0;
    const char *text =
        fetch(library->scene, spot, is_prefab ? "prefab" : "state machine", &inner, &size);
    if (text != NULL && is_prefab) {
        asset.prefab = read_prefab(&inner, library, read, text, size);
    } else if (text != NULL) {
        asset.machine = eb_reading_machine(&inner, text, size);
    }
    eb_reading_take(reading, eb_reading_end(&inner));
    library->assets =
        eb_reading_grow(reading, library->assets, &library->capacity, library->count, sizeof asset);
    if (!eb_reading_put(reading, *known, reference, json_integer((json_int_t)library->count))) {
        json_object_del(*known, reference);
        free_asset(library->scene->bus, asset);
        return (eb_asset){0};
    }
    library->assets[library->count++] = asset;
    return asset;
}

eb_machine *eb_library_machine(eb_library *library, const eb_spot *reference) {
    return obtain(library, reference, NULL).machine;
}

const eb_blueprint *eb_library_prefab(eb_library *library, const eb_spot *reference,
                                      eb_blueprint_reader *read) {
    return obtain(library, reference, read).prefab;
}

void eb_library_free(eb_library *library) {
    eb_bus *bus = library->scene->bus;
    for (size_t i = 0; i < library->count; i++) {
        free_asset(bus, library->assets[i]);
    }
    eb_release(bus, library->assets, library->capacity * sizeof(eb_asset), EB_JSON_ALIGNMENT);
    json_decref(library->machines);
    json_decref(library->prefabs);
}

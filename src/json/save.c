// Writes a scene as it is now.
#include "scene.h"

#include <errno.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#endif

enum { MAX_LEFTOVERS = 100 };

// Components may refer to entities by their ids, so the first that came with an id keeps it.
static json_int_t *assign_ids(eb_reader *reader, const eb_scene *scene) {
    json_int_t *ids = eb_reader_items(reader, scene->end, sizeof *ids);
    bool *kept = eb_reader_items(reader, scene->end, sizeof *kept);
    if (ids == NULL || kept == NULL) {
        return NULL;
    }
    json_t *taken = json_object();
    json_int_t next = 0;
    for (uint32_t at = scene->all.first; at != 0; at = scene->entities[at].links[EB_BY_AGE].after) {
        const eb_spot spot = eb_spot_top(reader, scene->entities[at].stuff.id);
        eb_id_room room;
        const char *id = eb_spot_id(&spot, false, &room);
        ids[at] = json_integer_value(spot.json);
        kept[at] = id != NULL && ids[at] < INT64_MAX / 2 && json_object_get(taken, id) == NULL &&
                   eb_reader_put(reader, taken, id, json_true());
        next = kept[at] && ids[at] >= next ? ids[at] + 1 : next;
    }
    for (uint32_t at = scene->all.first; at != 0; at = scene->entities[at].links[EB_BY_AGE].after) {
        ids[at] = kept[at] ? ids[at] : next++;
    }
    json_decref(taken);
    return ids;
}

static json_t *write_entity(eb_reader *reader, const eb_scene *scene, const json_int_t *ids,
                            uint32_t number) {
    const eb_entity *entity = &scene->entities[number];
    const eb_stuff *stuff = &entity->stuff;
    json_t *entry = json_object();
    eb_reader_put(reader, entry, "id", json_null()); // It comes first.
    eb_reader_need(reader, stuff->entry == NULL || json_object_update(entry, stuff->entry) == 0);
    json_object_del(entry, "prefabEntityId");
    json_object_del(entry, "parentId");
    eb_reader_put(reader, entry, "id", json_integer(ids[number]));
    if (stuff->name != NULL) {
        eb_reader_put(reader, entry, "name", json_incref(stuff->name));
    } else {
        json_object_del(entry, "name");
    }
    eb_reader_put(reader, entry, "parent",
                  entity->parent != 0 ? json_integer(ids[entity->parent]) : json_null());
    if (entity->children.first != 0 || json_object_get(entry, "children") != NULL) {
        json_t *children = json_array();
        for (uint32_t at = entity->children.first; at != 0;
             at = scene->entities[at].links[EB_AMONG_SIBLINGS].after) {
            eb_reader_need(reader, json_array_append_new(children, json_integer(ids[at])) == 0);
        }
        eb_reader_put(reader, entry, "children", children);
    }
    json_t *components = json_incref(stuff->components);
    if (eb_stuff_spawns(stuff)) {
        eb_component_refresh(reader, &components, entity->address);
    }
    if (components != NULL || !stuff->unresolved) {
        eb_reader_put(reader, entry, "components", components != NULL ? components : json_array());
    }
    if (stuff->hidden || json_object_get(entry, "visible") != NULL) {
        eb_reader_put(reader, entry, "visible", json_boolean(!stuff->hidden));
    }
    return entry;
}

static char *write_scene(eb_reader *reader, const eb_scene *scene) {
    const json_int_t *ids = assign_ids(reader, scene);
    json_t *entries = json_array();
    for (uint32_t at = scene->all.first; at != 0 && ids != NULL && reader->status == EB_OK;
         at = scene->entities[at].links[EB_BY_AGE].after) {
        json_t *entry = write_entity(reader, scene, ids, at);
        eb_reader_need(reader, json_array_append_new(entries, entry) == 0);
    }
    // A file's own version stands, since its components are still in that version's form.
    json_t *top = json_object();
    eb_reader_put(reader, top, "version", json_integer(EB_JSON_FORMAT_VERSION));
    eb_reader_put(reader, top, "name", json_string(""));
    eb_reader_need(reader, scene->header == NULL || json_object_update(top, scene->header) == 0);
    eb_reader_put(reader, top, "entities", entries);
    char *text = eb_reader_dump(reader, top, JSON_INDENT(2));
    json_decref(top);
    return text;
}

char *eb_scene_write(eb_scene *scene) {
    eb_reader reader = {eb_scene_wires(scene), .name = "scene"};
    char *text = scene != NULL ? write_scene(&reader, scene) : NULL;
    eb_reader_end(&reader);
    return text;
}

static bool move_over(const char *from, const char *to) {
#ifdef _WIN32
    errno = EACCES;
    return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING) != 0;
#else
    return rename(from, to) == 0;
#endif
}

// A save that was killed may have left its file, so there is more than one name to try.
static FILE *create_beside(const char *path, char *beside, size_t room) {
    for (int tries = 1;; tries++) {
        snprintf(beside, room, "%s.%d.tmp", path, tries);
        FILE *file = fopen(beside, "wbx");
        if (file != NULL || errno != EEXIST || tries == MAX_LEFTOVERS) {
            return file;
        }
    }
}

// Writes a new file beside the old one, and moves it over that once it is whole.
static void replace_file(eb_reader *reader, const char *path, const char *text) {
    const size_t room = strlen(path) + 16;
    char *beside = eb_reader_items(reader, room, 1);
    if (beside == NULL) {
        return;
    }
    FILE *file = create_beside(path, beside, room);
    const eb_spot top = {.reader = reader};
    if (file == NULL) {
        eb_spot_tell(&top, EB_ERR_IO, "%s", strerror(errno));
        return;
    }
    const bool written = fputs(text, file) >= 0 && fputc('\n', file) != EOF;
    if (fclose(file) != 0 || !written || !move_over(beside, path)) {
        eb_spot_tell(&top, EB_ERR_IO, "%s", strerror(errno));
        remove(beside);
    }
}

eb_status eb_scene_save(eb_scene *scene, const char *path) {
    if (scene == NULL || path == NULL) {
        return eb_log(eb_scene_bus(scene), EB_ERR_ARGUMENT, NULL, EB_WORLD,
                      "saving needs a scene and a path");
    }
    eb_reader reader = {scene->wires, .name = path};
    char *text = write_scene(&reader, scene);
    if (text != NULL) {
        replace_file(&reader, path, text);
    }
    eb_json_free(text);
    return eb_reader_end(&reader);
}

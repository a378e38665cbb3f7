// Writes a scene as it is now.
#include "scene.h"

#include <errno.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#endif

enum { MAX_LEFTOVERS = 100 };

static bool has_entry(const eb_place *places, uint32_t number) {
    return places[number].root == 0 || places[number].root == number;
}

// Components may refer to entities by their ids, so the first that came with an id keeps it.
// Returns how many could not.
static size_t assign_ids(eb_reading *reading, const eb_scene *scene, eb_place *places) {
    json_t *taken = json_object();
    json_int_t next = 0;
    size_t lost = 0;
    uint32_t age = 0;
    eb_value_room room;
    for (uint32_t at = scene->all.first; at != 0; at = scene->entities[at].links[EB_BY_AGE].after) {
        const eb_spot spot = eb_spot_top(reading, scene->entities[at].stuff.id);
        const char *id = eb_spot_id(&spot, false, &room);
        const json_int_t number = json_integer_value(spot.json);
        if (id != NULL && strlen(id) <= EB_MAX_ID && json_object_get(taken, id) == NULL) {
            eb_reading_put(reading, taken, id, json_true());
            places[at].id = json_incref(spot.json);
            next = json_is_integer(spot.json) && number >= next && number < INT64_MAX / 2
                       ? number + 1
                       : next;
        }
        places[at].age = ++age;
        lost += id != NULL ? places[at].id == NULL
                           : places[at].home != 0 && places[at].home != places[at].root;
    }
    for (uint32_t at = scene->all.first; at != 0; at = scene->entities[at].links[EB_BY_AGE].after) {
        for (; places[at].id == NULL && has_entry(places, at) && reading->status == EB_OK; next++) {
            if (json_object_get(taken, eb_value_text(eb_integer(next), &room)) == NULL) {
                places[at].id = eb_reading_value(reading, eb_integer(next));
            }
        }
    }
    json_decref(taken);
    return lost;
}

// Lists the children that have entries. Below an instance's root the list also sorts them ahead of
// the prefab's own children, so there it is written only where their order needs it.
static void write_children(eb_reading *reading, const eb_scene *scene, const eb_place *places,
                           uint32_t number, json_t *entry) {
    const eb_entity *entity = &scene->entities[number];
    json_t *children = json_array();
    bool needed = json_object_get(entry, "children") != NULL;
    uint32_t age = 0;
    for (uint32_t at = entity->children.first; at != 0;
         at = scene->entities[at].links[EB_AMONG_SIBLINGS].after) {
        if (has_entry(places, at)) {
            eb_reading_push(reading, children, json_incref(places[at].id));
            needed = needed || entity->instance == NULL || places[at].age < age;
            age = places[at].age;
        }
    }
    if (needed) {
        eb_reading_put(reading, entry, "children", json_incref(children));
    }
    json_decref(children);
}

static json_t *write_entry(eb_reading *reading, const eb_scene *scene, const eb_place *places,
                           uint32_t number) {
    const eb_entity *entity = &scene->entities[number];
    json_t *body = entity->instance != NULL ? eb_instance_write(reading, scene, places, number)
                                            : eb_entity_write(reading, entity);
    json_t *entry = json_object();
    eb_reading_put(reading, entry, "id", json_null()); // It comes first.
    eb_reading_need(reading, json_object_update(entry, body) == 0);
    json_decref(body);
    json_object_del(entry, "prefabEntityId");
    json_object_del(entry, "parentId");
    eb_reading_put(reading, entry, "id", json_incref(places[number].id));

    const uint32_t parent = entity->parent;
    const bool is_inside = parent != 0 && !has_entry(places, parent);
    eb_reading_put(reading, entry, "parent",
                   parent != 0 ? json_incref(places[is_inside ? places[parent].root : parent].id)
                               : json_null());
    if (is_inside) {
        eb_reading_put(reading, entry, "parentPart", json_incref(places[parent].part_id));
    } else if (parent == 0 || !scene->entities[parent].stuff.unresolved) {
        json_object_del(entry, "parentPart");
    }
    write_children(reading, scene, places, number, entry);
    return entry;
}

static json_t *write_entries(eb_reading *reading, const eb_scene *scene) {
    eb_place *places = eb_reading_items(reading, scene->end, sizeof *places);
    if (places == NULL) {
        return NULL;
    }
    eb_instances_place(reading, scene, places);
    const size_t lost = assign_ids(reading, scene, places);
    json_t *entries = json_array();
    for (uint32_t at = scene->all.first; at != 0 && reading->status == EB_OK;
         at = scene->entities[at].links[EB_BY_AGE].after) {
        if (has_entry(places, at)) {
            eb_reading_push(reading, entries, write_entry(reading, scene, places, at));
        }
    }
    for (uint32_t i = 1; i < scene->end; i++) {
        json_decref(places[i].id);
        json_decref(places[i].part_id);
    }
    if (lost != 0) {
        eb_spot_tell(
            &(eb_spot){.reading = reading}, EB_OK,
            "%llu entities get new ids, because another has theirs or they have left their "
            "prefab's instance; components that refer to them are not changed",
            (unsigned long long)lost);
    }
    return entries;
}

static char *write_scene(eb_reading *reading, const eb_scene *scene) {
    json_t *entries = write_entries(reading, scene);
    // A file's own version stands, since its components are still in that version's form.
    json_t *top = json_object();
    eb_reading_put(reading, top, "version", json_integer(EB_JSON_FORMAT_VERSION));
    eb_reading_put(reading, top, "name", json_string(""));
    eb_reading_need(reading, scene->header == NULL || json_object_update(top, scene->header) == 0);
    eb_reading_put(reading, top, "entities", entries);
    char *text = eb_reading_dump(reading, top, true);
    json_decref(top);
    return text;
}

char *eb_scene_write(eb_scene *scene) {
    eb_reading reading = {eb_scene_wires(scene), .name = "scene"};
    char *text = scene != NULL ? write_scene(&reading, scene) : NULL;
    eb_reading_end(&reading);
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
static void replace_file(eb_reading *reading, const char *path, const char *text) {
    const size_t room = strlen(path) + 16;
    char *beside = eb_reading_items(reading, room, 1);
    if (beside == NULL) {
        return;
    }
    FILE *file = create_beside(path, beside, room);
    const eb_spot top = {.reading = reading};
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
    eb_reading reading = {scene->wires, .name = path};
    char *text = write_scene(&reading, scene);
    if (text != NULL) {
        replace_file(&reading, path, text);
    }
    eb_json_free(text);
    return eb_reading_end(&reading);
}

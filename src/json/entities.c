// Keeps a scene's entities.
#include "scene.h"

static void append(eb_entity *entities, eb_list_ends *list, int kind, uint32_t number) {
    entities[number].links[kind].before = list->last;
    entities[number].links[kind].after = 0;
    *(list->last != 0 ? &entities[list->last].links[kind].after : &list->first) = number;
    list->last = number;
}

static void take_out(eb_entity *entities, eb_list_ends *list, int kind, uint32_t number) {
    const uint32_t before = entities[number].links[kind].before;
    const uint32_t after = entities[number].links[kind].after;
    *(before != 0 ? &entities[before].links[kind].after : &list->first) = after;
    *(after != 0 ? &entities[after].links[kind].before : &list->last) = before;
}

static void relink(eb_entity *entities, uint32_t number, uint32_t parent) {
    if (entities[number].parent != 0) {
        take_out(entities, &entities[entities[number].parent].children, EB_AMONG_SIBLINGS, number);
    }
    entities[number].parent = parent;
    if (parent != 0) {
        append(entities, &entities[parent].children, EB_AMONG_SIBLINGS, number);
    }
}

void eb_entity_discard(eb_scene *scene, uint32_t number) {
    eb_entity *entity = &scene->entities[number];
    while (entity->children.first != 0) {
        relink(scene->entities, entity->children.first, 0);
    }
    relink(scene->entities, number, 0);
    take_out(scene->entities, &scene->all, EB_BY_AGE, number);
    eb_stuff_free(&entity->stuff);
    eb_instance_free(scene->bus, entity->instance);
    entity->used = false;
    entity->address += UINT64_C(1) << 32;
    if (entity->address >> 32 != 0) {
        entity->parent = scene->spare;
        scene->spare = number;
    }
}

eb_entity *eb_entity_record(const eb_scene *scene, eb_address address) {
    const uint32_t number = (uint32_t)address;
    eb_entity *entity =
        scene != NULL && number != 0 && number < scene->end ? &scene->entities[number] : NULL;
    return entity != NULL && entity->used && entity->address == address ? entity : NULL;
}

eb_entity *eb_entity_find(const eb_scene *scene, eb_address address) {
    eb_entity *entity = eb_entity_record(scene, address);
    return entity != NULL && eb_stuff_spawns(&entity->stuff) ? entity : NULL;
}

eb_entity *eb_entity_require(eb_reading *reading, const eb_scene *scene, eb_address address) {
    eb_entity *entity = eb_entity_find(scene, address);
    if (entity == NULL) {
        eb_spot_tell(&(eb_spot){.reading = reading}, EB_ERR_NOT_FOUND,
                     "there is no entity at address %llu", (unsigned long long)address);
    }
    return entity;
}

static bool track(eb_reading *reading, const eb_entity *entity) {
    return !eb_stuff_spawns(&entity->stuff) ||
           eb_reading_take(reading, eb_wires_track(reading->wires, entity->address));
}

uint32_t eb_entity_add(eb_reading *reading, eb_scene *scene, const eb_stuff *stuff) {
    scene->entities =
        eb_reading_grow(reading, scene->entities, &scene->capacity, scene->end, sizeof(eb_entity));
    if (reading->status != EB_OK) {
        return 0;
    }
    uint32_t number = scene->spare;
    if (number != 0) {
        scene->spare = scene->entities[number].parent;
    } else {
        number = scene->end++;
        scene->entities[number].address = number;
    }
    eb_entity *entity = &scene->entities[number];
    *entity = (eb_entity){eb_stuff_share(stuff), entity->address, .used = true};
    append(scene->entities, &scene->all, EB_BY_AGE, number);
    const eb_address address = entity->address;
    if (track(reading, entity)) {
        return number;
    }
    eb_entity_undo(scene, address);
    return 0;
}

// Both entities are tracked already, so the wires need no memory to follow.
void eb_entity_move(eb_reading *reading, eb_scene *scene, uint32_t number, uint32_t parent) {
    const bool stays = parent != 0 && scene->entities[number].parent == parent;
    relink(scene->entities, number, parent);
    if (stays) {
        eb_wires_reorder(scene->wires, &scene->entities[number].address, 1);
    } else {
        track(reading, &scene->entities[number]);
    }
}

void eb_entity_undo(eb_scene *scene, eb_address address) {
    if (eb_entity_record(scene, address) != NULL) {
        eb_wires_untrack(scene->wires, address);
        eb_entity_discard(scene, (uint32_t)address);
    }
}

eb_bus *eb_scene_bus(const eb_scene *scene) {
    return scene != NULL ? scene->bus : NULL;
}

eb_wires *eb_scene_wires(const eb_scene *scene) {
    return scene != NULL ? scene->wires : NULL;
}

bool eb_scene_has(const eb_scene *scene, eb_address entity) {
    return eb_entity_find(scene, entity) != NULL;
}

eb_address eb_scene_next(const eb_scene *scene, eb_address after) {
    const eb_entity *from = eb_entity_find(scene, after);
    uint32_t number = from != NULL                  ? from->links[EB_BY_AGE].after
                      : scene != NULL && after == 0 ? scene->all.first
                                                    : 0;
    while (number != 0 && !eb_stuff_spawns(&scene->entities[number].stuff)) {
        number = scene->entities[number].links[EB_BY_AGE].after;
    }
    return number != 0 ? scene->entities[number].address : 0;
}

const char *eb_scene_name(const eb_scene *scene, eb_address entity) {
    const eb_entity *found = eb_entity_find(scene, entity);
    return found == NULL               ? NULL
           : found->stuff.name != NULL ? json_string_value(found->stuff.name)
                                       : "";
}

eb_address eb_scene_parent(const eb_scene *scene, eb_address entity) {
    const eb_entity *child = eb_entity_find(scene, entity);
    const eb_entity *parent =
        child != NULL && child->parent != 0 ? &scene->entities[child->parent] : NULL;
    return parent != NULL && eb_stuff_spawns(&parent->stuff) ? parent->address : 0;
}

static json_t *make_name(eb_reading *reading, const char *name) {
    return name != NULL ? eb_reading_value(reading, eb_string(name)) : NULL;
}

eb_address eb_scene_spawn(eb_scene *scene, const char *name, eb_address parent) {
    eb_reading reading = {eb_scene_wires(scene), .name = "scene"};
    if (scene == NULL) {
        return 0;
    }
    if (parent != 0) {
        eb_entity_require(&reading, scene, parent);
    }
    eb_stuff stuff = {.name = make_name(&reading, name)};
    const uint32_t number = eb_entity_add(&reading, scene, &stuff);
    eb_stuff_free(&stuff);
    if (number == 0) {
        eb_reading_end(&reading);
        return 0;
    }
    eb_entity_move(&reading, scene, number, (uint32_t)parent);
    const eb_address address = scene->entities[number].address;
    eb_spawn(scene->bus, address);
    return address;
}

eb_status eb_scene_rename(eb_scene *scene, eb_address entity, const char *name) {
    eb_reading reading = {eb_scene_wires(scene), .name = "scene"};
    eb_entity *found = eb_entity_require(&reading, scene, entity);
    if (found == NULL) {
        return eb_reading_end(&reading);
    }
    json_t *loser = found->stuff.name;
    json_t *given = make_name(&reading, name);
    found->stuff.name = json_incref(given);
    // The wires log their own errors, and the hook may move, rename or despawn the entity.
    const bool renamed = reading.status == EB_OK && track(&reading, found);
    found = eb_entity_find(scene, entity);
    if (!renamed && found != NULL && found->stuff.name == given) {
        found->stuff.name = loser;
        loser = given;
    }
    json_decref(loser);
    json_decref(given);
    return eb_reading_end(&reading);
}

eb_status eb_scene_reparent(eb_scene *scene, eb_address entity, eb_address parent) {
    eb_reading reading = {eb_scene_wires(scene), .name = "scene"};
    if (eb_entity_require(&reading, scene, entity) == NULL ||
        (parent != 0 && eb_entity_require(&reading, scene, parent) == NULL)) {
        return eb_reading_end(&reading);
    }
    for (uint32_t above = (uint32_t)parent; above != 0; above = scene->entities[above].parent) {
        if (above == (uint32_t)entity) {
            return eb_log(scene->bus, EB_ERR_CYCLE, NULL, entity,
                          "the entity would be its own ancestor");
        }
    }
    eb_entity_move(&reading, scene, (uint32_t)entity, (uint32_t)parent);
    return eb_reading_end(&reading);
}

eb_roll *eb_roll_create(eb_reading *reading, eb_scene *scene, size_t count) {
    eb_roll *roll =
        reading->status == EB_OK
            ? eb_allocate(scene->bus, sizeof *roll + count * sizeof(eb_address), _Alignof(eb_roll))
            : NULL;
    if (roll == NULL) {
        eb_reading_need(reading, false);
        return NULL;
    }
    roll->count = count;
    roll->older = scene->rolls;
    scene->rolls = roll;
    return roll;
}

void eb_roll_free(eb_scene *scene, eb_roll *roll) {
    eb_roll **link = &scene->rolls;
    while (*link != roll) {
        link = &(*link)->older;
    }
    *link = roll->older;
    eb_release(scene->bus, roll, sizeof *roll + roll->count * sizeof(eb_address),
               _Alignof(eb_roll));
}

// Counts the subtree of `top` in post-order, and lists it if there is a list.
static size_t list_subtree(const eb_entity *entities, uint32_t top, eb_address *list) {
    size_t count = 0;
    bool descend = true;
    for (uint32_t at = top;; count++) {
        while (descend && entities[at].children.first != 0) {
            at = entities[at].children.first;
        }
        if (list != NULL) {
            list[count] = entities[at].address;
        }
        if (at == top) {
            return count + 1;
        }
        descend = entities[at].links[EB_AMONG_SIBLINGS].after != 0;
        at = descend ? entities[at].links[EB_AMONG_SIBLINGS].after : entities[at].parent;
    }
}

// Observers may rearrange the subtree, and a despawn may be deferred, so it is listed first.
eb_status eb_scene_despawn(eb_scene *scene, eb_address entity) {
    if (!eb_scene_has(scene, entity)) {
        return scene != NULL ? EB_DEAD : EB_ERR_ARGUMENT;
    }
    eb_reading reading = {scene->wires, .name = "scene"};
    const size_t count = list_subtree(scene->entities, (uint32_t)entity, NULL);
    eb_roll *roll = eb_roll_create(&reading, scene, count);
    if (roll == NULL) {
        return eb_reading_end(&reading);
    }
    eb_address *list = roll->addresses;
    list_subtree(scene->entities, (uint32_t)entity, list);
    eb_status status = EB_OK;
    for (size_t i = 0; i < count; i++) {
        if (eb_scene_has(scene, list[i])) {
            const eb_status latest = eb_despawn(scene->bus, list[i]);
            status = status < 0 ? status : latest;
        } else if (eb_entity_record(scene, list[i]) != NULL) {
            eb_entity_discard(scene, (uint32_t)list[i]);
        }
    }
    eb_roll_free(scene, roll);
    return status;
}

// The quick save, and recordings. A quick save lives in memory, so a replay can repeat it.
#include "game.h"

#include <errno.h>
#include <string.h>

static bool is_switch(const body *each) {
    return each->kind == DOOR || each->kind == BUTTON;
}

void quick_save(game *self) {
    snapshot *quick = &self->quick;
    quick->bus.size = 0;
    eb_save(self->bus, eb_buffer_output(&quick->bus), NULL);
    for (int i = 0; i < MAX_BODIES; i++) {
        body *kept = &quick->bodies[i];
        eb_value off;
        *kept = self->bodies[i];
        if (is_switch(kept) &&
            eb_get_property(eb_scene_wires(self->scene), kept->entity, "Body.off", &off) == EB_OK) {
            kept->off = eb_is_truthy(off);
        }
    }
    quick->shield = self->shield; // After the load it names the same timer again.
    quick->pulse = self->pulse;
    quick->collected = self->collected;
}

// A scene never uses an address twice, but each body comes back in its old place.
static eb_address address_now(void *user, eb_address saved) {
    const game *self = user;
    for (int i = 0; i < MAX_BODIES; i++) {
        if (self->quick.bodies[i].kind != NOTHING && self->quick.bodies[i].entity == saved) {
            return self->bodies[i].entity;
        }
    }
    return saved;
}

// Starting the level over gives every entity its observers and its wires. What is left is to remove
// those that were gone, and to put the data back.
void quick_load(game *self) {
    const snapshot *quick = &self->quick;
    if (quick->bus.size == 0) {
        return;
    }
    self->quit |= !game_restart(self);
    for (int i = 0; i < MAX_BODIES; i++) {
        body *each = &self->bodies[i];
        body kept = quick->bodies[i];
        if (each->kind != NOTHING && each->kind != kept.kind) {
            eb_despawn(self->bus, each->entity);
        }
        kept.entity = kept.kind == BOLT ? eb_scene_spawn(self->scene, "Bolt", 0) : each->entity;
        *each = kept;
        if (is_switch(each)) {
            eb_set_property(eb_scene_wires(self->scene), each->entity, "Body.off",
                            (eb_value){.kind = EB_VALUE_BOOL, .boolean = each->off});
        }
    }
    self->shield = quick->shield;
    self->pulse = quick->pulse;
    self->collected = quick->collected;
    eb_load(self->bus, quick->bus.bytes, quick->bus.size,
            &(eb_load_desc){.map = address_now, .user = self});
}

bool game_record(game *self, const char *path) {
    static const char *const inputs[] = {"eb.on_*"};
    FILE *stream = fopen(path, "wb");
    if (stream == NULL) {
        SDL_Log("cannot record to %s: %s", path, strerror(errno));
        return false;
    }
    if (eb_record_start(self->bus, eb_file_output(stream),
                        &(eb_record_desc){.inputs = inputs, .input_count = 1}) != EB_OK) {
        fclose(stream);
        return false;
    }
    self->recording = stream;
    return true;
}

bool game_replay(game *self, const char *path) {
    size_t size = 0;
    self->replay = SDL_LoadFile(path, &size);
    if (self->replay == NULL) {
        SDL_Log("cannot replay: %s", SDL_GetError());
        return false;
    }
    return eb_replay_start(self->bus, self->replay, size, NULL) == EB_OK;
}

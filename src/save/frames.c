#include "save/frames.h"

#include "core/attach.h"
#include "core/delivery/depth.h"
#include "save/hash.h"
#include "save/policy.h"
#include "save/state.h"

#include <eventbus/replay.h>

typedef struct traits {
    eb_slot slot;
    uint64_t name_hash;
    bool hashed;
    bool input;
    bool stand_in;
} traits;

static eb_frames *frames_of(const eb_bus *bus) {
    return EB_CONTAINER(bus->monitor, eb_frames, monitor);
}

// A row's stand-in counts, since the tape must see where it joins the queue.
static bool is_input(const eb_bus *bus, const char *name) {
    const eb_frames *self = frames_of(bus);
    if (self->tape == NULL || strcmp(name, EB_INPUT_STAND_IN) == 0) {
        return false;
    }
    for (size_t i = 0; i < self->inputs.count; i++) {
        const char *input = self->inputs.items[i];
        const size_t length = strlen(input);
        const bool is_prefix = length != 0 && input[length - 1] == '*';
        if (strncmp(input, name, is_prefix ? length - 1 : length + 1) == 0) {
            return true;
        }
    }
    return strcmp(name, EB_ROW_STAND_IN) == 0;
}

// If there is no memory to keep them, they are worked out again for the next event.
EB_COLD static traits learn(eb_frames *self, const char *name, uint64_t key) {
    traits learnt = {.name_hash = eb_mix_bytes(0, (const uint8_t *)name, strlen(name)),
                     .hashed = !eb_policy_of(self->bus, name).transient,
                     .input = is_input(self->bus, name),
                     .stand_in = strcmp(name, EB_ROW_STAND_IN) == 0};
    traits *kept = eb_map_add(&self->bus->memory, &self->traits, key);
    if (kept != NULL) {
        learnt.slot = kept->slot;
        *kept = learnt;
    }
    return learnt;
}

static void forget_traits(eb_frames *self) {
    eb_map_clear(&self->traits);
    memset(self->usual, 0, sizeof self->usual);
}

static uint32_t depth_of(const eb_bus *bus) {
    return bus->fiber->depth + eb_trips_running(bus);
}

// Lets the tape see a send that may be input, and says whether it is to go on.
EB_APART static bool screen(eb_frames *self, traits known, eb_way way, eb_address address,
                            const eb_type *type, const void *event) {
    const uint32_t depth = depth_of(self->bus);
    if (self->tape == NULL || depth > self->standing_in ||
        (self->point.stage == EB_IN_UPDATE && self->point.turn == EB_WATCHERS_TURN)) {
        return true;
    }
    if (!known.stand_in) {
        return way == EB_BY_BUS || self->tape->input(self->tape_state, way, address, type, event);
    }
    // A live stand-in is never held back, since it may be for a row that is no input.
    if (self->tape->reach == NULL && way == EB_BY_BUS) {
        eb_frames_turn(self);
    } else if (way != EB_BY_BUS) {
        self->tape->input(self->tape_state, EB_BY_STAND_IN, address, NULL, NULL);
    }
    self->standing_in = way == EB_BY_BUS;
    return true;
}

EB_DETAIL_INLINE void add_to_hash(eb_frames *self, uint64_t name_hash, eb_way way,
                                  eb_address address, const eb_type *type, const void *event) {
    if (way != EB_BY_ENQUEUE && way != EB_BY_LATEST) {
        const uint64_t hash = eb_hash_fields(eb_mix(name_hash, address), type, event);
        self->head.hash = eb_mix(self->head.hash, hash);
    }
}

EB_APART static bool see_any_send(eb_bus *bus, eb_way way, eb_address address, const eb_type *type,
                                  const void *event) {
    eb_frames *self = frames_of(bus);
    const uint64_t key = eb_type_key(type);
    if (type == NULL || key == 0 || event == NULL || address == EB_ANY) {
        return true;
    }
    const traits *found = eb_map_find(&self->traits, key);
    const traits known = found != NULL ? *found : learn(self, type->name, key);
    if (self->standing_in && depth_of(bus) == 0) {
        self->standing_in = false;
    }
    if (self->replaying) {
        self->replaying = !known.input;
    } else if (known.input && !screen(self, known, way, address, type, event)) {
        return false;
    }
    if (known.hashed) {
        add_to_hash(self, known.name_hash, way, address, type, event);
    }
    if (known.hashed && !known.input) {
        self->usual[key % EB_USUAL_TYPES].key = key;
        self->usual[key % EB_USUAL_TYPES].name_hash = known.name_hash;
    }
    return true;
}

static bool see_send(eb_bus *bus, eb_way way, eb_address address, const eb_type *type,
                     const void *event) {
    eb_frames *self = frames_of(bus);
    const uint64_t key = type != NULL && type->cache != NULL ? EB_DETAIL_LOAD(type->cache->key) : 0;
    if (EB_UNLIKELY(key == 0 || self->usual[key % EB_USUAL_TYPES].key != key || self->standing_in ||
                    event == NULL || address == EB_ANY)) {
        return see_any_send(bus, way, address, type, event);
    }
    add_to_hash(self, self->usual[key % EB_USUAL_TYPES].name_hash, way, address, type, event);
    return true;
}

static void move_to(eb_frames *self, eb_point point) {
    self->point = point;
    self->standing_in = false;
    if (self->tape != NULL && self->tape->reach != NULL) {
        self->tape->reach(self->tape_state);
    }
}

void eb_frames_turn(eb_frames *self) {
    move_to(self, (eb_point){self->point.stage, self->point.turn + 1});
}

static void take_turn(eb_bus *bus) {
    if (depth_of(bus) == 0) {
        eb_frames_turn(frames_of(bus));
    }
}

static void trim_frames(void *state) {
    eb_frames *self = state;
    forget_traits(self);
    eb_map_trim(&self->bus->memory, &self->traits);
}

static void forget_inputs(eb_frames *self) {
    while (self->inputs.count != 0) {
        eb_text_give(&self->bus->memory, self->inputs.items[--self->inputs.count]);
    }
}

static void close_frames(void *state) {
    eb_frames *self = state;
    eb_set_monitor(self->bus, NULL);
    forget_inputs(self);
    eb_array_free(&self->bus->memory, &self->inputs);
    eb_map_free(&self->bus->memory, &self->traits);
    eb_block_give(&self->bus->memory, self, sizeof *self);
}

static const eb_layer layer = {.close = close_frames, .trim = trim_frames};

static eb_status end_frame(eb_bus *bus) {
    eb_frames *self = eb_attached(bus, &layer); // An observer may have ended the monitoring.
    if (self->point.stage == EB_BEFORE_UPDATE) {
        return EB_OK;
    }
    move_to(self, (eb_point){EB_IN_DISPATCH, UINT64_MAX});
    const eb_frame_head head = self->head;
    self->last_hash = bus->monitor != NULL ? head.hash : 0;
    self->head.hash = 0;
    self->point = (eb_point){EB_BEFORE_UPDATE, 0};
    return self->tape != NULL ? self->tape->end(self->tape_state, &head) : EB_OK;
}

// The frame of an update that was recovered, or is suspended, ends when the next one begins.
static bool begin_frame(eb_bus *bus, double *seconds, size_t *budget) {
    eb_frames *self = frames_of(bus);
    if (!eb_is_idle(bus)) {
        return false;
    }
    end_frame(bus);
    self->head.seconds = *seconds;
    self->head.budget = *budget != SIZE_MAX ? *budget : UINT64_MAX;
    if (self->tape != NULL && self->tape->begin != NULL) {
        self->tape->begin(self->tape_state, &self->head);
    }
    *seconds = self->head.seconds;
    *budget = self->head.budget < SIZE_MAX ? (size_t)self->head.budget : SIZE_MAX;
    move_to(self, (eb_point){EB_IN_UPDATE, 0});
    return true;
}

static void begin_dispatch(eb_bus *bus) {
    move_to(eb_attached(bus, &layer), (eb_point){EB_IN_DISPATCH, 0});
}

static void restart_hash(eb_bus *bus) {
    frames_of(bus)->head.hash = 0;
}

static void rethink(eb_bus *bus) {
    forget_traits(frames_of(bus));
}

static void init(eb_bus *bus, void *state) {
    eb_frames *self = state;
    self->monitor =
        (eb_frame_monitor){{see_send, is_input}, begin_frame, take_turn, begin_dispatch, end_frame,
                           restart_hash,         rethink};
    self->bus = bus;
    eb_map_init(&self->traits, sizeof(traits));
}

static void apply(eb_frames *self) {
    const bool wanted = self->hashed || self->tape != NULL;
    if (!wanted || self->bus->monitor == NULL) {
        self->head.hash = 0;
        self->last_hash = 0;
    }
    forget_traits(self);
    eb_set_monitor(self->bus, wanted ? &self->monitor.sends : NULL);
}

eb_status eb_frames_open(eb_bus *bus, const char *action, eb_frames **frames) {
    const eb_status checked = eb_check_bus(bus);
    if (checked != EB_OK) {
        return checked;
    }
    if (!eb_is_idle(bus) || (bus->monitor != NULL && frames_of(bus)->tape != NULL)) {
        eb_log(bus, EB_ERR_BUSY, NULL, EB_WORLD, "%s cannot start %s", action,
               eb_is_idle(bus) ? "while the bus records or replays" : "in an observer or a hook");
        return EB_ERR_BUSY;
    }
    *frames = eb_layer_state(bus, &layer, sizeof **frames, init);
    if (*frames == NULL) {
        eb_log_no_memory(bus, NULL, EB_WORLD, action);
        return EB_ERR_MEMORY;
    }
    forget_inputs(*frames);
    return EB_OK;
}

bool eb_frames_add_input(eb_frames *self, const char *name) {
    char *copy = eb_text_take(&self->bus->memory, name);
    if (copy == NULL || !eb_array_push(&self->bus->memory, &self->inputs, copy)) {
        eb_text_give(&self->bus->memory, copy);
        return false;
    }
    return true;
}

void eb_frames_set_tape(eb_frames *self, const eb_tape *tape, void *state) {
    self->tape = tape;
    self->tape_state = state;
    self->replaying = false;
    if (tape != NULL) {
        self->head.hash = 0;
        self->point = (eb_point){EB_BEFORE_UPDATE, 0};
    }
    apply(self);
}

eb_status eb_hash_frames(eb_bus *bus, bool hashed) {
    const eb_status checked = eb_check_bus(bus);
    if (checked != EB_OK) {
        return checked;
    }
    if (bus->closing) {
        return eb_admit(bus, NULL, EB_WORLD, EB_WORLD);
    }
    eb_frames *self = eb_layer_state(bus, &layer, sizeof *self, init);
    if (self == NULL) {
        return eb_log_no_memory(bus, NULL, EB_WORLD, "hashing frames");
    }
    self->hashed = hashed;
    apply(self);
    return EB_OK;
}

uint64_t eb_frame_hash(const eb_bus *bus) {
    return bus != NULL && bus->monitor != NULL ? frames_of(bus)->last_hash : 0;
}

void eb_mark_input(eb_bus *bus) {
    if (bus != NULL && bus->monitor != NULL) {
        take_turn(bus);
    }
}

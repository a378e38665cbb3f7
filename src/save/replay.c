// The player. It keeps one frame's chunk open, and sends each input when its point is reached.
#include "core/attach.h"
#include "core/enqueue.h"
#include "save/events.h"
#include "save/frames.h"
#include "save/policy.h"
#include "save/state.h"

#include <eventbus/eventbus.h>
#include <eventbus/replay.h>

typedef struct player {
    eb_frames *frames;
    eb_loader loader;
    eb_unread file;     // The frames that are still to come.
    eb_frame_head head; // Of the open one.
    bool open;
    eb_replay_report report;
} player;

static const eb_tape tape;

static bool is_playing(const player *self) {
    return self != NULL && self->frames != NULL && self->frames->tape == &tape;
}

// Ends the replay if reading has failed, and says whether it goes on.
static bool goes_on(player *self) {
    if (self->loader.failure.status != EB_OK && self->report.status == EB_OK) {
        self->open = false;
        self->report.ended = true;
        self->report.status = self->loader.failure.status;
        eb_failure_log(self->loader.bus, &self->loader.failure);
    }
    return is_playing(self) && self->open;
}

static void open_frame(player *self) {
    eb_loader *loader = &self->loader;
    self->open = eb_read_chunk(loader, &self->file);
    if (self->open) {
        self->head.seconds = eb_read_number(loader);
        self->head.budget = eb_read_u64(loader);
        self->head.hash = eb_read_u64(loader);
        if (!(self->head.seconds <= EB_MAX_SECONDS)) {
            eb_loader_damaged(loader, "a time step makes no sense");
        }
    }
    self->report.cut = !self->open && loader->failure.status == EB_OK;
    self->report.ended = !self->open || self->head.seconds < 0;
    goes_on(self);
}

static eb_type_cache stand_in_cache;
static const eb_type stand_in_type = {
    .name = EB_INPUT_STAND_IN, .size = 1, .alignment = 1, .cache = &stand_in_cache};

static void reach_stand_in(void *event, eb_context *ctx) {
    (void)event;
    eb_frames_turn(ctx->user);
}

// A row that waited behind a stand-in was sent in the middle of a dispatch, and is so again.
static void queue_stand_in(player *self) {
    eb_bus *bus = self->loader.bus;
    if ((!eb_has_observers_raw(bus, EB_WORLD, &stand_in_type) &&
         eb_observe_raw(bus, EB_WORLD, &stand_in_type, reach_stand_in,
                        &(eb_observer_options){.user = self->frames})
                 .id == 0) ||
        eb_enqueue_raw(bus, EB_WORLD, &stand_in_type, "") != EB_OK) {
        eb_loader_starved(&self->loader);
    }
}

// Sends an event, and says whether the bus has taken over what it owns.
static bool send_by(eb_bus *bus, eb_way way, eb_address address, const eb_type *type, void *event) {
    switch (way) {
    case EB_BY_EMIT:
        eb_emit_raw(bus, address, type, event);
        return false;
    case EB_BY_DELIVER:
        eb_deliver_raw(bus, address, type, event);
        return false;
    case EB_BY_BUBBLE:
        eb_bubble_raw(bus, address, type, event);
        return false;
    case EB_BY_RETAIN:
        eb_retain_raw(bus, address, type, event);
        return false;
    case EB_BY_ENQUEUE:
        return eb_enqueue_move(bus, address, type, event) == EB_OK &&
               !eb_transfer_has_hook(type, EB_MOVE);
    default:
        return eb_enqueue_latest_raw(bus, address, type, event) == EB_OK &&
               !eb_transfer_has_hook(type, EB_COPY);
    }
}

// Input that no C code observes has a type that nobody has declared. Its description will do.
static void declare_if_unknown(eb_loader *loader, const eb_saved_type *saved) {
    eb_bus *bus = loader->bus;
    if (saved->has_codec || eb_peek_type(bus, saved->name) != NULL) {
        return;
    }
    const size_t bytes = (saved->field_count + 1) * sizeof(eb_field_desc);
    eb_field_desc *fields = eb_block_take(&bus->memory, bytes);
    if (fields == NULL) {
        eb_loader_starved(loader);
        return;
    }
    bool plain = true;
    for (size_t i = 0; i < saved->field_count; i++) {
        const eb_saved_field *field = &loader->fields.items[saved->first_field + i];
        fields[i] = (eb_field_desc){.name = field->name, .kind = field->kind};
        plain = plain && field->kind != EB_KIND_BYTES;
    }
    if (plain) {
        eb_declare_fields(bus, saved->name, fields, saved->field_count);
    }
    eb_block_give(&bus->memory, fields, bytes);
}

static void send_input(player *self, eb_way way) {
    eb_loader *loader = &self->loader;
    eb_bus *bus = loader->bus;
    const eb_address address = eb_read_target(loader);
    const eb_unread event = loader->span;
    const size_t number = (size_t)eb_read_small(loader, loader->types.count);
    eb_loader_enter(loader, event);
    if (number != 0) {
        // The observers of the last input may have changed the type.
        loader->types.items[number - 1].channel = NULL;
        declare_if_unknown(loader, &loader->types.items[number - 1]);
    }
    if (!is_playing(self)) {
        return;
    }
    eb_parcel *parcel = eb_read_parcel(loader);
    if (parcel == NULL) {
        return;
    }
    eb_parcel_guard(bus, parcel);
    self->frames->replaying = true;
    if (send_by(bus, way, address, parcel->channel->type, eb_parcel_event(parcel))) {
        parcel->drop = NULL;
    }
    self->frames->replaying = false;
    eb_flight_end(bus, &parcel->flight);
    eb_parcel_release(bus, parcel);
    eb_run_cleanups(bus);
}

// Sends the input that is due at the frame's point.
static void reach(void *state) {
    player *self = state;
    eb_loader *loader = &self->loader;
    eb_hook_begin(loader->bus);
    while (goes_on(self) && eb_read_more(loader)) {
        const eb_point now = self->frames->point;
        const eb_unread next = loader->span;
        const uint64_t stage = eb_read_small(loader, EB_IN_DISPATCH);
        const uint64_t turn = eb_read_small(loader, UINT64_MAX);
        if (stage != (uint64_t)now.stage ? stage > (uint64_t)now.stage : turn > now.turn) {
            eb_loader_enter(loader, next);
            break;
        }
        const eb_way way = (eb_way)eb_read_small(loader, EB_BY_STAND_IN);
        if (way == EB_BY_STAND_IN) {
            queue_stand_in(self);
        } else {
            send_input(self, way);
        }
    }
    eb_hook_end(loader->bus);
}

static bool hold_back(void *state, eb_way way, eb_address address, const eb_type *type,
                      const void *event) {
    (void)state, (void)way, (void)address, (void)type, (void)event;
    return false;
}

static void begin_frame(void *state, eb_frame_head *head) {
    const player *self = state;
    if (!self->report.ended) {
        head->seconds = self->head.seconds;
        head->budget = self->head.budget;
    }
}

static eb_status end_frame(void *state, const eb_frame_head *head) {
    player *self = state;
    if (self->report.ended) {
        return EB_OK;
    }
    eb_bus *bus = self->loader.bus;
    eb_hook_begin(bus);
    self->report.frames++;
    if (head->hash != self->head.hash && self->report.departed == 0) {
        self->report.departed = self->report.frames;
        eb_log(bus, EB_OK, NULL, EB_WORLD, "the replay departs from the recording in frame %llu",
               (unsigned long long)self->report.frames);
    }
    eb_loader_warn(&self->loader);
    if (is_playing(self)) {
        open_frame(self);
    }
    eb_hook_end(bus);
    return EB_OK;
}

static const eb_tape tape = {hold_back, begin_frame, reach, end_frame};

static void close_player(void *state) {
    player *self = state;
    if (is_playing(self)) {
        eb_frames_set_tape(self->frames, NULL, NULL);
    }
    eb_loader_free(&self->loader);
    eb_block_give(&self->loader.bus->memory, self, sizeof *self);
}

static const eb_layer layer = {.close = close_player};

static void init(eb_bus *bus, void *state) {
    eb_loader_init(&((player *)state)->loader, bus, "recording", NULL);
}

static eb_status read_inputs(player *self) {
    eb_loader *loader = &self->loader;
    if (!eb_read_chunk(loader, &self->file)) {
        eb_read_fail(loader, EB_ERR_FORMAT, "the recording is truncated: its start is missing");
    }
    while (eb_read_more(loader)) {
        if (!eb_frames_add_input(self->frames, eb_read_name(loader))) {
            eb_loader_starved(loader);
        }
    }
    return eb_failure_log(loader->bus, &loader->failure);
}

eb_status eb_replay_start(eb_bus *bus, const void *bytes, size_t size, const eb_replay_desc *desc) {
    eb_frames *frames = NULL;
    eb_status status = eb_frames_open(bus, "a replay", &frames);
    if (status != EB_OK) {
        return status;
    }
    player *self = eb_layer_state(bus, &layer, sizeof *self, init);
    if (self == NULL) {
        return eb_log_no_memory(bus, NULL, EB_WORLD, "a replay");
    }
    const eb_load_desc load = {.skip_unknown = desc != NULL && desc->skip_unknown};
    self->frames = frames;
    eb_loader_free(&self->loader);
    eb_loader_init(&self->loader, bus, "recording", &load);
    status = eb_open_file(bus, EB_RECORDING_SIGNATURE, "recording", bytes, size, &self->file);
    status = status == EB_OK ? read_inputs(self) : status;
    status = status == EB_OK ? eb_load_state(bus, &self->file, "recording", &load) : status;
    if (status == EB_OK) {
        self->report = (eb_replay_report){0};
        eb_frames_set_tape(frames, &tape, self);
        open_frame(self);
    }
    return status;
}

bool eb_replay_next(eb_bus *bus, double *seconds) {
    player *self = eb_attached(bus, &layer);
    if (!is_playing(self) || eb_check_bus(bus) != EB_OK) {
        return false;
    }
    if (!eb_is_idle(bus)) {
        eb_log(bus, EB_ERR_BUSY, NULL, EB_WORLD, "an observer or a hook cannot advance a replay");
        return false;
    }
    if (self->report.ended) {
        self->frames->point.turn = UINT64_MAX; // No mark will follow.
    }
    reach(self);
    if (seconds != NULL && !self->report.ended) {
        *seconds = self->head.seconds;
    }
    return !self->report.ended;
}

eb_replay_report eb_replay_progress(const eb_bus *bus) {
    const player *self = eb_attached(bus, &layer);
    return self != NULL ? self->report : (eb_replay_report){0};
}

eb_replay_report eb_replay_stop(eb_bus *bus) {
    player *self = eb_attached(bus, &layer);
    if (is_playing(self) && eb_check_bus(bus) == EB_OK) {
        self->loader.types.count = 0; // Their names are in the host's bytes.
        eb_frames_set_tape(self->frames, NULL, NULL);
    }
    return eb_replay_progress(bus);
}

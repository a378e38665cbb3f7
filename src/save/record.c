// The recorder. It builds a frame's chunk as the input comes, and writes it when the frame ends.
#include "core/attach.h"
#include "save/frames.h"
#include "save/policy.h"
#include "save/state.h"

#include <eventbus/replay.h>

typedef struct recorder {
    eb_frames *frames;
    eb_saver saver;
    eb_output output;
    size_t head; // Where the frame's head goes.
    bool failed; // And has said so.
} recorder;

static void open_frame(recorder *self) {
    eb_chunk_begin(&self->saver);
    self->head = self->saver.bytes.count;
    eb_write_next(&self->saver, (const uint8_t[EB_FRAME_HEAD_SIZE]){0}, EB_FRAME_HEAD_SIZE);
}

static bool record_input(void *state, eb_way way, eb_address address, const eb_type *type,
                         const void *event) {
    recorder *self = state;
    eb_saver *saver = &self->saver;
    if (saver->failure.status == EB_OK) {
        eb_write_uint(saver, self->frames->point.stage);
        eb_write_uint(saver, self->frames->point.turn);
        eb_write_uint(saver, way);
    }
    if (saver->failure.status == EB_OK && type != NULL) {
        eb_write_address(saver, address);
        eb_write_event(saver, type, event);
    }
    return true;
}

static eb_status record_frame(void *state, const eb_frame_head *head) {
    recorder *self = state;
    eb_saver *saver = &self->saver;
    if (saver->failure.status == EB_OK) {
        uint8_t *at = saver->bytes.items + self->head;
        at += eb_encode_field(at, EB_KIND_F64, &head->seconds);
        eb_store64(eb_store64(at, head->budget), head->hash);
        eb_chunk_end(saver);
        eb_saver_flush(saver, self->output);
        open_frame(self);
    }
    if (saver->failure.status == EB_OK || self->failed) {
        return EB_OK;
    }
    self->failed = true;
    return eb_failure_log(saver->bus, &saver->failure);
}

static const eb_tape tape = {.input = record_input, .end = record_frame};

static bool is_recording(const recorder *self) {
    return self != NULL && self->frames != NULL && self->frames->tape == &tape;
}

// The output may be gone by now, so this writes nothing.
static void close_recorder(void *state) {
    recorder *self = state;
    if (is_recording(self)) {
        eb_frames_set_tape(self->frames, NULL, NULL);
    }
    eb_saver_free(&self->saver);
    eb_block_give(&self->saver.bus->memory, self, sizeof *self);
}

static const eb_layer layer = {.close = close_recorder};

static void init(eb_bus *bus, void *state) {
    eb_saver_init(&((recorder *)state)->saver, bus);
}

static void write_inputs(recorder *self, const eb_record_desc *desc) {
    eb_saver *saver = &self->saver;
    eb_chunk_begin(saver);
    for (size_t i = 0; i < desc->input_count; i++) {
        const char *name = desc->inputs != NULL ? desc->inputs[i] : NULL;
        if (name == NULL) {
            eb_write_fail(saver, EB_ERR_ARGUMENT, "the name of an input type is NULL");
            return;
        }
        const eb_type *type = eb_peek_type(saver->bus, name);
        if (type != NULL && eb_policy_of(saver->bus, name).codec.write == NULL) {
            const eb_obstacle obstacle = eb_obstacle_of(type);
            if (obstacle.cause != NULL) {
                eb_saver_fail(saver, EB_ERR_ARGUMENT, name,
                              "the type cannot be recorded, since %s%s. Give it a codec with "
                              "eb_set_codec()",
                              obstacle.cause, obstacle.field);
            }
        }
        if (!eb_frames_add_input(self->frames, name)) {
            eb_write_fail(saver, EB_ERR_MEMORY, "out of memory for a recording");
        }
        eb_write_string(saver, name);
    }
    eb_chunk_end(saver);
}

eb_status eb_record_start(eb_bus *bus, eb_output output, const eb_record_desc *desc) {
    if (output.write == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "a recording needs an output");
    }
    eb_frames *frames = NULL;
    const eb_status status = eb_frames_open(bus, "a recording", &frames);
    if (status != EB_OK) {
        return status;
    }
    recorder *self = eb_layer_state(bus, &layer, sizeof *self, init);
    if (self == NULL) {
        return eb_log_no_memory(bus, NULL, EB_WORLD, "a recording");
    }
    const eb_record_desc given = desc != NULL ? *desc : (eb_record_desc){0};
    eb_saver *saver = &self->saver;
    self->frames = frames;
    self->output = output;
    self->failed = false;
    eb_saver_reset(saver, &given.save);
    eb_write_header(saver, EB_RECORDING_SIGNATURE);
    write_inputs(self, &given);
    eb_write_state(saver);
    saver->desc = NULL;
    eb_saver_flush(saver, output);
    open_frame(self);
    if (saver->failure.status == EB_OK) {
        eb_frames_set_tape(frames, &tape, self);
    }
    return eb_failure_log(bus, &saver->failure);
}

eb_status eb_record_stop(eb_bus *bus) {
    const eb_status checked = eb_check_bus(bus);
    if (checked != EB_OK) {
        return checked;
    }
    recorder *self = eb_attached(bus, &layer);
    if (!is_recording(self)) {
        return eb_log(bus, EB_ERR_NOT_FOUND, NULL, EB_WORLD, "the bus is not recording");
    }
    // A frame whose update has begun, but not ended, is left out.
    eb_frame_head head = self->frames->head;
    const bool updating = self->frames->point.stage != EB_BEFORE_UPDATE;
    eb_frames_set_tape(self->frames, NULL, NULL);
    if (updating) {
        self->saver.bytes.count = 0;
        open_frame(self);
    }
    head.seconds = -1;
    record_frame(self, &head);
    const eb_status status = self->saver.failure.status;
    eb_saver_free(&self->saver);
    return status;
}

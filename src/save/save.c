#include "core/attach.h"
#include "save/pending.h"
#include "save/state.h"

// Kept from one save to the next, so that they need no memory.
typedef struct saving {
    eb_flight flight;
    eb_saver saver;
    bool busy;
} saving;

static size_t begin_section(eb_saver *saver, const char *name, uint64_t rank, uint32_t version) {
    eb_write_string(saver, name);
    eb_write_uint(saver, rank);
    eb_write_uint(saver, version);
    return eb_span_begin(saver);
}

static void write_layer(eb_saver *saver, size_t index) {
    const eb_attachment at = saver->bus->layers.items[index];
    const eb_section *section = eb_section_of(at.layer);
    const size_t before = saver->bytes.count;
    const size_t start = begin_section(
        saver, section->name, eb_section_rank(saver->bus->layers.items, index), section->version);
    eb_seal(saver->bus);
    section->write(at.state, saver);
    eb_unseal(saver->bus);
    eb_span_end(saver, start);
    if (saver->bytes.count == start) {
        saver->bytes.count = before;
    }
}

void eb_write_state(eb_saver *saver) {
    const eb_layers *layers = &saver->bus->layers;
    eb_chunk_begin(saver);
    const size_t start = begin_section(saver, EB_PENDING_SECTION, 0, EB_PENDING_VERSION);
    eb_write_pending(saver);
    eb_span_end(saver, start);
    for (size_t i = 0; i < layers->count && saver->failure.status == EB_OK; i++) {
        if (eb_section_of(layers->items[i].layer) != NULL) {
            write_layer(saver, i);
        }
    }
    eb_chunk_end(saver);
}

static void end_saving(eb_bus *bus, eb_flight *flight) {
    eb_flight_end(bus, flight);
    EB_CONTAINER(flight, saving, flight)->busy = false;
}

static void trim_saving(void *state) {
    saving *self = state;
    if (!self->busy) {
        eb_saver_free(&self->saver);
    }
}

static void close_saving(void *state) {
    saving *self = state;
    eb_saver_free(&self->saver);
    eb_block_give(&self->saver.bus->memory, self, sizeof *self);
}

static const eb_layer layer = {.close = close_saving, .trim = trim_saving};

static void init(eb_bus *bus, void *state) {
    eb_saver_init(&((saving *)state)->saver, bus);
}

eb_status eb_save(eb_bus *bus, eb_output output, const eb_save_desc *desc) {
    const eb_status checked = eb_check_bus(bus);
    if (checked != EB_OK) {
        return checked;
    }
    if (output.write == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "saving needs an output");
    }
    if (bus->closing) {
        return eb_admit(bus, NULL, EB_WORLD, EB_WORLD);
    }
    saving *self = eb_layer_state(bus, &layer, sizeof *self, init);
    if (self == NULL) {
        return eb_log_no_memory(bus, NULL, EB_WORLD, "a save");
    }
    if (self->busy) {
        return eb_log(bus, EB_ERR_BUSY, NULL, EB_WORLD, "the bus is being saved already");
    }
    self->busy = true;
    eb_flight_begin(bus, &self->flight, end_saving, NULL);
    eb_saver_reset(&self->saver, desc);
    eb_write_header(&self->saver, EB_SAVE_SIGNATURE);
    eb_write_state(&self->saver);
    eb_saver_flush(&self->saver, output);
    end_saving(bus, &self->flight);
    return eb_failure_log(bus, &self->saver.failure);
}

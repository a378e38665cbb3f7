// The chunk that holds a bus's state. A save is one of these, and a recording starts with one.
#ifndef EB_SAVE_STATE_H
#define EB_SAVE_STATE_H

#include "save/loader.h"
#include "save/saver.h"
#include "systems/retained.h"

void eb_write_state(eb_saver *saver);

// Takes the chunk off `file` and loads it. A failure is logged.
eb_status eb_load_state(eb_bus *bus, eb_unread *file, const char *noun, const eb_load_desc *desc);

// Whether the running fiber is outside every observer and hook.
static inline bool eb_is_idle(const eb_bus *bus) {
    return bus->first == bus->front.next && bus->fiber->newest == NULL && bus->fiber->hooks <= 0;
}

extern const eb_section eb_retained_section;

// A layer's section, or NULL. The layer of retained events knows nothing of saves, and names none.
static inline const eb_section *eb_section_of(const eb_layer *layer) {
    return layer == &eb_retained_layer ? &eb_retained_section : layer->section;
}

// How many layers before this one have a section of the same name.
static inline uint64_t eb_section_rank(const eb_attachment *layers, size_t index) {
    uint64_t rank = 0;
    for (size_t i = 0; i < index; i++) {
        const eb_section *other = eb_section_of(layers[i].layer);
        rank += other != NULL && strcmp(other->name, eb_section_of(layers[index].layer)->name) == 0;
    }
    return rank;
}

#endif

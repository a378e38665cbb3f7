// The layers that are attached to a bus, and the calls that tell them what happens to it.
#ifndef EB_CORE_HOST_LAYERS_H
#define EB_CORE_HOST_LAYERS_H

#include "base/array.h"
#include "core/memory.h"

typedef struct eb_attachment {
    const eb_layer *layer;
    void *state;
    uint64_t serial;
    bool own; // It is one of the library's: see eb_attach_own().
} eb_attachment;

typedef EB_ARRAY(eb_attachment) eb_layers;

// A walk over the layers that were attached before it began. Their hooks may attach and detach.
// It counts as a hook, so take it to its end.
typedef struct eb_layer_walk {
    eb_attachment at;
    size_t index;
    uint64_t before;
} eb_layer_walk;

eb_layer_walk eb_layers_begin(eb_bus *bus);
bool eb_layers_step(eb_bus *bus, eb_layer_walk *self);

bool eb_is_attached(const eb_bus *bus, eb_attachment at);

void eb_layers_despawn(eb_bus *bus, eb_address entity);
void eb_layers_despawned(eb_bus *bus, eb_address entity);
void eb_layers_drop_owned(eb_bus *bus, eb_address owner);
void eb_layers_clear(eb_bus *bus, bool entities_only);
void eb_layers_recover(eb_bus *bus);
void eb_layers_trim(eb_bus *bus);

// Tells the library's own layers, or the others, that a type is about to be forgotten.
void eb_layers_forget(eb_bus *bus, const char *name, bool own);

// Tells the tracers that were attached before `serial`, so that none sees half a delivery.
void eb_layers_trace(eb_bus *bus, const eb_trace *trace, uint64_t serial);

void eb_layers_trace_event(eb_bus *bus, eb_trace_kind kind, const eb_type *type, eb_address address,
                           uint64_t ticket);

// Traces a step that is not part of a delivery.
EB_DETAIL_INLINE void eb_trace_event(eb_bus *bus, eb_trace_kind kind, const eb_type *type,
                                     eb_address address, uint64_t ticket) {
    if (EB_UNLIKELY(eb_detail_front(bus)->traced)) {
        eb_layers_trace_event(bus, kind, type, address, ticket);
    }
}

#endif

// Events in a chunk: each is the number of its type, and then its fields or what its codec wrote.
#ifndef EB_SAVE_EVENTS_H
#define EB_SAVE_EVENTS_H

#include "save/loader.h"
#include "save/saver.h"

// Whether the channel's events are transient, and stay out of this save.
bool eb_write_skips(eb_saver *self, const eb_channel *channel);

// Writes an event that the bus has stored.
void eb_write_stored(eb_saver *self, const eb_channel *channel, const void *event);

// An event of a type that the bus knows, in the loader's memory until the next is read.
typedef struct eb_loaded {
    eb_channel *channel; // NULL after a failure, and if the event was skipped.
    void *event;         // If the type has hooks, the caller must store or drop it.
} eb_loaded;

eb_loaded eb_read_stored(eb_loader *self);

// Moves such an event into a parcel. NULL after a failure, and if the event was skipped.
eb_parcel *eb_loaded_parcel(eb_loader *self, eb_loaded loaded);

static inline eb_parcel *eb_read_parcel(eb_loader *self) {
    return eb_loaded_parcel(self, eb_read_stored(self));
}

#endif

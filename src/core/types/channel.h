// A channel is what a bus keeps for one event name. It never moves. Once the name has no type,
// observer, stored event or pinned delivery, making another channel may free it.
#ifndef EB_CORE_TYPES_CHANNEL_H
#define EB_CORE_TYPES_CHANNEL_H

#include "base/map.h"
#include "core/types/descriptor.h"

// The rest of a lane's table of seats. observers/seats.c keeps it.
typedef struct eb_seating {
    uint32_t *heads; // The record in each seat. They follow the seats in memory.
    uint32_t count;  // Heads at entities, with a seat or without.
    uint32_t peak;   // The table has been sized for this many.
    uint32_t reserved;
    uint32_t capacity; // The seats that there is memory for. The lane's mask may use fewer.
    uint32_t vacant;   // If the lane has places: the first empty seat, whose callee is the next.
    uint64_t first;    // One of the addresses, and the bits in which the others differ from it.
    uint64_t varying;
    eb_index standing; // The heads that found their seat taken.
} eb_seating;

typedef struct eb_channel {
    eb_lane lane;
    uint32_t world; // The head at EB_WORLD, or zero.
    uint32_t any;   // The head at EB_ANY, or zero.
    uint32_t number;
    uint32_t recent_callee;
    uint32_t observers[2]; // Those that rely on the layout, and those of the bare name.
    eb_seating seating;
    const eb_type *type; // The layout that the name has now, or NULL.
    struct eb_storage *storage;
    uint32_t deliveries; // Pinned ones.
    uint32_t leases;     // Those of them whose event the bus built.
    uint32_t parcels;
    bool declared; // Its own hooks store its events, not those of each sender.
    bool queued;   // The queue has held its events since it got its layout.
    bool despawns; // Its queued events are despawns: see eb_despawn_later().
    bool ever_muted;
    bool leases_all; // Its storage is the user's, so every emit builds its event there.
    uint32_t taps;   // Those of `observers[0]` that are the library's own.
    eb_map callees;
    struct eb_hooks *hooks;
    uint64_t hooks_forgotten;    // Hooks up to this serial were for another layout.
    struct eb_type_copy *hooked; // Its copies of descriptors that have hooks.
    char name[];
} eb_channel;

typedef struct eb_channel_slot {
    eb_slot slot;
    eb_channel *channel;
} eb_channel_slot;

EB_DETAIL_INLINE bool eb_is_observed(const eb_channel *channel) {
    return channel->observers[0] != 0 || channel->observers[1] != 0;
}

// A stored event that has no parcel keeps its channel and its layout with these.
static inline eb_channel *eb_channel_hold(eb_channel *channel) {
    channel->parcels++;
    return channel;
}

static inline void eb_channel_let_go(eb_channel *channel) {
    channel->parcels--;
}

void eb_channels_init(eb_bus *bus);
void eb_channels_free(eb_bus *bus);

// Walks the channels: the one after `after`, the first for NULL, and NULL at the end.
eb_channel *eb_channel_next(const eb_bus *bus, const eb_channel *after);

// Updates what the lane tells the inline code: of one channel, or of all.
void eb_channel_refresh(const eb_bus *bus, eb_channel *channel);
void eb_channels_refresh(const eb_bus *bus);

// The channel of a name, or NULL.
eb_channel *eb_channel_named(const eb_bus *bus, const char *name);

// As eb_channel_named(), but makes the channel if need be. A failure is not logged.
eb_channel *eb_channel_create(eb_bus *bus, const char *name);

// Frees the channels that nothing needs.
void eb_channels_trim(eb_bus *bus);

// Gives the channel a copy of a descriptor as its type, or none.
void eb_channel_set_type(eb_bus *bus, eb_channel *channel, const eb_type *copy);

// The bytes of a place, in a table of this many seats.
static inline size_t eb_place_size(size_t capacity) {
    return capacity <= (size_t)UINT16_MAX + 1 ? sizeof(uint16_t) : sizeof(uint32_t);
}

// The bytes of a table of seats, with their heads and their places.
static inline size_t eb_seats_size(size_t capacity, size_t places) {
    return capacity * sizeof(eb_seat) + capacity * sizeof(uint32_t) +
           places * eb_place_size(capacity);
}

// Frees the table of seats, and leaves one that is empty.
void eb_channel_free_seats(eb_bus *bus, eb_channel *channel);

#endif

#include "systems/bulk.h"

#include "core/bus.h"
#include "core/types/storage.h"
#include "systems/reader.h"

enum { SHORTEST_RUN = 4, LONGEST_RUN = 512 };

// In a run's header, `address` is its length and `offset` the size of an event. The targets follow
// the header, and the events lie at the end.
static eb_address *targets_of_run(eb_queued *run) {
    return (eb_address *)(void *)((unsigned char *)run + EB_QUEUED_HEADER);
}

static unsigned char *events_of_run(eb_queued *run) {
    return (unsigned char *)run + run->size - (size_t)run->address * run->offset;
}

static size_t entry_bytes(size_t size) {
    return eb_align_up(EB_QUEUED_HEADER + size, EB_QUEUED_ALIGNMENT);
}

static bool only_readers_hear(const eb_channel *channel) {
    return channel->taps != 0 && channel->observers[0] == channel->taps &&
           channel->observers[1] == 0;
}

// No entry reaches past the start of the next one's event, so the events need no saving.
EB_DETAIL_INLINE void write_entries(unsigned char *to, eb_lane *lane, const eb_bulk *bulk,
                                    size_t size, bool in_place) {
    const size_t bytes = entry_bytes(size);
    const eb_address *targets = bulk->targets;
    const unsigned char *event = bulk->events;
    eb_queued entry = {.lane = lane, .size = (uint32_t)bytes, .offset = EB_QUEUED_HEADER};
    for (size_t i = 0, count = bulk->count; i < count; i++, to += bytes, event += size) {
        entry.address = targets != NULL ? targets[i] : EB_WORLD;
        *(eb_queued *)(void *)to = entry;
        if (in_place) {
            memmove(to + EB_QUEUED_HEADER, event, size);
        } else {
            eb_copy_event(to + EB_QUEUED_HEADER, event, size);
        }
    }
}

static void unpack_run(eb_queued *run) {
    eb_address targets[LONGEST_RUN];
    const eb_bulk bulk = {NULL, targets, events_of_run(run), (size_t)run->address};
    memcpy(targets, targets_of_run(run), bulk.count * sizeof *targets);
    write_entries((unsigned char *)run, run->lane, &bulk, run->offset, true);
}

static bool is_still_next(const eb_bus *bus, const eb_queued *run) {
    return bus->queue.head == (const unsigned char *)run && run->state == EB_ENTRY_RUN;
}

// Whether a dispatch would drop none of the run's events. The host's hook may take the run away.
static bool loses_none(eb_bus *bus, eb_queued *run) {
    const eb_address *targets = targets_of_run(run);
    const size_t count = (size_t)run->address;
    for (size_t i = 0; bus->desc.is_alive != NULL && i < count; i++) {
        if (eb_is_dead(bus, targets[i]) || !is_still_next(bus, run)) {
            return false;
        }
    }
    const eb_cutoffs *cutoffs = &bus->queue.cutoffs;
    const uint64_t position = eb_position(bus->queue.first, run);
    for (size_t i = 0; position < cutoffs->newest && i < count; i++) {
        if (eb_cutoffs_cover(cutoffs, targets[i], position)) {
            return false;
        }
    }
    return true;
}

static size_t dispatch_run(eb_bus *bus, eb_queued *run, size_t budget) {
    const eb_channel *channel = (eb_channel *)run->lane;
    const eb_bulk bulk = {NULL, targets_of_run(run), events_of_run(run), (size_t)run->address};
    if (bulk.count <= budget && loses_none(bus, run) && only_readers_hear(channel) &&
        !bus->front.watched && eb_detail_has_trip(bus) &&
        eb_readers_take(bus, channel, bulk.targets, bulk.events, bulk.count)) {
        return bulk.count;
    }
    if (is_still_next(bus, run)) {
        unpack_run(run);
    }
    return 0;
}

static const eb_run_hooks run_hooks = {unpack_run, dispatch_run};

static void write_run(eb_queued *run, eb_lane *lane, const eb_bulk *bulk, size_t size) {
    *run = (eb_queued){bulk->count, lane, (uint32_t)(bulk->count * entry_bytes(size)),
                       (uint16_t)size, EB_ENTRY_RUN};
    if (bulk->targets != NULL) {
        memcpy(targets_of_run(run), bulk->targets, bulk->count * sizeof(eb_address));
    } else {
        memset(targets_of_run(run), 0, bulk->count * sizeof(eb_address));
    }
    memcpy(events_of_run(run), bulk->events, bulk->count * size);
}

// Few addresses but EB_ANY have the top bit, so a first pass looks only at that, with no branch.
static bool has_any(const eb_address *targets, size_t count) {
    enum { LANES = 8 };
    uint64_t bits = 0;
    size_t i = 0;
    for (; count - i >= LANES; i += LANES) {
        const eb_address *t = targets + i;
        bits |= t[0] | t[1] | t[2] | t[3] | t[4] | t[5] | t[6] | t[7];
    }
    for (i = bits >> 63 != 0 ? 0 : i; i < count; i++) {
        if (targets[i] == EB_ANY) {
            return true;
        }
    }
    return false;
}

// Writes as many plain events as the last page takes, and gives their number.
static size_t fill_page(eb_bus *bus, eb_channel *channel, eb_bulk part, size_t size) {
    const size_t bytes = entry_bytes(size);
    const size_t room = eb_detail_room(bus);
    part.count = part.count < LONGEST_RUN ? part.count : LONGEST_RUN;
    part.count = part.count * (uint64_t)bytes <= room ? part.count : room / bytes;
    if (part.count >= SHORTEST_RUN && size <= EB_SMALL_EVENT && only_readers_hear(channel)) {
        eb_queue_allow_runs(bus, &run_hooks);
        write_run((eb_queued *)(void *)bus->front.tail, &channel->lane, &part, size);
    } else {
        write_entries(bus->front.tail, &channel->lane, &part, size, false);
    }
    eb_queue_written(bus, bus->front.tail + part.count * bytes);
    return part.count;
}

eb_status eb_queue_bulk(eb_bus *bus, eb_channel *channel, const eb_bulk *bulk, size_t first,
                        size_t end) {
    if (bulk->targets != NULL && has_any(bulk->targets + first, end - first)) {
        return EB_ERR_ARGUMENT;
    }
    const size_t size = bulk->type->size;
    const uint64_t *keys = channel->lane.keys;
    eb_status status = EB_OK;
    for (size_t i = first; i < end && status == EB_OK;) {
        const eb_bulk rest = {bulk->type, bulk->targets != NULL ? bulk->targets + i : NULL,
                              bulk->events + i * size, end - i};
        if (keys[EB_TO_ENQUEUE] != keys[EB_TO_OPEN]) {
            const eb_address target = rest.targets != NULL ? rest.targets[0] : EB_WORLD;
            status = eb_queue_store(bus, channel, target, rest.events);
            i++;
        } else if (eb_queue_reserve(bus, entry_bytes(size))) {
            i += fill_page(bus, channel, rest, size);
        } else {
            status = EB_ERR_MEMORY;
        }
    }
    return status;
}

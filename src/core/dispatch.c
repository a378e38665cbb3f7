// Dispatch passes. They share the queue's head, so one that starts inside another, or beside a
// suspended one, goes on with the next event.
#include "core/emit.h"

#include <eventbus/queue.h>

typedef struct pass {
    eb_flight flight;
    eb_page *page; // Pinned, because the event being delivered lies in it.
    uint64_t end;
    size_t budget;
} pass;

static void pin(eb_bus *bus, pass *self, eb_page *page) {
    if (page != NULL) {
        page->pins++;
    }
    if (self->page != NULL) {
        eb_page_unpin(bus, self->page);
    }
    self->page = page;
}

static void end_pass(eb_bus *bus, eb_flight *flight) {
    pass *self = EB_CONTAINER(flight, pass, flight);
    pin(bus, self, NULL);
    eb_flight_end(flight);
    eb_block_give(eb_memory_of(bus), self, sizeof *self);
    eb_queue_oldest(bus);
}

// Where the entries of the pinned page end for this pass.
static const unsigned char *stop_of(const eb_bus *bus, const pass *self) {
    const eb_page *page = self->page;
    const unsigned char *stop = page == bus->queue.last ? bus->front.tail : page->end;
    const uint64_t position = eb_position(page, stop);
    return position > self->end ? stop - (position - self->end) : stop;
}

// Whether an inline delivery will do for an entry.
EB_DETAIL_INLINE bool is_plain(const eb_bus *bus, const pass *self, const eb_queued *entry) {
    return EB_LIKELY(entry->state == EB_ENTRY_PLAIN) &&
           EB_LIKELY(!((const eb_channel *)entry->lane)->detour) &&
           (EB_LIKELY(entry->address == EB_WORLD) ||
            !eb_marks_cover(&bus->queue.marks, entry->address, eb_position(self->page, entry)));
}

// Delivers entries of the pinned page for as long as they are plain. Whatever
// disturbs the queue adopts the delivery that is running, and that takes a serial.
EB_APART static void run_plain(eb_bus *bus, pass *self) {
    const unsigned char *stop = stop_of(bus, self);
    const uint64_t serial = bus->serial;
    eb_frame *frame = &bus->front.frame;
    unsigned char *at = bus->queue.head;
    do {
        eb_queued *entry = (eb_queued *)(void *)at;
        const eb_address address = entry->address;
        eb_hit hit = {.lane = entry->lane};
        if (!is_plain(bus, self, entry)) {
            return;
        }
        at += entry->size;
        bus->queue.head = at;
        if (EB_LIKELY(eb_detail_find(bus, address, &hit))) {
            eb_detail_run(frame, address, &hit, EB_GATE_BORROWED, eb_entry_payload(entry), 0, NULL,
                          eb_detail_run_any);
        }
    } while (--self->budget != 0 && at != stop && bus->serial == serial);
}

// Delivers the oldest event, whatever it needs. On an error it stays queued.
static eb_status run_one(eb_bus *bus, const eb_queue_cursor *oldest) {
    eb_queued *entry = oldest->entry;
    eb_channel *channel = (eb_channel *)entry->lane;
    const eb_reference *reference =
        entry->state == EB_ENTRY_REFERENCE ? eb_entry_payload(entry) : NULL;
    const uint64_t ticket = eb_position(oldest->page, entry);
    const uint32_t head = eb_head_of(bus, channel, entry->address);
    eb_delivery *delivery = NULL;
    if (!eb_is_heard(bus, channel, entry->address, head, ticket)) {
        bus->queue.head += entry->size;
        if (reference != NULL) {
            reference->source->discard(bus, reference->handle);
        }
        return EB_OK;
    }
    const eb_status status = eb_delivery_open(bus, channel, entry->address, head, &delivery);
    if (delivery == NULL) {
        return status;
    }
    delivery->ticket = ticket;
    if (reference != NULL) {
        delivery->parcel = reference->source->take(bus, reference->handle);
        if (delivery->parcel == NULL) {
            eb_delivery_close(bus, delivery);
            return eb_log_no_memory(bus, channel->name, entry->address, "a copy of the event");
        }
    }
    bus->queue.head += entry->size;
    eb_delivery_run(bus, delivery,
                    reference != NULL ? eb_parcel_event(delivery->parcel)
                                      : eb_entry_payload(entry));
    return EB_OK;
}

static eb_status run_pass(eb_bus *bus, pass *self) {
    eb_status status = EB_OK;
    while (self->budget != 0 && status == EB_OK) {
        // A hook's inline delivery may be suspended, and is not to be mistaken for one of ours.
        eb_settle(bus);
        const eb_queue_cursor oldest = eb_queue_oldest(bus);
        if (oldest.entry == NULL || eb_position(oldest.page, oldest.entry) >= self->end) {
            break;
        }
        pin(bus, self, oldest.page);
        const size_t mark = bus->doomed.count;
        if (eb_queue_fate(bus, &oldest) != EB_FATE_WAITING) {
            eb_queue_drop(bus, &oldest);
            bus->queue.head += oldest.entry->size;
        } else if (EB_UNLIKELY(eb_too_deep(bus))) {
            status = eb_refuse_depth(bus, ((eb_channel *)oldest.entry->lane)->type,
                                     oldest.entry->address);
        } else if (is_plain(bus, self, oldest.entry) && bus->front.frame.gate == 0) {
            run_plain(bus, self);
            continue;
        } else {
            self->budget--;
            status = run_one(bus, &oldest);
        }
        eb_reap(bus, mark);
    }
    return status;
}

eb_status eb_dispatch_some(eb_bus *bus, size_t budget) {
    if (!eb_require_bus(bus)) {
        return EB_ERR_ARGUMENT;
    }
    if (bus->queue.head == bus->front.tail) {
        return EB_OK;
    }
    pass *self = eb_block_take(eb_memory_of(bus), sizeof *self);
    if (self == NULL) {
        return eb_log_no_memory(bus, NULL, EB_WORLD, "a dispatch");
    }
    *self = (pass){.end = eb_queue_end(bus), .budget = budget};
    eb_settle(bus);
    eb_flight_begin(bus, &self->flight, end_pass);
    const eb_status status = run_pass(bus, self);
    end_pass(bus, &self->flight);
    return status;
}

eb_status eb_dispatch_queued(eb_bus *bus) {
    return eb_dispatch_some(bus, SIZE_MAX);
}

bool eb_has_queued(eb_bus *bus) {
    if (!eb_require_bus(bus)) {
        return false;
    }
    eb_queue_cursor at = eb_queue_first(bus);
    while (at.entry != NULL && eb_queue_fate(bus, &at) != EB_FATE_WAITING) {
        eb_queue_step(bus, &at);
    }
    return at.entry != NULL;
}

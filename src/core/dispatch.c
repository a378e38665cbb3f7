// Dispatch passes. They share the queue's head, so one that starts inside another, or beside a
// suspended one, goes on with the next event.
#include "core/dispatch.h"

#include "core/emit.h"
#include "core/observers/seats.h"

#include <eventbus/queue.h>

typedef struct pass {
    eb_flight flight;
    eb_page *page; // Pinned, because the event being delivered lies in it.
    uint64_t end;
    size_t budget;
    const eb_queued *referring; // The entry that is being delivered, if it is a reference.
} pass;

static void hold_page(eb_bus *bus, pass *self, eb_page *page) {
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
    hold_page(bus, self, NULL);
    eb_flight_end(bus, flight);
    eb_block_give(&bus->memory, self, sizeof *self);
    eb_queue_oldest(bus);
}

// The innermost pass among these flights, or with a ticket, the one that delivers that entry.
static const eb_reference *find_reference(const eb_flight *flight, uint64_t ticket) {
    for (; flight != NULL; flight = flight->older) {
        const pass *self = flight->abandon == end_pass ? EB_CONTAINER(flight, pass, flight) : NULL;
        const eb_queued *entry = self != NULL ? self->referring : NULL;
        if (self != NULL &&
            (ticket == 0 || (entry != NULL && eb_position(self->page, entry) == ticket))) {
            return entry != NULL ? eb_entry_payload((eb_queued *)entry) : NULL;
        }
    }
    return NULL;
}

const eb_reference *eb_reference_being_delivered(const eb_bus *bus) {
    return find_reference(bus->fiber->newest, 0);
}

const eb_reference *eb_reference_behind(const eb_context *ctx) {
    const eb_delivery *delivery = ctx != NULL ? ctx->delivery : NULL;
    if (delivery == NULL || delivery->ticket == 0) {
        return NULL;
    }
    const eb_fiber *fiber =
        eb_is_pinned(delivery) ? delivery->flight.fiber : delivery->trip.bus->fiber;
    return find_reference(fiber->newest, delivery->ticket);
}

// Where the entries of the pinned page end for this pass.
static const unsigned char *stop_of(const eb_bus *bus, const pass *self) {
    const eb_page *page = self->page;
    const unsigned char *stop = page == bus->queue.last ? bus->front.tail : page->end;
    const uint64_t position = eb_position(page, stop);
    return position > self->end ? stop - (position - self->end) : stop;
}

// The event that lies in a reference, which is then the one being delivered; or else NULL.
EB_DETAIL_INLINE void *take_carried(eb_bus *bus, pass *self, eb_queued *entry) {
    eb_reference *reference = eb_entry_payload(entry);
    void *event = reference->source->take_carried != NULL && !((eb_channel *)entry->lane)->despawns
                      ? reference->source->take_carried(bus, reference)
                      : NULL;
    if (event != NULL) {
        self->referring = entry;
        ((eb_delivery *)bus->front.next)->ticket = eb_position(self->page, entry);
    }
    return event;
}

// Delivers the entries of the pinned page for as long as they need no preparing, and nothing else
// moves the queue's head. Says whether it took any. The first is known not to be for a dead entity.
// They are all plain, or all references that carry their events. Only a `careful` run asks the
// host about entities, and shows events to the monitor.
EB_DETAIL_INLINE bool run_alike(eb_bus *bus, pass *self, bool carried, bool careful) {
    const unsigned char *stop = stop_of(bus, self);
    unsigned char *at = bus->queue.head;
    size_t budget = self->budget;
    do {
        eb_queued *entry = (eb_queued *)(void *)at;
        const eb_address address = entry->address;
        if (careful && address != EB_WORLD && bus->desc.is_alive != NULL &&
            budget != self->budget &&
            (entry->state == EB_ENTRY_RUN || eb_is_dead(bus, address) || bus->queue.head != at)) {
            break;
        }
        if (EB_UNLIKELY(entry->state != (carried ? EB_ENTRY_REFERENCE : EB_ENTRY_PLAIN)) ||
            EB_UNLIKELY(careful ? bus->front.traced : bus->front.watched) ||
            (address != EB_WORLD &&
             eb_cutoffs_cover(&bus->queue.cutoffs, address, eb_position(self->page, entry)))) {
            break;
        }
        eb_lane *lane = entry->lane;
        eb_seat seat;
        if (!careful && eb_detail_is_usual(bus, lane, address, address == EB_WORLD, &seat)) {
            at += entry->size;
            bus->queue.head = at;
            eb_detail_run_usual(bus, lane, address, seat,
                                eb_sending_in_place(eb_entry_payload(entry)));
            continue;
        }
        const eb_found found = eb_find_at(bus, lane, address);
        if (EB_UNLIKELY(found.step == EB_STEP_LIBRARY)) {
            break;
        }
        void *event = carried ? take_carried(bus, self, entry) : eb_entry_payload(entry);
        if (carried && event == NULL) {
            break;
        }
        at += entry->size;
        bus->queue.head = at;
        if (careful) {
            eb_monitor_passes(bus, EB_BY_BUS, address, ((eb_channel *)lane)->type, event);
        }
        if (eb_can_go(found)) {
            eb_deliver_to(bus, found, address, eb_sending_in_place(event));
        }
        if (carried) {
            ((eb_delivery *)bus->front.next)->ticket = 0;
            self->referring = NULL;
        }
    } while (EB_LIKELY(--budget != 0) && EB_LIKELY(at != stop) && EB_LIKELY(bus->queue.head == at));
    const bool took = budget != self->budget;
    self->budget = budget;
    return took;
}

EB_APART static bool run_plain(eb_bus *bus, pass *self) {
    return bus->desc.is_alive == NULL && !bus->front.watched ? run_alike(bus, self, false, false)
                                                             : run_alike(bus, self, false, true);
}

EB_APART static bool run_carried(eb_bus *bus, pass *self) {
    return run_alike(bus, self, true, true);
}

// Delivers the oldest event, whatever it needs. On an error it stays queued.
static eb_status run_one(eb_bus *bus, pass *self, const eb_queue_cursor *oldest) {
    eb_queued *entry = oldest->entry;
    const eb_route route = {.channel = (eb_channel *)entry->lane,
                            .target = entry->address,
                            .ticket = eb_position(oldest->page, entry)};
    eb_reference *reference = entry->state == EB_ENTRY_REFERENCE ? eb_entry_payload(entry) : NULL;
    const eb_waiting waiting = reference != NULL ? reference->source->peek(bus, reference)
                                                 : (eb_waiting){eb_entry_payload(entry), NULL};
    eb_parcel *parcel = NULL;
    if (route.channel->despawns) {
        bus->queue.head += entry->size;
        self->budget--;
        eb_parcel_release(bus, reference != NULL ? reference->source->take(bus, reference) : NULL);
        eb_despawn(bus, route.target);
        return EB_OK;
    }
    if (waiting.repeats != NULL &&
        (route.channel->any != 0 || eb_head_of(bus, route.channel, route.target) != 0)) {
        parcel = eb_parcel_repeat(bus, waiting.repeats);
        // The copy hook may have dispatched the event, or dropped it.
        if (bus->queue.head != (unsigned char *)entry ||
            eb_queue_fate(bus, oldest) != EB_FATE_WAITING) {
            eb_parcel_release(bus, parcel);
            return EB_OK;
        }
        if (parcel == NULL) {
            return eb_log_no_memory(bus, route.channel->name, route.target, "a copy of the event");
        }
    }
    eb_delivery *delivery = NULL;
    const eb_status status = eb_delivery_prepare(bus, &route, &delivery);
    if (status == EB_OK) {
        eb_monitor_passes(bus, EB_BY_BUS, route.target, route.channel->type, waiting.event);
        bus->queue.head += entry->size;
        self->budget--;
        self->referring = reference != NULL ? entry : NULL;
        eb_parcel *last = reference != NULL ? reference->source->take(bus, reference) : NULL;
        parcel = last != NULL ? last : parcel;
    }
    if (delivery == NULL) {
        eb_parcel_release(bus, parcel);
    } else if (parcel != NULL) {
        eb_delivery_run_parcel(bus, delivery, parcel);
    } else {
        eb_delivery_run(bus, delivery, waiting.event);
    }
    return status;
}

static eb_status run_pass(eb_bus *bus, pass *self) {
    eb_status status = EB_OK;
    while (self->budget != 0 && status == EB_OK) {
        const eb_queue_cursor oldest = eb_queue_oldest(bus);
        if (oldest.entry == NULL || eb_position(oldest.page, oldest.entry) >= self->end) {
            break;
        }
        hold_page(bus, self, oldest.page);
        if (oldest.entry->state == EB_ENTRY_RUN) {
            const size_t taken = bus->queue.runs->dispatch(bus, oldest.entry, self->budget);
            bus->queue.head += taken != 0 ? oldest.entry->size : 0;
            self->budget -= taken;
            continue;
        }
        const eb_address address = oldest.entry->address;
        const bool dead = bus->desc.is_alive != NULL &&
                          eb_queue_fate(bus, &oldest) == EB_FATE_WAITING &&
                          eb_is_dead(bus, address);
        if (bus->queue.head != (unsigned char *)oldest.entry) {
            continue; // The host's hook has dispatched it.
        }
        if (dead || eb_queue_fate(bus, &oldest) != EB_FATE_WAITING) {
            eb_queue_drop(bus, &oldest);
            bus->queue.head += oldest.entry->size;
            if (dead) {
                eb_despawn(bus, address); // The host deleted it unannounced. Its timers go too.
            }
        } else {
            status = eb_check_depth(bus, ((eb_channel *)oldest.entry->lane)->type,
                                    oldest.entry->address);
            if (status == EB_OK &&
                !(oldest.entry->state == EB_ENTRY_PLAIN ? run_plain : run_carried)(bus, self)) {
                status = run_one(bus, self, &oldest);
            }
        }
        eb_run_cleanups(bus);
        self->referring = NULL;
    }
    return status;
}

eb_status eb_dispatch_some(eb_bus *bus, size_t budget) {
    const eb_status usable = eb_check_bus(bus);
    if (usable != EB_OK || bus->queue.head == bus->front.tail) {
        return usable;
    }
    pass *self = eb_block_take(&bus->memory, sizeof *self);
    if (self == NULL) {
        return eb_log_no_memory(bus, NULL, EB_WORLD, "a dispatch");
    }
    *self = (pass){.end = eb_queue_end(bus), .budget = budget};
    eb_flight_begin(bus, &self->flight, end_pass, NULL);
    const eb_status status = run_pass(bus, self);
    end_pass(bus, &self->flight);
    return status;
}

eb_status eb_dispatch_queued(eb_bus *bus) {
    return eb_dispatch_some(bus, SIZE_MAX);
}

bool eb_has_queued(eb_bus *bus) {
    return eb_require_bus(bus) && eb_queue_any_waiting(bus);
}

#include "trace/inspect.h"

#include "core/observers/list.h"
#include "core/observers/options.h"
#include "frame/timers.h"
#include "frame/watchers.h"

static eb_item item_at(const eb_channel *channel, eb_address address) {
    return (eb_item){.name = channel->name, .type = channel->type, .address = address};
}

// An item for whatever holds the tenure, which may be NULL.
static eb_item item_of(const eb_tenure *tenure, eb_address address) {
    eb_item item = {0};
    if (tenure != NULL && tenure->parcel != NULL) {
        item = item_at(tenure->parcel->channel, address);
        item.event = eb_parcel_event(tenure->parcel);
    }
    item.owner = tenure != NULL ? tenure->rings[EB_OWNER].address : EB_WORLD;
    return item;
}

bool eb_inspect_knows(const eb_bus *bus, const char *name) {
    return eb_channel_named(bus, name) != NULL;
}

void eb_inspect_types(eb_bus *bus, eb_visitor visitor) {
    for (const eb_channel *each = NULL; (each = eb_channel_next(bus, each)) != NULL;) {
        const eb_item item = item_at(each, EB_WORLD);
        visitor.visit(visitor.context, &item);
    }
}

static void inspect_head(eb_bus *bus, uint32_t head, eb_visitor visitor) {
    eb_snapshot members = eb_snapshot_take(bus, head);
    for (uint32_t number = 0; (number = eb_snapshot_peek(bus, &members)) != 0;) {
        const eb_record *record = eb_record_at(bus, number);
        const eb_options *options = eb_options_of(bus, record);
        const eb_channel *channel = eb_channel_at(bus, record->channel);
        eb_item item = item_at(channel, record->slot.key);
        item.function = (uintptr_t)channel->lane.callees[record->callee].callback;
        item.priority = (int)eb_callee_of(bus, record)->priority;
        item.once = record->once;
        item.order = members.at++;
        if (options != NULL) {
            item.id = options->id;
            item.owner = item_of(options->tenure, EB_WORLD).owner;
        }
        if (!record->is_tap) {
            visitor.visit(visitor.context, &item);
        }
    }
    eb_snapshot_release(bus, &members);
}

void eb_inspect_observers(eb_bus *bus, eb_visitor visitor) {
    for (uint32_t number = 1; number < bus->records.end; number++) {
        const eb_record *record = eb_slots_live(&bus->records, number);
        if (record != NULL && !record->is_member) {
            inspect_head(bus, number, visitor);
        }
    }
}

void eb_inspect_queue(eb_bus *bus, eb_visitor visitor) {
    for (eb_queue_cursor at = eb_queue_first(bus); at.entry != NULL; eb_queue_step(bus, &at)) {
        if (eb_queue_fate(bus, &at) != EB_FATE_WAITING) {
            continue;
        }
        eb_item item = item_at((const eb_channel *)at.entry->lane, at.entry->address);
        item.order = eb_position(at.page, at.entry);
        item.event = eb_entry_payload(at.entry);
        if (at.entry->state == EB_ENTRY_REFERENCE) {
            const eb_reference *reference = item.event;
            item.event = eb_parcel_event(reference->source->peek(bus, reference->handle).parcel);
        }
        visitor.visit(visitor.context, &item);
    }
}

void eb_inspect_timers(eb_bus *bus, eb_visitor visitor) {
    const eb_timers *timers = eb_timers_of(bus);
    for (size_t i = 0; timers != NULL && i < timers->schedule.heap.count; i++) {
        const eb_due *due = &timers->schedule.heap.items[i];
        const eb_timer_record *timer = eb_slots_at(&timers->records, due->timer);
        const double elapsed = (double)(timers->now - timer->start);
        eb_item item = item_of(timer->tenure, timer->slot.key);
        item.order = due->age;
        item.due = (timer->delay * (double)timer->round - elapsed) / EB_TICKS_PER_SECOND;
        item.period = timer->repeat ? timer->delay / EB_TICKS_PER_SECOND : 0;
        visitor.visit(visitor.context, &item);
    }
}

void eb_inspect_watchers(eb_bus *bus, eb_visitor visitor) {
    const eb_watchers *watchers = eb_watchers_of(bus);
    for (size_t i = 0; watchers != NULL && i < watchers->conditions.count; i++) {
        const eb_predicate *condition = &watchers->conditions.items[i];
        if (condition->watcher != 0) {
            const eb_watcher_record *watcher = eb_slots_at(&watchers->records, condition->watcher);
            eb_item item = item_of(watcher->tenure, watcher->address);
            item.function = (uintptr_t)condition->predicate;
            item.order = i;
            item.once = !watcher->repeat;
            visitor.visit(visitor.context, &item);
        }
    }
}

#include "trace/inspect.h"

#include "core/observers/list.h"
#include "core/observers/options.h"
#include "frame/watchers.h"

#include <eventbus/pending.h>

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
    eb_snapshot members;
    eb_snapshot_take(bus, &members, head);
    for (uint32_t number = 0; (number = eb_snapshot_peek(bus, &members)) != 0;) {
        const eb_record *record = eb_record_at(bus, number);
        const eb_options *options = eb_options_of(bus, record);
        const eb_channel *channel = eb_channel_at(bus, record->channel);
        eb_item item = item_at(channel, record->slot.key);
        item.function = (uintptr_t)channel->lane.callees[record->callee].callback;
        item.priority = (int)eb_callee_of(bus, record)->priority;
        item.once = record->once;
        item.muted = record->muted;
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

static void inspect_pending(eb_bus *bus, eb_visitor visitor, bool queued) {
    eb_pending_walk walk = eb_walk_pending(bus, EB_ANY);
    eb_pending pending;
    for (uint64_t order = 0; eb_next_pending(&walk, &pending); order++) {
        if (pending.queued == queued) {
            const eb_item item = {.name = pending.type->name,
                                  .type = pending.type,
                                  .event = pending.event,
                                  .address = pending.address,
                                  .owner = pending.owner,
                                  .order = order,
                                  .due = pending.time_left,
                                  .period = pending.period,
                                  .count = pending.count,
                                  .clock = pending.clock,
                                  .paused = pending.paused};
            visitor.visit(visitor.context, &item);
        }
    }
}

void eb_inspect_queue(eb_bus *bus, eb_visitor visitor) {
    inspect_pending(bus, visitor, true);
}

void eb_inspect_timers(eb_bus *bus, eb_visitor visitor) {
    inspect_pending(bus, visitor, false);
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

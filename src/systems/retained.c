// Each retained event is the parcel of a tenure that is bound to its address, so it goes with that
// entity as a timer does.
#include "systems/retained.h"

#include "base/sort.h"
#include "core/attach.h"
#include "core/emit.h"
#include "core/enqueue.h"
#include "core/observers/seats.h"
#include "systems/scratch.h"

// The list of all is in the order of sending, for saves. A type's list has no order, which spares
// each eb_retain() a move: an observer that catches up at EB_ANY sorts a copy.
typedef enum kept_among { AMONG_ALL, AMONG_ITS_TYPE, KEPT_LISTS } kept_among;

typedef struct kept_event {
    eb_slot slot; // The key hashes the channel and the address.
    eb_address address;
    eb_tenure *tenure;
    uint64_t sent; // Higher is later.
    uint32_t older[KEPT_LISTS];
    uint32_t newer[KEPT_LISTS];
} kept_event;

typedef struct kept_list {
    uint32_t oldest;
    uint32_t newest;
} kept_list;

typedef struct kept_events {
    eb_map map;
    uint64_t sends;
    kept_list all;
    EB_ARRAY(kept_list) types;                    // By the channel's number.
    void (*remove)(eb_bus *bus, uint32_t number); // For its tenures.
} kept_events;

typedef struct retainer {
    eb_bus *bus;
    kept_events kept;
    kept_events staged; // What a load has read so far.
} retainer;

static retainer *retainer_of(const eb_bus *bus);

static kept_event *kept_at(const kept_events *kept, uint32_t number) {
    return eb_slots_at(&kept->map.slots, number);
}

static eb_channel *channel_of_kept(const kept_event *event) {
    return event->tenure->parcel->channel;
}

// The number of an event, or zero.
static uint32_t find_kept(const kept_events *kept, const eb_channel *channel, eb_address address) {
    const eb_chain chain = eb_map_chain(&kept->map);
    const uint64_t key = eb_hash_number(channel->number, address);
    uint32_t number = eb_index_find(&kept->map.index, chain, key);
    while (number != 0 && (kept_at(kept, number)->address != address ||
                           channel_of_kept(kept_at(kept, number)) != channel)) {
        number = eb_chain_find(chain, kept_at(kept, number)->slot.next, key);
    }
    return number;
}

static kept_list *list_of(kept_events *kept, const kept_event *event, kept_among among) {
    return among == AMONG_ALL ? &kept->all : &kept->types.items[channel_of_kept(event)->number];
}

static uint32_t oldest_of_type(const kept_events *kept, const eb_channel *channel) {
    return channel->number < kept->types.count ? kept->types.items[channel->number].oldest : 0;
}

static inline void link_kept(kept_events *kept, uint32_t number, kept_among among) {
    kept_event *event = kept_at(kept, number);
    kept_list *list = list_of(kept, event, among);
    event->sent = kept->sends++;
    event->older[among] = list->newest;
    event->newer[among] = 0;
    *(list->newest != 0 ? &kept_at(kept, list->newest)->newer[among] : &list->oldest) = number;
    list->newest = number;
}

static inline void unlink_kept(kept_events *kept, uint32_t number, kept_among among) {
    const kept_event *event = kept_at(kept, number);
    kept_list *list = list_of(kept, event, among);
    const uint32_t older = event->older[among];
    const uint32_t newer = event->newer[among];
    *(older != 0 ? &kept_at(kept, older)->newer[among] : &list->oldest) = newer;
    *(newer != 0 ? &kept_at(kept, newer)->older[among] : &list->newest) = older;
}

// This may leave a cleanup.
static void remove_kept(eb_bus *bus, kept_events *kept, uint32_t number) {
    unlink_kept(kept, number, AMONG_ALL);
    unlink_kept(kept, number, AMONG_ITS_TYPE);
    eb_tenure_end(bus, kept_at(kept, number)->tenure);
    eb_map_remove(&kept->map, kept_at(kept, number));
}

static void remove_with_entity(eb_bus *bus, uint32_t number) {
    remove_kept(bus, &retainer_of(bus)->kept, number);
}

static void remove_staged(eb_bus *bus, uint32_t number) {
    remove_kept(bus, &retainer_of(bus)->staged, number);
}

// Takes the parcel over, in place of its like. False if there is no memory.
static bool keep(eb_bus *bus, kept_events *kept, eb_address address, eb_parcel *parcel) {
    while (kept->types.count <= parcel->channel->number) {
        if (!eb_array_push(&bus->memory, &kept->types, (kept_list){0})) {
            return false;
        }
    }
    const uint32_t old = find_kept(kept, parcel->channel, address);
    kept_event *event =
        eb_map_add(&bus->memory, &kept->map, eb_hash_number(parcel->channel->number, address));
    if (event == NULL) {
        return false;
    }
    const uint32_t number = eb_map_number(&kept->map, event);
    event->address = address;
    eb_tenure *tenure = eb_tenure_begin(bus, EB_WORLD, address, (eb_holder){kept->remove, number});
    if (tenure == NULL) {
        eb_map_remove(&kept->map, event);
        return false;
    }
    event->tenure = tenure;
    eb_tenure_fill(tenure, NULL, NULL, parcel);
    link_kept(kept, number, AMONG_ALL);
    link_kept(kept, number, AMONG_ITS_TYPE);
    if (old != 0) {
        remove_kept(bus, kept, old);
    }
    return true;
}

// Removes the events of a channel, or all for NULL.
static void remove_all_kept(eb_bus *bus, kept_events *kept, const eb_channel *channel) {
    uint32_t number = 0;
    while ((number = channel != NULL ? oldest_of_type(kept, channel) : kept->all.oldest) != 0) {
        remove_kept(bus, kept, number);
    }
}

static void clear_retained(void *state, bool entities_only) {
    retainer *self = state;
    if (!entities_only) {
        remove_all_kept(self->bus, &self->kept, NULL);
    }
}

static void forget_retained(void *state, const char *name) {
    retainer *self = state;
    const eb_channel *channel = eb_channel_named(self->bus, name);
    if (channel != NULL) {
        remove_all_kept(self->bus, &self->kept, channel);
        remove_all_kept(self->bus, &self->staged, channel);
    }
}

static void trim_kept(eb_memory *memory, kept_events *kept) {
    eb_map_trim(memory, &kept->map);
    if (kept->all.oldest == 0) {
        eb_array_free(memory, &kept->types);
    }
}

static void trim_retained(void *state) {
    retainer *self = state;
    trim_kept(&self->bus->memory, &self->kept);
    trim_kept(&self->bus->memory, &self->staged);
}

static void close_retained(void *state) {
    retainer *self = state;
    eb_set_catch_up(self->bus, NULL);
    eb_map_free(&self->bus->memory, &self->kept.map);
    eb_map_free(&self->bus->memory, &self->staged.map);
    eb_array_free(&self->bus->memory, &self->kept.types);
    eb_array_free(&self->bus->memory, &self->staged.types);
    eb_block_give(&self->bus->memory, self, sizeof *self);
}

uint32_t eb_retained_next(const void *state, uint32_t after, eb_address *address,
                          eb_parcel **parcel) {
    const kept_events *kept = &((const retainer *)state)->kept;
    const uint32_t number = after != 0 ? kept_at(kept, after)->newer[AMONG_ALL] : kept->all.oldest;
    if (number != 0) {
        *address = kept_at(kept, number)->address;
        *parcel = kept_at(kept, number)->tenure->parcel;
    }
    return number;
}

bool eb_retained_stage(void *state, eb_address address, eb_parcel *parcel) {
    retainer *self = state;
    return keep(self->bus, &self->staged, address, parcel);
}

void eb_retained_commit(void *state) {
    retainer *self = state;
    remove_all_kept(self->bus, &self->kept, NULL);
    const kept_events emptied = self->kept;
    self->kept = self->staged;
    self->kept.remove = remove_with_entity;
    self->staged = emptied;
    self->staged.remove = remove_staged;
    for (uint32_t at = self->kept.all.oldest; at != 0;
         at = kept_at(&self->kept, at)->newer[AMONG_ALL]) {
        kept_at(&self->kept, at)->tenure->holder.remove = remove_with_entity;
    }
}

void eb_retained_unstage(void *state) {
    retainer *self = state;
    remove_all_kept(self->bus, &self->staged, NULL);
}

const eb_layer eb_retained_layer = {.clear = clear_retained,
                                    .forget = forget_retained,
                                    .trim = trim_retained,
                                    .close = close_retained};

static retainer *retainer_of(const eb_bus *bus) {
    return eb_attached(bus, &eb_retained_layer);
}

// Has one observer hear what is kept at an address, unless it is gone or has heard something newer.
static void tell(eb_bus *bus, const kept_events *kept, uint64_t observer, uint64_t handle) {
    const uint32_t number = eb_slots_resolve(&kept->map.slots, handle);
    if (number == 0 || eb_is_dead(bus, kept_at(kept, number)->address) ||
        eb_slots_resolve(&kept->map.slots, handle) == 0) {
        return;
    }
    const kept_event *event = kept_at(kept, number);
    const eb_route route = {.channel = channel_of_kept(event), .target = event->address};
    eb_parcel *parcel = eb_parcel_repeat(bus, event->tenure);
    if (parcel == NULL) {
        eb_log_no_memory(bus, route.channel->name, route.target, "an observer to catch up");
        return;
    }
    const uint32_t record = eb_slots_resolve(&bus->records, observer);
    eb_delivery *delivery = NULL;
    if (record != 0 && eb_slots_resolve(&kept->map.slots, handle) != 0) {
        eb_parcel_guard(bus, parcel);
        eb_delivery_prepare(bus, &route, &delivery);
        eb_flight_end(bus, &parcel->flight);
    }
    if (delivery != NULL) {
        eb_delivery_run_for(bus, delivery, parcel, record);
    } else {
        eb_parcel_release(bus, parcel);
    }
}

static int compare_sends(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

// Each event takes two items: when it was sent, and its handle. A third is room for sorting.
static void tell_all(eb_bus *bus, const kept_events *kept, uint64_t observer,
                     const eb_channel *channel) {
    eb_scratch *handles = eb_scratch_begin(bus, (size_t)3 * channel->parcels);
    if (handles == NULL) {
        eb_log_no_memory(bus, channel->name, EB_ANY, "an observer to catch up");
        return;
    }
    size_t count = 0;
    for (uint32_t number = oldest_of_type(kept, channel); number != 0;
         number = kept_at(kept, number)->newer[AMONG_ITS_TYPE]) {
        handles->items[count++].number = kept_at(kept, number)->sent;
        handles->items[count++].number = eb_slots_handle(&kept->map.slots, number);
    }
    eb_sort(handles->items, count / 2, 2 * sizeof *handles->items, handles->items + count,
            compare_sends);
    for (size_t i = 1; i < count && eb_slots_resolve(&bus->records, observer) != 0; i += 2) {
        tell(bus, kept, observer, handles->items[i].number);
    }
    eb_scratch_end(bus, handles);
}

static void catch_up_observer(eb_bus *bus, uint32_t record) {
    const kept_events *kept = &retainer_of(bus)->kept;
    const uint64_t observer = eb_slots_handle(&bus->records, record);
    const eb_channel *channel = eb_channel_at(bus, eb_record_at(bus, record)->channel);
    const eb_address address = eb_record_at(bus, record)->slot.key;
    const uint32_t number = find_kept(kept, channel, address);
    if (number != 0) {
        tell(bus, kept, observer, eb_slots_handle(&kept->map.slots, number));
    } else if (address == EB_ANY && oldest_of_type(kept, channel) != 0) {
        tell_all(bus, kept, observer, channel);
    }
    eb_run_cleanups(bus);
}

static void init_retained(eb_bus *bus, void *state) {
    retainer *self = state;
    self->bus = bus;
    eb_map_init(&self->kept.map, sizeof(kept_event));
    eb_map_init(&self->staged.map, sizeof(kept_event));
    self->kept.remove = remove_with_entity;
    self->staged.remove = remove_staged;
    eb_set_catch_up(bus, catch_up_observer);
}

bool eb_retained_attach(eb_bus *bus) {
    return eb_layer_state(bus, &eb_retained_layer, sizeof(retainer), init_retained) != NULL;
}

// Keeps the first parcel and delivers the second, or does neither. It takes those that it uses.
static eb_status keep_and_send(eb_bus *bus, eb_address address, eb_scratch *parcels) {
    eb_parcel *sent = parcels->items[1].parcel;
    const eb_route route = {.channel = sent->channel, .target = address};
    eb_delivery *delivery = NULL;
    eb_status status = eb_admit(bus, route.channel->name, address, EB_WORLD);
    status = status == EB_OK ? eb_delivery_prepare(bus, &route, &delivery) : status;
    if (status != EB_OK) {
        return status;
    }
    if (!keep(bus, &retainer_of(bus)->kept, address, parcels->items[0].parcel)) {
        return eb_log_no_memory(bus, route.channel->name, address, "a retained event");
    }
    parcels->items[0].parcel = NULL;
    if (delivery == NULL) {
        return EB_OK;
    }
    parcels->items[1].parcel = NULL;
    return eb_delivery_run_parcel(bus, delivery, sent);
}

EB_APART static eb_status retain_anew(eb_bus *bus, eb_address address, const eb_type *type,
                                      const void *event) {
    eb_status status = eb_admit(bus, eb_type_name(type), EB_WORLD, EB_WORLD);
    status = status == EB_OK ? eb_require_copies(bus, address, type) : status;
    if (status != EB_OK || !eb_monitor_passes(bus, EB_BY_RETAIN, address, type, event)) {
        return status;
    }
    eb_scratch *parcels = eb_retained_attach(bus) ? eb_scratch_begin(bus, 2) : NULL;
    if (parcels == NULL) {
        return eb_log_no_memory(bus, eb_type_name(type), address, "a retained event");
    }
    // The observers get a copy of their own, since `event` may point into the one that is replaced.
    for (size_t i = 0; i < 2 && status == EB_OK; i++) {
        eb_parcel *parcel = NULL;
        status = eb_store_parcel(bus, address, EB_WORLD, type, event, EB_COPY, &parcel);
        parcels->items[i].parcel = parcel;
    }
    if (status == EB_OK) {
        status = keep_and_send(bus, address, parcels);
    }
    eb_scratch_end(bus, parcels);
    eb_run_cleanups(bus);
    return status;
}

// A plain event is written over its like, if nothing stands in the way of its delivery.
eb_status eb_retain_raw(eb_bus *bus, eb_address address, const eb_type *type, const void *event) {
    retainer *self = retainer_of(bus);
    eb_lane *lane = NULL;
    const bool plain = self != NULL && type != NULL && type->cache != NULL && event != NULL &&
                       !eb_detail_is_refused(bus, address, false) &&
                       eb_detail_lane(bus, type, EB_TO_EMIT, &lane) == EB_STEP_GO &&
                       eb_is_only_bytes(lane->keys[EB_TO_OPEN]) &&
                       eb_fits_a_trip((eb_channel *)lane);
    const eb_found found =
        plain ? eb_find_at(bus, lane, address) : (eb_found){.step = EB_STEP_LIBRARY};
    const uint32_t number =
        found.step != EB_STEP_LIBRARY ? find_kept(&self->kept, (eb_channel *)lane, address) : 0;
    if (number == 0) {
        return retain_anew(bus, address, type, event);
    }
    kept_event *kept = kept_at(&self->kept, number);
    kept->slot.generation += 2; // An observer that is catching up hears this one only once.
    unlink_kept(&self->kept, number, AMONG_ALL);
    link_kept(&self->kept, number, AMONG_ALL);
    memmove(eb_parcel_event(kept->tenure->parcel), event, type->size);
    return eb_can_go(found)
               ? eb_deliver_to(bus, found, address, eb_sending_raw(bus, event, type->size, true))
               : EB_OK;
}

// The number of what is kept of a type at an address, or zero.
static uint32_t look_up(eb_bus *bus, const retainer *self, eb_address address,
                        const eb_type *type) {
    eb_channel *channel = NULL;
    return eb_channel_open(bus, address, type, EB_IF_OBSERVED, &channel) == EB_OK &&
                   channel != NULL && self != NULL
               ? find_kept(&self->kept, channel, address)
               : 0;
}

const void *eb_retained_raw(eb_bus *bus, eb_address address, const eb_type *type) {
    const retainer *self = eb_is_dead(bus, address) ? NULL : retainer_of(bus);
    const uint32_t number = look_up(bus, self, address, type);
    return number != 0 ? eb_parcel_event(kept_at(&self->kept, number)->tenure->parcel) : NULL;
}

bool eb_drop_retained_raw(eb_bus *bus, eb_address address, const eb_type *type) {
    retainer *self = retainer_of(bus);
    const uint32_t number = eb_check_bus(bus) == EB_OK ? look_up(bus, self, address, type) : 0;
    if (number != 0) {
        remove_kept(bus, &self->kept, number);
        eb_run_cleanups(bus);
    }
    return number != 0;
}

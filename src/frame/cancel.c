// eb_cancel_at(). An entity's timers are found through its tenures. For anything else the queue and
// the timers keep no order, and most buses never ask for one. So they are searched, and once that
// has happened a few times, sorted into piles as far as they reach.
#include "core/attach.h"
#include "core/bind.h"
#include "frame/cursor.h"
#include "frame/timers.h"

enum { FEW_SEARCHES = 4, FEW_ITEMS = 64 };

// A queue entry and its position, or a timer's id. It may have gone since.
typedef struct item {
    eb_queue_cursor at;
    uint64_t number;
    uint32_t next; // One more than its place, or zero.
} item;

typedef struct pile {
    eb_slot slot; // The key hashes the channel and the address to cancel at. Two may be mixed.
    uint32_t first;
    uint32_t last;
} pile;

typedef struct sorter {
    eb_map piles;
    EB_ARRAY(item) items;
    uint64_t searches;
    uint64_t searched_end; // Of the queue, at the first of its searches.
    uint64_t sorted_age;   // The timers up to this one are in the piles.
    uint64_t loads;
} sorter;

// A cancel at one address needs piles by type and address, and one at EB_ANY needs them by type.
enum { OF_QUEUE = 0, OF_TIMERS = 2, SORTERS = 4 };

typedef struct canceller {
    eb_bus *bus;
    sorter sorters[SORTERS];
} canceller;

static void empty(sorter *self) {
    eb_map_clear(&self->piles);
    self->items.count = 0;
    self->searches = 0;
    self->sorted_age = 0;
}

static void trim(void *state) {
    canceller *self = state;
    for (sorter *each = self->sorters; each != self->sorters + SORTERS; each++) {
        eb_map_free(&self->bus->memory, &each->piles);
        eb_array_free(&self->bus->memory, &each->items);
        each->sorted_age = 0;
    }
}

static void close_canceller(void *state) {
    canceller *self = state;
    trim(self);
    eb_block_give(&self->bus->memory, self, sizeof *self);
}

static const eb_layer layer = {.close = close_canceller, .trim = trim};

static void init(eb_bus *bus, void *state) {
    canceller *self = state;
    self->bus = bus;
    for (size_t i = 0; i < SORTERS; i++) {
        eb_map_init(&self->sorters[i].piles, sizeof(pile));
    }
}

// The queue's or the timers' sorter for a cancel at an address, or NULL if a search will have to
// do.
static sorter *sorter_for(eb_bus *bus, size_t which, eb_address address) {
    canceller *self = bus->closing ? NULL : eb_layer_state(bus, &layer, sizeof(canceller), init);
    return self != NULL ? &self->sorters[which + (address == EB_ANY)] : NULL;
}

// The channel of an entry that was dropped may have been freed, so this reads nothing of it.
static uint64_t key_of(const eb_channel *channel, eb_address address) {
    return eb_hash_number((uintptr_t)channel, address);
}

// False if there is no memory.
static bool sort_in(eb_bus *bus, sorter *self, uint64_t key, item added) {
    if (self->items.count >= EB_MAX_SLOTS ||
        !eb_array_reserve(&bus->memory, &self->items, self->items.count + 1)) {
        return false;
    }
    pile *found = eb_map_find(&self->piles, key);
    found = found != NULL ? found : eb_map_add(&bus->memory, &self->piles, key);
    if (found == NULL) {
        return false;
    }
    self->items.items[self->items.count++] = added;
    *(found->last != 0 ? &self->items.items[found->last - 1].next : &found->first) =
        (uint32_t)self->items.count;
    found->last = (uint32_t)self->items.count;
    return true;
}

// What to cancel, and how it has gone.
typedef struct order {
    eb_bus *bus;
    const eb_channel *channel;
    eb_address address;
    size_t count;
} order;

static bool is_meant(const order *self, const eb_channel *channel, eb_address address) {
    return channel == self->channel && (address == self->address || self->address == EB_ANY);
}

// These two say whether the item is still there, because it was not meant.
static bool cancel_entry(order *self, const item *entry) {
    if (entry->number < eb_queue_start(self->bus)) {
        return false;
    }
    if (!is_meant(self, (const eb_channel *)entry->at.entry->lane, entry->at.entry->address)) {
        return true;
    }
    self->count += eb_queue_cancel(self->bus, &entry->at);
    return false;
}

static bool cancel_timer(order *self, const item *timer) {
    eb_timers *timers = eb_timers_in_use(self->bus);
    const uint32_t number = eb_timer_find(timers, timer->number);
    if (number == 0 || !is_meant(self, eb_timer_at(timers, number)->channel,
                                 eb_timer_at(timers, number)->address)) {
        return number != 0;
    }
    eb_timer_remove(timers, number);
    self->count++;
    return false;
}

static void cancel_pile(order *self, sorter *from, bool (*cancel)(order *self, const item *each)) {
    pile *found = eb_map_find(&from->piles, key_of(self->channel, self->address));
    bool mixed = false;
    for (uint32_t next = found != NULL ? found->first : 0; next != 0;) {
        const item *each = &from->items.items[next - 1];
        mixed |= cancel(self, each);
        next = each->next;
    }
    if (found != NULL && !mixed) {
        eb_map_remove(&from->piles, found);
    }
}

// The queue's piles, brought up to date, or NULL for a search.
static sorter *sort_queue(eb_bus *bus, eb_address address) {
    const uint64_t start = eb_queue_start(bus);
    sorter *self = eb_queue_end(bus) - start > (uint64_t)FEW_ITEMS * EB_QUEUED_HEADER
                       ? sorter_for(bus, OF_QUEUE, address)
                       : NULL;
    if (self == NULL) {
        return NULL;
    }
    if (self->items.count != 0 ? self->items.items[self->items.count / 2].number < start
                               : self->searched_end <= start) {
        empty(self);
        self->searched_end = eb_queue_end(bus);
    }
    if (self->searches++ < FEW_SEARCHES) {
        return NULL;
    }
    const item last = self->items.count != 0 ? self->items.items[self->items.count - 1] : (item){0};
    for (eb_queue_cursor at = eb_queue_after(bus, last.at, last.number); at.entry != NULL;
         eb_queue_step(bus, &at)) {
        const uint64_t key = key_of((const eb_channel *)at.entry->lane,
                                    address == EB_ANY ? EB_ANY : at.entry->address);
        if (!sort_in(bus, self, key, (item){at, eb_position(at.page, at.entry), 0})) {
            return NULL;
        }
    }
    return self;
}

// The same for the timers at EB_WORLD, or at EB_ANY for all.
static sorter *sort_timers(eb_timers *timers, eb_address address) {
    const size_t count = timers->records.index.count;
    sorter *self = count > FEW_ITEMS ? sorter_for(timers->bus, OF_TIMERS, address) : NULL;
    if (self == NULL) {
        return NULL;
    }
    if (self->items.count > count * 2 || self->loads != timers->loads) {
        empty(self);
        self->loads = timers->loads;
    }
    if (self->searches++ < FEW_SEARCHES) {
        return NULL;
    }
    uint32_t number = eb_timer_at(timers, 0)->older;
    while (number != 0 && eb_age_of(eb_timer_at(timers, number)->due.slot.key) > self->sorted_age) {
        number = eb_timer_at(timers, number)->older;
    }
    while ((number = eb_timer_at(timers, number)->newer) != 0) {
        const eb_timer_record *timer = eb_timer_at(timers, number);
        if ((address == EB_ANY || timer->address == EB_WORLD) &&
            !sort_in(timers->bus, self, key_of(timer->channel, address),
                     (item){.number = timer->due.slot.key})) {
            self->sorted_age = eb_age_of(timer->due.slot.key) - 1;
            return NULL;
        }
    }
    self->sorted_age = timers->created;
    return self;
}

static void cancel_timers(order *self, eb_timers *timers) {
    sorter *sorted = eb_is_entity(self->address) ? NULL : sort_timers(timers, self->address);
    if (sorted != NULL) {
        cancel_pile(self, sorted, cancel_timer);
        return;
    }
    for (uint32_t next = eb_timers_first(timers, self->address); next != 0;) {
        const uint32_t number = next;
        const eb_timer_record *timer = eb_timer_at(timers, number);
        next = eb_timers_next(timers, self->address, number);
        if (is_meant(self, timer->channel, timer->address)) {
            eb_timer_remove(timers, number);
            self->count++;
        }
    }
}

static void cancel_queued(order *self) {
    eb_bus *bus = self->bus;
    sorter *sorted = sort_queue(bus, self->address);
    if (sorted != NULL) {
        cancel_pile(self, sorted, cancel_entry);
        return;
    }
    for (eb_queue_cursor at = eb_queue_first(bus); at.entry != NULL; eb_queue_step(bus, &at)) {
        if (is_meant(self, (const eb_channel *)at.entry->lane, at.entry->address)) {
            self->count += eb_queue_cancel(bus, &at);
        }
    }
}

size_t eb_cancel_at_raw(eb_bus *bus, eb_address address, const eb_type *type) {
    if (eb_check_bus(bus) != EB_OK) {
        return 0;
    }
    if (eb_type_name(type) == NULL) {
        eb_log(bus, EB_ERR_ARGUMENT, NULL, address, "cancelling needs a type");
        return 0;
    }
    order self = {bus, eb_channel_for(bus, type), address, 0};
    eb_timers *timers = eb_timers_of(bus);
    if (self.channel != NULL && self.channel->parcels != 0 && timers != NULL) {
        cancel_timers(&self, timers);
    }
    if (self.channel != NULL && self.channel->queued) {
        cancel_queued(&self);
    }
    eb_run_cleanups(bus);
    return self.count;
}

#include "core/storage.h"

#include "core/callees.h"
#include "core/heads.h"

#include <eventbus/storage.h>

enum { PAGE_BYTES = 4096, FEWEST_PAGES = 4, RESERVED_CALLEES = 63 };

// A run of events, handed out in order and reused together.
typedef struct eb_arena_page {
    struct eb_arena_page *next; // Among the free ones.
    char *events;
    size_t capacity;
    size_t used;
    size_t leases;
} page;

// A pool is an arena whose pages hold one event each.
typedef struct eb_storage {
    size_t leases;
    page *open;
    page *free;
    page *aside[2]; // A pool's pages for the first frame and for nests. They are never listed free.
    size_t stride;
    size_t page_events;
    bool fixed; // The events are in the user's memory.
    bool retired;
    eb_allocator allocator; // If it is set, there are no pages.
    size_t size;
    size_t alignment;
} storage;

static void free_page(eb_bus *bus, const storage *self, page *old) {
    if (old != NULL && !self->fixed) {
        eb_block_give(eb_memory_of(bus), old->events, old->capacity * self->stride);
    }
    eb_block_give(eb_memory_of(bus), old, sizeof *old);
}

static void destroy(eb_bus *bus, storage *self) {
    while (self->free != NULL) {
        page *old = self->free;
        self->free = old->next;
        free_page(bus, self, old);
    }
    free_page(bus, self, self->open);
    free_page(bus, self, self->aside[0]);
    free_page(bus, self, self->aside[1]);
    eb_block_give(eb_memory_of(bus), self, sizeof *self);
}

// Adds a free page, over `events` if the storage is fixed.
static bool add_page(eb_bus *bus, storage *self, char *events, size_t capacity) {
    page *added = eb_block_take(eb_memory_of(bus), sizeof *added);
    if (added != NULL && !self->fixed) {
        events = eb_block_take(eb_memory_of(bus), capacity * self->stride);
    }
    if (added == NULL || events == NULL) {
        eb_block_give(eb_memory_of(bus), added, sizeof *added);
        return false;
    }
    *added = (page){.next = self->free, .events = events, .capacity = capacity};
    self->free = added;
    return true;
}

static storage *create(eb_bus *bus, const eb_type *type) {
    storage *self = eb_block_take(eb_memory_of(bus), sizeof *self);
    if (self != NULL) {
        *self = (storage){.stride = eb_align_up(type->size, type->alignment),
                          .page_events = 1,
                          .size = type->size,
                          .alignment = type->alignment};
    }
    return self;
}

static void install(eb_bus *bus, eb_channel *channel, storage *self) {
    eb_storage_retire(bus, channel);
    channel->storage = self;
    channel->lane.lease = self->aside[0] != NULL ? self->aside[0]->events : NULL;
    channel->nest_lease = self->aside[1] != NULL ? self->aside[1]->events : NULL;
}

// Gives the channel pages for `events`, which are at `memory` unless that is NULL.
static bool use_pages(eb_bus *bus, eb_channel *channel, bool arena, char *memory, size_t events) {
    storage *self = create(bus, channel->type);
    if (self == NULL) {
        return false;
    }
    self->fixed = memory != NULL;
    if (arena) {
        // One long lease holds its page, so even a small fixed arena gets several.
        size_t fitting = PAGE_BYTES / self->stride;
        fitting = self->fixed && fitting > events / FEWEST_PAGES ? events / FEWEST_PAGES : fitting;
        self->page_events = fitting != 0 ? fitting : 1;
    }
    // Last page first, so that the first is the first to be used.
    for (size_t pages = (events + self->page_events - 1) / self->page_events; pages != 0; pages--) {
        const size_t start = (pages - 1) * self->page_events;
        const bool partial = self->fixed && events - start < self->page_events;
        if (!add_page(bus, self, self->fixed ? memory + start * self->stride : NULL,
                      partial ? events - start : self->page_events)) {
            destroy(bus, self);
            return false;
        }
    }
    for (size_t i = 0; i < 2 && !arena && self->free != NULL; i++) {
        self->aside[i] = self->free;
        self->free = self->free->next;
    }
    install(bus, channel, self);
    return true;
}

bool eb_storage_prepare(eb_bus *bus, eb_channel *channel) {
    return channel->storage != NULL ||
           use_pages(bus, channel, false, NULL, channel->type->size <= PAGE_BYTES ? 2 : 1);
}

void eb_storage_retire(eb_bus *bus, eb_channel *channel) {
    storage *self = channel->storage;
    channel->storage = NULL;
    channel->lane.lease = NULL;
    channel->nest_lease = NULL;
    if (self != NULL && self->leases == 0) {
        destroy(bus, self);
    } else if (self != NULL) {
        self->retired = true;
    }
}

eb_lease eb_lease_adopt(eb_channel *channel, bool nested) {
    storage *self = channel->storage;
    page *aside = self->aside[nested];
    self->leases++;
    aside->leases++;
    channel->nest_lease = nested ? aside->events : channel->nest_lease;
    return (eb_lease){aside->events, self, aside};
}

bool eb_lease_take(eb_bus *bus, eb_channel *channel, eb_lease *lease) {
    storage *self = channel->storage;
    for (size_t i = 0; i < 2; i++) {
        if (self->aside[i] != NULL && self->aside[i]->leases == 0) {
            *lease = eb_lease_adopt(channel, i != 0);
            return true;
        }
    }
    if (self->allocator.allocate != NULL) {
        void *event =
            self->allocator.allocate(self->allocator.context, self->size, self->alignment);
        *lease = (eb_lease){event, event != NULL ? self : NULL, NULL};
        self->leases += event != NULL;
        return event != NULL;
    }
    if (self->open == NULL) {
        if (self->free == NULL && (self->fixed || !add_page(bus, self, NULL, self->page_events))) {
            return false;
        }
        self->open = self->free;
        self->free = self->open->next;
    }
    page *open = self->open;
    *lease = (eb_lease){open->events + open->used++ * self->stride, self, open};
    open->leases++;
    self->leases++;
    self->open = open->used < open->capacity ? open : NULL;
    return true;
}

void eb_lease_give(eb_bus *bus, const eb_lease *lease) {
    storage *self = lease->storage;
    page *used = lease->page;
    if (used == NULL) {
        self->allocator.release(self->allocator.context, lease->event, self->size, self->alignment);
    } else if (--used->leases == 0 && used != self->aside[0] && used != self->aside[1]) {
        used->used = 0;
        if (used != self->open) {
            used->next = self->free;
            self->free = used;
        }
    }
    if (--self->leases == 0 && self->retired) {
        destroy(bus, self);
    }
}

// Opens the channel of a type whose storage is to be replaced.
static eb_status open_idle(eb_bus *bus, const eb_type *type, eb_channel **channel) {
    const eb_status status = eb_channel_open(bus, EB_WORLD, type, EB_ALWAYS, channel);
    if (status != EB_OK) {
        return status;
    }
    eb_settle(bus);
    if ((*channel)->storage != NULL && (*channel)->storage->leases != 0) {
        return eb_log(bus, EB_ERR_BUSY, type->name, EB_WORLD,
                      "a type's storage cannot change while one of its events is leased");
    }
    return EB_OK;
}

static eb_status use(eb_bus *bus, const eb_type *type, bool arena, const eb_storage_desc *desc) {
    eb_channel *channel = NULL;
    const eb_status status = open_idle(bus, type, &channel);
    if (status != EB_OK) {
        return status;
    }
    const eb_storage_desc sizes = desc != NULL ? *desc : (eb_storage_desc){0};
    size_t events = sizes.events != 0 ? sizes.events : 1;
    char *memory = sizes.memory;
    if (memory != NULL || sizes.size != 0) {
        const size_t skip = -(uintptr_t)memory & (type->alignment - 1);
        const size_t fitting = memory != NULL && sizes.size > skip
                                   ? (sizes.size - skip) / eb_align_up(type->size, type->alignment)
                                   : 0;
        if (fitting < events) {
            return eb_log(bus, EB_ERR_ARGUMENT, type->name, EB_WORLD,
                          "the memory is NULL or too small: it holds %zu events, not %zu", fitting,
                          events);
        }
        memory += skip;
        events = fitting;
    }
    if (events >= EB_MAX_SLOTS) {
        return eb_log(bus, EB_ERR_LIMIT, type->name, EB_WORLD, "storage is limited to 2^30 events");
    }
    return use_pages(bus, channel, arena, memory, events)
               ? EB_OK
               : eb_log_no_memory(bus, type->name, EB_WORLD, "the type's storage");
}

eb_status eb_use_pool(eb_bus *bus, const eb_type *type, const eb_storage_desc *desc) {
    return use(bus, type, false, desc);
}

eb_status eb_use_arena(eb_bus *bus, const eb_type *type, const eb_storage_desc *desc) {
    return use(bus, type, true, desc);
}

eb_status eb_use_allocator(eb_bus *bus, const eb_type *type, const eb_allocator *allocator) {
    if (allocator == NULL || allocator->allocate == NULL || allocator->release == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, eb_type_name(type), EB_WORLD,
                      "an allocator needs both of its hooks");
    }
    eb_channel *channel = NULL;
    const eb_status status = open_idle(bus, type, &channel);
    if (status != EB_OK) {
        return status;
    }
    storage *self = create(bus, type);
    if (self == NULL) {
        return eb_log_no_memory(bus, type->name, EB_WORLD, "the type's storage");
    }
    self->allocator = *allocator;
    install(bus, channel, self);
    return EB_OK;
}

eb_status eb_reserve_type(eb_bus *bus, const eb_type *type, size_t addresses) {
    eb_channel *channel = NULL;
    const eb_status status = eb_channel_open(bus, EB_WORLD, type, EB_ALWAYS, &channel);
    if (status != EB_OK) {
        return status;
    }
    eb_settle(bus);
    const bool indexed =
        eb_records_reserve(bus, 1) &&
        eb_index_reserve(eb_memory_of(bus), &channel->heads, eb_head_chain(bus), addresses);
    eb_seats_follow(bus, channel);
    return indexed && eb_callees_reserve(bus, channel, RESERVED_CALLEES) &&
                   eb_storage_prepare(bus, channel)
               ? EB_OK
               : eb_log_no_memory(bus, type->name, EB_WORLD, "a reserve");
}

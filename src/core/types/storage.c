#include "core/types/storage.h"

#include "core/bus.h"

enum { PAGE_BYTES = 4096, FEWEST_PAGES = 4 };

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
        eb_block_give(&bus->memory, old->events, old->capacity * self->stride);
    }
    eb_block_give(&bus->memory, old, sizeof *old);
}

static void destroy(eb_bus *bus, storage *self) {
    while (self->free != NULL) {
        page *old = self->free;
        self->free = old->next;
        free_page(bus, self, old);
    }
    free_page(bus, self, self->open);
    eb_block_give(&bus->memory, self, sizeof *self);
}

// Adds a free page, over `events` if the storage is fixed.
static bool add_page(eb_bus *bus, storage *self, char *events, size_t capacity) {
    page *added = eb_block_take(&bus->memory, sizeof *added);
    if (added != NULL && !self->fixed) {
        events = eb_block_take(&bus->memory, capacity * self->stride);
    }
    if (added == NULL || events == NULL) {
        eb_block_give(&bus->memory, added, sizeof *added);
        return false;
    }
    *added = (page){.next = self->free, .events = events, .capacity = capacity};
    self->free = added;
    return true;
}

static storage *create(eb_bus *bus, const eb_type *type) {
    storage *self = eb_block_take(&bus->memory, sizeof *self);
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
    channel->leases_all = self->fixed || self->allocator.allocate != NULL;
}

bool eb_storage_use_pages(eb_bus *bus, eb_channel *channel, bool arena, char *memory,
                          size_t events) {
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
    install(bus, channel, self);
    return true;
}

bool eb_storage_prepare(eb_bus *bus, eb_channel *channel) {
    return channel->storage != NULL || eb_fits_a_trip(channel) ||
           eb_storage_use_pages(bus, channel, false, NULL, 1);
}

bool eb_storage_use_allocator(eb_bus *bus, eb_channel *channel, eb_allocator allocator) {
    storage *self = create(bus, channel->type);
    if (self != NULL) {
        self->allocator = allocator;
        install(bus, channel, self);
    }
    return self != NULL;
}

void eb_storage_retire(eb_bus *bus, eb_channel *channel) {
    storage *self = channel->storage;
    channel->storage = NULL;
    channel->leases_all = false;
    if (self != NULL && self->leases == 0) {
        destroy(bus, self);
    } else if (self != NULL) {
        self->retired = true;
    }
}

bool eb_lease_take(eb_bus *bus, eb_channel *channel, eb_lease *lease) {
    storage *self = channel->storage;
    if (self->allocator.allocate != NULL) {
        void *event = eb_sealed_allocate(bus, &self->allocator, self->size, self->alignment);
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
        eb_sealed_release(bus, &self->allocator, lease->event, self->size, self->alignment);
    } else if (--used->leases == 0) {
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

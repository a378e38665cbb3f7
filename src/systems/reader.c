// A reader is a tap and two batches: one that fills, and one that its user is reading.
#include "systems/reader.h"

#include "core/attach.h"
#include "core/bind.h"
#include "core/observers/tap.h"
#include "core/types/hooks.h"
#include "systems/crate.h"
#include "systems/scratch.h"

#include <eventbus/reader.h>
#include <eventbus/section.h>

enum { FIRST_TEXT_BYTES = 1024 };

// A block of strings, which follow it.
typedef struct text_block {
    struct text_block *older;
    size_t used; // With this header.
    size_t bytes;
} text_block;

typedef struct read_batch {
    size_t count;
    size_t room; // The count up to which an event needs neither memory nor a look at the limit.
    EB_ARRAY(unsigned char) items; // Events, or pointers to parcels if the type has hooks.
    EB_ARRAY(eb_address) targets;
    text_block *text;
    size_t dropped;
} read_batch;

struct eb_reader {
    read_batch filling;
    size_t stride; // Of the items.
    read_batch shown;
    eb_crate *crate; // What is shown of a type that has hooks.
    eb_bus *bus;
    uint64_t tap;        // It goes when the type is forgotten or the bus is closed.
    eb_channel *channel; // While the tap lives.
    uint64_t key;
    size_t limit;
    eb_reader *older;
    eb_reader **link; // What points to this one in the layer's list, or NULL once it is closed.
};

typedef struct reader_list {
    eb_bus *bus;
    eb_reader *newest;
} reader_list;

static bool has_parcels(const eb_reader *self) {
    return (self->key & EB_KEY_HOOKS) != 0;
}

static eb_parcel **parcels_of(const read_batch *batch) {
    return (eb_parcel **)(void *)batch->items.items;
}

static void free_text(eb_memory *memory, read_batch *batch) {
    while (batch->text != NULL) {
        text_block *block = batch->text;
        batch->text = block->older;
        eb_block_give(memory, block, block->bytes);
    }
}

// Keeps the arrays for the next events.
static void empty_batch(eb_memory *memory, read_batch *batch) {
    free_text(memory, batch);
    batch->count = 0;
    batch->dropped = 0;
}

static void free_batch(eb_memory *memory, read_batch *batch) {
    free_text(memory, batch);
    eb_array_free(memory, &batch->items);
    eb_array_free(memory, &batch->targets);
    batch->count = 0;
    batch->room = 0;
}

// A copy of a string that lasts as long as the batch's events, or NULL.
static const char *keep_text(eb_memory *memory, read_batch *batch, const char *text) {
    const size_t size = strlen(text) + 1;
    text_block *block = batch->text;
    if (block == NULL || size > block->bytes - block->used) {
        const size_t wanted = block != NULL ? block->bytes * 2 : FIRST_TEXT_BYTES;
        const size_t bytes = sizeof *block + size > wanted ? sizeof *block + size : wanted;
        block = eb_block_take(memory, bytes);
        if (block == NULL) {
            return NULL;
        }
        *block = (text_block){batch->text, sizeof *block, bytes};
        batch->text = block;
    }
    block->used += size;
    return memcpy((char *)block + block->used - size, text, size);
}

// The log hook may destroy the reader, so this is the last thing that a tap does.
EB_COLD static void drop_event(eb_reader *self, eb_address target) {
    if (self->filling.dropped++ != 0) {
        return;
    }
    if (self->filling.count < self->limit) {
        eb_log_no_memory(self->bus, self->channel->name, target, "a reader's event");
    } else {
        eb_log(self->bus, EB_ERR_FULL, self->channel->name, target,
               "a reader has %zu unread events, and drops the rest until it is read",
               self->filling.count);
    }
}

// Makes room for `total` unread events, if the limit allows.
EB_APART static bool grow_batch(eb_reader *self, size_t total) {
    read_batch *batch = &self->filling;
    eb_memory *memory = &self->bus->memory;
    if (total > self->limit || total > SIZE_MAX / 2 / self->stride ||
        !eb_array_reserve(memory, &batch->items, total * self->stride) ||
        !eb_array_reserve(memory, &batch->targets, total)) {
        return false;
    }
    size_t room = batch->items.capacity / self->stride;
    room = room < batch->targets.capacity ? room : batch->targets.capacity;
    batch->room = room < self->limit ? room : self->limit;
    return true;
}

// Adds an item and gives its place, or NULL if there is no room for it.
EB_DETAIL_INLINE void *add_item(eb_reader *self, eb_address target, const void *item) {
    read_batch *batch = &self->filling;
    if (EB_UNLIKELY(batch->count >= batch->room) && !grow_batch(self, batch->count + 1)) {
        return NULL;
    }
    const size_t index = batch->count++;
    const size_t stride = self->stride;
    unsigned char *place = batch->items.items + index * stride;
    batch->targets.items[index] = target;
    eb_copy_event(place, item, stride);
    return place;
}

EB_APART static void collect_bytes(eb_callback tap, void *event, eb_context *ctx) {
    (void)tap;
    if (EB_UNLIKELY(add_item(ctx->user, ctx->target, event) == NULL)) {
        drop_event(ctx->user, ctx->target);
    }
}

// The same for the commonest sizes. With no call but the last, it saves no registers.
#define COLLECT_BYTES(size)                                                                        \
    static void collect_##size(eb_callback tap, void *event, eb_context *ctx) {                    \
        read_batch *batch = &((eb_reader *)ctx->user)->filling;                                    \
        const size_t index = batch->count;                                                         \
        if (EB_UNLIKELY(index >= batch->room)) {                                                   \
            collect_bytes(tap, event, ctx);                                                        \
            return;                                                                                \
        }                                                                                          \
        batch->count = index + 1;                                                                  \
        batch->targets.items[index] = ctx->target;                                                 \
        memcpy(batch->items.items + index * (size), event, size);                                  \
    }

COLLECT_BYTES(4)
COLLECT_BYTES(8)
COLLECT_BYTES(12)
COLLECT_BYTES(16)

bool eb_readers_take(eb_bus *bus, const eb_channel *channel, const eb_address *targets,
                     const void *events, size_t length) {
    const eb_member *taps = eb_detail_members(channel->lane.any);
    const uint32_t count = channel->lane.any->count;
    for (uint32_t i = 0; i < count; i++) {
        if (!eb_member_is_live(bus, &taps[i])) {
            continue;
        }
        eb_reader *self = taps[i].user;
        const size_t total = self->filling.count + length;
        if (total > self->filling.room && !grow_batch(self, total)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (eb_member_is_live(bus, &taps[i])) {
            eb_reader *self = taps[i].user;
            read_batch *batch = &self->filling;
            memcpy(batch->targets.items + batch->count, targets, length * sizeof(eb_address));
            memcpy(batch->items.items + batch->count * self->stride, events, length * self->stride);
            batch->count += length;
        }
    }
    return true;
}

static void collect_strings(eb_callback tap, void *event, eb_context *ctx) {
    (void)tap;
    eb_reader *self = ctx->user;
    const eb_type *type = self->channel->type;
    void *kept = add_item(self, ctx->target, event);
    for (size_t i = 0; kept != NULL && i < type->field_count; i++) {
        const eb_field *field = &type->fields[i];
        const char *text =
            field->kind == EB_KIND_STRING ? eb_string_at(event, field->offset) : NULL;
        const char *copy =
            text != NULL ? keep_text(&self->bus->memory, &self->filling, text) : NULL;
        if (copy != NULL) {
            eb_set_string_at(kept, field->offset, copy);
        } else if (text != NULL) {
            self->filling.count--;
            kept = NULL;
        }
    }
    if (kept == NULL) {
        drop_event(self, ctx->target);
    }
}

static void collect_parcel(eb_callback callback, void *event, eb_context *ctx) {
    (void)callback;
    eb_reader *self = ctx->user;
    eb_bus *bus = self->bus;
    const uint64_t tap = self->tap; // The copy hook may destroy the reader.
    eb_parcel *parcel = NULL;
    if (self->filling.count < self->limit) {
        eb_parcel_make(bus, self->channel, self->channel->type, event, EB_COPY, &parcel);
    }
    const bool live = eb_tap_is_live(bus, tap);
    if (live && parcel != NULL && add_item(self, ctx->target, (const void *)&parcel) != NULL) {
        return;
    }
    eb_parcel_release(bus, parcel);
    if (live) {
        drop_event(self, ctx->target);
    }
    eb_run_cleanups(bus);
}

static eb_invoker collector_for(uint64_t key, size_t size) {
    static const eb_invoker by_words[] = {collect_4, collect_8, collect_12, collect_16};
    if (!eb_is_only_bytes(key)) {
        return key & EB_KEY_HOOKS ? collect_parcel : collect_strings;
    }
    return size % 4 == 0 && size <= 16 ? by_words[size / 4 - 1] : collect_bytes;
}

// The channel for a reader, or NULL after a refusal, which is logged.
static eb_channel *open_for_reading(eb_bus *bus, const eb_type *type) {
    eb_channel *channel = NULL;
    return eb_require_copies(bus, EB_WORLD, type) == EB_OK &&
                   eb_channel_open(bus, EB_WORLD, type, EB_ALWAYS, &channel) == EB_OK
               ? channel
               : NULL;
}

// False if there is no memory.
static bool connect_reader(eb_reader *self, eb_channel *channel, const eb_type *type) {
    const uint64_t key = channel->lane.keys[EB_TO_OPEN];
    const size_t size = channel->type->size;
    self->tap = eb_hooks_meet(self->bus, channel, type, false)
                    ? eb_tap_add(self->bus, channel, collector_for(key, size), self)
                    : 0;
    self->channel = channel;
    self->key = key;
    self->stride = has_parcels(self) ? sizeof(eb_parcel *) : size;
    self->filling.room = 0;
    self->shown.room = 0;
    return self->tap != 0;
}

// This and the next two may leave cleanups.
static void drop_unread(eb_reader *self) {
    for (size_t i = 0; has_parcels(self) && i < self->filling.count; i++) {
        eb_parcel_release(self->bus, parcels_of(&self->filling)[i]);
    }
    empty_batch(&self->bus->memory, &self->filling);
}

// The module whose hook the old crate has may have been unloaded since it was filled.
static void replace_crate(eb_reader *self, eb_crate *crate) {
    if (self->crate != NULL && eb_tap_is_live(self->bus, self->tap)) {
        self->crate->drop = self->channel->type->drop;
    }
    eb_crate_release(self->bus, self->crate);
    self->crate = crate;
}

static void disconnect_reader(eb_reader *self) {
    drop_unread(self);
    replace_crate(self, NULL);
    eb_tap_remove(self->bus, self->tap);
    self->tap = 0;
}

static void close_reader(eb_reader *self) {
    disconnect_reader(self);
    free_batch(&self->bus->memory, &self->filling);
    free_batch(&self->bus->memory, &self->shown);
    *self->link = self->older;
    if (self->older != NULL) {
        self->older->link = self->link;
    }
    self->link = NULL;
}

static void forget_readers(void *state, const char *name) {
    const reader_list *list = state;
    for (eb_reader *each = list->newest; each != NULL; each = each->older) {
        if (eb_tap_is_live(list->bus, each->tap) && strcmp(each->channel->name, name) == 0) {
            disconnect_reader(each);
        }
    }
}

static void trim_readers(void *state) {
    const reader_list *list = state;
    for (eb_reader *each = list->newest; each != NULL; each = each->older) {
        if (each->filling.count == 0) {
            free_batch(&list->bus->memory, &each->filling);
        }
        if (each->shown.count == 0) {
            free_batch(&list->bus->memory, &each->shown);
        }
    }
}

static void close_readers(void *state) {
    reader_list *list = state;
    while (list->newest != NULL) {
        close_reader(list->newest);
    }
    eb_block_give(&list->bus->memory, list, sizeof *list);
}

// A save holds nothing of readers. What they have not read belongs to the game that a load ends.
static void write_readers(void *state, eb_saver *saver) {
    (void)state, (void)saver;
}

static eb_status read_readers(void *state, eb_loader *loader) {
    (void)state, (void)loader;
    return EB_OK;
}

static void commit_readers(void *state) {
    const reader_list *list = state;
    for (eb_reader *each = list->newest; each != NULL; each = each->older) {
        drop_unread(each);
    }
}

static const eb_section reader_section = {
    .name = "eb.readers", .write = write_readers, .read = read_readers, .commit = commit_readers};

static const eb_layer reader_layer = {.section = &reader_section,
                                      .forget = forget_readers,
                                      .trim = trim_readers,
                                      .close = close_readers};

static void init_readers(eb_bus *bus, void *state) {
    ((reader_list *)state)->bus = bus;
}

eb_reader *eb_reader_create_raw(eb_bus *bus, const eb_type *type) {
    if (!eb_require_bus(bus) || eb_admit(bus, eb_type_name(type), EB_WORLD, EB_WORLD) != EB_OK) {
        return NULL;
    }
    eb_channel *channel = open_for_reading(bus, type);
    if (channel == NULL) {
        return NULL;
    }
    reader_list *list = eb_layer_state(bus, &reader_layer, sizeof *list, init_readers);
    eb_reader *self = list != NULL ? eb_new(&bus->memory, eb_reader) : NULL;
    if (self != NULL) {
        self->bus = bus;
        self->limit = EB_DEFAULT_READER_LIMIT;
    }
    if (self == NULL || !connect_reader(self, channel, type)) {
        eb_delete(&bus->memory, eb_reader, self);
        eb_log_no_memory(bus, channel->name, EB_WORLD, "a reader");
        return NULL;
    }
    self->older = list->newest;
    self->link = &list->newest;
    if (self->older != NULL) {
        self->older->link = &self->older;
    }
    list->newest = self;
    eb_bus_keep(bus);
    return self;
}

void eb_reader_destroy(eb_reader *reader) {
    if (reader == NULL) {
        return;
    }
    eb_bus *bus = reader->bus;
    const bool open = reader->link != NULL;
    if (open && eb_check_bus(bus) != EB_OK) {
        return;
    }
    if (open) {
        close_reader(reader);
    }
    eb_delete(&bus->memory, eb_reader, reader);
    eb_bus_release(bus); // An open reader's bus stays, and a drop hook may never return.
    if (open) {
        eb_run_cleanups(bus);
    }
}

// Shows what has been collected, and collects in the memory of what was shown.
static void swap_batches(eb_reader *self) {
    read_batch emptied = self->shown;
    empty_batch(&self->bus->memory, &emptied);
    self->shown = self->filling;
    self->filling = emptied;
}

// The crate to show, or NULL. Any hook here may read again, or destroy the reader.
static const eb_crate *read_parcels(eb_reader *self) {
    eb_bus *bus = self->bus;
    const uint64_t tap = self->tap;
    const read_batch *batch = &self->filling;
    eb_crate *crate = NULL;
    if (batch->count != 0) {
        crate = eb_crate_make(bus, self->channel->type, parcels_of(batch), batch->targets.items,
                              batch->count);
        if (crate == NULL) {
            eb_log_no_memory(bus, self->channel->name, EB_WORLD, "a read, so its events must wait");
            return NULL;
        }
    }
    swap_batches(self);
    self->shown.count = 0;
    if (crate != NULL) {
        eb_crate_fill(bus, crate);
    }
    if (eb_tap_is_live(bus, tap)) {
        replace_crate(self, crate);
    } else {
        eb_crate_release(bus, crate);
    }
    eb_run_cleanups(bus);
    return eb_tap_is_live(bus, tap) ? self->crate : NULL;
}

// Whether there is anything to read as this type. A forgotten type may have a new layout.
static bool can_read(eb_reader *self, const eb_type *type) {
    const uint64_t key = eb_type_key(type);
    if (self->link == NULL || eb_check_bus(self->bus) != EB_OK) {
        return false;
    }
    const bool connected = eb_tap_is_live(self->bus, self->tap);
    if (connected ? key != self->key : (uint32_t)key != (uint32_t)self->key) {
        eb_log(self->bus, EB_ERR_LAYOUT, eb_type_name(type), EB_WORLD,
               "the reader was made for another type or layout");
        return false;
    }
    if (connected) {
        return true;
    }
    disconnect_reader(self);
    eb_channel *channel = open_for_reading(self->bus, type);
    if (channel != NULL && !connect_reader(self, channel, type)) {
        eb_log_no_memory(self->bus, channel->name, EB_WORLD, "a reader");
        return false;
    }
    return channel != NULL;
}

const void *eb_read_raw(eb_reader *reader, const eb_type *type, size_t *count,
                        const eb_address **targets) {
    const eb_address *unwanted = NULL;
    targets = targets != NULL ? targets : &unwanted;
    *targets = NULL;
    if (count != NULL) {
        *count = 0;
    }
    if (reader == NULL || count == NULL) {
        eb_log(reader != NULL && reader->link != NULL ? reader->bus : NULL, EB_ERR_ARGUMENT,
               eb_type_name(type), EB_WORLD, "reading needs a reader and a place for the count");
        return NULL;
    }
    if (!can_read(reader, type)) {
        return NULL;
    }
    if (has_parcels(reader)) {
        const eb_crate *crate = read_parcels(reader);
        *count = crate != NULL ? crate->count : 0;
        *targets = crate != NULL ? crate->targets : NULL;
        return crate != NULL ? crate->events : NULL;
    }
    swap_batches(reader);
    *count = reader->shown.count;
    *targets = *count != 0 ? reader->shown.targets.items : NULL;
    return *count != 0 ? reader->shown.items.items : NULL;
}

size_t eb_reader_dropped(const eb_reader *reader) {
    return reader != NULL ? reader->shown.dropped : 0;
}

void eb_reader_set_limit(eb_reader *reader, size_t events) {
    if (reader != NULL) {
        reader->limit = events;
        reader->filling.room = 0;
        reader->shown.room = 0;
    }
}

#include "save/events.h"
#include "save/policy.h"

static bool is_listed(const eb_save_desc *desc, const char *name) {
    for (size_t i = 0; desc != NULL && desc->transient != NULL && i < desc->transient_count; i++) {
        if (desc->transient[i] != NULL && strcmp(desc->transient[i], name) == 0) {
            return true;
        }
    }
    return false;
}

EB_COLD static eb_written_type *meet(eb_saver *self, const eb_type *type, uint64_t key) {
    eb_written_type *met = eb_map_add(&self->bus->memory, &self->types, key);
    if (met == NULL) {
        eb_saver_fail(self, EB_ERR_MEMORY, type->name, "out of memory for a save");
        return NULL;
    }
    const eb_policy policy = eb_policy_of(self->bus, type->name);
    met->type = type;
    met->codec = policy.codec;
    met->transient = policy.transient || is_listed(self->desc, type->name);
    return met;
}

EB_APART static eb_written_type *search(eb_saver *self, const eb_type *type, uint64_t key) {
    eb_written_type *found = eb_map_find(&self->types, key);
    while (found != NULL && EB_UNLIKELY(found->type != type)) {
        found = eb_map_next(&self->types, found);
    }
    self->recent = EB_LIKELY(found != NULL) ? found : meet(self, type, key);
    return self->recent;
}

// What the saver knows of a sound descriptor, until it meets another. NULL if there is no memory.
EB_DETAIL_INLINE eb_written_type *look_up(eb_saver *self, const eb_type *type, uint64_t key) {
    eb_written_type *recent = self->recent;
    return recent != NULL && recent->type == type && recent->slot.key == key
               ? recent
               : search(self, type, key);
}

static void swap_bytes(eb_saver *self) {
    const eb_bytes bytes = self->bytes;
    self->bytes = self->descriptions;
    self->descriptions = bytes;
}

// Adds a type to the chunk's descriptions. False if its events cannot be saved.
EB_COLD static bool describe(eb_saver *self, eb_written_type *written) {
    const eb_type *type = written->type;
    const bool has_codec = written->codec.write != NULL;
    const eb_obstacle obstacle = eb_obstacle_of(type);
    if (!has_codec && obstacle.cause != NULL) {
        eb_saver_fail(self, EB_ERR_ARGUMENT, type->name,
                      "the event cannot be saved, since %s%s. Give its type a codec with "
                      "eb_set_codec(), or leave it out with eb_set_transient()",
                      obstacle.cause, obstacle.field);
        return false;
    }
    swap_bytes(self);
    eb_write_string(self, type->name);
    eb_write_uint(self, has_codec);
    eb_write_uint(self, has_codec ? written->codec.version : type->field_count);
    for (size_t i = 0; !has_codec && i < type->field_count; i++) {
        const eb_field *field = &type->fields[i];
        eb_write_string(self, field->name);
        eb_write_uint(self, field->kind);
        if (field->kind == EB_KIND_BYTES) {
            eb_write_uint(self, field->size);
        }
        written->size += field->kind != EB_KIND_STRING ? field->size : 0;
    }
    swap_bytes(self);
    written->flat = !has_codec && eb_is_flat(type);
    written->number = ++self->described;
    return true;
}

static void write_fields(eb_saver *self, const eb_written_type *written, const uint8_t *event) {
    uint8_t *at = eb_saver_room(self, EB_LONGEST_UINT + written->size);
    if (at == NULL) {
        return;
    }
    at = eb_store_uint(at, written->number);
    if (written->flat) {
        eb_copy_event(at, event, written->size);
        eb_saver_keep(self, at + written->size);
        return;
    }
    const eb_field *fields = written->type->fields;
    for (size_t i = 0, count = written->type->field_count; i < count; i++) {
        const size_t size = fields[i].size;
        if (EB_UNLIKELY(fields[i].kind == EB_KIND_STRING)) {
            eb_saver_keep(self, at);
            eb_write_string(self, eb_string_at(event, fields[i].offset));
            at = eb_saver_room(self, written->size);
            if (at == NULL) {
                return;
            }
            continue;
        }
        if (EB_UNLIKELY(fields[i].kind == EB_KIND_BYTES)) {
            memcpy(at, event + fields[i].offset, size);
        } else {
            eb_reorder(at, event + fields[i].offset, size);
        }
        at += size;
    }
    eb_saver_keep(self, at);
}

EB_APART static void write_through_codec(eb_saver *self, const eb_written_type *written,
                                         const void *event) {
    eb_write_uint(self, written->number);
    const size_t start = eb_span_begin(self);
    eb_seal(self->bus);
    written->codec.write(written->codec.user, event, self);
    eb_unseal(self->bus);
    eb_span_end(self, start);
}

EB_DETAIL_INLINE void write_event(eb_saver *self, const eb_type *type, uint64_t key,
                                  const void *event) {
    eb_written_type *written = look_up(self, type, key);
    if (written == NULL || (EB_UNLIKELY(written->number == 0) && !describe(self, written))) {
        return;
    }
    if (EB_UNLIKELY(written->codec.write != NULL)) {
        write_through_codec(self, written, event);
    } else {
        write_fields(self, written, event);
    }
}

bool eb_write_skips(eb_saver *self, const eb_channel *channel) {
    const eb_written_type *written = look_up(self, channel->type, channel->lane.keys[EB_TO_OPEN]);
    return written == NULL || written->transient;
}

void eb_write_stored(eb_saver *self, const eb_channel *channel, const void *event) {
    write_event(self, channel->type, channel->lane.keys[EB_TO_OPEN], event);
}

void eb_write_event(eb_saver *saver, const eb_type *type, const void *event) {
    const uint64_t key = eb_type_key(type);
    if (key == 0 || event == NULL) {
        eb_saver_fail(saver, EB_ERR_ARGUMENT, eb_type_name(type),
                      "writing an event needs a sound descriptor and an event");
    } else {
        write_event(saver, type, key, event);
    }
}

#include "save/events.h"
#include "save/policy.h"

#include <eventbus/entity.h>

enum { DEEPEST_CODEC = 64 };

static eb_saved_field *field_at(const eb_loader *self, const eb_saved_type *saved, size_t index) {
    return &self->fields.items[saved->first_field + index];
}

// Whether the saved bytes are the field's own. A struct of three floats may have become a vector.
static bool is_same_layout(const eb_saved_field *field) {
    return field->to != NULL && eb_layout_kind(field->kind) == eb_layout_kind(field->to->kind) &&
           (field->kind == EB_KIND_STRING || field->size == field->to->size);
}

static bool is_entity(const eb_saved_field *field) {
    return field->kind == EB_KIND_ENTITY || field->to->kind == EB_KIND_ENTITY;
}

// Matches a saved type with the descriptor that its events are to be read as.
EB_COLD static bool match(eb_loader *self, eb_saved_type *saved, const eb_type *type) {
    const eb_obstacle obstacle = eb_obstacle_of(type);
    saved->codec = eb_policy_of(self->bus, type->name).codec;
    saved->channel = NULL;
    if (saved->has_codec && saved->codec.read == NULL) {
        eb_loader_fail(self, EB_ERR_NOT_FOUND, type->name,
                       "a codec wrote these events. Call eb_set_codec() before loading");
    } else if (saved->has_codec && saved->codec_version > saved->codec.version) {
        eb_loader_fail(self, EB_ERR_FORMAT, type->name,
                       "the %s is newer than this type's codec: it has version %lu, not %lu",
                       self->noun, (unsigned long)saved->codec_version,
                       (unsigned long)saved->codec.version);
    } else if (!saved->has_codec && obstacle.cause != NULL) {
        eb_loader_fail(self, EB_ERR_LAYOUT, type->name,
                       "the event was saved by its fields, but now %s%s", obstacle.cause,
                       obstacle.field);
    }
    saved->flat = !saved->has_codec && saved->field_count == type->field_count && eb_is_flat(type);
    for (size_t i = 0; i < saved->field_count; i++) {
        eb_saved_field *field = field_at(self, saved, i);
        field->to = eb_find_field(type, field->name);
        field->dropped |= field->to == NULL;
        field->direct = is_same_layout(field) && eb_encoded_size(field->kind) != 0 &&
                        field->kind != EB_KIND_BOOL &&
                        (self->desc.map == NULL || !is_entity(field));
        saved->flat = saved->flat && field->direct && field->to == &type->fields[i];
    }
    saved->type = self->failure.status == EB_OK ? type : NULL;
    saved->key = eb_type_key(type);
    return saved->type != NULL;
}

// Sets a field from a value of another kind. A bool is as good as 0 or 1.
static bool convert(const eb_field *to, void *event, eb_value value) {
    if (value.kind == EB_VALUE_BOOL) {
        value = (eb_value){.kind = EB_VALUE_UINT, .natural = value.boolean};
    }
    if (to->kind != EB_KIND_BOOL) {
        return value.kind != EB_VALUE_NONE && eb_field_set(to, event, value);
    }
    uint8_t bit = 0;
    return eb_field_set(&(eb_field){.kind = EB_KIND_U8, .size = 1}, &bit, value) && bit <= 1 &&
           eb_field_set(to, event, (eb_value){.kind = EB_VALUE_BOOL, .boolean = bit != 0});
}

// Whether the saved bytes of a field that is no string fit the field as it is now.
static bool place(const eb_loader *self, const eb_saved_field *field, const uint8_t *at,
                  uint8_t *event) {
    const eb_field *to = field->to;
    if (field->kind == EB_KIND_BYTES) {
        if (is_same_layout(field)) {
            memcpy(event + to->offset, at, field->size);
        }
        return is_same_layout(field);
    }
    if (field->kind == EB_KIND_BOOL && to->kind == EB_KIND_BOOL) {
        event[to->offset] = *at;
        return true;
    }
    eb_vec3 decoded = {0};
    eb_decode_field(&decoded, field->kind, at);
    eb_value value = eb_field_get(&(eb_field){.kind = field->kind}, &decoded);
    if (is_entity(field) &&
        (value.kind == EB_VALUE_UINT || (value.kind == EB_VALUE_INT && value.integer > 0))) {
        value = (eb_value){.kind = EB_VALUE_UINT, .natural = eb_map_address(self, value.natural)};
    }
    return convert(to, event, value);
}

// Reads a field that is not direct. Without an `event`, it only steps over it.
EB_APART static void read_field(eb_loader *self, const eb_saved_type *saved,
                                const eb_saved_field *field, uint8_t *event) {
    bool fits = event == NULL || field->to == NULL;
    if (field->kind == EB_KIND_STRING) {
        const char *text = eb_read_string(self);
        if (!fits && field->to->kind == EB_KIND_STRING) {
            eb_set_string_at(event, field->to->offset, text);
            fits = true;
        }
    } else {
        const uint8_t *at = eb_read_next(self, field->size);
        if (at == NULL || !eb_encoded_is_valid(field->kind, at)) {
            eb_loader_damaged(self, "a bool is neither true nor false");
            return;
        }
        fits = fits || place(self, field, at, event);
    }
    if (!fits) {
        eb_loader_fail(self, EB_ERR_LAYOUT, saved->name,
                       "the field \"%s\" was saved as %s, with a value that does not fit it now: "
                       "it is %s, of %zu bytes",
                       field->name, eb_kind_name(field->kind), eb_kind_name(field->to->kind),
                       field->to->size);
    }
}

EB_APART static bool read_through_codec(eb_loader *self, const eb_saved_type *saved, void *event) {
    const eb_type *type = saved->type;
    const eb_unread span = eb_read_span(self);
    if (self->depth == DEEPEST_CODEC) {
        eb_loader_fail(self, EB_ERR_LIMIT, type->name, "codecs are nested more than %d deep",
                       DEEPEST_CODEC);
    }
    if (self->failure.status != EB_OK) {
        return false;
    }
    const eb_unread rest = eb_loader_enter(self, span);
    const uint32_t version = self->version;
    self->version = saved->codec_version;
    self->depth++;
    eb_seal(self->bus);
    const eb_status status = saved->codec.read(saved->codec.user, event, self);
    if (status < 0) {
        eb_loader_fail(self, status, type->name, "its codec could not read the event");
    } else if (eb_read_more(self)) {
        eb_loader_fail(self, EB_ERR_FORMAT, type->name, "its codec left %zu bytes unread",
                       eb_span_size(self->span));
    }
    if (status >= 0 && self->failure.status != EB_OK && type->drop != NULL) {
        type->drop(event);
    }
    eb_unseal(self->bus);
    self->depth--;
    self->version = version;
    eb_loader_enter(self, rest);
    return self->failure.status == EB_OK;
}

// Reads an event of a type that has been matched.
EB_DETAIL_INLINE bool read_matched(eb_loader *self, const eb_saved_type *saved, uint8_t *event) {
    if (saved->flat) {
        const uint8_t *at = eb_read_next(self, saved->type->size);
        if (at != NULL) {
            eb_copy_event(event, at, saved->type->size);
        }
        return at != NULL;
    }
    if (EB_LIKELY(saved->type->defaults != NULL)) {
        eb_copy_event(event, saved->type->defaults, saved->type->size);
    } else {
        eb_make_raw(saved->type, event);
    }
    if (EB_UNLIKELY(saved->has_codec)) {
        return read_through_codec(self, saved, event);
    }
    for (size_t i = 0, count = saved->field_count; i < count; i++) {
        const eb_saved_field *field = field_at(self, saved, i);
        if (EB_LIKELY(field->direct && field->size <= eb_span_size(self->span))) {
            const uint8_t *at = self->span.at;
            self->span.at += field->size;
            eb_reorder(event + field->to->offset, at, field->size);
        } else {
            read_field(self, saved, field, event);
        }
    }
    return self->failure.status == EB_OK;
}

EB_DETAIL_INLINE eb_saved_type *read_type(eb_loader *self) {
    const size_t number = (size_t)eb_read_small(self, self->types.count);
    if (EB_UNLIKELY(number == 0)) {
        eb_loader_damaged(self, "an event has no type");
        return NULL;
    }
    return &self->types.items[number - 1];
}

bool eb_read_event(eb_loader *loader, const eb_type *type, void *event) {
    const uint64_t key = eb_type_key(type);
    if (key == 0 || event == NULL) {
        eb_loader_fail(loader, EB_ERR_ARGUMENT, eb_type_name(type),
                       "reading an event needs a sound descriptor and an event");
        return false;
    }
    eb_saved_type *saved = read_type(loader);
    if (saved == NULL) {
        return false;
    }
    if (saved->type != type || saved->key != key) {
        if (strcmp(saved->name, type->name) != 0) {
            eb_loader_fail(loader, EB_ERR_FORMAT, type->name, "the %s has a \"%s\" in its place",
                           loader->noun, saved->name);
        }
        if (!match(loader, saved, type)) {
            return false;
        }
    }
    return read_matched(loader, saved, event);
}

static void skip_event(eb_loader *self, eb_saved_type *saved) {
    saved->skipped = true;
    if (saved->has_codec) {
        eb_read_span(self);
    }
    for (size_t i = 0; i < saved->field_count; i++) {
        read_field(self, saved, field_at(self, saved, i), NULL);
    }
}

// Matches a saved type with the bus's own. If there is none, this deals with the event.
EB_COLD static bool find_channel(eb_loader *self, eb_saved_type *saved) {
    // Nobody observes this type, so nobody would think of declaring it.
    if (strcmp(saved->name, eb_type_of(eb_despawn_due)->name) == 0 &&
        eb_declare(self->bus, eb_type_of(eb_despawn_due)) == NULL) {
        eb_loader_starved(self);
        return false;
    }
    eb_channel *channel = eb_channel_named(self->bus, saved->name);
    if (channel == NULL || channel->type == NULL) {
        if (self->desc.skip_unknown) {
            skip_event(self, saved);
        } else {
            eb_loader_fail(self, EB_ERR_NOT_FOUND, saved->name,
                           "the %s has events of a type that the bus does not know. Call "
                           "eb_declare() before loading, or set skip_unknown to leave them out",
                           self->noun);
        }
        return false;
    }
    if (!eb_array_reserve(&self->bus->memory, &self->scratch, channel->type->size)) {
        eb_loader_starved(self);
    } else if (match(self, saved, channel->type)) {
        saved->channel = channel;
    }
    return saved->channel != NULL;
}

eb_loaded eb_read_stored(eb_loader *self) {
    eb_saved_type *saved = read_type(self);
    if (saved == NULL || (EB_UNLIKELY(saved->channel == NULL) && !find_channel(self, saved)) ||
        !read_matched(self, saved, self->scratch.items)) {
        return (eb_loaded){0};
    }
    return (eb_loaded){saved->channel, self->scratch.items};
}

eb_parcel *eb_loaded_parcel(eb_loader *self, eb_loaded loaded) {
    if (loaded.channel == NULL) {
        return NULL;
    }
    const eb_type *type = loaded.channel->type;
    eb_parcel *parcel = NULL;
    eb_seal(self->bus); // The loader holds channels, which a hook could have forgotten.
    const eb_status status =
        eb_parcel_make(self->bus, loaded.channel, type, loaded.event, EB_RELOCATE, &parcel);
    if (type->drop != NULL && (parcel == NULL || type->move != NULL)) {
        type->drop(loaded.event);
    }
    eb_unseal(self->bus);
    if (status == EB_ERR_LIMIT) {
        eb_loader_damaged(self, "an event is too large");
    } else if (status != EB_OK) {
        eb_loader_starved(self);
    }
    return parcel;
}

#include "core/type_copy.h"

#include "core/payload.h"

// The fields follow it, then the defaults with their strings, then the names.
typedef struct eb_type_copy {
    eb_type type;
    eb_type_cache cache;
    uint64_t defaults_hash;
    struct eb_type_copy *next;
    size_t bytes;
} eb_type_copy;

static eb_type_copy *make_copy(eb_bus *bus, const eb_channel *channel, const eb_type *type) {
    const size_t defaults_at =
        eb_align_up(sizeof(eb_type_copy) + type->field_count * sizeof(eb_field), type->alignment);
    const size_t names_at =
        defaults_at + (type->defaults != NULL ? eb_packed_size(type, type->defaults) : 0);
    size_t bytes = names_at;
    for (size_t i = 0; i < type->field_count; i++) {
        bytes += strlen(type->fields[i].name) + 1;
    }
    eb_type_copy *copy = names_at - defaults_at <= EB_MAX_EVENT_SIZE
                             ? eb_allocate(bus, bytes, EB_MAX_ALIGNMENT)
                             : NULL;
    if (copy == NULL) {
        return NULL;
    }
    eb_field *fields = (eb_field *)(copy + 1);
    *copy = (eb_type_copy){
        .type = {.name = channel->name,
                 .size = type->size,
                 .alignment = type->alignment,
                 .fields = fields,
                 .field_count = type->field_count,
                 .cache = &copy->cache},
        .cache = {eb_type_key(type), EB_TAG_UNSPELLED},
        .bytes = bytes,
    };
    if (type->defaults != NULL) {
        copy->type.defaults = (char *)copy + defaults_at;
        eb_pack(type, (char *)copy + defaults_at, type->defaults);
    }
    char *names = (char *)copy + names_at;
    for (size_t i = 0; i < type->field_count; i++) {
        const size_t size = strlen(type->fields[i].name) + 1;
        fields[i] = type->fields[i];
        fields[i].name = memcpy(names, type->fields[i].name, size);
        if (type->pointer_field != NULL && strcmp(type->pointer_field, names) == 0) {
            copy->type.pointer_field = names;
        }
        names += size;
    }
    return copy;
}

const eb_type *eb_type_copy_of(eb_bus *bus, eb_channel *channel, const eb_type *type) {
    const uint64_t key = eb_type_key(type);
    const uint64_t defaults_hash = eb_defaults_hash(type);
    eb_type_copy *copy = channel->copies;
    while (copy != NULL && (copy->cache.key != key || copy->defaults_hash != defaults_hash)) {
        copy = copy->next;
    }
    if (copy == NULL) {
        copy = make_copy(bus, channel, type);
        if (copy == NULL) {
            return NULL;
        }
        copy->defaults_hash = defaults_hash;
        copy->next = channel->copies;
        channel->copies = copy;
    }
    copy->type.copy = type->copy;
    copy->type.move = type->move;
    copy->type.drop = type->drop;
    return &copy->type;
}

static bool refuse_to_copy(void *to, const void *from) {
    (void)to, (void)from;
    return false;
}

void eb_type_copies_disarm(eb_channel *channel) {
    for (eb_type_copy *copy = channel->copies; copy != NULL; copy = copy->next) {
        if (eb_has_hooks(&copy->type)) {
            copy->type.copy = refuse_to_copy;
            copy->type.move = NULL;
            copy->type.drop = NULL;
        }
    }
}

void eb_type_copies_free(eb_bus *bus, eb_channel *channel) {
    while (channel->copies != NULL) {
        eb_type_copy *copy = channel->copies;
        channel->copies = copy->next;
        eb_release(bus, copy, copy->bytes, EB_MAX_ALIGNMENT);
    }
}

#include "core/types/copy.h"

#include "core/bus.h"
#include "core/types/hooks.h"
#include "core/types/payload.h"

typedef struct copy_record {
    eb_slot slot; // The key hashes the layout and what the fields mean and default to.
    eb_type_copy *copy;
} copy_record;

void eb_type_copies_init(eb_bus *bus) {
    eb_map_init(&bus->copies, sizeof(copy_record));
}

static size_t alignment_of(const eb_type *type) {
    return type->alignment > _Alignof(eb_type_copy) ? type->alignment : _Alignof(eb_type_copy);
}

static const char *append_name(char **names, const char *name) {
    const size_t size = strlen(name) + 1;
    *names += size;
    return memcpy(*names - size, name, size);
}

static eb_type_copy *make_copy(eb_bus *bus, const eb_type *type) {
    const size_t defaults_at =
        eb_align_up(sizeof(eb_type_copy) + type->field_count * sizeof(eb_field), type->alignment);
    const size_t names_at =
        defaults_at + (type->defaults != NULL ? eb_packed_size(type, type->defaults) : 0);
    size_t bytes = names_at + strlen(type->name) + 1;
    for (size_t i = 0; i < type->field_count; i++) {
        bytes += strlen(type->fields[i].name) + 1;
    }
    eb_type_copy *copy = names_at - defaults_at <= EB_MAX_EVENT_SIZE && bytes <= INT32_MAX
                             ? eb_memory_take(&bus->memory, bytes, alignment_of(type))
                             : NULL;
    if (copy == NULL) {
        return NULL;
    }
    eb_field *fields = (eb_field *)(copy + 1);
    char *names = (char *)copy + names_at;
    *copy = (eb_type_copy){
        .type = {.name = append_name(&names, type->name),
                 .size = type->size,
                 .alignment = type->alignment,
                 .fields = fields,
                 .field_count = type->field_count,
                 .cache = &copy->cache,
                 .module = bus},
        .cache = {eb_type_key(type), EB_TAG_UNSPELLED},
        .bytes = (uint32_t)bytes,
    };
    if (type->defaults != NULL) {
        copy->type.defaults = (char *)copy + defaults_at;
        eb_pack(type, (char *)copy + defaults_at, type->defaults);
    }
    for (size_t i = 0; i < type->field_count; i++) {
        fields[i] = type->fields[i];
        fields[i].name = append_name(&names, type->fields[i].name);
    }
    const eb_field *pointer = eb_find_field(&copy->type, type->pointer_field);
    copy->type.pointer_field = pointer != NULL ? pointer->name : NULL;
    return copy;
}

static void free_copy(eb_bus *bus, eb_type_copy *copy) {
    eb_map_remove(&bus->copies, eb_map_at(&bus->copies, copy->number));
    eb_memory_give(&bus->memory, copy, copy->bytes, alignment_of(&copy->type));
}

static eb_type_copy *find_or_make(eb_bus *bus, const eb_type *type) {
    const uint64_t key = eb_hash_number(eb_meaning_hash(type), eb_type_key(type));
    copy_record *record = eb_map_find(&bus->copies, key);
    if (record != NULL) {
        return record->copy;
    }
    record = eb_map_add(&bus->memory, &bus->copies, key);
    if (record == NULL) {
        return NULL;
    }
    eb_type_copy *copy = record->copy = make_copy(bus, type);
    if (copy == NULL) {
        eb_map_remove(&bus->copies, record);
        return NULL;
    }
    copy->number = eb_map_number(&bus->copies, record);
    return copy;
}

const eb_type *eb_type_copy_of(eb_bus *bus, eb_channel *channel, const eb_type *type) {
    eb_type_copy *copy = find_or_make(bus, type);
    if (copy != NULL && eb_has_hooks(type)) {
        eb_type_copy **link = &channel->hooked;
        while (*link != NULL && *link != copy) {
            link = &(*link)->next_hooked;
        }
        *link = copy;
        copy->kept = true;
        eb_hooks_apply(bus, channel);
    }
    return copy != NULL ? &copy->type : NULL;
}

void eb_type_copy_release(eb_bus *bus, const eb_channel *channel) {
    eb_type_copy *copy = (eb_type_copy *)channel->type;
    copy->kept |= channel->deliveries != 0;
    if (!copy->kept) {
        free_copy(bus, copy);
    }
}

void eb_type_copies_free(eb_bus *bus) {
    for (uint32_t number = 1; number < bus->copies.slots.end; number++) {
        const copy_record *record = eb_slots_live(&bus->copies.slots, number);
        if (record != NULL) {
            free_copy(bus, record->copy);
        }
    }
    eb_map_free(&bus->memory, &bus->copies);
}

// Types that have no struct.
#include "core/bus.h"

#include <eventbus/value.h>

// A scalar is aligned to its size, except that some 32-bit ABIs ask less of the 8-byte ones.
static size_t alignment_of(size_t size) {
    typedef struct probe {
        char start;
        uint64_t wide;
    } probe;
    if (size == sizeof(eb_vec3)) {
        return _Alignof(eb_vec3);
    }
    return size == 8 ? offsetof(probe, wide) : size;
}

// Fills in the layout and the defaults, for which `type` has room.
static eb_status lay_out(eb_bus *bus, eb_type *type, eb_field *fields, void *defaults,
                         const eb_field_desc *descs) {
    size_t end = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        const eb_field_desc *desc = &descs[i];
        const char *name = desc->name != NULL ? desc->name : "";
        const size_t size = eb_kind_size(desc->kind);
        if (size == 0) {
            return eb_log(bus, EB_ERR_ARGUMENT, type->name, EB_WORLD,
                          "field \"%s\" needs a kind from bool to color, not bytes", name);
        }
        fields[i] = (eb_field){name, desc->kind, eb_align_up(end, alignment_of(size)), size};
        end = fields[i].offset + size;
        type->alignment =
            alignment_of(size) > type->alignment ? alignment_of(size) : type->alignment;
        type->size = eb_align_up(end, type->alignment);
        if (desc->initial.kind != EB_VALUE_NONE &&
            !eb_field_set(&fields[i], defaults, desc->initial)) {
            return eb_log(bus, EB_ERR_ARGUMENT, type->name, EB_WORLD,
                          "the default of field \"%s\" does not fit its kind, %s", name,
                          eb_kind_name(desc->kind));
        }
    }
    return EB_OK;
}

const eb_type *eb_declare_fields(eb_bus *bus, const char *name, const eb_field_desc *fields,
                                 size_t count) {
    if (bus == NULL || count > EB_MAX_FIELDS || (fields == NULL && count != 0)) {
        eb_log(bus, count > EB_MAX_FIELDS ? EB_ERR_LIMIT : EB_ERR_ARGUMENT, name, EB_WORLD,
               "a declaration needs a bus and its fields, at most %d", EB_MAX_FIELDS);
        return NULL;
    }
    const size_t bytes = (count + 1) * (sizeof(eb_field) + sizeof(eb_value));
    eb_field *laid = eb_block_take(&bus->memory, bytes);
    if (laid == NULL) {
        eb_log_no_memory(bus, name, EB_WORLD, "a type");
        return NULL;
    }
    memset(laid, 0, bytes);
    eb_type type = {.name = name,
                    .size = 1,
                    .alignment = 1,
                    .fields = laid,
                    .field_count = count,
                    .defaults = laid + count};
    const eb_type *declared =
        lay_out(bus, &type, laid, laid + count, fields) == EB_OK ? eb_declare(bus, &type) : NULL;
    eb_block_give(&bus->memory, laid, bytes);
    return declared;
}

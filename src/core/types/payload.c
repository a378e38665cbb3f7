#include "core/types/payload.h"

static const char *string_of(const eb_field *field, const void *event) {
    return field->kind == EB_KIND_STRING ? eb_string_at(event, field->offset) : NULL;
}

size_t eb_packed_size(const eb_type *type, const void *event) {
    size_t size = type->size;
    for (size_t i = 0; i < type->field_count && size <= EB_MAX_EVENT_SIZE; i++) {
        const char *text = string_of(&type->fields[i], event);
        size += text != NULL ? strlen(text) + 1 : 0;
    }
    return size;
}

size_t eb_pack_within(const eb_type *type, void *to, size_t room, const void *from) {
    size_t used = type->size;
    if (used > room) {
        return 0;
    }
    eb_copy_event(to, from, used);
    for (size_t i = 0, count = type->field_count; i < count; i++) {
        const eb_field *field = &type->fields[i];
        const char *text = string_of(field, from);
        if (text != NULL) {
            const size_t size = strlen(text) + 1;
            if (size > room - used) {
                return 0;
            }
            eb_set_string_at(to, field->offset, memcpy((char *)to + used, text, size));
            used += size;
        }
    }
    return used;
}

void eb_pack(const eb_type *type, void *to, const void *from) {
    eb_pack_within(type, to, SIZE_MAX, from);
}

bool eb_store(const eb_type *type, void *to, const void *from, eb_transfer transfer) {
    if (!eb_has_hooks(type)) {
        eb_pack(type, to, from);
    } else if (type->move != NULL && (transfer == EB_MOVE || transfer == EB_RELOCATE)) {
        type->move(to, (void *)from);
    } else if (type->copy != NULL && transfer != EB_RELOCATE) {
        return type->copy(to, from);
    } else {
        memcpy(to, from, type->size);
    }
    return true;
}

// Copying an event into storage that outlasts the call: a queue entry, a parcel or a post.
#ifndef EB_CORE_TYPES_PAYLOAD_H
#define EB_CORE_TYPES_PAYLOAD_H

#include "core/types/descriptor.h"

// The size of the event and its strings. Past EB_MAX_EVENT_SIZE it is only known to be too large.
size_t eb_packed_size(const eb_type *type, const void *event);

// Copies the event, and its strings behind it.
void eb_pack(const eb_type *type, void *to, const void *from);

// The same into `room` bytes. Gives the bytes used, or zero if they are too few.
size_t eb_pack_within(const eb_type *type, void *to, size_t room, const void *from);

// Copies from one to two `parts` of bytes, as a first and a last part that may overlap.
EB_DETAIL_INLINE void eb_copy_ends(void *to, const void *from, size_t size, size_t part) {
    memcpy(to, from, part);
    memcpy((char *)to + size - part, (const char *)from + size - part, part);
}

// Copies an event. A call to memcpy would cost more than the delivery of a small one.
EB_DETAIL_INLINE void eb_copy_event(void *to, const void *from, size_t size) {
    if (size >= 8 && size <= 16) {
        eb_copy_ends(to, from, size, 8);
    } else {
        memcpy(to, from, size);
    }
}

typedef enum eb_transfer {
    EB_COPY,
    EB_MOVE,     // The source may be emptied, and is still its owner's to drop.
    EB_RELOCATE, // The source was stored before. It needs dropping only if there is a move hook.
    EB_REPEAT,   // The source stays stored. Without a copy hook, the result only borrows from it.
} eb_transfer;

// Whether the type's hooks allow it.
static inline bool eb_can_transfer(const eb_type *type, eb_transfer transfer) {
    return type->move == NULL || type->copy != NULL || transfer == EB_MOVE ||
           transfer == EB_RELOCATE;
}

// Whether eb_store() calls user code.
static inline bool eb_transfer_has_hook(const eb_type *type, eb_transfer transfer) {
    return (type->move != NULL && (transfer == EB_MOVE || transfer == EB_RELOCATE)) ||
           (type->copy != NULL && transfer != EB_RELOCATE);
}

static inline size_t eb_stored_size(const eb_type *type, const void *event) {
    return eb_has_hooks(type) ? type->size : eb_packed_size(type, event);
}

// Builds the event in eb_stored_size() bytes at `to`. It fails only if the copy hook does.
bool eb_store(const eb_type *type, void *to, const void *from, eb_transfer transfer);

#endif

// The loader. It trusts no byte, and copies none: what it gives points into the host's bytes.
#ifndef EB_SAVE_LOADER_H
#define EB_SAVE_LOADER_H

#include "save/failure.h"
#include "save/format.h"

#include <eventbus/save.h>

// The reverse of eb_encode_field(). Bytes from outside must first pass eb_encoded_is_valid().
EB_DETAIL_INLINE size_t eb_decode_field(void *field, eb_kind kind, const uint8_t *from) {
    eb_reorder(field, from, eb_encoded_size(kind));
    return eb_encoded_size(kind);
}

// A part of the bytes that is still to be read.
typedef struct eb_unread {
    const uint8_t *at;
    const uint8_t *end;
} eb_unread;

// A field as the chunk describes it.
typedef struct eb_saved_field {
    const char *name;
    eb_kind kind;
    size_t size;        // Encoded, or zero for a string.
    const eb_field *to; // The field that has its name now, or NULL.
    bool direct;        // It is decoded as it is: nothing to check, map or convert.
    bool dropped;       // A warning is owed.
} eb_saved_field;

// A type as the chunk describes it, and what it was last matched with.
typedef struct eb_saved_type {
    const char *name;
    size_t first_field;
    size_t field_count;
    uint32_t codec_version;
    bool has_codec;
    bool flat;    // Its encoding is the event as `type` has it.
    bool skipped; // A warning is owed.
    const eb_type *type;
    uint64_t key;
    eb_codec codec;
    eb_channel *channel; // Set once `type` is the bus's own.
} eb_saved_type;

struct eb_loader {
    eb_bus *bus;
    eb_unread span; // Empty after a failure.
    uint32_t version;
    uint32_t depth;   // Of codecs within codecs.
    const char *noun; // "save" or "recording".
    eb_load_desc desc;
    EB_ARRAY(eb_saved_type) types;
    EB_ARRAY(eb_saved_field) fields;
    EB_ARRAY(uint8_t) scratch; // For one event.
    eb_failure failure;
};

// `desc` may be NULL.
void eb_loader_init(eb_loader *self, eb_bus *bus, const char *noun, const eb_load_desc *desc);
void eb_loader_free(eb_loader *self);

// eb_read_fail() with the name of a type.
EB_COLD void eb_loader_fail(eb_loader *self, eb_status status, const char *event,
                            const char *format, ...) EB_DETAIL_PRINTF(4, 5);

// Fail with EB_ERR_FORMAT, and with EB_ERR_MEMORY.
EB_COLD void eb_loader_damaged(eb_loader *self, const char *cause);
EB_COLD void eb_loader_starved(eb_loader *self);

EB_DETAIL_INLINE size_t eb_span_size(eb_unread span) {
    return (size_t)(span.end - span.at);
}

// The next `size` bytes, or NULL.
EB_DETAIL_INLINE const uint8_t *eb_read_next(eb_loader *self, size_t size) {
    const uint8_t *at = self->span.at;
    if (EB_UNLIKELY(size > eb_span_size(self->span))) {
        eb_loader_damaged(self, "a part of it ends too soon");
        return NULL;
    }
    self->span.at += size;
    return at;
}

EB_DETAIL_INLINE uint64_t eb_read_u64(eb_loader *self) {
    const uint8_t *at = eb_read_next(self, sizeof(uint64_t));
    return at != NULL ? eb_load64(at) : 0;
}

EB_DETAIL_INLINE double eb_read_f64(eb_loader *self) {
    const uint64_t bits = eb_read_u64(self);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// eb_read_uint(), without a call if the number has one byte.
EB_DETAIL_INLINE uint64_t eb_read_small(eb_loader *self, uint64_t most) {
    const uint8_t *at = self->span.at;
    if (EB_LIKELY(at != self->span.end && *at < 0x80 && *at <= most)) {
        return *self->span.at++;
    }
    return eb_read_uint(self, most);
}

EB_DETAIL_INLINE eb_address eb_map_address(const eb_loader *self, eb_address saved) {
    if (EB_LIKELY(self->desc.map == NULL) || !eb_is_entity(saved)) {
        return saved;
    }
    eb_seal(self->bus);
    const eb_address mapped = self->desc.map(self->desc.user, saved);
    eb_unseal(self->bus);
    return mapped;
}

// An address that an event is sent to, or that owns something.
EB_DETAIL_INLINE eb_address eb_read_target(eb_loader *self) {
    const eb_address saved = eb_read_u64(self);
    const eb_address address = eb_map_address(self, saved);
    if (EB_UNLIKELY(saved == EB_ANY)) {
        eb_loader_damaged(self, "an event is sent to EB_ANY");
    } else if (EB_UNLIKELY(address == EB_ANY)) {
        eb_read_fail(self, EB_ERR_ARGUMENT, "the map gave EB_ANY, which nothing can be sent to");
    }
    return address;
}

// A string that may not be NULL. It is empty after a failure.
const char *eb_read_name(eb_loader *self);

// Steps over what eb_span_begin() and eb_span_end() enclosed, and gives it.
eb_unread eb_read_span(eb_loader *self);

// Goes on in another span, unless something has failed, and gives what was left of this one.
eb_unread eb_loader_enter(eb_loader *self, eb_unread span);

// Checks the start of a file, and sets `file` to the rest. A failure is logged.
eb_status eb_open_file(eb_bus *bus, const char *signature, const char *noun, const void *bytes,
                       size_t size, eb_unread *file);

// Takes a chunk off `file`, reads its types and enters its content. False after a failure, and also
// without one if the file ends before the chunk does.
bool eb_read_chunk(eb_loader *self, eb_unread *file);

// Logs the fields and the types that were left out, each once.
void eb_loader_warn(eb_loader *self);

#endif

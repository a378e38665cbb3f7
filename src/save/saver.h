// The saver: bytes that grow in the bus's memory, in chunks that each end with the types they use.
#ifndef EB_SAVE_SAVER_H
#define EB_SAVE_SAVER_H

#include "save/failure.h"
#include "save/format.h"

#include <eventbus/save.h>

typedef EB_ARRAY(uint8_t) eb_bytes;

struct eb_saver {
    eb_bus *bus;
    eb_bytes bytes;
    size_t chunk;          // Where the open chunk starts.
    eb_bytes descriptions; // Of the chunk's types.
    uint32_t described;
    eb_map types; // Of eb_written_type, by the type's key.
    struct eb_written_type *recent;
    const eb_save_desc *desc;
    eb_failure failure;
};

// A type that the open chunk has met.
typedef struct eb_written_type {
    eb_slot slot;
    const eb_type *type;
    eb_codec codec;
    size_t size;     // Of its fields but for the strings, encoded.
    uint32_t number; // In the chunk, from 1. Zero until it has been described.
    bool transient;
    bool flat; // Set once it has been described.
} eb_written_type;

void eb_saver_init(eb_saver *self, eb_bus *bus);

// Frees its memory. It can still be used.
void eb_saver_free(eb_saver *self);

// Forgets its bytes and its failure. `desc` may be NULL.
void eb_saver_reset(eb_saver *self, const eb_save_desc *desc);

// eb_write_fail() with the name of a type.
EB_COLD void eb_saver_fail(eb_saver *self, eb_status status, const char *event, const char *format,
                           ...) EB_DETAIL_PRINTF(4, 5);

EB_COLD uint8_t *eb_saver_grow(eb_saver *self, size_t size);

// Where up to `size` more bytes can go, or NULL. Pass their end to eb_saver_keep().
EB_DETAIL_INLINE uint8_t *eb_saver_room(eb_saver *self, size_t size) {
    return EB_LIKELY(size < self->bytes.capacity - self->bytes.count)
               ? self->bytes.items + self->bytes.count
               : eb_saver_grow(self, size);
}

EB_DETAIL_INLINE void eb_saver_keep(eb_saver *self, const uint8_t *end) {
    self->bytes.count = (size_t)(end - self->bytes.items);
}

// Stores a number in up to EB_LONGEST_UINT bytes, and returns their end.
EB_DETAIL_INLINE uint8_t *eb_store_uint(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *at++ = (uint8_t)(value | 0x80);
    }
    *at++ = (uint8_t)value;
    return at;
}

// Writes bytes without their size.
void eb_write_next(eb_saver *self, const void *bytes, size_t size);
void eb_write_u64(eb_saver *self, uint64_t value);

// A span is bytes that follow their size. The second call takes what the first gave.
size_t eb_span_begin(eb_saver *self);
void eb_span_end(eb_saver *self, size_t start);

void eb_write_header(eb_saver *self, const char *signature);
void eb_chunk_begin(eb_saver *self);
void eb_chunk_end(eb_saver *self);

// Hands the bytes to the output, unless something has failed, and forgets them.
void eb_saver_flush(eb_saver *self, eb_output output);

#endif

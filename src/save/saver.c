#include "save/saver.h"

void eb_saver_init(eb_saver *self, eb_bus *bus) {
    *self = (eb_saver){.bus = bus};
    eb_map_init(&self->types, sizeof(eb_written_type));
}

void eb_saver_free(eb_saver *self) {
    eb_array_free(&self->bus->memory, &self->bytes);
    eb_array_free(&self->bus->memory, &self->descriptions);
    eb_map_free(&self->bus->memory, &self->types);
    eb_saver_init(self, self->bus);
}

void eb_saver_reset(eb_saver *self, const eb_save_desc *desc) {
    self->bytes.count = 0;
    self->desc = desc;
    self->failure.status = EB_OK;
}

void eb_saver_fail(eb_saver *self, eb_status status, const char *event, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    eb_failure_set(&self->failure, status, event, format, arguments);
    va_end(arguments);
}

void eb_write_fail(eb_saver *saver, eb_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    eb_failure_set(&saver->failure, status, NULL, format, arguments);
    va_end(arguments);
}

uint8_t *eb_saver_grow(eb_saver *self, size_t size) {
    if (size >= EB_MAX_CHUNK - self->bytes.count) {
        eb_write_fail(self, EB_ERR_LIMIT, "a save is limited to 1 GiB");
    }
    if (self->failure.status != EB_OK) {
        return NULL;
    }
    if (!eb_array_reserve(&self->bus->memory, &self->bytes, self->bytes.count + size + 1)) {
        eb_write_fail(self, EB_ERR_MEMORY, "out of memory for a save");
        return NULL;
    }
    return self->bytes.items + self->bytes.count;
}

void eb_write_next(eb_saver *self, const void *bytes, size_t size) {
    uint8_t *at = size != 0 ? eb_saver_room(self, size) : NULL;
    if (at != NULL) {
        eb_saver_keep(self, (uint8_t *)memcpy(at, bytes, size) + size);
    }
}

void eb_write_u64(eb_saver *self, uint64_t value) {
    uint8_t *at = eb_saver_room(self, sizeof value);
    if (at != NULL) {
        eb_saver_keep(self, eb_store64(at, value));
    }
}

void eb_write_uint(eb_saver *saver, uint64_t value) {
    uint8_t *at = eb_saver_room(saver, EB_LONGEST_UINT);
    if (at != NULL) {
        eb_saver_keep(saver, eb_store_uint(at, value));
    }
}

void eb_write_int(eb_saver *saver, int64_t value) {
    eb_write_uint(saver, value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1);
}

void eb_write_number(eb_saver *saver, double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    eb_write_u64(saver, bits);
}

void eb_write_address(eb_saver *saver, eb_address address) {
    eb_write_u64(saver, address);
}

void eb_write_bytes(eb_saver *saver, const void *bytes, size_t size) {
    if (bytes == NULL && size != 0) {
        eb_write_fail(saver, EB_ERR_ARGUMENT, "the bytes to write are NULL");
        return;
    }
    eb_write_uint(saver, size);
    eb_write_next(saver, bytes, size);
}

void eb_write_string(eb_saver *saver, const char *text) {
    eb_write_bytes(saver, text, text != NULL ? strlen(text) + 1 : 0);
}

void eb_write_value(eb_saver *saver, eb_value value) {
    eb_write_uint(saver, value.kind);
    if (value.kind == EB_VALUE_STRING) {
        eb_write_string(saver, value.string);
    } else if (eb_is_value_kind(value.kind)) {
        uint8_t encoded[sizeof(eb_vec3)];
        eb_write_next(saver, encoded, eb_encode_field(encoded, value.kind, &value.vec3));
    } else {
        eb_write_fail(saver, EB_ERR_ARGUMENT, "no value has the kind %s", eb_kind_name(value.kind));
    }
}

size_t eb_span_begin(eb_saver *self) {
    eb_write_next(self, &(uint32_t){0}, sizeof(uint32_t));
    return self->bytes.count;
}

void eb_span_end(eb_saver *self, size_t start) {
    if (self->failure.status == EB_OK) {
        eb_store32(self->bytes.items + start - sizeof(uint32_t),
                   (uint32_t)(self->bytes.count - start));
    }
}

// A number that must be trusted before any checksum is followed by its complement.
static uint64_t guarded(uint32_t value) {
    return (uint64_t)~value << 32 | value;
}

void eb_write_header(eb_saver *self, const char *signature) {
    eb_write_next(self, signature, EB_SIGNATURE_SIZE);
    eb_write_u64(self, guarded(EB_FORMAT_VERSION));
}

void eb_chunk_begin(eb_saver *self) {
    self->descriptions.count = 0;
    self->described = 0;
    eb_map_clear(&self->types);
    self->recent = NULL;
    eb_write_u64(self, 0);
    self->chunk = self->bytes.count;
    eb_span_begin(self);
}

void eb_chunk_end(eb_saver *self) {
    eb_span_end(self, self->chunk + sizeof(uint32_t));
    eb_write_next(self, self->descriptions.items, self->descriptions.count);
    if (self->failure.status == EB_OK) {
        uint8_t *body = self->bytes.items + self->chunk;
        const size_t size = self->bytes.count - self->chunk;
        eb_store64(body - EB_CHUNK_HEAD, guarded((uint32_t)size));
        eb_write_u64(self, eb_checksum(body, size));
    }
}

void eb_saver_flush(eb_saver *self, eb_output output) {
    eb_seal(self->bus);
    if (self->failure.status == EB_OK &&
        !output.write(output.context, (const char *)self->bytes.items, self->bytes.count)) {
        eb_write_fail(self, EB_ERR_IO, "the output refused %zu bytes", self->bytes.count);
    }
    eb_unseal(self->bus);
    self->bytes.count = 0;
}

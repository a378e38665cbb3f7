#include "save/loader.h"

void eb_loader_init(eb_loader *self, eb_bus *bus, const char *noun, const eb_load_desc *desc) {
    static const uint8_t nothing[1];
    *self = (eb_loader){.bus = bus, .span = {nothing, nothing}, .noun = noun};
    if (desc != NULL) {
        self->desc = *desc;
    }
}

void eb_loader_free(eb_loader *self) {
    eb_array_free(&self->bus->memory, &self->types);
    eb_array_free(&self->bus->memory, &self->fields);
    eb_array_free(&self->bus->memory, &self->scratch);
}

void eb_loader_fail(eb_loader *self, eb_status status, const char *event, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    eb_failure_set(&self->failure, status, event, format, arguments);
    va_end(arguments);
    self->span.at = self->span.end;
}

eb_status eb_read_fail(eb_loader *loader, eb_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    eb_failure_set(&loader->failure, status, NULL, format, arguments);
    va_end(arguments);
    loader->span.at = loader->span.end;
    return loader->failure.status;
}

void eb_loader_damaged(eb_loader *self, const char *cause) {
    eb_read_fail(self, EB_ERR_FORMAT, "the %s is damaged: %s", self->noun, cause);
}

void eb_loader_starved(eb_loader *self) {
    eb_read_fail(self, EB_ERR_MEMORY, "out of memory for reading a %s", self->noun);
}

uint32_t eb_read_version(const eb_loader *loader) {
    return loader->version;
}

bool eb_read_more(const eb_loader *loader) {
    return loader->span.at != loader->span.end;
}

eb_status eb_read_status(const eb_loader *loader) {
    return loader->failure.status;
}

uint64_t eb_read_uint(eb_loader *loader, uint64_t most) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint8_t *at = eb_read_next(loader, 1);
        if (at == NULL) {
            return 0;
        }
        value |= (uint64_t)(*at & 0x7f) << shift;
        if (value > most || (shift == 63 && *at > 1)) {
            eb_loader_damaged(loader, "a number is out of range");
            return 0;
        }
        if (*at < 0x80) {
            return value;
        }
    }
}

size_t eb_read_count(eb_loader *loader) {
    const uint64_t count = eb_read_small(loader, UINT64_MAX);
    if (count > eb_span_size(loader->span)) {
        eb_loader_damaged(loader, "a count is larger than what follows it");
        return 0;
    }
    return (size_t)count;
}

int64_t eb_read_int(eb_loader *loader) {
    const uint64_t folded = eb_read_uint(loader, UINT64_MAX);
    return folded & 1 ? -(int64_t)(folded >> 1) - 1 : (int64_t)(folded >> 1);
}

double eb_read_number(eb_loader *loader) {
    return eb_read_f64(loader);
}

eb_address eb_read_address(eb_loader *loader) {
    return eb_map_address(loader, eb_read_u64(loader));
}

const void *eb_read_bytes(eb_loader *loader, size_t *size) {
    *size = eb_read_count(loader);
    return eb_read_next(loader, *size);
}

const char *eb_read_string(eb_loader *loader) {
    size_t size = 0;
    const char *text = eb_read_bytes(loader, &size);
    if (size == 0 || text == NULL) {
        return NULL;
    }
    if (memchr(text, '\0', size) != text + size - 1) {
        eb_loader_damaged(loader, "a string does not end where it should");
        return NULL;
    }
    return text;
}

const char *eb_read_name(eb_loader *self) {
    const char *name = eb_read_string(self);
    if (name == NULL) {
        eb_loader_damaged(self, "a name is missing");
    }
    return name != NULL ? name : "";
}

eb_value eb_read_value(eb_loader *loader) {
    eb_value value = {.kind = (eb_kind)eb_read_small(loader, EB_KIND_COLOR)};
    const uint8_t *at = eb_read_next(loader, eb_encoded_size(value.kind));
    if (at == NULL || !eb_is_value_kind(value.kind) || !eb_encoded_is_valid(value.kind, at)) {
        eb_loader_damaged(loader, "a value makes no sense");
    } else if (value.kind == EB_VALUE_STRING) {
        value.string = eb_read_string(loader);
        value.kind = value.string != NULL ? EB_VALUE_STRING : EB_VALUE_NONE;
    } else {
        eb_decode_field(&value.vec3, value.kind, at);
    }
    return loader->failure.status == EB_OK ? value : (eb_value){.kind = EB_VALUE_NONE};
}

eb_unread eb_read_span(eb_loader *self) {
    const uint8_t *size = eb_read_next(self, sizeof(uint32_t));
    const uint8_t *start = size != NULL ? eb_read_next(self, eb_load32(size)) : NULL;
    return (eb_unread){start != NULL ? start : self->span.at, self->span.at};
}

eb_unread eb_loader_enter(eb_loader *self, eb_unread span) {
    const eb_unread left = self->span;
    self->span = self->failure.status == EB_OK ? span : (eb_unread){span.end, span.end};
    return left;
}

// Whether the signature's letters are near the start, with or without the zeros of UTF-16 or 32.
static bool has_letters(const char *signature, const uint8_t *bytes, size_t size) {
    char start[32] = {0};
    for (size_t i = 0, kept = 0; i < size && i < sizeof start - 1; i++) {
        start[kept] = (char)bytes[i];
        kept += bytes[i] != 0;
    }
    const char letters[] = {signature[1], signature[2], signature[3], '\0'};
    return strstr(start, letters) != NULL;
}

static void refuse_signature(eb_loader *self, const char *signature, const uint8_t *bytes,
                             size_t size) {
    if (has_letters(signature, bytes, size)) {
        eb_loader_damaged(self, "its first bytes have changed, as they do when a file is treated "
                                "as text. Write, copy and read it in binary mode");
    } else if (has_letters(EB_SAVE_SIGNATURE, bytes, size)) {
        eb_read_fail(self, EB_ERR_FORMAT, "this is a save, not a recording: use eb_load()");
    } else if (has_letters(EB_RECORDING_SIGNATURE, bytes, size)) {
        eb_read_fail(self, EB_ERR_FORMAT, "this is a recording, not a save: use eb_replay_start()");
    } else {
        eb_read_fail(self, EB_ERR_FORMAT, "this is not a %s, or its first bytes are damaged",
                     self->noun);
    }
}

static bool is_guarded(const uint8_t *at) {
    return eb_load32(at) == (uint32_t)~eb_load32(at + 4);
}

static eb_unread read_header(eb_loader *self, const char *signature, const void *bytes,
                             size_t size) {
    const uint8_t *at = bytes;
    const size_t compared = size < EB_SIGNATURE_SIZE ? size : EB_SIGNATURE_SIZE;
    if (at == NULL && size != 0) {
        eb_read_fail(self, EB_ERR_ARGUMENT, "the bytes of the %s are NULL", self->noun);
    } else if (size != 0 && memcmp(at, signature, compared) != 0) {
        refuse_signature(self, signature, at, size);
    } else if (size < EB_HEADER_SIZE) {
        eb_read_fail(self, EB_ERR_FORMAT, "the %s is truncated: it has only %zu bytes", self->noun,
                     size);
    } else if (!is_guarded(at + EB_SIGNATURE_SIZE) || eb_load32(at + EB_SIGNATURE_SIZE) == 0) {
        eb_loader_damaged(self, "its version cannot be read");
    } else if (eb_load32(at + EB_SIGNATURE_SIZE) > EB_FORMAT_VERSION) {
        eb_read_fail(self, EB_ERR_FORMAT,
                     "the %s is newer than this library: it has version %lu, not %d", self->noun,
                     (unsigned long)eb_load32(at + EB_SIGNATURE_SIZE), EB_FORMAT_VERSION);
    } else {
        return (eb_unread){at + EB_HEADER_SIZE, at + size};
    }
    return self->span;
}

eb_status eb_open_file(eb_bus *bus, const char *signature, const char *noun, const void *bytes,
                       size_t size, eb_unread *file) {
    eb_loader loader;
    eb_loader_init(&loader, bus, noun, NULL);
    *file = read_header(&loader, signature, bytes, size);
    return eb_failure_log(bus, &loader.failure);
}

static void read_description(eb_loader *self) {
    eb_memory *memory = &self->bus->memory;
    eb_saved_type type = {.name = eb_read_name(self), .first_field = self->fields.count};
    type.has_codec = eb_read_small(self, 1) != 0;
    if (type.has_codec) {
        type.codec_version = (uint32_t)eb_read_small(self, UINT32_MAX);
    } else {
        type.field_count = (size_t)eb_read_small(self, EB_MAX_FIELDS);
    }
    if (!eb_array_reserve(memory, &self->fields, type.first_field + type.field_count) ||
        !eb_array_push(memory, &self->types, type)) {
        eb_loader_starved(self);
        return;
    }
    for (size_t i = 0; i < type.field_count; i++) {
        eb_saved_field field = {.name = eb_read_name(self)};
        field.kind = (eb_kind)eb_read_small(self, EB_KIND_COLOR);
        field.size = field.kind == EB_KIND_BYTES ? (size_t)eb_read_small(self, EB_MAX_EVENT_SIZE)
                                                 : eb_encoded_size(field.kind);
        self->fields.items[self->fields.count++] = field;
    }
}

bool eb_read_chunk(eb_loader *self, eb_unread *file) {
    if (self->failure.status != EB_OK || eb_span_size(*file) < EB_CHUNK_HEAD) {
        return false;
    }
    const size_t size = eb_load32(file->at);
    if (!is_guarded(file->at) || size > EB_MAX_CHUNK) {
        eb_loader_damaged(self, "a size cannot be read");
        return false;
    }
    if (eb_span_size(*file) < EB_CHUNK_HEAD + size + EB_CHUNK_TAIL) {
        return false;
    }
    const uint8_t *body = file->at + EB_CHUNK_HEAD;
    if (eb_checksum(body, size) != eb_load64(body + size)) {
        eb_loader_damaged(self, "its checksum does not match");
        return false;
    }
    file->at = body + size + EB_CHUNK_TAIL;
    self->types.count = 0;
    self->fields.count = 0;
    eb_loader_enter(self, (eb_unread){body, body + size});
    const eb_unread content = eb_read_span(self);
    while (eb_read_more(self)) {
        read_description(self);
    }
    eb_loader_enter(self, content);
    return self->failure.status == EB_OK;
}

void eb_loader_warn(eb_loader *self) {
    for (size_t i = 0; i < self->types.count; i++) {
        const eb_saved_type *type = &self->types.items[i];
        if (type->skipped) {
            eb_log(self->bus, EB_OK, type->name, EB_WORLD,
                   "the bus does not know this type, so its events in the %s were left out",
                   self->noun);
        }
        for (size_t k = type->first_field;
             self->types.count != 0 && k < type->first_field + type->field_count; k++) {
            if (self->fields.items[k].dropped) {
                eb_log(self->bus, EB_OK, type->name, EB_WORLD,
                       "the type no longer has the field \"%s\", so its values in the %s were "
                       "dropped",
                       self->fields.items[k].name, self->noun);
            }
        }
    }
}

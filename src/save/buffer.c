#include <eventbus/save.h>

#include <stdlib.h>
#include <string.h>

static bool append(void *context, const char *bytes, size_t size) {
    eb_buffer *buffer = context;
    if (size > buffer->capacity - buffer->size) {
        if (size > SIZE_MAX / 4 || buffer->size > SIZE_MAX / 4) {
            return false;
        }
        const size_t capacity = (buffer->size + size) / 2 * 3 + 2;
        char *grown = realloc(buffer->bytes, capacity);
        if (grown == NULL) {
            return false;
        }
        buffer->bytes = grown;
        buffer->capacity = capacity;
    }
    if (size != 0) {
        memcpy(buffer->bytes + buffer->size, bytes, size);
        buffer->size += size;
    }
    return true;
}

eb_output eb_buffer_output(eb_buffer *buffer) {
    return (eb_output){buffer != NULL ? append : NULL, buffer};
}

void eb_buffer_free(eb_buffer *buffer) {
    if (buffer != NULL) {
        free(buffer->bytes);
        *buffer = (eb_buffer){0};
    }
}

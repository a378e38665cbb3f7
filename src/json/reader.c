// A reading's status, its messages and its memory.
#include "document.h"

#include <stdarg.h>
#include <string.h>

// The head of a block that a reader handed out.
typedef struct eb_scratch {
    _Alignas(max_align_t) struct eb_scratch *older;
    size_t size;
} eb_scratch;

static void write_path(const eb_spot *spot, char *path, size_t size) {
    if (spot->up == NULL) {
        return;
    }
    write_path(spot->up, path, size);
    const size_t used = strlen(path);
    if (spot->key != NULL) {
        snprintf(path + used, size - used, "%s%s", used != 0 ? "." : "", spot->key);
    } else {
        snprintf(path + used, size - used, "[%u]", (unsigned)spot->index);
    }
}

void eb_spot_tell(const eb_spot *spot, eb_status status, const char *format, ...) {
    eb_reader *reader = spot->reader;
    if (reader->status != EB_OK || (status == EB_OK && reader->quiet)) {
        return;
    }
    char path[200] = "";
    char why[512];
    write_path(spot, path, sizeof path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    reader->status = status;
    eb_log(eb_wires_bus(reader->wires), status, NULL, EB_WORLD, "%s: %s%s%s", reader->name, path,
           path[0] != '\0' ? ": " : "", why);
}

bool eb_reader_take(eb_reader *reader, eb_status status) {
    reader->status = reader->status == EB_OK ? status : reader->status;
    return reader->status == EB_OK;
}

void eb_reader_fail(eb_reader *reader, eb_status status, const char *why) {
    eb_spot_tell(&(eb_spot){.reader = reader}, status, "%s", why);
}

bool eb_reader_need(eb_reader *reader, bool done) {
    if (!done) {
        eb_reader_fail(reader, EB_ERR_MEMORY, "out of memory");
    }
    return done && reader->status == EB_OK;
}

bool eb_reader_put(eb_reader *reader, json_t *object, const char *key, json_t *value) {
    return eb_reader_need(reader, json_object_set_new_nocheck(object, key, value) == 0);
}

bool eb_reader_push(eb_reader *reader, json_t *array, json_t *value) {
    return eb_reader_need(reader, json_array_append_new(array, value) == 0);
}

json_t *eb_reader_copy(eb_reader *reader, json_t *object) {
    json_t *copy = json_object();
    eb_reader_need(reader, copy != NULL &&
                               (!json_is_object(object) || json_object_update(copy, object) == 0));
    return copy;
}

void *eb_reader_bytes(eb_reader *reader, size_t size) {
    size += sizeof(eb_scratch);
    eb_scratch *block = eb_allocate(eb_wires_bus(reader->wires), size, _Alignof(eb_scratch));
    if (block == NULL) {
        eb_reader_need(reader, false);
        return NULL;
    }
    *block = (eb_scratch){reader->scratch, size};
    reader->scratch = block;
    return block + 1;
}

static void give_back(eb_reader *reader, eb_scratch **link) {
    eb_scratch *block = *link;
    *link = block->older;
    eb_release(eb_wires_bus(reader->wires), block, block->size, _Alignof(eb_scratch));
}

void *eb_reader_items(eb_reader *reader, size_t count, size_t size) {
    void *items = count != 0 && eb_reader_need(reader, count <= SIZE_MAX / 2 / size)
                      ? eb_reader_bytes(reader, count * size)
                      : NULL;
    return items != NULL ? memset(items, 0, count * size) : NULL;
}

void *eb_reader_enlarge(eb_reader *reader, size_t used, size_t size) {
    const void *old = reader->scratch + 1;
    void *grown = eb_reader_bytes(reader, size);
    if (grown != NULL) {
        memcpy(grown, old, used);
        give_back(reader, &reader->scratch->older);
    }
    return grown;
}

eb_status eb_reader_end(eb_reader *reader) {
    while (reader->scratch != NULL) {
        give_back(reader, &reader->scratch);
    }
    return reader->status;
}

void *eb_reader_grow(eb_reader *reader, void *items, size_t *capacity, size_t index, size_t size) {
    if (index < *capacity) {
        return items;
    }
    eb_bus *bus = eb_wires_bus(reader->wires);
    const size_t wanted = 2 * index + 2;
    void *grown = index < UINT32_MAX / 4 && wanted <= SIZE_MAX / size
                      ? eb_allocate(bus, wanted * size, _Alignof(max_align_t))
                      : NULL;
    if (grown == NULL) {
        eb_reader_need(reader, false);
        return items;
    }
    if (items != NULL) {
        memcpy(grown, items, *capacity * size);
        eb_release(bus, items, *capacity * size, _Alignof(max_align_t));
    }
    *capacity = wanted;
    return grown;
}

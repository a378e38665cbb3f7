// A reading's status, its messages and its memory.
#include "document.h"

#include <stdarg.h>
#include <string.h>

// The head of a block that a reading has handed out.
typedef struct eb_scratch {
    _Alignas(EB_JSON_ALIGNMENT) struct eb_scratch *older;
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

static void log_message(eb_reading *reading) {
    eb_log(eb_wires_bus(reading->wires), reading->status, NULL, EB_WORLD, "%s", reading->message);
    reading->message[0] = '\0';
}

void eb_spot_tell(const eb_spot *spot, eb_status status, const char *format, ...) {
    eb_reading *reading = spot->reading;
    if (reading->status != EB_OK || (status == EB_OK && reading->quiet)) {
        return;
    }
    char path[200] = "";
    char why[512];
    write_path(spot, path, sizeof path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    snprintf(reading->message, sizeof reading->message, "%s: %s%s%s", reading->name, path,
             path[0] != '\0' ? ": " : "", why);
    reading->status = status;
    if (status == EB_OK) {
        log_message(reading);
    }
}

bool eb_reading_take(eb_reading *reading, eb_status status) {
    reading->status = reading->status == EB_OK ? status : reading->status;
    return reading->status == EB_OK;
}

void eb_reading_fail(eb_reading *reading, eb_status status, const char *why) {
    eb_spot_tell(&(eb_spot){.reading = reading}, status, "%s", why);
}

bool eb_reading_need(eb_reading *reading, bool done) {
    if (!done) {
        eb_reading_fail(reading, EB_ERR_MEMORY, "out of memory");
    }
    return done && reading->status == EB_OK;
}

bool eb_reading_put(eb_reading *reading, json_t *object, const char *key, json_t *value) {
    return eb_reading_need(reading, json_object_set_new_nocheck(object, key, value) == 0);
}

bool eb_reading_push(eb_reading *reading, json_t *array, json_t *value) {
    return eb_reading_need(reading, json_array_append_new(array, value) == 0);
}

json_t *eb_reading_copy(eb_reading *reading, json_t *object) {
    json_t *copy = json_object();
    eb_reading_need(reading, copy != NULL && (!json_is_object(object) ||
                                              json_object_update(copy, object) == 0));
    return copy;
}

void *eb_reading_bytes(eb_reading *reading, size_t size) {
    size += sizeof(eb_scratch);
    eb_scratch *block = eb_allocate(eb_wires_bus(reading->wires), size, _Alignof(eb_scratch));
    if (block == NULL) {
        eb_reading_need(reading, false);
        return NULL;
    }
    *block = (eb_scratch){reading->scratch, size};
    reading->scratch = block;
    return block + 1;
}

static void give_back(eb_reading *reading, eb_scratch **link) {
    eb_scratch *block = *link;
    *link = block->older;
    eb_release(eb_wires_bus(reading->wires), block, block->size, _Alignof(eb_scratch));
}

void *eb_reading_items(eb_reading *reading, size_t count, size_t size) {
    void *items = count != 0 && eb_reading_need(reading, count <= SIZE_MAX / 2 / size)
                      ? eb_reading_bytes(reading, count * size)
                      : NULL;
    return items != NULL ? memset(items, 0, count * size) : NULL;
}

void *eb_reading_enlarge(eb_reading *reading, size_t used, size_t size) {
    const void *old = reading->scratch + 1;
    void *grown = eb_reading_bytes(reading, size);
    if (grown != NULL) {
        memcpy(grown, old, used);
        give_back(reading, &reading->scratch->older);
    }
    return grown;
}

eb_status eb_reading_end(eb_reading *reading) {
    while (reading->scratch != NULL) {
        give_back(reading, &reading->scratch);
    }
    if (reading->message[0] != '\0') {
        log_message(reading);
    }
    return reading->status;
}

void *eb_reading_grow(eb_reading *reading, void *items, size_t *capacity, size_t index,
                      size_t size) {
    if (index < *capacity) {
        return items;
    }
    eb_bus *bus = eb_wires_bus(reading->wires);
    const size_t wanted = 2 * index + 2;
    void *grown = index < UINT32_MAX / 4 && wanted <= SIZE_MAX / size
                      ? eb_allocate(bus, wanted * size, EB_JSON_ALIGNMENT)
                      : NULL;
    if (grown == NULL) {
        eb_reading_need(reading, false);
        return items;
    }
    if (items != NULL) {
        memcpy(grown, items, *capacity * size);
        eb_release(bus, items, *capacity * size, EB_JSON_ALIGNMENT);
    }
    *capacity = wanted;
    return grown;
}

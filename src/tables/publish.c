// Turning the rows that wait into a table's batch.
#include "tables/endpoint.h"

#include <eventbus/bus.h>
#include <eventbus/queue.h>

// The stream's share of this frame.
static size_t due(const eb_endpoint *self, const eb_declared *table, const eb_stream *stream) {
    if (!stream->connection->announced || stream->connection->void_rows) {
        return 0;
    }
    const bool limited = self->is_server && stream->rows.rows > table->options.take_limit;
    return limited ? table->options.take_limit : stream->rows.rows;
}

// Enough for the text of the stream's first `rows` rows: the chunks that hold them.
static size_t text_room(const eb_stream *stream, size_t rows) {
    size_t bytes = 0;
    size_t covered = 0;
    for (const eb_spool_chunk *at = stream->rows.first; covered < rows; at = at->next) {
        bytes += at->end - at->start;
        covered += at->rows;
    }
    return bytes;
}

static uint64_t column_size(const eb_field *field, uint64_t rows) {
    return (rows * field->size + 15) / 16 * 16;
}

// Points the columns into storage for all that is due, and gives the place for its text, or NULL.
static char *lay_out(eb_endpoint *self, eb_declared *table) {
    uint64_t rows = 0;
    uint64_t size = 1;
    bool has_text = false;
    for (size_t i = 1; i < table->row_type.field_count; i++) {
        has_text |= table->fields[i].kind == EB_KIND_STRING;
    }
    for (const eb_stream *at = table->waiting.first; at != NULL; at = at->next[EB_TO_PUBLISH]) {
        const size_t share = due(self, table, at);
        rows += share;
        size += has_text ? text_room(at, share) : 0;
    }
    const size_t first = self->is_server ? 0 : 1;
    for (size_t i = first; i < table->row_type.field_count; i++) {
        size += column_size(&table->fields[i], rows);
    }
    if (size > SIZE_MAX / 2 ||
        !eb_array_reserve(eb_memory_of(self->bus), &table->storage, (size_t)size)) {
        return NULL;
    }
    uint8_t *at = table->storage.items;
    table->sender = self->is_server ? (eb_user_id *)(void *)at : NULL;
    for (size_t i = first; i < table->row_type.field_count; i++) {
        if (i != 0) {
            table->columns[i - 1] = at;
        }
        at += column_size(&table->fields[i], rows);
    }
    return (char *)at;
}

static eb_address resolve(const eb_endpoint *self, const eb_bus_desc *host, eb_user_id sender,
                          uint64_t number) {
    const bool mapped = number != 0 && self->desc.import_entity != NULL;
    const eb_address entity =
        mapped ? self->desc.import_entity(self->desc.context, sender, number) : number;
    const bool real = entity != EB_WORLD && entity != EB_ANY &&
                      (host->is_alive == NULL || host->is_alive(host->user, entity));
    return real ? entity : 0;
}

static eb_status queue_event(eb_endpoint *self, const eb_declared *table, eb_user_id sender) {
    const size_t index = table->count;
    memset(self->row, 0, table->row_type.size);
    memcpy(self->row, &sender, sizeof sender);
    for (size_t i = 1; i < table->row_type.field_count; i++) {
        const eb_field *field = &table->fields[i];
        memcpy(self->row + field->offset, (const char *)table->columns[i - 1] + index * field->size,
               field->size);
    }
    const eb_address address = table->event_column != 0
                                   ? ((eb_address *)table->columns[table->event_column - 1])[index]
                                   : EB_WORLD;
    return eb_enqueue_raw(self->bus, address, table->event_type, self->row);
}

typedef struct publisher {
    eb_endpoint *endpoint;
    eb_declared *table;
    const eb_bus_desc *host;
    char *text;
    uint8_t entities[EB_MAX_COLUMNS]; // The columns that hold them.
    size_t entity_count;
    eb_status status;
} publisher;

// Adds a row to the batch, and returns its size. Zero leaves it for a later frame.
static size_t publish_row(publisher *self, eb_user_id sender, const uint8_t *row) {
    eb_declared *table = self->table;
    const size_t size =
        eb_row_read(row, &table->schema->table, table->columns, table->count, &self->text);
    for (size_t i = 0; i < self->entity_count; i++) {
        eb_address *entity = (eb_address *)table->columns[self->entities[i]] + table->count;
        *entity = resolve(self->endpoint, self->host, sender, *entity);
    }
    if (table->event_type != NULL) {
        const eb_status status = queue_event(self->endpoint, table, sender);
        self->status = status < 0 ? status : self->status;
        if (status == EB_ERR_MEMORY) {
            return 0;
        }
    }
    if (table->sender != NULL) {
        table->sender[table->count] = sender;
    }
    table->count++;
    return size;
}

static void publish_stream(publisher *self, eb_stream *stream) {
    eb_endpoint *endpoint = self->endpoint;
    eb_connection *connection = stream->connection;
    const eb_user_id sender = endpoint->is_server ? connection->user : 0;
    size_t left = due(endpoint, self->table, stream);
    while (left != 0 && self->status != EB_ERR_MEMORY) {
        const eb_spool_chunk *chunk = stream->rows.first;
        const size_t wanted = left < chunk->rows ? left : chunk->rows;
        size_t rows = 0;
        size_t bytes = 0;
        for (; rows < wanted; rows++) {
            const size_t size = publish_row(self, sender, chunk->data + chunk->start + bytes);
            if (size == 0) {
                break;
            }
            bytes += size;
        }
        left -= rows;
        eb_spool_consume(endpoint->bus, &stream->rows, rows, bytes);
        eb_connection_release(endpoint, connection, bytes);
        if (endpoint->is_server && rows != 0) {
            stream->owed += (uint32_t)rows;
            eb_stream_enlist(&connection->sending, stream, EB_TO_SEND);
        }
    }
}

eb_status eb_declared_publish(eb_endpoint *self, eb_declared *table) {
    table->count = 0;
    if (table->waiting.first == NULL) {
        return EB_OK;
    }
    const eb_table *schema = &table->schema->table;
    publisher each = {self, table, eb_bus_describe(self->bus), .text = lay_out(self, table)};
    if (each.text == NULL) {
        return eb_endpoint_no_memory(self, schema->name, "a batch");
    }
    for (size_t i = 0; i < schema->column_count; i++) {
        if (schema->columns[i].kind == EB_ENTITY) {
            each.entities[each.entity_count++] = (uint8_t)i;
        }
    }
    eb_stream *before = NULL;
    for (eb_stream *stream = table->waiting.first, *next; stream != NULL; stream = next) {
        next = stream->next[EB_TO_PUBLISH];
        publish_stream(&each, stream);
        if (stream->rows.rows != 0) {
            before = stream;
            continue;
        }
        eb_stream_delist(&table->waiting, before, stream, EB_TO_PUBLISH);
        if (stream->retired) {
            eb_stream_free(self, stream);
        }
    }
    table->rows_in += table->count;
    return each.status;
}

#include "tables/declare.h"

#include "tables/match.h"
#include "tables/message.h"
#include "tables/send.h"
#include "tables/unreliable_out.h"

enum { WINDOW_FRAMES = 8 };

static size_t declared_size(size_t columns) {
    return sizeof(eb_declared) + (columns + 1) * sizeof(eb_field);
}

static size_t announcement_size(const eb_declared *table) {
    return EB_MAX_CLAUSE_HEAD + table->schema->encoded.size;
}

void eb_declared_free(eb_endpoint *self, eb_declared *table) {
    eb_pointer_remove(&self->tables_by_name, (uint32_t)table->key, table);
    eb_pointer_remove(&self->tables_by_id, table->id, table);
    eb_schema_free(self->bus, table->schema);
    eb_array_free(self->memory, &table->batch.storage);
    eb_release(self->bus, table, declared_size(table->row_type.field_count - 1),
               _Alignof(eb_declared));
}

static uint32_t or_default(uint32_t limit, const eb_table_options *options) {
    return limit != 0            ? limit
           : options->unreliable ? EB_DEFAULT_UNRELIABLE_LIMIT
                                 : EB_DEFAULT_ROW_LIMIT;
}

static eb_terms terms_of(const eb_table *table, const eb_table_options *options) {
    const uint32_t window = options->window != 0
                                ? options->window
                                : or_default(options->take_limit, options) * WINDOW_FRAMES;
    return (eb_terms){options->unreliable, (uint32_t)eb_column_number(table, options->key), window};
}

static const char *options_fault(const eb_table *table, const eb_table_options *options) {
    const eb_terms terms = terms_of(table, options);
    if (options->key != NULL && (terms.key == 0 || !terms.unreliable)) {
        return terms.key == 0 ? "the key names no field" : "only an unreliable table has a key";
    }
    return eb_terms_fault(table, terms);
}

static eb_status check_declaration(const eb_endpoint *self, const eb_table *table,
                                   const eb_table_options *options) {
    if (!eb_descriptor_check(self, table)) {
        return EB_ERR_ARGUMENT;
    }
    if (options->send_limit > EB_MAX_ROW_LIMIT || options->take_limit > EB_MAX_ROW_LIMIT ||
        options->window > EB_MAX_ROW_LIMIT) {
        return eb_log(self->bus, EB_ERR_LIMIT, table->name, EB_WORLD,
                      "a limit or a window is at most 2^24 rows");
    }
    const char *fault = options_fault(table, options);
    if (fault != NULL && self->is_server) {
        return eb_log(self->bus, EB_ERR_ARGUMENT, table->name, EB_WORLD, "%s", fault);
    }
    const size_t at = eb_column_number(table, options->events_at);
    if (options->events_at != NULL && (at == 0 || table->columns[at - 1].kind != EB_ENTITY)) {
        return eb_log(self->bus, EB_ERR_ARGUMENT, table->name, EB_WORLD,
                      "events_at is \"%s\", but no Entity field has that name", options->events_at);
    }
    if (eb_declared_named(self, table->name) != NULL) {
        return eb_log(self->bus, EB_ERR_DUPLICATE, table->name, EB_WORLD,
                      "the endpoint has a table of this name already");
    }
    if (self->tables.count == EB_MAX_TABLES || self->last_table == UINT32_MAX) {
        return eb_log(self->bus, EB_ERR_LIMIT, table->name, EB_WORLD,
                      "an endpoint is limited to %d tables at a time, and 2^32 in all",
                      EB_MAX_TABLES);
    }
    return EB_OK;
}

// A table that is in the endpoint's maps and has room in its array, or NULL.
static eb_declared *create_table(eb_endpoint *self, const eb_table *table) {
    eb_schema *schema = eb_schema_copy(self->bus, table);
    eb_declared *made =
        eb_allocate_zeroed(self->memory, declared_size(table->column_count), _Alignof(eb_declared));
    if (schema == NULL || made == NULL) {
        eb_schema_free(self->bus, schema);
        eb_release(self->bus, made, declared_size(table->column_count), _Alignof(eb_declared));
        return NULL;
    }
    made->schema = schema;
    made->key = eb_table_key(&schema->table);
    made->id = self->last_table + 1;
    made->incoming = eb_is_incoming(self, table);
    made->row_type = eb_row_layout(&schema->table, made->fields);
    eb_format_init(&made->format, &schema->table, &schema->table, made->fields);
    for (size_t i = 0; i < table->column_count; i++) {
        made->has_text |= table->columns[i].kind == EB_TEXT;
        if (table->columns[i].kind == EB_ENTITY) {
            made->entities[made->entity_count++] = (uint8_t)i;
        }
    }
    if (!eb_array_reserve(self->memory, &self->tables, self->tables.count + 1) ||
        !eb_pointer_add(self->memory, &self->tables_by_name, (uint32_t)made->key, made) ||
        !eb_pointer_add(self->memory, &self->tables_by_id, made->id, made)) {
        eb_declared_free(self, made);
        return NULL;
    }
    return made;
}

static eb_status declare(eb_endpoint *self, const eb_table *table, eb_table_options options) {
    const eb_status status = check_declaration(self, table, &options);
    if (status != EB_OK) {
        return status;
    }
    eb_declared *made = create_table(self, table);
    if (made == NULL) {
        return eb_endpoint_no_memory(self, table->name, "a table");
    }
    made->send_limit =
        self->is_server ? or_default(options.send_limit, &options) : options.send_limit;
    made->take_limit = or_default(options.take_limit, &options);
    made->terms = terms_of(table, &options);
    made->event_column = eb_column_number(table, options.events_at);
    if (options.events || options.events_at != NULL) {
        made->event_type = eb_declare(self->bus, &made->row_type);
        if (made->event_type == NULL) {
            eb_declared_free(self, made);
            return eb_find_type(self->bus, table->name) != NULL ? EB_ERR_LAYOUT : EB_ERR_MEMORY;
        }
    }
    self->tables.items[self->tables.count++] = made;
    self->last_table = made->id;
    self->catalog_bytes += announcement_size(made);
    if (self->server != NULL && eb_is_open(self->server)) {
        eb_declared_seek_match(self, made);
    }
    return EB_OK;
}

eb_status eb_table_declare_raw(eb_endpoint *endpoint, const eb_table *table,
                               const eb_table_options *options) {
    const eb_table_options given = options != NULL ? *options : (eb_table_options){0};
    const eb_status status = eb_endpoint_enter(endpoint);
    return status != EB_OK ? status : eb_endpoint_leave(endpoint, declare(endpoint, table, given));
}

// A client keeps the stream of a live table, since the server still has that table.
static void let_streams_go(eb_endpoint *self, eb_connection *connection, const eb_declared *table) {
    uint32_t place = 0;
    for (eb_stream *stream; (stream = eb_pointer_next(&connection->streams, &place)) != NULL;) {
        if (stream->table != table) {
            continue;
        }
        if (self->is_server || stream->retired) {
            eb_stream_free(self, stream);
        } else {
            eb_stream_drain(self, stream);
            stream->table = NULL;
            stream->skipping = true;
        }
    }
}

// Sends the table's last rows, and says whether there was memory.
static bool send_last_rows(eb_endpoint *self, const eb_declared *table) {
    bool written = true;
    for (size_t i = 0; i < self->connections.count; i++) {
        if (eb_is_open(self->connections.items[i])) {
            written &= eb_loose_send_last(self, self->connections.items[i], table);
            eb_message_finish(self);
        }
    }
    return written;
}

static eb_status destroy_table(eb_endpoint *self, const eb_table *descriptor) {
    eb_status status = EB_OK;
    eb_declared *table = eb_declared_find(self, descriptor, &status);
    status = table != NULL ? eb_endpoint_send(self) : status;
    if (table == NULL || status != EB_OK) {
        return status;
    }
    if (!send_last_rows(self, table)) {
        return eb_endpoint_no_memory(self, NULL, "a message");
    }
    const uint32_t id = table->id;
    for (size_t i = 0; i < self->connections.count; i++) {
        let_streams_go(self, self->connections.items[i], table);
    }
    size_t kept = 0;
    for (size_t i = 0; i < self->tables.count; i++) {
        self->tables.items[kept] = self->tables.items[i];
        kept += self->tables.items[i] != table;
    }
    self->tables.count = kept;
    self->catalog_bytes -= announcement_size(table);
    eb_declared_free(self, table);
    for (size_t i = 0; self->is_server && i < self->connections.count; i++) {
        eb_connection *each = self->connections.items[i];
        if (eb_is_open(each) && id <= each->known) {
            eb_message_send_one(self, each, (eb_clause){EB_CLAUSE_RETIRE, .table = id});
        }
    }
    return EB_OK;
}

eb_status eb_table_destroy_raw(eb_endpoint *endpoint, const eb_table *table) {
    const eb_status status = eb_endpoint_enter_whole(endpoint);
    return status != EB_OK ? status : eb_endpoint_leave(endpoint, destroy_table(endpoint, table));
}

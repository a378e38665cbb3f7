// Declaring, finding and destroying tables, and matching a client's with the server's.
#include "tables/endpoint.h"

#include <stdio.h>

enum { WINDOW_FRAMES = 8 };

static size_t declared_size(size_t columns) {
    return sizeof(eb_declared) + (columns + 1) * sizeof(eb_field);
}

static size_t announcement_size(const eb_declared *table) {
    return EB_MAX_CLAUSE_HEAD + table->schema->encoded.size;
}

eb_declared *eb_declared_named(const eb_endpoint *self, const char *name) {
    const eb_map *map = &self->tables_by_name;
    for (const eb_pointer_slot *at = eb_map_find(map, eb_table_name_key(name)); at != NULL;
         at = eb_map_next(map, at)) {
        eb_declared *table = at->pointer;
        if (strcmp(table->schema->table.name, name) == 0) {
            return table;
        }
    }
    return NULL;
}

static eb_status check_descriptor(const eb_endpoint *self, const eb_table *table) {
    size_t field = 0;
    const char *fault = eb_table_fault(table, &field);
    if (table != NULL && field != 0) {
        const char *name = table->columns[field - 1].name;
        eb_log(self->bus, EB_ERR_ARGUMENT, table->name, EB_WORLD, "field %zu, \"%s\": %s", field,
               name != NULL ? name : "", fault);
    } else if (fault != NULL) {
        eb_log(self->bus, EB_ERR_ARGUMENT, table != NULL ? table->name : NULL, EB_WORLD, "%s",
               fault);
    }
    return table == NULL || fault != NULL ? EB_ERR_ARGUMENT : EB_OK;
}

eb_declared *eb_declared_search(const eb_endpoint *self, const eb_table *table, eb_status *status) {
    const uint64_t key = eb_table_key(table);
    if (table == NULL || key == 0) {
        *status = check_descriptor(self, table);
        return NULL;
    }
    eb_declared *found = eb_declared_named(self, table->name);
    char problem[EB_PROBLEM_SIZE];
    if (found == NULL) {
        *status = eb_log(self->bus, EB_ERR_NOT_FOUND, table->name, EB_WORLD,
                         "the table is not declared on this endpoint");
    } else if (found->key != key &&
               eb_tables_differ(table, &found->schema->table, "as it was declared", problem)) {
        *status = eb_log(self->bus, EB_ERR_LAYOUT, table->name, EB_WORLD, "%s", problem);
        return NULL;
    }
    return found;
}

eb_status eb_declared_status(const eb_endpoint *self, const eb_declared *table,
                             const char **problem) {
    *problem = "";
    if (self->is_server) {
        return EB_OK;
    }
    if (self->server == NULL || !eb_is_open(self->server)) {
        *problem = "the client is not connected";
        return EB_ERR_CLOSED;
    }
    if (!self->server->admitted) {
        *problem = "the client is not admitted yet";
        return EB_ERR_BUSY;
    }
    *problem = table->verdict != EB_OK ? table->problem : "";
    return table->verdict;
}

void eb_declared_match(eb_endpoint *self, eb_declared *table, eb_stream *offered) {
    const eb_table *ours = &table->schema->table;
    table->stream = NULL;
    if (offered == NULL) {
        table->verdict = EB_ERR_NOT_FOUND;
        snprintf(table->problem, sizeof table->problem, "the server has no such table");
    } else if (eb_tables_differ(ours, &offered->offer->table, "on the server", table->problem)) {
        table->verdict = EB_ERR_LAYOUT;
        eb_strays_skip(self, offered);
    } else {
        table->verdict = EB_OK;
        table->stream = offered;
        table->refused += offered->skipped;
        offered->table = table;
        offered->skipped = 0;
        offered->skipping = false;
        if (offered->rows.rows != 0) {
            eb_stream_enlist(&table->waiting, offered, EB_TO_PUBLISH);
        }
        return;
    }
    eb_log(self->bus, table->verdict, ours->name, EB_WORLD, "the table is refused: %s",
           table->problem);
}

// Matches a client's new table with what the server has told of so far.
static void seek_match(eb_endpoint *self, eb_declared *table) {
    const eb_map *streams = &self->server->streams;
    for (uint32_t number = 1; number < streams->slots.end; number++) {
        eb_stream *stream = eb_pointer_at(streams, number);
        if (stream != NULL && !stream->retired &&
            strcmp(stream->offer->table.name, table->schema->table.name) == 0) {
            eb_declared_match(self, table, stream);
            return;
        }
    }
    if (self->server->admitted) {
        eb_declared_match(self, table, NULL);
    }
}

void eb_declared_free(eb_endpoint *self, eb_declared *table) {
    self->pushed = NULL;
    eb_pointer_remove(&self->tables_by_name, (uint32_t)table->key, table);
    eb_pointer_remove(&self->tables_by_id, table->id, table);
    eb_schema_free(self->bus, table->schema);
    eb_array_free(eb_memory_of(self->bus), &table->storage);
    eb_release(self->bus, table, declared_size(table->row_type.field_count - 1),
               _Alignof(eb_declared));
}

// The number of the entity field that has this name, or zero.
static size_t entity_column(const eb_table *table, const char *name) {
    for (size_t i = 0; name != NULL && i < table->column_count; i++) {
        if (table->columns[i].kind == EB_ENTITY && strcmp(table->columns[i].name, name) == 0) {
            return i + 1;
        }
    }
    return 0;
}

static eb_status check_declaration(const eb_endpoint *self, const eb_table *table,
                                   const eb_table_options *options) {
    if (check_descriptor(self, table) != EB_OK) {
        return EB_ERR_ARGUMENT;
    }
    if (options->send_limit > EB_MAX_ROW_LIMIT || options->take_limit > EB_MAX_ROW_LIMIT ||
        options->window > EB_MAX_ROW_LIMIT) {
        return eb_log(self->bus, EB_ERR_LIMIT, table->name, EB_WORLD,
                      "a limit or a window is at most 2^24 rows");
    }
    if (options->events_at != NULL && entity_column(table, options->events_at) == 0) {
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

static eb_table_options with_defaults(eb_table_options options) {
    options.send_limit = options.send_limit != 0 ? options.send_limit : EB_DEFAULT_ROW_LIMIT;
    options.take_limit = options.take_limit != 0 ? options.take_limit : EB_DEFAULT_ROW_LIMIT;
    options.window = options.window != 0 ? options.window : options.take_limit * WINDOW_FRAMES;
    options.events |= options.events_at != NULL;
    options.events_at = NULL;
    return options;
}

// A table that is in the endpoint's maps and has room in its array, or NULL.
static eb_declared *create(eb_endpoint *self, const eb_table *table) {
    eb_schema *schema = eb_schema_copy(self->bus, table);
    eb_declared *made = eb_allocate_zeroed(
        eb_memory_of(self->bus), declared_size(table->column_count), _Alignof(eb_declared));
    if (schema == NULL || made == NULL) {
        eb_schema_free(self->bus, schema);
        eb_release(self->bus, made, declared_size(table->column_count), _Alignof(eb_declared));
        return NULL;
    }
    made->schema = schema;
    made->key = eb_table_key(&schema->table);
    made->id = self->last_table + 1;
    made->row_type = eb_row_layout(&schema->table, made->fields);
    if (!eb_array_reserve(eb_memory_of(self->bus), &self->tables, self->tables.count + 1) ||
        !eb_pointer_add(self->bus, &self->tables_by_name, (uint32_t)made->key, made) ||
        !eb_pointer_add(self->bus, &self->tables_by_id, made->id, made)) {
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
    eb_declared *made = create(self, table);
    if (made == NULL) {
        return eb_endpoint_no_memory(self, table->name, "a table");
    }
    made->options = with_defaults(options);
    made->event_column = entity_column(table, options.events_at);
    if (made->options.events) {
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
        seek_match(self, made);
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
static void let_go(eb_endpoint *self, eb_connection *connection, const eb_declared *table) {
    for (uint32_t number = 1; number < connection->streams.slots.end; number++) {
        eb_stream *stream = eb_pointer_at(&connection->streams, number);
        if (stream == NULL || stream->table != table) {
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
    if (self->is_server && eb_is_open(connection) && table->id <= connection->known) {
        eb_send_retire(self, connection, table->id);
    }
}

static eb_status destroy(eb_endpoint *self, const eb_table *descriptor) {
    eb_status status = EB_OK;
    eb_declared *table = eb_declared_find(self, descriptor, &status);
    status = table != NULL ? eb_endpoint_send(self) : status;
    if (table == NULL || status != EB_OK) {
        return status;
    }
    for (size_t i = 0; i < self->connections.count; i++) {
        let_go(self, self->connections.items[i], table);
    }
    size_t kept = 0;
    for (size_t i = 0; i < self->tables.count; i++) {
        self->tables.items[kept] = self->tables.items[i];
        kept += self->tables.items[i] != table;
    }
    self->tables.count = kept;
    self->catalog_bytes -= announcement_size(table);
    eb_declared_free(self, table);
    return EB_OK;
}

eb_status eb_table_destroy_raw(eb_endpoint *endpoint, const eb_table *table) {
    const eb_status status = eb_endpoint_enter_whole(endpoint);
    return status != EB_OK ? status : eb_endpoint_leave(endpoint, destroy(endpoint, table));
}

#include "tables/match.h"

#include <inttypes.h>
#include <stdio.h>

static void skip_strays(eb_endpoint *self, eb_stream *stream) {
    stream->skipping = true;
    eb_stream_count_dropped(self, stream, eb_stream_waiting(stream));
    eb_stream_drain(self, stream);
}

void eb_strays_give_up(eb_endpoint *self, eb_stream *stream) {
    skip_strays(self, stream);
    eb_log(self->bus, EB_OK, stream->offer->table.name, EB_WORLD,
           "the client has not declared the table, and has no more room to keep its rows: they are "
           "dropped until it does");
}

bool eb_strays_yield(eb_endpoint *self, eb_stream *arriving) {
    eb_stream *largest = arriving->table == NULL ? arriving : NULL;
    uint32_t place = 0;
    for (eb_stream *each;
         (each = eb_pointer_next(&arriving->connection->streams, &place)) != NULL;) {
        if (each->table == NULL && each->bytes > (largest != NULL ? largest->bytes : 0)) {
            largest = each;
        }
    }
    if (largest != NULL) {
        eb_strays_give_up(self, largest);
    }
    return largest != NULL;
}

void eb_strays_abandon(eb_endpoint *self, eb_connection *connection) {
    uint32_t place = 0;
    for (eb_stream *each; (each = eb_pointer_next(&connection->streams, &place)) != NULL;) {
        if (each->table == NULL) {
            skip_strays(self, each);
        }
    }
}

static void bind_stream(eb_declared *table, eb_stream *stream) {
    const uint32_t usual =
        stream->terms.unreliable ? EB_DEFAULT_UNRELIABLE_LIMIT : EB_DEFAULT_ROW_LIMIT;
    table->verdict = EB_OK;
    table->stream = stream;
    table->refused += stream->skipped;
    stream->table = table;
    stream->skipped = 0;
    stream->skipping = false;
    // A client publishes all that it has.
    stream->limit = stream->incoming         ? UINT32_MAX
                    : table->send_limit != 0 ? table->send_limit
                                             : usual;
    stream->connection->strays_size = 0;
    eb_format_init(stream->format, &stream->offer->table, &table->schema->table, table->fields);
}

void eb_declared_match(eb_endpoint *self, eb_declared *table, eb_stream *offered) {
    const eb_table *ours = &table->schema->table;
    table->stream = NULL;
    if (offered == NULL) {
        table->verdict = EB_ERR_NOT_FOUND;
        snprintf(table->problem, sizeof table->problem, "the server has no such table");
    } else {
        const eb_likeness likeness =
            eb_tables_compare(ours, &offered->offer->table, "on the server", table->problem);
        if (likeness >= EB_OTHER_FIELDS) {
            eb_stream_owe(offered);
        }
        if (likeness != EB_INCOMPATIBLE) {
            bind_stream(table, offered);
            if (likeness == EB_OTHER_FIELDS) {
                eb_log(self->bus, EB_OK, ours->name, EB_WORLD,
                       "a field that the sender lacks reads as zero: %s", table->problem);
            }
            return;
        }
        table->verdict = EB_ERR_LAYOUT;
        skip_strays(self, offered);
    }
    eb_log(self->bus, table->verdict, ours->name, EB_WORLD, "the table is refused: %s",
           table->problem);
}

void eb_declared_seek_match(eb_endpoint *self, eb_declared *table) {
    uint32_t place = 0;
    for (eb_stream *each; (each = eb_pointer_next(&self->server->streams, &place)) != NULL;) {
        if (!each->retired && strcmp(each->offer->table.name, eb_declared_name(table)) == 0) {
            eb_declared_match(self, table, each);
            return;
        }
    }
    if (self->server->admitted) {
        eb_declared_match(self, table, NULL);
    }
}

bool eb_take_table(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_table offer;
    eb_column columns[EB_MAX_COLUMNS];
    const eb_terms terms = eb_terms_read(clause->amount);
    const char *fault = eb_schema_parse(clause->tail, &offer, columns);
    fault = fault != NULL ? fault : eb_terms_fault(&offer, terms);
    if (fault != NULL) {
        return eb_malformed(self, from, "a table's schema is refused: %s", fault);
    }
    eb_declared *table = eb_declared_named(self, offer.name);
    if (clause->table <= from->known || from->offered == EB_MAX_TABLES ||
        (table != NULL && table->stream != NULL)) {
        return eb_malformed(self, from, "table %s comes twice, or is one too many", offer.name);
    }
    if (from->streams.index.count >= 2 * EB_MAX_TABLES) {
        return eb_connection_fail(self, from, EB_REASON_OVERRUN,
                                  "the rows of more than %d destroyed tables wait", EB_MAX_TABLES);
    }
    eb_stream *stream = eb_stream_for_offer(self, from, clause->table, &offer, terms);
    if (stream == NULL) {
        return eb_connection_fail_memory(self, from);
    }
    from->known = clause->table;
    from->offered++;
    if (table != NULL) {
        eb_declared_match(self, table, stream);
    }
    return true;
}

eb_stream *eb_stream_offered(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_stream *stream = eb_pointer_find(&from->streams, clause->table);
    if (stream == NULL || stream->retired) {
        eb_malformed(self, from, "%s names unknown table %" PRIu32, eb_clause_name(clause->kind),
                     clause->table);
        return NULL;
    }
    return stream;
}

bool eb_take_retire(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_stream *stream = eb_stream_offered(self, from, clause);
    if (stream == NULL) {
        return false;
    }
    eb_declared *table = eb_declared_named(self, stream->offer->table.name);
    from->offered--;
    stream->retired = true;
    if (!stream->incoming || stream->table == NULL || eb_stream_waiting(stream) == 0) {
        eb_stream_free(self, stream);
    }
    if (table != NULL) {
        eb_declared_match(self, table, NULL);
    }
    return true;
}

// The server makes the comparison itself, and tells of each outcome once, so it cannot be flooded.
bool eb_take_differs(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_table theirs;
    eb_column columns[EB_MAX_COLUMNS];
    const char *fault = eb_schema_parse(clause->tail, &theirs, columns);
    if (fault != NULL || clause->table == 0 || clause->table > from->known) {
        return eb_malformed(self, from, "DIFFERS is refused: %s",
                            fault != NULL ? fault : "it names an unknown table");
    }
    eb_declared *table = eb_pointer_find(&self->tables_by_id, clause->table);
    eb_stream *stream = table != NULL ? eb_stream_of(self, from, table) : NULL;
    if (stream == NULL) {
        return table == NULL || eb_connection_fail_memory(self, from);
    }
    char problem[EB_PROBLEM_SIZE];
    const eb_likeness likeness =
        eb_tables_compare(&table->schema->table, &theirs, "on the client", problem);
    if (likeness < EB_OTHER_FIELDS || (stream->told >> likeness & 1) != 0) {
        return true;
    }
    stream->told |= (uint8_t)(1U << likeness);
    if (likeness == EB_INCOMPATIBLE) {
        stream->mismatch = eb_text_take(self->memory, problem);
        if (stream->mismatch == NULL) {
            return eb_connection_fail_memory(self, from);
        }
        from->mismatches++;
    } else {
        eb_log(self->bus, EB_OK, eb_declared_name(table), EB_WORLD,
               "for user %" PRIu64 ", a field that the sender lacks reads as zero: %s", from->user,
               problem);
    }
    return true;
}

// It plans how many rows each table gets, makes room for them, and then takes each sender's rows in
// their order. A row leaves its spool only after its hooks have returned.
#include "tables/publish.h"

#include "tables/events.h"
#include "tables/stream.h"
#include "tables/unreliable_in.h"

// A row whose key resolves to no entity waits this long for the row that spawns it. One long frame
// counts for no more than a second.
static const double HOLD_SECONDS = 60;

static bool may_publish(const eb_connection *from) {
    return from->announced && !from->void_rows;
}

static eb_run *first_unseen_run(const eb_connection *from) {
    return eb_spool_at(&from->in, from->in.first + from->strays_size);
}

static size_t loose_share(const eb_stream *stream) {
    const size_t waiting =
        stream->incoming && stream->table != NULL ? eb_stream_waiting(stream) : 0;
    return waiting < stream->limit ? waiting : stream->limit;
}

// Once a table has had its share, the rows behind it wait too, or they would overtake it.
static void plan_connection(const eb_endpoint *self, eb_connection *from) {
    from->due = 0;
    for (eb_run *run = first_unseen_run(from); run != NULL; run = eb_spool_next(&from->in, run)) {
        eb_stream *stream = run->stream;
        if (run->rows == 0 || stream->table == NULL) {
            continue;
        }
        stream->counted = stream->frame == self->frame ? stream->counted : 0;
        stream->frame = self->frame;
        const uint32_t left = stream->limit - stream->counted;
        const uint32_t rows = run->rows < left ? run->rows : left;
        stream->counted += rows;
        stream->table->batch.due += rows;
        stream->table->batch.due_bytes += rows == run->rows ? (size_t)(run->end - run->start)
                                                            : rows * stream->format->largest_row;
        from->due += rows;
        if (rows != run->rows) {
            break;
        }
    }
    for (const eb_stream *stream = from->unreliable; stream != NULL;
         stream = stream->next_unreliable) {
        const size_t rows = loose_share(stream);
        if (rows != 0) {
            stream->table->batch.due += rows;
            stream->table->batch.due_bytes += rows * stream->format->largest_row;
        }
    }
}

static uint64_t array_size(uint64_t rows, size_t item_size) {
    return (rows * item_size + 15) / 16 * 16;
}

static void *cut_array(eb_batch_columns *batch, size_t item_size) {
    void *array = batch->text;
    batch->text += array_size(batch->due, item_size);
    return array;
}

static bool lay_out_batch(eb_endpoint *self, eb_declared *table) {
    eb_batch_columns *batch = &table->batch;
    const size_t columns = table->row_type.field_count - 1;
    uint64_t size = (3 + table->entity_count) * array_size(batch->due, sizeof(uint64_t));
    for (size_t i = 1; i <= columns; i++) {
        size += array_size(batch->due, table->fields[i].size);
    }
    size += table->has_text ? batch->due_bytes : 0;
    if (size > SIZE_MAX / 2 || !eb_array_reserve(self->memory, &batch->storage, (size_t)size)) {
        return false;
    }
    batch->text = (char *)batch->storage.items;
    batch->sender = cut_array(batch, sizeof(eb_user_id));
    batch->order = cut_array(batch, sizeof(uint64_t));
    batch->frame = cut_array(batch, sizeof(uint64_t));
    for (size_t i = 0; i < columns; i++) {
        const eb_field *field = &table->fields[i + 1];
        batch->columns[i] = cut_array(batch, field->size);
        batch->decoded[i] =
            field->kind == EB_ENTITY ? cut_array(batch, field->size) : batch->columns[i];
    }
    return true;
}

static void zero_unsent(eb_declared *table, uint64_t unsent, size_t count) {
    const size_t first = table->batch.count;
    for (size_t i = 0; unsent != 0; i++, unsent >>= 1) {
        const eb_field *field = &table->fields[i + 1];
        void *column = table->batch.decoded[i];
        if ((unsent & 1) != 0 && field->kind != EB_TEXT) {
            memset((char *)column + first * field->size, 0, count * field->size);
        }
        for (size_t row = 0; (unsent & 1) != 0 && field->kind == EB_TEXT && row < count; row++) {
            ((const char **)column)[first + row] = "";
        }
    }
}

// Encoded rows on their way into a batch.
typedef struct arrival {
    eb_stream *stream;
    const uint8_t *rows;
    size_t count;
    uint64_t order; // Zero for an unreliable row.
    uint64_t frame;
    eb_user_id sender;
    size_t size;
    size_t unresolved;
} arrival;

// Writes the rows just past the end of the batch.
static void decode_arrival(const eb_endpoint *self, arrival *rows) {
    eb_declared *table = rows->stream->table;
    eb_batch_columns *batch = &table->batch;
    const size_t first = batch->count;
    const size_t count = rows->count;
    const eb_user_id sender = rows->sender = self->is_server ? rows->stream->connection->user : 0;
    rows->size =
        eb_rows_read(rows->stream->format, rows->rows, count, batch->decoded, first, &batch->text);
    zero_unsent(table, rows->stream->format->unsent, count);
    uint64_t *senders = batch->sender + first;
    uint64_t *orders = batch->order + first;
    uint64_t *frames = batch->frame + first;
    EB_UNROLLED
    for (uint64_t i = 0, order = rows->order, frame = rows->frame; i < count; i++) {
        senders[i] = sender;
        orders[i] = order + i;
        frames[i] = frame;
    }
    const bool needed = table->entity_count != 0 && eb_resolving_is_needed(self);
    size_t unresolved = 0;
    for (size_t e = 0; e < table->entity_count; e++) {
        const uint64_t *numbers = (const uint64_t *)batch->decoded[table->entities[e]] + first;
        eb_address *entities = (eb_address *)batch->columns[table->entities[e]] + first;
        memcpy(entities, numbers, count * sizeof *entities);
        size_t i = 0;
        while (!needed && i < count && numbers[i] != EB_ANY) {
            i++;
        }
        for (; i < count; i++) {
            entities[i] = eb_resolve(self, sender, numbers[i]);
            unresolved += numbers[i] != 0 && entities[i] == 0;
        }
    }
    rows->unresolved = unresolved;
}

// Adds decoded rows to the batch, as far as their events can be queued, and cuts `rows` to those.
static eb_status accept_arrival(eb_endpoint *self, arrival *rows) {
    eb_declared *table = rows->stream->table;
    eb_status outcome = EB_OK;
    for (size_t i = 0; table->event_type != NULL && i < rows->count; i++) {
        const eb_status status = eb_events_queue(self, table, rows->sender, table->batch.count + i);
        outcome = status < 0 ? status : outcome;
        if (status == EB_ERR_MEMORY) {
            rows->count = i;
            rows->size = eb_rows_size(rows->stream->format, rows->rows, i);
        }
    }
    table->unresolved +=
        rows->unresolved != 0 && !eb_events_are_late(self, table) ? rows->unresolved : 0;
    table->batch.count += rows->count;
    table->rows_in += rows->count;
    return outcome;
}

static eb_status publish_run(eb_endpoint *self, eb_run *run, size_t count) {
    eb_stream *stream = run->stream;
    if (!stream->table->batch.ready) {
        return EB_ERR_MEMORY;
    }
    arrival rows = {stream, run->data + run->start, count, run->order, .frame = run->frame};
    decode_arrival(self, &rows);
    const eb_status status = accept_arrival(self, &rows);
    stream->connection->due -= rows.count;
    eb_stream_spend(run, rows.count, rows.size);
    if (self->is_server && rows.count != 0) {
        stream->connection->owed += rows.size;
        stream->owed += (uint32_t)rows.count;
        eb_stream_owe(stream);
    }
    return status;
}

static eb_status publish_reliable(eb_endpoint *self, eb_connection *from) {
    eb_spool *spool = &from->in;
    eb_status outcome = EB_OK;
    for (eb_run *run = first_unseen_run(from);
         run != NULL && from->due != 0 && outcome != EB_ERR_MEMORY && !from->void_rows;
         run = eb_spool_next(spool, run)) {
        if (run->rows != 0 && run->stream->table != NULL) {
            const eb_status status =
                publish_run(self, run, run->rows < from->due ? run->rows : from->due);
            outcome = status != EB_OK ? status : outcome;
        }
    }
    if (self->is_server) {
        eb_spool_skip_spent(spool);
    } else {
        eb_spool_compact(spool, spool->first + from->strays_size);
        from->strays_size = from->due == 0 ? spool->memory.count - spool->first : 0;
    }
    return outcome;
}

// Whether the row that was just decoded has an entity for its key, which did not resolve.
static bool lacks_its_entity(const eb_stream *stream) {
    const eb_batch_columns *batch = &stream->table->batch;
    const eb_cell *key =
        stream->terms.key != 0 ? &stream->format->cells[stream->terms.key - 1] : NULL;
    return key != NULL && key->kind == EB_ENTITY && key->column != 0 &&
           ((const uint64_t *)batch->decoded[key->column - 1])[batch->count] != 0 &&
           ((const eb_address *)batch->columns[key->column - 1])[batch->count] == 0;
}

static void hold_row(const eb_endpoint *self, eb_stream *stream, eb_loose_row *row,
                     double seconds) {
    row->held += seconds < 1 ? seconds : 1;
    if (row->held >= HOLD_SECONDS) {
        stream->table->unresolved++;
        eb_loose_finish(self, stream, row);
    } else {
        eb_keyed_move(&stream->latest, row, EB_DONE);
        eb_keyed_move(&stream->latest, row, EB_WAITING);
    }
}

static eb_status publish_loose(eb_endpoint *self, eb_stream *stream, double seconds) {
    eb_status outcome = EB_OK;
    size_t left = loose_share(stream);
    for (eb_loose_row *row; left != 0 && !stream->connection->void_rows &&
                            (row = eb_keyed_oldest(&stream->latest, EB_WAITING)) != NULL;
         left--) {
        if (!stream->table->batch.ready) {
            return EB_ERR_MEMORY;
        }
        arrival rows = {stream, row->data, 1, .frame = row->frame};
        decode_arrival(self, &rows);
        if (rows.unresolved != 0 && lacks_its_entity(stream)) {
            hold_row(self, stream, row, seconds);
            continue;
        }
        const eb_status status = accept_arrival(self, &rows);
        if (status == EB_ERR_MEMORY) {
            return status;
        }
        outcome = status != EB_OK ? status : outcome;
        eb_loose_finish(self, stream, row);
    }
    return outcome;
}

static eb_status publish_connection(eb_endpoint *self, eb_connection *from, double seconds) {
    eb_status outcome = publish_reliable(self, from);
    for (eb_stream *stream = from->unreliable; stream != NULL; stream = stream->next_unreliable) {
        const eb_status status = publish_loose(self, stream, seconds);
        outcome = outcome != EB_OK ? outcome : status;
    }
    from->loose_in.fresh = outcome == EB_ERR_MEMORY;
    // The streams of retired tables have outlived them only for this.
    uint32_t place = 0;
    for (eb_stream *stream; !self->is_server && outcome != EB_ERR_MEMORY &&
                            from->streams.index.count > from->offered &&
                            (stream = eb_pointer_next(&from->streams, &place)) != NULL;) {
        if (stream->retired) {
            eb_stream_free(self, stream);
        }
    }
    return outcome;
}

eb_status eb_endpoint_publish(eb_endpoint *self, double seconds) {
    eb_status outcome = EB_OK;
    for (size_t i = 0; i < self->tables.count; i++) {
        eb_batch_columns *batch = &self->tables.items[i]->batch;
        batch->count = batch->due = batch->due_bytes = 0;
    }
    for (size_t i = 0; i < self->connections.count; i++) {
        if (may_publish(self->connections.items[i])) {
            plan_connection(self, self->connections.items[i]);
        }
    }
    for (size_t i = 0; i < self->tables.count; i++) {
        eb_declared *table = self->tables.items[i];
        table->batch.ready = table->batch.due == 0 || lay_out_batch(self, table);
        if (!table->batch.ready) {
            outcome = eb_endpoint_no_memory(self, eb_declared_name(table), "a batch");
        }
    }
    for (size_t i = 0; i < self->connections.count; i++) {
        if (may_publish(self->connections.items[i])) {
            const eb_status status = publish_connection(self, self->connections.items[i], seconds);
            outcome = outcome != EB_OK ? outcome : status;
        }
    }
    return outcome;
}

// An event cannot be given its entities before its turn, since an earlier row may spawn them. Nor
// can it wait at one: an earlier row's despawn would drop it, though it is for the entity's next
// life. So it waits in a line of the bus's, and the queue holds a stand-in with its serial. A row
// whose stand-in was dropped goes when a later one has its turn.
#include "tables/events.h"

#include "core/attach.h"
#include "core/types/payload.h"

#include <eventbus/emit.h>
#include <eventbus/entity.h>
#include <eventbus/queue.h>

typedef struct eb_late_row {
    eb_flight flight; // While it is being delivered.
    struct eb_late_row *next;
    uint64_t serial;
    eb_endpoint *endpoint; // NULL once its entities are resolved.
    const eb_type *type;   // NULL once that is forgotten.
    uint64_t entities;     // A bit for each column that is still a number.
    uint32_t table;
    uint32_t event_column;
    size_t size;
    _Alignas(uint64_t) uint8_t event[];
} eb_late_row;

// It outlasts the endpoints, as their queued events do.
typedef struct eb_late_rows {
    eb_bus *bus;
    eb_late_row *oldest;
    eb_late_row *newest;
    uint64_t serial;
    eb_observer observer;
} eb_late_rows;

bool eb_resolving_is_needed(const eb_endpoint *self) {
    return self->desc.import_entity != NULL || self->bus->front.knows_deaths ||
           self->bus->deaths.permanent.index.count != 0;
}

eb_address eb_resolve(const eb_endpoint *self, eb_user_id sender, uint64_t number) {
    const bool mapped = number != 0 && self->desc.import_entity != NULL;
    const eb_address entity =
        mapped ? self->desc.import_entity(self->desc.context, sender, number) : number;
    return eb_is_permanent(self->bus, entity) || eb_is_dead(self->bus, entity) ? 0 : entity;
}

eb_address eb_resolve_entity(eb_endpoint *endpoint, eb_user_id sender, uint64_t number) {
    if (eb_endpoint_enter(endpoint) != EB_OK) {
        return 0;
    }
    const eb_address entity = eb_resolve(endpoint, sender, number);
    eb_endpoint_leave(endpoint, EB_OK);
    return entity;
}

static eb_late_row *take_oldest_row(eb_late_rows *rows) {
    eb_late_row *row = rows->oldest;
    rows->oldest = row->next;
    return row;
}

static void drop_rows_before(eb_late_rows *rows, uint64_t serial) {
    while (rows->oldest != NULL && rows->oldest->serial < serial) {
        eb_late_row *row = take_oldest_row(rows);
        eb_block_give(&rows->bus->memory, row, row->size);
    }
}

static void clear_late_rows(void *rows, bool entities_only) {
    drop_rows_before(rows, entities_only ? 0 : UINT64_MAX);
}

static void forget_late_rows(void *rows, const char *name) {
    for (eb_late_row *row = ((eb_late_rows *)rows)->oldest; row != NULL; row = row->next) {
        row->type = row->type != NULL && strcmp(row->type->name, name) == 0 ? NULL : row->type;
    }
}

static void close_late_rows(void *state) {
    eb_late_rows *rows = state;
    drop_rows_before(rows, UINT64_MAX);
    eb_block_give(&rows->bus->memory, rows, sizeof *rows);
}

static void init_late_rows(eb_bus *bus, void *rows) {
    ((eb_late_rows *)rows)->bus = bus;
}

static const eb_layer late_rows_layer = {
    .clear = clear_late_rows, .forget = forget_late_rows, .close = close_late_rows};

static uint64_t word_at(const eb_late_row *row, size_t field) {
    uint64_t word;
    memcpy(&word, row->event + row->type->fields[field].offset, sizeof word);
    return word;
}

// The number of the first field that is still to resolve, or zero.
static size_t next_entity(const eb_late_row *row) {
    size_t field = 0;
    for (uint64_t left = row->type != NULL ? row->entities : 0; left != 0; left >>= 1) {
        field++;
        if ((left & 1) != 0) {
            return field;
        }
    }
    return 0;
}

static void set_entity(const eb_endpoint *self, eb_late_row *row, size_t field, eb_address entity) {
    eb_declared *table = entity == 0 && word_at(row, field) != 0
                             ? eb_pointer_find(&self->tables_by_id, row->table)
                             : NULL;
    if (table != NULL) {
        table->unresolved++;
    }
    memcpy(row->event + row->type->fields[field].offset, &entity, sizeof entity);
    row->entities &= ~(UINT64_C(1) << (field - 1));
}

// The row has left the line. While the endpoint is busy, no hook can free it.
static void resolve_late_row(eb_endpoint *self, eb_late_row *row) {
    const bool needed = eb_resolving_is_needed(self);
    const bool entered = needed && !self->busy && eb_endpoint_enter(self) == EB_OK;
    for (size_t field; (field = next_entity(row)) != 0;) {
        const uint64_t number = word_at(row, field);
        set_entity(self, row, field,
                   needed || number == EB_ANY ? eb_resolve(self, word_at(row, 0), number) : number);
    }
    if (entered) {
        eb_endpoint_leave(self, EB_OK);
    }
}

static void end_late_row(eb_bus *bus, eb_flight *flight) {
    eb_late_row *row = EB_CONTAINER(flight, eb_late_row, flight);
    eb_flight_end(bus, flight);
    eb_block_give(&bus->memory, row, row->size);
}

static void deliver_late_row(void *stand_in, eb_context *ctx) {
    eb_late_rows *rows = ctx->user;
    const uint64_t serial = *(const uint64_t *)stand_in;
    drop_rows_before(rows, serial);
    if (rows->oldest == NULL || rows->oldest->serial != serial) {
        return;
    }
    eb_late_row *row = take_oldest_row(rows);
    eb_flight_begin(rows->bus, &row->flight, end_late_row, NULL);
    if (row->endpoint != NULL) {
        resolve_late_row(row->endpoint, row);
    }
    if (row->type != NULL) {
        const eb_address address =
            row->event_column != 0 ? word_at(row, row->event_column) : EB_WORLD;
        eb_deliver_raw(rows->bus, address, row->type, row->event);
    }
    end_late_row(rows->bus, &row->flight);
}

static eb_type_cache row_stand_in_cache;
static const eb_type row_stand_in = {.name = "eb.row",
                                     .size = sizeof(uint64_t),
                                     .alignment = _Alignof(uint64_t),
                                     .cache = &row_stand_in_cache};

// Puts together the row at this place in the batch. Its strings stay there.
static void gather_row(uint8_t *to, const eb_declared *table, void *const *columns,
                       eb_user_id sender, size_t index) {
    memset(to, 0, table->row_type.size);
    memcpy(to, &sender, sizeof sender);
    for (size_t i = 1, count = table->row_type.field_count; i < count; i++) {
        const size_t size = table->fields[i].size;
        const uint8_t *from = (const uint8_t *)columns[i - 1] + index * size;
        uint8_t *field = to + table->fields[i].offset;
        if (size == 4) {
            memcpy(field, from, 4);
        } else if (size == 1) {
            *field = *from;
        } else {
            eb_copy_event(field, from, size);
        }
    }
}

// The bus's line, with its observer, which a clear takes away. NULL if there is no memory.
static eb_late_rows *open_late_rows(eb_endpoint *self) {
    if (self->late_rows == NULL) {
        self->late_rows =
            eb_layer_state(self->bus, &late_rows_layer, sizeof(eb_late_rows), init_late_rows);
    }
    eb_late_rows *rows = self->late_rows;
    if (rows != NULL && !eb_is_observing(self->bus, rows->observer)) {
        rows->observer = eb_observe_raw(self->bus, EB_ANY, &row_stand_in, deliver_late_row,
                                        &(eb_observer_options){.user = rows});
    }
    return rows != NULL && rows->observer.id != 0 ? rows : NULL;
}

static eb_status queue_late(eb_endpoint *self, const eb_declared *table, eb_user_id sender,
                            size_t index) {
    const eb_type *type = table->event_type;
    eb_late_rows *rows = open_late_rows(self);
    if (table->has_text) {
        gather_row(self->row, table, table->batch.decoded, sender, index);
    }
    const size_t size =
        sizeof(eb_late_row) + (table->has_text ? eb_packed_size(type, self->row) : type->size);
    eb_late_row *row = rows != NULL ? eb_block_take(self->memory, size) : NULL;
    if (row == NULL) {
        return eb_endpoint_no_memory(self, eb_declared_name(table), "an event");
    }
    const uint64_t serial = ++rows->serial;
    *row = (eb_late_row){.serial = serial,
                         .endpoint = self,
                         .type = type,
                         .table = table->id,
                         .event_column = (uint32_t)table->event_column,
                         .size = size};
    for (size_t i = 0; i < table->entity_count; i++) {
        row->entities |= UINT64_C(1) << table->entities[i];
    }
    if (table->has_text) {
        eb_pack(type, row->event, self->row);
    } else {
        gather_row(row->event, table, table->batch.decoded, sender, index);
    }
    *(rows->oldest != NULL ? &rows->newest->next : &rows->oldest) = row;
    rows->newest = row;
    return eb_enqueue_raw(self->bus, EB_WORLD, &row_stand_in, &serial);
}

eb_status eb_events_queue(eb_endpoint *self, eb_declared *table, eb_user_id sender, size_t index) {
    if (eb_events_are_late(self, table)) {
        return queue_late(self, table, sender, index);
    }
    gather_row(self->row, table, table->batch.columns, sender, index);
    return eb_enqueue_raw(self->bus, EB_WORLD, table->event_type, self->row);
}

// A hook may deliver or drop rows, but it takes them from the front.
void eb_events_settle(eb_endpoint *self) {
    const eb_late_rows *rows = eb_attached(self->bus, &late_rows_layer);
    for (eb_late_row *row = rows != NULL ? rows->oldest : NULL; row != NULL;) {
        const size_t field = row->endpoint == self ? next_entity(row) : 0;
        if (field == 0) {
            row->endpoint = row->endpoint != self ? row->endpoint : NULL;
            row = row->next;
            continue;
        }
        const uint64_t serial = row->serial;
        const eb_address entity = eb_resolve(self, word_at(row, 0), word_at(row, field));
        if (rows->oldest == NULL || rows->oldest->serial > serial) {
            row = rows->oldest;
        } else if (row->type != NULL) {
            set_entity(self, row, field, entity);
        }
    }
}

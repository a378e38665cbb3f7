// An event cannot be given its entities before its turn, since an earlier row may spawn them. Nor
// can it wait at one: an earlier row's despawn would drop it, though it is for the entity's next
// life. So it waits in a block, and the queue holds a stand-in that delivers it.
#include "tables/events.h"

#include "core/bus.h"
#include "core/types/payload.h"

#include <eventbus/emit.h>
#include <eventbus/entity.h>
#include <eventbus/queue.h>

typedef struct eb_late_row {
    struct eb_late_row *next; // In the endpoint's list, while it has an endpoint.
    struct eb_late_row **link;
    eb_endpoint *endpoint;
    eb_memory *memory;
    const eb_type *type; // NULL once that is forgotten.
    uint64_t entities;   // A bit for each column that is still a number.
    uint32_t table;
    uint32_t event_column;
    bool dropped; // While it was being settled.
    size_t size;
    _Alignas(uint64_t) uint8_t event[];
} eb_late_row;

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

static void unlist_late_row(eb_late_row *row) {
    if (row->endpoint != NULL) {
        *row->link = row->next;
        if (row->next != NULL) {
            row->next->link = row->link;
        }
        row->endpoint = NULL;
    }
}

static uint64_t word_at(const eb_late_row *row, size_t field) {
    uint64_t word;
    memcpy(&word, row->event + row->type->fields[field].offset, sizeof word);
    return word;
}

// The endpoint is busy, so no hook can free it.
static void resolve_late_row(eb_endpoint *self, eb_late_row *row) {
    for (size_t i = 0; row->entities != 0 && row->type != NULL && !row->dropped; i++) {
        if ((row->entities >> i & 1) != 0) {
            const size_t offset = row->type->fields[i + 1].offset;
            const uint64_t number = word_at(row, i + 1);
            const eb_address entity = eb_resolve(self, word_at(row, 0), number);
            memcpy(row->event + offset, &entity, sizeof entity);
            row->entities &= ~(UINT64_C(1) << i);
            eb_declared *table = number != 0 && entity == 0
                                     ? eb_pointer_find(&self->tables_by_id, row->table)
                                     : NULL;
            if (table != NULL) {
                table->unresolved++;
            }
        }
    }
}

static void deliver_late_row(void *stand_in, eb_context *ctx) {
    eb_late_row *row = *(eb_late_row **)stand_in;
    eb_endpoint *self = row->endpoint;
    if (self != NULL) {
        const bool entered = !self->busy && eb_endpoint_enter(self) == EB_OK;
        resolve_late_row(self, row);
        if (self->settling != row) {
            unlist_late_row(row);
        }
        if (entered) {
            eb_endpoint_leave(self, EB_OK);
        }
    }
    if (row->type != NULL) {
        const eb_address address =
            row->event_column != 0 ? word_at(row, row->event_column) : EB_WORLD;
        eb_deliver_raw(ctx->bus, address, row->type, row->event);
    }
}

static void drop_late_row(void *stand_in) {
    eb_late_row *row = *(eb_late_row **)stand_in;
    // A hook that resolves it may clear the queue, or dispatch it.
    row->dropped = row->endpoint != NULL && row->endpoint->settling == row;
    if (!row->dropped) {
        unlist_late_row(row);
        eb_block_give(row->memory, row, row->size);
    }
}

static eb_type_cache stand_in_cache;
static const eb_type stand_in_type = {.name = "eb.row",
                                      .size = sizeof(eb_late_row *),
                                      .alignment = _Alignof(eb_late_row *),
                                      .drop = drop_late_row,
                                      .cache = &stand_in_cache};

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

// One observer serves all the endpoints of a bus, but a clear takes it away.
static bool observe_stand_ins(eb_endpoint *self) {
    if (!eb_has_observers_raw(self->bus, EB_WORLD, &stand_in_type)) {
        return eb_observe_raw(self->bus, EB_ANY, &stand_in_type, deliver_late_row, NULL).id != 0;
    }
    return true;
}

static eb_status queue_late(eb_endpoint *self, const eb_declared *table, eb_user_id sender,
                            size_t index) {
    const eb_type *type = table->event_type;
    if (!observe_stand_ins(self)) {
        return EB_ERR_MEMORY;
    }
    if (table->has_text) {
        gather_row(self->row, table, table->batch.decoded, sender, index);
    }
    const size_t size =
        sizeof(eb_late_row) + (table->has_text ? eb_packed_size(type, self->row) : type->size);
    eb_late_row *row = eb_block_take(self->memory, size);
    if (row == NULL) {
        return eb_endpoint_no_memory(self, eb_declared_name(table), "an event");
    }
    *row = (eb_late_row){self->late_rows,
                         &self->late_rows,
                         self,
                         self->memory,
                         type,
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
    if (row->next != NULL) {
        row->next->link = &row->next;
    }
    self->late_rows = row;
    const eb_status status = eb_enqueue_raw(self->bus, EB_WORLD, &stand_in_type, (void *)&row);
    if (status != EB_OK) {
        drop_late_row((void *)&row);
    }
    return status;
}

eb_status eb_events_queue(eb_endpoint *self, eb_declared *table, eb_user_id sender, size_t index) {
    if (eb_events_are_late(self, table)) {
        return queue_late(self, table, sender, index);
    }
    gather_row(self->row, table, table->batch.columns, sender, index);
    return eb_enqueue_raw(self->bus, EB_WORLD, table->event_type, self->row);
}

void eb_events_settle(eb_endpoint *self) {
    for (eb_late_row *row; (row = self->late_rows) != NULL;) {
        self->settling = row;
        resolve_late_row(self, row);
        self->settling = NULL;
        if (row->dropped) {
            drop_late_row((void *)&row);
        } else {
            unlist_late_row(row);
        }
    }
}

void eb_events_forget(void *endpoint, const char *name) {
    for (eb_late_row *row = ((eb_endpoint *)endpoint)->late_rows; row != NULL; row = row->next) {
        row->type = row->type != NULL && strcmp(row->type->name, name) == 0 ? NULL : row->type;
    }
}

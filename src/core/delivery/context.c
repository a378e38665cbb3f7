// What an observer can do to the delivery that is calling it.
#include "core/delivery/delivery.h"
#include "core/observers/seats.h"
#include "core/types/copy.h"

#include <eventbus/emit.h>

// A string that a field points to until the delivery ends. Its text follows it.
typedef struct eb_loan {
    struct eb_loan *older;
    const char *replaced;
    size_t offset;
    size_t bytes;
} eb_loan;

static eb_delivery *delivery_of(const eb_context *ctx) {
    if (ctx == NULL || ctx->delivery == NULL) {
        eb_log(ctx != NULL ? ctx->bus : NULL, EB_ERR_ARGUMENT, NULL, EB_WORLD, "the context is %s",
               ctx == NULL ? "NULL" : "not one that an observer was given, or a copy of one");
        return NULL;
    }
    return ctx->delivery;
}

// The delivery of a context that is about to be changed, pinned so that the library will end it.
static eb_delivery *pinned_delivery_of(const eb_context *ctx) {
    eb_delivery *self = delivery_of(ctx);
    if (self == NULL) {
        return NULL;
    }
    eb_pin_deliveries(self->trip.bus);
    if (!eb_is_pinned(self)) {
        eb_log(self->trip.bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
               "the context's observer has returned");
        return NULL;
    }
    return self;
}

void eb_stop(eb_context *ctx) {
    eb_delivery *self = pinned_delivery_of(ctx);
    if (self != NULL && !self->unstoppable) {
        self->stop = EB_STOP_NOW;
    }
}

void eb_stop_bubbling(eb_context *ctx) {
    eb_delivery *self = pinned_delivery_of(ctx);
    if (self != NULL && !self->unstoppable && self->stop == EB_GOING) {
        self->stop = EB_LAST_HOP;
    }
}

bool eb_is_stopped(eb_context *ctx) {
    const eb_delivery *self = delivery_of(ctx);
    return self != NULL && self->stop == EB_STOP_NOW;
}

eb_observer eb_current_observer(eb_context *ctx) {
    const eb_delivery *self = delivery_of(ctx);
    if (self == NULL || eb_is_pinned(self)) {
        return self != NULL ? self->calling : (eb_observer){0};
    }
    // No observer of its type has come or gone since the delivery began, or it would be pinned.
    const eb_trip *trip = &self->trip;
    const eb_bus *bus = trip->ctx.bus;
    const uint32_t number = trip->running != NULL
                                ? trip->running->record
                                : eb_head_of(bus, eb_channel_of(self), trip->address);
    return (eb_observer){eb_slots_handle(&bus->records, number)};
}

const eb_type *eb_peek_event_type(eb_context *ctx) {
    const eb_delivery *self = delivery_of(ctx);
    if (self == NULL) {
        return NULL;
    }
    return eb_is_pinned(self) ? self->type : eb_channel_of(self)->type;
}

const eb_type *eb_event_type(eb_context *ctx) {
    return eb_type_copy_keep(eb_peek_event_type(ctx));
}

eb_catcher *eb_swap_catcher(eb_bus *bus, eb_catcher *catcher) {
    return bus != NULL ? eb_detail_swap_catcher(bus, catcher) : NULL;
}

eb_catcher *eb_event_catcher(eb_context *ctx) {
    const eb_delivery *self = delivery_of(ctx);
    return self != NULL ? self->trip.catcher : NULL;
}

static bool is_string_of(const eb_type *type, const eb_field *field) {
    for (size_t i = 0; field != NULL && i < type->field_count; i++) {
        if (type->fields[i].offset == field->offset && type->fields[i].kind == EB_KIND_STRING) {
            return field->kind == EB_KIND_STRING;
        }
    }
    return false;
}

eb_status eb_lend_string(eb_context *ctx, void *event, const eb_field *field, const char *text) {
    eb_delivery *delivery = pinned_delivery_of(ctx);
    if (delivery == NULL) {
        return EB_ERR_ARGUMENT;
    }
    if (event == NULL || !is_string_of(delivery->type, field)) {
        return eb_log(ctx->bus, EB_ERR_ARGUMENT, delivery->type->name, delivery->trip.address,
                      "lending needs the event and one of its string fields");
    }
    const size_t size = text != NULL ? strlen(text) + 1 : 0;
    eb_loan *loan = eb_block_take(eb_memory_of(ctx->bus), sizeof *loan + size);
    if (loan == NULL) {
        return eb_log_no_memory(ctx->bus, delivery->type->name, delivery->trip.address, "a string");
    }
    *loan = (eb_loan){delivery->loans, eb_string_at(event, field->offset), field->offset,
                      sizeof *loan + size};
    delivery->loans = loan;
    eb_set_string_at(event, field->offset, text != NULL ? memcpy(loan + 1, text, size) : NULL);
    return EB_OK;
}

static bool points_into_a_loan(const eb_loan *loan, const char *text) {
    while (loan != NULL && (uintptr_t)text - (uintptr_t)loan >= loan->bytes) {
        loan = loan->older;
    }
    return loan != NULL;
}

// The value that a field had before anything was lent to it, or NULL if nothing was.
static const char *before_loans(const eb_loan *loans, size_t offset) {
    const char *first = NULL;
    for (const eb_loan *loan = loans; loan != NULL; loan = loan->older) {
        first = loan->offset == offset ? loan->replaced : first;
    }
    return points_into_a_loan(loans, first) ? NULL : first;
}

void eb_loans_end(eb_bus *bus, eb_delivery *delivery, void *event) {
    if (event == NULL && delivery->parcel != NULL) {
        event = eb_parcel_event(delivery->parcel);
    }
    // A later observer may have put a string of its own in the field, or copied ours to another.
    for (size_t i = 0; event != NULL && i < delivery->type->field_count; i++) {
        const eb_field *field = &delivery->type->fields[i];
        if (field->kind == EB_KIND_STRING &&
            points_into_a_loan(delivery->loans, eb_string_at(event, field->offset))) {
            eb_set_string_at(event, field->offset, before_loans(delivery->loans, field->offset));
        }
    }
    while (delivery->loans != NULL) {
        eb_loan *loan = delivery->loans;
        delivery->loans = loan->older;
        eb_block_give(&bus->memory, loan, loan->bytes);
    }
}

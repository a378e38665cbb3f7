// The standard events, and emitting by name.
#include "wires/runtime.h"
#include "wires/text.h"

#include <string.h>

static const eb_type *const standard[] = {
    eb_type_of(eb_on_click),          eb_type_of(eb_on_press),
    eb_type_of(eb_on_release),        eb_type_of(eb_on_hover_enter),
    eb_type_of(eb_on_hover_exit),     eb_type_of(eb_on_focus),
    eb_type_of(eb_on_blur),           eb_type_of(eb_on_change),
    eb_type_of(eb_on_submit),         eb_type_of(eb_on_drag_start),
    eb_type_of(eb_on_drag_move),      eb_type_of(eb_on_drag_end),
    eb_type_of(eb_on_scroll),         eb_type_of(eb_on_select),
    eb_type_of(eb_on_deselect),       eb_type_of(eb_on_collision_enter),
    eb_type_of(eb_on_collision_exit), eb_type_of(eb_on_collision_hit),
    eb_type_of(eb_on_trigger_enter),  eb_type_of(eb_on_trigger_exit),
};

enum {
    STANDARD_COUNT = sizeof standard / sizeof standard[0],
    BUBBLING_COUNT = 15, // They come first.
    SMALL_EVENT = 256,
};

// No struct can have a member of this name, so it tells eb_pairs from any declared type.
static const eb_field pairs_field = {"(pairs)", EB_KIND_BYTES, 0, sizeof(eb_pairs)};

// A host that has its own type for one of the names keeps it.
bool eb_declare_standard_events(eb_bus *bus) {
    for (size_t i = 0; i < STANDARD_COUNT; i++) {
        if (eb_peek_type(bus, standard[i]->name) == NULL && eb_declare(bus, standard[i]) == NULL) {
            return false;
        }
    }
    return true;
}

static void ignore(void *event, eb_context *ctx) {
    (void)event, (void)ctx;
}

static eb_status tell_both(eb_bus *bus, const eb_type *type, eb_address a, void *about_b,
                           eb_address b, void *about_a) {
    if (bus == NULL) {
        return EB_ERR_ARGUMENT;
    }
    if (a == EB_ANY || b == EB_ANY) {
        return eb_log(bus, EB_ERR_ARGUMENT, type->name, EB_ANY, "a contact needs two entities");
    }
    // The first delivery may despawn `b`. If the host frees entities and cannot say which, an
    // observer that goes with `b` tells.
    const eb_bus_desc *host = eb_bus_describe(bus);
    const eb_observer witness =
        host->is_alive == NULL && host->free_entity != NULL && !eb_is_dead(bus, b) && b != EB_WORLD
            ? eb_observe_name(bus, EB_WORLD, "eb.no_event", ignore,
                              &(eb_observer_options){.owner = b})
            : (eb_observer){0};
    const eb_status first = eb_deliver_raw(bus, a, type, about_b);
    const bool gone = witness.id != 0 ? !eb_unobserve(bus, witness) : eb_is_dead(bus, b);
    const eb_status second = gone ? EB_OK : eb_deliver_raw(bus, b, type, about_a);
    return first < 0 || (first != EB_OK && second >= 0) ? first : second;
}

eb_status eb_emit_collision_enter(eb_bus *bus, eb_address a, eb_address b) {
    eb_on_collision_enter events[] = {{b}, {a}};
    return tell_both(bus, eb_type_of(eb_on_collision_enter), a, &events[0], b, &events[1]);
}

eb_status eb_emit_collision_exit(eb_bus *bus, eb_address a, eb_address b) {
    eb_on_collision_exit events[] = {{b}, {a}};
    return tell_both(bus, eb_type_of(eb_on_collision_exit), a, &events[0], b, &events[1]);
}

eb_status eb_emit_collision_hit(eb_bus *bus, eb_address a, eb_address b, float speed) {
    eb_on_collision_hit events[] = {{b, speed}, {a, speed}};
    return tell_both(bus, eb_type_of(eb_on_collision_hit), a, &events[0], b, &events[1]);
}

eb_status eb_emit_trigger_enter(eb_bus *bus, eb_address sensor, eb_address visitor) {
    eb_on_trigger_enter events[] = {{visitor, true}, {sensor, false}};
    return tell_both(bus, eb_type_of(eb_on_trigger_enter), sensor, &events[0], visitor, &events[1]);
}

eb_status eb_emit_trigger_exit(eb_bus *bus, eb_address sensor, eb_address visitor) {
    eb_on_trigger_exit events[] = {{visitor, true}, {sensor, false}};
    return tell_both(bus, eb_type_of(eb_on_trigger_exit), sensor, &events[0], visitor, &events[1]);
}

bool eb_is_pairs(const eb_type *type) {
    return type != NULL && type->field_count == 1 &&
           strcmp(type->fields[0].name, pairs_field.name) == 0;
}

static eb_status send(eb_bus *bus, eb_address address, const eb_type *type, void *event) {
    for (size_t i = 0; i < BUBBLING_COUNT; i++) {
        if (strcmp(standard[i]->name, type->name) == 0) {
            return eb_bubble_raw(bus, address, type, event);
        }
    }
    return eb_deliver_raw(bus, address, type, event);
}

static EB_COLD eb_status refuse_value(eb_bus *bus, eb_address address, const eb_type *type,
                                      const eb_pair *pair) {
    const eb_field *field = eb_find_field(type, pair->name);
    if (field != NULL) {
        eb_value_room room;
        return eb_log(bus, EB_ERR_ARGUMENT, type->name, address,
                      "\"%s\" does not fit the %s field \"%s\"",
                      pair->composite != NULL ? pair->composite : eb_value_text(pair->value, &room),
                      eb_kind_name(field->kind), pair->name);
    }
    eb_guess guess = {.wanted = pair->name};
    for (size_t i = 0; i < type->field_count; i++) {
        eb_guess_offer(&guess, type->fields[i].name);
    }
    char why[256];
    eb_guess_tell(&guess, "field", why, sizeof why);
    return eb_log(bus, EB_ERR_ARGUMENT, type->name, address, "%s", why);
}

static eb_status fill_and_send(eb_bus *bus, eb_address address, const eb_type *type, void *event,
                               eb_pairs values) {
    eb_make_raw(type, event);
    for (size_t i = 0; i < values.count; i++) {
        const eb_pair *pair = &values.items[i];
        const eb_field *field = eb_find_field(type, pair->name);
        if (field == NULL || pair->composite != NULL || !eb_field_set(field, event, pair->value)) {
            return refuse_value(bus, address, type, pair);
        }
    }
    return send(bus, address, type, event);
}

typedef struct large_event {
    eb_bus *bus;
    size_t size;
    _Alignas(EB_MAX_ALIGNMENT) unsigned char bytes[];
} large_event;

static void free_large(void *state) {
    large_event *event = state;
    eb_block_give(eb_memory_of(event->bus), event, sizeof *event + event->size);
}

// The event is attached while it is in use, so that the bus frees it if the emit never returns.
static eb_status send_large(eb_bus *bus, eb_address address, const eb_type *type, eb_pairs values) {
    static const eb_layer keeper = {.close = free_large};
    large_event *event = eb_block_take(eb_memory_of(bus), sizeof *event + type->size);
    if (event == NULL) {
        return eb_log(bus, EB_ERR_MEMORY, type->name, address, "there is no memory for the event");
    }
    event->bus = bus;
    event->size = type->size;
    eb_status status = eb_attach(bus, &keeper, event);
    if (status == EB_OK) {
        status = fill_and_send(bus, address, type, event->bytes, values);
        eb_detach(bus, &keeper, event);
    }
    free_large(event);
    return status;
}

eb_status eb_emit_named(eb_bus *bus, eb_address address, const char *name, const eb_pair *values,
                        size_t count) {
    if (bus == NULL) {
        return EB_ERR_ARGUMENT;
    }
    if (eb_unless_empty(name) == NULL || !eb_pairs_are_sound(values, count)) {
        return eb_log(bus, EB_ERR_ARGUMENT, name, address,
                      "the event and each value need a name, and each value a known kind");
    }
    eb_pairs pairs = {values, count};
    const eb_type *type = eb_peek_type(bus, name);
    if (type == NULL) {
        const eb_type generic = {.name = name,
                                 .size = sizeof pairs,
                                 .alignment = _Alignof(eb_pairs),
                                 .fields = &pairs_field,
                                 .field_count = 1};
        return send(bus, address, &generic, &pairs);
    }
    if (eb_is_pairs(type)) {
        return send(bus, address, type, &pairs);
    }
    if (type->size <= SMALL_EVENT) {
        _Alignas(EB_MAX_ALIGNMENT) unsigned char event[SMALL_EVENT];
        return fill_and_send(bus, address, type, event, pairs);
    }
    return send_large(bus, address, type, pairs);
}

const eb_pairs *eb_event_pairs(eb_context *ctx, const void *event) {
    return ctx != NULL && eb_is_pairs(eb_peek_event_type(ctx)) ? event : NULL;
}

eb_value eb_event_value(eb_context *ctx, const void *event, const char *name) {
    if (ctx == NULL || event == NULL || name == NULL) {
        return (eb_value){0};
    }
    const eb_pairs *pairs = eb_event_pairs(ctx, event);
    // The last of a name counts, as it would when filling a type.
    for (size_t i = pairs != NULL ? pairs->count : 0; i-- != 0;) {
        if (strcmp(pairs->items[i].name, name) == 0) {
            return pairs->items[i].value;
        }
    }
    const eb_field *field = eb_find_field(eb_peek_event_type(ctx), name);
    return field != NULL ? eb_field_get(field, event) : (eb_value){0};
}

#include "world.h"

#include <stdlib.h>

world the;

static eb_address parent_of(void *user, eb_address entity) {
    return ((world *)user)->parents[entity];
}

static const char *name_of(void *user, eb_address entity) {
    return ((world *)user)->names[entity];
}

static property *find(world *self, eb_address entity, const char *path) {
    for (size_t i = 0; i < self->property_count; i++) {
        if (self->properties[i].entity == entity && strcmp(self->properties[i].path, path) == 0) {
            return &self->properties[i];
        }
    }
    return NULL;
}

static eb_status get(void *user, eb_address entity, const char *path, eb_value *value) {
    const property *found = find(user, entity, path);
    if (found == NULL) {
        return EB_ERR_NOT_FOUND;
    }
    *value = found->value;
    return EB_OK;
}

static eb_status set(void *user, eb_address entity, const char *path, eb_value value) {
    property *found = find(user, entity, path);
    if (found == NULL) {
        return EB_ERR_NOT_FOUND;
    }
    found->value = value;
    if (value.kind == EB_VALUE_STRING) {
        snprintf(found->text, sizeof found->text, "%s", value.string);
        found->value.string = found->text;
    }
    return EB_OK;
}

static void note(const eb_action_context *ctx) {
    const size_t used = strlen(the.notes);
    snprintf(the.notes + used, sizeof the.notes - used, "%s@%u ", ctx->arg != NULL ? ctx->arg : "",
             (unsigned)ctx->entity);
}

static void do_deed(const eb_action_context *ctx) {
    the.deed(ctx);
}

static bool do_and_allow(const eb_action_context *ctx) {
    the.deed(ctx);
    return true;
}

static bool is_open(const eb_action_context *ctx) {
    return ((const world *)ctx->host)->open;
}

const eb_bus_desc *world_desc(void) {
    static const eb_bus_desc desc = {.user = &the, .parent_of = parent_of, .max_depth = 32};
    return &desc;
}

bool world_open(fixture *self) {
    the = (world){.fixture = self, .bus = self->bus};
    eb_wires *wires = eb_wires_create(
        self->bus, &(eb_wires_desc){.name_of = name_of, .get_property = get, .set_property = set});
    the.wires = wires;
    eb_wires_play(wires, true);
    return wires != NULL && eb_register_action(wires, &(eb_action){"note", .run = note}) == EB_OK &&
           eb_register_action(wires, &(eb_action){"do", .run = do_deed}) == EB_OK &&
           eb_register_condition(wires, &(eb_condition){"do", .test = do_and_allow}) == EB_OK &&
           eb_register_condition(wires, &(eb_condition){"open", .test = is_open}) == EB_OK;
}

int world_setup(void **state) {
    *state = malloc(sizeof(fixture));
    if (*state == NULL) {
        return -1;
    }
    fixture_open(*state, world_desc());
    return world_open(*state) ? 0 : -1;
}

eb_address spawn(const char *name, eb_address parent) {
    const eb_address entity = ++the.last;
    the.names[entity] = name;
    the.parents[entity] = parent;
    assert_ok(eb_wires_track(the.wires, entity));
    return entity;
}

void give(eb_address entity, const char *path, eb_value value) {
    the.properties[the.property_count++] = (property){entity, path, .value = value};
}

eb_value read_property(eb_address entity, const char *path) {
    eb_value value;
    assert_ok(eb_get_property(the.wires, entity, path, &value));
    return value;
}

void add_row(eb_address entity, eb_wire row) {
    row.event = row.event != NULL ? row.event : "click";
    assert_ok(eb_add_wire(the.wires, entity, &row));
}

eb_status click(eb_address entity) {
    return eb_emit_ui(the.bus, entity, eb_on_click);
}

int main(void) {
    return run_rows() + run_targets() + run_inputs() + run_builtins() + run_events() +
               run_machines() + run_memory() + run_saves() + run_recovery() + run_lifetime() +
               run_registry() + run_hooks() !=
           0;
}

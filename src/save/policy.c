#include "save/policy.h"

#include "core/attach.h"
#include "core/bind.h"
#include "frame/monitor.h"

typedef struct policies {
    eb_bus *bus;
    eb_map by_name;
} policies;

static eb_policy *find(const policies *self, const char *name) {
    eb_policy *found = eb_map_find(&self->by_name, eb_name_key(name));
    while (found != NULL && strcmp(found->name, name) != 0) {
        found = eb_map_next(&self->by_name, found);
    }
    return found;
}

// A codec's code may be unloaded with its type.
static void forget_codec(void *state, const char *name) {
    eb_policy *policy = find(state, name);
    if (policy != NULL) {
        policy->codec = (eb_codec){0};
    }
}

static void close_policies(void *state) {
    policies *self = state;
    eb_memory *memory = &self->bus->memory;
    for (uint32_t number = 1; number < self->by_name.slots.end; number++) {
        eb_text_give(memory, ((eb_policy *)eb_slots_at(&self->by_name.slots, number))->name);
    }
    eb_map_free(memory, &self->by_name);
    eb_block_give(memory, self, sizeof *self);
}

static const eb_layer layer = {.forget = forget_codec, .close = close_policies};

static void init(eb_bus *bus, void *state) {
    policies *self = state;
    self->bus = bus;
    eb_map_init(&self->by_name, sizeof(eb_policy));
}

eb_policy eb_policy_of(const eb_bus *bus, const char *name) {
    const policies *self = eb_attached(bus, &layer);
    const eb_policy *found = self != NULL ? find(self, name) : NULL;
    eb_policy policy = found != NULL ? *found : (eb_policy){0};
    policy.transient |= strcmp(name, EB_ROW_STAND_IN) == 0 || strcmp(name, EB_INPUT_STAND_IN) == 0;
    return policy;
}

// The name's policy, made if need be. NULL if there is no memory.
static eb_policy *open_policy(eb_bus *bus, const char *name) {
    policies *self = eb_layer_state(bus, &layer, sizeof *self, init);
    eb_policy *policy = self != NULL ? find(self, name) : NULL;
    if (self == NULL || policy != NULL) {
        return policy;
    }
    char *copy = eb_text_take(&bus->memory, name);
    policy = copy != NULL ? eb_map_add(&bus->memory, &self->by_name, eb_name_key(name)) : NULL;
    if (policy == NULL) {
        eb_text_give(&bus->memory, copy);
        return NULL;
    }
    policy->name = copy;
    return policy;
}

eb_status eb_set_codec(eb_bus *bus, const eb_type *type, const eb_codec *codec) {
    const eb_status checked = eb_check_bus(bus);
    if (checked != EB_OK) {
        return checked;
    }
    if (codec != NULL && (codec->write == NULL || codec->read == NULL)) {
        return eb_log(bus, EB_ERR_ARGUMENT, eb_type_name(type), EB_WORLD,
                      "a codec needs both of its hooks");
    }
    eb_channel *channel = NULL;
    const eb_status status = eb_channel_open(bus, EB_WORLD, type, EB_ALWAYS, &channel);
    if (status != EB_OK || eb_declare(bus, type) == NULL) {
        return status != EB_OK ? status : EB_ERR_MEMORY;
    }
    eb_policy *policy = open_policy(bus, type->name);
    if (policy == NULL) {
        return eb_log_no_memory(bus, type->name, EB_WORLD, "a codec");
    }
    policy->codec = codec != NULL ? *codec : (eb_codec){0};
    return EB_OK;
}

eb_status eb_set_transient(eb_bus *bus, const char *name, bool transient) {
    const eb_status checked = eb_check_bus(bus);
    if (checked != EB_OK) {
        return checked;
    }
    if (name == NULL) {
        return eb_log(bus, EB_ERR_ARGUMENT, name, EB_WORLD,
                      "making a type transient needs its name");
    }
    eb_policy *policy = open_policy(bus, name);
    if (policy == NULL) {
        return eb_log_no_memory(bus, name, EB_WORLD, "a transient type");
    }
    policy->transient = transient;
    if (bus->monitor != NULL) {
        eb_frame_monitor_of(bus)->rethink(bus);
    }
    return EB_OK;
}

// Whether the bytes from `start` to the next field are too many to be padding.
static bool hides_a_member(const eb_type *type, size_t start) {
    size_t next = type->size;
    for (size_t i = 0; i < type->field_count; i++) {
        const eb_field *field = &type->fields[i];
        if (field->offset + field->size > start && field->offset < next) {
            next = field->offset;
        }
    }
    return next >= start + type->alignment;
}

eb_obstacle eb_obstacle_of(const eb_type *type) {
    if (type->pointer_field != NULL) {
        return (eb_obstacle){"it has a pointer in the field ", type->pointer_field};
    }
    const char *owner = "";
    bool hidden = type->size > 1 && hides_a_member(type, 0);
    for (size_t i = type->field_count; i-- != 0;) {
        const eb_field *field = &type->fields[i];
        if (field->kind == EB_KIND_ANY) {
            return (eb_obstacle){"it has a script's value in the field ", field->name};
        }
        owner = field->kind == EB_KIND_BYTES || field->kind == EB_KIND_STRING ? field->name : owner;
        hidden |= hides_a_member(type, field->offset + field->size);
    }
    if (eb_has_hooks(type)) {
        return (eb_obstacle){owner[0] != '\0' ? "it owns memory, perhaps in the field "
                                              : "it owns what its hooks manage",
                             owner};
    }
    return (eb_obstacle){hidden ? "it has members that its fields do not list" : NULL, ""};
}

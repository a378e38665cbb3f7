#include "from_c.h"

const eb_type *c_type_named(const char *name) {
    const eb_type *types[] = {eb_type_of(Damaged),   eb_type_of(Paused),  eb_type_of(Scalars),
                              eb_type_of(Compounds), eb_type_of(Contact), eb_type_of(Pushed),
                              eb_type_of(Pulled),    eb_type_of(Counted), NULL};
    const eb_type **type = types;
    while (*type != NULL && strcmp((*type)->name, name) != 0) {
        type++;
    }
    return *type;
}

static void double_amount(Damaged *event, eb_context *ctx) {
    (void)ctx;
    event->amount *= 2;
}

void c_observe_doubling(eb_bus *bus, eb_address address) {
    eb_observe(bus, address, Damaged, double_amount);
}

static void forward(Paused *event, eb_context *ctx) {
    (void)event;
    c_emit_damage(ctx->bus, ctx->address, 1);
}

void c_observe_forwarding(eb_bus *bus, eb_address address) {
    eb_observe(bus, address, Paused, forward);
}

eb_status c_emit_damage(eb_bus *bus, eb_address address, float amount) {
    return eb_emit(bus, address, Damaged, .amount = amount);
}

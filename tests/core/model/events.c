#include "player.h"

#include <eventbus/save.h>

#include <stdlib.h>

typedef Text Owning;
static bool copy_owning(void *to, const void *from);
static void drop_owning(void *event);
EB_ADOPT_OWNING(Owning, copy_owning, drop_owning, "model.Owning", (int, value));

int owned_copies;

static const char *text_of_length(int length) {
    static char text[LONGEST_TEXT + 1];
    return (char *)memset(text, 'x', LONGEST_TEXT) + LONGEST_TEXT - length;
}

static bool build_owning(Owning *to, int value, int length) {
    char *text = malloc((size_t)length + 1);
    if (text == NULL) {
        return false;
    }
    *to = (Owning){value, length, memcpy(text, text_of_length(length), (size_t)length + 1)};
    owned_copies++;
    return true;
}

// The source must outlast whatever the hook does to the bus.
static bool copy_owning(void *to, const void *from) {
    script_hook(HOOK_FREE);
    return build_owning(to, value_of(TYPE_OWNING, from), ((const Owning *)from)->length);
}

static void move_owning(void *to, void *from) {
    script_expect(copy_owning(to, from), "memory for a move");
}

static void drop_owning(void *event) {
    free((void *)((Owning *)event)->text);
    owned_copies--;
    script_hook(HOOK_FREE);
}

static void write_owning(void *user, const void *event, eb_saver *saver) {
    (void)user;
    eb_write_int(saver, value_of(TYPE_OWNING, event));
    eb_write_int(saver, ((const Owning *)event)->length);
}

static eb_status read_owning(void *user, void *event, eb_loader *loader) {
    (void)user;
    const int value = (int)eb_read_int(loader);
    return build_owning(event, value, (int)eb_read_int(loader)) ? EB_OK : EB_ERR_MEMORY;
}

const eb_type *type_for(model_type type) {
    static eb_type owning;
    static eb_type_cache cache;
    static const eb_type *const types[TYPE_COUNT] = {
        eb_type_of(Plain),          eb_type_of(Text),        &owning,
        eb_type_of(Aligned),        eb_type_of(eb_on_spawn), eb_type_of(eb_on_despawn),
        eb_type_of(eb_despawn_due),
    };
    if (owning.name == NULL) {
        owning = *eb_type_of(Owning);
        owning.move = move_owning;
        owning.cache = &cache;
    }
    return types[type];
}

void declare_types(eb_bus *bus) {
    for (model_type type = TYPE_PLAIN; type < TYPE_SPAWN; type++) {
        eb_declare(bus, type_for(type));
    }
    eb_set_codec(bus, type_for(TYPE_OWNING),
                 &(eb_codec){.write = write_owning, .read = read_owning});
}

void make_events(const model_op *op, instances *events) {
    const size_t size = type_for(op->type)->size;
    const int length = op->value % LONGEST_TEXT;
    *events = (instances){{0}};
    for (int i = 0; i < MODEL_CROWD; i++) {
        const Text event = {op->value + i, length, text_of_length(length)};
        memcpy(events->bytes + (size_t)i * size, &event, size < sizeof event ? size : sizeof event);
    }
}

int value_of(model_type type, const void *event) {
    script_expect((uintptr_t)event % type_for(type)->alignment == 0, "an aligned event");
    if (type == TYPE_TEXT || type == TYPE_OWNING) {
        const Text *text = event;
        script_expect(strspn(text->text, "x") == (size_t)text->length, "an intact string");
    }
    return *(const int *)event;
}

static void hear(void *event, eb_context *ctx) {
    registration *self = ctx->user;
    const model_type type = self->made.type;
    eb_context copy = *ctx;
    // One that catches up is called before its handle has been returned.
    self->observer = self->observer.id != 0 ? self->observer : eb_current_observer(ctx);
    value_of(type, event);
    // The bus's own events have no value, so the reference's is not compared.
    const model_stop stop = script_hear(self->made.serial, type, ctx->address, ctx->target,
                                        type < TYPE_SPAWN ? event : NULL);
    if (type == TYPE_DESPAWN) {
        script_expect(eb_despawn_get(event, 0) == &host, "the host's component");
    }
    value_of(type, event);
    script_expect(ctx->bus == host.bus && ctx->user == copy.user && ctx->address == copy.address &&
                      ctx->target == copy.target &&
                      eb_current_observer(ctx).id == self->observer.id &&
                      strcmp(eb_peek_event_type(ctx)->name, type_for(type)->name) == 0,
                  "a context that lasts for the call");
    if (stop == STOP_NOW) {
        eb_stop(&copy);
    } else if (stop == STOP_BUBBLING) {
        eb_stop_bubbling(ctx);
    }
}

#define TYPED_CALLBACK(Type)                                                                       \
    static void hear_##Type(Type *event, eb_context *ctx) { /* NOLINT(bugprone-macro-*) */         \
        hear(event, ctx);                                                                          \
    }
TYPED_CALLBACK(Plain)
TYPED_CALLBACK(Text)
TYPED_CALLBACK(Owning)
TYPED_CALLBACK(Aligned)
TYPED_CALLBACK(eb_on_spawn)
TYPED_CALLBACK(eb_on_despawn)

eb_callback callback_for(model_type type, model_flavour flavour) {
    static const eb_callback typed[TYPE_COUNT] = {
        (eb_callback)hear_Plain,   (eb_callback)hear_Text,        (eb_callback)hear_Owning,
        (eb_callback)hear_Aligned, (eb_callback)hear_eb_on_spawn, (eb_callback)hear_eb_on_despawn,
    };
    return flavour == FLAVOUR_TYPED ? typed[type] : (eb_callback)hear;
}

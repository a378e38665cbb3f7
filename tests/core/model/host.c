#include "player.h"

#include <eventbus/pending.h>
#include <eventbus/retained.h>

fixture host;

eb_bus *played_bus(void) {
    return host.bus;
}

void host_check_nothing_left(eb_address address) {
    if (!world_is_freed(address)) {
        return;
    }
    const bool calm = script_calm(true);
    script_expect(eb_is_dead(host.bus, address), "a freed entity to be dead");
    for (const registration *each = registrations; each != registrations + MODEL_STEPS; each++) {
        const model_op *made = &each->made;
        if (made->owner == address || (made->address == address && made->verb != DO_WATCH)) {
            script_expect(!eb_is_observing(host.bus, each->observer) &&
                              !eb_is_pending(host.bus, each->timer) &&
                              !eb_is_watching(host.bus, each->watcher),
                          "nothing at or owned by a freed entity");
        }
    }
    eb_pending_walk walk = eb_walk_pending(host.bus, address);
    script_expect(!eb_next_pending(&walk, &(eb_pending){0}), "no event for a freed entity");
    script_calm(calm);
}

// The hooks answer after they have played, as a host's would.
static eb_address parent_of(void *user, eb_address entity) {
    (void)user;
    script_hook(HOOK_BRIEF);
    return world_parent(entity);
}

static bool is_alive(void *user, eb_address entity) {
    (void)user;
    script_hook(HOOK_FREE);
    return world_is_alive(entity);
}

static void *get_component(void *user, eb_address entity, uint64_t component) {
    (void)entity, (void)component;
    script_hook(HOOK_FREE);
    return user;
}

static void free_entity(void *user, eb_address entity) {
    (void)user;
    script_free(entity);
    host_check_nothing_left(entity);
}

static void write_log(void *context, const eb_log_entry *entry) {
    (void)context, (void)entry;
    script_hook(HOOK_BRIEF);
}

static void on_event(void *state) {
    (void)state;
    script_hook(HOOK_FREE);
}

static void on_address(void *state, eb_address address) {
    (void)address;
    on_event(state);
}

static void on_clear(void *state, bool entities_only) {
    (void)entities_only;
    on_event(state);
}

static void on_forget(void *state, const char *name) {
    (void)name;
    on_event(state);
}

static eb_status on_update(void *state, double seconds) {
    (void)seconds;
    on_event(state);
    return EB_OK;
}

static void on_trace(void *state, const eb_trace *trace) {
    (void)state;
    script_expect(trace->type != NULL, "a type in every trace record");
    script_hook(HOOK_SEALED);
}

void host_toggle_tracer(void) {
    static const eb_layer tracer = {.trace = on_trace};
    if (eb_attached(host.bus, &tracer) != NULL) {
        eb_detach(host.bus, &tracer, &host);
    } else {
        eb_attach(host.bus, &tracer, &host);
    }
}

void host_open(model_setup setup) {
    static const eb_layer meddler = {.despawn = on_address,
                                     .drop_owned = on_address,
                                     .clear = on_clear,
                                     .forget = on_forget,
                                     .update = on_update,
                                     .close = on_event,
                                     .despawned = on_address,
                                     .recover = on_event,
                                     .trim = on_event};
    host = (fixture){0};
    host.bus = eb_bus_create(&(eb_bus_desc){.user = &host,
                                            .parent_of = parent_of,
                                            .is_alive = setup.judges ? is_alive : NULL,
                                            .get_component = get_component,
                                            .free_entity = setup.frees ? free_entity : NULL,
                                            .allocator = fixture_allocator(&host),
                                            .log = {write_log, NULL},
                                            .max_depth = setup.max_depth});
    eb_set_permanent(host.bus, setup.permanent, true);
    if (setup.layered) {
        eb_attach(host.bus, &meddler, &host);
    }
}

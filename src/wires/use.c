// The calls in flight of actions and conditions that have a `destroy` hook, which waits for them.
// They are kept off the stack, because a longjmp or an abandoned fiber takes the stack away.
#include "wires/runtime.h"

uint32_t eb_use_begin(eb_wires *wires, const void *registered, eb_observer caller) {
    const uint32_t number = eb_slots_take(eb_memory_of(wires->bus), &wires->uses);
    if (number == 0) {
        eb_wires_starved(wires, EB_WORLD);
        return 0;
    }
    eb_use *use = eb_slots_at(&wires->uses, number);
    use->registered = registered;
    use->caller = caller;
    use->destroy = NULL;
    return number;
}

void eb_use_end(eb_wires *wires, uint32_t number) {
    const eb_use *use = eb_slots_at(&wires->uses, number);
    const void *registered = use->registered;
    void (*destroy)(void *) = use->destroy;
    void *user = destroy != NULL ? use->user : NULL;
    eb_slots_give(&wires->uses, number);
    eb_use_retire(wires, registered, destroy, user);
}

void eb_use_retire(eb_wires *wires, const void *registered, void (*destroy)(void *), void *user) {
    if (destroy == NULL) {
        return;
    }
    for (uint32_t number = 1; number < wires->uses.end; number++) {
        eb_use *use = eb_slots_live(&wires->uses, number);
        if (use != NULL && use->registered == registered) {
            use->destroy = destroy;
            use->user = user;
            return;
        }
    }
    destroy(user);
}

// A call that was given up is noticed once its observer has no other call in flight.
void eb_uses_recover(eb_wires *wires, bool all) {
    for (uint32_t number = 1; number < wires->uses.end; number++) {
        const eb_use *use = eb_slots_live(&wires->uses, number);
        if (use != NULL && (all || use->destroy != NULL) &&
            eb_count_calls(wires->bus, use->caller) == 0) {
            eb_use_end(wires, number);
        }
    }
}

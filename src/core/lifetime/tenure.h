// A tenure is the lifetime of something that was registered, such as an observer or a timer: the
// entities that it is bound to, the calls that are still using it, and what to destroy after the
// last of them. It never moves.
#ifndef EB_CORE_LIFETIME_TENURE_H
#define EB_CORE_LIFETIME_TENURE_H

#include "core/lifetime/cleanup.h"

typedef enum eb_role {
    EB_OWNER,
    EB_TARGET, // Where it sends its event.
    EB_ROLES,
} eb_role;

// What has the tenure. `remove` unlinks it and calls eb_tenure_end(), and calls no user code.
typedef struct eb_holder {
    void (*remove)(eb_bus *bus, uint32_t number);
    uint32_t number;
} eb_holder;

typedef struct eb_tenure {
    eb_cleanup cleanup;
    struct {
        eb_address address; // EB_WORLD binds nothing.
        struct eb_tenure *before;
        struct eb_tenure *after;
    } rings[EB_ROLES];
    eb_holder holder;
    void (*destroy)(void *user);
    void *user;
    struct eb_parcel *parcel; // The holder's event, if it has one.
    uint32_t calls;
    bool ended;
} eb_tenure;

// A tenure that is bound and otherwise empty, or NULL.
eb_tenure *eb_tenure_begin(eb_bus *bus, eb_address owner, eb_address target, eb_holder holder);

// For a holder that is made after its tenure.
static inline void eb_tenure_hand_to(eb_tenure *tenure, eb_holder holder) {
    tenure->holder = holder;
}

// The first makes room to bind this many more addresses. The second, which needs that room, makes
// a tenure the newest that is bound to these two.
bool eb_tenures_reserve(eb_bus *bus, eb_role role, size_t more);
void eb_tenure_rebind(eb_bus *bus, eb_tenure *tenure, eb_address owner, eb_address target);

// The oldest in the ring of tenures that are bound to an address, or NULL.
const eb_tenure *eb_tenures_first(const eb_bus *bus, eb_role role, eb_address address);

// Hands it what it must destroy. Do this last, once the registration cannot fail.
static inline void eb_tenure_fill(eb_tenure *tenure, void (*destroy)(void *user), void *user,
                                  struct eb_parcel *parcel) {
    tenure->destroy = destroy;
    tenure->user = user;
    tenure->parcel = parcel;
}

// Unbinds it, and leaves its cleanup as soon as no call is using it. NULL is ignored.
void eb_tenure_end(eb_bus *bus, eb_tenure *tenure);

// Begin and end a call that keeps it from being destroyed. NULL is ignored.
static inline eb_tenure *eb_tenure_enter(eb_tenure *tenure) {
    if (tenure != NULL) {
        tenure->calls++;
    }
    return tenure;
}

void eb_tenure_leave(eb_bus *bus, eb_tenure *tenure);

void eb_tenures_init(eb_bus *bus);

// Removes the holders that are bound to an address in this role, or all that are bound to any
// address; with `entities_only`, to any that is not permanent.
void eb_tenures_drop(eb_bus *bus, eb_role role, eb_address address);
void eb_tenures_drop_all(eb_bus *bus, bool entities_only);

#endif

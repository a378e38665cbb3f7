// A tenure is the lifetime of an observer, a timer or a watcher: the entities that it is bound to,
// the calls that are still using it, and what to destroy after the last of them. It never moves.
#ifndef EB_CORE_TENURE_H
#define EB_CORE_TENURE_H

#include "core/cleanup.h"

typedef enum eb_role {
    EB_OWNER,
    EB_HOME, // Where it sends its event.
    EB_ROLES,
} eb_role;

typedef struct eb_tenure {
    eb_cleanup cleanup;
    struct {
        eb_address address; // EB_WORLD binds nothing.
        struct eb_tenure *before;
        struct eb_tenure *after;
    } bonds[EB_ROLES];
    // Unlinks holder `number` and calls eb_tenure_end(). It must call no user code.
    void (*remove)(eb_bus *bus, uint32_t number);
    void (*destroy)(void *user);
    void *user;
    struct eb_parcel *parcel; // The holder's event, if it has one.
    uint32_t number;
    uint32_t running;
    bool ended;
} eb_tenure;

// Checks that the bus takes a new registration at `address` for `owner`. A refusal is logged.
eb_status eb_admit(eb_bus *bus, const char *event, eb_address address, eb_address owner);

// A tenure that is bound and otherwise empty, or NULL. Set `destroy` last, once nothing can fail.
eb_tenure *eb_tenure_begin(eb_bus *bus, eb_address owner, eb_address home,
                           void (*remove)(eb_bus *bus, uint32_t number));

// Unbinds it, and dooms it as soon as no call is using it. NULL is ignored.
void eb_tenure_end(eb_bus *bus, eb_tenure *tenure);

// Ends a call that was counted in `running`. NULL is ignored.
void eb_tenure_leave(eb_bus *bus, eb_tenure *tenure);

void eb_bonds_init(eb_bus *bus);

// Removes the holders that are bound to an address in this role, or all that are bound at all.
void eb_bonds_drop(eb_bus *bus, eb_role role, eb_address address);
void eb_bonds_drop_all(eb_bus *bus);

#endif

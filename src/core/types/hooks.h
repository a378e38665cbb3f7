// Whose hooks store a type's events. Each module that declares a type has its own copy of them, and
// a plugin's go when it is unloaded, so a channel remembers them all. It prefers those of the
// module that made the bus, and then the first that were declared.
#ifndef EB_CORE_TYPES_HOOKS_H
#define EB_CORE_TYPES_HOOKS_H

#include "core/types/channel.h"

typedef struct eb_hooks {
    struct eb_hooks *next;
    const void *module;
    uint64_t serial;
    bool (*copy)(void *to, const void *from);
    void (*move)(void *to, void *from);
    void (*drop)(void *event);
    bool declared;
} eb_hooks;

// Notes the hooks of a descriptor that has the channel's layout. False if there is no memory.
bool eb_hooks_meet(eb_bus *bus, eb_channel *channel, const eb_type *type, bool declared);

// The descriptor whose hooks store an event that was sent with `type`, which has been met.
// `serial` gets what eb_hooks_replacing() needs to know of them.
const eb_type *eb_hooks_storing(const eb_bus *bus, const eb_channel *channel, const eb_type *type,
                                uint64_t *serial);

// The hooks to use in place of those that stored an event, which may be gone; or NULL.
const eb_hooks *eb_hooks_replacing(const eb_bus *bus, const eb_channel *channel, uint64_t serial);

// Gives the channel's copies of descriptors the hooks that it prefers, or none that work.
void eb_hooks_apply(const eb_bus *bus, eb_channel *channel);

// Forgets the hooks of one module, or of all. The first leaves the last module's, and says so.
bool eb_hooks_forget_module(eb_bus *bus, eb_channel *channel, const void *module);
void eb_hooks_forget(eb_bus *bus, eb_channel *channel);

#endif

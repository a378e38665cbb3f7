/// @file
/// Where a type's emitted events lie. eb_emit() leaves them on the emitter's stack, and the copies
/// that eb_emit_raw() makes of more than 256 bytes go in a pool that grows on demand. If the type
/// has memory or an allocator of yours, all its emitted events go there.
///
/// Changing a type's storage while one of its events is leased gives EB_ERR_BUSY. The choice
/// lasts until the type is forgotten or gets another layout.
#ifndef EVENTBUS_STORAGE_H
#define EVENTBUS_STORAGE_H

#include <eventbus/type.h>

EB_BEGIN_C

/// How to size a pool or an arena. Every member is optional.
typedef struct eb_storage_desc {
    size_t events; ///< Make room for this many leases now.
    /// Use this memory and no other. An emit that finds it full gives EB_ERR_MEMORY. It must
    /// outlive the storage.
    void *memory;
    size_t size; ///< The size of `memory`, in bytes.
} eb_storage_desc;

/// Gives the type a pool: single events, each reused as soon as its lease ends.
EB_API eb_status eb_use_pool(eb_bus *bus, const eb_type *type, const eb_storage_desc *desc);

/// Gives the type an arena: pages that never move, each reused once it has no lease.
EB_API eb_status eb_use_arena(eb_bus *bus, const eb_type *type, const eb_storage_desc *desc);

/// Leases each of the type's events from `allocator`, which is copied.
EB_API eb_status eb_use_allocator(eb_bus *bus, const eb_type *type, const eb_allocator *allocator);

/// Prepares the type for observers at this many addresses, with up to 63 different pairs of
/// callback and priority, and for its first emit.
EB_API eb_status eb_reserve_type(eb_bus *bus, const eb_type *type, size_t addresses);

EB_END_C

#endif

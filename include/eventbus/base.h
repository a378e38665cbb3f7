/// @file
/// Addresses, statuses and allocators: the words that every other header uses.
#ifndef EVENTBUS_BASE_H
#define EVENTBUS_BASE_H

#include <eventbus/detail/compiler.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

EB_BEGIN_C

/// A bus. It belongs to one thread at a time, and so does every call that takes one.
typedef struct eb_bus eb_bus;

/// Where an event happens: an entity id, a pointer, or any other integer that the host picks.
typedef uint64_t eb_address;

/// The address of events that concern no one entity.
#define EB_WORLD ((eb_address)0)

/// Observe here to hear a type at every address. Nothing can be sent to it.
#define EB_ANY ((eb_address)UINT64_MAX)

/// How a call went. Negative values are errors, and the bus's log has the cause.
typedef enum eb_status {
    EB_OK = 0,              ///< Done.
    EB_STOPPED = 1,         ///< An observer ended the delivery early.
    EB_DEFERRED = 2,        ///< Accepted. A call that is already in flight will finish it.
    EB_DEAD = 3,            ///< The entity has ended, so nothing was done.
    EB_ERR_ARGUMENT = -1,   ///< An argument is missing or makes no sense.
    EB_ERR_MEMORY = -2,     ///< An allocator had nothing to give.
    EB_ERR_LAYOUT = -3,     ///< The name is in use with other fields.
    EB_ERR_DUPLICATE = -4,  ///< The id or name is taken.
    EB_ERR_DEPTH = -5,      ///< Deliveries are nested as deep as the bus allows.
    EB_ERR_CYCLE = -6,      ///< An entity is its own ancestor.
    EB_ERR_BUSY = -7,       ///< Not while other work is in flight. Try again later.
    EB_ERR_FULL = -8,       ///< No room now. Try again later.
    EB_ERR_LIMIT = -9,      ///< Past a fixed limit, so trying again will not help.
    EB_ERR_NOT_FOUND = -10, ///< Nothing has that name or id.
    EB_ERR_FORMAT = -11,    ///< Data from a file or a peer is malformed.
    EB_ERR_IO = -12,        ///< The system refused a file or a socket.
    EB_ERR_CLOSED = -13,    ///< The bus or the connection is shutting down.
} eb_status;

/// The status's name, such as "EB_ERR_DEPTH". The text is static. Any thread.
EB_API const char *eb_status_name(eb_status status);

/// The strictest alignment that an event may have, and that an allocator is ever asked for.
#define EB_MAX_ALIGNMENT 64

/// A source of memory. From its hooks, the bus refuses every change but a post to an inbox. They
/// must return: the bus cannot recover from a longjmp or an exception out of one.
typedef struct eb_allocator {
    /// Returns `size` bytes at a multiple of `alignment`, or NULL.
    void *(*allocate)(void *context, size_t size, size_t alignment);
    /// Takes memory back, with the size and alignment that it was asked for with.
    void (*release)(void *context, void *memory, size_t size, size_t alignment);
    void *context; ///< Passed to both hooks.
} eb_allocator;

/// What an observer is told besides the event. It, and any copy of it, is valid until the observer
/// returns.
typedef struct eb_context {
    eb_bus *bus;        ///< The bus that delivers.
    void *user;         ///< The observer's `.user`.
    eb_address address; ///< Where the event is now. While it bubbles, this is the ancestor.
    eb_address target;  ///< Where the event was sent.
    struct eb_delivery *delivery; ///< For the library.
} eb_context;

EB_END_C

#endif

/// @file
/// A bus's state as text, for a person who is asking why something did not fire.
#ifndef EVENTBUS_DUMP_H
#define EVENTBUS_DUMP_H

#include <eventbus/trace.h>

EB_BEGIN_C

/// How many lines a list in the dump has, unless it is given another limit.
#define EB_DEFAULT_DUMP_LIMIT 100

/// What to show. Every member is optional.
typedef struct eb_dump_desc {
    const char *event; ///< Only what concerns the type of this name.
    /// Only what is at this entity. The observers of EB_ANY then stand among its own, as they run.
    eb_address entity;
    size_t limit; ///< The most lines in each list; the rest are counted. SIZE_MAX shows all.
} eb_dump_desc;

/// Writes the types, their observers in running order, the queue, the timers, the watchers and the
/// bytes held. While tracing is on, it adds the counts and the chain behind the last depth error.
/// `desc` may be NULL. The text is UTF-8, and its layout may change between versions.
///
/// An observer may call this, and no delivery notices. The output gets the whole text at once, and
/// may call the bus. Gives EB_ERR_IO if it refuses the bytes, and EB_ERR_MEMORY, with nothing
/// written, if there is no room for them.
EB_API eb_status eb_dump(eb_bus *bus, eb_output output, const eb_dump_desc *desc);

EB_END_C

#endif

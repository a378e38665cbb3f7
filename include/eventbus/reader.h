/// @file
/// Readers: a type's events as an array, for a system to loop over. An observer may call everything
/// here.
#ifndef EVENTBUS_READER_H
#define EVENTBUS_READER_H

#include <eventbus/event.h>

EB_BEGIN_C

/// How many unread events a reader holds, unless it is given another limit.
#define EB_DEFAULT_READER_LIMIT ((size_t)1 << 20)

/// Collects the events of one type, at every address, as their observers left them and in the order
/// in which their deliveries end. It leaves out those that eb_stop() stopped.
///
/// No clear or despawn affects it, so a target may be gone by the time that it is read. A load
/// drops what it has not read. So does eb_forget_type(), after which it collects again from its
/// next read.
typedef struct eb_reader eb_reader;

/// `eb_reader_create(bus, Type)` makes a reader of the events from now on, or gives NULL. If the
/// type has hooks, `copy` must be one of them.
#define eb_reader_create(bus, Type) eb_reader_create_raw(bus, eb_type_of(Type))

/// Frees a reader, before or after its bus is destroyed. NULL is ignored.
EB_API void eb_reader_destroy(eb_reader *reader);

/// `eb_read(reader, Type, &count, &targets)` gives the events that came since the last read, or
/// NULL for none, and the address that each was sent to. Both arrays, and the events' strings, last
/// until this reader's next read or the end of its bus. `targets` may be NULL.
#define eb_read(reader, Type, count, targets)                                                      \
    ((const Type *)eb_read_raw(reader, eb_type_of(Type), count, targets))

/// How many events the last read lacks, because the reader was full or memory ran out. The log is
/// told of the first one that is dropped after each read.
EB_API size_t eb_reader_dropped(const eb_reader *reader);

/// Sets how many unread events the reader holds. It drops those that come while it has so many.
EB_API void eb_reader_set_limit(eb_reader *reader, size_t events);

/// eb_reader_create() by descriptor.
EB_API eb_reader *eb_reader_create_raw(eb_bus *bus, const eb_type *type);

/// eb_read() by descriptor. Another type than the reader's is logged, and reads nothing.
EB_API const void *eb_read_raw(eb_reader *reader, const eb_type *type, size_t *count,
                               const eb_address **targets);

EB_END_C

#endif

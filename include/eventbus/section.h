/// @file
/// A layer's own part of a save, and the calls that write and read it.
///
/// Errors stick. After the first, writes do nothing and reads give zero, and the save or the load
/// fails with it. So a hook need check only where it would loop or allocate.
#ifndef EVENTBUS_SECTION_H
#define EVENTBUS_SECTION_H

#include <eventbus/value.h>

EB_BEGIN_C

/// Where a hook writes. It is valid until the hook returns.
typedef struct eb_saver eb_saver;

/// Where a hook reads. It is valid until the hook returns.
typedef struct eb_loader eb_loader;

/// How a layer saves and loads its state. Point eb_layer's `section` at one. Each hook gets the
/// layer's state, and none but `finish` may change the bus.
///
/// A load first has every layer `read`. Only if all succeed does it have them `commit`.
typedef struct eb_section {
    const char *name; ///< Finds the section again. Layers that share a name match in their order.
    uint32_t version; ///< Of what `write` writes. A load refuses a higher one.
    /// Writes the state. A section to which nothing is written is left out of the save.
    void (*write)(void *state, eb_saver *saver);
    /// Reads all of the section and sets it aside, with the memory that `commit` will need. It also
    /// runs if the save has no such section: eb_read_more() is then false from the start.
    eb_status (*read)(void *state, eb_loader *loader);
    /// Puts what was read in place of the state. It cannot fail, and calls no code of the host's.
    void (*commit)(void *state);
    /// Optional. Runs last, once after every `read`, even one that failed. It frees what was
    /// replaced if `loaded`, and else what was set aside. It may call the bus.
    void (*finish)(void *state, bool loaded);
} eb_section;

/// Writes a whole number, a count or a bool. A small one takes one byte.
EB_API void eb_write_uint(eb_saver *saver, uint64_t value);

/// Writes a whole number that may be negative.
EB_API void eb_write_int(eb_saver *saver, int64_t value);

/// Writes a float or a double, exactly.
EB_API void eb_write_number(eb_saver *saver, double value);

/// Writes an address, which a load may map.
EB_API void eb_write_address(eb_saver *saver, eb_address address);

/// Writes a string, or NULL.
EB_API void eb_write_string(eb_saver *saver, const char *text);

/// Writes bytes as they are, and their size.
EB_API void eb_write_bytes(eb_saver *saver, const void *bytes, size_t size);

/// Writes a value, and its kind.
EB_API void eb_write_value(eb_saver *saver, eb_value value);

/// Writes an event, or any struct that a descriptor describes, so that it loads after its fields
/// have changed. The bus need not know the type.
EB_API void eb_write_event(eb_saver *saver, const eb_type *type, const void *event);

/// Fails the save with an error, and logs the cause unless it has failed already.
EB_API void eb_write_fail(eb_saver *saver, eb_status status, const char *format, ...)
    EB_DETAIL_PRINTF(3, 4);

/// The version that the section, or the codec, had when it wrote. Zero if the save has no section.
EB_API uint32_t eb_read_version(const eb_loader *loader);

/// Whether there is more to read, and nothing has failed.
EB_API bool eb_read_more(const eb_loader *loader);

/// EB_OK, or the first error.
EB_API eb_status eb_read_status(const eb_loader *loader);

/// Reads what eb_write_uint() wrote. A number above `most` fails the load.
EB_API uint64_t eb_read_uint(eb_loader *loader, uint64_t most);

/// Reads what eb_write_uint() wrote, as the count of the items that follow. One that is above the
/// number of bytes left fails the load, so it is safe to allocate by.
EB_API size_t eb_read_count(eb_loader *loader);

/// Reads what eb_write_int() wrote.
EB_API int64_t eb_read_int(eb_loader *loader);

/// Reads what eb_write_number() wrote. It may be infinite, or not a number.
EB_API double eb_read_number(eb_loader *loader);

/// Reads what eb_write_address() wrote, and maps it.
EB_API eb_address eb_read_address(eb_loader *loader);

/// Reads what eb_write_string() wrote. As all that is read, it lives until the load returns.
EB_API const char *eb_read_string(eb_loader *loader);

/// Reads what eb_write_bytes() wrote. The bytes are not aligned.
EB_API const void *eb_read_bytes(eb_loader *loader, size_t *size);

/// Reads what eb_write_value() wrote.
EB_API eb_value eb_read_value(eb_loader *loader);

/// Reads what eb_write_event() wrote into `event`, and says whether it could. Fields go by name. If
/// the type has a codec, the caller owns the event.
EB_API bool eb_read_event(eb_loader *loader, const eb_type *type, void *event);

/// Fails the load with an error, and logs the cause unless it has failed already. Gives the load's
/// first error.
EB_API eb_status eb_read_fail(eb_loader *loader, eb_status status, const char *format, ...)
    EB_DETAIL_PRINTF(3, 4);

EB_END_C

#endif

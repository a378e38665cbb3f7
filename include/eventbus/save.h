/// @file
/// Saving a bus's data, and loading it again: in this process or another, on any platform.
#ifndef EVENTBUS_SAVE_H
#define EVENTBUS_SAVE_H

#include <eventbus/section.h>
#include <eventbus/trace.h>

EB_BEGIN_C

/// Bytes in memory. Start it at zero. To use it again without allocating, set `size` to zero.
typedef struct eb_buffer {
    char *bytes;
    size_t size;
    size_t capacity;
} eb_buffer;

/// An output that appends to `buffer`, which grows with the C library's memory. Any thread.
EB_API eb_output eb_buffer_output(eb_buffer *buffer);

/// Frees the bytes, and leaves the buffer empty. Any thread.
EB_API void eb_buffer_free(eb_buffer *buffer);

/// The options of eb_save(). Every one is optional.
typedef struct eb_save_desc {
    /// The names of types to leave out of this save, as eb_set_transient() does for all saves.
    const char *const *transient;
    size_t transient_count;
    void *reserved[4]; ///< Leave it zero. Later versions grow into it.
} eb_save_desc;

/// Writes the clocks, the timers, the queue, the retained events and each layer's section. `desc`
/// may be NULL. An observer may call this; the event that it is hearing is not in the save.
///
/// The output gets the whole save in one call, or nothing, and must not call the bus. An event that
/// cannot be saved gives EB_ERR_ARGUMENT, and the log names its type and field.
EB_API eb_status eb_save(eb_bus *bus, eb_output output, const eb_save_desc *desc);

/// The options of eb_load(). Every one is optional.
typedef struct eb_load_desc {
    /// Gives the address that an entity of the save has now. It is asked about targets, owners and
    /// `eb_address` fields, but never about EB_WORLD or EB_ANY. It must not call the bus.
    eb_address (*map)(void *user, eb_address saved);
    void *user; ///< Passed to `map`.
    /// Leave out, with a warning, the types and the sections that this bus does not know.
    bool skip_unknown;
    void *reserved[4]; ///< Leave it zero. Later versions grow into it.
} eb_load_desc;

/// Replaces the bus's data with a save's. Observers and watchers stay. `desc` may be NULL, and the
/// bytes are not needed afterwards. A load that fails changes nothing.
///
/// | Status           | Cause                                                      |
/// | ---------------- | ---------------------------------------------------------- |
/// | EB_ERR_FORMAT    | The bytes are cut short, damaged, too new, or not a save.  |
/// | EB_ERR_NOT_FOUND | The bus does not know a type or a section. See eb_declare. |
/// | EB_ERR_LAYOUT    | A saved value does not fit the kind that its field has now. |
/// | EB_ERR_BUSY      | An observer or a hook made the call.                       |
EB_API eb_status eb_load(eb_bus *bus, const void *bytes, size_t size, const eb_load_desc *desc);

/// How to save a type that its fields do not describe: one that owns memory or holds a pointer.
/// The hooks must not change the bus.
typedef struct eb_codec {
    /// Writes all that `read` needs.
    void (*write)(void *user, const void *event, eb_saver *saver);
    /// Builds an event in `event`, which holds the bytes of the type's defaults. After EB_OK the
    /// bus owns it, and will call the type's `drop`. After an error it must own nothing.
    eb_status (*read)(void *user, void *event, eb_loader *loader);
    void *user;       ///< Passed to both hooks.
    uint32_t version; ///< Of what `write` writes. `read` gets it from eb_read_version().
} eb_codec;

/// Declares a type, and has it saved through `codec`, which is copied, until the type is forgotten.
/// NULL goes back to saving its fields.
EB_API eb_status eb_set_codec(eb_bus *bus, const eb_type *type, const eb_codec *codec);

/// Says that a type is no part of the game's state, as a sound is not. Saves leave its events out,
/// and so does the hash of a frame. A load still drops those that wait.
EB_API eb_status eb_set_transient(eb_bus *bus, const char *name, bool transient);

EB_END_C

#endif

/// @file
/// Type descriptors: how the bus, tools and bindings see an event type.
#ifndef EVENTBUS_TYPE_H
#define EVENTBUS_TYPE_H

#include <eventbus/base.h>

EB_BEGIN_C

/// The most fields that a descriptor may list.
#define EB_MAX_FIELDS 256

/// The size of the largest event, in bytes. Its strings count when it is stored.
#define EB_MAX_EVENT_SIZE ((size_t)1 << 28)

/// The value of an EB_KIND_VEC3.
typedef struct eb_vec3 {
    float x, y, z;
} eb_vec3;

/// The value of an EB_KIND_COLOR. Its range and its colour space are up to the host.
typedef struct eb_color {
    float r, g, b;
} eb_color;

/// What a field, a value, a table's column or an action's parameter holds. Saves and the network
/// store these numbers, so they never change.
typedef enum eb_kind { // NOLINT(cert-int09-c,readability-enum-initial-value): it has aliases.
    EB_KIND_BYTES,     ///< Anything that has no kind of its own: a struct, a pointer, a union.
    EB_KIND_BOOL,
    EB_KIND_I8,
    EB_KIND_I16,
    EB_KIND_I32,
    EB_KIND_I64,
    EB_KIND_U8,
    EB_KIND_U16,
    EB_KIND_U32,
    EB_KIND_U64,
    EB_KIND_F32,
    EB_KIND_F64,
    EB_KIND_STRING, ///< `const char *` or `char *`, copied whenever the event is stored.
    EB_KIND_ENTITY, ///< A field that is spelled `eb_address`. It has the layout of a U64.
    EB_KIND_VEC3,   ///< eb_vec3
    EB_KIND_COLOR,  ///< eb_color
    EB_KIND_ANY,    ///< A parameter that takes any scalar, or a script's value that C cannot read.
    EB_KIND_ENUM,   ///< A parameter that takes one of a list of strings.
    EB_KIND_ASSET,  ///< A parameter that names an asset.

    EB_VALUE_NONE = EB_KIND_BYTES,    ///< An eb_value that holds nothing.
    EB_VALUE_BOOL = EB_KIND_BOOL,     ///< Its `boolean` is set.
    EB_VALUE_INT = EB_KIND_I64,       ///< Its `integer` is set.
    EB_VALUE_UINT = EB_KIND_U64,      ///< Its `natural` is set.
    EB_VALUE_NUMBER = EB_KIND_F64,    ///< Its `number` is set.
    EB_VALUE_STRING = EB_KIND_STRING, ///< Its `string` is set.
} eb_kind;

/// One member of an event's struct.
typedef struct eb_field {
    const char *name;
    eb_kind kind;
    size_t offset;
    size_t size;
} eb_field;

/// A typed callback with its type erased. It is only ever called after a cast back.
typedef void (*eb_callback)(void);

/// Casts `callback` back to its real type and calls it.
typedef void (*eb_invoker)(eb_callback callback, void *event, eb_context *ctx);

/// Where a descriptor remembers its identity. Start it at zero and leave it to the library.
typedef struct eb_type_cache {
    EB_DETAIL_ALIGNAS(8) volatile uint64_t key; ///< A hash of the name and the layout.
    volatile uint32_t tag;                      ///< A hash of the spelling.
} eb_type_cache;

/// Describes an event type. EB_EVENT writes one; a binding fills one in and calls eb_declare().
///
/// The hooks apply to events that are stored: queued, timed or posted. A type that has any hook
/// manages all its members itself, so the bus does not copy its strings.
typedef struct eb_type {
    const char *name; ///< The type's identity.
    size_t size;
    size_t alignment;
    const eb_field *fields;
    size_t field_count;
    const void *defaults; ///< An instance that holds the defaults, or NULL for zeros.
    /// Builds `to` as a copy of `from`; false means out of memory. With `drop` alone, the bus
    /// copies the bytes and takes over what they own, but only if the call succeeds.
    bool (*copy)(void *to, const void *from);
    /// Builds `to` from `from`, which is still dropped later. For types that memcpy cannot move.
    void (*move)(void *to, void *from);
    /// Releases a stored event. It runs once, whether or not the event was delivered.
    void (*drop)(void *event);
    const char *spelling; ///< The struct's name in source code, if it has typed callbacks.
    eb_invoker invoke;    ///< Calls those callbacks.
    eb_type_cache *cache; ///< Optional. Without it, every call checks and hashes the descriptor.
    /// The name of the first field that is a pointer and no string, or NULL. It cannot be saved.
    const char *pointer_field;
    /// Tells types apart whose fields do not show all of their layout, as a C++ class's do not. Two
    /// descriptors match only if this is the same text, or NULL in both.
    const char *signature;
    const void *module;   ///< Where the hooks are. The macros set it; otherwise leave it NULL.
    const void *reserved; ///< Leave it zero. Later versions grow into it.
} eb_type;

/// Makes a type known by name, for scripts and data. C code needs no declaration to use a type.
///
/// Returns the bus's own copy, which lives as long as the bus, or NULL on an error. From now on
/// the bus stores this type through one module's hooks, whichever sends the event: the host's if it
/// has seen them, and else the first that were declared.
EB_API const eb_type *eb_declare(eb_bus *bus, const eb_type *type);

/// The bus's copy of the type that has this name now, or NULL. It lives as long as the bus.
EB_API const eb_type *eb_find_type(const eb_bus *bus, const char *name);

/// Forgets a type: its typed observers, its storage, and all that is queued, timed or posted of
/// it. Observers of the bare name stay. An observer may call this.
///
/// Returns EB_DEFERRED while an event of the type is being delivered. Keep the type's code loaded
/// until that delivery ends.
EB_API eb_status eb_forget_type(eb_bus *bus, const char *name);

/// The field that has this name, or NULL. Any thread.
EB_API const eb_field *eb_find_field(const eb_type *type, const char *name);

/// Fills `event` with the type's defaults. Any thread.
EB_API void eb_make_raw(const eb_type *type, void *event);

/// The kind's name, such as "f32". The text is static. Any thread.
EB_API const char *eb_kind_name(eb_kind kind);

EB_END_C

#endif

/// @file
/// Declaring event types in a header.
#ifndef EVENTBUS_EVENT_H
#define EVENTBUS_EVENT_H

#include <eventbus/detail/macros.h>

/// `EB_EVENT(Type, "name", (type, field), (type, field, default), ...)` declares a struct and its
/// descriptor, at file scope, with up to 16 fields. A default is a constant, or constants in
/// braces. The name is the identity: every module that uses it means the same type.
#define EB_EVENT(Type, ...) EB_DETAIL_IF_SOUND(EB_DETAIL_EVENT, Type, (), __VA_ARGS__)

/// `EB_ADOPT(Type, "name", (type, member), ...)` makes an event of a struct typedef that exists
/// already. List the members that emits may set, that tools may see, and that are strings to
/// copy. The others travel as plain bytes.
#define EB_ADOPT(Type, ...) EB_ADOPT_OWNING(Type, NULL, NULL, __VA_ARGS__)

/// `EB_ADOPT_OWNING(Type, copy, drop, "name", (type, member), ...)` is EB_ADOPT for a struct that
/// owns something. The hooks are those of eb_type, and either may be NULL.
#define EB_ADOPT_OWNING(Type, copy, drop, ...)                                                     \
    EB_DETAIL_IF_SOUND(EB_DETAIL_ADOPT, Type, (copy, drop, ), __VA_ARGS__)

/// The `const eb_type *` of a declared type, for the functions that take a descriptor.
#define eb_type_of(Type) (&eb_type_##Type)

/// `eb_make(Type, fields...)` is an instance. Give fields by position or as `.name = value`; the
/// rest get their defaults. Every macro that takes `fields...` reads them this way. Any thread.
#define eb_make(...) EB_DETAIL_MAKE(__VA_ARGS__, )

#endif

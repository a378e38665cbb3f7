/// @file
/// Any C++ type that can be moved or copied, as an event.
#ifndef EVENTBUS_EVENT_HPP
#define EVENTBUS_EVENT_HPP

#include <eventbus/detail/types.hpp>

/// `EB_CPP_EVENT(Type, "name", (type, member), ...)` makes an event of a C++ type that can be
/// moved or copied. Write it at file scope or in the type's namespace. The members are optional:
/// list those that scripts and tools may see, and the `const char *` ones that a trivially copyable
/// type needs copied. An EB_EVENT or EB_ADOPT type is an event in C++ already.
#define EB_CPP_EVENT(Type, ...) EB_DETAIL_CPP_EVENT(Type, __VA_ARGS__)

/// The C++ API.
namespace eb {

/// The descriptor of an event type, for the C functions that take one. Any thread.
template <class T>
const eb_type *type_of() noexcept {
    return detail::describe_copying<T>();
}

} // namespace eb

#endif

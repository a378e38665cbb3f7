// The copy hook of a C++ event. None of this is API.
//
// A struct that holds a vector of unique_ptr claims to be copyable, and copying it does not
// compile. So a descriptor's hook refuses until some call has a reason to compile the copy, and
// the calls that can do without one first look into the type.
#ifndef EVENTBUS_DETAIL_COPYING_HPP
#define EVENTBUS_DETAIL_COPYING_HPP

#include <eventbus/detail/signature.hpp>

#include <atomic>
#include <cstdlib>
#include <initializer_list>
#include <new>
#include <type_traits>
#include <utility>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define EB_DETAIL_EXCEPTIONS 1
#endif

// Each module has its own. GCC never unloads a plugin that exports an inline variable.
#if defined(EB_DETAIL_GNU) && !defined(_WIN32)
#define EB_DETAIL_PER_MODULE __attribute__((visibility("hidden")))
#else
#define EB_DETAIL_PER_MODULE
#endif

namespace eb::detail {

template <class T>
class EB_DETAIL_PER_MODULE CopyHook {
public:
    static bool call(void *to, const void *from) noexcept {
        const Function function = enabled.load(std::memory_order_relaxed);
        return function != nullptr && function(to, from);
    }

    static void enable() noexcept {
        if (enabled.load(std::memory_order_relaxed) == nullptr) {
            enabled.store(copy, std::memory_order_relaxed);
        }
    }

private:
    using Function = bool (*)(void *, const void *);

    static bool copy(void *to, const void *from) noexcept {
#ifdef EB_DETAIL_EXCEPTIONS
        try {
            ::new (to) T(*static_cast<const T *>(from));
        } catch (...) {
            return false;
        }
#else
        ::new (to) T(*static_cast<const T *>(from));
#endif
        return true;
    }

    static inline std::atomic<Function> enabled{nullptr};
};

// Whether a copy compiles: unless a part is found that forbids it, or only if all parts are seen to
// allow it. The members of a class that has constructors cannot be seen.
enum class Copies { maybe, surely };

// `Outer` are the types that are being looked into, which a tree's node meets again.
template <Copies least, class T, class... Outer>
constexpr bool copies() noexcept;

// Initialises any member of an aggregate.
struct AnyMember {
    template <class Member>
    operator Member() const {
        std::abort(); // It is never called, but a constexpr constructor may need it defined.
    }
};

// Initialises only a member that copies.
template <Copies least, class... Outer>
struct CopyingMember {
    template <class Member, std::enable_if_t<copies<least, Member, Outer...>(), int> = 0>
    operator Member() const {
        std::abort();
    }
    template <class Member, std::enable_if_t<!copies<least, Member, Outer...>(), int> = 0>
    operator Member() const = delete;
};

template <class Member, size_t>
using Repeated = Member;

#if defined(EB_DETAIL_GNU)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#endif

// Whether `T{...}` takes so many of `Member`.
template <class T, class Member, size_t... i>
auto takes(std::index_sequence<i...>) -> decltype(T{Repeated<Member, i>{}...}, std::true_type{});
template <class T, class Member>
std::false_type takes(...);

// Whether it has a further member, which AnyMember does not suit.
template <class T, size_t... i>
auto takes_more(std::index_sequence<i...>)
    -> decltype(T{Repeated<AnyMember, i>{}..., {}}, std::true_type{});
template <class T>
std::false_type takes_more(...);

#if defined(EB_DETAIL_GNU)
#pragma GCC diagnostic pop
#endif

template <class T, class Member, size_t count>
constexpr bool has_members = decltype(takes<T, Member>(std::make_index_sequence<count>{}))::value;

// Counts an aggregate's members, as far as it can, and then tries to copy them.
template <Copies least, class T, size_t count, class... Outer>
constexpr bool members_copy() noexcept {
    if constexpr (count > 32 && !has_members<T, AnyMember, count>) {
        return least == Copies::maybe;
    } else if constexpr (count <= 32 && (!has_members<T, AnyMember, count> ||
                                         has_members<T, AnyMember, count + 1>)) {
        return members_copy<least, T, count + 1, Outer...>();
    } else if constexpr (least == Copies::surely &&
                         (has_members<T, AnyMember, count + 1> ||
                          decltype(takes_more<T>(std::make_index_sequence<count>{}))::value)) {
        return false;
    } else {
        return has_members<T, CopyingMember<least, T, Outer...>, count>;
    }
}

// A standard container copies if its template's arguments do.
template <class T>
struct Arguments;

template <template <class...> class Template, class... Types>
struct Arguments<Template<Types...>> {
    template <Copies least, class... Outer>
    static constexpr bool copy = (copies<least, std::remove_cv_t<Types>, Outer...>() && ...);
};

// Standard classes are known by name, so that no header is included for their sake.
constexpr bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
    name = name.substr(0, name.find('<'));
    for (const std::string_view each : names) {
        if (name.substr(name.rfind(' ') + 1, 5) == "std::" &&
            name.substr(name.rfind(':') + 1) == each) {
            return true;
        }
    }
    return false;
}

// NOLINTBEGIN(bugprone-branch-clone): a type that one test settles may not compile in the next.
template <Copies least, class T, class... Outer>
constexpr bool copies() noexcept {
    if constexpr ((std::is_same_v<T, Outer> || ...) ||
                  is_among(spelling_of<T>(), {"basic_string", "allocator", "shared_ptr", "weak_ptr",
                                              "function", "any", "path"})) {
        return true;
    } else if constexpr (!std::is_copy_constructible_v<T>) {
        return false;
    } else if constexpr (std::is_trivially_copy_constructible_v<T>) {
        return true;
    } else if constexpr (std::is_aggregate_v<T>) {
        return members_copy<least, T, 0, Outer...>();
    } else if constexpr (is_among(spelling_of<T>(),
                                  {"vector", "deque", "list", "forward_list", "map", "multimap",
                                   "set", "multiset", "unordered_map", "unordered_multimap",
                                   "unordered_set", "unordered_multiset", "queue", "priority_queue",
                                   "stack", "pair", "tuple", "optional", "variant"})) {
        return Arguments<T>::template copy<least, T, Outer...>;
    } else {
        return least == Copies::maybe;
    }
}
// NOLINTEND(bugprone-branch-clone)

} // namespace eb::detail

#endif

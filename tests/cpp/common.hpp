// What the C++ suites share.
#ifndef TESTS_CPP_COMMON_HPP
#define TESTS_CPP_COMMON_HPP

#include <eventbus/eventbus.hpp>

#include <memory>
#include <string>
#include <vector>

#include "events.h"

// Last, because cmocka's macros have names that the standard library uses.
#include <support/fixture.h>

// cmocka casts a condition to an integer, which an explicit operator bool does not allow.
#undef assert_true
#undef assert_false
#define assert_true(...) _assert_true(!!(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define assert_false(...) assert_true(!(__VA_ARGS__))

struct Chat {
    std::string text;
};
EB_CPP_EVENT(Chat, "game.Chat");

// Too long for a string to keep inside itself.
constexpr const char *long_text = "a line of chat that has to live on the heap";

inline fixture *fixture_of(void **state) {
    return static_cast<fixture *>(*state);
}

inline eb::Bus bus_of(void **state) {
    return eb::Bus(fixture_of(state)->bus);
}

#endif

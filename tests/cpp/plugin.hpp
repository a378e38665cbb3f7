// What the test's plugin shares with its host.
#ifndef TESTS_CPP_PLUGIN_HPP
#define TESTS_CPP_PLUGIN_HPP

#include <eventbus/eventbus.hpp>

#include <string>
#include <vector>

namespace quest {

template <class Reward>
struct Offer {
    std::string title;
    std::vector<Reward> rewards;
};

} // namespace quest

EB_CPP_EVENT(quest::Offer<long>, "test.Offer");

constexpr eb_address plugin_owner = 99;

#endif

// An engine's usual patterns: scripts that listen, animation events and the app's lifecycle.
#include <eventbus/platform.h>

#include "common.hpp"

namespace {

struct ScoreChanged {
    int points = 0;
};
EB_CPP_EVENT(ScoreChanged, "game.ScoreChanged");

class ScoreLabel {
public:
    void start(eb::Bus &bus) {
        sub_ = bus.on<ScoreChanged>([this](const ScoreChanged &score) { shown = score.points; });
    }

    int shown = 0;

private:
    eb::Subscription sub_;
};

void a_script_hears_for_as_long_as_it_lives(void **state) {
    eb::Bus bus = bus_of(state);
    auto label = std::make_unique<ScoreLabel>();
    label->start(bus);
    bus.emit(ScoreChanged{30});
    assert_int_equal(label->shown, 30);
    label.reset();
    assert_false(bus.has_observers<ScoreChanged>());
}

void the_queue_holds_a_value_until_the_dispatch_or_a_clear(void **state) {
    eb::Bus bus = bus_of(state);
    ScoreLabel label;
    label.start(bus);
    ScoreChanged score;
    score.points = 75;
    bus.enqueue(score);
    score.points = 0;
    assert_int_equal(label.shown, 0);
    bus.dispatch_queued();
    assert_int_equal(label.shown, 75);
    bus.enqueue(score);
    bus.clear();
    label.start(bus);
    bus.dispatch_queued();
    assert_int_equal(label.shown, 75);
}

struct Keyframe {
    std::string clip, marker;
};
EB_CPP_EVENT(Keyframe, "anim.Keyframe");

void an_animation_is_heard_for_one_entity_or_for_all(void **state) {
    eb::Bus bus = bus_of(state);
    std::string all;
    std::string own;
    const auto sounds = bus.on<Keyframe>(EB_ANY, [&](const Keyframe &key) { all += key.marker; });
    const auto hero = bus.on<Keyframe>(7, [&](const Keyframe &key) { own += key.clip; });
    bus.enqueue(7, Keyframe{"walk", "step "});
    bus.enqueue(8, Keyframe{"slam", "thud"});
    bus.update(1.0 / 60);
    assert_string_equal(all.c_str(), "step thud");
    assert_string_equal(own.c_str(), "walk");
}

void a_cache_goes_when_memory_is_low(void **state) {
    eb::Bus bus = bus_of(state);
    std::vector<int> cache(100);
    const auto sub = bus.on<eb_on_low_memory>([&] { cache.clear(); });
    bus.emit(eb_on_suspended{});
    bus.emit(eb_on_resumed{});
    assert_int_equal(cache.size(), 100);
    bus.emit(eb_on_low_memory{});
    assert_true(cache.empty());
}

} // namespace

int run_recipes_tests() {
    const CMUnitTest tests[] = {
        fixture_test(a_script_hears_for_as_long_as_it_lives),
        fixture_test(the_queue_holds_a_value_until_the_dispatch_or_a_clear),
        fixture_test(an_animation_is_heard_for_one_entity_or_for_all),
        fixture_test(a_cache_goes_when_memory_is_low),
    };
    return cmocka_run_group_tests_name("recipes", tests, nullptr, nullptr);
}

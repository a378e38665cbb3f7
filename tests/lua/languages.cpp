// C, C++ and Lua on one bus.
#include <stdexcept>

#include "common.hpp"
#include "from_c.h"
#include "state.h"

namespace {

struct Shout {
    std::string text;
    int volume;
};
EB_CPP_EVENT(Shout, "game.Shout", (int, volume));

// At address 7, C doubles the amount, Lua adds one, and C++ writes down the result.
class Stage {
public:
    explicit Stage(void **state) : bus(bus_of(state)), L(new_state_on(bus.get())) {
        c_observe_doubling(bus.get(), 7);
        run(L, "bus:observe(7, 'game.Damaged', function(event)\n"
               "    assert(event.amount ~= 26, 'unlucky')\n"
               "    event.amount, event.source = event.amount + 1, event.source .. '+lua'\n"
               "end)");
        recorder_ = bus.on<Damaged>(7, [this](const Damaged &event) {
            if (event.amount < 0) {
                throw std::domain_error("negative damage");
            }
            heard += std::to_string(static_cast<int>(event.amount)) + event.source + ' ';
        });
    }
    Stage(const Stage &) = delete;
    ~Stage() { lua_close(L); }

    void all_three_hear_all_three() {
        heard.clear();
        c_emit_damage(bus.get(), 7, 1);
        bus.emit(7, Damaged{2, "cpp"});
        run(L, "bus:emit(7, 'game.Damaged', { amount = 3, source = 'script' })\n"
               "bus:enqueue(7, 'game.Damaged', { amount = 4 })");
        bus.update(0);
        assert_string_equal(heard.c_str(), "3unknown+lua 5cpp+lua 7script+lua 9unknown+lua ");
        assert_int_equal(eb_bus_stats(bus.get()).in_flight, 0);
    }

    bool emit_throws(eb_address address, float amount) {
        try {
            bus.emit(address, Damaged{amount});
        } catch (const std::domain_error &) {
            return true;
        }
        return false;
    }

    eb::Bus bus;
    lua_State *L;
    std::string heard;

private:
    eb::Subscription recorder_;
};

void each_failure_reaches_its_own_language_or_the_log(void **state) {
    fixture *log = fixture_of(state);
    Stage stage(state);
    stage.all_three_hear_all_three();

    assert_true(stage.emit_throws(7, -1));
    run(stage.L, "check.raises('unlucky', bus.emit, bus, 7, 'game.Damaged', { amount = 13 })");
    assert_int_equal(log->logged, 0);

    assert_int_equal(stage.bus.emit(7, Damaged{13}), EB_STOPPED);
    assert_logged(log, "unlucky");
    run(stage.L, "check.equal(bus:emit(7, 'game.Damaged', { amount = -1 }), true)");
    assert_logged(log, "C++ exception: negative damage");
    assert_int_equal(c_emit_damage(stage.bus.get(), 7, 13), EB_STOPPED);
    assert_int_equal(c_emit_damage(stage.bus.get(), 7, -1), EB_STOPPED);
    assert_int_equal(log->logged, 4);
    stage.all_three_hear_all_three();
}

void no_failure_crosses_another_languages_frames(void **state) {
    Stage stage(state);
    run(stage.L, "bus:observe(8, 'game.Damaged', function(event)\n"
                 "    stopped = bus:emit(7, 'game.Damaged', event)\n"
                 "end)");
    assert_false(stage.emit_throws(8, -1));
    stage.bus.observe<Damaged>(9, [&](const Damaged &event) { stage.bus.emit(7, event); });
    run(stage.L, "assert(stopped) assert(not bus:emit(9, 'game.Damaged', { amount = 13 }))");
    assert_int_equal(fixture_of(state)->logged, 2);
    stage.all_three_hear_all_three();
}

void a_script_sees_the_listed_members_of_a_cpp_type(void **state) {
    Stage stage(state);
    run(stage.L, "bus:observe(7, 'game.Shout', function(shout) shout.volume = 11 end)");
    Shout shout{long_text, 1};
    stage.bus.deliver(7, shout);
    assert_int_equal(shout.volume, 11);
    run(stage.L, "check.raises('owns memory', bus.emit, bus, 7, 'game.Shout')");
}

} // namespace

int run_fiber_tests();

int main() {
    const CMUnitTest tests[] = {
        fixture_test(each_failure_reaches_its_own_language_or_the_log),
        fixture_test(no_failure_crosses_another_languages_frames),
        fixture_test(a_script_sees_the_listed_members_of_a_cpp_type),
    };
    return cmocka_run_group_tests_name("languages", tests, nullptr, nullptr) + run_fiber_tests();
}

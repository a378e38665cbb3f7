// Callables as actions and conditions, and events by name.
#include <eventbus/wires.hpp>

#include <functional>
#include <stdexcept>

#include "common.hpp"

namespace {

constexpr eb_address chest = 3;
constexpr eb_address hero = 4;

template <class Call>
std::string thrown_by(Call call) {
    try {
        call();
    } catch (const std::exception &exception) {
        return exception.what();
    }
    return "";
}

void a_row_runs_a_lambda_with_its_parameters(void **state) {
    eb::Bus bus = bus_of(state);
    eb_wires_desc desc{};
    desc.name_of = [](void *, eb_address entity) { return entity == hero ? "Hero" : "Chest"; };
    eb::Wires wires(bus, desc);
    std::string got;
    const auto award = eb::Action("game.award").param("kind").required("amount", EB_PARAM_NUMBER);
    assert_int_equal(wires.action(award,
                                  [&, count = std::make_unique<int>()](eb::Call call) {
                                      assert_true(call.entity() == hero && call.source() == chest);
                                      got += call.param(0).string_or("nothing");
                                      got += std::to_string(*count +=
                                                            static_cast<int>(call.param(1).number));
                                  }),
                     EB_OK);
    wires.track(hero);
    wires.add(chest, eb::Wire("click", "game.award").target("Hero").arg("coin:15").once());
    wires.add(chest, eb::Wire("click", "game.award").target("Hero").param("amount", 1));
    wires.add(chest, eb::Wire("click", "game.award").target("Hero").arg("gem:1").disabled());
    assert_int_equal(wires.find(chest, "Hero"), hero);
    wires.play();
    eb::emit_ui(bus, chest, eb_on_click{});
    eb::emit_ui(bus, chest, eb_on_click{});
    assert_string_equal(got.c_str(), "coin15nothing16nothing17");
    assert_int_equal(wires.remove(chest, 0), EB_OK);
    assert_int_equal(wires.count(chest), 2);
}

struct Door {
    int opened = 0;
    void open() { opened++; }
};

void a_guard_reads_the_event_and_the_blackboard(void **state) {
    eb::Bus bus = bus_of(state);
    eb::Wires wires(bus);
    Door door;
    wires.action("door.open", eb::bind<&Door::open>(&door));
    wires.condition("door.unlocked", [](eb::Call call) {
        assert_null(call.event<eb_on_trigger_exit>());
        return call.event<eb_on_trigger_enter>()->other == hero &&
               call.value("is_sensor").boolean && call.blackboard().get("keys").number_or(0) > 1;
    });
    wires.add(chest, eb::Wire("trigger_enter", "door.open").guard("door.unlocked"));
    wires.play();
    eb::emit_trigger_enter(bus, chest, hero);
    wires.blackboard(chest).set("keys", 2);
    eb::emit_trigger_enter(bus, chest, 9);
    assert_int_equal(door.opened, 0);
    eb::emit_trigger_enter(bus, chest, hero);
    assert_int_equal(door.opened, 1);
}

void a_name_carries_values_of_every_kind(void **state) {
    eb::Bus bus = bus_of(state);
    std::string got;
    const auto sub = eb::on_named(bus, chest, "game.Looted", [&](eb::Named event) {
        eb_value_room room;
        for (const char *name : {"gold", "big", "weight", "rare", "item", "absent"}) {
            got += std::string(eb_value_text(event.value(name), &room)) + ' ';
        }
        assert_true(event.target() == chest && event.value("at").vec3.z == 3);
    });
    assert_int_equal(eb::emit_named(bus, chest, "game.Looted",
                                    {{"gold", -12},
                                     {"big", UINT64_MAX},
                                     {"weight", 0.5F},
                                     {"rare", true},
                                     {"item", std::string("ring")},
                                     {"at", eb_vec3{1, 2, 3}}}),
                     EB_OK);
    assert_string_equal(got.c_str(), "-12 18446744073709551615 0.5 true ring  ");
}

void an_actions_exception_ends_the_delivery_and_reaches_the_sender(void **state) {
    eb::Bus bus = bus_of(state);
    eb::Wires wires(bus);
    int later = 0;
    wires.action("jam", [] { throw std::runtime_error("jammed"); });
    wires.condition("stuck", []() -> bool { throw std::runtime_error("stuck"); });
    wires.action("count", [&] { later++; });
    wires.add(chest, eb::Wire("pull", "jam"));
    wires.add(chest, eb::Wire("pull", "count"));
    wires.add(chest, eb::Wire("collision_enter", "count").guard("stuck"));
    wires.play();
    assert_true(thrown_by([&] { eb::emit_named(bus, chest, "pull"); }) == "jammed");
    assert_true(thrown_by([&] { eb::emit_collision_enter(bus, hero, chest); }) == "stuck");
    assert_int_equal(fixture_of(state)->logged, 0);
    assert_int_equal(eb_emit_named(bus.get(), chest, "pull", nullptr, 0), EB_STOPPED);
    assert_logged(fixture_of(state), "C++ exception: jammed");
    assert_int_equal(later, 0);
}

void a_state_machine_runs_callables(void **state) {
    eb::Bus bus = bus_of(state);
    eb::Wires wires(bus);
    double waited = 0;
    wires.action("wait", [&](eb::Call call) { waited += call.seconds(); });
    wires.action("shout", [] { throw std::runtime_error("hoarse"); });
    eb_transition alarm{};
    alarm.to = "alert";
    alarm.trigger = "noise";
    eb_state states[2]{};
    states[0].name = "idle";
    states[0].on_update.action = "wait";
    states[0].transitions = &alarm;
    states[0].transition_count = 1;
    states[1].name = "alert";
    states[1].on_enter.action = "shout";
    wires.set_machine(hero, [&] {
        eb_machine_desc desc{};
        desc.initial = "idle";
        desc.states = states;
        desc.state_count = 2;
        return eb_machine_create(wires.get(), &desc);
    }());
    wires.play();
    bus.update(0.5);
    wires.blackboard(hero).fire("noise");
    assert_true(wires.blackboard(hero).is_fired("noise"));
    bus.update(0.5);
    assert_true(waited == 0.5);
    assert_string_equal(wires.state_of(hero), "alert");
    assert_true(thrown_by([&] { bus.update(0.5); }) == "hoarse");
}

void an_owner_takes_back_only_what_is_still_its_own(void **state) {
    eb::Bus bus = bus_of(state);
    const auto token = std::make_shared<int>();
    eb::Wires engine(bus);
    {
        eb::Wires plugin(bus);
        plugin.action("own", [token] {});
        plugin.action("replaced", [token] {});
        plugin.condition("own", [token] { return true; });
        engine.action("replaced", [token] {});
        const eb::Wires moved = std::move(plugin);
        assert_int_equal(token.use_count(), 4);
    }
    assert_int_equal(token.use_count(), 2);
    assert_null(eb_find_action(engine.get(), "own"));
    assert_null(eb_find_condition(engine.get(), "own"));
    assert_non_null(eb_find_action(engine.get(), "replaced"));
    fixture_close(fixture_of(state));
    assert_false(engine);
    assert_int_equal(token.use_count(), 1);
}

void an_action_may_destroy_its_owner_and_the_bus(void **) {
    struct Level {
        eb::Bus bus;
        eb::Wires wires{bus};
    };
    auto level = std::make_unique<Level>();
    const auto token = std::make_shared<int>();
    level->wires.action("leave", [&level, token] {
        level.reset();
        ++*token;
    });
    level->wires.add(chest, eb::Wire("click", "leave"));
    level->wires.add(chest, eb::Wire("click", "leave"));
    level->wires.play();
    eb::emit_ui(level->bus, chest, eb_on_click{});
    assert_true(*token == 1 && token.use_count() == 1);
}

void mistakes_are_refused_by_name(void **state) {
    eb::Wires wires(bus_of(state));
    eb::Action greedy("greedy");
    eb::Wire wordy("click", "greedy");
    for (int i = 0; i <= EB_MAX_PARAMS; i++) {
        greedy.param("again");
        wordy.param("again", i);
    }
    assert_true(wires.action(greedy, [text = std::string(long_text)] {}) < 0);
    assert_logged(fixture_of(state), "more than 32 parameters");
    assert_int_equal(wires.add(chest, wordy), EB_ERR_LIMIT);
    assert_int_equal(wires.action("empty", std::function<void()>()), EB_ERR_ARGUMENT);
    assert_int_equal(wires.condition("empty", std::function<bool()>()), EB_ERR_ARGUMENT);
}

void any_allocation_may_fail(void **) {
    const auto scenario = [](fixture *self) {
        eb::Bus bus(self->bus);
        const auto token = std::make_shared<int>();
        if (eb::Wires wires{bus}) {
            wires.action("count", [token] { ++*token; });
            wires.condition("ready", [token] { return true; });
            wires.add(chest, eb::Wire("go", "count").guard("ready"));
            wires.play();
            eb::emit_named(bus, chest, "go");
        }
        assert_true(*token == 1 || strstr(self->log, "out of memory") != nullptr);
        assert_int_equal(token.use_count(), 1);
    };
    assert_true(fixture_sweep(nullptr, scenario) > 3);
}

void an_owner_that_ends_in_a_trace_hook_takes_its_actions_back_at_the_next_update(void **state) {
    eb::Bus bus = bus_of(state);
    eb::Wires wires(bus);
    assert_int_equal(wires.action("game.award", [] {}), EB_OK);
    eb_layer tracer{};
    tracer.trace = [](void *owner, const eb_trace *) { *static_cast<eb::Wires *>(owner) = {}; };
    assert_int_equal(eb_attach(bus.get(), &tracer, &wires), EB_OK);
    eb::emit_ui(bus, chest, eb_on_click{});
    eb_detach(bus.get(), &tracer, &wires);
    assert_false(static_cast<bool>(wires));
    eb_update(bus.get(), 0);
    assert_null(eb_find_action(eb_wires_of(bus.get()), "game.award"));
}

} // namespace

int run_wires_tests() {
    const CMUnitTest tests[] = {
        fixture_test(a_row_runs_a_lambda_with_its_parameters),
        fixture_test(a_guard_reads_the_event_and_the_blackboard),
        fixture_test(a_name_carries_values_of_every_kind),
        fixture_test(an_actions_exception_ends_the_delivery_and_reaches_the_sender),
        fixture_test(a_state_machine_runs_callables),
        fixture_test(an_owner_takes_back_only_what_is_still_its_own),
        cmocka_unit_test(an_action_may_destroy_its_owner_and_the_bus),
        fixture_test(an_owner_that_ends_in_a_trace_hook_takes_its_actions_back_at_the_next_update),
        fixture_test(mistakes_are_refused_by_name),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests_name("wires", tests, nullptr, nullptr);
}

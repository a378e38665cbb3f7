// Saves, codecs and replays.
#include <eventbus/replay.hpp>

#include <stdexcept>

#include "common.hpp"

namespace {

enum class Urgency : int8_t { low = -1, high = 1 };

struct Orders {
    std::vector<std::string> steps;
    eb_address scout = 0;
    Urgency urgency = Urgency::low;
    char letter = '\xe9';
    float pace = 0.1F;

    static void save(const Orders &orders, eb::Saver saver) {
        saver.write(orders.steps.size());
        for (const std::string &step : orders.steps) {
            saver.write(step != "secret" ? step : throw std::runtime_error("classified"));
        }
        saver.write_address(orders.scout);
        saver.write(orders.urgency);
        saver.write(orders.letter);
        saver.write(orders.pace);
    }
    static Orders load(eb::Loader loader) {
        Orders orders;
        orders.steps.resize(loader.read_count());
        for (std::string &step : orders.steps) {
            step = loader.read<std::string>();
        }
        return {std::move(orders.steps), loader.read_address(), loader.read<Urgency>(),
                loader.read<char>(), loader.read<float>()};
    }
};
EB_CPP_EVENT(Orders, "test.Orders");

void a_load_rewinds_the_bus(void **state) {
    eb::Bus bus = bus_of(state);
    float total = 0;
    bus.observe<Damaged>(7, [&](const Damaged &hit) { total += hit.amount; });
    const eb_timer burn = bus.enqueue_after(1, 7, Damaged{2}, eb::Schedule().count(3));
    eb::Buffer slot;
    assert_int_equal(eb::save(bus, slot), EB_OK);
    bus.update(1.5);
    assert_int_equal(eb::save(bus, slot), EB_OK);
    bus.update(5);
    const eb::Buffer moved = std::move(slot);
    assert_int_equal(eb::load(bus, moved.bytes()), EB_OK);
    assert_true(bus.time_left(burn) == 0.5);
    bus.update(5);
    assert_true(total == 10);
}

void a_failed_save_keeps_the_last_one(void **state) {
    eb::Bus bus = bus_of(state);
    eb::Buffer slot;
    eb::save(bus, slot);
    const std::string before(slot.bytes());
    bus.enqueue(Chat{long_text});
    assert_int_equal(eb::save(bus, slot), EB_ERR_ARGUMENT);
    assert_true(slot.bytes() == before);
    eb::set_transient<Chat>(bus);
    assert_int_equal(eb::save(bus, slot), EB_OK);
}

void a_codec_saves_what_an_event_owns(void **state) {
    eb::Bus bus = bus_of(state);
    assert_int_equal(eb::set_codec<Orders>(bus), EB_OK);
    bus.enqueue(7, Orders{{"hold", long_text}, 8});
    eb::Buffer slot;
    assert_int_equal(eb::save(bus, slot), EB_OK);
    const auto shifted = eb::LoadOptions().map([](eb_address saved) { return saved + 100; });
    assert_int_equal(eb::load(bus, slot.bytes(), shifted), EB_OK);
    Orders heard{{}, 0, Urgency::high, 0, 0};
    bus.observe<Orders>(107, [&](Orders &orders) { heard = std::move(orders); });
    bus.dispatch_queued();
    assert_true(heard.steps.at(1) == long_text && heard.scout == 108);
    assert_true(heard.urgency == Urgency::low && heard.letter == '\xe9' &&
                heard.pace == Orders().pace);
    bus.enqueue(Orders{{"secret"}});
    assert_int_equal(eb::save(bus, slot), EB_ERR_ARGUMENT);
    assert_logged(fixture_of(state), "classified");
}

struct NarrowCodec {
    static void save(const Chat &, eb::Saver saver) { saver.write(300); }
    static Chat load(eb::Loader loader) { return {long_text + loader.read<int8_t>() % 2}; }
};

void a_number_that_does_not_fit_fails_the_load(void **state) {
    eb::Bus bus = bus_of(state);
    eb::set_codec<Chat, NarrowCodec>(bus);
    bus.enqueue(Chat{});
    eb::Buffer slot;
    eb::save(bus, slot);
    assert_int_equal(eb::load(bus, slot.bytes()), EB_ERR_FORMAT);
    assert_logged(fixture_of(state), "out of its type's range");
}

void a_replay_plays_a_recording_again(void **state) {
    eb::Bus bus = bus_of(state);
    float total = 0;
    float armour = 0;
    bus.observe<Damaged>(7, [&](const Damaged &hit) {
        total += hit.amount;
        bus.emit(8, Scalars{hit.amount > armour});
    });
    eb::Recording recording;
    recording = eb::Recording(bus, eb::inputs<Damaged>);
    for (const float amount : {3.0F, 1.0F}) {
        bus.emit(7, Damaged{amount});
        bus.update(0.25);
    }
    const uint64_t hash = eb::frame_hash(bus);
    assert_int_equal(recording.stop(), EB_OK);
    assert_int_equal(recording.stop(), EB_ERR_CLOSED);

    for (const uint64_t departed : {0U, 2U}) {
        total = 0;
        armour = static_cast<float>(departed);
        eb::Replay replay(bus, std::string(recording.bytes()));
        while (replay.next()) {
            assert_true(replay.seconds() == 0.25);
            bus.emit(7, Damaged{100});
            bus.update(replay.seconds());
        }
        assert_true(total == 4 && replay.progress().frames == 2);
        assert_int_equal(replay.progress().departed, departed);
        assert_int_equal(eb::frame_hash(bus) == hash, departed == 0);
    }
    bus.emit(7, Damaged{100});
    assert_true(total == 104);
    assert_int_equal(eb::Replay(bus, "no recording").progress().status, EB_ERR_FORMAT);
}

void a_recording_outlives_its_bus(void **state) {
    eb::Bus bus = bus_of(state);
    const eb::Recording recording(bus, eb::inputs<>);
    bus.update(1);
    fixture_close(fixture_of(state));
    assert_false(recording);
    eb::Bus another;
    assert_true(eb::Replay(another, recording.bytes()).next());
}

} // namespace

int run_saves_tests() {
    const CMUnitTest tests[] = {
        fixture_test(a_load_rewinds_the_bus),
        fixture_test(a_failed_save_keeps_the_last_one),
        fixture_test(a_codec_saves_what_an_event_owns),
        fixture_test(a_number_that_does_not_fit_fails_the_load),
        fixture_test(a_replay_plays_a_recording_again),
        fixture_test(a_recording_outlives_its_bus),
    };
    return cmocka_run_group_tests_name("saves", tests, nullptr, nullptr);
}

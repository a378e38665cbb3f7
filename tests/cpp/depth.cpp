// The stack that a runaway chain takes. This is built at two levels of optimisation.
#include <algorithm>

#include "common.hpp"

namespace {

template <size_t size>
struct Blob {
    char bytes[size];
};
struct Letter : Blob<20000> {
    std::string text;
};
EB_CPP_EVENT(Blob<1000>, "test.Note");
EB_CPP_EVENT(Blob<20000>, "test.Map");
EB_CPP_EVENT(Letter, "test.Letter");

uintptr_t deepest;

template <class T, class Send>
void run_away(void **state, Send send) {
    static const T event{};
    eb::Bus bus = bus_of(state);
    const auto top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    const auto sub = bus.on<T>(7, [&] {
        deepest = std::min(deepest, reinterpret_cast<uintptr_t>(__builtin_frame_address(0)));
        send(bus, event);
    });
    deepest = top;
    fixture_of(state)->logged = 0;
    send(bus, event);
    assert_int_equal(fixture_of(state)->logged, 1);
    assert_int_equal(fixture_of(state)->last_status, EB_ERR_DEPTH);
    // Of 512 KB, this leaves 32 for the last level and the log.
    assert_in_range(top - deepest, 16 * 1024, 480 * 1024);
    bus.clear();
}

void a_runaway_of_emits_ends_within_512_kb(void **state) {
    const auto emit = [](eb::Bus &bus, const auto &event) { bus.emit(7, event); };
    run_away<Damaged>(state, emit);
    run_away<Chat>(state, emit);
    run_away<Blob<1000>>(state, emit);
    run_away<Blob<20000>>(state, emit);
    run_away<Letter>(state, emit);
}

void so_do_bubbles_and_updates(void **state) {
    run_away<Chat>(state, [](eb::Bus &bus, Chat chat) { bus.bubble(7, chat); });
    run_away<Chat>(state, [](eb::Bus &bus, const Chat &chat) {
        bus.enqueue(7, chat);
        bus.update(0);
    });
}

} // namespace

int run_depth_tests() {
    const CMUnitTest tests[] = {
        fixture_test(a_runaway_of_emits_ends_within_512_kb),
        fixture_test(so_do_bubbles_and_updates),
    };
    return cmocka_run_group_tests_name("depth", tests, nullptr, nullptr);
}

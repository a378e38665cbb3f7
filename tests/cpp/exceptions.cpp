// Where a callback's exception goes.
#include <stdexcept>

#include "common.hpp"
#include "from_c.h"

#ifdef __linux__
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace {

// The text of the exception that `call` throws.
template <class Call>
std::string thrown_by(Call call) {
    try {
        call();
    } catch (const std::runtime_error &error) {
        return error.what();
    }
    return "nothing";
}

#define assert_throws(text, ...) assert_string_equal(thrown_by([&] { __VA_ARGS__; }).c_str(), text)

void boom() {
    throw std::runtime_error("boom");
}

void it_ends_the_delivery_and_reaches_the_emitter(void **state) {
    eb::Bus bus = bus_of(state);
    int later = 0;
    eb::Subscription thrower = bus.on<Damaged>(7, boom);
    assert_throws("boom", bus.emit(7, Damaged{}));
    bus.observe<Damaged>(7, [&] { later++; });
    const eb_address crowd[] = {7};
    for (int traffic = 0; traffic < 2; traffic++) {
        assert_throws("boom", bus.emit(7, Damaged{}));
        assert_throws("boom", bus.bubble(7, Damaged{}));
        assert_throws("boom", bus.emit_each(crowd, 1, Damaged{}));
        // This takes the type off the inline path.
        bus.observe<Damaged>(EB_ANY, [] {});
    }
    assert_int_equal(later, 0);
    thrower.reset();
    assert_int_equal(bus.emit(7, Damaged{}), EB_OK);
    assert_int_equal(later, 1);
    assert_int_equal(eb_bus_stats(bus.get()).in_flight, 0);
    assert_int_equal(fixture_of(state)->logged, 0);
}

void it_passes_through_nested_emits_until_it_is_caught(void **state) {
    eb::Bus bus = bus_of(state);
    std::string caught;
    bus.observe<Paused>(1, boom);
    bus.observe<Paused>(2, [&] { bus.emit(1, Paused{}); });
    bus.observe<Paused>(3, [&] { caught = thrown_by([&] { bus.emit(2, Paused{}); }); });
    bus.observe<Paused>(3, [&] { throw std::runtime_error(caught + " again"); });
    assert_throws("boom again", bus.emit(3, Paused{}));
    assert_int_equal(fixture_of(state)->logged, 0);
}

void it_is_logged_if_c_emitted(void **state) {
    eb::Bus bus = bus_of(state);
    bus.observe<Damaged>(7, boom);
    bus.observe<Damaged>(8, [] { throw 1; });
    assert_throws("boom", bus.emit(7, Damaged{}));
    assert_int_equal(c_emit_damage(bus.get(), 7, 1), EB_STOPPED);
    assert_logged(fixture_of(state), "game.Damaged at address 7: C++ exception: boom");

    // C's emit is the one that ran it, though a C++ emit is further out.
    c_observe_forwarding(bus.get(), 8);
    assert_int_equal(bus.emit(8, Paused{}), EB_OK);
    assert_logged(fixture_of(state), "not a std::exception");
}

void a_dispatch_finishes_and_throws_the_first(void **state) {
    eb::Bus bus = bus_of(state);
    const auto sub = bus.on<Chat>([](const Chat &chat) { throw std::runtime_error(chat.text); });
    bus.enqueue(Chat{"first"});
    bus.enqueue(Chat{long_text});
    assert_throws("first", bus.dispatch_queued());
    assert_logged(fixture_of(state), long_text);
    assert_false(eb_has_queued(bus.get()));
}

void a_despawn_finishes_and_throws(void **state) {
    eb::Bus bus = bus_of(state);
    bus.observe<eb_on_spawn>(7, boom);
    const auto sub = bus.on<eb_on_despawn>(7, boom);
    assert_throws("boom", bus.spawn(7));
    assert_throws("boom", bus.despawn(7));
    assert_false(sub);
}

void a_watchers_exception_reaches_the_update(void **state) {
    eb::Bus bus = bus_of(state);
    const eb_watcher asking = bus.watch([] { return boom(), true; }, [] {});
    assert_throws("boom", bus.update(0));
    eb_update(bus.get(), 0);
    assert_logged(fixture_of(state), "C++ exception: boom");
    assert_true(bus.unwatch(asking));

    bus.observe<Damaged>(7, [] { throw std::runtime_error("for the log"); });
    bus.watch([] { return true; }, [&] { c_emit_damage(bus.get(), 7, 1), boom(); });
    assert_throws("boom", bus.update(0));
    assert_logged(fixture_of(state), "for the log");
}

struct Uncopyable {
    Uncopyable() = default;
    Uncopyable(const Uncopyable &) { boom(); }
    void operator()() const {}
};

void a_handler_whose_copy_throws_leaves_nothing(void **state) {
    eb::Bus bus = bus_of(state);
    const Uncopyable handler;
    assert_throws("boom", bus.observe<Paused>(7, handler));
    assert_false(bus.has_observers<Paused>(7));
}

void throw_in_a_nested_delivery(fixture *self) {
    eb::Bus bus(self->bus);
    const auto inner = bus.on<Chat>(1, boom);
    const auto outer = bus.on<Chat>(2, [&](const Chat &chat) { bus.emit(1, chat); });
    bus.enqueue(2, Chat{long_text});
    const std::string thrown = thrown_by([&] { bus.dispatch_queued(); });
    assert_string_equal(thrown.c_str(), self->logged == 0 ? "boom" : "nothing");
}

void any_allocation_may_fail_on_its_way(void **) {
    assert_true(fixture_sweep(nullptr, throw_in_a_nested_delivery) > 3);
}

// A layer's turn comes while the update's own catcher is set.
void an_emit_in_a_layers_turn_leaves_the_update_its_exceptions(void **state) {
    eb::Bus bus = bus_of(state);
    eb_layer layer{};
    layer.update = [](void *self, double) { return static_cast<eb::Bus *>(self)->emit(Damaged{}); };
    eb_attach(bus.get(), &layer, &bus);
    bus.observe<Damaged>(EB_WORLD, [] {});
    bus.observe<Paused>(EB_WORLD, [] { throw std::exception(); });
    int caught = 0;
    for (int frame = 0; frame < 2; frame++) {
        bus.enqueue(Paused{});
        try {
            bus.update(0);
        } catch (const std::exception &) {
            caught++;
        }
    }
    eb_detach(bus.get(), &layer, &bus);
    assert_int_equal(caught, 2);
}

void a_c_callback_that_throws_ends_the_program_with_a_message(void **state) {
#ifdef __linux__
    static const fixture *watched;
    watched = fixture_of(state);
    const pid_t child = fork();
    if (child == 0) {
        std::set_terminate(
            [] { _exit(strstr(watched->log, "given to the C API") != nullptr ? 7 : 1); });
        eb::Bus bus = bus_of(state);
        eb_observe_raw(
            bus.get(), 7, eb::type_of<Paused>(),
            [](void *, eb_context *) { throw std::exception(); }, nullptr);
        try {
            bus.emit(7, Paused{});
        } catch (const std::exception &) {
            _exit(2);
        }
        _exit(3);
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_int_equal(WEXITSTATUS(status), 7);
#else
    static_cast<void>(state);
    skip();
#endif
}

void a_handler_that_throws_as_it_catches_up_is_removed(void **state) {
    eb::Bus bus = bus_of(state);
    bus.retain(Paused{});
    bool caught = false;
    try {
        bus.observe<Paused>(EB_WORLD, [] { throw std::exception(); }, eb::Options().catch_up());
    } catch (const std::exception &) {
        caught = true;
    }
    assert_true(caught);
    assert_false(bus.has_observers<Paused>());
}

} // namespace

int run_exceptions_tests() {
    const CMUnitTest tests[] = {
        fixture_test(an_emit_in_a_layers_turn_leaves_the_update_its_exceptions),
        fixture_test(a_c_callback_that_throws_ends_the_program_with_a_message),
        fixture_test(a_handler_that_throws_as_it_catches_up_is_removed),
        fixture_test(it_ends_the_delivery_and_reaches_the_emitter),
        fixture_test(it_passes_through_nested_emits_until_it_is_caught),
        fixture_test(it_is_logged_if_c_emitted),
        fixture_test(a_dispatch_finishes_and_throws_the_first),
        fixture_test(a_despawn_finishes_and_throws),
        fixture_test(a_watchers_exception_reaches_the_update),
        fixture_test(a_handler_whose_copy_throws_leaves_nothing),
        cmocka_unit_test(any_allocation_may_fail_on_its_way),
    };
    return cmocka_run_group_tests_name("exceptions", tests, nullptr, nullptr);
}

// Steering timers, readers, retained events, muting and inboxes.

#include "common.hpp"

namespace {

void a_timer_is_steered_on_its_clock(void **state) {
    eb::Bus bus = bus_of(state);
    std::vector<eb_firing> firings;
    bus.observe<Chat>(7, [&](Chat &, eb::Context ctx) { firings.push_back(ctx.firing()); });
    const eb_timer burn =
        bus.enqueue_after(2, 7, Chat{long_text}, eb::Schedule().first(1).count(3).clock(1));
    assert_int_equal(bus.set_time_scale(1, 0.5), EB_OK);
    assert_true(bus.time_scale(1) == 0.5);
    bus.update(1);
    assert_true(bus.time_left(burn) == 0.5);
    assert_int_equal(bus.pause_timer(burn), EB_OK);
    bus.update(8);
    bus.pause_timer(burn, false);
    assert_int_equal(bus.reschedule(burn, 0.25), EB_OK);
    assert_true(firings.empty());
    bus.update(1);
    assert_true(firings.at(0).timer.id == burn.id && firings[0].late == 0.25);
    bus.update(20);
    assert_int_equal(firings.size(), 3);
    assert_true(bus.time_left(burn) < 0);
}

void what_is_pending_is_walked_and_cancelled(void **state) {
    eb::Bus bus = bus_of(state);
    bus.enqueue_after(3, 7, Chat{"timed"}, eb::Schedule().transient());
    bus.enqueue(7, Paused{});
    bus.enqueue(8, Chat{"elsewhere"});
    std::string seen;
    for (const eb_pending &pending : bus.pending(7)) {
        seen += std::string(pending.type->name) + (pending.transient ? "!" : " ");
    }
    assert_string_equal(seen.c_str(), "game.Paused game.Chat!");
    assert_int_equal(bus.cancel_at<Chat>(EB_ANY), 2);
    assert_int_equal(eb_bus_stats(bus.get()).queued, 1);
}

void a_watcher_refuses_a_timers_options(void **state) {
    assert_int_equal(bus_of(state).watch([] { return true; }, [] {}, eb::Schedule().count(2)).id,
                     0);
    assert_logged(fixture_of(state), "options of a timer");
}

void a_late_despawn_takes_its_turn_in_a_budget(void **state) {
    eb::Bus bus = bus_of(state);
    std::string heard;
    bus.observe<Chat>(7, [&](const Chat &chat) { heard += chat.text; });
    bus.observe<eb_on_despawn>(7, [&] { heard += '.'; });
    bus.enqueue(7, Chat{"last words"});
    bus.despawn_later(7);
    bus.update(0, 1);
    assert_string_equal(heard.c_str(), "last words");
    bus.update(0);
    assert_string_equal(heard.c_str(), "last words.");
}

void a_change_of_level_keeps_what_is_permanent_and_gives_memory_back(void **state) {
    eb::Bus bus = bus_of(state);
    bus.set_permanent(1);
    for (eb_address entity = 1; entity < 2000; entity++) {
        bus.observe<Paused>(entity, [entity] { return entity; }, eb::Options().owner(entity));
    }
    bus.clear_entities();
    const size_t before = fixture_of(state)->bytes;
    bus.trim();
    assert_true(fixture_of(state)->bytes < before / 2);
    assert_true(bus.has_observers<Paused>(1));
    bus.drop_owned(1);
    assert_false(bus.has_observers<Paused>(1));
}

void a_muted_handler_keeps_its_place(void **state) {
    eb::Bus bus = bus_of(state);
    std::string order;
    const auto first = bus.on<Paused>([&] { order += 'a'; });
    const auto second = bus.on<Paused>([&](Paused &, eb::Context ctx) {
        order += 'b';
        bus.mute(ctx.observer(), order.size() > 1);
    });
    assert_int_equal(first.mute(), EB_OK);
    bus.emit(Paused{});
    first.mute(false);
    bus.emit(Paused{});
    bus.emit(Paused{});
    assert_string_equal(order.c_str(), "baba");
    assert_int_equal(eb::Subscription().mute(), EB_ERR_NOT_FOUND);
}

void a_reader_gives_each_event_once(void **state) {
    eb::Bus bus = bus_of(state);
    eb::Reader<Chat> reader;
    assert_true(reader.read().empty());
    reader = eb::Reader<Chat>(bus);
    const eb_address targets[] = {4, 5, 6};
    const Chat chats[] = {{"a"}, {long_text}, {"dropped"}};
    reader.set_limit(2);
    assert_int_equal(bus.enqueue_many(targets, 3, chats), EB_OK);
    bus.dispatch_queued();
    std::string seen;
    for (const auto [target, chat] : reader.read()) {
        seen += std::to_string(target) + chat.text;
    }
    assert_true(seen == std::string("4a5") + long_text);
    assert_int_equal(reader.dropped(), 1);
    bus.emit(9, Chat{"b"});
    const eb::Batch<Chat> batch = reader.read();
    assert_true(batch.size() == 1 && batch.targets()[0] == 9 && batch.events()->text == "b");
}

void a_late_handler_catches_up(void **state) {
    eb::Bus bus = bus_of(state);
    std::string heard;
    const auto hear = [&](const Chat &chat) { heard += chat.text; };
    assert_int_equal(bus.retain(Chat{"kept"}), EB_OK);
    assert_true(bus.on<Chat>(hear));
    assert_true(bus.on<Chat>(hear, eb::Options().catch_up()));
    assert_false(bus.on<Chat>(hear, eb::Options().catch_up().once()));
    assert_string_equal(heard.c_str(), "keptkept");
    assert_string_equal(bus.retained<Chat>()->text.c_str(), "kept");
    assert_true(bus.drop_retained<Chat>());
    assert_null(bus.retained<Chat>());
}

void an_inbox_has_one_owner(void **state) {
    eb::Bus bus = bus_of(state);
    std::string heard;
    bus.observe<Chat>(EB_WORLD, [&](const Chat &chat) { heard += chat.text; });
    std::vector<eb::Inbox> inboxes;
    for (const char *text : {"a", "b", "c"}) {
        inboxes.emplace_back(bus, 1 << 16, eb::Inbox::single).post(Chat{text});
    }
    const size_t before = fixture_of(state)->bytes;
    inboxes.erase(inboxes.begin() + 1);
    bus.update(0);
    assert_string_equal(heard.c_str(), "bac");
    assert_true(fixture_of(state)->bytes < before);
    fixture_close(fixture_of(state));
    assert_false(inboxes[0] || inboxes[1]);
}

void any_allocation_may_fail(void **) {
    const auto scenario = [](fixture *self) {
        eb::Bus bus(self->bus);
        const eb::Inbox inbox(bus, 1024);
        eb::Reader<Chat> reader(bus);
        inbox.post(Chat{long_text});
        bus.retain(Chat{long_text});
        bus.update(0);
        assert_true(reader.read().size() == 2 || self->last_status == EB_ERR_MEMORY);
    };
    assert_true(fixture_sweep(nullptr, scenario) > 3);
}

} // namespace

int run_systems_tests() {
    const CMUnitTest tests[] = {
        fixture_test(a_timer_is_steered_on_its_clock),
        fixture_test(what_is_pending_is_walked_and_cancelled),
        fixture_test(a_watcher_refuses_a_timers_options),
        fixture_test(a_late_despawn_takes_its_turn_in_a_budget),
        fixture_test(a_change_of_level_keeps_what_is_permanent_and_gives_memory_back),
        fixture_test(a_muted_handler_keeps_its_place),
        fixture_test(a_reader_gives_each_event_once),
        fixture_test(a_late_handler_catches_up),
        fixture_test(an_inbox_has_one_owner),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests_name("systems", tests, nullptr, nullptr);
}

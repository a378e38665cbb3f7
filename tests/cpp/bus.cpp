// Handlers, subscriptions and the frame. This file is built without exceptions and RTTI.
#include <functional>
#include <utility>

#include "common.hpp"

static_assert(!std::is_copy_constructible_v<eb::Subscription> &&
              std::is_nothrow_move_assignable_v<eb::Subscription>);
static_assert(!std::is_copy_constructible_v<eb::Bus> && std::is_nothrow_move_assignable_v<eb::Bus>);

namespace {

void a_chat_is_heard_now_and_later(void **) {
    eb::Bus bus;
    std::string heard;
    eb::Subscription sub = bus.on<Chat>([&](const Chat &chat) { heard += chat.text; });
    assert_int_equal(bus.emit(Chat{"hi "}), EB_OK);
    assert_int_equal(bus.enqueue(Chat{"later"}), EB_OK);
    assert_string_equal(heard.c_str(), "hi ");
    assert_int_equal(bus.dispatch_queued(), EB_OK);
    sub.reset();
    bus.emit(Chat{"unheard"});
    assert_string_equal(heard.c_str(), "hi later");
}

int calls;

void count_call(const Damaged &) {
    calls++;
}

struct Tally {
    mutable size_t count = 0;
    void operator()(Damaged &event) const { event.amount = static_cast<float>(++count); }
};

void a_handler_takes_any_form(void **state) {
    eb::Bus bus = bus_of(state);
    calls = 0;
    bus.observe<Damaged>(7, count_call);
    bus.observe<Damaged>(7, [] { return ++calls; });
    bus.observe<Damaged>(7, [](Damaged event) { calls += event.amount == 2; });
    bus.observe<Damaged>(7, [](auto &event) { calls += event.amount == 2; });
    bus.observe<Damaged>(7, [](auto &, eb::Context ctx) { calls += ctx.address() == 7; });
    bus.observe<Damaged>(7, [](auto &, const eb::Context &ctx) { calls += ctx.target() == 7; });
    bus.observe<Damaged>(7, std::function<void(const Damaged &)>(count_call));
    bus.observe<Damaged>(7, [step = std::make_unique<int>(1)] { calls += *step; });
    bus.observe<Damaged>(7, [step = char{1}] { calls += step; });
    bus.emit(7, Damaged{2});
    bus.emit(Damaged{2});
    assert_int_equal(calls, 9);
}

void a_handler_keeps_its_state_between_calls(void **state) {
    eb::Bus bus = bus_of(state);
    bus.observe<Damaged>(1, Tally{});
    bus.observe<Damaged>(2, [count = 0.0F](Damaged &event) mutable { event.amount = ++count; });
    bus.observe<Damaged>(3, [tally = Tally{}](Damaged &event) { tally(event); });
    for (eb_address address = 1; address <= 3; address++) {
        Damaged event;
        bus.deliver(address, event);
        bus.deliver(address, event);
        assert_true(event.amount == 2);
    }
}

void a_capture_outlives_the_call(void **state) {
    struct Name {
        char text[4];
    };
    eb::Bus bus = bus_of(state);
    bus.observe<Damaged>(7, [name = Name{"ice"}](Damaged &event) { event.source = name.text; });
    bus.observe<Damaged>(7, [name = Name{"mud"}] { static_cast<void>(name); });
    Damaged event;
    bus.deliver(7, event);
    assert_string_equal(event.source, "ice");
}

struct Listener {
    int heard = 0;
    void bare() { heard += 1; }
    void with_event(const Damaged &event) noexcept { heard += static_cast<int>(event.amount); }
    void with_context(Damaged &, eb::Context ctx) const { ctx.stop(); }
};

void a_bound_method_needs_no_memory(void **state) {
    eb::Bus bus = bus_of(state);
    Listener listener;
    const Listener &constant = listener;
    bus.on<Damaged>(count_call).reset();
    fixture_of(state)->starved = true;
    const auto emit_to = [&](auto handler) {
        const eb::Subscription sub = bus.on<Damaged>(handler);
        return bus.emit(Damaged{10});
    };
    emit_to(eb::bind<&Listener::bare>(&listener));
    emit_to(eb::bind<&Listener::with_event>(&listener));
    assert_int_equal(emit_to(eb::bind<&Listener::with_context>(&constant)), EB_STOPPED);
    assert_int_equal(listener.heard, 11);
}

void a_handlers_memory_is_reused(void **state) {
    struct alignas(64) Wide {
        char byte;
    };
    eb::Bus bus = bus_of(state);
    uintptr_t place = 1;
    const auto hear = [&place, wide = Wide{}] { place = reinterpret_cast<uintptr_t>(&wide); };
    bus.on<Paused>(hear).reset();
    fixture_of(state)->starved = true;
    const eb::Subscription sub = bus.on<Paused>(hear);
    bus.emit(Paused{});
    assert_int_equal(place % alignof(Wide), 0);
}

void many_small_handlers_keep_their_own_captures(void **state) {
    eb::Bus bus = bus_of(state);
    const auto populate = [&bus] {
        for (eb_address entity = 1; entity <= 600; entity++) {
            const auto own = static_cast<float>(entity);
            bus.observe<Damaged>(entity, [own](Damaged &hit) { hit.amount += own; });
            bus.observe<Damaged>(entity, [own, entity](Damaged &hit) {
                hit.amount += own + static_cast<float>(entity);
            });
        }
    };
    populate();
    bus.clear_entities();
    fixture_of(state)->starved = true;
    populate();
    for (eb_address entity = 1; entity <= 600; entity++) {
        Damaged hit;
        bus.deliver(entity, hit);
        assert_true(hit.amount == static_cast<float>(3 * entity));
    }
}

void an_empty_handler_is_refused(void **state) {
    eb::Bus bus = bus_of(state);
    assert_false(bus.on<Paused>(std::function<void()>()));
    assert_false(bus.on<Paused>(static_cast<void (*)()>(nullptr)));
    assert_int_equal(bus.watch(std::function<bool()>(), [] {}).id, 0);
    assert_false(bus.on<Paused>(eb::bind<&Listener::bare, Listener>(nullptr)));
    assert_int_equal(fixture_of(state)->logged, 4);
    assert_logged(fixture_of(state), "the callback is NULL");
}

void options_reach_the_bus(void **state) {
    eb::Bus bus = bus_of(state);
    std::string order;
    bus.observe<Paused>(EB_WORLD, [&] { order += 'i'; }, eb::Options().id("hud"));
    bus.observe<Paused>(EB_WORLD, [&] { order += 'o'; }, eb::Options().owner(9));
    const auto first = bus.on<Paused>([&] { order += 'p'; }, eb::Options().priority(5).once());
    bus.emit(Paused{});
    assert_false(first);
    bus.despawn(9);
    bus.emit(Paused{});
    assert_string_equal(order.c_str(), "pioi");
    assert_true(bus.has_observers<Paused>());
    assert_true(bus.stop_observing<Paused>(EB_WORLD, "hud"));
    assert_false(bus.has_observers<Paused>());
}

void a_refused_handler_is_destroyed(void **state) {
    eb::Bus bus = bus_of(state);
    const auto token = std::make_shared<int>();
    const auto kept = bus.on<Paused>([token] {}, eb::Options().id("hud"));
    assert_false(bus.on<Paused>([token] {}, eb::Options().id("hud")));
    assert_int_equal(token.use_count(), 2);
}

void a_subscription_has_one_owner(void **state) {
    eb::Bus bus = bus_of(state);
    std::string heard;
    std::vector<eb::Subscription> subs;
    for (const char letter : {'a', 'b', 'c'}) {
        subs.push_back(bus.on<Paused>([&heard, letter] { heard += letter; }));
    }
    eb::Subscription &same = subs[1];
    subs[1] = std::move(same);
    subs.erase(subs.begin());
    bus.emit(Paused{});
    const eb_observer released = subs.back().release();
    subs.clear();
    bus.emit(Paused{});
    assert_string_equal(heard.c_str(), "bcc");
    assert_true(bus.unobserve(released));
}

void a_subscription_outlives_its_bus(void **) {
    const auto token = std::make_shared<int>();
    eb::Subscription sub;
    {
        eb::Bus bus;
        sub = bus.on<Paused>([token] {});
        eb::Bus moved = std::move(bus);
        assert_true(sub);
        assert_true(moved.has_observers<Paused>());
    }
    assert_false(sub);
    assert_int_equal(token.use_count(), 1);
}

void assigning_a_bus_destroys_only_an_owned_one(void **state) {
    eb::Bus bus;
    const auto on_owned = bus.on<Paused>([] {});
    bus = bus_of(state);
    const auto on_borrowed = bus.on<Paused>([] {});
    bus = eb::Bus();
    assert_false(on_owned);
    assert_true(on_borrowed);
}

void a_handler_outlasts_its_own_removal(void **state) {
    eb::Bus bus = bus_of(state);
    std::string heard;
    auto sub = std::make_unique<eb::Subscription>();
    *sub = bus.on<Paused>([&, text = std::string(long_text)] {
        sub.reset();
        heard += text;
    });
    bus.emit(Paused{});
    bus.emit(Paused{});
    assert_string_equal(heard.c_str(), long_text);
}

void an_event_bubbles_until_it_is_stopped(void **) {
    eb_bus_desc desc{};
    desc.parent_of = [](void *, eb_address entity) { return entity - 1; };
    eb::Bus bus(desc);
    for (eb_address address = 0; address <= 3; address++) {
        bus.observe<Chat>(address, [](Chat &chat, eb::Context ctx) {
            chat.text += std::to_string(ctx.address());
            if (ctx.address() == 1) {
                ctx.stop_bubbling();
            }
        });
    }
    Chat chat;
    assert_int_equal(bus.bubble(3, chat), EB_STOPPED);
    assert_string_equal(chat.text.c_str(), "321");
    bus.observe<Chat>(3, [](Chat &, eb::Context ctx) { ctx.stop(); }, eb::Options().priority(1));
    assert_int_equal(bus.deliver(3, chat), EB_STOPPED);
    assert_string_equal(chat.text.c_str(), "321");
}

void a_frame_runs_posts_timers_and_watchers(void **state) {
    eb::Bus bus = bus_of(state);
    std::string heard;
    const auto sub = bus.on<Chat>(EB_ANY, [&](const Chat &chat) { heard += chat.text; });
    const eb_timer tick = bus.enqueue_after(1, 7, Chat{"t"}, eb::Schedule().repeat());
    bus.enqueue_after(1, 7, Chat{"x"}, eb::Schedule().owner(8));
    bus.despawn(8);
    const eb_watcher never = bus.watch([] { return true; }, [&] { heard += 'x'; });
    assert_true(bus.unwatch(never));
    bus.watch([&] { return heard.size() == 3; }, [&] { heard += 'w'; });
    bus.enqueue_latest(7, Chat{"x"});
    bus.enqueue_latest(7, Chat{"l"});
    assert_int_equal(eb::post(eb_inbox_create(bus.get(), 1024), 7, Chat{"p"}), EB_OK);
    bus.update(1);
    bus.update(1);
    assert_true(bus.cancel(tick));
    bus.update(1);
    assert_string_equal(heard.c_str(), "lptwt");
}

void a_crowd_and_a_budget(void **state) {
    eb::Bus bus = bus_of(state);
    eb_address sum = 0;
    bus.observe<Paused>(EB_ANY, [&](Paused &, eb::Context ctx) { sum += ctx.target(); });
    const eb_address crowd[] = {1, 2, 4};
    bus.emit_each(crowd, 3, Paused{});
    bus.enqueue(8, Paused{});
    bus.enqueue(16, Paused{});
    bus.dispatch_queued(1);
    bus.clear_entities();
    bus.dispatch_queued();
    assert_int_equal(sum, 15);
}

void use_everything(fixture *self) {
    const auto token = std::make_shared<int>();
    eb::Bus bus(self->bus);
    int heard = 0;
    int sent = 0;
    const auto sub = bus.on<Chat>(7, [token, &heard] { heard++; }, eb::Options().id("hud"));
    const bool live = static_cast<bool>(sub);
    const bool watching = bus.watch([token] { return false; }, [] {}).id != 0;
    assert_int_equal(token.use_count(), 1 + live + watching);
    Chat chat{long_text};
    sent += bus.emit(7, chat) == EB_OK;
    sent += bus.enqueue(7, chat) == EB_OK;
    sent += bus.enqueue(7, Chat{long_text}) == EB_OK;
    sent += bus.enqueue_after(1, 7, chat).id != 0;
    bus.update(1);
    bus.update(1);
    assert_int_equal(heard, live ? sent : 0);
    assert_true((live && watching && sent == 4) || self->last_status == EB_ERR_MEMORY);
    bus.clear();
    assert_int_equal(token.use_count(), 1);
}

void any_allocation_may_fail(void **) {
    assert_true(fixture_sweep(nullptr, use_everything) > 5);
}

void a_bus_without_memory_refuses_every_call(void **state) {
    eb_bus_desc desc{};
    desc.allocator = fixture_allocator(fixture_of(state));
    desc.log = fixture_logger(fixture_of(state));
    fixture_of(state)->starved = true;
    eb::Bus bus(desc);
    assert_false(bus);
    assert_false(bus.on<Chat>([text = std::string(long_text)] {}));
    assert_int_equal(bus.emit(Chat{}), EB_ERR_ARGUMENT);
    assert_int_equal(bus.enqueue(Paused{}), EB_ERR_ARGUMENT);
    assert_int_equal(bus.update(1), EB_ERR_ARGUMENT);
}

void an_allocator_cannot_emit_an_event_that_would_be_copied(void **state) {
    static eb::Bus *meddled;
    static eb_status status;
    eb_bus_desc desc{};
    desc.log = fixture_logger(fixture_of(state));
    desc.allocator = fixture_allocator(fixture_of(state));
    desc.allocator.allocate = [](void *host, size_t size, size_t alignment) {
        const Chat chat{"refused"};
        status = meddled != nullptr ? std::exchange(meddled, nullptr)->emit(chat) : status;
        return fixture_allocator(static_cast<fixture *>(host)).allocate(host, size, alignment);
    };
    eb::Bus bus(desc);
    const eb::Subscription sub = bus.on<Chat>([] {});
    meddled = &bus;
    assert_int_equal(eb_reserve_type(bus.get(), eb::type_of<Chat>(), 1000), EB_OK);
    meddled = nullptr;
    assert_int_equal(status, EB_ERR_BUSY);
}

} // namespace

int run_bus_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_chat_is_heard_now_and_later),
        fixture_test(a_handler_takes_any_form),
        fixture_test(a_handler_keeps_its_state_between_calls),
        fixture_test(a_capture_outlives_the_call),
        fixture_test(a_bound_method_needs_no_memory),
        fixture_test(a_handlers_memory_is_reused),
        fixture_test(many_small_handlers_keep_their_own_captures),
        fixture_test(an_empty_handler_is_refused),
        fixture_test(options_reach_the_bus),
        fixture_test(a_refused_handler_is_destroyed),
        fixture_test(a_subscription_has_one_owner),
        cmocka_unit_test(a_subscription_outlives_its_bus),
        fixture_test(assigning_a_bus_destroys_only_an_owned_one),
        fixture_test(a_handler_outlasts_its_own_removal),
        cmocka_unit_test(an_event_bubbles_until_it_is_stopped),
        fixture_test(a_frame_runs_posts_timers_and_watchers),
        fixture_test(a_crowd_and_a_budget),
        cmocka_unit_test(any_allocation_may_fail),
        fixture_test(a_bus_without_memory_refuses_every_call),
        fixture_test(an_allocator_cannot_emit_an_event_that_would_be_copied),
    };
    return cmocka_run_group_tests_name("bus", tests, nullptr, nullptr);
}

// Events that own something, and events that C shares.
#include <deque>

#include "common.hpp"
#include "from_c.h"

namespace {

// Counts its instances, and notices if it is moved as bytes.
struct Tracked {
    static inline int alive;
    static inline int copies;
    const Tracked *self = this;

    Tracked() { alive++; }
    Tracked(const Tracked &) : Tracked() { copies++; }
    Tracked(Tracked &&) noexcept : Tracked() {}
    ~Tracked() { alive -= self == this; }
};
EB_CPP_EVENT(Tracked, "test.Tracked");

struct Loot {
    std::unique_ptr<int> gold;
};
EB_CPP_EVENT(Loot, "test.Loot");

struct Relic {
    Tracked tracked;
    std::unique_ptr<int> only_moves;
};
EB_CPP_EVENT(Relic, "test.Relic");

// Its copy constructor is declared, and does not compile.
struct Hoard {
    std::vector<std::unique_ptr<int>> gold;
};
EB_CPP_EVENT(Hoard, "test.Hoard");

// Its move may throw.
struct Route {
    std::deque<int> stops;
};
EB_CPP_EVENT(Route, "test.Route");

struct Fragile {
    Fragile() = default;
    Fragile(const Fragile &) { throw std::bad_alloc(); }
};
EB_CPP_EVENT(Fragile, "test.Fragile");

struct alignas(64) Wide {
    explicit Wide(int first) : value(first) {}
    int value;
};
EB_CPP_EVENT(Wide, "test.Wide");

} // namespace

namespace game {

struct Named {
    int level = 3;
    const char *name = "nobody";
};

struct Derived : Chat {
    int channel = 0;
};

template <class T>
struct Changed {
    T value;
};

} // namespace game

EB_CPP_EVENT(game::Named, "test.Named", (int, level), (const char *, name));
EB_CPP_EVENT(game::Derived, "test.Derived", (int, channel));
EB_CPP_EVENT(game::Changed<int>, "test.ChangedInt", (int, value));

namespace {

void a_stored_event_is_destroyed_once_however_it_ends(void **state) {
    eb::Bus bus = bus_of(state);
    int heard = 0;
    bus.observe<Tracked>(EB_ANY, [&](const Tracked &event) { heard += event.self == &event; });
    eb_inbox *inbox = eb_inbox_create(bus.get(), 1024);
    const auto store = [&] {
        bus.enqueue(7, Tracked{});
        bus.enqueue_latest(7, Tracked{});
        bus.enqueue_latest(7, Tracked{});
        bus.enqueue_after(1, 7, Tracked{});
        eb::post(inbox, 7, Tracked{});
        assert_int_equal(Tracked::alive, 4);
    };
    store();
    bus.update(1);
    assert_int_equal(heard, 4);
    store();
    bus.despawn(7);
    bus.update(1);
    store();
    eb_forget_type(bus.get(), "test.Tracked");
    bus.update(1);
    store();
    fixture_close(fixture_of(state));
    assert_int_equal(Tracked::alive, 0);
    assert_int_equal(heard, 4);
}

void only_a_heard_or_stored_lvalue_is_copied(void **state) {
    eb::Bus bus = bus_of(state);
    Tracked event;
    bus.observe<Tracked>(7, [] {});
    Tracked::copies = 0;
    bus.emit(8, event);
    bus.emit(7, Tracked{});
    bus.deliver(7, event);
    bus.enqueue(7, Tracked{});
    bus.dispatch_queued();
    assert_int_equal(Tracked::copies, 0);
    bus.emit<Tracked>(7, event);
    bus.enqueue<Tracked>(7, event);
    assert_int_equal(Tracked::copies, 2);
}

void an_emit_leaves_the_callers_instance_alone(void **state) {
    eb::Bus bus = bus_of(state);
    const auto sub = bus.on<Chat>([](Chat &chat) { chat.text = "changed"; });
    Chat chat{"mine"};
    bus.emit(chat);
    assert_string_equal(chat.text.c_str(), "mine");
}

void an_event_that_only_moves_is_delivered(void **state) {
    eb::Bus bus = bus_of(state);
    std::vector<std::unique_ptr<int>> purse;
    const auto loot = bus.on<Loot>([&](Loot &event) { purse.push_back(std::move(event.gold)); });
    const auto hoard = bus.on<Hoard>([&](Hoard &event) { event.gold.swap(purse); });
    bus.emit(Loot{std::make_unique<int>(1)});
    bus.enqueue(Loot{std::make_unique<int>(2)});
    bus.dispatch_queued();
    assert_int_equal(*purse.at(0) + *purse.at(1), 3);
    bus.enqueue(Hoard{});
    bus.dispatch_queued();
    assert_true(purse.empty());
}

void an_event_that_only_moves_is_destroyed_once(void **state) {
    eb::Bus bus = bus_of(state);
    const auto sub = bus.on<Relic>([] {});
    bus.emit(Relic{});
    bus.enqueue(Relic{});
    assert_int_equal(Tracked::alive, 1);
    bus.dispatch_queued();
    assert_int_equal(Tracked::alive, 0);
    bus.enqueue(Relic{});
    bus.clear();
    assert_int_equal(Tracked::alive, 0);
}

void a_refused_event_stays_with_the_caller(void **state) {
    Loot loot{std::make_unique<int>(1)};
    fixture_of(state)->starved = true;
    assert_int_equal(bus_of(state).enqueue(std::move(loot)), EB_ERR_MEMORY);
    assert_non_null(loot.gold.get()); // NOLINT(bugprone-use-after-move)
}

void an_event_whose_move_may_throw_is_copied(void **state) {
    eb::Bus bus = bus_of(state);
    size_t stops = 0;
    const auto sub = bus.on<Route>([&](const Route &route) { stops = route.stops.size(); });
    assert_int_equal(bus.enqueue(Route{{1, 2, 3}}), EB_OK);
    assert_int_equal(bus.enqueue(Fragile{}), EB_ERR_MEMORY);
    assert_logged(fixture_of(state), "test.Fragile");
    bus.dispatch_queued();
    assert_int_equal(stops, 3);
}

void alignment_holds_now_and_later(void **state) {
    eb::Bus bus = bus_of(state);
    int sum = 0;
    const auto sub = bus.on<Wide>([&](const Wide &event) {
        sum += reinterpret_cast<uintptr_t>(&event) % 64 == 0 ? event.value : 0;
    });
    bus.emit(Wide(1));
    bus.enqueue(Paused{});
    bus.enqueue(Wide(2));
    bus.dispatch_queued();
    assert_int_equal(sum, 3);
}

void listed_members_are_described(void **state) {
    eb::Bus bus = bus_of(state);
    assert_true(bus.declare<game::Named>());
    const eb_type *type = eb_find_type(bus.get(), "test.Named");
    assert_int_equal(eb_field_get(eb_find_field(type, "level"), type->defaults).integer, 3);

    game::Derived derived;
    derived.channel = 5;
    assert_int_equal(eb_field_get(eb::type_of<game::Derived>()->fields, &derived).integer, 5);
    assert_int_equal(eb::type_of<game::Changed<int>>()->fields->kind, EB_KIND_I32);

    std::string heard;
    const auto sub = bus.on<game::Named>([&](const game::Named &event) { heard = event.name; });
    bus.enqueue(game::Named{1, std::string(long_text).c_str()});
    bus.dispatch_queued();
    assert_string_equal(heard.c_str(), long_text);
}

void c_can_store_a_declared_type(void **state) {
    eb::Bus bus = bus_of(state);
    std::string heard;
    const auto sub = bus.on<Chat>([&](const Chat &chat) { heard = chat.text; });
    bus.declare<Chat>();
    const Chat chat{long_text};
    eb_enqueue_raw(bus.get(), EB_WORLD, eb_find_type(bus.get(), "game.Chat"), &chat);
    bus.dispatch_queued();
    assert_string_equal(heard.c_str(), long_text);
}

void both_languages_describe_a_type_alike(void **state) {
    eb_bus *bus = fixture_of(state)->bus;
    for (const eb_type *type :
         {eb_type_of(Damaged), eb_type_of(Paused), eb_type_of(Scalars), eb_type_of(Compounds),
          eb_type_of(Contact), eb_type_of(Pushed), eb_type_of(Pulled), eb_type_of(Counted)}) {
        // An observer pins the layout, so that another one would be refused.
        eb_observe_raw(bus, EB_WORLD, type, [](void *, eb_context *) {}, nullptr);
        assert_non_null(eb_declare(bus, c_type_named(type->name)));
    }
    const Scalars scalars;
    assert_true(scalars.flag && scalars.i64 == -64 && scalars.u64 == UINT64_MAX);
    assert_true(scalars.f32 == 0.5F && scalars.size == 0);
    const Compounds compounds;
    assert_memory_equal(&compounds, c_type_named("test.Compounds")->defaults,
                        offsetof(Compounds, text));
    assert_string_equal(compounds.text, "text");
}

void c_and_cpp_hear_each_other(void **state) {
    eb::Bus bus = bus_of(state);
    float total = 0;
    std::string sources;
    c_observe_doubling(bus.get(), 7);
    bus.observe<Damaged>(7, [&](const Damaged &event) {
        total += event.amount;
        sources += event.source;
    });
    c_emit_damage(bus.get(), 7, 1);
    bus.emit(7, Damaged{10, " fire "});
    bus.enqueue(7, Damaged{100});
    eb_dispatch_queued(bus.get());
    assert_true(total == 222);
    assert_string_equal(sources.c_str(), "unknown fire unknown");

    int drops = 0;
    bus.enqueue(Counted{&drops});
    bus.dispatch_queued();
    assert_int_equal(drops, 1);
}

} // namespace

int run_types_tests() {
    const CMUnitTest tests[] = {
        fixture_test(a_stored_event_is_destroyed_once_however_it_ends),
        fixture_test(only_a_heard_or_stored_lvalue_is_copied),
        fixture_test(an_emit_leaves_the_callers_instance_alone),
        fixture_test(an_event_that_only_moves_is_delivered),
        fixture_test(an_event_that_only_moves_is_destroyed_once),
        fixture_test(a_refused_event_stays_with_the_caller),
        fixture_test(an_event_whose_move_may_throw_is_copied),
        fixture_test(alignment_holds_now_and_later),
        fixture_test(listed_members_are_described),
        fixture_test(c_can_store_a_declared_type),
        fixture_test(both_languages_describe_a_type_alike),
        fixture_test(c_and_cpp_hear_each_other),
    };
    return cmocka_run_group_tests_name("types", tests, nullptr, nullptr);
}

// Which types are the same, and which copies are refused.
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <variant>

#include "common.hpp"
#include "plugin.hpp"

#ifdef PLUGIN
#include <dlfcn.h>
#endif

namespace menu {
struct Hit {
    std::string text;
};
EB_CPP_EVENT(Hit, "test.Hit");
} // namespace menu

namespace arena {
struct Hit {
    alignas(std::string) char bytes[sizeof(std::string) - sizeof(void *)];
    std::unique_ptr<int> victim;
    Hit() = default;
    Hit(const Hit &) : Hit() {}
};
EB_CPP_EVENT(Hit, "test.Hit");
} // namespace arena

EB_CPP_EVENT(quest::Offer<double>, "test.Offer");

namespace {

// C++'s own declaration of the struct that C knows as Damaged.
struct Wound {
    float amount;
    const char *source;
};
EB_CPP_EVENT(Wound, "game.Damaged", (float, amount), (const char *, source));

struct Aimed {
    const char *name;
    int *target;
};
EB_CPP_EVENT(Aimed, "test.Aimed", (const char *, name), (int *, target));

void two_classes_of_one_name_and_size_do_not_match(void **state) {
    static_assert(sizeof(menu::Hit) == sizeof(arena::Hit));
    eb::Bus bus = bus_of(state);
    int heard = 0;
    const auto hits = bus.on<menu::Hit>([&] { heard++; });
    const auto offers = bus.on<quest::Offer<long>>([&] { heard++; });
    assert_int_equal(bus.emit(arena::Hit{}), EB_ERR_LAYOUT);
    assert_int_equal(bus.enqueue(arena::Hit{}), EB_ERR_LAYOUT);
    assert_int_equal(bus.emit(quest::Offer<double>{}), EB_ERR_LAYOUT);
    assert_false(bus.on<arena::Hit>([] {}));
    bus.dispatch_queued();
    assert_int_equal(heard, 0);
}

// Each compiler that runs this must give these, or its modules would not match another's.
void every_compiler_signs_a_class_alike(void **) {
    using Nested = quest::Offer<std::map<std::string, const Wound *>>;
    assert_string_equal(eb::type_of<menu::Hit>()->signature, "cafdc3fcfe1183cd");
    assert_string_equal(eb::detail::sign<Nested>("any/folder/quests.hpp").text, "9d8b7a159ce34e62");
}

void a_plain_struct_matches_its_twin_in_c(void **state) {
    eb::Bus bus = bus_of(state);
    float total = 0;
    const auto sub = bus.on<Damaged>([&](const Damaged &hit) { total += hit.amount; });
    assert_int_equal(bus.emit(Wound{2, "thorn"}), EB_OK);
    assert_true(total == 2);
}

void a_pointer_field_is_named(void **) {
    assert_string_equal(eb::type_of<Aimed>()->pointer_field, "target");
    assert_null(eb::type_of<Wound>()->pointer_field);
}

void what_a_plugin_stored_outlasts_it(void **) {
#ifdef PLUGIN
    eb::Bus bus;
    size_t rewards = 0;
    bus.observe<quest::Offer<long>>(EB_WORLD,
                                    [&](const auto &offer) { rewards += offer.rewards.size(); });
    void *plugin = dlopen(PLUGIN, RTLD_NOW);
    assert_non_null(plugin);
    const auto run = reinterpret_cast<eb_status (*)(eb_bus *)>(dlsym(plugin, "offer_and_leave"));
    assert_int_equal(run(bus.get()), EB_OK);
    dlclose(plugin);
    assert_null(dlopen(PLUGIN, RTLD_NOW | RTLD_NOLOAD));
    bus.update(2);
    assert_int_equal(rewards, 6);
#else
    skip();
#endif
}

using Coins = std::vector<std::unique_ptr<int>>;

struct Purse {
    int count;
    Coins coins;
};
EB_CPP_EVENT(Purse, "test.Purse", (int, count));

struct Vault {
    std::optional<int> code;
    std::string name;
    std::map<int, std::deque<Purse>> shelves;
};
EB_CPP_EVENT(Vault, "test.Vault");

// Its members cannot be seen.
class Chest {
public:
    explicit Chest(Coins coins) : coins_(std::move(coins)) {}

private:
    Coins coins_;
};
EB_CPP_EVENT(Chest, "test.Chest");

struct Tree {
    std::variant<int, std::string> label;
    std::optional<std::string> note;
    std::shared_ptr<Coins> shared;
    std::function<void(Coins)> visit;
    std::vector<Tree> children;
};
EB_CPP_EVENT(Tree, "test.Tree");

template <class T>
void store_in_every_way(void **state, T (*make)()) {
    eb::Bus bus = bus_of(state);
    eb::Inbox inbox(bus, 4096);
    int heard = 0;
    assert_true(bus.declare<T>());
    assert_int_equal(eb_reserve_type(bus.get(), eb::type_of<T>(), 10), EB_OK);
    const auto sub = bus.on<T>([&] { heard++; });
    assert_int_equal(bus.enqueue(make()), EB_OK);
    assert_int_equal(inbox.post(make()), EB_OK);
    assert_int_not_equal(bus.enqueue_after(1, EB_WORLD, make()).id, 0);
    assert_int_equal(bus.enqueue_after(1, EB_WORLD, make(), eb::Schedule().repeat()).id, 0);
    assert_logged(fixture_of(state), "can only be moved");
    bus.update(1);
    assert_int_equal(heard, 3);
}

Purse make_purse() {
    Purse purse{1, {}};
    purse.coins.push_back(std::make_unique<int>(5));
    return purse;
}

void a_container_that_only_moves_is_declared_queued_timed_and_posted(void **state) {
    store_in_every_way(state, make_purse);
    store_in_every_way<Vault>(state, [] {
        Vault vault;
        vault.shelves[1].push_back(make_purse());
        return vault;
    });
    assert_true(bus_of(state).declare<Chest>());
    assert_int_equal(bus_of(state).enqueue(Chest(make_purse().coins)), EB_OK);
}

void a_declared_struct_of_standard_parts_can_be_copied(void **state) {
    eb::Bus bus = bus_of(state);
    size_t children = 0;
    assert_true(bus.declare<Tree>());
    Tree tree;
    tree.children.resize(2);
    assert_int_equal(eb_enqueue_raw(bus.get(), 7, eb_find_type(bus.get(), "test.Tree"), &tree),
                     EB_OK);
    bus.observe<Tree>(7, [&](const Tree &heard) { children = heard.children.size(); });
    bus.dispatch_queued();
    assert_int_equal(children, 2);
}

struct Order {
    Order() = default;
    Order(const Order &) = default;
    Order(Order &&) = default;
    virtual ~Order() = default;
    virtual char kind() const { return 'o'; }
};
EB_CPP_EVENT(Order, "test.Order");

struct Retreat : Order {
    char kind() const override { return 'r'; }
};

void a_derived_event_is_heard_whole_or_refused(void **state) {
    eb::Bus bus = bus_of(state);
    eb::Inbox inbox(bus, 1024);
    std::string heard;
    bus.observe<Order>(7, [&](const Order &order) { heard += order.kind(); });
    Retreat retreat;
    Order &order = retreat;
    const auto temporary = [&]() -> Order && { return std::move(order); };
    for (const eb_status status :
         {bus.emit(7, order), bus.emit<Order>(7, retreat), bus.enqueue(7, order),
          bus.enqueue(7, temporary()), bus.enqueue_latest(7, order), bus.retain(7, order),
          bus.enqueue_many(nullptr, 1, &order), inbox.post(7, order), inbox.post(7, temporary())}) {
        assert_int_equal(status, EB_ERR_ARGUMENT);
    }
    assert_int_equal(bus.enqueue_after(1, 7, order).id, 0);
    assert_int_equal(bus.enqueue_after(1, 7, temporary()).id, 0);
    assert_logged(fixture_of(state), "derived from Order, and a copy would slice it");
    bus.deliver(7, order);
    bus.bubble(7, order);
    bus.emit(7, temporary());
    bus.enqueue(7, Order{});
    bus.update(1);
    assert_string_equal(heard.c_str(), "rrro");
}

// Its copy constructor calls the bus.
struct Echo {
    static inline std::function<void()> on_copy;
    std::string text = long_text;

    Echo() = default;
    Echo(const Echo &other) : text(other.text) {
        if (const auto call = std::exchange(on_copy, nullptr)) {
            call();
        }
    }
};
EB_CPP_EVENT(Echo, "test.Echo");

void a_copy_constructor_may_call_the_bus(void **state) {
    eb::Bus bus = bus_of(state);
    const Echo echo;
    int heard = 0;
    int chats = 0;
    bus.observe<Chat>(EB_WORLD, [&] { chats++; });
    const std::function<void(eb_address)> senders[] = {
        [&](eb_address at) { bus.emit(at, echo); },
        [&](eb_address at) { bus.enqueue(at, echo); },
        [&](eb_address at) { bus.enqueue_latest(at, echo); },
        [&](eb_address at) { bus.enqueue_many(&at, 1, &echo); },
        [&](eb_address at) { bus.enqueue_after(1, at, echo); },
        [&](eb_address at) { bus.retain(at, echo); },
    };
    for (const auto &send : senders) {
        for (const bool removing : {false, true}) {
            auto sub = bus.on<Echo>(7, [&](const Echo &copy) { heard += copy.text == long_text; });
            Echo::on_copy = [&] {
                for (int i = 0; i < 500; i++) {
                    bus.enqueue(Chat{long_text});
                }
                if (removing) {
                    sub.reset();
                }
            };
            send(7);
            bus.update(1);
        }
    }
    assert_int_equal(heard, 6);
    assert_int_equal(chats, 12 * 500);
}

void a_dead_entity_takes_nothing_and_the_event_stays(void **) {
    eb_bus_desc desc{};
    desc.is_alive = [](void *, eb_address entity) { return entity != 7; };
    desc.log.write = [](void *, const eb_log_entry *) {};
    eb::Bus bus(desc);
    const auto token = std::make_shared<int>();
    Purse purse = make_purse();
    const auto temporary = [&]() -> Purse && { return std::move(purse); };
    assert_true(bus.is_dead(7));
    assert_int_equal(bus.emit(7, Paused{}), EB_DEAD);
    assert_int_equal(bus.enqueue(7, Paused{}), EB_DEAD);
    assert_int_equal(bus.enqueue(7, temporary()), EB_DEAD);
    assert_int_equal(bus.enqueue_after(1, 7, temporary()).id, 0);
    assert_int_equal(purse.coins.size(), 1);
    assert_false(bus.on<Paused>(7, [token] {}));
    assert_int_equal(bus.watch([token] { return true; }, [] {}, eb::Schedule().owner(7)).id, 0);
    assert_int_equal(token.use_count(), 1);
    assert_int_equal(bus.set_permanent(7), EB_OK);
    assert_true(bus.on<Paused>(7, [] {}));
}

} // namespace

int run_identity_tests() {
    const CMUnitTest tests[] = {
        fixture_test(two_classes_of_one_name_and_size_do_not_match),
        cmocka_unit_test(every_compiler_signs_a_class_alike),
        fixture_test(a_plain_struct_matches_its_twin_in_c),
        cmocka_unit_test(a_pointer_field_is_named),
        cmocka_unit_test(what_a_plugin_stored_outlasts_it),
        fixture_test(a_container_that_only_moves_is_declared_queued_timed_and_posted),
        fixture_test(a_declared_struct_of_standard_parts_can_be_copied),
        fixture_test(a_derived_event_is_heard_whole_or_refused),
        fixture_test(a_copy_constructor_may_call_the_bus),
        cmocka_unit_test(a_dead_entity_takes_nothing_and_the_event_stays),
    };
    return cmocka_run_group_tests_name("identity", tests, nullptr, nullptr);
}

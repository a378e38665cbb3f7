// A bus that ends inside its own callbacks. This is built with and without exceptions.
#include "common.hpp"

namespace {

// A dialog that owns its bus, with memory that is on record.
struct Dialog {
    fixture memory{};
    std::unique_ptr<eb::Bus> bus;
    int late = 0;

    explicit Dialog(eb_bus_desc desc = {}) {
        desc.allocator = fixture_allocator(&memory);
        desc.log = fixture_logger(&memory);
        bus = std::make_unique<eb::Bus>(desc);
    }
    void close_on_pause() {
        bus->observe<Paused>(7, [this] { bus.reset(); });
        bus->observe<Paused>(7, [this] { late++; });
        bus->observe<Paused>(EB_ANY, [this] { late++; });
    }
    void assert_gone() const {
        assert_null(bus.get());
        assert_int_equal(late, 0);
        assert_int_equal(memory.bytes, 0);
        assert_int_equal(memory.logged, 0);
    }
};

void every_sender_frees_a_bus_that_its_handler_destroyed(void **) {
    static const eb_address twice[] = {7, 7};
    void (*const senders[])(eb::Bus &) = {
        [](eb::Bus &bus) { bus.emit(7, Paused{}); },
        [](eb::Bus &bus) { bus.bubble(7, Paused{}); },
        [](eb::Bus &bus) { bus.emit_each(twice, 2, Paused{}); },
        [](eb::Bus &bus) { bus.retain(7, Paused{}); },
        [](eb::Bus &bus) {
            bus.enqueue(7, Paused{});
            bus.enqueue(7, Paused{});
            bus.enqueue(7, Chat{long_text});
            bus.dispatch_queued();
        },
        [](eb::Bus &bus) {
            bus.enqueue_after(0.25, 7, Paused{}, eb::Schedule().repeat());
            bus.update(1);
        },
        [](eb::Bus &bus) {
            bus.watch([] { return true; }, [&bus] { bus.emit(7, Paused{}); });
            bus.enqueue(7, Paused{});
            bus.update(1);
        },
        [](eb::Bus &bus) {
            bus.observe<Chat>(1, [&bus] { bus.emit(7, Paused{}); });
            bus.emit(1, Chat{long_text});
        },
    };
    for (const auto send : senders) {
        Dialog dialog;
        dialog.close_on_pause();
        send(*dialog.bus);
        dialog.assert_gone();
    }
}

void an_inline_emit_frees_it_too(void **) {
    Dialog dialog;
    int calls = 0;
    dialog.bus->observe<Paused>(7, [&] {
        if (++calls == 3) {
            dialog.bus.reset();
        }
    });
    for (int i = 0; i < 3; i++) {
        dialog.bus->emit(7, Paused{});
    }
    dialog.assert_gone();
}

void the_hosts_hooks_are_not_called_afterwards(void **) {
    int freed = 0;
    eb_bus_desc desc{};
    desc.user = &freed;
    desc.free_entity = [](void *count, eb_address) { ++*static_cast<int *>(count); };
    Dialog dialog(desc);
    dialog.bus->observe<eb_on_despawn>(7, [&] {
        dialog.bus->despawn(8);
        dialog.bus.reset();
    });
    dialog.bus->despawn(7);
    dialog.assert_gone();
    assert_int_equal(freed, 0);
}

void a_capture_may_hold_the_last_reference_to_the_bus(void **) {
    for (const bool by_subscription : {true, false}) {
        Dialog dialog;
        eb::Bus borrowed(dialog.bus->get());
        auto sub = borrowed.on<Paused>([bus = std::move(dialog.bus)] {});
        if (!by_subscription) {
            borrowed.unobserve(sub.release());
        }
        sub.reset();
        dialog.assert_gone();
    }
}

void a_handler_that_catches_up_may_destroy_it(void **) {
    Dialog dialog;
    dialog.bus->retain(Paused{});
    assert_false(dialog.bus->on<Paused>([&] { dialog.bus.reset(); }, eb::Options().catch_up()));
    dialog.assert_gone();
}

void a_caller_in_c_collects_it(void **) {
    Dialog dialog;
    eb_bus *bus = dialog.bus->get();
    dialog.close_on_pause();
    dialog.bus->observe<Paused>(
        7, [bus] { assert_false(eb_bus_collect(bus)); }, eb::Options().priority(1));
    dialog.bus->enqueue(7, Paused{});
    assert_false(eb_bus_collect(bus));
    assert_int_equal(eb_update(bus, 1), EB_OK);
    assert_true(eb_bus_collect(bus));
    dialog.assert_gone();
}

void what_it_owned_outlives_it_as_empty(void **) {
    Dialog dialog;
    {
        eb::Inbox inbox(*dialog.bus, 1024);
        eb::Reader<Chat> reader(*dialog.bus);
        dialog.bus->emit(Chat{long_text});
        inbox.post(Chat{long_text});
        dialog.close_on_pause();
        dialog.bus->emit(7, Paused{});
        assert_false(inbox);
        assert_int_equal(inbox.post(Chat{}), EB_ERR_ARGUMENT);
        assert_true(reader.read().empty());
    }
    dialog.assert_gone();
}

} // namespace

int run_ending_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_sender_frees_a_bus_that_its_handler_destroyed),
        cmocka_unit_test(an_inline_emit_frees_it_too),
        cmocka_unit_test(the_hosts_hooks_are_not_called_afterwards),
        cmocka_unit_test(a_capture_may_hold_the_last_reference_to_the_bus),
        cmocka_unit_test(a_handler_that_catches_up_may_destroy_it),
        cmocka_unit_test(a_caller_in_c_collects_it),
        cmocka_unit_test(what_it_owned_outlives_it_as_empty),
    };
    return cmocka_run_group_tests_name("ending", tests, nullptr, nullptr);
}

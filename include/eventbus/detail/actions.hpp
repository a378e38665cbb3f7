// Callables as actions and conditions, and the list that takes them back. None of this is API.
#ifndef EVENTBUS_DETAIL_ACTIONS_HPP
#define EVENTBUS_DETAIL_ACTIONS_HPP

#include <eventbus/detail/closures.hpp>
#include <eventbus/wires/action.hpp>

namespace eb::detail {

// Runs users' code for a row or a state machine.
template <class Run>
EB_DETAIL_INLINE void contain(const eb_action_context *ctx, Run run) {
    if (ctx->delivery != nullptr) {
        contain(ctx->delivery, run);
    } else {
        contain(ctx->bus, ctx->catcher, run);
    }
}

template <class F>
void run_action(const eb_action_context *ctx) {
    contain(ctx, [&] { static_cast<void>(call_with<F>(ctx->user, Call(ctx))); });
}

template <class F>
bool test_condition(const eb_action_context *ctx) {
    bool holds = false;
    contain(ctx, [&] { holds = static_cast<bool>(call_with<F>(ctx->user, Call(ctx))); });
    return holds;
}

// What one eb::Wires has registered, as the registry's own copies. Each registration has another.
class Registrations {
public:
    // Keeps the callable and registers it.
    template <class Description, class G>
    eb_status add(eb_wires *wires, Description description, G &&callable) {
        eb_bus *bus = eb_wires_bus(wires);
        if (!keep(bus, std::forward<G>(callable), description, nullptr, EB_WORLD)) {
            return EB_ERR_MEMORY;
        }
        void *memory = eb_allocate_block(bus, sizeof(Entry));
        Entry entry{};
        const eb_status status = memory != nullptr ? enter(wires, description, entry)
                                                   : eb_log(bus, EB_ERR_MEMORY, nullptr, EB_WORLD,
                                                            "out of memory for a callback");
        if (status != EB_OK) {
            eb_release_block(bus, memory, sizeof(Entry));
            discard(description);
            return status;
        }
        entry.older = newest_;
        newest_ = ::new (memory) Entry(entry);
        return EB_OK;
    }

    // Removes those that nothing has replaced. False means that the bus refuses changes just now.
    bool end(eb_wires *wires) noexcept {
        while (newest_ != nullptr) {
            Entry *entry = std::exchange(newest_, newest_->older);
            if (!withdraw(wires, *entry)) {
                newest_ = entry;
                return false;
            }
            eb_release_block(eb_wires_bus(wires), entry, sizeof *entry);
        }
        return true;
    }

private:
    struct Entry {
        Entry *older;
        const eb_action *action;
        const eb_condition *condition;
    };

    static bool withdraw(eb_wires *wires, const Entry &entry) noexcept {
        if (entry.action != nullptr) {
            return eb_find_action(wires, entry.action->name) != entry.action ||
                   eb_unregister_action(wires, entry.action->name);
        }
        return entry.condition == nullptr ||
               eb_find_condition(wires, entry.condition->name) != entry.condition ||
               eb_unregister_condition(wires, entry.condition->name);
    }

    static eb_status enter(eb_wires *wires, const eb_action &action, Entry &entry) noexcept {
        const eb_status status = eb_register_action(wires, &action);
        entry.action = status == EB_OK ? eb_find_action(wires, action.name) : nullptr;
        return status;
    }

    static eb_status enter(eb_wires *wires, const eb_condition &condition, Entry &entry) noexcept {
        const eb_status status = eb_register_condition(wires, &condition);
        entry.condition = status == EB_OK ? eb_find_condition(wires, condition.name) : nullptr;
        return status;
    }

    Entry *newest_ = nullptr;
};

} // namespace eb::detail

#endif

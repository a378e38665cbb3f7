/// @file
/// Wires in C++: callables as actions and conditions, and rows by name.
///
///     eb::Wires wires(bus);
///     wires.action(eb::Action("game.award").required("amount", EB_PARAM_NUMBER),
///                  [&](eb::Call call) { gold += call.param(0).number; });
///     wires.add(chest, eb::Wire("click", "game.award").arg("15").once());
///     wires.play();
///     eb::emit_ui(bus, chest, eb_on_click{});
#ifndef EVENTBUS_WIRES_HPP
#define EVENTBUS_WIRES_HPP

#include <eventbus/detail/actions.hpp>
#include <eventbus/detail/tie.hpp>
#include <eventbus/eventbus.hpp>
#include <eventbus/wires.h>
#include <eventbus/wires/events.hpp>
#include <eventbus/wires/row.hpp>

namespace eb {

/// A bus's wires, and the owner of the actions and conditions that are registered through it. When
/// it is destroyed those go, and the rows stay. A bus may have several, such as one for each
/// system or plugin. It can be moved, and is empty once its bus has ended.
class Wires {
public:
    /// An empty one, which refuses every call.
    Wires() noexcept = default;
    /// The bus's wires, which are made if it has none. On an error this one is empty.
    explicit Wires(const Bus &bus) noexcept
        : tie_(bus.get(), [&](detail::Registrations &) {
              eb_wires *wires = eb_wires_of(bus.get());
              return wires != nullptr ? wires : eb_wires_create(bus.get(), nullptr);
          }) {}
    /// Makes the bus's wires, with the host's hooks, which last as long as the bus. See
    /// eb_wires_create().
    Wires(const Bus &bus, const eb_wires_desc &desc) noexcept
        : tie_(bus.get(),
               [&](detail::Registrations &) { return eb_wires_create(bus.get(), &desc); }) {}

    /// Registers an action, in the place of any that has its name. `run` takes `(eb::Call)` or
    /// nothing, and its exceptions follow a handler's rules.
    template <class F>
    eb_status action(const Action &described, F &&run) {
        eb_action action = described.get();
        action.run =
            detail::is_null<std::decay_t<F>>(run) ? nullptr : detail::run_action<std::decay_t<F>>;
        return *this ? tie_.state()->add(get(), action, std::forward<F>(run))
                     : eb_register_action(nullptr, &action);
    }
    /// As action(), for a condition. One that throws does not hold.
    template <class F>
    eb_status condition(const char *name, F &&test) {
        eb_condition condition{};
        condition.name = name;
        condition.test = detail::is_null<std::decay_t<F>>(test)
                             ? nullptr
                             : detail::test_condition<std::decay_t<F>>;
        return *this ? tie_.state()->add(get(), condition, std::forward<F>(test))
                     : eb_register_condition(nullptr, &condition);
    }

    /// Gives an entity a row, after its others. See eb_add_wire().
    eb_status add(eb_address entity, const Wire &wire) noexcept {
        eb_wire row = wire.row_;
        row.params = wire.params_;
        if (*this && row.param_count > EB_MAX_PARAMS) {
            return eb_log(eb_wires_bus(get()), EB_ERR_LIMIT, row.event, entity,
                          "a row has more values than the %d that an action can take",
                          EB_MAX_PARAMS);
        }
        return eb_add_wire(get(), entity, &row);
    }
    /// See eb_remove_wire().
    eb_status remove(eb_address entity, size_t index) noexcept {
        return eb_remove_wire(get(), entity, index);
    }
    /// How many rows the entity has.
    size_t count(eb_address entity) const noexcept { return eb_count_wires(get(), entity); }

    /// Enters or leaves play mode. See eb_wires_play().
    void play(bool playing = true) noexcept { eb_wires_play(get(), playing); }
    /// Reads an entity's name and parent. See eb_wires_track().
    eb_status track(eb_address entity) noexcept { return eb_wires_track(get(), entity); }
    /// The entity that a row on `from` means by this name, or 0. See eb_wires_find().
    eb_address find(eb_address from, const char *name) const noexcept {
        return eb_wires_find(get(), from, name);
    }
    /// The entity's blackboard.
    Blackboard blackboard(eb_address entity) const noexcept {
        return Blackboard(eb_blackboard_of(get(), entity));
    }
    /// Starts an entity in a state machine, or with null stops it. See eb_set_machine().
    eb_status set_machine(eb_address entity, eb_machine *machine) noexcept {
        return eb_set_machine(get(), entity, machine);
    }
    /// The name of the entity's state, or null.
    const char *state_of(eb_address entity) const noexcept { return eb_state_of(get(), entity); }

    /// The C wires, for every call that has no member here, or null.
    eb_wires *get() const noexcept { return tie_.get(); }
    /// Whether there are wires.
    explicit operator bool() const noexcept { return get() != nullptr; }

private:
    detail::Tie<eb_wires, detail::Registrations> tie_;
};

} // namespace eb

#endif

// Owning something that also ends with its bus. None of this is API.
#ifndef EVENTBUS_DETAIL_TIE_HPP
#define EVENTBUS_DETAIL_TIE_HPP

#include <eventbus/bus.h>
#include <eventbus/layer.h>

#include <new>
#include <utility>

namespace eb::detail {

// Points at a thing of the bus's, until this or the bus ends. `State::end(thing)` then ends the
// thing. If it cannot yet, it gives false and is asked again at each update.
template <class Thing, class State>
class Tie {
public:
    Tie() noexcept = default;
    // Borrows the thing.
    explicit Tie(Thing *thing) noexcept : thing_(thing) {}
    // Owns the thing that `make(state)` gives, if any. The state stays in place until it has ended.
    template <class Make>
    Tie(eb_bus *bus, Make make) noexcept {
        void *memory = eb_allocate_block(bus, sizeof(Knot));
        if (memory == nullptr) {
            eb_log(bus, bus != nullptr ? EB_ERR_MEMORY : EB_ERR_ARGUMENT, nullptr, EB_WORLD, "%s",
                   bus != nullptr ? "out of memory for an owner" : "the bus is NULL");
            return;
        }
        knot_ = ::new (memory) Knot{{}, bus, this, nullptr, {}};
        knot_->layer.close = close;
        thing_ = knot_->thing = make(knot_->state);
        // Layers close newest first, so this one goes before the thing's own.
        if (thing_ == nullptr || eb_attach(bus, &knot_->layer, knot_) != EB_OK) {
            close(knot_);
        }
    }
    Tie(Tie &&other) noexcept { take(other); }
    Tie &operator=(Tie &&other) noexcept {
        Tie incoming(std::move(other));
        const Tie old(std::move(*this));
        take(incoming);
        return *this;
    }
    ~Tie() {
        if (knot_ == nullptr) {
            return;
        }
        Knot *knot = knot_;
        eb_bus *bus = knot->bus;
        let_go(knot);
        try_to_end(knot, 0);
        eb_bus_collect(bus);
    }

    Thing *get() const noexcept { return thing_; }
    // Null unless it owns a thing.
    State *state() const noexcept { return knot_ != nullptr ? &knot_->state : nullptr; }

private:
    struct Knot {
        eb_layer layer;
        eb_bus *bus;
        Tie *owner;
        Thing *thing;
        State state;
    };

    void take(Tie &other) noexcept {
        thing_ = std::exchange(other.thing_, nullptr);
        knot_ = std::exchange(other.knot_, nullptr);
        if (knot_ != nullptr) {
            knot_->owner = this;
        }
    }

    static void let_go(Knot *knot) noexcept {
        if (Tie *owner = std::exchange(knot->owner, nullptr)) {
            owner->thing_ = nullptr;
            owner->knot_ = nullptr;
        }
    }

    static void release(Knot *knot) noexcept {
        eb_bus *bus = knot->bus;
        knot->~Knot();
        eb_release_block(bus, knot, sizeof(Knot));
    }

    static eb_status try_to_end(void *state, double) noexcept {
        auto *knot = static_cast<Knot *>(state);
        if (knot->state.end(knot->thing)) {
            eb_detach(knot->bus, &knot->layer, knot);
            release(knot);
        } else {
            knot->layer.update = try_to_end;
        }
        return EB_OK;
    }

    static void close(void *state) noexcept {
        auto *knot = static_cast<Knot *>(state);
        let_go(knot);
        if (knot->thing != nullptr) {
            knot->state.end(knot->thing);
        }
        release(knot);
    }

    Thing *thing_ = nullptr;
    Knot *knot_ = nullptr;
};

} // namespace eb::detail

#endif

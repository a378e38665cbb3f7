/// @file
/// The options of timers and watchers, and the walk over what is pending.
#ifndef EVENTBUS_TIMER_HPP
#define EVENTBUS_TIMER_HPP

#include <eventbus/event.hpp>
#include <eventbus/pending.h>

namespace eb {

/// The options of a timer or a watcher, as a chain: `eb::Schedule().owner(door).repeat()`. A
/// watcher takes only those two.
class Schedule {
public:
    /// The timer or watcher goes when this entity despawns.
    Schedule &owner(eb_address entity) noexcept { return options_.owner = entity, *this; }
    /// A timer fires at every multiple of its delay, and a watcher at every change to true.
    Schedule &repeat(bool again = true) noexcept { return options_.repeat = again, *this; }
    /// The timer repeats, and ends after this many firings.
    Schedule &count(uint64_t firings) noexcept { return options_.count = firings, *this; }
    /// The seconds until a repeating timer first fires.
    Schedule &first(double seconds) noexcept { return options_.first = seconds, *this; }
    /// The clock that the timer runs on, below EB_CLOCKS.
    Schedule &clock(unsigned number) noexcept { return options_.clock = number, *this; }
    /// No save holds the timer, and a load keeps it.
    Schedule &transient(bool unsaved = true) noexcept {
        return options_.transient = unsaved, *this;
    }

    /// The C options.
    const eb_timer_options &get() const noexcept { return options_; }

private:
    eb_timer_options options_{};
};

/// What Bus::pending() gives: an eb_pending at each step of a range-for, which can be run once. The
/// loop may change the bus. See eb_walk_pending().
class Pending {
public:
    /// A place in the walk.
    class Iterator {
    public:
        /// The end is null.
        explicit Iterator(Pending *walk) noexcept : walk_(walk) {}
        /// Its pointers live until the bus next changes.
        const eb_pending &operator*() const noexcept { return walk_->pending_; }
        /// Takes a step.
        Iterator &operator++() noexcept {
            walk_ = eb_next_pending(&walk_->walk_, &walk_->pending_) ? walk_ : nullptr;
            return *this;
        }
        /// Whether only one of the two is the end.
        bool operator!=(Iterator other) const noexcept { return walk_ != other.walk_; }

    private:
        Pending *walk_;
    };

    /// Takes over a walk that C began.
    explicit Pending(const eb_pending_walk &walk) noexcept : walk_(walk) {}
    /// Takes the first step.
    Iterator begin() noexcept { return ++Iterator(this); }
    /// The end.
    Iterator end() noexcept { return Iterator(nullptr); }

private:
    eb_pending_walk walk_;
    eb_pending pending_{};
};

} // namespace eb

#endif

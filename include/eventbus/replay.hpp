/// @file
/// Recording a game's input and replaying it, in C++.
///
///     eb::Recording recording(bus, eb::inputs<Jump, Fire>);
///
///     eb::Replay replay(bus, recording.bytes());
///     while (replay.next()) { bus.update(replay.seconds()); }
#ifndef EVENTBUS_REPLAY_HPP
#define EVENTBUS_REPLAY_HPP

#include <eventbus/detail/tie.hpp>
#include <eventbus/replay.h>
#include <eventbus/save.hpp>

namespace eb {

/// A list of event types.
template <class... Types>
struct Inputs {};

/// The types whose events a recording holds: `eb::inputs<Jump, Fire>`.
template <class... Types>
constexpr Inputs<Types...> inputs{};

/// Records a bus until it is stopped or destroyed, or the bus ends. It can be moved.
class Recording {
public:
    /// One that records nothing.
    Recording() noexcept = default;
    /// Records to memory. See bytes().
    template <class... Types>
    Recording(Bus &bus, Inputs<Types...> types) noexcept : tape_(new(std::nothrow) Buffer) {
        if (tape_ != nullptr) {
            start(bus.get(), eb_buffer_output(tape_->get()), types);
        } else {
            eb_log(bus.get(), EB_ERR_MEMORY, nullptr, EB_WORLD, "out of memory for a recording");
        }
    }
    /// Records to an output, which must outlast the recording. See eb_record_start().
    template <class... Types>
    Recording(Bus &bus, Inputs<Types...> types, eb_output output) noexcept {
        start(bus.get(), output, types);
    }
    /// Leaves `other` empty.
    Recording(Recording &&other) noexcept = default;
    /// Ends the recording that this one made, and leaves `other` empty.
    Recording &operator=(Recording &&other) noexcept = default;
    ~Recording() { stop(); }

    /// What has been recorded to memory, until the next update. It stays after the end.
    std::string_view bytes() const noexcept { return tape_ != nullptr ? tape_->bytes() : ""; }
    /// Ends the recording, and gives its first error. One that is not running gives EB_ERR_CLOSED.
    eb_status stop() noexcept {
        if (!*this) {
            return EB_ERR_CLOSED;
        }
        const auto tie = std::move(tie_);
        tie.state()->stopped = true;
        return eb_record_stop(tie.get());
    }
    /// Whether it has started, and has not been stopped.
    explicit operator bool() const noexcept { return tie_.get() != nullptr; }

private:
    struct Ending {
        bool stopped = false;

        bool end(eb_bus *bus) const noexcept {
            if (!stopped) {
                eb_record_stop(bus);
            }
            return true;
        }
    };

    template <class... Types>
    void start(eb_bus *bus, eb_output output, Inputs<Types...>) noexcept {
        const char *const names[] = {detail::describe<Types>()->name..., nullptr};
        eb_record_desc desc{};
        desc.inputs = names;
        desc.input_count = sizeof...(Types);
        tie_ = {bus, [&](Ending &) {
                    return eb_record_start(bus, output, &desc) == EB_OK ? bus : nullptr;
                }};
    }

    detail::Tie<eb_bus, Ending> tie_; // First, so that an assignment ends it before the tape goes.
    std::unique_ptr<Buffer> tape_;
};

/// Replays a recording, and holds back live input, until it is destroyed or the bus ends. It can be
/// moved.
class Replay {
public:
    /// One that has no frames.
    Replay() noexcept = default;
    /// Loads the recording's save, and keeps a copy of the bytes. See eb_replay_start().
    Replay(Bus &bus, std::string_view bytes, const eb_replay_desc &desc = {}) noexcept
        : tie_(bus.get(), [&](Ending &ending) {
              const eb_output output = eb_buffer_output(ending.tape.get());
              status_ =
                  bytes.empty() || output.write(output.context, bytes.data(), bytes.size())
                      ? eb_replay_start(bus.get(), ending.tape.bytes().data(), bytes.size(), &desc)
                      : eb_log(bus.get(), EB_ERR_MEMORY, nullptr, EB_WORLD,
                               "out of memory for a replay");
              return status_ == EB_OK ? bus.get() : nullptr;
          }) {}

    /// Sends a frame's input, or gives false if no frame is left. An exception from a handler
    /// comes out when all of it is sent. See eb_replay_next().
    bool next() {
        bool more = false;
        if (eb_bus *bus = tie_.get()) {
            double step = 0;
            detail::relay(bus, [&] { return more = eb_replay_next(bus, &step), EB_OK; });
            seconds_ = step;
        }
        return more;
    }
    /// The step that the next update will take.
    double seconds() const noexcept { return seconds_; }
    /// How it has gone so far. If it is not running, `status` says why.
    eb_replay_report progress() const noexcept {
        eb_replay_report stopped{};
        stopped.status = status_ != EB_OK ? status_ : EB_ERR_CLOSED;
        return *this ? eb_replay_progress(tie_.get()) : stopped;
    }
    /// Whether it has started, and its bus has not ended.
    explicit operator bool() const noexcept { return tie_.get() != nullptr; }

private:
    struct Ending {
        Buffer tape;

        static bool end(eb_bus *bus) noexcept { return eb_replay_stop(bus), true; }
    };

    eb_status status_ = EB_OK;
    double seconds_ = 0;
    detail::Tie<eb_bus, Ending> tie_;
};

/// Starts or stops hashing each frame. See eb_hash_frames().
inline eb_status hash_frames(Bus &bus, bool hashed = true) noexcept {
    return eb_hash_frames(bus.get(), hashed);
}

/// The hash of the last whole frame, or zero. See eb_frame_hash().
inline uint64_t frame_hash(const Bus &bus) noexcept {
    return eb_frame_hash(bus.get());
}

} // namespace eb

#endif

/// @file
/// Readers in C++: a type's events, for a system to loop over.
#ifndef EVENTBUS_READER_HPP
#define EVENTBUS_READER_HPP

#include <eventbus/bus.hpp>
#include <eventbus/detail/cursor.hpp>

namespace eb {

/// An event and where it was sent. It suits `for (auto [target, event] : ...)`.
template <class T>
struct Sent {
    eb_address target; ///< Where it was sent.
    const T &event;    ///< As its observers left it.
};

/// What one read gave. It lasts until the reader's next read, or the end of the reader or its bus.
template <class T>
class Batch {
public:
    /// Views `count` events and their targets.
    Batch(const T *events, const eb_address *targets, size_t count) noexcept
        : events_(events), targets_(targets), count_(count) {}

    /// How many events it has.
    size_t size() const noexcept { return count_; }
    /// Whether it has none.
    bool empty() const noexcept { return count_ == 0; }
    /// The events as an array.
    const T *events() const noexcept { return events_; }
    /// Their targets as an array.
    const eb_address *targets() const noexcept { return targets_; }
    /// The event at an index below size().
    Sent<T> operator[](size_t index) const noexcept { return {targets_[index], events_[index]}; }
    /// For a range-for.
    detail::Cursor<Batch> begin() const noexcept { return {*this, 0}; }
    /// For a range-for.
    detail::Cursor<Batch> end() const noexcept { return {*this, count_}; }

private:
    const T *events_;
    const eb_address *targets_;
    size_t count_;
};

/// Owns a reader, which collects a copy of each T that is delivered from now on. It can be moved,
/// and may outlive its bus. See eb_reader.
template <class T>
class Reader {
public:
    /// An empty one, which reads nothing.
    Reader() noexcept = default;
    /// Makes a reader, or on an error an empty one.
    explicit Reader(const Bus &bus) noexcept
        : reader_(eb_reader_create_raw(bus.get(), detail::copied<T>())) {
        static_assert(!std::is_polymorphic_v<T> || std::is_final_v<T>,
                      "a reader's copies would slice derived events: make the class final");
    }

    /// The events that came since the last read.
    Batch<T> read() noexcept {
        size_t count = 0;
        const eb_address *targets = nullptr;
        const void *events = reader_ != nullptr
                                 ? eb_read_raw(get(), detail::describe<T>(), &count, &targets)
                                 : nullptr;
        return {static_cast<const T *>(events), targets, count};
    }
    /// How many events the last read lacks. See eb_reader_dropped().
    size_t dropped() const noexcept { return eb_reader_dropped(get()); }
    /// Sets how many unread events it holds.
    void set_limit(size_t events) noexcept { eb_reader_set_limit(get(), events); }

    /// The C reader, or null.
    eb_reader *get() const noexcept { return reader_.get(); }
    /// Whether there is a reader.
    explicit operator bool() const noexcept { return reader_ != nullptr; }

private:
    struct Destroy {
        void operator()(eb_reader *reader) const noexcept { eb_reader_destroy(reader); }
    };

    std::unique_ptr<eb_reader, Destroy> reader_;
};

} // namespace eb

#endif

/// @file
/// Inboxes in C++: the way in for other threads.
#ifndef EVENTBUS_INBOX_HPP
#define EVENTBUS_INBOX_HPP

#include <eventbus/bus.hpp>
#include <eventbus/detail/tie.hpp>

namespace eb {

/// Posts a copy of the event from any thread, on which its copy constructor runs. One that a copy
/// would slice gives EB_ERR_ARGUMENT. As with any post, nothing is logged. See eb_post().
template <class T>
eb_status post(eb_inbox *inbox, eb_address address, const T &event) noexcept {
    return detail::is_sliced(event)
               ? EB_ERR_ARGUMENT
               : eb_post_raw(inbox, address, detail::copied<T>(), std::addressof(event));
}

/// Moves the event into the inbox. On an error it is left as it was.
template <class T, class = detail::IfRvalue<T>>
eb_status post(eb_inbox *inbox, eb_address address, T &&event) noexcept {
    if constexpr (detail::is_plain<T> || !detail::is_moved<T>()) {
        return post(inbox, address, std::as_const(event));
    } else {
        return detail::is_sliced(event)
                   ? EB_ERR_ARGUMENT
                   : eb_post_move(inbox, address, detail::describe<T>(), std::addressof(event));
    }
}

/// Owns an inbox. It can be moved, and is empty once its bus has ended. Only post() and
/// hand_over() are for other threads, which must have stopped before the inbox or its bus ends.
class Inbox {
public:
    /// Who posts.
    enum Producers {
        many,   ///< Any threads at once.
        single, ///< One thread at a time, which is cheaper. See eb_inbox_create_single().
    };

    /// An empty one, which refuses every post.
    Inbox() noexcept = default;
    /// Makes an inbox of at least `capacity` bytes, or on an error an empty one.
    Inbox(const Bus &bus, size_t capacity, Producers producers = many) noexcept
        : tie_(bus.get(), [&](Ending &) {
              return producers == single ? eb_inbox_create_single(bus.get(), capacity)
                                         : eb_inbox_create(bus.get(), capacity);
          }) {}

    /// See eb::post().
    template <class T>
    eb_status post(eb_address address, T &&event) const noexcept {
        return eb::post(get(), address, std::forward<T>(event));
    }
    /// post() at EB_WORLD.
    template <class T>
    eb_status post(T &&event) const noexcept {
        return post(EB_WORLD, std::forward<T>(event));
    }
    /// See eb_inbox_hand_over().
    void hand_over() const noexcept { eb_inbox_hand_over(get()); }

    /// The C inbox, or null.
    eb_inbox *get() const noexcept { return tie_.get(); }
    /// Whether there is an inbox.
    explicit operator bool() const noexcept { return get() != nullptr; }

private:
    struct Ending {
        static bool end(eb_inbox *inbox) noexcept { return eb_inbox_destroy(inbox), true; }
    };

    detail::Tie<eb_inbox, Ending> tie_;
};

} // namespace eb

#endif

/// @file
/// Inboxes: the way in for other threads. Only posting is for any thread.
#ifndef EVENTBUS_INBOX_H
#define EVENTBUS_INBOX_H

#include <eventbus/event.h>

EB_BEGIN_C

/// The largest capacity of an inbox, in bytes.
#define EB_MAX_INBOX_SIZE ((size_t)1 << 30)

/// A bounded mailbox that any number of threads post to.
typedef struct eb_inbox eb_inbox;

/// Makes an inbox of at least `capacity` bytes, or returns NULL. A post takes its event and its
/// strings plus a header of 24 bytes, and may take up to half the inbox.
EB_API eb_inbox *eb_inbox_create(eb_bus *bus, size_t capacity);

/// As eb_inbox_create(), for posts from one thread at a time, which are then several times cheaper.
/// The first thread to post has the inbox, and until it calls eb_inbox_hand_over() the posts of
/// others give EB_ERR_BUSY. Do not post to it from a signal handler.
EB_API eb_inbox *eb_inbox_create_single(eb_bus *bus, size_t capacity);

/// Lets the next thread that posts have an inbox from eb_inbox_create_single(). It does nothing
/// unless the calling thread has the inbox. Any thread.
EB_API void eb_inbox_hand_over(eb_inbox *inbox);

/// Moves what the inbox holds to the queue, and frees it. No thread may still be posting. If the
/// queue has no memory, the bus keeps the rest for a later drain. Destroying the bus destroys its
/// inboxes. NULL is ignored.
EB_API void eb_inbox_destroy(eb_inbox *inbox);

/// Has `wake` called, on the posting thread, by the first post after each drain. It may be set
/// while threads post, but not replaced. On another thread than the bus's, it must not call the
/// bus.
EB_API void eb_inbox_set_wake(eb_inbox *inbox, void (*wake)(void *user), void *user);

/// `eb_post(inbox, address, Type, fields...)` is eb_enqueue() from any thread. It never allocates,
/// logs or waits. Gives EB_ERR_FULL if there is no room now, and EB_ERR_LIMIT if there never is.
#define eb_post(inbox, address, ...)                                                               \
    EB_DETAIL_QUIET(eb_status, eb_post_raw(inbox, address, EB_DETAIL_TYPE_AND_EVENT(__VA_ARGS__, )))

/// `eb_post_value(inbox, address, Type, &event)` is eb_post() for an instance.
#define eb_post_value(inbox, address, Type, ...)                                                   \
    eb_post_raw(inbox, address, eb_type_of(Type), EB_DETAIL_VALUE(Type, __VA_ARGS__))

/// Moves posts to the queue, inbox by inbox in the order of their creation, and logs refusals. This
/// is the first step of eb_update().
EB_API eb_status eb_drain_inboxes(eb_bus *bus);

/// eb_post_value() by descriptor, which must stay valid until the post is drained.
EB_API eb_status eb_post_raw(eb_inbox *inbox, eb_address address, const eb_type *type,
                             const void *event);

/// As eb_post_raw(), through the type's `move` hook if it has one. A refused event is not moved.
EB_API eb_status eb_post_move(eb_inbox *inbox, eb_address address, const eb_type *type,
                              void *event);

EB_END_C

#endif

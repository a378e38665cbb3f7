/// @file
/// Carrying an endpoint's messages. Any channel will do that keeps them whole, in order and once.
#ifndef EVENTBUS_TABLES_TRANSPORT_H
#define EVENTBUS_TABLES_TRANSPORT_H

#include <eventbus/tables/endpoint.h>

EB_BEGIN_C

/// The largest message, in bytes. A flush that has more for one peer sends several.
#define EB_MAX_MESSAGE ((size_t)1 << 18)

/// The largest datagram, in bytes.
#define EB_MAX_DATAGRAM 1200

/// Connects a client to a server on the same thread, on one bus or on two. A flush on either side
/// hands its messages straight to the other. `token` is copied. An observer may call this.
EB_API eb_status eb_loopback_connect(eb_endpoint *client, eb_endpoint *server, const void *token,
                                     size_t token_size);

/// A transport's hooks. Only `send` is required. The endpoint copies them, and knows a transport
/// by this struct's address and its context.
typedef struct eb_transport {
    /// Takes a copy of one message for a link. Any status but EB_OK ends the connection.
    eb_status (*send)(void *context, uint64_t link, const void *message, size_t size);
    /// The bytes that were sent on a link and are still held. They count against the budget.
    size_t (*backlog)(void *context, uint64_t link);
    /// The last call for a link, unless it was lost. Deliver what was sent and hang up; for
    /// EB_REASON_BACKLOG, or for EB_REASON_NONE when the peer closed first, just hang up.
    void (*close)(void *context, uint64_t link, eb_reason reason);
    /// Once attached: an advance begins. This hook may open peers and pass messages in.
    void (*poll)(void *context);
    /// Once attached: a flush has sent its last message.
    void (*flush)(void *context);
    /// Once attached: the endpoint has closed every link, and is about to be freed.
    void (*destroy)(void *context);
    /// Takes a copy of one datagram, which may be lost, doubled or overtaken. The other side passes
    /// it to eb_peer_receive_datagram(). Without this hook, unreliable rows go in messages.
    void (*send_datagram)(void *context, uint64_t link, const void *datagram, size_t size);
    /// Sets `round_trip`, `loss` and `rejected` for eb_user_stats(), as far as it knows them.
    void (*measure)(void *context, uint64_t link, eb_link_stats *stats);
    void *reserved[4]; ///< Leave it zero.
} eb_transport;

/// Has the endpoint call a transport's `poll`, `flush` and `destroy`.
EB_API eb_status eb_transport_attach(eb_endpoint *endpoint, const eb_transport *transport,
                                     void *context);

/// Closes the transport's connections as eb_disconnect() does, flushes, and forgets the transport
/// without calling `destroy`. Only EB_ERR_BUSY and EB_ERR_ARGUMENT leave it attached.
EB_API eb_status eb_transport_detach(eb_endpoint *endpoint, const eb_transport *transport,
                                     void *context);

/// One connection for eb_peer_open().
typedef struct eb_peer_desc {
    const eb_transport *transport;
    void *context; ///< Passed to the transport's hooks.
    uint64_t link; ///< The transport's own number for the connection.
    /// Names the other side in the log and to `admit`. Up to 63 bytes are kept.
    const char *origin;
    const void *token; ///< On a client, what the server's `admit` gets. It is copied.
    size_t token_size;
    void *reserved[4]; ///< Leave it zero.
} eb_peer_desc;

/// Starts a connection, and its handshake's clock. A client that has a connection gives
/// EB_ERR_DUPLICATE. A full server gives EB_ERR_FULL, but one with an `admit` hook first lets 16
/// more ask it. An observer may call this.
EB_API eb_status eb_peer_open(eb_endpoint *endpoint, const eb_peer_desc *desc, eb_peer *peer);

/// Passes in one message, which is not kept. A message that ends the connection, and any after it,
/// give EB_ERR_CLOSED; the next flush then closes the link. An observer may call this.
EB_API eb_status eb_peer_receive(eb_endpoint *endpoint, eb_peer peer, const void *message,
                                 size_t size);

/// As eb_peer_receive(), for a datagram. The transport must have checked that it is unchanged.
EB_API eb_status eb_peer_receive_datagram(eb_endpoint *endpoint, eb_peer peer, const void *datagram,
                                          size_t size);

/// Whether a message that was given to `send` holds rows, for a transport that reports lost ones.
/// Any thread.
EB_API bool eb_message_has_rows(const void *message, size_t size);

/// Ends a connection for a fault that the transport has found, and logs `message`. Its unpublished
/// rows are dropped, unless the reason is EB_REASON_LOST. The next flush closes the link.
EB_API eb_status eb_peer_fail(eb_endpoint *endpoint, eb_peer peer, eb_reason reason,
                              const char *message);

/// Reports that a link is gone, so that no hook is called for it again. Rows that had arrived are
/// still published. Any hook may call this.
EB_API void eb_peer_lost(eb_endpoint *endpoint, eb_peer peer, eb_reason reason, bool by_peer);

EB_END_C

#endif

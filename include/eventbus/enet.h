/// @file
/// Event tables over UDP, on ENet: libeventbus-enet, or `eventbus-enet` to pkg-config.
///
/// ENet speaks IPv4 only, and neither encrypts nor authenticates. Everything here belongs to the
/// endpoint's thread. An observer may call it; a hook of the endpoint may not.
#ifndef EVENTBUS_ENET_H
#define EVENTBUS_ENET_H

#include <eventbus/tables.h>

EB_BEGIN_C

/// One socket of an endpoint, which polls it at each advance and closes it when it is destroyed.
typedef struct eb_enet eb_enet;

/// Where to listen or to connect. Only the address is always required.
typedef struct eb_enet_desc {
    /// Dotted IPv4. A server listens there alone, or everywhere for "0.0.0.0". A client may give a
    /// host name instead, and then waits for the system to look it up.
    const char *address;
    uint16_t port;     ///< A server may give 0, and ask eb_enet_port() which one it got.
    const void *token; ///< On a client, what the server's `admit` gets. It is copied.
    size_t token_size;
    /// A peer that is silent for this long is dropped, at the latest after twice as long. Make it
    /// outlast a level load. Default: 30.
    double timeout_seconds;
    uint32_t peers_per_address; ///< A server ignores further connections from one. Default: 32.
} eb_enet_desc;

/// Takes clients for a server, or returns NULL.
EB_API eb_enet *eb_enet_listen(eb_endpoint *server, const eb_enet_desc *desc);

/// Starts to connect a client, or returns NULL. eb_on_connect or eb_on_disconnect tells how it
/// went. The socket serves one connection: close it when that has ended.
EB_API eb_enet *eb_enet_connect(eb_endpoint *client, const eb_enet_desc *desc);

/// The socket's own port, or 0 if it has none yet.
EB_API uint16_t eb_enet_port(const eb_enet *net);

/// Passes in what has arrived, waiting up to `seconds` if nothing has. An advance does this
/// without waiting. Call it to sleep until there is traffic, or to stay connected during a load.
EB_API eb_status eb_enet_poll(eb_enet *net, double seconds);

/// Disconnects the socket's peers, waits up to `seconds` for them to confirm their last rows, and
/// frees it. NULL is ignored. Only EB_ERR_BUSY and EB_ERR_ARGUMENT leave it open.
EB_API eb_status eb_enet_close(eb_enet *net, double seconds);

EB_END_C

#endif

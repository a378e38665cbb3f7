/// @file
/// Event tables over UDP, on ENet: libeventbus-enet, or `eventbus-enet` to pkg-config.
///
/// Tokens and rows are encrypted and authenticated, with TLS 1.3 from OpenSSL. ENet speaks IPv4
/// only. Everything here belongs to the endpoint's thread. An observer may call it; a hook of the
/// endpoint gets EB_ERR_BUSY.
#ifndef EVENTBUS_ENET_H
#define EVENTBUS_ENET_H

#include <eventbus/tables.h>

EB_BEGIN_C

/// One socket of an endpoint, which polls it at each advance and closes it when it is destroyed.
typedef struct eb_enet eb_enet;

/// Where to listen or to connect. Only the address is always required.
///
/// A client sends its token only to a server that passes the checks which are given here. With no
/// check, it connects to loopback addresses alone, unless it has `trust_any_server`.
typedef struct eb_enet_desc {
    /// Dotted IPv4. A server listens there alone, or everywhere for "0.0.0.0". A client may give a
    /// host name instead, and then waits for the system to look it up.
    const char *address;
    uint16_t port;     ///< A server may give 0, and ask eb_enet_port() which one it got.
    const void *token; ///< On a client, what the server's `admit` gets. It is copied.
    size_t token_size;
    /// A peer that is silent for this long is dropped. Make it outlast a level load.
    /// Default: 30.
    double timeout_seconds;
    uint32_t peers_per_address; ///< A server ignores further connections from one. Default: 32.
    /// On a server, a PEM file with its certificate, and then any that lead to its authority.
    /// Default: the server makes a certificate, which lasts until the socket is closed.
    const char *certificate_file;
    /// On a server, a PEM file with that certificate's key. Default: `certificate_file`.
    const char *key_file;
    /// On a client, what the server's eb_enet_fingerprint() must be. Case and colons are ignored.
    const char *fingerprint;
    /// On a client, a PEM file of authorities, one of which must vouch for the server.
    const char *authority_file;
    /// On a client, the name that the server's certificate must have. Without `authority_file`, the
    /// system's authorities must vouch for it. Default: `address`, if there is such a file.
    const char *host_name;
    /// On a client with no check, connect anywhere. Anyone on the path can then pose as the server.
    bool trust_any_server;
    void *reserved[6]; ///< Leave it zero.
} eb_enet_desc;

/// Takes clients for a server, or returns NULL.
EB_API eb_enet *eb_enet_listen(eb_endpoint *server, const eb_enet_desc *desc);

/// Starts to connect a client, or returns NULL. eb_on_connect or eb_on_disconnect tells how it
/// went. The socket serves one connection: close it when that has ended.
EB_API eb_enet *eb_enet_connect(eb_endpoint *client, const eb_enet_desc *desc);

/// The socket's own port, or 0 if it has none yet.
EB_API uint16_t eb_enet_port(const eb_enet *net);

/// The SHA-256 of the server's certificate as 64 hex digits, for a lobby to hand to clients. A
/// client gives "" until it has accepted its server. The text lives as long as the socket.
EB_API const char *eb_enet_fingerprint(const eb_enet *net);

/// Passes in what has arrived, waiting up to `seconds` if nothing has. An advance does this
/// without waiting. Call it to sleep until there is traffic, or to stay connected during a load.
EB_API eb_status eb_enet_poll(eb_enet *net, double seconds);

/// Disconnects the socket's peers, waits up to `seconds` for them to confirm their last rows, and
/// frees it. It gives EB_ERR_IO if rows went unconfirmed, and so may not have arrived. NULL is
/// ignored. Only EB_ERR_BUSY and EB_ERR_ARGUMENT leave it open.
EB_API eb_status eb_enet_close(eb_enet *net, double seconds);

EB_END_C

#endif

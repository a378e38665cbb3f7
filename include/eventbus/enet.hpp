/// @file
/// Event tables over UDP in C++. Link libeventbus-enet.
///
///     eb::Socket door(server, eb::SocketOptions("127.0.0.1", 7777));
///     eb::Socket line(client, eb::SocketOptions("127.0.0.1", 7777).token(ticket));
#ifndef EVENTBUS_ENET_HPP
#define EVENTBUS_ENET_HPP

#include <eventbus/enet.h>
#include <eventbus/tables.hpp>

namespace eb {

/// Where to listen or to connect, as a chain that borrows its strings. See eb_enet_desc.
class SocketOptions {
public:
    /// An IPv4 address, or on a client a host name. A server may leave the port to the system.
    explicit SocketOptions(const char *address, uint16_t port = 0) noexcept {
        desc_.address = address;
        desc_.port = port;
    }

    /// On a client, what the server's `admit` gets.
    SocketOptions &token(std::string_view bytes) noexcept {
        return desc_.token = bytes.data(), desc_.token_size = bytes.size(), *this;
    }
    /// A peer that is silent for this long is dropped.
    SocketOptions &timeout_seconds(double seconds) noexcept {
        return desc_.timeout_seconds = seconds, *this;
    }
    /// A server ignores further connections from one address.
    SocketOptions &peers_per_address(uint32_t most) noexcept {
        return desc_.peers_per_address = most, *this;
    }
    /// On a server, a PEM file with its certificate.
    SocketOptions &certificate_file(const char *path) noexcept {
        return desc_.certificate_file = path, *this;
    }
    /// On a server, a PEM file with that certificate's key.
    SocketOptions &key_file(const char *path) noexcept { return desc_.key_file = path, *this; }
    /// On a client, what the server's fingerprint must be.
    SocketOptions &fingerprint(const char *hex) noexcept { return desc_.fingerprint = hex, *this; }
    /// On a client, a PEM file of authorities, one of which must vouch for the server.
    SocketOptions &authority_file(const char *path) noexcept {
        return desc_.authority_file = path, *this;
    }
    /// On a client, the name that the server's certificate must have.
    SocketOptions &host_name(const char *name) noexcept { return desc_.host_name = name, *this; }
    /// On a client with no check, connect anywhere. Anyone on the path can then pose as the server.
    SocketOptions &trust_any_server(bool any = true) noexcept {
        return desc_.trust_any_server = any, *this;
    }

    /// The C description.
    const eb_enet_desc &get() const noexcept { return desc_; }

private:
    eb_enet_desc desc_{};
};

/// Owns one socket of an endpoint, and closes it without waiting when it is destroyed. It can be
/// moved, and is empty once it is closed or its endpoint has ended.
class Socket {
public:
    /// An empty one.
    Socket() noexcept = default;
    /// Takes clients for a server. On an error it is empty. See eb_enet_listen().
    Socket(const Server &server, const SocketOptions &options) noexcept {
        open(server.get(), options, eb_enet_listen);
    }
    /// Starts to connect a client. On an error it is empty. See eb_enet_connect().
    Socket(const Client &client, const SocketOptions &options) noexcept {
        open(client.get(), options, eb_enet_connect);
    }

    /// The socket's own port, or 0 if it has none yet.
    uint16_t port() const noexcept { return eb_enet_port(get()); }
    /// The fingerprint of the server's certificate. See eb_enet_fingerprint().
    const char *fingerprint() const noexcept { return eb_enet_fingerprint(get()); }
    /// Passes in what has arrived, waiting up to `seconds` if nothing has. See eb_enet_poll().
    eb_status poll(double seconds) noexcept { return eb_enet_poll(get(), seconds); }
    /// Closes it, and waits up to `seconds` for peers to confirm their rows. See eb_enet_close().
    eb_status close(double seconds) noexcept {
        return *this ? tie_.state()->close(seconds) : EB_OK;
    }

    /// The C socket, or null. Do not close it through this.
    eb_enet *get() const noexcept { return tie_.state() != nullptr ? tie_.state()->net : nullptr; }
    /// Whether it is open.
    explicit operator bool() const noexcept { return get() != nullptr; }

private:
    // An endpoint closes its sockets as it ends. A transport that carries nothing learns of that.
    struct State {
        eb_transport lookout{};
        eb_endpoint *endpoint = nullptr;
        eb_enet *net = nullptr;

        eb_status close(double seconds) noexcept {
            const eb_status status = eb_enet_close(net, seconds);
            net = status == EB_ERR_BUSY || status == EB_ERR_ARGUMENT ? net : nullptr;
            return status;
        }
        bool end(eb_endpoint *) noexcept {
            return close(0) != EB_ERR_BUSY &&
                   (endpoint == nullptr ||
                    eb_transport_detach(endpoint, &lookout, this) != EB_ERR_BUSY);
        }
    };

    void open(eb_endpoint *endpoint, const SocketOptions &options,
              eb_enet *(*create)(eb_endpoint *, const eb_enet_desc *)) noexcept {
        tie_ = {eb_endpoint_bus(endpoint), [&](State &state) -> eb_endpoint * {
                    state.lookout.send = [](void *, uint64_t, const void *, size_t) {
                        return EB_ERR_CLOSED;
                    };
                    state.lookout.destroy = [](void *self) {
                        static_cast<State *>(self)->endpoint = nullptr;
                        static_cast<State *>(self)->net = nullptr;
                    };
                    if (eb_transport_attach(endpoint, &state.lookout, &state) != EB_OK) {
                        return nullptr;
                    }
                    state.net = create(endpoint, &options.get());
                    return state.endpoint = endpoint;
                }};
    }

    detail::Tie<eb_endpoint, State> tie_;
};

} // namespace eb

#endif

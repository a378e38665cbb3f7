/// @file
/// Event tables in C++: servers and clients that own their endpoint, and rows in a range-for.
///
///     EB_TABLE(Damage, "game.Damage", EB_TO_SERVER, (EB_ENTITY, target), (EB_F32, amount));
///
///     client.declare<Damage>();
///     client.push<Damage>({ogre, 15});
///
///     server.declare<Damage>();
///     server.advance(seconds);
///     for (const Damage &hit : server.rows<Damage>()) { hurt(hit.sender, hit.target, hit.amount);
///     }
#ifndef EVENTBUS_TABLES_HPP
#define EVENTBUS_TABLES_HPP

#include <eventbus/detail/tie.hpp>
#include <eventbus/eventbus.hpp>
#include <eventbus/tables.h>
#include <eventbus/tables/rows.hpp>

#include <string_view>

namespace eb {

/// The options of a server or a client, as a chain: `eb::EndpointOptions().max_peers(8)`. A hook is
/// any callable that can be copied. An exception from one is logged, and counts as 0. See
/// eb_endpoint_desc.
class EndpointOptions {
public:
    /// On a server, gives the applicant's user id, or 0 to refuse it.
    EndpointOptions &admit(std::function<eb_user_id(eb_applicant &)> hook) noexcept {
        return hooks_.admit = std::move(hook), *this;
    }
    /// Gives the number by which the other side knows an entity.
    EndpointOptions &export_entity(std::function<uint64_t(eb_address)> hook) noexcept {
        return hooks_.export_entity = std::move(hook), *this;
    }
    /// Gives the entity behind a number that a user has sent, or 0.
    EndpointOptions &import_entity(std::function<eb_address(eb_user_id, uint64_t)> hook) noexcept {
        return hooks_.import_entity = std::move(hook), *this;
    }
    /// Bytes of rows that may wait, per peer, each way.
    EndpointOptions &budget(size_t bytes) noexcept { return desc_.budget = bytes, *this; }
    /// How many users a server admits at one time.
    EndpointOptions &max_peers(uint32_t users) noexcept { return desc_.max_peers = users, *this; }
    /// How long a connection may go unadmitted.
    EndpointOptions &handshake_seconds(double seconds) noexcept {
        return desc_.handshake_seconds = seconds, *this;
    }

private:
    friend class Endpoint;
    eb_endpoint_desc desc_{};
    detail::EndpointHooks hooks_;
};

/// What a server and a client share. An endpoint can be moved. One that is owned disconnects when
/// it is destroyed, and is empty once its bus has ended.
class Endpoint {
public:
    /// Adds a table, before or after connecting. See eb_table_declare().
    template <class T>
    eb_status declare(const TableOptions &options = {}) noexcept {
        return eb_table_declare_raw(get(), table_of<T>(), &options.get());
    }
    /// Removes a table. See eb_table_destroy().
    template <class T>
    eb_status destroy() noexcept {
        return eb_table_destroy_raw(get(), table_of<T>());
    }
    /// Copies a row for the server, or for every connected user. See eb_push().
    template <class T>
    eb_status push(const Fields<T> &fields) noexcept {
        const detail::Row<Fields<T>> row{0, fields};
        return eb_push_raw(get(), table_of<T>(), &row);
    }
    /// This frame's batch. Reading consumes nothing.
    template <class T>
    Rows<T> rows() const noexcept {
        return Rows<T>(eb_rows_raw(get(), table_of<T>()));
    }
    /// See eb_table_stats.
    template <class T>
    eb_table_stats stats() const noexcept {
        return eb_table_stats_raw(get(), table_of<T>());
    }

    /// Starts a frame. See eb_endpoint_advance().
    eb_status advance(double seconds) noexcept {
        return detail::collecting(eb_endpoint_bus(get()),
                                  [&] { return eb_endpoint_advance(get(), seconds); });
    }
    /// Sends what has been pushed. See eb_endpoint_flush().
    eb_status flush() noexcept {
        return detail::collecting(eb_endpoint_bus(get()), [&] { return eb_endpoint_flush(get()); });
    }
    /// Ends a client's connection, or all of a server's. See eb_disconnect().
    void disconnect(const char *message = nullptr) noexcept { eb_disconnect(get(), message); }
    /// The frame's number. See eb_endpoint_frame().
    uint64_t frame() const noexcept { return eb_endpoint_frame(get()); }
    /// Measures a user's connection, or a client's own. See eb_user_stats().
    eb_link_stats link(eb_user_id user = 0) const noexcept { return eb_user_stats(get(), user); }

    /// The C endpoint, for every call that has no member here, or null.
    eb_endpoint *get() const noexcept { return tie_.get(); }
    /// Whether there is an endpoint.
    explicit operator bool() const noexcept { return get() != nullptr; }

protected:
    /// Borrows an endpoint, or with null is empty.
    explicit Endpoint(eb_endpoint *borrowed) noexcept : tie_(borrowed) {}
    /// Owns what `create` makes.
    Endpoint(const Bus &bus, EndpointOptions &options,
             eb_endpoint *(*create)(eb_bus *, const eb_endpoint_desc *)) noexcept
        : tie_(bus.get(), [&](detail::EndpointHooks &hooks) {
              hooks = std::move(options.hooks_);
              hooks.bus = bus.get();
              hooks.describe(options.desc_);
              return create(bus.get(), &options.desc_);
          }) {}

private:
    detail::Tie<eb_endpoint, detail::EndpointHooks> tie_;
};

/// A server.
class Server : public Endpoint {
public:
    /// Borrows a server that something else destroys. Without one it is empty.
    explicit Server(eb_endpoint *borrowed = nullptr) noexcept : Endpoint(borrowed) {}
    /// Makes a server, or on an error an empty one.
    explicit Server(const Bus &bus, EndpointOptions options = {}) noexcept
        : Endpoint(bus, options, eb_server_create) {}

    /// push() for one user.
    template <class T>
    eb_status push_to(eb_user_id user, const Fields<T> &fields) noexcept {
        const detail::Row<Fields<T>> row{0, fields};
        return eb_push_to_raw(get(), user, table_of<T>(), &row);
    }
    /// push() for an array of users. See eb_push_to_many().
    template <class T>
    eb_status push_to_many(const eb_user_id *users, size_t count,
                           const Fields<T> &fields) noexcept {
        const detail::Row<Fields<T>> row{0, fields};
        return eb_push_to_many_raw(get(), users, count, table_of<T>(), &row);
    }
    /// push() for every user but one.
    template <class T>
    eb_status push_except(eb_user_id user, const Fields<T> &fields) noexcept {
        const detail::Row<Fields<T>> row{0, fields};
        return eb_push_except_raw(get(), user, table_of<T>(), &row);
    }

    /// Ends a user's connection. See eb_kick().
    eb_status kick(eb_user_id user, const char *message = nullptr) noexcept {
        return eb_kick(get(), user, message);
    }
    /// Admits an applicant whose answer was put off. See eb_peer_admit().
    eb_status admit(eb_peer applicant, eb_user_id user) noexcept {
        return eb_peer_admit(get(), applicant, user);
    }
    /// Turns such an applicant away.
    eb_status refuse(eb_peer applicant, const char *message = nullptr) noexcept {
        return eb_peer_refuse(get(), applicant, message);
    }
    /// See eb_is_connected().
    bool is_connected(eb_user_id user) const noexcept { return eb_is_connected(get(), user); }
};

/// A client.
class Client : public Endpoint {
public:
    /// Borrows a client that something else destroys. Without one it is empty.
    explicit Client(eb_endpoint *borrowed = nullptr) noexcept : Endpoint(borrowed) {}
    /// Makes a client, or on an error an empty one.
    explicit Client(const Bus &bus, EndpointOptions options = {}) noexcept
        : Endpoint(bus, options, eb_client_create) {}

    /// Starts to connect to a server in this process, whose `admit` gets the token. See
    /// eb_loopback_connect().
    eb_status connect(const Server &server, std::string_view token = {}) noexcept {
        return eb_loopback_connect(get(), server.get(), token.data(), token.size());
    }
};

} // namespace eb

#endif

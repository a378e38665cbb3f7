/// @file
/// Endpoints: a server or a client, its frames and its connections.
///
/// An endpoint belongs to its bus's thread. Observers may call everything here. A hook that the
/// endpoint is running may read it, kick and disconnect. Its other calls, and eb_bus_destroy(),
/// give EB_ERR_BUSY. After a longjmp out of a hook, eb_bus_recover() makes the endpoint work again.
#ifndef EVENTBUS_TABLES_ENDPOINT_H
#define EVENTBUS_TABLES_ENDPOINT_H

#include <eventbus/tables/table.h>
#include <eventbus/trace.h>

/// Why a connection ended. The numbers are part of the protocol.
typedef enum eb_reason {
    EB_REASON_NONE = 0,
    EB_REASON_CLOSED = 1,     ///< eb_disconnect(), or an endpoint was destroyed.
    EB_REASON_KICKED = 2,     ///< eb_kick().
    EB_REASON_REFUSED = 3,    ///< The host did not admit the client, or its user is connected.
    EB_REASON_VERSION = 4,    ///< The two sides speak different versions of the protocol.
    EB_REASON_FULL = 5,       ///< The server has as many peers as it allows.
    EB_REASON_TIMEOUT = 6,    ///< The handshake did not finish in time, or the peer fell silent.
    EB_REASON_LOST = 7,       ///< The transport failed.
    EB_REASON_MALFORMED = 8,  ///< A message broke the protocol.
    EB_REASON_OVERRUN = 9,    ///< More rows came in than may wait.
    EB_REASON_BACKLOG = 10,   ///< More rows waited to go out than may.
    EB_REASON_MEMORY = 11,    ///< There was no memory for what arrived.
    EB_REASON_UNTRUSTED = 12, ///< The server's certificate was not accepted, or encryption failed.
} eb_reason;

/// Queued by an advance when a client has been admitted: on the server, and on that client.
EB_EVENT(eb_on_connect, "eb.on_connect", (eb_user_id, user), (bool, on_server));

/// Queued by an advance after the connection's last rows. A client also gets it, with user 0, if it
/// was never admitted. With `by_peer`, the reason and the message are the other side's words.
EB_EVENT(eb_on_disconnect, "eb.on_disconnect", (eb_user_id, user), (bool, on_server),
         (bool, by_peer), (eb_reason, reason), (const char *, message));

/// Queued by a server's advance when the bytes that a user has not confirmed pass a quarter of the
/// budget, which ends the connection once it is full. It comes again after they have fallen by
/// half.
EB_EVENT(eb_on_backlog, "eb.on_backlog", (eb_user_id, user), (uint64_t, bytes), (uint64_t, budget));

/// Queued by a server's advance when a user has declared a table with another direction, or with
/// another kind for a field. None of its rows pass for that user. It comes once for each.
EB_EVENT(eb_on_mismatch, "eb.on_mismatch", (eb_user_id, user), (const char *, table),
         (const char *, problem));

EB_BEGIN_C

/// The longest token, in bytes.
#define EB_MAX_TOKEN 4096

/// The smallest budget, in bytes. The largest row fits it.
#define EB_MIN_BUDGET ((size_t)1 << 15)

/// The largest budget, in bytes.
#define EB_MAX_BUDGET ((size_t)1 << 30)

/// A server or a client.
typedef struct eb_endpoint eb_endpoint;

/// Names one connection of an endpoint. Zero and stale ones are harmless.
typedef struct eb_peer {
    uint64_t id; ///< Zero if the connection could not be opened.
} eb_peer;

/// A client that asks to be admitted. Its pointers live until the hook returns.
typedef struct eb_applicant {
    const void *token; ///< The client's own bytes, with no terminator.
    size_t token_size;
    const char *origin;  ///< The transport's name for the client, such as "127.0.0.1:50412".
    const char *refusal; ///< The hook may point this at lasting text for a client it turns away.
    eb_peer peer;        ///< Names the applicant, for an answer that comes later.
    /// The hook sets this, and returns 0, to answer later with eb_peer_admit() or eb_peer_refuse().
    bool later;
} eb_applicant;

/// How to make an endpoint. Every member is optional.
typedef struct eb_endpoint_desc {
    void *context; ///< Passed to the three hooks.
    /// On a server, gives the applicant's user id, or 0 to refuse it. An id that is connected is
    /// refused, unless the hook kicks it first. A full server asks too, so that a player can take
    /// back a place. Default: admit everyone, as 1, 2, 3 and so on.
    eb_user_id (*admit)(void *context, eb_applicant *applicant);
    /// The number by which the other side knows an entity. Runs at a push. Default: its address.
    uint64_t (*export_entity)(void *context, eb_address entity);
    /// The entity behind a number from a peer, or 0. Runs when a row is published, and again when
    /// its event is delivered; on a client, `sender` is 0. Default: the number itself. A dead or
    /// permanent address then reads as 0.
    eb_address (*import_entity)(void *context, eb_user_id sender, uint64_t number);
    size_t budget;            ///< Bytes of rows that may wait, per peer, each way. Default: 1 MiB.
    uint32_t max_peers;       ///< How many users a server admits at one time. Default: 256.
    double handshake_seconds; ///< How long a connection may go unadmitted. Default: 10.
    void *reserved[6];        ///< Leave it zero.
} eb_endpoint_desc;

/// Makes a server, or returns NULL. `desc` is copied, and may be NULL. The bus gives the memory
/// and the log, and destroys the endpoint if you have not.
EB_API eb_endpoint *eb_server_create(eb_bus *bus, const eb_endpoint_desc *desc);

/// As eb_server_create(), for a client. It has one connection at a time.
EB_API eb_endpoint *eb_client_create(eb_bus *bus, const eb_endpoint_desc *desc);

/// Disconnects, flushes, and frees the endpoint with its tables and transports. It queues no
/// events. NULL is ignored.
EB_API eb_status eb_endpoint_destroy(eb_endpoint *endpoint);

/// Starts a frame, `seconds` after the last. It polls the transports, flushes, queues the events of
/// connections on the bus, replaces every table's batch, and renews the limits on pushes.
///
/// After EB_ERR_MEMORY, whatever could not be published is still waiting.
EB_API eb_status eb_endpoint_advance(eb_endpoint *endpoint, double seconds);

/// Sends each peer what has been pushed for it. Without this call, rows leave at the next
/// advance. After EB_ERR_MEMORY, whatever could not be sent is still waiting.
EB_API eb_status eb_endpoint_flush(eb_endpoint *endpoint);

/// Ends a client's connection, or all of a server's. The next flush sends the rows that were
/// pushed, and then `message`, which may be NULL and is cut to EB_MAX_TEXT bytes.
EB_API void eb_disconnect(eb_endpoint *endpoint, const char *message);

/// As eb_disconnect(), for one user of a server, whose unpublished rows are dropped. A user who is
/// not connected gives EB_ERR_CLOSED. Inside `admit` that is not logged, and a user who has left
/// keeps its last rows.
EB_API eb_status eb_kick(eb_endpoint *server, eb_user_id user, const char *message);

/// Admits an applicant whose answer was put off, as if `admit` had returned `user`. It gives
/// EB_ERR_CLOSED if the applicant has left or timed out. It turns the applicant away with
/// EB_ERR_DUPLICATE if that user is connected, and with EB_ERR_FULL if the server is full.
EB_API eb_status eb_peer_admit(eb_endpoint *server, eb_peer applicant, eb_user_id user);

/// Turns away an applicant whose answer was put off. `message` may be NULL.
EB_API eb_status eb_peer_refuse(eb_endpoint *server, eb_peer applicant, const char *message);

/// Whether the user has a connection that has not ended, so that eb_kick() would end it.
EB_API bool eb_is_connected(const eb_endpoint *endpoint, eb_user_id user);

/// How a connection is doing. What its transport does not measure is zero.
typedef struct eb_link_stats {
    eb_status status;     ///< EB_ERR_CLOSED if the user is not connected, which is not logged.
    double round_trip;    ///< In seconds, smoothed.
    double loss;          ///< The share of recent datagrams that were lost, from 0 to 1.
    size_t backlog;       ///< Bytes of reliable rows that are not yet confirmed, or not yet sent.
    uint64_t rejected;    ///< Datagrams that were dropped as changed or replayed.
    uint64_t reserved[4]; ///< Zero.
} eb_link_stats;

/// Measures a user's connection. On a client, `user` is ignored.
EB_API eb_link_stats eb_user_stats(const eb_endpoint *endpoint, eb_user_id user);

/// The frame's number, which goes with each row that is pushed: 1, and one more for each advance.
EB_API uint64_t eb_endpoint_frame(const eb_endpoint *endpoint);

/// The entity behind a number that `sender` sent, as of now, or 0. It runs `import_entity` and the
/// bus's `is_alive`, and so a hook of the endpoint gets 0 and an error in the log.
EB_API eb_address eb_resolve_entity(eb_endpoint *endpoint, eb_user_id sender, uint64_t number);

/// Writes up to `capacity` ids of the users who are connected, oldest first, and returns how many
/// there are. A user counts from the advance that queues its eb_on_connect. A client lists itself.
EB_API size_t eb_endpoint_users(const eb_endpoint *endpoint, eb_user_id *users, size_t capacity);

/// The endpoint's copy of its description, with the defaults filled in. It lives as long as the
/// endpoint.
EB_API const eb_endpoint_desc *eb_endpoint_describe(const eb_endpoint *endpoint);

/// The bus that the endpoint was made on.
EB_API eb_bus *eb_endpoint_bus(const eb_endpoint *endpoint);

/// Whether eb_server_create() made the endpoint.
EB_API bool eb_is_server(const eb_endpoint *endpoint);

/// Lists each table with its fields and its eb_table_stats. Gives EB_ERR_IO if the output refuses
/// bytes. The output counts as a hook of the endpoint, and no hook can ask for a dump.
EB_API eb_status eb_endpoint_dump(eb_endpoint *endpoint, eb_output output);

/// The reason in a few words, such as "timed out". The text is static. Any thread.
EB_API const char *eb_reason_name(eb_reason reason);

EB_END_C

#endif

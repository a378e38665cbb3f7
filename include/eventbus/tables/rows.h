/// @file
/// Declaring tables, pushing rows and reading them. An observer may call everything here.
#ifndef EVENTBUS_TABLES_ROWS_H
#define EVENTBUS_TABLES_ROWS_H

#include <eventbus/detail/table_macros.h>
#include <eventbus/tables/endpoint.h>

/// `EB_TABLE(Type, "name", direction, (kind, field), (EB_TEXT, field, max_bytes), ...)` declares,
/// at file scope, a table's descriptor and two structs:
///
/// - `Type` is one row, and an event type: `sender`, and then the fields.
/// - `Type_rows` is a batch: `count`, the array `sender`, and an array for each field.
#define EB_TABLE(Type, name, ...) EB_DETAIL_TABLE(Type, name, __VA_ARGS__)

/// The `const eb_table *` of a declared table, for the functions that take a descriptor.
#define eb_table_of(Type) (&eb_table_##Type)

EB_BEGIN_C

/// The default of `send_limit` and `take_limit`.
#define EB_DEFAULT_ROW_LIMIT 64

/// Their default for an unreliable table.
#define EB_DEFAULT_UNRELIABLE_LIMIT 2048

/// The most bytes that a row of an unreliable table can take, so that it fits one datagram.
#define EB_MAX_UNRELIABLE_ROW 1024

/// The highest `send_limit`, `take_limit` and `window`.
#define EB_MAX_ROW_LIMIT ((uint32_t)1 << 24)

/// The options of eb_table_declare(). Every one is optional, and the two sides need not agree.
typedef struct eb_table_options {
    uint32_t send_limit; ///< Rows that may be pushed in a frame, per recipient.
    uint32_t take_limit; ///< Rows that a server publishes in a frame, per sender.
    /// How many reliable rows a server lets each client be ahead. Default: 8 times `take_limit`.
    uint32_t window;
    bool events; ///< Also queue each published row on the bus, as an event at EB_WORLD.
    /// As `events`, but at the entity in the EB_ENTITY field of this name. If that reads as 0 at
    /// the delivery, the event is at EB_WORLD.
    const char *events_at;
    /// Rows may be lost, and so never wait for a lost datagram. The server's choice rules.
    bool unreliable;
    /// Names an entity or integer field of an unreliable table. For each value of that field, rows
    /// only get newer, and the newest one arrives in the end. The server's choice rules.
    const char *key;
    void *reserved[4]; ///< Leave it zero.
} eb_table_options;

/// `eb_table_declare(endpoint, Type, options...)` adds a table, before or after connecting, and
/// gives an eb_status. Fields go by name, and one that the sender lacks reads as zero. A client's
/// table that the server lacks, or has with another direction or kind, stays declared: the log and
/// eb_table_stats_raw() tell why it is refused, and it works once the server declares its like.
/// Rows that came before a client's declaration are its first batch, if its budget had room.
#define eb_table_declare(endpoint, ...) EB_DETAIL_DECLARE_TABLE(endpoint, __VA_ARGS__, )

/// Flushes the endpoint, and removes a table with its batch and its unpublished rows. A client
/// drops the rows that follow, until it declares the table again.
#define eb_table_destroy(endpoint, Type) eb_table_destroy_raw(endpoint, eb_table_of(Type))

/// `eb_push(endpoint, Type, fields...)` copies a row for the server, or for every connected user.
/// Give fields by position or as `.name = value`; the rest are zero. An error sends to nobody:
///
/// - EB_ERR_FULL: every recipient has had this frame's rows. Advance first.
/// - EB_ERR_BUSY: the client is not admitted yet, or is a window ahead of the server.
/// - EB_ERR_CLOSED: the client has no connection.
/// - EB_ERR_LAYOUT, EB_ERR_NOT_FOUND: the table is refused, or not declared.
/// - EB_ERR_ARGUMENT: the wrong direction, or a value that a receiver would refuse.
#define eb_push(endpoint, ...) EB_DETAIL_PUSH(endpoint, EB_DETAIL_TO_ALL, 0, NULL, __VA_ARGS__, )

/// `eb_push_to(server, user, Type, fields...)` is eb_push() for one user. It gives EB_ERR_CLOSED if
/// that user is not connected.
#define eb_push_to(server, user, ...)                                                              \
    EB_DETAIL_PUSH(server, EB_DETAIL_TO_ONE, user, NULL, __VA_ARGS__, )

/// `eb_push_to_many(server, users, count, Type, fields...)` is eb_push() for an array of users.
/// Each gets the row once, and those who are not connected are passed over.
#define eb_push_to_many(server, users, count, ...)                                                 \
    EB_DETAIL_PUSH(server, EB_DETAIL_TO_MANY, count, users, __VA_ARGS__, )

/// `eb_push_except(server, user, Type, fields...)` is eb_push() for every user but one.
#define eb_push_except(server, user, ...)                                                          \
    EB_DETAIL_PUSH(server, EB_DETAIL_TO_OTHERS, user, NULL, __VA_ARGS__, )

/// This frame's batch, as a `Type_rows`. Reading consumes nothing. The arrays and their text live
/// until the next advance, or until the table is destroyed. `sender` is NULL on a client.
#define eb_rows(endpoint, Type) eb_detail_rows_##Type(endpoint)

/// The same batch as an eb_columns, which also has each row's order and frame.
#define eb_columns_of(endpoint, Type) eb_rows_raw(endpoint, eb_table_of(Type))

/// The numbers that were sent in an EB_ENTITY field of this frame's batch, for eb_resolve_entity().
#define eb_numbers(endpoint, Type, field) eb_numbers_raw(endpoint, eb_table_of(Type), #field)

/// A batch with its types erased.
typedef struct eb_columns {
    size_t count;
    const eb_user_id *sender;
    const void *const *columns; ///< An array of `count` values for each field. Never NULL itself.
    /// Each row's place among the reliable rows that its sender has sent on this connection, in all
    /// tables, from 1. It is 0 for an unreliable row.
    const uint64_t *order;
    const uint64_t *frame;   ///< The sender's eb_endpoint_frame() when it pushed each row.
    const void *reserved[2]; ///< NULL.
} eb_columns;

/// A table in numbers. A row for several recipients counts once for each.
typedef struct eb_table_stats {
    eb_status status;     ///< EB_OK if rows can pass. Else what a push would give, and then:
    const char *problem;  ///< Why they cannot, or "". It lives until the next call on the endpoint.
    uint64_t rows_in;     ///< Published so far.
    uint64_t rows_out;    ///< Handed to a transport so far.
    uint64_t refused;     ///< Pushes that failed, and rows that had to be dropped.
    size_t waiting_in;    ///< Arrived, and not yet published.
    size_t waiting_out;   ///< Pushed, and not yet flushed.
    uint64_t unresolved;  ///< Entities that were sent, and read as 0 or never came to be.
    bool unreliable;      ///< As the server has declared it.
    uint64_t reserved[4]; ///< Zero.
} eb_table_stats;

/// The eb_table_stats of a declared table.
#define eb_table_stats_of(endpoint, Type) eb_table_stats_raw(endpoint, eb_table_of(Type))

/// eb_table_declare() by descriptor. `table` is copied, and `options` may be NULL.
EB_API eb_status eb_table_declare_raw(eb_endpoint *endpoint, const eb_table *table,
                                      const eb_table_options *options);

/// eb_table_destroy() by descriptor.
EB_API eb_status eb_table_destroy_raw(eb_endpoint *endpoint, const eb_table *table);

/// The endpoint's copy of the table that has this name, or NULL. It lives until the table is
/// destroyed, and has a cache.
EB_API const eb_table *eb_find_table(const eb_endpoint *endpoint, const char *name);

/// The layout of one row, or NULL: `sender`, and then the fields as C would lay them out. It lives
/// until the table is destroyed.
EB_API const eb_type *eb_row_type(const eb_endpoint *endpoint, const eb_table *table);

/// eb_push() by descriptor, for a row with the layout of eb_row_type(). Its `sender` is ignored.
EB_API eb_status eb_push_raw(eb_endpoint *endpoint, const eb_table *table, const void *row);

/// eb_push_to() by descriptor.
EB_API eb_status eb_push_to_raw(eb_endpoint *server, eb_user_id user, const eb_table *table,
                                const void *row);

/// eb_push_to_many() by descriptor.
EB_API eb_status eb_push_to_many_raw(eb_endpoint *server, const eb_user_id *users, size_t count,
                                     const eb_table *table, const void *row);

/// eb_push_except() by descriptor.
EB_API eb_status eb_push_except_raw(eb_endpoint *server, eb_user_id user, const eb_table *table,
                                    const void *row);

/// eb_numbers() by descriptor. It gives NULL for an empty batch, and after an error.
EB_API const uint64_t *eb_numbers_raw(const eb_endpoint *endpoint, const eb_table *table,
                                      const char *field);

/// eb_rows() by descriptor. An error is logged, and gives no rows.
EB_API eb_columns eb_rows_raw(const eb_endpoint *endpoint, const eb_table *table);

/// eb_table_stats_of() by descriptor.
EB_API eb_table_stats eb_table_stats_raw(const eb_endpoint *endpoint, const eb_table *table);

EB_END_C

#endif

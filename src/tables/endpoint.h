// An endpoint's parts. It has tables and connections, and a stream wherever the two meet.
//
// Two rules keep callbacks harmless. Events are queued, so no observer runs inside a call. And
// ending a connection only marks it: a flush closes its link, and an advance frees it.
#ifndef EB_TABLES_ENDPOINT_H
#define EB_TABLES_ENDPOINT_H

#include "base/array.h"
#include "base/map.h"
#include "core/memory.h"
#include "tables/schema.h"
#include "tables/spool.h"

typedef struct eb_stream eb_stream;

// A stream is in two lists: its table's, while it has rows to publish, and its connection's, while
// it has rows or credit to send.
typedef enum eb_duty { EB_TO_PUBLISH, EB_TO_SEND, EB_DUTIES } eb_duty;

typedef struct eb_stream_list {
    eb_stream *first;
    eb_stream *last;
} eb_stream_list;

// A table that this endpoint has declared.
typedef struct eb_declared {
    uint64_t key;
    eb_schema *schema;
    uint32_t id; // On a server. Ids only rise, so a row in flight cannot meet another schema.
    eb_table_options options;
    const eb_type *event_type; // The bus's copy of `row_type`, if rows are events.
    size_t event_column;       // The number of the field that addresses them, or zero.
    eb_stream_list waiting;

    eb_stream *stream; // On a client, the match on its connection. Without one, the next two.
    eb_status verdict;
    char problem[EB_PROBLEM_SIZE];

    uint64_t rows_in;
    uint64_t rows_out;
    uint64_t refused;
    uint64_t complained; // The last frame in which a push was told to wait.

    size_t count; // The batch. All its arrays and text lie in `storage`.
    eb_user_id *sender;
    void *columns[EB_MAX_COLUMNS];
    EB_ARRAY(uint8_t) storage;

    eb_type row_type;
    eb_field fields[];
} eb_declared;

typedef struct eb_connection {
    bool admitted;
    bool announced; // Its eb_on_connect has been queued.
    bool greeted;   // This side has sent its HELLO or its WELCOME.
    bool timed;     // The handshake's clock runs.
    bool linked;    // The transport's hooks may still be called.
    bool void_rows; // What waits is never to be published.
    bool by_peer;
    eb_reason reason; // Set once it has ended.
    uint64_t id;
    eb_user_id user;
    double age;

    eb_map streams; // By table id.
    eb_stream_list sending;
    eb_stream *target; // Where the push in progress goes.
    uint32_t known;    // The highest table id that the client has been told of.
    size_t offered;    // On a client, the server's live tables.

    size_t bytes_in;  // Waiting to be published, with `skipped`.
    size_t bytes_out; // Waiting to be flushed.
    size_t backlog;   // What the transport held at the last flush.
    size_t skipped;   // On a server, rows for destroyed tables since the last advance.
    size_t owed; // On a server, bytes for the next ROOM. On a client, bytes not yet given back.
    size_t room; // On a client, the server's budget.

    const eb_transport *transport;
    void *context;
    uint64_t link;
    EB_ARRAY(uint8_t) token;
    char origin[64];
    char message[EB_MAX_TEXT + 1];
} eb_connection;

// One of the server's tables on one connection. A server makes it on first use, and a client when
// it is told of the table.
struct eb_stream {
    eb_spool rows;  // In or out, as the table goes.
    uint64_t frame; // `pushed` counts for this frame.
    uint32_t pushed;
    uint32_t owed;    // On a server, rows for the next CREDIT. On a client, rows not yet credited.
    uint64_t skipped; // On a client, rows that no table took.
    uint32_t window;
    uint32_t id;
    bool listed[EB_DUTIES];
    bool skipping; // On a client: rows that no table takes are dropped as they come.
    bool retired;  // On a client: the table is gone, and its last rows wait to be published.
    eb_stream *next[EB_DUTIES];
    eb_connection *connection;
    eb_declared *table; // On a client, NULL unless it has a table that matches.
    eb_schema *offer;   // On a client, the server's declaration.
};

typedef struct eb_carrier {
    const eb_transport *transport;
    void *context;
} eb_carrier;

struct eb_endpoint {
    eb_bus *bus;
    bool is_server;
    bool busy;    // A call is in progress, so the caller is one of its hooks.
    bool polling; // Transports are passing messages in.
    uint64_t frame;
    eb_endpoint_desc desc;

    EB_ARRAY(eb_declared *) tables; // In order of declaration.
    eb_map tables_by_name;
    eb_map tables_by_id;
    eb_declared *pushed; // The table of the last push, since rows come in runs.
    uint32_t last_table;
    size_t catalog_bytes; // What a new client is sent before its first row.

    EB_ARRAY(eb_connection *) connections; // A user's earlier connection comes before its later.
    eb_map connections_by_id;
    eb_map connections_by_user;
    eb_connection *server; // On a client, its newest connection.
    uint64_t last_connection;
    eb_user_id last_user;

    EB_ARRAY(eb_carrier) carriers;
    EB_ARRAY(uint8_t) message; // The one being written.
    _Alignas(uint64_t) uint8_t row[EB_MAX_ROW];
};

// Every map here holds pointers, so that nothing moves while a hook runs.
typedef struct eb_pointer_slot {
    eb_slot slot;
    void *pointer;
} eb_pointer_slot;

static inline void *eb_pointer_find(const eb_map *map, uint64_t key) {
    const eb_pointer_slot *found = eb_map_find(map, key);
    return found != NULL ? found->pointer : NULL;
}

// The pointer in the record of this number, from 1 to `map->slots.end - 1`, or NULL.
static inline void *eb_pointer_at(const eb_map *map, uint32_t number) {
    const eb_pointer_slot *found = eb_slots_live(&map->slots, number);
    return found != NULL ? found->pointer : NULL;
}

// Finite and not negative. It reads the bits, which -ffast-math leaves alone.
static inline bool eb_is_duration(double seconds) {
    uint64_t bits;
    memcpy(&bits, &seconds, sizeof bits);
    return bits < UINT64_C(0x7ff) << 52 || bits == UINT64_C(1) << 63;
}

static inline bool eb_is_open(const eb_connection *connection) {
    return connection->reason == EB_REASON_NONE;
}

// Whether the host knows of the connection, and may push to it.
static inline bool eb_is_present(const eb_connection *connection) {
    return connection->announced && eb_is_open(connection);
}

static inline bool eb_is_incoming(const eb_endpoint *self, const eb_table *table) {
    return (table->direction == EB_TO_SERVER) == self->is_server;
}

static inline void eb_stream_enlist(eb_stream_list *list, eb_stream *stream, eb_duty duty) {
    if (!stream->listed[duty]) {
        stream->listed[duty] = true;
        stream->next[duty] = NULL;
        *(list->last != NULL ? &list->last->next[duty] : &list->first) = stream;
        list->last = stream;
    }
}

// endpoint.c
bool eb_pointer_add(eb_bus *bus, eb_map *map, uint64_t key, void *pointer);
void eb_pointer_remove(eb_map *map, uint64_t key, const void *pointer);
void eb_endpoint_refuse(const eb_endpoint *self);
eb_status eb_endpoint_no_memory(const eb_endpoint *self, const char *table, const char *what);

// Starts a call that may run hooks. It ends with eb_endpoint_leave(), which hands `status` on.
static inline eb_status eb_endpoint_enter(eb_endpoint *self) {
    if (EB_UNLIKELY(self == NULL || self->busy)) {
        eb_endpoint_refuse(self);
        return self == NULL ? EB_ERR_ARGUMENT : EB_ERR_BUSY;
    }
    self->busy = true;
    return EB_OK;
}

// As eb_endpoint_enter(), for a call that a transport's `poll` cannot make either.
static inline eb_status eb_endpoint_enter_whole(eb_endpoint *self) {
    if (self != NULL && self->polling) {
        eb_endpoint_refuse(self);
        return EB_ERR_BUSY;
    }
    return eb_endpoint_enter(self);
}

static inline eb_status eb_endpoint_leave(eb_endpoint *self, eb_status status) {
    self->busy = false;
    return status;
}

// declared.c
eb_declared *eb_declared_named(const eb_endpoint *self, const char *name);
void eb_declared_free(eb_endpoint *self, eb_declared *table);

// The table that a descriptor stands for. If there is none, `status` and the log say why.
eb_declared *eb_declared_search(const eb_endpoint *self, const eb_table *table, eb_status *status);

static inline eb_declared *eb_declared_find(const eb_endpoint *self, const eb_table *table,
                                            eb_status *status) {
    const uint64_t key =
        table != NULL && table->cache != NULL ? EB_DETAIL_LOAD(table->cache->key) : 0;
    if (self->pushed != NULL && self->pushed->key == key) {
        return self->pushed;
    }
    eb_declared *found = eb_pointer_find(&self->tables_by_name, (uint32_t)key);
    return EB_LIKELY(found != NULL && found->key == key) ? found
                                                         : eb_declared_search(self, table, status);
}

// Whether rows can pass, and if not, why.
eb_status eb_declared_status(const eb_endpoint *self, const eb_declared *table,
                             const char **problem);

// On a client, binds a table to the server's of the same name, or refuses it. NULL means that the
// server has none.
void eb_declared_match(eb_endpoint *self, eb_declared *table, eb_stream *offered);

// stream.c
eb_stream *eb_stream_create(eb_endpoint *self, eb_connection *connection, uint32_t id);
void eb_stream_free(eb_endpoint *self, eb_stream *stream);

// Takes a stream out of a list. `before` is the one before it, or NULL for the first.
void eb_stream_delist(eb_stream_list *list, eb_stream *before, eb_stream *stream, eb_duty duty);

// Drops the stream's rows, and takes it out of both lists.
void eb_stream_drain(eb_endpoint *self, eb_stream *stream);

// Accounts for incoming bytes that no longer wait.
void eb_connection_release(const eb_endpoint *self, eb_connection *connection, size_t bytes);

// A server's stream for this table and connection, or NULL if there is no memory.
static inline eb_stream *eb_stream_of(eb_endpoint *self, eb_connection *connection,
                                      eb_declared *table) {
    eb_stream *stream = eb_pointer_find(&connection->streams, table->id);
    if (EB_UNLIKELY(stream == NULL)) {
        stream = eb_stream_create(self, connection, table->id);
        if (stream != NULL) {
            stream->table = table;
        }
    }
    return stream;
}

// strays.c. Counts rows that a stream drops: for its refused table, if there is one.
void eb_strays_count(const eb_endpoint *self, eb_stream *stream, size_t rows);

// Drops a stream's rows, and those that come until a table matches it.
void eb_strays_skip(eb_endpoint *self, eb_stream *stream);

// Makes room for a stream's rows by giving up the table that has the most strays, which may be its
// own. It says whether there was one.
bool eb_strays_yield(eb_endpoint *self, eb_stream *arriving);

// Gives up all of them, for a connection that has ended.
void eb_strays_abandon(eb_endpoint *self, eb_connection *connection);

// connection.c. Only the first end of a connection counts.
void eb_connection_end(eb_connection *connection, eb_reason reason, const char *message);
void eb_connection_free(eb_endpoint *self, eb_connection *connection);

// Ends a connection for a fault, and logs that. Unless the link was merely lost, its rows are void.
// It returns false, for tail calls.
bool eb_connection_fail(eb_endpoint *self, eb_connection *connection, eb_reason reason,
                        const char *format, ...) EB_DETAIL_PRINTF(4, 5);
void eb_connection_fail_backlog(eb_endpoint *self, eb_connection *connection);

// Calls the transport's `close`, unless the link is gone already.
void eb_connection_unlink(eb_connection *connection);

// send.c
eb_status eb_endpoint_send(eb_endpoint *self);
void eb_send_retire(eb_endpoint *self, eb_connection *connection, uint32_t id);

// publish.c
eb_status eb_declared_publish(eb_endpoint *self, eb_declared *table);

#endif

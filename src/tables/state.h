// An endpoint's parts. It has tables and connections, and a stream wherever the two meet.
//
// Two rules keep callbacks harmless. Events are queued, so no observer runs inside a call. And
// ending a connection only marks it: a flush closes its link, and an advance frees it.
#ifndef EB_TABLES_STATE_H
#define EB_TABLES_STATE_H

#include "core/lifetime/flight.h"
#include "tables/format.h"
#include "tables/keyed.h"
#include "tables/schema.h"
#include "tables/spool.h"

typedef struct eb_stream eb_stream;

// A table's rows of this frame. All the arrays and their text lie in `storage`.
typedef struct eb_batch_columns {
    size_t count;
    size_t due; // While an advance plans: the most rows that it may publish, and their bytes.
    size_t due_bytes;
    bool ready; // The storage has room for what is due.
    eb_user_id *sender;
    uint64_t *order;
    uint64_t *frame;
    char *text;
    void *columns[EB_MAX_COLUMNS];
    void *decoded[EB_MAX_COLUMNS]; // The same, but for an entity field the numbers that were sent.
    EB_ARRAY(uint8_t) storage;
} eb_batch_columns;

// A table that this endpoint has declared.
typedef struct eb_declared {
    uint64_t key;
    eb_schema *schema;
    uint32_t id; // On a server. Ids only rise, so a row in flight cannot meet another schema.
    bool incoming;
    bool has_text;
    uint32_t send_limit; // On a client, zero stands for the default of the server's terms.
    uint32_t take_limit;
    eb_terms terms;            // On a server.
    const eb_type *event_type; // The bus's copy of `row_type`, if rows are events.
    size_t event_column;       // The number of the field that addresses them, or zero.
    size_t entity_count;
    uint8_t entities[EB_MAX_COLUMNS]; // The columns that hold them.

    eb_stream *stream; // On a client, the match on its connection. Without one, the next two.
    eb_status verdict;
    char problem[EB_PROBLEM_SIZE];

    uint64_t rows_in;
    uint64_t rows_out;
    uint64_t refused;
    uint64_t unresolved;
    uint64_t complained; // The last frame in which a push was told to wait.

    eb_batch_columns batch;
    eb_format format; // Of its own declaration.
    eb_type row_type;
    eb_field fields[];
} eb_declared;

// A bit for each of the last serials. Bit 0 is the highest one's.
typedef struct eb_serial_bits {
    uint64_t words[EB_ACK_BITS / 64];
} eb_serial_bits;

// What a connection knows of the unreliable rows that it sends.
typedef struct eb_loose_out {
    uint64_t serial;    // The last that was used.
    uint64_t confirmed; // The highest in an ACK.
    uint64_t floor;     // No row of a lower version will be sent again.
    uint64_t floor_at;  // The serial when that was worked out.
    uint64_t frame;     // When a serial was last used.
    size_t held;        // Without datagrams: about how much of the backlog is these rows.
} eb_loose_out;

// And of those that it receives.
typedef struct eb_loose_in {
    uint64_t serial; // Of the rows being read, or zero.
    uint64_t highest;
    uint64_t floor;
    uint64_t ack_frame;     // The first frame with a serial that no ACK has told of, or zero.
    eb_serial_bits unseen;  // They have not come.
    eb_serial_bits missing; // Those, and the ones whose rows could not all be kept.
    bool fresh;             // Rows wait that no advance has looked at.
} eb_loose_in;

// A transport. Its hooks are copied, since the host's struct need not last.
typedef struct eb_carrier {
    eb_transport hooks;
    void *context;
    uintptr_t identity; // Where that struct was.
} eb_carrier;

static inline eb_carrier eb_carrier_of(const eb_transport *transport, void *context) {
    return (eb_carrier){*transport, context, (uintptr_t)transport};
}

// What may be added to the last run that goes out, with no limit to check.
typedef struct eb_quota {
    const char *name; // The table, as its descriptor has it, and that descriptor's key.
    uint64_t key;
    size_t counted; // The run may grow while its stream has counted fewer rows, and it ends before
    size_t end;     // this, which is zero if it may not.
} eb_quota;

typedef struct eb_connection {
    bool asked; // On a server, the HELLO has come.
    bool admitted;
    bool announced; // Its eb_on_connect has been queued.
    bool greeted;   // This side has sent its HELLO or its WELCOME.
    bool timed;     // The handshake's clock runs.
    bool linked;    // The transport's hooks may still be called.
    bool void_rows; // What waits is never to be published.
    bool by_peer;
    enum { EB_BACKLOG_LOW, EB_BACKLOG_HIGH, EB_BACKLOG_TOLD } warning;
    eb_reason reason; // Set once it has ended.
    uint64_t id;
    uint64_t earlier; // The id of the user's last connection, whose end is told before this begins.
    eb_user_id user;
    double age;

    eb_map streams;        // By table id.
    eb_stream *owing;      // A list of those with a CREDIT or a DIFFERS to send.
    eb_stream *unreliable; // A list of all that are.
    eb_stream *target;     // Where the push in progress goes.
    uint32_t known;        // The highest table id that the client has been told of.
    size_t offered;        // On a client, the server's live tables.
    size_t mismatches;     // On a server, streams whose eb_on_mismatch is still to be queued.

    eb_spool in;
    eb_spool out;
    eb_quota quota;
    size_t strays_size; // On a client, no table takes the runs in this many bytes at the front of
                        // `in`.
    size_t due;         // While an advance publishes, this connection's share of reliable rows.
    uint64_t order;     // Of the last row that came in.
    uint64_t frame_in;  // As the last FRAME said, each way.
    uint64_t frame_out;
    eb_loose_in loose_in;
    eb_loose_out loose_out;

    size_t backlog; // The reliable bytes that the transport held at the last flush.
    size_t handed;  // All that it held then, with what it has been given since.
    size_t skipped; // On a server, bytes of rows for destroyed tables since the last advance.
    size_t owed;    // On a server, bytes for the next ROOM. On a client, bytes not yet given back.
    size_t room;    // On a client, the server's budget.

    eb_carrier carrier;
    uint64_t link;
    EB_ARRAY(uint8_t) token;
    char origin[64];
    char message[EB_MAX_TEXT + 1];
} eb_connection;

// One of the server's tables on one connection. A server makes it on first use, and a client when
// it is told of the table.
struct eb_stream {
    eb_connection *connection;
    eb_declared *table; // On a client, NULL unless it has a table that matches.
    eb_format *format;  // On a client, its own.
    eb_schema *offer;   // On a client, the server's declaration.
    eb_terms terms;
    uint32_t id;
    bool incoming;
    bool is_owing;
    bool skipping; // On a client: rows that no table takes are dropped as they come.
    bool retired;  // On a client: the table is gone, and its last rows wait to be published.
    uint8_t told;  // On a server, a bit for each eb_likeness that the client has reported.

    size_t rows;      // In the connection's spool.
    size_t bytes;     // Of those, if they came in.
    uint64_t frame;   // `counted` is for this frame.
    uint32_t counted; // Rows that were pushed, or that are to be published.
    uint32_t limit;   // On those.
    uint32_t owed;    // On a server, rows for the next CREDIT. On a client, rows not yet credited.
    uint64_t skipped; // On a client, rows that no table took.
    char *mismatch;   // On a server, the problem for an eb_on_mismatch.

    eb_keyed latest;
    uint64_t newest; // The highest version that has come.
    uint64_t floor;  // Keys whose rows had a lower version may have been forgotten early.
    eb_stream *next_owing;
    eb_stream *next_unreliable;
};

// A call that may run hooks, which may never return.
typedef struct eb_endpoint_call {
    eb_flight flight;
    eb_endpoint *endpoint;
} eb_endpoint_call;

struct eb_endpoint {
    eb_bus *bus;
    eb_memory *memory;
    bool is_server;
    bool busy;      // A call is in progress, so the caller is one of its hooks.
    bool polling;   // Transports are passing messages in.
    bool admitting; // The hook that runs is `admit`.
    uint64_t frame;
    eb_endpoint_desc desc;
    eb_endpoint_call calls[2]; // The second is made by a transport's `poll`.

    EB_ARRAY(eb_declared *) tables; // In order of declaration.
    eb_map tables_by_name;
    eb_map tables_by_id;
    uint32_t last_table;
    size_t catalog_bytes; // What a new client is sent before its first row.

    EB_ARRAY(eb_connection *) connections; // A user's earlier connection comes before its later.
    eb_map connections_by_id;
    eb_map connections_by_user; // Each user's newest.
    eb_connection *server;      // On a client, its newest connection.
    uint64_t last_connection;
    eb_user_id last_user;

    struct eb_late_rows *late_rows; // The bus's, once the endpoint has queued any.
    EB_ARRAY(eb_carrier) carriers;
    EB_ARRAY(uint8_t) message; // The one being written, and for whom.
    eb_connection *addressee;
    eb_connection *speaker; // Whose message is being read.
    _Alignas(uint64_t) uint8_t row[sizeof(eb_user_id) + EB_MAX_COLUMNS * (sizeof(eb_blob) + 8)];
};

// Every map here holds pointers, so that nothing moves while a hook runs.
typedef struct eb_pointer_slot {
    eb_slot slot;
    void *pointer;
} eb_pointer_slot;

bool eb_pointer_add(eb_memory *memory, eb_map *map, uint64_t key, void *pointer);
void eb_pointer_remove(eb_map *map, uint64_t key, const void *pointer);

static inline void *eb_pointer_find(const eb_map *map, uint64_t key) {
    const eb_pointer_slot *found = eb_map_find(map, key);
    return found != NULL ? found->pointer : NULL;
}

// Gives each pointer in turn, and then NULL. `*place` starts at zero. Removing is safe meanwhile.
void *eb_pointer_next(const eb_map *map, uint32_t *place);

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

static inline const char *eb_declared_name(const eb_declared *table) {
    return table->schema->table.name;
}

// Copies as much as fits and is UTF-8, so that the text can go into a message.
void eb_copy_utf8(char *to, size_t size, const char *text);

// Only the first end of a connection counts.
void eb_connection_end(eb_connection *connection, eb_reason reason, const char *message);

// Ends a connection for a fault, and logs that. Unless the link was merely lost, its rows are void.
// It returns false, for tail calls.
bool eb_connection_fail(eb_endpoint *self, eb_connection *connection, eb_reason reason,
                        const char *format, ...) EB_DETAIL_PRINTF(4, 5);
#define eb_malformed(self, from, ...)                                                              \
    eb_connection_fail(self, from, EB_REASON_MALFORMED, __VA_ARGS__)
bool eb_connection_fail_memory(eb_endpoint *self, eb_connection *connection);
void eb_connection_fail_backlog(eb_endpoint *self, eb_connection *connection);

// Starts a call that may run hooks. It ends with eb_endpoint_leave(), which hands `status` on.
eb_status eb_endpoint_enter(eb_endpoint *self);
eb_status eb_endpoint_leave(eb_endpoint *self, eb_status status);

// As eb_endpoint_enter(), for a call that a transport's `poll` cannot make either.
eb_status eb_endpoint_enter_whole(eb_endpoint *self);

eb_status eb_endpoint_no_memory(const eb_endpoint *self, const char *table, const char *what);

eb_declared *eb_declared_named(const eb_endpoint *self, const char *name);

// Says whether a descriptor is sound, and else logs why not.
bool eb_descriptor_check(const eb_endpoint *self, const eb_table *table);

// The table that a descriptor with a warm cache stands for, or NULL.
static inline eb_declared *eb_declared_cached(const eb_endpoint *self, const eb_table *table) {
    const uint64_t key = eb_table_cached_key(table);
    eb_declared *found = eb_pointer_find(&self->tables_by_name, (uint32_t)key);
    return found != NULL && found->key == key ? found : NULL;
}

// The table that any descriptor stands for. If there is none, `status` and the log say why.
eb_declared *eb_declared_find(const eb_endpoint *self, const eb_table *table, eb_status *status);

// Whether rows can pass, and if not, why.
eb_status eb_declared_status(const eb_endpoint *self, const eb_declared *table,
                             const char **problem);

#endif

// Plays an input as one peer of a server or of a client, between the moves of an honest host. Only
// sound rows may be published, memory must stay in bounds, and a bystander must be served in full.
#include <eventbus/eventbus.h>
#include <eventbus/tables.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIELDS (EB_U8, u), (EB_TEXT, t, 9), (EB_BOOL, b), (EB_F32, f)
EB_TABLE(Up, "U", EB_TO_SERVER, FIELDS, (EB_ENTITY, e), (EB_VEC3, v));
EB_TABLE(Down, "D", EB_TO_CLIENTS, FIELDS, (EB_ENTITY, e), (EB_COLOR, c));
EB_TABLE(Tick, "T", EB_TO_SERVER);
EB_TABLE(Tock, "K", EB_TO_CLIENTS);
EB_TABLE(Aim, "A", EB_TO_SERVER, (EB_U8, k), (EB_BYTES, y, 3));
EB_TABLE(Spot, "S", EB_TO_CLIENTS, (EB_ENTITY, e), (EB_U8, n), (EB_F64, d));

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

enum { BYSTANDER = 1, PEER = 2, TAKE_LIMIT = 3, MEMORY_LIMIT = 6 << 20 };

typedef struct session {
    const uint8_t *input;
    size_t left;
    eb_endpoint *endpoint;
    eb_endpoint *bystander; // On the server's side only.
    eb_peer peer;
    bool linked;
    size_t schema_allowance; // A client keeps the schemas that it is sent, outside its budget.
    char last_byte;          // Read from each message, so that the sanitizer checks its size.
} session;

static _Noreturn void fail(const char *condition) {
    fprintf(stderr, "does not hold: %s\n", condition);
    abort();
}

static uint8_t next_byte(session *self) {
    return self->left != 0 ? (self->left--, *self->input++) : 0;
}

static void ignore_log(void *context, const eb_log_entry *entry) {
    (void)context;
    REQUIRE(strchr(entry->message, '\n') == NULL);
}

static eb_status take_message(void *context, uint64_t link, const void *message, size_t size) {
    session *self = context;
    (void)link;
    REQUIRE(self->linked && size != 0 && size <= EB_MAX_MESSAGE);
    self->last_byte = ((const char *)message)[size - 1];
    return EB_OK;
}

static void take_datagram(void *context, uint64_t link, const void *datagram, size_t size) {
    REQUIRE(size <= EB_MAX_DATAGRAM);
    take_message(context, link, datagram, size);
}

static bool take_text(void *context, const char *bytes, size_t size) {
    (void)context;
    return memchr(bytes, 0, size) == NULL;
}

static bool is_even(void *user, eb_address entity) {
    (void)user;
    return entity % 2 == 0;
}

static void close_link(void *context, uint64_t link, eb_reason reason) {
    session *self = context;
    (void)link, (void)reason;
    REQUIRE(self->linked);
    self->linked = false;
}

static eb_user_id admit(void *context, eb_applicant *applicant) {
    (void)context;
    return strcmp(applicant->origin, "loopback") == 0 ? BYSTANDER
           : applicant->token_size == 0               ? PEER
                                                      : *(const uint8_t *)applicant->token % 4;
}

static void open_peer(session *self, bool greet, bool datagrams) {
    static const eb_transport transports[] = {
        {.send = take_message, .close = close_link},
        {.send = take_message, .close = close_link, .send_datagram = take_datagram}};
    static const char hello[] = "\1\10\0EBTB\2\0\0\0";
    // The tables above, as a server would tell of them, and a welcome. The last lacks a field.
    static const char welcome[] =
        "\3\43\0\1\0\0\0\10\0\0\0\1U\0\6\0u\0\14\11t\0\1\0b\0\12\0f\0\15\0e\0\16\0v\0"
        "\3\43\0\2\0\0\0\10\0\0\0\2D\0\6\0u\0\14\11t\0\1\0b\0\12\0f\0\15\0e\0\17\0c\0"
        "\3\13\0\3\0\0\0\10\0\0\0\1T\0"
        "\3\13\0\4\0\0\0\0\0\0\200\2K\0"
        "\3\23\0\5\0\0\0\1\0\0\200\1A\0\6\0k\0\0\3y\0"
        "\3\23\0\6\0\0\0\1\0\0\200\2S\0\15\0e\0\6\0n\0"
        "\2\14\0\0\0\1\0\2\0\0\0\0\0\0\0";
    eb_peer_lost(self->endpoint, self->peer, EB_REASON_LOST, false);
    self->linked =
        eb_peer_open(self->endpoint, &(eb_peer_desc){&transports[datagrams], .context = self},
                     &self->peer) == EB_OK;
    if (self->linked && greet) {
        const bool server = eb_is_server(self->endpoint);
        REQUIRE(eb_peer_receive(self->endpoint, self->peer, server ? hello : welcome,
                                (server ? sizeof hello : sizeof welcome) - 1) == EB_OK);
    }
    // The server's tables have numbers that the peer may use only after a flush.
    eb_endpoint_flush(self->endpoint);
}

// Sends the input's next bytes, bare or as the body of a clause, in a block of their exact size.
static void send_bytes(session *self, uint8_t kind, unsigned times) {
    const size_t wanted = next_byte(self);
    const size_t body = wanted < self->left ? wanted : self->left;
    const size_t head = kind != 0 ? 3 : 0;
    uint8_t *message = malloc(head + body + (head + body == 0));
    REQUIRE(message != NULL);
    memcpy(message, (uint8_t[]){kind, (uint8_t)body, 0}, head);
    memcpy(message + head, self->input, body);
    self->input += body;
    self->left -= body;
    self->schema_allowance += 16 * (head + body);
    while (times-- != 0 &&
           eb_peer_receive(self->endpoint, self->peer, message, head + body) == EB_OK) {
    }
    free(message);
}

// Sends a datagram whose form is right, so that the input need only choose its numbers and rows.
static void send_datagram(session *self, bool bare) {
    uint8_t bytes[11 + 15 + 19 + 32] = {13, 8, 0, [11] = 11, 12, 0, [26] = 12, 0, 0};
    const size_t places[] = {3, 14, 18, 19, 29, 33};
    for (size_t i = 0; i < 6; i++) {
        bytes[places[i]] = next_byte(self) % (i == 2 ? 256 : i == 4 ? 8 : 3);
    }
    const size_t rows = next_byte(self) % 33;
    bytes[27] = (uint8_t)(16 + rows);
    for (size_t i = 0; i < rows; i++) {
        bytes[45 + i] = next_byte(self);
    }
    eb_peer_receive_datagram(self->endpoint, self->peer, bytes + (bare ? 45 : 0),
                             rows + (bare ? 0 : 45));
}

static void check_values(const char *text, const bool *flag, const float *real) {
    REQUIRE(strlen(text) <= 9 && *(const uint8_t *)flag <= 1 && isfinite(*real));
}

static void advance_server(session *self, double seconds) {
    REQUIRE(eb_endpoint_advance(self->bystander, 0) == EB_OK);
    REQUIRE(eb_push(self->bystander, Up, .u = 7, .t = "ok") == EB_OK);
    REQUIRE(eb_endpoint_flush(self->bystander) == EB_OK);
    REQUIRE(eb_endpoint_advance(self->endpoint, seconds) == EB_OK);
    const Up_rows rows = eb_rows(self->endpoint, Up);
    size_t counts[4] = {0};
    for (size_t i = 0; i < rows.count; i++) {
        check_values(rows.t[i], &rows.b[i], &rows.f[i]);
        REQUIRE(isfinite(rows.v[i].x) && isfinite(rows.v[i].y) && isfinite(rows.v[i].z));
        REQUIRE(rows.e[i] != EB_ANY && rows.sender[i] != 0 && rows.sender[i] < 4);
        REQUIRE(++counts[rows.sender[i]] <= TAKE_LIMIT);
        REQUIRE(rows.sender[i] != BYSTANDER || (rows.u[i] == 7 && strcmp(rows.t[i], "ok") == 0));
    }
    REQUIRE(counts[BYSTANDER] == 1);
    const Aim_rows aims = eb_rows(self->endpoint, Aim);
    for (size_t i = 0; i < aims.count; i++) {
        REQUIRE(aims.y[i].size <= 3 && aims.y[i].data[aims.y[i].size] == 0);
    }
}

static void advance_client(session *self, double seconds) {
    REQUIRE(eb_endpoint_advance(self->endpoint, seconds) == EB_OK);
    const Down_rows rows = eb_rows(self->endpoint, Down);
    for (size_t i = 0; i < rows.count; i++) {
        check_values(rows.t[i], &rows.b[i], &rows.f[i]);
        REQUIRE(isfinite(rows.c[i].r) && isfinite(rows.c[i].g) && isfinite(rows.c[i].b));
    }
    const Spot_rows spots = eb_rows(self->endpoint, Spot);
    for (size_t i = 0; i < spots.count; i++) {
        REQUIRE(isfinite(spots.d[i]) && spots.e[i] != EB_ANY);
    }
}

static void toggle(eb_endpoint *endpoint, const eb_table *table) {
    if (eb_table_destroy_raw(endpoint, table) != EB_OK) {
        const eb_table_options options = {.window = 1 << 20,
                                          .unreliable = table == eb_table_of(Tock)};
        REQUIRE(eb_table_declare_raw(endpoint, table, &options) == EB_OK);
    }
}

static void push_rows(eb_endpoint *endpoint, uint8_t key) {
    if (eb_is_server(endpoint)) {
        eb_push(endpoint, Down, .t = "all");
        eb_push_to(endpoint, PEER, Tock);
        eb_push(endpoint, Spot, key);
    } else {
        eb_push(endpoint, Up, .t = "up");
        eb_push(endpoint, Tick);
        eb_push(endpoint, Aim, key);
    }
}

static void play(session *self, uint8_t move) {
    const uint8_t detail = move / 8;
    switch (move % 8) {
    case 0:
        send_datagram(self, detail == 0);
        break;
    case 1:
        send_bytes(self, detail % 14, 1);
        break;
    case 2:
        send_bytes(self, detail % 14, 300);
        break;
    case 3:
        (self->bystander != NULL ? advance_server : advance_client)(self, detail);
        eb_dispatch_queued(eb_endpoint_bus(self->endpoint));
        break;
    case 4:
        push_rows(self->endpoint, detail);
        break;
    case 5:
        toggle(self->endpoint, detail % 2 == 0 ? eb_table_of(Tick) : eb_table_of(Tock));
        break;
    case 6:
        open_peer(self, detail % 2 == 0, detail % 4 < 2);
        break;
    default:
        eb_endpoint_flush(self->endpoint);
        REQUIRE(eb_endpoint_dump(self->endpoint, (eb_output){take_text, NULL}) == EB_OK);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    session self = {.input = data, .left = size};
    const uint8_t setup = next_byte(&self);
    eb_bus *bus = eb_bus_create(
        &(eb_bus_desc){.is_alive = setup & 8 ? is_even : NULL, .log.write = ignore_log});
    const eb_endpoint_desc desc = {.admit = admit, .budget = EB_MIN_BUDGET, .max_peers = 4};
    self.endpoint = (setup & 1 ? eb_server_create : eb_client_create)(bus, &desc);
    eb_table_declare(self.endpoint, Up, .take_limit = TAKE_LIMIT, .events_at = "e");
    eb_table_declare(self.endpoint, Down, .events = true);
    toggle(self.endpoint, eb_table_of(Tick));
    toggle(self.endpoint, eb_table_of(Tock));
    eb_table_declare(self.endpoint, Aim, .unreliable = true, .key = "k");
    eb_table_declare(self.endpoint, Spot, .events_at = "e", .unreliable = true, .key = "e");
    if (setup & 1) {
        self.bystander = eb_client_create(bus, NULL);
        eb_table_declare(self.bystander, Up);
        eb_loopback_connect(self.bystander, self.endpoint, NULL, 0);
        eb_endpoint_flush(self.bystander);
        eb_endpoint_advance(self.endpoint, 0);
    }
    open_peer(&self, (setup & 2) == 0, (setup & 4) == 0);
    while (self.left != 0) {
        play(&self, next_byte(&self));
    }
    play(&self, 3);
    // The bus keeps its blocks, so what it holds now is the most that they ever took.
    REQUIRE(eb_bus_stats(bus).bytes <= MEMORY_LIMIT + self.schema_allowance);
    REQUIRE(eb_bus_destroy(bus) == EB_OK && !self.linked);
    return 0;
}

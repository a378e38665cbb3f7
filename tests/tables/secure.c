// What the ENet adapter hides, whom it trusts, and what it does with a changed datagram.
#include "room.h"

#include <support/random.h>

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <ctype.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static const char TOKEN[] = "top secret ticket";

static struct {
    uint8_t bytes[1 << 20];
    size_t size;
    struct {
        size_t start;
        size_t size;
        int way;
    } datagrams[8192];
    size_t count;
    uint64_t seed;
    bool tampering;
    uint64_t changed[2];
} tape;

static void record(int way, uint8_t *datagram, size_t size) {
    if (tape.count < 8192 && tape.size + size <= sizeof tape.bytes) {
        tape.datagrams[tape.count].start = tape.size;
        tape.datagrams[tape.count].size = size;
        tape.datagrams[tape.count++].way = way;
        memcpy(tape.bytes + tape.size, datagram, size);
        tape.size += size;
    }
    forward(way, datagram, size);
}

static bool is_on_tape(const char *text) {
    for (size_t at = 0; at + strlen(text) <= tape.size; at++) {
        if (memcmp(tape.bytes + at, text, strlen(text)) == 0) {
            return true;
        }
    }
    return false;
}

static eb_user_id note_token(void *context, eb_applicant *applicant) {
    (void)context;
    assert_memory_equal(applicant->token, TOKEN, sizeof TOKEN);
    note("token");
    return 1;
}

static void open_vault(eb_bus *bus, eb_enet_desc place) {
    memset(&tape, 0, sizeof tape);
    open_room(bus, &(eb_endpoint_desc){.admit = note_token}, place);
}

// Connects with the token, waits for the outcome, and leaves.
static void apply(eb_bus *bus, eb_enet_desc place, const char *journal) {
    place.token = TOKEN;
    place.token_size = sizeof TOKEN;
    dial_with(bus, 1, place);
    await("c");
    for (int i = 0; i < 10; i++) {
        frame();
    }
    assert_journal(journal);
    const bool admitted = eb_is_connected(room.sides[0], 1);
    assert_string_equal(eb_enet_fingerprint(room.nets[1]),
                        admitted ? eb_enet_fingerprint(room.nets[0]) : "");
    assert_ok(eb_endpoint_destroy(room.sides[1]));
    room.sides[1] = NULL;
    if (admitted) {
        await("-1");
        assert_journal("-1:closed!");
    }
}

static void a_default_connection_shows_neither_token_nor_row(eb_bus *bus) {
    open_vault(bus, (eb_enet_desc){0});
    assert_ok(eb_table_declare(room.sides[0], Chat));
    eb_endpoint *client = dial_with(
        bus, 1,
        (eb_enet_desc){.port = open_relay(record), .token = TOKEN, .token_size = sizeof TOKEN});
    assert_ok(eb_table_declare(client, Chat));
    await("c+1");
    assert_journal("token +1 c+1");
    assert_ok(eb_push(client, Chat, "top secret chat"));
    push_poses(1);
    await_poses(1, 1);
    while (eb_table_stats_of(room.sides[0], Chat).rows_in == 0) {
        frame();
    }
    assert_in_range(tape.size, POSES * 22, sizeof tape.bytes / 2);
    assert_false(is_on_tape("top secret") || is_on_tape("test.") || is_on_tape("EBTB"));
}

static void a_wrong_fingerprint_gets_no_token(eb_bus *bus) {
    open_vault(bus, (eb_enet_desc){0});
    const char *right = eb_enet_fingerprint(room.nets[0]);
    char text[160];
    assert_int_equal(snprintf(text, sizeof text, "%s", right), 64);
    text[63] = text[63] == '0' ? '1' : '0';
    apply(bus, (eb_enet_desc){.fingerprint = text, .trust_any_server = true}, "c-0:untrusted");
    assert_complaint(EB_OK, "the server has another fingerprint");
    apply(bus, (eb_enet_desc){.fingerprint = right}, "token +1 c+1");

    // As the openssl command prints it.
    size_t size = (size_t)snprintf(text, sizeof text, "sha256 Fingerprint=");
    for (size_t i = 0; i < 64; i += 2) {
        size += (size_t)snprintf(text + size, 4, "%c%c%c", toupper(right[i]), toupper(right[i + 1]),
                                 i < 62 ? ':' : '\n');
    }
    apply(bus, (eb_enet_desc){.fingerprint = text}, "token +1 c+1");
    const char *const unsound[] = {"", "abc", "not a fingerprint"};
    for (size_t i = 0; i < 3; i++) {
        assert_null(eb_enet_connect(make_client(bus, NULL),
                                    &(eb_enet_desc){HERE, room.port, .fingerprint = unsound[i]}));
        assert_complaint(EB_ERR_ARGUMENT, "64 hex digits");
    }
}

typedef struct identity {
    EVP_PKEY *key;
    X509 *certificate;
    char path[32]; // A file with both.
} identity;

// An authority, or with an issuer a server called game.test.
static void make_identity(identity *self, const identity *issuer, long valid_seconds) {
    self->key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    X509 *made = self->certificate = X509_new();
    const identity *signer = issuer != NULL ? issuer : self;
    X509_set_version(made, X509_VERSION_3);
    X509_gmtime_adj(X509_getm_notBefore(made), -7200);
    X509_gmtime_adj(X509_getm_notAfter(made), valid_seconds);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "O", MBSTRING_ASC,
                               (const unsigned char *)(issuer != NULL ? "server" : "authority"), -1,
                               -1, 0);
    X509_set_issuer_name(made, X509_get_subject_name(signer->certificate));
    X509_set_pubkey(made, self->key);
    X509_EXTENSION *extension =
        issuer != NULL ? X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, "DNS:game.test")
                       : X509V3_EXT_conf_nid(NULL, NULL, NID_basic_constraints, "CA:TRUE");
    X509_add_ext(made, extension, -1);
    X509_EXTENSION_free(extension);
    assert_true(X509_sign(made, signer->key, EVP_sha256()) > 0);
    snprintf(self->path, sizeof self->path, "identity-XXXXXX");
    BIO *file = BIO_new_fd(mkstemp(self->path), BIO_CLOSE);
    assert_true(PEM_write_bio_X509(file, made) &&
                PEM_write_bio_PrivateKey(file, self->key, NULL, NULL, 0, NULL, NULL));
    BIO_free(file);
}

static void free_identity(identity *self) {
    unlink(self->path);
    X509_free(self->certificate);
    EVP_PKEY_free(self->key);
}

static void an_authority_vouches_for_a_name(eb_bus *bus) {
    identity all[4];
    const identity *authority = &all[0];
    const identity *other = &all[1];
    make_identity(&all[0], NULL, 3600);
    make_identity(&all[1], NULL, 3600);
    make_identity(&all[2], authority, 3600);
    make_identity(&all[3], authority, -3600);
    open_vault(bus, (eb_enet_desc){.certificate_file = all[2].path, .key_file = all[2].path});
    apply(bus, (eb_enet_desc){.authority_file = authority->path, .host_name = "game.test"},
          "token +1 c+1");
    apply(bus, (eb_enet_desc){.authority_file = authority->path, .host_name = "evil.test"},
          "c-0:untrusted");
    assert_complaint(EB_OK, "hostname mismatch");
    apply(bus, (eb_enet_desc){.authority_file = authority->path}, "c-0:untrusted");
    assert_complaint(EB_OK, "IP address mismatch");
    apply(bus, (eb_enet_desc){.authority_file = other->path, .host_name = "game.test"},
          "c-0:untrusted");
    apply(bus, (eb_enet_desc){.host_name = "game.test"}, "c-0:untrusted");
    assert_complaint(EB_OK, "unable to get local issuer");
    const uint16_t expired = eb_enet_port(
        eb_enet_listen(room.sides[0], &(eb_enet_desc){HERE, .certificate_file = all[3].path}));
    apply(bus,
          (eb_enet_desc){
              .port = expired, .authority_file = authority->path, .host_name = "game.test"},
          "c-0:untrusted");
    assert_complaint(EB_OK, "has expired");

    const struct {
        eb_enet_desc place;
        eb_status status;
        const char *complaint;
    } faults[] = {
        {{HERE, .certificate_file = "no such file"}, EB_ERR_IO, "\"no such file\" does not serve"},
        {{HERE, .certificate_file = "/dev/null"}, EB_ERR_FORMAT, "as a certificate"},
        {{HERE, .certificate_file = all[2].path, .key_file = other->path}, EB_ERR_FORMAT, "key"},
        {{HERE, .key_file = other->path}, EB_ERR_ARGUMENT, "needs certificate_file"},
        {{HERE, .authority_file = other->path}, EB_ERR_ARGUMENT, "only a client checks"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        assert_null(eb_enet_listen(room.sides[0], &faults[i].place));
        assert_complaint(faults[i].status, faults[i].complaint);
    }
    for (size_t i = 0; i < 4; i++) {
        free_identity(&all[i]);
    }
}

// The process can open no socket meanwhile, so nothing is sent even if the guard lets it through.
static void with_no_check_a_client_stays_on_loopback(eb_bus *bus) {
    open_vault(bus, (eb_enet_desc){0});
    eb_endpoint *client = make_client(bus, NULL);
    const eb_enet_desc places[] = {
        {.address = "192.0.2.1", .port = 9},
        {"192.0.2.1", 9, .trust_any_server = true},
        {"192.0.2.1", 9, .fingerprint = eb_enet_fingerprint(room.nets[0])},
        {.address = "127.9.9.9", .port = 9},
    };
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max}), 0);
        const bool sealed = enet_socket_create(ENET_SOCKET_TYPE_DATAGRAM) == ENET_SOCKET_NULL;
        const eb_enet *net = sealed ? eb_enet_connect(client, &places[i]) : NULL;
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
        assert_true(sealed && net == NULL);
        assert_complaint(i == 0 ? EB_ERR_ARGUMENT : EB_ERR_IO,
                         i == 0 ? "is not a loopback address" : "no socket");
    }
}

// Whether a datagram starts with data, and so has nothing of ENet's own before that.
static bool starts_with_data(const uint8_t *datagram, size_t size) {
    const unsigned command = size > 30 ? datagram[datagram[0] & 0x80 ? 4 : 2] & 15U : 0;
    return command == ENET_PROTOCOL_COMMAND_SEND_RELIABLE ||
           command == ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED;
}

// Changes one bit of the first packet, in ENet's sequence number or after it, or cuts it short.
static void tamper(int way, uint8_t *datagram, size_t size) {
    if (tape.tampering && starts_with_data(datagram, size) && random_below(&tape.seed, 4) == 0) {
        const size_t command = datagram[0] & 0x80 ? 4 : 2;
        const bool chunk = (datagram[command] & 15) == ENET_PROTOCOL_COMMAND_SEND_RELIABLE;
        const size_t head = chunk ? 6 : 8;
        const uint32_t length =
            (uint32_t)datagram[command + head - 2] << 8 | datagram[command + head - 1];
        const size_t within = command + head + random_below(&tape.seed, length);
        const uint32_t how = random_below(&tape.seed, 4);
        if (how == 0) {
            size = within;
        } else {
            datagram[how == 1 ? command + head - 4 : within] ^=
                (uint8_t)(1U << random_below(&tape.seed, 6));
        }
        tape.changed[way]++;
    }
    forward(way, datagram, size);
}

static void a_changed_datagram_counts_as_lost(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    memset(&tape, 0, sizeof tape);
    tape.seed = 1;
    enter(bus, 1, open_relay(tamper));
    tape.tampering = true;
    int32_t n = 0;
    while (tape.changed[TO_SERVER] < 30 || tape.changed[TO_CLIENT] < 30) {
        trade(1, 4 * ++n);
        push_poses(n);
        frame();
    }
    tape.tampering = false;
    finish_trade(1, 4 * n + 1);
    await_poses(1, n);
    assert_in_range(eb_user_stats(room.sides[0], 1).rejected, 25, tape.changed[TO_SERVER]);
    assert_in_range(eb_user_stats(room.sides[1], 0).rejected, 25, tape.changed[TO_CLIENT]);
}

static void mangle(int way, uint8_t *datagram, size_t size) {
    uint8_t copy[ENET_PROTOCOL_MAXIMUM_MTU];
    for (int i = 0; tape.tampering && i < 8; i++) {
        memcpy(copy, datagram, size);
        for (uint32_t bytes = 1 + random_below(&tape.seed, 3); bytes != 0; bytes--) {
            const uint32_t reach = size > 24 && bytes != 2 ? 24 : (uint32_t)size;
            copy[random_below(&tape.seed, reach)] = (uint8_t)random_below(&tape.seed, 256);
        }
        forward(way, copy, i == 0 ? 1 + random_below(&tape.seed, (uint32_t)size) : size);
    }
    forward(way, datagram, size);
}

// A forged control packet may stall or end the connection, but each frame checks the rows.
static void no_damage_to_any_byte_gives_a_wrong_row(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    memset(&tape, 0, sizeof tape);
    tape.seed = 1;
    enter(bus, 1, open_relay(mangle));
    tape.tampering = true;
    uint64_t rejected = 0;
    for (int32_t n = 1; n <= 100; n++) {
        trade(1, 4 * n);
        push_poses(n);
        frame();
        const eb_link_stats stats = eb_user_stats(room.sides[1], 0);
        rejected = stats.status == EB_OK ? stats.rejected : rejected + 1;
    }
    assert_true(rejected != 0);
    stage.journal[0] = '\0';
    forgive();
}

static void a_replayed_datagram_has_no_effect(eb_bus *bus) {
    open_room(bus, NULL, (eb_enet_desc){0});
    memset(&tape, 0, sizeof tape);
    enter(bus, 1, open_relay(record));
    for (int32_t n = 1; n <= 5; n++) {
        push_poses(n);
        finish_trade(1, 10 * n);
        await_poses(1, n);
    }
    const uint64_t published = eb_table_stats_of(room.sides[1], Pose).rows_in;
    assert_int_equal(eb_user_stats(room.sides[1], 0).rejected, 0);
    for (size_t i = 0, count = tape.count; i < count; i++) {
        forward(tape.datagrams[i].way, tape.bytes + tape.datagrams[i].start,
                tape.datagrams[i].size);
        frame();
    }
    finish_trade(1, 60);
    assert_int_equal(eb_table_stats_of(room.sides[1], Pose).rows_in, published);
    assert_true(eb_user_stats(room.sides[1], 0).rejected >= 5 * POSES * 22 / EB_MAX_DATAGRAM);
    assert_true(eb_user_stats(room.sides[0], 1).rejected != 0);
}

static void send_raw(ENetPeer *peer, const void *message, size_t size) {
    assert_int_equal(
        enet_peer_send(peer, 0, enet_packet_create(message, size, ENET_PACKET_FLAG_RELIABLE)), 0);
}

static ENetPeer *connect_raw(size_t channels, enet_uint32 version) {
    const ENetAddress own = local(0);
    const ENetAddress server = local(room.port);
    room.raw = enet_host_create(&own, 1, channels, 0, 0);
    room.raw_event.type = ENET_EVENT_TYPE_NONE;
    ENetPeer *peer = enet_host_connect(room.raw, &server, channels, version);
    while (room.raw_event.type == ENET_EVENT_TYPE_NONE) {
        frame();
    }
    return peer;
}

static void expect_raw_end(eb_reason reason, const char *complaint) {
    while (room.raw_event.type != ENET_EVENT_TYPE_DISCONNECT) {
        frame();
    }
    assert_int_equal(room.raw_event.data, reason);
    assert_complaint(EB_OK, complaint);
    enet_host_destroy(room.raw);
    room.raw = NULL;
}

static void no_hello_is_taken_in_the_clear(eb_bus *bus) {
    open_vault(bus, (eb_enet_desc){0});
    send_raw(connect_raw(1, 0), "\1\11\0EBTB\1\0\0\0k", 12);
    expect_raw_end(EB_REASON_VERSION, "different protocol versions");
    send_raw(connect_raw(2, 2), "\1\11\0EBTB\2\0\0\0k", 12);
    expect_raw_end(EB_REASON_UNTRUSTED, "no secure connection could be made");
    static const uint8_t oversized[1300];
    send_raw(connect_raw(2, 2), oversized, sizeof oversized);
    expect_raw_end(EB_REASON_MALFORMED, "too long");
}

static void a_server_of_version_1_is_told_and_gets_no_token(eb_bus *bus) {
    open_vault(bus, (eb_enet_desc){0});
    ENetAddress own = local(0);
    room.raw = enet_host_create(&own, 1, 1, 0, 0);
    dial(bus, 1, room.raw->address.port);
    expect_raw_end(EB_REASON_VERSION, "different protocol versions");
    assert_memory_equal(room.raw_heard, "\1\10\0EBTB\2\0\0\0", 12);
    assert_journal("c-0:version");
}

static const stage_case cases[] = {
    stage_test(a_default_connection_shows_neither_token_nor_row),
    stage_test(a_wrong_fingerprint_gets_no_token),
    stage_test(an_authority_vouches_for_a_name),
    stage_test(with_no_check_a_client_stays_on_loopback),
    stage_test(a_changed_datagram_counts_as_lost),
    stage_test(no_damage_to_any_byte_gives_a_wrong_row),
    stage_test(a_replayed_datagram_has_no_effect),
    stage_test(no_hello_is_taken_in_the_clear),
    stage_test(a_server_of_version_1_is_told_and_gets_no_token),
};
STAGE_SUITE(secure, cases, NULL, STAGE_COLD);

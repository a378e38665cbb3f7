#include "game.h"

#include "hex.h"

EB_TABLE(Golden, "Hit", EB_TO_SERVER, (EB_F32, x), (EB_TEXT, s, 8));

// The example in docs/table-protocol.md.
#define HELLO "01 0900 45425442 02000000 6b"
#define TABLE "03 1500 01000000 00020000 01 48697400 0a 00 7800 0c 08 7300"
#define WELCOME "02 0c00 00001000 0100000000000000"
#define ROWS "05 0b00 01000000 0000c03f 026f6b"
#define FRAME "09 0800 0100000000000000"
#define CREDIT "06 0800 01000000 01000000 07 0400 07000000"
#define SERIAL "0b 0c00 01000000 0100000000000000"
#define CLOSE "08 0700 01000000 627965"

// Flushes, which must send exactly this message.
static void expect(puppet *peer, const char *hex) {
    uint8_t bytes[256];
    const size_t before = peer->messages;
    assert_ok(eb_endpoint_flush(peer->endpoint));
    assert_int_equal(peer->messages, before + 1);
    assert_int_equal(peer->size, from_hex(hex, bytes));
    assert_memory_equal(peer->heard, bytes, peer->size);
}

static void a_client_writes_the_golden_bytes(eb_bus *bus) {
    eb_endpoint *client = eb_client_create(bus, NULL);
    assert_ok(eb_table_declare(client, Golden));
    puppet server;
    puppet_open(&server, client);
    expect(&server, HELLO);
    assert_ok(puppet_say(&server, TABLE WELCOME));
    assert_ok(eb_push(client, Golden, 1.5F, "ok"));
    expect(&server, FRAME ROWS);
    assert_ok(puppet_say(&server, CREDIT));
    eb_disconnect(client, "bye");
    expect(&server, CLOSE);
}

static void a_server_writes_the_golden_bytes(eb_bus *bus) {
    eb_endpoint *server = eb_server_create(bus, NULL);
    assert_ok(eb_table_declare(server, Golden));
    puppet client;
    puppet_open(&client, server);
    step(server);
    assert_int_equal(client.messages, 0);
    assert_ok(puppet_say(&client, HELLO));
    expect(&client, TABLE WELCOME);
    assert_ok(puppet_say(&client, FRAME ROWS));
    step(server);
    assert_string_equal(eb_rows(server, Golden).s[0], "ok");
    expect(&client, CREDIT);
    assert_ok(eb_table_destroy(server, Golden));
    assert_memory_equal(client.heard, "\4\4\0\1\0\0\0", 7);
    // Rows that cross the RETIRE are no fault, and their bytes are given back.
    assert_ok(puppet_say(&client, ROWS));
    assert_ok(eb_table_declare(server, Golden));
    step(server);
    assert_int_equal(eb_rows(server, Golden).count, 0);
    assert_memory_equal(client.heard + client.size - 7, "\7\4\0\7\0\0\0", 7);
    assert_status(puppet_say(&client, CLOSE), EB_ERR_CLOSED);
    step(server);
    assert_true(client.closes == 1 && client.reason == EB_REASON_NONE);
}

static void a_frames_rows_travel_together(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, News, .send_limit = 2000));
    puppet client;
    puppet_join(&client, server, 1);
    assert_ok(eb_push(server, Down, 1));
    assert_ok(eb_push(server, News, "a"));
    assert_ok(eb_push_to(server, 1, Down, 2));
    expect(&client, "09 0800 0200000000000000 05 0800 02000000 01000000 05 0600 03000000 0161"
                    "05 0800 02000000 02000000");
    for (int i = 0; i < 1500; i++) {
        assert_ok(eb_push(server, News, longest_text()));
    }
    client.messages = 0;
    assert_ok(eb_endpoint_destroy(server));
    assert_int_equal(client.messages, 2);
}

typedef struct offence {
    const char *hex;
    const char *complaint;
} offence;

static void assert_ended(puppet *peer, eb_reason reason, const char *complaint) {
    assert_complaint(EB_OK, complaint);
    step(peer->endpoint);
    assert_int_equal(peer->closes, 1);
    assert_int_equal(peer->reason, reason);
    assert_true(peer->heard[0] == 8 && peer->heard[3] == reason);
}

static void a_bad_client_ends_only_its_own_connection(eb_bus *bus) {
    const offence offences[] = {
        {"", "a message has 0 bytes"},
        {"05 08", "truncated"},
        {"05 0800 01000000 010000", "truncated"},
        {"05 0700 01000000 010000", "test.Up: field \"n\" is truncated"},
        {"05 0400 01000000", "wrong size"},
        {"00 0000", "unknown kind"},
        {"0e 0000", "unknown kind"},
        {FRAME FRAME, "FRAME does not rise"},
        {"0a 0700 09000000 01 5400", "it names an unknown table"},
        {"0a 0700 01000000 03 5400", "DIFFERS is refused: the direction"},
        {"0b 0c00 02000000 0100000000000000", "floor below zero"},
        {"0c 1100 01000000 00000000 0100000000000000 00", "LOOSE follows no SERIAL"},
        {SERIAL "0c 1100 09000000 00000000 0100000000000000 00", "LOOSE names unknown table 9"},
        {SERIAL "0c 1100 01000000 00000000 0100000000000000 00", "test.Up, which is reliable"},
        {"0d 0800 0100000000000000", "ACK is not for a datagram that was sent"},
        {"05 0500 00000000 00", "unknown table 0"},
        {"05 0500 06000000 00", "unknown table 6"},
        {"05 0800 02000000 01000000", "test.Down, which goes to clients"},
        {"05 0900 03000000 0000c07f 00", "field \"x\" is NaN or infinite"},
        {"05 0900 03000000 000080ff 00", "field \"x\" is NaN or infinite"},
        {"05 0a00 03000000 00000000 01ff", "field \"s\" is not valid UTF-8"},
        {"05 0a00 03000000 00000000 0100", "holds U+0000"},
        {"05 0a00 03000000 00000000 0261", "field \"s\" is truncated"},
        {"05 1200 03000000 00000000 09616161616161616161", "longer than its maximum"},
        {"05 0e00 04000000 00 0000000000000000 02", "field \"flag\" is a bool past 1"},
        {"05 0500 05000000 01", "not the zero of an empty row"},
        {HELLO, "a server takes no HELLO after admission"},
        {WELCOME, "takes no WELCOME"},
        {TABLE, "takes no TABLE"},
        {CREDIT, "takes no CREDIT"},
        {"04 0400 01000000", "takes no RETIRE"},
        {"08 0400 0d000000", "unknown reason"},
        {"08 0500 01000000 80", "not valid UTF-8"},
    };
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Golden));
    assert_ok(eb_table_declare(server, Full));
    assert_ok(
        eb_table_declare_raw(server, &(eb_table){.name = "T", .direction = EB_TO_SERVER}, NULL));
    eb_endpoint *honest = joined_client(server, 1);
    follow_connections(bus);
    for (size_t i = 0; i < sizeof offences / sizeof *offences; i++) {
        puppet rogue;
        puppet_join(&rogue, server, 2);
        assert_ok(eb_push(honest, Up, 5));
        assert_ok(eb_endpoint_flush(honest));
        assert_ok(puppet_say(&rogue, "05 0800 01000000 06000000"));
        assert_status(puppet_say(&rogue, offences[i].hex), EB_ERR_CLOSED);
        assert_ended(&rogue, EB_REASON_MALFORMED, offences[i].complaint);
        assert_journal("+2 -2:malformed");
        assert_int_equal(eb_rows(server, Up).count, 1);
        assert_int_equal(eb_rows(server, Up).sender[0], 1);
    }
}

static void a_stranger_gets_nothing_but_a_reason(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    follow_connections(bus);
    puppet stranger;
    puppet_open(&stranger, server);
    puppet_say(&stranger, "05 0800 01000000 06000000");
    assert_ended(&stranger, EB_REASON_MALFORMED, "takes no ROWS before admission");
    puppet_open(&stranger, server);
    puppet_say(&stranger, "01 0800 47455420 01000000");
    assert_ended(&stranger, EB_REASON_MALFORMED, "another protocol");
    puppet_open(&stranger, server);
    puppet_say(&stranger, "01 0900 45425442 01000000 6b");
    assert_ended(&stranger, EB_REASON_VERSION, "version 1, and the server 2");

    static uint8_t message[EB_MAX_MESSAGE + 1];
    from_hex("01 0910 45425442 02000000", message);
    puppet_open(&stranger, server);
    eb_peer_receive(server, stranger.peer, message, 3 + 0x1009);
    assert_ended(&stranger, EB_REASON_MALFORMED, "token is longer");
    puppet_open(&stranger, server);
    eb_peer_receive(server, stranger.peer, message, sizeof message);
    assert_ended(&stranger, EB_REASON_MALFORMED, "262145 bytes");
    assert_int_equal(stranger.messages, 1);
}

static void a_client_that_ignores_its_limits_is_cut_off(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, &(eb_endpoint_desc){.budget = EB_MIN_BUDGET});
    puppet rogue;
    puppet_join(&rogue, server, 1);
    int taken = 0;
    while (taken < 9999 && puppet_say(&rogue, "05 0800 01000000 06000000") == EB_OK) {
        taken++;
    }
    assert_int_equal(taken, 512);
    assert_ended(&rogue, EB_REASON_OVERRUN, "than its window allows");

    puppet_join(&rogue, server, 1);
    assert_ok(eb_table_destroy(server, Up));
    for (taken = 0; taken < 9999 && puppet_say(&rogue, "05 0800 01000000 06000000") == EB_OK;) {
        taken++;
    }
    assert_int_equal(taken, EB_MIN_BUDGET / 4);
    assert_ended(&rogue, EB_REASON_OVERRUN, "past the budget");
}

static void a_bad_server_is_left(eb_bus *bus) {
    const offence offences[] = {
        {TABLE ROWS, "a client takes no ROWS before admission"},
        {HELLO, "takes no HELLO"},
        {WELCOME WELCOME, "takes no WELCOME after admission"},
        {"02 0c00 00001000 0000000000000000", "no user"},
        {"02 0c00 01000000 0100000000000000", "budget out of range"},
        {TABLE TABLE, "comes twice"},
        {"03 0b00 01000000 00000000 01 5400", "no window"},
        {"03 0a00 01000000 01000000 01 54", "truncated"},
        {"03 0b00 01000000 01000000 03 5400", "direction"},
        {"03 0b00 01000000 01000000 01 1b00", "control characters"},
        {"03 0f00 01000000 01000000 01 5400 10 00 7800", "must be a number"},
        {"03 0f00 01000000 01000080 02 5400 0a 00 7800", "the key must be"},
        {"03 0b00 01000000 01000080 02 5400", "the key must be"},
        {"03 0b00 01000000 00000080 02 5400" WELCOME "05 0500 01000000 00", "which is unreliable"},
        {WELCOME ROWS, "ROWS names unknown table 1"},
        {TABLE WELCOME ROWS, "Hit, which goes to the server"},
        {TABLE WELCOME "04 0400 01000000 04 0400 01000000", "RETIRE names unknown table 1"},
        {TABLE WELCOME CREDIT, "CREDIT is not for rows that were sent"},
        {WELCOME "07 0400 01000000", "ROOM is not for bytes that were sent"},
        {"03 0f00 01000000 01000000 02 5400 01 00 7800" WELCOME "05 0500 01000000 02", "past 1"},
    };
    eb_endpoint *client = eb_client_create(bus, NULL);
    for (size_t i = 0; i < sizeof offences / sizeof *offences; i++) {
        puppet rogue;
        puppet_open(&rogue, client);
        assert_status(puppet_say(&rogue, offences[i].hex), EB_ERR_CLOSED);
        assert_ended(&rogue, EB_REASON_MALFORMED, offences[i].complaint);
    }
}

static const stage_case cases[] = {
    stage_test(a_client_writes_the_golden_bytes),
    stage_test(a_server_writes_the_golden_bytes),
    stage_test(a_frames_rows_travel_together),
    stage_test(a_bad_client_ends_only_its_own_connection),
    stage_test(a_stranger_gets_nothing_but_a_reason),
    stage_test(a_client_that_ignores_its_limits_is_cut_off),
    stage_test(a_bad_server_is_left),
};
STAGE_SUITE(protocol, cases, NULL, STAGE_COLD);

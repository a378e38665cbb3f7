// Unreliable tables, over a simulated link whose time is counted in frames.
#include "game.h"

#include "hex.h"

#include <support/random.h>

EB_TABLE(Place, "test.Place", EB_TO_CLIENTS, (EB_ENTITY, who), (EB_I32, n));
EB_TABLE(Spark, "test.Spark", EB_TO_CLIENTS, (EB_I32, n));
EB_TABLE(Stick, "test.Stick", EB_TO_SERVER, (EB_TEXT, pad, 9), (EB_U16, axis), (EB_I32, n));

enum { SERVER = 0, CLIENT = 1, MOST_PARCELS = 4096, KEYS = 1000 };

typedef struct parcel {
    uint8_t *bytes;
    size_t size;
    int due;
    int to;
    bool datagram;
} parcel;

static struct {
    eb_endpoint *sides[2];
    eb_peer peers[2];
    parcel flying[MOST_PARCELS];
    size_t count;
    int now;
    uint64_t seed;
    uint32_t loss;   // In percent. As many datagrams are doubled.
    uint32_t jitter; // In frames.
    bool messages_stuck;
    size_t datagrams;
    int32_t newest[KEYS + 1]; // By key, as read.
} air;

static void launch(uint64_t to, const void *bytes, size_t size, bool datagram) {
    uint8_t *copy = malloc(size);
    assert_true(copy != NULL && air.count < MOST_PARCELS);
    const int delay = datagram ? (int)random_below(&air.seed, air.jitter + 1) : 0;
    air.flying[air.count++] = (parcel){copy != NULL ? memcpy(copy, bytes, size) : NULL, size,
                                       air.now + delay, (int)to, datagram};
}

static eb_status send_message(void *context, uint64_t to, const void *message, size_t size) {
    (void)context;
    launch(to, message, size, false);
    return EB_OK;
}

static void send_datagram(void *context, uint64_t to, const void *datagram, size_t size) {
    (void)context;
    assert_in_range(size, 1, EB_MAX_DATAGRAM);
    air.datagrams += to == CLIENT;
    for (int copy = 0; copy < 2; copy++) {
        if ((random_below(&air.seed, 100) < air.loss) == (copy == 1) && air.loss != 100) {
            launch(to, datagram, size, true);
        }
    }
}

static size_t held_bytes(void *context, uint64_t to) {
    (void)context;
    size_t bytes = 0;
    for (size_t i = 0; i < air.count; i++) {
        bytes += air.flying[i].to == (int)to && !air.flying[i].datagram ? air.flying[i].size : 0;
    }
    return bytes;
}

static void land(int side) {
    size_t kept = 0;
    for (size_t i = 0; i < air.count; i++) {
        const parcel each = air.flying[i];
        if (each.to != side || each.due > air.now || (air.messages_stuck && !each.datagram)) {
            air.flying[kept++] = each;
            continue;
        }
        (each.datagram ? eb_peer_receive_datagram
                       : eb_peer_receive)(air.sides[side], air.peers[side], each.bytes, each.size);
        free(each.bytes);
    }
    air.count = kept;
}

// One frame of each side. No key's rows may come twice, or out of order.
static void frame(void) {
    air.now++;
    assert_ok(eb_endpoint_flush(air.sides[SERVER]));
    land(CLIENT);
    step(air.sides[CLIENT]);
    const Place_rows rows = eb_rows(air.sides[CLIENT], Place);
    for (size_t i = 0; i < rows.count; i++) {
        assert_in_range(rows.who[i], 1, KEYS);
        assert_true(rows.n[i] > air.newest[rows.who[i]]);
        air.newest[rows.who[i]] = rows.n[i];
    }
    assert_ok(eb_endpoint_flush(air.sides[CLIENT]));
    land(SERVER);
    step(air.sides[SERVER]);
}

static void frames(int count) {
    while (count-- != 0) {
        frame();
    }
}

static void open_air(eb_bus *bus, bool datagrams, const eb_endpoint_desc *desc) {
    static const eb_transport transports[] = {
        {.send = send_message, .backlog = held_bytes},
        {.send = send_message, .backlog = held_bytes, .send_datagram = send_datagram}};
    memset(&air, 0, sizeof air);
    air.seed = 1;
    air.sides[SERVER] = make_server(bus, desc);
    air.sides[CLIENT] = make_client(bus, desc);
    assert_ok(eb_table_declare(air.sides[SERVER], Place, .unreliable = true, .key = "who"));
    assert_ok(eb_table_declare(air.sides[SERVER], Spark, .unreliable = true));
    assert_ok(eb_table_declare(air.sides[SERVER], Stick, .unreliable = true, .key = "axis"));
    assert_ok(eb_table_declare(air.sides[CLIENT], Place));
    assert_ok(eb_table_declare(air.sides[CLIENT], Spark));
    assert_ok(eb_table_declare(air.sides[CLIENT], Stick));
    for (int side = SERVER; side <= CLIENT; side++) {
        const eb_peer_desc peer = {&transports[datagrams], .link = side == SERVER, .token = "\1",
                                   .token_size = 1};
        assert_ok(eb_peer_open(air.sides[side], &peer, &air.peers[side]));
    }
    frames(2);
}

static void close_air(void) {
    assert_ok(eb_endpoint_destroy(air.sides[SERVER]));
    assert_ok(eb_endpoint_destroy(air.sides[CLIENT]));
    while (air.count != 0) {
        free(air.flying[--air.count].bytes);
    }
}

static void push_places(eb_address count, int32_t n) {
    for (eb_address who = 1; who <= count; who++) {
        assert_ok(eb_push(air.sides[SERVER], Place, who, n));
    }
}

static void under_any_loss_keys_only_get_newer_and_end_at_the_newest(eb_bus *bus) {
    for (uint32_t loss = 0; loss <= 60; loss += 20) {
        open_air(bus, true, NULL);
        air.loss = loss;
        air.jitter = loss / 4;
        static int32_t pushed[KEYS + 1];
        int32_t axes[2][4] = {{0}};
        bool sparked[301] = {false};
        size_t sparks = 0;
        memset(pushed, 0, sizeof pushed);
        for (int32_t n = 1; n <= 600; n++) {
            // Keys come and go, so that the receiver has old ones to forget.
            for (uint32_t i = n <= 300 ? random_below(&air.seed, 150) : 0; i != 0; i--) {
                const eb_address who = 1 + (3 * (uint32_t)n + random_below(&air.seed, 200)) % KEYS;
                assert_ok(eb_push(air.sides[SERVER], Place, who, ++pushed[who]));
            }
            if (n <= 300) {
                assert_ok(eb_push(air.sides[SERVER], Spark, n));
                assert_ok(eb_push(air.sides[CLIENT], Stick, &"abcdef"[n % 7], (uint16_t)(n % 4),
                                  axes[0][n % 4] = n));
            }
            frame();
            const Spark_rows seen = eb_rows(air.sides[CLIENT], Spark);
            for (size_t i = 0; i < seen.count; i++, sparks++) {
                assert_false(sparked[seen.n[i]]);
                sparked[seen.n[i]] = true;
            }
            const Stick_rows sticks = eb_rows(air.sides[SERVER], Stick);
            for (size_t i = 0; i < sticks.count; i++) {
                assert_true(sticks.n[i] > axes[1][sticks.axis[i]]);
                axes[1][sticks.axis[i]] = sticks.n[i];
            }
        }
        assert_memory_equal(air.newest, pushed, sizeof pushed);
        assert_memory_equal(axes[0], axes[1], sizeof axes[0]);
        assert_in_range(sparks, loss == 0 ? 300 : 100, loss == 0 ? 300 : 299);
        // Once all is confirmed, the link falls silent.
        air.datagrams = 0;
        frames(20);
        assert_int_equal(air.datagrams, 0);
        close_air();
    }
}

static void no_row_waits_for_a_lost_one(eb_bus *bus) {
    open_air(bus, true, NULL);
    air.messages_stuck = true;
    air.loss = 100;
    assert_ok(eb_push(air.sides[SERVER], Down));
    push_places(2, 1);
    frame();
    air.loss = 0;
    const uint64_t pushed_in = eb_endpoint_frame(air.sides[SERVER]);
    push_places(1, 2);
    frame();
    assert_true(air.newest[1] == 2 && air.newest[2] == 0);
    assert_int_equal(eb_columns_of(air.sides[CLIENT], Place).order[0], 0);
    frame();
    assert_int_equal(air.newest[2], 1);
    assert_int_equal(eb_columns_of(air.sides[CLIENT], Place).frame[0], pushed_in - 1);
    assert_true(eb_table_stats_of(air.sides[CLIENT], Place).unreliable);
    close_air();
}

static void a_very_late_row_is_not_taken_for_a_forgotten_key(eb_bus *bus) {
    open_air(bus, true, NULL);
    assert_ok(eb_push(air.sides[SERVER], Place, 2, 1));
    assert_ok(eb_endpoint_flush(air.sides[SERVER]));
    air.flying[air.count - 1].due += 100;
    assert_ok(eb_push(air.sides[SERVER], Place, 2, 2));
    for (int32_t n = 1; n <= 110; n++) {
        push_places(1, n);
        frame();
    }
    assert_true(air.count == 0 && air.newest[2] == 2);
    close_air();
}

static void unreliable_rows_in_messages_are_no_backlog(eb_bus *bus) {
    open_air(bus, false, &(eb_endpoint_desc){.budget = EB_MIN_BUDGET});
    for (int32_t n = 0; n < EB_DEFAULT_UNRELIABLE_LIMIT; n++) {
        assert_ok(eb_push(air.sides[SERVER], Place, 1 + (eb_address)n));
        assert_ok(eb_push(air.sides[SERVER], Spark));
    }
    step(air.sides[SERVER]);
    step(air.sides[SERVER]);
    assert_true(held_bytes(NULL, CLIENT) > EB_MIN_BUDGET && eb_is_connected(air.sides[SERVER], 1));
    assert_int_equal(eb_user_stats(air.sides[SERVER], 1).backlog, 0);
    close_air();
}

static void a_row_that_overtakes_its_entity_or_its_table_arrives(eb_bus *bus) {
    open_air(bus, true, NULL);
    air.messages_stuck = true;
    assert_ok(eb_table_destroy(air.sides[SERVER], Place));
    assert_ok(eb_table_declare(air.sides[SERVER], Place, .unreliable = true, .key = "who"));
    stage.parents[2] = stage.parents[3] = 1;
    push_places(3, 1);
    frames(5);
    air.messages_stuck = false;
    frames(5);
    forgive();
    assert_true(air.newest[1] == 1 && air.newest[2] == 0);
    stage.parents[2] = 0;
    frame();
    assert_int_equal(air.newest[2], 1);

    // An entity that never comes is given up.
    for (int second = 0; second < 60; second++) {
        assert_int_equal(eb_table_stats_of(air.sides[CLIENT], Place).waiting_in, 1);
        assert_ok(eb_endpoint_advance(air.sides[CLIENT], 16));
    }
    const eb_table_stats stats = eb_table_stats_of(air.sides[CLIENT], Place);
    assert_true(stats.waiting_in == 0 && stats.unresolved == 1);
    close_air();
}

static void a_client_that_loads_for_16_seconds_stays_and_catches_up(eb_bus *bus) {
    const int32_t stall = stage_size(16 * 60);
    for (int datagrams = 0; datagrams < 2; datagrams++) {
        open_air(bus, datagrams, &(eb_endpoint_desc){.budget = EB_MIN_BUDGET});
        for (int32_t n = 1; n <= stall; n++) {
            push_places(n % 8 == 0 ? KEYS : 100, n);
            for (int i = 0; i < 10; i++) {
                assert_ok(eb_push(air.sides[SERVER], Spark));
            }
            assert_ok(eb_endpoint_advance(air.sides[SERVER], 1.0 / 60));
        }
        assert_true(air.count < 700);
        frames(3);
        assert_true(eb_is_connected(air.sides[SERVER], 1));
        assert_true(air.newest[1] == stall && air.newest[KEYS] == stall);
        close_air();
    }
}

static void without_datagrams_nothing_is_lost_and_a_waiting_row_is_replaced(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_ok(eb_table_declare(server, Place, .unreliable = true, .key = "who"));
    assert_ok(eb_table_declare(server, Spark, .unreliable = true));
    eb_endpoint *client = joined_client(server, 1);
    assert_ok(eb_table_declare(client, Spark));
    for (int32_t n = 0; n < 3; n++) {
        for (int32_t i = 0; i < KEYS; i++) {
            assert_ok(eb_push(server, Place, 100 + (eb_address)i, -1));
            assert_ok(eb_push_to(server, 1, Place, 100 + (eb_address)i, n));
            assert_ok(eb_push(server, Spark, n * KEYS + i));
        }
        assert_int_equal(eb_table_stats_of(server, Place).waiting_out, KEYS);
        step(server);
    }
    // The server's choice rules.
    assert_ok(eb_table_declare(client, Place, .unreliable = false));
    step(client);
    const Place_rows places = eb_rows(client, Place);
    assert_int_equal(places.count, KEYS);
    for (size_t i = 0; i < KEYS; i++) {
        assert_true(places.who[i] == 100 + i && places.n[i] == 2);
    }
    assert_int_equal(eb_rows(client, Spark).count, 3 * KEYS);
    assert_int_equal(eb_rows(client, Spark).n[3 * KEYS - 1], 3 * KEYS - 1);
}

static void a_reader_that_falls_behind_drops_the_oldest(eb_bus *bus) {
    const eb_endpoint_desc small = {.budget = EB_MIN_BUDGET};
    eb_endpoint *server = make_server(bus, &small);
    assert_ok(eb_table_declare(server, Spark, .unreliable = true));
    assert_ok(eb_table_declare(server, Place, .unreliable = true));
    eb_endpoint *client = make_client(bus, &small);
    assert_ok(eb_table_declare(client, Spark));
    join(client, server, 1);
    for (int32_t n = 0; n < 10000; n++) {
        assert_ok(eb_push(server, Spark, n));
        assert_ok(eb_push(server, Place));
        if (n % 1000 == 0) {
            step(server);
        }
    }
    pass(server, client);
    assert_complaint(EB_OK, "test.Place at EB_WORLD: the client has not declared the table");
    const Spark_rows rows = eb_rows(client, Spark);
    assert_true(rows.count == EB_DEFAULT_UNRELIABLE_LIMIT && rows.n[rows.count - 1] == 9999);
    assert_int_equal(eb_table_stats_of(client, Spark).refused, 10000 - rows.count);
}

static void the_last_values_come_before_a_goodbye(eb_bus *bus) {
    for (int destroying = 0; destroying < 2; destroying++) {
        open_air(bus, true, NULL);
        air.loss = 100;
        push_places(2, 1);
        frame();
        push_places(1, 2);
        if (destroying) {
            assert_ok(eb_table_destroy(air.sides[SERVER], Place));
        } else {
            eb_disconnect(air.sides[SERVER], NULL);
        }
        frame();
        assert_true(air.newest[1] == 2 && air.newest[2] == 1);
        close_air();
        forgive();
    }
}

static void expect_datagram(int to, const char *hex) {
    uint8_t bytes[128];
    assert_ok(eb_endpoint_flush(air.sides[!to]));
    const parcel *last = &air.flying[air.count - 1];
    assert_true(last->datagram && last->to == to);
    assert_int_equal(last->size, from_hex(hex, bytes));
    assert_memory_equal(last->bytes, bytes, last->size);
}

// The example in docs/table-protocol.md.
static void datagrams_have_their_golden_bytes(eb_bus *bus) {
    open_air(bus, true, NULL);
    air.loss = 100;
    assert_ok(eb_push(air.sides[SERVER], Place, 7, 1));
    assert_ok(eb_endpoint_flush(air.sides[SERVER]));
    air.loss = 0;
    assert_ok(eb_push(air.sides[SERVER], Place, 8, 2));
    expect_datagram(CLIENT, "0b 0c00 02000000 0200000000000000"
                            "0c 1c00 03000000 00000000 0300000000000000 0800000000000000 02000000");
    land(CLIENT);
    step(air.sides[CLIENT]);
    expect_datagram(SERVER, "0d 0900 0200000000000000 02");
    land(SERVER);
    expect_datagram(CLIENT, "0b 0c00 03000000 0300000000000000"
                            "0c 1c00 03000000 02000000 0300000000000000 0700000000000000 01000000");
    assert_status(
        eb_peer_receive_datagram(air.sides[SERVER], air.peers[SERVER], "\10\4\0\1\0\0\0", 7),
        EB_ERR_CLOSED);
    assert_complaint(EB_OK, "a datagram holds no CLOSE");
    close_air();
}

static void unsound_terms_are_refused(eb_bus *bus) {
    eb_endpoint *server = make_server(bus, NULL);
    assert_refused(eb_table_declare(server, Place, .key = "who"), EB_ERR_ARGUMENT,
                   "only an unreliable");
    assert_refused(eb_table_declare(server, Place, .unreliable = true, .key = "whom"),
                   EB_ERR_ARGUMENT, "names no field");
    assert_refused(eb_table_declare(server, Stick, .unreliable = true, .key = "pad"),
                   EB_ERR_ARGUMENT, "an Entity or an integer");
    const eb_column texts[] = {{"a", EB_TEXT, 255},
                               {"b", EB_TEXT, 255},
                               {"c", EB_TEXT, 255},
                               {"d", EB_BYTES, 255},
                               {"e", EB_U8, 0}};
    eb_table wide = {"wide", EB_TO_CLIENTS, texts, 5, NULL};
    const eb_table_options options = {.unreliable = true};
    assert_refused(eb_table_declare_raw(server, &wide, &options), EB_ERR_ARGUMENT, "1024 bytes");
    wide.column_count--;
    assert_ok(eb_table_declare_raw(server, &wide, &options));
}

static void a_warm_frame_allocates_nothing(eb_bus *bus) {
    open_air(bus, true, NULL);
    size_t warm = 0;
    for (int32_t n = 1; n <= 20; n++) {
        warm = n == 5 ? stage.fixture.allocations : warm;
        push_places(KEYS, n);
        frame();
    }
    assert_int_equal(stage.fixture.allocations, warm);
    eb_bus_trim(bus);
    push_places(KEYS, 21);
    frame();
    assert_int_equal(air.newest[KEYS], 21);
    close_air();
}

// An entity is missing while it has a parent.
static bool is_alive(void *user, eb_address entity) {
    (void)user;
    return entity >= STAGE_ENTITIES || stage.parents[entity] == 0;
}

static const stage_case cases[] = {
    stage_test(under_any_loss_keys_only_get_newer_and_end_at_the_newest),
    stage_test(no_row_waits_for_a_lost_one),
    stage_test(a_very_late_row_is_not_taken_for_a_forgotten_key),
    stage_test(unreliable_rows_in_messages_are_no_backlog),
    stage_test(a_row_that_overtakes_its_entity_or_its_table_arrives),
    stage_test(a_client_that_loads_for_16_seconds_stays_and_catches_up),
    stage_test(without_datagrams_nothing_is_lost_and_a_waiting_row_is_replaced),
    stage_test(a_reader_that_falls_behind_drops_the_oldest),
    stage_test(the_last_values_come_before_a_goodbye),
    stage_test(datagrams_have_their_golden_bytes),
    stage_test(unsound_terms_are_refused),
    stage_test(a_warm_frame_allocates_nothing),
};
static const eb_bus_desc desc = {.is_alive = is_alive};
STAGE_SUITE(unreliable, cases, &desc, STAGE_COLD);

// Servers, clients and rows.
#include <eventbus/tables.hpp>

#include <stdexcept>

#include "common.hpp"

#ifdef WITH_ENET
#include <eventbus/enet.hpp>
#endif

EB_TABLE(Strike, "test.Strike", EB_TO_SERVER, (EB_BOOL, critical), (EB_ENTITY, target),
         (EB_F32, amount), (EB_TEXT, weapon, 16), (EB_VEC3, at), (EB_BYTES, mark, 4));

namespace world {
EB_TABLE(Score, "test.Score", EB_TO_CLIENTS, (EB_U8, team), (EB_I32, points));
EB_TABLE(Ping, "test.Ping", EB_TO_SERVER);
} // namespace world

namespace {

using world::Ping;
using world::Score;

void exchange(std::initializer_list<eb::Endpoint *> endpoints) {
    for (eb::Endpoint *endpoint : endpoints) {
        endpoint->advance(0);
        endpoint->flush();
    }
}

void join(eb::Client &client, eb::Server &server, std::string_view token = {}) {
    client.declare<Strike>();
    client.declare<Score>();
    assert_int_equal(client.connect(server, token), EB_OK);
    exchange({&client, &server, &client, &server});
}

void rows_come_whole_in_a_range_for(void **state) {
    eb::Bus bus = bus_of(state);
    eb::Server server(bus, eb::EndpointOptions().import_entity(
                               [](eb_user_id, uint64_t number) { return number + 100; }));
    eb::Client client(
        bus, eb::EndpointOptions().export_entity([](eb_address entity) { return entity * 2; }));
    server.declare<Strike>(eb::TableOptions().events_at("target"));
    server.declare<Score>();
    server.declare<Ping>();
    client.declare<Ping>();
    join(client, server);
    eb::Fields<Strike> by_name;
    by_name.target = 8;
    by_name.weapon = "bow";
    assert_int_equal(client.push<Strike>({true, 7, 15, "axe", {1, 2, 3}, eb_blob_of("ab", 2)}),
                     EB_OK);
    assert_int_equal(client.push<Strike>(by_name), EB_OK);
    assert_int_equal(client.push<Ping>({}), EB_OK);
    exchange({&client, &server});

    std::string seen;
    for (const Strike &hit : server.rows<Strike>()) {
        seen += std::to_string(hit.sender) + hit.weapon + std::to_string(hit.target) + ' ';
    }
    assert_string_equal(seen.c_str(), "1axe114 1bow116 ");
    const Strike first = server.rows<Strike>()[0];
    assert_true(first.critical && first.amount == 15 && first.at.z == 3 &&
                first.mark.data[1] == 'b');
    assert_int_equal(server.rows<Ping>().size(), 1);
    assert_int_equal(server.stats<Strike>().rows_in, 2);
    const auto sub = bus.on<Strike>(116, [&](const Strike &hit) { seen = hit.weapon; });
    bus.dispatch_queued();
    assert_string_equal(seen.c_str(), "bow");
    assert_int_equal(server.destroy<Ping>(), EB_OK);
}

void a_server_admits_by_token_and_picks_recipients(void **state) {
    eb::Bus bus = bus_of(state);
    eb::Server server(bus, eb::EndpointOptions().max_peers(4).admit([](eb_applicant &who) {
        return std::stoull(std::string(static_cast<const char *>(who.token), who.token_size));
    }));
    server.declare<Strike>();
    server.declare<Score>(eb::TableOptions().send_limit(3));
    eb::Client clients[] = {eb::Client(bus), eb::Client(bus), eb::Client(bus)};
    join(clients[0], server, "10");
    join(clients[1], server, "20");
    join(clients[2], server, "no number");
    assert_logged(fixture_of(state), "C++ exception");
    assert_int_equal(eb_endpoint_users(server.get(), nullptr, 0), 2);

    const eb_user_id both[] = {10, 20};
    server.push_to<Score>(10, {1, 1});
    server.push_except<Score>(10, {1, 2});
    server.push_to_many<Score>(both, 2, {1, 4});
    server.push<Score>({1, 8});
    assert_int_equal(server.push<Score>({1, 16}), EB_ERR_FULL);
    server.flush();
    for (const int i : {0, 1}) {
        clients[i].advance(0);
        int points = 0;
        for (const Score score : clients[i].rows<Score>()) {
            points += score.sender == 0 ? score.points : 0;
        }
        assert_int_equal(points, 13 + i);
    }
    assert_int_equal(server.kick(20), EB_OK);
    clients[0] = eb::Client();
    exchange({&server});
    assert_false(server.is_connected(10) || server.is_connected(20));
}

void an_endpoint_is_owned_or_borrowed_and_may_outlive_the_bus(void **state) {
    const auto token = std::make_shared<int>();
    eb::Server server(bus_of(state),
                      eb::EndpointOptions().admit([token](eb_applicant &) { return 1; }));
    assert_int_equal(eb::Server(server.get()).declare<Score>(), EB_OK);
    assert_non_null(eb_find_table(server.get(), "test.Score"));
    assert_int_equal(token.use_count(), 2);
    fixture_close(fixture_of(state));
    assert_false(server);
    assert_int_equal(token.use_count(), 1);
}

void a_hook_may_destroy_its_endpoints_owner(void **state) {
    eb::Bus bus = bus_of(state);
    eb::Server server;
    eb::Client client(bus);
    const auto token = std::make_shared<int>();
    std::string said;
    server = eb::Server(
        bus, eb::EndpointOptions().admit([&, token, text = std::string(long_text)](eb_applicant &) {
            server = eb::Server();
            said = text;
            return 0;
        }));
    client.connect(server);
    client.flush();
    assert_string_equal(said.c_str(), long_text);
    assert_int_equal(token.use_count(), 2);
    bus.update(0);
    assert_int_equal(token.use_count(), 1);
}

void a_hook_may_destroy_the_bus_too(void **) {
    struct Match {
        eb::Bus bus;
        eb::Server server;
        eb::Client client{bus};
    };
    auto match = std::make_unique<Match>();
    const auto token = std::make_shared<int>();
    match->server =
        eb::Server(match->bus, eb::EndpointOptions().admit([&match, token](eb_applicant &) {
            match.reset();
            return 0;
        }));
    match->client.connect(match->server);
    match->client.flush();
    assert_true(match == nullptr && token.use_count() == 1);
}

void rows_cross_a_socket_that_may_outlive_its_endpoint(void **state) {
#ifdef WITH_ENET
    eb::Bus bus = bus_of(state);
    eb::Server server(bus);
    eb::Client client(bus);
    server.declare<Ping>();
    client.declare<Ping>();
    eb::Socket door(server, eb::SocketOptions("127.0.0.1"));
    eb::Socket line(client,
                    eb::SocketOptions("127.0.0.1", door.port()).fingerprint(door.fingerprint()));
    assert_true(door && line);
    for (int turn = 0; turn < 20000 && server.rows<Ping>().empty(); turn++) {
        if (client.stats<Ping>().status == EB_OK) {
            client.push<Ping>({});
        }
        door.poll(0.001);
        exchange({&client, &server});
    }
    assert_false(server.rows<Ping>().empty());
    line.close(0);
    assert_false(line);
    server = eb::Server();
    assert_false(door);
#else
    static_cast<void>(state);
    skip();
#endif
}

} // namespace

int run_tables_tests() {
    const CMUnitTest tests[] = {
        fixture_test(rows_come_whole_in_a_range_for),
        fixture_test(a_server_admits_by_token_and_picks_recipients),
        fixture_test(an_endpoint_is_owned_or_borrowed_and_may_outlive_the_bus),
        fixture_test(a_hook_may_destroy_its_endpoints_owner),
        cmocka_unit_test(a_hook_may_destroy_the_bus_too),
        fixture_test(rows_cross_a_socket_that_may_outlive_its_endpoint),
    };
    return cmocka_run_group_tests_name("tables", tests, nullptr, nullptr);
}

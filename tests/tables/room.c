#include "room.h"

#include <time.h>

room_state room;

double steady_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

ENetAddress local(uint16_t port) {
    ENetAddress address = {.port = port};
    assert_int_equal(enet_address_set_host_ip(&address, HERE), 0);
    return address;
}

void send_datagram(ENetSocket socket, const ENetAddress *to, const void *data, size_t size) {
    enet_socket_send(socket, to, &(ENetBuffer){.data = (void *)data, .dataLength = size}, 1);
}

void open_room(eb_bus *bus, const eb_endpoint_desc *desc, eb_enet_desc place) {
    if (room.relay != NULL) {
        enet_socket_destroy(room.relay_socket);
    }
    memset(&room, 0, sizeof room);
    place.address = HERE;
    room.sides[0] = make_server(bus, desc);
    assert_ok(eb_table_declare(room.sides[0], Pose, .unreliable = true, .key = "who"));
    room.nets[0] = eb_enet_listen(room.sides[0], &place);
    room.port = eb_enet_port(room.nets[0]);
    room.start = steady_ms();
    assert_int_not_equal(room.port, 0);
    follow_connections(bus);
}

uint16_t open_relay(void (*relay)(int way, uint8_t *datagram, size_t size)) {
    ENetAddress own = local(0);
    room.relay = relay;
    room.relay_socket = enet_socket_create(ENET_SOCKET_TYPE_DATAGRAM);
    room.ends[TO_SERVER] = local(room.port);
    assert_int_equal(enet_socket_bind(room.relay_socket, &own), 0);
    assert_int_equal(enet_socket_get_address(room.relay_socket, &own), 0);
    enet_socket_set_option(room.relay_socket, ENET_SOCKOPT_NONBLOCK, 1);
    return own.port;
}

void forward(int way, const uint8_t *datagram, size_t size) {
    send_datagram(room.relay_socket, &room.ends[way], datagram, size);
}

void run_relay(void) {
    uint8_t data[ENET_PROTOCOL_MAXIMUM_MTU];
    ENetBuffer buffer = {.data = data, .dataLength = sizeof data};
    ENetAddress from;
    for (int size; room.relay != NULL &&
                   (size = enet_socket_receive(room.relay_socket, &from, &buffer, 1)) > 0;) {
        const int way = from.port == room.port ? TO_CLIENT : TO_SERVER;
        room.ends[!way] = from;
        assert_true(size <= ENET_HOST_DEFAULT_MTU);
        room.relay(way, data, (size_t)size);
    }
}

eb_endpoint *dial_with(eb_bus *bus, uint8_t user, eb_enet_desc place) {
    place.address = HERE;
    place.port = place.port != 0 ? place.port : room.port;
    if (place.token == NULL) {
        place.token = &user;
        place.token_size = 1;
    }
    room.sides[user] = make_client(bus, NULL);
    assert_ok(eb_table_declare(room.sides[user], Pose));
    room.nets[user] = eb_enet_connect(room.sides[user], &place);
    assert_non_null(room.nets[user]);
    return room.sides[user];
}

eb_endpoint *dial(eb_bus *bus, uint8_t user, uint16_t port) {
    return dial_with(bus, user, (eb_enet_desc){.port = port});
}

void enter(eb_bus *bus, uint8_t user, uint16_t port) {
    dial(bus, user, port);
    await("c+");
    stage.journal[0] = '\0';
}

static void client_frame(size_t user) {
    step(room.sides[user]);
    const Down_rows rows = eb_rows(room.sides[user], Down);
    for (size_t i = 0; i < rows.count; i++) {
        assert_int_equal(rows.n[i], room.read_down[user]++);
    }
    const Pose_rows poses = eb_rows(room.sides[user], Pose);
    for (size_t i = 0; i < poses.count; i++) {
        assert_true(poses.who[i] < POSES && poses.n[i] > room.poses[user][poses.who[i]]);
        assert_string_equal(poses.mood[i], "top secret mood");
        room.poses[user][poses.who[i]] = poses.n[i];
    }
}

static void serve_raw_host(void) {
    for (ENetEvent event; room.raw != NULL && enet_host_service(room.raw, &event, 0) > 0;) {
        room.raw_event = event;
        if (event.packet != NULL && event.packet->dataLength <= sizeof room.raw_heard) {
            memcpy(room.raw_heard, event.packet->data, event.packet->dataLength);
        }
        enet_packet_destroy(event.packet);
    }
}

void frame(void) {
    assert_true(steady_ms() - room.start < PATIENCE_MS);
    for (size_t user = 1; user < MAX_SIDES; user++) {
        if (room.sides[user] != NULL && !room.stalled[user]) {
            client_frame(user);
        }
    }
    run_relay();
    serve_raw_host();
    if (!room.stalled[0]) {
        assert_ok(eb_enet_poll(room.nets[0], 0.001));
        step(room.sides[0]);
        const Up_rows rows = eb_rows(room.sides[0], Up);
        for (size_t i = 0; i < rows.count; i++) {
            assert_int_equal(rows.n[i], room.read_up[rows.sender[i]]++);
        }
    }
}

void await(const char *word) {
    while (strstr(stage.journal, word) == NULL) {
        frame();
    }
}

bool trade(size_t user, int32_t total) {
    while (room.pushed_up[user] < total &&
           eb_push(room.sides[user], Up, room.pushed_up[user]) == EB_OK) {
        room.pushed_up[user]++;
    }
    while (room.pushed_down[user] < total &&
           eb_push_to(room.sides[0], user, Down, room.pushed_down[user]) == EB_OK) {
        room.pushed_down[user]++;
    }
    forgive();
    return room.read_up[user] == total && room.read_down[user] == total;
}

void finish_trade(size_t user, int32_t total) {
    while (!trade(user, total)) {
        frame();
    }
}

void push_poses(int32_t n) {
    for (int who = 0; who < POSES; who++) {
        assert_ok(eb_push(room.sides[0], Pose, (uint16_t)who, n, "top secret mood"));
    }
}

void await_poses(size_t user, int32_t n) {
    for (size_t who = 0; who < POSES; who++) {
        while (room.poses[user][who] != n) {
            frame();
        }
    }
}

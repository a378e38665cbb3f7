// A server and its clients on real sockets, all on 127.0.0.1 and on ports that the system picks.
// Each wait is for a condition, and fails after PATIENCE_MS.
#ifndef TABLES_ROOM_H
#define TABLES_ROOM_H

#include "game.h"

#include <eventbus/enet.h>

#include <enet/enet.h>

#define HERE "127.0.0.1"
enum { MAX_SIDES = 8, PATIENCE_MS = 50000, TO_SERVER = 0, TO_CLIENT = 1 };

// Keyed by `who`. The room checks that `n` only rises.
EB_TABLE(Pose, "test.Pose", EB_TO_CLIENTS, (EB_U16, who), (EB_I32, n), (EB_TEXT, mood, 16));
enum { POSES = 200 };

// Side 0 is the server, and side N is user N.
typedef struct room_state {
    eb_endpoint *sides[MAX_SIDES];
    eb_enet *nets[MAX_SIDES];
    uint16_t port;
    int32_t pushed_up[MAX_SIDES];
    int32_t read_up[MAX_SIDES];
    int32_t pushed_down[MAX_SIDES];
    int32_t read_down[MAX_SIDES];
    int32_t poses[MAX_SIDES][POSES];
    bool stalled[MAX_SIDES];
    ENetHost *raw; // A host of the test's own, which each frame serves. Its last event follows.
    ENetEvent raw_event;
    uint8_t raw_heard[16];
    double start;

    // The relay stands between one client and the server. Its hook decides what to forward.
    void (*relay)(int way, uint8_t *datagram, size_t size);
    ENetSocket relay_socket;
    ENetAddress ends[2];
} room_state;

extern room_state room;

double steady_ms(void);
ENetAddress local(uint16_t port);
void send_datagram(ENetSocket socket, const ENetAddress *to, const void *data, size_t size);

void open_room(eb_bus *bus, const eb_endpoint_desc *desc, eb_enet_desc place);

// Gives the port to dial. The relay lasts until the next room opens.
uint16_t open_relay(void (*relay)(int way, uint8_t *datagram, size_t size));
void forward(int way, const uint8_t *datagram, size_t size);
void run_relay(void);

// Starts to connect. `place` needs no address, and no token if the user's number is to be that.
eb_endpoint *dial_with(eb_bus *bus, uint8_t user, eb_enet_desc place);
eb_endpoint *dial(eb_bus *bus, uint8_t user, uint16_t port);

// Dials, waits to be admitted, and clears the journal.
void enter(eb_bus *bus, uint8_t user, uint16_t port);

// A frame for every side that is not stalled. It checks that each stream's rows count up.
void frame(void);
void await(const char *word);

// Pushes as much as may go each way, up to `total` rows, and says whether all have been read.
bool trade(size_t user, int32_t total);
void finish_trade(size_t user, int32_t total);

// Pushes a pose for each key, and runs frames until a user has the last that were pushed.
void push_poses(int32_t n);
void await_poses(size_t user, int32_t n);

#endif

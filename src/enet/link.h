// A socket and its links. A link is one ENet peer, and its number is that peer's place.
//
// Channel 0 carries a TLS stream in reliable chunks, each small enough for one UDP datagram. After
// the handshake a chunk has a tag of its own, so that a changed one can be dropped and sent again,
// where TLS could only give up. Channel 1 carries the endpoint's datagrams, unsequenced.
#ifndef EB_ENET_LINK_H
#define EB_ENET_LINK_H

#include "tls.h"

#include <enet/enet.h>

enum {
    EB_ENET_VERSION = 2, // The data of ENet's connect.
    EB_STREAM_CHANNEL = 0,
    EB_DATAGRAM_CHANNEL = 1,
    EB_CHANNELS = 2,
    EB_COUNTER_SIZE = 8,
    EB_REPLAY_WINDOW = 1024,
};

// What has passed the screen.
typedef struct eb_arrivals {
    uint64_t highest[2];                // By eb_packet_kind.
    uint8_t seen[EB_REPLAY_WINDOW / 8]; // A ring, with a bit for each recent datagram.
    uint64_t expected;                  // Recent packets, and how many of them came.
    uint64_t arrived;
    uint64_t rejected;
} eb_arrivals;

typedef enum eb_link_state {
    EB_LINK_FREE,
    EB_LINK_OPEN,
    EB_LINK_BROKEN,    // It takes and sends nothing more, and the endpoint is about to close it.
    EB_LINK_CLOSING,   // Its last messages wait to be confirmed.
    EB_LINK_LINGERING, // One side has the other's goodbye, and only ENet's own is left.
} eb_link_state;

typedef struct eb_link {
    eb_enet *net;
    ENetPeer *remote;
    eb_link_state state;
    eb_peer peer; // Zero unless the endpoint has this link.
    enet_uint32 closed_at;
    bool said_goodbye; // Its last message was a CLOSE.
    size_t backlog;
    bool lost_rows; // A chunk with rows was given up before it was confirmed.

    eb_tls tls;
    uint64_t chunks_out;
    uint64_t chunks_in;
    uint64_t bare_chunks; // How many came during the handshake, and so have no tag.
    uint64_t datagrams_out;
    eb_arrivals arrivals;

    uint8_t length[4]; // Of the message that is coming in.
    size_t have;       // Of that length and then the message.
    uint8_t *message;
    size_t message_size;
} eb_link;

struct eb_enet {
    eb_bus *bus;
    eb_endpoint *endpoint;
    ENetHost *host;
    eb_tls_config tls;
    ENetPacket *hello; // A client's first message, until the server has passed.
    enet_uint32 timeout;
    enet_uint32 clock_offset; // ENet's time, less the steady clock's.
    size_t unconfirmed;       // Links that ended with rows which may not have arrived.
    size_t link_count;
    eb_link links[];
};

static inline uint64_t eb_little_endian(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    while (size-- != 0) {
        value = value << 8 | bytes[size];
    }
    return value;
}

// Gives the endpoint a connection for this link.
eb_status eb_link_open(eb_link *self, const eb_transport *transport, const void *token,
                       size_t token_size);

// Follows an event of ENet's, and frees its packet.
void eb_link_take_event(eb_enet *net, const eb_transport *transport, const ENetEvent *event);

// Hangs up without waiting for anything, and frees the link.
void eb_link_drop(eb_link *self, eb_reason reason);

// Hurries late resends, and drops a link that has been closing for too long.
void eb_link_tend(eb_link *self, enet_uint32 now);

// Checks and decrypts a packet of the datagram channel. Gives its size, or zero.
size_t eb_link_open_datagram(eb_link *self, const uint8_t *packet, size_t size,
                             uint8_t datagram[EB_MAX_DATAGRAM]);

// The transport's hooks, whose context is the socket.
eb_status eb_link_send(void *net, uint64_t link, const void *message, size_t size);
void eb_link_send_datagram(void *net, uint64_t link, const void *datagram, size_t size);
size_t eb_link_backlog(void *net, uint64_t link);
void eb_link_close(void *net, uint64_t link, eb_reason reason);
void eb_link_measure(void *net, uint64_t link, eb_link_stats *stats);

#endif

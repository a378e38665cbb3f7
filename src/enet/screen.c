#include "screen.h"

#include <string.h>

enum { PASS = 0, DROP = 1, CONTROL_CHANNEL = 0xff, LOSS_MEMORY = 512 };

static unsigned big_endian16(const uint8_t *at) {
    return (unsigned)at[0] << 8 | at[1];
}

// Counts a packet, and those that it shows to be missing.
static void count_arrival(eb_arrivals *self, eb_packet_kind kind, uint64_t number) {
    const bool newest = number > self->highest[kind];
    self->expected += newest ? number - self->highest[kind] : 0;
    self->highest[kind] = newest ? number : self->highest[kind];
    // A chunk that comes late was sent again, while a datagram was only overtaken.
    self->arrived += newest || kind == EB_DATAGRAM;
    if (self->expected > LOSS_MEMORY) {
        self->expected /= 2;
        self->arrived /= 2;
    }
}

static bool is_fresh(eb_arrivals *self, uint64_t counter) {
    const uint64_t highest = self->highest[EB_DATAGRAM];
    for (uint64_t i = 1; highest < counter && i <= counter - highest && i <= EB_REPLAY_WINDOW;
         i++) {
        const size_t place = (size_t)((highest + i) % EB_REPLAY_WINDOW);
        self->seen[place / 8] &= (uint8_t)~(1U << place % 8);
    }
    uint8_t *byte = &self->seen[counter % EB_REPLAY_WINDOW / 8];
    const uint8_t bit = (uint8_t)(1U << counter % 8);
    if ((counter < highest && highest - counter >= EB_REPLAY_WINDOW) || (*byte & bit) != 0) {
        return false;
    }
    *byte |= bit;
    count_arrival(self, EB_DATAGRAM, counter);
    return true;
}

static bool check_datagram(eb_link *link, eb_arrivals *arrivals, const uint8_t *command,
                           const uint8_t *data, size_t size) {
    uint8_t datagram[EB_MAX_DATAGRAM];
    if (eb_link_open_datagram(link, data, size, datagram) == 0) {
        return false;
    }
    const uint64_t counter = eb_little_endian(data, EB_COUNTER_SIZE);
    const uint8_t *group = command + offsetof(ENetProtocolSendUnsequenced, unsequencedGroup);
    return big_endian16(group) == (uint16_t)counter && is_fresh(arrivals, counter);
}

// A chunk's number is ENet's sequence number, widened. A copy passes: it may be a resend, which
// ENet must acknowledge again, and then discards.
static bool check_chunk(eb_link *link, eb_arrivals *arrivals, const uint8_t *command,
                        const uint8_t *data, size_t size) {
    if (!link->tls.secure) {
        return true;
    }
    const uint16_t latest =
        link->remote->channels[EB_STREAM_CHANNEL].incomingReliableSequenceNumber;
    const uint8_t *sequence = command + offsetof(ENetProtocolCommandHeader, reliableSequenceNumber);
    const uint16_t ahead = (uint16_t)(big_endian16(sequence) - latest);
    const uint64_t number = link->chunks_in + (uint16_t)(latest - link->chunks_in) + ahead -
                            (ahead > INT16_MAX ? 65536 : 0);
    if (number <= link->bare_chunks) {
        return true;
    }
    if (size <= EB_TAG_SIZE ||
        !eb_tls_open(&link->tls, (eb_sealing){EB_CHUNK, number, data, NULL, size - EB_TAG_SIZE},
                     data + size - EB_TAG_SIZE)) {
        return false;
    }
    if (arrivals->highest[EB_CHUNK] < link->bare_chunks) {
        arrivals->highest[EB_CHUNK] = link->bare_chunks;
    }
    count_arrival(arrivals, EB_CHUNK, number);
    return true;
}

// The sizes of the commands that a peer of ours sends, without their data.
static const uint8_t command_sizes[ENET_PROTOCOL_COMMAND_MASK + 1] = {
    [ENET_PROTOCOL_COMMAND_ACKNOWLEDGE] = sizeof(ENetProtocolAcknowledge),
    [ENET_PROTOCOL_COMMAND_VERIFY_CONNECT] = sizeof(ENetProtocolVerifyConnect),
    [ENET_PROTOCOL_COMMAND_DISCONNECT] = sizeof(ENetProtocolDisconnect),
    [ENET_PROTOCOL_COMMAND_PING] = sizeof(ENetProtocolPing),
    [ENET_PROTOCOL_COMMAND_SEND_RELIABLE] = sizeof(ENetProtocolSendReliable),
    [ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED] = sizeof(ENetProtocolSendUnsequenced),
    [ENET_PROTOCOL_COMMAND_BANDWIDTH_LIMIT] = sizeof(ENetProtocolBandwidthLimit),
    [ENET_PROTOCOL_COMMAND_THROTTLE_CONFIGURE] = sizeof(ENetProtocolThrottleConfigure),
};

// The size of the first command with its data, or zero if no peer of ours would have sent it.
static size_t check_command(eb_link *link, eb_arrivals *arrivals, const uint8_t *at, size_t left) {
    const unsigned kind = at[0] & ENET_PROTOCOL_COMMAND_MASK;
    const size_t head = command_sizes[kind];
    if (head == 0 || head > left) {
        return 0;
    }
    const unsigned flags = at[0] - kind;
    const bool chunk = kind == ENET_PROTOCOL_COMMAND_SEND_RELIABLE &&
                       flags == ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE &&
                       at[1] == EB_STREAM_CHANNEL;
    const bool datagram = kind == ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED &&
                          flags == ENET_PROTOCOL_COMMAND_FLAG_UNSEQUENCED &&
                          at[1] == EB_DATAGRAM_CHANNEL;
    if (chunk || datagram) {
        // Both end in the size of their data.
        const size_t size = big_endian16(at + head - 2);
        return size <= left - head &&
                       (chunk ? check_chunk : check_datagram)(link, arrivals, at, at + head, size)
                   ? head + size
                   : 0;
    }
    const bool has_data = kind == ENET_PROTOCOL_COMMAND_SEND_RELIABLE ||
                          kind == ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED;
    return kind == ENET_PROTOCOL_COMMAND_ACKNOWLEDGE || (!has_data && at[1] == CONTROL_CHANNEL)
               ? head
               : 0;
}

int ENET_CALLBACK eb_screen_datagram(ENetHost *host, ENetEvent *event) {
    (void)event;
    const uint8_t *data = host->receivedData;
    const size_t size = host->receivedDataLength;
    const unsigned header = size >= 2 ? big_endian16(data) : ENET_PROTOCOL_MAXIMUM_PEER_ID;
    const size_t id = header & ENET_PROTOCOL_MAXIMUM_PEER_ID;
    const ENetPeer *remote = id < host->peerCount ? &host->peers[id] : NULL;
    // In any other case, ENet takes no data from it.
    if (remote == NULL || remote->data == NULL || remote->channelCount != EB_CHANNELS ||
        (remote->state != ENET_PEER_STATE_CONNECTED &&
         remote->state != ENET_PEER_STATE_DISCONNECT_LATER) ||
        remote->address.host != host->receivedAddress.host ||
        remote->address.port != host->receivedAddress.port) {
        return PASS;
    }
    eb_link *link = remote->data;
    eb_arrivals arrivals = link->arrivals;
    size_t at =
        (header & ENET_PROTOCOL_HEADER_FLAG_SENT_TIME) != 0 ? sizeof(ENetProtocolHeader) : 2;
    bool sound =
        at < size && (header & ENET_PROTOCOL_HEADER_FLAG_COMPRESSED) == 0 &&
        (header & ENET_PROTOCOL_HEADER_SESSION_MASK) >> ENET_PROTOCOL_HEADER_SESSION_SHIFT ==
            remote->incomingSessionID;
    while (sound && at < size) {
        const size_t step = check_command(link, &arrivals, data + at, size - at);
        sound = step != 0;
        at += step;
    }
    if (!sound) {
        link->arrivals.rejected++;
        return DROP;
    }
    link->arrivals = arrivals;
    return PASS;
}

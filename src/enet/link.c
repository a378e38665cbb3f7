#include "link.h"

#include <eventbus/layer.h>

#include <stdio.h>
#include <string.h>

enum {
    CHUNK_SIZE = 1280,
    LEAST_MTU = CHUNK_SIZE + EB_TAG_SIZE + 32, // With ENet's headers. Past that it would fragment.
    PACKET_OVERHEAD = 128,                     // About what ENet keeps for a packet.
    RECORD_SIZE = 16384,                       // The most that one TLS record holds.
    LONGEST_RESEND_MS = 1000,
    LINGER_MS = 500,
    GOODBYE_HEARD = 0x100, // In the data of a disconnect, above the reason.
    FEW_PACKETS = 16,
};

static eb_link *link_at(void *net, uint64_t link) {
    return &((eb_enet *)net)->links[link];
}

static void store_little_endian(uint8_t *bytes, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)(value >> 8 * i);
    }
}

// A long message pays for one packet, so that a backlog is still about its rows' bytes.
static size_t cost_of(const ENetPacket *packet) {
    return packet->dataLength < CHUNK_SIZE ? packet->dataLength + PACKET_OVERHEAD : CHUNK_SIZE;
}

static void ENET_CALLBACK forget_chunk(ENetPacket *packet) {
    ((eb_link *)packet->userData)->backlog -= cost_of(packet);
}

// ENet flags a reliable packet as sent only once it is acknowledged.
static void ENET_CALLBACK forget_chunk_of_rows(ENetPacket *packet) {
    ((eb_link *)packet->userData)->lost_rows |= (packet->flags & ENET_PACKET_FLAG_SENT) == 0;
    forget_chunk(packet);
}

static bool hand_to_enet(eb_link *self, enet_uint8 channel, ENetPacket *packet) {
    const bool taken = packet != NULL && enet_peer_send(self->remote, channel, packet) == 0;
    if (!taken) {
        enet_packet_destroy(packet);
    }
    return taken;
}

// Sends what TLS has written.
static bool send_chunks(eb_link *self, bool tagged, bool has_rows) {
    for (size_t left = eb_tls_pending(&self->tls); left != 0;) {
        const size_t size = left < CHUNK_SIZE ? left : CHUNK_SIZE;
        ENetPacket *packet =
            enet_packet_create(NULL, size + (tagged ? EB_TAG_SIZE : 0), ENET_PACKET_FLAG_RELIABLE);
        if (packet == NULL) {
            return false;
        }
        eb_tls_drain(&self->tls, packet->data, size);
        const eb_sealing chunk = {EB_CHUNK, ++self->chunks_out, packet->data, NULL, size};
        if (tagged && !eb_tls_seal(&self->tls, chunk, packet->data + size)) {
            enet_packet_destroy(packet);
            return false;
        }
        packet->userData = self;
        packet->freeCallback = has_rows ? forget_chunk_of_rows : forget_chunk;
        self->backlog += cost_of(packet);
        if (!hand_to_enet(self, EB_STREAM_CHANNEL, packet)) {
            return false;
        }
        left -= size;
    }
    return true;
}

// A message follows its length, in the same record.
static bool send_secure(eb_link *self, const uint8_t *message, size_t size) {
    uint8_t record[RECORD_SIZE];
    const size_t head = sizeof self->length;
    const size_t first = size < sizeof record - head ? size : sizeof record - head;
    const bool has_rows = eb_message_has_rows(message, size);
    store_little_endian(record, size, head);
    memcpy(record + head, message, first);
    const bool sent = eb_tls_write(&self->tls, record, head + first) &&
                      (first == size || eb_tls_write(&self->tls, message + first, size - first)) &&
                      send_chunks(self, true, has_rows);
    self->lost_rows |= has_rows && !sent;
    return sent;
}

eb_status eb_link_send(void *net, uint64_t link, const void *message, size_t size) {
    eb_link *self = link_at(net, link);
    if (self->state != EB_LINK_OPEN) {
        return EB_OK;
    }
    // Only a HELLO or a CLOSE comes this early. ENet's disconnect will stand for the CLOSE.
    if (!self->tls.secure) {
        if (self->net->hello == NULL && !eb_is_server(self->net->endpoint)) {
            self->net->hello = enet_packet_create(message, size, 0);
            return self->net->hello != NULL ? EB_OK : EB_ERR_MEMORY;
        }
        return EB_OK;
    }
    // A peer that has just gone is no error: the next poll reports it.
    return send_secure(self, message, size) || self->remote->state != ENET_PEER_STATE_CONNECTED
               ? EB_OK
               : EB_ERR_MEMORY;
}

void eb_link_send_datagram(void *net, uint64_t link, const void *datagram, size_t size) {
    eb_link *self = link_at(net, link);
    ENetPacket *packet = self->state == EB_LINK_OPEN && self->tls.secure
                             ? enet_packet_create(NULL, EB_COUNTER_SIZE + size + EB_TAG_SIZE,
                                                  ENET_PACKET_FLAG_UNSEQUENCED)
                             : NULL;
    if (packet == NULL) {
        return;
    }
    // The counter keeps step with ENet's own, and so vouches for it. It is used again only if its
    // packet never left.
    uint8_t *text = packet->data + EB_COUNTER_SIZE;
    const eb_sealing sealing = {EB_DATAGRAM, self->datagrams_out + 1, datagram, text, size};
    store_little_endian(packet->data, sealing.number, EB_COUNTER_SIZE);
    if (eb_tls_seal(&self->tls, sealing, text + size)) {
        self->datagrams_out += hand_to_enet(self, EB_DATAGRAM_CHANNEL, packet);
    } else {
        enet_packet_destroy(packet);
    }
}

size_t eb_link_open_datagram(eb_link *self, const uint8_t *packet, size_t size,
                             uint8_t datagram[EB_MAX_DATAGRAM]) {
    const size_t wrapping = EB_COUNTER_SIZE + EB_TAG_SIZE;
    if (!self->tls.secure || size <= wrapping || size > wrapping + EB_MAX_DATAGRAM) {
        return 0;
    }
    const eb_sealing sealing = {EB_DATAGRAM, eb_little_endian(packet, EB_COUNTER_SIZE),
                                packet + EB_COUNTER_SIZE, datagram, size - wrapping};
    return eb_tls_open(&self->tls, sealing, packet + size - EB_TAG_SIZE) ? sealing.size : 0;
}

size_t eb_link_backlog(void *net, uint64_t link) {
    return link_at(net, link)->backlog;
}

// The gaps in what a peer sends tell its loss best. ENet's resends also count late answers.
void eb_link_measure(void *net, uint64_t link, eb_link_stats *stats) {
    const eb_link *self = link_at(net, link);
    const eb_arrivals *arrivals = &self->arrivals;
    const bool talks = arrivals->expected >= FEW_PACKETS;
    const double all = (double)(talks ? arrivals->expected : self->remote->packetsSent);
    const double lost = talks ? all - (double)arrivals->arrived : self->remote->packetsLost;
    stats->loss = lost <= 0 ? 0 : lost < all ? lost / all : 1;
    stats->round_trip = self->remote->roundTripTime / 1000.0;
    stats->rejected = arrivals->rejected;
}

static void forget_message(eb_link *self) {
    eb_release_block(self->net->bus, self->message, self->message_size);
    self->message = NULL;
    self->have = 0;
}

// ENet has let go of the peer's packets.
static void free_link(eb_link *self) {
    self->net->unconfirmed += self->lost_rows;
    self->remote->data = NULL;
    forget_message(self);
    eb_tls_free(&self->tls);
    *self = (eb_link){.net = self->net, .remote = self->remote};
}

void eb_link_drop(eb_link *self, eb_reason reason) {
    enet_peer_disconnect_now(self->remote, reason);
    free_link(self);
}

// Our reasons are never zero, which is what ENet reports for a timeout.
void eb_link_close(void *net, uint64_t link, eb_reason reason) {
    eb_link *self = link_at(net, link);
    self->peer = (eb_peer){0};
    self->closed_at = enet_time_get();
    self->said_goodbye =
        self->state == EB_LINK_OPEN && self->tls.secure && reason != EB_REASON_BACKLOG;
    self->state = reason == EB_REASON_NONE ? EB_LINK_LINGERING : EB_LINK_CLOSING;
    if (self->remote->state != ENET_PEER_STATE_CONNECTED) {
        eb_link_drop(self, reason != EB_REASON_NONE ? reason : EB_REASON_CLOSED);
    } else if (reason == EB_REASON_NONE) {
        enet_peer_disconnect(self->remote, GOODBYE_HEARD | EB_REASON_CLOSED);
    } else if (reason == EB_REASON_BACKLOG) {
        enet_peer_disconnect(self->remote, reason);
    } else {
        enet_peer_disconnect_later(self->remote, reason);
    }
}

// ENet doubles its wait at each resend. After a peer has stalled for 16 seconds it would wait as
// long again, and then drop a peer that is back.
static void hurry_resends(ENetPeer *remote, enet_uint32 now) {
    ENetList *sent = &remote->sentReliableCommands;
    const enet_uint32 wait = remote->nextTimeout - now;
    if (enet_list_empty(sent) || wait <= LONGEST_RESEND_MS || wait > INT32_MAX) {
        return;
    }
    for (ENetListNode *at = enet_list_begin(sent); at != enet_list_end(sent); at = at->next) {
        ENetOutgoingCommand *command = (ENetOutgoingCommand *)(void *)at;
        if (command->roundTripTimeout > LONGEST_RESEND_MS) {
            command->roundTripTimeout = LONGEST_RESEND_MS;
        }
    }
    remote->nextTimeout = now;
}

// A peer that acknowledges slowly cannot keep its link.
void eb_link_tend(eb_link *self, enet_uint32 now) {
    // When two disconnects cross, ENet answers neither, and would repeat a lost one for long.
    if (self->state == EB_LINK_CLOSING && self->said_goodbye &&
        self->remote->state == ENET_PEER_STATE_DISCONNECTING) {
        self->state = EB_LINK_LINGERING;
        self->closed_at = now;
    }
    const enet_uint32 patience =
        self->state == EB_LINK_CLOSING ? 2 * self->net->timeout : LINGER_MS;
    if (self->state >= EB_LINK_CLOSING && now - self->closed_at >= patience) {
        eb_link_drop(self, EB_REASON_TIMEOUT);
    } else if (self->state != EB_LINK_FREE) {
        hurry_resends(self->remote, now);
    }
}

eb_status eb_link_open(eb_link *self, const eb_transport *transport, const void *token,
                       size_t token_size) {
    eb_enet *net = self->net;
    char address[16] = "";
    char origin[32];
    enet_address_get_host_ip(&self->remote->address, address, sizeof address);
    snprintf(origin, sizeof origin, "%s:%u", address, (unsigned)self->remote->address.port);
    enet_peer_timeout(self->remote, 0, net->timeout, net->timeout);
    self->remote->data = self;
    self->state = EB_LINK_OPEN;
    const eb_peer_desc desc = {transport,  net, (uint64_t)(self - net->links), origin, token,
                               token_size, {0}};
    return eb_peer_open(net->endpoint, &desc, &self->peer);
}

static void break_link(eb_link *self, eb_reason reason, const char *what, const char *why) {
    char message[EB_MAX_TEXT + 1];
    snprintf(message, sizeof message, "%s%s%s", what, why != NULL ? ": " : "",
             why != NULL ? why : "");
    self->state = EB_LINK_BROKEN;
    eb_peer_fail(self->net->endpoint, self->peer, reason, message);
}

static void starve_link(eb_link *self) {
    break_link(self, EB_REASON_MEMORY, "out of memory for a connection", NULL);
}

static void shake_hands(eb_link *self) {
    eb_enet *net = self->net;
    const char *fault = eb_tls_shake(&self->tls, &net->tls);
    if (fault != NULL) {
        break_link(self, EB_REASON_UNTRUSTED, eb_reason_name(EB_REASON_UNTRUSTED), fault);
        return;
    }
    self->bare_chunks = self->chunks_in;
    bool sent = send_chunks(self, false, false);
    if (sent && self->tls.secure && net->hello != NULL) {
        sent = send_secure(self, net->hello->data, net->hello->dataLength);
        enet_packet_destroy(net->hello);
        net->hello = NULL;
    }
    if (!sent && self->remote->state == ENET_PEER_STATE_CONNECTED) {
        starve_link(self);
    }
}

// Every version has the same start to a HELLO, so a server of version 1 can log what is wrong.
static void tell_version(eb_link *self) {
    static const uint8_t hello[] = {1, 8, 0, 'E', 'B', 'T', 'B', EB_ENET_VERSION, 0, 0, 0};
    hand_to_enet(self, EB_STREAM_CHANNEL,
                 enet_packet_create(hello, sizeof hello, ENET_PACKET_FLAG_RELIABLE));
}

static void take_connect(eb_link *self, const eb_transport *transport, enet_uint32 version) {
    const bool is_server = eb_is_server(self->net->endpoint);
    const eb_status status = is_server ? eb_link_open(self, transport, NULL, 0) : EB_OK;
    if (status != EB_OK) {
        eb_link_close(self->net, (uint64_t)(self - self->net->links),
                      status == EB_ERR_FULL ? EB_REASON_FULL : EB_REASON_MEMORY);
    } else if (self->remote->channelCount != EB_CHANNELS ||
               (is_server && version != EB_ENET_VERSION)) {
        if (!is_server) {
            tell_version(self);
        }
        break_link(self, EB_REASON_VERSION, "the two sides speak different protocol versions",
                   NULL);
    } else if (self->remote->mtu < LEAST_MTU) {
        break_link(self, EB_REASON_MALFORMED, "the peer's MTU is too small", NULL);
    } else if (!eb_tls_init(&self->tls, &self->net->tls, is_server)) {
        starve_link(self);
    } else {
        // The throttle would drop datagrams whenever the round trip varies.
        enet_peer_throttle_configure(self->remote, ENET_PEER_PACKET_THROTTLE_INTERVAL,
                                     ENET_PEER_PACKET_THROTTLE_ACCELERATION, 0);
        shake_hands(self);
    }
}

// Reads on in the stream, and says whether that got anywhere.
static bool read_message(eb_link *self) {
    const size_t head = sizeof self->length;
    const size_t had = self->have;
    if (!eb_tls_read(&self->tls, had < head ? self->length + had : self->message + (had - head),
                     (had < head ? head : head + self->message_size) - had, &self->have)) {
        break_link(self, EB_REASON_UNTRUSTED, "the encrypted stream is broken", NULL);
    } else if (had < head && self->have == head) {
        self->message_size = (size_t)eb_little_endian(self->length, head);
        if (self->message_size == 0 || self->message_size > EB_MAX_MESSAGE) {
            break_link(self, EB_REASON_MALFORMED, "a message is empty, or too long", NULL);
            return false;
        }
        self->message = eb_allocate_block(self->net->bus, self->message_size);
        if (self->message == NULL) {
            starve_link(self);
        }
    } else if (self->have > head && self->have == head + self->message_size) {
        // A hook may never return, and the endpoint then ends the connection.
        self->state = EB_LINK_BROKEN;
        eb_peer_receive(self->net->endpoint, self->peer, self->message, self->message_size);
        self->state = EB_LINK_OPEN;
        forget_message(self);
    }
    return self->have != had;
}

// The screen has checked the tag. If the chunk came too early for that, TLS still does its part.
static void take_chunk(eb_link *self, ENetPacket *packet) {
    const size_t tag = self->tls.secure ? EB_TAG_SIZE : 0;
    const bool fits = packet->dataLength > tag && packet->dataLength <= CHUNK_SIZE + tag;
    const bool fed = fits && eb_tls_feed(&self->tls, packet->data, packet->dataLength - tag);
    enet_packet_destroy(packet);
    if (!fits) {
        break_link(self, EB_REASON_MALFORMED, "a chunk is empty, or too long", NULL);
    } else if (!fed) {
        starve_link(self);
    } else if (!self->tls.secure) {
        shake_hands(self);
    }
    while (self->state == EB_LINK_OPEN && self->tls.secure && read_message(self)) {
    }
}

// It is opened a second time, so that what the endpoint gets does not rest on the screen's having
// read ENet's commands just as ENet does.
static void take_datagram(eb_link *self, ENetPacket *packet) {
    uint8_t datagram[EB_MAX_DATAGRAM];
    const size_t size = eb_link_open_datagram(self, packet->data, packet->dataLength, datagram);
    enet_packet_destroy(packet);
    if (size != 0) {
        eb_peer_receive_datagram(self->net->endpoint, self->peer, datagram, size);
    }
}

void eb_link_take_event(eb_enet *net, const eb_transport *transport, const ENetEvent *event) {
    eb_link *self = &net->links[event->peer - net->host->peers];
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        take_connect(self, transport, event->data);
    } else if (event->type == ENET_EVENT_TYPE_DISCONNECT) {
        const bool told = event->data != 0;
        eb_peer_lost(net->endpoint, self->peer,
                     told ? (eb_reason)(event->data % GOODBYE_HEARD) : EB_REASON_TIMEOUT, told);
        self->lost_rows &= (event->data & GOODBYE_HEARD) == 0;
        free_link(self);
    } else {
        self->chunks_in += event->channelID == EB_STREAM_CHANNEL;
        if (self->state != EB_LINK_OPEN) {
            enet_packet_destroy(event->packet);
        } else {
            (event->channelID == EB_STREAM_CHANNEL ? take_chunk : take_datagram)(self,
                                                                                 event->packet);
        }
    }
}

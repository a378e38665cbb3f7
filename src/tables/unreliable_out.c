#include "tables/unreliable_out.h"

#include "tables/message.h"

enum {
    MOST_UNCONFIRMED = 512, // Datagrams. Past this, the peer is taken to have stalled.
    STALLED_FRAMES = 8,     // Between the datagrams to such a peer.
    QUIET_FRAMES = 2,       // Until an empty datagram asks what became of the last rows.
    FLOOR_SERIALS = 32,     // Between searches for the floor.
    HELD_SHARE = 16,        // Without datagrams, rows wait while they hold this part of the budget.
};

bool eb_loose_reserve(eb_endpoint *self, eb_stream *stream) {
    eb_keyed *latest = &stream->latest;
    const size_t count = latest->rows.index.count;
    return count < latest->reserved ||
           (eb_map_reserve(self->memory, &latest->rows, 2 * count + 16) &&
            (latest->reserved = 2 * count + 16) != 0);
}

// A row that was sent has most likely arrived, so it goes first.
static void evict_unsent(eb_stream *stream) {
    eb_keyed *latest = &stream->latest;
    const eb_line line = latest->lines[EB_DONE].count != 0 ? EB_DONE : EB_WAITING;
    stream->table->refused += line == EB_WAITING;
    eb_keyed_remove(latest, eb_keyed_oldest(latest, line));
}

void eb_loose_push(eb_endpoint *self, eb_stream *stream, eb_slice row) {
    eb_keyed *latest = &stream->latest;
    const uint64_t key = stream->terms.key != 0
                             ? eb_row_key(stream->format, row.data, stream->terms.key)
                             : ++latest->last_key;
    eb_loose_row *kept = eb_map_find(&latest->rows, key);
    if (kept == NULL) {
        if (eb_stream_is_full(self, stream, latest->rows.index.count)) {
            evict_unsent(stream);
        }
        kept = eb_keyed_add(self->memory, latest, key);
    }
    if (kept != NULL) {
        eb_keyed_move(latest, kept, EB_WAITING);
        kept->version = 0;
        kept->frame = self->frame;
        kept->size = (uint16_t)row.size;
        memcpy(kept->data, row.data, row.size);
    }
}

// Fills datagrams, or pieces of a message that have the same form.
typedef struct packer {
    eb_endpoint *endpoint;
    eb_connection *to;
    bool reliably;
    bool starved;
    uint64_t allowed; // How many more serials it may use.
    uint8_t *start;   // Of the one being filled, or NULL.
    size_t size;
    uint8_t *head; // Its last LOOSE, or NULL, and what that says.
    eb_clause last;
    uint8_t datagram[EB_MAX_DATAGRAM];
} packer;

static void pack_ack(packer *self) {
    eb_loose_in *in = &self->to->loose_in;
    uint8_t bits[EB_ACK_BITS / 8] = {0};
    size_t size = sizeof bits;
    for (size_t i = 0; i < EB_ACK_BITS / 64; i++) {
        eb_store64(bits + 8 * i, in->missing.words[i]);
    }
    while (size != 0 && bits[size - 1] == 0) {
        size--;
    }
    const eb_clause ack = {EB_CLAUSE_ACK, .number = in->highest, .tail = {bits, size}};
    self->size += eb_clause_write(self->start + self->size, &ack);
    in->ack_frame = 0;
}

static void pack_finish(packer *self) {
    eb_connection *to = self->to;
    if (self->start != NULL && self->reliably) {
        self->endpoint->message.count += self->size;
        to->loose_out.held += self->size;
    } else if (self->start != NULL && to->linked) {
        to->carrier.hooks.send_datagram(to->carrier.context, to->link, self->start, self->size);
    }
    self->start = NULL;
    self->head = NULL;
    self->size = 0;
}

static bool pack_begin(packer *self) {
    eb_loose_out *out = &self->to->loose_out;
    pack_finish(self);
    if (self->allowed == 0 || self->starved) {
        return false;
    }
    self->start = self->reliably ? eb_message_room(self->endpoint, self->to, EB_MAX_DATAGRAM)
                                 : self->datagram;
    self->starved = self->start == NULL;
    if (self->starved) {
        return false;
    }
    self->allowed--;
    out->frame = self->endpoint->frame;
    out->serial++;
    if (self->to->loose_in.ack_frame != 0) {
        pack_ack(self);
    }
    const eb_clause serial = {EB_CLAUSE_SERIAL, .amount = (uint32_t)(out->serial - out->floor),
                              .number = out->serial};
    self->size += eb_clause_write(self->start + self->size, &serial);
    return true;
}

static bool pack_row(packer *self, eb_stream *stream, eb_loose_row *row) {
    if ((self->start == NULL || self->size + EB_MAX_CLAUSE_HEAD + row->size > EB_MAX_DATAGRAM) &&
        !pack_begin(self)) {
        return false;
    }
    row->serial = self->to->loose_out.serial;
    if (row->version == 0) {
        row->version = row->serial;
        stream->table->rows_out++;
    }
    const uint32_t age = (uint32_t)(row->serial - row->version);
    const eb_slice bytes = {row->data, row->size};
    if (self->head != NULL && self->last.table == stream->id && self->last.amount == age &&
        self->last.number == row->frame) {
        self->size += eb_clause_extend(self->head, bytes);
    } else {
        self->last = (eb_clause){EB_CLAUSE_LOOSE, stream->id, age, row->frame, bytes};
        self->head = self->start + self->size;
        self->size += eb_clause_write(self->head, &self->last);
    }
    return true;
}

// A keyed row that finds no room waits. Any other would only grow stale.
static void pack_stream(packer *self, eb_stream *stream) {
    eb_keyed *latest = &stream->latest;
    const bool keyed = stream->terms.key != 0;
    for (eb_loose_row *row; (row = eb_keyed_oldest(latest, EB_WAITING)) != NULL;) {
        const bool packed = pack_row(self, stream, row);
        if (!packed && (keyed || self->starved)) {
            return;
        }
        stream->table->refused += !packed;
        if (keyed && !self->reliably) {
            eb_keyed_move(latest, row, EB_DONE);
        } else {
            eb_keyed_remove(latest, row);
        }
    }
}

static uint64_t find_floor(const eb_connection *to) {
    uint64_t lowest = to->loose_out.serial + 1;
    for (const eb_stream *stream = to->unreliable; stream != NULL;
         stream = stream->next_unreliable) {
        for (int line = EB_WAITING; line <= EB_DONE && !stream->incoming; line++) {
            for (const eb_loose_row *row = eb_keyed_oldest(&stream->latest, (eb_line)line);
                 row != NULL; row = eb_keyed_next(&stream->latest, row)) {
                lowest = row->version != 0 && row->version < lowest ? row->version : lowest;
            }
        }
    }
    return lowest;
}

static uint64_t allowance(const eb_endpoint *self, const eb_connection *to) {
    const eb_loose_out *out = &to->loose_out;
    if (to->carrier.hooks.send_datagram == NULL) {
        return out->held < self->desc.budget / HELD_SHARE ? UINT64_MAX : 0;
    }
    const uint64_t unconfirmed = out->serial - out->confirmed;
    return unconfirmed < MOST_UNCONFIRMED ? MOST_UNCONFIRMED - unconfirmed
                                          : self->frame >= out->frame + STALLED_FRAMES;
}

static void start_packer(packer *self, eb_endpoint *endpoint, eb_connection *to, bool reliably,
                         uint64_t allowed) {
    memset(self, 0, offsetof(packer, datagram));
    self->endpoint = endpoint;
    self->to = to;
    self->reliably = reliably;
    self->allowed = allowed;
}

// Lets another table go first next time, so that a narrow link serves them all.
static void rotate_streams(eb_connection *to) {
    eb_stream *first = to->unreliable;
    eb_stream **end = &first->next_unreliable;
    while (*end != NULL) {
        end = &(*end)->next_unreliable;
    }
    *end = first;
    to->unreliable = first->next_unreliable;
    first->next_unreliable = NULL;
}

bool eb_loose_send(eb_endpoint *self, eb_connection *to) {
    eb_loose_out *out = &to->loose_out;
    if (to->unreliable == NULL && to->loose_in.ack_frame == 0) {
        return true;
    }
    if (out->serial - out->floor_at >= FLOOR_SERIALS) {
        out->floor = find_floor(to);
        out->floor_at = out->serial;
    }
    const uint64_t allowed = allowance(self, to);
    packer pack;
    start_packer(&pack, self, to, to->carrier.hooks.send_datagram == NULL, allowed);
    bool unconfirmed = false;
    for (eb_stream *stream = to->unreliable; stream != NULL; stream = stream->next_unreliable) {
        if (!stream->incoming) {
            pack_stream(&pack, stream);
            unconfirmed |= stream->latest.lines[EB_DONE].count != 0;
        }
    }
    // An ACK opens the way again, and only a datagram draws one.
    if ((unconfirmed || (!pack.reliably && out->serial - out->confirmed >= MOST_UNCONFIRMED)) &&
        self->frame >= out->frame + QUIET_FRAMES) {
        pack_begin(&pack);
    }
    pack_finish(&pack);
    if (allowed != 0 && pack.allowed == 0 && to->unreliable != NULL) {
        rotate_streams(to);
    }
    // An ACK waits out the flush at the start of a frame, to go with that frame's rows.
    if (to->loose_in.ack_frame != 0 && to->loose_in.ack_frame < self->frame) {
        pack.start = pack.reliably ? eb_message_room(self, to, EB_MAX_DATAGRAM) : pack.datagram;
        if (pack.start != NULL) {
            pack_ack(&pack);
            pack_finish(&pack);
        }
    }
    return !pack.starved;
}

bool eb_loose_send_last(eb_endpoint *self, eb_connection *to, const eb_declared *table) {
    packer pack;
    start_packer(&pack, self, to, true, UINT64_MAX);
    for (eb_stream *stream = to->unreliable; stream != NULL; stream = stream->next_unreliable) {
        if (!stream->incoming && (table == NULL || stream->table == table)) {
            for (eb_loose_row *row; (row = eb_keyed_oldest(&stream->latest, EB_DONE)) != NULL;) {
                eb_keyed_move(&stream->latest, row, EB_WAITING);
            }
            pack_stream(&pack, stream);
        }
    }
    pack_finish(&pack);
    return !pack.starved;
}

static bool is_confirmed(const eb_clause *ack, uint64_t serial) {
    const uint64_t back = ack->number - serial;
    return back < EB_ACK_BITS &&
           (back / 8 >= ack->tail.size || (ack->tail.data[back / 8] >> back % 8 & 1) == 0);
}

bool eb_take_ack(eb_endpoint *self, eb_connection *from, const eb_clause *ack) {
    eb_loose_out *out = &from->loose_out;
    if (ack->number > out->serial) {
        return eb_malformed(self, from, "ACK is not for a datagram that was sent");
    }
    out->confirmed = ack->number > out->confirmed ? ack->number : out->confirmed;
    for (eb_stream *stream = from->unreliable; stream != NULL; stream = stream->next_unreliable) {
        eb_keyed *latest = &stream->latest;
        for (eb_loose_row *row; !stream->incoming &&
                                (row = eb_keyed_oldest(latest, EB_DONE)) != NULL &&
                                row->serial <= ack->number;) {
            if (is_confirmed(ack, row->serial)) {
                eb_keyed_remove(latest, row);
            } else {
                eb_keyed_move(latest, row, EB_WAITING);
            }
        }
    }
    return true;
}

#include "tables/unreliable_in.h"

#include "tables/match.h"

#include <inttypes.h>

static bool has_bit(const eb_serial_bits *bits, uint64_t back) {
    return (bits->words[back / 64] >> back % 64 & 1) != 0;
}

static void set_bit(eb_serial_bits *bits, uint64_t back, bool value) {
    const uint64_t bit = UINT64_C(1) << back % 64;
    bits->words[back / 64] = (bits->words[back / 64] & ~bit) | (value ? bit : 0);
}

// Moves the bits back for `count` newer serials, and sets theirs.
static void shift_bits(eb_serial_bits *bits, uint64_t count) {
    for (count = count < EB_ACK_BITS ? count : EB_ACK_BITS; count != 0; count--) {
        uint64_t carry = 1;
        for (size_t i = 0; i < EB_ACK_BITS / 64; i++) {
            const uint64_t word = bits->words[i];
            bits->words[i] = word << 1 | carry;
            carry = word >> 63;
        }
    }
}

bool eb_loose_is_new(const eb_endpoint *self, eb_connection *from, uint64_t serial) {
    eb_loose_in *in = &from->loose_in;
    if (serial > in->highest) {
        shift_bits(&in->unseen, serial - in->highest);
        shift_bits(&in->missing, serial - in->highest);
        in->highest = serial;
    }
    const uint64_t back = in->highest - serial;
    if (back >= EB_ACK_BITS || !has_bit(&in->unseen, back)) {
        return false;
    }
    set_bit(&in->unseen, back, false);
    set_bit(&in->missing, back, false);
    in->ack_frame = in->ack_frame != 0 ? in->ack_frame : self->frame;
    return true;
}

bool eb_take_serial(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    eb_loose_in *in = &from->loose_in;
    if (clause->number == 0 || clause->amount > clause->number) {
        return eb_malformed(self, from, "SERIAL is zero, or has a floor below zero");
    }
    const uint64_t lowest = clause->number - clause->amount;
    in->serial = clause->number;
    in->floor = lowest > in->floor ? lowest : in->floor;
    return true;
}

// Has the sender repeat the keyed rows of the datagram that is being read.
static bool ask_again(eb_connection *from) {
    eb_loose_in *in = &from->loose_in;
    if (in->highest - in->serial < EB_ACK_BITS) {
        set_bit(&in->missing, in->highest - in->serial, true);
    }
    return true;
}

void eb_loose_finish(const eb_endpoint *self, eb_stream *stream, eb_loose_row *row) {
    eb_keyed *latest = &stream->latest;
    if (stream->terms.key == 0) {
        eb_keyed_remove(latest, row);
        return;
    }
    eb_keyed_move(latest, row, EB_DONE);
    while ((row = eb_keyed_oldest(latest, EB_DONE)) != NULL &&
           (row->version < stream->connection->loose_in.floor ||
            eb_stream_is_full(self, stream, latest->lines[EB_DONE].count - 1))) {
        stream->floor = row->version >= stream->floor ? row->version + 1 : stream->floor;
        eb_keyed_remove(latest, row);
    }
}

// Says whether there was memory.
static bool keep_loose_row(eb_endpoint *self, eb_stream *stream, eb_slice row, uint64_t version,
                           uint64_t frame) {
    eb_keyed *latest = &stream->latest;
    const bool keyed = stream->terms.key != 0;
    const uint64_t key =
        keyed ? eb_row_key(stream->format, row.data, stream->terms.key) : ++latest->last_key;
    eb_loose_row *kept = eb_map_find(&latest->rows, key);
    if (kept != NULL
            ? version <= kept->version
            : keyed && (version < stream->connection->loose_in.floor || version < stream->floor)) {
        return true;
    }
    if (kept == NULL) {
        if (eb_stream_is_full(self, stream, latest->lines[EB_WAITING].count)) {
            eb_stream_count_dropped(self, stream, 1);
            eb_loose_finish(self, stream, eb_keyed_oldest(latest, EB_WAITING));
        }
        kept = eb_keyed_add(self->memory, latest, key);
        if (kept == NULL) {
            return false;
        }
    }
    eb_keyed_move(latest, kept, EB_WAITING);
    stream->newest = version > stream->newest ? version : stream->newest;
    kept->version = version;
    kept->frame = frame;
    kept->held = 0;
    kept->size = (uint16_t)row.size;
    memcpy(kept->data, row.data, row.size);
    return true;
}

static size_t loose_stray_bytes(const eb_connection *from) {
    size_t bytes = 0;
    for (const eb_stream *each = from->unreliable; each != NULL; each = each->next_unreliable) {
        bytes += each->table == NULL ? eb_stream_waiting(each) * eb_keyed_stride(&each->latest) : 0;
    }
    return bytes;
}

static bool keep_loose_rows(eb_endpoint *self, eb_stream *stream, const eb_clause *clause) {
    eb_connection *from = stream->connection;
    const size_t count = eb_stream_check(self, stream, clause);
    if (count != 0 && stream->table == NULL && !stream->skipping &&
        loose_stray_bytes(from) > self->desc.budget) {
        eb_strays_give_up(self, stream);
    }
    if (count == 0 || stream->skipping) {
        eb_stream_count_dropped(self, stream, count);
        return count != 0;
    }
    from->loose_in.fresh = true;
    const uint64_t version = from->loose_in.serial - clause->amount;
    for (eb_slice rows = clause->tail; rows.size != 0;) {
        const size_t size = eb_rows_size(stream->format, rows.data, 1);
        if (!keep_loose_row(self, stream, (eb_slice){eb_slice_take(&rows, size), size}, version,
                            clause->number)) {
            return eb_connection_fail_memory(self, from);
        }
    }
    return true;
}

bool eb_take_loose(eb_endpoint *self, eb_connection *from, const eb_clause *clause) {
    if (clause->amount >= from->loose_in.serial) {
        return eb_malformed(self, from, "LOOSE follows no SERIAL, or has a version below 1");
    }
    if (clause->table == 0 || (self->is_server && clause->table > from->known)) {
        return eb_malformed(self, from, "LOOSE names unknown table %" PRIu32, clause->table);
    }
    // A datagram may overtake the TABLE, or come after the RETIRE.
    if (clause->table > from->known) {
        return ask_again(from);
    }
    eb_stream *stream = eb_pointer_find(&from->streams, clause->table);
    eb_declared *table =
        self->is_server ? eb_pointer_find(&self->tables_by_id, clause->table) : NULL;
    stream = table != NULL ? eb_stream_of(self, from, table) : stream;
    if (stream == NULL && table != NULL) {
        return eb_connection_fail_memory(self, from);
    }
    return stream == NULL || stream->retired || keep_loose_rows(self, stream, clause);
}

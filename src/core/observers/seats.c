#include "core/observers/seats.h"

// Up to FEW heads, moving them all is too quick to notice. A table may have WIDEST seats for each.
enum { FEWEST_SEATS = 4, FEW = 512, WIDEST = 8, SMALL_TABLE = 4096, SEATS_ALIGNMENT = 64 };

// 2^64 divided by the golden ratio: it spreads evenly spaced keys evenly.
#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

const eb_list eb_never_ready = {0};

eb_seat eb_seat_seek(const eb_bus *bus, const eb_lane *lane, eb_address address) {
    const eb_seating *self = &((const eb_channel *)lane)->seating;
    const uint32_t head = eb_index_find(&self->standing, eb_standing_chain(bus), address);
    return head != 0 ? eb_seat_of(eb_record_at(bus, head)) : (eb_seat){0, NULL};
}

void eb_seat_take(const eb_bus *bus, eb_channel *channel, uint32_t number) {
    eb_record *head = eb_record_at(bus, number);
    const uint64_t spread = eb_detail_spread(&channel->lane, head->slot.key);
    if (eb_seat_is_free(channel, spread)) {
        eb_seat_fill(channel, head, number, spread, eb_seat_of(head));
        return;
    }
    eb_seating_count(&channel->seating, head->slot.key);
    eb_index_insert(&channel->seating.standing, eb_standing_chain(bus), number);
    head->stands = true;
    channel->lane.crowded = true;
}

void eb_stop_standing(const eb_bus *bus, eb_channel *channel, uint32_t number) {
    eb_index_remove(&channel->seating.standing, eb_standing_chain(bus), number);
    eb_record_at(bus, number)->stands = false;
    channel->lane.crowded = channel->seating.standing.count != 0;
}

void eb_seat_replace(const eb_bus *bus, eb_channel *channel, eb_address address, uint32_t old,
                     uint32_t number) {
    if (!eb_is_entity(address)) {
        const eb_seat seat = number != 0 ? eb_seat_of(eb_record_at(bus, number)) : (eb_seat){0};
        if (address == EB_WORLD) {
            channel->world = number;
            channel->lane.world = seat;
        } else {
            channel->any = number;
            channel->lane.any = seat.user;
        }
    } else if (!eb_record_at(bus, old)->stands) {
        const uint32_t seat = eb_record_at(bus, old)->slot.next;
        channel->lane.seats[seat] = eb_seat_of(eb_record_at(bus, number));
        channel->lane.seats[seat].callee ^= eb_detail_spread(&channel->lane, address);
        channel->seating.heads[seat] = number;
        eb_record_at(bus, number)->slot.next = seat;
    } else {
        eb_record_at(bus, old)->stands = false;
        eb_record_at(bus, number)->stands = true;
        eb_index_replace(&channel->seating.standing, eb_standing_chain(bus), old, number);
    }
}

// Writes the numbers of the heads at entities: first those that have a seat.
static void list_heads(const eb_bus *bus, const eb_channel *channel, uint32_t *heads) {
    const eb_seating *self = &channel->seating;
    size_t count = 0;
    for (size_t place = 0; count != self->count - self->standing.count; place++) {
        heads[count] = self->heads[place];
        count += self->heads[place] != 0;
    }
    for (size_t cell = 0; count != self->count; cell++) {
        for (uint32_t number = self->standing.cells[cell]; number != 0;
             number = eb_record_at(bus, number)->slot.next) {
            heads[count++] = number;
        }
    }
}

static uint8_t lowest_bit(uint64_t bits) {
    uint8_t lowest = 0;
    while (bits != 0 && (bits >> lowest & 1) == 0) {
        lowest++;
    }
    return lowest;
}

static size_t seats_for(size_t wanted) {
    size_t seats = FEWEST_SEATS;
    while (seats < wanted) {
        seats *= 2;
    }
    return seats;
}

// The ways to pick a seat, in the order of trying: by the lowest bits that vary, which suits
// indices and pointers; by those of the high half, where some hosts keep the index; by a hash.
typedef enum way { LOW_BITS, HIGH_HALF, HASHED } way;

static way way_of(const eb_channel *channel) {
    if (channel->lane.multiplier != 1) {
        return HASHED;
    }
    return channel->lane.rotation >= 32 ? HIGH_HALF : LOW_BITS;
}

static void set_way(eb_channel *channel, way chosen, uint64_t varying) {
    eb_lane *lane = &channel->lane;
    lane->multiplier = chosen == HASHED ? GOLDEN : 1;
    if (chosen == HASHED) {
        lane->rotation = (uint8_t)(64 - lowest_bit((uint64_t)lane->mask + 1));
    } else {
        lane->rotation = lowest_bit(chosen == HIGH_HALF ? varying >> 32 << 32 : varying);
    }
}

static void unseat(const eb_bus *bus, eb_channel *channel, const uint32_t *heads, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        eb_seat_leave(bus, channel, eb_record_at(bus, heads[i]), heads[i]);
    }
}

// Seats the heads in an empty table, in the first way that leaves few standing. A large table goes
// on from the way that it had.
static void seat_all(const eb_bus *bus, eb_channel *channel, const uint32_t *heads,
                     uint32_t count) {
    const uint64_t varying = channel->seating.varying;
    for (way tried = count > FEW ? way_of(channel) : LOW_BITS;; tried++) {
        set_way(channel, tried, varying);
        for (uint32_t i = 0; i < count; i++) {
            eb_seat_take(bus, channel, heads[i]);
        }
        if (tried == HASHED || channel->seating.standing.count <= count / 3 + 1) {
            return;
        }
        unseat(bus, channel, heads, count);
    }
}

// Moves the channel to empty seats, with `places` if that is not zero. None may stand.
static void move_to(eb_bus *bus, eb_channel *channel, eb_seat *seats, size_t capacity,
                    size_t places) {
    eb_seating *self = &channel->seating;
    eb_channel_free_seats(bus, channel);
    for (size_t seat = 0; seat < capacity; seat++) {
        seats[seat] = (eb_seat){seat + (places != 0), NULL};
    }
    self->heads =
        memset(seats + capacity, 0, eb_seats_size(capacity, places) - capacity * sizeof *seats);
    self->capacity = (uint32_t)capacity;
    self->count = 0;
    self->vacant = 1;
    channel->lane.seats = seats;
    channel->lane.wide = eb_place_size(capacity) == sizeof(uint32_t);
    channel->lane.places = places != 0 ? self->heads + capacity : NULL;
}

// Gives the table `size` places and memory for `capacity` seats. With fewer seats than places, the
// lane gets a table of places, and seat 0 stays empty.
static bool lay_out(eb_bus *bus, eb_channel *channel, size_t size, size_t capacity) {
    eb_seating *self = &channel->seating;
    const uint32_t count = self->count;
    const size_t places = capacity < size ? size : 0;
    const bool moves = capacity != self->capacity || places != 0 || channel->lane.places != NULL;
    if (size > EB_MAX_SLOTS / 8 || capacity > EB_MAX_SLOTS / 8) {
        return false;
    }
    uint32_t few[FEW + 1];
    uint32_t *heads =
        count <= FEW ? few : eb_memory_take(&bus->memory, count * sizeof *heads, sizeof *heads);
    eb_seat *seats =
        heads != NULL && moves
            ? eb_memory_take(&bus->memory, eb_seats_size(capacity, places), SEATS_ALIGNMENT)
            : NULL;
    const bool possible = heads != NULL && (!moves || seats != NULL);
    if (possible) {
        list_heads(bus, channel, heads);
        const uint32_t left = moves ? count - self->standing.count : 0;
        unseat(bus, channel, heads + left, count - left);
        if (moves) {
            move_to(bus, channel, seats, capacity, places);
        }
        channel->lane.mask = (uint32_t)(size - 1);
        seat_all(bus, channel, heads, count);
    }
    eb_memory_give(&bus->memory, heads != few ? heads : NULL, count * sizeof *heads, sizeof *heads);
    return possible;
}

// The seats that `total` heads should have. While some stand, that is four times as many, or enough
// for the whole range of their ids if the type has only some of them.
static size_t seats_wanted(const eb_channel *channel, size_t total) {
    const eb_seating *self = &channel->seating;
    if (self->standing.count <= self->count / 64) {
        return total;
    }
    const uint8_t run = lowest_bit(~(self->varying >> (channel->lane.rotation & 63)));
    const uint64_t range = channel->lane.multiplier == 1 ? UINT64_C(1) << run : 0;
    return range > total && range <= (uint64_t)total * WIDEST ? (size_t)range : total * 4;
}

// Few heads stand, so the index is small. It takes them all if it must.
static bool reserve_standing(eb_bus *bus, eb_channel *channel, size_t total) {
    return eb_index_reserve(&bus->memory, &channel->seating.standing, eb_standing_chain(bus),
                            total / 4 + 1);
}

bool eb_seats_grow(eb_bus *bus, eb_channel *channel, uint32_t total, uint32_t callee) {
    eb_seating *self = &channel->seating;
    size_t wanted = seats_wanted(channel, total);
    // Reserved memory is used from its start while the heads are few, so that the way to pick a
    // seat is chosen cheaply. Then it is used whole, and the heads never move again.
    if (total <= self->reserved && (total > FEW || wanted > self->capacity)) {
        wanted = self->capacity;
    }
    const size_t had = (size_t)channel->lane.mask + 1;
    wanted = wanted > callee ? wanted : (size_t)callee + 1;
    const size_t size = seats_for(wanted > had ? wanted : had);
    const bool sparse = size > SMALL_TABLE && size / 3 >= total && total > self->reserved;
    const size_t most = total > self->peak ? total : self->peak;
    const size_t capacity = sparse                  ? seats_for(most + 1)
                            : size > self->capacity ? size
                                                    : self->capacity;
    const bool full = channel->lane.places != NULL && total >= self->capacity;
    if (!reserve_standing(bus, channel, total) ||
        ((size > had || full) && !lay_out(bus, channel, size, capacity))) {
        return false;
    }
    self->peak = total > self->peak ? total : self->peak;
    return true;
}

bool eb_seats_reserve(eb_bus *bus, eb_channel *channel, size_t total, uint32_t callees) {
    eb_seating *self = &channel->seating;
    if (total <= self->reserved) {
        return true;
    }
    if (total > EB_MAX_SLOTS / 2) {
        return false;
    }
    const size_t capacity = seats_for(total * 2 > callees ? total * 2 : (size_t)callees + 1);
    const size_t had = seats_for((size_t)channel->lane.mask + 1);
    const size_t size = self->peak > FEW && capacity > had ? capacity : had;
    if (!reserve_standing(bus, channel, total) ||
        ((capacity > self->capacity || channel->lane.places != NULL) &&
         !lay_out(bus, channel, size, capacity > size ? capacity : size))) {
        return false;
    }
    self->reserved = (uint32_t)total;
    return true;
}

void eb_seats_trim(eb_bus *bus, eb_channel *channel) {
    eb_seating *self = &channel->seating;
    const size_t wanted = (size_t)self->count * WIDEST / 2;
    const size_t size =
        seats_for(wanted > channel->callees.slots.end ? wanted : channel->callees.slots.end);
    if (size < self->capacity && lay_out(bus, channel, size, size)) {
        eb_index_resize(&bus->memory, &self->standing, eb_standing_chain(bus), self->count / 4 + 1);
        self->peak = self->count;
        self->reserved = 0;
    }
}

#include "core/observers/list.h"

#include "base/sort.h"
#include "core/observers/heads.h"

enum { FIRST_CAPACITY = 3 };

static size_t bytes_for(size_t capacity) {
    return sizeof(eb_list) + capacity * sizeof(eb_member);
}

static eb_list *create(eb_bus *bus, size_t capacity) {
    eb_list *list = capacity <= SIZE_MAX / 2 / sizeof(eb_member)
                        ? eb_block_take(&bus->memory, bytes_for(capacity))
                        : NULL;
    if (list != NULL) {
        const size_t room = eb_block_size(bytes_for(capacity)) - sizeof(eb_list);
        *list = (eb_list){.capacity = (uint32_t)(room / sizeof(eb_member)), .pins = 1};
    }
    return list;
}

static bool is_read(const eb_list *list) {
    return list->pins > 1;
}

void eb_list_unpin(eb_bus *bus, eb_list *list) {
    if (--list->pins == 0) {
        eb_block_give(&bus->memory, list, bytes_for(list->capacity));
    }
}

// Copies the live members of one list over another, which may be the same.
static void keep_live(eb_bus *bus, eb_list *to, eb_list *from) {
    const eb_member *members = eb_detail_members(from);
    eb_member *kept = eb_detail_members(to);
    const uint32_t ends[] = {from->sorted, from->count};
    uint32_t counts[2];
    uint32_t count = 0;
    for (uint32_t part = 0, i = 0; part < 2; counts[part++] = count) {
        // Which members are dead is as good as random, so this does not branch on it.
        for (; i < ends[part]; i++) {
            kept[count] = members[i];
            count += eb_member_is_live(bus, &members[i]);
        }
    }
    to->sorted = counts[0];
    to->count = counts[1];
    to->live = from->live;
    to->once = from->once;
}

static bool is_half_dead(const eb_list *list) {
    return list->live < list->count - list->live;
}

// Gives the head a fresh copy of its list, with room for as many again.
static eb_list *renew(eb_bus *bus, uint32_t head) {
    eb_record *record = eb_record_at(bus, head);
    eb_list *old = record->user;
    eb_list *list = create(bus, (size_t)old->live * 2 + 2);
    if (list != NULL) {
        keep_live(bus, list, old);
        eb_list_unpin(bus, old);
        record->user = list;
        eb_seat_replace(bus, eb_channel_at(bus, record->channel), record->slot.key, head, head);
    }
    return list;
}

static int highest_first(const void *left, const void *right) {
    return (eb_rank_of(left) < eb_rank_of(right)) - (eb_rank_of(left) > eb_rank_of(right));
}

// A list always has spare room for its unsorted members, so sorting needs no memory.
static void sort(eb_list *list) {
    eb_member *members = eb_detail_members(list);
    eb_member *spare = members + list->count;
    eb_sort(members + list->sorted, list->count - list->sorted, sizeof *members, spare,
            highest_first);
    eb_merge(members, list->sorted, list->count, sizeof *members, spare, highest_first);
    list->sorted = list->count;
}

bool eb_list_tidy(eb_bus *bus, uint32_t head) {
    eb_list *list = eb_record_at(bus, head)->user;
    if (is_read(list) && (list->sorted != list->count || is_half_dead(list))) {
        eb_list *fresh = renew(bus, head);
        if (fresh == NULL && list->sorted != list->count) {
            return false;
        }
        list = fresh != NULL ? fresh : list;
    }
    // While members run once, most deliveries remove one, and a pass for each would add up.
    if (!is_read(list) && list->live != list->count && (list->once == 0 || is_half_dead(list))) {
        keep_live(bus, list, list);
    }
    if (list->sorted != list->count) {
        sort(list);
    }
    list->ready = list->once == 0;
    eb_member *members = eb_detail_members(list);
    const eb_callee *callees = eb_channel_at(bus, eb_record_at(bus, head)->channel)->lane.callees;
    for (uint32_t i = 0; list->ready && i < list->count; i++) {
        const eb_record *record =
            eb_member_is_live(bus, &members[i]) ? eb_record_at(bus, members[i].record) : NULL;
        members[i].callee = record != NULL && !record->muted ? record->callee & INT32_MAX : 0;
        members[i].ends_list = i == list->count - 1;
        const uint32_t tag = callees[members[i].callee].tag;
        list->tag = i == 0 || list->tag == tag ? tag : 0;
    }
    return true;
}

static bool stays_sorted(const eb_list *list, int64_t priority) {
    return list->sorted == list->count &&
           (list->count == 0 || eb_rank_of(&eb_detail_members(list)[list->count - 1]) >= priority);
}

EB_DETAIL_INLINE void append(eb_bus *bus, uint32_t head, eb_list *list, uint32_t number) {
    eb_record *record = eb_record_at(bus, number);
    const eb_callee *callee = eb_callee_of(bus, record);
    const bool last = callee->priority == EB_PRIORITY_LAST;
    const bool sorted = stays_sorted(list, callee->priority);
    eb_member *member = &eb_detail_members(list)[list->count];
    *member = (eb_member){.callback = callee->callback,
                          .user = record->user,
                          .callee = record->callee & INT32_MAX,
                          .ends_list = true,
                          .record = number,
                          .priority = (int32_t)(callee->priority + last),
                          .generation = record->slot.generation - last};
    if (list->count++ != 0) {
        member[-1].ends_list = false;
    }
    list->ready &= sorted && !record->once && !record->muted;
    list->tag = list->ready && (list->count == 1 || list->tag == callee->tag) ? callee->tag : 0;
    list->sorted += sorted;
    list->live++;
    list->once += record->once;
    record->slot.next = head;
    record->is_member = true; // Last: a read of the flags right after this write would stall.
}

// Makes a list the head where `newcomer` is, with the sole observer there, if any. Gives its
// record, or zero.
static uint32_t promote(eb_bus *bus, uint32_t sole, uint32_t newcomer) {
    eb_list *list = create(bus, FIRST_CAPACITY);
    const uint32_t head = list != NULL ? eb_slots_take(&bus->memory, &bus->records) : 0;
    if (head != 0) {
        const eb_record *observer = eb_record_at(bus, newcomer);
        eb_record *record = eb_record_at(bus, head);
        *record =
            (eb_record){.slot = {.key = observer->slot.key, .generation = record->slot.generation},
                        .user = list,
                        .channel = observer->channel};
        list->ready = true;
        if (sole != 0) {
            eb_head_replace(bus, sole, head);
            append(bus, head, list, sole);
            return head;
        }
        if (eb_head_insert(bus, eb_channel_at(bus, record->channel), head)) {
            return head;
        }
        eb_slots_give(&bus->records, head);
    }
    eb_block_give(&bus->memory, list, bytes_for(FIRST_CAPACITY));
    return 0;
}

bool eb_list_join(eb_bus *bus, uint32_t head, uint32_t number) {
    if (head == 0 || !eb_is_list(eb_record_at(bus, head))) {
        head = promote(bus, head, number);
        if (head == 0) {
            return false;
        }
    }
    eb_list *list = eb_record_at(bus, head)->user;
    const int64_t priority = eb_callee_of(bus, eb_record_at(bus, number))->priority;
    const uint32_t unsorted = stays_sorted(list, priority) ? 0 : list->count + 1 - list->sorted;
    if (EB_UNLIKELY(list->count + 1 + unsorted > list->capacity)) {
        list = renew(bus, head);
        if (list == NULL) {
            return false;
        }
    }
    append(bus, head, list, number);
    return true;
}

// Replaces a list with its last member, or with nothing.
static void demote(eb_bus *bus, uint32_t head) {
    eb_list *list = eb_record_at(bus, head)->user;
    if (list->live == 0) {
        eb_head_remove(bus, eb_channel_at(bus, eb_record_at(bus, head)->channel), head);
    } else {
        const eb_member *last = eb_detail_members(list);
        while (!eb_member_is_live(bus, last)) {
            last++;
        }
        eb_record_at(bus, last->record)->is_member = false;
        eb_head_replace(bus, head, last->record);
    }
    eb_slots_give(&bus->records, head);
    eb_list_unpin(bus, list);
}

void eb_list_leave(eb_bus *bus, uint32_t head, bool once) {
    const eb_record *record = eb_record_at(bus, head);
    eb_list *list = record->user;
    eb_list_disturb(list);
    list->once -= once;
    if (--list->live == (record->slot.key != EB_ANY)) {
        demote(bus, head);
    } else if (!is_read(list) && is_half_dead(list)) {
        keep_live(bus, list, list);
    }
}

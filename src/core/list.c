#include "core/options.h"

static size_t bytes_for(size_t capacity) {
    return sizeof(eb_list) + capacity * sizeof(eb_member);
}

static eb_list *create(eb_bus *bus, size_t capacity) {
    eb_list *list = capacity <= SIZE_MAX / 2 / sizeof(eb_member)
                        ? eb_block_take(eb_memory_of(bus), bytes_for(capacity))
                        : NULL;
    if (list != NULL) {
        const size_t room = eb_block_size(bytes_for(capacity)) - sizeof(eb_list);
        *list = (eb_list){.tag = EB_TAG_UNTIDY, .capacity = (uint32_t)(room / sizeof(eb_member))};
    }
    return list;
}

void eb_list_retire(eb_bus *bus, eb_list *list) {
    list->retired = true;
    if (list->pins == 0) {
        eb_block_give(eb_memory_of(bus), list, bytes_for(list->capacity));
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
            count += eb_member_is_live(&bus->records, &members[i]);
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
    eb_list *old = eb_user_of(bus, head);
    eb_list *list = create(bus, (size_t)old->live * 2 + 2);
    if (list != NULL) {
        keep_live(bus, list, old);
        eb_list_retire(bus, old);
        const eb_record *record = eb_record_at(bus, head);
        eb_seat_fill(bus, head, list);
        eb_seat_address(bus, eb_channel_at(bus, record->channel), record->slot.key);
    }
    return list;
}

// Merges the ordered runs before and after `middle`. The earlier one wins ties.
static void merge(eb_member *members, size_t middle, size_t end, eb_member *scratch) {
    if (middle == 0 || members[middle - 1].priority >= members[middle].priority) {
        return;
    }
    size_t later = end - middle;
    memcpy(scratch, members + middle, later * sizeof *members);
    while (later != 0) {
        const bool earlier =
            middle != 0 && members[middle - 1].priority < scratch[later - 1].priority;
        members[--end] = earlier ? members[--middle] : scratch[--later];
    }
}

// A list always has spare room for its unsorted members, so sorting needs no memory.
static void sort(eb_list *list) {
    eb_member *members = eb_detail_members(list);
    eb_member *scratch = members + list->count;
    const size_t count = list->count - list->sorted;
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start + run < count; start += 2 * run) {
            const size_t end = count - start < 2 * run ? count - start : 2 * run;
            merge(members + list->sorted + start, run, end, scratch);
        }
    }
    merge(members, list->sorted, list->count, scratch);
    list->sorted = list->count;
}

bool eb_list_tidy(eb_bus *bus, eb_list *list, const eb_callee *callees) {
    if (list->once != 0) {
        return false;
    }
    if (list->live != list->count) {
        keep_live(bus, list, list);
    }
    if (list->sorted != list->count) {
        sort(list);
    }
    const eb_member *members = eb_detail_members(list);
    uint32_t tag = callees[members[0].callee].tag;
    for (uint32_t i = 1; i < list->count; i++) {
        tag = callees[members[i].callee].tag == tag ? tag : EB_TAG_NOBODY;
    }
    list->tag = tag;
    return true;
}

// Puts a list in running order. False if that needs memory and there is none.
static bool arrange(eb_bus *bus, uint32_t head) {
    eb_list *list = eb_user_of(bus, head);
    if (list->pins != 0 && (list->sorted != list->count || is_half_dead(list))) {
        eb_list *fresh = renew(bus, head);
        if (fresh == NULL) {
            return list->sorted == list->count;
        }
        list = fresh;
    }
    if (list->sorted != list->count) {
        sort(list);
    }
    return true;
}

static bool stays_sorted(eb_list *list, int priority) {
    return list->sorted == list->count &&
           (list->count == 0 || eb_detail_members(list)[list->count - 1].priority >= priority);
}

static eb_member member_of(const eb_bus *bus, uint32_t number, int priority) {
    const eb_record *record = eb_record_at(bus, number);
    const eb_callee *callees = eb_channel_at(bus, record->channel)->lane.callees;
    return (eb_member){callees[record->callee].callback,
                       eb_user_of(bus, number),
                       record->callee,
                       number,
                       record->slot.generation,
                       priority};
}

EB_DETAIL_INLINE void append(eb_bus *bus, uint32_t head, eb_list *list, uint32_t number,
                             int priority) {
    eb_record *record = eb_record_at(bus, number);
    record->slot.next = head;
    list->sorted += stays_sorted(list, priority);
    eb_detail_members(list)[list->count++] = member_of(bus, number, priority);
    list->tag = EB_TAG_UNTIDY;
    list->live++;
    list->once += record->once;
    record->is_member = true; // Last: a read of the flags right after this write would stall.
}

// Puts a list in a sole observer's place, and returns its head, or zero.
static uint32_t promote(eb_bus *bus, uint32_t sole) {
    eb_list *list = create(bus, 3);
    const uint32_t head = list != NULL ? eb_record_take(bus) : 0;
    if (head == 0) {
        eb_block_give(eb_memory_of(bus), list, bytes_for(3));
        return 0;
    }
    const eb_record *observer = eb_record_at(bus, sole);
    eb_record *record = eb_record_at(bus, head);
    *record =
        (eb_record){.slot = {.key = observer->slot.key, .generation = record->slot.generation},
                    .channel = observer->channel};
    eb_seat_fill(bus, head, list);
    eb_head_replace(bus, sole, head);
    append(bus, head, list, sole, eb_priority_of(bus, observer));
    return head;
}

bool eb_list_join(eb_bus *bus, uint32_t head, uint32_t number, int priority) {
    if (!eb_is_list(eb_record_at(bus, head))) {
        head = promote(bus, head);
        if (head == 0) {
            return false;
        }
    }
    eb_list *list = eb_user_of(bus, head);
    const uint32_t unsorted = stays_sorted(list, priority) ? 0 : list->count + 1 - list->sorted;
    if (EB_UNLIKELY(list->count + 1 + unsorted > list->capacity)) {
        list = renew(bus, head);
        if (list == NULL) {
            return false;
        }
    }
    append(bus, head, list, number, priority);
    return true;
}

static void demote(eb_bus *bus, uint32_t head) {
    eb_list *list = eb_user_of(bus, head);
    const eb_member *last = eb_detail_members(list);
    while (!eb_member_is_live(&bus->records, last)) {
        last++;
    }
    eb_record_at(bus, last->record)->is_member = false;
    eb_head_replace(bus, head, last->record);
    eb_slots_give(&bus->records, head);
    eb_list_retire(bus, list);
}

void eb_list_leave(eb_bus *bus, uint32_t head, bool once) {
    eb_list *list = eb_user_of(bus, head);
    list->tag = EB_TAG_UNTIDY;
    list->once -= once;
    if (--list->live == 1) {
        demote(bus, head);
    } else if (list->pins == 0 && is_half_dead(list)) {
        keep_live(bus, list, list);
    }
}

void eb_list_unpin(eb_bus *bus, eb_list *list) {
    if (--list->pins == 0 && list->retired) {
        eb_list_retire(bus, list);
    } else if (list->pins == 0 && is_half_dead(list)) {
        keep_live(bus, list, list);
    }
}

EB_DETAIL_INLINE void take(eb_bus *bus, uint32_t head, eb_snapshot *snapshot) {
    const eb_record *record = head != 0 ? eb_record_at(bus, head) : NULL;
    if (record == NULL) {
        *snapshot = (eb_snapshot){0};
    } else if (eb_is_list(record)) {
        eb_list *list = eb_user_of(bus, head);
        list->pins++;
        *snapshot = (eb_snapshot){.list = list, .end = list->count};
    } else {
        *snapshot =
            (eb_snapshot){.end = 1, .sole = member_of(bus, head, eb_priority_of(bus, record))};
    }
}

void eb_snapshot_take(eb_bus *bus, uint32_t head, eb_snapshot *snapshot) {
    take(bus, head, snapshot);
}

EB_APART static bool take_arranged(eb_bus *bus, uint32_t head, eb_snapshot *snapshot) {
    const bool ordered = arrange(bus, head);
    take(bus, ordered ? head : 0, snapshot);
    return ordered;
}

bool eb_snapshot_ordered(eb_bus *bus, uint32_t head, eb_snapshot *snapshot) {
    if (head != 0 && eb_is_list(eb_record_at(bus, head))) {
        return take_arranged(bus, head, snapshot);
    }
    take(bus, head, snapshot);
    return true;
}

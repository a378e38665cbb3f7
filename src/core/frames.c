#include "core/heads.h"

bool eb_frames_init(eb_bus *bus) {
    bus->front.frame.ctx.bus = bus;
    for (size_t i = 0; i < EB_NESTS; i++) {
        bus->frames.nests[i].frame.ctx.bus = bus;
    }
    return eb_deliveries_reserve(bus, 1 + EB_NESTS);
}

// The nest that a frame is in, or NULL for the first frame.
static eb_nest *nest_of(const eb_frame *frame) {
    return frame != &frame->ctx.bus->front.frame ? (eb_nest *)frame : NULL;
}

static eb_channel *channel_of(const eb_bus *bus, uint64_t gate) {
    return eb_channel_at(bus, (uint32_t)(gate >> 32) - 1);
}

// The record that a gate names.
static uint32_t record_of(const eb_bus *bus, uint64_t gate) {
    const uint32_t place = (uint32_t)(gate & EB_GATE_PLACE);
    if ((gate & EB_GATE_RECORD) == 0) {
        return channel_of(bus, gate)->heads.cells[place];
    }
    return place != 0 ? place : channel_of(bus, gate)->world;
}

// Begins an ordinary delivery where an inline one stands, or was about to. This needs no memory:
// there are spare deliveries, and a list that needs sorting has no reader yet.
static eb_delivery *take_over(eb_frame *frame, uint64_t gate, uint32_t head) {
    eb_bus *bus = frame->ctx.bus;
    eb_channel *channel = channel_of(bus, gate);
    eb_delivery *self = eb_delivery_begin(bus, channel, eb_record_at(bus, head)->slot.key);
    eb_snapshot_ordered(bus, head, &self->own);
    if ((gate & EB_GATE_BORROWED) == 0) {
        self->lease = eb_lease_adopt(channel, nest_of(frame) != NULL);
    }
    return self;
}

static eb_delivery **adopted_of(const eb_frame *frame) {
    return nest_of(frame) != NULL ? &nest_of(frame)->adopted : &frame->ctx.bus->frames.adopted;
}

static void adopt(eb_frame *frame) {
    if (!eb_is_running(frame)) {
        return;
    }
    eb_bus *bus = frame->ctx.bus;
    const uint32_t number = record_of(bus, frame->gate);
    const eb_record *running = eb_record_at(bus, number);
    bus->front.catcher = eb_frame_catcher(frame);
    eb_delivery *self =
        take_over(frame, frame->gate, running->is_member ? running->slot.next : number);
    eb_delivery_skip_to(bus, self, number);
    frame->gate = EB_GATE_CLOSED;
    self->adopter = adopted_of(frame);
    *self->adopter = self;
}

void eb_frames_adopt(eb_bus *bus) {
    eb_frames *frames = &bus->frames;
    eb_catcher *next = *eb_next_catcher(bus);
    adopt(&bus->front.frame);
    for (uint32_t i = 0; i < frames->nested; i++) {
        adopt(&frames->nests[i].frame);
    }
    frames->nested = 0;
    bus->front.catcher = next;
    memset((void *)frames->catchers, 0, sizeof frames->catchers);
}

size_t eb_frames_running(const eb_bus *bus) {
    size_t count = eb_is_running(&bus->front.frame);
    for (uint32_t i = 0; i < bus->frames.nested; i++) {
        count += eb_is_running(&bus->frames.nests[i].frame);
    }
    return count;
}

eb_frame *eb_frame_of(eb_context *ctx) {
    return (uintptr_t)ctx - (uintptr_t)ctx->bus < sizeof(eb_bus) ? (eb_frame *)ctx : NULL;
}

eb_channel *eb_frame_channel(const eb_frame *frame) {
    return channel_of(frame->ctx.bus, frame->gate);
}

eb_catcher *eb_frame_catcher(const eb_frame *frame) {
    const eb_bus *bus = frame->ctx.bus;
    return nest_of(frame) != NULL ? bus->frames.catchers[nest_of(frame) - bus->frames.nests]
                                  : bus->front.catcher;
}

eb_delivery *eb_frame_delivery(eb_frame *frame) {
    eb_settle(frame->ctx.bus);
    return *adopted_of(frame);
}

eb_status eb_detail_resume(eb_frame *frame, void *event) {
    eb_delivery *self = *adopted_of(frame);
    if (self == NULL) {
        return eb_log(frame->ctx.bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
                      "an observer returned into a delivery that had been recovered");
    }
    return eb_delivery_resume(frame->ctx.bus, self, event);
}

// Makes an ordinary delivery of one that has found its head, and has called nobody yet.
static eb_status run_ordinary(eb_frame *frame, uint64_t gate, void *event) {
    eb_bus *bus = frame->ctx.bus;
    if (nest_of(frame) != NULL) {
        bus->frames.nested--; // Its catcher is the next delivery's again.
    }
    eb_settle(bus);
    return eb_delivery_run(bus, take_over(frame, gate, record_of(bus, gate)), event);
}

// Delivers to a sole observer that its seat leaves to the library.
EB_APART static eb_status run_record(eb_frame *frame, uint64_t gate, const eb_callee *callees,
                                     void *event) {
    const eb_bus *bus = frame->ctx.bus;
    const uint32_t head = record_of(bus, gate);
    const eb_record *record = eb_record_at(bus, head);
    return record->once ? run_ordinary(frame, gate, event)
                        : eb_detail_run_one(frame, gate, &callees[record->callee],
                                            eb_user_of(bus, head), event, NULL);
}

EB_APART static eb_status run_list(eb_frame *frame, uint64_t gate, const eb_callee *callees,
                                   eb_list *list, void *event) {
    return EB_LIKELY(list->tag != EB_TAG_UNTIDY) || eb_list_tidy(frame->ctx.bus, list, callees)
               ? eb_detail_run_list(frame, gate, callees, list, event, NULL)
               : run_ordinary(frame, gate, event);
}

eb_status eb_detail_run_any(eb_frame *frame, uint64_t gate, const eb_callee *callee, void *user,
                            void *event) {
    if (callee->tag != EB_TAG_NOBODY) {
        return eb_detail_run_one(frame, gate, callee, user, event, NULL);
    }
    // The callee is number 0, and so the start of them all.
    return user != NULL ? run_list(frame, gate, callee, user, event)
                        : run_record(frame, gate, callee, event);
}

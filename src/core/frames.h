// The frames of inline deliveries. The first is in the bus's front, where emitters find it. The
// others serve the emits that its observers make, so that shallow nesting stays inline too.
//
// Frames are in use only while no ordinary delivery is in flight: the first ordinary one adopts
// them all and closes their gates.
#ifndef EB_CORE_FRAMES_H
#define EB_CORE_FRAMES_H

#include "core/delivery.h"

enum { EB_NESTS = 3 };

typedef struct eb_nest {
    eb_frame frame;

    eb_delivery *adopted;
} eb_nest;

typedef struct eb_frames {
    uint32_t nested;      // How many nests are in use.
    eb_delivery *adopted; // What the first frame has become.
    eb_nest nests[EB_NESTS];
    // Those of the nests in use and then, while the first frame runs, that of the next delivery.
    eb_catcher *catchers[EB_NESTS + 1];
} eb_frames;

EB_DETAIL_INLINE bool eb_is_running(const eb_frame *frame) {
    return frame->gate - 1 < EB_GATE_CLOSED - 1;
}

// False if there is no memory for the deliveries that adopting takes.
bool eb_frames_init(eb_bus *bus);

// Makes ordinary deliveries of the inline ones that are running.
void eb_frames_adopt(eb_bus *bus);

// How many are running.
size_t eb_frames_running(const eb_bus *bus);

// The frame that a context is in, or NULL if it is an ordinary delivery's.
eb_frame *eb_frame_of(eb_context *ctx);

// The channel that a running frame delivers, and the catcher that it was given.
eb_channel *eb_frame_channel(const eb_frame *frame);
eb_catcher *eb_frame_catcher(const eb_frame *frame);

// The delivery that a frame has become. NULL if that has been recovered.
eb_delivery *eb_frame_delivery(eb_frame *frame);

#endif

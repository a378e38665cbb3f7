// The clocks, the timers and the queue as a save holds them, and replacing them with such a state.
#ifndef EB_FRAME_RESTORE_H
#define EB_FRAME_RESTORE_H

#include "core/bus.h"

#include <eventbus/pending.h>

// No time in a state is absolute, so a load leaves the transient timers as they are. A tick is
// 2^-32 seconds.
typedef struct eb_clocks_state {
    struct {
        double scale;
        double pace; // The scale that its last step had.
        double rest; // The part of a tick that it carries.
    } clocks[EB_CLOCKS];
    uint64_t created; // No timer's id is higher.
} eb_clocks_state;

typedef struct eb_timer_state {
    uint64_t id; // Its handle. Ids rise with age.
    eb_address owner;
    uint64_t elapsed; // Ticks since it was set. It is next due at `first + period * round`.
    double first;
    double period;
    uint64_t round;
    uint64_t count;   // It ends at this round, unless this is zero.
    uint64_t skipped; // For its next delivery to report.
    uint32_t clock;
    bool paused;
} eb_timer_state;

typedef enum eb_piece_kind {
    EB_PIECE_TIMER,
    EB_PIECE_QUEUED,
    EB_PIECE_LATEST, // Queued by eb_enqueue_latest().
    EB_PIECE_FIRING, // Queued by a timer, which has the event and the address.
} eb_piece_kind;

// A timer, or an entry of the queue.
typedef struct eb_piece {
    eb_piece_kind kind;
    eb_address address;
    eb_channel *channel;
    const void *event;
    eb_timer_state timer; // Of a firing, only the id.
    uint64_t late;        // Of a firing, the ticks since it was due.
} eb_piece;

void eb_clocks_get(const eb_bus *bus, eb_clocks_state *state);

// Walks the timers from the oldest, and then the queue in order, without what is transient. Start
// with eb_walk_pending(bus, EB_ANY), whose rules hold. A firing has its timer's channel and event.
bool eb_next_piece(eb_pending_walk *walk, eb_piece *piece);

// A state that is being put together. The bus does not change until the commit, so user code may
// run between the calls. None of them runs any, or logs, and all may leave cleanups.
typedef struct eb_restore eb_restore;

// NULL if there is no memory. It must be ended, also by a recovery.
eb_restore *eb_restore_begin(eb_bus *bus);

// These check all that they are given: EB_ERR_FORMAT, EB_ERR_MEMORY or EB_ERR_LIMIT. Give the
// clocks first, and then the pieces in the order of the walk. A firing of a timer that was left
// out is ignored.
//
// An event without hooks is copied from `piece->event`. Any may come in `parcel` instead, which is
// taken over even on a failure.
eb_status eb_restore_clocks(eb_restore *self, const eb_clocks_state *state);
eb_status eb_restore_add(eb_restore *self, const eb_piece *piece, eb_parcel *parcel);

// The last step that can fail: as above, or EB_ERR_BUSY if a hook forgot one of the types. Between
// this and the commit, no user code may run.
eb_status eb_restore_prepare(eb_restore *self);
void eb_restore_commit(eb_restore *self);

// Frees it, with what it has not committed. NULL is ignored.
void eb_restore_end(eb_restore *self);

#endif

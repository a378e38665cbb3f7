// The section that holds the clocks, the timers and the queue.
#ifndef EB_SAVE_PENDING_H
#define EB_SAVE_PENDING_H

#include "frame/restore.h"
#include "save/events.h"

#define EB_PENDING_SECTION "eb.pending"

enum { EB_PENDING_VERSION = 1 };

void eb_write_pending(eb_saver *saver);
void eb_read_pending(eb_loader *loader, eb_restore *restore);

// Fails the load if this status from eb_restore is an error.
void eb_check_restore(eb_loader *loader, eb_status status);

#endif

// A flush writes each peer's message from what the connection is owed, so only rows are ever
// queued. Each step is marked as done once it is written: without memory, the rest waits.
#ifndef EB_TABLES_SEND_H
#define EB_TABLES_SEND_H

#include "tables/state.h"

eb_status eb_endpoint_send(eb_endpoint *self);

#endif

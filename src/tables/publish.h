// Turning the rows that wait into this frame's batches.
#ifndef EB_TABLES_PUBLISH_H
#define EB_TABLES_PUBLISH_H

#include "tables/state.h"

// Replaces every batch, `seconds` after the last time. What lacks memory goes on waiting.
eb_status eb_endpoint_publish(eb_endpoint *self, double seconds);

#endif

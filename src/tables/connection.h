// How connections begin and end.
#ifndef EB_TABLES_CONNECTION_H
#define EB_TABLES_CONNECTION_H

#include "tables/stream.h"

// How many of a server's connections are open: all of them, or only those that are admitted.
size_t eb_connections_count(const eb_endpoint *self, bool only_admitted);

// Calls the transport's `close`, unless the link is gone already.
void eb_connection_unlink(eb_connection *connection);
void eb_connection_free(eb_endpoint *self, eb_connection *connection);

// Gives back the memory that its waiting rows do not need.
void eb_connection_trim(eb_endpoint *self, eb_connection *connection);

#endif

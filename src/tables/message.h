// Gathering clauses into messages, for one connection at a time.
#ifndef EB_TABLES_MESSAGE_H
#define EB_TABLES_MESSAGE_H

#include "tables/state.h"

// Room for `size` more bytes at the end of the message, which is sent first if it is full. NULL if
// there is no memory.
uint8_t *eb_message_room(eb_endpoint *self, eb_connection *to, size_t size);

// Adds a clause, and says whether there was memory.
bool eb_message_put(eb_endpoint *self, eb_connection *to, eb_clause clause);

// Sends the message, if it has any clause.
void eb_message_finish(eb_endpoint *self);

// Sends a message of one clause with no tail, which needs no memory.
void eb_message_send_one(eb_endpoint *self, eb_connection *to, eb_clause clause);

#endif

// Sending unreliable rows. Each datagram has a serial, and the peer's ACK tells which serials came.
// A keyed row is kept until then, and is sent again if it was lost and nothing has replaced it.
#ifndef EB_TABLES_UNRELIABLE_OUT_H
#define EB_TABLES_UNRELIABLE_OUT_H

#include "tables/stream.h"

// Makes sure that the next eb_loose_push() has memory.
bool eb_loose_reserve(eb_endpoint *self, eb_stream *stream);
void eb_loose_push(eb_endpoint *self, eb_stream *stream, eb_slice row);

// Sends the rows that wait, and the ACK that is owed. Without datagrams they join the message, and
// then this says whether there was memory.
bool eb_loose_send(eb_endpoint *self, eb_connection *to);

// Puts all that is not confirmed in the message, since it will not be sent again: for one table,
// or with NULL for all.
bool eb_loose_send_last(eb_endpoint *self, eb_connection *to, const eb_declared *table);

bool eb_take_ack(eb_endpoint *self, eb_connection *from, const eb_clause *ack);

#endif

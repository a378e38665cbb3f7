// Receiving unreliable rows. A row's version is the serial with which it was first sent, so a copy
// or an older row for a key is known for what it is. The sender's floor says when a key may be
// forgotten.
#ifndef EB_TABLES_UNRELIABLE_IN_H
#define EB_TABLES_UNRELIABLE_IN_H

#include "tables/state.h"

// Notes a datagram's serial for the next ACK. False if it has come before, or is too old to tell.
bool eb_loose_is_new(const eb_endpoint *self, eb_connection *from, uint64_t serial);

// Each returns false once it has ended the connection.
bool eb_take_serial(eb_endpoint *self, eb_connection *from, const eb_clause *clause);
bool eb_take_loose(eb_endpoint *self, eb_connection *from, const eb_clause *clause);

// Takes a row out of the waiting line, once it has been published or given up.
void eb_loose_finish(const eb_endpoint *self, eb_stream *stream, eb_loose_row *row);

#endif

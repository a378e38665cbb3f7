// How a client's tables meet the server's. Rows for a table that the client has not declared are
// strays: they wait for the declaration, but only in budget that nothing else needs, since it may
// never come.
#ifndef EB_TABLES_MATCH_H
#define EB_TABLES_MATCH_H

#include "tables/stream.h"

// Binds a client's table to the server's of the same name, or refuses it. NULL means that the
// server has none.
void eb_declared_match(eb_endpoint *self, eb_declared *table, eb_stream *offered);

// The same for a new table, with what the server has told of so far.
void eb_declared_seek_match(eb_endpoint *self, eb_declared *table);

// The clauses that concern this. Each returns false once it has ended the connection.
bool eb_take_table(eb_endpoint *self, eb_connection *from, const eb_clause *clause);
bool eb_take_retire(eb_endpoint *self, eb_connection *from, const eb_clause *clause);
bool eb_take_differs(eb_endpoint *self, eb_connection *from, const eb_clause *clause);

// On a client, the stream of the live table that a clause names. Else it ends the connection.
eb_stream *eb_stream_offered(eb_endpoint *self, eb_connection *from, const eb_clause *clause);

// Drops a stream's strays, and those that come until a table matches it, with a warning.
void eb_strays_give_up(eb_endpoint *self, eb_stream *stream);

// Makes room for a stream's rows by giving up the table that has the most strays, which may be its
// own. It says whether there was one.
bool eb_strays_yield(eb_endpoint *self, eb_stream *arriving);

// Quietly gives up all of them, for a connection that has ended.
void eb_strays_abandon(eb_endpoint *self, eb_connection *connection);

#endif

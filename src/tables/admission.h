// The handshake. Each handler returns false once it has ended the connection.
#ifndef EB_TABLES_ADMISSION_H
#define EB_TABLES_ADMISSION_H

#include "tables/state.h"

bool eb_take_hello(eb_endpoint *self, eb_connection *from, const eb_clause *hello);
bool eb_take_welcome(eb_endpoint *self, eb_connection *from, const eb_clause *welcome);

#endif

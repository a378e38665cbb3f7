// Declaring and destroying tables.
#ifndef EB_TABLES_DECLARE_H
#define EB_TABLES_DECLARE_H

#include "tables/state.h"

// Frees a table that no stream refers to.
void eb_declared_free(eb_endpoint *self, eb_declared *table);

#endif

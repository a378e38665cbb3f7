// The C half of the tests in which the two languages meet.
#ifndef TESTS_CPP_FROM_C_H
#define TESTS_CPP_FROM_C_H

#include "events.h"

EB_BEGIN_C

// C's descriptor of a type in events.h.
const eb_type *c_type_named(const char *name);
// Has a C observer double the amount of each Damaged at `address`.
void c_observe_doubling(eb_bus *bus, eb_address address);
// Has a C observer answer each Paused with a Damaged at `address`.
void c_observe_forwarding(eb_bus *bus, eb_address address);
eb_status c_emit_damage(eb_bus *bus, eb_address address, float amount);

EB_END_C

#endif

// Callbacks and checks that the suites of this folder share.
#ifndef SYSTEMS_COMMON_H
#define SYSTEMS_COMMON_H

#include "support/stage.h"

// Reads Hits, and notes each as "5@2" for an amount of 5 at target 2.
void note_hits(eb_reader *reader);

// Reads Parcels, and notes their labels.
void note_parcels(eb_reader *reader);

void halve(Hit *event, eb_context *ctx);
void halt(Hit *event, eb_context *ctx);

#endif

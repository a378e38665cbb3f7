// What the suites of saves and replays share.
#ifndef TESTS_SAVE_COMMON_H
#define TESTS_SAVE_COMMON_H

#include "support/stage.h"

#include <eventbus/layer.h>
#include <eventbus/replay.h>

// Bytes in memory that a failed test does not leak.
typedef struct file {
    size_t size;
    size_t writes;
    size_t limit; // Unless this is zero, a write that would pass it is refused.
    char bytes[16384];
} file;

// Empties the file, and gives an output that appends to it.
eb_output output_to(file *self);

// Both assert that they worked.
void save(eb_bus *bus, file *to);
void load(eb_bus *bus, const file *from);

// Replaces the stage's bus with a new one, as a new process would have.
eb_bus *restart(void);

// A codec for the stage's Parcel.
extern const eb_codec parcel_codec;

// A layer whose section is one number, unless that is zero.
typedef struct counter {
    uint64_t value;
    uint64_t staged;
    eb_status refusal; // What its `read` gives.
    int reads;
    int finishes;
} counter;

extern const eb_section counter_section;
extern const eb_layer counter_layer;

#endif

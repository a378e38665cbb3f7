// What a player was asked, what it called back, and what it gave.
#ifndef MODEL_TRANSCRIPT_H
#define MODEL_TRANSCRIPT_H

#include "model.h"

enum { MOST_LINES = 1 << 16 };

typedef struct transcript_line {
    const char *word;
    int64_t numbers[4];
    uint64_t destroyed; // Hooks may run in any order within a call, so only their sum is kept.
} transcript_line;

typedef struct transcript {
    transcript_line lines[MOST_LINES];
    int count;
} transcript;

// Prints the last lines before `end`.
void transcript_show(const transcript *self, int end);

// If the two differ, prints where.
bool transcripts_agree(const transcript *expected, const transcript *actual);

#endif

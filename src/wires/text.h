// Values to and from text, the same in every locale.
#ifndef EB_WIRES_TEXT_H
#define EB_WIRES_TEXT_H

#include <eventbus/wires/pair.h>

// Room for any value that is not a string.
typedef struct eb_spelling {
    char text[40];
} eb_spelling;

// The value's own string, or else the shortest text that reads back as it. None is "".
const char *eb_spell(eb_value value, eb_spelling *room);

// Reads a finite decimal number that is the whole of `text`.
bool eb_read_number(const char *text, double *number);

// Cuts white space from both ends, in place.
char *eb_trim(char *text);

// Reads trimmed text as a JSON number, bool or string, or else as itself. A string is decoded in
// place.
eb_value eb_read_value(char *text);

// The search for the name that someone meant. Set `wanted`, and offer each candidate.
typedef struct eb_guess {
    const char *wanted;
    const char *best;
    size_t distance;
} eb_guess;

void eb_guess_offer(eb_guess *guess, const char *candidate);

// Writes `unknown WHAT "wanted"` and the best candidate, if there was one.
void eb_guess_tell(const eb_guess *guess, const char *what, char *message, size_t size);

#endif

// Values from text, and the search for a name that was misspelt.
#ifndef EB_WIRES_TEXT_H
#define EB_WIRES_TEXT_H

#include "base/number.h"

#include <eventbus/wires/pair.h>

// Cuts white space from both ends, in place.
char *eb_trim(char *text);

// Reads a finite decimal number that is the whole of `text`, the same in every locale.
bool eb_parse_number(const char *text, double *number);

// Reads trimmed text as a JSON number, bool or string, or else as itself. A string is decoded in
// place.
eb_value eb_parse_value(char *text);

// Whether trimmed text starts and ends as a JSON object or array does. "[Locked]" does not.
bool eb_looks_like_json(const char *text);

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

#include "transcript.h"

#include <inttypes.h>

enum { LINES_BEFORE = 60, LINES_AFTER = 3 };

static void show(const char *heading, const transcript *self, int from, int to) {
    print_error("%s\n", heading);
    for (int i = from > 0 ? from : 0; i < to && i < self->count; i++) {
        const transcript_line *each = &self->lines[i];
        print_error("  %s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " [%04x]\n", each->word,
                    each->numbers[0], each->numbers[1], each->numbers[2], each->numbers[3],
                    (unsigned)(each->destroyed & 0xffff));
    }
}

void transcript_show(const transcript *self, int end) {
    show("So far:", self, end - LINES_BEFORE, end);
}

static bool same_line(const transcript_line *a, const transcript_line *b) {
    return a->word == b->word && a->destroyed == b->destroyed &&
           memcmp(a->numbers, b->numbers, sizeof a->numbers) == 0;
}

bool transcripts_agree(const transcript *expected, const transcript *actual) {
    for (int i = 0; i < expected->count || i < actual->count; i++) {
        if (i == expected->count || i == actual->count ||
            !same_line(&expected->lines[i], &actual->lines[i])) {
            transcript_show(expected, i);
            show("Expected next:", expected, i, i + LINES_AFTER);
            show("But the bus:", actual, i, i + LINES_AFTER);
            return false;
        }
    }
    return true;
}

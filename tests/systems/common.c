#include "common.h"

void note_hits(eb_reader *reader) {
    size_t count = SIZE_MAX;
    const eb_address *targets = NULL;
    const Hit *hits = eb_read(reader, Hit, &count, &targets);
    assert_true((hits == NULL) == (count == 0));
    for (size_t i = 0; hits != NULL && i < count; i++) {
        note("%d@%d", hits[i].amount, (int)targets[i]);
    }
}

void note_parcels(eb_reader *reader) {
    size_t count = SIZE_MAX;
    const Parcel *parcels = eb_read(reader, Parcel, &count, NULL);
    for (size_t i = 0; i < count; i++) {
        note("%s", parcels[i].label);
    }
}

void halve(Hit *event, eb_context *ctx) {
    (void)ctx;
    event->amount /= 2;
}

void halt(Hit *event, eb_context *ctx) {
    (void)event;
    eb_stop(ctx);
}

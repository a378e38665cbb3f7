#include "save/pending.h"

_Static_assert(EB_PIECE_TIMER == 0 && EB_PIECE_QUEUED == 1 && EB_PIECE_LATEST == 2 &&
                   EB_PIECE_FIRING == 3,
               "saves store these numbers");

// Which of a timer's members follow. Without them, it fires once on clock 0.
enum { OWNED = 1, REPEATS = 2, STEERED = 4, PAUSED = 8, ALL_FLAGS = 15 };

enum { LONGEST_PIECE = 128 };

static uint8_t *store_timer(uint8_t *at, const eb_timer_state *timer) {
    const bool repeats = timer->period != 0 || timer->round != 0 || timer->count != 1;
    const bool steered = timer->clock != 0 || timer->skipped != 0;
    *at++ = (uint8_t)((timer->owner != EB_WORLD ? OWNED : 0) | (repeats ? REPEATS : 0) |
                      (steered ? STEERED : 0) | (timer->paused ? PAUSED : 0));
    at = eb_store64(at, timer->id);
    at = eb_store64(at, timer->elapsed);
    at += eb_encode_field(at, EB_KIND_F64, &timer->first);
    if (timer->owner != EB_WORLD) {
        at = eb_store64(at, timer->owner);
    }
    if (repeats) {
        at += eb_encode_field(at, EB_KIND_F64, &timer->period);
        at = eb_store_uint(at, timer->round);
        at = eb_store_uint(at, timer->count);
    }
    if (steered) {
        at = eb_store_uint(at, timer->clock);
        at = eb_store_uint(at, timer->skipped);
    }
    return at;
}

static void read_timer(eb_loader *loader, eb_timer_state *timer) {
    const uint64_t flags = eb_read_small(loader, ALL_FLAGS);
    *timer =
        (eb_timer_state){.id = eb_read_u64(loader), .count = 1, .paused = (flags & PAUSED) != 0};
    timer->elapsed = eb_read_u64(loader);
    timer->first = eb_read_f64(loader);
    if (flags & OWNED) {
        timer->owner = eb_read_target(loader);
    }
    if (flags & REPEATS) {
        timer->period = eb_read_f64(loader);
        timer->round = eb_read_small(loader, UINT64_MAX);
        timer->count = eb_read_small(loader, UINT64_MAX);
    }
    if (flags & STEERED) {
        timer->clock = (uint32_t)eb_read_small(loader, EB_CLOCKS - 1);
        timer->skipped = eb_read_small(loader, UINT64_MAX);
    }
}

static void write_piece(eb_saver *saver, const eb_piece *piece) {
    uint8_t *at =
        eb_write_skips(saver, piece->channel) ? NULL : eb_saver_room(saver, LONGEST_PIECE);
    if (at == NULL) {
        return;
    }
    *at++ = (uint8_t)piece->kind;
    if (piece->kind == EB_PIECE_FIRING) {
        eb_saver_keep(saver, eb_store_uint(eb_store64(at, piece->timer.id), piece->late));
        return;
    }
    at = eb_store64(at, piece->address);
    eb_saver_keep(saver, piece->kind == EB_PIECE_TIMER ? store_timer(at, &piece->timer) : at);
    eb_write_stored(saver, piece->channel, piece->event);
}

static void read_piece(eb_loader *loader, eb_restore *restore, eb_piece *piece) {
    piece->kind = (eb_piece_kind)eb_read_small(loader, EB_PIECE_FIRING);
    if (piece->kind == EB_PIECE_FIRING) {
        piece->timer.id = eb_read_u64(loader);
        piece->late = eb_read_small(loader, UINT64_MAX);
    } else {
        piece->address = eb_read_target(loader);
    }
    if (piece->kind == EB_PIECE_TIMER) {
        read_timer(loader, &piece->timer);
    }
    const bool has_event = piece->kind != EB_PIECE_FIRING;
    const eb_loaded loaded = has_event ? eb_read_stored(loader) : (eb_loaded){0};
    eb_parcel *parcel = loaded.channel != NULL && eb_has_hooks(loaded.channel->type)
                            ? eb_loaded_parcel(loader, loaded)
                            : NULL;
    if (loader->failure.status == EB_OK && (!has_event || loaded.channel != NULL)) {
        piece->channel = loaded.channel;
        piece->event = loaded.event;
        eb_check_restore(loader, eb_restore_add(restore, piece, parcel));
    }
}

void eb_write_pending(eb_saver *saver) {
    eb_clocks_state state;
    eb_clocks_get(saver->bus, &state);
    eb_write_uint(saver, state.created);
    eb_write_uint(saver, EB_CLOCKS);
    for (size_t i = 0; i < EB_CLOCKS; i++) {
        eb_write_number(saver, state.clocks[i].scale);
        eb_write_number(saver, state.clocks[i].pace);
        eb_write_number(saver, state.clocks[i].rest);
    }
    eb_pending_walk walk = eb_walk_pending(saver->bus, EB_ANY);
    eb_piece piece;
    while (saver->failure.status == EB_OK && eb_next_piece(&walk, &piece)) {
        write_piece(saver, &piece);
    }
}

void eb_read_pending(eb_loader *loader, eb_restore *restore) {
    eb_clocks_state state = {.created = eb_read_uint(loader, UINT64_MAX)};
    if (eb_read_uint(loader, EB_CLOCKS) != EB_CLOCKS) {
        eb_loader_damaged(loader, "clocks are missing");
    }
    for (size_t i = 0; i < EB_CLOCKS; i++) {
        state.clocks[i].scale = eb_read_number(loader);
        state.clocks[i].pace = eb_read_number(loader);
        state.clocks[i].rest = eb_read_number(loader);
    }
    eb_check_restore(loader, eb_restore_clocks(restore, &state));
    eb_piece piece = {0};
    while (loader->span.at != loader->span.end) {
        read_piece(loader, restore, &piece);
    }
}

void eb_check_restore(eb_loader *loader, eb_status status) {
    if (EB_LIKELY(status == EB_OK)) {
        return;
    }
    if (status == EB_ERR_MEMORY) {
        eb_loader_starved(loader);
    } else if (status == EB_ERR_BUSY) {
        eb_read_fail(loader, status, "a hook forgot one of the types during the load");
    } else {
        eb_loader_damaged(loader, "a clock, a timer or a queued event makes no sense");
    }
}

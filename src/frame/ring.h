// An inbox's ring of posts, which many threads write and the bus's thread reads.
//
// A producer claims bytes by moving `claimed`, builds its post there, and then marks it ready. The
// reader zeroes what it has read before it moves `freed`, so a zero word is always a post that has
// only just been claimed. Positions only grow; the low bits are the place in the ring.
//
// A ring with a single producer needs neither the zeroing nor an atomic exchange: that producer
// writes a post's word before it moves `claimed`.
#ifndef EB_FRAME_RING_H
#define EB_FRAME_RING_H

#include "core/queue/cutoffs.h"

#include <eventbus/inbox.h>

#include <stdatomic.h>

// A post's word is its size in bytes, with these flags in the low bits.
enum { EB_POST_READY = 1, EB_POST_SKIP = 2, EB_POST_ALIGNMENT = 8, EB_POST_HEADER = 24 };

typedef struct eb_post_header {
    _Atomic uint32_t word;
    uint32_t offset; // Of the event.
    eb_address address;
    const eb_type *type;
} eb_post_header;

typedef enum eb_refusal_cause {
    EB_POST_FULL,
    EB_POST_TOO_LARGE,
    EB_POST_INVALID,
    EB_POST_NOT_COPIED,
    EB_POST_OTHER_THREAD,
    EB_POST_CAUSES,
} eb_refusal_cause;

// Refusals of one cause since the last drain. The first of them leaves its name and address.
typedef struct eb_refusals {
    _Atomic uint32_t count;
    _Atomic enum eb_sample { EB_SAMPLE_EMPTY, EB_SAMPLE_WRITING, EB_SAMPLE_READY } sample;
    eb_address address;
    char name[112];
} eb_refusals;

// What a single producer knows from its last posts. The reader never takes this cache line away.
typedef struct eb_last_post {
    uint64_t end;   // The same as `claimed`.
    uint64_t key;   // Of the last type that was only bytes.
    uint64_t limit; // The ring is free, in one piece, up to this position.
    uint32_t size;
} eb_last_post;

// Each group has a cache line of its own, since different threads write them.
struct eb_inbox {
    unsigned char *bytes;
    size_t size; // A power of two.
    void (*_Atomic wake)(void *user);
    void *wake_user;
    bool single;
    _Atomic(const void *) producer; // The thread that has a single inbox, or NULL.

    _Alignas(64) _Atomic uint64_t claimed;
    _Atomic uint64_t known_free;
    _Atomic bool woken;

    _Alignas(64) eb_last_post last;

    _Alignas(64) _Atomic uint64_t freed;

    _Alignas(64) eb_refusals refusals[EB_POST_CAUSES];

    // For the bus's thread alone.
    _Alignas(64) uint64_t read;
    uint64_t adopted; // The posts before this point at the bus's descriptors where they can.
    eb_cutoffs cutoffs;
    eb_bus *bus;
    struct eb_inbox *next;
    bool destroyed; // It is freed once it is empty.
};

static inline eb_post_header *eb_post_at(const eb_inbox *inbox, uint64_t position) {
    return (eb_post_header *)(void *)(inbox->bytes + (position & (inbox->size - 1)));
}

static inline uint32_t eb_post_size(uint32_t word) {
    return word & ~(uint32_t)(EB_POST_ALIGNMENT - 1);
}

static inline void *eb_post_event(eb_post_header *post) {
    return (char *)post + post->offset;
}

#endif

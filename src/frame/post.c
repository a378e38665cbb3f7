// The producers' side of an inbox. Nothing here touches the bus.
#include "core/types/payload.h"
#include "frame/ring.h"

#include <errno.h>

_Static_assert(sizeof(eb_post_header) <= EB_POST_HEADER, "the header outgrew its room");

enum { WRITE_AHEAD = 1024 };

// The reader had the lines ahead last, and a store waits until it has them alone. Unless they are
// told of a newer processor, compilers ask an x86-64 only to share them.
EB_DETAIL_INLINE void fetch_ahead(const eb_inbox *inbox, uint64_t position) {
    const char *line = (const char *)eb_post_at(inbox, position + WRITE_AHEAD);
#if defined(__GNUC__) && defined(__x86_64__)
    __asm__("prefetchw (%0)" : : "r"(line));
#elif defined(EB_DETAIL_GNU)
    __builtin_prefetch(line, 1);
#else
    (void)line;
#endif
}

EB_COLD static eb_status refuse(eb_inbox *inbox, eb_refusal_cause cause, eb_address address,
                                const eb_type *type, eb_status status) {
    eb_refusals *refusals = &inbox->refusals[cause];
    enum eb_sample empty = EB_SAMPLE_EMPTY;
    if (atomic_load_explicit(&refusals->sample, memory_order_relaxed) == empty &&
        atomic_compare_exchange_strong(&refusals->sample, &empty, EB_SAMPLE_WRITING)) {
        const char *name = eb_type_name(type);
        strncpy(refusals->name, name != NULL ? name : "", sizeof refusals->name - 1);
        refusals->address = address;
        atomic_store(&refusals->sample, EB_SAMPLE_READY);
    }
    atomic_fetch_add(&refusals->count, 1);
    return status;
}

// Whether the ring is free up to `end`. Asking the reader's line costs a cache miss, so the last
// answer is kept. A producer that stores an older one only makes the next ask again.
EB_DETAIL_INLINE bool has_room(eb_inbox *inbox, uint64_t end) {
    if (EB_LIKELY(end <= atomic_load_explicit(&inbox->known_free, memory_order_acquire))) {
        return true;
    }
    const uint64_t known = atomic_load_explicit(&inbox->freed, memory_order_acquire) + inbox->size;
    atomic_store_explicit(&inbox->known_free, known, memory_order_release);
    return end <= known;
}

// Each thread has an errno of its own, so its address names the thread.
static const void *this_thread(void) {
    return &errno;
}

static bool take_over(eb_inbox *inbox) {
    const void *producer = atomic_load_explicit(&inbox->producer, memory_order_relaxed);
    return producer == NULL
               ? atomic_compare_exchange_strong(&inbox->producer, &producer, this_thread())
               : producer == this_thread();
}

void eb_inbox_hand_over(eb_inbox *inbox) {
    const void *producer = this_thread();
    if (inbox != NULL) {
        atomic_compare_exchange_strong(&inbox->producer, &producer, NULL);
    }
}

static size_t left_before_the_end(const eb_inbox *inbox, uint64_t position) {
    return inbox->size - (size_t)(position & (inbox->size - 1));
}

// Claims `size` bytes in one piece, or returns NULL. What is left at the ring's end is skipped.
EB_DETAIL_INLINE eb_post_header *claim(eb_inbox *inbox, uint32_t size) {
    uint64_t start = atomic_load_explicit(&inbox->claimed, memory_order_relaxed);
    uint32_t skip = 0;
    do {
        const uint32_t left = (uint32_t)left_before_the_end(inbox, start);
        skip = left < size ? left : 0;
        if (!has_room(inbox, start + skip + size)) {
            return NULL;
        }
    } while (!inbox->single &&
             !atomic_compare_exchange_weak_explicit(&inbox->claimed, &start, start + skip + size,
                                                    memory_order_relaxed, memory_order_relaxed));
    if (skip != 0) {
        atomic_store_explicit(&eb_post_at(inbox, start)->word, skip | EB_POST_READY | EB_POST_SKIP,
                              memory_order_release);
    }
    fetch_ahead(inbox, start);
    // The size goes in at once, so that a clear can step over a post that is slow to build.
    eb_post_header *post = eb_post_at(inbox, start + skip);
    atomic_store_explicit(&post->word, size, memory_order_relaxed);
    if (inbox->single) {
        inbox->last.end = start + skip + size;
        atomic_store_explicit(&inbox->claimed, start + skip + size, memory_order_release);
    }
    return post;
}

EB_DETAIL_INLINE void wake_host(eb_inbox *inbox) {
    void (*wake)(void *user) = atomic_load_explicit(&inbox->wake, memory_order_acquire);
    if (wake != NULL && !atomic_exchange(&inbox->woken, true)) {
        wake(inbox->wake_user);
    }
}

EB_APART static eb_status post_any(eb_inbox *inbox, eb_address address, const eb_type *type,
                                   const void *event, eb_transfer transfer) {
    if (inbox == NULL) {
        return EB_ERR_ARGUMENT;
    }
    const uint64_t key = eb_type_key(type);
    const bool only_bytes = eb_is_only_bytes(key);
    if (key == 0 || event == NULL || address == EB_ANY || !eb_can_transfer(type, transfer)) {
        return refuse(inbox, EB_POST_INVALID, address, type, EB_ERR_ARGUMENT);
    }
    const size_t stored = only_bytes ? type->size : eb_stored_size(type, event);
    const size_t padding = eb_align_up(type->alignment, EB_POST_ALIGNMENT) - EB_POST_ALIGNMENT;
    const size_t size = eb_align_up(EB_POST_HEADER + padding + stored, EB_POST_ALIGNMENT);
    if (stored > EB_MAX_EVENT_SIZE || size > inbox->size / 2) {
        return refuse(inbox, EB_POST_TOO_LARGE, address, type, EB_ERR_LIMIT);
    }
    if (inbox->single && !take_over(inbox)) {
        return refuse(inbox, EB_POST_OTHER_THREAD, address, type, EB_ERR_BUSY);
    }
    eb_post_header *post = claim(inbox, (uint32_t)size);
    if (post == NULL) {
        return refuse(inbox, EB_POST_FULL, address, type, EB_ERR_FULL);
    }
    post->offset =
        EB_POST_HEADER + (uint32_t)(-((uintptr_t)post + EB_POST_HEADER) & (type->alignment - 1));
    post->address = address;
    post->type = type;
    if (only_bytes) {
        eb_copy_event(eb_post_event(post), event, stored);
    }
    if (inbox->single && only_bytes && padding == 0) {
        const uint64_t end = inbox->last.end;
        const uint64_t edge = end + left_before_the_end(inbox, end);
        const uint64_t known = atomic_load_explicit(&inbox->known_free, memory_order_relaxed);
        inbox->last = (eb_last_post){end, key, edge < known ? edge : known, (uint32_t)size};
    }
    const bool built = only_bytes || eb_store(type, eb_post_event(post), event, transfer);
    atomic_store_explicit(&post->word, (uint32_t)size | EB_POST_READY | (built ? 0U : EB_POST_SKIP),
                          memory_order_release);
    // A failed post wakes too: a drain may have stopped at it, with others waiting behind.
    wake_host(inbox);
    return built ? EB_OK : refuse(inbox, EB_POST_NOT_COPIED, address, type, EB_ERR_MEMORY);
}

// Most posts to a single inbox are like the one before, and that one has made the checks.
eb_status eb_post_raw(eb_inbox *inbox, eb_address address, const eb_type *type, const void *event) {
    if (EB_UNLIKELY(inbox == NULL ||
                    atomic_load_explicit(&inbox->producer, memory_order_relaxed) != this_thread() ||
                    type == NULL || type->cache == NULL || event == NULL || address == EB_ANY ||
                    EB_DETAIL_LOAD(type->cache->key) != inbox->last.key)) {
        return post_any(inbox, address, type, event, EB_COPY);
    }
    const uint32_t size = inbox->last.size;
    const uint64_t start = inbox->last.end;
    if (EB_UNLIKELY(start + size >= inbox->last.limit)) {
        return post_any(inbox, address, type, event, EB_COPY);
    }
    fetch_ahead(inbox, start);
    eb_post_header *post = eb_post_at(inbox, start);
    atomic_store_explicit(&post->word, size | EB_POST_READY, memory_order_relaxed);
    post->offset = EB_POST_HEADER;
    post->address = address;
    post->type = type;
    eb_copy_event((char *)post + EB_POST_HEADER, event, type->size);
    inbox->last.end = start + size;
    atomic_store_explicit(&inbox->claimed, start + size, memory_order_release);
    wake_host(inbox);
    return EB_OK;
}

eb_status eb_post_move(eb_inbox *inbox, eb_address address, const eb_type *type, void *event) {
    return post_any(inbox, address, type, event, EB_MOVE);
}

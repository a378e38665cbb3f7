// The bus's side of its inboxes.
#include "core/attach.h"
#include "core/enqueue.h"
#include "core/types/copy.h"
#include "core/types/hooks.h"
#include "frame/ring.h"
#include "frame/run.h"

enum { SMALLEST_RING = 64 };

_Static_assert((int)EB_POST_HEADER == (int)EB_QUEUED_HEADER &&
                   (int)EB_POST_ALIGNMENT == (int)EB_QUEUED_ALIGNMENT,
               "a plain post is as large as its entry in the queue");

// Posts are in use while a reader is in flight, perhaps by a hook, so no other may free them.
typedef struct reader {
    eb_flight flight;
    struct inboxes *inboxes; // NULL while it is not in flight.
    eb_post_header *moving;  // The post that it is queueing.
} reader;

typedef struct inboxes {
    eb_bus *bus;
    eb_inbox *first;
    uint64_t drains; // How often a drain has freed posts or an inbox.
    size_t readers;
    reader own; // So that the usual, single reader needs no memory.
} inboxes;

// Puts back a post that was taken out of the inbox to be queued.
static void stop_moving(reader *self) {
    if (self->moving != NULL) {
        atomic_fetch_and_explicit(&self->moving->word, ~(uint32_t)EB_POST_SKIP,
                                  memory_order_relaxed);
        self->moving = NULL;
    }
}

static void end_reading(eb_bus *bus, eb_flight *flight) {
    reader *ended = EB_CONTAINER(flight, reader, flight);
    inboxes *self = ended->inboxes;
    stop_moving(ended);
    self->readers--;
    ended->inboxes = NULL;
    eb_flight_end(bus, flight);
    eb_block_give(&bus->memory, ended != &self->own ? ended : NULL, sizeof *ended);
}

// NULL if another is reading and there is no memory.
static eb_flight *begin_reading(inboxes *self) {
    reader *begun =
        self->own.inboxes == NULL ? &self->own : eb_block_take(&self->bus->memory, sizeof *begun);
    if (begun == NULL) {
        return NULL;
    }
    begun->inboxes = self;
    begun->moving = NULL;
    self->readers++;
    eb_flight_begin(self->bus, &begun->flight, end_reading, NULL);
    return &begun->flight;
}

static uint64_t claimed(const eb_inbox *inbox) {
    return atomic_load_explicit(&inbox->claimed, memory_order_acquire);
}

static uint32_t word_of(const eb_post_header *post) {
    return atomic_load_explicit(&post->word, memory_order_acquire);
}

static bool is_waiting(uint32_t word) {
    return (word & (EB_POST_READY | EB_POST_SKIP)) == EB_POST_READY;
}

// Marks a post as dealt with. `hook` drops what it still owns, and may be NULL.
static void finish(eb_post_header *post, void (*hook)(void *event)) {
    atomic_store_explicit(&post->word, word_of(post) | EB_POST_SKIP, memory_order_relaxed);
    if (hook != NULL) {
        hook(eb_post_event(post));
    }
}

static void drop(eb_bus *bus, eb_post_header *post) {
    eb_count_dropped(bus, 1);
    finish(post, post->type->drop);
}

// A post points at its sender's descriptor, which may be in a plugin that is about to go.
static void use_own_descriptor(eb_bus *bus, eb_post_header *post, const void *argument) {
    eb_channel *channel = NULL;
    (void)argument;
    const eb_status status = eb_channel_open(bus, post->address, post->type, EB_ALWAYS, &channel);
    if (status != EB_OK && is_waiting(word_of(post))) {
        drop(bus, post);
    } else if (status == EB_OK && eb_hooks_meet(bus, channel, post->type, false)) {
        post->type = eb_type_copy_keep(channel->type);
    }
}

typedef void (*visitor)(eb_bus *bus, eb_post_header *post, const void *argument);

// False if it lost its place: a visit that had no reader was suspended, and a drain ran.
static bool visit_posts(inboxes *self, visitor visit, const void *argument) {
    const uint64_t drains = self->drains;
    for (eb_inbox *inbox = self->first; inbox != NULL; inbox = inbox->next) {
        // Each post needs the bus's descriptor only once.
        const bool adopting = visit == use_own_descriptor;
        const uint64_t start =
            adopting && inbox->adopted > inbox->read ? inbox->adopted : inbox->read;
        for (uint64_t at = start, end = claimed(inbox); at < end;) {
            // A word is zero for the few instructions after a claim, and then this waits.
            const uint32_t word = word_of(eb_post_at(inbox, at));
            if (is_waiting(word)) {
                visit(self->bus, eb_post_at(inbox, at), argument);
            }
            if (self->drains != drains) {
                return false;
            }
            if (adopting && (word & EB_POST_READY) != 0 && (at == start || at == inbox->adopted)) {
                inbox->adopted = at + eb_post_size(word);
            }
            at += eb_post_size(word);
        }
    }
    return true;
}

// Calls `visit` for every post that has been accepted and is still in an inbox.
static void each_post(inboxes *self, visitor visit, const void *argument) {
    for (bool done = false; !done;) {
        eb_flight *reading = begin_reading(self);
        done = visit_posts(self, visit, argument);
        if (reading != NULL) {
            end_reading(self->bus, reading);
        }
    }
}

static void drop_any(eb_bus *bus, eb_post_header *post, const void *argument) {
    (void)argument;
    drop(bus, post);
}

static void drop_at_entities(eb_bus *bus, eb_post_header *post, const void *argument) {
    (void)argument;
    if (post->address == EB_ANY || eb_is_mortal(bus, post->address)) { // See sweep().
        drop(bus, post);
    }
}

static void drop_by_name(eb_bus *bus, eb_post_header *post, const void *name) {
    if (strcmp(post->type->name, name) == 0) {
        drop(bus, post);
    }
}

// Whether a post's entity has been despawned since it was accepted.
EB_DETAIL_INLINE bool is_too_late(const eb_inbox *inbox, const eb_post_header *post, uint64_t at) {
    return post->address == EB_ANY || eb_cutoffs_cover(&inbox->cutoffs, post->address, at);
}

// Marks the posts that are too late, and those for `entity`, with the address EB_ANY, which no
// other post has. Then no cutoff is needed.
static void sweep(eb_inbox *inbox, eb_address entity, uint64_t end) {
    for (uint64_t at = inbox->read; at < end;) {
        eb_post_header *post = eb_post_at(inbox, at);
        const uint32_t word = word_of(post);
        // One that is being queued is skipped too, but may come back. Padding may have no address.
        if ((word & EB_POST_READY) != 0 && eb_post_size(word) >= EB_POST_HEADER &&
            (post->address == entity || is_too_late(inbox, post, at))) {
            post->address = EB_ANY;
        }
        at += eb_post_size(word);
    }
    eb_cutoffs_pass(&inbox->cutoffs, UINT64_MAX);
}

// After the destroy hooks, since one may join a thread whose last act is a post to the entity. The
// cutoffs are swept once they outnumber the posts that fit, so a despawn pays for about one post.
static void despawned(void *state, eb_address entity) {
    inboxes *self = state;
    for (eb_inbox *inbox = self->first; inbox != NULL; inbox = inbox->next) {
        const uint64_t end = claimed(inbox);
        if (end != inbox->read &&
            (inbox->cutoffs.map.index.count > inbox->size / EB_POST_HEADER ||
             !eb_cutoffs_set(&self->bus->memory, &inbox->cutoffs, entity, end))) {
            sweep(inbox, entity, end);
        }
    }
}

static void drop_owned(void *state, eb_address owner) {
    (void)owner;
    each_post(state, use_own_descriptor, NULL);
}

static void clear(void *state, bool entities_only) {
    each_post(state, entities_only ? drop_at_entities : drop_any, NULL);
}

// A drop hook may post the type again. That ends, since dropped posts fill the inbox.
// It may also set a timer or a watcher, in a layer that has had its turn already.
static void forget(void *state, const char *name) {
    inboxes *self = state;
    const uint64_t at_first = self->bus->queue.dropped;
    uint64_t dropped = 0;
    do {
        dropped = self->bus->queue.dropped;
        each_post(self, drop_by_name, name);
    } while (self->bus->queue.dropped != dropped);
    const eb_channel *channel = eb_channel_named(self->bus, name);
    if (dropped != at_first && channel != NULL && channel->parcels != 0) {
        eb_layers_forget(self->bus, name, true);
    }
}

static void free_inbox(eb_bus *bus, eb_inbox *inbox) {
    eb_map_free(&bus->memory, &inbox->cutoffs.map);
    eb_release(bus, inbox, sizeof *inbox + inbox->size, _Alignof(eb_inbox));
}

static void close_inboxes(void *state) {
    inboxes *self = state;
    clear(self, false);
    while (self->first != NULL) {
        eb_inbox *inbox = self->first;
        self->first = inbox->next;
        free_inbox(self->bus, inbox);
    }
    eb_block_give(&self->bus->memory, self, sizeof *self);
}

static void trim(void *state) {
    const inboxes *self = state;
    for (eb_inbox *inbox = self->first; inbox != NULL; inbox = inbox->next) {
        eb_map_trim(&self->bus->memory, &inbox->cutoffs.map);
    }
}

static const eb_layer layer = {.trim = trim,
                               .despawned = despawned,
                               .drop_owned = drop_owned,
                               .clear = clear,
                               .forget = forget,
                               .close = close_inboxes};

static void init(eb_bus *bus, void *state) {
    ((inboxes *)state)->bus = bus;
}

static eb_inbox *create(eb_bus *bus, size_t capacity, bool single) {
    if (bus == NULL || capacity == 0 || capacity > EB_MAX_INBOX_SIZE) {
        eb_log(bus, capacity > EB_MAX_INBOX_SIZE ? EB_ERR_LIMIT : EB_ERR_ARGUMENT, NULL, EB_WORLD,
               "an inbox needs a bus and a capacity from 1 byte to 1 GiB");
        return NULL;
    }
    if (eb_admit(bus, NULL, EB_WORLD, EB_WORLD) != EB_OK) {
        return NULL;
    }
    const size_t size = capacity > SMALLEST_RING ? eb_block_size(capacity) : SMALLEST_RING;
    inboxes *self = eb_layer_state(bus, &layer, sizeof *self, init);
    eb_inbox *inbox =
        self != NULL ? eb_allocate_zeroed(&bus->memory, sizeof *inbox + size, _Alignof(eb_inbox))
                     : NULL;
    if (inbox == NULL) {
        eb_log_no_memory(bus, NULL, EB_WORLD, "an inbox");
        return NULL;
    }
    inbox->bytes = (unsigned char *)(inbox + 1);
    inbox->size = size;
    inbox->single = single;
    inbox->bus = bus;
    eb_cutoffs_init(&inbox->cutoffs);
    eb_inbox **link = &self->first;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    *link = inbox;
    return inbox;
}

eb_inbox *eb_inbox_create(eb_bus *bus, size_t capacity) {
    return create(bus, capacity, false);
}

eb_inbox *eb_inbox_create_single(eb_bus *bus, size_t capacity) {
    return create(bus, capacity, true);
}

void eb_inbox_set_wake(eb_inbox *inbox, void (*wake)(void *user), void *user) {
    if (inbox != NULL) {
        inbox->wake_user = user;
        atomic_store(&inbox->wake, wake);
    }
}

// Moves posts of one plain type to the queue, for as long as each needs no more than its copy. That
// runs no user code. Says whether it moved any.
EB_APART static bool move_run(eb_bus *bus, eb_inbox *inbox, uint64_t end) {
    const eb_post_header *post = eb_post_at(inbox, inbox->read);
    const eb_type *type = post->type;
    eb_lane *lane = NULL;
    if (type->cache == NULL || eb_detail_lane(bus, type, EB_TO_ENQUEUE, &lane) != EB_STEP_GO) {
        return false;
    }
    const uint32_t word = word_of(post);
    const size_t size = eb_post_size(word);
    const size_t to_the_edge = inbox->size - (size_t)(inbox->read & (inbox->size - 1));
    const size_t waiting =
        end - inbox->read < to_the_edge ? (size_t)(end - inbox->read) : to_the_edge;
    const bool only_world = bus->front.knows_deaths;
    eb_queue_run run = eb_queue_run_begin(bus, lane, size, waiting);
    uint64_t at = inbox->read;
    for (; eb_queue_run_has_room(&run) && word_of(post) == word && post->type == type; at += size) {
        if (post->address != EB_WORLD && (only_world || is_too_late(inbox, post, at))) {
            break;
        }
        eb_queue_run_add(&run, post->address, (const char *)post + EB_POST_HEADER);
        post = (const eb_post_header *)(const void *)((const char *)post + size);
    }
    eb_queue_run_end(bus, &run);
    const bool moved = at != inbox->read;
    inbox->read = at;
    return moved;
}

// Moves a post to the queue, or drops it if it never can be. After EB_ERR_MEMORY it still waits.
static eb_status forward(eb_bus *bus, reader *reading, eb_post_header *post) {
    // It is out of the inbox while hooks run, so that none of them can drop it as well.
    reading->moving = post;
    finish(post, NULL);
    // A hook may forget the type, which takes the hooks out of the bus's descriptor.
    void (*const hook)(void *event) = post->type->drop;
    const bool moves = post->type->move != NULL;
    const eb_status status =
        eb_enqueue_as(bus, post->address, post->type, eb_post_event(post), EB_RELOCATE);
    stop_moving(reading);
    if (status == EB_OK) {
        finish(post, moves ? hook : NULL);
    } else if (status != EB_ERR_MEMORY) {
        eb_count_dropped(bus, status != EB_DEAD); // One for a dead entity has been counted.
        finish(post, hook);
    }
    return status;
}

// Hands what has been read back to the producers.
static void free_read(eb_inbox *inbox) {
    const uint64_t freed = atomic_load_explicit(&inbox->freed, memory_order_relaxed);
    const size_t length = (size_t)(inbox->read - freed);
    const size_t left = inbox->size - (size_t)(freed & (inbox->size - 1));
    if (length != 0 && !inbox->single) {
        memset((void *)eb_post_at(inbox, freed), 0, length < left ? length : left);
        memset(inbox->bytes, 0, length < left ? 0 : length - left);
    }
    if (length != 0) {
        atomic_store_explicit(&inbox->freed, inbox->read, memory_order_release);
    }
    eb_cutoffs_pass(&inbox->cutoffs, inbox->read);
}

static eb_status move_posts(eb_bus *bus, reader *reading, eb_inbox *inbox) {
    eb_status first = EB_OK;
    for (const uint64_t end = claimed(inbox); inbox->read != end;) {
        eb_post_header *post = eb_post_at(inbox, inbox->read);
        const uint32_t word = word_of(post);
        if ((word & EB_POST_READY) == 0) {
            break;
        }
        if (is_waiting(word) && move_run(bus, inbox, end)) {
            continue;
        }
        if (is_waiting(word) && is_too_late(inbox, post, inbox->read)) {
            drop(bus, post);
        } else if (is_waiting(word)) {
            const eb_status status = forward(bus, reading, post);
            first = eb_first_error(first, status);
            if (status == EB_ERR_MEMORY) {
                break;
            }
        }
        inbox->read += eb_post_size(word);
    }
    return first;
}

static void log_refusals(eb_bus *bus, eb_inbox *inbox) {
    static const struct {
        eb_status status;
        const char *text;
    } causes[EB_POST_CAUSES] = {
        [EB_POST_FULL] = {EB_ERR_FULL, "the inbox was full"},
        [EB_POST_TOO_LARGE] = {EB_ERR_LIMIT, "the event is larger than half the inbox"},
        [EB_POST_INVALID] = {EB_ERR_ARGUMENT, "the type, the event or the address was not valid"},
        [EB_POST_NOT_COPIED] = {EB_ERR_MEMORY, "the copy hook failed"},
        [EB_POST_OTHER_THREAD] = {EB_ERR_BUSY, "another thread has this single inbox, and has not "
                                               "called eb_inbox_hand_over()"},
    };
    for (size_t cause = 0; cause < EB_POST_CAUSES; cause++) {
        eb_refusals *refusals = &inbox->refusals[cause];
        if (atomic_load(&refusals->count) == 0) {
            continue;
        }
        const unsigned long count = atomic_exchange(&refusals->count, 0);
        const bool sampled = atomic_load(&refusals->sample) == EB_SAMPLE_READY;
        eb_log(bus, causes[cause].status, sampled ? refusals->name : NULL,
               sampled ? refusals->address : EB_WORLD, "%lu %s refused: %s", count,
               count == 1 ? "post was" : "posts were", causes[cause].text);
        if (sampled) {
            atomic_store(&refusals->sample, EB_SAMPLE_EMPTY);
        }
    }
}

// Drains every inbox, or only the destroyed ones, and frees those of them that are now empty.
static eb_status drain(inboxes *self, bool all) {
    eb_flight *reading = self != NULL && self->readers == 0 ? begin_reading(self) : NULL;
    if (reading == NULL) {
        return EB_OK;
    }
    eb_status status = EB_OK;
    for (eb_inbox **link = &self->first; *link != NULL;) {
        eb_inbox *inbox = *link;
        if (all || inbox->destroyed) {
            // An exchange, so that this drain sees every post that found the flag still set.
            if (inbox->wake != NULL) {
                atomic_exchange(&inbox->woken, false);
            }
            status = eb_first_error(
                status, move_posts(self->bus, EB_CONTAINER(reading, reader, flight), inbox));
            if (self->readers == 1) {
                free_read(inbox);
                self->drains++;
            }
            log_refusals(self->bus, inbox);
        }
        if (self->readers == 1 && inbox->destroyed && inbox->read == claimed(inbox)) {
            *link = inbox->next;
            free_inbox(self->bus, inbox);
            self->drains++;
        } else {
            link = &inbox->next;
        }
    }
    end_reading(self->bus, reading);
    return status;
}

eb_status eb_drain_inboxes(eb_bus *bus) {
    const eb_status usable = eb_check_bus(bus);
    return usable == EB_OK ? drain(eb_attached(bus, &layer), true) : usable;
}

void eb_inbox_destroy(eb_inbox *inbox) {
    if (inbox != NULL) {
        inbox->destroyed = true;
        if (eb_check_bus(inbox->bus) == EB_OK) {
            drain(eb_attached(inbox->bus, &layer), false);
        }
    }
}

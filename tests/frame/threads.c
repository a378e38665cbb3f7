// Inboxes with real producers. cmocka asserts on the main thread only.
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier,cert-dcl*)

#include "support/fixture.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { PRODUCERS = 4 };

// Neither is used before the producers start, so they race for its first use.
EB_EVENT(Counted, "test.Counted", (int, sequence));
EB_EVENT(Spelled, "test.Spelled", (int, sequence), (const char *, digits));

typedef struct producer {
    pthread_t thread;
    eb_inbox *inbox;
    eb_address address;
    int count;
    int next; // What the bus's thread expects to hear.
    int faults;
    atomic_int accepted;
} producer;

static producer producers[PRODUCERS];
static pthread_t main_thread;
static atomic_bool was_full;

static eb_status post(const producer *self, int sequence) {
    if (sequence % 8 != 0) {
        return eb_post(self->inbox, self->address, Counted, sequence);
    }
    char digits[64];
    snprintf(digits, sizeof digits, "%0*d", sequence % 50, sequence);
    return eb_post(self->inbox, self->address, Spelled, sequence, digits);
}

static void *produce(void *argument) {
    producer *self = argument;
    for (int sequence = 0; sequence < self->count; sequence++) {
        eb_status status = EB_OK;
        while ((status = post(self, sequence)) == EB_ERR_FULL) {
            atomic_store_explicit(&was_full, true, memory_order_relaxed);
            sched_yield();
        }
        self->faults += status != EB_OK;
        atomic_store_explicit(&self->accepted, sequence + 1, memory_order_release);
    }
    return NULL;
}

// Without an inbox to share, each producer gets a single one.
static void start_on(eb_bus *bus, eb_inbox *inbox, int each) {
    main_thread = pthread_self();
    for (size_t i = 0; i < PRODUCERS; i++) {
        producers[i] =
            (producer){.inbox = inbox != NULL ? inbox : eb_inbox_create_single(bus, 1 << 12),
                       .address = i + 1,
                       .count = each};
        assert_int_equal(pthread_create(&producers[i].thread, NULL, produce, &producers[i]), 0);
    }
}

static void start(eb_inbox *inbox, int each) {
    start_on(NULL, inbox, each);
}

static void join(void) {
    for (size_t i = 0; i < PRODUCERS; i++) {
        assert_int_equal(pthread_join(producers[i].thread, NULL), 0);
        assert_int_equal(producers[i].faults, 0);
    }
}

typedef struct listener {
    int heard;
    bool allows_gaps;
} listener;

// Both types begin with their sequence number.
static void hear(void *event, eb_context *ctx) {
    listener *self = ctx->user;
    producer *from = &producers[ctx->address - 1];
    const int sequence = *(const int *)event;
    assert_true(pthread_equal(pthread_self(), main_thread));
    assert_in_range(sequence, from->next, self->allows_gaps ? from->count : from->next);
    if (sequence % 8 == 0) {
        assert_int_equal(strtol(((Spelled *)event)->digits, NULL, 10), sequence);
    }
    from->next = sequence + 1;
    self->heard++;
}

static void listen_to(eb_bus *bus, listener *self) {
    eb_observe_name(bus, EB_ANY, "test.Counted", hear, &(eb_observer_options){.user = self});
    eb_observe_name(bus, EB_ANY, "test.Spelled", hear, &(eb_observer_options){.user = self});
}

static void a_million_posts_arrive_once_each_in_their_producers_order(void **state) {
    fixture *host = *state;
    listener ear = {0};
    listen_to(host->bus, &ear);
    start(eb_inbox_create(host->bus, 1 << 16), 1000000 / PRODUCERS);
    // Nothing drains at first, so the inbox is sure to fill.
    while (!atomic_load(&was_full)) {
        sched_yield();
    }
    while (ear.heard < 1000000) {
        assert_int_equal(eb_update(host->bus, 0), EB_OK);
        sched_yield();
    }
    join();
    eb_update(host->bus, 0);
    assert_int_equal(ear.heard, 1000000);
    assert_logged(host, "the inbox was full");
}

static void a_despawn_or_a_clear_covers_what_was_accepted_before_it(void **state) {
    enum { EACH = 20000 };
    fixture *host = *state;
    listener ear = {.allows_gaps = true};
    listen_to(host->bus, &ear);
    start(eb_inbox_create(host->bus, 1 << 14), EACH);
    for (size_t round = 0; ear.heard + eb_bus_stats(host->bus).dropped < (size_t)PRODUCERS * EACH;
         round++) {
        producer *victim = &producers[round % PRODUCERS];
        const int accepted = atomic_load(&victim->accepted);
        victim->next = accepted > victim->next ? accepted : victim->next;
        if (round % 7 == 0) {
            eb_clear_entities(host->bus);
        } else {
            eb_despawn(host->bus, victim->address);
        }
        eb_drop_owned(host->bus, 99);
        eb_update(host->bus, 0);
        sched_yield();
    }
    join();
    eb_update(host->bus, 0);
    assert_int_equal(ear.heard + eb_bus_stats(host->bus).dropped, PRODUCERS * EACH);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t bell = PTHREAD_COND_INITIALIZER;

static void wake(void *rung) {
    pthread_mutex_lock(&lock);
    *(bool *)rung = true;
    pthread_cond_signal(&bell);
    pthread_mutex_unlock(&lock);
}

// A lost wake-up hangs this test.
static void a_host_that_sleeps_is_woken_for_every_post(void **state) {
    enum { EACH = 20000 };
    fixture *host = *state;
    listener ear = {0};
    bool rung = false;
    eb_inbox *inbox = eb_inbox_create(host->bus, 1 << 12);
    eb_inbox_set_wake(inbox, wake, &rung);
    listen_to(host->bus, &ear);
    start(inbox, EACH);
    while (ear.heard < PRODUCERS * EACH) {
        pthread_mutex_lock(&lock);
        while (!rung) {
            pthread_cond_wait(&bell, &lock);
        }
        rung = false;
        pthread_mutex_unlock(&lock);
        eb_update(host->bus, 0);
    }
    join();
}

EB_EVENT(Private, "test.Private", (int, amount, 1));

static void add(Private *event, eb_context *ctx) {
    *(int *)ctx->user += event->amount;
}

static void *run_own_bus(void *sum) {
    eb_bus *bus = eb_bus_create(NULL);
    eb_observe(bus, 1, Private, add, .user = sum);
    for (int i = 0; i < 1000; i++) {
        eb_emit(bus, 1, Private);
        eb_enqueue_after(bus, 0, 1, Private);
        eb_despawn(bus, 2);
        eb_update(bus, 1);
    }
    eb_bus_destroy(bus);
    return NULL;
}

static void each_thread_may_have_a_bus_of_its_own(void **state) {
    (void)state;
    pthread_t threads[PRODUCERS];
    int sums[PRODUCERS] = {0};
    for (size_t i = 0; i < PRODUCERS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, run_own_bus, &sums[i]), 0);
    }
    for (size_t i = 0; i < PRODUCERS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_int_equal(sums[i], 2000);
    }
}

static void single_inboxes_lose_nothing_while_the_bus_reads_them(void **state) {
    enum { EACH = 30000 };
    fixture *host = *state;
    listener ear = {0};
    listen_to(host->bus, &ear);
    start_on(host->bus, NULL, EACH);
    while (ear.heard < PRODUCERS * EACH) {
        eb_drop_owned(host->bus, 99);
        eb_update(host->bus, 0);
        sched_yield();
    }
    join();
    assert_int_equal(ear.heard, PRODUCERS * EACH);
}

static void *post_and_hand_over(void *argument) {
    producer *self = argument;
    self->faults = eb_post(self->inbox, 1, Counted, self->count);
    eb_inbox_hand_over(self->inbox);
    return NULL;
}

static eb_status post_from_a_thread(eb_inbox *inbox, int sequence) {
    producer other = {.inbox = inbox, .count = sequence};
    assert_int_equal(pthread_create(&other.thread, NULL, post_and_hand_over, &other), 0);
    assert_int_equal(pthread_join(other.thread, NULL), 0);
    return (eb_status)other.faults;
}

static void a_single_inbox_refuses_a_second_thread_until_it_is_handed_over(void **state) {
    fixture *host = *state;
    eb_inbox *inbox = eb_inbox_create_single(host->bus, 1024);
    assert_int_equal(eb_post(inbox, 1, Counted, 1), EB_OK);
    assert_int_equal(post_from_a_thread(inbox, 2), EB_ERR_BUSY);
    assert_int_equal(post_from_a_thread(inbox, 2), EB_ERR_BUSY);
    eb_inbox_hand_over(inbox);
    assert_int_equal(post_from_a_thread(inbox, 2), EB_OK);
    assert_int_equal(eb_post(inbox, 1, Counted, 3), EB_OK);
    eb_drain_inboxes(host->bus);
    assert_int_equal(eb_bus_stats(host->bus).queued, 3);
    assert_logged(host, "eb_inbox_hand_over");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_million_posts_arrive_once_each_in_their_producers_order),
        fixture_test(a_despawn_or_a_clear_covers_what_was_accepted_before_it),
        fixture_test(a_host_that_sleeps_is_woken_for_every_post),
        fixture_test(single_inboxes_lose_nothing_while_the_bus_reads_them),
        fixture_test(a_single_inbox_refuses_a_second_thread_until_it_is_handed_over),
        cmocka_unit_test(each_thread_may_have_a_bus_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

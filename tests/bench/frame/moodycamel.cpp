// moodycamel's ConcurrentQueue, with a token for each thread and a bulk dequeue.
#include "sides.h"

#include <concurrentqueue/concurrentqueue.h>

#include <array>
#include <vector>

namespace {

struct Hit {
    uint32_t amount;
    uint32_t kind;
    uint64_t source;
};

struct Post {
    uint64_t address;
    uint32_t type;
    Hit hit;
};

void on_hit(Hit &hit) {
    sum += hit.amount;
}

struct Mailbox {
    moodycamel::ConcurrentQueue<Post> queue{BACKLOG};
    std::vector<moodycamel::ProducerToken> producers;
    std::vector<void (*)(Hit &)> observers{on_hit}; // By type.
    alignas(64) moodycamel::ConsumerToken consumer{queue};
};

void post(void *state, size_t producer, uint64_t first, uint64_t end) {
    Mailbox &self = *static_cast<Mailbox *>(state);
    const moodycamel::ProducerToken &token = self.producers[producer];
    for (uint64_t i = first; i < end; i++) {
        self.queue.enqueue(token, Post{0, 0, {1, 1, i}});
    }
}

void deliver(void *state) {
    Mailbox &self = *static_cast<Mailbox *>(state);
    std::array<Post, 512> posts;
    size_t count = 0;
    do {
        count = self.queue.try_dequeue_bulk(self.consumer, posts.data(), posts.size());
        for (size_t i = 0; i < count; i++) {
            self.observers[posts[i].type](posts[i].hit);
        }
    } while (count == posts.size());
}

} // namespace

bench_result moodycamel_posts(size_t producers, uint64_t /*seed*/) {
    Mailbox self;
    for (size_t i = 0; i < producers; i++) {
        self.producers.emplace_back(self.queue);
    }
    const channel way{&self, post, deliver};
    return time_posts(&way, producers);
}

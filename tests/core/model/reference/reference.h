// The contract, written as plainly as it can be: arrays, scans and recursion.
#ifndef MODEL_REFERENCE_REFERENCE_H
#define MODEL_REFERENCE_REFERENCE_H

#include "../world.h"

enum { MOST_EVENTS = 1 << 18 };

// An observer, a timer, a watcher or a retained event.
typedef struct thing {
    model_op made;
    bool live;
    bool off;    // Muted or paused.
    bool held;   // A watcher's last answer.
    int running; // Calls that its destroy hook must wait for.
    // A timer's firings are `first` and then each period after it has run for that long.
    double elapsed;
    double first;
    int round;  // The next to be queued.
    int rounds; // Zero for no end.
    int queued;
} thing;

typedef struct event {
    model_type type;
    eb_address address;
    int value;
    thing *timer;
    bool latest;
    bool dropped;
    double late; // Since its timer fell due.
} event;

typedef struct stream {
    event events[MOST_EVENTS];
    int head;
    int end;
} stream;

typedef struct reader {
    bool made;
    int connection; // Zero while it collects nothing.
    uint32_t sum;
} reader;

extern model_setup setup;
extern thing things[MODEL_STEPS];
extern int thing_count;
extern stream queue;
extern stream inbox;
extern reader readers[TYPE_COUNT][MODEL_READERS];
extern int running_fiber;

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is the name of a variable.
#define FOR_LIVE(each)                                                                             \
    for (thing *each = things, *each##_end = things + thing_count; each != each##_end; each++)     \
        if (each->live)

#define FOR_WAITING(each, from)                                                                    \
    for (event *each = (from).events + (from).head; each != (from).events + (from).end; each++)    \
        if (!each->dropped)
// NOLINTEND(bugprone-macro-parentheses)

// things.c: finding and removing.
bool is_mortal(eb_address address);
bool is_at(const thing *self, model_verb verb, model_type type, eb_address address);
thing *find(int serial, model_verb verb);
thing *find_at(model_verb verb, model_type type, eb_address address);
bool has_anything(eb_address address);
void leave(thing *self);
void withdraw(thing *timer);
bool remove_thing(thing *self);
int remove_all(const model_op *op);

// deliveries.c: deliveries and despawns.
void deliveries_open(void);
bool is_dead(eb_address address);
bool is_being_delivered(model_type type);
eb_status deliver(model_type type, const eb_address *path, int hops, int *value);
eb_status emit(model_type type, eb_address address, int value);
void deliver_queued(event queued);
void catch_up(thing *observer);
eb_status spawn(eb_address address);
eb_status despawn(eb_address address);

// frame.c: the queue, timers, watchers and saves.
void frame_open(void);
void enqueue(stream *to, event added);
void dispatch(int budget);
void drain(void);
void advance(double seconds);
void poll_watchers(void);
void start_timer(thing *timer, double seconds);
double time_left(const thing *timer);
void set_scale(unsigned clock, double scale);
void save(void);
eb_status load(void);

#endif

// The parts of the player that has a real bus.
#ifndef MODEL_PLAYER_H
#define MODEL_PLAYER_H

#include "world.h"

enum { LONGEST_TEXT = 200 };

// The types differ in how the bus stores them. `text` is `length` characters long.
EB_EVENT(Plain, "model.Plain", (int, value));
EB_EVENT(Text, "model.Text", (int, value), (int, length), (const char *, text));

typedef struct Aligned {
    _Alignas(64) int value;
} Aligned;
EB_ADOPT(Aligned, "model.Aligned", (int, value));

// Room for MODEL_CROWD events of any type.
typedef struct instances {
    _Alignas(Aligned) unsigned char bytes[MODEL_CROWD * sizeof(Aligned)];
} instances;

// What an operation has registered. It is the `user` of its callbacks.
typedef struct registration {
    model_op made;
    eb_observer observer;
    eb_timer timer;
    eb_watcher watcher;
} registration;

extern registration registrations[MODEL_STEPS];

// events.c: the types, their hooks and their observers.
const eb_type *type_for(model_type type);
eb_callback callback_for(model_type type, model_flavour flavour);
void make_events(const model_op *op, instances *events);
int value_of(model_type type, const void *event);
void declare_types(eb_bus *bus);
extern int owned_copies;

// host.c: the bus with the host's hooks, and what must hold of it after each step.
extern fixture host;
void host_open(model_setup setup);
void host_toggle_tracer(void);
void host_check_nothing_left(eb_address address);

#endif

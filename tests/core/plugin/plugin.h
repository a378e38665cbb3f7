// What a host and its plugin both include. Each gets its own copy of every descriptor and hook.
#ifndef PLUGIN_PLUGIN_H
#define PLUGIN_PLUGIN_H

#include <eventbus/eventbus.h>
#include <eventbus/retained.h>

EB_EVENT(Greeting, "shared.Greeting", (const char *, text, "hello"));

typedef struct Token {
    int *drops;
} Token;

static inline void drop_token(void *event) {
    ++*((Token *)event)->drops;
}

EB_ADOPT_OWNING(Token, NULL, drop_token, "shared.Token");

// Its hooks count the copies that are alive.
typedef struct Letter {
    int *copies;
} Letter;

static inline bool copy_letter(void *to, const void *from) {
    *(Letter *)to = *(const Letter *)from;
    ++*((Letter *)to)->copies;
    return true;
}

static inline void drop_letter(void *event) {
    --*((Letter *)event)->copies;
}

EB_ADOPT_OWNING(Letter, copy_letter, drop_letter, "shared.Letter", (int *, copies));

// Leaves a letter for EB_WORLD in each place where events wait, and gives how many are to arrive.
static inline int send_letters(eb_bus *bus, eb_inbox *inbox, const Letter *letter) {
    eb_enqueue_value(bus, EB_WORLD, Letter, letter);
    eb_enqueue_many(bus, NULL, 1, Letter, letter);
    eb_enqueue_value_after(bus, 1, EB_WORLD, Letter, letter);
    eb_enqueue_value_after(bus, 0.5, EB_WORLD, Letter, letter, .count = 2);
    eb_post_value(inbox, EB_WORLD, Letter, letter);
    eb_enqueue_latest(bus, 2, Letter, letter->copies);
    eb_retain(bus, 2, Letter, letter->copies);
    return 6;
}

enum { PLUGIN_OWNER = 1000 };

typedef struct plugin_api {
    // Observes, and leaves events of its own type and of the shared ones in every place they wait.
    void (*start)(eb_bus *bus, eb_inbox *inbox, int *drops);
    // Emits its own type, "plugin.Secret", which it answers with a greeting at address 1.
    eb_status (*whisper)(eb_bus *bus);
    const eb_type *letter;
    int (*send_letters)(eb_bus *bus, eb_inbox *inbox, const Letter *letter);
    eb_status (*unload)(eb_bus *bus);
} plugin_api;

#endif

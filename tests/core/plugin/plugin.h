// What a host and its plugin both include. Each gets its own copy of every descriptor and hook.
#ifndef PLUGIN_PLUGIN_H
#define PLUGIN_PLUGIN_H

#include <eventbus/eventbus.h>

EB_EVENT(Greeting, "shared.Greeting", (const char *, text, "hello"));

typedef struct Token {
    int *drops;
} Token;

static inline void drop_token(void *event) {
    ++*((Token *)event)->drops;
}

EB_ADOPT_OWNING(Token, NULL, drop_token, "shared.Token");

enum { PLUGIN_OWNER = 1000 };

typedef struct plugin_api {
    // Observes, and leaves events of its own type and of the shared ones in every place they wait.
    void (*start)(eb_bus *bus, eb_inbox *inbox, int *drops);
    // Emits its own type, "plugin.Secret", which it answers with a greeting at address 1.
    eb_status (*whisper)(eb_bus *bus);
} plugin_api;

#endif

// Fibers on Windows' own. Each has a stack to itself, crowded or not.
#include "coroutine.h"

#include <stdlib.h>
#include <windows.h>

struct coroutine {
    void *fiber;
    void (*body)(void *argument);
    void *argument;
    bool ended;
};

static void *main_fiber;

static void WINAPI enter(void *argument) {
    coroutine *self = argument;
    self->body(self->argument);
    self->ended = true;
    coroutine_yield();
}

coroutine *coroutine_create(void (*body)(void *argument), void *argument, bool crowded) {
    (void)crowded;
    main_fiber = main_fiber != NULL ? main_fiber : ConvertThreadToFiber(NULL);
    coroutine *self = malloc(sizeof *self);
    void *fiber = CreateFiber(0, enter, self);
    if (main_fiber == NULL || self == NULL || fiber == NULL) {
        abort();
    }
    *self = (coroutine){fiber, body, argument, false};
    return self;
}

bool coroutine_resume(coroutine *self) {
    SwitchToFiber(self->fiber);
    return self->ended;
}

void coroutine_yield(void) {
    SwitchToFiber(main_fiber);
}

void coroutine_destroy(coroutine *self) {
    DeleteFiber(self->fiber);
    free(self);
}

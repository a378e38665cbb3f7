// Fibers. An assertion that fails jumps to the main stack, so a fiber makes none.
#ifndef SUPPORT_COROUTINE_H
#define SUPPORT_COROUTINE_H

#include <stdbool.h>

// Whether crowded fibers really share a stack, so that there can be very many.
#ifdef _WIN32
#define COROUTINES_CROWD false
#else
#define COROUTINES_CROWD true
#endif

typedef struct coroutine coroutine;

// Makes a fiber that has not run yet. Fibers that are `crowded` take turns on one stack, and keep
// only the part in use while they wait, so nothing may point into their frames.
coroutine *coroutine_create(void (*body)(void *argument), void *argument, bool crowded);

// From the main stack: runs the fiber until it yields or ends, and says whether it ended.
bool coroutine_resume(coroutine *self);

// From a fiber: goes back to the main stack.
void coroutine_yield(void);

// Frees a fiber and its stack, whether or not it has ended.
void coroutine_destroy(coroutine *self);

#endif

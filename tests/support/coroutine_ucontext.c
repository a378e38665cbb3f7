// Fibers on ucontext, with the annotations that let ASan follow them.
#include "coroutine.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#ifdef COROUTINE_ASAN
#include <sanitizer/asan_interface.h>
#define START_SWITCH __sanitizer_start_switch_fiber
#define FINISH_SWITCH __sanitizer_finish_switch_fiber
#define UNPOISON __asan_unpoison_memory_region
#else
#define START_SWITCH(fake_stack, bottom, size) ((void)(fake_stack))
#define FINISH_SWITCH(fake_stack, bottom, size) ((void)(fake_stack), (void)(bottom), (void)(size))
#define UNPOISON(memory, size) ((void)0)
#endif

enum { STACK_SIZE = 256 * 1024 };

struct coroutine {
    ucontext_t context;
    void (*body)(void *argument);
    void *argument;
    unsigned char *stack;
    unsigned char *saved; // While a crowded fiber waits, the top `used` bytes of the stack.
    size_t used;
    bool ended;
};

static _Alignas(64) unsigned char crowded_stack[STACK_SIZE];
static ucontext_t main_context;
static const void *main_bottom;
static size_t main_size;
static coroutine *running;

static void *must(void *memory) {
    if (memory == NULL) {
        abort();
    }
    return memory;
}

static void enter(void) {
    FINISH_SWITCH(NULL, &main_bottom, &main_size);
    running->body(running->argument);
    running->ended = true;
    START_SWITCH(NULL, main_bottom, main_size);
    setcontext(&main_context);
}

static void prepare(coroutine *self) {
    getcontext(&self->context);
    self->context.uc_stack = (stack_t){.ss_sp = self->stack, .ss_size = STACK_SIZE};
    makecontext(&self->context, enter, 0);
    // ASan wipes the red zones of whatever stack this names, at every switch.
    self->context.uc_stack = (stack_t){0};
}

coroutine *coroutine_create(void (*body)(void *argument), void *argument, bool crowded) {
    coroutine *self = must(calloc(1, sizeof *self));
    self->body = body;
    self->argument = argument;
    self->stack = crowded ? crowded_stack : must(malloc(STACK_SIZE));
    return self;
}

bool coroutine_resume(coroutine *self) {
    unsigned char *top = self->stack + STACK_SIZE;
    if (self->used == 0) {
        prepare(self);
    } else if (self->saved != NULL) {
        memcpy(top - self->used, self->saved, self->used);
        free(self->saved);
        self->saved = NULL;
    }
    void *fake_stack = NULL;
    running = self;
    START_SWITCH(&fake_stack, self->stack, STACK_SIZE);
    swapcontext(&main_context, &self->context);
    FINISH_SWITCH(fake_stack, NULL, NULL);
    if (self->stack == crowded_stack) {
        UNPOISON(top - self->used, self->used);
        if (!self->ended) {
            self->saved = memcpy(must(malloc(self->used)), top - self->used, self->used);
        }
    }
    return self->ended;
}

// An address below all of the caller's frame.
__attribute__((noinline)) static uintptr_t stack_pointer(void) {
    return (uintptr_t)__builtin_frame_address(0) - 128;
}

void coroutine_yield(void) {
    void *fake_stack = NULL;
    running->used = (uintptr_t)(running->stack + STACK_SIZE) - stack_pointer();
    START_SWITCH(&fake_stack, main_bottom, main_size);
    swapcontext(&running->context, &main_context);
    FINISH_SWITCH(fake_stack, &main_bottom, &main_size);
}

void coroutine_destroy(coroutine *self) {
    if (self->stack != crowded_stack) {
        free(self->stack);
    }
    free(self->saved);
    free(self);
}

#define _DEFAULT_SOURCE 1 // NOLINT(bugprone-reserved-identifier,cert-dcl*): for MAP_ANONYMOUS.
#include "pages.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HEAP_BYTES = 1 << 27 };

static struct {
    unsigned char *start;
    size_t used;
    size_t page;
    volatile sig_atomic_t touched;
    struct sigaction usual[2];
} heap;

static void *allocate(void *context, size_t size, size_t alignment) {
    (void)context;
    const size_t at = (heap.used + alignment - 1) & ~(alignment - 1);
    heap.used = at + size;
    return heap.used <= HEAP_BYTES ? heap.start + at : NULL;
}

static void release(void *context, void *memory, size_t size, size_t alignment) {
    (void)context, (void)memory, (void)size, (void)alignment;
}

eb_bus *open_bus_for(eb_bus_desc host) {
    heap.page = (size_t)sysconf(_SC_PAGESIZE);
    heap.used = 0;
    heap.start = mmap(NULL, HEAP_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(heap.start != MAP_FAILED);
    host.allocator = (eb_allocator){allocate, release, NULL};
    return eb_bus_create(&host);
}

eb_bus *open_bus(void) {
    return open_bus_for((eb_bus_desc){0});
}

void close_bus(eb_bus *bus) {
    assert_ok(eb_bus_destroy(bus));
    munmap(heap.start, HEAP_BYTES);
}

static void open_page(int number, siginfo_t *info, void *context) {
    (void)context;
    const size_t at = (uintptr_t)info->si_addr - (uintptr_t)heap.start;
    if (at >= HEAP_BYTES) {
        sigaction(number, &heap.usual[number == SIGBUS], NULL); // It is a real crash.
        return;
    }
    mprotect(heap.start + at - at % heap.page, heap.page, PROT_READ | PROT_WRITE);
    heap.touched++;
}

void begin_counting(void) {
    const struct sigaction action = {.sa_sigaction = open_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &heap.usual[0]);
    sigaction(SIGBUS, &action, &heap.usual[1]);
    heap.touched = 0;
    mprotect(heap.start, HEAP_BYTES, PROT_NONE);
}

int pages_touched(void) {
    mprotect(heap.start, HEAP_BYTES, PROT_READ | PROT_WRITE);
    sigaction(SIGSEGV, &heap.usual[0], NULL);
    sigaction(SIGBUS, &heap.usual[1], NULL);
    return heap.touched;
}

#include "core/bus.h"

#include <stdlib.h>
#ifdef _WIN32
#include <malloc.h>
#endif

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define EB_ADDRESS_SANITIZER
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(EB_ADDRESS_SANITIZER)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)(memory), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)(memory), (void)(size))
#endif

enum { SMALLEST_BLOCK = 32, SMALLEST_CRUMB = 16, LOAF = 4096 };
#define LARGEST_BLOCK (SIZE_MAX / 4 < UINT32_MAX ? SIZE_MAX / 4 + 1 : (size_t)UINT32_MAX + 1)

enum { SMALL_BLOCK = 512, MANY_SMALL_BYTES = 1 << 16 };

typedef struct eb_slab {
    struct eb_slab *next;
    size_t size; // With this header.
    size_t used;
} eb_slab;

static void *libc_allocate(void *context, size_t size, size_t alignment) {
    (void)context;
#ifdef _WIN32
    return _aligned_malloc(size, alignment);
#else
    // macOS refuses an alignment below a pointer's, and C11 wants a size that is a multiple.
    alignment = alignment < sizeof(void *) ? sizeof(void *) : alignment;
    return size <= PTRDIFF_MAX ? aligned_alloc(alignment, eb_align_up(size, alignment)) : NULL;
#endif
}

static void libc_release(void *context, void *memory, size_t size, size_t alignment) {
    (void)context, (void)size, (void)alignment;
#ifdef _WIN32
    _aligned_free(memory);
#else
    free(memory);
#endif
}

eb_allocator eb_libc_allocator(void) {
    return (eb_allocator){libc_allocate, libc_release, NULL};
}

void eb_poison(void *memory, size_t size) {
    ASAN_POISON_MEMORY_REGION(memory, size);
}

void eb_unpoison(void *memory, size_t size) {
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
}

void *eb_allocate(eb_bus *bus, size_t size, size_t alignment) {
    if (bus == NULL || size == 0 || !eb_is_alignment(alignment)) {
        return NULL;
    }
    void *memory = bus->desc.allocator.allocate(bus->desc.allocator.context, size, alignment);
    bus->memory.bytes += memory != NULL ? size : 0;
    return memory;
}

void eb_release(eb_bus *bus, void *memory, size_t size, size_t alignment) {
    if (bus != NULL && memory != NULL) {
        bus->memory.bytes -= size;
        bus->desc.allocator.release(bus->desc.allocator.context, memory, size, alignment);
    }
}

void *eb_allocate_zeroed(eb_bus *bus, size_t size, size_t alignment) {
    void *memory = eb_allocate(bus, size, alignment);
    return memory != NULL ? memset(memory, 0, size) : NULL;
}

static size_t order_of(size_t size) {
    size_t order = 0;
    for (size_t rest = (size - (size != 0)) / SMALLEST_BLOCK; rest != 0; rest >>= 1) {
        order++;
    }
    return order;
}

static size_t size_of(size_t order) {
    return (size_t)SMALLEST_BLOCK << order;
}

static size_t alignment_of(size_t order) {
    return order == 0 ? SMALLEST_BLOCK : EB_MAX_ALIGNMENT;
}

size_t eb_block_size(size_t size) {
    return size_of(order_of(size));
}

static bool add_slab(eb_bus *bus, size_t bytes) {
    const size_t size = eb_align_up(bytes, EB_MAX_ALIGNMENT) + EB_MAX_ALIGNMENT;
    eb_slab *slab = size > bytes ? eb_allocate(bus, size, EB_MAX_ALIGNMENT) : NULL;
    if (slab != NULL) {
        *slab = (eb_slab){bus->memory.slabs, size, EB_MAX_ALIGNMENT};
        bus->memory.slabs = slab;
    }
    return slab != NULL;
}

// A block from a slab that has room for it, or NULL.
static void *cut_block(eb_bus *bus, size_t order) {
    for (eb_slab *slab = bus->memory.slabs; slab != NULL; slab = slab->next) {
        const size_t start = eb_align_up(slab->used, alignment_of(order));
        if (size_of(order) <= slab->size - start) {
            slab->used = start + size_of(order);
            return (char *)slab + start;
        }
    }
    return NULL;
}

// An allocator may waste more on aligning a small block than the block holds. So once a bus has
// many, they come from slabs, each an eighth of all before it.
EB_COLD static void *new_block(eb_bus *bus, size_t order) {
    void *block = cut_block(bus, order);
    if (size_of(order) <= SMALL_BLOCK) {
        bus->memory.small += size_of(order);
        if (block == NULL && bus->memory.small > MANY_SMALL_BYTES) {
            return add_slab(bus, bus->memory.small / 8) ? cut_block(bus, order) : NULL;
        }
    }
    return block != NULL ? block : eb_allocate(bus, size_of(order), alignment_of(order));
}

void *eb_block_take(eb_bus *bus, size_t size) {
    if (EB_UNLIKELY(size > LARGEST_BLOCK)) {
        return NULL;
    }
    const size_t order = order_of(size);
    void **block = (void **)bus->memory.spare[order];
    if (EB_UNLIKELY(block == NULL)) {
        return new_block(bus, order);
    }
    eb_unpoison((void *)block, size_of(order));
    bus->memory.spare[order] = *block;
    return (void *)block;
}

void eb_block_give(eb_bus *bus, void *block, size_t size) {
    if (block != NULL) {
        const size_t order = order_of(size);
        *(void **)block = bus->memory.spare[order];
        bus->memory.spare[order] = block;
        // The link stays visible, or the leak checker could not follow it.
        eb_poison((void **)block + 1, size_of(order) - sizeof(void *));
    }
}

char *eb_text_take(eb_bus *bus, const char *text) {
    const size_t size = strlen(text) + 1;
    char *copy = eb_block_take(bus, size);
    return copy != NULL ? memcpy(copy, text, size) : NULL;
}

void eb_text_give(eb_bus *bus, char *text) {
    if (text != NULL) {
        eb_block_give(bus, text, strlen(text) + 1);
    }
}

bool eb_blocks_reserve(eb_bus *bus, size_t bytes) {
    if (bytes <= bus->memory.reserved) {
        return true;
    }
    if (!add_slab(bus, bytes)) {
        return false;
    }
    bus->memory.reserved = bytes;
    return true;
}

static bool in_a_slab(const eb_bus *bus, const void *block) {
    const eb_slab *slab = bus->memory.slabs;
    while (slab != NULL && (uintptr_t)block - (uintptr_t)slab >= slab->size) {
        slab = slab->next;
    }
    return slab != NULL;
}

// A crumb is a very small block for a binding. It holds what an emit reads, such as a lambda's
// captures, so crumbs are cut from loaves of their own and not spread among the bus's records.
static bool is_crumb(size_t size) {
    return size <= (size_t)SMALLEST_CRUMB * 2;
}

static void give_crumb(eb_bus *bus, void *crumb, size_t order) {
    *(void **)crumb = bus->memory.crumbs[order];
    bus->memory.crumbs[order] = crumb;
    eb_poison((void **)crumb + 1, ((size_t)SMALLEST_CRUMB << order) - sizeof(void *));
}

// The first crumb's place links the loaves.
EB_COLD static bool cut_loaf(eb_bus *bus, size_t order) {
    char *loaf = eb_block_take(bus, LOAF);
    if (loaf == NULL) {
        return false;
    }
    *(void **)(void *)loaf = bus->memory.loaves;
    bus->memory.loaves = loaf;
    const size_t size = (size_t)SMALLEST_CRUMB << order;
    for (size_t at = LOAF - size; at != 0; at -= size) {
        give_crumb(bus, loaf + at, order);
    }
    return true;
}

void *eb_allocate_block(eb_bus *bus, size_t size) {
    if (bus == NULL || !is_crumb(size)) {
        return bus != NULL ? eb_block_take(bus, size) : NULL;
    }
    const size_t order = size > SMALLEST_CRUMB;
    if (bus->memory.crumbs[order] == NULL && !cut_loaf(bus, order)) {
        return NULL;
    }
    void *crumb = bus->memory.crumbs[order];
    eb_unpoison(crumb, (size_t)SMALLEST_CRUMB << order);
    bus->memory.crumbs[order] = *(void **)crumb;
    return crumb;
}

void eb_release_block(eb_bus *bus, void *block, size_t size) {
    if (bus == NULL || block == NULL) {
        return;
    }
    if (is_crumb(size)) {
        give_crumb(bus, block, size > SMALLEST_CRUMB);
    } else {
        eb_block_give(bus, block, size);
    }
}

void eb_blocks_free(eb_bus *bus) {
    while (bus->memory.loaves != NULL) {
        void *loaf = bus->memory.loaves;
        bus->memory.loaves = *(void **)loaf;
        eb_block_give(bus, loaf, LOAF);
    }
    bus->memory.crumbs[0] = bus->memory.crumbs[1] = NULL;
    for (size_t order = 0; order < EB_BLOCK_CLASSES; order++) {
        while (bus->memory.spare[order] != NULL) {
            void *block = eb_block_take(bus, size_of(order));
            if (!in_a_slab(bus, block)) {
                eb_release(bus, block, size_of(order), alignment_of(order));
            }
        }
    }
    while (bus->memory.slabs != NULL) {
        eb_slab *slab = bus->memory.slabs;
        bus->memory.slabs = slab->next;
        eb_release(bus, slab, slab->size, EB_MAX_ALIGNMENT);
    }
}

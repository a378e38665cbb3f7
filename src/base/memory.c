#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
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

enum { SMALLEST_BLOCK = 16, SMALL_BLOCK = 512, MANY_SMALL_BYTES = 1 << 16 };
enum { TINY_BLOCK = 32, TINY_RUN = 127 };
#define LARGEST_BLOCK (SIZE_MAX / 4 < UINT32_MAX ? SIZE_MAX / 4 + 1 : (size_t)UINT32_MAX + 1)

typedef struct eb_slab {
    struct eb_slab *next;
    size_t size; // With this header.
    size_t used;
    size_t cut;   // Bytes in the blocks that were cut from it.
    size_t spare; // How many of those are free. Only a trim counts them.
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

void *eb_memory_take(eb_memory *memory, size_t size, size_t alignment) {
    void *bytes = memory->allocator.allocate(memory->allocator.context, size, alignment);
    memory->bytes += bytes != NULL ? size : 0;
    return bytes;
}

void eb_memory_give(eb_memory *memory, void *bytes, size_t size, size_t alignment) {
    if (bytes != NULL) {
        memory->bytes -= size;
        memory->allocator.release(memory->allocator.context, bytes, size, alignment);
    }
}

void *eb_allocate_zeroed(eb_memory *memory, size_t size, size_t alignment) {
    void *bytes = eb_memory_take(memory, size, alignment);
    return bytes != NULL ? memset(bytes, 0, size) : NULL;
}

static size_t order_of(size_t size) {
    const size_t rest = (size - (size != 0)) / SMALLEST_BLOCK;
#if defined(EB_DETAIL_GNU)
    return 63 - (size_t)__builtin_clzll((unsigned long long)rest << 1 | 1);
#else
    size_t order = 0;
    while (rest >> order != 0) {
        order++;
    }
    return order;
#endif
}

static size_t size_of(size_t order) {
    return (size_t)SMALLEST_BLOCK << order;
}

static size_t alignment_of(size_t order) {
    return size_of(order) < EB_MAX_ALIGNMENT ? size_of(order) : EB_MAX_ALIGNMENT;
}

size_t eb_block_size(size_t size) {
    return size_of(order_of(size));
}

static bool add_slab(eb_memory *memory, size_t bytes) {
    const size_t size = eb_align_up(bytes, EB_MAX_ALIGNMENT) + EB_MAX_ALIGNMENT;
    eb_slab *slab = size > bytes ? eb_memory_take(memory, size, EB_MAX_ALIGNMENT) : NULL;
    if (slab != NULL) {
        *slab = (eb_slab){.next = memory->slabs, .size = size, .used = EB_MAX_ALIGNMENT};
        memory->slabs = slab;
    }
    return slab != NULL;
}

// A block from a slab that has room for it, or NULL.
static void *cut_block(eb_memory *memory, size_t order) {
    for (eb_slab *slab = memory->slabs; slab != NULL; slab = slab->next) {
        const size_t start = eb_align_up(slab->used, alignment_of(order));
        if (size_of(order) <= slab->size - start) {
            slab->used = start + size_of(order);
            slab->cut += size_of(order);
            return (char *)slab + start;
        }
    }
    return NULL;
}

// Tiny blocks, such as a lambda's captures, are read at each delivery. Cut one by one, each would
// lie between the larger blocks that are taken with it, on a cache line of its own.
static void cut_run(eb_memory *memory, size_t order) {
    void *block = NULL;
    for (size_t left = TINY_RUN; left != 0 && (block = cut_block(memory, order)) != NULL; left--) {
        memory->small += size_of(order);
        eb_block_give(memory, block, size_of(order));
    }
}

// An allocator may waste more on aligning a small block than the block holds. So once there are
// many, they come from slabs, each an eighth of all before it. A large block, such as the queue's
// last page, would keep such a slab from a trim, so it comes from one only after a reserve.
EB_COLD static void *new_block(eb_memory *memory, size_t order) {
    const bool small = size_of(order) <= SMALL_BLOCK;
    void *block = small || memory->reserved != 0 ? cut_block(memory, order) : NULL;
    if (small) {
        memory->small += size_of(order);
        if (block == NULL && memory->small > MANY_SMALL_BYTES) {
            return add_slab(memory, memory->small / 8) ? cut_block(memory, order) : NULL;
        }
        if (size_of(order) <= TINY_BLOCK && memory->small > MANY_SMALL_BYTES) {
            cut_run(memory, order);
        }
    }
    return block != NULL ? block : eb_memory_take(memory, size_of(order), alignment_of(order));
}

void *eb_block_take(eb_memory *memory, size_t size) {
    if (EB_UNLIKELY(size > LARGEST_BLOCK)) {
        return NULL;
    }
    const size_t order = order_of(size);
    void **block = (void **)memory->spare[order];
    if (EB_UNLIKELY(block == NULL)) {
        return new_block(memory, order);
    }
    ASAN_UNPOISON_MEMORY_REGION((void *)block, size_of(order));
    memory->spare[order] = *block;
    return (void *)block;
}

void eb_block_give(eb_memory *memory, void *block, size_t size) {
    if (block != NULL) {
        const size_t order = order_of(size);
        *(void **)block = memory->spare[order];
        memory->spare[order] = block;
        // The link stays visible, or the leak checker could not follow it.
        ASAN_POISON_MEMORY_REGION((void **)block + 1, size_of(order) - sizeof(void *));
    }
}

char *eb_text_take(eb_memory *memory, const char *text) {
    const size_t size = strlen(text) + 1;
    char *copy = eb_block_take(memory, size);
    return copy != NULL ? memcpy(copy, text, size) : NULL;
}

void eb_text_give(eb_memory *memory, char *text) {
    if (text != NULL) {
        eb_block_give(memory, text, strlen(text) + 1);
    }
}

bool eb_blocks_reserve(eb_memory *memory, size_t bytes) {
    if (bytes > memory->reserved && add_slab(memory, bytes)) {
        memory->reserved = bytes;
    }
    return bytes <= memory->reserved;
}

static eb_slab *slab_of(const eb_memory *memory, const void *block) {
    eb_slab *slab = memory->slabs;
    while (slab != NULL && (uintptr_t)block - (uintptr_t)slab >= slab->size) {
        slab = slab->next;
    }
    return slab;
}

// Frees the spare blocks of one size, but for those in a slab that is still in use.
static void trim_order(eb_memory *memory, size_t order) {
    for (void **link = &memory->spare[order]; *link != NULL;) {
        void **block = (void **)*link;
        const eb_slab *slab = slab_of(memory, (void *)block);
        if (slab != NULL && slab->spare != slab->cut) {
            link = block;
            continue;
        }
        *link = *block;
        memory->small -= size_of(order) <= SMALL_BLOCK ? size_of(order) : 0;
        ASAN_UNPOISON_MEMORY_REGION((void *)block, size_of(order));
        eb_memory_give(memory, slab == NULL ? (void *)block : NULL, size_of(order),
                       alignment_of(order));
    }
}

void eb_blocks_trim(eb_memory *memory) {
    for (size_t order = 0; order < EB_BLOCK_SIZES; order++) {
        for (void *block = memory->spare[order]; block != NULL; block = *(void **)block) {
            eb_slab *slab = slab_of(memory, block);
            if (slab != NULL) {
                slab->spare += size_of(order);
            }
        }
    }
    for (size_t order = 0; order < EB_BLOCK_SIZES; order++) {
        trim_order(memory, order);
    }
    for (eb_slab **link = &memory->slabs; *link != NULL;) {
        eb_slab *slab = *link;
        if (slab->spare == slab->cut) {
            *link = slab->next;
            eb_memory_give(memory, slab, slab->size, EB_MAX_ALIGNMENT);
        } else {
            slab->spare = 0;
            link = &slab->next;
        }
    }
    memory->reserved = 0;
}

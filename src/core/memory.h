// A bus's memory: its allocator, and the recycler of the blocks that come and go in a frame.
#ifndef EB_CORE_MEMORY_H
#define EB_CORE_MEMORY_H

#include <eventbus/layer.h>

// Keeps a rare path out of its caller, so that the common one needs few registers.
#if defined(__GNUC__)
#define EB_COLD __attribute__((cold, noinline))
#define EB_APART __attribute__((noinline))
#define EB_PREFETCH_TO_WRITE(pointer) __builtin_prefetch(pointer, 1)
#else
#define EB_COLD
#define EB_APART
#define EB_PREFETCH_TO_WRITE(pointer) ((void)(pointer))
#endif

#define EB_LIKELY EB_DETAIL_LIKELY
#define EB_UNLIKELY EB_DETAIL_UNLIKELY

// The struct of which `pointer` is this member.
#define EB_CONTAINER(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer) - offsetof(type, member)))

enum { EB_BLOCK_CLASSES = 32 };

typedef struct eb_memory {
    size_t bytes;
    void *spare[EB_BLOCK_CLASSES]; // Free blocks, a list for each power of two.
    struct eb_slab *slabs;         // Memory that blocks are cut from.
    size_t reserved;               // The largest slab that the host has asked for.
    size_t small;                  // Bytes in small blocks.
    void *crumbs[2];               // Spare ones of each size, for eb_allocate_block().
    void *loaves;                  // The blocks that they were cut from.
} eb_memory;

static inline size_t eb_align_up(size_t size, size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

static inline bool eb_is_alignment(size_t alignment) {
    return alignment != 0 && alignment <= EB_MAX_ALIGNMENT && (alignment & (alignment - 1)) == 0;
}

// Zeroed memory for one object, or NULL. eb_delete() gives it back.
#define eb_new(bus, type) ((type *)eb_allocate_zeroed(bus, sizeof(type), _Alignof(type)))
#define eb_delete(bus, type, object) eb_release(bus, object, sizeof(type), _Alignof(type))
void *eb_allocate_zeroed(eb_bus *bus, size_t size, size_t alignment);

// A recycled block, aligned for any event that fits it, or NULL. The bus keeps what it is given
// back, so a frame that repeats the last one allocates nothing.
void *eb_block_take(eb_bus *bus, size_t size);
void eb_block_give(eb_bus *bus, void *block, size_t size);

// How many bytes the block for `size` really has.
size_t eb_block_size(size_t size);

// A copy of a string in a block, or NULL. Giving back NULL does nothing.
char *eb_text_take(eb_bus *bus, const char *text);
void eb_text_give(eb_bus *bus, char *text);

// Hides memory that is not in use from the address sanitizer, and shows it again.
void eb_poison(void *memory, size_t size);
void eb_unpoison(void *memory, size_t size);

eb_allocator eb_libc_allocator(void);
bool eb_blocks_reserve(eb_bus *bus, size_t bytes);
void eb_blocks_free(eb_bus *bus);

#endif

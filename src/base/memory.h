// An allocator's memory, counted, and a recycler for the blocks that come and go in a frame.
#ifndef EB_BASE_MEMORY_H
#define EB_BASE_MEMORY_H

#include <eventbus/base.h>

// Keeps a rare path out of its caller, so that the common one needs few registers.
#if defined(EB_DETAIL_GNU)
#define EB_COLD __attribute__((cold, noinline))
#define EB_APART __attribute__((noinline))
#define EB_STACK_ADDRESS(local) ((uintptr_t)__builtin_frame_address(0))
#else
#define EB_COLD
#define EB_APART
#define EB_STACK_ADDRESS(local) ((uintptr_t)(local))
#endif

#define EB_LIKELY EB_DETAIL_LIKELY
#define EB_UNLIKELY EB_DETAIL_UNLIKELY

// The struct of which `pointer` is this member.
#define EB_CONTAINER(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer) - offsetof(type, member)))

enum { EB_BLOCK_SIZES = 32 };

typedef struct eb_memory {
    eb_allocator allocator;
    size_t bytes;                // Held from the allocator.
    void *spare[EB_BLOCK_SIZES]; // Free blocks, a list for each power of two.
    struct eb_slab *slabs;       // Memory that blocks are cut from, newest first.
    size_t reserved;             // The largest slab that has been asked for.
    size_t small;                // Bytes in small blocks.
} eb_memory;

static inline size_t eb_align_up(size_t size, size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

static inline bool eb_is_alignment(size_t alignment) {
    return alignment != 0 && alignment <= EB_MAX_ALIGNMENT && (alignment & (alignment - 1)) == 0;
}

// Memory straight from the allocator, or NULL. Giving back NULL does nothing.
void *eb_memory_take(eb_memory *memory, size_t size, size_t alignment);
void eb_memory_give(eb_memory *memory, void *bytes, size_t size, size_t alignment);

// The same, zeroed, and for one object.
void *eb_allocate_zeroed(eb_memory *memory, size_t size, size_t alignment);
#define eb_new(memory, type) ((type *)eb_allocate_zeroed(memory, sizeof(type), _Alignof(type)))
#define eb_delete(memory, type, object) eb_memory_give(memory, object, sizeof(type), _Alignof(type))

// A recycled block, aligned for any event that fits it, or NULL. What is given back is kept, so a
// frame that repeats the last one allocates nothing.
void *eb_block_take(eb_memory *memory, size_t size);
void eb_block_give(eb_memory *memory, void *block, size_t size);

// How many bytes the block for `size` really has.
size_t eb_block_size(size_t size);

// A copy of a string in a block, or NULL. Giving back NULL does nothing.
char *eb_text_take(eb_memory *memory, const char *text);
void eb_text_give(eb_memory *memory, char *text);

// Sets a slab of this size aside for blocks, unless there is one.
bool eb_blocks_reserve(eb_memory *memory, size_t bytes);

// Returns the spare blocks to the allocator, and each slab whose blocks are all spare.
void eb_blocks_trim(eb_memory *memory);

eb_allocator eb_libc_allocator(void);

#endif

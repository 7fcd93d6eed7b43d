/* heap_internal.h - the layout of a heap. heap.c has the overview. */
#ifndef INVALCORE_SRC_HEAP_INTERNAL_H
#define INVALCORE_SRC_HEAP_INTERNAL_H

#include "invalcore/heap.h"

#include <string.h>

#include "../base/compiler.h"

#define IC_HEAP_NO_SLOT UINT32_MAX
#define IC_HEAP_MAX_ARITY 8
#define IC_HEAP_BUFFER_CELLS IC_HEAP_INTERNAL_BUFFER_CELLS
#define IC_HEAP_BUFFER_WORDS ((IC_HEAP_BUFFER_CELLS + 63) / 64)

/* In place of the position of an entry that is in the waiting buffer. */
#define IC_HEAP_WAITING UINT32_MAX

/* A tree smaller than this is likely to be in the cache. */
#define IC_HEAP_CACHED_ENTRIES 4096

typedef struct ic_heap_record {
    ic_heap_handle handle; /* ic_heap_vacancy() in a free slot */
    void *data;
} ic_heap_record;

/* Twelve bytes, so that following a chain misses the cache once a step. */
typedef struct ic_heap_chained {
    unsigned char key[sizeof(uint64_t)];
    uint32_t next;
} ic_heap_chained;

/*
 * Store an entry at `position`, or as far in one direction as it belongs. It
 * returns IC_OK, so that a caller can make a tail call and need no stack frame.
 */
typedef ic_status (*ic_heap_sifter)(ic_heap *heap, size_t position,
                                    uint64_t rank, uint32_t slot);

/* About as many cache misses as a core can have in flight. */
#define IC_HEAP_LOGGED_RAISES 16

/* One short of a prime, so that no short cycle of calls keeps step with it. */
#define IC_HEAP_PAUSED_RAISES 30

typedef struct ic_heap_raise_log {
    size_t least_tree; /* a smaller one defers no raise */
    size_t pause;      /* so many raises go by before the next is deferred */
    size_t count;
    uint64_t total; /* of the gains */
    uint64_t gains[IC_HEAP_LOGGED_RAISES];
    uint32_t slots[IC_HEAP_LOGGED_RAISES];
} ic_heap_raise_log;

/* The one block, and the arrays within it. */
typedef struct ic_heap_storage {
    /* By slot. */
    ic_heap_record *records;
    uint32_t *positions; /* in a free slot, the next free slot */

    /* By position: the tree. */
    uint64_t *ranks;
    uint32_t *slots;

    /* Keyed heaps only. `chained` is by slot. */
    ic_heap_chained *chained;
    uint32_t *buckets;
    size_t bucket_count; /* a power of two, or 0 */

    /* The forwarding table; see heap_slots.c. */
    uint32_t *forwards;
    size_t forward_count; /* at most 2^31 */

    uint32_t *frontier; /* scratch for heap_search.c */

    size_t capacity;
    void *block;
    size_t block_size;
} ic_heap_storage;

struct ic_heap {
    /* The waiting buffer, and `flip`: all ones in a min-heap, otherwise 0. */
    ic_heap_internal_head head;
    uint64_t occupied[IC_HEAP_BUFFER_WORDS]; /* a bit for each of its cells */

    ic_heap_storage storage;
    size_t used_slots;     /* later slots hold nothing, not even a vacancy */
    size_t tree_size;      /* entries in the tree */
    size_t waiting;        /* entries in the buffer */
    uint64_t serial;       /* of the latest handle, shifted above the slot */
    uint64_t newest_moved; /* no forwarded handle is greater */
    uint32_t free_slot;
    uint32_t last_buffered; /* a slot, whose entry may have left since */
    unsigned arity_bits;    /* log2 of the arity */
    ic_heap_sifter sift_up;
    ic_heap_sifter sift_down;
    ic_heap_options options;
    ic_heap_raise_log raises; /* see heap_raises.h */
};

/* A search goes best first for one refusal in this many entries. */
#define IC_HEAP_ENTRIES_PER_REFUSAL 128

/* Each refusal adds a family of children to the frontier. */
static inline size_t ic_heap_frontier_room(size_t capacity)
{
    return capacity / IC_HEAP_ENTRIES_PER_REFUSAL * IC_HEAP_MAX_ARITY;
}

static inline uint64_t ic_heap_key(const ic_heap *heap, uint32_t slot)
{
    uint64_t key;

    memcpy(&key, heap->storage.chained[slot].key, sizeof key);
    return key;
}

/* Gather the caller's view of an entry. */
static inline void ic_heap_describe(const ic_heap *heap, uint32_t slot,
                                    uint64_t rank, ic_heap_entry *entry)
{
    IC_ASSERT(entry != NULL);
    entry->handle = heap->storage.records[slot].handle;
    entry->key = IC_UNLIKELY(heap->options.keyed) ? ic_heap_key(heap, slot) : 0;
    entry->priority = rank ^ heap->head.flip;
    entry->data = heap->storage.records[slot].data;
}

#endif

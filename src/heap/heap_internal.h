/* heap_internal.h - the layout of a heap, which heap.c explains. */
#ifndef INVALCORE_SRC_HEAP_INTERNAL_H
#define INVALCORE_SRC_HEAP_INTERNAL_H

#include "invalcore/heap.h"

#include <string.h>

#include "../base/hash.h"
#include "../base/table.h"

#define IC_HEAP_MAX_ARITY 8

/* Enough for the open transactions of a busy server; it bounds a peek. */
#define IC_HEAP_LONGEST_TAIL 128

/* A search goes best first for one refusal in this many entries. */
#define IC_HEAP_ENTRIES_PER_REFUSAL 128

/* A handle is a serial number above the slot that it was issued for. */
#define IC_HEAP_SERIAL_STEP ((uint64_t)IC_HEAP_MAX_ENTRIES + 1)

typedef struct ic_heap_record {
    ic_heap_handle handle; /* 0 in a free slot */
    void *data;
} ic_heap_record;

/* Twelve bytes, so that following a chain misses the cache once a step. */
typedef struct ic_heap_chained {
    unsigned char key[sizeof(uint64_t)];
    uint32_t next;
} ic_heap_chained;

struct ic_heap {
    ic_heap_internal_cache cache;
    bool cache_in_use; /* else every cell is vacant */

    ic_heap_record *records; /* by slot, from 1 to `used_slots` */
    uint32_t *positions;     /* by slot */
    uint64_t *ranks;         /* by position */
    uint32_t *slots; /* by position, and from `count` on the free ones */
    uint64_t flip;   /* a rank XOR its priority: all ones in a min-heap */
    size_t ordered;  /* the size of the tree; the tail follows it */
    size_t count;
    size_t used_slots;
    size_t capacity;
    size_t longest_tail;
    uint64_t serial; /* of the latest handle, shifted above the slot */
    unsigned arity_bits;

    ic_table keys;
    ic_heap_chained *chained; /* by slot */
    uint32_t *forwards;       /* see ic_heap_forward_link() */
    size_t forward_count;
    uint32_t *frontier; /* scratch for heap_search.c */

    void *block;
    size_t block_size;
    ic_heap_options options;
};

/* Each refusal adds a family of children to the frontier. */
static inline size_t ic_heap_frontier_room(size_t capacity)
{
    return capacity / IC_HEAP_ENTRIES_PER_REFUSAL * IC_HEAP_MAX_ARITY;
}

static inline uint32_t *ic_heap_key_link(const void *chained, uint32_t slot)
{
    return &((ic_heap_chained *)chained)[slot].next;
}

static inline uint64_t ic_heap_key(const void *chained, uint32_t slot)
{
    uint64_t key;

    memcpy(&key, ((const ic_heap_chained *)chained)[slot].key, sizeof key);
    return key;
}

static inline ic_members ic_heap_keys(const ic_heap *heap)
{
    return (ic_members){heap->chained, ic_heap_key_link, ic_heap_key, false};
}

static inline ic_heap_handle ic_heap_handle_at(const ic_heap *heap,
                                               uint32_t slot)
{
    return heap->records[slot].handle;
}

static inline void ic_heap_store(const ic_heap *heap, size_t position,
                                 uint64_t rank, uint32_t slot)
{
    heap->ranks[position] = rank;
    heap->slots[position] = slot;
    heap->positions[slot] = (uint32_t)position;
}

#endif

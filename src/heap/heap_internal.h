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

typedef ic_heap_internal_record ic_heap_record;

/* Twelve bytes, so that following a chain misses the cache once a step. */
typedef struct ic_heap_chained {
    unsigned char key[sizeof(uint64_t)];
    uint32_t next;
} ic_heap_chained;

struct ic_heap {
    ic_heap_internal_head head;
    uint32_t *slots; /* by position, and from `count` on the free ones */
    size_t count;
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
    return heap->head.records[slot].handle;
}

/*
 * A shrink packs the entries into the lowest slots, and `forwards` finds those
 * that left home: linear probing at half load. A lookup checks the slot's
 * record, so nothing is ever removed. The library's table would not do, since
 * its links and its power of two could cost more than the shrink saves.
 */
static inline uint32_t *ic_heap_forward_link(const ic_heap *heap,
                                             ic_heap_handle handle)
{
    size_t index = ic_hash_below(0, handle, heap->forward_count);

    while (heap->forwards[index] != IC_NONE &&
           ic_heap_handle_at(heap, heap->forwards[index]) != handle)
        index = index + 1 < heap->forward_count ? index + 1 : 0;
    return &heap->forwards[index];
}

static inline uint32_t ic_heap_forward(const ic_heap *heap,
                                       ic_heap_handle handle)
{
    return IC_UNLIKELY(heap->forward_count != 0) && handle != 0
               ? *ic_heap_forward_link(heap, handle)
               : IC_NONE;
}

/* The slot of an entry, or IC_NONE. */
static IC_ALWAYS_INLINE uint32_t ic_heap_slot_of_key(const ic_heap *heap,
                                                     uint64_t key)
{
    return ic_table_find(&heap->keys, ic_heap_keys(heap), key);
}

static IC_ALWAYS_INLINE uint32_t ic_heap_slot_of_handle(const ic_heap *heap,
                                                        ic_heap_handle handle)
{
    if (IC_LIKELY(ic_heap_internal_is_at_home(&heap->head, handle)))
        return (uint32_t)(handle % IC_HEAP_SERIAL_STEP);
    return ic_heap_forward(heap, handle);
}

static inline void ic_heap_store(const ic_heap *heap, size_t position,
                                 uint64_t rank, uint32_t slot)
{
    heap->head.ranks[position] = rank;
    heap->slots[position] = slot;
    heap->head.positions[slot] = (uint32_t)position;
}

/* Gather the caller's view of an entry. */
static IC_ALWAYS_INLINE void ic_heap_gather(const ic_heap *heap, bool keyed,
                                            size_t position, uint32_t slot,
                                            ic_heap_entry *entry)
{
    ic_heap_record record = heap->head.records[slot];

    IC_ASSERT(entry != NULL);
    *entry = (ic_heap_entry){
        .handle = record.handle,
        .key = keyed ? ic_heap_key(heap->chained, slot) : 0,
        .priority = heap->head.ranks[position] ^ heap->head.flip,
        .data = record.data};
}

static inline void ic_heap_describe(const ic_heap *heap, size_t position,
                                    ic_heap_entry *entry)
{
    ic_heap_gather(heap, heap->options.keyed, position, heap->slots[position],
                   entry);
}

/* Once the serial number has wrapped, a moved entry may have the next handle.
 */
static inline void ic_heap_skip_moved_handles(ic_heap *heap)
{
    uint64_t slot = heap->count < heap->head.used_slots
                        ? heap->slots[heap->count]
                        : heap->count + 1;

    while (ic_heap_forward(heap, heap->serial + IC_HEAP_SERIAL_STEP + slot) !=
           IC_NONE)
        heap->serial += IC_HEAP_SERIAL_STEP;
}

/* Put an entry last, in no order. There must be room, and no such key. */
static IC_ALWAYS_INLINE ic_heap_handle ic_heap_append(ic_heap *heap, bool keyed,
                                                      uint64_t key,
                                                      uint64_t priority,
                                                      void *data)
{
    const size_t position = heap->count;
    ic_heap_handle handle;
    uint32_t slot;

    heap->head.ranks[position] = priority ^ heap->head.flip;
    if (position == heap->head.used_slots)
        heap->slots[position] = (uint32_t)++heap->head.used_slots;
    slot = heap->slots[position];
    heap->count++;
    heap->serial += IC_HEAP_SERIAL_STEP;
    handle = heap->serial + slot;
    heap->head.positions[slot] = (uint32_t)position;
    heap->head.records[slot] = (ic_heap_record){handle, data};
    if (keyed) {
        memcpy(heap->chained[slot].key, &key, sizeof key);
        ic_table_insert(&heap->keys, ic_heap_keys(heap), slot,
                        &heap->chained[slot].next, key);
    }
    return handle;
}

/* Call before any entry of the tail moves. */
static inline void ic_heap_forget_raised(ic_heap *heap)
{
    heap->head.raised_rank = NULL;
}

/* Free the entry's slot. The last entry takes its position, in no order. */
static IC_ALWAYS_INLINE void ic_heap_extract(ic_heap *heap, bool keyed,
                                             size_t position, uint32_t slot)
{
    const size_t last = --heap->count;
    ic_heap_record *record = &heap->head.records[slot];

    ic_heap_forget_raised(heap);
    ic_heap_store(heap, position, heap->head.ranks[last], heap->slots[last]);
    heap->slots[last] = slot;
    record->handle = 0;
    if (keyed)
        ic_table_remove(&heap->keys, ic_heap_keys(heap), slot,
                        heap->chained[slot].next,
                        ic_heap_key(heap->chained, slot));
}

#endif

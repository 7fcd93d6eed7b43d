/*
 * heap_keys.h - the hash table from key to slot, in keyed heaps.
 *
 * Separate chaining through the slots, at a load of at most 1. Removal leaves
 * no tombstone, so churn never lengthens a lookup.
 */
#ifndef INVALCORE_SRC_HEAP_KEYS_H
#define INVALCORE_SRC_HEAP_KEYS_H

#include "../base/hash.h"
#include "heap_internal.h"

#define IC_HEAP_MOST_SPARSE_BUCKETS 8192

/* While it costs little, a sparse table spares most lookups a collision. */
static inline size_t ic_heap_buckets_for(size_t keys)
{
    size_t dense = (size_t)ic_round_up_pow2(keys);

    if (dense >= IC_HEAP_MOST_SPARSE_BUCKETS)
        return dense;
    return dense < IC_HEAP_MOST_SPARSE_BUCKETS / 4
               ? dense * 4
               : IC_HEAP_MOST_SPARSE_BUCKETS;
}

static inline uint32_t *ic_heap_bucket(const ic_heap *heap, uint64_t key)
{
    IC_ASSERT(heap->storage.bucket_count != 0);
    return &heap->storage.buckets[ic_hash(heap->options.seed, key) &
                                  (heap->storage.bucket_count - 1)];
}

/* The link that leads to `key`, or else the one that ends its chain. */
static inline uint32_t *ic_heap_link_to(const ic_heap *heap, uint64_t key)
{
    uint32_t *link = ic_heap_bucket(heap, key);

    while (*link != IC_HEAP_NO_SLOT && ic_heap_key(heap, *link) != key)
        link = &heap->storage.chained[*link].next;
    return link;
}

static inline uint32_t ic_heap_slot_of_key(const ic_heap *heap, uint64_t key)
{
    if (IC_UNLIKELY(heap->storage.bucket_count == 0))
        return IC_HEAP_NO_SLOT;
    return *ic_heap_link_to(heap, key);
}

/* Give `slot` its key, and put it into a chain just where `link` points. */
static IC_ALWAYS_INLINE void ic_heap_link_key(ic_heap *heap, uint32_t *link,
                                              uint32_t slot, uint64_t key)
{
    memcpy(heap->storage.chained[slot].key, &key, sizeof key);
    heap->storage.chained[slot].next = *link;
    *link = slot;
}

/* Returns the slot that `key` led to, or IC_HEAP_NO_SLOT. */
static IC_ALWAYS_INLINE uint32_t ic_heap_unlink_key(ic_heap *heap, uint64_t key)
{
    uint32_t *link = ic_heap_link_to(heap, key);
    uint32_t slot = *link;

    if (slot != IC_HEAP_NO_SLOT)
        *link = heap->storage.chained[slot].next;
    return slot;
}

#endif

/* heap_removal.h - the steps of taking an entry out, inlined in each caller. */
#ifndef INVALCORE_SRC_HEAP_REMOVAL_H
#define INVALCORE_SRC_HEAP_REMOVAL_H

#include "heap_internal.h"

static IC_ALWAYS_INLINE void ic_heap_free_slot(ic_heap *heap, uint32_t slot)
{
    heap->storage.records[slot].handle = ic_heap_vacancy(slot);
    heap->storage.places[slot] = heap->free_slot;
    heap->free_slot = slot;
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

/* Hand over the entry in `slot` and free the slot. Its key and place remain. */
static IC_ALWAYS_INLINE void ic_heap_hand_over(ic_heap *heap, uint32_t slot,
                                               uint64_t rank,
                                               ic_heap_entry *removed)
{
    if (IC_LIKELY(removed != NULL))
        ic_heap_describe(heap, slot, rank, removed);
    ic_heap_free_slot(heap, slot);
}

/* Store an entry at `position`, or as far up or down as it belongs. */
static IC_ALWAYS_INLINE ic_status ic_heap_sift(ic_heap *heap, size_t position,
                                               uint64_t rank, uint32_t slot)
{
    /* Most entries stay below their parent, so this test is predictable. */
    if (position != 0 &&
        heap->storage.ranks[ic_heap_parent(heap, position)] < rank)
        return heap->rise(heap, position, rank, slot);
    return heap->sink(heap, position, rank, slot);
}

/* Close the gap that an entry, whose slot is free, has left in the tree. */
static IC_ALWAYS_INLINE ic_status ic_heap_close_gap(ic_heap *heap,
                                                    size_t position)
{
    size_t last = --heap->placed;
    uint64_t rank = heap->storage.ranks[last];

    heap->storage.ranks[last] = 0;
    if (position == last) {
        if (last + heap->waiting == 0)
            ic_heap_forget_slots(heap);
        return IC_OK;
    }

    /* From another branch, the last entry may belong above the gap. */
    return ic_heap_sift(heap, position, rank, heap->storage.owners[last]);
}

#endif

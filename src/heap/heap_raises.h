/*
 * heap_raises.h - deferred raises, which overlap a large heap's cache misses.
 *
 * A raise misses the cache on the slot and then on the position, and ends in a
 * branch that cannot be predicted, so the next raise cannot start early. A
 * large heap therefore only logs it. Applying the log prefetches for all its
 * raises before sifting any (group prefetching). A raise that is applied alone
 * was logged in vain, so then the logging pauses.
 *
 * The tree stays in order by the ranks that it holds. An entry's true rank is
 * that one plus its logged gains. Whatever reads the order, or changes or
 * removes an entry of the tree, applies the log first.
 */
#ifndef INVALCORE_SRC_HEAP_RAISES_H
#define INVALCORE_SRC_HEAP_RAISES_H

#include "heap_buffer.h"

/* Returns IC_OK, like a sifter. */
IC_API ic_status ic_internal_heap_apply_raises(ic_heap *heap);

/* Do all deferred work, so that the tree holds every entry at its true rank. */
IC_API void ic_internal_heap_catch_up(ic_heap *heap);

static inline void ic_heap_raises_init(ic_heap *heap)
{
    heap->raises.least_tree =
        heap->options.compare == NULL ? IC_HEAP_CACHED_ENTRIES : SIZE_MAX;
}

/* Count a raise against the pause, if there is one. */
static inline bool ic_heap_raises_are_paused(ic_heap *heap)
{
    if (heap->raises.pause == 0)
        return false;
    heap->raises.pause--;
    return true;
}

/* No rank exceeds the root's, so overflow is ruled out without a cache miss. */
static inline bool ic_heap_can_defer_raise(const ic_heap *heap, uint32_t slot,
                                           uint64_t gain)
{
    const uint64_t headroom = UINT64_MAX - heap->storage.ranks[0];

    return ic_heap_slot_in_cell(heap, ic_heap_cell(slot)) != slot &&
           gain <= headroom && heap->raises.total <= headroom - gain;
}

static IC_ALWAYS_INLINE ic_status ic_heap_defer_raise(ic_heap *heap,
                                                      uint32_t slot,
                                                      uint64_t gain)
{
    ic_heap_raise_log *raises = &heap->raises;
    const size_t index = raises->count;

    raises->total += gain;

    /* A transaction's changes come in runs. */
    if (index != 0 && raises->slots[index - 1] == slot) {
        raises->gains[index - 1] += gain;
        return IC_OK;
    }
    IC_PREFETCH(&heap->storage.positions[slot]);
    raises->slots[index] = slot;
    raises->gains[index] = gain;
    raises->count++;
    return index + 1 == IC_HEAP_LOGGED_RAISES
               ? ic_internal_heap_apply_raises(heap)
               : IC_OK;
}

static inline uint64_t ic_heap_deferred_gain(const ic_heap *heap, uint32_t slot)
{
    uint64_t gain = 0;
    size_t i;

    for (i = 0; i < heap->raises.count; i++)
        if (heap->raises.slots[i] == slot)
            gain += heap->raises.gains[i];
    return gain;
}

static inline void ic_heap_forget_raises(ic_heap *heap)
{
    heap->raises.count = 0;
    heap->raises.total = 0;
}

#endif

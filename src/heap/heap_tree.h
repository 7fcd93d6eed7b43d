/* heap_tree.h - keeping the implicit d-ary tree in order. */
#ifndef INVALCORE_SRC_HEAP_TREE_H
#define INVALCORE_SRC_HEAP_TREE_H

#include "heap_slots.h"

/* Up to this many entries, scanning them costs less than keeping a tree. */
#define IC_HEAP_SCAN_LIMIT 32

/* Whether the entry at `position` is strictly better than that at `other`. */
IC_INTERNAL bool ic_internal_heap_precedes(const ic_heap *heap, size_t position,
                                           size_t other);

/*
 * Move an entry of the tree up or down to where it belongs. Returns IC_OK, so
 * that a caller can end in a tail call and need no stack frame.
 */
IC_INTERNAL ic_status ic_internal_heap_sift(ic_heap *heap, size_t position);

/* Take entries from the tail into the tree, until it has `size`. */
IC_INTERNAL ic_status ic_internal_heap_order(ic_heap *heap, size_t size);

/* Take in all of it, and leave the same entry the best. */
IC_INTERNAL void ic_internal_heap_order_all(ic_heap *heap);

/* Take all the tail into the tree at once. O(tail + log^2 n). */
IC_INTERNAL void ic_internal_heap_heapify(ic_heap *heap);

/* Make all entries a tail, and find the one of highest rank. */
IC_INTERNAL size_t ic_internal_heap_scan(ic_heap *heap);

/* The position of the best entry. There must be one. */
static IC_ALWAYS_INLINE size_t ic_heap_best(ic_heap *heap)
{
    size_t last = heap->count - 1;

    if (IC_UNLIKELY(heap->options.compare != NULL))
        return 0;
    ic_heap_write_back(heap);
    if (last < IC_HEAP_SCAN_LIMIT)
        return ic_internal_heap_scan(heap);
    /* A pop takes the last entry or moves it to the root, so it can wait. */
    if (heap->ordered < last)
        ic_internal_heap_order(heap, last);
    return heap->ordered == last && heap->ranks[last] >= heap->ranks[0] ? last
                                                                        : 0;
}

static inline size_t ic_heap_parent(const ic_heap *heap, size_t position)
{
    return (position - 1) >> heap->arity_bits;
}

static inline size_t ic_heap_first_child(const ic_heap *heap, size_t position)
{
    return (position << heap->arity_bits) + 1;
}

#endif

/*
 * heap_search.c - the best entry that a predicate accepts.
 *
 * Best-first search. The frontier holds the positions whose parents have been
 * refused, as a small binary heap, so entries are offered from the best down.
 * After many refusals it scans the rest instead. That bounds the frontier's
 * room, which is part of the block. The tree is only read.
 */
#include "heap_tree.h"

#define IC_HEAP_NO_POSITION SIZE_MAX

/* The order of the search. It is total, and puts a parent before its child. */
static inline bool ic_heap_is_offered_before(const ic_heap *heap,
                                             size_t position, size_t other)
{
    return position < other ? !ic_internal_heap_precedes(heap, other, position)
                            : ic_internal_heap_precedes(heap, position, other);
}

/* Add `position` to a frontier of `size`. */
static void ic_heap_frontier_push(ic_heap *heap, size_t size, size_t position)
{
    uint32_t *frontier = heap->frontier;
    size_t hole = size;

    IC_ASSERT(size < ic_heap_frontier_room(heap->capacity));
    while (hole != 0 && ic_heap_is_offered_before(heap, position,
                                                  frontier[(hole - 1) / 2])) {
        frontier[hole] = frontier[(hole - 1) / 2];
        hole = (hole - 1) / 2;
    }
    frontier[hole] = (uint32_t)position;
}

/* Take the first position from a frontier of `size`, by a bottom-up sift. */
static size_t ic_heap_frontier_pop(ic_heap *heap, size_t size)
{
    uint32_t *frontier = heap->frontier;
    const size_t first = frontier[0];
    const size_t last = size - 1;
    size_t hole = 0;
    size_t child;

    for (; (child = 2 * hole + 1) < last; hole = child) {
        if (child + 1 < last && ic_heap_is_offered_before(
                                    heap, frontier[child + 1], frontier[child]))
            child++;
        frontier[hole] = frontier[child];
    }
    ic_heap_frontier_push(heap, hole, frontier[last]);
    return first;
}

static inline bool ic_heap_offer(const ic_heap *heap, size_t position,
                                 ic_heap_predicate accepts, void *context)
{
    ic_heap_entry entry;

    ic_heap_describe(heap, position, &entry);
    return accepts(context, &entry);
}

/* Finish a search that has refused all up to `refused`. */
static size_t ic_heap_scan_after(const ic_heap *heap, size_t refused,
                                 ic_heap_predicate accepts, void *context)
{
    size_t found = IC_HEAP_NO_POSITION;

    for (size_t position = 0; position < heap->count; position++)
        if ((found == IC_HEAP_NO_POSITION ||
             ic_internal_heap_precedes(heap, position, found)) &&
            position != refused &&
            ic_heap_is_offered_before(heap, refused, position) &&
            ic_heap_offer(heap, position, accepts, context))
            found = position;
    return found;
}

static size_t ic_heap_search(ic_heap *heap, ic_heap_predicate accepts,
                             void *context)
{
    size_t patience = heap->count / IC_HEAP_ENTRIES_PER_REFUSAL;
    size_t position = 0;
    size_t size = 0;

    while (!ic_heap_offer(heap, position, accepts, context)) {
        size_t child = ic_heap_first_child(heap, position);
        size_t end = child + heap->options.arity;

        if (patience-- == 0)
            return ic_heap_scan_after(heap, position, accepts, context);
        for (; child < end && child < heap->count; child++)
            ic_heap_frontier_push(heap, size++, child);
        position = ic_heap_frontier_pop(heap, size--);
    }
    return position;
}

ic_status ic_heap_peek_if(ic_heap *heap, ic_heap_predicate accepts,
                          void *context, ic_heap_entry *best)
{
    size_t found;

    IC_ASSERT(accepts != NULL);
    ic_internal_heap_order_all(heap);
    if (heap->count == 0)
        return IC_NOT_FOUND;
    found = ic_heap_search(heap, accepts, context);
    if (found == IC_HEAP_NO_POSITION)
        return IC_NOT_FOUND;
    ic_heap_describe(heap, found, best);
    return IC_OK;
}

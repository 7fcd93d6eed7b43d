/* heap_tree.c - keeping the implicit d-ary tree in order. */
#include "heap_tree.h"

#include "heap_tournament.h"

/* A tree's first so many entries are likely to be in the cache. */
#define IC_HEAP_CACHED_ENTRIES 4096

bool ic_internal_heap_precedes(const ic_heap *heap, size_t position,
                               size_t other)
{
    const ic_heap_options *options = &heap->options;
    ic_heap_entry a, b;
    int order;

    if (options->compare == NULL)
        return heap->ranks[position] > heap->ranks[other];
    ic_heap_describe(heap, position, &a);
    ic_heap_describe(heap, other, &b);
    order = options->compare(options->compare_context, &a, &b);
    /* Never negated, since it may be INT_MIN. */
    return options->order == IC_HEAP_LARGEST_FIRST ? order > 0 : order < 0;
}

static void ic_heap_swap(ic_heap *heap, size_t a, size_t b)
{
    uint64_t rank = heap->ranks[a];
    uint32_t slot = heap->slots[a];

    ic_heap_store(heap, a, heap->ranks[b], heap->slots[b]);
    ic_heap_store(heap, b, rank, slot);
}

static IC_NOINLINE bool ic_heap_sift_up_by_comparator(ic_heap *heap,
                                                      size_t start)
{
    size_t position = start;

    for (; position != 0 && ic_internal_heap_precedes(
                                heap, position, ic_heap_parent(heap, position));
         position = ic_heap_parent(heap, position))
        ic_heap_swap(heap, position, ic_heap_parent(heap, position));
    return position != start;
}

static IC_NOINLINE void ic_heap_sift_down_by_comparator(ic_heap *heap,
                                                        size_t position)
{
    for (size_t best = position;; position = best) {
        size_t child = ic_heap_first_child(heap, position);
        size_t end = ic_lesser(child + heap->options.arity, heap->ordered);

        for (; child < end; child++)
            if (ic_internal_heap_precedes(heap, child, best))
                best = child;
        if (best == position)
            return;
        ic_heap_swap(heap, position, best);
    }
}

/* Whether the entry moved. */
static IC_ALWAYS_INLINE bool ic_heap_sift_up(ic_heap *heap, size_t position)
{
    const uint64_t *ranks = heap->ranks;
    uint64_t rank = ranks[position];
    uint32_t slot;

    if (IC_UNLIKELY(heap->options.compare != NULL))
        return ic_heap_sift_up_by_comparator(heap, position);
    if (position == 0 || ranks[ic_heap_parent(heap, position)] >= rank)
        return false;
    slot = heap->slots[position];
    do {
        size_t parent = ic_heap_parent(heap, position);

        ic_heap_store(heap, position, ranks[parent], heap->slots[parent]);
        position = parent;
    } while (position != 0 && ranks[ic_heap_parent(heap, position)] < rank);
    ic_heap_store(heap, position, rank, slot);
    return true;
}

/* Overlap the next level's cache miss with this one's, whichever child wins. */
static IC_ALWAYS_INLINE void
ic_heap_prefetch_below(const ic_heap *heap, size_t first_child, size_t arity)
{
    const uint64_t first = (uint64_t)first_child * arity + 1;

    IC_PREFETCH(&heap->slots[first_child]);
    if (first >= IC_HEAP_CACHED_ENTRIES && first + arity * arity <= heap->count)
        for (size_t i = 0; i < arity * arity; i += IC_HEAP_MAX_ARITY)
            IC_PREFETCH(&heap->ranks[first + i]);
}

static IC_ALWAYS_INLINE void
ic_heap_sift_down_by_rank(ic_heap *heap, size_t position, size_t arity)
{
    const uint64_t *ranks = heap->ranks;
    const size_t size = heap->ordered;
    uint64_t rank = ranks[position];
    uint32_t slot = heap->slots[position];
    size_t first;

    while ((first = position * arity + 1) < size) {
        ic_heap_winner child;

        ic_heap_prefetch_below(heap, first, arity);
        child =
            IC_LIKELY(arity == 8 && first + 8 <= size)
                ? ic_heap_best_of_8(ranks, first)
                : ic_heap_best_of(ranks, first, ic_lesser(first + arity, size));
        if (child.rank <= rank)
            break;
        ic_heap_store(heap, position, child.rank, heap->slots[child.index]);
        /* The next pop will want the new root's record. */
        if (position == 0)
            IC_PREFETCH(&heap->records[heap->slots[0]]);
        position = child.index;
    }
    ic_heap_store(heap, position, rank, slot);
}

static IC_NOINLINE ic_status ic_heap_sift_down(ic_heap *heap, size_t position)
{
    if (IC_UNLIKELY(heap->options.compare != NULL))
        ic_heap_sift_down_by_comparator(heap, position);
    else if (heap->options.arity == IC_HEAP_MAX_ARITY)
        ic_heap_sift_down_by_rank(heap, position, IC_HEAP_MAX_ARITY);
    else
        ic_heap_sift_down_by_rank(heap, position, heap->options.arity);
    return IC_OK;
}

ic_status ic_internal_heap_sift(ic_heap *heap, size_t position)
{
    if (ic_heap_sift_up(heap, position) ||
        ic_heap_first_child(heap, position) >= heap->ordered)
        return IC_OK;
    return ic_heap_sift_down(heap, position);
}

ic_status ic_internal_heap_order(ic_heap *heap, size_t size)
{
    ic_heap_write_back(heap);
    while (heap->ordered < size)
        ic_heap_sift_up(heap, heap->ordered++);
    return IC_OK;
}

void ic_internal_heap_order_all(ic_heap *heap)
{
    if (heap->ordered < heap->count) {
        uint32_t best = heap->slots[ic_heap_best(heap)];

        ic_internal_heap_order(heap, heap->count);
        ic_heap_swap(heap, 0, heap->positions[best]); /* they tie */
    }
}

/* Floyd's method, on the ancestors of the tail alone: a range at each level. */
void ic_internal_heap_heapify(ic_heap *heap)
{
    size_t low = heap->ordered, end = heap->count;
    size_t sifted = end;

    ic_heap_write_back(heap);
    heap->ordered = heap->count;
    while (low < end && end > 1) {
        low = low > 0 ? ic_heap_parent(heap, low) : 0;
        end = ic_heap_parent(heap, end - 1) + 1;
        for (sifted = ic_lesser(sifted, end); sifted > low;)
            ic_heap_sift_down(heap, --sifted);
    }
}

size_t ic_internal_heap_scan(ic_heap *heap)
{
    heap->ordered = 0;
    return ic_heap_best_of(heap->ranks, 0, heap->count).index;
}

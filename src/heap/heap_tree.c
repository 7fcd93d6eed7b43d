/* heap_tree.c - the implicit d-ary tree: sifting down, and by comparator. */
#include "heap_tree.h"

#include "heap_tournament.h"

/* Overlap the next level's cache miss with this one's, whichever child wins. */
static IC_ALWAYS_INLINE void ic_heap_prefetch_grandchildren(const ic_heap *heap,
                                                            size_t first_child,
                                                            size_t arity)
{
    const uint64_t first = (uint64_t)first_child * arity + 1;
    size_t i;

    if (first + arity * arity <= heap->tree_size)
        for (i = 0; i < arity * arity; i += IC_HEAP_MAX_ARITY)
            IC_PREFETCH(&heap->storage.ranks[first + i]);
}

/* Inlined once for each arity, which is then a constant. */
static IC_ALWAYS_INLINE ic_status ic_heap_sift_down(ic_heap *heap,
                                                    size_t position,
                                                    uint64_t rank,
                                                    uint32_t slot, size_t arity)
{
    const ic_heap_storage *storage = &heap->storage;
    size_t first;

    while ((first = position * arity + 1) < heap->tree_size) {
        const uint64_t *ranks = storage->ranks;
        ic_heap_winner child;

        IC_PREFETCH(&storage->slots[first]);
        if (first >= IC_HEAP_CACHED_ENTRIES / arity)
            ic_heap_prefetch_grandchildren(heap, first, arity);
        child = arity == 2   ? ic_heap_best_of_2(ranks, first)
                : arity == 4 ? ic_heap_best_of_4(ranks, first)
                             : ic_heap_best_of_8(ranks, first);

        if (child.rank <= rank)
            break;
        ic_heap_store(storage, position, child.rank,
                      storage->slots[child.index]);

        /* The next pop will want the new root's record. */
        if (position == 0)
            IC_PREFETCH(&storage->records[storage->slots[0]]);
        position = child.index;
    }
    ic_heap_store(storage, position, rank, slot);
    return IC_OK;
}

static ic_status ic_heap_sift_down_2(ic_heap *heap, size_t position,
                                     uint64_t rank, uint32_t slot)
{
    return ic_heap_sift_down(heap, position, rank, slot, 2);
}

static ic_status ic_heap_sift_down_4(ic_heap *heap, size_t position,
                                     uint64_t rank, uint32_t slot)
{
    return ic_heap_sift_down(heap, position, rank, slot, 4);
}

static ic_status ic_heap_sift_down_8(ic_heap *heap, size_t position,
                                     uint64_t rank, uint32_t slot)
{
    return ic_heap_sift_down(heap, position, rank, slot, 8);
}

bool ic_internal_heap_precedes_by_comparator(const ic_heap *heap,
                                             size_t position, size_t other)
{
    const ic_heap_options *options = &heap->options;
    ic_heap_entry a;
    ic_heap_entry b;
    int order;

    ic_heap_describe_position(heap, position, &a);
    ic_heap_describe_position(heap, other, &b);
    order = options->compare(options->compare_context, &a, &b);

    /* Never negated, since it may be INT_MIN. */
    return options->order == IC_HEAP_LARGEST_FIRST ? order > 0 : order < 0;
}

static void ic_heap_swap(ic_heap *heap, size_t a, size_t b)
{
    const ic_heap_storage *storage = &heap->storage;
    uint64_t rank = storage->ranks[a];
    uint32_t slot = storage->slots[a];

    ic_heap_store(storage, a, storage->ranks[b], storage->slots[b]);
    ic_heap_store(storage, b, rank, slot);
}

static void ic_heap_sift_down_by_comparator(ic_heap *heap, size_t position)
{
    size_t first;

    while ((first = ic_heap_first_child(heap, position)) < heap->tree_size) {
        size_t end = first + heap->options.arity;
        size_t best = position;
        size_t child;

        for (child = first; child < end && child < heap->tree_size; child++)
            if (ic_heap_precedes(heap, child, best))
                best = child;
        if (best == position)
            break;
        ic_heap_swap(heap, position, best);
        position = best;
    }
}

/* Ranks say nothing of the way that an entry must go, so this tries both. */
static ic_status ic_heap_sift_either_way_by_comparator(ic_heap *heap,
                                                       size_t start,
                                                       uint64_t rank,
                                                       uint32_t slot)
{
    size_t position = start;

    ic_heap_store(&heap->storage, position, rank, slot);
    while (position != 0 &&
           ic_heap_precedes(heap, position, ic_heap_parent(heap, position))) {
        ic_heap_swap(heap, position, ic_heap_parent(heap, position));
        position = ic_heap_parent(heap, position);
    }
    if (position == start)
        ic_heap_sift_down_by_comparator(heap, position);
    return IC_OK;
}

void ic_internal_heap_choose_sifters(ic_heap *heap)
{
    if (heap->options.compare != NULL) {
        heap->sift_up = ic_heap_sift_either_way_by_comparator;
        heap->sift_down = ic_heap_sift_either_way_by_comparator;
    } else {
        heap->sift_up = ic_heap_sift_up;
        heap->sift_down = heap->options.arity == 2   ? ic_heap_sift_down_2
                          : heap->options.arity == 4 ? ic_heap_sift_down_4
                                                     : ic_heap_sift_down_8;
    }
}

void ic_internal_heap_heapify(ic_heap *heap)
{
    size_t parents =
        (heap->tree_size + heap->options.arity - 2) >> heap->arity_bits;

    while (parents-- != 0) {
        if (heap->options.compare != NULL)
            ic_heap_sift_down_by_comparator(heap, parents);
        else
            heap->sift_down(heap, parents, heap->storage.ranks[parents],
                            heap->storage.slots[parents]);
    }
}

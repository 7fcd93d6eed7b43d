/* heap_order.c - keeping the tree in order, and searching it. */
#include "heap_internal.h"
#include "heap_tournament.h"

/* Inlined once for each arity, which is then a constant. */
static IC_ALWAYS_INLINE ic_status ic_heap_sink(ic_heap *heap, size_t position,
                                               uint64_t rank, uint32_t slot,
                                               size_t arity)
{
    const ic_heap_storage *storage = &heap->storage;
    size_t first;

    while ((first = position * arity + 1) < heap->placed) {
        const uint64_t *ranks = storage->ranks;
        ic_heap_winner child = arity == 2   ? ic_heap_best_of_2(ranks, first)
                               : arity == 4 ? ic_heap_best_of_4(ranks, first)
                                            : ic_heap_best_of_8(ranks, first);

        if (child.rank <= rank)
            break;
        ic_heap_store(storage, position, child.rank,
                      storage->owners[child.index]);
        position = child.index;
    }
    ic_heap_store(storage, position, rank, slot);
    return IC_OK;
}

static ic_status ic_heap_sink_2(ic_heap *heap, size_t position, uint64_t rank,
                                uint32_t slot)
{
    return ic_heap_sink(heap, position, rank, slot, 2);
}

static ic_status ic_heap_sink_4(ic_heap *heap, size_t position, uint64_t rank,
                                uint32_t slot)
{
    return ic_heap_sink(heap, position, rank, slot, 4);
}

static ic_status ic_heap_sink_8(ic_heap *heap, size_t position, uint64_t rank,
                                uint32_t slot)
{
    return ic_heap_sink(heap, position, rank, slot, 8);
}

static size_t ic_heap_first_child(const ic_heap *heap, size_t position)
{
    return (position << heap->arity_bits) + 1;
}

static inline ic_status ic_heap_rise(ic_heap *heap, size_t position,
                                     uint64_t rank, uint32_t slot)
{
    const ic_heap_storage *storage = &heap->storage;
    const unsigned arity_bits = heap->arity_bits;

    while (position != 0) {
        size_t parent = (position - 1) >> arity_bits;

        if (storage->ranks[parent] >= rank)
            break;
        ic_heap_store(storage, position, storage->ranks[parent],
                      storage->owners[parent]);
        position = parent;
    }
    ic_heap_store(storage, position, rank, slot);
    return IC_OK;
}

bool ic_internal_heap_precedes(const ic_heap *heap, size_t position,
                               size_t other)
{
    const ic_heap_options *options = &heap->options;
    ic_heap_entry a;
    ic_heap_entry b;
    int order;

    if (options->compare == NULL)
        return heap->storage.ranks[position] > heap->storage.ranks[other];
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
    uint32_t slot = storage->owners[a];

    ic_heap_store(storage, a, storage->ranks[b], storage->owners[b]);
    ic_heap_store(storage, b, rank, slot);
}

static void ic_heap_sink_by_comparator(ic_heap *heap, size_t position)
{
    size_t first;

    while ((first = ic_heap_first_child(heap, position)) < heap->placed) {
        size_t end = first + heap->options.arity;
        size_t best = position;
        size_t child;

        for (child = first; child < end && child < heap->placed; child++)
            if (ic_internal_heap_precedes(heap, child, best))
                best = child;
        if (best == position)
            break;
        ic_heap_swap(heap, position, best);
        position = best;
    }
}

/* Ranks say nothing of the way that an entry must go, so this tries both. */
static ic_status ic_heap_sift_by_comparator(ic_heap *heap, size_t start,
                                            uint64_t rank, uint32_t slot)
{
    size_t position = start;

    ic_heap_store(&heap->storage, position, rank, slot);
    while (position != 0 &&
           ic_internal_heap_precedes(heap, position,
                                     ic_heap_parent(heap, position))) {
        ic_heap_swap(heap, position, ic_heap_parent(heap, position));
        position = ic_heap_parent(heap, position);
    }
    if (position == start)
        ic_heap_sink_by_comparator(heap, position);
    return IC_OK;
}

void ic_internal_heap_choose_sifters(ic_heap *heap)
{
    if (heap->options.compare != NULL) {
        heap->rise = ic_heap_sift_by_comparator;
        heap->sink = ic_heap_sift_by_comparator;
    } else {
        heap->rise = ic_heap_rise;
        heap->sink = heap->options.arity == 2   ? ic_heap_sink_2
                     : heap->options.arity == 4 ? ic_heap_sink_4
                                                : ic_heap_sink_8;
    }
}

void ic_internal_heap_settle(ic_heap *heap)
{
    size_t i;

    for (i = 0; i < heap->waiting; i++) {
        ic_heap_rise(heap, ic_heap_extend(heap), heap->head.waiting_ranks[i],
                     heap->waiting_slots[i]);
        heap->head.waiting_ranks[i] = 0;
    }
    heap->waiting = 0;
}

void ic_internal_heap_reorder(ic_heap *heap)
{
    size_t parents =
        (heap->placed + heap->options.arity - 2) >> heap->arity_bits;

    while (parents-- != 0) {
        if (heap->options.compare != NULL)
            ic_heap_sink_by_comparator(heap, parents);
        else
            heap->sink(heap, parents, heap->storage.ranks[parents],
                       heap->storage.owners[parents]);
    }
}

/* The next position in preorder outside this one's subtree; 0 at the end. */
static size_t ic_heap_skip_subtree(const ic_heap *heap, size_t position)
{
    while (position != 0 && (position % heap->options.arity == 0 ||
                             position + 1 == heap->placed))
        position = ic_heap_parent(heap, position);
    return position != 0 ? position + 1 : 0;
}

ic_status ic_heap_peek_if(ic_heap *heap, ic_heap_predicate accept,
                          void *context, ic_heap_entry *best)
{
    const size_t none = SIZE_MAX;
    size_t found = none;
    size_t position = 0;

    ic_internal_heap_settle(heap);
    if (heap->placed == 0)
        return IC_NOT_FOUND;

    /* Only below a refused entry can there be one that beats `found`. */
    do {
        bool refused = false;

        if (found == none || ic_internal_heap_precedes(heap, position, found)) {
            ic_heap_entry entry;

            ic_heap_describe_position(heap, position, &entry);
            refused = !accept(context, &entry);
            if (!refused)
                found = position;
        }
        if (refused && ic_heap_first_child(heap, position) < heap->placed)
            position = ic_heap_first_child(heap, position);
        else
            position = ic_heap_skip_subtree(heap, position);
    } while (position != 0);

    if (found == none)
        return IC_NOT_FOUND;
    ic_heap_describe_position(heap, found, best);
    return IC_OK;
}

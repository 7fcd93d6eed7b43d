/* heap_order.c - sifting entries through the tree. */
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
        ic_heap_winner child;

        IC_PREFETCH(&storage->owners[first]);
        child = arity == 2   ? ic_heap_best_of_2(ranks, first)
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

static IC_ALWAYS_INLINE void ic_heap_place(ic_heap *heap, size_t seat)
{
    uint64_t rank = heap->head.waiting_ranks[seat];
    uint32_t slot = ic_heap_slot_in_seat(heap, seat);

    ic_heap_leave_seat(heap, seat);
    ic_heap_rise(heap, ic_heap_extend(heap), rank, slot);
}

void ic_internal_heap_settle(ic_heap *heap)
{
    size_t word;
    uint64_t bits;

    for (word = 0; word < IC_HEAP_SEAT_WORDS; word++)
        for (bits = heap->taken_seats[word]; bits != 0; bits &= bits - 1)
            ic_heap_place(heap, word * 64 + ic_lowest_bit(bits));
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

/* heap_order.c - keeping the tree in order, and searching it. */
#include "heap_internal.h"

/* The best of some siblings. */
typedef struct ic_heap_winner {
    uint64_t rank;
    size_t offset; /* from the first sibling */
} ic_heap_winner;

/*
 * Which sibling wins is unpredictable, so this is arithmetic, which compilers
 * do not turn into branches. A tie goes left, so padding never wins.
 */
static IC_ALWAYS_INLINE ic_heap_winner ic_heap_duel(ic_heap_winner left,
                                                    ic_heap_winner right,
                                                    size_t distance)
{
    size_t right_wins = 0 - (size_t)(left.rank < right.rank);
    ic_heap_winner winner;

    winner.rank = left.rank < right.rank ? right.rank : left.rank;
    winner.offset =
        left.offset + ((right.offset + distance - left.offset) & right_wins);
    return winner;
}

static IC_ALWAYS_INLINE ic_heap_winner ic_heap_best_of_2(const uint64_t *ranks)
{
    return ic_heap_duel((ic_heap_winner){ranks[0], 0},
                        (ic_heap_winner){ranks[1], 0}, 1);
}

static IC_ALWAYS_INLINE ic_heap_winner ic_heap_best_of_4(const uint64_t *ranks)
{
    return ic_heap_duel(ic_heap_best_of_2(ranks), ic_heap_best_of_2(ranks + 2),
                        2);
}

static IC_ALWAYS_INLINE ic_heap_winner ic_heap_best_of_8(const uint64_t *ranks)
{
    return ic_heap_duel(ic_heap_best_of_4(ranks), ic_heap_best_of_4(ranks + 4),
                        4);
}

/* Inlined once for each arity, which is then a constant. */
static IC_ALWAYS_INLINE void ic_heap_sink_by_rank(ic_heap *heap,
                                                  size_t position,
                                                  uint64_t rank, uint32_t slot,
                                                  size_t arity)
{
    const ic_heap_storage *storage = &heap->storage;
    const size_t placed = heap->placed;
    size_t first;

    while ((first = position * arity + 1) < placed) {
        const uint64_t *family = &storage->ranks[first];
        ic_heap_winner child = arity == 2   ? ic_heap_best_of_2(family)
                               : arity == 4 ? ic_heap_best_of_4(family)
                                            : ic_heap_best_of_8(family);

        if (child.rank <= rank)
            break;
        ic_heap_store(storage, position, child.rank,
                      storage->owners[first + child.offset]);
        position = first + child.offset;
    }
    ic_heap_store(storage, position, rank, slot);
}

static IC_ALWAYS_INLINE size_t ic_heap_parent(const ic_heap *heap,
                                              size_t position)
{
    return (position - 1) >> heap->arity_bits;
}

static IC_ALWAYS_INLINE size_t ic_heap_first_child(const ic_heap *heap,
                                                   size_t position)
{
    return (position << heap->arity_bits) + 1;
}

static IC_ALWAYS_INLINE void ic_heap_rise_by_rank(ic_heap *heap,
                                                  size_t position,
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

static IC_NOINLINE void ic_heap_sink_by_comparator(ic_heap *heap,
                                                   size_t position)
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

static IC_NOINLINE void ic_heap_sift_by_comparator(ic_heap *heap, size_t start)
{
    size_t position = start;

    while (position != 0 &&
           ic_internal_heap_precedes(heap, position,
                                     ic_heap_parent(heap, position))) {
        ic_heap_swap(heap, position, ic_heap_parent(heap, position));
        position = ic_heap_parent(heap, position);
    }
    if (position == start)
        ic_heap_sink_by_comparator(heap, position);
}

static IC_NOINLINE void ic_heap_sink(ic_heap *heap, size_t position,
                                     uint64_t rank, uint32_t slot)
{
    if (heap->arity_bits == 3)
        ic_heap_sink_by_rank(heap, position, rank, slot, 8);
    else if (heap->arity_bits == 2)
        ic_heap_sink_by_rank(heap, position, rank, slot, 4);
    else
        ic_heap_sink_by_rank(heap, position, rank, slot, 2);
}

/* The rank stored at `position` is still that of its last occupant. */
static IC_ALWAYS_INLINE void ic_heap_replace(ic_heap *heap, size_t position,
                                             uint64_t rank, uint32_t slot)
{
    if (IC_UNLIKELY(heap->options.compare != NULL)) {
        ic_heap_store(&heap->storage, position, rank, slot);
        ic_heap_sift_by_comparator(heap, position);
    } else if (rank >= heap->storage.ranks[position]) {
        ic_heap_rise_by_rank(heap, position, rank, slot);
    } else {
        ic_heap_sink(heap, position, rank, slot);
    }
}

void ic_internal_heap_sift(ic_heap *heap, size_t position, uint64_t rank,
                           uint32_t slot)
{
    ic_heap_replace(heap, position, rank, slot);
}

void ic_internal_heap_close_gap(ic_heap *heap, size_t position)
{
    size_t last = --heap->placed;
    uint64_t rank = heap->storage.ranks[last];

    heap->storage.ranks[last] = 0;

    /* From another branch, the last entry may belong above the gap. */
    if (position != last)
        ic_heap_replace(heap, position, rank, heap->storage.owners[last]);
}

void ic_internal_heap_settle(ic_heap *heap)
{
    size_t i;

    for (i = 0; i < heap->waiting; i++)
        ic_heap_rise_by_rank(heap, ic_heap_extend(heap),
                             heap->waiting_priorities[i] ^ heap->flip,
                             heap->waiting_slots[i]);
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
            ic_heap_sink(heap, parents, heap->storage.ranks[parents],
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

/* heap_best.c - finding the best entry of a heap, and popping it. */
#include "heap_removal.h"
#include "heap_tournament.h"

/* A heap smaller than this is likely to be in the cache. */
#define IC_HEAP_CACHED_ENTRIES 4096

static IC_ALWAYS_INLINE bool ic_heap_is_scannable(const ic_heap *heap)
{
    return heap->placed == 0 && heap->used_slots <= IC_HEAP_SCAN_LIMIT;
}

/* The best entry of a scannable heap, which is not empty. Seats are slots. */
static IC_ALWAYS_INLINE ic_heap_winner ic_heap_scan(const ic_heap *heap)
{
    const uint64_t *ranks = heap->head.waiting_ranks;
    ic_heap_winner best = ic_heap_best_of_8(ranks, 0);
    size_t first;

    for (first = 8; first < heap->used_slots; first += 8)
        best = ic_heap_duel(best, ic_heap_best_of_8(ranks, first));

    /* An entry of rank 0 ties with the empty seats. */
    if (IC_UNLIKELY(best.rank == 0))
        best.index = ic_heap_first_taken_seat(heap);
    return best;
}

ic_status ic_heap_at(ic_heap *heap, size_t index, ic_heap_entry *entry)
{
    if (heap->waiting != 0)
        ic_internal_heap_settle(heap);
    if (index >= heap->placed)
        return IC_NOT_FOUND;
    ic_heap_describe_position(heap, index, entry);
    return IC_OK;
}

ic_status ic_heap_peek(ic_heap *heap, ic_heap_entry *best)
{
    ic_heap_winner winner;

    if (heap->waiting == 0 || !ic_heap_is_scannable(heap))
        return ic_heap_at(heap, 0, best);
    winner = ic_heap_scan(heap);
    ic_heap_describe(heap, (uint32_t)winner.index, winner.rank, best);
    return IC_OK;
}

static IC_ALWAYS_INLINE void ic_heap_hand_over_root(ic_heap *heap,
                                                    ic_heap_entry *removed)
{
    ic_heap_hand_over(heap, heap->storage.owners[0], heap->storage.ranks[0],
                      removed);
}

static IC_ALWAYS_INLINE ic_status ic_heap_pop_by_scan(ic_heap *heap,
                                                      ic_heap_entry *removed)
{
    ic_heap_winner best = ic_heap_scan(heap);

    /* The remainder changes nothing, but lets the compiler simplify. */
    uint32_t slot = (uint32_t)best.index % IC_HEAP_SCAN_LIMIT;

    ic_heap_leave_seat(heap, slot);
    ic_heap_hand_over(heap, slot, best.rank, removed);
    if (IC_UNLIKELY(heap->waiting == 0))
        ic_heap_forget_slots(heap);
    return IC_OK;
}

/*
 * An insertion and then a pop is a common pair. The newcomer either leaves at
 * once or takes the root's place, which saves sifting it up.
 */
static IC_NOINLINE ic_status ic_heap_pop_after_insert(ic_heap *heap,
                                                      ic_heap_entry *removed)
{
    uint32_t slot = heap->last_seated;
    size_t seat = ic_heap_seat(slot);
    uint64_t rank = heap->head.waiting_ranks[seat];

    ic_heap_leave_seat(heap, seat);
    if (rank >= heap->storage.ranks[0]) {
        ic_heap_hand_over(heap, slot, rank, removed);
        return IC_OK;
    }
    ic_heap_hand_over_root(heap, removed);
    return heap->sink(heap, 0, rank, slot);
}

static IC_NOINLINE ic_status ic_heap_pop_root(ic_heap *heap,
                                              ic_heap_entry *removed)
{
    ic_heap_hand_over_root(heap, removed);
    return ic_heap_close_gap(heap, 0);
}

static IC_NOINLINE ic_status ic_heap_settle_and_pop(ic_heap *heap,
                                                    ic_heap_entry *removed)
{
    ic_internal_heap_settle(heap);
    return ic_heap_pop_root(heap, removed);
}

/* All of a pop but removing the key. */
static IC_ALWAYS_INLINE ic_status ic_heap_pop_entry(ic_heap *heap,
                                                    ic_heap_entry *removed)
{
    if (heap->waiting == 0)
        return heap->placed != 0 ? ic_heap_pop_root(heap, removed)
                                 : IC_NOT_FOUND;
    if (ic_heap_is_scannable(heap))
        return ic_heap_pop_by_scan(heap, removed);
    if (heap->waiting == 1 && heap->placed != 0 &&
        ic_heap_seat_is_taken(heap, ic_heap_seat(heap->last_seated)))
        return ic_heap_pop_after_insert(heap, removed);
    return ic_heap_settle_and_pop(heap, removed);
}

/*
 * In a large heap, the root's key and its bucket each miss the cache. So the
 * key is fetched a pop ahead, and its chain while the tree is being repaired.
 */
static IC_NOINLINE ic_status ic_heap_pop_keyed(ic_heap *heap,
                                               ic_heap_entry *removed)
{
    const ic_heap_storage *storage = &heap->storage;
    const bool is_large = heap->placed >= IC_HEAP_CACHED_ENTRIES;
    ic_heap_entry unwanted;

    if (removed == NULL)
        removed = &unwanted;
    if (is_large)
        IC_PREFETCH(&storage->chained[*ic_heap_bucket(
            heap, ic_heap_key(heap, storage->owners[0]))]);
    if (ic_heap_pop_entry(heap, removed) != IC_OK)
        return IC_NOT_FOUND;
    if (is_large) {
        IC_PREFETCH(&storage->chained[storage->owners[0]]);
        IC_PREFETCH(&storage->records[storage->owners[0]]);
    }
    ic_heap_unlink_key(heap, removed->key);
    return IC_OK;
}

ic_status ic_heap_pop(ic_heap *heap, ic_heap_entry *removed)
{
    if (heap->options.keyed)
        return ic_heap_pop_keyed(heap, removed);
    return ic_heap_pop_entry(heap, removed);
}

/* The next position in preorder outside this one's subtree; 0 at the end. */
static size_t ic_heap_skip_subtree(const ic_heap *heap, size_t position)
{
    while (position != 0 && (position % heap->options.arity == 0 ||
                             position + 1 == heap->placed))
        position = ic_heap_parent(heap, position);
    return position != 0 ? position + 1 : 0;
}

ic_status ic_heap_peek_if(ic_heap *heap, ic_heap_predicate accepts,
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
            refused = !accepts(context, &entry);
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

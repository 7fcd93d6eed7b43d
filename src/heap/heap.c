/*
 * heap.c - an indexed d-ary array heap, with stable handles and deferred
 * insertion.
 *
 * Layout.  An entry has a slot for as long as it lives (or until a shrink),
 * and a position in the tree, which changes with every sift.
 *
 *     handle --+                 by slot              by position
 *              +--> slot --> records, positions <--> slots, ranks
 *     key -----+
 *
 * A rank is a priority XOR `flip`, so that the highest rank is the best in
 * either order. Ranks have an array of their own, in which the eight children
 * of a node fill one cache line. So a sift compares adjacent integers, and
 * neither hashes nor follows a pointer. All arrays share one block: growth is
 * one allocation, made before anything changes.
 *
 * Deferred insertion.  Most transactions end before anyone asks for the
 * largest, so a new entry waits in a small unsorted buffer until a call needs
 * the order. A heap of a few entries never builds a tree, and scans the buffer.
 *
 * Deferred raises.  A tree too large for the cache logs a few raises and then
 * applies them together, so that their cache misses overlap.
 *
 *     heap_slots.[ch]    slots, handles, and forwarding after a shrink
 *     heap_keys.h        the hash table from key to slot
 *     heap_tree.[ch]     sifting; heap_tournament.h picks the best child
 *     heap_buffer.h      the waiting buffer
 *     heap_raises.[ch]   the log of deferred raises
 *     heap.c             operations on one entry, which combine the above
 *     heap_bulk.c        operations on many entries
 *     heap_search.c      the best entry that a predicate accepts
 *     heap_storage.c     the block
 *
 * Invariants, which heap_check.c audits:
 *
 * - Each of the first `used_slots` slots is on the free list, or its entry is
 *   in the tree or in the buffer, never both.
 * - `positions` and `slots` are inverses over the tree.
 * - No entry of the tree is better than its parent.
 * - IC_HEAP_MAX_ARITY zero ranks follow the tree, so that a sift can treat
 *   every family of children as complete.
 * - A deferred raise belongs to an entry of the tree.
 * - Every current handle and every key leads to its entry's slot.
 *
 * Alternatives that lost.  bench/heap keeps all but the last as contenders.
 *
 * - A pairing heap, as in PostgreSQL 17: 1.5 to 3.8 times slower on recorded
 *   reorder-buffer traces, since every change unlinks and melds a node.
 * - A binary heap with a hash table from entry to position, which pays for a
 *   hash lookup at every level of every sift.
 * - Arity 2 or 4, still an option: more levels, each a dependent load.
 * - Sifting each new entry at once: half the speed on traces that seldom evict.
 *
 * The usual case of each call is inlined and ends in a tail call, so that it
 * needs no stack frame. IC_NOINLINE keeps the rare cases out of its way.
 */
#include "heap_raises.h"
#include "heap_keys.h"

#define IC_HEAP_FIRST_CAPACITY 16

typedef enum ic_heap_change {
    IC_HEAP_SET,
    IC_HEAP_ADD,
    IC_HEAP_SUBTRACT
} ic_heap_change;

size_t ic_heap_count(const ic_heap *heap)
{
    return heap->tree_size + heap->waiting;
}

static ic_status ic_heap_no_such_key(const ic_heap *heap)
{
    return heap->options.keyed ? IC_NOT_FOUND : IC_INVALID;
}

/* Inserting. */

/* Queue the entry that has just taken `slot`. */
static IC_ALWAYS_INLINE ic_status ic_heap_admit(ic_heap *heap, uint32_t slot,
                                                uint64_t priority)
{
    uint64_t rank = priority ^ heap->head.flip;

    if (!ic_heap_can_wait(heap, slot))
        return heap->sift_up(heap, ic_heap_extend(heap), rank, slot);
    ic_heap_buffer_add(heap, slot, rank);
    return IC_OK;
}

/* Any insertion. `key` is absent, or else unused. */
static IC_NOINLINE ic_status ic_heap_insert_any(ic_heap *heap,
                                                uint64_t priority, void *data,
                                                ic_heap_handle *handle,
                                                uint64_t key)
{
    uint32_t slot;

    if (ic_heap_is_full(heap)) {
        size_t needed = heap->storage.capacity + 1;
        ic_status status = ic_heap_reserve(heap, needed > IC_HEAP_FIRST_CAPACITY
                                                     ? needed
                                                     : IC_HEAP_FIRST_CAPACITY);

        if (status != IC_OK)
            return status;
    }
    ic_internal_heap_skip_unsafe_serials(heap);
    slot = ic_heap_take_slot(heap, data, handle);
    if (heap->options.keyed)
        ic_heap_link_key(heap, ic_heap_bucket(heap, key), slot, key);
    return ic_heap_admit(heap, slot, priority);
}

ic_status ic_heap_insert(ic_heap *heap, uint64_t priority, void *data,
                         ic_heap_handle *handle)
{
    uint32_t slot;

    if (IC_UNLIKELY(heap->options.keyed))
        return IC_INVALID;
    if (IC_UNLIKELY(!ic_heap_can_take_slot(heap)))
        return ic_heap_insert_any(heap, priority, data, handle, 0);
    slot = ic_heap_take_slot(heap, data, handle);
    return ic_heap_admit(heap, slot, priority);
}

ic_status ic_heap_insert_by_key(ic_heap *heap, uint64_t key, uint64_t priority,
                                void *data, ic_heap_handle *handle)
{
    uint32_t *link;
    uint32_t slot;

    if (IC_UNLIKELY(!heap->options.keyed))
        return IC_INVALID;
    if (IC_UNLIKELY(!ic_heap_can_take_slot(heap))) {
        if (ic_heap_slot_of_key(heap, key) != IC_HEAP_NO_SLOT)
            return IC_EXISTS;
        return ic_heap_insert_any(heap, priority, data, handle, key);
    }
    link = ic_heap_link_to(heap, key);
    if (*link != IC_HEAP_NO_SLOT)
        return IC_EXISTS;
    slot = ic_heap_take_slot(heap, data, handle);
    ic_heap_link_key(heap, link, slot, key);
    return ic_heap_admit(heap, slot, priority);
}

/* Finding. */

static IC_ALWAYS_INLINE ic_status ic_heap_copy_out(const ic_heap *heap,
                                                   uint32_t slot,
                                                   ic_heap_entry *entry)
{
    uint32_t position = heap->storage.positions[slot];

    ic_heap_describe(heap, slot,
                     position == IC_HEAP_WAITING
                         ? ic_heap_waiting_rank(heap, slot)
                         : heap->storage.ranks[position] +
                               ic_heap_deferred_gain(heap, slot),
                     entry);
    return IC_OK;
}

bool ic_heap_contains(const ic_heap *heap, ic_heap_handle handle)
{
    return ic_heap_slot_of_handle(heap, handle) != IC_HEAP_NO_SLOT;
}

bool ic_heap_contains_by_key(const ic_heap *heap, uint64_t key)
{
    return ic_heap_slot_of_key(heap, key) != IC_HEAP_NO_SLOT;
}

ic_status ic_heap_find(const ic_heap *heap, ic_heap_handle handle,
                       ic_heap_entry *entry)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    if (slot == IC_HEAP_NO_SLOT)
        return IC_STALE;
    return ic_heap_copy_out(heap, slot, entry);
}

ic_status ic_heap_find_by_key(const ic_heap *heap, uint64_t key,
                              ic_heap_entry *entry)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    if (slot == IC_HEAP_NO_SLOT)
        return ic_heap_no_such_key(heap);
    return ic_heap_copy_out(heap, slot, entry);
}

/* Changing. */

static IC_ALWAYS_INLINE ic_status ic_heap_compute(uint64_t *priority,
                                                  ic_heap_change change,
                                                  uint64_t operand)
{
    if (change == IC_HEAP_ADD) {
        if (IC_UNLIKELY(*priority + operand < operand))
            return IC_OVERFLOW;
        *priority += operand;
    } else if (change == IC_HEAP_SUBTRACT) {
        if (IC_UNLIKELY(*priority < operand))
            return IC_UNDERFLOW;
        *priority -= operand;
    } else {
        *priority = operand;
    }
    return IC_OK;
}

/* No raise may be deferred. */
static IC_ALWAYS_INLINE ic_status ic_heap_change_now(ic_heap *heap,
                                                     uint32_t slot,
                                                     ic_heap_change change,
                                                     uint64_t operand)
{
    uint32_t position = heap->storage.positions[slot];
    bool waits = position == IC_HEAP_WAITING;
    uint64_t old = waits ? ic_heap_waiting_rank(heap, slot)
                         : heap->storage.ranks[position];
    uint64_t priority = old ^ heap->head.flip;
    ic_status status = ic_heap_compute(&priority, change, operand);
    uint64_t rank = priority ^ heap->head.flip;

    if (status != IC_OK)
        return status;
    if (waits) {
        ic_heap_set_waiting_rank(heap, slot, rank);
        return IC_OK;
    }
    if (change == IC_HEAP_SET)
        return ic_heap_sift_either_way(heap, position, rank, slot);
    return (rank > old ? heap->sift_up : heap->sift_down)(heap, position, rank,
                                                          slot);
}

static IC_NOINLINE ic_status ic_heap_change_after_raises(ic_heap *heap,
                                                         uint32_t slot,
                                                         uint64_t operand,
                                                         ic_heap_change change)
{
    ic_internal_heap_apply_raises(heap);
    return ic_heap_change_now(heap, slot, change, operand);
}

static IC_ALWAYS_INLINE ic_status ic_heap_change_slot(ic_heap *heap,
                                                      uint32_t slot,
                                                      ic_heap_change change,
                                                      uint64_t operand)
{
    /* In a min-heap, it is subtraction that raises a rank. */
    if (change != IC_HEAP_SET && heap->tree_size >= heap->raises.least_tree &&
        (change == IC_HEAP_ADD) == (heap->head.flip == 0) &&
        !ic_heap_raises_are_paused(heap) &&
        ic_heap_can_defer_raise(heap, slot, operand))
        return ic_heap_defer_raise(heap, slot, operand);
    if (IC_UNLIKELY(heap->raises.count != 0))
        return ic_heap_change_after_raises(heap, slot, operand, change);
    return ic_heap_change_now(heap, slot, change, operand);
}

static IC_NOINLINE ic_status ic_heap_change_moved(ic_heap *heap,
                                                  ic_heap_handle handle,
                                                  uint64_t operand,
                                                  ic_heap_change change)
{
    uint32_t slot = ic_internal_heap_forward(heap, handle);

    if (slot == IC_HEAP_NO_SLOT)
        return IC_STALE;
    return ic_heap_change_slot(heap, slot, change, operand);
}

static IC_ALWAYS_INLINE ic_status
ic_heap_change_by_handle(ic_heap *heap, ic_heap_handle handle,
                         ic_heap_change change, uint64_t operand)
{
    if (IC_UNLIKELY(!ic_heap_is_at_home(heap, handle)))
        return ic_heap_change_moved(heap, handle, operand, change);
    return ic_heap_change_slot(heap, ic_heap_home_slot(handle), change,
                               operand);
}

ic_status ic_heap_set_priority(ic_heap *heap, ic_heap_handle handle,
                               uint64_t priority)
{
    return ic_heap_change_by_handle(heap, handle, IC_HEAP_SET, priority);
}

ic_status ic_internal_heap_add(ic_heap *heap, ic_heap_handle handle,
                               uint64_t amount)
{
    return ic_heap_change_by_handle(heap, handle, IC_HEAP_ADD, amount);
}

ic_status ic_heap_subtract(ic_heap *heap, ic_heap_handle handle,
                           uint64_t amount)
{
    return ic_heap_change_by_handle(heap, handle, IC_HEAP_SUBTRACT, amount);
}

static IC_ALWAYS_INLINE ic_status ic_heap_change_by_key(ic_heap *heap,
                                                        uint64_t key,
                                                        ic_heap_change change,
                                                        uint64_t operand)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    if (slot == IC_HEAP_NO_SLOT)
        return ic_heap_no_such_key(heap);
    return ic_heap_change_slot(heap, slot, change, operand);
}

ic_status ic_heap_set_priority_by_key(ic_heap *heap, uint64_t key,
                                      uint64_t priority)
{
    return ic_heap_change_by_key(heap, key, IC_HEAP_SET, priority);
}

ic_status ic_heap_add_by_key(ic_heap *heap, uint64_t key, uint64_t amount)
{
    return ic_heap_change_by_key(heap, key, IC_HEAP_ADD, amount);
}

ic_status ic_heap_subtract_by_key(ic_heap *heap, uint64_t key, uint64_t amount)
{
    return ic_heap_change_by_key(heap, key, IC_HEAP_SUBTRACT, amount);
}

static ic_status ic_heap_set_slot_data(ic_heap *heap, uint32_t slot, void *data)
{
    heap->storage.records[slot].data = data;
    if (heap->options.compare != NULL) {
        uint32_t position = heap->storage.positions[slot];

        heap->sift_down(heap, position, heap->storage.ranks[position], slot);
    }
    return IC_OK;
}

ic_status ic_heap_set_data(ic_heap *heap, ic_heap_handle handle, void *data)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    if (slot == IC_HEAP_NO_SLOT)
        return IC_STALE;
    return ic_heap_set_slot_data(heap, slot, data);
}

ic_status ic_heap_set_data_by_key(ic_heap *heap, uint64_t key, void *data)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    if (slot == IC_HEAP_NO_SLOT)
        return ic_heap_no_such_key(heap);
    return ic_heap_set_slot_data(heap, slot, data);
}

ic_status ic_heap_upsert_by_key(ic_heap *heap, uint64_t key, uint64_t priority,
                                void *data, ic_heap_handle *handle)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    if (slot == IC_HEAP_NO_SLOT)
        return ic_heap_insert_by_key(heap, key, priority, data, handle);
    heap->storage.records[slot].data = data;
    if (handle != NULL)
        *handle = heap->storage.records[slot].handle;
    return ic_heap_change_slot(heap, slot, IC_HEAP_SET, priority);
}

/* Removing. */

/* Copy out an entry and free its slot. The caller unlinks it from the rest. */
static IC_ALWAYS_INLINE void ic_heap_hand_over(ic_heap *heap, uint32_t slot,
                                               uint64_t rank,
                                               ic_heap_entry *removed)
{
    if (IC_LIKELY(removed != NULL))
        ic_heap_describe(heap, slot, rank, removed);
    ic_heap_free_slot(heap, slot);
}

/* Close the gap that an entry, whose slot is free, has left in the tree. */
static IC_ALWAYS_INLINE ic_status ic_heap_close_gap(ic_heap *heap,
                                                    size_t position)
{
    size_t last = --heap->tree_size;
    uint64_t rank = heap->storage.ranks[last];

    heap->storage.ranks[last] = 0;
    if (position == last) {
        if (last + heap->waiting == 0)
            ic_heap_forget_slots(heap);
        return IC_OK;
    }

    /* From another branch, the last entry may belong above the gap. */
    return ic_heap_sift_either_way(heap, position, rank,
                                   heap->storage.slots[last]);
}

/* The caller has dealt with the key. */
static IC_ALWAYS_INLINE ic_status ic_heap_remove_slot(ic_heap *heap,
                                                      uint32_t slot,
                                                      ic_heap_entry *removed)
{
    uint32_t position;

    if (IC_UNLIKELY(heap->raises.count != 0))
        ic_internal_heap_apply_raises(heap);
    position = heap->storage.positions[slot];
    if (removed != NULL)
        ic_heap_copy_out(heap, slot, removed);
    if (position == IC_HEAP_WAITING) {
        ic_heap_buffer_remove(heap, ic_heap_cell(slot));
        ic_heap_free_slot(heap, slot);
        return IC_OK;
    }
    ic_heap_free_slot(heap, slot);
    return ic_heap_close_gap(heap, position);
}

static IC_NOINLINE ic_status ic_heap_remove_any(ic_heap *heap,
                                                ic_heap_handle handle,
                                                ic_heap_entry *removed)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    if (slot == IC_HEAP_NO_SLOT)
        return IC_STALE;
    if (heap->options.keyed)
        ic_heap_unlink_key(heap, ic_heap_key(heap, slot));
    return ic_heap_remove_slot(heap, slot, removed);
}

ic_status ic_heap_remove(ic_heap *heap, ic_heap_handle handle,
                         ic_heap_entry *removed)
{
    if (IC_LIKELY(ic_heap_is_waiting(heap, handle) && !heap->options.keyed)) {
        uint32_t slot = ic_heap_home_slot(handle);

        ic_heap_hand_over(heap, slot, ic_heap_waiting_rank(heap, slot),
                          removed);
        ic_heap_buffer_remove(heap, ic_heap_cell(slot));
        return IC_OK;
    }
    if (!ic_heap_is_at_home(heap, handle) &&
        !ic_heap_may_have_moved(heap, handle))
        return IC_STALE;
    return ic_heap_remove_any(heap, handle, removed);
}

ic_status ic_heap_remove_by_key(ic_heap *heap, uint64_t key,
                                ic_heap_entry *removed)
{
    uint32_t slot;

    if (heap->storage.bucket_count == 0)
        return ic_heap_no_such_key(heap);
    slot = ic_heap_unlink_key(heap, key);
    if (slot == IC_HEAP_NO_SLOT)
        return IC_NOT_FOUND;
    return ic_heap_remove_slot(heap, slot, removed);
}

/* Reading the order. */

ic_status ic_heap_at(ic_heap *heap, size_t index, ic_heap_entry *entry)
{
    if (heap->waiting + heap->raises.count != 0)
        ic_internal_heap_catch_up(heap);
    if (index >= heap->tree_size)
        return IC_NOT_FOUND;
    ic_heap_describe_position(heap, index, entry);
    return IC_OK;
}

ic_status ic_heap_peek(ic_heap *heap, ic_heap_entry *best)
{
    ic_heap_winner winner;

    if (heap->waiting == 0 || !ic_heap_is_scannable(heap))
        return ic_heap_at(heap, 0, best);
    winner = ic_heap_buffer_scan(heap);
    ic_heap_describe(heap, (uint32_t)winner.index, winner.rank, best);
    return IC_OK;
}

static IC_ALWAYS_INLINE void ic_heap_hand_over_root(ic_heap *heap,
                                                    ic_heap_entry *removed)
{
    ic_heap_hand_over(heap, heap->storage.slots[0], heap->storage.ranks[0],
                      removed);
}

static IC_ALWAYS_INLINE ic_status ic_heap_pop_by_scan(ic_heap *heap,
                                                      ic_heap_entry *removed)
{
    ic_heap_winner best = ic_heap_buffer_scan(heap);

    /* The remainder changes nothing, but lets the compiler simplify. */
    uint32_t slot = (uint32_t)best.index % IC_HEAP_SCAN_LIMIT;

    ic_heap_buffer_remove(heap, slot);
    ic_heap_hand_over(heap, slot, best.rank, removed);
    if (IC_UNLIKELY(heap->waiting == 0))
        ic_heap_forget_slots(heap);
    return IC_OK;
}

/*
 * An insertion and then a pop is a common pair. The newcomer either leaves at
 * once or replaces the root, which saves sifting it up.
 */
static IC_NOINLINE ic_status ic_heap_pop_after_insert(ic_heap *heap,
                                                      ic_heap_entry *removed)
{
    uint32_t slot = heap->last_buffered;
    uint64_t rank = ic_heap_waiting_rank(heap, slot);

    ic_heap_buffer_remove(heap, ic_heap_cell(slot));
    if (rank >= heap->storage.ranks[0]) {
        ic_heap_hand_over(heap, slot, rank, removed);
        return IC_OK;
    }
    ic_heap_hand_over_root(heap, removed);
    return heap->sift_down(heap, 0, rank, slot);
}

static IC_NOINLINE ic_status ic_heap_pop_root(ic_heap *heap,
                                              ic_heap_entry *removed)
{
    ic_heap_hand_over_root(heap, removed);
    return ic_heap_close_gap(heap, 0);
}

static IC_NOINLINE ic_status ic_heap_flush_and_pop(ic_heap *heap,
                                                   ic_heap_entry *removed)
{
    ic_heap_buffer_flush(heap);
    return ic_heap_pop_root(heap, removed);
}

/* All of a pop but removing the key. */
static IC_ALWAYS_INLINE ic_status ic_heap_pop_entry(ic_heap *heap,
                                                    ic_heap_entry *removed)
{
    if (heap->waiting == 0)
        return heap->tree_size != 0 ? ic_heap_pop_root(heap, removed)
                                    : IC_NOT_FOUND;
    if (ic_heap_is_scannable(heap))
        return ic_heap_pop_by_scan(heap, removed);
    if (ic_heap_only_newest_waits(heap) && heap->tree_size != 0)
        return ic_heap_pop_after_insert(heap, removed);
    return ic_heap_flush_and_pop(heap, removed);
}

/*
 * In a large heap, the root's key and its bucket each miss the cache. So the
 * key is fetched a pop ahead, and its chain while the tree is being repaired.
 */
static IC_NOINLINE ic_status ic_heap_pop_keyed(ic_heap *heap,
                                               ic_heap_entry *removed)
{
    const ic_heap_storage *storage = &heap->storage;
    const bool is_large = heap->tree_size >= IC_HEAP_CACHED_ENTRIES;
    ic_heap_entry unwanted;

    if (removed == NULL)
        removed = &unwanted;
    if (is_large)
        IC_PREFETCH(&storage->chained[*ic_heap_bucket(
            heap, ic_heap_key(heap, storage->slots[0]))]);
    if (ic_heap_pop_entry(heap, removed) != IC_OK)
        return IC_NOT_FOUND;
    if (is_large)
        IC_PREFETCH(&storage->chained[storage->slots[0]]);
    ic_heap_unlink_key(heap, removed->key);
    return IC_OK;
}

static IC_NOINLINE ic_status ic_heap_pop_after_raises(ic_heap *heap,
                                                      ic_heap_entry *removed)
{
    ic_internal_heap_apply_raises(heap);
    return heap->options.keyed ? ic_heap_pop_keyed(heap, removed)
                               : ic_heap_pop_entry(heap, removed);
}

ic_status ic_heap_pop(ic_heap *heap, ic_heap_entry *removed)
{
    if (IC_UNLIKELY(heap->raises.count != 0))
        return ic_heap_pop_after_raises(heap, removed);
    if (heap->options.keyed)
        return ic_heap_pop_keyed(heap, removed);
    return ic_heap_pop_entry(heap, removed);
}

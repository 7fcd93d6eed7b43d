/*
 * heap.c - an indexed d-ary array heap, whose last few entries are unordered.
 *
 * Layout.  An entry has a slot for as long as it lives (or until a shrink),
 * and a position in the array, which changes with every sift.
 *
 *     handle --+                 by slot              by position
 *              +--> slot --> records, positions <--> slots, ranks
 *     key -----+
 *
 * A rank is a priority XOR `flip`, so that the highest rank is the best in
 * either order. The ranks of a node's eight children fill one cache line. So a
 * sift compares adjacent integers, and neither hashes nor follows a pointer.
 * The free slots lie in `slots` after the entries', and need no list.
 *
 * The tail.  Most transactions end before anyone asks for the largest. So only
 * the first `ordered` positions form a tree, and a new entry waits after them
 * until a call needs the order. A heap of a few entries is all tail, and is
 * scanned. With a comparator there is no tail, since what it looks at could
 * change while an entry waited. The tail's ranks may be cached: heap_cache.h.
 *
 * Invariants, which heap_check.c audits:
 * - `slots` holds each used slot once; `positions` is its inverse for entries.
 * - No entry of the tree is better than its parent.
 * - Only entries of the tail are cached.
 * - Every current handle and every key leads to its entry's slot.
 *
 * Alternatives.  A pairing heap, as in PostgreSQL 17, unlinks and melds a node
 * at every change. A binary heap with a hash table from entry to position
 * hashes at every level of every sift.
 */
#include "heap_tree.h"

#define IC_HEAP_FIRST_CAPACITY 16

typedef enum ic_heap_change {
    IC_HEAP_SET,
    IC_HEAP_ADD,
    IC_HEAP_SUBTRACT
} ic_heap_change;

size_t ic_heap_count(const ic_heap *heap)
{
    return heap->count;
}

/* Inserting. */

static IC_ALWAYS_INLINE ic_status ic_heap_admit(ic_heap *heap, bool keyed,
                                                uint64_t key, uint64_t priority,
                                                void *data,
                                                ic_heap_handle *handle)
{
    const bool tail_is_full = heap->count - heap->ordered == heap->longest_tail;
    ic_heap_handle issued = ic_heap_append(heap, keyed, key, priority, data);

    if (heap->cache_in_use)
        ic_heap_cache(heap, issued, priority);
    if (handle != NULL)
        *handle = issued;
    return tail_is_full ? ic_internal_heap_order(heap, heap->count) : IC_OK;
}

static IC_NOINLINE ic_status ic_heap_prepare_and_admit(ic_heap *heap,
                                                       uint64_t priority,
                                                       void *data,
                                                       ic_heap_handle *handle,
                                                       uint64_t key)
{
    if (heap->count == heap->capacity) {
        ic_status status = ic_heap_reserve(
            heap, heap->count < IC_HEAP_FIRST_CAPACITY ? IC_HEAP_FIRST_CAPACITY
                                                       : heap->count + 1);

        if (status != IC_OK)
            return status;
    }
    ic_heap_skip_moved_handles(heap);
    return ic_heap_admit(heap, heap->options.keyed, key, priority, data,
                         handle);
}

static IC_ALWAYS_INLINE ic_status ic_heap_insert_new(ic_heap *heap, bool keyed,
                                                     uint64_t key,
                                                     uint64_t priority,
                                                     void *data,
                                                     ic_heap_handle *handle)
{
    if (IC_UNLIKELY(heap->options.keyed != keyed))
        return IC_INVALID;
    if (IC_UNLIKELY(heap->count == heap->capacity || heap->forward_count != 0))
        return ic_heap_prepare_and_admit(heap, priority, data, handle, key);
    return ic_heap_admit(heap, keyed, key, priority, data, handle);
}

ic_status ic_heap_insert(ic_heap *heap, uint64_t priority, void *data,
                         ic_heap_handle *handle)
{
    return ic_heap_insert_new(heap, false, 0, priority, data, handle);
}

ic_status ic_heap_insert_by_key(ic_heap *heap, uint64_t key, uint64_t priority,
                                void *data, ic_heap_handle *handle)
{
    if (ic_heap_slot_of_key(heap, key) != IC_NONE)
        return IC_EXISTS;
    return ic_heap_insert_new(heap, true, key, priority, data, handle);
}

/* What can be done to an entry, given its slot. */

static inline ic_status ic_heap_copy_out(const ic_heap *heap, uint32_t slot,
                                         ic_heap_entry *entry)
{
    ic_heap_describe(heap, heap->positions[slot], entry);
    return IC_OK;
}

static inline ic_status ic_heap_settle(ic_heap *heap, size_t position)
{
    return position < heap->ordered ? ic_internal_heap_sift(heap, position)
                                    : IC_OK;
}

static IC_ALWAYS_INLINE ic_status ic_heap_change_slot(ic_heap *heap,
                                                      uint32_t slot,
                                                      ic_heap_change change,
                                                      uint64_t operand)
{
    size_t position = heap->positions[slot];
    uint64_t *rank =
        ic_heap_rank(heap, position, ic_heap_handle_at(heap, slot));
    uint64_t priority = *rank ^ heap->flip;

    if (change == IC_HEAP_ADD && priority + operand < operand)
        return IC_OVERFLOW;
    if (change == IC_HEAP_SUBTRACT && priority < operand)
        return IC_UNDERFLOW;
    priority = change == IC_HEAP_ADD        ? priority + operand
               : change == IC_HEAP_SUBTRACT ? priority - operand
                                            : operand;
    *rank = priority ^ heap->flip;
    return ic_heap_settle(heap, position);
}

static ic_status ic_heap_set_slot_data(ic_heap *heap, uint32_t slot, void *data)
{
    heap->records[slot].data = data;
    return heap->options.compare != NULL
               ? ic_heap_settle(heap, heap->positions[slot])
               : IC_OK;
}

static IC_ALWAYS_INLINE ic_status ic_heap_take_out(ic_heap *heap, bool keyed,
                                                   size_t position,
                                                   uint32_t slot,
                                                   ic_heap_entry *removed)
{
    const size_t ordered = ic_lesser(heap->ordered, heap->count - 1);

    if (position < ordered)
        ic_heap_write_back(heap);
    heap->ordered = ordered;
    if (removed != NULL)
        ic_heap_gather(heap, keyed, position, slot, removed);
    ic_heap_extract(heap, keyed, position, slot);
    return position < ordered ? ic_internal_heap_sift(heap, position) : IC_OK;
}

static IC_NOINLINE ic_status ic_heap_take_out_keyed(ic_heap *heap,
                                                    size_t position,
                                                    uint32_t slot,
                                                    ic_heap_entry *removed)
{
    return ic_heap_take_out(heap, true, position, slot, removed);
}

static IC_ALWAYS_INLINE ic_status ic_heap_remove_at(ic_heap *heap,
                                                    size_t position,
                                                    uint32_t slot,
                                                    ic_heap_entry *removed)
{
    return heap->options.keyed
               ? ic_heap_take_out_keyed(heap, position, slot, removed)
               : ic_heap_take_out(heap, false, position, slot, removed);
}

/* By handle. */

bool ic_heap_contains(const ic_heap *heap, ic_heap_handle handle)
{
    return ic_heap_slot_of_handle(heap, handle) != IC_NONE;
}

ic_status ic_heap_find(const ic_heap *heap, ic_heap_handle handle,
                       ic_heap_entry *entry)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    return slot == IC_NONE ? IC_STALE : ic_heap_copy_out(heap, slot, entry);
}

static IC_ALWAYS_INLINE ic_status
ic_heap_change_by_handle(ic_heap *heap, ic_heap_handle handle,
                         ic_heap_change change, uint64_t operand)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    return slot == IC_NONE ? IC_STALE
                           : ic_heap_change_slot(heap, slot, change, operand);
}

ic_status ic_heap_set_priority(ic_heap *heap, ic_heap_handle handle,
                               uint64_t priority)
{
    return ic_heap_change_by_handle(heap, handle, IC_HEAP_SET, priority);
}

ic_status ic_internal_heap_add(ic_heap *heap, ic_heap_handle handle,
                               uint64_t amount)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    if (slot == IC_NONE)
        return IC_STALE;
    if (heap->positions[slot] >= heap->ordered && heap->flip == 0) {
        heap->cache_in_use = true;
        ic_heap_cache(heap, handle, heap->ranks[heap->positions[slot]]);
    }
    return ic_heap_change_slot(heap, slot, IC_HEAP_ADD, amount);
}

ic_status ic_heap_subtract(ic_heap *heap, ic_heap_handle handle,
                           uint64_t amount)
{
    return ic_heap_change_by_handle(heap, handle, IC_HEAP_SUBTRACT, amount);
}

ic_status ic_heap_set_data(ic_heap *heap, ic_heap_handle handle, void *data)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    return slot == IC_NONE ? IC_STALE : ic_heap_set_slot_data(heap, slot, data);
}

ic_status ic_heap_remove(ic_heap *heap, ic_heap_handle handle,
                         ic_heap_entry *removed)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    return slot == IC_NONE
               ? IC_STALE
               : ic_heap_remove_at(heap, heap->positions[slot], slot, removed);
}

/* By key. */

static ic_status ic_heap_no_such_key(const ic_heap *heap)
{
    return heap->options.keyed ? IC_NOT_FOUND : IC_INVALID;
}

bool ic_heap_contains_by_key(const ic_heap *heap, uint64_t key)
{
    return ic_heap_slot_of_key(heap, key) != IC_NONE;
}

ic_status ic_heap_find_by_key(const ic_heap *heap, uint64_t key,
                              ic_heap_entry *entry)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    return slot == IC_NONE ? ic_heap_no_such_key(heap)
                           : ic_heap_copy_out(heap, slot, entry);
}

static IC_ALWAYS_INLINE ic_status ic_heap_change_by_key(ic_heap *heap,
                                                        uint64_t key,
                                                        ic_heap_change change,
                                                        uint64_t operand)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    return slot == IC_NONE ? ic_heap_no_such_key(heap)
                           : ic_heap_change_slot(heap, slot, change, operand);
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

ic_status ic_heap_set_data_by_key(ic_heap *heap, uint64_t key, void *data)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    return slot == IC_NONE ? ic_heap_no_such_key(heap)
                           : ic_heap_set_slot_data(heap, slot, data);
}

ic_status ic_heap_upsert_by_key(ic_heap *heap, uint64_t key, uint64_t priority,
                                void *data, ic_heap_handle *handle)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    if (slot == IC_NONE)
        return ic_heap_insert_by_key(heap, key, priority, data, handle);
    heap->records[slot].data = data;
    if (handle != NULL)
        *handle = heap->records[slot].handle;
    return ic_heap_change_slot(heap, slot, IC_HEAP_SET, priority);
}

ic_status ic_heap_remove_by_key(ic_heap *heap, uint64_t key,
                                ic_heap_entry *removed)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    return slot == IC_NONE
               ? ic_heap_no_such_key(heap)
               : ic_heap_remove_at(heap, heap->positions[slot], slot, removed);
}

/* Reading the order. */

ic_status ic_heap_at(ic_heap *heap, size_t index, ic_heap_entry *entry)
{
    if (index >= heap->count)
        return IC_NOT_FOUND;
    /* Now, or a peek would move entries under the caller's loop. */
    ic_internal_heap_order_all(heap);
    ic_heap_describe(heap, index, entry);
    return IC_OK;
}

ic_status ic_heap_peek(ic_heap *heap, ic_heap_entry *best)
{
    if (heap->count == 0)
        return IC_NOT_FOUND;
    ic_heap_describe(heap, ic_heap_best(heap), best);
    return IC_OK;
}

ic_status ic_heap_pop(ic_heap *heap, ic_heap_entry *removed)
{
    size_t position;

    if (heap->count == 0)
        return IC_NOT_FOUND;
    position = ic_heap_best(heap);
    return ic_heap_remove_at(heap, position, heap->slots[position], removed);
}

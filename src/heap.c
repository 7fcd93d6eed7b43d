/* heap.c - finding, changing and removing an entry, by handle or by key. */
#include "heap_removal.h"

typedef enum ic_heap_change {
    IC_HEAP_SET,
    IC_HEAP_ADD,
    IC_HEAP_SUBTRACT
} ic_heap_change;

size_t ic_heap_count(const ic_heap *heap)
{
    return heap->placed + heap->waiting;
}

/*
 * The operations on a slot. Each has a caller by handle and one by key, and
 * is inlined so that the usual case calls nothing.
 */

static IC_ALWAYS_INLINE ic_status ic_heap_copy_out(const ic_heap *heap,
                                                   uint32_t slot,
                                                   ic_heap_entry *entry)
{
    uint32_t place = heap->storage.places[slot];

    ic_heap_describe(heap, slot,
                     place == IC_HEAP_WAITING
                         ? heap->head.waiting_ranks[ic_heap_seat(slot)]
                         : heap->storage.ranks[place],
                     entry);
    return IC_OK;
}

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

static IC_ALWAYS_INLINE ic_status ic_heap_change_slot(ic_heap *heap,
                                                      uint32_t slot,
                                                      ic_heap_change change,
                                                      uint64_t operand)
{
    uint32_t place = heap->storage.places[slot];
    bool waits = place == IC_HEAP_WAITING;
    uint64_t *old = waits ? &heap->head.waiting_ranks[ic_heap_seat(slot)]
                          : &heap->storage.ranks[place];
    uint64_t priority = *old ^ heap->head.flip;
    ic_status status = ic_heap_compute(&priority, change, operand);
    uint64_t rank = priority ^ heap->head.flip;

    if (status != IC_OK)
        return status;
    if (waits) {
        *old = rank;
        return IC_OK;
    }
    if (change == IC_HEAP_SET)
        return ic_heap_sift(heap, place, rank, slot);
    return (rank > *old ? heap->rise : heap->sink)(heap, place, rank, slot);
}

static ic_status ic_heap_set_slot_data(ic_heap *heap, uint32_t slot, void *data)
{
    heap->storage.records[slot].data = data;
    if (heap->options.compare != NULL) {
        uint32_t position = heap->storage.places[slot];

        heap->sink(heap, position, heap->storage.ranks[position], slot);
    }
    return IC_OK;
}

/* The caller has dealt with the key. */
static IC_ALWAYS_INLINE ic_status ic_heap_remove_slot(ic_heap *heap,
                                                      uint32_t slot,
                                                      ic_heap_entry *removed)
{
    uint32_t place = heap->storage.places[slot];

    if (removed != NULL)
        ic_heap_copy_out(heap, slot, removed);
    if (place == IC_HEAP_WAITING) {
        ic_heap_leave_seat(heap, ic_heap_seat(slot));
        ic_heap_free_slot(heap, slot);
        return IC_OK;
    }
    ic_heap_free_slot(heap, slot);
    return ic_heap_close_gap(heap, place);
}

/* By handle. */

bool ic_heap_contains(const ic_heap *heap, ic_heap_handle handle)
{
    return ic_heap_slot_of_handle(heap, handle) != IC_HEAP_NO_SLOT;
}

ic_status ic_heap_find(const ic_heap *heap, ic_heap_handle handle,
                       ic_heap_entry *entry)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    if (slot == IC_HEAP_NO_SLOT)
        return IC_STALE;
    return ic_heap_copy_out(heap, slot, entry);
}

/* Out of line, so that the usual case needs no stack frame. */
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

ic_status ic_heap_set_data(ic_heap *heap, ic_heap_handle handle, void *data)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    if (slot == IC_HEAP_NO_SLOT)
        return IC_STALE;
    return ic_heap_set_slot_data(heap, slot, data);
}

/* Out of line, like ic_heap_change_moved. */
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
    size_t seat = ic_heap_seat(handle);

    if (IC_LIKELY(heap->head.waiting_handles[seat] == handle &&
                  !heap->options.keyed)) {
        ic_heap_hand_over(heap, ic_heap_home_slot(handle),
                          heap->head.waiting_ranks[seat], removed);
        ic_heap_leave_seat(heap, seat);
        return IC_OK;
    }
    if (!ic_heap_is_at_home(heap, handle) &&
        !ic_heap_may_have_moved(heap, handle))
        return IC_STALE;
    return ic_heap_remove_any(heap, handle, removed);
}

/* By key. */

static ic_status ic_heap_no_such_key(const ic_heap *heap)
{
    return heap->options.keyed ? IC_NOT_FOUND : IC_INVALID;
}

bool ic_heap_contains_by_key(const ic_heap *heap, uint64_t key)
{
    return ic_heap_slot_of_key(heap, key) != IC_HEAP_NO_SLOT;
}

ic_status ic_heap_find_by_key(const ic_heap *heap, uint64_t key,
                              ic_heap_entry *entry)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    if (slot == IC_HEAP_NO_SLOT)
        return ic_heap_no_such_key(heap);
    return ic_heap_copy_out(heap, slot, entry);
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

ic_status ic_heap_set_data_by_key(ic_heap *heap, uint64_t key, void *data)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    if (slot == IC_HEAP_NO_SLOT)
        return ic_heap_no_such_key(heap);
    return ic_heap_set_slot_data(heap, slot, data);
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

/* heap.c - inserting, finding, changing and removing a heap's entries. */
#include "heap_internal.h"

typedef enum ic_heap_change {
    IC_HEAP_SET,
    IC_HEAP_ADD,
    IC_HEAP_SUBTRACT
} ic_heap_change;

size_t ic_heap_count(const ic_heap *heap)
{
    return heap->placed + heap->waiting;
}

static IC_ALWAYS_INLINE bool ic_heap_is_full(const ic_heap *heap)
{
    return heap->free_slot == IC_HEAP_NO_SLOT &&
           heap->used_slots == heap->storage.capacity;
}

/*
 * Once the serial number has wrapped, a handle made from it could be 0, or be
 * that of an old entry which a shrink has moved.
 */
static IC_ALWAYS_INLINE bool ic_heap_next_serial_is_safe(const ic_heap *heap)
{
    return heap->serial + IC_HEAP_SERIAL_STEP > heap->newest_moved;
}

static void ic_heap_skip_unsafe_serials(ic_heap *heap)
{
    uint64_t slot =
        heap->free_slot != IC_HEAP_NO_SLOT ? heap->free_slot : heap->used_slots;

    for (;; heap->serial += IC_HEAP_SERIAL_STEP) {
        uint64_t next = heap->serial + IC_HEAP_SERIAL_STEP;

        if (next != 0 &&
            ic_internal_heap_forward(heap, next + slot) == IC_HEAP_NO_SLOT)
            return;
    }
}

/* Give `data` a slot and a handle. There must be room. */
static IC_ALWAYS_INLINE uint32_t ic_heap_take_slot(ic_heap *heap, void *data,
                                                   ic_heap_handle *handle)
{
    uint32_t slot = heap->free_slot;
    ic_heap_handle issued;

    if (slot != IC_HEAP_NO_SLOT)
        heap->free_slot = heap->storage.places[slot];
    else
        slot = (uint32_t)heap->used_slots++;
    heap->serial += IC_HEAP_SERIAL_STEP;
    issued = heap->serial + slot;
    heap->storage.records[slot].handle = issued;
    heap->storage.records[slot].data = data;
    if (handle != NULL)
        *handle = issued;
    return slot;
}

static IC_ALWAYS_INLINE void ic_heap_free_slot(ic_heap *heap, uint32_t slot)
{
    heap->storage.records[slot].handle = ic_heap_vacancy(slot);
    heap->storage.places[slot] = heap->free_slot;
    heap->free_slot = slot;
}

static IC_ALWAYS_INLINE void ic_heap_set_key(ic_heap *heap, uint32_t *link,
                                             uint32_t slot, uint64_t key)
{
    heap->storage.keys[slot] = key;
    ic_heap_link(heap, link, slot);
}

static IC_ALWAYS_INLINE void ic_heap_unlink(ic_heap *heap, uint32_t slot)
{
    uint32_t *link = ic_heap_bucket(heap, heap->storage.keys[slot]);

    while (*link != slot)
        link = &heap->storage.links[*link];
    *link = heap->storage.links[slot];
}

static IC_ALWAYS_INLINE void ic_heap_store_waiting(ic_heap *heap, size_t index,
                                                   uint64_t priority,
                                                   uint32_t slot)
{
    heap->waiting_priorities[index] = priority;
    heap->waiting_slots[index] = slot;
    heap->storage.places[slot] = IC_HEAP_FIRST_WAITING + (uint32_t)index;
}

/* Whether an insertion has nothing to do but join the waiting list. */
static IC_ALWAYS_INLINE bool ic_heap_can_wait(const ic_heap *heap)
{
    return heap->waiting < heap->waiting_room && !ic_heap_is_full(heap) &&
           ic_heap_next_serial_is_safe(heap);
}

/* Any insertion, straight into the tree. `key` is absent, or else unused. */
static IC_NOINLINE ic_status ic_heap_insert_now(ic_heap *heap,
                                                uint64_t priority, void *data,
                                                ic_heap_handle *handle,
                                                uint64_t key)
{
    uint32_t slot;

    if (ic_heap_is_full(heap)) {
        ic_status status = ic_internal_heap_grow(heap);

        if (status != IC_OK)
            return status;
    }
    ic_heap_skip_unsafe_serials(heap);
    slot = ic_heap_take_slot(heap, data, handle);
    if (heap->options.keyed)
        ic_heap_set_key(heap, ic_heap_bucket(heap, key), slot, key);
    ic_internal_heap_settle(heap);
    ic_internal_heap_sift(heap, ic_heap_extend(heap), priority ^ heap->flip,
                          slot);
    return IC_OK;
}

ic_status ic_heap_insert(ic_heap *heap, uint64_t priority, void *data,
                         ic_heap_handle *handle)
{
    uint32_t slot;

    if (IC_UNLIKELY(heap->options.keyed))
        return IC_INVALID;
    if (IC_UNLIKELY(!ic_heap_can_wait(heap)))
        return ic_heap_insert_now(heap, priority, data, handle, 0);
    slot = ic_heap_take_slot(heap, data, handle);
    ic_heap_store_waiting(heap, heap->waiting++, priority, slot);
    return IC_OK;
}

ic_status ic_heap_insert_by_key(ic_heap *heap, uint64_t key, uint64_t priority,
                                void *data, ic_heap_handle *handle)
{
    uint32_t *link;
    uint32_t slot;

    if (IC_UNLIKELY(!heap->options.keyed))
        return IC_INVALID;
    if (IC_UNLIKELY(!ic_heap_can_wait(heap))) {
        if (ic_heap_slot_of_key(heap, key) != IC_HEAP_NO_SLOT)
            return IC_EXISTS;
        return ic_heap_insert_now(heap, priority, data, handle, key);
    }
    link = ic_heap_link_to(heap, key);
    if (*link != IC_HEAP_NO_SLOT)
        return IC_EXISTS;
    slot = ic_heap_take_slot(heap, data, handle);
    ic_heap_set_key(heap, link, slot, key);
    ic_heap_store_waiting(heap, heap->waiting++, priority, slot);
    return IC_OK;
}

/* Add an entry to the end of the tree, in no order; false if its key exists. */
static bool ic_heap_append(ic_heap *heap, const ic_heap_entry *entry)
{
    uint32_t *link = NULL;
    uint32_t slot;

    if (heap->options.keyed) {
        link = ic_heap_link_to(heap, entry->key);
        if (*link != IC_HEAP_NO_SLOT)
            return false;
    }
    if (!ic_heap_next_serial_is_safe(heap))
        ic_heap_skip_unsafe_serials(heap);
    slot = ic_heap_take_slot(heap, entry->data, NULL);
    if (link != NULL)
        ic_heap_set_key(heap, link, slot, entry->key);
    ic_heap_store(&heap->storage, ic_heap_extend(heap),
                  entry->priority ^ heap->flip, slot);
    return true;
}

/* Take back what was appended to a keyed tree of `placed` entries. */
static void ic_heap_undo_appends(ic_heap *heap, size_t placed)
{
    while (heap->placed > placed) {
        uint32_t slot = heap->storage.owners[heap->placed - 1];

        ic_heap_unlink(heap, slot);
        ic_heap_free_slot(heap, slot);
        ic_internal_heap_close_gap(heap, heap->placed - 1);
    }
}

ic_status ic_heap_build(ic_heap *heap, ic_heap_entry *entries, size_t count)
{
    const size_t before = ic_heap_count(heap);
    const ic_heap_storage *storage = &heap->storage;
    ic_status status;
    size_t i;

    if (count > IC_HEAP_MAX_ENTRIES - before)
        return IC_TOO_LARGE;
    status = ic_heap_reserve(heap, before + count);
    if (status != IC_OK)
        return status;

    ic_internal_heap_settle(heap);
    for (i = 0; i < count; i++) {
        if (!ic_heap_append(heap, &entries[i])) {
            ic_heap_undo_appends(heap, before);
            return IC_EXISTS;
        }
    }
    for (i = 0; i < count; i++)
        entries[i].handle =
            storage->records[storage->owners[before + i]].handle;
    ic_internal_heap_reorder(heap);
    return IC_OK;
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

    ic_heap_describe(
        heap, slot,
        place >= IC_HEAP_FIRST_WAITING
            ? heap->waiting_priorities[place - IC_HEAP_FIRST_WAITING]
            : heap->storage.ranks[place] ^ heap->flip,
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
    uint64_t priority;
    ic_status status;

    if (place >= IC_HEAP_FIRST_WAITING)
        return ic_heap_compute(
            &heap->waiting_priorities[place - IC_HEAP_FIRST_WAITING], change,
            operand);
    priority = heap->storage.ranks[place] ^ heap->flip;
    status = ic_heap_compute(&priority, change, operand);
    if (status == IC_OK)
        ic_internal_heap_sift(heap, place, priority ^ heap->flip, slot);
    return status;
}

static ic_status ic_heap_set_slot_data(ic_heap *heap, uint32_t slot, void *data)
{
    heap->storage.records[slot].data = data;
    if (heap->options.compare != NULL) {
        uint32_t position = heap->storage.places[slot];

        ic_internal_heap_sift(heap, position, heap->storage.ranks[position],
                              slot);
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
    if (place >= IC_HEAP_FIRST_WAITING) {
        size_t last = --heap->waiting;

        ic_heap_store_waiting(heap, place - IC_HEAP_FIRST_WAITING,
                              heap->waiting_priorities[last],
                              heap->waiting_slots[last]);
        ic_heap_free_slot(heap, slot);
    } else {
        ic_heap_free_slot(heap, slot);
        ic_internal_heap_close_gap(heap, place);
    }
    return IC_OK;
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
    return ic_heap_at(heap, 0, best);
}

ic_status ic_heap_pop(ic_heap *heap, ic_heap_entry *removed)
{
    uint32_t slot;

    if (heap->waiting != 0)
        ic_internal_heap_settle(heap);
    if (heap->placed == 0)
        return IC_NOT_FOUND;
    slot = heap->storage.owners[0];
    if (removed != NULL)
        ic_heap_describe_position(heap, 0, removed);
    ic_internal_heap_close_gap(heap, 0);
    if (heap->options.keyed)
        ic_heap_unlink(heap, slot);
    ic_heap_free_slot(heap, slot);
    return IC_OK;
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

ic_status ic_heap_add(ic_heap *heap, ic_heap_handle handle, uint64_t amount)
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

ic_status ic_heap_remove(ic_heap *heap, ic_heap_handle handle,
                         ic_heap_entry *removed)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    if (slot == IC_HEAP_NO_SLOT)
        return IC_STALE;
    if (heap->options.keyed)
        ic_heap_unlink(heap, slot);
    return ic_heap_remove_slot(heap, slot, removed);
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
    uint32_t *link;
    uint32_t slot;

    if (heap->storage.bucket_count == 0)
        return ic_heap_no_such_key(heap);
    link = ic_heap_link_to(heap, key);
    slot = *link;
    if (slot == IC_HEAP_NO_SLOT)
        return IC_NOT_FOUND;
    *link = heap->storage.links[slot];
    return ic_heap_remove_slot(heap, slot, removed);
}

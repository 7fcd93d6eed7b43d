/* heap_insert.c - putting entries into a heap, singly or in bulk. */
#include "heap_removal.h"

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

static IC_ALWAYS_INLINE void ic_heap_set_key(ic_heap *heap, uint32_t *link,
                                             uint32_t slot, uint64_t key)
{
    memcpy(heap->storage.chained[slot].key, &key, sizeof key);
    ic_heap_link(heap, link, slot);
}

/* Queue the entry that has just taken `slot`. */
static IC_ALWAYS_INLINE ic_status ic_heap_admit(ic_heap *heap, uint32_t slot,
                                                uint64_t priority)
{
    uint64_t rank = priority ^ heap->head.flip;
    size_t seat = ic_heap_seat(slot);

    /* What a comparator looks at could change while the entry waited. */
    if (heap->options.compare != NULL || ic_heap_seat_is_taken(heap, seat))
        return heap->rise(heap, ic_heap_extend(heap), rank, slot);
    heap->head.waiting_handles[seat] = heap->serial + slot;
    heap->head.waiting_ranks[seat] = rank;
    ic_heap_toggle_seat(heap, seat);
    heap->waiting++;
    heap->last_seated = slot;
    heap->storage.places[slot] = IC_HEAP_WAITING;
    return IC_OK;
}

static IC_ALWAYS_INLINE bool ic_heap_can_take_slot(const ic_heap *heap)
{
    return !ic_heap_is_full(heap) && ic_heap_next_serial_is_safe(heap);
}

/* Any insertion. `key` is absent, or else unused. */
static IC_NOINLINE ic_status ic_heap_insert_any(ic_heap *heap,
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
    ic_heap_set_key(heap, link, slot, key);
    return ic_heap_admit(heap, slot, priority);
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
                  entry->priority ^ heap->head.flip, slot);
    return true;
}

/* Take back what was appended to a keyed tree of `placed` entries. */
static void ic_heap_undo_appends(ic_heap *heap, size_t placed)
{
    while (heap->placed > placed) {
        uint32_t slot = heap->storage.owners[heap->placed - 1];

        ic_heap_unlink_key(heap, ic_heap_key(heap, slot));
        ic_heap_free_slot(heap, slot);
        heap->storage.ranks[--heap->placed] = 0;
    }
}

ic_status ic_heap_build(ic_heap *heap, ic_heap_entry *entries, size_t count)
{
    const size_t before = ic_heap_count(heap);
    const ic_heap_storage *storage = &heap->storage;
    const uint64_t serial = heap->serial;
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
            heap->serial = serial; /* nobody has seen those handles */
            return IC_EXISTS;
        }
    }
    for (i = 0; i < count; i++)
        entries[i].handle =
            storage->records[storage->owners[before + i]].handle;
    ic_internal_heap_reorder(heap);
    return IC_OK;
}

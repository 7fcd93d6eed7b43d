/*
 * heap_slots.c - handles whose entries have left their home slots.
 *
 * A shrink packs the entries into the lowest slots. The forwarding table maps
 * the handle of each one that moved to its new slot, by linear probing at half
 * load. It stores slots alone, and a lookup checks the slot's record, so
 * nothing is ever removed from it. The next shrink makes a new one.
 */
#include "heap_slots.h"

#include "../base/hash.h"

/* The link that forwards `handle`, or else the empty one that would. */
static uint32_t *ic_heap_forward_link(const ic_heap_storage *storage,
                                      ic_heap_handle handle)
{
    const size_t count = storage->forward_count;
    size_t index = ic_hash_below(0, handle, count);

    for (;; index = index + 1 < count ? index + 1 : 0) {
        uint32_t *link = &storage->forwards[index];

        if (*link == IC_HEAP_NO_SLOT ||
            storage->records[*link].handle == handle)
            return link;
    }
}

uint32_t ic_internal_heap_forward(const ic_heap *heap, ic_heap_handle handle)
{
    if (!ic_heap_may_have_moved(heap, handle))
        return IC_HEAP_NO_SLOT;
    return *ic_heap_forward_link(&heap->storage, handle);
}

/* Rounded up to a power of two, it could cost more than the shrink saves. */
size_t ic_internal_heap_forwards_needed(const ic_heap *heap)
{
    size_t away = 0;
    size_t position;

    for (position = 0; position < heap->tree_size; position++) {
        uint32_t slot = heap->storage.slots[position];

        if (slot >= heap->tree_size ||
            slot != ic_heap_home_slot(heap->storage.records[slot].handle))
            away++;
    }
    return away * 2;
}

void ic_internal_heap_index_forwards(ic_heap *heap)
{
    uint32_t slot;

    heap->newest_moved = 0;
    for (slot = 0; slot < heap->used_slots; slot++) {
        ic_heap_handle handle = heap->storage.records[slot].handle;

        if (slot == ic_heap_home_slot(handle))
            continue;
        *ic_heap_forward_link(&heap->storage, handle) = slot;
        if (handle > heap->newest_moved)
            heap->newest_moved = handle;
    }
}

void ic_internal_heap_skip_unsafe_serials(ic_heap *heap)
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

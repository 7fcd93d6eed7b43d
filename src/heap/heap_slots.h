/*
 * heap_slots.h - slots, and the handles that name them.
 *
 * A handle is a generational index: a serial number, never 0, above the slot
 * that it was issued for, its home. It is current while a record holds it.
 */
#ifndef INVALCORE_SRC_HEAP_SLOTS_H
#define INVALCORE_SRC_HEAP_SLOTS_H

#include "heap_internal.h"

#define IC_HEAP_SERIAL_STEP ((uint64_t)IC_HEAP_MAX_ENTRIES)

/* The slot that a shrink moved this handle's entry to, or IC_HEAP_NO_SLOT. */
IC_API uint32_t ic_internal_heap_forward(const ic_heap *heap,
                                         ic_heap_handle handle);

/* The size of the forwarding table that packing the tree's slots will need. */
IC_API size_t ic_internal_heap_forwards_needed(const ic_heap *heap);

/* Fill the empty forwarding table of a heap that has no free slot. */
IC_API void ic_internal_heap_index_forwards(ic_heap *heap);

/* Advance the serial number until the next handle is new, and is not 0. */
IC_API void ic_internal_heap_skip_unsafe_serials(ic_heap *heap);

static inline uint32_t ic_heap_home_slot(ic_heap_handle handle)
{
    return (uint32_t)(handle % IC_HEAP_SERIAL_STEP);
}

/* Equals no handle that leads to this slot or cell, even a made-up one. */
static inline ic_heap_handle ic_heap_vacancy(size_t index)
{
    return index ^ 1;
}

static inline bool ic_heap_is_vacant(const ic_heap_storage *storage,
                                     size_t slot)
{
    return storage->records[slot].handle < IC_HEAP_SERIAL_STEP;
}

static inline bool ic_heap_is_at_home(const ic_heap *heap,
                                      ic_heap_handle handle)
{
    uint32_t slot = ic_heap_home_slot(handle);

    return slot < heap->used_slots &&
           heap->storage.records[slot].handle == handle;
}

static inline bool ic_heap_may_have_moved(const ic_heap *heap,
                                          ic_heap_handle handle)
{
    /* Without a serial number, it could be taken for a vacancy. */
    return handle <= heap->newest_moved && handle >= IC_HEAP_SERIAL_STEP;
}

static inline uint32_t ic_heap_slot_of_handle(const ic_heap *heap,
                                              ic_heap_handle handle)
{
    if (IC_LIKELY(ic_heap_is_at_home(heap, handle)))
        return ic_heap_home_slot(handle);
    return ic_internal_heap_forward(heap, handle);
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

static IC_ALWAYS_INLINE bool ic_heap_can_take_slot(const ic_heap *heap)
{
    return !ic_heap_is_full(heap) && ic_heap_next_serial_is_safe(heap);
}

/* Give `data` a slot and a handle. */
static IC_ALWAYS_INLINE uint32_t ic_heap_take_slot(ic_heap *heap, void *data,
                                                   ic_heap_handle *handle)
{
    uint32_t slot = heap->free_slot;
    ic_heap_handle issued;

    IC_ASSERT(!ic_heap_is_full(heap));
    if (slot != IC_HEAP_NO_SLOT)
        heap->free_slot = heap->storage.positions[slot];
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
    heap->storage.positions[slot] = heap->free_slot;
    heap->free_slot = slot;
}

/* Start an empty heap's slots again from 0, where they scan and cache best. */
static inline void ic_heap_forget_slots(ic_heap *heap)
{
    heap->used_slots = 0;
    heap->free_slot = IC_HEAP_NO_SLOT;
    heap->newest_moved = 0;
    heap->storage.forward_count = 0;
}

#endif

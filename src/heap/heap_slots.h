/* heap_slots.h - finding an entry's slot, and taking and freeing one. */
#ifndef INVALCORE_SRC_HEAP_SLOTS_H
#define INVALCORE_SRC_HEAP_SLOTS_H

#include "heap_cache.h"

/*
 * A shrink packs the entries into the lowest slots, and `forwards` finds those
 * that left home: linear probing at half load. A lookup checks the slot's
 * record, so nothing is ever removed. The library's table would not do, since
 * its links and its power of two could cost more than the shrink saves.
 */
static inline uint32_t *ic_heap_forward_link(const ic_heap *heap,
                                             ic_heap_handle handle)
{
    size_t index = ic_hash_below(0, handle, heap->forward_count);

    while (heap->forwards[index] != IC_NONE &&
           ic_heap_handle_at(heap, heap->forwards[index]) != handle)
        index = index + 1 < heap->forward_count ? index + 1 : 0;
    return &heap->forwards[index];
}

static inline uint32_t ic_heap_forward(const ic_heap *heap,
                                       ic_heap_handle handle)
{
    return IC_UNLIKELY(heap->forward_count != 0) && handle != 0
               ? *ic_heap_forward_link(heap, handle)
               : IC_NONE;
}

/* The slot of an entry, or IC_NONE. */
static IC_ALWAYS_INLINE uint32_t ic_heap_slot_of_key(const ic_heap *heap,
                                                     uint64_t key)
{
    return ic_table_find(&heap->keys, ic_heap_keys(heap), key);
}

static IC_ALWAYS_INLINE uint32_t ic_heap_slot_of_handle(const ic_heap *heap,
                                                        ic_heap_handle handle)
{
    size_t slot = (size_t)(handle % IC_HEAP_SERIAL_STEP);

    if (IC_LIKELY(slot - 1 < heap->used_slots &&
                  heap->records[slot].handle == handle))
        return (uint32_t)slot;
    return ic_heap_forward(heap, handle);
}

/* Gather the caller's view of an entry. */
static IC_ALWAYS_INLINE void ic_heap_gather(const ic_heap *heap, bool keyed,
                                            size_t position, uint32_t slot,
                                            ic_heap_entry *entry)
{
    ic_heap_record record = heap->records[slot];

    IC_ASSERT(entry != NULL);
    *entry = (ic_heap_entry){
        .handle = record.handle,
        .key = keyed ? ic_heap_key(heap->chained, slot) : 0,
        .priority = *ic_heap_rank(heap, position, record.handle) ^ heap->flip,
        .data = record.data};
}

static inline void ic_heap_describe(const ic_heap *heap, size_t position,
                                    ic_heap_entry *entry)
{
    ic_heap_gather(heap, heap->options.keyed, position, heap->slots[position],
                   entry);
}

/* After the serial number wraps, a moved entry may have the next handle. */
static inline void ic_heap_skip_moved_handles(ic_heap *heap)
{
    uint64_t slot = heap->count < heap->used_slots ? heap->slots[heap->count]
                                                   : heap->count + 1;

    while (ic_heap_forward(heap, heap->serial + IC_HEAP_SERIAL_STEP + slot) !=
           IC_NONE)
        heap->serial += IC_HEAP_SERIAL_STEP;
}

/* Put an entry last, in no order. There must be room, and no such key. */
static IC_ALWAYS_INLINE ic_heap_handle ic_heap_append(ic_heap *heap, bool keyed,
                                                      uint64_t key,
                                                      uint64_t priority,
                                                      void *data)
{
    const size_t position = heap->count;
    ic_heap_handle handle;
    uint32_t slot;

    heap->ranks[position] = priority ^ heap->flip;
    if (position == heap->used_slots)
        heap->slots[position] = (uint32_t)++heap->used_slots;
    slot = heap->slots[position];
    heap->count++;
    heap->serial += IC_HEAP_SERIAL_STEP;
    handle = heap->serial + slot;
    heap->positions[slot] = (uint32_t)position;
    heap->records[slot] = (ic_heap_record){handle, data};
    if (keyed) {
        memcpy(heap->chained[slot].key, &key, sizeof key);
        ic_table_insert(&heap->keys, ic_heap_keys(heap), slot,
                        &heap->chained[slot].next, key);
    }
    return handle;
}

/* Free the entry's slot. The last entry takes its position, in no order. */
static IC_ALWAYS_INLINE void ic_heap_extract(ic_heap *heap, bool keyed,
                                             size_t position, uint32_t slot)
{
    const size_t last = --heap->count;
    ic_heap_record *record = &heap->records[slot];

    if (ic_heap_is_cached(heap, record->handle))
        ic_heap_vacate_cell(heap, record->handle);
    ic_heap_store(heap, position, heap->ranks[last], heap->slots[last]);
    heap->slots[last] = slot;
    record->handle = 0;
    if (keyed)
        ic_table_remove(&heap->keys, ic_heap_keys(heap), slot,
                        heap->chained[slot].next,
                        ic_heap_key(heap->chained, slot));
}

#endif

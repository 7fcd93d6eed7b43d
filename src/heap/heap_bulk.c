/* heap_bulk.c - operations on many entries at once. */
#include "heap_tree.h"

ic_status ic_heap_build(ic_heap *heap, ic_heap_entry *entries, size_t count)
{
    const size_t before = heap->count;
    const uint64_t serial = heap->serial;
    const bool keyed = heap->options.keyed;
    ic_status status = count > IC_HEAP_MAX_ENTRIES - before
                           ? IC_TOO_LARGE
                           : ic_heap_reserve(heap, before + count);

    IC_ASSERT(entries != NULL || count == 0);
    if (status != IC_OK)
        return status;
    for (size_t i = 0; i < count; i++) {
        const ic_heap_entry *entry = &entries[i];
        uint64_t key = keyed ? entry->key : 0;

        if (keyed && ic_heap_slot_of_key(heap, key) != IC_NONE) {
            while (heap->count > before)
                ic_heap_extract(heap, true, heap->count - 1,
                                heap->slots[heap->count - 1]);
            heap->serial = serial; /* nobody has seen those handles */
            return IC_EXISTS;
        }
        ic_heap_skip_moved_handles(heap);
        ic_heap_append(heap, keyed, key, entry->priority, entry->data);
    }
    for (size_t i = 0; i < count; i++)
        entries[i].handle = ic_heap_handle_at(heap, heap->slots[before + i]);
    if (count > IC_HEAP_LONGEST_TAIL)
        ic_internal_heap_heapify(heap);
    else if (heap->count > heap->longest_tail)
        ic_internal_heap_order(heap, heap->count - heap->longest_tail);
    return IC_OK;
}

void ic_heap_clear(ic_heap *heap)
{
    while (heap->keys.count != 0)
        ic_heap_extract(heap, true, heap->count - 1,
                        heap->slots[heap->count - 1]);
    ic_heap_write_back(heap);
    heap->forward_count = 0;
    heap->count = heap->ordered = heap->used_slots = 0;
}

size_t ic_heap_remove_if(ic_heap *heap, ic_heap_predicate matches,
                         void *context)
{
    const size_t before = heap->count;

    IC_ASSERT(matches != NULL);
    for (size_t position = before; position-- > 0;) {
        ic_heap_entry entry;

        ic_heap_describe(heap, position, &entry);
        if (matches(context, &entry)) {
            ic_heap_extract(heap, heap->options.keyed, position,
                            heap->slots[position]);
            heap->ordered = ic_lesser(heap->ordered, position);
        }
    }
    if (heap->count != before)
        ic_internal_heap_heapify(heap);
    return before - heap->count;
}

void ic_heap_reorder(ic_heap *heap, ic_heap_prioritizer priority_of,
                     void *context)
{
    ic_heap_write_back(heap);
    for (size_t i = 0; priority_of != NULL && i < heap->count; i++) {
        ic_heap_entry entry;

        ic_heap_describe(heap, i, &entry);
        heap->ranks[i] = priority_of(context, &entry) ^ heap->flip;
    }
    heap->ordered = 0;
    ic_internal_heap_heapify(heap);
}

void ic_internal_heap_write_back(ic_heap *heap)
{
    for (size_t position = heap->ordered; position < heap->count; position++) {
        ic_heap_handle handle = ic_heap_handle_at(heap, heap->slots[position]);

        if (ic_heap_is_cached(heap, handle)) {
            heap->ranks[position] = heap->cache.ranks[ic_heap_cell(handle)];
            ic_heap_vacate_cell(heap, handle);
        }
    }
    heap->cache_in_use = false;
}

/* heap_check.c - auditing and measuring a heap. */
#include "heap_tree.h"

static bool ic_heap_is_live(const void *object, uint32_t slot)
{
    const ic_heap *heap = object;

    return slot - 1 < heap->used_slots && ic_heap_handle_at(heap, slot) != 0;
}

static const char *ic_heap_check_slots(const ic_heap *heap)
{
    uint64_t digest = 0; /* of `slots`, less that of the numbers from 1 */

    for (size_t i = 0; i < heap->used_slots; i++) {
        uint32_t slot = heap->slots[i];

        if (i < heap->count &&
            (!ic_heap_is_live(heap, slot) || heap->positions[slot] != i))
            return "a position and its slot disagree";
        if (i >= heap->count && ic_heap_is_live(heap, slot))
            return "a free slot has a handle";
        digest += ic_hash(0, slot) - ic_hash(0, i + 1);
    }
    return digest != 0 ? "a slot is lost, or listed twice" : NULL;
}

static const char *ic_heap_check_forwards(const ic_heap *heap)
{
    size_t filled = 0;

    for (size_t i = 0; i < heap->forward_count; i++) {
        if (heap->forwards[i] > heap->used_slots)
            return "a forward leads beyond the slots";
        filled += heap->forwards[i] != IC_NONE;
    }
    return filled > heap->forward_count / 2 ? "the forwards are overfull"
                                            : NULL;
}

static const char *ic_heap_check_entries(const ic_heap *heap)
{
    for (size_t cell = 0; cell < IC_HEAP_INTERNAL_CELLS; cell++) {
        ic_heap_handle handle = heap->cache.handles[cell];
        uint32_t slot = ic_heap_slot_of_handle(heap, handle);

        if (ic_heap_cell(handle) == cell &&
            (!heap->cache_in_use || slot == IC_NONE ||
             heap->positions[slot] < heap->ordered))
            return "a cell belongs to no entry of the tail";
    }
    for (size_t i = 0; i < heap->count; i++) {
        ic_heap_entry entry;

        ic_heap_describe(heap, i, &entry);
        if (ic_heap_slot_of_handle(heap, entry.handle) != heap->slots[i])
            return "a handle does not lead to its entry";
        if (heap->options.keyed &&
            ic_heap_slot_of_key(heap, entry.key) != heap->slots[i])
            return "a key does not lead to its entry";
        if (i > 0 && i < heap->ordered &&
            ic_internal_heap_precedes(heap, i, ic_heap_parent(heap, i)))
            return "an entry is better than its parent";
    }
    return NULL;
}

const char *ic_heap_check(const ic_heap *heap)
{
    ic_members keys = ic_heap_keys(heap);
    const char *fault;

    if (heap->used_slots > heap->capacity || heap->count > heap->used_slots ||
        heap->count - heap->ordered > heap->longest_tail)
        return "a count is out of range";
    /* Each audit relies on those before it. */
    fault = ic_heap_check_slots(heap);
    if (fault == NULL)
        fault = ic_heap_check_forwards(heap);
    if (fault == NULL)
        fault =
            ic_internal_table_check(&heap->keys, &keys, ic_heap_is_live, heap);
    return fault != NULL ? fault : ic_heap_check_entries(heap);
}

ic_heap_stats ic_heap_get_stats(const ic_heap *heap)
{
    ic_heap_stats stats = {.bytes = sizeof *heap + heap->block_size,
                           .capacity = heap->capacity,
                           .probes = heap->keys.count + heap->keys.collisions};

    for (size_t i = 0; i < heap->keys.count; i++) {
        size_t rest_of_chain = 0;

        for (uint32_t slot = heap->slots[i]; slot != IC_NONE;
             slot = heap->chained[slot].next)
            rest_of_chain++;
        if (rest_of_chain > stats.longest_probe)
            stats.longest_probe = rest_of_chain;
    }
    return stats;
}

/* heap_check.c - auditing and measuring a heap. */
#include "heap_raises.h"
#include "heap_keys.h"

static bool ic_heap_slot_is_live(const ic_heap *heap, uint32_t slot)
{
    return slot < heap->used_slots && !ic_heap_is_vacant(&heap->storage, slot);
}

/* Whether `slot` holds an entry, which knows that it is at `position`. */
static bool ic_heap_slot_is_at(const ic_heap *heap, uint32_t slot,
                               size_t position)
{
    return ic_heap_slot_is_live(heap, slot) &&
           heap->storage.positions[slot] == position;
}

static const char *ic_heap_check_positions(const ic_heap *heap)
{
    size_t i;

    for (i = 0; i < heap->tree_size; i++)
        if (!ic_heap_slot_is_at(heap, heap->storage.slots[i], i))
            return "a position and its slot disagree";
    return NULL;
}

static const char *ic_heap_check_order(const ic_heap *heap)
{
    size_t i;

    for (i = 1; i < heap->tree_size; i++)
        if (ic_heap_precedes(heap, i, ic_heap_parent(heap, i)))
            return "an entry is better than its parent";
    for (i = 0; i < IC_HEAP_MAX_ARITY && heap->storage.block != NULL; i++)
        if (heap->storage.ranks[heap->tree_size + i] != 0)
            return "the padding after the last rank is not zero";
    return NULL;
}

static const char *ic_heap_check_raises(const ic_heap *heap)
{
    const ic_heap_raise_log *raises = &heap->raises;
    uint64_t total = 0;
    size_t i;

    if (raises->count >= IC_HEAP_LOGGED_RAISES)
        return "the log of raises is overfull";
    for (i = 0; i < raises->count; i++) {
        uint32_t slot = raises->slots[i];

        if (!ic_heap_slot_is_live(heap, slot) ||
            heap->storage.positions[slot] == IC_HEAP_WAITING)
            return "a raise belongs to no entry of the tree";
        total += raises->gains[i];
    }
    return total != raises->total ? "the total of the raises is wrong" : NULL;
}

static const char *ic_heap_check_free_slots(const ic_heap *heap)
{
    size_t left = heap->used_slots - ic_heap_count(heap);
    uint32_t slot = heap->free_slot;

    for (; left != 0; left--) {
        if (slot >= heap->used_slots)
            return "the free list misses a slot";
        if (heap->storage.records[slot].handle != ic_heap_vacancy(slot))
            return "a free slot is not marked vacant";
        slot = heap->storage.positions[slot];
    }
    return slot != IC_HEAP_NO_SLOT ? "the free list does not end" : NULL;
}

static const char *ic_heap_check_handles(const ic_heap *heap)
{
    const ic_heap_storage *storage = &heap->storage;
    size_t filled = 0;
    size_t i;

    for (i = 0; i < storage->forward_count; i++) {
        if (storage->forwards[i] == IC_HEAP_NO_SLOT)
            continue;
        if (storage->forwards[i] >= heap->used_slots)
            return "a forward leads beyond the slots";
        filled++;
    }
    if (filled > storage->forward_count / 2)
        return "the forwarding table is overfull";
    for (i = 0; i < heap->used_slots; i++)
        if (!ic_heap_is_vacant(storage, i) &&
            ic_heap_slot_of_handle(heap, storage->records[i].handle) != i)
            return "a handle does not lead to its entry";
    return NULL;
}

static const char *ic_heap_check_keys(const ic_heap *heap)
{
    const ic_heap_storage *storage = &heap->storage;
    size_t left = heap->options.keyed ? ic_heap_count(heap) : 0;
    size_t bucket;
    uint32_t slot;

    for (bucket = 0; bucket < storage->bucket_count; bucket++) {
        for (slot = storage->buckets[bucket]; slot != IC_HEAP_NO_SLOT;
             slot = storage->chained[slot].next) {
            if (!ic_heap_slot_is_live(heap, slot))
                return "a chain leads to no entry";
            if (left-- == 0)
                return "a chain does not end";
            if (ic_heap_bucket(heap, ic_heap_key(heap, slot)) !=
                &storage->buckets[bucket])
                return "a key is in the wrong bucket";
            if (ic_heap_slot_of_key(heap, ic_heap_key(heap, slot)) != slot)
                return "a key is present twice";
        }
    }
    return left != 0 ? "a key is in no chain" : NULL;
}

const char *ic_heap_check(const ic_heap *heap)
{
    const char *fault;

    if (heap->used_slots > heap->storage.capacity ||
        ic_heap_count(heap) > heap->used_slots)
        return "a count is out of range";

    /* Each audit relies on those before it. */
    fault = ic_heap_check_positions(heap);
    if (fault == NULL)
        fault = ic_heap_buffer_check(heap);
    if (fault == NULL)
        fault = ic_heap_check_raises(heap);
    if (fault == NULL)
        fault = ic_heap_check_free_slots(heap);
    if (fault == NULL)
        fault = ic_heap_check_handles(heap);
    if (fault == NULL)
        fault = ic_heap_check_keys(heap);
    if (fault == NULL)
        fault = ic_heap_check_order(heap);
    return fault;
}

static void ic_heap_count_probes(const ic_heap *heap, uint32_t slot,
                                 ic_heap_stats *stats)
{
    uint32_t probed = *ic_heap_bucket(heap, ic_heap_key(heap, slot));
    size_t probes = 1;

    for (; probed != slot; probed = heap->storage.chained[probed].next)
        probes++;
    stats->probes += probes;
    if (probes > stats->longest_probe)
        stats->longest_probe = probes;
}

ic_heap_stats ic_heap_get_stats(const ic_heap *heap)
{
    ic_heap_stats stats = {.bytes = sizeof *heap + heap->storage.block_size,
                           .capacity = heap->storage.capacity};
    size_t i;

    if (!heap->options.keyed)
        return stats;
    for (i = 0; i < heap->tree_size; i++)
        ic_heap_count_probes(heap, heap->storage.slots[i], &stats);
    for (i = 0; i < IC_HEAP_BUFFER_CELLS; i++)
        if (ic_heap_cell_is_occupied(heap, i))
            ic_heap_count_probes(heap, ic_heap_slot_in_cell(heap, i), &stats);
    return stats;
}

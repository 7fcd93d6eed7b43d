/* heap_check.c - auditing and measuring a heap. */
#include "heap_internal.h"

/* Whether `slot` holds an entry, and that entry knows that it is at `place`. */
static bool ic_heap_slot_is_at(const ic_heap *heap, uint32_t slot, size_t place)
{
    return slot < heap->used_slots &&
           !ic_heap_is_vacant(&heap->storage, slot) &&
           heap->storage.places[slot] == place;
}

static const char *ic_heap_check_places(const ic_heap *heap)
{
    size_t i;

    for (i = 0; i < heap->placed; i++)
        if (!ic_heap_slot_is_at(heap, heap->storage.owners[i], i))
            return "a position and its slot disagree";
    return NULL;
}

static const char *ic_heap_check_seats(const ic_heap *heap)
{
    size_t taken = 0;
    size_t seat;

    for (seat = 0; seat < IC_HEAP_WAITING_ROOM; seat++) {
        ic_heap_handle handle = heap->head.waiting_handles[seat];

        if ((heap->taken_seats[seat / 64] >> seat % 64 & 1) == 0) {
            if (handle != ic_heap_vacancy(seat) ||
                heap->head.waiting_ranks[seat] != 0)
                return "an empty seat is not blank";
            continue;
        }
        if (ic_heap_seat(handle) != seat || !ic_heap_is_at_home(heap, handle) ||
            heap->storage.places[ic_heap_home_slot(handle)] != IC_HEAP_WAITING)
            return "a seat and its slot disagree";
        taken++;
    }
    return taken != heap->waiting ? "the waiting count is wrong" : NULL;
}

static const char *ic_heap_check_order(const ic_heap *heap)
{
    size_t i;

    for (i = 1; i < heap->placed; i++)
        if (ic_internal_heap_precedes(heap, i, (i - 1) >> heap->arity_bits))
            return "an entry is better than its parent";
    for (i = 0; i < IC_HEAP_WIDEST && heap->storage.block != NULL; i++)
        if (heap->storage.ranks[heap->placed + i] != 0)
            return "the padding after the last rank is not zero";
    return NULL;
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
        slot = heap->storage.places[slot];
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
            if (slot >= heap->used_slots || ic_heap_is_vacant(storage, slot))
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
    fault = ic_heap_check_places(heap);
    if (fault == NULL)
        fault = ic_heap_check_seats(heap);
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
    for (i = 0; i < heap->placed; i++)
        ic_heap_count_probes(heap, heap->storage.owners[i], &stats);
    for (i = 0; i < IC_HEAP_WAITING_ROOM; i++)
        if (ic_heap_seat_is_taken(heap, i))
            ic_heap_count_probes(heap, ic_heap_slot_in_seat(heap, i), &stats);
    return stats;
}

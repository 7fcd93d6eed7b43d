/* heap_storage.c - a heap's memory: creating, growing and shrinking it. */
#include <string.h>

#include "allocator.h"
#include "heap_internal.h"

#define IC_HEAP_DEFAULT_ARITY 8
#define IC_HEAP_FIRST_CAPACITY 16
#define IC_HEAP_CACHE_LINE 64
#define IC_HEAP_MOST_SPARSE_BUCKETS 8192

ic_status ic_heap_create(const ic_heap_options *options, ic_heap **result)
{
    static const ic_heap_options defaults = {.order = IC_HEAP_LARGEST_FIRST};
    ic_heap_options chosen = options != NULL ? *options : defaults;
    ic_heap *heap;
    size_t seat;

    if (chosen.arity == 0)
        chosen.arity = IC_HEAP_DEFAULT_ARITY;
    if (chosen.arity != 2 && chosen.arity != 4 && chosen.arity != 8)
        return IC_INVALID;
    if (chosen.order != IC_HEAP_LARGEST_FIRST &&
        chosen.order != IC_HEAP_SMALLEST_FIRST)
        return IC_INVALID;
    if (!ic_internal_resolve_allocator(&chosen.allocator))
        return IC_INVALID;

    heap = ic_allocate(&chosen.allocator, 1, sizeof *heap);
    if (heap == NULL)
        return IC_NO_MEMORY;
    *heap = (ic_heap){
        .head.flip = chosen.order == IC_HEAP_SMALLEST_FIRST ? UINT64_MAX : 0,
        .free_slot = IC_HEAP_NO_SLOT,
        .arity_bits = ic_lowest_bit(chosen.arity),
        .options = chosen};
    for (seat = 0; seat < IC_HEAP_WAITING_ROOM; seat++)
        heap->head.waiting_handles[seat] = ic_heap_vacancy(seat);
    ic_internal_heap_choose_sifters(heap);
    *result = heap;
    return IC_OK;
}

/* Release the present block, and use `storage` from now on. */
static void ic_heap_adopt(ic_heap *heap, const ic_heap_storage *storage)
{
    ic_release(&heap->options.allocator, heap->storage.block,
               heap->storage.block_size, 1);
    heap->storage = *storage;
}

void ic_heap_destroy(ic_heap *heap)
{
    ic_allocator allocator;

    if (heap == NULL)
        return;
    allocator = heap->options.allocator;
    ic_release(&allocator, heap->storage.block, heap->storage.block_size, 1);
    ic_release(&allocator, heap, 1, sizeof *heap);
}

/* Take the next array from a block. */
static void *ic_heap_carve(char **cursor, size_t count, size_t item_size)
{
    void *array = *cursor;

    *cursor += count * item_size;
    return array;
}

/* While it costs little, a sparse table spares most lookups a collision. */
static size_t ic_heap_buckets_for(size_t keys)
{
    size_t dense = (size_t)ic_round_up_pow2(keys);

    if (dense >= IC_HEAP_MOST_SPARSE_BUCKETS)
        return dense;
    return dense < IC_HEAP_MOST_SPARSE_BUCKETS / 4
               ? dense * 4
               : IC_HEAP_MOST_SPARSE_BUCKETS;
}

/* Allocate arrays with an empty tree, empty buckets and no forwards. */
static bool ic_heap_allocate_storage(const ic_heap *heap, size_t capacity,
                                     size_t forward_count,
                                     ic_heap_storage *storage)
{
    size_t keys = heap->options.keyed ? capacity : 0;
    size_t buckets = keys != 0 ? ic_heap_buckets_for(keys) : 0;
    uint64_t longs = (uint64_t)capacity + IC_HEAP_WIDEST;
    uint64_t shorts = (uint64_t)capacity * 2 + buckets + forward_count;
    uint64_t size = IC_HEAP_CACHE_LINE + longs * sizeof(uint64_t) +
                    (uint64_t)capacity * sizeof(ic_heap_record) +
                    (uint64_t)keys * sizeof(ic_heap_chained) +
                    shorts * sizeof(uint32_t);
    char *cursor;

#if SIZE_MAX < UINT64_MAX
    if (size > SIZE_MAX)
        return false;
#endif
    cursor = ic_allocate(&heap->options.allocator, (size_t)size, 1);
    if (cursor == NULL)
        return false;
    storage->block = cursor;
    storage->block_size = (size_t)size;
    storage->capacity = capacity;
    storage->bucket_count = buckets;
    storage->forward_count = forward_count;

    /* Start the root's children on a cache line, and no family straddles. */
    cursor += (0 - (uintptr_t)(cursor + sizeof(uint64_t))) % IC_HEAP_CACHE_LINE;
    storage->ranks =
        ic_heap_carve(&cursor, capacity + IC_HEAP_WIDEST, sizeof(uint64_t));
    storage->records = ic_heap_carve(&cursor, capacity, sizeof(ic_heap_record));
    storage->owners = ic_heap_carve(&cursor, capacity, sizeof(uint32_t));
    storage->places = ic_heap_carve(&cursor, capacity, sizeof(uint32_t));
    storage->chained = ic_heap_carve(&cursor, keys, sizeof(ic_heap_chained));
    storage->buckets = ic_heap_carve(&cursor, buckets, sizeof(uint32_t));
    storage->forwards = ic_heap_carve(&cursor, forward_count, sizeof(uint32_t));

    memset(storage->ranks, 0, IC_HEAP_WIDEST * sizeof(uint64_t));
    memset(storage->buckets, 0xff, buckets * sizeof(uint32_t));
    memset(storage->forwards, 0xff, forward_count * sizeof(uint32_t));
    return true;
}

/* Copy the tree, and the first `slots` slots, to another block. */
static void ic_heap_copy_storage(const ic_heap *heap, size_t slots,
                                 const ic_heap_storage *to)
{
    const ic_heap_storage *from = &heap->storage;

    memcpy(to->ranks, from->ranks,
           (heap->placed + IC_HEAP_WIDEST) * sizeof(uint64_t));
    memcpy(to->owners, from->owners, heap->placed * sizeof(uint32_t));
    memcpy(to->records, from->records, slots * sizeof(ic_heap_record));
    memcpy(to->places, from->places, slots * sizeof(uint32_t));
    if (heap->options.keyed)
        memcpy(to->chained, from->chained, slots * sizeof(ic_heap_chained));
}

/* Enter every key in the buckets, which are empty. */
static void ic_heap_index_keys(ic_heap *heap)
{
    uint32_t slot;

    if (!heap->options.keyed)
        return;
    for (slot = 0; slot < heap->used_slots; slot++)
        if (!ic_heap_is_vacant(&heap->storage, slot))
            ic_heap_link(heap, ic_heap_bucket(heap, ic_heap_key(heap, slot)),
                         slot);
}

/* Grow to `wanted` entries, or to the maximum if that is less. */
static ic_status ic_heap_enlarge(ic_heap *heap, size_t wanted)
{
    const ic_heap_storage *old = &heap->storage;
    ic_heap_storage storage;

    if (!ic_heap_allocate_storage(
            heap, wanted < IC_HEAP_MAX_ENTRIES ? wanted : IC_HEAP_MAX_ENTRIES,
            old->forward_count, &storage))
        return IC_NO_MEMORY;
    if (old->block != NULL) {
        ic_heap_copy_storage(heap, heap->used_slots, &storage);
        memcpy(storage.forwards, old->forwards,
               old->forward_count * sizeof(uint32_t));
    }
    ic_heap_adopt(heap, &storage);
    ic_heap_index_keys(heap);
    return IC_OK;
}

ic_status ic_internal_heap_grow(ic_heap *heap)
{
    size_t capacity = heap->storage.capacity;

    if (capacity == IC_HEAP_MAX_ENTRIES)
        return IC_TOO_LARGE;
    return ic_heap_enlarge(heap, capacity < IC_HEAP_FIRST_CAPACITY
                                     ? IC_HEAP_FIRST_CAPACITY
                                     : capacity * 2);
}

ic_status ic_heap_reserve(ic_heap *heap, size_t count)
{
    size_t capacity = heap->storage.capacity;

    /* Reserving one more before each insertion must not copy every time. */
    size_t least = capacity + capacity / 4;

    if (count <= capacity)
        return IC_OK;
    if (count > IC_HEAP_MAX_ENTRIES)
        return IC_TOO_LARGE;
    return ic_heap_enlarge(heap, count > least ? count : least);
}

static void ic_heap_empty_bucket(ic_heap *heap, uint32_t slot)
{
    *ic_heap_bucket(heap, ic_heap_key(heap, slot)) = IC_HEAP_NO_SLOT;
}

void ic_heap_clear(ic_heap *heap)
{
    ic_heap_storage *storage = &heap->storage;
    size_t i;

    while (heap->waiting != 0) {
        size_t seat = ic_heap_first_taken_seat(heap);

        if (heap->options.keyed)
            ic_heap_empty_bucket(heap, ic_heap_slot_in_seat(heap, seat));
        ic_heap_leave_seat(heap, seat);
    }
    if (heap->options.keyed)
        for (i = 0; i < heap->placed; i++)
            ic_heap_empty_bucket(heap, storage->owners[i]);
    if (heap->placed != 0)
        memset(storage->ranks, 0, IC_HEAP_WIDEST * sizeof(uint64_t));
    heap->placed = 0;
    ic_heap_forget_slots(heap);
}

/* The cell that forwards `handle`, or else the empty one that would. */
static uint32_t *ic_heap_forward_cell(const ic_heap_storage *storage,
                                      ic_heap_handle handle)
{
    const size_t count = storage->forward_count;
    size_t index = ic_hash_below(0, handle, count);

    for (;; index = index + 1 < count ? index + 1 : 0) {
        uint32_t *cell = &storage->forwards[index];

        if (*cell == IC_HEAP_NO_SLOT ||
            storage->records[*cell].handle == handle)
            return cell;
    }
}

uint32_t ic_internal_heap_forward(const ic_heap *heap, ic_heap_handle handle)
{
    if (!ic_heap_may_have_moved(heap, handle))
        return IC_HEAP_NO_SLOT;
    return *ic_heap_forward_cell(&heap->storage, handle);
}

/*
 * Cells to forward, at half load, all that packing leaves away from home.
 * Rounded up, they could cost more than the shrink saves.
 */
static size_t ic_heap_forwards_needed(const ic_heap *heap)
{
    size_t away = 0;
    size_t position;

    for (position = 0; position < heap->placed; position++) {
        uint32_t slot = heap->storage.owners[position];

        if (slot >= heap->placed ||
            slot != ic_heap_home_slot(heap->storage.records[slot].handle))
            away++;
    }
    return away * 2;
}

/* Copy a settled heap to `to`, moving high slots into the free low ones. */
static void ic_heap_pack(const ic_heap *heap, const ic_heap_storage *to)
{
    const ic_heap_storage *from = &heap->storage;
    uint32_t vacant = 0;
    size_t position;

    ic_heap_copy_storage(heap, heap->placed, to);
    for (position = 0; position < heap->placed; position++) {
        uint32_t slot = from->owners[position];

        if (slot < heap->placed)
            continue;
        while (!ic_heap_is_vacant(to, vacant))
            vacant++;
        to->records[vacant] = from->records[slot];
        if (heap->options.keyed)
            to->chained[vacant] = from->chained[slot];
        ic_heap_store(to, position, from->ranks[position], vacant);
    }
}

/* Fill the empty forwarding table of a heap that has no free slot. */
static void ic_heap_index_forwards(ic_heap *heap)
{
    uint32_t slot;

    heap->newest_moved = 0;
    for (slot = 0; slot < heap->used_slots; slot++) {
        ic_heap_handle handle = heap->storage.records[slot].handle;

        if (slot == ic_heap_home_slot(handle))
            continue;
        *ic_heap_forward_cell(&heap->storage, handle) = slot;
        if (handle > heap->newest_moved)
            heap->newest_moved = handle;
    }
}

ic_status ic_heap_shrink(ic_heap *heap)
{
    ic_heap_storage storage = {.block = NULL};
    size_t count = ic_heap_count(heap);

    if (count == heap->storage.capacity)
        return IC_OK;
    if (count != 0) {
        ic_internal_heap_settle(heap);
        if (!ic_heap_allocate_storage(heap, count,
                                      ic_heap_forwards_needed(heap), &storage))
            return IC_NO_MEMORY;
        ic_heap_pack(heap, &storage);
    }
    ic_heap_adopt(heap, &storage);
    heap->used_slots = count;
    heap->free_slot = IC_HEAP_NO_SLOT;
    ic_heap_index_keys(heap);
    ic_heap_index_forwards(heap);
    return IC_OK;
}

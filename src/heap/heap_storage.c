/* heap_storage.c - a heap's memory: creating, growing and shrinking it. */
#include "../base/allocator.h"
#include "../base/growth.h"
#include "heap_raises.h"
#include "heap_keys.h"

#define IC_HEAP_DEFAULT_ARITY 8
#define IC_HEAP_CACHE_LINE 64

ic_status ic_heap_create(const ic_heap_options *options, ic_heap **result)
{
    static const ic_heap_options defaults = {.order = IC_HEAP_LARGEST_FIRST};
    ic_heap_options chosen = options != NULL ? *options : defaults;
    ic_heap *heap;

    IC_ASSERT(result != NULL);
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
    chosen.seed = ic_choose_seed(chosen.seed, heap);
    *heap = (ic_heap){
        .head.flip = chosen.order == IC_HEAP_SMALLEST_FIRST ? UINT64_MAX : 0,
        .free_slot = IC_HEAP_NO_SLOT,
        .arity_bits = ic_lowest_bit(chosen.arity),
        .options = chosen};
    ic_heap_buffer_init(heap);
    ic_heap_raises_init(heap);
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

/* Allocate arrays with an empty tree, empty buckets and no forwards. */
static bool ic_heap_allocate_storage(const ic_heap *heap, size_t capacity,
                                     size_t forward_count,
                                     ic_heap_storage *storage)
{
    size_t keys = heap->options.keyed ? capacity : 0;
    size_t buckets = keys != 0 ? ic_heap_buckets_for(keys) : 0;
    size_t frontier = ic_heap_frontier_room(capacity);
    uint64_t longs = (uint64_t)capacity + IC_HEAP_MAX_ARITY;
    uint64_t shorts =
        (uint64_t)capacity * 2 + buckets + forward_count + frontier;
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
        ic_heap_carve(&cursor, capacity + IC_HEAP_MAX_ARITY, sizeof(uint64_t));
    storage->records = ic_heap_carve(&cursor, capacity, sizeof(ic_heap_record));
    storage->slots = ic_heap_carve(&cursor, capacity, sizeof(uint32_t));
    storage->positions = ic_heap_carve(&cursor, capacity, sizeof(uint32_t));
    storage->chained = ic_heap_carve(&cursor, keys, sizeof(ic_heap_chained));
    storage->buckets = ic_heap_carve(&cursor, buckets, sizeof(uint32_t));
    storage->forwards = ic_heap_carve(&cursor, forward_count, sizeof(uint32_t));
    storage->frontier = ic_heap_carve(&cursor, frontier, sizeof(uint32_t));

    memset(storage->ranks, 0, IC_HEAP_MAX_ARITY * sizeof(uint64_t));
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
           (heap->tree_size + IC_HEAP_MAX_ARITY) * sizeof(uint64_t));
    memcpy(to->slots, from->slots, heap->tree_size * sizeof(uint32_t));
    memcpy(to->records, from->records, slots * sizeof(ic_heap_record));
    memcpy(to->positions, from->positions, slots * sizeof(uint32_t));
    if (heap->options.keyed)
        memcpy(to->chained, from->chained, slots * sizeof(ic_heap_chained));
}

/* Enter every key in the buckets, which are empty. */
static void ic_heap_index_keys(ic_heap *heap)
{
    uint32_t slot;

    if (!heap->options.keyed)
        return;
    for (slot = 0; slot < heap->used_slots; slot++) {
        if (!ic_heap_is_vacant(&heap->storage, slot)) {
            uint64_t key = ic_heap_key(heap, slot);

            ic_heap_link_key(heap, ic_heap_bucket(heap, key), slot, key);
        }
    }
}

ic_status ic_heap_reserve(ic_heap *heap, size_t count)
{
    const ic_heap_storage *old = &heap->storage;
    ic_heap_storage storage;

    if (count <= old->capacity)
        return IC_OK;
    if (count > IC_HEAP_MAX_ENTRIES)
        return IC_TOO_LARGE;
    if (!ic_heap_allocate_storage(
            heap, ic_grown_capacity(old->capacity, count, IC_HEAP_MAX_ENTRIES),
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

/* Copy a caught-up heap to `to`, moving high slots into the free low ones. */
static void ic_heap_pack(const ic_heap *heap, const ic_heap_storage *to)
{
    const ic_heap_storage *from = &heap->storage;
    uint32_t vacant = 0;
    size_t position;

    ic_heap_copy_storage(heap, heap->tree_size, to);
    for (position = 0; position < heap->tree_size; position++) {
        uint32_t slot = from->slots[position];

        if (slot < heap->tree_size)
            continue;
        while (!ic_heap_is_vacant(to, vacant))
            vacant++;
        to->records[vacant] = from->records[slot];
        if (heap->options.keyed)
            to->chained[vacant] = from->chained[slot];
        ic_heap_store(to, position, from->ranks[position], vacant);
    }
}

ic_status ic_heap_shrink(ic_heap *heap)
{
    ic_heap_storage storage = {.block = NULL};
    size_t count = ic_heap_count(heap);

    if (count == heap->storage.capacity)
        return IC_OK;
    if (count != 0) {
        ic_internal_heap_catch_up(heap);
        if (!ic_heap_allocate_storage(
                heap, count, ic_internal_heap_forwards_needed(heap), &storage))
            return IC_NO_MEMORY;
        ic_heap_pack(heap, &storage);
    }
    ic_heap_adopt(heap, &storage);
    heap->used_slots = count;
    heap->free_slot = IC_HEAP_NO_SLOT;
    ic_heap_index_keys(heap);
    ic_internal_heap_index_forwards(heap);
    return IC_OK;
}

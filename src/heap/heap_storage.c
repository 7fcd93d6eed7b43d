/*
 * heap_storage.c - a heap's memory. All its arrays share one block, so growth
 * is one allocation, made before anything changes.
 */
#include "../base/growth.h"
#include "heap_slots.h"

#define IC_HEAP_CACHE_LINE 64
#define IC_HEAP_MOST_SPARSE_BUCKETS 8192

ic_status ic_heap_create(const ic_heap_options *options, ic_heap **result)
{
    ic_heap_options chosen = options ? *options : (ic_heap_options){.arity = 0};
    ic_heap *heap;

    IC_ASSERT(result != NULL);
    if (chosen.arity == 0)
        chosen.arity = IC_HEAP_MAX_ARITY;
    if ((chosen.arity != 2 && chosen.arity != 4 && chosen.arity != 8) ||
        (unsigned)chosen.order > IC_HEAP_SMALLEST_FIRST ||
        !ic_internal_resolve_allocator(&chosen.allocator))
        return IC_INVALID;
    heap = ic_allocate(&chosen.allocator, 1, sizeof *heap);
    if (heap == NULL)
        return IC_NO_MEMORY;
    chosen.seed = ic_choose_seed(chosen.seed, heap);
    *heap = (ic_heap){
        .flip = chosen.order == IC_HEAP_SMALLEST_FIRST ? UINT64_MAX : 0,
        .longest_tail = chosen.compare == NULL ? IC_HEAP_LONGEST_TAIL : 0,
        .serial = ic_choose_origin(heap) * IC_HEAP_SERIAL_STEP,
        .arity_bits = ic_lowest_bit(chosen.arity),
        .keys = ic_internal_table_empty(chosen.seed),

        .options = chosen};
    ic_heap_vacate_cell(heap, 0); /* for the others, 0 will do */
    *result = heap;
    return IC_OK;
}

void ic_heap_destroy(ic_heap *heap)
{
    ic_allocator allocator;

    if (heap == NULL)
        return;
    allocator = heap->options.allocator;
    ic_release(&allocator, heap->block, heap->block_size, 1);
    ic_release(&allocator, heap, 1, sizeof *heap);
}

/* While it costs little, a sparse table spares most lookups a collision. */
static size_t ic_heap_buckets_for(size_t keys)
{
    size_t dense = (size_t)ic_round_up_pow2(keys);

    return dense >= IC_HEAP_MOST_SPARSE_BUCKETS
               ? dense
               : ic_lesser(4 * dense, IC_HEAP_MOST_SPARSE_BUCKETS);
}

/* Take the next array from a block. */
static void *ic_heap_carve(char **cursor, size_t count, size_t item_size)
{
    void *array = *cursor;

    *cursor += count * item_size;
    return array;
}

/* Lay `heap` over a new block, with empty tables. False if memory is short. */
static bool ic_heap_allocate(ic_heap *heap, size_t capacity, size_t forwards)
{
    size_t slots = capacity + 1;
    size_t keys = heap->options.keyed ? slots : 0;
    size_t buckets = keys > 0 ? ic_heap_buckets_for(capacity) : 0;
    size_t frontier = ic_heap_frontier_room(capacity);
    uint64_t size =
        IC_HEAP_CACHE_LINE +
        (uint64_t)slots * (sizeof(uint64_t) + sizeof(ic_heap_record)) +
        (uint64_t)keys * sizeof(ic_heap_chained) +
        ((uint64_t)slots * 2 + buckets + forwards + frontier) *
            sizeof(uint32_t);
    char *cursor = NULL;

    heap->block_size = (size_t)size;
    if (heap->block_size == size)
        cursor = ic_allocate(&heap->options.allocator, heap->block_size, 1);
    if (cursor == NULL)
        return false;
    heap->block = cursor;
    heap->capacity = capacity;
    heap->forward_count = forwards;
    /* Start the root's children on a cache line, and no family straddles. */
    cursor += (0 - (uintptr_t)(cursor + sizeof(uint64_t))) % IC_HEAP_CACHE_LINE;
    heap->ranks = ic_heap_carve(&cursor, slots, sizeof(uint64_t));
    heap->records = ic_heap_carve(&cursor, slots, sizeof(ic_heap_record));
    heap->positions = ic_heap_carve(&cursor, slots, sizeof(uint32_t));
    heap->slots = ic_heap_carve(&cursor, slots, sizeof(uint32_t));
    heap->chained = ic_heap_carve(&cursor, keys, sizeof(ic_heap_chained));
    heap->frontier = ic_heap_carve(&cursor, frontier, sizeof(uint32_t));
    heap->forwards = ic_heap_carve(&cursor, forwards, sizeof(uint32_t));
    memset(heap->forwards, 0, forwards * sizeof(uint32_t));
    if (keys > 0)
        heap->keys = ic_internal_table_within(
            &heap->keys, false, (void *)cursor, (uint32_t)buckets);
    return true;
}

/* Copy the first `used_slots` of every array to another block. */
static void ic_heap_copy(ic_heap *to, const ic_heap *from)
{
    size_t length = to->used_slots + 1;

    memcpy(to->ranks, from->ranks, length * sizeof(uint64_t));
    memcpy(to->slots, from->slots, length * sizeof(uint32_t));
    memcpy(to->records, from->records, length * sizeof(ic_heap_record));
    memcpy(to->positions, from->positions, length * sizeof(uint32_t));
    if (to->options.keyed)
        memcpy(to->chained, from->chained, length * sizeof(ic_heap_chained));
}

/* Enter the keys in `moved`, and let it replace `heap`. */
static void ic_heap_adopt(ic_heap *heap, ic_heap *moved)
{
    for (uint32_t slot = 1; moved->options.keyed && slot <= moved->used_slots;
         slot++)
        if (ic_heap_handle_at(moved, slot) != 0)
            ic_table_insert(&moved->keys, ic_heap_keys(moved), slot,
                            &moved->chained[slot].next,
                            ic_heap_key(moved->chained, slot));
    ic_release(&heap->options.allocator, heap->block, heap->block_size, 1);
    *heap = *moved;
}

ic_status ic_heap_reserve(ic_heap *heap, size_t count)
{
    ic_heap grown;

    if (count <= heap->capacity)
        return IC_OK;
    if (count > IC_HEAP_MAX_ENTRIES)
        return IC_TOO_LARGE;
    grown = *heap;
    if (!ic_heap_allocate(
            &grown,
            ic_grown_capacity(heap->capacity, count, IC_HEAP_MAX_ENTRIES),
            heap->forward_count))
        return IC_NO_MEMORY;
    if (heap->block != NULL) {
        ic_heap_copy(&grown, heap);
        memcpy(grown.forwards, heap->forwards,
               heap->forward_count * sizeof(uint32_t));
    }
    ic_heap_adopt(heap, &grown);
    return IC_OK;
}

/* Whether the entry at `position` will be away from home once it is packed. */
static bool ic_heap_needs_forward(const ic_heap *heap, size_t position)
{
    uint32_t slot = heap->slots[position];

    return slot > heap->count ||
           slot != ic_heap_handle_at(heap, slot) % IC_HEAP_SERIAL_STEP;
}

static void ic_heap_pack(ic_heap *to, const ic_heap *from)
{
    uint32_t vacant = 1;

    ic_heap_copy(to, from);
    for (size_t position = 0; position < from->count; position++) {
        uint32_t slot = from->slots[position];
        ic_heap_handle handle = ic_heap_handle_at(from, slot);

        if (slot > from->count) {
            while (ic_heap_handle_at(to, vacant) != 0)
                vacant++;
            to->records[vacant] = from->records[slot];
            if (to->options.keyed)
                to->chained[vacant] = from->chained[slot];
            ic_heap_store(to, position, from->ranks[position], vacant);
        }
        if (ic_heap_needs_forward(from, position))
            *ic_heap_forward_link(to, handle) = to->slots[position];
    }
}

ic_status ic_heap_shrink(ic_heap *heap)
{
    ic_heap packed = *heap;
    size_t away = 0;

    if (heap->count == heap->capacity)
        return IC_OK;
    for (size_t position = 0; position < heap->count; position++)
        away += ic_heap_needs_forward(heap, position);
    packed.used_slots = heap->count;
    if (heap->count == 0) {
        packed.block = NULL;
        packed.block_size = packed.capacity = packed.forward_count = 0;
        packed.keys = ic_internal_table_empty(heap->options.seed);
    } else if (ic_heap_allocate(&packed, heap->count, 2 * away)) {
        ic_heap_pack(&packed, heap);
    } else {
        return IC_NO_MEMORY;
    }
    ic_heap_adopt(heap, &packed);
    return IC_OK;
}

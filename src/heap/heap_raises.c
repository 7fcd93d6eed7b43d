/* heap_raises.c - applying the raises that a large heap has deferred. */
#include "heap_raises.h"

ic_status ic_internal_heap_apply_raises(ic_heap *heap)
{
    const ic_heap_storage *storage = &heap->storage;
    const ic_heap_raise_log *raises = &heap->raises;
    size_t i;

    for (i = 0; i < raises->count; i++) {
        size_t position = storage->positions[raises->slots[i]];

        /* The parent or its neighbour, and in range for the root too. */
        size_t above = position >> heap->arity_bits;

        IC_PREFETCH(&storage->ranks[position]);
        IC_PREFETCH(&storage->ranks[above]);
        IC_PREFETCH(&storage->slots[position]);
        IC_PREFETCH(&storage->slots[above]);
    }
    for (i = 0; i < raises->count; i++) {
        uint32_t slot = raises->slots[i];
        size_t position = storage->positions[slot];

        ic_heap_sift_up(heap, position,
                        storage->ranks[position] + raises->gains[i], slot);
    }
    if (raises->count == 1)
        heap->raises.pause = IC_HEAP_PAUSED_RAISES;
    ic_heap_forget_raises(heap);
    return IC_OK;
}

void ic_internal_heap_catch_up(ic_heap *heap)
{
    ic_internal_heap_apply_raises(heap);
    ic_heap_buffer_flush(heap);
}

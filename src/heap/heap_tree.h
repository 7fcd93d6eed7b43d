/* heap_tree.h - the implicit d-ary tree: the steps that callers inline. */
#ifndef INVALCORE_SRC_HEAP_TREE_H
#define INVALCORE_SRC_HEAP_TREE_H

#include "heap_internal.h"

/* Set `sift_up` and `sift_down` to suit the options. */
IC_API void ic_internal_heap_choose_sifters(ic_heap *heap);

/* Put the whole tree in order, bottom up (Floyd's method). O(n). */
IC_API void ic_internal_heap_heapify(ic_heap *heap);

IC_API bool ic_internal_heap_precedes_by_comparator(const ic_heap *heap,
                                                    size_t position,
                                                    size_t other);

/* Whether the entry at `position` is strictly better than that at `other`. */
static inline bool ic_heap_precedes(const ic_heap *heap, size_t position,
                                    size_t other)
{
    if (heap->options.compare != NULL)
        return ic_internal_heap_precedes_by_comparator(heap, position, other);
    return heap->storage.ranks[position] > heap->storage.ranks[other];
}

static inline size_t ic_heap_parent(const ic_heap *heap, size_t position)
{
    return (position - 1) >> heap->arity_bits;
}

static inline size_t ic_heap_first_child(const ic_heap *heap, size_t position)
{
    return (position << heap->arity_bits) + 1;
}

static inline void ic_heap_store(const ic_heap_storage *storage,
                                 size_t position, uint64_t rank, uint32_t slot)
{
    storage->ranks[position] = rank;
    storage->slots[position] = slot;
    storage->positions[slot] = (uint32_t)position;
}

static inline void ic_heap_describe_position(const ic_heap *heap,
                                             size_t position,
                                             ic_heap_entry *entry)
{
    ic_heap_describe(heap, heap->storage.slots[position],
                     heap->storage.ranks[position], entry);
}

/* Lengthen the tree by a position, which the caller must fill. */
static inline size_t ic_heap_extend(ic_heap *heap)
{
    heap->storage.ranks[heap->tree_size + IC_HEAP_MAX_ARITY] = 0;
    return heap->tree_size++;
}

/* Cut the tree short, and pad it again. The heap must have a block. */
static inline void ic_heap_truncate(ic_heap *heap, size_t size)
{
    heap->tree_size = size;
    memset(&heap->storage.ranks[size], 0, IC_HEAP_MAX_ARITY * sizeof(uint64_t));
}

/* The `sift_up` of a heap without a comparator. */
static inline ic_status ic_heap_sift_up(ic_heap *heap, size_t position,
                                        uint64_t rank, uint32_t slot)
{
    const ic_heap_storage *storage = &heap->storage;
    const unsigned arity_bits = heap->arity_bits;

    while (position != 0) {
        size_t parent = (position - 1) >> arity_bits;

        if (storage->ranks[parent] >= rank)
            break;
        ic_heap_store(storage, position, storage->ranks[parent],
                      storage->slots[parent]);
        position = parent;
    }
    ic_heap_store(storage, position, rank, slot);
    return IC_OK;
}

/* Store an entry at `position`, or as far up or down as it belongs. */
static IC_ALWAYS_INLINE ic_status ic_heap_sift_either_way(ic_heap *heap,
                                                          size_t position,
                                                          uint64_t rank,
                                                          uint32_t slot)
{
    /* Most entries stay below their parent, so this test is predictable. */
    if (position != 0 &&
        heap->storage.ranks[ic_heap_parent(heap, position)] < rank)
        return heap->sift_up(heap, position, rank, slot);
    return heap->sift_down(heap, position, rank, slot);
}

#endif

/*
 * heap_cache.h - a write-back cache of the tail's ranks, found by handle.
 *
 * Raising a waiting entry is the commonest call of all, and saves two dependent
 * loads if the handle leads straight to the rank. So from the first such raise
 * until the order is next needed, ranks live here, where ic_heap_add() finds
 * them inline. The cache is direct-mapped, and a vacant cell has a handle that
 * leads to another cell.
 */
#ifndef INVALCORE_SRC_HEAP_CACHE_H
#define INVALCORE_SRC_HEAP_CACHE_H

#include "heap_internal.h"

static inline size_t ic_heap_cell(ic_heap_handle handle)
{
    return (size_t)(handle % IC_HEAP_INTERNAL_CELLS);
}

static inline bool ic_heap_is_cached(const ic_heap *heap, ic_heap_handle handle)
{
    return heap->cache_in_use &&
           heap->cache.handles[ic_heap_cell(handle)] == handle;
}

static inline void ic_heap_vacate_cell(ic_heap *heap, ic_heap_handle handle)
{
    heap->cache.handles[ic_heap_cell(handle)] = ic_heap_cell(handle) ^ 1;
}

/* Let an entry of a max-heap's tail have its cell, if that is vacant. */
static inline void ic_heap_cache(ic_heap *heap, ic_heap_handle handle,
                                 uint64_t rank)
{
    size_t cell = ic_heap_cell(handle);

    if (ic_heap_cell(heap->cache.handles[cell]) != cell) {
        heap->cache.handles[cell] = handle;
        heap->cache.ranks[cell] = rank;
    }
}

/* Where an entry's true rank is. */
static inline uint64_t *ic_heap_rank(const ic_heap *heap, size_t position,
                                     ic_heap_handle handle)
{
    if (IC_UNLIKELY(ic_heap_is_cached(heap, handle)))
        return (uint64_t *)&heap->cache.ranks[ic_heap_cell(handle)];
    return &heap->ranks[position];
}

IC_INTERNAL void ic_internal_heap_write_back(ic_heap *heap);

/* Empty the cache. Call it before reading a rank of the tail in the array. */
static inline void ic_heap_write_back(ic_heap *heap)
{
    if (IC_UNLIKELY(heap->cache_in_use))
        ic_internal_heap_write_back(heap);
}

#endif

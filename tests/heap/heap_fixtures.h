/* heap_fixtures.h - shorthand for the heap's tests. */
#ifndef TESTS_HEAP_FIXTURES_H
#define TESTS_HEAP_FIXTURES_H

#include "heap/heap_slots.h"
#include "support/faulty_allocator.h"
#include "support/require.h"

static inline ic_heap *heap_new(ic_heap_options options)
{
    ic_heap *heap = NULL;

    REQUIRE(ic_heap_create(&options, &heap) == IC_OK);
    return heap;
}

/* Audit the heap, and destroy it. */
static inline void heap_finish(ic_heap *heap)
{
    REQUIRE_SOUND(ic_heap_check(heap));
    ic_heap_destroy(heap);
}

/* Insert by whichever call suits the heap, which may ignore `key`. */
static inline ic_status heap_try_put(ic_heap *heap, uint64_t key,
                                     uint64_t priority, ic_heap_handle *handle)
{
    return heap->options.keyed
               ? ic_heap_insert_by_key(heap, key, priority, NULL, handle)
               : ic_heap_insert(heap, priority, NULL, handle);
}

static inline ic_heap_handle heap_put(ic_heap *heap, uint64_t key,
                                      uint64_t priority)
{
    ic_heap_handle handle = 0;

    REQUIRE(heap_try_put(heap, key, priority, &handle) == IC_OK);
    return handle;
}

static inline uint64_t heap_pop_priority(ic_heap *heap)
{
    ic_heap_entry best;

    REQUIRE(ic_heap_pop(heap, &best) == IC_OK);
    return best.priority;
}

/* A small heap would otherwise keep its entries waiting, and scan them. */
static inline void heap_force_tree(ic_heap *heap)
{
    ic_heap_entry entry;

    ic_heap_at(heap, 0, &entry);
    REQUIRE(heap->ordered == heap->count);
}

#endif

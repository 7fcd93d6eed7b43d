/*
 * heap_clearing.c - our heap, for a caller that clears an evicted item's
 * handle, as the callers of other heaps must.
 */
#define HEAP_CLEARS_HANDLES 1
#include "heap/heap_by_handle.h"

#define HEAP_TRACES_ONLY
#include "heap/heap_workloads.h"

BENCH_SUITE(heap_clearing)
{
    static const heap_contender contender = {.name = "invalcore-clearing",
                                             .works = HEAP_REPLAY};

    add_contender(&contender);
}

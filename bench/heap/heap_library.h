/* heap_library.h - what our contenders by handle and by key share. */
#ifndef BENCH_HEAP_LIBRARY_H
#define BENCH_HEAP_LIBRARY_H

#include "heap/heap_cases.h"
#include "invalcore/heap.h"

static inline ic_heap *heap_create(const heap_setup *setup, bool keyed)
{
    const ic_heap_options options = {.arity = setup->contender->arity,
                                     .keyed = keyed};
    ic_heap *heap = NULL;

    bench_require_ok(ic_heap_create(&options, &heap));
    bench_require_ok(ic_heap_reserve(heap, setup->reserve ? setup->items : 0));
    return heap;
}

#endif

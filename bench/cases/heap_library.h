/* heap_library.h - what our contenders by handle and by key share. */
#ifndef BENCH_HEAP_LIBRARY_H
#define BENCH_HEAP_LIBRARY_H

#include "cases/heap_cases.h"
#include "invalcore/heap.h"

/* Comparisons can be counted only through a comparator. */
static inline int heap_counting_comparator(void *context,
                                           const ic_heap_entry *a,
                                           const ic_heap_entry *b)
{
    return heap_compare(a->priority, b->priority, context);
}

static inline ic_heap *heap_create(const heap_setup *setup, bool keyed)
{
    const ic_heap_options options = {
        .arity = setup->contender->arity,
        .keyed = keyed,
        .compare = setup->comparisons ? heap_counting_comparator : NULL,
        .compare_context = setup->comparisons};
    ic_heap *heap = NULL;

    bench_require_ok(ic_heap_create(&options, &heap));
    bench_require_ok(ic_heap_reserve(heap, setup->reserve ? setup->items : 0));
    return heap;
}

#endif

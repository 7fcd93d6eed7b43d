/*
 * binary_heap.h - a stand-in for PostgreSQL's binaryheap.
 *
 * As there, it is a fixed array of words that a callback compares, with the
 * largest first. It cannot find an item, so it can neither change nor remove
 * any but the first.
 */
#ifndef BENCH_BINARY_HEAP_H
#define BENCH_BINARY_HEAP_H

#include <stddef.h>
#include <stdint.h>

typedef int (*binary_heap_comparator)(uintptr_t a, uintptr_t b, void *context);

/* To make an empty one, set the first three fields and zero `count`. */
typedef struct binary_heap {
    binary_heap_comparator compare;
    void *context;
    uintptr_t *items; /* the caller's, with room for all */
    size_t count;
} binary_heap;

void binary_heap_insert(binary_heap *heap, uintptr_t item);

/* The heap must not be empty. */
uintptr_t binary_heap_pop(binary_heap *heap);

#endif

#include "binary_heap.h"

void binary_heap_insert(binary_heap *heap, uintptr_t item)
{
    uintptr_t *items = heap->items;
    size_t hole = heap->count++;

    while (hole != 0 &&
           heap->compare(item, items[(hole - 1) / 2], heap->context) > 0) {
        items[hole] = items[(hole - 1) / 2];
        hole = (hole - 1) / 2;
    }
    items[hole] = item;
}

uintptr_t binary_heap_pop(binary_heap *heap)
{
    uintptr_t *items = heap->items;
    const size_t count = --heap->count;
    const uintptr_t first = items[0];
    const uintptr_t last = items[count];
    size_t hole = 0;

    for (uint32_t child = 1; child < count; child = 2 * child + 1) {
        /*
         * No branch, as in PostgreSQL 18's build. A missing right child still
         * reads as `last`, and choosing it ends the loop.
         */
        const uintptr_t *pair = items + child;

        child += heap->compare(pair[0], pair[1], heap->context) < 0;
        if (heap->compare(last, items[child], heap->context) >= 0)
            break;
        items[hole] = items[child];
        hole = child;
    }
    items[hole] = last;
    return first;
}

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
    size_t child;

    while ((child = 2 * hole + 1) < count) {
        if (child + 1 < count &&
            heap->compare(items[child], items[child + 1], heap->context) < 0)
            child++;
        if (heap->compare(last, items[child], heap->context) >= 0)
            break;
        items[hole] = items[child];
        hole = child;
    }
    items[hole] = last;
    return first;
}

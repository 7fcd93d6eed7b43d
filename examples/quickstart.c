/* The README's first program. */
#include <invalcore/heap.h>
#include <stdio.h>

int main(void)
{
    ic_heap_options options = {.keyed = true};
    ic_heap_entry largest;
    ic_heap *sizes;

    if (ic_heap_create(&options, &sizes) != IC_OK ||
        ic_heap_insert_by_key(sizes, 701, 4096, NULL, NULL) != IC_OK ||
        ic_heap_insert_by_key(sizes, 702, 1024, NULL, NULL) != IC_OK)
        return 1;
    ic_heap_add_by_key(sizes, 702, 8192);
    if (ic_heap_pop(sizes, &largest) == IC_OK)
        printf("evict %u\n", (unsigned)largest.key); /* evict 702 */
    ic_heap_destroy(sizes);
    return 0;
}

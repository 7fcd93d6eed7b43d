/* plugin.c - a user of the library, built into programs and shared objects. */
#include "plugin.h"

#ifdef AMALGAMATED
#include "invalcore.h"
#else
#include <invalcore/invalcore.h>
#endif

uint64_t largest_priority(void)
{
    ic_heap_entry entries[] = {
        {.priority = 3}, {.priority = 8}, {.priority = 5}};
    ic_heap_entry best = {0};
    ic_heap *heap;

    if (ic_heap_create(NULL, &heap) != IC_OK)
        return 0;
    if (ic_heap_build(heap, entries, 3) == IC_OK)
        ic_heap_peek(heap, &best);
    ic_heap_destroy(heap);
    return best.priority;
}

const char *version_text(void)
{
    return ic_version();
}

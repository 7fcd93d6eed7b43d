/* heap_by_handle.c - our heap, left to refuse the handles of evicted items. */
#define HEAP_AS_THE_SITE 0
#include "heap/heap_by_handle.h"

#include "heap/heap_workloads.h"

BENCH_SUITE(heap_by_handle)
{
    static const heap_contender contenders[] = {
        {.name = "invalcore",
         .works = HEAP_PEER_WORK | HEAP_THREAD | HEAP_WORST},
        {.name = "invalcore-binary",
         .works = HEAP_PEER_WORK | HEAP_THREAD,
         .minor = HEAP_MIX | HEAP_DRAIN,
         .arity = 2},
        {.name = "invalcore-4ary",
         .works = HEAP_PEER_WORK,
         .minor = HEAP_MIX | HEAP_DRAIN,
         .arity = 4}};

    for (size_t i = 0; i < BENCH_LENGTH(contenders); i++)
        add_contender(&contenders[i]);
}

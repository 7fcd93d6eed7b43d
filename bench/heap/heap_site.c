/*
 * heap_site.c - our heap, under the calls of the eviction site. That knows when
 * a transaction is empty, and only peeks, since the server does the evicting.
 */
#define HEAP_AS_THE_SITE 1
#include "heap/heap_by_handle.h"

#define HEAP_TRACES_ONLY
#include "heap/heap_workloads.h"

BENCH_SUITE(heap_site)
{
    static const heap_contender contender = {.name = "invalcore-site",
                                             .works = HEAP_REPLAY};

    add_contender(&contender);
}

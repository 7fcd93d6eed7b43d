/* dropset.c - one commit's drops, from a pool that has no index. */
#include "dropset/full_pool.h"

BENCH_SUITE(dropset_scan)
{
    static const buffer_contender *const contenders[] = {
        &buffer_contender_dropset, &buffer_contender_postgres, NULL};

    for (size_t n = 1; n <= 1000; n *= 1000)
        full_pool_add(
            (pool_case){.shape = full_pool_usual_shape(true), .relations = n},
            "dropset/scan/shuffled", n, contenders);
}

/*
 * One commit drops n tables of a page each. The pool is a sixteenth of the
 * thread's, on which 10,000 scans would take most of a minute.
 */
BENCH_SUITE(thread_drop_relations)
{
    static const buffer_contender *const contenders[] = {
        &buffer_contender_dropset, &buffer_contender_before,
        &buffer_contender_postgres, NULL};
    size_t most = bench_chosen_tier() == BENCH_SMOKE ? 100 : 10000;
    pool_case work = {.shape = full_pool_usual_shape(false)};

    work.shape.buffers /= 16;
    work.shape.small_relations = most;
    work.shape.small_pages = 1;
    for (work.relations = 1; work.relations <= most; work.relations *= 10)
        full_pool_add(work, "thread/drop-relations", work.relations,
                      contenders);
}

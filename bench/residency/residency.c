/* residency.c - one commit's drops, through the index. */
#include "dropset/full_pool.h"

static const buffer_contender *const index_and_scan[] = {
    &buffer_contender_residency, &buffer_contender_postgres, NULL};

BENCH_SUITE(residency_drop)
{
    pool_case work = {.shape = full_pool_usual_shape(true)};

    for (work.relations = 1; work.relations <= 1000; work.relations *= 1000)
        full_pool_add(work, "residency/drop/warm-shuffled", work.relations,
                      index_and_scan);
}

/* The index's worst case: one relation fills nine tenths of the pool. */
BENCH_SUITE(residency_drop_most)
{
    pool_case work = {.shape = full_pool_usual_shape(true), .relations = 1};

    work.shape.small_relations = 1;
    work.shape.small_pages = work.shape.buffers / 10 * 9;
    full_pool_add(work, "residency/drop-most/shuffled", 9, index_and_scan);
}

/*
 * A table and its index, from pools of 128 MB to 300 GB. Each 512 buffers hold
 * about 40 relations, as in the recorded pools.
 */
BENCH_SUITE(residency_pool_size)
{
    static const buffer_contender *const contenders[] = {
        &buffer_contender_summary, &buffer_contender_residency,
        &buffer_contender_postgres, NULL};
    static const size_t sizes[] = {1 << 14, 1 << 16, 1 << 18, 1 << 20,
                                   1 << 22, 1 << 24, 40000000};
    static const size_t in_tier[] = {1, 5, 7};
    pool_case work = {
        .shape = {.small_relations = 1000, .small_pages = 4, .other_pages = 25},
        .relations = 2};

    for (size_t i = 0; i < in_tier[bench_chosen_tier()]; i++) {
        work.shape.buffers = sizes[i];
        full_pool_add(work, "residency/pool-size", sizes[i], contenders);
    }
}

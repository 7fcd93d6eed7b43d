/* residency.c - drops through the index, and what keeping it costs. */
#include <stdlib.h>

#include "dropset/full_pool.h"
#include "support/random.h"

static const buffer_contender *const every_way[] = {
    &buffer_contender_summary, &buffer_contender_residency,
    &buffer_contender_dropset, &buffer_contender_postgres, NULL};
static const buffer_contender *const both_indexes[] = {
    &buffer_contender_summary, &buffer_contender_residency, NULL};

/* The slower paths that this processor also has. */
static void add_forced_paths(pool_case work, const char *cell)
{
    static const struct {
        ic_residency_path path;
        const char *name;
    } paths[] = {{IC_RESIDENCY_SSE2, "sse2"},
                 {IC_RESIDENCY_PORTABLE, "portable"}};
    ic_residency view;
    void *storage = buffer_index_create(1, false, &view);

    work.contender = &buffer_contender_residency;
    for (size_t i = 0; i < BENCH_LENGTH(paths); i++) {
        work.path = paths[i].path;
        if (ic_residency_set_path(&view, work.path) == IC_OK)
            bench_add(full_pool_run, &work, sizeof work, "%s/n:%zu/%s-%s", cell,
                      work.relations, work.contender->name, paths[i].name);
    }
    free(storage);
}

static void add_batches(bool shuffled, const char *warm, const char *cold)
{
    static const size_t sizes[] = {1, 2, 3, 10, 100, 1000, 4000, 10000};

    for (size_t i = 0; i < BENCH_LENGTH(sizes); i++) {
        size_t n = sizes[i];
        pool_case work = {.shape = full_pool_usual_shape(shuffled),
                          .relations = n};

        full_pool_add(work, warm, n, every_way);
        if (shuffled && n <= 1000)
            add_forced_paths(work, warm);
        work.cold = true;
        if (n <= 3)
            full_pool_add(work, cold, n, every_way);
    }
}

BENCH_SUITE(residency_drop)
{
    add_batches(false, "residency/drop/warm-clustered",
                "residency/drop/cold-clustered");
    add_batches(true, "residency/drop/warm-shuffled",
                "residency/drop/cold-shuffled");
}

/* The index's worst case: one relation fills n tenths of the pool. */
static void add_large_relation(bool shuffled, const char *dropped,
                               const char *cut_short)
{
    for (size_t n = 5; n <= 9; n += 4) {
        pool_case work = {.shape = full_pool_usual_shape(shuffled),
                          .relations = 1};

        work.shape.small_relations = 1;
        work.shape.small_pages = work.shape.buffers / 10 * n;
        full_pool_add(work, dropped, n, every_way);
        work.cuts_tail = true;
        full_pool_add(work, cut_short, n, every_way);
    }
}

BENCH_SUITE(residency_drop_most)
{
    add_large_relation(false, "residency/drop-most/clustered",
                       "residency/drop-most/tail-clustered");
    add_large_relation(true, "residency/drop-most/shuffled",
                       "residency/drop-most/tail-shuffled");
}

/* The summary's worst case: no two buffers hold the same relation. */
BENCH_SUITE(residency_all_different)
{
    static const size_t sizes[] = {1, 3, 100};
    pool_case work = {.shape = full_pool_usual_shape(true)};

    work.shape.small_pages = 1;
    work.shape.other_pages = 1;
    for (size_t i = 0; i < BENCH_LENGTH(sizes); i++) {
        work.relations = sizes[i];
        full_pool_add(work, "residency/all-different", sizes[i], both_indexes);
    }
}

/* About 40 relations in each 512 buffers, as in the recorded pools. */
static pool_case drop_from_usual_pool(size_t buffers, size_t relations)
{
    return (pool_case){.shape = {.buffers = buffers,
                                 .small_relations = 1000,
                                 .small_pages = 4,
                                 .other_pages = 25},
                       .relations = relations};
}

/* A table and its index, from pools of 128 MB to 300 GB. */
BENCH_SUITE(residency_pool_size)
{
    static const size_t sizes[] = {1 << 14, 1 << 16, 1 << 18, 1 << 20,
                                   1 << 22, 1 << 24, 40000000};
    bench_tier tier = bench_chosen_tier();
    size_t largest = sizes[tier == BENCH_SMOKE ? 0 : BENCH_LENGTH(sizes) - 1];

    for (size_t i = 0; i < BENCH_LENGTH(sizes) && sizes[i] <= largest; i++) {
        if (tier == BENCH_FULL || sizes[i] != 1 << 24)
            full_pool_add(drop_from_usual_pool(sizes[i], 2),
                          "residency/pool-size", sizes[i], every_way);
    }
    for (size_t n = tier == BENCH_DEFAULT ? 3 : 1; n <= 3; n += 2) {
        pool_case work = drop_from_usual_pool(largest, n);

        full_pool_add(work, "residency/largest-pool/fresh", n, both_indexes);
        work.turns_over = true;
        full_pool_add(work, "residency/largest-pool/turned-over", n,
                      both_indexes);
    }
}

/* Every buffer once, in a random order. */
static uint32_t *replacement_order(size_t buffers)
{
    uint64_t *order = bench_allocate(buffers, sizeof *order);
    uint32_t *ids = bench_allocate(buffers, sizeof *ids);
    uint64_t seed = 1;

    for (size_t i = 0; i < buffers; i++)
        order[i] = i;
    random_shuffle(&seed, order, buffers);
    for (size_t i = 0; i < buffers; i++)
        ids[i] = (uint32_t)order[i];
    free(order);
    return ids;
}

/* Each pass gives every buffer another relation, and is followed by tidying. */
static void run_reports(bench_state *state, const void *argument)
{
    const ic_residency_options *options = argument;
    size_t buffers = options->buffers;
    uint32_t *ids = replacement_order(buffers);
    ic_relation relation = {1663, 5, 0};
    ic_residency view;
    void *storage = buffer_index_create(buffers, options->summary, &view);
    uint64_t right = 0;

    while (bench_next(state)) {
        relation.database++;
        for (uint32_t i = 0; i < buffers; i++) {
            relation.number = i;
            ic_residency_report(&view, ids[i], &relation);
        }
        ic_residency_tidy(&view, buffers);
    }
    for (relation.number = 0; relation.number < buffers; relation.number++)
        right += ic_residency_may_hold(&view, ids[relation.number], &relation);
    bench_operations(state, buffers);
    bench_counter(state, "bytes_per_entry",
                  (double)ic_residency_get_stats(&view).bytes /
                      (double)buffers);
    bench_expect(state, "buffers reported", right, buffers);
    free(storage);
    free(ids);
}

static void run_stores(bench_state *state, const void *argument)
{
    size_t buffers = *(const size_t *)argument;
    uint32_t *ids = replacement_order(buffers);
    uint16_t *cells = bench_allocate(buffers, sizeof *cells);
    uint64_t right = 0;

    while (bench_next(state)) {
        for (uint32_t i = 0; i < buffers; i++)
            cells[ids[i]] = (uint16_t)i;
        bench_keep((uintptr_t)cells);
    }
    for (uint32_t i = 0; i < buffers; i++)
        right += cells[ids[i]] == (uint16_t)i;
    bench_operations(state, buffers);
    bench_expect(state, "cells stored", right, buffers);
    free(cells);
    free(ids);
}

BENCH_SUITE(residency_upkeep)
{
    size_t n = full_pool_usual_shape(true).buffers;
    const ic_residency_options plain = {.buffers = n};
    const ic_residency_options summary = {.buffers = n, .summary = true};

    bench_add(run_reports, &plain, sizeof plain,
              "residency/upkeep/n:%zu/invalcore-residency", n);
    bench_add(run_reports, &summary, sizeof summary,
              "residency/upkeep/n:%zu/invalcore-summary", n);
    bench_add(run_stores, &n, sizeof n, "residency/upkeep/n:%zu/one-store", n);
}

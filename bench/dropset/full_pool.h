/*
 * full_pool.h - dropping small relations from a made-up pool with no gaps.
 *
 * The small relations are spread among others of random sizes. Each
 * iteration drops the next few of them, so that no contender meets the same
 * batch twice in a row, unless the batch is all of them.
 */
#ifndef BENCH_FULL_POOL_H
#define BENCH_FULL_POOL_H

#include "dropset/baselines/buffer_pool.h"
#include "harness/bench.h"

typedef struct pool_shape {
    size_t buffers;
    size_t small_relations;
    size_t small_pages; /* each; they take turns among three forks */
    size_t other_pages; /* the most that another relation has */
    bool shuffled;      /* or else a relation's pages are neighbours */
} pool_shape;

typedef struct pool_case {
    pool_shape shape;
    const buffer_contender *contender;
    size_t relations; /* in a batch */
} pool_case;

/* 1M buffers (8 GB of pages), 10,000 relations of four; less when smoking. */
pool_shape full_pool_usual_shape(bool shuffled);

/* Add CELL/n:N/CONTENDER for each contender up to a NULL. An operation is one
 * batch. */
void full_pool_add(pool_case work, const char *cell, size_t n,
                   const buffer_contender *const *contenders);

#endif

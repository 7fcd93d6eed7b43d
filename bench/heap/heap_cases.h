/* heap_cases.h - the heap's benchmarks: their inputs and their contenders. */
#ifndef BENCH_HEAP_CASES_H
#define BENCH_HEAP_CASES_H

#include <stdlib.h>

#include "harness/replay.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Inline all that can be, and keep the link order from moving the timings. */
#define HEAP_TIMED_LOOP __attribute__((noinline, flatten, aligned(64)))

/* The kinds of work; a contender enters some of them. */
enum {
    HEAP_REPLAY = 1, /* the reorder traces */
    HEAP_THREAD = 2, /* made-up traces with n transactions */
    HEAP_MIX = 4,    /* update, pop, push */
    HEAP_DRAIN = 8,  /* push n, pop n */
    HEAP_WORST = 16, /* the slowest single operation */
    HEAP_RAISE = 32, /* raise at random, and now and then pop */
    HEAP_PEER_WORK = HEAP_REPLAY | HEAP_MIX | HEAP_DRAIN | HEAP_RAISE
};

typedef struct heap_contender {
    const char *name;
    unsigned works;
    unsigned minor; /* works in which, at 1M, it cannot be the fastest */
    bool inexact;   /* it may evict a transaction that is not the largest */
    unsigned arity;
} heap_contender;

/* What a contender's queue is made from. */
typedef struct heap_setup {
    const heap_contender *contender;
    size_t items;   /* the most at once; bounds ids that are not keys */
    bool reserve;   /* make room for them now */
    uint64_t limit; /* of a trace */
} heap_setup;

typedef struct heap_item {
    uint64_t id;
    uint64_t priority;
} heap_item;

/* The new priorities lie this far below the last one popped. */
typedef struct heap_step {
    uint64_t updated_id;
    uint64_t update_distance;
    uint64_t push_distance;
} heap_step;

/* Random priorities, with no ties to make contenders' answers differ. */
typedef struct heap_input {
    size_t rounds; /* of n items each, more than a branch predictor learns */
    heap_item *items;
    size_t step_count;
    heap_step *steps;
} heap_input;

/* Item i starts at the height `shuffled[i]`; step i raises `raised[i]`. */
typedef struct heap_raises {
    uint32_t *shuffled; /* both are permutations of 0 to n - 1 */
    uint32_t *raised;
} heap_raises;

typedef enum heap_ids {
    HEAP_INDEXES,
    HEAP_CONSECUTIVE_KEYS,
    HEAP_RANDOM_KEYS,
    HEAP_STRIDED_KEYS
} heap_ids;

/* The argument of a case. */
typedef struct heap_case {
    const heap_contender *contender;
    size_t n;
    heap_ids ids;
    bool reserve;
    bool crowded; /* a made-up trace that evicts all the time, or seldom */
} heap_case;

/* These are fixtures, and need no freeing. */
const heap_input *heap_get_input(const heap_case *chosen);
const heap_raises *heap_get_raises(const heap_case *chosen);
const reorder_trace *heap_get_trace(const heap_case *chosen);

/* What one replay did. */
typedef struct heap_outcome {
    size_t evictions;
    uint64_t digest; /* of the evicted sizes, in order */
    uint64_t total;  /* bytes left at the end */
} heap_outcome;

/* Check a replay of a made-up trace, and report its evictions. */
void heap_report_thread(bench_state *state, const heap_case *chosen,
                        const heap_outcome *outcome, const uint32_t *evicted);

/* A contender's compiled copy of heap_workloads.h. */
typedef struct heap_runners {
    reorder_contender replay;
    bench_case thread;
    bench_case mix;
    bench_case drain;
    bench_case worst;
    bench_case raise;
} heap_runners;

/* `contender` must be static. */
void heap_add_cases(const heap_contender *contender, bool by_key,
                    heap_runners runners);

static inline uint64_t heap_digest(uint64_t digest, uint64_t value)
{
    return digest * 3 + value;
}

/* For the C tables, which read the low bits. */
static inline uint32_t heap_fibonacci_hash(uint64_t key)
{
    return (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static inline int heap_compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

#ifdef __cplusplus
}
#endif

#endif

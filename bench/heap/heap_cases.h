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
    HEAP_PEER_WORK = HEAP_REPLAY | HEAP_MIX | HEAP_DRAIN
};

typedef struct heap_contender {
    const char *name;
    unsigned works;
    unsigned arity;
} heap_contender;

/* What a contender's queue is made from. */
typedef struct heap_setup {
    const heap_contender *contender;
    size_t items; /* the most at once; bounds ids that are not keys */
    bool reserve; /* make room for them now */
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

/* The argument of a case. */
typedef struct heap_case {
    const heap_contender *contender;
    size_t n;
    bool by_key; /* ids are random numbers, and not 0 to n - 1 */
} heap_case;

/* These are fixtures, and need no freeing. */
const heap_input *heap_get_input(const heap_case *chosen);
const reorder_trace *heap_get_trace(const heap_case *chosen);

/* A contender's run of a trace, with room for the ids that it evicts. */
typedef struct heap_replay {
    const heap_contender *contender;
    const reorder_trace *trace;
    uint32_t *evicted;
} heap_replay;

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
} heap_runners;

/* `contender` must be static. */
void heap_add_cases(const heap_contender *contender, bool by_key,
                    heap_runners runners);

/* Free the nodes that the peers keep for their next queue. */
void heap_release_node_pools(void);

static inline uint64_t heap_digest(uint64_t digest, uint64_t value)
{
    return digest * 3 + value;
}

#ifdef __cplusplus
}
#endif

#endif

/*
 * replay.h - add a contender to every trace of a kind.
 *
 *     static void run_ours(bench_state *state, const inval_trace *trace,
 *                          const void *argument)
 *     {
 *         inval_answer answer = {0};
 *
 *         while (bench_next(state))
 *             answer = replay_events(trace->events, trace->count);
 *         replay_check_inval(state, trace, &answer);
 *     }
 *
 *     BENCH_SUITE(inval_replay)
 *     {
 *         replay_add_inval(run_ours, NULL, "invalcore");
 *     }
 *
 * That adds replay/TRACE/invalcore for each inval trace, bundled or given
 * with --trace. A trace is parsed when its first case runs, outside the
 * timing. `argument` is passed on as it is, so it must be static or NULL.
 *
 * Each replay_check_* compares with a plain model that shares no code with
 * the library, and reports the operations: events, or commits for buffers.
 */
#ifndef BENCH_REPLAY_H
#define BENCH_REPLAY_H

#include "harness/bench.h"
#include "trace.h" /* trace_verb, trace_event, trace_listener_ids */

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A slot stands for the transaction's own struct in a server. An xid keeps
 * one from its first change to its end, and then a later xid reuses it. The
 * end of an xid that had no change names slot 0, which no change names.
 */
typedef struct reorder_event {
    uint64_t bytes; /* may be 0 */
    uint32_t xid;
    uint32_t slot : 31;
    uint32_t ends : 1; /* an end, not a change */
} reorder_event;

typedef struct reorder_trace {
    const reorder_event *events;
    size_t count;
    size_t changes; /* also the most evictions that there can be */
    size_t slots;   /* every slot is below this */
    uint64_t limit; /* the total never overflows 64 bits */
} reorder_trace;

/* How a contender names the transactions that it evicted. */
typedef enum reorder_naming {
    REORDER_BY_SLOT,
    REORDER_BY_XID
} reorder_naming;

typedef void (*reorder_contender)(bench_state *state,
                                  const reorder_trace *trace,
                                  const void *argument);

void replay_add_reorder(reorder_contender run, const void *argument,
                        const char *contender);

/*
 * Given the evictions of one replay in order, fail unless each was due and
 * took a largest transaction, and none is missing. Counts `evictions`.
 */
void replay_check_reorder(bench_state *state, const reorder_trace *trace,
                          reorder_naming naming, const uint32_t *evicted,
                          size_t count);

typedef struct inval_event {
    uint16_t verb;          /* TRACE_LOOKUP, _RELCACHE, _CATCACHE or _COMMIT */
    uint16_t cache_id;      /* catcache */
    uint32_t value;         /* RELID, or the HASHVALUE of a catcache */
    uint32_t tablespace;    /* lookup */
    uint32_t relfilenumber; /* lookup */
} inval_event;

typedef struct inval_trace {
    const inval_event *events;
    size_t count;
    size_t most_live; /* the cache's greatest size */
} inval_trace;

typedef struct inval_answer {
    uint64_t hits;
    uint64_t misses;
    uint64_t removed;
    uint64_t live;
    uint64_t callbacks;
} inval_answer;

typedef void (*inval_contender)(bench_state *state, const inval_trace *trace,
                                const void *argument);

void replay_add_inval(inval_contender run, const void *argument,
                      const char *contender);
void replay_check_inval(bench_state *state, const inval_trace *trace,
                        const inval_answer *answer);

/*
 * As in PostgreSQL, no RELFILENUMBER is 0, so that 0 can mark an empty
 * buffer, and every FORK is below this.
 */
#define BUFFERS_FORKS 4

typedef struct buffers_trace {
    const trace_event *events; /* all but the pool */
    size_t count;
    size_t preload; /* leading `buffer` events, to apply outside the timing */
    size_t pool_size;
    size_t largest_batch; /* drops and truncates, committed or not */
} buffers_trace;

typedef struct buffers_answer {
    uint64_t dropped;
    uint64_t id_sum;
    uint64_t resident;
} buffers_answer;

typedef void (*buffers_contender)(bench_state *state,
                                  const buffers_trace *trace,
                                  const void *argument);

void replay_add_buffers(buffers_contender run, const void *argument,
                        const char *contender);
void replay_check_buffers(bench_state *state, const buffers_trace *trace,
                          const buffers_answer *answer);

#ifdef __cplusplus
}
#endif

#endif

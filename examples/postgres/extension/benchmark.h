/* benchmark.h - what invalcore.benchmark() and its contenders share. */
#ifndef PG_INVALCORE_BENCHMARK_H
#define PG_INVALCORE_BENCHMARK_H

#include "portability/instr_time.h"

#include "icpg_base.h"

typedef enum work {
    TABLE_INSERT,
    TABLE_FIND,
    TABLE_MISS,
    TABLE_INVALIDATE,
    TABLE_REMOVE,
    HEAP_DRAIN,
    HEAP_MIX,
    WORK_COUNT
} work;

/* One contender's turn in one round. */
typedef struct trial {
    /* The round's input: two shuffles of the numbers below `entries`. */
    int entries;
    const uint32 *first_order;
    const uint32 *second_order;

    /* Per operation, or 0 for work that the contender cannot do. */
    double nanoseconds[WORK_COUNT];
    /* A digest of the results, on which all contenders must agree. */
    uint64 answers[WORK_COUNT];
    instr_time started;
} trial;

/* A contender allocates in CurrentMemoryContext, which is then reset. */
typedef void contender(trial *turn);

extern ICPG_API void trial_start(trial *turn);
extern ICPG_API void trial_stop(trial *turn, work done, int operations,
                                uint64 answer);

extern ICPG_API contender time_revmap, time_dynahash, time_simplehash,
    time_chained_stand_in;
extern ICPG_API contender time_heap, time_pairingheap, time_binaryheap,
    time_pairing_stand_in, time_binary_stand_in;

#endif

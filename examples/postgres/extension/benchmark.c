/*
 * benchmark.c - the library against the server's own tables and heaps.
 *
 * The stand-ins that invalcore-bench uses for those compete too, which shows
 * whether they are a fair substitute.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "benchmark.h"
#include "pg_invalcore.h"

#define FEWEST_ENTRIES 100
#define MOST_ENTRIES 10000000
#define MOST_ROUNDS 10000

static const char *const work_names[WORK_COUNT] = {
    [TABLE_INSERT] = "table insert", [TABLE_FIND] = "table find",
    [TABLE_MISS] = "table miss",     [TABLE_INVALIDATE] = "table invalidate",
    [TABLE_REMOVE] = "table remove", [HEAP_DRAIN] = "heap drain",
    [HEAP_MIX] = "heap mix"};

/* For each work, the first that can do it is the library. */
static const struct {
    const char *name;
    contender *run;
} contenders[] = {{"invalcore", time_revmap},
                  {"dynahash", time_dynahash},
                  {"dynahash stand-in", time_chained_stand_in},
                  {"simplehash", time_simplehash},
                  {"invalcore", time_heap},
                  {"pairingheap", time_pairingheap},
                  {"pairingheap stand-in", time_pairing_stand_in},
                  {"binaryheap", time_binaryheap},
                  {"binaryheap stand-in", time_binary_stand_in}};

#define CONTENDER_COUNT ((int)lengthof(contenders))

typedef struct round_results {
    trial turns[CONTENDER_COUNT];
} round_results;

void trial_start(trial *turn)
{
    INSTR_TIME_SET_CURRENT(turn->started);
}

void trial_stop(trial *turn, work done, int operations, uint64 answer)
{
    instr_time elapsed;
    double nanoseconds;

    INSTR_TIME_SET_CURRENT(elapsed);
    INSTR_TIME_SUBTRACT(elapsed, turn->started);
    nanoseconds = INSTR_TIME_GET_DOUBLE(elapsed) * 1e9;
    /* On a coarse clock, 0 would read as work not done. */
    turn->nanoseconds[done] = Max(nanoseconds, 1) / operations;
    turn->answers[done] = answer;
}

static void shuffle(pg_prng_state *random, uint32 *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        uint64 other = pg_prng_uint64_range(random, 0, i);

        numbers[i] = i;
        numbers[i] = numbers[other];
        numbers[other] = i;
    }
}

/* Each round has new input, which the branch predictor cannot learn. */
static void run_rounds(round_results *results, int rounds, int entries)
{
    MemoryContext scratch = AllocSetContextCreate(
        CurrentMemoryContext, "invalcore benchmark", ALLOCSET_DEFAULT_SIZES);
    uint32 *first_order = palloc(entries * sizeof(uint32));
    uint32 *second_order = palloc(entries * sizeof(uint32));
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    pg_prng_state random;

    pg_prng_seed(&random, 1);
    for (int round = 0; round < rounds; round++) {
        shuffle(&random, first_order, entries);
        shuffle(&random, second_order, entries);
        for (int i = 0; i < CONTENDER_COUNT; i++) {
            int who = (round + i) % CONTENDER_COUNT;
            trial *turn = &results[round].turns[who];

            CHECK_FOR_INTERRUPTS();
            *turn = (trial){.entries = entries,
                            .first_order = first_order,
                            .second_order = second_order};
            contenders[who].run(turn);
            MemoryContextReset(scratch);
        }
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
}

static int compare_doubles(const void *a, const void *b)
{
    double left = *(const double *)a;
    double right = *(const double *)b;

    return (left > right) - (left < right);
}

static double median_time(const round_results *results, int rounds, int who,
                          work done)
{
    double *times = palloc(rounds * sizeof(double));

    for (int round = 0; round < rounds; round++)
        times[round] = results[round].turns[who].nanoseconds[done];
    qsort(times, rounds, sizeof(double), compare_doubles);
    return times[rounds / 2];
}

static void report(FunctionCallInfo fcinfo, const round_results *results,
                   int rounds, work done)
{
    int library = 0;

    while (results->turns[library].nanoseconds[done] == 0)
        library++;
    for (int who = library; who < CONTENDER_COUNT; who++) {
        double time = median_time(results, rounds, who, done);
        Datum row[] = {
            CStringGetTextDatum(work_names[done]),
            CStringGetTextDatum(contenders[who].name), Float8GetDatum(time),
            Float8GetDatum(time / median_time(results, rounds, library, done))};

        if (time == 0)
            continue;
        for (const round_results *r = results; r < results + rounds; r++) {
            if (r->turns[who].answers[done] != r->turns[library].answers[done])
                elog(ERROR, "%s and invalcore disagree on %s",
                     contenders[who].name, work_names[done]);
        }
        add_row(fcinfo, row);
    }
}

PG_FUNCTION_INFO_V1(invalcore_benchmark);
Datum invalcore_benchmark(PG_FUNCTION_ARGS)
{
    int32 entries = PG_GETARG_INT32(0);
    int32 rounds = PG_GETARG_INT32(1);
    round_results *results;

    if (entries < FEWEST_ENTRIES || entries > MOST_ENTRIES || rounds < 0 ||
        rounds > MOST_ROUNDS)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a benchmark takes %d to %d entries and up to %d rounds",
                       FEWEST_ENTRIES, MOST_ENTRIES, MOST_ROUNDS));
    if (rounds == 0)
        rounds = Max(9, 500000 / entries);

    InitMaterializedSRF(fcinfo, 0);
    results = palloc(rounds * sizeof(*results));
    run_rounds(results, rounds, entries);
    for (int done = 0; done < WORK_COUNT; done++)
        report(fcinfo, results, rounds, done);
    return (Datum)0;
}

/*
 * bench.h - Google Benchmark, for cases written in C.
 *
 * A case is named CELL/CONTENDER, as in heap/drain/n:1000/invalcore. The
 * contenders of one cell do the same work, and must give the same answer.
 *
 *     static void run_drain(bench_state *state, const void *argument)
 *     {
 *         while (bench_next(state))
 *             sum = drain(argument);
 *         bench_operations(state, n);
 *         bench_answer(state, sum);
 *     }
 *
 *     BENCH_SUITE(heap_drain)
 *     {
 *         bench_add(run_drain, &n, sizeof n, "heap/drain/n:%zu/invalcore", n);
 *     }
 */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "invalcore/base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BENCH_PRINTF(format_at) \
    __attribute__((format(printf, format_at, (format_at) + 1)))
#define BENCH_INLINE static inline __attribute__((always_inline))
#define BENCH_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

typedef struct bench_state bench_state;
typedef void (*bench_case)(bench_state *state, const void *argument);

/* Which sizes a suite should add: --smoke, no flag, or --full. */
typedef enum bench_tier {
    BENCH_SMOKE,
    BENCH_DEFAULT,
    BENCH_FULL
} bench_tier;

/* Defines a function that adds cases. It runs once flags have been read. */
#define BENCH_SUITE(name)                                          \
    static void name##_suite(void);                                \
    __attribute__((constructor)) static void name##_announce(void) \
    {                                                              \
        bench_add_suite(name##_suite);                             \
    }                                                              \
    static void name##_suite(void)

void bench_add_suite(void (*suite)(void));
bench_tier bench_chosen_tier(void);

/* The bundled traces, then those given with --trace. */
size_t bench_trace_count(void);
const char *bench_trace_path(size_t index);

/* The memory limit of every reorder trace, from --limit. */
uint64_t bench_reorder_limit(void);

/* Add a case. `argument` is copied. Keep it cheap: all cases are listed. */
BENCH_PRINTF(4)
void bench_add(bench_case run, const void *argument, size_t argument_size,
               const char *name_format, ...);

/* True while another timed iteration is wanted. Must be run until false. */
bool bench_next(bench_state *state);

/* Leave set-up out of the time. A pair costs about a microsecond. */
void bench_pause(bench_state *state);
void bench_resume(bench_state *state);

/* Operations in one iteration, so that times are shown per operation. */
void bench_operations(bench_state *state, uint64_t count);

/*
 * A figure to show beside the time, counted by the code under test and never
 * worked out. Every case has one for free, "steps": the basic blocks that its
 * thread runs in the timed loop, per operation, in invalcore-bench-steps.
 */
void bench_counter(bench_state *state, const char *name, double value);

/*
 * Report "bytes", the most that `work` holds from malloc at a lap, and
 * "worst_ns", its slowest operation. It runs a few times, apart from the
 * timing. It calls bench_lap once when it is set up, and then after each
 * operation.
 */
typedef struct bench_watcher bench_watcher;
typedef void (*bench_watched)(bench_watcher *watcher, const void *argument);

void bench_watch(bench_state *state, bench_watched work, const void *argument);
void bench_record_lap(bench_watcher *watcher);

/* Compiles to nothing in a timed loop, where `watcher` is a constant NULL. */
static inline void bench_lap(bench_watcher *watcher)
{
    if (watcher != NULL)
        bench_record_lap(watcher);
}

/*
 * A digest of the work's results, which must not depend on the number of
 * iterations. The run fails if it differs within a cell, or if a case gives
 * neither this nor a bench_expect.
 */
void bench_answer(bench_state *state, uint64_t digest);

/* Fail the run unless `actual` is what a model of the work says. */
void bench_expect(bench_state *state, const char *what, uint64_t actual,
                  uint64_t expected);

/* Print a message and end the program with a failure. */
BENCH_PRINTF(1)
__attribute__((noreturn)) void bench_die(const char *format, ...);

static inline void bench_require_ok(ic_status status)
{
    if (status != IC_OK)
        bench_die("the library refused a call: %s", ic_status_text(status));
}

/* Zeroed memory aligned to a cache line, or death. Release it with free. */
void *bench_allocate(size_t count, size_t item_size);

/*
 * Costly input, shared by the contenders and repeats of a cell: built on the
 * first call with this key, and destroyed when another cell needs the room.
 * It stays valid until the calling case returns.
 */
BENCH_PRINTF(4)
void *bench_fixture(void *(*build)(const void *argument),
                    void (*destroy)(void *fixture), const void *argument,
                    const char *key_format, ...);

/* A monotonic clock. */
uint64_t bench_nanoseconds(void);

/* Make the compiler believe that `value` and all memory are read. */
static inline void bench_keep(uint64_t value)
{
    __asm__ volatile("" : : "r"(value) : "memory");
}

#ifdef __cplusplus
}
#endif

#endif

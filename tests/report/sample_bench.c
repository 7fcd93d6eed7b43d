/*
 * sample_bench.c - cases whose behaviour the environment dictates.
 *
 * SAMPLE_FAULT, "answer" or "crash", spoils sample/sum/n:100/before.
 * SAMPLE_CLAIM adds replay contenders that give its numbers as their answer.
 * SAMPLE_WATCH adds a case that has memory and pauses to find.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "harness/replay.h"

#define MOST_CLAIMED 8

static bool fault_is(const char *name)
{
    const char *fault = getenv("SAMPLE_FAULT");

    return fault != NULL && strcmp(fault, name) == 0;
}

static void run_formula(bench_state *state, const void *argument)
{
    uint64_t n = *(const uint64_t *)argument;

    while (bench_next(state))
        bench_keep(n * (n + 1) / 2);
    bench_operations(state, 2);
    bench_answer(state, n * (n + 1) / 2);
}

static void run_loop(bench_state *state, const void *argument)
{
    uint64_t n = *(const uint64_t *)argument;
    uint64_t sum = 0;

    if (n == 100 && fault_is("crash"))
        raise(SIGKILL);
    while (bench_next(state)) {
        /* Work that is not timed must not be counted either. */
        bench_pause(state);
        for (uint64_t i = 0; i < 10 * n; i++)
            bench_keep(i);
        bench_resume(state);
        sum = 0;
        for (uint64_t i = 1; i <= n; i++)
            bench_keep(sum += i);
    }
    bench_operations(state, 2);
    bench_answer(state, sum + (n == 100 && fault_is("answer")));
}

/*
 * Holds a block of 1 MB, and later a small one. Its slow set-up is no lap, and
 * the longer of its two stalls happens once, as an interrupt would.
 */
static void hold_and_stall(bench_watcher *watcher, const void *unused)
{
    static const struct timespec brief = {.tv_nsec = 2000000};
    static const struct timespec lengthy = {.tv_nsec = 300000000};
    static int passes;
    void *block = bench_allocate(1, 1000000);

    (void)unused;
    nanosleep(&lengthy, NULL);
    bench_lap(watcher);
    free(block);
    nanosleep(&brief, NULL);
    bench_lap(watcher);
    block = bench_allocate(1, 1000);
    if (++passes == 2)
        nanosleep(&lengthy, NULL);
    bench_lap(watcher);
    free(block);
}

static void run_watched(bench_state *state, const void *unused)
{
    while (bench_next(state))
        bench_keep(0);
    bench_watch(state, hold_and_stall, unused);
    bench_answer(state, 0);
}

/* Stands in for the timed loop, and returns how many numbers there are. */
static size_t read_claim(bench_state *state, uint32_t *numbers)
{
    char *text = getenv("SAMPLE_CLAIM");
    size_t count = 0;

    while (text != NULL && *text != '\0' && count < MOST_CLAIMED)
        numbers[count++] = (uint32_t)strtoul(text, &text, 10);
    while (bench_next(state))
        bench_keep(count);
    return count;
}

static void claim_reorder(bench_state *state, const reorder_trace *trace,
                          const void *naming)
{
    uint32_t evicted[MOST_CLAIMED] = {0};
    size_t count = read_claim(state, evicted);

    replay_check_reorder(state, trace, *(const reorder_naming *)naming, evicted,
                         count);
}

static void claim_inval(bench_state *state, const inval_trace *trace,
                        const void *unused)
{
    uint32_t n[MOST_CLAIMED] = {0};

    (void)unused;
    read_claim(state, n);
    replay_check_inval(state, trace,
                       &(inval_answer){n[0], n[1], n[2], n[3], n[4]});
}

static void claim_buffers(bench_state *state, const buffers_trace *trace,
                          const void *unused)
{
    uint32_t n[MOST_CLAIMED] = {0};

    (void)unused;
    read_claim(state, n);
    replay_check_buffers(state, trace, &(buffers_answer){n[0], n[1], n[2]});
}

BENCH_SUITE(sample)
{
    static const reorder_naming by_xid = REORDER_BY_XID;
    static const reorder_naming by_slot = REORDER_BY_SLOT;
    uint64_t largest = bench_chosen_tier() == BENCH_FULL ? 10000 : 1000;

    for (uint64_t n = 10; n <= largest; n *= 10) {
        bench_add(run_formula, &n, sizeof n, "sample/sum/n:%d/invalcore",
                  (int)n);
        bench_add(run_loop, &n, sizeof n, "sample/sum/n:%d/before", (int)n);
    }
    if (getenv("SAMPLE_WATCH") != NULL)
        bench_add(run_watched, "", 0, "sample/watched/invalcore");
    if (getenv("SAMPLE_CLAIM") != NULL) {
        replay_add_reorder(claim_reorder, &by_xid, "invalcore");
        replay_add_reorder(claim_reorder, &by_slot, "by-slot");
        replay_add_inval(claim_inval, NULL, "invalcore");
        replay_add_buffers(claim_buffers, NULL, "invalcore");
    }
}

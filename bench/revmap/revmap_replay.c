/* revmap_replay.c - the inval traces, for the contenders that index values. */
#include "revmap/revmap_contender.h"

typedef struct replay {
    const revmap_contender *contender;
    const inval_trace *trace;
    ic_registry *listeners;
} replay;

static void count_call(void *calls, uint32_t bucket, const ic_message *message)
{
    (void)bucket;
    (void)message;
    ++*(uint64_t *)calls;
}

static void watch_replay(bench_watcher *watcher, const void *argument)
{
    const replay *work = argument;

    work->contender->replay(work->trace, work->listeners, watcher);
}

/* Peers use our registry too, so that only the cache differs. */
static void run_replay(bench_state *state, const inval_trace *trace,
                       const void *argument)
{
    const revmap_contender *contender = argument;
    inval_answer answer = {0};
    ic_registry *listeners;
    uint64_t calls = 0;

    bench_require_ok(ic_registry_create(NULL, &listeners));
    for (size_t i = 0; i < TRACE_LISTENERS; i++)
        bench_require_ok(ic_registry_register(listeners, trace_listener_ids[i],
                                              count_call, &calls, NULL));
    while (bench_next(state)) {
        calls = 0;
        answer = contender->replay(trace, listeners, NULL);
    }
    answer.callbacks = calls;
    bench_watch(state, watch_replay, &(replay){contender, trace, listeners});
    replay_check_inval(state, trace, &answer);
    ic_registry_destroy(listeners);
}

void revmap_add_replays(const revmap_contender *contender)
{
    replay_add_inval(run_replay, contender, contender->name);
}

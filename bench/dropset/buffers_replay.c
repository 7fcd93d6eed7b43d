/* buffers_replay.c - the contenders on traces of a buffer pool. */
#include <stdlib.h>

#include "dropset/baselines/buffer_pool.h"
#include "harness/replay.h"

typedef struct replay {
    const buffers_trace *trace;
    const buffer_contender *contender;
    buffer_pool *pool;
    buffer_drop *batch;
} replay;

static ic_buffer_tag tag_of(const trace_event *event)
{
    return (ic_buffer_tag){
        {event->tablespace, event->database, event->relfilenumber},
        event->fork,
        event->block};
}

static void reset_pool(buffer_pool *pool, const buffers_trace *trace)
{
    for (size_t id = 0; id < pool->count; id++)
        pool->descriptors[id].tag = buffer_empty_tag;
    for (size_t i = 0; i < trace->preload; i++)
        pool->descriptors[trace->events[i].buffer].tag =
            tag_of(&trace->events[i]);
    for (size_t id = 0; pool->index != NULL && id < pool->count; id++)
        ic_residency_report_empty(pool->index, id);
    if (pool->index != NULL)
        ic_residency_tidy(pool->index, SIZE_MAX);
    pool->dropped = 0;
    pool->id_sum = 0;
}

BENCH_INLINE void replay_events(const replay *work, bench_watcher *watcher)
{
    const buffers_trace *trace = work->trace;
    buffer_pool *pool = work->pool;
    buffer_drop *batch = work->batch;
    size_t pending = 0;
    size_t replaced = 0;

    /* Filling the pool is free for all, but its upkeep is ours to pay. */
    if (pool->index != NULL)
        buffer_index_fill(pool->index, pool);
    bench_lap(watcher);
    for (size_t i = trace->preload; i < trace->count; i++) {
        const trace_event *event = &trace->events[i];
        ic_buffer_tag tag = tag_of(event);

        if (event->verb == TRACE_BUFFER) {
            pool->descriptors[event->buffer].tag = tag;
            replaced++;
            if (pool->index != NULL)
                ic_residency_report(pool->index, event->buffer, &tag.relation);
        } else if (event->verb == TRACE_COMMIT) {
            work->contender->drop(pool, batch, pending);
            pending = 0;
            if (pool->index != NULL)
                ic_residency_tidy(pool->index, replaced);
            replaced = 0;
        } else {
            batch[pending++] = (buffer_drop){tag, event->verb == TRACE_DROP};
        }
        bench_lap(watcher);
    }
}

static void watch_replay(bench_watcher *watcher, const void *argument)
{
    const replay *work = argument;

    reset_pool(work->pool, work->trace);
    replay_events(work, watcher);
}

static void run_trace(bench_state *state, const buffers_trace *trace,
                      const void *argument)
{
    const buffer_contender *contender = argument;
    buffer_drop *batch = bench_allocate(trace->largest_batch, sizeof *batch);
    buffer_pool pool = {.count = trace->pool_size};
    const replay work = {trace, contender, &pool, batch};
    buffers_answer answer = {0};
    void *index_storage = NULL;
    ic_residency index;

    pool.descriptors = bench_allocate(pool.count, sizeof *pool.descriptors);
    if (contender->indexed && pool.count > 0) {
        index_storage =
            buffer_index_create(pool.count, contender->summary, &index);
        pool.index = &index;
    }
    while (bench_next(state)) {
        bench_pause(state);
        reset_pool(&pool, trace);
        bench_resume(state);
        replay_events(&work, NULL);
    }
    if (contender != &buffer_contender_before)
        bench_watch(state, watch_replay, &work);
    /* The index outlives the watch, and nothing else outlives a commit. */
    bench_counter(state, "bytes", (double)buffer_index_bytes(&pool));
    answer.dropped = pool.dropped;
    answer.id_sum = pool.id_sum;
    for (size_t id = 0; id < pool.count; id++)
        answer.resident += pool.descriptors[id].tag.relation.number != 0;
    replay_check_buffers(state, trace, &answer);
    free(index_storage);
    free(pool.descriptors);
    free(batch);
}

BENCH_SUITE(buffers_replay)
{
    const buffer_contender *contenders[] = {
        &buffer_contender_dropset, &buffer_contender_residency,
        &buffer_contender_summary, &buffer_contender_before,
        &buffer_contender_postgres};

    for (size_t i = 0; i < BENCH_LENGTH(contenders); i++)
        replay_add_buffers(run_trace, contenders[i], contenders[i]->name);
}

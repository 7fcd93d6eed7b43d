/*
 * heap_workloads.h - the timed loops, compiled once for each contender.
 *
 * Every contender runs this very text, with its own operations inlined. So
 * there is no include guard: a C file includes it once, and C++ includes it in
 * the body of a class template. Before that come heap_cases.h, a type `queue`
 * of items with the largest priority first, a constant `queue_by_key` that
 * says whether their ids are any numbers or 0 to n - 1, and these functions:
 *
 *     void queue_open(queue *, const heap_setup *);
 *     void queue_close(queue *);
 *     void queue_grow(queue *, uint64_t id, uint64_t bytes);  (queued or not)
 *     uint64_t queue_end(queue *, uint64_t id);   (its priority; 0 if absent)
 *     heap_item queue_evict(queue *);
 *
 * Unless HEAP_TRACES_ONLY is defined, also these, which need not remember which
 * items are queued:
 *
 *     void queue_push(queue *, uint64_t id, uint64_t priority);
 *     void queue_update(queue *, uint64_t id, uint64_t priority);
 *     heap_item queue_pop(queue *);
 */

static heap_outcome replay_events(queue *q, const reorder_trace *trace,
                                  uint32_t *evicted, bench_watcher *watcher)
{
    const reorder_event *end = trace->events + trace->count;
    const uint64_t limit = trace->limit;
    heap_outcome outcome = {0, 0, 0};

    for (const reorder_event *event = trace->events; event != end; event++) {
        const uint64_t id = queue_by_key ? event->xid : event->slot;
        const uint64_t bytes = event->bytes;

        bench_lap(watcher);
        if (event->ends) {
            outcome.total -= queue_end(q, id);
            continue;
        }
        queue_grow(q, id, bytes);
        outcome.total += bytes;
        while (__builtin_expect(outcome.total >= limit, 0)) {
            const heap_item largest = queue_evict(q);

            outcome.total -= largest.priority;
            outcome.digest = heap_digest(outcome.digest, largest.priority);
            evicted[outcome.evictions++] = (uint32_t)largest.id;
        }
    }
    bench_lap(watcher);
    return outcome;
}

/* A server cannot know how many transactions will come, so none reserves. */
HEAP_TIMED_LOOP static heap_outcome replay_once(bench_state *state,
                                                const heap_contender *contender,
                                                const reorder_trace *trace,
                                                uint32_t *evicted)
{
    const heap_setup setup = {contender, trace->slots, false};
    heap_outcome outcome;
    queue q;

    bench_pause(state);
    queue_open(&q, &setup);
    bench_resume(state);
    outcome = replay_events(&q, trace, evicted, NULL);
    bench_pause(state);
    queue_close(&q);
    bench_resume(state);
    return outcome;
}

static void watch_replay(bench_watcher *watcher, const void *argument)
{
    const heap_replay *replay = (const heap_replay *)argument;
    const heap_setup setup = {replay->contender, replay->trace->slots, false};
    queue q;

    queue_open(&q, &setup);
    replay_events(&q, replay->trace, replay->evicted, watcher);
    queue_close(&q);
    heap_release_node_pools();
}

static void run_replay(bench_state *state, const reorder_trace *trace,
                       const void *argument)
{
    const heap_contender *contender = (const heap_contender *)argument;
    uint32_t *evicted =
        (uint32_t *)bench_allocate(trace->changes, sizeof *evicted);
    const heap_replay replay = {contender, trace, evicted};
    size_t evictions = 0;

    bench_watch(state, watch_replay, &replay);
    while (bench_next(state))
        evictions = replay_once(state, contender, trace, evicted).evictions;
    replay_check_reorder(state, trace,
                         queue_by_key ? REORDER_BY_XID : REORDER_BY_SLOT,
                         evicted, evictions);
    free(evicted);
}

static void run_thread(bench_state *state, const void *argument)
{
    const heap_case *chosen = (const heap_case *)argument;
    const reorder_trace *trace = heap_get_trace(chosen);
    uint32_t *evicted =
        (uint32_t *)bench_allocate(trace->changes, sizeof *evicted);
    heap_outcome outcome = {0, 0, 0};

    while (bench_next(state))
        outcome = replay_once(state, chosen->contender, trace, evicted);
    heap_report_thread(state, chosen, &outcome, evicted);
    free(evicted);
}

#ifndef HEAP_TRACES_ONLY

/* Grow to n items, and pop: a pairing heap leaves its work until then. */
static void watch_growth(bench_watcher *watcher, const void *argument)
{
    const heap_case *chosen = (const heap_case *)argument;
    const heap_input *input = heap_get_input(chosen);
    const heap_setup setup = {chosen->contender, chosen->n, false};
    queue q;

    queue_open(&q, &setup);
    bench_lap(watcher);
    for (size_t i = 0; i < chosen->n; i++) {
        queue_push(&q, input->items[i].id, input->items[i].priority);
        bench_lap(watcher);
    }
    bench_keep(queue_pop(&q).id);
    bench_lap(watcher);
    queue_close(&q);
    heap_release_node_pools();
}

static uint64_t digest_item(uint64_t digest, heap_item item)
{
    return heap_digest(digest, item.id ^ item.priority);
}

/*
 * The classic hold model, plus an update: new priorities fall at random among
 * those queued, so the queue stays in one steady state.
 */
HEAP_TIMED_LOOP static uint64_t mix_once(queue *q, const heap_input *input,
                                         uint64_t *last_popped)
{
    const heap_step *end = input->steps + input->step_count;
    uint64_t top = *last_popped;
    uint64_t digest = 0;

    for (const heap_step *step = input->steps; step != end; step++) {
        heap_item popped;

        queue_update(q, step->updated_id, top - step->update_distance);
        popped = queue_pop(q);
        top = popped.priority;
        queue_push(q, popped.id, top - step->push_distance);
        digest = digest_item(digest, popped);
    }
    *last_popped = top;
    return digest;
}

static void run_mix(bench_state *state, const void *argument)
{
    const heap_case *chosen = (const heap_case *)argument;
    const heap_input *input = heap_get_input(chosen);
    const heap_setup setup = {chosen->contender, chosen->n, true};
    uint64_t last_popped = UINT64_MAX;
    queue q;

    bench_watch(state, watch_growth, chosen);
    queue_open(&q, &setup);
    for (size_t i = 0; i < chosen->n; i++)
        queue_push(&q, input->items[i].id, input->items[i].priority);

    /* Untimed, as a pairing heap's first pops do the work of its pushes. */
    bench_answer(state, mix_once(&q, input, &last_popped));
    while (bench_next(state))
        bench_keep(mix_once(&q, input, &last_popped));
    bench_operations(state, 3 * input->step_count);
    queue_close(&q);
}

HEAP_TIMED_LOOP static uint64_t drain_once(queue *q, const heap_input *input,
                                           size_t n)
{
    const heap_item *item = input->items;
    uint64_t digest = 0;

    for (size_t round = 0; round < input->rounds; round++) {
        for (size_t i = 0; i < n; i++, item++)
            queue_push(q, item->id, item->priority);
        for (size_t i = 0; i < n; i++)
            digest = digest_item(digest, queue_pop(q));
    }
    return digest;
}

static void run_drain(bench_state *state, const void *argument)
{
    const heap_case *chosen = (const heap_case *)argument;
    const heap_input *input = heap_get_input(chosen);
    const heap_setup setup = {chosen->contender, chosen->n, true};
    uint64_t digest = 0;
    queue q;

    bench_watch(state, watch_growth, chosen);
    queue_open(&q, &setup);
    while (bench_next(state))
        digest = drain_once(&q, input, chosen->n);
    bench_operations(state, input->rounds * chosen->n);
    bench_answer(state, digest);
    queue_close(&q);
}

#endif

static void add_contender(const heap_contender *contender)
{
    heap_runners runners = {run_replay, run_thread, NULL, NULL};

#ifndef HEAP_TRACES_ONLY
    runners.mix = run_mix;
    runners.drain = run_drain;
#endif
    heap_add_cases(contender, queue_by_key, runners);
}

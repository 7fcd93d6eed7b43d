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
 *
 * For the traces, unless HEAP_WITHOUT_TRACES is defined:
 *
 *     void queue_grow(queue *, uint64_t id, uint64_t bytes);  (queued or not)
 *     uint64_t queue_end(queue *, uint64_t id);   (its priority; 0 if absent)
 *     heap_item queue_evict(queue *);
 *
 * For the rest, unless HEAP_TRACES_ONLY is defined. These need not remember
 * which items are queued. With HEAP_WITHOUT_MIX, there is no update;
 * otherwise they need queue_grow too.
 *
 *     void queue_push(queue *, uint64_t id, uint64_t priority);
 *     void queue_update(queue *, uint64_t id, uint64_t priority);
 *     heap_item queue_pop(queue *);
 */

#ifndef HEAP_WITHOUT_TRACES

static heap_outcome replay_events(queue *q, const reorder_trace *trace,
                                  uint32_t *evicted)
{
    const reorder_event *end = trace->events + trace->count;
    const uint64_t limit = trace->limit;
    heap_outcome outcome = {0, 0, 0};

    for (const reorder_event *event = trace->events; event != end; event++) {
        const uint64_t id = queue_by_key ? event->xid : event->slot;
        const uint64_t bytes = event->bytes;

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
    return outcome;
}

/* A server cannot know how many transactions will come, so none reserves. */
HEAP_TIMED_LOOP static heap_outcome replay_once(bench_state *state,
                                                const heap_contender *contender,
                                                const reorder_trace *trace,
                                                uint32_t *evicted)
{
    const heap_setup setup = {contender, trace->slots, false, trace->limit};
    heap_outcome outcome;
    queue q;

    bench_pause(state);
    queue_open(&q, &setup);
    bench_resume(state);
    outcome = replay_events(&q, trace, evicted);
    bench_pause(state);
    queue_close(&q);
    bench_resume(state);
    return outcome;
}

static void run_replay(bench_state *state, const reorder_trace *trace,
                       const void *argument)
{
    const heap_contender *contender = (const heap_contender *)argument;
    uint32_t *evicted =
        (uint32_t *)bench_allocate(trace->changes, sizeof *evicted);
    size_t evictions = 0;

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

#endif

#ifndef HEAP_TRACES_ONLY

static heap_setup setup_for(const heap_case *chosen)
{
    heap_setup setup = {chosen->contender, chosen->n, chosen->reserve, 0};

    return setup;
}

static uint64_t digest_item(uint64_t digest, heap_item item)
{
    return heap_digest(digest, item.id ^ item.priority);
}

#ifndef HEAP_WITHOUT_MIX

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
    const heap_setup setup = setup_for(chosen);
    uint64_t last_popped = UINT64_MAX;
    queue q;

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

#define HEAP_RAISES_PER_POP 8

/*
 * Each item is raised once, by up to a quarter of the range, and now and then
 * the largest starts afresh. A priority is its item's id modulo n, so none tie.
 */
HEAP_TIMED_LOOP static uint64_t raise_once(queue *q, const heap_raises *raises,
                                           uint64_t n)
{
    uint64_t digest = 0;

    for (size_t i = 0; i < n; i++) {
        queue_grow(q, raises->raised[i], raises->shuffled[i] / 4 * n);
        if (i % HEAP_RAISES_PER_POP == 0) {
            const heap_item largest = queue_pop(q);

            queue_push(q, largest.id, n + largest.id);
            digest = digest_item(digest, largest);
        }
    }
    return digest;
}

/* Each iteration starts anew, so a lazy heap never pays for what it put off. */
static void run_raise(bench_state *state, const void *argument)
{
    const heap_case *chosen = (const heap_case *)argument;
    const heap_raises *raises = heap_get_raises(chosen);
    const heap_setup setup = setup_for(chosen);
    const uint64_t n = chosen->n;
    uint64_t digest = 0;

    while (bench_next(state)) {
        heap_item largest;
        queue q;

        bench_pause(state);
        queue_open(&q, &setup);
        for (size_t i = 0; i < n; i++)
            queue_push(&q, i, (raises->shuffled[i] + 1) * n + i);

        /* A pairing heap's first pop does the work of its pushes. */
        largest = queue_pop(&q);
        queue_push(&q, largest.id, largest.priority);
        bench_resume(state);
        digest = raise_once(&q, raises, n);
        bench_pause(state);
        queue_close(&q);
        bench_resume(state);
    }
    bench_operations(state, n + 2 * (n / HEAP_RAISES_PER_POP));
    bench_answer(state, digest);
}

#endif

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
    const heap_setup setup = setup_for(chosen);
    uint64_t digest = 0;
    queue q;

    queue_open(&q, &setup);
    while (bench_next(state))
        digest = drain_once(&q, input, chosen->n);
    bench_operations(state, input->rounds * chosen->n);
    bench_answer(state, digest);
    queue_close(&q);
}

/* Push n items and pop a few, reading the clock after each operation. */
static void run_worst(bench_state *state, const void *argument)
{
    const heap_case *chosen = (const heap_case *)argument;
    const heap_input *input = heap_get_input(chosen);
    const heap_setup setup = setup_for(chosen);
    const size_t operations = chosen->n + 100;
    uint64_t least_worst = UINT64_MAX;
    uint64_t digest = 0;

    while (bench_next(state)) {
        uint64_t worst = 0;
        uint64_t before;
        queue q;

        queue_open(&q, &setup);
        digest = 0;
        before = bench_nanoseconds();
        for (size_t i = 0; i < operations; i++) {
            uint64_t after;

            if (i < chosen->n)
                queue_push(&q, input->items[i].id, input->items[i].priority);
            else
                digest = digest_item(digest, queue_pop(&q));
            after = bench_nanoseconds();
            worst = after - before > worst ? after - before : worst;
            before = after;
        }
        queue_close(&q);

        /* Our own stalls recur; those of the machine may not. */
        least_worst = worst < least_worst ? worst : least_worst;
    }
    bench_operations(state, operations);
    bench_counter(state, "worst_ns", (double)least_worst);
    bench_answer(state, digest);
}

#endif

static void add_contender(const heap_contender *contender)
{
    heap_runners runners = {NULL, NULL, NULL, NULL, NULL, NULL};

#ifndef HEAP_WITHOUT_TRACES
    runners.replay = run_replay;
    runners.thread = run_thread;
#endif
#ifndef HEAP_TRACES_ONLY
    runners.drain = run_drain;
    runners.worst = run_worst;
#ifndef HEAP_WITHOUT_MIX
    runners.mix = run_mix;
    runners.raise = run_raise;
#endif
#endif
    heap_add_cases(contender, queue_by_key, runners);
}

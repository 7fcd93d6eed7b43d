/* heap_cases.c - which heap cases exist, and the inputs that they share. */
#include "heap/heap_cases.h"

#include "support/random.h"

/* Operations in an iteration, however small n is. */
static size_t least_work(void)
{
    return bench_chosen_tier() == BENCH_SMOKE ? 1024 : 65536;
}

static uint64_t id_at(const heap_case *chosen, uint64_t index)
{
    return chosen->by_key ? random_next(&index) : index;
}

static void *build_input(const void *argument)
{
    const heap_case *chosen = argument;
    const size_t n = chosen->n;
    const uint64_t spread = (uint64_t)n << 26;
    heap_input *input = bench_allocate(1, sizeof *input);
    uint64_t seed = 1;

    input->rounds = n < least_work() ? least_work() / n : 1;
    input->items = bench_allocate(input->rounds * n, sizeof *input->items);
    for (size_t i = 0; i < input->rounds * n; i++) {
        input->items[i].id = id_at(chosen, i % n);
        input->items[i].priority = UINT64_MAX - random_below(&seed, spread);
    }

    input->step_count = least_work();
    input->steps = bench_allocate(input->step_count, sizeof *input->steps);
    for (size_t i = 0; i < input->step_count; i++) {
        input->steps[i].updated_id = id_at(chosen, random_below(&seed, n));
        input->steps[i].update_distance = random_below(&seed, spread);
        input->steps[i].push_distance = random_below(&seed, spread);
    }
    return input;
}

static void destroy_input(void *fixture)
{
    heap_input *input = fixture;

    free(input->items);
    free(input->steps);
    free(input);
}

const heap_input *heap_get_input(const heap_case *chosen)
{
    return bench_fixture(build_input, destroy_input, chosen,
                         "heap input %zu %d", chosen->n, chosen->by_key);
}

typedef struct made_trace {
    reorder_trace trace;
    reorder_event events[];
} made_trace;

/* Sizes are inflated so that there are no ties. */
#define SMALL_CHANGE (UINT64_C(1) << 32)

/*
 * Each of n transactions makes a change, then they change at random, and then
 * they end. One change in 16 is large.
 */
static void fill_round(reorder_event *event, size_t n, size_t changes,
                       uint64_t *seed)
{
    for (size_t i = 0; i < changes; i++) {
        uint32_t slot = 1 + (uint32_t)(i < n ? i : random_below(seed, n));
        uint64_t most = SMALL_CHANGE * (random_below(seed, 16) == 0 ? 8 : 1);

        *event++ = (reorder_event){
            .bytes = 1 + random_below(seed, most), .xid = slot, .slot = slot};
    }
    for (uint32_t slot = 1; slot <= n; slot++)
        *event++ = (reorder_event){.xid = slot, .slot = slot, .ends = 1};
}

/*
 * A round reaches the limit as its last transaction begins. It has the
 * same shape at every n, so that evictions are the same share of the changes.
 */
static void *build_trace(const void *argument)
{
    const heap_case *chosen = argument;
    const size_t n = chosen->n;
    const size_t changes = 2 * n;
    const size_t rounds = 1 + least_work() / 2 / (changes + 1);
    const size_t count = rounds * (changes + n);
    made_trace *made =
        bench_allocate(1, sizeof *made + count * sizeof made->events[0]);
    uint64_t limit = 0;
    uint64_t seed = 2;

    if (n == 0)
        bench_die("heap: a trace needs a transaction");
    for (size_t round = 0; round < rounds; round++)
        fill_round(&made->events[round * (changes + n)], n, changes, &seed);
    for (size_t i = 0; i < n; i++)
        limit += made->events[i].bytes;
    made->trace = (reorder_trace){.events = made->events,
                                  .count = count,
                                  .changes = rounds * changes,
                                  .slots = n + 1,
                                  .limit = limit};
    return made;
}

const reorder_trace *heap_get_trace(const heap_case *chosen)
{
    return bench_fixture(build_trace, free, chosen, "heap trace %zu",
                         chosen->n);
}

/* Follow a contender's evictions, which must be due, whichever they took. */
static uint64_t digest_of_evictions(const reorder_trace *trace,
                                    const uint32_t *evicted, size_t evictions)
{
    uint64_t *sizes = bench_allocate(trace->slots, sizeof *sizes);
    uint64_t total = 0;
    uint64_t digest = 0;
    size_t next = 0;

    for (size_t i = 0; i < trace->count; i++) {
        const reorder_event *event = &trace->events[i];

        sizes[event->slot] += event->bytes;
        total += event->bytes;
        if (event->ends) {
            total -= sizes[event->slot];
            sizes[event->slot] = 0;
        }
        for (; total >= trace->limit && next < evictions; next++) {
            digest = heap_digest(digest, sizes[evicted[next]]);
            total -= sizes[evicted[next]];
            sizes[evicted[next]] = 0;
        }
    }
    free(sizes);
    return digest;
}

void heap_report_thread(bench_state *state, const heap_case *chosen,
                        const heap_outcome *outcome, const uint32_t *evicted)
{
    const reorder_trace *trace = heap_get_trace(chosen);

    bench_operations(state, trace->changes);
    bench_counter(state, "evictions", (double)outcome->evictions);
    bench_expect(state, "the bytes left", outcome->total, 0);
    bench_expect(state, "the sizes evicted", outcome->digest,
                 digest_of_evictions(trace, evicted, outcome->evictions));
    bench_answer(state, outcome->digest);
}

static void add_case(bench_case run, const char *cell, heap_case chosen,
                     size_t n)
{
    chosen.n = n;
    bench_add(run, &chosen, sizeof chosen, "%s/n:%zu/%s", cell, n,
              chosen.contender->name);
}

void heap_add_cases(const heap_contender *contender, bool by_key,
                    heap_runners runners)
{
    static const size_t transactions[] = {100, 1000, 10000, 50000, 150000};
    static const size_t in_tier[] = {1, 4, 5};
    const heap_case chosen = {.contender = contender, .by_key = by_key};
    const size_t middling = bench_chosen_tier() == BENCH_SMOKE ? 1000 : 50000;

    if (contender->works & HEAP_REPLAY)
        replay_add_reorder(runners.replay, contender, contender->name);
    if (contender->works & HEAP_THREAD)
        for (size_t i = 0; i < in_tier[bench_chosen_tier()]; i++)
            add_case(runners.thread, "thread/largest-transaction", chosen,
                     transactions[i]);
    if (contender->works & HEAP_MIX && by_key)
        add_case(runners.mix, "heap/mix-by-key/random", chosen, middling);
    if (contender->works & HEAP_MIX && !by_key) {
        add_case(runners.mix, "heap/mix", chosen, 1000);
        if (bench_chosen_tier() == BENCH_FULL)
            add_case(runners.mix, "heap/mix", chosen, 1000000);
    }
    if (contender->works & HEAP_DRAIN && !by_key)
        add_case(runners.drain, "heap/drain", chosen, middling);
}

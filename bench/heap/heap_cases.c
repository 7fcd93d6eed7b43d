/* heap_cases.c - which heap cases exist, and the inputs that they share. */
#include "heap/heap_cases.h"

#include "support/random.h"

#define MILLION 1000000

/* Operations in an iteration, however small n is. */
static size_t least_work(void)
{
    return bench_chosen_tier() == BENCH_SMOKE ? 1024 : 65536;
}

static uint64_t id_at(heap_ids ids, uint64_t index)
{
    uint64_t seed = index;

    switch (ids) {
    case HEAP_CONSECUTIVE_KEYS:
        return 1000 + index + index / 7; /* with gaps, like xids */
    case HEAP_RANDOM_KEYS:
        return random_next(&seed);
    case HEAP_STRIDED_KEYS:
        return index << 14;
    default:
        return index;
    }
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
        input->items[i].id = id_at(chosen->ids, i % n);
        input->items[i].priority = UINT64_MAX - random_below(&seed, spread);
    }

    input->step_count = least_work();
    input->steps = bench_allocate(input->step_count, sizeof *input->steps);
    for (size_t i = 0; i < input->step_count; i++) {
        input->steps[i].updated_id = id_at(chosen->ids, random_below(&seed, n));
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
                         "heap input %zu %d", chosen->n, (int)chosen->ids);
}

static uint32_t *make_permutation(size_t n, uint64_t seed)
{
    uint32_t *order = bench_allocate(n, sizeof *order);

    for (size_t i = 0; i < n; i++) {
        const uint64_t other = random_below(&seed, i + 1);

        order[i] = order[other];
        order[other] = (uint32_t)i;
    }
    return order;
}

static void *build_raises(const void *argument)
{
    const heap_case *chosen = argument;
    heap_raises *raises = bench_allocate(1, sizeof *raises);

    raises->shuffled = make_permutation(chosen->n, 3);
    raises->raised = make_permutation(chosen->n, 4);
    return raises;
}

static void destroy_raises(void *fixture)
{
    heap_raises *raises = fixture;

    free(raises->shuffled);
    free(raises->raised);
    free(raises);
}

const heap_raises *heap_get_raises(const heap_case *chosen)
{
    return bench_fixture(build_raises, destroy_raises, chosen,
                         "heap raises %zu", chosen->n);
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
 * A crowded round reaches the limit as its last transaction begins. It has the
 * same shape at every n, so that evictions are the same share of the changes.
 */
static void *build_trace(const void *argument)
{
    const heap_case *chosen = argument;
    const size_t n = chosen->n;
    const size_t changes = n + (chosen->crowded ? n : least_work() / 2);
    const size_t rounds = 1 + least_work() / 2 / (changes + 1);
    const size_t count = rounds * (changes + n);
    made_trace *made =
        bench_allocate(1, sizeof *made + count * sizeof made->events[0]);
    uint64_t limit = chosen->crowded ? 0 : SMALL_CHANGE * 4096;
    uint64_t seed = 2;

    if (n == 0)
        bench_die("heap: a trace needs a transaction");
    for (size_t round = 0; round < rounds; round++)
        fill_round(&made->events[round * (changes + n)], n, changes, &seed);
    for (size_t i = 0; chosen->crowded && i < n; i++)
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
    return bench_fixture(build_trace, free, chosen, "heap trace %zu %d",
                         chosen->n, chosen->crowded);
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
    if (!chosen->contender->inexact)
        bench_answer(state, outcome->digest);
}

static void add_thread_cases(const heap_contender *contender, bench_case run)
{
    static const size_t sizes[] = {100, 1000, 10000, 50000, 150000};
    static const size_t in_tier[] = {1, 4, 5};
    heap_case chosen = {.contender = contender, .n = 4};

    bench_add(run, &chosen, sizeof chosen, "thread/few-transactions/n:%zu/%s",
              chosen.n, contender->name);
    chosen.crowded = true;
    for (size_t i = 0; i < in_tier[bench_chosen_tier()]; i++) {
        chosen.n = sizes[i];
        bench_add(run, &chosen, sizeof chosen,
                  "thread/largest-transaction/n:%zu/%s", chosen.n,
                  contender->name);
    }
}

/*
 * At a million entries a peer takes seconds, so we keep to random keys and to
 * those that can be the fastest. --full adds the rest that go by handle.
 */
static bool is_wanted(const heap_case *chosen, unsigned work)
{
    if (bench_chosen_tier() == BENCH_SMOKE)
        return chosen->n <= 1000;
    if (chosen->n < MILLION)
        return true;
    if (chosen->ids == HEAP_INDEXES && bench_chosen_tier() == BENCH_FULL)
        return true;
    return (chosen->contender->minor & work) == 0 &&
           (chosen->ids == HEAP_INDEXES || chosen->ids == HEAP_RANDOM_KEYS);
}

static void add_sweep(const heap_contender *contender, bench_case run,
                      unsigned work, heap_ids ids)
{
    static const size_t sizes[] = {16, 1000, 50000, MILLION};
    static const char *const variants[] = {"", "-by-key/consecutive",
                                           "-by-key/random", "-by-key/strided"};

    for (size_t i = 0; i < BENCH_LENGTH(sizes); i++) {
        const heap_case chosen = {
            .contender = contender, .n = sizes[i], .ids = ids, .reserve = true};

        if (is_wanted(&chosen, work))
            bench_add(run, &chosen, sizeof chosen, "heap/%s%s/n:%zu/%s",
                      work == HEAP_MIX ? "mix" : "drain", variants[ids],
                      chosen.n, contender->name);
    }
}

static void add_sweeps(const heap_contender *contender, bool by_key,
                       bench_case run, unsigned work)
{
    if (!by_key) {
        add_sweep(contender, run, work, HEAP_INDEXES);
        return;
    }
    add_sweep(contender, run, work, HEAP_CONSECUTIVE_KEYS);
    add_sweep(contender, run, work, HEAP_RANDOM_KEYS);
    add_sweep(contender, run, work, HEAP_STRIDED_KEYS);
}

static void add_worst_cases(const heap_contender *contender, bool by_key,
                            bench_case run)
{
    heap_case chosen = {.contender = contender,
                        .n =
                            bench_chosen_tier() == BENCH_SMOKE ? 1000 : MILLION,
                        .ids = by_key ? HEAP_RANDOM_KEYS : HEAP_INDEXES};

    for (int reserve = 0; reserve <= 1; reserve++) {
        chosen.reserve = reserve;
        bench_add(run, &chosen, sizeof chosen, "heap/worst%s/%s/n:%zu/%s",
                  by_key ? "-by-key" : "", reserve ? "reserved" : "growing",
                  chosen.n, contender->name);
    }
}

static void add_raise_case(const heap_contender *contender, bench_case run)
{
    const heap_case chosen = {.contender = contender,
                              .n = bench_chosen_tier() == BENCH_SMOKE ? 1000
                                                                      : 100000,
                              .reserve = true};

    bench_add(run, &chosen, sizeof chosen, "heap/raise/n:%zu/%s", chosen.n,
              contender->name);
}

void heap_add_cases(const heap_contender *contender, bool by_key,
                    heap_runners runners)
{
    if (contender->works & HEAP_REPLAY)
        replay_add_reorder(runners.replay, contender, contender->name);
    if (contender->works & HEAP_THREAD)
        add_thread_cases(contender, runners.thread);
    if (contender->works & HEAP_MIX)
        add_sweeps(contender, by_key, runners.mix, HEAP_MIX);
    if (contender->works & HEAP_DRAIN)
        add_sweeps(contender, by_key, runners.drain, HEAP_DRAIN);
    if (contender->works & HEAP_RAISE && !by_key)
        add_raise_case(contender, runners.raise);
    if (contender->works & HEAP_WORST)
        add_worst_cases(contender, by_key, runners.worst);
}

/* revmap.c - inserting, looking up and invalidating, for any contender. */
#include <stdlib.h>

#include "revmap/revmap_contender.h"
#include "support/random.h"

/* Too long a sequence for a branch predictor to learn. */
#define LEAST_QUERIES 131072
#define SMOKE_QUERIES 1024

/* An iteration with matches invalidates one entry in this many. */
#define VICTIM_SHARE 8

typedef struct cell {
    const revmap_contender *contender;
    size_t n;
} cell;

/* As in the traces, no two keys share a value. */
typedef struct input {
    uint64_t *keys; /* n of each, in the order of insertion */
    uint64_t *values;
    uint64_t *shuffled_keys; /* the same pairs */
    uint64_t *shuffled_values;
    size_t queries;
    uint64_t *present_keys; /* `queries` of each, drawn at random */
    uint64_t *absent_values;
    uint64_t present_sum;
} input;

typedef struct filled_cache {
    const revmap_contender *contender;
    void *cache;
} filled_cache;

/* Random, and distinct for each `i`. */
static uint64_t number(uint64_t i)
{
    return random_next(&i);
}

static uint64_t *numbers(size_t count)
{
    return bench_allocate(count, sizeof(uint64_t));
}

static void *build_input(const void *argument)
{
    const cell *c = argument;
    input *in = bench_allocate(1, sizeof *in);
    size_t least =
        bench_chosen_tier() == BENCH_SMOKE ? SMOKE_QUERIES : LEAST_QUERIES;
    uint64_t seed = c->n;

    in->keys = numbers(c->n);
    in->values = numbers(c->n);
    in->shuffled_keys = numbers(c->n);
    in->shuffled_values = numbers(c->n);
    for (size_t i = 0; i < c->n; i++) {
        size_t place = random_below(&seed, i + 1);

        in->keys[i] = number(i);
        in->values[i] = number(c->n + i);
        in->shuffled_keys[i] = in->shuffled_keys[place];
        in->shuffled_values[i] = in->shuffled_values[place];
        in->shuffled_keys[place] = in->keys[i];
        in->shuffled_values[place] = in->values[i];
    }

    in->queries = c->n > least ? c->n : least;
    in->present_keys = numbers(in->queries);
    in->absent_values = numbers(in->queries);
    for (size_t i = 0; i < in->queries; i++) {
        size_t chosen = (random_next(&seed) >> 32) * c->n >> 32;

        in->present_keys[i] = in->keys[chosen];
        in->present_sum += in->values[chosen];
        in->absent_values[i] =
            number(2 * c->n + random_below(&seed, in->queries));
    }
    return in;
}

static void destroy_input(void *fixture)
{
    input *in = fixture;

    free(in->keys);
    free(in->values);
    free(in->shuffled_keys);
    free(in->shuffled_values);
    free(in->present_keys);
    free(in->absent_values);
    free(in);
}

static const input *input_of(const cell *c)
{
    return bench_fixture(build_input, destroy_input, c, "revmap/%zu", c->n);
}

static void *build_cache(const void *argument)
{
    const cell *c = argument;
    const input *in = input_of(c);
    filled_cache *filled = bench_allocate(1, sizeof *filled);

    filled->contender = c->contender;
    filled->cache = c->contender->create();
    c->contender->insert(filled->cache, in->keys, in->values, c->n);
    return filled;
}

static void destroy_cache(void *fixture)
{
    filled_cache *filled = fixture;

    filled->contender->destroy(filled->cache);
    free(filled);
}

/* Each kind of work has its own, as invalidating reorders the entries. */
static void *cache_of(const cell *c, const char *work)
{
    filled_cache *filled =
        bench_fixture(build_cache, destroy_cache, c, "revmap/%s/%zu/%s", work,
                      c->n, c->contender->name);

    return filled->cache;
}

static void watch_growth(bench_watcher *watcher, const void *argument)
{
    const cell *c = argument;
    const input *in = input_of(c);
    void *cache = c->contender->create();

    bench_lap(watcher);
    for (size_t i = 0; i < c->n; i++) {
        c->contender->insert(cache, &in->keys[i], &in->values[i], 1);
        bench_lap(watcher);
    }
    c->contender->destroy(cache);
}

static void run_insert(bench_state *state, const void *argument)
{
    const cell *c = argument;
    const input *in = input_of(c);
    uint64_t added = 0;

    while (bench_next(state)) {
        void *cache = c->contender->create();

        added = c->contender->insert(cache, in->keys, in->values, c->n);
        bench_pause(state);
        c->contender->destroy(cache);
        bench_resume(state);
    }
    bench_watch(state, watch_growth, c);
    bench_operations(state, c->n);
    bench_expect(state, "entries added", added, c->n);
}

static void run_lookup(bench_state *state, const void *argument)
{
    const cell *c = argument;
    const input *in = input_of(c);
    const void *cache = cache_of(c, "lookup");
    uint64_t sum = 0;

    while (bench_next(state))
        sum = c->contender->look_up(cache, in->present_keys, in->queries);
    bench_watch(state, watch_growth, c);
    bench_operations(state, in->queries);
    bench_expect(state, "sum of values", sum, in->present_sum);
}

static void run_invalidate_miss(bench_state *state, const void *argument)
{
    const cell *c = argument;
    const input *in = input_of(c);
    void *cache = cache_of(c, "miss");
    uint64_t removed = 0;

    while (bench_next(state))
        removed +=
            c->contender->invalidate(cache, in->absent_values, in->queries);
    bench_watch(state, watch_growth, c);
    bench_operations(state, in->queries);
    bench_expect(state, "entries removed", removed, 0);
}

/* The victims are put back each time, so the size stays near n. */
static void run_invalidate_match(bench_state *state, const void *argument)
{
    const cell *c = argument;
    const input *in = input_of(c);
    void *cache = cache_of(c, "match");
    size_t victims = c->n / VICTIM_SHARE;
    uint64_t removed = 0;
    static uint64_t seed; /* goes on across repeats, which share the cache */

    while (bench_next(state)) {
        size_t first = random_below(&seed, c->n - victims);

        removed = c->contender->invalidate(cache, in->shuffled_values + first,
                                           victims);
        bench_pause(state);
        c->contender->insert(cache, in->shuffled_keys + first,
                             in->shuffled_values + first, victims);
        bench_resume(state);
    }
    bench_watch(state, watch_growth, c);
    bench_operations(state, victims);
    bench_expect(state, "entries removed", removed, victims);
}

static void add(bench_case run, const char *work, cell c)
{
    bench_add(run, &c, sizeof c, "revmap/%s/random/n:%zu/%s", work, c.n,
              c.contender->name);
}

void revmap_add_cases(const revmap_contender *contender)
{
    cell c = {contender, bench_chosen_tier() == BENCH_SMOKE ? 1000 : 100000};

    add(run_lookup, "lookup", c);
    add(run_insert, "insert", c);
    add(run_invalidate_miss, "invalidate-miss", c);
    add(run_invalidate_match, "invalidate-match", c);
    if (bench_chosen_tier() != BENCH_FULL)
        return;

    /* Beyond the processor's caches, these two have another winner. */
    c.n = 1000000;
    add(run_insert, "insert", c);
    add(run_invalidate_miss, "invalidate-miss", c);
}

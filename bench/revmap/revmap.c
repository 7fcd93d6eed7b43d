/* revmap.c - inserting, looking up and invalidating, for any contender. */
#include <stdlib.h>

#include "revmap/revmap_contender.h"
#include "support/random.h"

/* Too long a sequence for a branch predictor to learn. */
#define LEAST_QUERIES 131072
#define SMOKE_QUERIES 1024

/* An iteration with matches invalidates one entry in this many. */
#define VICTIM_SHARE 8

typedef enum pattern {
    CONSECUTIVE,
    RANDOM,
    STRIDED,
    PATTERNS
} pattern;

static const char *const pattern_names[] = {"consecutive", "random", "strided"};

typedef struct cell {
    const revmap_contender *contender;
    pattern pattern;
    size_t n;
    bool reserved;
    bool times_refill;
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

/* Distinct for each `i`. Near-consecutive ones leave gaps, as OIDs do. */
static uint64_t number(pattern pattern, uint64_t i)
{
    uint64_t state = i;
    uint64_t bits = random_next(&state);

    if (pattern == CONSECUTIVE)
        return 16384 + 3 * i + bits % 3;
    return pattern == STRIDED ? i << 14 : bits;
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

        in->keys[i] = number(c->pattern, i);
        in->values[i] = number(c->pattern, c->n + i);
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
            number(c->pattern, 2 * c->n + random_below(&seed, in->queries));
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
    return bench_fixture(build_input, destroy_input, c, "revmap/%d/%zu",
                         (int)c->pattern, c->n);
}

static void *build_cache(const void *argument)
{
    const cell *c = argument;
    const input *in = input_of(c);
    filled_cache *filled = bench_allocate(1, sizeof *filled);

    filled->contender = c->contender;
    filled->cache = c->contender->create(0);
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
        bench_fixture(build_cache, destroy_cache, c, "revmap/%s/%d/%zu/%s",
                      work, (int)c->pattern, c->n, c->contender->name);

    return filled->cache;
}

static void run_insert(bench_state *state, const void *argument)
{
    const cell *c = argument;
    const input *in = input_of(c);
    uint64_t added = 0;
    size_t bytes = 0;

    while (bench_next(state)) {
        void *cache = c->contender->create(c->reserved ? c->n : 0);

        added = c->contender->insert(cache, in->keys, in->values, c->n);
        bench_pause(state);
        if (c->contender->bytes != NULL)
            bytes = c->contender->bytes(cache);
        c->contender->destroy(cache);
        bench_resume(state);
    }
    bench_operations(state, c->n);
    if (bytes > 0)
        bench_counter(state, "bytes_per_entry", (double)bytes / (double)c->n);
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
        if (!c->times_refill)
            bench_pause(state);
        c->contender->insert(cache, in->shuffled_keys + first,
                             in->shuffled_values + first, victims);
        if (!c->times_refill)
            bench_resume(state);
    }
    bench_operations(state, victims);
    bench_expect(state, "entries removed", removed, victims);
}

/* Of several iterations the calmest counts: the others were interrupted. */
static void run_worst_insert(bench_state *state, const void *argument)
{
    const cell *c = argument;
    const input *in = input_of(c);
    uint64_t calmest = UINT64_MAX, added = 0;

    while (bench_next(state)) {
        void *cache = c->contender->create(c->reserved ? c->n : 0);
        uint64_t then = bench_nanoseconds(), worst = 0;

        added = 0;
        for (size_t i = 0; i < c->n; i++) {
            uint64_t now;

            added +=
                c->contender->insert(cache, &in->keys[i], &in->values[i], 1);
            now = bench_nanoseconds();
            if (now - then > worst)
                worst = now - then;
            then = now;
        }
        if (worst < calmest)
            calmest = worst;
        c->contender->destroy(cache);
    }
    bench_operations(state, c->n);
    bench_counter(state, "worst_ns", (double)calmest);
    bench_expect(state, "entries added", added, c->n);
}

static void add(bench_case run, const char *work, cell c)
{
    bench_add(run, &c, sizeof c, "revmap/%s/%s/n:%zu/%s", work,
              pattern_names[c.pattern], c.n, c.contender->name);
}

/* By default a specialist runs only where it can be the fastest. */
static void add_works(cell c)
{
    bench_tier tier = bench_chosen_tier();
    revmap_role role = c.contender->role;
    bool left_to_full = role == REVMAP_SPECIALIST && tier == BENCH_DEFAULT;
    bool changes = !left_to_full || c.pattern == STRIDED;

    if ((role == REVMAP_UNMIXED && c.pattern == STRIDED) ||
        (role == REVMAP_OUTSIDER && tier == BENCH_DEFAULT && c.n > 100000))
        return;
    if (!left_to_full)
        add(run_invalidate_miss, "invalidate-miss", c);
    if (changes)
        add(run_invalidate_match, "invalidate-match", c);
    if (c.contender->look_up == NULL)
        return;
    add(run_lookup, "lookup", c);
    if (changes)
        add(run_insert, "insert", c);
    if (c.pattern != RANDOM || role == REVMAP_SPECIALIST ||
        role == REVMAP_OUTSIDER)
        return;
    if (c.n == 100000 || tier != BENCH_DEFAULT) {
        c.times_refill = true;
        add(run_invalidate_match, "invalidate-and-refill", c);
        add(run_worst_insert, "worst-insert", c);
        c.reserved = true;
        add(run_worst_insert, "worst-insert-reserved", c);
        add(run_insert, "insert-reserved", c);
    }
}

void revmap_add_cases(const revmap_contender *contender)
{
    bench_tier tier = bench_chosen_tier();
    size_t least = tier == BENCH_SMOKE ? 1000 : 10000;
    size_t most = tier == BENCH_SMOKE ? 1000 : 1000000;

    for (size_t n = least; n <= most; n *= 10) {
        for (pattern p = 0; p < PATTERNS; p++) {
            if (n < 1000000 || p == RANDOM)
                add_works((cell){.contender = contender, .pattern = p, .n = n});
        }
    }
}

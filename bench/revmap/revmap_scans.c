/*
 * revmap_scans.c - PostgreSQL's cache from file numbers to relations, a
 * chained table that every invalidation scans, beside the revmap.
 */
#include "invalcore/revmap.h"

#include "registry/baselines/callback_lists.h"
#include "revmap/baselines/chained_table.h"
#include "revmap/revmap_contender.h"

/* Of these invalidations one matches an entry, which is then cached again. */
#define ROUND 8

/* Enough to average out the chance collisions in a hash table. */
#define HASHED_ROUNDS 1024

typedef struct cached_file {
    uint64_t key;
    uint32_t relation; /* 0 in a negative entry */
} cached_file;

typedef struct release {
    size_t first_buckets;
    void (*call_listeners)(const callback_lists *, int cache, uint32_t hash);
} release;

static const release before = {1024, callback_lists_scan};
static const release postgres = {64, callback_lists_follow};

typedef struct sweep_cell {
    const release *release;
    uint32_t n;
} sweep_cell;

static chained_table *create_table(const release *release)
{
    chained_table *table = chained_table_create(
        sizeof(uint64_t), sizeof(cached_file), release->first_buckets);

    if (table == NULL)
        bench_die("chained table: out of memory");
    return table;
}

static void cache_file(chained_table *table, uint64_t key, uint32_t relation)
{
    bool found;
    cached_file *file = chained_table_insert(table, &key, &found);

    if (file == NULL)
        bench_die("chained table: out of memory");
    file->relation = relation;
}

static size_t scan_for(chained_table *table, uint32_t relation)
{
    const cached_file *file;
    size_t removed = 0;
    chained_scan scan;

    chained_scan_start(&scan, table);
    while ((file = chained_scan_next(&scan)) != NULL) {
        if (relation == 0 || file->relation == 0 || file->relation == relation)
            removed += chained_table_remove(table, &file->key);
    }
    return removed;
}

static void count_call(void *calls, int cache, uint32_t hash)
{
    (void)cache;
    (void)hash;
    ++*(uint64_t *)calls;
}

static inval_answer replay(const inval_trace *trace, const release *release)
{
    chained_table *table = create_table(release);
    callback_lists listeners = {.count = 0};
    inval_answer answer = {0};

    for (size_t i = 0; i < TRACE_LISTENERS; i++)
        callback_lists_register(&listeners, trace_listener_ids[i], count_call,
                                &answer.callbacks);
    for (size_t i = 0; i < trace->count; i++) {
        const inval_event *event = &trace->events[i];
        uint64_t key = revmap_key_of(event);

        if (event->verb == TRACE_CATCACHE) {
            release->call_listeners(&listeners, event->cache_id, event->value);
        } else if (event->verb == TRACE_RELCACHE) {
            answer.removed += scan_for(table, event->value);
        } else if (event->verb == TRACE_LOOKUP) {
            bool hit = chained_table_find(table, &key) != NULL;

            answer.hits += hit;
            answer.misses += !hit;
            if (!hit)
                cache_file(table, key, event->value);
        }
    }
    answer.live = chained_table_count(table);
    chained_table_destroy(table);
    return answer;
}

static void run_replay(bench_state *state, const inval_trace *trace,
                       const void *release)
{
    inval_answer answer = {0};

    while (bench_next(state))
        answer = replay(trace, release);
    replay_check_inval(state, trace, &answer);
}

/* Relations 1 to n are cached; the others are like temporary tables. */
static uint32_t relation_for(uint64_t step, uint32_t n)
{
    uint64_t scattered = (uint32_t)(step * 2654435761U);

    return 1 + (uint32_t)(step % ROUND == 0 ? scattered * n >> 32
                                            : n + scattered / 2);
}

static void run_scan_sweep(bench_state *state, const void *argument)
{
    const sweep_cell *cell = argument;
    chained_table *table = create_table(cell->release);
    uint64_t step = 0, removed = 0;

    for (uint32_t relation = 1; relation <= cell->n; relation++)
        cache_file(table, relation, relation);
    while (bench_next(state)) {
        uint32_t victim = relation_for(step, cell->n);

        do {
            removed += scan_for(table, relation_for(step, cell->n));
        } while (++step % ROUND != 0);
        cache_file(table, victim, victim);
    }
    bench_operations(state, ROUND);
    bench_expect(state, "entries removed", removed, step / ROUND);
    chained_table_destroy(table);
}

static void run_revmap_sweep(bench_state *state, const void *argument)
{
    const sweep_cell *cell = argument;
    uint64_t step = 0, removed = 0;
    ic_revmap *map;

    bench_require_ok(ic_revmap_create(NULL, &map));
    for (uint64_t relation = 1; relation <= cell->n; relation++)
        bench_require_ok(ic_revmap_insert(map, &relation, relation, NULL));
    while (bench_next(state)) {
        for (int round = 0; round < HASHED_ROUNDS; round++) {
            uint64_t victim = relation_for(step, cell->n);

            do {
                removed += ic_revmap_evict(map, relation_for(step, cell->n),
                                           NULL, NULL);
            } while (++step % ROUND != 0);
            bench_require_ok(ic_revmap_insert(map, &victim, victim, NULL));
        }
    }
    bench_operations(state, (uint64_t)HASHED_ROUNDS * ROUND);
    bench_expect(state, "entries removed", removed, step / ROUND);
    ic_revmap_destroy(map);
}

static void add_sweep(bench_case run, sweep_cell cell, const char *contender)
{
    bench_add(run, &cell, sizeof cell, "thread/invalidate-by-value/n:%u/%s",
              (unsigned)cell.n, contender);
}

BENCH_SUITE(revmap_scans)
{
    static const uint32_t largest[] = {
        [BENCH_SMOKE] = 200, [BENCH_DEFAULT] = 20000, [BENCH_FULL] = 200000};

    replay_add_inval(run_replay, &before, "before");
    replay_add_inval(run_replay, &postgres, "postgres");
    for (uint32_t n = 2; n <= largest[bench_chosen_tier()]; n *= 10) {
        add_sweep(run_scan_sweep, (sweep_cell){&before, n}, "before");
        add_sweep(run_scan_sweep, (sweep_cell){&postgres, n}, "postgres");
        add_sweep(run_revmap_sweep, (sweep_cell){NULL, n}, "invalcore");
    }
}

/* revmap_ours.c - the revmap as a contender. */
#include "invalcore/revmap.h"

#include "revmap/revmap_contender.h"

static void *create(void)
{
    ic_revmap *map;

    bench_require_ok(ic_revmap_create(NULL, &map));
    return map;
}

static void destroy(void *map)
{
    ic_revmap_destroy(map);
}

static uint64_t insert(void *map, const uint64_t *keys, const uint64_t *values,
                       size_t count)
{
    uint64_t added = 0;

    for (size_t i = 0; i < count; i++)
        added += ic_revmap_insert(map, &keys[i], values[i], NULL) == IC_OK;
    return added;
}

static uint64_t look_up(const void *map, const uint64_t *keys, size_t count)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < count; i++) {
        const ic_revmap_entry *entry = ic_revmap_find(map, &keys[i]);

        if (entry != NULL)
            sum += ic_revmap_value(entry);
    }
    return sum;
}

static uint64_t invalidate(void *map, const uint64_t *values, size_t count)
{
    uint64_t removed = 0;

    for (size_t i = 0; i < count; i++)
        removed += ic_revmap_evict(map, values[i], NULL, NULL);
    return removed;
}

static void fill(ic_revmap *map, const inval_event *event)
{
    uint64_t key = revmap_key_of(event);

    bench_require_ok(event->value != 0
                         ? ic_revmap_insert(map, &key, event->value, NULL)
                         : ic_revmap_insert_negative(map, &key, NULL));
}

BENCH_INLINE inval_answer replay_events(const inval_trace *trace,
                                        ic_registry *listeners,
                                        bench_watcher *watcher)
{
    const inval_event *end = trace->events + trace->count;
    ic_revmap *map = create();
    inval_answer answer = {0};

    for (const inval_event *event = trace->events; event < end; event++) {
        bench_lap(watcher);
        if (event->verb == TRACE_CATCACHE) {
            revmap_dispatch(listeners, event);
        } else if (event->verb == TRACE_LOOKUP) {
            uint64_t key = revmap_key_of(event);

            if (ic_revmap_find(map, &key) != NULL) {
                answer.hits++;
            } else {
                answer.misses++;
                fill(map, event);
            }
        } else if (event->verb == TRACE_RELCACHE && event->value != 0) {
            answer.removed += ic_revmap_evict(map, event->value, NULL, NULL);
        } else if (event->verb == TRACE_RELCACHE) {
            answer.removed += ic_revmap_evict_all(map, NULL, NULL);
        }
    }
    bench_lap(watcher);
    answer.live = ic_revmap_count(map);
    ic_revmap_destroy(map);
    return answer;
}

static inval_answer replay(const inval_trace *trace, ic_registry *listeners,
                           bench_watcher *watcher)
{
    return watcher != NULL ? replay_events(trace, listeners, watcher)
                           : replay_events(trace, listeners, NULL);
}

BENCH_SUITE(revmap_ours)
{
    static const revmap_contender ours = {
        "invalcore", create, destroy, insert, look_up, invalidate, replay};

    revmap_add_cases(&ours);
    revmap_add_replays(&ours);
}

/* revmap_ours.c - the revmap as a contender. */
#include "invalcore/revmap.h"

#include "revmap/revmap_contender.h"

static void *create(size_t reserved)
{
    ic_revmap *map;

    bench_require_ok(ic_revmap_create(NULL, &map));
    bench_require_ok(ic_revmap_reserve(map, reserved));
    return map;
}

static void destroy(void *map)
{
    ic_revmap_destroy(map);
}

static size_t bytes(const void *map)
{
    return ic_revmap_get_stats(map).bytes;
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

static uint64_t invalidate_batch(void *map, const uint64_t *values,
                                 size_t count)
{
    return ic_revmap_evict_batch(map, values, count, NULL, NULL);
}

static void fill(ic_revmap *map, const inval_event *event)
{
    uint64_t key = revmap_key_of(event);

    bench_require_ok(event->value != 0
                         ? ic_revmap_insert(map, &key, event->value, NULL)
                         : ic_revmap_insert_negative(map, &key, NULL));
}

/* The calls of icpg_reverse.c, where a negative entry is one of value 0. */
static void fill_as_a_site(ic_revmap *map, const inval_event *event)
{
    uint64_t key = revmap_key_of(event);

    bench_require_ok(ic_revmap_insert(map, &key, event->value, NULL));
}

static inline size_t scan_and_remove(ic_revmap *map, uint64_t value)
{
    ic_revmap_cursor cursor = ic_revmap_scan_value(map, value);
    const ic_revmap_entry *entry;
    size_t removed = 0;

    while ((entry = ic_revmap_next(map, &cursor)) != NULL)
        removed += ic_revmap_remove(map, ic_revmap_key(entry)) == IC_OK;
    return removed;
}

static inline __attribute__((always_inline)) inval_answer
replay_by(const inval_trace *trace, ic_registry *listeners, bool scans)
{
    const inval_event *end = trace->events + trace->count;
    ic_revmap *map = create(0);
    inval_answer answer = {0};

    for (const inval_event *event = trace->events; event < end; event++) {
        if (event->verb == TRACE_CATCACHE) {
            revmap_dispatch(listeners, event);
        } else if (event->verb == TRACE_LOOKUP) {
            uint64_t key = revmap_key_of(event);

            if (ic_revmap_find(map, &key) != NULL) {
                answer.hits++;
            } else {
                answer.misses++;
                (scans ? fill_as_a_site : fill)(map, event);
            }
        } else if (event->verb == TRACE_RELCACHE && event->value != 0) {
            answer.removed +=
                scans ? scan_and_remove(map, event->value) +
                            scan_and_remove(map, 0)
                      : ic_revmap_evict(map, event->value, NULL, NULL);
        } else if (event->verb == TRACE_RELCACHE) {
            answer.removed += ic_revmap_evict_all(map, NULL, NULL);
        }
    }
    answer.live = ic_revmap_count(map);
    ic_revmap_destroy(map);
    return answer;
}

static inval_answer replay(const inval_trace *trace, ic_registry *listeners)
{
    return replay_by(trace, listeners, false);
}

static inval_answer replay_as_a_site(const inval_trace *trace,
                                     ic_registry *listeners)
{
    return replay_by(trace, listeners, true);
}

static const revmap_contender single = {.name = "invalcore",
                                        .create = create,
                                        .destroy = destroy,
                                        .bytes = bytes,
                                        .insert = insert,
                                        .look_up = look_up,
                                        .invalidate = invalidate,
                                        .replay = replay};

/* Without `look_up`, it enters only the cases that invalidate. */
static const revmap_contender batched = {.name = "invalcore-batch",
                                         .create = create,
                                         .destroy = destroy,
                                         .insert = insert,
                                         .invalidate = invalidate_batch};

static const revmap_contender scanning = {.name = "invalcore-scan",
                                          .replay = replay_as_a_site};

BENCH_SUITE(revmap_ours)
{
    revmap_add_cases(&single);
    revmap_add_cases(&batched);
    revmap_add_replays(&single);
    revmap_add_replays(&scanning);
}

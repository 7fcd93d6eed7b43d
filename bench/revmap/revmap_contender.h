/*
 * revmap_contender.h - what the revmap cases ask of each contender: a cache
 * of 8-byte keys that can be invalidated by value.
 *
 * Each function runs a whole loop, so that a peer is inlined into its own.
 */
#ifndef BENCH_REVMAP_CONTENDER_H
#define BENCH_REVMAP_CONTENDER_H

#include "invalcore/registry.h"
#include "harness/replay.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct revmap_contender {
    const char *name;

    void *(*create)(void);
    void (*destroy)(void *cache);

    /* These return the entries added, the sum of values, the entries gone. */
    uint64_t (*insert)(void *cache, const uint64_t *keys,
                       const uint64_t *values, size_t count);
    uint64_t (*look_up)(const void *cache, const uint64_t *keys, size_t count);
    uint64_t (*invalidate)(void *cache, const uint64_t *values, size_t count);

    /* Run a trace on a new cache. Leaves `callbacks` to the listeners. */
    inval_answer (*replay)(const inval_trace *trace, ic_registry *listeners,
                           bench_watcher *watcher);
} revmap_contender;

/* Add the revmap/ and the replay/ cases of a contender, which is static. */
void revmap_add_cases(const revmap_contender *contender);
void revmap_add_replays(const revmap_contender *contender);

static inline uint64_t revmap_key_of(const inval_event *event)
{
    return (uint64_t)event->relfilenumber << 32 | event->tablespace;
}

static inline void revmap_dispatch(ic_registry *listeners,
                                   const inval_event *event)
{
    ic_message message = {0, event->cache_id, 0, event->value};

    ic_registry_dispatch(listeners, event->cache_id, message);
}

#ifdef __cplusplus
}
#endif

#endif

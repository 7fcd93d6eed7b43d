/* listeners.h - the same callbacks, in a registry and in PostgreSQL's lists. */
#ifndef BENCH_LISTENERS_H
#define BENCH_LISTENERS_H

#include "registry/baselines/callback_lists.h"
#include "invalcore/registry.h"
#include "trace.h"

/* The registry has one bucket beyond the caches', for other messages. */
#define SPARE_BUCKET CALLBACK_LISTS_CACHES

typedef struct listeners {
    callback_lists lists;
    ic_registry *registry;
    uint64_t sums[TRACE_LISTENERS];
} listeners;

/* Those of a PostgreSQL 18 walsender, as in the inval traces. */
listeners *listeners_create(void);
void listeners_destroy(listeners *heard);

/* A digest of all that was heard since the last call. */
uint64_t listeners_drain(listeners *heard);

/* What one message must add to that digest. */
uint64_t listeners_predict(const listeners *heard, int cache, uint32_t hash);

#endif

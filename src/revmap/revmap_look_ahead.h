/*
 * revmap_look_ahead.h - overlapping the cache misses of a batch.
 *
 * Evicting a value follows up to four pointers in turn, and branches on each.
 * So a stretch of the batch goes through one loop for each of those steps,
 * which starts the loads that the next will need. None changes the map.
 *
 * A function that only prefetches must be inlined, or gcc drops its calls.
 */
#ifndef INVALCORE_SRC_REVMAP_LOOK_AHEAD_H
#define INVALCORE_SRC_REVMAP_LOOK_AHEAD_H

#include "revmap_index.h"

/* The values in a stretch. */
#define IC_REVMAP_LOOKAHEAD 96

/* Those of a stretch that have passed their filters. */
typedef struct ic_revmap_likely {
    size_t count;
    uint64_t values[IC_REVMAP_LOOKAHEAD];
} ic_revmap_likely;

/* An entry may straddle two cache lines. */
static IC_ALWAYS_INLINE void ic_revmap_prefetch_entry(const ic_revmap *map,
                                                      uint32_t ref)
{
    const ic_revmap_entry *entry = ic_revmap_at(map, ref);

    IC_PREFETCH(entry);
    IC_PREFETCH(entry + 1);
}

/* Fetch the first two groups of each value's chain, then its key's chain. */
static IC_ALWAYS_INLINE void
ic_revmap_prefetch_chains(const ic_revmap *map, const ic_revmap_likely *likely,
                          bool removes)
{
    uint32_t places[IC_REVMAP_LOOKAHEAD]; /* buckets, or references */
    size_t i;

    for (i = 0; i < likely->count; i++) {
        places[i] = map->value_buckets[ic_internal_revmap_bucket(
            &map->head.values, likely->values[i])];
        ic_revmap_prefetch_entry(map, places[i]);
    }
    for (i = 0; i < likely->count; i++) {
        const ic_revmap_entry *entry = ic_revmap_at(map, places[i]);
        const uint32_t pair[2] = {places[i], entry->internal_newer};

        /* A branch would wait for the entry, and often be wrong. */
        places[i] = pair[(entry->internal_value != likely->values[i]) &
                         (pair[1] != IC_REVMAP_NONE)];
        ic_revmap_prefetch_entry(map, places[i]);
    }
    if (!removes)
        return;
    for (i = 0; i < likely->count; i++) {
        places[i] =
            (uint32_t)ic_revmap_key_bucket(map, ic_revmap_at(map, places[i]));
        IC_PREFETCH(&map->head.keys.filters[places[i]]);
        IC_PREFETCH(&map->head.key_buckets[places[i]]);
    }
    for (i = 0; i < likely->count; i++)
        IC_PREFETCH(&map->head.key_buckets[places[i]]->internal_chain);
}

/* Take the first stretch of `count` values. */
static inline void ic_revmap_look_ahead(const ic_revmap *map,
                                        const uint64_t *values, size_t count,
                                        bool removes, ic_revmap_likely *likely)
{
    const ic_revmap_index *index = &map->head.values;
    size_t kept = 0;
    size_t i;

    if (count > IC_REVMAP_LOOKAHEAD)
        count = IC_REVMAP_LOOKAHEAD;
    for (i = 0; i < count; i++) {
        if (ic_internal_revmap_may_have(index, values[i])) {
            IC_PREFETCH(&map->value_buckets[ic_internal_revmap_bucket(
                index, values[i])]);
            likely->values[kept++] = values[i];
        }
    }
    likely->count = kept;
    if (kept > 1)
        ic_revmap_prefetch_chains(map, likely, removes);
}

#endif

/**
 * @file
 * The inline paths of depmap.h. Nothing here is part of the interface.
 */
#ifndef INVALCORE_DEPMAP_INLINE_H
#define INVALCORE_DEPMAP_INLINE_H

#include "invalcore/depmap.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @cond INTERNAL */

/* What it takes to rule a key out of a table. */
typedef struct ic_internal_depmap_index {
    const uint32_t *filters; /* by bucket: two bits for each of its keys */
    uint64_t seed;
    unsigned shift; /* from a hash to its bucket */
} ic_internal_depmap_index;

/* The first member of every map. */
typedef struct ic_internal_depmap_head {
    ic_internal_depmap_index values;
    uint32_t stale;
    uint64_t clock;    /* counts invalidated values */
    uint64_t *history; /* a ring of the latest */
    size_t mask;       /* from the clock to a place in the ring */
} ic_internal_depmap_head;

IC_API size_t ic_internal_depmap_invalidate(ic_depmap *map, uint64_t value);
IC_API uint64_t ic_internal_depmap_take_stale(ic_depmap *map);

/* Bit 0 or 1 of a hash in a filter, from below the bits that pick a bucket. */
static inline unsigned ic_internal_depmap_bit(uint64_t hash, unsigned which)
{
    return (unsigned)(hash >> (24 + 5 * which) & 31);
}

static inline void ic_internal_depmap_record(ic_internal_depmap_head *head,
                                             uint64_t value)
{
    uint64_t now = head->clock;

    head->history[now & head->mask] = value;
    head->clock = now + 1;
}

IC_INLINE size_t ic_depmap_invalidate(ic_depmap *map, uint64_t value)
{
    ic_internal_depmap_head *head = (ic_internal_depmap_head *)(void *)map;
    uint64_t hash = ic_internal_hash_high(head->values.seed, value);
    uint32_t filter = head->values.filters[hash >> head->values.shift];
    uint32_t both = filter >> ic_internal_depmap_bit(hash, 0) &
                    filter >> ic_internal_depmap_bit(hash, 1);

    ic_internal_depmap_record(head, value);
    if (IC_INTERNAL_LIKELY((both & 1) == 0))
        return 0;
    return ic_internal_depmap_invalidate(map, value);
}

IC_INLINE bool ic_depmap_take_stale(ic_depmap *map, uint64_t *owner)
{
    if (((ic_internal_depmap_head *)(void *)map)->stale == 0)
        return false;
    *owner = ic_internal_depmap_take_stale(map);
    return true;
}

/** @endcond */

#ifdef __cplusplus
}
#endif

#endif

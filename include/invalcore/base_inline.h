/**
 * @file
 * As much of the hash table and the fill history as inline paths read. None of
 * it is part of the interface; src/base/table.h and history.h explain it.
 */
#ifndef INVALCORE_BASE_INLINE_H
#define INVALCORE_BASE_INLINE_H

#include "invalcore/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @cond INTERNAL */

typedef struct ic_internal_table {
    uint32_t *buckets;   /* the first member of each chain, or 0 */
    uint16_t *filters;   /* two bits for each member of a chain; optional */
    uint64_t multiplier; /* 0 once the table mixes with the seed instead */
    uint64_t seed;
    unsigned shift; /* from a hash to its bucket */
    uint32_t count;
    uint32_t bucket_count;
    uint64_t collisions; /* pairs of members that share a bucket */
} ic_internal_table;

typedef struct ic_internal_history {
    uint64_t clock;   /* counts the words recorded */
    uint64_t *recent; /* a ring of the latest, by their time */
    size_t mask;      /* from a time to a place in the ring */
    uint64_t horizon; /* nothing is known before this time */
    size_t older_count;
    uint64_t seed;
} ic_internal_history;

IC_API void ic_internal_history_turn(ic_internal_history *history);

static inline uint64_t ic_internal_table_hash(const ic_internal_table *table,
                                              uint64_t word)
{
    if (IC_INTERNAL_UNLIKELY(table->multiplier == 0))
        return ic_internal_hash_high(table->seed, word);
    return word * table->multiplier;
}

/*
 * In a table with filters, a hash's top six bits pick one bit in each byte of a
 * filter. They repeat with this period, a prime so that round strides miss it.
 */
#define IC_INTERNAL_FILTER_PERIOD 61

static inline size_t ic_internal_table_bucket(const ic_internal_table *table,
                                              uint64_t hash, bool filtered)
{
    return (size_t)(hash * (filtered ? IC_INTERNAL_FILTER_PERIOD : 1) >>
                    table->shift);
}

/* A table beats two shifts: see the benchmark revmap/invalidate-miss. */
static inline unsigned ic_internal_filter_bits(uint64_t hash)
{
    static const uint16_t bits[64] = {
#define IC_INTERNAL_ROW(n) \
    (n) + 1, (n) + 2, (n) + 4, (n) + 8, (n) + 16, (n) + 32, (n) + 64, (n) + 128
        IC_INTERNAL_ROW(0x100),  IC_INTERNAL_ROW(0x200),
        IC_INTERNAL_ROW(0x400),  IC_INTERNAL_ROW(0x800),
        IC_INTERNAL_ROW(0x1000), IC_INTERNAL_ROW(0x2000),
        IC_INTERNAL_ROW(0x4000), IC_INTERNAL_ROW(0x8000)};

    return bits[hash >> 58];
}

/* False if no member of a table with filters has this word. */
static inline bool ic_internal_table_may_have(const ic_internal_table *table,
                                              uint64_t word)
{
    uint64_t hash = ic_internal_table_hash(table, word);
    unsigned filter =
        table->filters[ic_internal_table_bucket(table, hash, true)];

    return (ic_internal_filter_bits(hash) & ~filter) == 0;
}

static inline void ic_internal_history_record(ic_internal_history *history,
                                              uint64_t word)
{
    uint64_t now = history->clock;
    size_t mask = history->mask;

    history->recent[now & mask] = word;
    history->clock = ++now;
    if (IC_INTERNAL_UNLIKELY((now & mask / 2) == 0))
        ic_internal_history_turn(history);
}

/** @endcond */

#ifdef __cplusplus
}
#endif

#endif

/* residency_internal.h - the shared layout, and how it is searched. */
#ifndef INVALCORE_SRC_RESIDENCY_INTERNAL_H
#define INVALCORE_SRC_RESIDENCY_INTERNAL_H

#include "invalcore/residency.h"

#include "../base/shared_storage.h"
#include "../dropset/dropset_internal.h"

/*
 * These change with the fingerprint too. The first layout has no 64-bit cells,
 * so every build recognises it.
 */
#define IC_RESIDENCY_MAGIC UINT32_C(0x69637231)
#define IC_RESIDENCY_SUMMARY_MAGIC IC_SHARED_MAGIC('r', 2)

#define IC_RESIDENCY_EMPTY 0
#define IC_RESIDENCY_GROUP ((size_t)64) /* cells to a mask */
#define IC_RESIDENCY_LINE 64            /* bytes of cache */

/* The forms of a query's keys are described in residency_query.c. */
#define IC_RESIDENCY_LISTED_KEYS 128
#define IC_RESIDENCY_TABLE_KEYS 8

typedef struct ic_residency_header {
    ic_shared_header shared;
    uint64_t seed;
} ic_residency_header;

/*
 * Search `groups` groups of cells, at any alignment, for the query's keys.
 * Returns the first group that holds one, with a bit in `*mask` for each such
 * cell, the first lowest; or `groups`.
 */
typedef size_t (*ic_residency_search)(const ic_residency_query *query,
                                      const uint16_t *cells, size_t groups,
                                      uint64_t *mask);

static inline uint16_t ic_residency_fingerprint(uint64_t seed,
                                                const ic_relation *relation)
{
    uint16_t bits = (uint16_t)(ic_dropset_hash(seed, relation) >> 48);

    return (uint16_t)(bits + (bits == IC_RESIDENCY_EMPTY));
}

static inline uint64_t ic_residency_is_key(const ic_residency_query *query,
                                           uint16_t fingerprint)
{
    return (query->internal_bitmap[fingerprint / 64] >> (fingerprint % 64)) & 1;
}

static inline size_t ic_residency_table_count(const ic_residency_query *query)
{
    return (query->internal_key_count + IC_RESIDENCY_TABLE_KEYS - 1) /
           IC_RESIDENCY_TABLE_KEYS;
}

/* The fastest path of this build on this processor. */
IC_API ic_residency_path ic_internal_residency_best_path(void);

/* The fastest search that the query's path has for its number of keys. */
IC_API ic_residency_search
ic_internal_residency_choose(const ic_residency_query *query);

/*
 * The mask of the next cells from `*first` that hold a key, or of some that
 * hold none. Moves `*first` to where the mask begins, and sets `*next` to
 * where it ends.
 */
IC_API uint64_t ic_internal_residency_next_mask(const ic_residency_query *query,
                                                ic_residency_search search,
                                                size_t *first, size_t end,
                                                size_t *next);

#endif

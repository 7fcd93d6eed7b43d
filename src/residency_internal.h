/*
 * residency_internal.h - the shared layout, and how it is searched.
 *
 * The storage holds a header and then a 16-bit cell for each buffer: the
 * fingerprint of its relation, or 0 if it is empty.
 */
#ifndef INVALCORE_SRC_RESIDENCY_INTERNAL_H
#define INVALCORE_SRC_RESIDENCY_INTERNAL_H

#include "invalcore/residency.h"

#include "dropset_internal.h"

/* Changes with the layout or the fingerprint, so that versions cannot mix. */
#define IC_RESIDENCY_MAGIC UINT32_C(0x69637231)

#define IC_RESIDENCY_EMPTY 0
#define IC_RESIDENCY_GROUP ((size_t)64) /* cells to a mask */

/*
 * A query holds its keys, the distinct fingerprints sought, in three forms:
 *
 * - internal_bitmap has a bit for each possible fingerprint. It is the only
 *   complete form; the others hold the first IC_RESIDENCY_LISTED_KEYS.
 * - internal_keys lists them, to be compared one by one.
 * - internal_nibbles tests eight keys at once by table look-up. Bit k of
 *   [t][n][v] is set if nibble n of key 8t + k is v, so a cell equals one of
 *   the eight if some bit is set for all four of its nibbles.
 */
#define IC_RESIDENCY_LISTED_KEYS 128
#define IC_RESIDENCY_TABLE_KEYS 8

typedef struct ic_residency_header {
    uint32_t magic;
    uint32_t buffers;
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

static inline size_t ic_residency_table_count(const ic_residency_query *query)
{
    return (query->internal_key_count + IC_RESIDENCY_TABLE_KEYS - 1) /
           IC_RESIDENCY_TABLE_KEYS;
}

/* The fastest path of this build on this processor. */
IC_API ic_residency_path ic_internal_residency_best_path(void);

#endif

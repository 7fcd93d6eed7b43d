/* residency_internal.h - the shared layout, and the steps of a scan. */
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

/* For more entries, neither vectors nor the summary gain much. */
#define IC_RESIDENCY_LISTED 128

/* The tests of every interleaving shrink these three. */
#ifndef IC_RESIDENCY_REGION
#define IC_RESIDENCY_REGION ((size_t)256) /* buffers to a bit */
#define IC_RESIDENCY_HASHES 3             /* slices to a signature: 2 or 3 */
#define IC_RESIDENCY_SLICE_BITS 9         /* of a signature, to choose each */
#endif

#define IC_RESIDENCY_STRIP (64 * IC_RESIDENCY_REGION) /* buffers to a word */
#define IC_RESIDENCY_SLICES \
    ((size_t)IC_RESIDENCY_HASHES << IC_RESIDENCY_SLICE_BITS)

typedef struct ic_residency_header {
    ic_shared_header shared;
    uint64_t seed;
} ic_residency_header;

typedef struct ic_residency_summary {
    ic_atomic64 hand; /* the buffer that the tidier has reached */
    /* Rows of a word for each strip: first the versions, then each slice. */
    ic_atomic64 rows[];
} ic_residency_summary;

static inline const ic_residency_header *
ic_residency_header_of(const ic_residency *view)
{
    return (const ic_residency_header *)(void *)view->internal_cells - 1;
}

/* Not cached in the view, since the index may be initialised again. */
static inline uint64_t ic_residency_seed(const ic_residency *view)
{
    return ic_residency_header_of(view)->seed;
}

static inline uint32_t ic_residency_magic(bool summary)
{
    return summary ? IC_RESIDENCY_SUMMARY_MAGIC : IC_RESIDENCY_MAGIC;
}

static inline uint16_t ic_residency_fingerprint(uint64_t seed,
                                                const ic_relation *relation)
{
    uint16_t bits = (uint16_t)(ic_dropset_hash(seed, relation) >> 48);

    return (uint16_t)(bits + (bits == IC_RESIDENCY_EMPTY));
}

/* A relation's fingerprint, above 16 more bits of the same hash. */
static inline uint32_t ic_residency_signature(uint64_t seed,
                                              const ic_relation *relation)
{
    return (uint32_t)ic_residency_fingerprint(seed, relation) << 16 |
           (uint16_t)(ic_dropset_hash(seed, relation) >> 32);
}

/* Neighbours share its cache line, which a needless store would take away. */
static inline void ic_residency_update(uint16_t *cell, uint16_t value)
{
    if (ic_load_relaxed16(cell) != value)
        ic_store_relaxed16(cell, value);
}

static inline size_t ic_residency_strips(size_t buffers)
{
    return (buffers - 1) / IC_RESIDENCY_STRIP + 1;
}

/* The filter is partitioned: each hash chooses among slices of its own. */
static inline size_t ic_residency_slice(uint32_t signature, unsigned hash)
{
    uint32_t bits = signature >> (32 * hash / IC_RESIDENCY_HASHES);

    return hash << IC_RESIDENCY_SLICE_BITS |
           (bits & ((1U << IC_RESIDENCY_SLICE_BITS) - 1));
}

/* Store a buffer's signature, and make sure that the summary shows it. */
IC_INTERNAL void ic_internal_residency_summarise(const ic_residency *view,
                                                 size_t buffer,
                                                 const ic_relation *relation);

/* Whether a scan for `relation` would search the region of `buffer`. */
IC_INTERNAL bool ic_internal_residency_shows(const ic_residency *view,
                                             size_t buffer,
                                             const ic_relation *relation);

/* The fastest path of this build on this processor. */
IC_INTERNAL ic_residency_path ic_internal_residency_best_path(void);

/* Make the query seek `key`, a fingerprint, unless it does already. */
IC_INTERNAL void ic_internal_residency_add_key(ic_residency_query *query,
                                               uint16_t key);

/* Where a search for candidates stands, and what it has listed. */
typedef struct ic_residency_search {
    const ic_residency_query *query;
    size_t next;
    size_t end;
    uint32_t *ids;
    size_t count;
    size_t room;
} ic_residency_search;

/* List the buffers whose cells hold a key, until `end` or there is no room. */
IC_INTERNAL void ic_internal_residency_search(ic_residency_search *search);

/* The same, in only the regions that the summary leaves. */
IC_INTERNAL void
ic_internal_residency_search_regions(ic_residency_search *search);

#endif

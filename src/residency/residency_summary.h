/* residency_summary.h - the layout of the summary, and what scans ask of it. */
#ifndef INVALCORE_SRC_RESIDENCY_SUMMARY_H
#define INVALCORE_SRC_RESIDENCY_SUMMARY_H

#include "residency_internal.h"

/* The tests of every interleaving shrink these three. */
#ifndef IC_RESIDENCY_REGION
#define IC_RESIDENCY_REGION ((size_t)256) /* buffers to a bit */
#define IC_RESIDENCY_HASHES 3             /* slices to a signature: 2 or 3 */
#define IC_RESIDENCY_SLICE_BITS 9         /* of a signature, to choose each */
#endif

#define IC_RESIDENCY_STRIP (64 * IC_RESIDENCY_REGION) /* buffers to a word */
#define IC_RESIDENCY_SLICES \
    ((size_t)IC_RESIDENCY_HASHES << IC_RESIDENCY_SLICE_BITS)

/* For more entries, so many regions are left that the summary gains little. */
#define IC_RESIDENCY_SUMMARY_ENTRIES 128

/* The most strips that a scan reads ahead. */
#define IC_RESIDENCY_WINDOW 256

typedef struct ic_residency_summary {
    ic_atomic64 hand; /* the buffer that the tidier has reached */
    /* Rows of a word for each strip: first the versions, then each slice. */
    ic_atomic64 rows[];
} ic_residency_summary;

/* What one call of a scan has read of the summary. Zero the counts. */
typedef struct ic_residency_window {
    size_t first_strip;
    size_t strips;
    size_t unasked_end; /* buffers below this are searched without asking */
    uint64_t regions[IC_RESIDENCY_WINDOW]; /* a bit for each to be searched */
} ic_residency_window;

static inline size_t ic_residency_strips(size_t buffers)
{
    return (buffers - 1) / IC_RESIDENCY_STRIP + 1;
}

static inline size_t ic_residency_summary_words(size_t buffers)
{
    return (1 + IC_RESIDENCY_SLICES) * ic_residency_strips(buffers);
}

static inline ic_atomic64 *ic_residency_versions(const ic_residency *view)
{
    return ((ic_residency_summary *)view->internal_summary)->rows;
}

/* The lower half of each buffer's signature. These follow the cells. */
static inline uint16_t *ic_residency_suffixes(const ic_residency *view)
{
    return view->internal_cells + view->internal_buffers;
}

/* A relation's fingerprint, above 16 more bits of the same hash. */
static inline uint32_t ic_residency_signature(uint64_t seed,
                                              const ic_relation *relation)
{
    return (uint32_t)ic_residency_fingerprint(seed, relation) << 16 |
           (uint16_t)(ic_dropset_hash(seed, relation) >> 32);
}

/* The filter is partitioned: each hash chooses among slices of its own. */
static inline size_t ic_residency_slice(uint32_t signature, unsigned hash)
{
    uint32_t bits = signature >> (32 * hash / IC_RESIDENCY_HASHES);

    return hash << IC_RESIDENCY_SLICE_BITS |
           (bits & ((1U << IC_RESIDENCY_SLICE_BITS) - 1));
}

static inline ic_atomic64 *ic_residency_word(const ic_residency *view,
                                             size_t slice, size_t strip)
{
    return ic_residency_versions(view) +
           (1 + slice) * ic_residency_strips(view->internal_buffers) + strip;
}

/* Store a buffer's signature, and make sure that the summary shows it. */
IC_API void ic_internal_residency_summarise(const ic_residency *view,
                                            size_t buffer,
                                            const ic_relation *relation);

/* Whether a scan for `relation` would search the region of `buffer`. */
IC_API bool ic_internal_residency_shows(const ic_residency *view, size_t buffer,
                                        const ic_relation *relation);

/*
 * Move the cursor past regions that cannot hold a key. Returns how far to
 * search before asking again, which is at most the cursor's end.
 */
IC_API size_t ic_internal_residency_skip(const ic_residency_query *query,
                                         ic_residency_window *window,
                                         ic_buffer_cursor *cursor);

#endif

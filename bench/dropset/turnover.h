/*
 * turnover.h - an index whose pool keeps being replaced, as by a clock sweep.
 *
 * Pinned buffers keep their pages. Each other one gets a page of a relation not
 * seen before, so that a region always holds as many relations as at first.
 * Only the index is told: those relations are never dropped, so a descriptor
 * costs the same to reject whichever of them it names.
 *
 * The tidier runs as the header advises, and at its least useful: just ahead of
 * the sweep, so that what it has tidied is replaced at once.
 */
#ifndef BENCH_TURNOVER_H
#define BENCH_TURNOVER_H

#include "dropset/baselines/buffer_pool.h"

/* Buffers replaced between one drop and the next: 256 MB of pages. */
#define TURNOVER_STEP 32768

typedef struct turnover {
    const buffer_descriptor *descriptors;
    size_t buffers;
    void *storage;
    ic_residency index;
    size_t hand;
    uint32_t laps;
} turnover;

/* Index a pool, and turn it over three times. Free its `storage` afterwards. */
turnover turnover_start(const buffer_descriptor *descriptors, size_t buffers,
                        bool summary);

/* Replace the next step's buffers. Returns how many, for the tidier. */
size_t turnover_replace(turnover *pool);

#endif

/*
 * icpg_site_distribution.h - a decoded commit's invalidations, without repeats.
 *
 * Logical decoding copies a commit's messages to every open transaction, and
 * each of those executes them at least twice. A transaction of several commands
 * repeats most of its messages, so here a batch merges them once beforehand.
 * That is safe because a receiver executes them all in one go.
 *
 * Only exact repeats merge. A message for relation 0 stands for no other, since
 * some extensions' callbacks ignore it.
 *
 * Only minor releases that have SnapBuildDistributeSnapshotAndInval() copy the
 * messages, so vendor skips this site in older ones.
 */
#ifndef ICPG_SITE_DISTRIBUTION_H
#define ICPG_SITE_DISTRIBUTION_H

#include "storage/sinval.h"

#include "icpg_site.h"

extern ICPG_API icpg_site icpg_distribution_site;

/* One commit's merged messages. Zero it first. */
struct icpg_distribution {
    bool tried;
    uint32 count;
    SharedInvalidationMessage *messages; /* NULL to use the commit's own */
};

/*
 * Replace a commit's messages by the merged ones, which the first call makes in
 * the current memory context. They stay as they are if memory runs out, or if
 * any is of a kind that may not be reordered. A stock server's commits hold
 * none such: it sends smgr and relmap messages at once.
 */
extern ICPG_API void
icpg_distribution_merge(struct icpg_distribution *merged, uint32 *count,
                        SharedInvalidationMessage **messages);

extern ICPG_API void icpg_distribution_end(struct icpg_distribution *merged);

#endif

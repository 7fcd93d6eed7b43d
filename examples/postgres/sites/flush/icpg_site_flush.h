/*
 * icpg_site_flush.h - find a relation's dirty buffers by the residency index.
 *
 * Why no page can be loaded and dirtied behind the scan:
 *
 * - Other processes cannot reach the relation. SET TABLESPACE holds an
 *   AccessExclusiveLock. An unlogged sequence's new file, and those that a
 *   commit syncs under wal_level = minimal, were made by this transaction,
 *   which holds that lock or has not yet published the relation, and whose
 *   parallel workers have ended.
 * - Processes that take no relation lock, such as the checkpointer and the
 *   background writer, only write or evict pages. Neither loads one, and a
 *   dirty page leaves its buffer only after it is written.
 * - This process only writes during the loop. It reads no page, and accepts
 *   no invalidation that could make it read one.
 *
 * Every earlier load was reported before its loader released the page's
 * partition lock, and so before anyone could dirty the page. Candidates are
 * chosen by tag, not by dirtiness, which the body tests when it gets there. A
 * caller with a weaker lock thus still gets what the stock loop promises: each
 * page that was dirty when the flush began is written.
 *
 * Flushing a temporary table still scans the local buffers.
 */
#ifndef ICPG_SITE_FLUSH_H
#define ICPG_SITE_FLUSH_H

#include "icpg_walk.h"

extern ICPG_API icpg_site icpg_flush_site;

/* Begin a walk over the shared buffers of one relation. */
extern ICPG_API void icpg_flush_begin(icpg_walk *walk,
                                      const icpg_locator *locator);

/* The same for several. If a write throws, the abort frees what this took. */
extern ICPG_API void icpg_flush_begin_relations(icpg_walk *walk,
                                                const SMgrRelation *relations,
                                                int count);

#endif

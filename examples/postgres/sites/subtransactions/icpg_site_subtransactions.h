/*
 * icpg_site_subtransactions.h - the relations that a subtransaction touched.
 *
 * A relcache entry names the subtransactions that created it, gave it new
 * storage or dropped it, and each must put that right when it ends. The server
 * lists 32 such relations for a whole transaction. Beyond that, the end of
 * every subtransaction scans the relcache.
 *
 * Here a revmap binds each relation to the innermost open subtransaction that
 * has touched it, itself or through a child. Nothing here throws.
 *
 * A candidate costs more than an entry of the scan. So this loses where most of
 * the relcache is handed up through many levels, as when thousands of nested
 * savepoints each create a table.
 */
#ifndef ICPG_SITE_SUBTRANSACTIONS_H
#define ICPG_SITE_SUBTRANSACTIONS_H

#include "utils/hsearch.h"
#include "utils/relcache.h"

#include "icpg_site.h"

extern ICPG_API icpg_site icpg_subtransactions_site;

struct icpg_subtransactions_scan {
    SubTransactionId ending;
    icpg_mode mode;
    bool past_candidates;
    ic_revmap_cursor candidates;
};

/* Call wherever a relcache entry is given a subtransaction's id. Exported. */
extern void icpg_subtransactions_touch(Oid relid);

extern ICPG_API void
icpg_subtransactions_begin(struct icpg_subtransactions_scan *scan,
                           SubTransactionId ending);

/* In place of hash_seq_search() on the relcache. */
extern ICPG_API void *
icpg_subtransactions_next(struct icpg_subtransactions_scan *scan,
                          HASH_SEQ_STATUS *all);

/* Report `relation` if it needs cleaning up and was no candidate. */
extern ICPG_API void
icpg_subtransactions_verify(const struct icpg_subtransactions_scan *scan,
                            Relation relation);

/* Call when a subtransaction's relations are cleaned up, by whichever loop. */
extern ICPG_API void icpg_subtransactions_end(SubTransactionId ending,
                                              SubTransactionId parent);

#endif

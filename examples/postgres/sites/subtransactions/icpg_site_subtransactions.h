/*
 * icpg_site_subtransactions.h - the relations that a transaction must clean up.
 *
 * A relcache entry names the subtransactions that created it, gave it new
 * storage or dropped it, and each must put that right when it ends. The server
 * lists such relations, but only 32 for a whole transaction. Beyond that, the
 * end of every subtransaction scans the relcache. Here the list can grow.
 *
 * - A stock server cleans up only what is listed while the list lasts. So code
 *   that is right there in a small transaction has its relations listed.
 * - An entry may be given an id long after it was listed, so each
 *   subtransaction visits the whole list, and no relation leaves it early.
 * - A list longer than a quarter of the relcache gives way to the scan, and so
 *   does one that ran out of memory. Nothing here throws.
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
    bool sweeping; /* Past the list, and on to every entry. */
    size_t left;   /* The places below this are still to be visited. */
};

/* Call wherever the server lists a relation, and where it empties its list. */
extern ICPG_API void icpg_subtransactions_add(Oid relid);
extern ICPG_API void icpg_subtransactions_reset(void);

/* Call whenever an entry leaves the relcache's table. */
extern ICPG_API void icpg_subtransactions_removed(void);

/* Take over `all`, the server's scan, which has been begun but not stepped. */
extern ICPG_API void
icpg_subtransactions_begin(struct icpg_subtransactions_scan *scan,
                           HASH_SEQ_STATUS *all, SubTransactionId ending);

extern ICPG_API void *
icpg_subtransactions_step(struct icpg_subtransactions_scan *scan,
                          HASH_SEQ_STATUS *all);
extern ICPG_API void icpg_subtransactions_check(Relation relation,
                                                SubTransactionId ending);

/* In place of hash_seq_search(). A scan costs no further call. */
static inline void *
icpg_subtransactions_next(struct icpg_subtransactions_scan *scan,
                          HASH_SEQ_STATUS *all)
{
    return scan->sweeping ? hash_seq_search(all)
                          : icpg_subtransactions_step(scan, all);
}

/* Report `relation` if it needs cleaning up and was not listed. */
static inline void
icpg_subtransactions_verify(const struct icpg_subtransactions_scan *scan,
                            Relation relation)
{
    if (scan->mode == ICPG_VERIFY && scan->sweeping)
        icpg_subtransactions_check(relation, scan->ending);
}

#endif

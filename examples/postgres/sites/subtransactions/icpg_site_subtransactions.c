/* icpg_site_subtransactions.c - the relations that a subtransaction touched. */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "icpg_site_subtransactions.h"

icpg_site icpg_subtransactions_site = ICPG_SITE("subtransactions");

/* Both start afresh whenever no subtransaction is open. */
static ic_revmap *touched; /* relation to subtransaction; NULL while empty */
static bool incomplete;    /* a touch has gone unrecorded */

static bool record(Oid relid, SubTransactionId subid)
{
    if (touched == NULL) {
        ic_revmap_options options = {.allocator =
                                         icpg_try_allocator(TopMemoryContext),
                                     .key_size = sizeof(Oid),
                                     .history = ICPG_NO_FILLS};

        if (ic_revmap_create(&options, &touched) != IC_OK)
            return false;
    }
    return ic_revmap_rebind(touched, &relid, subid) == IC_OK ||
           ic_revmap_insert(touched, &relid, subid, NULL) == IC_OK;
}

void icpg_subtransactions_touch(Oid relid)
{
    SubTransactionId current = GetCurrentSubTransactionId();

    if (current > TopSubTransactionId && !incomplete)
        incomplete = !icpg_site_is_on(&icpg_subtransactions_site) ||
                     !record(relid, current);
}

void icpg_subtransactions_begin(struct icpg_subtransactions_scan *scan,
                                SubTransactionId ending)
{
    scan->ending = ending;
    scan->mode = icpg_site_begin(&icpg_subtransactions_site, !incomplete);
    scan->past_candidates = scan->mode == ICPG_OFF || touched == NULL;
    if (!scan->past_candidates)
        scan->candidates = ic_revmap_scan_value(touched, ending);
}

void *icpg_subtransactions_next(struct icpg_subtransactions_scan *scan,
                                HASH_SEQ_STATUS *all)
{
    while (!scan->past_candidates) {
        ic_revmap_entry *candidate = ic_revmap_next(touched, &scan->candidates);
        Oid relid;
        void *entry;

        if (candidate == NULL) {
            scan->past_candidates = true;
            break;
        }
        relid = *(const Oid *)ic_revmap_key(candidate);
        entry = hash_search(all->hashp, &relid, HASH_FIND, NULL);
        if (entry != NULL)
            return entry;
        /* It is gone. Left here, it would be handed up through every level. */
        ic_revmap_remove(touched, &relid);
    }
    if (scan->mode != ICPG_ON)
        return hash_seq_search(all);
    hash_seq_term(all);
    return NULL;
}

static bool names_subtransaction(Relation relation, SubTransactionId subid)
{
    return relation->rd_createSubid == subid ||
#if PG_VERSION_NUM >= 160000
           relation->rd_newRelfilelocatorSubid == subid ||
           relation->rd_firstRelfilelocatorSubid == subid ||
#else
           relation->rd_newRelfilenodeSubid == subid ||
           relation->rd_firstRelfilenodeSubid == subid ||
#endif
           relation->rd_droppedSubid == subid;
}

void icpg_subtransactions_verify(const struct icpg_subtransactions_scan *scan,
                                 Relation relation)
{
    /* The candidates are cleaned up by now, so none of them still names it. */
    if (scan->mode == ICPG_VERIFY && scan->past_candidates &&
        names_subtransaction(relation, scan->ending))
        ICPG_SITE_MISS(&icpg_subtransactions_site, "relation %u",
                       relation->rd_id);
}

void icpg_subtransactions_end(SubTransactionId ending, SubTransactionId parent)
{
    if (parent == TopSubTransactionId) {
        ic_revmap_destroy(touched);
        touched = NULL;
        incomplete = false;
    } else if (touched != NULL && !incomplete) {
        ic_revmap_cursor cursor = ic_revmap_scan_value(touched, ending);
        ic_revmap_entry *entry;

        /* After an abort too: an entry may name outer subtransactions. */
        while ((entry = ic_revmap_next(touched, &cursor)) != NULL)
            ic_revmap_rebind(touched, ic_revmap_key(entry), parent);
    }
}

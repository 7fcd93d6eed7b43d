/* icpg_site_relfilenumber.c - a reverse index for the relfilenumber map. */
#include "postgres.h"

#include "icpg_site_relfilenumber.h"

#define MOST_INDEXED_NEGATIVES 256

icpg_site icpg_relfilenumber_site = ICPG_SITE("relfilenumber");

static uint64 negatives; /* Each lookup removes them all. */

void icpg_relfilenumber_added(icpg_reverse *index, HTAB *table,
                              const void *entry)
{
    if (OidIsValid(icpg_reverse_oid(index, entry)) ||
        ++negatives <= MOST_INDEXED_NEGATIVES)
        icpg_reverse_bind(index, table, entry);
}

void icpg_relfilenumber_scan_begin(icpg_relfilenumber_scan *scan,
                                   icpg_reverse *index, HASH_SEQ_STATUS *all,
                                   Oid relid)
{
    scan->all = all;
    scan->relid = relid;
    scan->mode = icpg_site_begin(index->site,
                                 OidIsValid(relid) &&
                                     icpg_reverse_prepare(index, all->hashp));
    scan->is_partial = negatives > MOST_INDEXED_NEGATIVES;
    negatives = 0;
    scan->sweeping = scan->mode == ICPG_OFF;
    if (scan->sweeping)
        icpg_reverse_discard(index);
    else
        scan->candidates = icpg_reverse_find(index, all->hashp, relid);
}

/* The relation's entries, and then the negative ones. */
static void *next_candidate(icpg_reverse_cursor *cursor)
{
    void *entry = icpg_reverse_next(cursor);

    if (entry != NULL || !OidIsValid(cursor->oid))
        return entry;
    *cursor = icpg_reverse_find(cursor->index, cursor->table, InvalidOid);
    return icpg_reverse_next(cursor);
}

void *icpg_relfilenumber_scan_next(icpg_relfilenumber_scan *scan)
{
    HTAB *table = scan->all->hashp;

    if (!scan->sweeping) {
        void *entry = next_candidate(&scan->candidates);

        if (entry != NULL)
            return entry;
        if (scan->is_partial) {
            icpg_site_count(&icpg_relfilenumber_site, ICPG_FALLBACKS);
            scan->mode = ICPG_OFF;
        } else if (scan->mode == ICPG_ON) {
            hash_seq_term(scan->all);
            return NULL;
        }
        scan->sweeping = true;
    } else if (scan->mode == ICPG_VERIFY &&
               hash_get_num_entries(table) != scan->entries) {
        ICPG_SITE_MISS(&icpg_relfilenumber_site,
                       "an entry when relation %u was invalidated",
                       scan->relid);
        icpg_reverse_discard(scan->candidates.index);
    }
    if (scan->mode == ICPG_VERIFY)
        scan->entries = hash_get_num_entries(table);
    return hash_seq_search(scan->all);
}

/* icpg_site_subscriber.c - reverse indexes for an apply worker's two maps. */
#include "postgres.h"

#include "icpg_site_subscriber.h"

icpg_site icpg_subscriber_site = ICPG_SITE("subscriber");

static bool has_other_match(const icpg_reverse *index, HTAB *table, Oid relid,
                            const void *match)
{
    HASH_SEQ_STATUS all;
    const void *entry;
    bool found = false;

    hash_seq_init(&all, table);
    while ((entry = hash_seq_search(&all)) != NULL)
        found |= entry != match && icpg_reverse_oid(index, entry) == relid;
    return found;
}

void icpg_subscriber_scan_begin(icpg_subscriber_scan *scan, icpg_reverse *index,
                                HASH_SEQ_STATUS *all, Oid relid)
{
    bool usable = icpg_reverse_prepare(index, all->hashp);
    icpg_mode mode;

    scan->all = all;
    scan->match = NULL;
    if (usable) {
        icpg_reverse_cursor cursor =
            icpg_reverse_find(index, all->hashp, relid);

        scan->match = icpg_reverse_next(&cursor);
        usable = scan->match == NULL || icpg_reverse_next(&cursor) == NULL;
    }
    mode = icpg_site_begin(index->site, usable);
    scan->sweeping = mode == ICPG_OFF;
    if (mode == ICPG_VERIFY &&
        has_other_match(index, all->hashp, relid, scan->match)) {
        ICPG_SITE_MISS(index->site, "an entry of relation %u", relid);
        icpg_reverse_discard(index);
        scan->sweeping = true;
    }
}

void *icpg_subscriber_scan_next(icpg_subscriber_scan *scan)
{
    void *entry = scan->match;

    if (scan->sweeping)
        return hash_seq_search(scan->all);
    scan->match = NULL;
    if (entry == NULL)
        hash_seq_term(scan->all);
    return entry;
}

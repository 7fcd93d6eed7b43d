/* icpg_reverse.c - the entries of a hash table that name a relation. */
#include "postgres.h"

#include "utils/memutils.h"

#include "icpg_reverse.h"

/* Bounds what each binding wastes while memory is short. */
#define SMALL_TABLE 64

void icpg_reverse_discard(icpg_reverse *index)
{
    ic_revmap_destroy(index->map);
    index->map = NULL;
    index->epoch = 0;
}

void icpg_reverse_bind(icpg_reverse *index, HTAB *table, const void *entry)
{
    Oid oid = icpg_reverse_oid(index, entry);

    if (!icpg_site_trusts(index->site, index->epoch)) {
        if (hash_get_num_entries(table) <= SMALL_TABLE)
            icpg_reverse_prepare(index, table);
    } else if (ic_revmap_rebind(index->map, entry, oid) != IC_OK &&
               ic_revmap_insert(index->map, entry, oid, NULL) != IC_OK) {
        icpg_reverse_discard(index);
    }
}

bool icpg_reverse_prepare(icpg_reverse *index, HTAB *table)
{
    ic_revmap_options options = {.key_size = index->key_size,
                                 .history = ICPG_NO_FILLS};
    HASH_SEQ_STATUS all;
    const void *entry;

    if (icpg_site_trusts(index->site, index->epoch))
        return true;
    icpg_reverse_discard(index);
    options.allocator = icpg_try_allocator(CacheMemoryContext);
    if (!icpg_site_is_on(index->site) ||
        ic_revmap_create(&options, &index->map) != IC_OK)
        return false;

    hash_seq_init(&all, table);
    while ((entry = hash_seq_search(&all)) != NULL) {
        /* An entry starts with its key. */
        if (ic_revmap_insert(index->map, entry, icpg_reverse_oid(index, entry),
                             NULL) != IC_OK) {
            hash_seq_term(&all);
            icpg_reverse_discard(index);
            return false;
        }
    }
    index->epoch = index->site->epoch;
    return true;
}

icpg_reverse_cursor icpg_reverse_find(icpg_reverse *index, HTAB *table, Oid oid)
{
    return (icpg_reverse_cursor){.index = index,
                                 .table = table,
                                 .oid = oid,
                                 .place =
                                     ic_revmap_scan_value(index->map, oid)};
}

/* The table's entry for the last candidate, which is dropped if stale. */
static void *confirm_last(icpg_reverse_cursor *cursor)
{
    const void *key = ic_revmap_key(cursor->last);
    void *entry = hash_search(cursor->table, key, HASH_FIND, NULL);

    if (entry != NULL && icpg_reverse_oid(cursor->index, entry) == cursor->oid)
        return entry;
    ic_revmap_remove(cursor->index->map, key);
    return NULL;
}

void *icpg_reverse_next(icpg_reverse_cursor *cursor)
{
    void *entry = NULL;

    /* If the caller removed the last entry, drop its key now, or it leaks. */
    if (cursor->last != NULL)
        confirm_last(cursor);
    while (entry == NULL &&
           (cursor->last = ic_revmap_next(cursor->index->map, &cursor->place)))
        entry = confirm_last(cursor);
    return entry;
}

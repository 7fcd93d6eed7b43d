/* icpg_relfilenumber.c - which relation a file belongs to, on a revmap. */
#include "postgres.h"

#include "miscadmin.h"

#include "icpg_relfilenumber.h"

/* pg_class records the database's default tablespace as 0. */
static Oid catalog_tablespace(Oid tablespace)
{
    return tablespace == MyDatabaseTableSpace ? InvalidOid : tablespace;
}

static uint64 file_key(Oid tablespace, Oid filenumber)
{
    return (uint64)catalog_tablespace(tablespace) << 32 | filenumber;
}

icpg_relfilenumber_cache *icpg_relfilenumber_create(MemoryContext context)
{
    icpg_relfilenumber_cache *cache =
        MemoryContextAlloc(context, sizeof(*cache));
    ic_revmap_options options = {.allocator = icpg_allocator(context),
                                 .key_size = sizeof(uint64)};

    icpg_check(ic_revmap_create(&options, &cache->map),
               "create the relfilenumber cache");
    return cache;
}

void icpg_relfilenumber_invalidate(icpg_relfilenumber_cache *cache, Oid relid)
{
    if (OidIsValid(relid))
        ic_revmap_evict(cache->map, relid, NULL, NULL);
    else
        ic_revmap_clear(cache->map);
}

bool icpg_relfilenumber_find(const icpg_relfilenumber_cache *cache,
                             Oid tablespace, Oid filenumber, Oid *relid,
                             ic_revmap_ticket *ticket)
{
    uint64 key = file_key(tablespace, filenumber);
    const ic_revmap_entry *entry = ic_revmap_find(cache->map, &key);

    if (entry == NULL) {
        *ticket = ic_revmap_begin_fill(cache->map);
        return false;
    }
    /* A negative entry's value is 0, which is InvalidOid. */
    *relid = (Oid)ic_revmap_value(entry);
    return true;
}

void icpg_relfilenumber_store(icpg_relfilenumber_cache *cache, Oid tablespace,
                              Oid filenumber, Oid relid,
                              ic_revmap_ticket ticket)
{
    uint64 key = file_key(tablespace, filenumber);
    uint64 value = relid;
    ic_status status =
        ic_revmap_store(cache->map, ticket, &key,
                        OidIsValid(relid) ? &value : NULL, NULL, NULL);

    /* A nested fill may have stored the same answer first. */
    if (status != IC_STALE && status != IC_EXISTS)
        icpg_check(status, "add to the relfilenumber cache");
}

Oid icpg_relfilenumber_get(icpg_relfilenumber_cache *cache, Oid tablespace,
                           Oid filenumber, icpg_relfilenumber_lookup lookup)
{
    Oid relid;
    ic_revmap_ticket ticket;

    if (icpg_relfilenumber_find(cache, tablespace, filenumber, &relid, &ticket))
        return relid;

    /* No retry if invalidated: under debug_discard_caches it would not end. */
    relid = lookup(catalog_tablespace(tablespace), filenumber);
    icpg_relfilenumber_store(cache, tablespace, filenumber, relid, ticket);
    return relid;
}

/*
 * icpg_relfilenumber.h - which relation a file belongs to, cached on a revmap.
 *
 * It keeps the rules of the server's relfilenumber map, but an invalidation
 * costs only the entries that it removes, rather than a scan of all of them.
 *
 * `tablespace` may be 0 or MyDatabaseTableSpace for the database's default.
 * A cache lasts as long as its memory context.
 *
 * This cache owns its entries, whereas the site named relfilenumber indexes the
 * server's own table.
 */
#ifndef ICPG_RELFILENUMBER_H
#define ICPG_RELFILENUMBER_H

#include "icpg_base.h"

typedef struct icpg_relfilenumber_cache {
    ic_revmap *map;
} icpg_relfilenumber_cache;

/*
 * Search the catalogs, giving InvalidOid for no such file. The default
 * tablespace arrives as 0. It may throw, invalidate, and use the cache.
 */
typedef Oid (*icpg_relfilenumber_lookup)(Oid tablespace, Oid filenumber);

/* The caller must pass on every relcache callback from now on. */
extern ICPG_API icpg_relfilenumber_cache *
icpg_relfilenumber_create(MemoryContext context);

/*
 * For a relcache callback: forget `relid`, or everything for InvalidOid, and
 * every answer of "no such file". Never allocates or throws.
 */
extern ICPG_API void
icpg_relfilenumber_invalidate(icpg_relfilenumber_cache *cache, Oid relid);

/* The relation that owns a file, or InvalidOid; a miss asks `lookup`. */
extern ICPG_API Oid icpg_relfilenumber_get(icpg_relfilenumber_cache *cache,
                                           Oid tablespace, Oid filenumber,
                                           icpg_relfilenumber_lookup lookup);

/*
 * The two halves of get, for a caller whose lookup is not a function. A miss
 * gives a ticket; store ignores an answer that an invalidation has overtaken.
 */
extern ICPG_API bool
icpg_relfilenumber_find(const icpg_relfilenumber_cache *cache, Oid tablespace,
                        Oid filenumber, Oid *relid, ic_revmap_ticket *ticket);
extern ICPG_API void icpg_relfilenumber_store(icpg_relfilenumber_cache *cache,
                                              Oid tablespace, Oid filenumber,
                                              Oid relid,
                                              ic_revmap_ticket ticket);

#endif

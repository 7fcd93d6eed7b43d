/* relfilenumber.c - a relfilenumber cache that follows real invalidations. */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_tablespace.h"
#include "utils/fmgroids.h"
#include "utils/relmapper.h"

#include "icpg_relfilenumber.h"
#include "pg_invalcore.h"

#if PG_VERSION_NUM < 160000
#define RelationMapFilenumberToOid RelationMapFilenodeToOid
#endif

static icpg_relfilenumber_cache *cache;
static int64 catalog_searches;

static Oid search_pg_class(Oid tablespace, Oid filenumber)
{
    Relation pg_class = table_open(RelationRelationId, AccessShareLock);
    Oid owner = InvalidOid;
    ScanKeyData keys[2];
    SysScanDesc scan;
    HeapTuple row;

    ScanKeyInit(&keys[0], Anum_pg_class_reltablespace, BTEqualStrategyNumber,
                F_OIDEQ, ObjectIdGetDatum(tablespace));
    ScanKeyInit(&keys[1], Anum_pg_class_relfilenode, BTEqualStrategyNumber,
                F_OIDEQ, ObjectIdGetDatum(filenumber));
    scan = systable_beginscan(pg_class, ClassTblspcRelfilenodeIndexId, true,
                              NULL, lengthof(keys), keys);
    while (!OidIsValid(owner) && (row = systable_getnext(scan)) != NULL) {
        Form_pg_class relation = (Form_pg_class)GETSTRUCT(row);

        /* A temporary relation's number is unique only in its session. */
        if (relation->relpersistence != RELPERSISTENCE_TEMP)
            owner = relation->oid;
    }
    systable_endscan(scan);
    table_close(pg_class, AccessShareLock);
    return owner;
}

static Oid search_catalogs(Oid tablespace, Oid filenumber)
{
    bool shared = tablespace == GLOBALTABLESPACE_OID;
    Oid owner = shared ? InvalidOid : search_pg_class(tablespace, filenumber);

    catalog_searches++;
    /* pg_class shows no number for mapped catalogs, as all shared ones are. */
    return OidIsValid(owner) ? owner
                             : RelationMapFilenumberToOid(filenumber, shared);
}

static void on_relcache_invalidation(Datum arg, Oid relid)
{
    (void)arg;
    icpg_relfilenumber_invalidate(cache, relid);
}

static icpg_relfilenumber_cache *session_cache(void)
{
    static MemoryContext context;

    if (cache == NULL) {
        renew_context(&context, "relfilenumbers");
        cache = icpg_relfilenumber_create(context);
        CacheRegisterRelcacheCallback(on_relcache_invalidation, (Datum)0);
    }
    return cache;
}

PG_FUNCTION_INFO_V1(invalcore_filenode_relation);
Datum invalcore_filenode_relation(PG_FUNCTION_ARGS)
{
    Oid tablespace = PG_GETARG_OID(0);
    Oid filenumber = PG_GETARG_OID(1);
    Oid relid;

    /* Every relation without a file of its own has the number 0. */
    if (!OidIsValid(filenumber))
        PG_RETURN_NULL();
    relid = icpg_relfilenumber_get(session_cache(), tablespace, filenumber,
                                   search_catalogs);
    if (!OidIsValid(relid))
        PG_RETURN_NULL();
    PG_RETURN_OID(relid);
}

PG_FUNCTION_INFO_V1(invalcore_filenode_cache);
Datum invalcore_filenode_cache(PG_FUNCTION_ARGS)
{
    const ic_revmap *map = session_cache()->map;
    Datum row[] = {Int64GetDatum((int64)ic_revmap_count(map)),
                   Int64GetDatum(catalog_searches)};

    require_sound(ic_revmap_check(map));
    return single_row(fcinfo, row);
}

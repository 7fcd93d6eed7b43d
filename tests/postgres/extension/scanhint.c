/* scanhint.c - backends reading a table's blocks from where others are. */
#include "postgres.h"

#include "access/relation.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "pg_invalcore.h"

PG_FUNCTION_INFO_V1(invalcore_scan_blocks);
Datum invalcore_scan_blocks(PG_FUNCTION_ARGS)
{
    ic_scanhint *hints = shared_memory()->scanhint;
    Oid relid = PG_GETARG_OID(0);
    ic_scanhint_mode mode =
        PG_GETARG_BOOL(1) ? IC_SCANHINT_JOIN : IC_SCANHINT_OPT_OUT;
    uint64 wanted = unsigned_argument(fcinfo, 2);
    Relation relation = relation_open(relid, AccessShareLock);
    ic_scanhint_cursor cursor;
    uint64_t block;

    if (!RELKIND_HAS_STORAGE(relation->rd_rel->relkind) ||
        RELATION_IS_OTHER_TEMP(relation))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" has no blocks that this session can read",
                       RelationGetRelationName(relation)));

    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    ic_scanhint_begin(hints, (uint64)MyDatabaseId << 32 | relid,
                      RelationGetNumberOfBlocks(relation), mode, &cursor);
    for (; wanted > 0 && ic_scanhint_next(&cursor, &block); wanted--) {
        Datum row[] = {Int64GetDatum((int64)block)};

        CHECK_FOR_INTERRUPTS();
        ReleaseBuffer(ReadBuffer(relation, (BlockNumber)block));
        add_row(fcinfo, row);
    }
    relation_close(relation, AccessShareLock);
    require_sound(ic_scanhint_check(hints));
    return (Datum)0;
}

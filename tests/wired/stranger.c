/*
 * A module that knows nothing of invalcore, and does what extensions do to the
 * state that the sites index. All of it is right on a stock server, provided
 * that no other process uses the pool meanwhile.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/pg_class.h"
#include "commands/prepare.h"
#include "fmgr.h"
#include "nodes/plannodes.h"
#include "storage/buf_internals.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/syscache.h"

PG_MODULE_MAGIC;

static const BufferTag no_page = {.forkNum = InvalidForkNumber,
                                  .blockNum = InvalidBlockNumber};

#if PG_VERSION_NUM < 160000
#define rd_locator rd_node
#define rd_newRelfilelocatorSubid rd_newRelfilenodeSubid
#define rd_firstRelfilelocatorSubid rd_firstRelfilenodeSubid
#define RelationAssumeNewRelfilelocator RelationAssumeNewRelfilenode
#endif

static LWLock *partition_of(BufferTag *tag)
{
    return BufMappingPartitionLock(BufTableHashCode(tag));
}

static void map(BufferTag *tag, const BufferDesc *buffer)
{
    if (BufTableInsert(tag, BufTableHashCode(tag), buffer->buf_id) >= 0)
        elog(ERROR, "the page is in the pool already");
}

static void unmap(BufferTag *tag)
{
    BufTableDelete(tag, BufTableHashCode(tag));
}

static void set_tag(BufferDesc *buffer, const BufferTag *tag, uint64 flags)
{
    const uint64 all = BM_TAG_VALID | BM_VALID | BM_DIRTY;
    uint64 state = LockBufHdr(buffer);

    buffer->tag = *tag;
#if PG_VERSION_NUM >= 190000
    UnlockBufHdrExt(buffer, state, flags, all & ~flags, 0);
#else
    UnlockBufHdr(buffer, (uint32)((state & ~all) | flags));
#endif
}

/* Pin a table's first page. */
static BufferDesc *pin(Oid table)
{
    Relation relation = relation_open(table, AccessExclusiveLock);
    Buffer buffer = ReadBuffer(relation, 0);

    relation_close(relation, NoLock);
    return GetBufferDescriptor(buffer - 1);
}

/* Empty the buffer of a table's first page, which must be clean. */
PG_FUNCTION_INFO_V1(evict_page);
Datum evict_page(PG_FUNCTION_ARGS)
{
    BufferDesc *buffer = pin(PG_GETARG_OID(0));
    BufferTag tag = buffer->tag;

    LWLockAcquire(partition_of(&tag), LW_EXCLUSIVE);
    set_tag(buffer, &no_page, 0);
    unmap(&tag);
    LWLockRelease(partition_of(&tag));
    ReleaseBuffer(BufferDescriptorGetBuffer(buffer));
    PG_RETURN_VOID();
}

/*
 * Turn one table's clean first page into another's dirty one, by a step for
 * each letter: lock the Old or New partition, release the old (o), Insert the
 * new page, Delete the old, Back out, and Clear, set (T) or Restore the tag.
 */
PG_FUNCTION_INFO_V1(load_page);
Datum load_page(PG_FUNCTION_ARGS)
{
    BufferDesc *buffer = pin(PG_GETARG_OID(0));
    Relation target = relation_open(PG_GETARG_OID(1), AccessExclusiveLock);
    BufferTag old_tag = buffer->tag;
    BufferTag new_tag = old_tag;

    /* In every version, a tag begins with its locator. */
    memcpy(&new_tag, &target->rd_locator, sizeof(target->rd_locator));
    for (const char *step = PG_GETARG_CSTRING(2); *step != '\0'; step++) {
        LWLock *lock = partition_of(*step == 'N' ? &new_tag : &old_tag);

        if ((*step == 'O' || *step == 'N') && !LWLockHeldByMe(lock))
            LWLockAcquire(lock, LW_EXCLUSIVE);
        else if (*step == 'o')
            LWLockRelease(lock);
        else if (*step == 'I')
            map(&new_tag, buffer);
        else if (*step == 'D' || *step == 'B')
            unmap(*step == 'D' ? &old_tag : &new_tag);
        else if (*step == 'C')
            set_tag(buffer, &no_page, 0);
        else if (*step == 'R')
            set_tag(buffer, &old_tag, BM_TAG_VALID | BM_VALID);
        else if (*step == 'T')
            set_tag(buffer, &new_tag, BM_TAG_VALID | BM_VALID | BM_DIRTY);
    }
    LWLockReleaseAll();
    ReleaseBuffer(BufferDescriptorGetBuffer(buffer));
    relation_close(target, NoLock);
    PG_RETURN_VOID();
}

static CachedPlanSource *prepared(const char *name)
{
    return FetchPreparedStatement(name, true)->plansource;
}

/* To a statement's query or its generic plan; appended, or over the last. */
PG_FUNCTION_INFO_V1(add_dependency);
Datum add_dependency(PG_FUNCTION_ARGS)
{
    CachedPlanSource *source = prepared(PG_GETARG_CSTRING(0));
    bool to_plan = PG_GETARG_BOOL(2);
    List **relations =
        to_plan ? &linitial_node(PlannedStmt, source->gplan->stmt_list)
                       ->relationOids
                : &source->relationOids;
    MemoryContext caller = MemoryContextSwitchTo(
        to_plan ? source->gplan->context : source->query_context);

    if (PG_GETARG_BOOL(3))
        llast_oid(*relations) = PG_GETARG_OID(1);
    else
        *relations = lappend_oid(*relations, PG_GETARG_OID(1));
    MemoryContextSwitchTo(caller);
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(times_planned);
Datum times_planned(PG_FUNCTION_ARGS)
{
    PG_RETURN_INT32(prepared(PG_GETARG_CSTRING(0))->generation);
}

PG_FUNCTION_INFO_V1(is_valid);
Datum is_valid(PG_FUNCTION_ARGS)
{
    PG_RETURN_BOOL(CachedPlanIsValid(prepared(PG_GETARG_CSTRING(0))));
}

PG_FUNCTION_INFO_V1(is_simply_valid);
Datum is_simply_valid(PG_FUNCTION_ARGS)
{
    CachedPlanSource *source = prepared(PG_GETARG_CSTRING(0));

    PG_RETURN_BOOL(CachedPlanIsSimplyValid(source, source->gplan, NULL));
}

PG_FUNCTION_INFO_V1(copy_is_valid);
Datum copy_is_valid(PG_FUNCTION_ARGS)
{
    PG_RETURN_BOOL(CopyCachedPlan(prepared(PG_GETARG_CSTRING(0)))->is_valid);
}

static void set_file(Relation catalog, Oid table, Oid file)
{
    HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(table));

    ((Form_pg_class)GETSTRUCT(row))->relfilenode = file;
    CatalogTupleUpdate(catalog, &row->t_self, row);
}

/* Swap a table's file with that of one which this transaction made. */
PG_FUNCTION_INFO_V1(swap_storage);
Datum swap_storage(PG_FUNCTION_ARGS)
{
    Relation catalog = table_open(RelationRelationId, RowExclusiveLock);
    Relation kept = relation_open(PG_GETARG_OID(0), AccessExclusiveLock);
    Relation spare = relation_open(PG_GETARG_OID(1), AccessExclusiveLock);
    Oid old_file = kept->rd_rel->relfilenode;

    set_file(catalog, kept->rd_id, spare->rd_rel->relfilenode);
    set_file(catalog, spare->rd_id, old_file);
    spare->rd_createSubid = kept->rd_createSubid;
    spare->rd_newRelfilelocatorSubid = kept->rd_newRelfilelocatorSubid;
    spare->rd_firstRelfilelocatorSubid = kept->rd_firstRelfilelocatorSubid;
    RelationAssumeNewRelfilelocator(kept);
    relation_close(spare, NoLock);
    relation_close(kept, NoLock);
    table_close(catalog, RowExclusiveLock);
    CommandCounterIncrement();
    PG_RETURN_VOID();
}

/* How many subtransactions' ids a table's relcache entry holds. */
PG_FUNCTION_INFO_V1(subids_held);
Datum subids_held(PG_FUNCTION_ARGS)
{
    Relation relation = relation_open(PG_GETARG_OID(0), AccessShareLock);
    int held = (relation->rd_createSubid > TopSubTransactionId) +
               (relation->rd_newRelfilelocatorSubid > TopSubTransactionId) +
               (relation->rd_firstRelfilelocatorSubid > TopSubTransactionId);

    relation_close(relation, NoLock);
    PG_RETURN_INT32(held);
}

static Oid watched_table;
static int messages_heard;

static void listen_for_table(Datum arg, Oid relid)
{
    (void)arg;
    messages_heard += relid == watched_table;
}

/* Like some replication plugins, it pays no heed to relation 0. */
PG_FUNCTION_INFO_V1(messages_about);
Datum messages_about(PG_FUNCTION_ARGS)
{
    if (!OidIsValid(watched_table))
        CacheRegisterRelcacheCallback(listen_for_table, 0);
    watched_table = PG_GETARG_OID(0);
    PG_RETURN_INT32(messages_heard);
}

/* buffers.c - which live buffers a drop would empty. It empties none. */
#include "postgres.h"

#include "executor/executor.h"
#include "funcapi.h"
#include "utils/array.h"

#include "icpg_buffers.h"
#include "pg_invalcore.h"

/* The fields of invalcore.drop_target. */
enum {
    TABLESPACE_FIELD,
    DATABASE_FIELD,
    FILENUMBER_FIELD,
    FORK_FIELD,
    FIRST_BLOCK_FIELD,
    FIELD_COUNT
};

#define DATABASE_FIELDS (1 << DATABASE_FIELD)
#define RELATION_FIELDS \
    (DATABASE_FIELDS | 1 << TABLESPACE_FIELD | 1 << FILENUMBER_FIELD)
#define CUTOFF_FIELDS \
    (RELATION_FIELDS | 1 << FORK_FIELD | 1 << FIRST_BLOCK_FIELD)

/* Returns a bit for each field that is not NULL. */
static int read_fields(HeapTupleHeader target, Datum *fields)
{
    int present = 0;

    for (int i = 0; i < FIELD_COUNT; i++) {
        bool is_null;

        fields[i] = GetAttributeByNum(target, (AttrNumber)(i + 1), &is_null);
        present |= is_null ? 0 : 1 << i;
    }
    return present;
}

static ic_status add_target(ic_dropset *set, HeapTupleHeader target)
{
    Datum fields[FIELD_COUNT];
    int present = read_fields(target, fields);
    ic_relation relation = {
        .tablespace = DatumGetObjectId(fields[TABLESPACE_FIELD]),
        .database = DatumGetObjectId(fields[DATABASE_FIELD]),
        .number = DatumGetObjectId(fields[FILENUMBER_FIELD])};
    int32 fork;
    int64 first_block;

    if (present == DATABASE_FIELDS)
        return ic_dropset_add_database(set, relation.database);
    if (present == RELATION_FIELDS)
        return ic_dropset_add_relation(set, &relation);
    if (present != CUTOFF_FIELDS)
        return IC_INVALID;

    fork = DatumGetInt32(fields[FORK_FIELD]);
    first_block = DatumGetInt64(fields[FIRST_BLOCK_FIELD]);
    if (fork < 0 || fork > MAX_FORKNUM || first_block < 0 ||
        first_block > MaxBlockNumber)
        return IC_INVALID;
    return ic_dropset_add_cutoff(set, &relation, (uint32)fork,
                                 (uint32)first_block);
}

static ic_dropset *dropset_of(ArrayType *targets)
{
    ic_dropset_options options = {
        .capacity = ArrayGetNItems(ARR_NDIM(targets), ARR_DIMS(targets))};
    Size size = ic_dropset_size(&options);
    ArrayIterator iterator = array_create_iterator(targets, 0, NULL);
    ic_dropset *set;
    Datum target;
    bool is_null;

    icpg_check(ic_dropset_init(palloc(size), size, &options, &set),
               "create a dropset");
    while (array_iterate(iterator, &target, &is_null))
        icpg_check(is_null ? IC_INVALID
                           : add_target(set, DatumGetHeapTupleHeader(target)),
                   "add a drop target");
    require_sound(ic_dropset_check(set));
    return set;
}

/* A stock server reports no tags, so the index is as of this moment only. */
static const ic_residency *snapshot_of_pool(void)
{
    ic_residency_options options = {.buffers = (size_t)NBuffers};
    Size size = ic_residency_size(&options);
    void *storage = palloc_extended(size, MCXT_ALLOC_HUGE);
    ic_residency *index = palloc(sizeof(*index));

    icpg_check(ic_residency_init(storage, size, &options, index),
               "create a residency index");
    for (int id = 0; id < NBuffers; id++) {
        BufferDesc *buffer = GetBufferDescriptor(id);
        uint32 state = LockBufHdr(buffer);

        icpg_buffer_report(index, buffer);
        UnlockBufHdr(buffer, state);
    }
    return index;
}

PG_FUNCTION_INFO_V1(invalcore_buffers_to_drop);
Datum invalcore_buffers_to_drop(PG_FUNCTION_ARGS)
{
    ic_dropset *set = dropset_of(PG_GETARG_ARRAYTYPE_P(0));
    bool indexed = PG_GETARG_BOOL(1);
    icpg_buffer_scan scan;
    int id;

    InitMaterializedSRF(fcinfo, 0);
    icpg_buffer_scan_begin(&scan, set, indexed ? snapshot_of_pool() : NULL);
    while (icpg_buffer_scan_next(&scan, &id)) {
        BufferDesc *buffer = GetBufferDescriptor(id);
        uint32 state = LockBufHdr(buffer);
        /* An empty buffer's tag reads as database 0, the shared catalogs. */
        bool matches =
            (state & BM_TAG_VALID) != 0 && icpg_buffer_matches(set, buffer);

        UnlockBufHdr(buffer, state);
        if (matches) {
            Datum row[] = {Int32GetDatum(BufferDescriptorGetBuffer(buffer)),
                           Int64GetDatum((int64)scan.cursor.visited)};

            add_row(fcinfo, row);
        }
    }
    return (Datum)0;
}

/* pg_invalcore.c - the module's entry point, and helpers for SQL functions. */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "pg_invalcore.h"

#define MOST_COLUMNS 8

PG_MODULE_MAGIC;

#if PG_VERSION_NUM < 160000
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the server chose the name. */
extern PGDLLEXPORT void _PG_init(void);
#endif

void _PG_init(void)
{
    if (process_shared_preload_libraries_in_progress)
        shared_memory_install_hooks();
}

void renew_context(MemoryContext *context, const char *name)
{
    if (*context == NULL) {
        *context = AllocSetContextCreate(TopMemoryContext, "invalcore",
                                         ALLOCSET_DEFAULT_SIZES);
        MemoryContextSetIdentifier(*context, name);
    }
    MemoryContextReset(*context);
}

void require_sound(const char *fault)
{
    if (fault != NULL)
        elog(ERROR, "an invalcore structure is damaged: %s", fault);
}

uint64 unsigned_argument(FunctionCallInfo fcinfo, int index)
{
    int64 value = PG_GETARG_INT64(index);

    if (value < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("argument %d must not be negative", index + 1));
    return (uint64)value;
}

int name_index(const char *name, const char *const *names, int count,
               const char *what)
{
    for (int i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0)
            return i;
    }
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("unknown %s \"%s\"", what, name));
}

Datum single_row(FunctionCallInfo fcinfo, Datum *values)
{
    bool nulls[MOST_COLUMNS] = {false};
    TupleDesc columns;

    if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE)
        elog(ERROR, "the function is not declared to return a row");
    Assert(columns->natts <= MOST_COLUMNS);
    return HeapTupleGetDatum(
        heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

void add_row(FunctionCallInfo fcinfo, Datum *values)
{
    ReturnSetInfo *rows = (ReturnSetInfo *)fcinfo->resultinfo;
    bool nulls[MOST_COLUMNS] = {false};

    Assert(rows->setDesc->natts <= MOST_COLUMNS);
    tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
}

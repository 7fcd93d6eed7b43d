/* icpg_base.c - invalcore's allocator and statuses in PostgreSQL's terms. */
#include "postgres.h"

#include "icpg_base.h"

static void *allocate_in_context(void *context, size_t size)
{
    return MemoryContextAllocHuge(context, size);
}

static void release_to_context(void *context, void *block, size_t size)
{
    (void)context;
    (void)size;
    pfree(block);
}

ic_allocator icpg_allocator(MemoryContext context)
{
    ic_allocator allocator = {.allocate = allocate_in_context,
                              .release = release_to_context,
                              .context = context};

    return allocator;
}

static int sqlstate_of(ic_status status)
{
    switch (status) {
    case IC_NO_MEMORY:
        return ERRCODE_OUT_OF_MEMORY;
    case IC_INVALID:
        return ERRCODE_INVALID_PARAMETER_VALUE;
    case IC_TOO_LARGE:
    case IC_FULL:
        return ERRCODE_PROGRAM_LIMIT_EXCEEDED;
    case IC_EXISTS:
        return ERRCODE_DUPLICATE_OBJECT;
    case IC_NOT_FOUND:
        return ERRCODE_UNDEFINED_OBJECT;
    case IC_STALE:
        return ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE;
    case IC_UNDERFLOW:
    case IC_OVERFLOW:
        return ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE;
    case IC_UNSUPPORTED:
        return ERRCODE_FEATURE_NOT_SUPPORTED;
    default:
        return ERRCODE_INTERNAL_ERROR;
    }
}

void icpg_check(ic_status status, const char *action)
{
    if (status != IC_OK)
        ereport(ERROR, errcode(sqlstate_of(status)),
                errmsg("could not %s: %s", action, ic_status_text(status)));
}

/* icpg_base.c - invalcore's allocator and statuses in PostgreSQL's terms. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "icpg_base.h"

/*
 * The library needs blocks aligned to 8. Where palloc gives less, as on 32-bit
 * x86, a block starts up to 8 bytes into its chunk, after a byte that says how
 * far.
 */
#define PADDING (MAXIMUM_ALIGNOF < 8 ? 8 : 0)

#ifdef USE_ASSERT_CHECKING
int icpg_fail_every;
int icpg_allocations_since_failure;
bool icpg_always_verify = true;
#endif

static void *allocate(MemoryContext context, size_t size, int flags)
{
    unsigned char *chunk = MemoryContextAllocExtended(context, size + PADDING,
                                                      MCXT_ALLOC_HUGE | flags);

    if (PADDING > 0 && chunk != NULL) {
        unsigned char skipped = 8 - (uintptr_t)chunk % 8;

        chunk += skipped;
        chunk[-1] = skipped;
    }
    return chunk;
}

void *icpg_try_alloc(MemoryContext context, size_t size)
{
    if (CritSectionCount > 0 || size > MaxAllocHugeSize - PADDING)
        return NULL;
#ifdef USE_ASSERT_CHECKING
    if (icpg_fail_every > 0 &&
        ++icpg_allocations_since_failure >= icpg_fail_every) {
        icpg_allocations_since_failure = 0;
        return NULL;
    }
#endif
    return allocate(context, size, MCXT_ALLOC_NO_OOM);
}

void icpg_free(void *block)
{
    unsigned char *start = block;

    if (start != NULL)
        pfree(PADDING > 0 ? start - start[-1] : start);
}

void *icpg_try_grow(MemoryContext context, void *array, size_t *room,
                    size_t element_size)
{
    size_t wanted = Max(2 * *room, 16);
    void *grown = icpg_try_alloc(context, wanted * element_size);

    if (grown == NULL)
        return NULL;
    if (array != NULL)
        memcpy(grown, array, *room * element_size);
    icpg_free(array);
    *room = wanted;
    return grown;
}

static void *allocate_or_throw(void *context, size_t size)
{
    /* Adding the padding must not wrap; the server refuses this size too. */
    return allocate(context, Min(size, SIZE_MAX - PADDING), 0);
}

static void *allocate_or_fail(void *context, size_t size)
{
    return icpg_try_alloc(context, size);
}

static void release(void *context, void *block, size_t size)
{
    (void)context;
    (void)size;
    icpg_free(block);
}

ic_allocator icpg_allocator(MemoryContext context)
{
    return (ic_allocator){
        .allocate = allocate_or_throw, .release = release, .context = context};
}

ic_allocator icpg_try_allocator(MemoryContext context)
{
    return (ic_allocator){
        .allocate = allocate_or_fail, .release = release, .context = context};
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

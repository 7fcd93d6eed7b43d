/* allocator.h - calling an ic_allocator, with sizes checked for overflow. */
#ifndef INVALCORE_SRC_ALLOCATOR_H
#define INVALCORE_SRC_ALLOCATOR_H

#include "invalcore/base.h"

/* Turn a zeroed allocator into libc's; false if it has only a release. */
IC_INTERNAL bool ic_internal_resolve_allocator(ic_allocator *allocator);

/* NULL on failure. A size beyond size_t fails without asking. */
static inline void *ic_allocate(const ic_allocator *allocator, size_t count,
                                size_t item_size)
{
    if (count > SIZE_MAX / item_size)
        return NULL;
    return allocator->allocate(allocator->context, count * item_size);
}

/* Give back what ic_allocate returned for the same counts; NULL is ignored. */
static inline void ic_release(const ic_allocator *allocator, void *block,
                              size_t count, size_t item_size)
{
    if (block != NULL && allocator->release != NULL)
        allocator->release(allocator->context, block, count * item_size);
}

#endif

/* base.c - statuses, the version and the default allocator. */
#include "invalcore/base.h"

#include <stdlib.h>

#include "allocator.h"

#define IC_SPELL(token) #token
#define IC_SPELL_VERSION(major, minor, patch) \
    IC_SPELL(major) "." IC_SPELL(minor) "." IC_SPELL(patch)

const char *ic_status_text(ic_status status)
{
    switch (status) {
    case IC_OK:
        return "success";
    case IC_NO_MEMORY:
        return "out of memory";
    case IC_INVALID:
        return "invalid argument";
    case IC_TOO_LARGE:
        return "beyond the supported maximum";
    case IC_FULL:
        return "storage is full";
    case IC_EXISTS:
        return "already present";
    case IC_NOT_FOUND:
        return "not found";
    case IC_STALE:
        return "no longer current";
    case IC_UNDERFLOW:
        return "result would be below zero";
    case IC_OVERFLOW:
        return "result would overflow";
    case IC_UNSUPPORTED:
        return "not supported here";
    }
    return "unknown status";
}

const char *ic_version(void)
{
    return IC_SPELL_VERSION(IC_VERSION_MAJOR, IC_VERSION_MINOR,
                            IC_VERSION_PATCH);
}

static void *ic_libc_allocate(void *context, size_t size)
{
    (void)context;
    return malloc(size);
}

static void ic_libc_release(void *context, void *block, size_t size)
{
    (void)context;
    (void)size;
    free(block);
}

bool ic_internal_resolve_allocator(ic_allocator *allocator)
{
    if (allocator->allocate != NULL)
        return true;
    if (allocator->release != NULL)
        return false;
    allocator->allocate = ic_libc_allocate;
    allocator->release = ic_libc_release;
    return true;
}

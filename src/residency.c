/* residency.c - the shared index, a process's view of it, and its upkeep. */
#include "residency_internal.h"

#include <string.h>

#include "atomics.h"

/* 0 if there can be no such index. */
static size_t ic_residency_bytes(size_t buffers)
{
    size_t most = (SIZE_MAX - sizeof(ic_residency_header)) / sizeof(uint16_t);

    if (most > IC_RESIDENCY_MAX_BUFFERS)
        most = IC_RESIDENCY_MAX_BUFFERS;
    if (buffers == 0 || buffers > most)
        return 0;
    return sizeof(ic_residency_header) + buffers * sizeof(uint16_t);
}

static bool ic_residency_fits(const void *storage, size_t size, size_t needed)
{
    return storage != NULL && (uintptr_t)storage % 8 == 0 && needed != 0 &&
           size >= needed;
}

static bool ic_residency_has_path(const ic_residency *view,
                                  ic_residency_path path)
{
    return path == IC_RESIDENCY_PORTABLE || path == view->internal_best_path ||
           (path == IC_RESIDENCY_SSE2 &&
            view->internal_best_path == IC_RESIDENCY_AVX2);
}

size_t ic_residency_size(const ic_residency_options *options)
{
    return options != NULL ? ic_residency_bytes(options->buffers) : 0;
}

ic_status ic_residency_init(void *storage, size_t size,
                            const ic_residency_options *options,
                            ic_residency *result)
{
    size_t needed = ic_residency_size(options);
    ic_residency_header *header;

    if (options == NULL || options->buffers == 0)
        return IC_INVALID;
    if (needed == 0)
        return IC_TOO_LARGE;
    if (!ic_residency_fits(storage, size, needed))
        return IC_INVALID;

    /* The magic goes in last, so that a half-made index cannot be attached. */
    memset(storage, 0, needed);
    header = storage;
    header->buffers = (uint32_t)options->buffers;
    header->seed = options->seed;
    ic_fence_release();
    header->magic = IC_RESIDENCY_MAGIC;
    return ic_residency_attach(storage, size, result);
}

ic_status ic_residency_attach(void *storage, size_t size, ic_residency *result)
{
    ic_residency_header *header;

    if (!ic_residency_fits(storage, size, sizeof(ic_residency_header)))
        return IC_INVALID;
    header = storage;
    if (header->magic != IC_RESIDENCY_MAGIC ||
        !ic_residency_fits(storage, size, ic_residency_bytes(header->buffers)))
        return IC_INVALID;

    result->internal_cells = (uint16_t *)(header + 1);
    result->internal_buffers = header->buffers;
    result->internal_seed = header->seed;
    result->internal_best_path = ic_internal_residency_best_path();
    result->internal_path = result->internal_best_path;
    return IC_OK;
}

ic_status ic_residency_set_path(ic_residency *view, ic_residency_path path)
{
    if ((unsigned)path > IC_RESIDENCY_NEON)
        return IC_INVALID;
    if (path == IC_RESIDENCY_BEST)
        path = view->internal_best_path;
    if (!ic_residency_has_path(view, path))
        return IC_UNSUPPORTED;
    view->internal_path = path;
    return IC_OK;
}

ic_status ic_residency_report(const ic_residency *view, size_t buffer,
                              const ic_relation *relation)
{
    if (IC_UNLIKELY(buffer >= view->internal_buffers))
        return IC_INVALID;
    ic_store_relaxed16(&view->internal_cells[buffer],
                       ic_residency_fingerprint(view->internal_seed, relation));
    return IC_OK;
}

ic_status ic_residency_report_empty(const ic_residency *view, size_t buffer)
{
    if (IC_UNLIKELY(buffer >= view->internal_buffers))
        return IC_INVALID;
    ic_store_relaxed16(&view->internal_cells[buffer], IC_RESIDENCY_EMPTY);
    return IC_OK;
}

bool ic_residency_may_hold(const ic_residency *view, size_t buffer,
                           const ic_relation *relation)
{
    return buffer < view->internal_buffers &&
           ic_load_relaxed16(&view->internal_cells[buffer]) ==
               ic_residency_fingerprint(view->internal_seed, relation);
}

ic_residency_stats ic_residency_get_stats(const ic_residency *view)
{
    ic_residency_stats stats;

    stats.bytes = ic_residency_bytes(view->internal_buffers);
    stats.buffers = view->internal_buffers;
    stats.path = view->internal_path;
    return stats;
}

const char *ic_residency_check(const ic_residency *view)
{
    const ic_residency_header *header;

    if (view->internal_cells == NULL)
        return "the view is not attached";
    header = (const ic_residency_header *)(void *)view->internal_cells - 1;
    if (header->magic != IC_RESIDENCY_MAGIC)
        return "the storage holds no index";
    if (header->buffers != view->internal_buffers)
        return "the view and the index differ in size";
    if (header->seed != view->internal_seed)
        return "the view and the index differ in seed";
    if (!ic_residency_has_path(view, view->internal_path))
        return "the view's path is not supported";
    return NULL;
}

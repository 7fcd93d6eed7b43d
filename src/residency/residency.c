/*
 * residency.c - a fingerprint filter over a buffer pool.
 *
 * Layout.  After the header comes a 16-bit cell for each buffer: a hash of its
 * relation, the fingerprint, or 0 if it is empty.  A cache line holds 32 cells
 * where it would hold one descriptor.  The optional summary follows the cells.
 *
 * A drop passes through these files in turn:
 *
 *   residency_scan.c     turns the dropset into keys: the fingerprints sought
 *   residency_summary.c  rules out most regions of the pool, if there is one
 *   residency_search.c   finds the cells that hold a key: the candidates
 *   dropset_scan.c       matches the candidates' descriptors exactly
 *
 * Invariant.  Whenever the lock of rule 1 is free, a buffer's cell agrees with
 * its page, if it has one.  A cell has one writer at a time, the holder of that
 * lock, so a report needs no read-modify-write, and one that dies spoils no
 * other buffer.
 *
 * Why no page is missed.  By rule 2 of the header, a scan sees the last report
 * for each page of the set, or a later one.  By rule 1, a later one means that
 * the page has left that buffer.  A vector load is not atomic, but can only be
 * wrong about buffers being retagged at that moment, and rule 3 rejects those.
 * Only the functions named read_unlocked are exempt from ThreadSanitizer.
 *
 * Alternatives.  A list of buffers for each relation would make a drop
 * O(pages), but every replacement would have to lock two shared lists, and a
 * death could leave one half linked.
 */
#include "residency_internal.h"

#include <string.h>

static size_t ic_residency_summary_words(size_t buffers)
{
    return (1 + IC_RESIDENCY_SLICES) * ic_residency_strips(buffers);
}

/* It lies after the cells and as many suffixes. */
static uint64_t ic_residency_summary_offset(uint64_t buffers)
{
    return sizeof(ic_residency_header) +
           (2 * buffers * sizeof(uint16_t) + 7) / 8 * 8;
}

/* 0 if there can be no such index. */
static size_t ic_residency_bytes(size_t buffers, bool summary)
{
    uint64_t bytes =
        sizeof(ic_residency_header) + (uint64_t)buffers * sizeof(uint16_t);

    if (buffers == 0 || buffers > IC_RESIDENCY_MAX_BUFFERS)
        return 0;
    if (summary)
        bytes =
            ic_residency_summary_offset(buffers) +
            sizeof(ic_residency_summary) +
            (uint64_t)ic_residency_summary_words(buffers) * sizeof(ic_atomic64);
    return (size_t)bytes == bytes ? (size_t)bytes : 0;
}

static void *ic_residency_summary_in(void *storage, size_t buffers)
{
    return (char *)storage + (size_t)ic_residency_summary_offset(buffers);
}

/* Only the summary needs 64-bit atomics. */
static ic_status ic_residency_storage_status(const void *storage, size_t size,
                                             size_t needed, bool summary)
{
    if (summary)
        return ic_shared_storage_status(storage, size, needed);
    return ic_shared_fits(storage, size, needed) ? IC_OK : IC_INVALID;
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
    return options != NULL
               ? ic_residency_bytes(options->buffers, options->summary)
               : 0;
}

static void ic_residency_init_summary(ic_residency_summary *summary,
                                      size_t buffers)
{
    size_t words = ic_residency_summary_words(buffers);

    ic_init64(&summary->hand, 0);
    for (size_t i = 0; i < words; i++)
        ic_init64(&summary->rows[i], 0);
}

ic_status ic_residency_init(void *storage, size_t size,
                            const ic_residency_options *options,
                            ic_residency *result)
{
    size_t needed = ic_residency_size(options);
    ic_residency_header *header;
    ic_status status;

    if (options == NULL || options->buffers == 0)
        return IC_INVALID;
    if (needed == 0)
        return IC_TOO_LARGE;
    status =
        ic_residency_storage_status(storage, size, needed, options->summary);
    if (status != IC_OK)
        return status;

    header = storage;
    ic_shared_withdraw(&header->shared);
    header->seed = ic_choose_seed(options->seed, header);
    memset(header + 1, 0, needed - sizeof *header);
    if (options->summary)
        ic_residency_init_summary(
            ic_residency_summary_in(storage, options->buffers),
            options->buffers);
    ic_shared_publish(&header->shared, ic_residency_magic(options->summary),
                      options->buffers);
    return ic_residency_attach(storage, size, result);
}

ic_status ic_residency_attach(void *storage, size_t size, ic_residency *result)
{
    ic_residency_header *header;
    ic_status status;
    size_t needed;
    bool summary;

    if (!ic_shared_fits(storage, size, sizeof(ic_residency_header)))
        return IC_INVALID;
    header = storage;
    summary = header->shared.magic == IC_RESIDENCY_SUMMARY_MAGIC;
    needed = ic_residency_bytes(header->shared.capacity, summary);
    if (header->shared.magic != ic_residency_magic(summary) || needed == 0)
        return IC_INVALID;
    status = ic_residency_storage_status(storage, size, needed, summary);
    if (status != IC_OK)
        return status;

    result->internal_summary =
        summary ? ic_residency_summary_in(storage, header->shared.capacity)
                : NULL;
    result->internal_cells = (uint16_t *)(header + 1);
    result->internal_buffers = header->shared.capacity;
    result->internal_seed = 0;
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
    if (view->internal_summary != NULL)
        ic_internal_residency_summarise(view, buffer, relation);
    else
        ic_residency_update(
            &view->internal_cells[buffer],
            ic_residency_fingerprint(ic_residency_seed(view), relation));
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
               ic_residency_fingerprint(ic_residency_seed(view), relation) &&
           (view->internal_summary == NULL ||
            ic_internal_residency_shows(view, buffer, relation));
}

ic_residency_stats ic_residency_get_stats(const ic_residency *view)
{
    size_t buffers = view->internal_buffers;

    return (ic_residency_stats){
        ic_residency_bytes(buffers, view->internal_summary != NULL), buffers,
        view->internal_path};
}

const char *ic_residency_check(const ic_residency *view)
{
    const ic_residency_summary *summary = view->internal_summary;
    const ic_residency_header *header;

    if (view->internal_cells == NULL)
        return "the view is not attached";
    header = ic_residency_header_of(view);
    if (header->shared.magic != ic_residency_magic(summary != NULL))
        return "the storage holds no index";
    if (header->shared.capacity != view->internal_buffers)
        return "the view and the index differ in size";
    if (!ic_residency_has_path(view, view->internal_path))
        return "the view's path is not supported";
    if (summary != NULL && ic_load64(&summary->hand) >= view->internal_buffers)
        return "the tidier's hand is outside the pool";
    return NULL;
}

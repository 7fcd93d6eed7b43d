/**
 * @file
 * A compact side index of which relation each buffer holds.
 *
 * However fast a scan of the descriptors is, it loads a cache line for each
 * buffer. This index keeps a 16-bit fingerprint of each buffer's relation, 32
 * to a line, and searches them with vector instructions. It answers a dropset
 * with the same buffers as ic_dropset_scan(), having read only the descriptors
 * whose fingerprints agree.
 *
 * It costs two bytes a buffer, and one store wherever a tag changes. If you
 * cannot hook every such place, use the plain scan: an unreported page is a
 * missed page.
 *
 * The index lives in the caller's shared memory and holds no pointers, so each
 * process may map it anywhere. It takes no locks and never allocates.
 *
 * **Memory ordering.** A report is one relaxed atomic store, and the index
 * orders nothing by itself. The caller's locks do, under three rules:
 *
 * 1. Report each change of a tag before releasing that buffer's own lock. No
 *    other lock is needed. Scans take a report for the change itself, so if
 *    you report first and then back out, report the old tag again.
 * 2. Before a scan, stop pages of the set from being loaded, by means that
 *    make each earlier load happen before the scan, such as an exclusive lock
 *    on the relation.
 * 3. Lock each buffer found, and call ic_dropset_matches() before emptying it.
 *
 * A buffer that holds a page of the set throughout the scan is then always
 * found. A process that dies between changing a tag and reporting it leaves
 * only that buffer in doubt, and one more report repairs it.
 */
#ifndef INVALCORE_RESIDENCY_H
#define INVALCORE_RESIDENCY_H

#include "invalcore/base.h"
#include "invalcore/dropset.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The most buffers that an index can cover. */
#define IC_RESIDENCY_MAX_BUFFERS IC_DROPSET_MAX_BUFFERS

/** The instructions that a view searches with. All give the same answers. */
typedef enum ic_residency_path {
    IC_RESIDENCY_BEST = 0,     /**< The fastest that this processor has. */
    IC_RESIDENCY_PORTABLE = 1, /**< Plain C; always available. */
    IC_RESIDENCY_SSE2 = 2,     /**< x86. */
    IC_RESIDENCY_AVX2 = 3,     /**< x86. */
    IC_RESIDENCY_NEON = 4      /**< 64-bit ARM. */
} ic_residency_path;

/**
 * One process's view of an index: a small private value that needs no
 * destructor. It may be copied, inherited by fork and shared by threads.
 */
typedef struct ic_residency {
    /** @cond INTERNAL */
    uint16_t *internal_cells;
    size_t internal_buffers;
    uint64_t internal_seed;
    ic_residency_path internal_path;
    ic_residency_path internal_best_path;
    /** @endcond */
} ic_residency;

/**
 * A dropset translated for one index, so that resuming a scan costs nothing.
 * About 9 kB, meant for the stack; it needs no zeroing and no destructor.
 */
typedef struct ic_residency_query {
    /** @cond INTERNAL */
    ic_residency internal_view;
    const ic_dropset *internal_set;
    uint64_t internal_set_digest;
    size_t internal_key_count; /* 0 for the plain scan */
    uint16_t internal_keys[128];
    uint8_t internal_nibbles[16][4][16];
    uint64_t internal_bitmap[1024];
    /** @endcond */
} ic_residency_query;

/** How to lay out an index. */
typedef struct ic_residency_options {
    size_t buffers; /**< The size of the pool; required. */
    uint64_t seed;  /**< Varies the fingerprints. */
} ic_residency_options;

/** Facts about an index and a view of it. */
typedef struct ic_residency_stats {
    size_t bytes;           /**< Shared storage in use. */
    size_t buffers;         /**< The size of the pool. */
    ic_residency_path path; /**< The path in use; never IC_RESIDENCY_BEST. */
} ic_residency_stats;

/**
 * The bytes that an index needs: two a buffer and a small header. 0 if the
 * options are missing or impossible. O(1), never allocates, invalidates
 * nothing.
 */
IC_API size_t ic_residency_size(const ic_residency_options *options);

/**
 * Make an index of empty buffers in `storage`, and a view of it. Do this once,
 * before others attach. O(buffers), never allocates; invalidates views of any
 * index that was there.
 *
 * @return IC_OK; IC_TOO_LARGE above IC_RESIDENCY_MAX_BUFFERS or the address
 * space; IC_INVALID without buffers, or if `storage` is NULL, not aligned to 8
 * or smaller than ic_residency_size().
 */
IC_API IC_NODISCARD ic_status
ic_residency_init(void *storage, size_t size,
                  const ic_residency_options *options, ic_residency *result);

/**
 * Make a view of the index in `storage`, wherever this process has mapped it.
 * It asks the processor what it supports, which can take microseconds, so keep
 * the view. O(1), never allocates, invalidates nothing.
 *
 * @return IC_OK, or IC_INVALID if `storage` does not hold a whole index.
 */
IC_API IC_NODISCARD ic_status ic_residency_attach(void *storage, size_t size,
                                                  ic_residency *result);

/**
 * Make this view's later queries use `path`. O(1), never allocates,
 * invalidates nothing.
 *
 * @return IC_OK; IC_UNSUPPORTED if the build or the processor lacks it;
 * IC_INVALID if it is no path.
 */
IC_API IC_NODISCARD ic_status ic_residency_set_path(ic_residency *view,
                                                    ic_residency_path path);

/**
 * Note that `buffer` now holds a page of `relation`, whatever it held before.
 * Hold the buffer's lock. O(1), never allocates, invalidates nothing.
 *
 * @return IC_OK, or IC_INVALID if there is no such buffer.
 */
IC_API ic_status ic_residency_report(const ic_residency *view, size_t buffer,
                                     const ic_relation *relation);

/**
 * Note that `buffer` now holds nothing. Hold the buffer's lock. O(1), never
 * allocates, invalidates nothing.
 *
 * @return IC_OK, or IC_INVALID if there is no such buffer.
 */
IC_API ic_status ic_residency_report_empty(const ic_residency *view,
                                           size_t buffer);

/**
 * Whether the index allows that `buffer` holds a page of `relation`. False for
 * a buffer's actual relation, under its lock, means that a report was missed.
 * O(1), never allocates, invalidates nothing.
 */
IC_API bool ic_residency_may_hold(const ic_residency *view, size_t buffer,
                                  const ic_relation *relation);

/**
 * Translate a finished `set` for ic_residency_scan(), and choose a method by
 * its size. A whole database, or so many relations that the index would not
 * help, gets the plain scan. The set must outlive the query.
 *
 * O(entries), never allocates; invalidates what `result` held.
 */
IC_API void ic_residency_prepare(const ic_residency *view,
                                 const ic_dropset *set,
                                 ic_residency_query *result);

/**
 * Find the next matching buffers of `pool`, the one that the index covers.
 * Arguments and results are those of ic_dropset_scan(), except that a buffer
 * reported empty may be left out whatever its tag says.
 *
 * O(buffers passed), with a small constant. Never allocates, invalidates
 * nothing.
 *
 * @return As ic_dropset_scan(); also IC_INVALID if the pool and the index
 * differ in size, and IC_STALE if the set has gained or lost entries since
 * ic_residency_prepare().
 */
IC_API IC_NODISCARD ic_status ic_residency_scan(const ic_residency_query *query,
                                                const ic_buffer_pool *pool,
                                                ic_buffer_cursor *cursor,
                                                uint32_t *ids, size_t capacity,
                                                size_t *found);

/** Describe the index. O(1), never allocates, invalidates nothing. */
IC_API ic_residency_stats ic_residency_get_stats(const ic_residency *view);

/**
 * Audit the view against the shared header, and name the first fault or return
 * NULL. To audit the fingerprints, use ic_residency_may_hold(). O(1), never
 * allocates, invalidates nothing.
 */
IC_API const char *ic_residency_check(const ic_residency *view);

#ifdef __cplusplus
}
#endif

#endif

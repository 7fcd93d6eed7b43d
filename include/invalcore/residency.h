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
 * For a large pool, ask for the **summary**. It lets a scan pass over most
 * fingerprints unread, and costs 2.75 more bytes a buffer, a fence in each
 * report, and calls to ic_residency_tidy().
 *
 * The index lives in the caller's shared memory and holds no pointers, so each
 * process may map it anywhere. No call allocates, takes a lock or waits, and
 * unless it says otherwise each takes constant time and invalidates nothing.
 *
 * **Memory ordering.** The index does not order reports and scans by itself.
 * The caller's locks do, under three rules:
 *
 * 1. Report each new tag before releasing that buffer's own lock, or whatever
 *    else makes you its one writer. Scans take a report for the change itself,
 *    so make it once the old page has left for good.
 * 2. Before a scan, stop pages of the set from being loaded, by means that
 *    make each earlier load happen before the scan, such as an exclusive lock
 *    on the relation.
 * 3. Lock each buffer found, and call ic_dropset_matches() before emptying it.
 *
 * A buffer that holds a page of the set throughout the scan is then always
 * found. A process that dies between changing a tag and the end of its report
 * leaves only that buffer in doubt, and one more report repairs it.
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

/**
 * The instructions that a view searches with. All give the same answers. The
 * vector paths need gcc or clang, but no `-m` flag. NEON needs a little-endian
 * processor, and with gcc on Windows the best path is SSE2.
 */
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
    void *internal_summary; /* or NULL */
    size_t internal_buffers;
    uint64_t internal_seed; /* in a query: the one that it was prepared with */
    ic_residency_path internal_path;
    ic_residency_path internal_best_path;
    /** @endcond */
} ic_residency;

/**
 * A dropset translated for one index, so that resuming a scan costs nothing.
 * About 10 kB, meant for the stack; it needs no zeroing and no destructor.
 */
typedef struct ic_residency_query {
    /** @cond INTERNAL */
    ic_residency internal_view;
    const ic_dropset *internal_set;
    uint64_t internal_set_digest;
    size_t internal_key_count;       /* 0 for the plain scan */
    size_t internal_signature_count; /* 0 if the summary is not asked */
    uint32_t internal_signatures[128];
    uint16_t internal_keys[12];
    uint8_t internal_nibbles[16][4][16];
    uint64_t internal_bitmap[1024];
    /** @endcond */
} ic_residency_query;

/** How to lay out an index. */
typedef struct ic_residency_options {
    size_t buffers; /**< The size of the pool; required. */
    uint64_t seed;  /**< For the fingerprints; 0 takes a secret one. */
    bool summary;   /**< Keep a summary of the fingerprints. */
} ic_residency_options;

/** Facts about an index and a view of it. */
typedef struct ic_residency_stats {
    size_t bytes;           /**< Shared storage in use. */
    size_t buffers;         /**< The size of the pool. */
    ic_residency_path path; /**< The path in use; never IC_RESIDENCY_BEST. */
} ic_residency_stats;

/**
 * The bytes that an index needs, or 0 if the options are missing or impossible.
 * That is two a buffer and a small header; a summary adds two more, and 12 kB
 * for each 16,384 buffers or part of that.
 */
IC_API size_t ic_residency_size(const ic_residency_options *options);

/**
 * Make an index of empty buffers in `storage`, and a view of it. No other call
 * may be using the storage. O(buffers). Views of an index that was there carry
 * over if `buffers` and `summary` are the same, and are otherwise invalidated.
 *
 * @return IC_OK; IC_TOO_LARGE above IC_RESIDENCY_MAX_BUFFERS or the address
 * space; IC_INVALID without buffers, or if `storage` is NULL, not aligned to 8
 * or smaller than ic_residency_size(); IC_UNSUPPORTED for a summary in a build
 * without atomics.
 */
IC_API IC_NODISCARD ic_status
ic_residency_init(void *storage, size_t size,
                  const ic_residency_options *options, ic_residency *result);

/**
 * Make a view of the index in `storage`, wherever this process has mapped it.
 * It asks the processor what it supports, which is slow, so keep the view.
 *
 * @return IC_OK; IC_INVALID if `storage` does not hold a whole index;
 * IC_UNSUPPORTED as ic_residency_init().
 */
IC_API IC_NODISCARD ic_status ic_residency_attach(void *storage, size_t size,
                                                  ic_residency *result);

/**
 * Make this view's later queries use `path`.
 *
 * @return IC_OK; IC_UNSUPPORTED if the build or the processor lacks it;
 * IC_INVALID if it is no path.
 */
IC_API IC_NODISCARD ic_status ic_residency_set_path(ic_residency *view,
                                                    ic_residency_path path);

/**
 * Note that `buffer` now holds a page of `relation`, whatever it held before.
 * Hold the lock of rule 1, which may be a spinlock. Without a summary this is
 * one relaxed atomic store, and none if the relation is the same. In a build
 * without atomics it is a volatile store, which the three rules make enough.
 *
 * @return IC_OK, or IC_INVALID if there is no such buffer.
 */
IC_API ic_status ic_residency_report(const ic_residency *view, size_t buffer,
                                     const ic_relation *relation);

/**
 * Note that `buffer` now holds nothing. Hold the lock of rule 1. This is
 * optional: it spares scans for the old relation a look at the descriptor.
 *
 * @return IC_OK, or IC_INVALID if there is no such buffer.
 */
IC_API ic_status ic_residency_report_empty(const ic_residency *view,
                                           size_t buffer);

/**
 * Clear the summary of relations that have left their buffers. Without this,
 * scans stay right, but slow down towards those of an index with no summary.
 *
 * Pass the number of buffers `replaced` since the last call; an estimate will
 * do. The tidier moves on by that many, so it covers the pool each time that
 * the pool turns over. SIZE_MAX tidies it all.
 *
 * **One tidier at a time:** hold a lock, or leave it to one process. It may
 * overlap reports and scans, and if it dies the next carries on.
 *
 * Amortised O(replaced), in steps of 16,384 buffers, and O(buffers) at most. It
 * takes 12 kB of stack. Does nothing if there is no summary.
 */
IC_API void ic_residency_tidy(const ic_residency *view, size_t replaced);

/**
 * Whether the index allows that `buffer` holds a page of `relation`. False for
 * a buffer's actual relation, under the lock of rule 1, means that a report was
 * missed.
 */
IC_API bool ic_residency_may_hold(const ic_residency *view, size_t buffer,
                                  const ic_relation *relation);

/**
 * Translate a finished `set` for ic_residency_scan(), and choose a method by
 * its size. A set with a whole database, or with more than 4,096 entries, gets
 * the plain scan. The set must outlive the query.
 *
 * O(entries); invalidates what `result` held.
 *
 * @return Whether the query uses the index.
 */
IC_API bool ic_residency_prepare(const ic_residency *view,
                                 const ic_dropset *set,
                                 ic_residency_query *result);

/**
 * Find the next matching buffers of `pool`, the one that the index covers.
 * Arguments and results are those of ic_dropset_scan(), except that a buffer
 * reported empty may be left out whatever its tag says.
 *
 * O(buffers passed), reading two bytes for each. With a summary and up to 128
 * entries, it reads three bits an entry for each region of 256 buffers, and
 * then the fingerprints of only those regions that may hold a page of the set.
 *
 * @return As ic_dropset_scan(); also IC_INVALID if the pool and the index
 * differ in size, and IC_STALE if the set has gained or lost entries since
 * ic_residency_prepare(), or the storage now holds an index that the query does
 * not fit.
 */
IC_API IC_NODISCARD ic_status ic_residency_scan(const ic_residency_query *query,
                                                const ic_buffer_pool *pool,
                                                ic_buffer_cursor *cursor,
                                                uint32_t *ids, size_t capacity,
                                                size_t *found);

/** Describe the index. */
IC_API ic_residency_stats ic_residency_get_stats(const ic_residency *view);

/**
 * Audit the view against the shared header, and name the first fault or return
 * NULL. To audit the fingerprints, use ic_residency_may_hold().
 */
IC_API const char *ic_residency_check(const ic_residency *view);

#ifdef __cplusplus
}
#endif

#endif

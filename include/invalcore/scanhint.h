/**
 * @file
 * Where scans of each large relation now are, so that a new scan can join them.
 *
 * Scans that move through a relation together share each block while it is
 * cached. A new scan therefore starts where the others are, and wraps around.
 * That is ruinous for a scan that would have found what it wants in the first
 * blocks, so such a scan opts out, and so does any that needs blocks in order.
 *
 * The table remembers a fixed number of relations and forgets, roughly, the one
 * reported least recently. A hint is only advice: it may be old, and after a
 * race or a death it may even be another relation's. It is always inside the
 * relation, so a scan covers the same blocks whatever the hint. Dropping or
 * truncating a relation therefore needs no call, and a key may be a hash.
 *
 * The table lives in the caller's memory, at any address in each process. It
 * takes no locks, never sleeps and never allocates, and a process that dies in
 * any call blocks no one. A cursor belongs to one thread.
 *
 * Unless it says otherwise, a call takes constant time and invalidates nothing.
 */
#ifndef INVALCORE_SCANHINT_H
#define INVALCORE_SCANHINT_H

#include "invalcore/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The greatest capacity. The table is searched linearly: keep it small. */
#define IC_SCANHINT_MAX_CAPACITY 1024

/** The shared table. Opaque. */
typedef struct ic_scanhint ic_scanhint;

/** How a table is made. */
typedef struct ic_scanhint_options {
    /** Relations remembered at once; 20 by default. */
    size_t capacity;
    /** Only multiples of this block number are reported; 16 by default. */
    uint64_t report_interval;
    /**
     * Cursors join only in relations of more blocks than this; 0 for all.
     * PostgreSQL uses a quarter of its buffer pool.
     */
    uint64_t join_above;
} ic_scanhint_options;

/** Whether a scan takes part. */
typedef enum ic_scanhint_mode {
    /** Start where other scans are, and report progress. */
    IC_SCANHINT_JOIN = 0,
    /** Start at block 0 and report nothing, as a scan that may stop early. */
    IC_SCANHINT_OPT_OUT = 1
} ic_scanhint_mode;

/** One scan's progress. It owns nothing, and may be dropped at any block. */
typedef struct ic_scanhint_cursor {
    /** @cond INTERNAL */
    ic_scanhint *internal_table;
    uint64_t internal_key;
    uint64_t internal_blocks;
    uint64_t internal_next;
    uint64_t internal_left;
    /** @endcond */
} ic_scanhint_cursor;

/**
 * The bytes that a table needs, or 0 if its capacity is too large. `options`
 * may be NULL.
 */
IC_API size_t ic_scanhint_size(const ic_scanhint_options *options);

/**
 * Make an empty table in `storage`, which is aligned to 8 and not yet in use by
 * anyone else. `options` may be NULL. There is nothing to destroy.
 *
 * O(capacity). Invalidates the cursors of any table that the storage held
 * before.
 *
 * @return IC_OK; IC_TOO_LARGE above IC_SCANHINT_MAX_CAPACITY; IC_INVALID if the
 * storage is NULL, misaligned or too small; IC_UNSUPPORTED in a build without
 * atomics.
 */
IC_API IC_NODISCARD ic_status
ic_scanhint_init(void *storage, size_t size, const ic_scanhint_options *options,
                 ic_scanhint **result);

/**
 * Use the table that another process has finished making in `storage`.
 *
 * @return IC_OK; IC_INVALID if the storage is NULL, misaligned or does not hold
 * a whole table; IC_UNSUPPORTED in a build without atomics.
 */
IC_API IC_NODISCARD ic_status ic_scanhint_attach(void *storage, size_t size,
                                                 ic_scanhint **result);

/**
 * Start a scan of the relation that `key` names, which has `blocks` blocks. One
 * that opts out, or is not above `join_above`, never touches the hints.
 *
 * O(capacity).
 */
IC_API void ic_scanhint_begin(ic_scanhint *table, uint64_t key, uint64_t blocks,
                              ic_scanhint_mode mode,
                              ic_scanhint_cursor *result);

/**
 * Give the next block, or return false once each has been given exactly once. A
 * joined scan reports as it goes, and leaves the hint where it began.
 *
 * O(1), and O(capacity) once per report interval. Invalidates what
 * ic_scanhint_report() does.
 */
IC_API bool ic_scanhint_next(ic_scanhint_cursor *cursor, uint64_t *block);

/**
 * Where a scan with a loop of its own should start: the last block reported, or
 * 0 if there is none or it is not below `blocks`. This ignores `join_above`.
 *
 * O(capacity).
 */
IC_API uint64_t ic_scanhint_find(const ic_scanhint *table, uint64_t key,
                                 uint64_t blocks);

/**
 * Say that a scan with a loop of its own has reached `block`. Call it for every
 * block: it skips those between report intervals, and gives way to a report
 * that is taking the same slot.
 *
 * O(1), and O(capacity) once per report interval. In a full table, a new key
 * invalidates the least recently reported hint.
 *
 * @return Whether the report was recorded.
 */
IC_API bool ic_scanhint_report(ic_scanhint *table, uint64_t key,
                               uint64_t block);

/**
 * Name the first fault found, or return NULL. It may overlap any other call.
 * O(capacity).
 */
IC_API const char *ic_scanhint_check(const ic_scanhint *table);

#ifdef __cplusplus
}
#endif

#endif

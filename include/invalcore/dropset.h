/**
 * @file
 * What one commit drops, applied in one pass over a buffer pool.
 *
 * Dropping or truncating a relation must empty every buffer that holds one of
 * its pages. A dropset collects whole relations, per-fork cutoffs and whole
 * databases, and finds all their buffers in a single pass that costs about as
 * much as reading one word of each descriptor, however large the set is.
 *
 * The pass is still O(pool). To avoid it, answer the set with a residency index
 * (residency.h); if you know exactly which few blocks are cached, look those up
 * instead.
 *
 * A set lives wholly in the caller's storage, never allocates and needs no
 * destructor, so it may sit on the stack inside a critical section. It takes no
 * locks: any number of threads may match and scan while none adds.
 *
 * Unless it says otherwise, a call takes constant time and invalidates nothing.
 * One that changes the set invalidates the residency queries prepared from it.
 */
#ifndef INVALCORE_DROPSET_H
#define INVALCORE_DROPSET_H

#include "invalcore/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The most entries that a set can hold. */
#define IC_DROPSET_MAX_CAPACITY ((size_t)1 << 24)

/** The most buffers that a pool can have, since their ids are 32 bits. */
#define IC_DROPSET_MAX_BUFFERS ((size_t)UINT32_MAX)

/**
 * A length for an array of uint64_t that holds a set of `capacity` entries. A
 * constant expression, and generous: use ic_dropset_size() for large sets.
 */
#define IC_DROPSET_STORAGE_WORDS(capacity) (448 + 24 * (size_t)(capacity))

/** A relation. No value of any field is special. */
typedef struct ic_relation {
    uint32_t tablespace; /**< Where its files are. */
    uint32_t database;   /**< Which database it belongs to. */
    uint32_t number;     /**< Its file number. */
} ic_relation;

/** The page that a buffer holds. */
typedef struct ic_buffer_tag {
    ic_relation relation; /**< Whose page it is. */
    uint32_t fork;        /**< Which file of the relation. */
    uint32_t block;       /**< Which page of that file. */
} ic_buffer_tag;

/**
 * Where the tags of a caller's descriptor array are. A field of buffer `id` is
 * the 32 bits at `base + id * stride + offset`, in the machine's byte order and
 * at any alignment. An offset may exceed the stride, for parallel arrays.
 */
typedef struct ic_buffer_pool {
    const void *base;         /**< The descriptor of buffer 0. */
    size_t count;             /**< How many buffers there are. */
    size_t stride;            /**< Bytes between descriptors; at least 4. */
    size_t tablespace_offset; /**< Of the tablespace in a descriptor. */
    size_t database_offset;   /**< Of the database. */
    size_t number_offset;     /**< Of the relation's file number. */
    size_t fork_offset;       /**< Of the fork. */
    size_t block_offset;      /**< Of the block. */
} ic_buffer_pool;

/** A scan's progress. For a whole pool, zero it and set `end` to the count. */
typedef struct ic_buffer_cursor {
    size_t next; /**< The first buffer not yet dealt with. */
    size_t end;  /**< One past the last; the scan is over at `next == end`. */
    size_t visited; /**< Grows by one for each descriptor that was examined. */
} ic_buffer_cursor;

/** A set of things to drop. It must not be moved or copied. */
typedef struct ic_dropset ic_dropset;

/** How to lay out a set. */
typedef struct ic_dropset_options {
    /**
     * Room in entries; 0 means 16. Each `add` takes at most one, and none if
     * it repeats, widens or is covered by an entry that is already there. An
     * entry that a later one makes redundant keeps its room. The order of
     * additions never changes what matches.
     */
    size_t capacity;
    uint64_t seed; /**< For the hashes; 0 takes a secret one. */
} ic_dropset_options;

/**
 * The bytes that a set needs, or 0 above IC_DROPSET_MAX_CAPACITY. `options` may
 * be NULL.
 */
IC_API size_t ic_dropset_size(const ic_dropset_options *options);

/**
 * Make an empty set in `storage`, which may hold anything beforehand. `options`
 * may be NULL. It invalidates any set that was there.
 *
 * @return IC_OK; IC_TOO_LARGE above IC_DROPSET_MAX_CAPACITY; IC_INVALID if
 * `storage` is NULL, not aligned to 8 or smaller than ic_dropset_size().
 */
IC_API IC_NODISCARD ic_status ic_dropset_init(void *storage, size_t size,
                                              const ic_dropset_options *options,
                                              ic_dropset **result);

/** Empty the set. */
IC_API void ic_dropset_clear(ic_dropset *set);

/** The entries in use. */
IC_API size_t ic_dropset_count(const ic_dropset *set);

/**
 * Drop every page of `relation`, in all forks. Amortised O(1).
 *
 * @return IC_OK or IC_FULL.
 */
IC_API IC_NODISCARD ic_status
ic_dropset_add_relation(ic_dropset *set, const ic_relation *relation);

/**
 * Drop the pages of one fork from `first_block` on. Of several cutoffs for a
 * fork, the lowest holds. Amortised O(1).
 *
 * @return IC_OK or IC_FULL.
 */
IC_API IC_NODISCARD ic_status ic_dropset_add_cutoff(ic_dropset *set,
                                                    const ic_relation *relation,
                                                    uint32_t fork,
                                                    uint32_t first_block);

/**
 * Drop every page of `database`, in all tablespaces. Amortised O(1).
 *
 * @return IC_OK or IC_FULL.
 */
IC_API IC_NODISCARD ic_status ic_dropset_add_database(ic_dropset *set,
                                                      uint32_t database);

/**
 * Whether the set drops this page: the exact test, to be repeated under a
 * buffer's lock. It only hashes and compares, so a spinlock may be held.
 */
IC_API bool ic_dropset_matches(const ic_dropset *set, const ic_buffer_tag *tag);

/**
 * Find the next matching buffers, and advance `cursor` past them.
 *
 * Stores their ids in `ids`, ascending, and their number in `*found`. Stops
 * when `capacity` ids are stored or the cursor reaches its end; the rest of
 * `ids` is scratch. Call it again while `cursor->next < cursor->end`. Room for
 * a few hundred ids keeps the cost of resuming small.
 *
 * Tags are read without locks, and may change or hold anything. A buffer that
 * holds a matching tag throughout is always found, so first stop the set's
 * pages from being loaded. One that is changing may be found wrongly, so lock
 * each buffer and call ic_dropset_matches() before emptying it.
 *
 * O(buffers passed).
 *
 * @return IC_OK; IC_TOO_LARGE if the pool exceeds IC_DROPSET_MAX_BUFFERS;
 * IC_INVALID if `capacity` is 0, the cursor is reversed or beyond the pool, or
 * the pool has no base or a stride below 4. On failure `*found` is 0.
 */
IC_API IC_NODISCARD ic_status ic_dropset_scan(const ic_dropset *set,
                                              const ic_buffer_pool *pool,
                                              ic_buffer_cursor *cursor,
                                              uint32_t *ids, size_t capacity,
                                              size_t *found);

/** Audit the set, and name its first fault or return NULL. O(entries). */
IC_API const char *ic_dropset_check(const ic_dropset *set);

#ifdef __cplusplus
}
#endif

#endif

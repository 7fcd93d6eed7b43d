/**
 * @file
 * A many-to-many index between cached things and what they depend on.
 *
 * An **owner** is a cached thing, named by a 64-bit id or a pointer. It depends
 * on any number of 64-bit **values**, and each such pair is an **edge**.
 * Invalidating a value makes its owners **stale**: they lose their edges and
 * wait in a queue, from which the caller takes them to drop or rebuild. If each
 * thing depends on one value and needs a table to live in, use a revmap.
 * ic_hash_tag() turns a string into a value.
 *
 * The map has no hooks: the caller loops over the stale owners. The loop's body
 * may longjmp, and may call anything on the map, on any owner, at no extra
 * cost.
 *
 * Unless a function says otherwise it takes constant time and never allocates.
 * Costs are expected ones, amortised: removing an edge is charged to the call
 * that added it.
 *
 * An edge takes 20 bytes, or about 31 if it is reserved or comes after its
 * owner's 16th. An owner or a distinct value takes about 32, and the history
 * 40 kB by default. Growth leaves up to a quarter spare. Repeats take nothing,
 * so a call that adds no owner, value or edge never allocates.
 *
 * A depmap takes no locks. Calls that take it as const may run concurrently.
 */
#ifndef INVALCORE_DEPMAP_H
#define INVALCORE_DEPMAP_H

#include "invalcore/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The most edges in one map, and also the most owners. */
#define IC_DEPMAP_MAX_COUNT ((size_t)1 << 30)
/** The most for ic_depmap_options::history. */
#define IC_DEPMAP_MAX_HISTORY ((size_t)1 << 24)

/** A map. Opaque. */
typedef struct ic_depmap ic_depmap;

/** When a fill began; see ic_depmap_begin_fill(). Never 0. */
typedef uint64_t ic_depmap_ticket;

/** Names a visit; see ic_depmap_begin_visit(). Never 0. */
typedef uint64_t ic_depmap_visit;

/** How to build a map. */
typedef struct ic_depmap_options {
    ic_allocator allocator; /**< Where memory comes from. */
    uint64_t seed;          /**< For the hash; 0 takes a secret one. */
    /**
     * How many invalidated values a fill can outlast. Repeats count once while
     * up to two dozen hot ones make up at least half of the traffic. Rounded up
     * to a power of two, at 40 bytes each; 0 means 1,024.
     */
    size_t history;
    /**
     * Owners are values too. One is invalidated in its turn, through any depth,
     * cycle or diamond, when it goes stale, is forgotten or replaced, or loses
     * an edge. An owner that is given a stale one as a value goes stale itself.
     * Invalidating an owner's id reaches its dependents, not the owner, and
     * recording a new owner reaches nothing. Empty the queue before rebuilding,
     * or confirm each fill: else the owners in a cycle keep each other stale.
     * Dependents are queued nearest first. An owner's id that happens to equal
     * an unrelated value only invalidates too much.
     */
    bool cascade;
} ic_depmap_options;

/** What a map holds. */
typedef struct ic_depmap_stats {
    size_t bytes;  /**< Held from the allocator. */
    size_t values; /**< Distinct values that owners depend on. */
    size_t edges;  /**< Pairs of an owner and a value. */
    size_t stale;  /**< Owners waiting for ic_depmap_take_stale(). */
} ic_depmap_stats;

/**
 * @name The map
 * @{
 */

/**
 * Make an empty map. `options` may be NULL. Allocates once.
 *
 * @return IC_OK, IC_NO_MEMORY, IC_TOO_LARGE for the history, or IC_INVALID for
 * an allocator that has only a release function.
 */
IC_API IC_NODISCARD ic_status ic_depmap_create(const ic_depmap_options *options,
                                               ic_depmap **result);

/** Free a map. NULL is ignored. */
IC_API void ic_depmap_destroy(ic_depmap *map);

/**
 * Make room for so many owners, distinct values and edges in total. A later
 * call does not allocate if there is room for one more owner, and for one more
 * value and edge for each value that it is given.
 * O(room), allocates.
 *
 * @return IC_OK, IC_TOO_LARGE or IC_NO_MEMORY. A failure keeps the room gained
 * so far.
 */
IC_API IC_NODISCARD ic_status ic_depmap_reserve(ic_depmap *map, size_t owners,
                                                size_t values, size_t edges);

/**
 * Forget every owner, stale ones too, and void all tickets. Keeps the room.
 * O(owners).
 */
IC_API void ic_depmap_clear(ic_depmap *map);

/**
 * Give back all spare room, by copying. The queue, a visit and tickets carry
 * on. O(owners + edges), allocates.
 *
 * @return IC_OK or IC_NO_MEMORY. If the allocator longjmps, the part-made copy
 * is held until the next shrink or ic_depmap_destroy().
 */
IC_API ic_status ic_depmap_shrink(ic_depmap *map);

/** How many owners there are, stale ones included. */
IC_API size_t ic_depmap_count(const ic_depmap *map);

/** Counts and size. */
IC_API ic_depmap_stats ic_depmap_get_stats(const ic_depmap *map);

/**
 * Audit the map. O(room).
 *
 * @return NULL if sound, or static text that names the first fault.
 */
IC_API const char *ic_depmap_check(const ic_depmap *map);

/**
 * @}
 * @name By owner
 * With cascades these can make owners stale, as an invalidation does.
 * @{
 */

/**
 * Make `owner` depend on these values and no others, merging repeats. It may be
 * new, and `count` may be 0. It counts as rebuilt, so it leaves the stale queue
 * and any visit. O(count), allocates when room runs out.
 *
 * @return IC_OK, IC_NO_MEMORY or IC_TOO_LARGE.
 */
IC_API IC_NODISCARD ic_status ic_depmap_replace(ic_depmap *map, uint64_t owner,
                                                const uint64_t *values,
                                                size_t count);

/**
 * Make `owner`, which may be new, depend on `value` too. Does nothing if it
 * already does, or is stale. Allocates when room runs out.
 *
 * @return IC_OK, IC_NO_MEMORY or IC_TOO_LARGE.
 */
IC_API IC_NODISCARD ic_status ic_depmap_add(ic_depmap *map, uint64_t owner,
                                            uint64_t value);

/**
 * Make `owner` no longer depend on `value`. It stays in the map, even with no
 * edge left, and in any visit.
 *
 * @return IC_OK, or IC_NOT_FOUND if there is no such edge.
 */
IC_API ic_status ic_depmap_remove(ic_depmap *map, uint64_t owner,
                                  uint64_t value);

/**
 * Remove `owner`, from the stale queue and any visit too. With cascades its id
 * is invalidated even if it was not in the map. O(its edges).
 *
 * @return IC_OK or IC_NOT_FOUND.
 */
IC_API ic_status ic_depmap_forget(ic_depmap *map, uint64_t owner);

/**
 * Store up to `capacity` of the values that `owner` depends on, in no
 * particular order. `values` may be NULL if `capacity` is 0. O(its edges).
 *
 * @return How many it has: 0 if it is stale or unknown.
 */
IC_API size_t ic_depmap_list(const ic_depmap *map, uint64_t owner,
                             uint64_t *values, size_t capacity);

/**
 * @}
 * @name Invalidation
 * Each call finishes its whole cascade, on constant stack, and returns how many
 * owners it made stale.
 * @{
 */

/** Make the owners of `value` stale. O(1 + owners made stale). */
IC_INLINE size_t ic_depmap_invalidate(ic_depmap *map, uint64_t value);

/** The same for each of `count` values. O(count + owners made stale). */
IC_API size_t ic_depmap_invalidate_batch(ic_depmap *map, const uint64_t *values,
                                         size_t count);

/** Make every owner stale, and void all tickets. O(1 + owners made stale). */
IC_API size_t ic_depmap_invalidate_all(ic_depmap *map);

/**
 * Forget the owner that has been stale longest and store it in `owner`, or
 * return false if none is stale. Those not taken stay in the queue.
 */
IC_INLINE bool ic_depmap_take_stale(ic_depmap *map, uint64_t *owner);

/**
 * @}
 * @name Visits
 * A visit gives owners without invalidating them, and does not cascade.
 * @{
 */

/**
 * Start on the owners that now depend on any of `count` values. A map has one
 * visit at a time, so this ends the last. O(count + the edges of the distinct
 * values).
 */
IC_API ic_depmap_visit ic_depmap_begin_visit(ic_depmap *map,
                                             const uint64_t *values,
                                             size_t count);

/**
 * Store the visit's next owner. Each is given once, unless it has meanwhile
 * been forgotten, replaced or made stale. A visit may be abandoned.
 *
 * @return IC_OK, IC_NOT_FOUND at the end, or IC_STALE if another has begun.
 */
IC_API ic_status ic_depmap_next(ic_depmap *map, ic_depmap_visit visit,
                                uint64_t *owner);

/**
 * @}
 * @name Fills
 * A value may be invalidated while its owner is being built. Take a ticket
 * first, and keep the result only if its values are confirmed after.
 *
 * A builder that knows each value before reading it needs no ticket, and is not
 * limited by the history. It calls ic_depmap_add() first, and gives up if its
 * owner comes out of the stale queue before it is done.
 * @{
 */

/** Take a ticket. It is not recorded, so fills may nest or be abandoned. */
IC_API ic_depmap_ticket ic_depmap_begin_fill(const ic_depmap *map);

/**
 * IC_OK if none of `count` values has been invalidated since `ticket` was
 * taken; otherwise IC_STALE. With cascades, an owner counts as invalidated for
 * as long as it is stale.
 *
 * The answer is exact unless the fill has outlasted the map's history, and is
 * then IC_STALE. With cascades, each owner that is invalidated takes a place in
 * the history as a value does.
 *
 * O(count), plus O(invalidations since the ticket, up to the history) for each
 * 256 of `count`. Takes 3 kB of stack.
 */
IC_API IC_NODISCARD ic_status ic_depmap_confirm_fill(const ic_depmap *map,
                                                     ic_depmap_ticket ticket,
                                                     const uint64_t *values,
                                                     size_t count);

/** @} */

#ifdef __cplusplus
}
#endif

#include "invalcore/depmap_inline.h"

#endif

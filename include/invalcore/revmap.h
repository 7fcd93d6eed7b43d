/**
 * @file
 * A cache's hash table that can also be searched by value.
 *
 * A cache is read by key, but told of changes by value: "relation 42 has
 * changed". With an ordinary table each such message scans every entry. A
 * revmap maps fixed-size keys to a 64-bit value and an optional payload, and
 * indexes the values too, so that an invalidation costs O(1 + matches).
 *
 * An entry is *bound* in one of three ways:
 *
 * - to a **value**, which any number of entries may share;
 * - as **negative** ("there is no such thing"), which every invalidation
 *   matches, whatever its value;
 * - or it is **unbound** (still being built), which no invalidation matches.
 *
 * An invalidation either *evicts* its matches, or *marks them stale* and
 * keeps them, for callers who may still hold pointers into them. An entry is
 * *valid* if it is bound and not stale. Its address never changes until it is
 * removed or evicted.
 *
 * An entry takes 24 bytes beyond its key and payload, and the indexes of a
 * large map 16 to 32 more. If you never invalidate by value, an ordinary hash
 * table is smaller. Costs are expected ones, and the hash is not cryptographic;
 * set a secret seed if others choose the keys or values.
 *
 * A revmap takes no locks. Calls that take it as const may run concurrently.
 */
#ifndef INVALCORE_REVMAP_H
#define INVALCORE_REVMAP_H

#include "invalcore/base.h"
#include "invalcore/revmap_inline.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * The most entries in one map. Where key and payload pass 224 bytes, the limit
 * is as many as fill 256 GB, and never below 4 million.
 */
#define IC_REVMAP_MAX_ENTRIES ((size_t)1 << 30)
/** The longest key, in bytes. */
#define IC_REVMAP_MAX_KEY_SIZE ((size_t)1 << 16)
/** The longest payload, in bytes. */
#define IC_REVMAP_MAX_PAYLOAD_SIZE ((size_t)1 << 20)

/** A map. Opaque. */
typedef struct ic_revmap ic_revmap;

/** One key with its value and payload. Read it through the functions below. */
typedef struct ic_revmap_entry ic_revmap_entry;

/** When a fill began; see ic_revmap_begin_fill(). Never 0. */
typedef uint64_t ic_revmap_ticket;

/** How to build a map. */
typedef struct ic_revmap_options {
    ic_allocator allocator; /**< Where memory comes from. */
    /** Bytes in a key; 0 means 8. All are compared, so zero any padding. */
    size_t key_size;
    size_t payload_size; /**< Bytes of the caller's own in each entry. */
    uint64_t seed;       /**< Varies the hash of keys and of values. */
} ic_revmap_options;

/** What a map holds and how well its hash spreads. */
typedef struct ic_revmap_stats {
    size_t bytes;    /**< Held from the allocator. */
    size_t capacity; /**< Entries that fit without allocating. */
    size_t values;   /**< Distinct values that entries are bound to. */
    /** Index probes that it takes to find each key once; 1 each at best. */
    uint64_t key_probes;
    /** The same for each distinct value. */
    uint64_t value_probes;
} ic_revmap_stats;

/** A place in a scan. A plain value: copy it or abandon it at any time. */
typedef struct ic_revmap_cursor {
    /** @cond INTERNAL */
    uint64_t internal_value;
    uint64_t internal_serial;
    uint32_t internal_next;
    uint32_t internal_kind;
    /** @endcond */
} ic_revmap_cursor;

/**
 * Told of one entry that an invalidation matched.
 *
 * All matches of the call, or of the whole batch, read as invalid before its
 * first hook runs. A hook may longjmp, and may call anything on the map but
 * ic_revmap_destroy(). `entry` is still in the map, and like any other it is
 * lost if the hook removes it or starts an eviction that matches it. Entries
 * that a hook inserts or rebinds are not matched by the call under way.
 *
 * An invalidation that a hook starts may take over the outer call's remaining
 * matches and run its own hook for them, so give both calls the same one; it
 * can ask ic_revmap_is_evicting() what it is being told. Every eviction matches
 * the negative entries, so a hook that evicts whenever it is given one loses
 * that entry at once, and nests as deep as there are such entries. Have it
 * queue the value instead.
 */
typedef void (*ic_revmap_hook)(void *context, ic_revmap_entry *entry);

/**
 * @name The map
 * @{
 */

/**
 * Make an empty map. `options` may be NULL. O(1), allocates once, invalidates
 * nothing.
 *
 * @return IC_OK, IC_NO_MEMORY, IC_TOO_LARGE for the key or payload size, or
 * IC_INVALID for an allocator that has only a release function.
 */
IC_API IC_NODISCARD ic_status ic_revmap_create(const ic_revmap_options *options,
                                               ic_revmap **result);

/**
 * Free a map, running no hook: scan it first if payloads own anything. NULL is
 * ignored. O(blocks held), never allocates, invalidates all its entries,
 * cursors and tickets.
 */
IC_API void ic_revmap_destroy(ic_revmap *map);

/**
 * Make room for `count` entries in total, so that no insertion allocates
 * below that. O(count), allocates, invalidates nothing.
 *
 * @return IC_OK, IC_TOO_LARGE or IC_NO_MEMORY. A failure changes no entry,
 * but keeps the room gained so far until ic_revmap_shrink().
 */
IC_API IC_NODISCARD ic_status ic_revmap_reserve(ic_revmap *map, size_t count);

/**
 * Remove every entry, unbound ones too, but keep the room. Runs no hook.
 * O(entries) as for a scan, never allocates, invalidates all entry pointers and
 * tickets.
 */
IC_API void ic_revmap_clear(ic_revmap *map);

/**
 * Give back spare room, reserved room included. Entries do not move, so a
 * slab with one entry left in it stays. O(capacity), may allocate smaller
 * indexes, invalidates nothing.
 *
 * @return IC_OK, or IC_NO_MEMORY with every entry as it was.
 */
IC_API ic_status ic_revmap_shrink(ic_revmap *map);

/**
 * How many entries there are, valid or not. O(1), never allocates, invalidates
 * nothing.
 */
IC_API size_t ic_revmap_count(const ic_revmap *map);

/** Sizes and probe counts. O(1), never allocates, invalidates nothing. */
IC_API ic_revmap_stats ic_revmap_get_stats(const ic_revmap *map);

/**
 * Audit both indexes and the slabs. O(capacity), never allocates, invalidates
 * nothing.
 *
 * @return NULL if sound, or static text that names the first fault.
 */
IC_API const char *ic_revmap_check(const ic_revmap *map);

/**
 * @}
 * @name By key
 * A key is `key_size` bytes at any alignment. It may be an entry's own.
 * @{
 */

/**
 * The entry for `key` if it is valid, else NULL. O(1), never allocates,
 * invalidates nothing.
 */
static inline ic_revmap_entry *ic_revmap_find(const ic_revmap *map,
                                              const void *key)
{
    return ic_revmap_internal_find(map, key, true);
}

/**
 * The entry for `key`, valid or not, else NULL. O(1), never allocates,
 * invalidates nothing.
 */
static inline ic_revmap_entry *ic_revmap_find_any(const ic_revmap *map,
                                                  const void *key)
{
    return ic_revmap_internal_find(map, key, false);
}

/**
 * Add a valid entry that binds `key` to `value`, with a zeroed payload.
 * Amortised O(1), allocates when room runs out, invalidates nothing.
 *
 * @return IC_OK; IC_EXISTS if the key has an entry, even one that is not
 * valid; IC_NO_MEMORY; or IC_TOO_LARGE. The first two store the key's entry
 * in `result`, which may be NULL.
 */
IC_API IC_NODISCARD ic_status ic_revmap_insert(ic_revmap *map, const void *key,
                                               uint64_t value,
                                               ic_revmap_entry **result);

/**
 * Add a valid negative entry, with the results of ic_revmap_insert(). Amortised
 * O(1), allocates when room runs out, invalidates nothing.
 */
IC_API IC_NODISCARD ic_status ic_revmap_insert_negative(
    ic_revmap *map, const void *key, ic_revmap_entry **result);

/**
 * Add an unbound entry, with the results of ic_revmap_insert(). Its payload can
 * be built in place: it is not valid until rebound, and no eviction takes it.
 * Amortised O(1), allocates when room runs out, invalidates nothing.
 */
IC_API IC_NODISCARD ic_status ic_revmap_insert_unbound(
    ic_revmap *map, const void *key, ic_revmap_entry **result);

/**
 * Bind the entry for `key` to `value`, which may be the one that it has, and
 * make it valid. It keeps its address and payload. O(1), never allocates,
 * invalidates nothing.
 *
 * @return IC_OK or IC_NOT_FOUND.
 */
IC_API ic_status ic_revmap_rebind(ic_revmap *map, const void *key,
                                  uint64_t value);

/**
 * Make the entry for `key` negative and valid. O(1), never allocates,
 * invalidates nothing.
 *
 * @return IC_OK or IC_NOT_FOUND.
 */
IC_API ic_status ic_revmap_rebind_negative(ic_revmap *map, const void *key);

/**
 * Make the entry for `key` unbound, and so not valid. O(1), never allocates,
 * invalidates no pointer or ticket.
 *
 * @return IC_OK or IC_NOT_FOUND.
 */
IC_API ic_status ic_revmap_unbind(ic_revmap *map, const void *key);

/**
 * Remove the entry for `key`, valid or not, running no hook. O(1), never
 * allocates, invalidates pointers to that entry but no ticket.
 *
 * @return IC_OK or IC_NOT_FOUND.
 */
IC_API ic_status ic_revmap_remove(ic_revmap *map, const void *key);

/**
 * @}
 * @name Reading an entry
 * @{
 */

/**
 * The entry's key, aligned to 8. O(1), never allocates, invalidates nothing.
 */
static inline const void *ic_revmap_key(const ic_revmap_entry *entry)
{
    return entry + 1;
}

/**
 * The entry's value; 0 if it is negative or unbound. O(1), never allocates,
 * invalidates nothing.
 */
static inline uint64_t ic_revmap_value(const ic_revmap_entry *entry)
{
    return entry->internal_value;
}

/**
 * The entry's `payload_size` bytes, aligned to 8. O(1), never allocates,
 * invalidates nothing.
 */
IC_API void *ic_revmap_payload(const ic_revmap *map, ic_revmap_entry *entry);

/**
 * Whether the entry is negative, be it valid or stale. O(1), never allocates,
 * invalidates nothing.
 */
IC_API bool ic_revmap_is_negative(const ic_revmap_entry *entry);

/**
 * Whether the entry is bound and not stale. O(1), never allocates, invalidates
 * nothing.
 */
IC_API bool ic_revmap_is_valid(const ic_revmap *map,
                               const ic_revmap_entry *entry);

/**
 * Whether an eviction has called its hook for the entry since it was last bound
 * or unbound. So it is in that hook, and in an entry that the hook left behind
 * by a longjmp. O(1), never allocates, invalidates nothing.
 */
IC_API bool ic_revmap_is_evicting(const ic_revmap_entry *entry);

/**
 * @}
 * @name Invalidation
 * Each voids all tickets, even if it matches nothing. `hook` may be NULL, and
 * the values of a batch must not change during the call. A value that a batch
 * repeats costs a step for each entry that hooks have bound to it meanwhile.
 * @{
 */

/**
 * Remove the entries bound to `value` and all negative ones, stale or not. O(1
 * + matches), never allocates, invalidates pointers to them and all tickets.
 *
 * `hook` runs just before an entry goes, and keeps it by rebinding it. If a
 * hook longjmps, the matches not yet removed stay behind as stale, and the next
 * eviction to match them finishes the work. No entry's eviction hook runs twice
 * unless it was rebound in between.
 *
 * @return How many entries this call removed.
 */
static inline size_t ic_revmap_evict(ic_revmap *map, uint64_t value,
                                     ic_revmap_hook hook, void *context)
{
    return ic_revmap_internal_invalidate(map, value, true, hook, context);
}

/**
 * ic_revmap_evict() for each of `count` values, overlapping their cache misses.
 * O(count + matches), never allocates, invalidates pointers to the matches and
 * all tickets. An empty batch does nothing at all.
 */
IC_API size_t ic_revmap_evict_batch(ic_revmap *map, const uint64_t *values,
                                    size_t count, ic_revmap_hook hook,
                                    void *context);

/**
 * ic_revmap_evict() for every bound entry. O(entries) as for a scan, never
 * allocates, invalidates pointers to them and all tickets.
 */
IC_API size_t ic_revmap_evict_all(ic_revmap *map, ic_revmap_hook hook,
                                  void *context);

/**
 * Mark stale the valid entries bound to `value` and all valid negative ones.
 * O(1 + entries marked), never allocates, invalidates all tickets but no
 * pointer.
 *
 * `hook` runs once for each entry marked, unless an earlier hook has rebound,
 * removed or evicted it. If one longjmps, the other entries are stale all the
 * same; a later call may run its own hook for them, or none may run.
 *
 * @return How many entries this call marked.
 */
static inline size_t ic_revmap_mark_stale(ic_revmap *map, uint64_t value,
                                          ic_revmap_hook hook, void *context)
{
    return ic_revmap_internal_invalidate(map, value, false, hook, context);
}

/**
 * ic_revmap_mark_stale() for each of `count` values, overlapping their cache
 * misses. O(count + entries marked), never allocates, invalidates all tickets
 * but no pointer. An empty batch does nothing at all.
 */
IC_API size_t ic_revmap_mark_stale_batch(ic_revmap *map, const uint64_t *values,
                                         size_t count, ic_revmap_hook hook,
                                         void *context);

/**
 * Mark every entry stale, running no hook. O(1), never allocates, invalidates
 * all tickets but no pointer.
 */
IC_API void ic_revmap_mark_all_stale(ic_revmap *map);

/**
 * @}
 * @name Fills
 * Working out a value can itself deliver the invalidation that outdates it.
 * Take a ticket first, and insert or rebind only if it is confirmed after.
 * @{
 */

/**
 * Take a ticket. The map does not record it, so fills may nest or be abandoned.
 * O(1), never allocates, invalidates nothing.
 */
IC_API ic_revmap_ticket ic_revmap_begin_fill(const ic_revmap *map);

/**
 * IC_OK if there has been no invalidation, of any value, since `ticket` was
 * taken; otherwise IC_STALE. O(1), never allocates, invalidates nothing.
 */
IC_API ic_status ic_revmap_confirm_fill(const ic_revmap *map,
                                        ic_revmap_ticket ticket);

/**
 * @}
 * @name Scans
 * Between steps the map may change in any way. A scan never returns an entry
 * that is gone, nor one entry twice.
 * @{
 */

/**
 * Start on all entries, valid or not, in no particular order. Those inserted
 * meanwhile may or may not be met. The whole scan is O(entries), plus one word
 * read for each 4,096 of capacity. Never allocates, invalidates nothing.
 */
IC_API ic_revmap_cursor ic_revmap_scan(const ic_revmap *map);

/**
 * Start on the entries bound to `value`, stale or not, latest bound first.
 * Those inserted or rebound meanwhile are not met. O(1), never allocates,
 * invalidates nothing.
 */
IC_API ic_revmap_cursor ic_revmap_scan_value(const ic_revmap *map,
                                             uint64_t value);

/**
 * The scan's next entry, or NULL at its end. O(1), except that a scan of all
 * entries passes over empty slots, and a scan of one value walks back to its
 * place if the entry due next has left that value. Never allocates, invalidates
 * nothing.
 */
IC_API ic_revmap_entry *ic_revmap_next(const ic_revmap *map,
                                       ic_revmap_cursor *cursor);

/** @} */

#ifdef __cplusplus
}
#endif

#endif

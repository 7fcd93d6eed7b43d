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
 * With 8-byte keys an entry takes about 50 bytes. If you never invalidate by
 * value, an ordinary hash table is smaller. Costs are expected ones; set a
 * secret seed if an adversary chooses the keys or values.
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

/** The most entries in one map; fewer if key and payload pass 128 bytes. */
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
 */
typedef void (*ic_revmap_hook)(void *context, ic_revmap_entry *entry);

/** @cond INTERNAL */
IC_API size_t ic_internal_revmap_evict(ic_revmap *map, uint64_t value,
                                       ic_revmap_hook hook, void *context);
IC_API size_t ic_internal_revmap_mark_stale(ic_revmap *map, uint64_t value,
                                            ic_revmap_hook hook, void *context);
/** @endcond */

/**
 * @name The map
 * @{
 */

/**
 * Make an empty map. `options` may be NULL. O(1), allocates once.
 *
 * @return IC_OK, IC_NO_MEMORY, IC_TOO_LARGE for the key or payload size, or
 * IC_INVALID for an allocator that has only a release function.
 */
IC_API IC_NODISCARD ic_status ic_revmap_create(const ic_revmap_options *options,
                                               ic_revmap **result);

/**
 * Free a map and all its entries, running no hook. NULL is ignored.
 * O(blocks held), never allocates.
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
 * Remove every entry, unbound ones too, and void all tickets. Runs no hook
 * and keeps the room. Costs as much as a scan, and never allocates.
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

/** How many entries there are, valid or not. O(1), never allocates. */
IC_API size_t ic_revmap_count(const ic_revmap *map);

/** Sizes and probe counts. O(1), never allocates. */
IC_API ic_revmap_stats ic_revmap_get_stats(const ic_revmap *map);

/**
 * Audit both indexes and the slabs. O(capacity), never allocates.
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

/** The entry for `key` if it is valid, else NULL. O(1), never allocates. */
static inline ic_revmap_entry *ic_revmap_find(const ic_revmap *map,
                                              const void *key)
{
    return ic_revmap_internal_find(map, key, true);
}

/** The entry for `key`, valid or not, else NULL. O(1), never allocates. */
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

/** Add a valid negative entry. Otherwise as ic_revmap_insert(). */
IC_API IC_NODISCARD ic_status ic_revmap_insert_negative(
    ic_revmap *map, const void *key, ic_revmap_entry **result);

/**
 * Add an unbound entry, whose payload can be built in place: it is not valid
 * until rebound, and no invalidation takes it away. Otherwise as
 * ic_revmap_insert().
 */
IC_API IC_NODISCARD ic_status ic_revmap_insert_unbound(
    ic_revmap *map, const void *key, ic_revmap_entry **result);

/**
 * Bind the entry for `key` to `value`, which may be the one that it has, and
 * make it valid. It keeps its address and payload. O(1), never allocates.
 *
 * @return IC_OK or IC_NOT_FOUND.
 */
IC_API ic_status ic_revmap_rebind(ic_revmap *map, const void *key,
                                  uint64_t value);

/** Make an entry negative and valid. Otherwise as ic_revmap_rebind(). */
IC_API ic_status ic_revmap_rebind_negative(ic_revmap *map, const void *key);

/** Make an entry unbound, so not valid. Otherwise as ic_revmap_rebind(). */
IC_API ic_status ic_revmap_unbind(ic_revmap *map, const void *key);

/**
 * Remove the entry for `key`, valid or not, which ends pointers to it. Runs
 * no hook and voids no ticket. O(1), never allocates.
 *
 * @return IC_OK or IC_NOT_FOUND.
 */
IC_API ic_status ic_revmap_remove(ic_revmap *map, const void *key);

/**
 * @}
 * @name Reading an entry
 * Each is O(1), never allocates and invalidates nothing.
 * @{
 */

/** The entry's key, aligned to 8. */
static inline const void *ic_revmap_key(const ic_revmap_entry *entry)
{
    return entry + 1;
}

/** The entry's value; 0 if it is negative or unbound. */
static inline uint64_t ic_revmap_value(const ic_revmap_entry *entry)
{
    return entry->internal_value;
}

/** The entry's `payload_size` bytes, aligned to 8. */
IC_API void *ic_revmap_payload(const ic_revmap *map, ic_revmap_entry *entry);

/** Whether the entry is negative, be it valid or stale. */
IC_API bool ic_revmap_is_negative(const ic_revmap_entry *entry);

/** Whether the entry is bound, and has not been invalidated since. */
IC_API bool ic_revmap_is_valid(const ic_revmap *map,
                               const ic_revmap_entry *entry);

/**
 * @}
 * @name Invalidation
 * Each voids all tickets, even if it matches nothing, and never allocates.
 * `hook` may be NULL.
 * @{
 */

/**
 * Remove the entries bound to `value` and all negative ones, stale or not,
 * which ends pointers to them. O(1 + matches).
 *
 * `hook` runs just before an entry goes, and keeps it by rebinding it. If a
 * hook longjmps, the matches not yet removed stay behind as stale, and the
 * next eviction to match them finishes the work. No entry's hook runs twice
 * unless it was rebound in between.
 *
 * @return How many entries this call removed.
 */
static inline size_t ic_revmap_evict(ic_revmap *map, uint64_t value,
                                     ic_revmap_hook hook, void *context)
{
    if (ic_revmap_internal_dismiss(map, value))
        return 0;
    return ic_internal_revmap_evict(map, value, hook, context);
}

/**
 * ic_revmap_evict() for each of `count` values, overlapping their cache
 * misses. O(count + matches). An empty batch is no invalidation at all.
 */
IC_API size_t ic_revmap_evict_batch(ic_revmap *map, const uint64_t *values,
                                    size_t count, ic_revmap_hook hook,
                                    void *context);

/** ic_revmap_evict() for every bound entry. Costs as much as a scan. */
IC_API size_t ic_revmap_evict_all(ic_revmap *map, ic_revmap_hook hook,
                                  void *context);

/**
 * Mark stale the valid entries bound to `value` and all valid negative ones.
 * Pointers and payloads stay good. O(1 + entries marked).
 *
 * `hook` runs once for each entry marked. If one longjmps, the other entries
 * are stale all the same, but their hooks may never run.
 *
 * @return How many entries this call marked.
 */
static inline size_t ic_revmap_mark_stale(ic_revmap *map, uint64_t value,
                                          ic_revmap_hook hook, void *context)
{
    if (ic_revmap_internal_dismiss(map, value))
        return 0;
    return ic_internal_revmap_mark_stale(map, value, hook, context);
}

/**
 * ic_revmap_mark_stale() for each of `count` values, overlapping their cache
 * misses. O(count + entries marked). An empty batch is no invalidation at all.
 */
IC_API size_t ic_revmap_mark_stale_batch(ic_revmap *map, const uint64_t *values,
                                         size_t count, ic_revmap_hook hook,
                                         void *context);

/** Mark every entry stale, running no hook. O(1). */
IC_API void ic_revmap_mark_all_stale(ic_revmap *map);

/**
 * @}
 * @name Fills
 * Working out a value can itself deliver the invalidation that outdates it.
 * Take a ticket first, and insert or rebind only if it is confirmed after.
 * @{
 */

/**
 * Take a ticket. The map does not record it, so fills may nest or be
 * abandoned. O(1), never allocates.
 */
IC_API ic_revmap_ticket ic_revmap_begin_fill(const ic_revmap *map);

/**
 * IC_OK if there has been no invalidation, of any value, since `ticket` was
 * taken; otherwise IC_STALE. O(1), never allocates.
 */
IC_API ic_status ic_revmap_confirm_fill(const ic_revmap *map,
                                        ic_revmap_ticket ticket);

/**
 * @}
 * @name Scans
 * Between steps the map may change in any way. A scan never returns an entry
 * that is gone, nor one entry twice. None of these allocates.
 * @{
 */

/**
 * Start on all entries, valid or not, in no particular order. Those inserted
 * meanwhile may or may not be met. A whole scan is O(entries), plus one word
 * read for each 4,096 of capacity.
 */
IC_API ic_revmap_cursor ic_revmap_scan(const ic_revmap *map);

/**
 * Start on the entries bound to `value`, stale or not, latest bound first.
 * Those inserted or rebound meanwhile are not met. O(1).
 */
IC_API ic_revmap_cursor ic_revmap_scan_value(const ic_revmap *map,
                                             uint64_t value);

/**
 * The scan's next entry, or NULL at its end. O(1), except that a scan of one
 * value walks back to its place if the entry due next has left that value.
 */
IC_API ic_revmap_entry *ic_revmap_next(const ic_revmap *map,
                                       ic_revmap_cursor *cursor);

/** @} */

#ifdef __cplusplus
}
#endif

#endif

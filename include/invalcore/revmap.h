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
 * To cache an answer, take a ticket with ic_revmap_begin_fill(), work the
 * answer out, and give both to ic_revmap_store().
 *
 * Keys have a fixed size. An entry takes 44 bytes beyond its key and payload,
 * which are each rounded up to 8, and up to 8 more to align a payload. The
 * indexes take 7 to 15 bytes an entry, or up to 80 below 90,000 entries. If you
 * never invalidate by value, an ordinary hash table is smaller; if an entry
 * depends on several things, see depmap.h.
 *
 * Keys of 8 bytes are fastest, above all if evenly spaced. In a longer key, put
 * the part that counts upwards last. An index that sees too many collisions is
 * rebuilt, once, with a seeded hash; reserving room does not prevent that.
 *
 * Under AddressSanitizer, or valgrind if built with IC_VALGRIND, an access to a
 * removed entry is reported until its slot is reused. That needs an allocator
 * with a release function. Destroy such a map before its memory is recycled, or
 * AddressSanitizer will object to the next user.
 *
 * Unless it says otherwise, a function takes O(1), never allocates, and leaves
 * every entry pointer, cursor and ticket good. Costs are expected and
 * amortised.
 *
 * A revmap takes no locks. Calls that take it as const may run concurrently.
 */
#ifndef INVALCORE_REVMAP_H
#define INVALCORE_REVMAP_H

#include "invalcore/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * The most entries in one map. Where key and payload pass 16,000 bytes the
 * limit is lower, but never below 67 million. If no allocation may pass 1 GB,
 * it is 184,549,376. A map allows 2^51 insertions and rebindings in its life.
 */
#define IC_REVMAP_MAX_ENTRIES ((size_t)1 << 30)
/** The longest key, in bytes. */
#define IC_REVMAP_MAX_KEY_SIZE ((size_t)1 << 16)
/** The longest payload, in bytes. */
#define IC_REVMAP_MAX_PAYLOAD_SIZE ((size_t)1 << 20)
/** The most for ic_revmap_options::history. */
#define IC_REVMAP_MAX_HISTORY ((size_t)1 << 24)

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
    uint64_t seed;       /**< For the hash; 0 takes a secret one. */
    /**
     * How many invalidated values and removed or marked keys a fill can
     * outlast. Repeats count once while up to two dozen hot ones make up at
     * least half of the traffic. Rounded up to a power of two, at 40 bytes
     * each; 0 means 1,024.
     */
    size_t history;
} ic_revmap_options;

/** What a map holds and how well its hash spreads. */
typedef struct ic_revmap_stats {
    size_t bytes;    /**< Held from the allocator. */
    size_t capacity; /**< Entries that fit without allocating. */
    size_t values;   /**< Distinct values that entries are bound to. */
    /** Entries that it takes to find each key once; 1 each at best. */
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
    uint32_t internal_passed;
    /** @endcond */
} ic_revmap_cursor;

/**
 * Told of one entry that an invalidation matched, once. ic_revmap_is_evicting()
 * says whether the entry is being evicted or was marked stale. Removing or
 * rebinding an entry first cancels its hook, and so does evicting a marked one.
 *
 * All matches of the call read as invalid before its first hook runs. A hook
 * may call anything on the map but ic_revmap_destroy(). `entry` stays readable,
 * and keeps its room, until the hook returns, unless it is given to
 * ic_revmap_remove() or the map is cleared. Entries that a hook inserts or
 * rebinds are not matched by the call under way.
 *
 * **Cascades.** A hook may invalidate in its turn, with any hook and context,
 * and the stack stays flat. Once 16 calls are nested, another only makes its
 * matches stale and counts them, and their hooks run when the calling hook has
 * returned. So a context that a hook passes must last as long as the outermost
 * call, or else be a local variable of that hook, which makes the call nest. A
 * call also nests if 15 other hook functions have entries waiting. A hook that
 * rebinds its entry makes it a match again, so it must end a cycle itself.
 *
 * An entry gets the hook of the first call to match it, but a nested eviction
 * with a hook takes over the entries of its own value. A nested call may also
 * run hooks for an outer one that has the same hook and context.
 *
 * **Throws.** A hook may longjmp. The other matches then stay stale, and the
 * contexts of that cascade are not used again. The next invalidation that is
 * given the same hook, for any value, runs it for them with its own context. An
 * eviction with another hook, or none, may take over those that it matches.
 *
 * The map learns of the throw from the first invalidation with a hook that is
 * no deeper in the stack than the hook was. Until then calls seem to be nested.
 */
typedef void (*ic_revmap_hook)(void *context, ic_revmap_entry *entry);

/**
 * @name The map
 * @{
 */

/**
 * Make an empty map. `options` may be NULL. Allocates once.
 *
 * @return IC_OK, IC_NO_MEMORY, IC_TOO_LARGE for a size or the history, or
 * IC_INVALID for an allocator that has only a release function.
 */
IC_API IC_NODISCARD ic_status ic_revmap_create(const ic_revmap_options *options,
                                               ic_revmap **result);

/**
 * Free a map, running no hook: scan it first if payloads own anything. NULL is
 * ignored. O(blocks held).
 */
IC_API void ic_revmap_destroy(ic_revmap *map);

/**
 * Make room for `count` entries in total, so that no insertion allocates
 * below that. O(count), allocates.
 *
 * @return IC_OK, IC_TOO_LARGE or IC_NO_MEMORY. A failure changes no entry,
 * but keeps the room gained so far until ic_revmap_shrink().
 */
IC_API IC_NODISCARD ic_status ic_revmap_reserve(ic_revmap *map, size_t count);

/**
 * Remove every entry, unbound ones too, but keep the room. Runs no hook, and
 * voids all tickets. O(entries + capacity / 4,096).
 */
IC_API void ic_revmap_clear(ic_revmap *map);

/**
 * Give back spare room, reserved room included. Entries do not move, so a
 * slab with one entry left in it stays, and a sparse map cannot shrink fully.
 * O(capacity), may allocate smaller indexes.
 *
 * @return IC_OK, or IC_NO_MEMORY with every entry as it was.
 */
IC_API ic_status ic_revmap_shrink(ic_revmap *map);

/** How many entries there are, valid or not. */
IC_API size_t ic_revmap_count(const ic_revmap *map);

/** Sizes and probe counts. */
IC_API ic_revmap_stats ic_revmap_get_stats(const ic_revmap *map);

/**
 * Audit the indexes, the slabs and the queue. O(capacity).
 *
 * @return NULL if sound, or static text that names the first fault.
 */
IC_API const char *ic_revmap_check(const ic_revmap *map);

/**
 * @}
 * @name By key
 * A key is `key_size` bytes at any alignment. It may be an entry's own.
 *
 * Inserting and rebinding store unconditionally. For an answer that took time
 * to work out, use ic_revmap_store(). Only inserting allocates, when room runs
 * out.
 * @{
 */

/** The entry for `key` if it is valid, else NULL. */
IC_INLINE ic_revmap_entry *ic_revmap_find(const ic_revmap *map,
                                          const void *key);

/** The entry for `key`, valid or not, else NULL. */
IC_INLINE ic_revmap_entry *ic_revmap_find_any(const ic_revmap *map,
                                              const void *key);

/**
 * Add a valid entry that binds `key` to `value`, with a zeroed payload.
 *
 * @return IC_OK; IC_EXISTS if the key has an entry, even one that is not
 * valid; IC_NO_MEMORY; or IC_TOO_LARGE. The first two store the key's entry
 * in `result`, which may be NULL.
 */
IC_API IC_NODISCARD ic_status ic_revmap_insert(ic_revmap *map, const void *key,
                                               uint64_t value,
                                               ic_revmap_entry **result);

/** Add a valid negative entry, with the results of ic_revmap_insert(). */
IC_API IC_NODISCARD ic_status ic_revmap_insert_negative(
    ic_revmap *map, const void *key, ic_revmap_entry **result);

/**
 * Add an unbound entry, with the results of ic_revmap_insert(). Its payload can
 * be built in place: it is not valid until rebound, and no eviction takes it.
 * Rebinding checks no ticket, so a fill should use ic_revmap_store() instead.
 */
IC_API IC_NODISCARD ic_status ic_revmap_insert_unbound(
    ic_revmap *map, const void *key, ic_revmap_entry **result);

/**
 * Bind the entry for `key` to `value`, which may be the one that it has, and
 * make it valid. It keeps its address and payload.
 *
 * @return IC_OK or IC_NOT_FOUND.
 */
IC_API ic_status ic_revmap_rebind(ic_revmap *map, const void *key,
                                  uint64_t value);

/**
 * Make the entry for `key` negative and valid.
 *
 * @return IC_OK or IC_NOT_FOUND.
 */
IC_API ic_status ic_revmap_rebind_negative(ic_revmap *map, const void *key);

/**
 * Make the entry for `key` unbound, and so not valid.
 *
 * @return IC_OK or IC_NOT_FOUND.
 */
IC_API ic_status ic_revmap_unbind(ic_revmap *map, const void *key);

/**
 * Remove the entry for `key`, valid or not, running no hook. Even if there is
 * none, fills of that key that are under way will be refused.
 *
 * @return IC_OK or IC_NOT_FOUND.
 */
IC_API ic_status ic_revmap_remove(ic_revmap *map, const void *key);

/**
 * @}
 * @name Reading an entry
 * @{
 */

/** The entry's key, aligned to 8. */
IC_INLINE const void *ic_revmap_key(const ic_revmap_entry *entry);

/** The entry's value; 0 if it is negative or unbound. */
IC_INLINE uint64_t ic_revmap_value(const ic_revmap_entry *entry);

/**
 * The `payload_size` bytes of one of the map's entries. They are aligned to 16
 * if there are as many, and otherwise to 8.
 */
IC_API void *ic_revmap_payload(const ic_revmap *map, ic_revmap_entry *entry);

/** Whether the entry is negative, be it valid or stale. */
IC_API bool ic_revmap_is_negative(const ic_revmap_entry *entry);

/** Whether one of the map's entries is bound and not stale. */
IC_API bool ic_revmap_is_valid(const ic_revmap *map,
                               const ic_revmap_entry *entry);

/**
 * Whether an eviction has called its hook for the entry since it was last bound
 * or unbound. So it is in that hook, and in an entry that the hook left behind
 * by a longjmp.
 */
IC_API bool ic_revmap_is_evicting(const ic_revmap_entry *entry);

/**
 * @}
 * @name Invalidation
 * Each counts against the fills under way, even if it matches nothing. `hook`
 * may be NULL. The values of a batch may repeat; an empty batch does nothing.
 * @{
 */

/**
 * Remove the entries bound to `value` and all negative ones, stale or not.
 * O(1 + matches).
 *
 * `hook` runs just before an entry goes, and keeps it by rebinding it.
 *
 * @return How many entries went: its matches, and those queued for it.
 */
IC_INLINE size_t ic_revmap_evict(ic_revmap *map, uint64_t value,
                                 ic_revmap_hook hook, void *context);

/** ic_revmap_evict() for each of `count` values. O(count + matches). */
IC_API size_t ic_revmap_evict_batch(ic_revmap *map, const uint64_t *values,
                                    size_t count, ic_revmap_hook hook,
                                    void *context);

/** ic_revmap_evict() for every bound entry. O(entries + capacity / 4,096). */
IC_API size_t ic_revmap_evict_all(ic_revmap *map, ic_revmap_hook hook,
                                  void *context);

/**
 * The first half of ic_revmap_evict(): the entries of `value` are stale at
 * once, and are evicted later. From a hook, that hook is run for them after it
 * has returned. Elsewhere they wait for the next eviction of any value, and get
 * its hook. Negative entries are only made stale. O(1 + matches).
 *
 * @return How many entries of `value` this call queued.
 */
IC_API size_t ic_revmap_evict_later(ic_revmap *map, uint64_t value);

/**
 * Mark stale the valid entries bound to `value` and all valid negative ones.
 * O(1 + entries marked).
 *
 * `hook` runs for each entry that this call marked.
 *
 * @return How many entries this call marked.
 */
IC_INLINE size_t ic_revmap_mark_stale(ic_revmap *map, uint64_t value,
                                      ic_revmap_hook hook, void *context);

/**
 * ic_revmap_mark_stale() for each of `count` values.
 * O(count + entries marked).
 */
IC_API size_t ic_revmap_mark_stale_batch(ic_revmap *map, const uint64_t *values,
                                         size_t count, ic_revmap_hook hook,
                                         void *context);

/**
 * The first half of ic_revmap_mark_stale(): the matches are stale at once, and
 * a hook runs later. From a hook, it is that hook, after it has returned.
 * Elsewhere it is that of the next marking to have one, unless the entry is
 * stored again first. O(1 + entries marked).
 *
 * @return How many entries this call marked.
 */
IC_API size_t ic_revmap_mark_stale_later(ic_revmap *map, uint64_t value);

/**
 * ic_revmap_mark_stale_later() for the entry of `key`, and no other. Even if
 * there is none, fills of that key that are under way will be refused.
 *
 * @return Whether the key had a valid entry.
 */
IC_API bool ic_revmap_mark_key_stale(ic_revmap *map, const void *key);

/** Mark every entry stale, running no hook, and void all tickets. */
IC_API void ic_revmap_mark_all_stale(ic_revmap *map);

/**
 * @}
 * @name Fills
 * A fill works out the answer for one key, and an invalidation may outdate that
 * answer before it is stored. A ticket lets the map tell.
 * @{
 */

/**
 * Take a ticket. The map does not record it, so fills may nest or be abandoned.
 */
IC_API ic_revmap_ticket ic_revmap_begin_fill(const ic_revmap *map);

/**
 * Bind `key` to `*value`, or as negative if `value` is NULL, unless that answer
 * may have been outdated since `ticket` was taken: by the removal or marking of
 * that key, or the invalidation of that value, or if it is negative of any.
 *
 * An entry that is not valid is reused in place, so pointers into it stay good.
 * `payload_size` bytes are copied from `payload`. If that is NULL, a new entry
 * has zeroes and a reused one keeps its own. If the old payload owns anything,
 * copy it out through ic_revmap_find_any() just before, and release it on
 * IC_OK.
 *
 * O(invalidations since the ticket, up to the history). Allocates when room
 * runs out.
 *
 * @return IC_OK; IC_EXISTS if the key has a valid entry, which is kept;
 * IC_STALE if the answer may be outdated, the fill has outlasted the history,
 * or the key's entry is waiting to be evicted or for a call's hook;
 * IC_NO_MEMORY; or IC_TOO_LARGE. The first two store the entry in `result`,
 * which may be NULL.
 */
IC_API IC_NODISCARD ic_status ic_revmap_store(
    ic_revmap *map, ic_revmap_ticket ticket, const void *key,
    const uint64_t *value, const void *payload, ic_revmap_entry **result);

/**
 * The test that ic_revmap_store() makes of a negative answer, but for any key:
 * IC_OK if nothing has been invalidated or removed since `ticket` was taken,
 * and otherwise IC_STALE.
 */
IC_API IC_NODISCARD ic_status ic_revmap_confirm_fill(const ic_revmap *map,
                                                     ic_revmap_ticket ticket);

/**
 * The same for an answer that is to be bound to `value`. Invalidations of other
 * values do not count, but removing or marking any key does. It costs as a
 * store does.
 */
IC_API IC_NODISCARD ic_status ic_revmap_confirm_fill_value(
    const ic_revmap *map, ic_revmap_ticket ticket, uint64_t value);

/**
 * @}
 * @name Scans
 * Between steps the map may change in any way. A scan never returns an entry
 * that is gone, nor one entry twice.
 * @{
 */

/**
 * Start on all entries, valid or not, in no particular order. Those inserted
 * meanwhile may or may not be met.
 */
IC_API ic_revmap_cursor ic_revmap_scan(const ic_revmap *map);

/**
 * Start on the entries bound to `value`, stale or not, latest bound first.
 * Those inserted or rebound meanwhile are not met.
 */
IC_INLINE ic_revmap_cursor ic_revmap_scan_value(const ic_revmap *map,
                                                uint64_t value);

/**
 * The next entry of a scan of this map, or NULL at its end. In a scan of one
 * value, if the entries on both sides of the last one have left that value, a
 * step walks again over those that it has passed.
 */
IC_INLINE ic_revmap_entry *ic_revmap_next(const ic_revmap *map,
                                          ic_revmap_cursor *cursor);

/** @} */

#ifdef __cplusplus
}
#endif

#include "invalcore/revmap_inline.h"

#endif

/**
 * @file
 * A priority queue whose entries can be found, changed and removed.
 *
 * It answers "which is the largest?" without a scan, while priorities keep
 * changing. An entry is a 64-bit priority and a pointer of the caller's, named
 * by the handle that its insertion returned. In a keyed heap it is named by a
 * 64-bit key too; other heaps spend neither time nor memory on keys. No
 * priority or key is special, and ties come out in no particular order.
 *
 * Unless it says otherwise, a function takes constant time, never allocates and
 * invalidates no handle. n is the number of entries now present. Costs that
 * involve hashing are expected ones.
 *
 * Unless there is a comparator, a few new entries wait unsorted until the order
 * is needed, so one that leaves soon is seldom sifted. That is why the calls
 * that read the order take a heap that is not const.
 *
 * All entries lie in one block, at a little over 32 bytes for each entry of
 * capacity, or 48 to 52 if keyed. A small keyed heap takes up to 32 kB more,
 * for a sparser hash table, and an empty heap takes 2.3 kB.
 *
 * If the best is seldom wanted, or there are never more than a handful, a
 * plain array costs less to keep up. The heap takes no locks: calls that take a
 * const heap may run together, and any other call must run alone.
 */
#ifndef INVALCORE_HEAP_H
#define INVALCORE_HEAP_H

#include "invalcore/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The most entries that a heap can hold. */
#define IC_HEAP_MAX_ENTRIES (((size_t)1 << 30) - 1)

/** A heap. */
typedef struct ic_heap ic_heap;

/**
 * Names an entry of one heap until that entry leaves; nothing else, not even
 * ic_heap_shrink(), invalidates it. It is never 0, and 0 is always refused.
 *
 * A stale handle is refused, across ic_heap_clear() and ic_heap_shrink() too.
 * Handles carry a 34-bit serial number, so a value can be issued again only
 * after some 17 billion further insertions. Each heap starts those numbers at
 * random, so another heap's handle is refused too, all but certainly.
 */
typedef uint64_t ic_heap_handle;

/** A copy of an entry. Later changes to the heap do not affect it. */
typedef struct ic_heap_entry {
    ic_heap_handle handle; /**< Its handle. */
    uint64_t key;          /**< Its key; 0 unless the heap is keyed. */
    uint64_t priority;     /**< Its priority. */
    void *data;            /**< The caller's pointer, never followed. */
} ic_heap_entry;

/** Which end of the order is the best, and so comes out first. */
typedef enum ic_heap_order {
    IC_HEAP_LARGEST_FIRST = 0, /**< A max-heap. */
    IC_HEAP_SMALLEST_FIRST = 1 /**< A min-heap. */
} ic_heap_order;

/**
 * Return any negative number if `a` is smaller than `b`, any positive number
 * if it is larger, and otherwise 0. It may neither call into the heap nor
 * longjmp.
 */
typedef int (*ic_heap_comparator)(void *context, const ic_heap_entry *a,
                                  const ic_heap_entry *b);

/** Whether `entry` will do. It may neither call into the heap nor longjmp. */
typedef bool (*ic_heap_predicate)(void *context, const ic_heap_entry *entry);

/** An entry's new priority. It may neither call into the heap nor longjmp. */
typedef uint64_t (*ic_heap_prioritizer)(void *context,
                                        const ic_heap_entry *entry);

/** How to make a heap. All zero gives a max-heap used by handle. */
typedef struct ic_heap_options {
    ic_allocator allocator; /**< Where memory comes from. */
    ic_heap_order order;    /**< Applies to a comparator's order too. */
    /** Children per node: 2 (a binary heap), 4, 8, or 0 for the fastest. */
    unsigned arity;
    bool keyed;    /**< Every entry has a unique key, found by hashing. */
    uint64_t seed; /**< For that hash; 0 takes a secret one. */
    /** Orders the entries, in place of their priorities. May be NULL. */
    ic_heap_comparator compare;
    void *compare_context; /**< Passed to `compare`. */
} ic_heap_options;

/** What a heap is using. */
typedef struct ic_heap_stats {
    size_t bytes;         /**< Held from the allocator. */
    size_t capacity;      /**< Entries that fit without allocating. */
    size_t longest_probe; /**< The most keys compared to find one key. */
    uint64_t probes;      /**< Keys compared to find every key once. */
} ic_heap_stats;

/** @cond INTERNAL */

#define IC_HEAP_INTERNAL_CELLS 128

/* The start of every heap: a cache of ranks, so that adding can be inline. */
typedef struct ic_heap_internal_cache {
    uint64_t ranks[IC_HEAP_INTERNAL_CELLS];
    ic_heap_handle handles[IC_HEAP_INTERNAL_CELLS];
} ic_heap_internal_cache;

IC_API ic_status ic_internal_heap_add(ic_heap *heap, ic_heap_handle handle,
                                      uint64_t amount);

/** @endcond */

/** @name The whole heap
 * @{ */

/**
 * Make an empty heap. `options` may be NULL. Allocates once.
 *
 * @return IC_OK, IC_INVALID for a bad option, or IC_NO_MEMORY.
 */
IC_API IC_NODISCARD ic_status ic_heap_create(const ic_heap_options *options,
                                             ic_heap **result);

/**
 * Free the heap, but not what its entries point to. NULL is ignored.
 * Invalidates the heap and every handle.
 */
IC_API void ic_heap_destroy(ic_heap *heap);

/**
 * Make room for `count` entries in total, so that no insertion up to that many
 * allocates. O(count) and one allocation if the heap must grow.
 *
 * @return IC_OK, IC_TOO_LARGE or IC_NO_MEMORY.
 */
IC_API IC_NODISCARD ic_status ic_heap_reserve(ic_heap *heap, size_t count);

/**
 * Remove every entry and keep the room. O(n) if keyed. Invalidates every
 * handle.
 */
IC_API void ic_heap_clear(ic_heap *heap);

/**
 * Give back all room beyond the present entries, reserved room included. O(n),
 * allocates at most once. Each entry that it moves then takes 8 bytes more.
 *
 * @return IC_OK, or IC_NO_MEMORY with the heap as usable as before.
 */
IC_API ic_status ic_heap_shrink(ic_heap *heap);

/** The number of entries. */
IC_API size_t ic_heap_count(const ic_heap *heap);

/**
 * Insert all of `entries`, or none, and fill in their `handle` fields. Keys are
 * ignored unless the heap is keyed. `entries` may be NULL if `count` is 0.
 * O(count + log^2 n) amortised, and for a few entries what inserting them
 * costs. Allocates at most once.
 *
 * @return IC_OK; IC_EXISTS if a key is present or given twice, which may leave
 * more room reserved; IC_TOO_LARGE or IC_NO_MEMORY.
 */
IC_API IC_NODISCARD ic_status ic_heap_build(ic_heap *heap,
                                            ic_heap_entry *entries,
                                            size_t count);

/**
 * Remove every entry for which `matches` is true, and return how many. It is
 * asked once about each entry, in no particular order, and may free what a
 * matching one points to. O(n). Invalidates those entries' handles.
 */
IC_API size_t ic_heap_remove_if(ic_heap *heap, ic_heap_predicate matches,
                                void *context);

/**
 * Restore the order after many changes at once. `priority_of` is asked once for
 * each entry's new priority. It may be NULL, if only what a comparator sees has
 * changed. O(n).
 */
IC_API void ic_heap_reorder(ic_heap *heap, ic_heap_prioritizer priority_of,
                            void *context);

/**
 * Audit every invariant. Returns static text that names the first fault, or
 * NULL. It calls the comparator, if there is one. O(capacity).
 */
IC_API const char *ic_heap_check(const ic_heap *heap);

/** Measure the heap. O(n) if keyed. */
IC_API ic_heap_stats ic_heap_get_stats(const ic_heap *heap);

/** @}
 * @name Reading the order
 * Each of these may first sift the waiting entries, of which there are at most
 * 128. The costs given charge that work to the calls that put it off.
 * @{ */

/**
 * Copy out the best entry.
 *
 * @return IC_OK, or IC_NOT_FOUND if the heap is empty.
 */
IC_API ic_status ic_heap_peek(ic_heap *heap, ic_heap_entry *best);

/**
 * Copy out the best entry for which `accepts` is true. It is asked at most once
 * about each entry, in no particular order. If k entries beat the answer or tie
 * with it, it is asked O(k) times, and the call takes O(k log k), but never
 * more than O(n). If k is usually large, keep the acceptable entries in a
 * second heap.
 *
 * @return IC_OK, or IC_NOT_FOUND if it accepts none.
 */
IC_API ic_status ic_heap_peek_if(ic_heap *heap, ic_heap_predicate accepts,
                                 void *context, ic_heap_entry *best);

/**
 * Remove the best entry, the one that ic_heap_peek() shows. `removed` may be
 * NULL. O(log n). Invalidates that entry's handle.
 *
 * @return IC_OK, or IC_NOT_FOUND if the heap is empty.
 */
IC_API ic_status ic_heap_pop(ic_heap *heap, ic_heap_entry *removed);

/**
 * Copy out entry number `index`. Counting up from 0 visits each entry once, in
 * no particular order, provided that no entry is inserted, changed or removed
 * meanwhile. To remove while iterating, use ic_heap_remove_if().
 *
 * @return IC_OK, or IC_NOT_FOUND past the last entry.
 */
IC_API ic_status ic_heap_at(ic_heap *heap, size_t index, ic_heap_entry *entry);

/** @}
 * @name By handle
 * All but ic_heap_insert() serve keyed heaps too.
 * @{ */

/**
 * Insert an entry. `handle` may be NULL. Amortised O(log n); allocates once if
 * there is no room.
 *
 * @return IC_OK, IC_INVALID if the heap is keyed, IC_TOO_LARGE or IC_NO_MEMORY.
 */
IC_API IC_NODISCARD ic_status ic_heap_insert(ic_heap *heap, uint64_t priority,
                                             void *data,
                                             ic_heap_handle *handle);

/** Whether `handle` is current. */
IC_API bool ic_heap_contains(const ic_heap *heap, ic_heap_handle handle);

/**
 * Copy out an entry.
 *
 * @return IC_OK or IC_STALE.
 */
IC_API ic_status ic_heap_find(const ic_heap *heap, ic_heap_handle handle,
                              ic_heap_entry *entry);

/**
 * Give an entry a new priority. O(log n).
 *
 * @return IC_OK or IC_STALE.
 */
IC_API ic_status ic_heap_set_priority(ic_heap *heap, ic_heap_handle handle,
                                      uint64_t priority);

/**
 * Raise an entry's priority. O(log n).
 *
 * @return IC_OK, IC_STALE or IC_OVERFLOW.
 */
IC_INLINE ic_status ic_heap_add(ic_heap *heap, ic_heap_handle handle,
                                uint64_t amount);

/**
 * Lower an entry's priority. An entry that reaches 0 stays in the heap.
 * O(log n).
 *
 * @return IC_OK, IC_STALE or IC_UNDERFLOW.
 */
IC_API ic_status ic_heap_subtract(ic_heap *heap, ic_heap_handle handle,
                                  uint64_t amount);

/**
 * Give an entry a new pointer, or the same one again. After changing what a
 * comparator sees through that pointer, call this to sift the entry, or remove
 * the entry. Do so before any other call, and before changing another entry;
 * after changing many, call ic_heap_reorder() instead. O(log n) with a
 * comparator.
 *
 * @return IC_OK or IC_STALE.
 */
IC_API ic_status ic_heap_set_data(ic_heap *heap, ic_heap_handle handle,
                                  void *data);

/**
 * Remove an entry, without showing it to a comparator. `removed` may be NULL.
 * O(log n). Invalidates that entry's handle.
 *
 * @return IC_OK or IC_STALE.
 */
IC_API ic_status ic_heap_remove(ic_heap *heap, ic_heap_handle handle,
                                ic_heap_entry *removed);

/** @}
 * @name By key
 * Each costs one hash lookup more than its namesake. A heap that is not keyed
 * answers IC_INVALID, and contains no key.
 * @{ */

/**
 * Insert an entry under `key`. `handle` may be NULL. Amortised O(log n);
 * allocates once if there is no room.
 *
 * @return IC_OK, IC_EXISTS, IC_INVALID, IC_TOO_LARGE or IC_NO_MEMORY.
 */
IC_API IC_NODISCARD ic_status ic_heap_insert_by_key(ic_heap *heap, uint64_t key,
                                                    uint64_t priority,
                                                    void *data,
                                                    ic_heap_handle *handle);

/**
 * Insert an entry under `key`, or else give the one that is there this priority
 * and pointer. It keeps its handle. `handle` may be NULL. Amortised O(log n);
 * allocates once if the key is new and there is no room.
 *
 * @return IC_OK, IC_INVALID, IC_TOO_LARGE or IC_NO_MEMORY.
 */
IC_API IC_NODISCARD ic_status ic_heap_upsert_by_key(ic_heap *heap, uint64_t key,
                                                    uint64_t priority,
                                                    void *data,
                                                    ic_heap_handle *handle);

/** Whether `key` is present. */
IC_API bool ic_heap_contains_by_key(const ic_heap *heap, uint64_t key);

/**
 * Copy out an entry, its handle included.
 *
 * @return IC_OK, IC_NOT_FOUND or IC_INVALID.
 */
IC_API ic_status ic_heap_find_by_key(const ic_heap *heap, uint64_t key,
                                     ic_heap_entry *entry);

/**
 * Give an entry a new priority. O(log n).
 *
 * @return IC_OK, IC_NOT_FOUND or IC_INVALID.
 */
IC_API ic_status ic_heap_set_priority_by_key(ic_heap *heap, uint64_t key,
                                             uint64_t priority);

/**
 * Raise an entry's priority. O(log n).
 *
 * @return IC_OK, IC_NOT_FOUND, IC_OVERFLOW or IC_INVALID.
 */
IC_API ic_status ic_heap_add_by_key(ic_heap *heap, uint64_t key,
                                    uint64_t amount);

/**
 * Lower an entry's priority; at 0 it stays in the heap. O(log n).
 *
 * @return IC_OK, IC_NOT_FOUND, IC_UNDERFLOW or IC_INVALID.
 */
IC_API ic_status ic_heap_subtract_by_key(ic_heap *heap, uint64_t key,
                                         uint64_t amount);

/**
 * Give an entry a pointer; see ic_heap_set_data(). O(log n) with a comparator.
 *
 * @return IC_OK, IC_NOT_FOUND or IC_INVALID.
 */
IC_API ic_status ic_heap_set_data_by_key(ic_heap *heap, uint64_t key,
                                         void *data);

/**
 * Remove an entry. `removed` may be NULL. O(log n). Invalidates that entry's
 * handle.
 *
 * @return IC_OK, IC_NOT_FOUND or IC_INVALID.
 */
IC_API ic_status ic_heap_remove_by_key(ic_heap *heap, uint64_t key,
                                       ic_heap_entry *removed);

/** @}
 * @name Other kinds of priority
 * These keep the order and lose nothing, except that 32-bit x86 may quiet a
 * signalling NaN. To change a converted integer, add or subtract a plain,
 * unconverted amount; to change a converted double, set its priority.
 * @{ */

/** The priority that stands for `value`. */
IC_API uint64_t ic_heap_priority_from_int64(int64_t value);

/** The inverse of ic_heap_priority_from_int64(). */
IC_API int64_t ic_heap_priority_to_int64(uint64_t priority);

/**
 * The priority that stands for `value`. -0.0 lies just below 0.0, and a NaN
 * beyond the infinity of its sign, which for a computed NaN depends on the
 * processor. For PostgreSQL's order of `float8`, first replace each NaN with a
 * positive one, and -0.0 with 0.0.
 */
IC_API uint64_t ic_heap_priority_from_double(double value);

/** The inverse of ic_heap_priority_from_double(). */
IC_API double ic_heap_priority_to_double(uint64_t priority);

/** @} */

IC_INLINE ic_status ic_heap_add(ic_heap *heap, ic_heap_handle handle,
                                uint64_t amount)
{
    ic_heap_internal_cache *cache = (ic_heap_internal_cache *)(void *)heap;
    size_t cell = (size_t)(handle % IC_HEAP_INTERNAL_CELLS);

    if (IC_INTERNAL_LIKELY(cache->handles[cell] == handle &&
                           cache->ranks[cell] + amount >= amount)) {
        cache->ranks[cell] += amount;
        return IC_OK;
    }
    return ic_internal_heap_add(heap, handle, amount);
}

#ifdef __cplusplus
}
#endif

#endif

/**
 * @file
 * The inline paths of revmap.h: a lookup, and the test that lets most
 * invalidations and scans end at once. Nothing here is part of the interface.
 */
#ifndef INVALCORE_REVMAP_INLINE_H
#define INVALCORE_REVMAP_INLINE_H

#include <string.h>

#include "invalcore/base_inline.h"
#include "invalcore/revmap.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @cond INTERNAL */

/* The key follows this header, and the payload follows the key. */
struct ic_revmap_entry {
    uint32_t internal_queued_next; /* also links the free slots */
    uint32_t internal_older;       /* among the entries of its value */
    union {
        void *pointer; /* for the hook that is due */
        uint64_t padding;
    } internal_context;
    uint32_t internal_newer; /* of the newest: the next in its value's bucket */
    uint32_t internal_next;  /* in its key's bucket */
    uint64_t internal_stamp;
    uint64_t internal_value;
};

#define IC_INTERNAL_REVMAP_SLAB_SLOTS 64

/* The first member of every map. */
typedef struct ic_internal_revmap_head {
    ic_internal_table keys;
    unsigned char **slabs;
    size_t stride; /* bytes in a slot */
    size_t key_size;
    uint64_t valid_from; /* the least stamp of a valid entry */
    ic_internal_table values;
    uint32_t negatives; /* the newest, or 0 */
    uint32_t queued[2]; /* entries: by markings, and by evictions */
    uint32_t depth;     /* hooks that are running, or have thrown */
    ic_internal_history history;
} ic_internal_revmap_head;

IC_API IC_INTERNAL_PURE ic_revmap_entry *
ic_internal_revmap_search(const ic_revmap *map, const void *key);

/* The rest of an invalidation, whose value is in the history. */
IC_API size_t ic_internal_revmap_invalidate(ic_revmap *map, uint64_t value,
                                            bool evicts, ic_revmap_hook hook,
                                            void *context);

/* The same for an eviction that concerns no hook and no negative entry. */
IC_API size_t ic_internal_revmap_discard(ic_revmap *map, uint64_t value);

IC_API ic_revmap_cursor ic_internal_revmap_scan_value(const ic_revmap *map,
                                                      uint64_t value);
IC_API ic_revmap_entry *ic_internal_revmap_next(const ic_revmap *map,
                                                ic_revmap_cursor *cursor);

static inline const ic_internal_revmap_head *
ic_internal_revmap_head_of(const ic_revmap *map)
{
    return (const ic_internal_revmap_head *)(const void *)map;
}

static inline ic_revmap_entry *ic_internal_revmap_at(const ic_revmap *map,
                                                     uint32_t slot)
{
    const ic_internal_revmap_head *head = ic_internal_revmap_head_of(map);
    void *entry = head->slabs[slot / IC_INTERNAL_REVMAP_SLAB_SLOTS] +
                  slot % IC_INTERNAL_REVMAP_SLAB_SLOTS * head->stride;

    return (ic_revmap_entry *)entry;
}

/* The entry for `key`, if its stamp is at least `least`. */
static inline ic_revmap_entry *
ic_internal_revmap_find(const ic_revmap *map, const void *key, uint64_t least)
{
    ic_revmap_entry *entry;

#if defined(__GNUC__) && !defined(IC_NO_EXTENSIONS)
    const ic_internal_revmap_head *head = ic_internal_revmap_head_of(map);
    uint64_t word;

    /* The first test keeps a compiler from warning of a shorter key. */
    if (__builtin_object_size(key, 0) >= sizeof word &&
        IC_INTERNAL_LIKELY(head->key_size == sizeof word)) {
        uint32_t slot;

        memcpy(&word, key, sizeof word);
        slot = head->keys.buckets[ic_internal_table_bucket(
            &head->keys, ic_internal_table_hash(&head->keys, word), false)];
        for (; IC_INTERNAL_LIKELY(slot != 0); slot = entry->internal_next) {
            entry = ic_internal_revmap_at(map, slot);
            if (IC_INTERNAL_LIKELY(memcmp(entry + 1, &word, sizeof word) == 0))
                return entry->internal_stamp >= least ? entry : NULL;
        }
        return NULL;
    }
#endif
    entry = ic_internal_revmap_search(map, key);
    return entry != NULL && entry->internal_stamp >= least ? entry : NULL;
}

IC_INLINE ic_revmap_entry *ic_revmap_find(const ic_revmap *map, const void *key)
{
    return ic_internal_revmap_find(map, key,
                                   ic_internal_revmap_head_of(map)->valid_from);
}

IC_INLINE ic_revmap_entry *ic_revmap_find_any(const ic_revmap *map,
                                              const void *key)
{
    return ic_internal_revmap_find(map, key, 0);
}

IC_INLINE const void *ic_revmap_key(const ic_revmap_entry *entry)
{
    return entry + 1;
}

IC_INLINE uint64_t ic_revmap_value(const ic_revmap_entry *entry)
{
    return entry->internal_value;
}

static inline size_t ic_internal_revmap_notify(ic_revmap *map, uint64_t value,
                                               bool evicts, ic_revmap_hook hook,
                                               void *context)
{
    ic_internal_revmap_head *head = (ic_internal_revmap_head *)(void *)map;
    uint32_t other_work;

    ic_internal_history_record(&head->history, value);
    other_work = head->negatives | head->queued[true] |
                 (hook != NULL ? head->queued[false] | head->depth : 0);
    if (IC_INTERNAL_LIKELY(other_work == 0)) {
        if (IC_INTERNAL_LIKELY(
                !ic_internal_table_may_have(&head->values, value)))
            return 0;
        if (evicts && hook == NULL)
            return ic_internal_revmap_discard(map, value);
    }
    return ic_internal_revmap_invalidate(map, value, evicts, hook, context);
}

IC_INLINE size_t ic_revmap_evict(ic_revmap *map, uint64_t value,
                                 ic_revmap_hook hook, void *context)
{
    return ic_internal_revmap_notify(map, value, true, hook, context);
}

IC_INLINE size_t ic_revmap_mark_stale(ic_revmap *map, uint64_t value,
                                      ic_revmap_hook hook, void *context)
{
    return ic_internal_revmap_notify(map, value, false, hook, context);
}

IC_INLINE ic_revmap_cursor ic_revmap_scan_value(const ic_revmap *map,
                                                uint64_t value)
{
    ic_revmap_cursor ended = {0, 0, 0, 0};

    if (IC_INTERNAL_LIKELY(!ic_internal_table_may_have(
            &ic_internal_revmap_head_of(map)->values, value)))
        return ended;
    return ic_internal_revmap_scan_value(map, value);
}

IC_INLINE ic_revmap_entry *ic_revmap_next(const ic_revmap *map,
                                          ic_revmap_cursor *cursor)
{
    return cursor->internal_next != 0 ? ic_internal_revmap_next(map, cursor)
                                      : NULL;
}

/** @endcond */

#ifdef __cplusplus
}
#endif

#endif

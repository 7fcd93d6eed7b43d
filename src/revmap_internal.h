/*
 * revmap_internal.h - a revmap's layout, and the steps that its files share.
 *
 * The key index refers to every entry. Entries of one value form a doubly
 * linked chain, the latest bound first, and the value index refers to each
 * chain's head. Negative entries form one more chain.
 *
 * An invalidation marks a whole chain and binding adds at the head, so the
 * valid entries of a chain always come before the stale ones.
 */
#ifndef INVALCORE_SRC_REVMAP_INTERNAL_H
#define INVALCORE_SRC_REVMAP_INTERNAL_H

#include "invalcore/revmap.h"

#include <string.h>

#include "compiler.h"
#include "hash.h"
#include "revmap_index.h"
#include "revmap_slabs.h"

/*
 * An entry's stamp holds flags and a serial, which is new at each binding and
 * never repeats. FRESH lies above the serial, so that one comparison with
 * `valid_from` catches an entry marked stale alone or with all the others.
 */
#define IC_REVMAP_UNBOUND UINT64_C(0) /* the whole of such a stamp */
#define IC_REVMAP_VALUED UINT64_C(1)
#define IC_REVMAP_NEGATIVE UINT64_C(2)
#define IC_REVMAP_HOOK_DUE UINT64_C(4) /* marked stale; its hook is to run */
#define IC_REVMAP_EVICTING UINT64_C(8) /* its eviction hook has been run */
#define IC_REVMAP_SERIAL_STEP UINT64_C(16)
#define IC_REVMAP_FRESH (UINT64_C(1) << 63)

/* The key size that has code of its own on every hot path. */
#define IC_REVMAP_WORD_KEY sizeof(uint64_t)

struct ic_revmap {
    ic_revmap_index keys;
    ic_revmap_index values; /* as large as `keys`, so rebinding always fits */
    uint64_t seed;
    size_t key_size;
    uint64_t valid_from; /* the least stamp of a valid entry */
    uint64_t serial;     /* the latest one given out */
    uint64_t ticket;     /* rises with each invalidation */
    uint32_t negatives;  /* the head of their chain */
    size_t count;
    size_t value_count;
    ic_revmap_slabs slabs;
    ic_allocator allocator;
    void *index_block; /* holds both indexes; NULL while `first_groups` do */
    ic_revmap_group first_groups[2];
};

static inline uint64_t ic_revmap_serial(const ic_revmap_entry *entry)
{
    return entry->internal_stamp & (IC_REVMAP_FRESH - IC_REVMAP_SERIAL_STEP);
}

static inline bool ic_revmap_reads_valid(const ic_revmap *map,
                                         const ic_revmap_entry *entry)
{
    return entry->internal_stamp >= map->valid_from;
}

/* Whether `ref` has been neither removed nor rebound since it had `serial`. */
static inline bool ic_revmap_is_still(const ic_revmap *map, uint32_t ref,
                                      uint64_t serial)
{
    return ic_revmap_is_live(&map->slabs, ref) &&
           ic_revmap_serial(ic_revmap_at(&map->slabs, ref)) == serial;
}

static inline size_t ic_revmap_index_capacity(const ic_revmap *map)
{
    return (map->keys.mask + 1) * IC_REVMAP_GROUP_LOAD;
}

/* Callers pass a constant `size` where they can, and the loops fold away. */
static IC_ALWAYS_INLINE uint64_t ic_revmap_hash_key(const ic_revmap *map,
                                                    const void *key,
                                                    size_t size)
{
    const unsigned char *bytes = key;
    uint64_t hash = map->seed;
    uint64_t word;
    uint32_t half = 0;

    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = ic_hash(hash, word);
    }
    if (size == 0)
        return hash;
    if (size >= sizeof half)
        memcpy(&half, bytes + size - sizeof half, sizeof half);
    for (word = half; size % sizeof half != 0; size--)
        word = word << 8 | *bytes++;
    return ic_hash(hash, word);
}

static IC_ALWAYS_INLINE uint64_t
ic_revmap_hash_entry(const ic_revmap *map, const ic_revmap_entry *entry)
{
    if (IC_LIKELY(map->key_size == IC_REVMAP_WORD_KEY))
        return ic_revmap_hash_key(map, ic_revmap_key(entry),
                                  IC_REVMAP_WORD_KEY);
    return ic_revmap_hash_key(map, ic_revmap_key(entry), map->key_size);
}

/* The entry for `key`, or NULL. `probe` is left where the search ended. */
static IC_ALWAYS_INLINE ic_revmap_entry *
ic_revmap_search_key(const ic_revmap *map, const void *key, size_t size,
                     ic_revmap_probe *probe)
{
    *probe =
        ic_revmap_probe_start(&map->keys, ic_revmap_hash_key(map, key, size));
    while (ic_revmap_probe_next(&map->keys, probe)) {
        ic_revmap_entry *entry =
            ic_revmap_at(&map->slabs, ic_revmap_probe_ref(probe));

        if (IC_LIKELY(memcmp(ic_revmap_key(entry), key, size) == 0))
            return entry;
    }
    return NULL;
}

/* The head of the chain for `value`, or NONE. Leaves `probe` likewise. */
static IC_ALWAYS_INLINE uint32_t ic_revmap_search_value(const ic_revmap *map,
                                                        uint64_t value,
                                                        ic_revmap_probe *probe)
{
    *probe = ic_revmap_probe_start(&map->values, ic_hash(map->seed, value));
    while (ic_revmap_probe_next(&map->values, probe)) {
        uint32_t ref = ic_revmap_probe_ref(probe);

        if (IC_LIKELY(ic_revmap_at(&map->slabs, ref)->internal_value == value))
            return ref;
    }
    return IC_REVMAP_NONE;
}

/* Take an entry that is in no chain out of the key index, and free it. */
static IC_ALWAYS_INLINE void ic_revmap_discard(ic_revmap *map, uint32_t ref,
                                               ic_revmap_entry *entry)
{
    ic_revmap_probe probe = ic_revmap_index_locate(
        &map->keys, ic_revmap_hash_entry(map, entry), ref);

    ic_revmap_index_remove(&map->keys, &probe);
    ic_revmap_free_slot(&map->slabs, ref, entry);
    map->count--;
}

/* Take any live entry out of its chain and the key index, and free it. */
IC_API void ic_internal_revmap_remove(ic_revmap *map, uint32_t ref);

/* Start on a VALUED or NEGATIVE chain, without those bound after `serial`. */
IC_API ic_revmap_cursor ic_internal_revmap_scan_chain(const ic_revmap *map,
                                                      uint64_t kind,
                                                      uint64_t value,
                                                      uint64_t serial);

/* ic_revmap_next, as a reference or NONE. */
IC_API uint32_t ic_internal_revmap_next(const ic_revmap *map,
                                        ic_revmap_cursor *cursor);

#endif

/* revmap_steps.h - the steps that a revmap's operations share. */
#ifndef INVALCORE_SRC_REVMAP_STEPS_H
#define INVALCORE_SRC_REVMAP_STEPS_H

#include <string.h>

#include "compiler.h"
#include "revmap_index.h"
#include "revmap_internal.h"
#include "revmap_slabs.h"

static inline uint64_t ic_revmap_serial(const ic_revmap_entry *entry)
{
    return entry->internal_stamp & (IC_REVMAP_FRESH - IC_REVMAP_SERIAL_STEP);
}

static inline bool ic_revmap_reads_valid(const ic_revmap *map,
                                         const ic_revmap_entry *entry)
{
    return entry->internal_stamp >= map->head.valid_from;
}

/* Whether `ref` has been neither removed nor rebound since it had `serial`. */
static inline bool ic_revmap_is_still(const ic_revmap *map, uint32_t ref,
                                      uint64_t serial)
{
    return ic_revmap_is_live(map, ref) &&
           ic_revmap_serial(ic_revmap_at(map, ref)) == serial;
}

static inline uint64_t ic_revmap_hash_value(const ic_revmap *map,
                                            uint64_t value)
{
    return ic_revmap_internal_hash(map->head.seed, value);
}

/* Callers pass a constant `size` where they can, and the loops fold away. */
static IC_ALWAYS_INLINE uint64_t ic_revmap_hash_key(const ic_revmap *map,
                                                    const void *key,
                                                    size_t size)
{
    const unsigned char *bytes = key;
    uint64_t hash = map->head.seed;
    uint64_t word;
    uint32_t half = 0;

    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = ic_revmap_internal_hash(hash, word);
    }
    if (size == 0)
        return hash;
    if (size >= sizeof half)
        memcpy(&half, bytes + size - sizeof half, sizeof half);
    for (word = half; size % sizeof half != 0; size--)
        word = word << 8 | *bytes++;
    return ic_revmap_internal_hash(hash, word);
}

static IC_ALWAYS_INLINE uint64_t
ic_revmap_hash_entry(const ic_revmap *map, const ic_revmap_entry *entry)
{
    if (IC_LIKELY(map->head.key_size == IC_REVMAP_WORD_KEY))
        return ic_revmap_hash_key(map, ic_revmap_key(entry),
                                  IC_REVMAP_WORD_KEY);
    return ic_revmap_hash_key(map, ic_revmap_key(entry), map->head.key_size);
}

/* The entry for `key`, or NULL. `probe` is left where the search ended. */
static IC_ALWAYS_INLINE ic_revmap_entry *
ic_revmap_search_key(const ic_revmap *map, const void *key, size_t size,
                     ic_revmap_probe *probe)
{
    *probe = ic_revmap_probe_start(&map->head.keys,
                                   ic_revmap_hash_key(map, key, size));
    while (ic_revmap_probe_next(&map->head.keys, probe)) {
        ic_revmap_entry *entry =
            ic_revmap_at(map, *ic_revmap_probe_ref(&map->head.keys, probe));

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
    *probe =
        ic_revmap_probe_start(&map->values, ic_revmap_hash_value(map, value));
    while (ic_revmap_probe_next(&map->values, probe)) {
        uint32_t ref = *ic_revmap_probe_ref(&map->values, probe);

        if (IC_LIKELY(ic_revmap_at(map, ref)->internal_value == value))
            return ref;
    }
    return IC_REVMAP_NONE;
}

static inline ic_revmap_group *ic_revmap_value_home(const ic_revmap *map,
                                                    uint64_t hash)
{
    return &map->values.groups[ic_revmap_internal_home(&map->values, hash)];
}

/* True if the filter has changed, which proves that the value is new. */
static inline bool ic_revmap_filter_add(ic_revmap *map, uint64_t hash)
{
    uint64_t *word = ic_revmap_internal_filter_word(&map->head, hash);
    uint64_t old = *word;

    *word |= ic_revmap_internal_filter_bits(hash);
    return *word != old;
}

/* Enter the head of a new chain in the value index and the filter. */
static IC_ALWAYS_INLINE void ic_revmap_add_value(ic_revmap *map, uint64_t hash,
                                                 uint32_t ref)
{
    ic_revmap_filter_add(map, hash);
    ic_revmap_index_insert(&map->values, hash, ref);
}

/* Take out the chain that `probe` has hit. Its bits stay in the filter. */
static IC_ALWAYS_INLINE void ic_revmap_drop_value(ic_revmap *map,
                                                  const ic_revmap_probe *probe)
{
    ic_revmap_value_home(map, probe->hash)->removed++;
    ic_revmap_index_remove(&map->values, probe);
    map->value_count--;
}

/* Take an entry that is in no chain out of the key index, and free it. */
static IC_ALWAYS_INLINE void ic_revmap_discard(ic_revmap *map, uint32_t ref,
                                               ic_revmap_entry *entry)
{
    ic_revmap_probe probe = ic_revmap_index_locate(
        &map->head.keys, ic_revmap_hash_entry(map, entry), ref);

    ic_revmap_index_remove(&map->head.keys, &probe);
    ic_revmap_free_slot(map, ref, entry);
}

/* Enter every entry in the indexes and the filter, which must be empty. */
IC_API void ic_internal_revmap_fill_indexes(ic_revmap *map);

/* Make room for one entry more. */
IC_API ic_status ic_internal_revmap_grow(ic_revmap *map);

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

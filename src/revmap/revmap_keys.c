/* revmap_keys.c - finding, inserting, rebinding and removing by key. */
#include "invalcore/revmap.h"

#include <string.h>

#include "revmap_groups.h"

/*
 * Hide where a caller's key lies. With link-time optimisation, a compiler that
 * knew its size would warn of the code that serves longer keys.
 */
static inline const void *ic_revmap_opaque(const void *key)
{
    const void *volatile hidden = key;

    return hidden;
}

static IC_ALWAYS_INLINE ic_revmap_entry *
ic_revmap_search_sized(const ic_revmap *map, const void *key, size_t size)
{
    size_t bucket = ic_internal_revmap_bucket(
        &map->head.keys, ic_revmap_key_word(map, key, size));
    ic_revmap_entry *entry = map->head.key_buckets[bucket];

    while (entry != NULL && memcmp(entry + 1, key, size) != 0)
        entry = entry->internal_chain.next;
    return entry;
}

static ic_revmap_entry *ic_revmap_entry_for(const ic_revmap *map,
                                            const void *key)
{
    key = ic_revmap_opaque(key);
    switch (map->head.key_size) {
    case 4:
        return ic_revmap_search_sized(map, key, 4);
    case 8:
        return ic_revmap_search_sized(map, key, 8);
    case 12:
        return ic_revmap_search_sized(map, key, 12);
    case 16:
        return ic_revmap_search_sized(map, key, 16);
    default:
        return ic_revmap_search_sized(map, key, map->head.key_size);
    }
}

ic_revmap_entry *ic_internal_revmap_search(const ic_revmap *map,
                                           const void *key,
                                           uint64_t least_stamp)
{
    ic_revmap_entry *entry = ic_revmap_entry_for(map, key);

    return entry != NULL && entry->internal_stamp >= least_stamp ? entry : NULL;
}

static inline bool ic_revmap_is_full(const ic_revmap *map)
{
    return map->slabs.first_free == IC_REVMAP_NONE ||
           map->head.keys.members == map->index_capacity;
}

static IC_ALWAYS_INLINE bool ic_revmap_is_new_value(const ic_revmap *map,
                                                    uint64_t value)
{
    return IC_LIKELY(!ic_internal_revmap_may_have(&map->head.values, value)) ||
           *ic_revmap_value_link(map, value) == IC_REVMAP_NONE;
}

/* Add an entry for a key that has none, to a map that has room. */
static IC_ALWAYS_INLINE ic_revmap_entry *
ic_revmap_add(ic_revmap *map, const void *key, size_t key_size, uint64_t kind,
              uint64_t value)
{
    uint32_t ref = map->slabs.first_free;
    ic_revmap_entry *entry = ic_revmap_take_slot(map);
    size_t filled = sizeof *entry + key_size;

    memcpy(entry + 1, key, key_size);
    ic_revmap_count_member(
        map, &map->head.keys,
        ic_revmap_link_key(map, entry, ic_revmap_key_word(map, key, key_size)));
    if (IC_LIKELY(kind == IC_REVMAP_VALUED &&
                  ic_revmap_is_new_value(map, value)))
        ic_revmap_start_group(map, ref, entry, value);
    else
        ic_internal_revmap_bind(map, ref, kind, value);
    if (map->slabs.stride > filled)
        memset((unsigned char *)entry + filled, 0, map->slabs.stride - filled);
    return entry;
}

static IC_NOINLINE ic_status ic_revmap_insert_any(ic_revmap *map,
                                                  const void *key,
                                                  uint64_t value,
                                                  ic_revmap_entry **result,
                                                  uint64_t kind)
{
    ic_revmap_entry *entry = ic_revmap_entry_for(map, key);
    ic_status status = IC_EXISTS;

    if (entry == NULL) {
        status = ic_revmap_is_full(map) ? ic_internal_revmap_grow(map) : IC_OK;
        if (status != IC_OK)
            return status;
        entry = ic_revmap_add(map, ic_revmap_opaque(key), map->head.key_size,
                              kind, value);
    }
    if (result != NULL)
        *result = entry;
    return status;
}

/* The usual case has code of its own: a new key of 8 bytes. */
ic_status ic_revmap_insert(ic_revmap *map, const void *key, uint64_t value,
                           ic_revmap_entry **result)
{
    ic_revmap_entry *entry;
    uint64_t word;

    if (IC_UNLIKELY(map->head.key_size != sizeof word ||
                    ic_revmap_is_full(map)))
        return ic_revmap_insert_any(map, key, value, result, IC_REVMAP_VALUED);
    memcpy(&word, ic_revmap_opaque(key), sizeof word);
    /* A key that comes back after an eviction often finds its tag still there.
     */
    if (IC_UNLIKELY(ic_internal_revmap_may_have(&map->head.keys, word))) {
        size_t bucket = ic_internal_revmap_bucket(&map->head.values, value);

        IC_PREFETCH(&map->value_buckets[bucket]);
        IC_PREFETCH(&map->head.values.filters[bucket]);
        if (ic_revmap_search_sized(map, &word, sizeof word) != NULL)
            return ic_revmap_insert_any(map, key, value, result,
                                        IC_REVMAP_VALUED);
    }
    entry = ic_revmap_add(map, &word, sizeof word, IC_REVMAP_VALUED, value);
    if (result != NULL)
        *result = entry;
    return IC_OK;
}

ic_status ic_revmap_insert_negative(ic_revmap *map, const void *key,
                                    ic_revmap_entry **result)
{
    return ic_revmap_insert_any(map, key, 0, result, IC_REVMAP_NEGATIVE);
}

ic_status ic_revmap_insert_unbound(ic_revmap *map, const void *key,
                                   ic_revmap_entry **result)
{
    return ic_revmap_insert_any(map, key, 0, result, IC_REVMAP_UNBOUND);
}

static ic_status ic_revmap_rebind_any(ic_revmap *map, const void *key,
                                      uint64_t kind, uint64_t value)
{
    const ic_revmap_entry *entry = ic_revmap_entry_for(map, key);
    uint32_t ref;

    if (entry == NULL)
        return IC_NOT_FOUND;
    ref = ic_internal_revmap_ref_of(map, entry);
    ic_internal_revmap_leave_group(map, ref);
    ic_internal_revmap_bind(map, ref, kind, value);
    return IC_OK;
}

ic_status ic_revmap_rebind(ic_revmap *map, const void *key, uint64_t value)
{
    return ic_revmap_rebind_any(map, key, IC_REVMAP_VALUED, value);
}

ic_status ic_revmap_rebind_negative(ic_revmap *map, const void *key)
{
    return ic_revmap_rebind_any(map, key, IC_REVMAP_NEGATIVE, 0);
}

ic_status ic_revmap_unbind(ic_revmap *map, const void *key)
{
    return ic_revmap_rebind_any(map, key, IC_REVMAP_UNBOUND, 0);
}

void ic_internal_revmap_remove(ic_revmap *map, uint32_t ref)
{
    ic_revmap_entry *entry = ic_revmap_at(map, ref);
    size_t bucket = ic_revmap_key_bucket(map, entry);

    ic_internal_revmap_leave_group(map, ref);
    ic_revmap_unlink_key(map, bucket, entry);
    ic_revmap_tag_out(map, &map->head.keys, bucket,
                      ic_revmap_is_saturated(&map->head.keys, bucket));
    ic_revmap_free_slot(map, ref, entry);
}

ic_status ic_revmap_remove(ic_revmap *map, const void *key)
{
    const ic_revmap_entry *entry = ic_revmap_entry_for(map, key);

    if (entry == NULL)
        return IC_NOT_FOUND;
    ic_internal_revmap_remove(map, ic_internal_revmap_ref_of(map, entry));
    return IC_OK;
}

void *ic_revmap_payload(const ic_revmap *map, ic_revmap_entry *entry)
{
    IC_ASSERT(ic_revmap_entry_for(map, entry + 1) == entry);
    return (unsigned char *)(entry + 1) + ic_revmap_padded(map->head.key_size);
}

bool ic_revmap_is_negative(const ic_revmap_entry *entry)
{
    return ic_revmap_kind(entry) == IC_REVMAP_NEGATIVE;
}

bool ic_revmap_is_valid(const ic_revmap *map, const ic_revmap_entry *entry)
{
    IC_ASSERT(ic_revmap_entry_for(map, entry + 1) == entry);
    return ic_revmap_reads_valid(map, entry);
}

bool ic_revmap_is_evicting(const ic_revmap_entry *entry)
{
    return ic_revmap_has_flag(entry, IC_REVMAP_EVICTING);
}

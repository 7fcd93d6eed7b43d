/* revmap_keys.c - finding, inserting, rebinding and removing by key. */
#include "invalcore/revmap.h"

#include <string.h>

#include "revmap_internal.h"

/* Put an entry that is in no chain at the head of the one for its binding. */
static IC_ALWAYS_INLINE void ic_revmap_link(ic_revmap *map, uint32_t ref,
                                            ic_revmap_entry *entry,
                                            uint64_t kind, uint64_t value)
{
    uint32_t older = IC_REVMAP_NONE;
    uint64_t stamp = 0;
    ic_revmap_probe probe;

    if (kind == IC_REVMAP_VALUED) {
        older = ic_revmap_search_value(map, value, &probe);
        if (older == IC_REVMAP_NONE) {
            ic_revmap_index_insert(&map->values, probe.hash, ref);
            map->value_count++;
        } else {
            probe.group->refs[probe.slot] = ref;
        }
    } else if (kind == IC_REVMAP_NEGATIVE) {
        older = map->negatives;
        map->negatives = ref;
    }
    if (older != IC_REVMAP_NONE)
        ic_revmap_at(&map->slabs, older)->internal_newer = ref;
    if (kind != IC_REVMAP_UNBOUND) {
        map->serial += IC_REVMAP_SERIAL_STEP;
        stamp = IC_REVMAP_FRESH | map->serial | kind;
    }
    entry->internal_newer = IC_REVMAP_NONE;
    entry->internal_older = older;
    entry->internal_stamp = stamp;
    entry->internal_value = value;
}

static void ic_revmap_unlink(ic_revmap *map, uint32_t ref,
                             const ic_revmap_entry *entry)
{
    uint32_t newer = entry->internal_newer;
    uint32_t older = entry->internal_older;

    if (older != IC_REVMAP_NONE)
        ic_revmap_at(&map->slabs, older)->internal_newer = newer;
    if (newer != IC_REVMAP_NONE) {
        ic_revmap_at(&map->slabs, newer)->internal_older = older;
    } else if ((entry->internal_stamp & IC_REVMAP_NEGATIVE) != 0) {
        map->negatives = older;
    } else if ((entry->internal_stamp & IC_REVMAP_VALUED) != 0) {
        ic_revmap_probe probe = ic_revmap_index_locate(
            &map->values, ic_hash(map->seed, entry->internal_value), ref);

        if (older != IC_REVMAP_NONE) {
            probe.group->refs[probe.slot] = older;
        } else {
            ic_revmap_index_remove(&map->values, &probe);
            map->value_count--;
        }
    }
}

/* The whole search, with the loops folded away for the usual key sizes. */
static IC_NOINLINE ic_revmap_entry *
ic_revmap_search(const ic_revmap *map, const void *key, ic_revmap_probe *probe)
{
    switch (map->key_size) {
    case 4:
        return ic_revmap_search_key(map, key, 4, probe);
    case 8:
        return ic_revmap_search_key(map, key, 8, probe);
    case 12:
        return ic_revmap_search_key(map, key, 12, probe);
    case 16:
        return ic_revmap_search_key(map, key, 16, probe);
    default:
        return ic_revmap_search_key(map, key, map->key_size, probe);
    }
}

/* Find an entry whose stamp is at least `least_stamp`. */
static IC_NOINLINE ic_revmap_entry *ic_revmap_find_slowly(const ic_revmap *map,
                                                          const void *key,
                                                          uint64_t least_stamp)
{
    ic_revmap_probe probe;
    ic_revmap_entry *entry = ic_revmap_search(map, key, &probe);

    return entry != NULL && entry->internal_stamp >= least_stamp ? entry : NULL;
}

/* Nearly every hit is the first candidate, and trying it needs no stack. */
static IC_ALWAYS_INLINE ic_revmap_entry *
ic_revmap_find_from(const ic_revmap *map, const void *key, uint64_t least_stamp)
{
    if (IC_LIKELY(map->key_size == IC_REVMAP_WORD_KEY)) {
        ic_revmap_probe probe = ic_revmap_probe_start(
            &map->keys, ic_revmap_hash_key(map, key, IC_REVMAP_WORD_KEY));

        if (IC_LIKELY(probe.candidates != 0)) {
            ic_revmap_entry *entry = ic_revmap_at(
                &map->slabs,
                probe.group->refs[ic_lowest_bit(probe.candidates)]);

            if (IC_LIKELY(memcmp(ic_revmap_key(entry), key,
                                 IC_REVMAP_WORD_KEY) == 0) &&
                IC_LIKELY(entry->internal_stamp >= least_stamp))
                return entry;
        } else if (probe.group->passed == 0) {
            return NULL;
        }
    }
    return ic_revmap_find_slowly(map, key, least_stamp);
}

ic_revmap_entry *ic_revmap_find(const ic_revmap *map, const void *key)
{
    return ic_revmap_find_from(map, key, map->valid_from);
}

ic_revmap_entry *ic_revmap_find_any(const ic_revmap *map, const void *key)
{
    return ic_revmap_find_from(map, key, 0);
}

static IC_ALWAYS_INLINE ic_status
ic_revmap_add_sized(ic_revmap *map, const void *key, size_t key_size,
                    uint64_t kind, uint64_t value, ic_revmap_entry **result)
{
    ic_revmap_probe probe;
    ic_revmap_entry *entry = ic_revmap_search_key(map, key, key_size, &probe);
    size_t filled = sizeof *entry + key_size;
    uint32_t ref;

    if (IC_UNLIKELY(entry != NULL)) {
        if (result != NULL)
            *result = entry;
        return IC_EXISTS;
    }
    if (IC_UNLIKELY(map->slabs.first_free == IC_REVMAP_NONE ||
                    map->count == ic_revmap_index_capacity(map))) {
        ic_status status = ic_revmap_reserve(map, map->count + 1);

        if (status != IC_OK)
            return status;
    }

    ref = map->slabs.first_free;
    entry = ic_revmap_take_slot(&map->slabs);
    memcpy(entry + 1, key, key_size);
    ic_revmap_index_insert(&map->keys, probe.hash, ref);
    ic_revmap_link(map, ref, entry, kind, value);
    map->count++;
    if (result != NULL)
        *result = entry;
    if (map->slabs.stride > filled)
        memset((unsigned char *)entry + filled, 0, map->slabs.stride - filled);
    return IC_OK;
}

static IC_NOINLINE ic_status ic_revmap_add(ic_revmap *map, const void *key,
                                           uint64_t kind, uint64_t value,
                                           ic_revmap_entry **result)
{
    return ic_revmap_add_sized(map, key, map->key_size, kind, value, result);
}

ic_status ic_revmap_insert(ic_revmap *map, const void *key, uint64_t value,
                           ic_revmap_entry **result)
{
    if (IC_LIKELY(map->key_size == IC_REVMAP_WORD_KEY))
        return ic_revmap_add_sized(map, key, IC_REVMAP_WORD_KEY,
                                   IC_REVMAP_VALUED, value, result);
    return ic_revmap_add(map, key, IC_REVMAP_VALUED, value, result);
}

ic_status ic_revmap_insert_negative(ic_revmap *map, const void *key,
                                    ic_revmap_entry **result)
{
    return ic_revmap_add(map, key, IC_REVMAP_NEGATIVE, 0, result);
}

ic_status ic_revmap_insert_unbound(ic_revmap *map, const void *key,
                                   ic_revmap_entry **result)
{
    return ic_revmap_add(map, key, IC_REVMAP_UNBOUND, 0, result);
}

static ic_status ic_revmap_relink(ic_revmap *map, const void *key,
                                  uint64_t kind, uint64_t value)
{
    ic_revmap_probe probe;
    ic_revmap_entry *entry = ic_revmap_search(map, key, &probe);

    if (entry == NULL)
        return IC_NOT_FOUND;
    ic_revmap_unlink(map, ic_revmap_probe_ref(&probe), entry);
    ic_revmap_link(map, ic_revmap_probe_ref(&probe), entry, kind, value);
    return IC_OK;
}

ic_status ic_revmap_rebind(ic_revmap *map, const void *key, uint64_t value)
{
    return ic_revmap_relink(map, key, IC_REVMAP_VALUED, value);
}

ic_status ic_revmap_rebind_negative(ic_revmap *map, const void *key)
{
    return ic_revmap_relink(map, key, IC_REVMAP_NEGATIVE, 0);
}

ic_status ic_revmap_unbind(ic_revmap *map, const void *key)
{
    return ic_revmap_relink(map, key, IC_REVMAP_UNBOUND, 0);
}

void ic_internal_revmap_remove(ic_revmap *map, uint32_t ref)
{
    ic_revmap_entry *entry = ic_revmap_at(&map->slabs, ref);

    ic_revmap_unlink(map, ref, entry);
    ic_revmap_discard(map, ref, entry);
}

ic_status ic_revmap_remove(ic_revmap *map, const void *key)
{
    ic_revmap_probe probe;

    if (ic_revmap_search(map, key, &probe) == NULL)
        return IC_NOT_FOUND;
    ic_internal_revmap_remove(map, ic_revmap_probe_ref(&probe));
    return IC_OK;
}

bool ic_revmap_is_negative(const ic_revmap_entry *entry)
{
    return (entry->internal_stamp & IC_REVMAP_NEGATIVE) != 0;
}

bool ic_revmap_is_valid(const ic_revmap *map, const ic_revmap_entry *entry)
{
    return ic_revmap_reads_valid(map, entry);
}

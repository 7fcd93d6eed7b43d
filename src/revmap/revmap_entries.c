/* revmap_entries.c - finding, inserting, rebinding and removing entries. */
#include "revmap_queue.h"

/* The end is not mixed, so that a number there stays evenly spaced. */
IC_NOINLINE uint64_t ic_internal_revmap_fold_key(const ic_revmap *map,
                                                 const void *key)
{
    size_t size = map->head.key_size;

    if (size <= 8)
        return ic_load_word(key, size);
    return ic_hash_bytes(map->options.seed, key, size - 8) +
           ic_load_word((const unsigned char *)key + size - 8, 8);
}

static IC_ALWAYS_INLINE uint32_t ic_revmap_find_sized(const ic_revmap *map,
                                                      const void *key,
                                                      size_t size)
{
    const ic_table *keys = &map->head.keys;
    uint32_t slot = keys->buckets[ic_table_bucket(
        keys, false, ic_revmap_key_word(map, key, size))];

    while (slot != IC_NONE &&
           memcmp(ic_revmap_at(map, slot) + 1, key, size) != 0)
        slot = ic_revmap_at(map, slot)->internal_next;
    return slot;
}

uint32_t ic_internal_revmap_slot_of(const ic_revmap *map, const void *key)
{
    key = ic_revmap_opaque(key);
    switch (map->head.key_size) {
    case 4:
        return ic_revmap_find_sized(map, key, 4);
    case 8:
        return ic_revmap_find_sized(map, key, 8);
    case 12:
        return ic_revmap_find_sized(map, key, 12);
    case 16:
        return ic_revmap_find_sized(map, key, 16);
    default:
        return ic_revmap_find_sized(map, key, map->head.key_size);
    }
}

ic_revmap_entry *ic_internal_revmap_search(const ic_revmap *map,
                                           const void *key)
{
    uint32_t slot = ic_internal_revmap_slot_of(map, key);

    return slot != IC_NONE ? ic_revmap_at(map, slot) : NULL;
}

/* Make an entry that is in no group the newest of one, and valid. */
static IC_ALWAYS_INLINE void ic_revmap_bind(ic_revmap *map, uint32_t slot,
                                            ic_revmap_entry *entry,
                                            uint64_t kind, uint64_t value)
{
    ic_table *values = &map->head.values;
    uint32_t *newest = &map->head.negatives;

    entry->internal_value = value;
    entry->internal_older = entry->internal_newer = IC_NONE;
    entry->internal_stamp = 0;
    if (kind == 0)
        return;
    map->serial += IC_REVMAP_SERIAL_STEP;
    entry->internal_stamp =
        IC_REVMAP_FRESH | map->serial | IC_REVMAP_NEWEST | kind;
    if (kind == IC_REVMAP_VALUED) {
        newest = ic_table_link(values, ic_revmap_values(map), value);
        if (*newest == IC_NONE) {
            ic_table_insert(values, ic_revmap_values(map), slot,
                            &entry->internal_newer, value);
            return;
        }
    }
    if (*newest != IC_NONE) {
        ic_revmap_entry *older = ic_revmap_at(map, *newest);

        entry->internal_older = *newest;
        entry->internal_newer = older->internal_newer;
        older->internal_newer = slot;
        older->internal_stamp &= ~IC_REVMAP_NEWEST;
    }
    *newest = slot;
}

/* Take an entry out of its group, if any, and out of the queue. */
static IC_ALWAYS_INLINE void ic_revmap_leave(ic_revmap *map, uint32_t slot,
                                             ic_revmap_entry *entry)
{
    ic_table *values = &map->head.values;
    uint32_t older = entry->internal_older;

    if (IC_UNLIKELY(ic_revmap_has(entry, IC_REVMAP_MARKED | IC_REVMAP_DOOMED)))
        ic_revmap_dequeue(map, slot);
    if (!ic_revmap_has(entry, IC_REVMAP_VALUED | IC_REVMAP_NEGATIVE))
        return;
    if (!ic_revmap_has(entry, IC_REVMAP_NEWEST))
        ic_revmap_at(map, entry->internal_newer)->internal_older = older;
    else if (ic_revmap_has(entry, IC_REVMAP_NEGATIVE))
        map->head.negatives = older;
    else if (older != IC_NONE)
        *ic_table_link(values, ic_revmap_values(map), entry->internal_value) =
            older;
    else
        ic_table_remove(values, ic_revmap_values(map), slot,
                        entry->internal_newer, entry->internal_value);
    if (older != IC_NONE) {
        ic_revmap_entry *heir = ic_revmap_at(map, older);

        heir->internal_newer = entry->internal_newer;
        heir->internal_stamp |= entry->internal_stamp & IC_REVMAP_NEWEST;
    }
}

static IC_ALWAYS_INLINE ic_status
ic_revmap_add_sized(ic_revmap *map, const void *key, size_t size, uint64_t kind,
                    uint64_t value, ic_revmap_entry **result)
{
    uint32_t slot = ic_revmap_find_sized(map, key, size), slab;
    ic_revmap_entry *entry;

    if (slot != IC_NONE) {
        if (result != NULL)
            *result = ic_revmap_at(map, slot);
        return IC_EXISTS;
    }
    if (IC_UNLIKELY(map->pool.free == IC_NONE ||
                    map->pool.count >= map->table_room)) {
        ic_status status = ic_revmap_reserve(map, (size_t)map->pool.count + 1);

        if (status != IC_OK)
            return status;
    }
    entry = ic_revmap_at(map, map->pool.free);
    slot = ic_pool_take(&map->pool, entry->internal_queued_next);
    slab = slot / IC_REVMAP_SLAB_SLOTS;
    map->live[slab] |= UINT64_C(1) << slot % IC_REVMAP_SLAB_SLOTS;
    map->occupied[slab / 64] |= UINT64_C(1) << slab % 64;
    ic_unpoison(entry, map->head.stride);
    memcpy(entry + 1, key, size);
    ic_table_insert(&map->head.keys, ic_revmap_keys(map), slot,
                    &entry->internal_next, ic_revmap_key_word(map, key, size));
    ic_revmap_bind(map, slot, entry, kind, value);
    if (map->options.payload_size > 0)
        memset((unsigned char *)entry + map->payload_offset, 0,
               map->options.payload_size);
    if (result != NULL)
        *result = entry;
    return IC_OK;
}

static IC_NOINLINE ic_status ic_revmap_add(ic_revmap *map, const void *key,
                                           uint64_t kind, uint64_t value,
                                           ic_revmap_entry **result)
{
    return ic_revmap_add_sized(map, ic_revmap_opaque(key), map->head.key_size,
                               kind, value, result);
}

ic_status ic_revmap_insert(ic_revmap *map, const void *key, uint64_t value,
                           ic_revmap_entry **result)
{
    uint64_t word;

    if (map->head.key_size != sizeof word)
        return ic_revmap_add(map, key, IC_REVMAP_VALUED, value, result);
    memcpy(&word, ic_revmap_opaque(key), sizeof word);
    return ic_revmap_add_sized(map, &word, sizeof word, IC_REVMAP_VALUED, value,
                               result);
}

ic_status ic_revmap_insert_negative(ic_revmap *map, const void *key,
                                    ic_revmap_entry **result)
{
    return ic_revmap_add(map, key, IC_REVMAP_NEGATIVE, 0, result);
}

ic_status ic_revmap_insert_unbound(ic_revmap *map, const void *key,
                                   ic_revmap_entry **result)
{
    return ic_revmap_add(map, key, 0, 0, result);
}

static ic_status ic_revmap_move(ic_revmap *map, const void *key, uint64_t kind,
                                uint64_t value)
{
    uint32_t slot = ic_internal_revmap_slot_of(map, key);
    ic_revmap_entry *entry;
    uint64_t held;

    if (slot == IC_NONE)
        return IC_NOT_FOUND;
    entry = ic_revmap_at(map, slot);
    held = map->head.depth > 0 ? entry->internal_stamp & IC_REVMAP_HELD : 0;
    ic_revmap_leave(map, slot, entry);
    ic_revmap_bind(map, slot, entry, kind, value);
    entry->internal_stamp |= held;
    return IC_OK;
}

ic_status ic_revmap_rebind(ic_revmap *map, const void *key, uint64_t value)
{
    return ic_revmap_move(map, key, IC_REVMAP_VALUED, value);
}

ic_status ic_revmap_rebind_negative(ic_revmap *map, const void *key)
{
    return ic_revmap_move(map, key, IC_REVMAP_NEGATIVE, 0);
}

ic_status ic_revmap_unbind(ic_revmap *map, const void *key)
{
    return ic_revmap_move(map, key, 0, 0);
}

static IC_ALWAYS_INLINE void ic_revmap_unlink(ic_revmap *map, uint32_t slot,
                                              ic_revmap_entry *entry)
{
    ic_revmap_leave(map, slot, entry);
    ic_table_remove(&map->head.keys, ic_revmap_keys(map), slot,
                    entry->internal_next,
                    ic_revmap_key_word(map, entry + 1, map->head.key_size));
}

static IC_ALWAYS_INLINE void ic_revmap_free(ic_revmap *map, uint32_t slot,
                                            ic_revmap_entry *entry)
{
    uint32_t slab = slot / IC_REVMAP_SLAB_SLOTS;

    map->live[slab] ^= UINT64_C(1) << slot % IC_REVMAP_SLAB_SLOTS;
    if (map->live[slab] == 0)
        map->occupied[slab / 64] ^= UINT64_C(1) << slab % 64;
    ic_pool_free(&map->pool, slot, &entry->internal_queued_next);
    ic_revmap_poison(map, entry);
}

void ic_internal_revmap_unlink(ic_revmap *map, uint32_t slot)
{
    ic_revmap_entry *entry = ic_revmap_at(map, slot);

    if (ic_revmap_is_gone(entry))
        ic_revmap_dequeue(map, slot);
    else
        ic_revmap_unlink(map, slot, entry);
    entry->internal_stamp &= IC_REVMAP_NEGATIVE;
}

void ic_internal_revmap_remove(ic_revmap *map, uint32_t slot)
{
    ic_internal_revmap_unlink(map, slot);
    ic_revmap_free(map, slot, ic_revmap_at(map, slot));
}

size_t ic_internal_revmap_discard(ic_revmap *map, uint64_t value)
{
    size_t count = 0;

    if (IC_UNLIKELY(map->head.depth > 0)) /* a hook may hold one of them */
        return ic_internal_revmap_invalidate(map, value, true, NULL, NULL);
    for (uint32_t next = ic_revmap_newest(map, value); next != IC_NONE;
         count++) {
        uint32_t slot = next;
        ic_revmap_entry *entry = ic_revmap_at(map, slot);

        next = entry->internal_older;
        ic_revmap_unlink(map, slot, entry);
        ic_revmap_free(map, slot, entry);
    }
    return count;
}

ic_status ic_revmap_remove(ic_revmap *map, const void *key)
{
    uint32_t slot = ic_internal_revmap_slot_of(map, key);

    ic_internal_revmap_note_key(map, key);
    if (slot == IC_NONE)
        return IC_NOT_FOUND;
    ic_internal_revmap_remove(map, slot);
    return IC_OK;
}

static inline bool ic_revmap_owns(const ic_revmap *map,
                                  const ic_revmap_entry *entry)
{
    return ic_revmap_is_gone(entry) ||
           ic_internal_revmap_search(map, entry + 1) == entry;
}

void *ic_revmap_payload(const ic_revmap *map, ic_revmap_entry *entry)
{
    IC_ASSERT(ic_revmap_owns(map, entry));
    return (unsigned char *)entry + map->payload_offset;
}

bool ic_revmap_is_negative(const ic_revmap_entry *entry)
{
    return ic_revmap_has(entry, IC_REVMAP_NEGATIVE);
}

bool ic_revmap_is_valid(const ic_revmap *map, const ic_revmap_entry *entry)
{
    IC_ASSERT(ic_revmap_owns(map, entry));
    return ic_revmap_reads_valid(map, entry);
}

bool ic_revmap_is_evicting(const ic_revmap_entry *entry)
{
    return ic_revmap_has(entry, IC_REVMAP_EVICTING);
}

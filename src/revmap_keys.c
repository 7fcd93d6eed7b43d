/* revmap_keys.c - finding, inserting, rebinding and removing by key. */
#include "invalcore/revmap.h"

#include <string.h>

#include "revmap_steps.h"

/* A group's part of the filter is made anew once this many values have left. */
#define IC_REVMAP_REFILTER_AFTER 8

/* Clear the bits of departed values from the filter words of `hash`'s group. */
static IC_NOINLINE void ic_revmap_refilter(ic_revmap *map, uint64_t hash)
{
    const ic_revmap_index *values = &map->values;
    size_t group = ic_revmap_internal_home(values, hash);
    size_t steps = 0;

    values->groups[group].removed = 0;
    memset(&map->head.filter[group * IC_REVMAP_FILTER_WORDS], 0,
           sizeof(uint64_t[IC_REVMAP_FILTER_WORDS]));
    for (;; group = ic_revmap_step(values, group, ++steps)) {
        unsigned used;

        for (used = values->groups[group].used; used != 0; used &= used - 1) {
            const ic_revmap_entry *entry = ic_revmap_at(
                map, values->groups[group].refs[ic_lowest_bit(used)]);

            ic_revmap_filter_add(
                map, ic_revmap_hash_value(map, entry->internal_value));
        }
        if (ic_revmap_ends_at(values, group, steps))
            return;
    }
}

/* Fill in a new binding, at the head of a chain that goes on with `older`. */
static inline void ic_revmap_stamp(ic_revmap *map, ic_revmap_entry *entry,
                                   uint64_t kind, uint64_t value,
                                   uint32_t older)
{
    map->serial += IC_REVMAP_SERIAL_STEP;
    entry->internal_stamp =
        kind == IC_REVMAP_UNBOUND ? kind : IC_REVMAP_FRESH | map->serial | kind;
    entry->internal_newer = IC_REVMAP_NONE;
    entry->internal_older = older;
    entry->internal_value = value;
}

/* Put an entry that is in no chain at the head of the one for its binding. */
static void ic_revmap_link(ic_revmap *map, uint32_t ref, ic_revmap_entry *entry,
                           uint64_t kind, uint64_t value)
{
    uint32_t older = IC_REVMAP_NONE;
    ic_revmap_probe probe;

    if (kind == IC_REVMAP_VALUED) {
        older = ic_revmap_search_value(map, value, &probe);
        if (older == IC_REVMAP_NONE) {
            if (ic_revmap_value_home(map, probe.hash)->removed >=
                IC_REVMAP_REFILTER_AFTER)
                ic_revmap_refilter(map, probe.hash);
            ic_revmap_add_value(map, probe.hash, ref);
            map->value_count++;
        } else {
            *ic_revmap_probe_ref(&map->values, &probe) = ref;
        }
    } else if (kind == IC_REVMAP_NEGATIVE) {
        older = map->head.negatives;
        map->head.negatives = ref;
    }
    if (older != IC_REVMAP_NONE)
        ic_revmap_at(map, older)->internal_newer = ref;
    ic_revmap_stamp(map, entry, kind, value, older);
}

static void ic_revmap_unlink(ic_revmap *map, uint32_t ref,
                             const ic_revmap_entry *entry)
{
    uint32_t newer = entry->internal_newer;
    uint32_t older = entry->internal_older;

    if (older != IC_REVMAP_NONE)
        ic_revmap_at(map, older)->internal_newer = newer;
    if (newer != IC_REVMAP_NONE) {
        ic_revmap_at(map, newer)->internal_older = older;
    } else if ((entry->internal_stamp & IC_REVMAP_NEGATIVE) != 0) {
        map->head.negatives = older;
    } else if ((entry->internal_stamp & IC_REVMAP_VALUED) != 0) {
        ic_revmap_probe probe = ic_revmap_index_locate(
            &map->values, ic_revmap_hash_value(map, entry->internal_value),
            ref);

        if (older != IC_REVMAP_NONE)
            *ic_revmap_probe_ref(&map->values, &probe) = older;
        else
            ic_revmap_drop_value(map, &probe);
    }
}

/* The whole search, with the loops folded away for the usual key sizes. */
static IC_ALWAYS_INLINE ic_revmap_entry *
ic_revmap_search_sized(const ic_revmap *map, const void *key,
                       ic_revmap_probe *probe)
{
    switch (map->head.key_size) {
    case 4:
        return ic_revmap_search_key(map, key, 4, probe);
    case 8:
        return ic_revmap_search_key(map, key, 8, probe);
    case 12:
        return ic_revmap_search_key(map, key, 12, probe);
    case 16:
        return ic_revmap_search_key(map, key, 16, probe);
    default:
        return ic_revmap_search_key(map, key, map->head.key_size, probe);
    }
}

static ic_revmap_entry *ic_revmap_search(const ic_revmap *map, const void *key,
                                         ic_revmap_probe *probe)
{
    return ic_revmap_search_sized(map, key, probe);
}

ic_revmap_entry *ic_internal_revmap_find(const ic_revmap *map, const void *key,
                                         uint64_t least_stamp)
{
    ic_revmap_probe probe;
    ic_revmap_entry *entry = ic_revmap_search_sized(map, key, &probe);

    return entry != NULL && entry->internal_stamp >= least_stamp ? entry : NULL;
}

static inline bool ic_revmap_is_full(const ic_revmap *map)
{
    return map->slabs.first_free == IC_REVMAP_NONE ||
           map->count == map->index_capacity;
}

/* Take a slot for a new key, and hand the entry to the caller. */
static IC_ALWAYS_INLINE ic_revmap_entry *
ic_revmap_start_entry(ic_revmap *map, const void *key, size_t key_size,
                      ic_revmap_entry **result)
{
    ic_revmap_entry *entry = ic_revmap_take_slot(map);

    memcpy(entry + 1, key, key_size);
    if (result != NULL)
        *result = entry;
    return entry;
}

/* Bind a new entry, and zero what follows its key. */
static IC_NOINLINE ic_status ic_revmap_finish_entry(ic_revmap *map,
                                                    uint32_t ref,
                                                    uint64_t value,
                                                    ic_revmap_entry *entry,
                                                    uint64_t kind)
{
    size_t filled = sizeof *entry + map->head.key_size;

    ic_revmap_link(map, ref, entry, kind, value);
    if (map->head.stride > filled)
        memset((unsigned char *)entry + filled, 0, map->head.stride - filled);
    return IC_OK;
}

static IC_NOINLINE ic_status ic_revmap_add(ic_revmap *map, const void *key,
                                           uint64_t value,
                                           ic_revmap_entry **result,
                                           uint64_t kind)
{
    ic_revmap_probe probe;
    ic_revmap_entry *entry = ic_revmap_search(map, key, &probe);
    uint32_t ref;

    if (entry != NULL) {
        if (result != NULL)
            *result = entry;
        return IC_EXISTS;
    }
    if (ic_revmap_is_full(map)) {
        ic_status status = ic_internal_revmap_grow(map);

        if (status != IC_OK)
            return status;
    }
    ref = map->slabs.first_free;
    ic_revmap_index_insert(&map->head.keys, probe.hash, ref);
    entry = ic_revmap_start_entry(map, key, map->head.key_size, result);
    return ic_revmap_finish_entry(map, ref, value, entry, kind);
}

/*
 * Most insertions bring a new key and a new value, and both fit in their home
 * groups. That takes no loop and no call; anything else goes the general way.
 */
ic_status ic_revmap_insert(ic_revmap *map, const void *key, uint64_t value,
                           ic_revmap_entry **result)
{
    ic_revmap_index *keys = &map->head.keys;
    uint32_t ref = map->slabs.first_free;
    ic_revmap_probe probe;
    ic_revmap_entry *entry;
    uint64_t hash;
    size_t home;

    if (IC_UNLIKELY(map->head.key_size != IC_REVMAP_WORD_KEY ||
                    ic_revmap_is_full(map)))
        return ic_revmap_add(map, key, value, result, IC_REVMAP_VALUED);
    probe = ic_revmap_probe_start(
        keys, ic_revmap_hash_key(map, key, IC_REVMAP_WORD_KEY));
    if (IC_UNLIKELY((probe.candidates | keys->groups[probe.group].passed) !=
                        0 ||
                    !ic_revmap_has_room(keys, probe.group)))
        return ic_revmap_add(map, key, value, result, IC_REVMAP_VALUED);
    ic_revmap_group_insert(keys, probe.group, probe.hash, ref);
    entry = ic_revmap_start_entry(map, key, IC_REVMAP_WORD_KEY, result);

    hash = ic_revmap_hash_value(map, value);
    home = ic_revmap_internal_home(&map->values, hash);
    if (IC_UNLIKELY(map->head.stride > sizeof *entry + IC_REVMAP_WORD_KEY ||
                    map->values.groups[home].removed >=
                        IC_REVMAP_REFILTER_AFTER ||
                    !ic_revmap_has_room(&map->values, home) ||
                    !ic_revmap_filter_add(map, hash)))
        return ic_revmap_finish_entry(map, ref, value, entry, IC_REVMAP_VALUED);
    ic_revmap_group_insert(&map->values, home, hash, ref);
    map->value_count++;
    ic_revmap_stamp(map, entry, IC_REVMAP_VALUED, value, IC_REVMAP_NONE);
    return IC_OK;
}

ic_status ic_revmap_insert_negative(ic_revmap *map, const void *key,
                                    ic_revmap_entry **result)
{
    return ic_revmap_add(map, key, 0, result, IC_REVMAP_NEGATIVE);
}

ic_status ic_revmap_insert_unbound(ic_revmap *map, const void *key,
                                   ic_revmap_entry **result)
{
    return ic_revmap_add(map, key, 0, result, IC_REVMAP_UNBOUND);
}

static ic_status ic_revmap_relink(ic_revmap *map, const void *key,
                                  uint64_t kind, uint64_t value)
{
    ic_revmap_probe probe;
    ic_revmap_entry *entry = ic_revmap_search(map, key, &probe);

    if (entry == NULL)
        return IC_NOT_FOUND;
    ic_revmap_unlink(map, *ic_revmap_probe_ref(&map->head.keys, &probe), entry);
    ic_revmap_link(map, *ic_revmap_probe_ref(&map->head.keys, &probe), entry,
                   kind, value);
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
    ic_revmap_entry *entry = ic_revmap_at(map, ref);

    ic_revmap_unlink(map, ref, entry);
    ic_revmap_discard(map, ref, entry);
}

ic_status ic_revmap_remove(ic_revmap *map, const void *key)
{
    ic_revmap_probe probe;
    ic_revmap_entry *entry = ic_revmap_search(map, key, &probe);
    uint32_t ref;

    if (entry == NULL)
        return IC_NOT_FOUND;
    ref = *ic_revmap_probe_ref(&map->head.keys, &probe);
    ic_revmap_index_remove(&map->head.keys, &probe);
    ic_revmap_unlink(map, ref, entry);
    ic_revmap_free_slot(map, ref, entry);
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

bool ic_revmap_is_evicting(const ic_revmap_entry *entry)
{
    return (entry->internal_stamp & IC_REVMAP_EVICTING) != 0;
}

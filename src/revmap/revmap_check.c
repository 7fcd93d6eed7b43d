/*
 * revmap_check.c - the audit of a revmap.
 *
 * Each stage follows only links that an earlier one has found sound.
 */
#include "invalcore/revmap.h"

#include "revmap_groups.h"

/* Whether `ref` names a slot of a slab that exists. */
static bool ic_revmap_is_slot(const ic_revmap *map, uint32_t ref)
{
    uint32_t number = ref / IC_REVMAP_SLAB_SLOTS;

    return ic_revmap_bitmap_has(&map->slabs.present, number) &&
           ref % IC_REVMAP_SLAB_SLOTS <
               ic_internal_revmap_slab_size(map, number);
}

static const char *ic_revmap_check_slabs(const ic_revmap *map)
{
    size_t capacity = 0, live = 0, spare = 0;
    uint32_t number = 0, ref = 0;

    while ((number = ic_revmap_bitmap_next(&map->slabs.present, number)) !=
           IC_REVMAP_NONE)
        capacity += ic_internal_revmap_slab_size(map, number++);
    if (capacity != map->slabs.capacity)
        return "the slabs do not add up to the capacity";

    for (; (ref = ic_revmap_live_from(map, ref)) != IC_REVMAP_NONE; live++) {
        if (!ic_revmap_is_slot(map, ref++))
            return "a live slot lies outside the slabs";
    }
    if (live != ic_revmap_count(map))
        return "the live slots do not add up to the count";

    for (ref = map->slabs.first_free;
         ref != IC_REVMAP_NONE && spare <= capacity;
         ref = ic_revmap_at(map, ref)->internal_parent, spare++) {
        if (!ic_revmap_is_slot(map, ref) || ic_revmap_is_live(map, ref))
            return "the free list holds a slot that is not free";
    }
    if (live + spare != capacity)
        return "the free list has the wrong length";
    return NULL;
}

/* The chains must end, and hold as many members as the indexes say. */
static const char *ic_revmap_check_chains(const ic_revmap *map)
{
    size_t most = ic_revmap_count(map), keys = 0, values = 0;
    size_t bucket;

    for (bucket = 0; bucket < map->buckets; bucket++) {
        const ic_revmap_entry *entry = map->head.key_buckets[bucket];
        uint32_t ref = map->value_buckets[bucket];

        for (; entry != NULL && keys <= most; keys++)
            entry = entry->internal_chain.next;
        for (; ref != IC_REVMAP_NONE && values <= most; values++) {
            if (!ic_revmap_is_live(map, ref))
                return "the value index refers to a free slot";
            ref = ic_revmap_at(map, ref)->internal_newer;
        }
    }
    if (keys != most || values != map->head.values.members)
        return "an index holds the wrong number of members";
    return NULL;
}

static const char *ic_revmap_check_filters(const ic_revmap *map,
                                           const ic_revmap_index *index)
{
    uint64_t collisions = 0;
    size_t bucket;

    for (bucket = 0; bucket < map->buckets; bucket++) {
        uint16_t filter;
        uint64_t length =
            ic_internal_revmap_survey(map, index, bucket, &filter);

        if ((filter & ~index->filters[bucket]) != 0 ||
            ((filter ^ index->filters[bucket]) & IC_REVMAP_LENGTH) != 0)
            return "a bucket's filter does not fit its chain";
        collisions += length * (length - 1) / 2;
    }
    return collisions != index->collisions ? "an index miscounts its collisions"
                                           : NULL;
}

/* Falling priorities also prove that the links form no cycle. */
static bool ic_revmap_is_child(const ic_revmap *map, uint32_t child,
                               uint32_t parent)
{
    return child == IC_REVMAP_NONE ||
           (ic_revmap_is_live(map, child) &&
            ic_revmap_at(map, child)->internal_parent == parent &&
            ic_revmap_priority(map, ic_revmap_at(map, child)) <
                ic_revmap_priority(map, ic_revmap_at(map, parent)));
}

static const char *ic_revmap_check_entry(const ic_revmap *map, uint32_t ref)
{
    const ic_revmap_entry *entry = ic_revmap_at(map, ref);

    if (ic_internal_revmap_search(map, entry + 1, 0) != entry)
        return "an entry cannot be found by its key";
    if (!ic_revmap_is_live(map, entry->internal_parent) ||
        ic_internal_revmap_ref_of(map, entry) != ref)
        return "an entry is not its parent's child";
    if (!ic_revmap_is_child(map, entry->internal_older, ref) ||
        (!ic_revmap_has_flag(entry, IC_REVMAP_NEWEST) &&
         !ic_revmap_is_child(map, entry->internal_newer, ref)))
        return "an entry has a child that is not its own";
    return NULL;
}

/* Audit the group whose newest entry is `newest`, and add it to `total`. */
static const char *ic_revmap_check_group(const ic_revmap *map, uint32_t newest,
                                         uint64_t kind, size_t *total)
{
    uint64_t newer_serial = map->serial + 1;
    bool may_be_valid = kind != IC_REVMAP_DEFERRED;
    uint32_t ref;

    if (newest != IC_REVMAP_NONE && !ic_revmap_is_live(map, newest))
        return "a group starts at a free slot";
    for (ref = newest; ref != IC_REVMAP_NONE; ++*total) {
        const ic_revmap_entry *entry = ic_revmap_at(map, ref);

        if (ic_revmap_kind(entry) != kind ||
            (kind != IC_REVMAP_DEFERRED &&
             entry->internal_value !=
                 ic_revmap_at(map, newest)->internal_value))
            return "an entry is in the wrong group";
        if (ic_revmap_serial(entry) >= newer_serial ||
            ic_revmap_has_flag(entry, IC_REVMAP_NEWEST) != (ref == newest))
            return "a group is out of order";
        if (ic_revmap_reads_valid(map, entry) && !may_be_valid)
            return "a valid entry lies behind a stale one";
        newer_serial = ic_revmap_serial(entry);
        may_be_valid = may_be_valid && ic_revmap_may_precede_valid(map, entry);
        ref = ic_internal_revmap_older(map, ref);
    }
    return NULL;
}

static const char *ic_revmap_check_groups(const ic_revmap *map)
{
    ic_revmap_sweep sweep = {0, 0, 0};
    const ic_revmap_entry *entry;
    size_t entries = 0, values = 0;
    const char *fault = ic_revmap_check_group(map, map->head.negatives,
                                              IC_REVMAP_NEGATIVE, &entries);

    if (fault == NULL)
        fault = ic_revmap_check_group(map, map->head.deferred,
                                      IC_REVMAP_DEFERRED, &entries);
    while (fault == NULL &&
           (entry = ic_revmap_sweep_next(map, &sweep)) != NULL) {
        entries += entry->internal_stamp == IC_REVMAP_UNBOUND;
        if (ic_revmap_kind(entry) != IC_REVMAP_VALUED ||
            !ic_revmap_has_flag(entry, IC_REVMAP_NEWEST))
            continue;
        if (*ic_revmap_value_link(map, entry->internal_value) != sweep.ref)
            return "a group cannot be found by its value";
        values++;
        fault =
            ic_revmap_check_group(map, sweep.ref, IC_REVMAP_VALUED, &entries);
    }
    if (fault == NULL &&
        (entries != ic_revmap_count(map) || values != map->head.values.members))
        return "a bound entry is in no group";
    return fault;
}

const char *ic_revmap_check(const ic_revmap *map)
{
    const char *fault = ic_revmap_check_slabs(map);
    ic_revmap_sweep sweep = {0, 0, 0};

    if (fault == NULL)
        fault = ic_revmap_check_chains(map);
    while (fault == NULL && ic_revmap_sweep_next(map, &sweep) != NULL)
        fault = ic_revmap_check_entry(map, sweep.ref);
    if (fault == NULL)
        fault = ic_revmap_check_groups(map);
    if (fault == NULL)
        fault = ic_revmap_check_filters(map, &map->head.keys);
    if (fault == NULL)
        fault = ic_revmap_check_filters(map, &map->head.values);
    return fault;
}

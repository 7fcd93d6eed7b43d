/* revmap_check.c - the audit. Walks are bounded, so damage cannot hang it. */
#include "revmap_queue.h"

/* What the walks have met. */
typedef struct ic_revmap_census {
    uint32_t entries, gone, bound, grouped, queued[2], listed;
    uint32_t hook_users[IC_REVMAP_HOOKS];
} ic_revmap_census;

static bool ic_revmap_is_free(const ic_revmap *map, uint32_t slot)
{
    uint32_t slab = slot / IC_REVMAP_SLAB_SLOTS;

    return slab < map->slab_count && map->head.slabs[slab] != NULL &&
           slot % IC_REVMAP_SLAB_SLOTS < map->slab_slots &&
           !ic_revmap_is_live(map, slot);
}

static const char *ic_revmap_check_free_slots(const ic_revmap *map)
{
    uint32_t count = map->pool.count;

    for (uint32_t slot = map->pool.free; slot != IC_NONE;
         slot = ic_revmap_at(map, slot)->internal_queued_next)
        if (!ic_revmap_is_free(map, slot) || count++ >= map->pool.capacity)
            return "the list of free slots is broken";
    return count == map->pool.capacity
               ? NULL
               : "the slots do not add up to the capacity";
}

static const char *ic_revmap_check_group(const ic_revmap *map, uint32_t newest,
                                         ic_revmap_census *met)
{
    bool swept = false, doomed = false;

    for (uint32_t slot = newest;;) {
        const ic_revmap_entry *entry = ic_revmap_at(map, slot);
        const ic_revmap_entry *older;

        met->grouped++;
        swept |= ic_revmap_has(entry, IC_REVMAP_SWEPT | IC_REVMAP_DOOMED);
        if ((swept && ic_revmap_reads_valid(map, entry)) ||
            (doomed && !ic_revmap_has(entry, IC_REVMAP_DOOMED)))
            return "an invalidation would stop short of an entry";
        doomed = ic_revmap_has(entry, IC_REVMAP_DOOMED);
        if (entry->internal_older == IC_NONE)
            return NULL;
        if (!ic_revmap_is_live(map, entry->internal_older))
            return "a group's list is broken";
        older = ic_revmap_at(map, entry->internal_older);
        if (older->internal_newer != slot ||
            older->internal_value != entry->internal_value ||
            ic_revmap_serial(older) >= ic_revmap_serial(entry))
            return "a group's list is broken";
        slot = entry->internal_older;
    }
}

static const char *ic_revmap_check_entry(const ic_revmap *map, uint32_t slot,
                                         ic_revmap_census *met)
{
    const ic_revmap_entry *entry = ic_revmap_at(map, slot);

    met->entries++;
    met->gone += ic_revmap_is_gone(entry);
    met->bound += ic_revmap_serial(entry) != 0;
    met->queued[false] += ic_revmap_has(entry, IC_REVMAP_MARKED);
    met->queued[true] += ic_revmap_has(entry, IC_REVMAP_DOOMED);
    if (!ic_revmap_has(entry, IC_REVMAP_NEWEST))
        return NULL;
    if (slot != (ic_revmap_has(entry, IC_REVMAP_NEGATIVE)
                     ? map->head.negatives
                     : ic_revmap_newest(map, entry->internal_value)))
        return "a group is not found by its value";
    return ic_revmap_check_group(map, slot, met);
}

static const char *ic_revmap_check_queue(const ic_revmap *map,
                                         ic_revmap_census *met)
{
    for (uint32_t section = 1; section < IC_REVMAP_SECTIONS; section++)
        for (uint32_t previous = section, slot = map->queue.firsts[section];
             slot != IC_NONE; previous = slot,
                      slot = ic_revmap_at(map, slot)->internal_queued_next) {
            if (!ic_revmap_is_live(map, slot) ||
                !ic_revmap_has(ic_revmap_at(map, slot),
                               IC_REVMAP_MARKED | IC_REVMAP_DOOMED) ||
                *ic_revmap_queued_previous(map, slot) != previous)
                return "the queue is broken";
            met->listed++;
            met->hook_users[ic_revmap_hook_of(ic_revmap_at(map, slot))]++;
        }
    if (met->listed != met->queued[false] + met->queued[true] ||
        memcmp(met->queued, map->head.queued, sizeof met->queued) != 0 ||
        memcmp(met->hook_users, map->queue.hook_users,
               sizeof met->hook_users) != 0)
        return "the queue does not add up to its counts";
    return NULL;
}

const char *ic_revmap_check(const ic_revmap *map)
{
    ic_members keys = ic_revmap_keys(map), values = ic_revmap_values(map);
    const char *fault = ic_revmap_check_free_slots(map);
    ic_revmap_census met = {0};
    uint32_t slot = IC_NONE;

    if (fault == NULL)
        fault = ic_internal_table_check(&map->head.keys, &keys,
                                        ic_revmap_is_live, map);
    if (fault == NULL)
        fault = ic_internal_table_check(&map->head.values, &values,
                                        ic_revmap_is_live, map);
    while (fault == NULL &&
           (slot = ic_internal_revmap_live_from(map, slot + 1)) != IC_NONE)
        fault = ic_revmap_check_entry(map, slot, &met);
    if (fault != NULL)
        return fault;
    if (met.entries != map->pool.count || met.grouped != met.bound ||
        met.entries - met.gone != map->head.keys.count)
        return "the entries do not add up to the counts";
    return ic_revmap_check_queue(map, &met);
}

/*
 * revmap.c - a chained hash table with a second index on its values.
 *
 * Layout.  Entries lie in slabs and never move (revmap_slabs.c). One hash table
 * finds them by key. Those that share a value form a group, a doubly linked
 * list whose newest entry stands in a second table (revmap_entries.c). Negative
 * entries are one more group. The second table has filters, because most
 * invalidations match nothing.
 *
 * Validity.  Each binding takes a new serial, which the entry's stamp holds.
 * An entry is valid while its stamp is at least the map's `valid_from`, so
 * marking everything stale only raises that. Serials fall along a group, which
 * lets a scan find its place again (revmap_scan.c).
 *
 * Hooks.  An invalidation queues its matches, and then runs their hooks
 * (revmap_invalidate.c). A queued entry stays in its group.
 *
 * Invariants, which hold whenever a hook or the allocator is called.
 * - Every entry is in the table of keys, and every bound one is in one group.
 * - Both tables have room for every entry, so rebinding never allocates.
 * - In a group, all entries older than a swept one are stale, so a marking
 *   stops there. An eviction likewise stops at the first that is doomed.
 *
 * This file makes a map and manages its room.
 */
#include "revmap_internal.h"

/* Up to so many buckets, a table trades memory for speed. */
#define IC_REVMAP_SMALL_TABLE 65536

static size_t ic_revmap_size(const ic_revmap_options *options)
{
    return (sizeof(ic_revmap) + 7) / 8 * 8 +
           ic_internal_history_size(options->history);
}

ic_status ic_revmap_create(const ic_revmap_options *options, ic_revmap **result)
{
    ic_revmap_options chosen = {.key_size = 0};
    ic_revmap *map;

    if (options != NULL)
        chosen = *options;
    if (chosen.key_size == 0)
        chosen.key_size = sizeof(uint64_t);
    if (chosen.key_size > IC_REVMAP_MAX_KEY_SIZE ||
        chosen.payload_size > IC_REVMAP_MAX_PAYLOAD_SIZE ||
        chosen.history > IC_REVMAP_MAX_HISTORY)
        return IC_TOO_LARGE;
    if (!ic_internal_resolve_allocator(&chosen.allocator))
        return IC_INVALID;
    map = ic_allocate(&chosen.allocator, 1, ic_revmap_size(&chosen));
    if (map == NULL)
        return IC_NO_MEMORY;

    chosen.seed = ic_choose_seed(chosen.seed, map);
    *map = (ic_revmap){.options = chosen};
    map->head.keys = map->head.values = ic_internal_table_empty(chosen.seed);
    map->head.key_size = chosen.key_size;
    map->head.valid_from = IC_REVMAP_FRESH;
    map->head.history = ic_internal_history_start((uint64_t *)(void *)map +
                                                      (sizeof *map + 7) / 8,
                                                  chosen.history, chosen.seed);
    ic_internal_revmap_lay_out(map);
    *result = map;
    return IC_OK;
}

static void ic_revmap_release_room(ic_revmap *map)
{
    ic_internal_revmap_release_slabs(map);
    ic_table_release(&map->head.keys, false, &map->options.allocator);
    ic_table_release(&map->head.values, true, &map->options.allocator);
    map->head.keys = map->head.values =
        ic_internal_table_empty(map->options.seed);
    map->table_room = 0;
}

void ic_revmap_destroy(ic_revmap *map)
{
    ic_revmap_options options;

    if (map == NULL)
        return;
    options = map->options;
    ic_revmap_release_room(map);
    ic_release(&options.allocator, map, 1, ic_revmap_size(&options));
}

static uint32_t ic_revmap_most_entries(uint32_t buckets)
{
    return buckets <= IC_REVMAP_SMALL_TABLE ? buckets / 2
                                            : buckets + buckets / 8 * 3;
}

/* A small table that is `outgrown` grows fourfold, to be rebuilt less often. */
static uint32_t ic_revmap_buckets_for(size_t count, uint32_t outgrown)
{
    uint32_t buckets = 32;

    while (ic_revmap_most_entries(buckets) < count ||
           (outgrown < IC_REVMAP_SMALL_TABLE && buckets < 4 * outgrown))
        buckets *= 2;
    return buckets;
}

/* Like ic_table_resize(), but by slot, which reads memory in order. */
static IC_ALWAYS_INLINE bool ic_revmap_rebuild(ic_revmap *map, bool by_value,
                                               uint32_t buckets)
{
    const uint64_t leads = IC_REVMAP_NEWEST | IC_REVMAP_VALUED;
    ic_members members = by_value ? ic_revmap_values(map) : ic_revmap_keys(map);
    ic_table *old = by_value ? &map->head.values : &map->head.keys;
    ic_table fresh, table;

    if (old->bucket_count == buckets)
        return true;
    if (!ic_internal_table_allocate(old, by_value, &map->options.allocator,
                                    buckets, &fresh))
        return false;
    table = fresh;
    for (uint32_t slab = 0; slab < map->slab_count; slab++)
        for (uint64_t live = map->live[slab]; live != 0; live &= live - 1) {
            uint32_t slot = slab * IC_REVMAP_SLAB_SLOTS + ic_lowest_bit(live);
            const ic_revmap_entry *entry = ic_revmap_at(map, slot);

            if (by_value ? (entry->internal_stamp & leads) == leads
                         : !ic_revmap_is_gone(entry))
                ic_table_insert(&table, members, slot, members.link(map, slot),
                                members.word(map, slot));
        }
    ic_table_release(old, by_value, &map->options.allocator);
    *old = table;
    return true;
}

static bool ic_revmap_resize_tables(ic_revmap *map, uint32_t buckets)
{
    uint32_t room = ic_revmap_most_entries(buckets);

    if (room < map->table_room)
        map->table_room = room;
    /* The larger request goes first, so a ceiling on size changes nothing. */
    if (!ic_revmap_rebuild(map, true, buckets) ||
        !ic_revmap_rebuild(map, false, buckets))
        return false;
    map->table_room = room;
    return true;
}

ic_status ic_revmap_reserve(ic_revmap *map, size_t count)
{
    if (count > ic_internal_revmap_slabs_limit(map))
        return IC_TOO_LARGE;
    if (count > map->table_room &&
        !ic_revmap_resize_tables(
            map, ic_revmap_buckets_for(count, map->head.keys.bucket_count)))
        return IC_NO_MEMORY;
    while (map->pool.capacity < count)
        if (!ic_internal_revmap_add_slab(map))
            return IC_NO_MEMORY;
    return IC_OK;
}

void ic_revmap_clear(ic_revmap *map)
{
    uint32_t slot = IC_NONE;

    ic_revmap_mark_all_stale(map);
    while ((slot = ic_internal_revmap_live_from(map, slot)) != IC_NONE)
        ic_internal_revmap_remove(map, slot);
}

ic_status ic_revmap_shrink(ic_revmap *map)
{
    if (map->pool.count == 0) {
        ic_revmap_release_room(map);
        return IC_OK;
    }
    return ic_internal_revmap_shrink_slabs(map) &&
                   ic_revmap_resize_tables(
                       map, ic_revmap_buckets_for(map->pool.count, 0))
               ? IC_OK
               : IC_NO_MEMORY;
}

size_t ic_revmap_count(const ic_revmap *map)
{
    return map->head.keys.count;
}

ic_revmap_stats ic_revmap_get_stats(const ic_revmap *map)
{
    const ic_table *keys = &map->head.keys, *values = &map->head.values;

    return (ic_revmap_stats){
        .bytes = ic_revmap_size(&map->options) +
                 ic_internal_revmap_slabs_bytes(map) +
                 ic_table_bytes(keys, false) + ic_table_bytes(values, true),
        .capacity = ic_lesser(map->table_room, map->pool.capacity),
        .values = values->count,
        .key_probes = keys->count + keys->collisions,
        .value_probes = values->count + values->collisions};
}

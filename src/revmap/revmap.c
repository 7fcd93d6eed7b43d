/*
 * revmap.c - a chained hash table with a second index on its values.
 *
 * Layout.  Entries lie in slabs and never move (revmap_slabs.h). The key index
 * points straight at them, so a hit reads one bucket and the entry. Entries
 * that share a value form a group (revmap_groups.h), and the value index leads
 * to each group's newest entry. A few bits beside each bucket act as a filter
 * (revmap_index.h), for most invalidations match nothing.
 *
 * Hashing.  Relation numbers are nearly consecutive, and a mixing hash would
 * throw that away. So a bucket is the top of one product, and the multiplier
 * starts as the reciprocal of a prime, which makes it the division method:
 * neighbours stay neighbours, and an arithmetic progression does not collide.
 * A guard counts collisions. If they pass what chance explains, the index is
 * rehashed with a pseudo-random multiplier, which makes the same product
 * multiply-shift universal hashing. A seed selects that from the start.
 *
 * Validity.  Each binding takes a new serial, which the entry's stamp holds.
 * An entry is valid while its stamp is at least the map's `valid_from`, so
 * marking everything stale only raises that.
 *
 * Invariants, which revmap_check.c audits.
 * - Every entry is in the key index, and every bound one is in one group.
 * - In a group, newest first, the valid entries come before the stale ones, so
 *   marking stops at the first of those. One marked by its key is the
 *   exception, and has the flag LONE until a marking has passed it.
 * - A bucket's filter has the tag of every member. Its length, and the index's
 *   count of collisions, are exact.
 * - All this holds whenever a hook or the allocator is called.
 *
 * Alternatives that lost.
 * - Open addressing with SIMD tags, as in a Swiss table. It needs a mixing
 *   hash, and a hit goes through tags, a reference and the slab directory.
 *   It was smaller, and quicker to remove random keys from a large map, but
 *   slower on recorded traces.
 * - A doubly linked list for each group. A cursor whose entry had left walked
 *   back from the head, so a hook that removed other matches was quadratic.
 * - Open addressing on the same product, in windows of eight 16-bit tags. It
 *   was slower on the traces and without a match, and no quicker with one.
 * - Conditional moves in place of the branches of a chain. They helped only
 *   lookups of random keys in a small map, and slowed consecutive ones.
 * - No filter. An invalidation without a match took 4 to 18 times as long.
 * - Reading the rest of a chain to clear a departed tag at once. That slowed an
 *   eviction by about as much as it sped up the key's return.
 * - One bit for each tag, which can be cleared at once. Its false positives
 *   nearly doubled the time of an invalidation without a match.
 *
 * This file makes a map and manages its room.
 */
#include "invalcore/revmap.h"

#include "../base/allocator.h"
#include "revmap_index.h"

/* Up to this many buckets, indexes grow fourfold, to rebuild less. */
#define IC_REVMAP_TINY_INDEX 32768

ic_status ic_revmap_create(const ic_revmap_options *options, ic_revmap **result)
{
    ic_revmap_options chosen = {.key_size = 0};
    ic_revmap *map;

    if (options != NULL)
        chosen = *options;
    if (chosen.key_size == 0)
        chosen.key_size = sizeof(uint64_t);
    if (chosen.key_size > IC_REVMAP_MAX_KEY_SIZE ||
        chosen.payload_size > IC_REVMAP_MAX_PAYLOAD_SIZE)
        return IC_TOO_LARGE;
    if (!ic_internal_resolve_allocator(&chosen.allocator))
        return IC_INVALID;
    map = ic_internal_revmap_allocate(&chosen.allocator, 1, sizeof *map);
    if (map == NULL)
        return IC_NO_MEMORY;

    *map = (ic_revmap){.seed = chosen.seed, .allocator = chosen.allocator};
    map->head.key_size = chosen.key_size;
    map->head.valid_from = IC_REVMAP_FRESH;
    map->head.negatives = map->head.deferred = IC_REVMAP_NONE;
    map->slabs.first_free = IC_REVMAP_NONE;
    map->slabs.stride = sizeof(ic_revmap_entry) +
                        ic_revmap_padded(chosen.key_size) +
                        ic_revmap_padded(chosen.payload_size);
    ic_revmap_void_tickets(map); /* so that 0 is none */
    ic_internal_revmap_resize_indexes(map, IC_REVMAP_FIRST_BUCKETS);
    *result = map;
    return IC_OK;
}

void ic_revmap_destroy(ic_revmap *map)
{
    ic_allocator allocator;

    if (map == NULL)
        return;
    allocator = map->allocator;
    ic_internal_revmap_slabs_destroy(map);
    ic_release(&allocator, map->index_block, map->buckets,
               IC_REVMAP_BUCKET_BYTES);
    ic_release(&allocator, map, 1, sizeof *map);
}

/* Make room for `count` entries. Grown indexes get `least_buckets` or more. */
static ic_status ic_revmap_make_room(ic_revmap *map, size_t count,
                                     size_t least_buckets)
{
    if (count > ic_internal_revmap_slabs_limit(map))
        return IC_TOO_LARGE;
    /* The largest request goes first, so a ceiling on size changes nothing. */
    if (count > map->index_capacity) {
        size_t buckets = ic_internal_revmap_buckets_for(count);

        if (!ic_internal_revmap_resize_indexes(
                map, buckets > least_buckets ? buckets : least_buckets))
            return IC_NO_MEMORY;
    }
    return ic_internal_revmap_slabs_reserve(map, count) ? IC_OK : IC_NO_MEMORY;
}

ic_status ic_revmap_reserve(ic_revmap *map, size_t count)
{
    return ic_revmap_make_room(map, count, 0);
}

ic_status ic_internal_revmap_grow(ic_revmap *map)
{
    return ic_revmap_make_room(
        map, ic_revmap_count(map) + 1,
        map->buckets <= IC_REVMAP_TINY_INDEX ? 4 * map->buckets : 0);
}

void ic_revmap_clear(ic_revmap *map)
{
    ic_revmap_sweep sweep = {0, 0, 0};
    ic_revmap_entry *entry;

    ic_revmap_void_tickets(map);
    ic_internal_revmap_wipe_indexes(map);
    map->head.negatives = map->head.deferred = IC_REVMAP_NONE;
    while ((entry = ic_revmap_sweep_next(map, &sweep)) != NULL)
        ic_revmap_free_slot(map, sweep.ref, entry);
}

ic_status ic_revmap_shrink(ic_revmap *map)
{
    size_t buckets = ic_internal_revmap_buckets_for(ic_revmap_count(map));

    if (!ic_internal_revmap_slabs_shrink(map))
        return IC_NO_MEMORY;
    if (buckets < map->buckets &&
        !ic_internal_revmap_resize_indexes(map, buckets))
        return IC_NO_MEMORY;
    return IC_OK;
}

size_t ic_revmap_count(const ic_revmap *map)
{
    return map->head.keys.members;
}

ic_revmap_stats ic_revmap_get_stats(const ic_revmap *map)
{
    const ic_revmap_index *keys = &map->head.keys, *values = &map->head.values;
    ic_revmap_stats stats;

    stats.bytes = sizeof *map + ic_internal_revmap_slabs_bytes(map);
    if (map->index_block != NULL)
        stats.bytes += map->buckets * IC_REVMAP_BUCKET_BYTES;
    stats.capacity = map->index_capacity;
    if (stats.capacity > map->slabs.capacity)
        stats.capacity = map->slabs.capacity;
    stats.values = values->members;
    stats.key_probes = keys->members + keys->collisions;
    stats.value_probes = values->members + values->collisions;
    return stats;
}

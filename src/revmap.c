/* revmap.c - making a revmap, and managing its room. */
#include "invalcore/revmap.h"

#include <string.h>

#include "allocator.h"
#include "revmap_steps.h"

/* Clearing removes entries singly while the room is this many times theirs. */
#define IC_REVMAP_SPARSE 16

/* Up to this many groups (36 kB), indexes grow fourfold, to rebuild less. */
#define IC_REVMAP_TINY_INDEX 256

/* Below this many (2.4 MB), time counts for more than memory: keep emptier. */
#define IC_REVMAP_LARGE_INDEX 16384

/* The most entries for each group. */
#define IC_REVMAP_SMALL_LOAD 6
#define IC_REVMAP_LARGE_LOAD 9

static size_t ic_revmap_round_up_8(size_t size)
{
    return (size + 7) / 8 * 8;
}

/* The indexes' block in cache lines, with room to start on one. */
static size_t ic_revmap_block_lines(size_t groups)
{
    return (size_t)((uint64_t)groups * IC_REVMAP_BYTES_PER_GROUP /
                    IC_REVMAP_LINE) +
           2;
}

static size_t ic_revmap_capacity_of(size_t groups)
{
    return groups * (groups < IC_REVMAP_LARGE_INDEX ? IC_REVMAP_SMALL_LOAD
                                                    : IC_REVMAP_LARGE_LOAD);
}

/* Double `groups` until they hold `count`, which is within the maximum. */
static size_t ic_revmap_groups_for(size_t count, size_t groups)
{
    while (ic_revmap_capacity_of(groups) < count)
        groups *= 2;
    return groups;
}

/* Lay out two empty indexes of `groups` groups each. */
static void ic_revmap_reset_indexes(ic_revmap *map, size_t groups)
{
    void *start = map->index_block != NULL ? ic_revmap_align(map->index_block)
                                           : map->first_indexes;
    ic_revmap_index *keys = &map->head.keys;

    *keys = (ic_revmap_index){.groups = start, .mask = groups - 1};
    map->values = *keys;
    map->values.groups += groups;
    map->head.filter = (void *)(map->values.groups + groups);
    map->head.filter_mask = groups * IC_REVMAP_FILTER_WORDS - 1;
    map->index_capacity = ic_revmap_capacity_of(groups);
    /* This also touches reserved pages, so that no insertion has to. */
    memset(start, 0, groups * IC_REVMAP_BYTES_PER_GROUP);
}

static void ic_revmap_release_indexes(ic_revmap *map)
{
    ic_release(&map->allocator, map->index_block,
               ic_revmap_block_lines(map->head.keys.mask + 1), IC_REVMAP_LINE);
}

static bool ic_revmap_resize_indexes(ic_revmap *map, size_t groups)
{
    void *block = NULL;

    if (groups > 1) {
        block = ic_internal_revmap_allocate(
            &map->allocator, ic_revmap_block_lines(groups), IC_REVMAP_LINE);
        if (block == NULL)
            return false;
    }
    ic_revmap_release_indexes(map);
    map->index_block = block;
    ic_revmap_reset_indexes(map, groups);
    ic_internal_revmap_fill_indexes(map);
    return true;
}

ic_status ic_revmap_create(const ic_revmap_options *options, ic_revmap **result)
{
    ic_revmap_options chosen = {.key_size = 0};
    ic_revmap *map;

    if (options != NULL)
        chosen = *options;
    if (chosen.key_size == 0)
        chosen.key_size = IC_REVMAP_WORD_KEY;
    if (chosen.key_size > IC_REVMAP_MAX_KEY_SIZE ||
        chosen.payload_size > IC_REVMAP_MAX_PAYLOAD_SIZE)
        return IC_TOO_LARGE;
    if (!ic_internal_resolve_allocator(&chosen.allocator))
        return IC_INVALID;
    map = ic_internal_revmap_allocate(&chosen.allocator, 1, sizeof *map);
    if (map == NULL)
        return IC_NO_MEMORY;

    *map = (ic_revmap){.slabs.first_free = IC_REVMAP_NONE,
                       .allocator = chosen.allocator};
    map->head.stride = sizeof(ic_revmap_entry) +
                       ic_revmap_round_up_8(chosen.key_size) +
                       ic_revmap_round_up_8(chosen.payload_size);
    map->head.key_size = chosen.key_size;
    map->head.seed = chosen.seed;
    map->head.valid_from = IC_REVMAP_FRESH;
    map->head.ticket = 1;
    map->head.negatives = IC_REVMAP_NONE;
    ic_revmap_reset_indexes(map, 1);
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
    ic_revmap_release_indexes(map);
    ic_release(&allocator, map, 1, sizeof *map);
}

/* Make room for `count` entries. Grown indexes get `least_groups` or more. */
static ic_status ic_revmap_make_room(ic_revmap *map, size_t count,
                                     size_t least_groups)
{
    if (count > ic_internal_revmap_slabs_limit(map))
        return IC_TOO_LARGE;
    /* The largest request goes first, so a ceiling on size changes nothing. */
    if (count > map->index_capacity &&
        !ic_revmap_resize_indexes(map,
                                  ic_revmap_groups_for(count, least_groups)))
        return IC_NO_MEMORY;
    return ic_internal_revmap_slabs_reserve(map, count) ? IC_OK : IC_NO_MEMORY;
}

ic_status ic_revmap_reserve(ic_revmap *map, size_t count)
{
    return ic_revmap_make_room(map, count, 1);
}

ic_status ic_internal_revmap_grow(ic_revmap *map)
{
    size_t groups = map->head.keys.mask + 1;

    return ic_revmap_make_room(map, map->count + 1,
                               4 * groups <= IC_REVMAP_TINY_INDEX ? 4 * groups
                                                                  : groups);
}

void ic_revmap_clear(ic_revmap *map)
{
    size_t room = map->index_capacity + map->slabs.capacity;
    uint32_t ref = 0;

    map->head.ticket++;
    if (map->count <= room / IC_REVMAP_SPARSE) {
        while (map->count > 0) {
            ref = ic_revmap_live_from(map, ref);
            ic_internal_revmap_remove(map, ref);
        }
        return;
    }
    ic_internal_revmap_slabs_clear(map);
    ic_revmap_reset_indexes(map, map->head.keys.mask + 1);
    map->head.negatives = IC_REVMAP_NONE;
    map->count = 0;
    map->value_count = 0;
}

ic_status ic_revmap_shrink(ic_revmap *map)
{
    size_t groups = ic_revmap_groups_for(map->count, 1);

    if (!ic_internal_revmap_slabs_shrink(map))
        return IC_NO_MEMORY;
    if (groups <= map->head.keys.mask && !ic_revmap_resize_indexes(map, groups))
        return IC_NO_MEMORY;
    return IC_OK;
}

size_t ic_revmap_count(const ic_revmap *map)
{
    return map->count;
}

ic_revmap_stats ic_revmap_get_stats(const ic_revmap *map)
{
    ic_revmap_stats stats;

    stats.bytes = sizeof *map + map->slabs.bytes;
    if (map->index_block != NULL)
        stats.bytes +=
            ic_revmap_block_lines(map->head.keys.mask + 1) * IC_REVMAP_LINE;
    stats.capacity = map->index_capacity;
    if (stats.capacity > map->slabs.capacity)
        stats.capacity = map->slabs.capacity;
    stats.values = map->value_count;
    stats.key_probes = map->count + map->head.keys.displaced;
    stats.value_probes = map->value_count + map->values.displaced;
    return stats;
}

void *ic_revmap_payload(const ic_revmap *map, ic_revmap_entry *entry)
{
    return (unsigned char *)(entry + 1) +
           ic_revmap_round_up_8(map->head.key_size);
}

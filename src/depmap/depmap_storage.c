/* depmap_storage.c - making, growing, shrinking and freeing a depmap. */
#include "depmap_internal.h"

#include "../base/hash.h"

static size_t ic_depmap_size(const ic_depmap_options *options)
{
    return (sizeof(ic_depmap) + 7) / 8 * 8 +
           ic_internal_history_size(options->history);
}

ic_status ic_depmap_create(const ic_depmap_options *options, ic_depmap **result)
{
    ic_depmap_options chosen = {.seed = 0};
    ic_depmap *map;

    if (options != NULL)
        chosen = *options;
    if (!ic_internal_resolve_allocator(&chosen.allocator))
        return IC_INVALID;
    if (chosen.history > IC_DEPMAP_MAX_HISTORY)
        return IC_TOO_LARGE;
    map = ic_allocate(&chosen.allocator, 1, ic_depmap_size(&chosen));
    if (map == NULL)
        return IC_NO_MEMORY;

    chosen.seed = ic_choose_seed(chosen.seed, map);
    *map = (ic_depmap){.options = chosen};
    map->head.values = map->owner_table = map->pair_table =
        ic_internal_table_empty(chosen.seed);
    map->head.history = ic_internal_history_start((uint64_t *)(void *)map +
                                                      (sizeof *map + 7) / 8,
                                                  chosen.history, chosen.seed);
    *result = map;
    return IC_OK;
}

void ic_depmap_destroy(ic_depmap *map)
{
    ic_allocator allocator;

    if (map == NULL)
        return;
    allocator = map->options.allocator;
    ic_depmap_destroy(map->copy);
    ic_pool_release(&map->owner_pool, &allocator, map->owners,
                    sizeof *map->owners);
    ic_pool_release(&map->value_pool, &allocator, map->values,
                    sizeof *map->values);
    ic_pool_release(&map->edge_pool, &allocator, map->edges,
                    sizeof *map->edges);
    ic_pool_release(&map->pair_pool, &allocator, map->pairs,
                    sizeof *map->pairs);
    ic_table_release(&map->owner_table, false, &allocator);
    ic_table_release(&map->head.values, true, &allocator);
    ic_table_release(&map->pair_table, false, &allocator);
    ic_release(&allocator, map, 1, ic_depmap_size(&map->options));
}

/* Give a table at least `buckets`. */
static IC_ALWAYS_INLINE bool ic_depmap_widen(ic_depmap *map, ic_table *table,
                                             ic_members members, size_t buckets)
{
    return buckets <= table->bucket_count ||
           ic_table_resize(table, members, &map->options.allocator,
                           (uint32_t)ic_round_up_pow2(buckets + (buckets < 2)));
}

/* `records`, or a new array for `needed`; NULL if memory is short. */
static void *ic_depmap_lengthen(ic_depmap *map, ic_pool *pool, void *records,
                                size_t record_size, size_t needed)
{
    if (needed <= pool->capacity)
        return records;
    return ic_internal_pool_grow(pool, &map->options.allocator, records,
                                 record_size, needed);
}

static bool ic_depmap_reserve_owners(ic_depmap *map, size_t needed)
{
    ic_depmap_node *owners = ic_depmap_lengthen(
        map, &map->owner_pool, map->owners, sizeof *owners, needed);

    if (owners == NULL)
        return false;
    if (map->owners == NULL)
        for (uint32_t list = IC_DEPMAP_IDLE; list <= IC_DEPMAP_STALE; list++)
            owners[list].as.list.previous = owners[list].as.list.next = list;
    map->owners = owners;
    if (!ic_depmap_widen(map, &map->owner_table, ic_depmap_owners(map), needed))
        return false;
    map->room.owners =
        ic_lesser(map->owner_pool.capacity, map->owner_table.bucket_count);
    return true;
}

static bool ic_depmap_reserve_values(ic_depmap *map, size_t needed)
{
    ic_depmap_node *values = ic_depmap_lengthen(
        map, &map->value_pool, map->values, sizeof *values, needed);

    if (values == NULL)
        return false;
    map->values = values;
    if (!ic_depmap_widen(map, &map->head.values, ic_depmap_values(map),
                         2 * needed))
        return false;
    map->room.values =
        ic_lesser(map->value_pool.capacity, map->head.values.bucket_count / 2);
    return true;
}

static bool ic_depmap_reserve_edges(ic_depmap *map, size_t needed)
{
    ic_depmap_edge *edges = ic_depmap_lengthen(map, &map->edge_pool, map->edges,
                                               sizeof *edges, needed);

    if (edges == NULL)
        return false;
    map->edges = edges;
    map->room.edges = ic_lesser(map->edge_pool.capacity, IC_DEPMAP_MAX_COUNT);
    return true;
}

/* Pairs are seldom searched, so their table may be twice as full. */
static bool ic_depmap_reserve_pairs(ic_depmap *map, size_t needed)
{
    ic_depmap_pair *pairs = ic_depmap_lengthen(map, &map->pair_pool, map->pairs,
                                               sizeof *pairs, needed);

    if (pairs == NULL)
        return false;
    map->pairs = pairs;
    if (!ic_depmap_widen(map, &map->pair_table, ic_depmap_pairs(map),
                         (needed + 1) / 2))
        return false;
    map->room.pairs = ic_lesser(map->pair_pool.capacity,
                                2 * (size_t)map->pair_table.bucket_count);
    return true;
}

ic_status ic_internal_depmap_reserve(ic_depmap *map, ic_depmap_counts needed)
{
    const ic_depmap_counts *room = &map->room;

    if (needed.owners > IC_DEPMAP_MAX_COUNT ||
        needed.values > IC_DEPMAP_MAX_COUNT ||
        needed.edges > IC_DEPMAP_MAX_COUNT)
        return IC_TOO_LARGE;
    if ((needed.owners > room->owners &&
         !ic_depmap_reserve_owners(map, needed.owners)) ||
        (needed.values > room->values &&
         !ic_depmap_reserve_values(map, needed.values)) ||
        (needed.edges > room->edges &&
         !ic_depmap_reserve_edges(map, needed.edges)) ||
        (needed.pairs > room->pairs &&
         !ic_depmap_reserve_pairs(map, needed.pairs)))
        return IC_NO_MEMORY;
    return IC_OK;
}

ic_status ic_depmap_reserve(ic_depmap *map, size_t owners, size_t values,
                            size_t edges)
{
    /* One owner might get all the edges. */
    return ic_internal_depmap_reserve(
        map, (ic_depmap_counts){owners, values, edges, edges});
}

/* What a pass over a list of values has counted. */
typedef struct ic_depmap_tally {
    size_t read; /* all of them, unless the map ran out of room for values */
    size_t distinct;
    size_t fresh; /* of those, how many the map lacks */
} ic_depmap_tally;

/* The map's table of values serves as the set, and is left as it was. */
static ic_depmap_tally
ic_depmap_count_values(ic_depmap *map, const uint64_t *values, size_t count)
{
    ic_depmap_tally tally = {0, 0, 0};
    uint32_t borrowed = IC_NONE; /* new nodes, linked through `first` */

    for (map->pass++; tally.read < count; tally.read++) {
        uint32_t value = ic_depmap_find_value(map, values[tally.read]);

        if (value == IC_NONE) {
            if (map->value_pool.count == map->room.values)
                break;
            value = ic_depmap_new_value(map, values[tally.read]);
            map->values[value].first = borrowed;
            borrowed = value;
            tally.fresh++;
        }
        tally.distinct += map->values[value].as.pass != map->pass;
        map->values[value].as.pass = map->pass;
    }
    for (; borrowed != IC_NONE; borrowed = map->values[borrowed].first)
        ic_depmap_free_value(map, borrowed);
    return tally;
}

ic_status ic_internal_depmap_make_room(ic_depmap *map, uint32_t owner,
                                       const uint64_t *values, size_t count)
{
    ic_depmap_counts needed = ic_depmap_used(map);
    ic_depmap_tally tally;
    size_t old = 0;

    if (count > IC_DEPMAP_MAX_COUNT)
        return IC_TOO_LARGE;
    /* A replacement ends at another owner that is stale. */
    for (size_t i = 0; i < count; i++) {
        uint32_t stale = ic_depmap_stale_owner(map, values[i]);

        if (stale != IC_NONE && stale != owner)
            count = i;
    }
    /* How many are new is known only once they fit, so double the guess. */
    while ((tally = ic_depmap_count_values(map, values, count)).read < count) {
        ic_depmap_counts guess = {
            .values = needed.values + tally.fresh +
                      ic_lesser(count - tally.read, tally.fresh + 8)};
        ic_status status = ic_internal_depmap_reserve(map, guess);

        if (status != IC_OK)
            return status;
    }
    if (owner != IC_NONE)
        old = ic_depmap_list(map, map->owners[owner].key, NULL, 0);
    needed.owners += owner == IC_NONE;
    needed.edges += tally.distinct - old;
    needed.pairs +=
        ic_depmap_far_edges(tally.distinct) - ic_depmap_far_edges(old);
    return ic_internal_depmap_reserve(map, needed);
}

ic_status ic_depmap_shrink(ic_depmap *map)
{
    ic_depmap_options options = map->options;
    ic_depmap *copy, old;
    ic_status status;

    ic_depmap_destroy(map->copy);
    map->copy = NULL;
    options.history = 1; /* the map keeps its own */
    status = ic_depmap_create(&options, &map->copy);
    if (status != IC_OK)
        return status;
    copy = map->copy;
    status = ic_internal_depmap_reserve(copy, ic_depmap_used(map));
    map->copy = NULL;
    if (status == IC_OK) {
        ic_internal_depmap_copy(copy, map);
        old = *map;
        *map = *copy;
        *copy = old;
        map->head.history = old.head.history;
        map->visit = old.visit;
        map->options = old.options;
        copy->options = options;
    }
    ic_depmap_destroy(copy);
    return status;
}

size_t ic_depmap_count(const ic_depmap *map)
{
    return map->owner_pool.count;
}

ic_depmap_stats ic_depmap_get_stats(const ic_depmap *map)
{
    ic_depmap_stats stats = {.values = map->value_pool.count,
                             .edges = map->edge_pool.count,
                             .stale = map->head.stale};

    for (; map != NULL; map = map->copy)
        stats.bytes += ic_depmap_size(&map->options) +
                       ic_pool_length(&map->owner_pool) * sizeof *map->owners +
                       ic_pool_length(&map->value_pool) * sizeof *map->values +
                       ic_pool_length(&map->edge_pool) * sizeof *map->edges +
                       ic_pool_length(&map->pair_pool) * sizeof *map->pairs +
                       ic_table_bytes(&map->owner_table, false) +
                       ic_table_bytes(&map->head.values, true) +
                       ic_table_bytes(&map->pair_table, false);
    return stats;
}

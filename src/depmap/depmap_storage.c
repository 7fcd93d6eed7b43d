/* depmap_storage.c - making, growing, shrinking and freeing a depmap. */
#include <string.h>

#include "depmap_internal.h"

/* Lets a table that has allocated nothing be searched like any other. */
static const uint32_t ic_depmap_no_buckets[2] = {0, 0};

#define IC_DEPMAP_DEFAULT_HISTORY 1024

/* The bytes of a map with its ring. */
static size_t ic_depmap_size(const ic_depmap_options *options)
{
    return sizeof(ic_depmap) + options->history * sizeof(uint64_t);
}

ic_status ic_depmap_create(const ic_depmap_options *options, ic_depmap **result)
{
    ic_depmap_options chosen = {0};
    ic_depmap *map;

    if (options != NULL)
        chosen = *options;
    if (!ic_internal_resolve_allocator(&chosen.allocator))
        return IC_INVALID;
    if (chosen.history > IC_DEPMAP_MAX_HISTORY)
        return IC_TOO_LARGE;
    chosen.history = chosen.history > 0
                         ? (size_t)ic_round_up_pow2(chosen.history)
                         : IC_DEPMAP_DEFAULT_HISTORY;
    map = ic_allocate(&chosen.allocator, 1, ic_depmap_size(&chosen));
    if (map == NULL)
        return IC_NO_MEMORY;
    memset(map, 0, ic_depmap_size(&chosen));
    map->options = chosen;
    map->head.values = (ic_internal_depmap_index){
        .filters = ic_depmap_no_buckets, .seed = chosen.seed, .shift = 63};
    map->values.index = map->head.values;
    map->values.firsts = ic_depmap_no_buckets;
    map->owners = map->values;
    map->head.history = (uint64_t *)(void *)(map + 1);
    map->head.mask = chosen.history - 1;
    map->head.clock = chosen.history + 1; /* a zeroed ticket is too old */
    *result = map;
    return IC_OK;
}

/* How many records the array has, with those set aside. */
static size_t ic_depmap_length(const ic_depmap_pool *pool)
{
    return pool->capacity > 0 ? IC_DEPMAP_FIRST_RECORD + (size_t)pool->capacity
                              : 0;
}

static void ic_depmap_release_table(const ic_allocator *allocator,
                                    ic_depmap_table *table)
{
    ic_release(allocator, table->nodes, ic_depmap_length(&table->pool),
               sizeof *table->nodes);
    ic_release(allocator, table->buckets, table->bucket_count,
               2 * sizeof *table->buckets);
}

static void ic_depmap_release_arrays(ic_depmap *map)
{
    const ic_allocator *allocator = &map->options.allocator;

    ic_depmap_release_table(allocator, &map->owners);
    ic_depmap_release_table(allocator, &map->values);
    ic_release(allocator, map->edges, ic_depmap_length(&map->edge_pool),
               sizeof *map->edges);
    ic_release(allocator, map->pairs.slots, map->pairs.slot_count,
               sizeof *map->pairs.slots);
}

void ic_depmap_destroy(ic_depmap *map)
{
    ic_allocator allocator;

    if (map == NULL)
        return;
    allocator = map->options.allocator;
    ic_depmap_destroy(map->copy);
    ic_depmap_release_arrays(map);
    ic_release(&allocator, map, 1, ic_depmap_size(&map->options));
}

/*
 * Move `records` to an array that holds `needed`, or return NULL. Arrays grow
 * by a quarter: doubling would leave up to 40 bytes an edge in this one alone.
 */
static void *ic_depmap_grow(const ic_allocator *allocator, void *records,
                            size_t size, ic_depmap_pool *pool, size_t needed)
{
    size_t capacity = (size_t)pool->capacity + pool->capacity / 4;
    void *grown;

    if (capacity < needed)
        capacity = needed;
    grown = ic_allocate(allocator, IC_DEPMAP_FIRST_RECORD + capacity, size);
    if (grown == NULL)
        return NULL;
    if (records != NULL)
        memcpy(grown, records, ic_depmap_length(pool) * size);
    else
        memset(grown, 0, IC_DEPMAP_FIRST_RECORD * size);
    ic_release(allocator, records, ic_depmap_length(pool), size);
    pool->capacity = (uint32_t)capacity;
    return grown;
}

static bool ic_depmap_rehash(const ic_allocator *allocator,
                             ic_depmap_table *table, size_t needed)
{
    uint32_t count = (uint32_t)ic_round_up_pow2(needed < 2 ? 2 : needed);
    uint32_t *buckets = ic_allocate(allocator, count, 2 * sizeof *buckets);
    uint32_t *old = table->buckets;
    uint32_t old_count = table->bucket_count;

    if (buckets == NULL)
        return false;
    memset(buckets, 0, count * (2 * sizeof *buckets));
    table->buckets = buckets;
    table->bucket_count = count;
    table->firsts = buckets;
    table->index.filters = buckets + count;
    table->index.shift = 64 - ic_highest_bit(count);
    for (uint32_t i = 0; i < old_count; i++)
        for (uint32_t next = old[i]; next != IC_DEPMAP_NONE;) {
            uint32_t node = next;

            next = table->nodes[node].chain;
            ic_depmap_chain(table, node);
        }
    ic_release(allocator, old, old_count, 2 * sizeof *old);
    return true;
}

static IC_NOINLINE bool ic_depmap_grow_nodes(const ic_allocator *allocator,
                                             ic_depmap_table *table,
                                             size_t needed)
{
    ic_depmap_node *nodes = ic_depmap_grow(allocator, table->nodes,
                                           sizeof *nodes, &table->pool, needed);

    if (nodes == NULL)
        return false;
    if (table->nodes == NULL)
        for (uint32_t list = IC_DEPMAP_IDLE; list <= IC_DEPMAP_STALE; list++)
            nodes[list].as.list.previous = nodes[list].as.list.next = list;
    table->nodes = nodes;
    return true;
}

static inline bool ic_depmap_reserve_table(const ic_allocator *allocator,
                                           ic_depmap_table *table,
                                           size_t needed)
{
    if (needed > table->pool.capacity &&
        !ic_depmap_grow_nodes(allocator, table, needed))
        return false;
    return needed <= table->bucket_count ||
           ic_depmap_rehash(allocator, table, needed);
}

static ic_status ic_depmap_reserve_all(ic_depmap *map, size_t owners,
                                       size_t values, size_t edges,
                                       size_t pairs)
{
    const ic_allocator *allocator = &map->options.allocator;

    if (owners > IC_DEPMAP_MAX_COUNT || values > IC_DEPMAP_MAX_COUNT ||
        edges > IC_DEPMAP_MAX_COUNT)
        return IC_TOO_LARGE;
    if (!ic_depmap_reserve_table(allocator, &map->owners, owners) ||
        !ic_depmap_reserve_table(allocator, &map->values, values))
        return IC_NO_MEMORY;
    /* Before the next allocation, which may not return. */
    map->head.values = map->values.index;
    if (edges > map->edge_pool.capacity) {
        ic_depmap_edge *grown = ic_depmap_grow(
            allocator, map->edges, sizeof *grown, &map->edge_pool, edges);

        if (grown == NULL)
            return IC_NO_MEMORY;
        map->edges = grown;
    }
    return ic_internal_depmap_reserve_pairs(map, pairs);
}

ic_status ic_depmap_reserve(ic_depmap *map, size_t owners, size_t values,
                            size_t edges)
{
    /* One owner might get all the edges. */
    return ic_depmap_reserve_all(map, owners, values, edges, edges);
}

ic_status ic_internal_depmap_make_room(ic_depmap *map, size_t owners,
                                       size_t edges, size_t pairs)
{
    if (edges > IC_DEPMAP_MAX_COUNT) /* so the sums cannot overflow */
        return IC_TOO_LARGE;
    return ic_depmap_reserve_all(
        map, map->owners.pool.count + owners, map->values.pool.count + edges,
        map->edge_pool.count + edges, map->pairs.count + pairs);
}

ic_status ic_depmap_shrink(ic_depmap *map)
{
    ic_depmap_options options = map->options;
    ic_depmap *copy;
    ic_status status;

    ic_depmap_destroy(map->copy);
    map->copy = NULL;
    options.history = 1; /* the map keeps its own ring */
    status = ic_depmap_create(&options, &map->copy);
    if (status != IC_OK)
        return status;
    copy = map->copy;
    status = ic_depmap_reserve_all(copy, map->owners.pool.count,
                                   map->values.pool.count, map->edge_pool.count,
                                   map->pairs.count);
    map->copy = NULL;
    if (status != IC_OK) {
        ic_depmap_destroy(copy);
        return status;
    }
    ic_internal_depmap_copy(copy, map);
    ic_depmap_release_arrays(map);
    map->head.values = copy->head.values;
    map->owners = copy->owners;
    map->values = copy->values;
    map->edges = copy->edges;
    map->edge_pool = copy->edge_pool;
    map->pairs = copy->pairs;
    ic_release(&options.allocator, copy, 1, ic_depmap_size(&options));
    return IC_OK;
}

size_t ic_depmap_count(const ic_depmap *map)
{
    return map->owners.pool.count;
}

static size_t ic_depmap_table_bytes(const ic_depmap_table *table)
{
    return ic_depmap_length(&table->pool) * sizeof *table->nodes +
           table->bucket_count * (2 * sizeof *table->buckets);
}

ic_depmap_stats ic_depmap_get_stats(const ic_depmap *map)
{
    ic_depmap_stats stats = {.values = map->values.pool.count,
                             .edges = map->edge_pool.count,
                             .stale = map->head.stale};

    for (; map != NULL; map = map->copy)
        stats.bytes += ic_depmap_size(&map->options) +
                       ic_depmap_table_bytes(&map->owners) +
                       ic_depmap_table_bytes(&map->values) +
                       ic_depmap_length(&map->edge_pool) * sizeof *map->edges +
                       map->pairs.slot_count * sizeof *map->pairs.slots;
    return stats;
}

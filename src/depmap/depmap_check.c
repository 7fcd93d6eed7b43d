/* depmap_check.c - the audit. Walks are bounded, so damage cannot hang it. */
#include "depmap_internal.h"

static const char *ic_depmap_check_table(const ic_table *table,
                                         ic_members members,
                                         const ic_pool *pool)
{
    if (table->count != pool->count)
        return "a table and its pool differ in count";
    return ic_internal_table_check(table, &members, ic_pool_spans, pool);
}

static const char *ic_depmap_check_values(const ic_depmap *map)
{
    const ic_table *values = &map->head.values;
    uint32_t count = 0;

    for (uint32_t i = 0; i < values->bucket_count; i++)
        for (uint32_t value = values->buckets[i]; value != IC_NONE;
             value = map->values[value].chain) {
            uint32_t edge = map->values[value].first;
            uint32_t newer = IC_NONE;

            do {
                if (!ic_pool_spans(&map->edge_pool, edge) ||
                    map->edges[edge].value != value ||
                    map->edges[edge].newer != newer)
                    return "a value's list of edges is broken";
                count++;
                newer = edge;
                edge = map->edges[edge].older;
            } while (edge != IC_NONE);
        }
    return count == map->edge_pool.count ? NULL : "the count of edges is wrong";
}

/* What a walk over the owners has met. */
typedef struct ic_depmap_census {
    uint32_t owners;
    uint32_t stale;
    uint32_t edges;
    uint32_t pairs;
} ic_depmap_census;

static const char *ic_depmap_check_owner(const ic_depmap *map, uint32_t owner,
                                         ic_depmap_census *met)
{
    uint32_t values[IC_DEPMAP_NEAR_EDGES];
    size_t searched = 0;

    for (uint32_t edge = map->owners[owner].first; edge != IC_NONE;
         edge = map->edges[edge].sibling) {
        uint32_t value;

        if (!ic_pool_spans(&map->edge_pool, edge) ||
            map->edges[edge].owner != owner ||
            met->edges++ == map->edge_pool.count)
            return "an owner's list of edges is broken";
        value = map->edges[edge].value;
        for (size_t i = 0; i < searched; i++)
            if (values[i] == value)
                return "an owner has a value twice";
        if (searched < IC_DEPMAP_NEAR_EDGES)
            values[searched++] = value;
        else if (ic_depmap_find_pair(map, owner, value) != IC_NONE)
            met->pairs++;
        else
            return "an edge is missing from the set of pairs";
    }
    return NULL;
}

static const char *ic_depmap_check_list(const ic_depmap *map, uint32_t list,
                                        ic_depmap_census *met)
{
    const ic_depmap_node *owners = map->owners;
    uint32_t previous = list;

    for (uint32_t owner = ic_depmap_front(map, list); owner != list;
         owner = owners[owner].as.list.next) {
        const char *fault = NULL;

        if (!ic_pool_spans(&map->owner_pool, owner) ||
            owners[owner].as.list.previous != previous)
            return "a list of owners is broken";
        met->owners++;
        if (list != IC_DEPMAP_STALE)
            fault = ic_depmap_check_owner(map, owner, met);
        else if (owners[owner].first == IC_DEPMAP_STALE)
            met->stale++;
        else
            fault = "a queued owner is not stale";
        if (fault != NULL)
            return fault;
        previous = owner;
    }
    return NULL;
}

const char *ic_depmap_check(const ic_depmap *map)
{
    const char *fault = ic_depmap_check_table(
        &map->owner_table, ic_depmap_owners(map), &map->owner_pool);
    ic_depmap_census met = {0};

    if (fault == NULL)
        fault = ic_depmap_check_table(&map->head.values, ic_depmap_values(map),
                                      &map->value_pool);
    if (fault == NULL)
        fault = ic_depmap_check_table(&map->pair_table, ic_depmap_pairs(map),
                                      &map->pair_pool);
    if (fault == NULL)
        fault = ic_depmap_check_values(map);
    for (uint32_t list = IC_DEPMAP_IDLE;
         fault == NULL && list <= IC_DEPMAP_STALE; list++)
        fault = ic_depmap_check_list(map, list, &met);
    if (fault != NULL)
        return fault;
    if (met.owners != map->owner_pool.count || met.stale != map->head.stale ||
        met.edges != map->edge_pool.count || met.pairs != map->pair_pool.count)
        return "the owners do not add up to the counts";
    return NULL;
}

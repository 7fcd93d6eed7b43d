/* depmap_check.c - the audit. Walks are bounded, so damage cannot hang it. */
#include "depmap_internal.h"

static bool ic_depmap_in_pool(const ic_depmap_pool *pool, uint32_t record)
{
    return record - IC_DEPMAP_FIRST_RECORD < pool->capacity;
}

static const char *ic_depmap_check_table(const ic_depmap_table *table)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < table->bucket_count; i++) {
        uint32_t filter = 0;

        for (uint32_t node = table->firsts[i]; node != IC_DEPMAP_NONE;
             node = table->nodes[node].chain) {
            uint64_t key;

            if (!ic_depmap_in_pool(&table->pool, node) ||
                count++ == table->pool.count)
                return "a bucket's chain is broken";
            key = table->nodes[node].key;
            if (ic_depmap_hash(table, key) >> table->index.shift != i ||
                ic_depmap_find(table, key) != node)
                return "a node is not found by its key";
            filter |= ic_depmap_filter_bits(ic_depmap_hash(table, key));
        }
        if (filter != table->index.filters[i])
            return "a filter does not match its chain";
    }
    return count == table->pool.count ? NULL : "the count of nodes is wrong";
}

static const char *ic_depmap_check_values(const ic_depmap *map)
{
    const ic_depmap_table *values = &map->values;
    uint32_t count = 0;

    for (uint32_t i = 0; i < values->bucket_count; i++)
        for (uint32_t value = values->firsts[i]; value != IC_DEPMAP_NONE;
             value = values->nodes[value].chain) {
            uint32_t edge = values->nodes[value].first;
            uint32_t newer = IC_DEPMAP_NONE;

            do {
                if (!ic_depmap_in_pool(&map->edge_pool, edge) ||
                    map->edges[edge].value != value ||
                    map->edges[edge].newer != newer)
                    return "a value's list of edges is broken";
                count++;
                newer = edge;
                edge = map->edges[edge].older;
            } while (edge != IC_DEPMAP_NONE);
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

    for (uint32_t edge = map->owners.nodes[owner].first; edge != IC_DEPMAP_NONE;
         edge = map->edges[edge].sibling) {
        uint32_t value;

        if (!ic_depmap_in_pool(&map->edge_pool, edge) ||
            map->edges[edge].owner != owner ||
            met->edges++ == map->edge_pool.count)
            return "an owner's list of edges is broken";
        value = map->edges[edge].value;
        for (size_t i = 0; i < searched; i++)
            if (values[i] == value)
                return "an owner has a value twice";
        if (searched < IC_DEPMAP_NEAR_EDGES)
            values[searched++] = value;
        else if (ic_internal_depmap_has_pair(map, owner, value))
            met->pairs++;
        else
            return "an edge is missing from the set of pairs";
    }
    return NULL;
}

static const char *ic_depmap_check_list(const ic_depmap *map, uint32_t list,
                                        ic_depmap_census *met)
{
    const ic_depmap_node *owners = map->owners.nodes;
    uint32_t previous = list;

    for (uint32_t owner = ic_depmap_front(map, list); owner != list;
         owner = owners[owner].as.list.next) {
        const char *fault = NULL;

        if (!ic_depmap_in_pool(&map->owners.pool, owner) ||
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
    const char *fault = ic_depmap_check_table(&map->owners);
    ic_depmap_census met = {0};

    if (fault == NULL)
        fault = ic_depmap_check_table(&map->values);
    if (fault == NULL)
        fault = ic_depmap_check_values(map);
    for (uint32_t list = IC_DEPMAP_IDLE;
         fault == NULL && list <= IC_DEPMAP_STALE; list++)
        fault = ic_depmap_check_list(map, list, &met);
    if (fault != NULL)
        return fault;
    if (met.owners != map->owners.pool.count || met.stale != map->head.stale ||
        met.edges != map->edge_pool.count || met.pairs != map->pairs.count)
        return "the owners do not add up to the counts";
    if (map->head.values.filters != map->values.index.filters)
        return "the inline path has old filters";
    return NULL;
}

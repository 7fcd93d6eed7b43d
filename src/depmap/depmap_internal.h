/* depmap_internal.h - the depmap's layout. depmap.c has the overview. */
#ifndef INVALCORE_SRC_DEPMAP_INTERNAL_H
#define INVALCORE_SRC_DEPMAP_INTERNAL_H

#include "invalcore/depmap.h"

#include "../base/history.h"
#include "../base/pool.h"

/* Owners that the pool sets aside, to head the circular lists. */
enum {
    IC_DEPMAP_IDLE = 1,
    IC_DEPMAP_DUE,  /* what the visit has yet to give */
    IC_DEPMAP_STALE /* also the `first` of an owner on this list */
};

/* So many of an owner's edges are searched in line; the rest have pairs. */
#define IC_DEPMAP_NEAR_EDGES 16

/* An owner or a value. */
typedef struct ic_depmap_node {
    uint64_t key;
    uint32_t chain; /* the next in its bucket, or in the free list */
    uint32_t first; /* edge */
    union {
        struct {
            uint32_t previous;
            uint32_t next;
        } list;        /* of an owner */
        uint64_t pass; /* of a value: the last that has met it */
    } as;
} ic_depmap_node;

/* Edge 0 absorbs writes to a neighbour that is missing. */
typedef struct ic_depmap_edge {
    uint32_t owner;
    uint32_t value;
    uint32_t sibling; /* the owner's next edge, or the next in the free list */
    uint32_t newer;   /* among the edges of the value */
    uint32_t older;
} ic_depmap_edge;

/* Finds an edge by its owner and value. */
typedef struct ic_depmap_pair {
    uint32_t edge;
    uint32_t chain;
} ic_depmap_pair;

/* How many of each kind of record. */
typedef struct ic_depmap_counts {
    size_t owners, values, edges, pairs;
} ic_depmap_counts;

/* The history's storage follows in the same allocation. */
struct ic_depmap {
    ic_internal_depmap_head head; /* has the table of values */
    ic_table owner_table, pair_table;
    ic_depmap_node *owners, *values;
    ic_depmap_edge *edges;
    ic_depmap_pair *pairs;
    ic_pool owner_pool, value_pool, edge_pool, pair_pool;
    ic_depmap_counts room; /* how many fit in both array and table */
    uint64_t pass;         /* numbers the passes over lists of values */
    ic_depmap_visit visit;
    ic_depmap_options options;
    ic_depmap *copy; /* owned here while a shrink builds it */
};

/* depmap_storage.c: make room for so many in total. */
IC_INTERNAL ic_status ic_internal_depmap_reserve(ic_depmap *map,
                                                 ic_depmap_counts needed);

/* Make the room that replacing an owner's values takes, and little more. */
IC_INTERNAL ic_status ic_internal_depmap_make_room(ic_depmap *map,
                                                   uint32_t owner,
                                                   const uint64_t *values,
                                                   size_t count);

/* depmap.c: give an empty map with enough room the owners of another. */
IC_INTERNAL void ic_internal_depmap_copy(ic_depmap *copy, const ic_depmap *map);

static inline uint32_t *ic_depmap_node_link(const void *nodes, uint32_t node)
{
    return &((ic_depmap_node *)nodes)[node].chain;
}

static inline uint64_t ic_depmap_node_key(const void *nodes, uint32_t node)
{
    return ((const ic_depmap_node *)nodes)[node].key;
}

static inline ic_members ic_depmap_owners(const ic_depmap *map)
{
    return (ic_members){map->owners, ic_depmap_node_link, ic_depmap_node_key,
                        false};
}

static inline ic_members ic_depmap_values(const ic_depmap *map)
{
    return (ic_members){map->values, ic_depmap_node_link, ic_depmap_node_key,
                        true};
}

static inline uint64_t ic_depmap_pair_word(uint32_t owner, uint32_t value)
{
    return (uint64_t)owner << 32 | value;
}

static inline uint32_t *ic_depmap_pair_link(const void *map, uint32_t pair)
{
    return &((const ic_depmap *)map)->pairs[pair].chain;
}

static inline uint64_t ic_depmap_pair_key(const void *store, uint32_t pair)
{
    const ic_depmap *map = store;
    const ic_depmap_edge *edge = &map->edges[map->pairs[pair].edge];

    return ic_depmap_pair_word(edge->owner, edge->value);
}

static inline ic_members ic_depmap_pairs(const ic_depmap *map)
{
    return (ic_members){map, ic_depmap_pair_link, ic_depmap_pair_key, false};
}

/* These three return IC_NONE if there is no such record. */
static inline uint32_t ic_depmap_find_owner(const ic_depmap *map, uint64_t key)
{
    return ic_table_find(&map->owner_table, ic_depmap_owners(map), key);
}

static inline uint32_t ic_depmap_find_value(const ic_depmap *map, uint64_t key)
{
    return ic_table_find(&map->head.values, ic_depmap_values(map), key);
}

static inline uint32_t ic_depmap_find_pair(const ic_depmap *map, uint32_t owner,
                                           uint32_t value)
{
    return ic_table_find(&map->pair_table, ic_depmap_pairs(map),
                         ic_depmap_pair_word(owner, value));
}

/* With cascades, the stale owner that a value names; otherwise IC_NONE. */
static inline uint32_t ic_depmap_stale_owner(const ic_depmap *map,
                                             uint64_t value)
{
    uint32_t owner;

    if (!map->options.cascade || map->head.stale == 0)
        return IC_NONE;
    owner = ic_depmap_find_owner(map, value);
    return map->owners[owner].first == IC_DEPMAP_STALE ? owner : IC_NONE;
}

/* A node for a `key` that has none. There must be room. */
static IC_ALWAYS_INLINE uint32_t ic_depmap_new_node(ic_table *table,
                                                    ic_members members,
                                                    ic_pool *pool, uint64_t key)
{
    ic_depmap_node *nodes = (ic_depmap_node *)members.store;
    uint32_t node = ic_pool_take(pool, nodes[pool->free].chain);

    nodes[node] = (ic_depmap_node){.key = key};
    ic_table_insert(table, members, node, &nodes[node].chain, key);
    return node;
}

static IC_ALWAYS_INLINE void ic_depmap_free_node(ic_table *table,
                                                 ic_members members,
                                                 ic_pool *pool, uint32_t node)
{
    ic_depmap_node *nodes = (ic_depmap_node *)members.store;

    ic_table_remove(table, members, node, nodes[node].chain, nodes[node].key);
    ic_pool_free(pool, node, &nodes[node].chain);
}

static inline uint32_t ic_depmap_new_value(ic_depmap *map, uint64_t key)
{
    return ic_depmap_new_node(&map->head.values, ic_depmap_values(map),
                              &map->value_pool, key);
}

static inline void ic_depmap_free_value(ic_depmap *map, uint32_t value)
{
    ic_depmap_free_node(&map->head.values, ic_depmap_values(map),
                        &map->value_pool, value);
}

/* How many of an owner's `count` edges have pairs. */
static inline size_t ic_depmap_far_edges(size_t count)
{
    return count > IC_DEPMAP_NEAR_EDGES ? count - IC_DEPMAP_NEAR_EDGES : 0;
}

static inline ic_depmap_counts ic_depmap_used(const ic_depmap *map)
{
    return (ic_depmap_counts){map->owner_pool.count, map->value_pool.count,
                              map->edge_pool.count, map->pair_pool.count};
}

static inline bool ic_depmap_has_room(const ic_depmap *map,
                                      ic_depmap_counts needed)
{
    return needed.owners <= map->room.owners &&
           needed.values <= map->room.values &&
           needed.edges <= map->room.edges && needed.pairs <= map->room.pairs;
}

/* The first owner of a list, or else the list's own head. */
static inline uint32_t ic_depmap_front(const ic_depmap *map, uint32_t list)
{
    return map->owners != NULL ? map->owners[list].as.list.next : list;
}

#endif

/* depmap_internal.h - the depmap's layout. depmap.c has the overview. */
#ifndef INVALCORE_SRC_DEPMAP_INTERNAL_H
#define INVALCORE_SRC_DEPMAP_INTERNAL_H

#include "invalcore/depmap.h"

#include "../base/allocator.h"
#include "../base/compiler.h"

/* Records are named by index. The lowest few of every array are set aside. */
enum {
    IC_DEPMAP_NONE,  /* ends a chain; edge 0 absorbs writes to a neighbour */
    IC_DEPMAP_IDLE,  /* these three owners head the circular lists */
    IC_DEPMAP_DUE,   /* what the visit has yet to give */
    IC_DEPMAP_STALE, /* also the `first` of an owner on this list */
    IC_DEPMAP_FIRST_RECORD
};

/* So many of an owner's edges are searched in line; the rest are in `pairs`. */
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
        } list;                /* of an owner */
        ic_depmap_visit visit; /* of a value: the last to include it */
    } as;
} ic_depmap_node;

typedef struct ic_depmap_edge {
    uint32_t owner;
    uint32_t value;
    uint32_t sibling; /* the owner's next edge, or the next in the free list */
    uint32_t newer;   /* among the edges of the value */
    uint32_t older;
} ic_depmap_edge;

/* The accounts of an array of records. */
typedef struct ic_depmap_pool {
    uint32_t capacity; /* without those set aside */
    uint32_t count;
    uint32_t free; /* if none, the records in use are the lowest `count` */
} ic_depmap_pool;

/* Nodes by key. */
typedef struct ic_depmap_table {
    ic_internal_depmap_index index;
    const uint32_t *firsts; /* for each bucket, the first node of its chain */
    uint32_t *buckets;      /* those, then the filters; NULL until allocated */
    ic_depmap_node *nodes;
    uint32_t bucket_count;
    ic_depmap_pool pool;
} ic_depmap_table;

/* Edges by owner and value. */
typedef struct ic_depmap_pairs {
    uint32_t *slots;
    size_t slot_count; /* 0, or a power of two */
    uint32_t count;
} ic_depmap_pairs;

/* The ring follows in the same allocation. */
struct ic_depmap {
    ic_internal_depmap_head head;
    ic_depmap_table owners;
    ic_depmap_table values;
    ic_depmap_edge *edges;
    ic_depmap_pool edge_pool;
    ic_depmap_pairs pairs;
    ic_depmap_visit visit;
    ic_depmap_options options; /* with the history's real length */
    ic_depmap *copy;           /* owned here while a shrink builds it */
};

/* depmap_storage.c: make room for so many more, each edge to a new value. */
IC_API ic_status ic_internal_depmap_make_room(ic_depmap *map, size_t owners,
                                              size_t edges, size_t pairs);

/* depmap_pairs.c */
IC_API ic_status ic_internal_depmap_reserve_pairs(ic_depmap *map, size_t count);
IC_API bool ic_internal_depmap_has_pair(const ic_depmap *map, uint32_t owner,
                                        uint32_t value);
IC_API void ic_internal_depmap_insert_pair(ic_depmap *map, uint32_t edge);
IC_API void ic_internal_depmap_remove_pair(ic_depmap *map, uint32_t edge);

/* depmap.c: give an empty map with enough room the owners of another. */
IC_API void ic_internal_depmap_copy(ic_depmap *copy, const ic_depmap *map);

static inline uint64_t ic_depmap_hash(const ic_depmap_table *table,
                                      uint64_t key)
{
    return ic_internal_hash_high(table->index.seed, key);
}

static inline uint32_t ic_depmap_filter_bits(uint64_t hash)
{
    return UINT32_C(1) << ic_internal_depmap_bit(hash, 0) |
           UINT32_C(1) << ic_internal_depmap_bit(hash, 1);
}

/* The node of `key`, or IC_DEPMAP_NONE. */
static inline uint32_t ic_depmap_find(const ic_depmap_table *table,
                                      uint64_t key)
{
    uint64_t hash = ic_depmap_hash(table, key);
    uint32_t node = table->firsts[hash >> table->index.shift];

    while (node != IC_DEPMAP_NONE && table->nodes[node].key != key)
        node = table->nodes[node].chain;
    return node;
}

static inline void ic_depmap_chain(ic_depmap_table *table, uint32_t node)
{
    uint64_t hash = ic_depmap_hash(table, table->nodes[node].key);
    size_t bucket = (size_t)(hash >> table->index.shift);

    table->nodes[node].chain = table->buckets[bucket];
    table->buckets[bucket] = node;
    table->buckets[table->bucket_count + bucket] |= ic_depmap_filter_bits(hash);
}

/* The first owner of a list, or else the list's own head. */
static inline uint32_t ic_depmap_front(const ic_depmap *map, uint32_t list)
{
    return map->owners.nodes != NULL ? map->owners.nodes[list].as.list.next
                                     : list;
}

#endif

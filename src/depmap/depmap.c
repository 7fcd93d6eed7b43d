/*
 * A bipartite graph of owners and values, as an orthogonal list.
 *
 * Layout.  Owners, values and edges lie in three arrays and name each other by
 * 32-bit index. An edge is on two lists: its owner's, singly linked because an
 * owner loses all its edges at once, and its value's, doubly linked so that it
 * can leave a million others in constant time. Owners and values are found
 * through chained hash tables. Each bucket has a 32-bit Bloom filter of its
 * chain, in an array of their own, which answers most misses inline.
 *
 * Repeats.  Edges join a value's list at the front, so during a replacement a
 * repeated value already has the owner there. A single addition searches the
 * owner's first 16 edges, and then a hash set of the rest (depmap_pairs.c).
 *
 * Queues, not callbacks.  Every owner is on one of three lists: idle, due in
 * the visit, or stale. Moving between them needs no memory, an owner that is
 * forgotten simply drops out, and nothing is left on the stack for a longjmp
 * to lose. The stale list is also the queue of a breadth-first cascade. A stale
 * owner has no edges, so neither a cycle nor a diamond reaches it again.
 *
 * Fills.  A ring holds the latest invalidated values (depmap_fills.c).
 *
 * Invariants.  A value has a node only while it has an edge. No pair has two
 * edges. An edge is in the hash set exactly if 16 of its owner's precede it.
 * A filter has the bits of its chain and no others. Every call makes all the
 * room that it could need before it changes anything.
 *
 * Alternatives that lost.  A vector of owners for each value makes forgetting
 * one O(the value's owners). A block for each owner cannot be reserved ahead.
 * Hooks nest as deep as the invalidations that they start. A table of times by
 * hash, in place of the ring, nearly always refuses a fill of many values, and
 * fills up as soon as a ring of its size. Hashing by one multiply saves up to a
 * fifth of a miss, but clusters on some strides.
 */
#include "depmap_internal.h"

/* The node of `key`, new and without edges if need be. There must be room. */
static inline uint32_t ic_depmap_find_or_add(ic_depmap_table *table,
                                             uint64_t key)
{
    uint32_t node = ic_depmap_find(table, key);

    if (node != IC_DEPMAP_NONE)
        return node;
    node = table->pool.free;
    if (node != IC_DEPMAP_NONE)
        table->pool.free = table->nodes[node].chain;
    else
        node = IC_DEPMAP_FIRST_RECORD + table->pool.count;
    table->pool.count++;
    table->nodes[node] = (ic_depmap_node){.key = key};
    ic_depmap_chain(table, node);
    return node;
}

static void ic_depmap_remove_node(ic_depmap_table *table, uint32_t node)
{
    uint64_t hash = ic_depmap_hash(table, table->nodes[node].key);
    size_t bucket = (size_t)(hash >> table->index.shift);
    uint32_t next = table->buckets[bucket];

    /* Chaining the others afresh also rebuilds the filter. */
    table->buckets[bucket] = IC_DEPMAP_NONE;
    table->buckets[table->bucket_count + bucket] = 0;
    while (next != IC_DEPMAP_NONE) {
        uint32_t other = next;

        next = table->nodes[other].chain;
        if (other != node)
            ic_depmap_chain(table, other);
    }
    table->nodes[node].chain = table->pool.free;
    table->pool.free = node;
    table->pool.count--;
}

/* Harmless for a new owner, whose neighbours are both the unused node 0. */
static inline void ic_depmap_unlist(ic_depmap_node *owners, uint32_t owner)
{
    uint32_t previous = owners[owner].as.list.previous;
    uint32_t next = owners[owner].as.list.next;

    owners[previous].as.list.next = next;
    owners[next].as.list.previous = previous;
}

/* Put `owner` last on `list`. */
static inline void ic_depmap_move(ic_depmap *map, uint32_t owner, uint32_t list)
{
    ic_depmap_node *owners = map->owners.nodes;
    uint32_t last;

    ic_depmap_unlist(owners, owner);
    last = owners[list].as.list.previous;
    owners[owner].as.list.previous = last;
    owners[owner].as.list.next = list;
    owners[last].as.list.next = owner;
    owners[list].as.list.previous = owner;
}

/* Add an edge at `link` of its owner's list, where `position` precede it. */
static inline uint32_t ic_depmap_link(ic_depmap *map, uint32_t owner,
                                      uint32_t value, uint32_t *link,
                                      size_t position)
{
    uint32_t older = map->values.nodes[value].first;
    uint32_t edge = map->edge_pool.free;

    if (edge != IC_DEPMAP_NONE)
        map->edge_pool.free = map->edges[edge].sibling;
    else
        edge = IC_DEPMAP_FIRST_RECORD + map->edge_pool.count;
    map->edge_pool.count++;
    map->edges[edge] = (ic_depmap_edge){
        .owner = owner, .value = value, .sibling = *link, .older = older};
    map->edges[older].newer = edge;
    map->values.nodes[value].first = edge;
    *link = edge;
    if (position >= IC_DEPMAP_NEAR_EDGES)
        ic_internal_depmap_insert_pair(map, edge);
    return edge;
}

/* Leave `owner` without edges and not stale. The caller must move it. */
static void ic_depmap_strip(ic_depmap *map, uint32_t owner)
{
    ic_depmap_edge *edges = map->edges;
    uint32_t first = map->owners.nodes[owner].first;
    uint32_t last = IC_DEPMAP_NONE;
    uint32_t count = 0;

    map->owners.nodes[owner].first = IC_DEPMAP_NONE;
    if (first == IC_DEPMAP_STALE) {
        map->head.stale--;
        /* Not sooner: until now a new fill could still have read it. */
        if (map->options.cascade)
            ic_internal_depmap_record(&map->head, map->owners.nodes[owner].key);
    }
    if (first < IC_DEPMAP_FIRST_RECORD)
        return;
    for (uint32_t at = first; at != IC_DEPMAP_NONE; at = edges[at].sibling) {
        ic_depmap_edge edge = edges[at];

        if (count++ >= IC_DEPMAP_NEAR_EDGES)
            ic_internal_depmap_remove_pair(map, at);
        edges[edge.older].newer = edge.newer;
        if (edge.newer != IC_DEPMAP_NONE)
            edges[edge.newer].older = edge.older;
        else if (edge.older != IC_DEPMAP_NONE)
            map->values.nodes[edge.value].first = edge.older;
        else
            ic_depmap_remove_node(&map->values, edge.value);
        last = at;
    }
    /* Freed as one run, so that the next owner gets neighbouring edges. */
    edges[last].sibling = map->edge_pool.free;
    map->edge_pool.free = first;
    map->edge_pool.count -= count;
}

static void ic_depmap_remove_owner(ic_depmap *map, uint32_t owner)
{
    ic_depmap_strip(map, owner);
    ic_depmap_unlist(map->owners.nodes, owner);
    ic_depmap_remove_node(&map->owners, owner);
}

static void ic_depmap_make_stale(ic_depmap *map, uint32_t owner)
{
    ic_depmap_strip(map, owner);
    ic_depmap_move(map, owner, IC_DEPMAP_STALE);
    map->owners.nodes[owner].first = IC_DEPMAP_STALE;
    map->head.stale++;
}

ic_status ic_depmap_replace(ic_depmap *map, uint64_t owner,
                            const uint64_t *values, size_t count)
{
    size_t far =
        count > IC_DEPMAP_NEAR_EDGES ? count - IC_DEPMAP_NEAR_EDGES : 0;
    ic_status status = ic_internal_depmap_make_room(map, 1, count, far);
    size_t position = 0;
    uint32_t *link;
    uint32_t node;

    IC_ASSERT(values != NULL || count == 0);
    if (status != IC_OK)
        return status;
    node = ic_depmap_find_or_add(&map->owners, owner);
    ic_depmap_strip(map, node);
    ic_depmap_move(map, node, IC_DEPMAP_IDLE);
    link = &map->owners.nodes[node].first;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = ic_depmap_find_or_add(&map->values, values[i]);
        uint32_t edge = map->values.nodes[value].first;

        if (map->edges[edge].owner == node)
            continue;
        edge = ic_depmap_link(map, node, value, link, position++);
        link = &map->edges[edge].sibling;
    }
    return IC_OK;
}

/*
 * Give `owner` an edge to `key`, unless it has one. There must be room for all
 * but a pair, which few owners need.
 */
static ic_status ic_depmap_extend(ic_depmap *map, uint32_t owner, uint64_t key)
{
    uint32_t value = ic_depmap_find(&map->values, key);
    uint32_t *link = &map->owners.nodes[owner].first;
    size_t position = 0;

    for (; *link != IC_DEPMAP_NONE && position < IC_DEPMAP_NEAR_EDGES;
         position++) {
        if (map->edges[*link].value == value)
            return IC_OK;
        link = &map->edges[*link].sibling;
    }
    if (position == IC_DEPMAP_NEAR_EDGES) {
        ic_status status =
            ic_internal_depmap_reserve_pairs(map, (size_t)map->pairs.count + 1);

        if (status != IC_OK || ic_internal_depmap_has_pair(map, owner, value))
            return status;
    }
    if (value == IC_DEPMAP_NONE)
        value = ic_depmap_find_or_add(&map->values, key);
    ic_depmap_link(map, owner, value, link, position);
    return IC_OK;
}

ic_status ic_depmap_add(ic_depmap *map, uint64_t owner, uint64_t value)
{
    uint32_t node = ic_depmap_find(&map->owners, owner);
    ic_status status;

    if (node == IC_DEPMAP_NONE)
        return ic_depmap_replace(map, owner, &value, 1);
    if (map->owners.nodes[node].first == IC_DEPMAP_STALE)
        return IC_OK;
    status = ic_internal_depmap_make_room(map, 0, 1, 0);
    return status == IC_OK ? ic_depmap_extend(map, node, value) : status;
}

ic_status ic_depmap_forget(ic_depmap *map, uint64_t owner)
{
    uint32_t node = ic_depmap_find(&map->owners, owner);

    if (node == IC_DEPMAP_NONE)
        return IC_NOT_FOUND;
    ic_depmap_remove_owner(map, node);
    return IC_OK;
}

size_t ic_depmap_list(const ic_depmap *map, uint64_t owner, uint64_t *values,
                      size_t capacity)
{
    uint32_t node = ic_depmap_find(&map->owners, owner);
    size_t count = 0;

    IC_ASSERT(values != NULL || capacity == 0);
    if (node == IC_DEPMAP_NONE)
        return 0;
    for (uint32_t edge = map->owners.nodes[node].first;
         edge >= IC_DEPMAP_FIRST_RECORD; edge = map->edges[edge].sibling) {
        if (count < capacity)
            values[count] = map->values.nodes[map->edges[edge].value].key;
        count++;
    }
    return count;
}

static void ic_depmap_make_owners_stale(ic_depmap *map, uint64_t key)
{
    uint32_t value = ic_depmap_find(&map->values, key);
    uint32_t edge;

    if (value == IC_DEPMAP_NONE)
        return;
    for (edge = map->values.nodes[value].first; edge != IC_DEPMAP_NONE;) {
        uint32_t owner = map->edges[edge].owner;

        edge = map->edges[edge].older;
        IC_PREFETCH(&map->edges[edge]);
        ic_depmap_make_stale(map, owner);
    }
}

/* Only after a filter has matched, so the map is not empty. */
size_t ic_internal_depmap_invalidate(ic_depmap *map, uint64_t value)
{
    const ic_depmap_node *owners = map->owners.nodes;
    uint32_t owner = owners[IC_DEPMAP_STALE].as.list.previous;
    uint32_t before = map->head.stale;

    ic_depmap_make_owners_stale(map, value);
    if (map->options.cascade)
        while ((owner = owners[owner].as.list.next) != IC_DEPMAP_STALE)
            ic_depmap_make_owners_stale(map, owners[owner].key);
    return map->head.stale - before;
}

size_t ic_depmap_invalidate_batch(ic_depmap *map, const uint64_t *values,
                                  size_t count)
{
    size_t made_stale = 0;

    IC_ASSERT(values != NULL || count == 0);
    for (size_t i = 0; i < count; i++)
        made_stale += ic_depmap_invalidate(map, values[i]);
    return made_stale;
}

/* Call off the rest of the visit. Each step is charged to its beginning. */
static void ic_depmap_end_visit(ic_depmap *map)
{
    uint32_t owner;

    while ((owner = ic_depmap_front(map, IC_DEPMAP_DUE)) != IC_DEPMAP_DUE)
        ic_depmap_move(map, owner, IC_DEPMAP_IDLE);
}

size_t ic_depmap_invalidate_all(ic_depmap *map)
{
    uint32_t before = map->head.stale;
    uint32_t owner;

    map->head.clock += map->options.history + 1;
    ic_depmap_end_visit(map);
    while ((owner = ic_depmap_front(map, IC_DEPMAP_IDLE)) != IC_DEPMAP_IDLE)
        ic_depmap_make_stale(map, owner);
    return map->head.stale - before;
}

uint64_t ic_internal_depmap_take_stale(ic_depmap *map)
{
    uint32_t owner = map->owners.nodes[IC_DEPMAP_STALE].as.list.next;
    uint64_t key = map->owners.nodes[owner].key;

    ic_depmap_remove_owner(map, owner);
    return key;
}

void ic_depmap_clear(ic_depmap *map)
{
    ic_depmap_invalidate_all(map);
    while (map->head.stale > 0)
        ic_internal_depmap_take_stale(map);
}

ic_depmap_visit ic_depmap_begin_visit(ic_depmap *map, const uint64_t *values,
                                      size_t count)
{
    IC_ASSERT(values != NULL || count == 0);
    ic_depmap_end_visit(map);
    map->visit++;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = ic_depmap_find(&map->values, values[i]);

        if (value == IC_DEPMAP_NONE ||
            map->values.nodes[value].as.visit == map->visit)
            continue;
        map->values.nodes[value].as.visit = map->visit;
        for (uint32_t edge = map->values.nodes[value].first;
             edge != IC_DEPMAP_NONE; edge = map->edges[edge].older)
            ic_depmap_move(map, map->edges[edge].owner, IC_DEPMAP_DUE);
    }
    return map->visit;
}

ic_status ic_depmap_next(ic_depmap *map, ic_depmap_visit visit, uint64_t *owner)
{
    uint32_t node = ic_depmap_front(map, IC_DEPMAP_DUE);

    if (visit != map->visit)
        return IC_STALE;
    if (node == IC_DEPMAP_DUE)
        return IC_NOT_FOUND;
    ic_depmap_move(map, node, IC_DEPMAP_IDLE);
    *owner = map->owners.nodes[node].key;
    return IC_OK;
}

static uint32_t ic_depmap_copy_owner(ic_depmap *copy, const ic_depmap *map,
                                     const ic_depmap_node *original)
{
    uint32_t owner = ic_depmap_find_or_add(&copy->owners, original->key);
    uint32_t *link = &copy->owners.nodes[owner].first;
    size_t position = 0;

    for (uint32_t edge = original->first; edge >= IC_DEPMAP_FIRST_RECORD;
         edge = map->edges[edge].sibling) {
        uint64_t key = map->values.nodes[map->edges[edge].value].key;
        uint32_t value = ic_depmap_find_or_add(&copy->values, key);
        uint32_t added = ic_depmap_link(copy, owner, value, link, position++);

        link = &copy->edges[added].sibling;
    }
    return owner;
}

void ic_internal_depmap_copy(ic_depmap *copy, const ic_depmap *map)
{
    const ic_depmap_node *owners = map->owners.nodes;

    for (uint32_t list = IC_DEPMAP_IDLE; list <= IC_DEPMAP_STALE; list++)
        for (uint32_t at = ic_depmap_front(map, list); at != list;
             at = owners[at].as.list.next) {
            uint32_t owner = ic_depmap_copy_owner(copy, map, &owners[at]);

            if (list == IC_DEPMAP_STALE)
                ic_depmap_make_stale(copy, owner);
            else
                ic_depmap_move(copy, owner, list);
        }
}

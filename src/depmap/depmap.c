/*
 * depmap.c - a bipartite graph of owners and values, as an orthogonal list.
 *
 * Layout.  Owners, values and edges lie in arrays and name each other by 32-bit
 * index. An edge is on two lists: its owner's, singly linked to save memory,
 * and its value's, doubly linked so that it can leave a million others in
 * constant time. Owners and values are found through hash tables, and that of
 * the values has filters, which answer most misses inline.
 *
 * Repeats.  Edges join a value's list at the front, so during a replacement a
 * repeated value already has the owner there. A call about one edge searches
 * the owner's first 16, and then a hash table of the rest: their pairs.
 *
 * Queues, not callbacks.  Every owner is on one of three lists: idle, due in
 * the visit, or stale. Moving between them needs no memory, an owner that is
 * forgotten simply drops out, and nothing is left on the stack for a longjmp
 * to lose. The stale list is also the queue of a breadth-first cascade. A stale
 * owner has no edges, so neither a cycle nor a diamond reaches it again.
 *
 * Invariants.  A value has a node only while it has an edge. No owner has two
 * edges to one value. An edge has a pair exactly if 16 of its owner's precede
 * it. With cascades, no edge leads to a stale owner. Every call makes the room
 * that it needs before it changes anything.
 */
#include "depmap_internal.h"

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
    ic_depmap_node *owners = map->owners;
    uint32_t last;

    ic_depmap_unlist(owners, owner);
    last = owners[list].as.list.previous;
    owners[owner].as.list.previous = last;
    owners[owner].as.list.next = list;
    owners[last].as.list.next = owner;
    owners[list].as.list.previous = owner;
}

/* A node for a `key` that has none, on no list. There must be room. */
static uint32_t ic_depmap_new_owner(ic_depmap *map, uint64_t key)
{
    return ic_depmap_new_node(&map->owner_table, ic_depmap_owners(map),
                              &map->owner_pool, key);
}

static inline uint32_t ic_depmap_intern_value(ic_depmap *map, uint64_t key)
{
    uint32_t value = ic_depmap_find_value(map, key);

    return value != IC_NONE ? value : ic_depmap_new_value(map, key);
}

static IC_NOINLINE void ic_depmap_add_pair(ic_depmap *map, uint32_t edge)
{
    uint32_t pair =
        ic_pool_take(&map->pair_pool, map->pairs[map->pair_pool.free].chain);

    map->pairs[pair].edge = edge;
    ic_table_insert(&map->pair_table, ic_depmap_pairs(map), pair,
                    &map->pairs[pair].chain, ic_depmap_pair_key(map, pair));
}

static IC_NOINLINE void ic_depmap_drop_pair(ic_depmap *map, uint32_t edge)
{
    uint32_t pair = ic_depmap_find_pair(map, map->edges[edge].owner,
                                        map->edges[edge].value);

    ic_table_remove(&map->pair_table, ic_depmap_pairs(map), pair,
                    map->pairs[pair].chain, ic_depmap_pair_key(map, pair));
    ic_pool_free(&map->pair_pool, pair, &map->pairs[pair].chain);
}

/* Add an edge at `link` of its owner's list, where `position` precede it. */
static inline uint32_t ic_depmap_link(ic_depmap *map, uint32_t owner,
                                      uint32_t value, uint32_t *link,
                                      size_t position)
{
    uint32_t older = map->values[value].first;
    uint32_t edge =
        ic_pool_take(&map->edge_pool, map->edges[map->edge_pool.free].sibling);

    map->edges[edge] = (ic_depmap_edge){
        .owner = owner, .value = value, .sibling = *link, .older = older};
    map->edges[older].newer = edge;
    map->values[value].first = edge;
    *link = edge;
    if (position >= IC_DEPMAP_NEAR_EDGES)
        ic_depmap_add_pair(map, edge);
    return edge;
}

/* Take an edge off its value's list. */
static inline void ic_depmap_leave_value(ic_depmap *map, ic_depmap_edge edge)
{
    map->edges[edge.older].newer = edge.newer;
    if (edge.newer != IC_NONE)
        map->edges[edge.newer].older = edge.older;
    else if (edge.older != IC_NONE)
        map->values[edge.value].first = edge.older;
    else
        ic_depmap_free_value(map, edge.value);
}

/* Leave `owner` without edges and not stale. The caller must move it. */
static void ic_depmap_strip(ic_depmap *map, uint32_t owner)
{
    uint32_t first = map->owners[owner].first;
    uint32_t last = IC_NONE;
    uint32_t count = 0;

    map->owners[owner].first = IC_NONE;
    if (first == IC_DEPMAP_STALE) {
        map->head.stale--;
        /* Not sooner: until now a new fill could still have read it. */
        if (map->options.cascade)
            ic_internal_history_record(&map->head.history,
                                       map->owners[owner].key);
    }
    if (first < IC_POOL_FIRST)
        return;
    for (uint32_t at = first; at != IC_NONE; at = map->edges[at].sibling) {
        if (count++ >= IC_DEPMAP_NEAR_EDGES)
            ic_depmap_drop_pair(map, at);
        ic_depmap_leave_value(map, map->edges[at]);
        last = at;
    }
    /* Freed as one run, so that the next owner gets neighbouring edges. */
    ic_pool_free_run(&map->edge_pool, first, &map->edges[last].sibling, count);
}

static void ic_depmap_remove_owner(ic_depmap *map, uint32_t owner)
{
    ic_depmap_strip(map, owner);
    ic_depmap_unlist(map->owners, owner);
    ic_depmap_free_node(&map->owner_table, ic_depmap_owners(map),
                        &map->owner_pool, owner);
}

static void ic_depmap_make_stale(ic_depmap *map, uint32_t owner)
{
    ic_depmap_strip(map, owner);
    ic_depmap_move(map, owner, IC_DEPMAP_STALE);
    map->owners[owner].first = IC_DEPMAP_STALE;
    map->head.stale++;
}

static void ic_depmap_make_owners_stale(ic_depmap *map, uint64_t key)
{
    uint32_t value = ic_depmap_find_value(map, key);
    uint32_t edge = value != IC_NONE ? map->values[value].first : IC_NONE;

    while (edge != IC_NONE) {
        uint32_t owner = map->edges[edge].owner;

        edge = map->edges[edge].older;
        IC_PREFETCH(&map->edges[edge]);
        ic_depmap_make_stale(map, owner);
    }
}

/* The map must have had an owner, as it has if a filter matched. */
size_t ic_internal_depmap_invalidate(ic_depmap *map, uint64_t value)
{
    const ic_depmap_node *owners = map->owners;
    uint32_t owner = owners[IC_DEPMAP_STALE].as.list.previous;
    uint32_t before = map->head.stale;

    ic_depmap_make_owners_stale(map, value);
    if (map->options.cascade)
        while ((owner = owners[owner].as.list.next) != IC_DEPMAP_STALE)
            ic_depmap_make_owners_stale(map, owners[owner].key);
    return map->head.stale - before;
}

/* With cascades, whatever was built on an owner is outdated with it. */
static void ic_depmap_outdate(ic_depmap *map, uint64_t owner)
{
    if (map->options.cascade)
        ic_depmap_invalidate(map, owner);
}

/* Make stale an owner that has read a stale one, and its own dependents. */
static void ic_depmap_taint(ic_depmap *map, uint32_t owner)
{
    ic_depmap_make_stale(map, owner);
    ic_internal_depmap_invalidate(map, map->owners[owner].key);
}

/* Whether there is room for a new owner with `count` new values. */
static inline bool ic_depmap_is_roomy(const ic_depmap *map, size_t count)
{
    ic_depmap_counts used = ic_depmap_used(map);

    return used.owners < map->room.owners &&
           count <= map->room.values - used.values &&
           count <= map->room.edges - used.edges &&
           ic_depmap_far_edges(count) <= map->room.pairs - used.pairs;
}

ic_status ic_depmap_replace(ic_depmap *map, uint64_t owner,
                            const uint64_t *values, size_t count)
{
    uint32_t node = ic_depmap_find_owner(map, owner);
    size_t position = 0;
    uint32_t *link;

    IC_ASSERT(values != NULL || count == 0);
    if (!ic_depmap_is_roomy(map, count)) {
        ic_status status =
            ic_internal_depmap_make_room(map, node, values, count);

        if (status != IC_OK)
            return status;
    }
    if (node == IC_NONE) {
        node = ic_depmap_new_owner(map, owner);
    } else {
        bool was_stale = map->owners[node].first == IC_DEPMAP_STALE;

        ic_depmap_strip(map, node);
        if (!was_stale)
            ic_depmap_outdate(map, owner);
    }
    ic_depmap_move(map, node, IC_DEPMAP_IDLE);
    link = &map->owners[node].first;
    for (size_t i = 0; i < count; i++) {
        uint32_t value, edge;

        if (ic_depmap_stale_owner(map, values[i]) != IC_NONE) {
            ic_depmap_taint(map, node);
            break;
        }
        value = ic_depmap_intern_value(map, values[i]);
        if (map->edges[map->values[value].first].owner == node)
            continue;
        edge = ic_depmap_link(map, node, value, link, position++);
        link = &map->edges[edge].sibling;
    }
    return IC_OK;
}

/* What a search of an owner's near edges for one value finds. */
typedef struct ic_depmap_place {
    uint32_t edge; /* to the value, near or far; or IC_NONE */
    uint32_t
        *link; /* to that edge if it is near, else just past the near ones */
    size_t position; /* how many edges precede `link` */
} ic_depmap_place;

static ic_depmap_place ic_depmap_locate(const ic_depmap *map, uint32_t owner,
                                        uint32_t value)
{
    ic_depmap_place place = {IC_NONE, &map->owners[owner].first, 0};
    uint32_t pair;

    for (; *place.link != IC_NONE; place.position++) {
        if (place.position == IC_DEPMAP_NEAR_EDGES) {
            pair = ic_depmap_find_pair(map, owner, value);
            place.edge = map->pairs[pair].edge;
            break;
        }
        if (map->edges[*place.link].value == value) {
            place.edge = *place.link;
            break;
        }
        place.link = &map->edges[*place.link].sibling;
    }
    return place;
}

ic_status ic_depmap_add(ic_depmap *map, uint64_t owner, uint64_t value)
{
    uint32_t node = ic_depmap_find_owner(map, owner);
    uint32_t known = ic_depmap_find_value(map, value);
    ic_depmap_counts needed = ic_depmap_used(map);
    ic_depmap_place place;

    if (node == IC_NONE)
        return ic_depmap_replace(map, owner, &value, 1);
    if (map->owners[node].first == IC_DEPMAP_STALE)
        return IC_OK;
    if (ic_depmap_stale_owner(map, value) != IC_NONE) {
        ic_depmap_taint(map, node);
        return IC_OK;
    }
    place = ic_depmap_locate(map, node, known);
    if (place.edge != IC_NONE)
        return IC_OK;
    needed.values += known == IC_NONE;
    needed.edges++;
    needed.pairs += place.position == IC_DEPMAP_NEAR_EDGES;
    if (!ic_depmap_has_room(map, needed)) {
        ic_status status = ic_internal_depmap_reserve(map, needed);

        if (status != IC_OK)
            return status;
        place = ic_depmap_locate(map, node, known); /* the edges have moved */
    }
    if (known == IC_NONE)
        known = ic_depmap_new_value(map, value);
    ic_depmap_link(map, node, known, place.link, place.position);
    return IC_OK;
}

/* Let edge `to` stand for `from`, which has the same owner. */
static void ic_depmap_transplant(ic_depmap *map, uint32_t from, uint32_t to)
{
    ic_depmap_edge edge = map->edges[from];

    edge.sibling = map->edges[to].sibling;
    map->edges[to] = edge;
    map->edges[edge.older].newer = to;
    if (edge.newer != IC_NONE)
        map->edges[edge.newer].older = to;
    else
        map->values[edge.value].first = to;
}

/*
 * Only a near edge has a predecessor that can be found quickly. So if an owner
 * has far edges, the first of those gives up its record, and moves into the
 * record of the edge that goes.
 */
static void ic_depmap_unlink(ic_depmap *map, ic_depmap_place place)
{
    bool is_far = place.position == IC_DEPMAP_NEAR_EDGES;
    uint32_t *link = place.link;
    uint32_t spare;

    for (; *link != IC_NONE && place.position < IC_DEPMAP_NEAR_EDGES;
         place.position++)
        link = &map->edges[*link].sibling;
    if (*link == IC_NONE)
        link = place.link;
    spare = *link;
    if (is_far)
        ic_depmap_drop_pair(map, place.edge);
    ic_depmap_leave_value(map, map->edges[place.edge]);
    *link = map->edges[spare].sibling;
    if (spare != place.edge) {
        ic_depmap_drop_pair(map, spare);
        ic_depmap_transplant(map, spare, place.edge);
        if (is_far)
            ic_depmap_add_pair(map, place.edge);
    }
    ic_pool_free(&map->edge_pool, spare, &map->edges[spare].sibling);
}

ic_status ic_depmap_remove(ic_depmap *map, uint64_t owner, uint64_t value)
{
    uint32_t node = ic_depmap_find_owner(map, owner);
    ic_depmap_place place;

    if (node == IC_NONE || map->owners[node].first == IC_DEPMAP_STALE)
        return IC_NOT_FOUND;
    place = ic_depmap_locate(map, node, ic_depmap_find_value(map, value));
    if (place.edge == IC_NONE)
        return IC_NOT_FOUND;
    ic_depmap_unlink(map, place);
    ic_depmap_outdate(map, owner);
    return IC_OK;
}

ic_status ic_depmap_forget(ic_depmap *map, uint64_t owner)
{
    uint32_t node = ic_depmap_find_owner(map, owner);
    bool was_stale =
        node != IC_NONE && map->owners[node].first == IC_DEPMAP_STALE;

    if (node != IC_NONE)
        ic_depmap_remove_owner(map, node);
    if (!was_stale)
        ic_depmap_outdate(map, owner);
    return node != IC_NONE ? IC_OK : IC_NOT_FOUND;
}

size_t ic_depmap_list(const ic_depmap *map, uint64_t owner, uint64_t *values,
                      size_t capacity)
{
    uint32_t node = ic_depmap_find_owner(map, owner);
    size_t count = 0;

    IC_ASSERT(values != NULL || capacity == 0);
    if (node == IC_NONE)
        return 0;
    for (uint32_t edge = map->owners[node].first; edge >= IC_POOL_FIRST;
         edge = map->edges[edge].sibling) {
        if (count < capacity)
            values[count] = map->values[map->edges[edge].value].key;
        count++;
    }
    return count;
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

    ic_history_void(&map->head.history);
    ic_depmap_end_visit(map);
    while ((owner = ic_depmap_front(map, IC_DEPMAP_IDLE)) != IC_DEPMAP_IDLE)
        ic_depmap_make_stale(map, owner);
    return map->head.stale - before;
}

uint64_t ic_internal_depmap_take_stale(ic_depmap *map)
{
    uint32_t owner = map->owners[IC_DEPMAP_STALE].as.list.next;
    uint64_t key = map->owners[owner].key;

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
    map->pass++;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = ic_depmap_find_value(map, values[i]);

        if (value == IC_NONE || map->values[value].as.pass == map->pass)
            continue;
        map->values[value].as.pass = map->pass;
        for (uint32_t edge = map->values[value].first; edge != IC_NONE;
             edge = map->edges[edge].older)
            ic_depmap_move(map, map->edges[edge].owner, IC_DEPMAP_DUE);
    }
    return ++map->visit;
}

ic_status ic_depmap_next(ic_depmap *map, ic_depmap_visit visit, uint64_t *owner)
{
    uint32_t node = ic_depmap_front(map, IC_DEPMAP_DUE);

    if (visit != map->visit)
        return IC_STALE;
    if (node == IC_DEPMAP_DUE)
        return IC_NOT_FOUND;
    ic_depmap_move(map, node, IC_DEPMAP_IDLE);
    *owner = map->owners[node].key;
    return IC_OK;
}

ic_depmap_ticket ic_depmap_begin_fill(const ic_depmap *map)
{
    return map->head.history.clock;
}

ic_status ic_depmap_confirm_fill(const ic_depmap *map, ic_depmap_ticket ticket,
                                 const uint64_t *values, size_t count)
{
    IC_ASSERT(values != NULL || count == 0);
    if (ic_internal_history_has(&map->head.history, ticket, values, count))
        return IC_STALE;
    /* A stale owner enters the history only when it leaves the queue. */
    for (size_t i = 0; i < count; i++)
        if (ic_depmap_stale_owner(map, values[i]) != IC_NONE)
            return IC_STALE;
    return IC_OK;
}

static uint32_t ic_depmap_copy_owner(ic_depmap *copy, const ic_depmap *map,
                                     const ic_depmap_node *original)
{
    uint32_t owner = ic_depmap_new_owner(copy, original->key);
    uint32_t *link = &copy->owners[owner].first;
    size_t position = 0;

    for (uint32_t edge = original->first; edge >= IC_POOL_FIRST;
         edge = map->edges[edge].sibling) {
        uint32_t value = ic_depmap_intern_value(
            copy, map->values[map->edges[edge].value].key);

        link =
            &copy->edges[ic_depmap_link(copy, owner, value, link, position++)]
                 .sibling;
    }
    return owner;
}

void ic_internal_depmap_copy(ic_depmap *copy, const ic_depmap *map)
{
    for (uint32_t list = IC_DEPMAP_IDLE; list <= IC_DEPMAP_STALE; list++)
        for (uint32_t at = ic_depmap_front(map, list); at != list;
             at = map->owners[at].as.list.next) {
            uint32_t owner = ic_depmap_copy_owner(copy, map, &map->owners[at]);

            if (list == IC_DEPMAP_STALE)
                ic_depmap_make_stale(copy, owner);
            else
                ic_depmap_move(copy, owner, list);
        }
}

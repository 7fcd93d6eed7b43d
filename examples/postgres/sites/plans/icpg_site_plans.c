/*
 * icpg_site_plans.c - a depmap beside each list of the plan cache.
 *
 * The owners are the list's entries. The values are the relations and catalog
 * objects that they depend on.
 *
 * A map is either absent or has every entry of its list as an owner, whatever
 * the site's mode. It is built at an invalidation, and simply discarded when
 * memory runs out, the site is off, or the list has shrunk to a quarter. So a
 * backend that sees no invalidation keeps none.
 *
 * Indexing is lazy. An entry that changes is marked by making it depend on the
 * one value PENDING, and the next invalidation begins by reading the real
 * dependencies of all such entries. A candidate is marked too, since it loses
 * its edges, yet the server may invalidate only its generic plan or nothing.
 */
#include "postgres.h"

#include "nodes/plannodes.h"
#include "utils/memutils.h"

#include "icpg_site_plans.h"

/* Differs from every relation's value, its OID, and every object_value(). */
#define PENDING UINT64_MAX

struct icpg_plan_index {
    const char *noun; /* What a log message calls an entry. */
    /* Add what could invalidate the entry now. False if memory ran out. */
    bool (*read)(ic_depmap *map, dlist_node *entry);
    /* How many of the flags that an invalidation clears are set. */
    int (*valid_flags)(dlist_node *entry);
    ic_depmap *map;
    size_t peak; /* The most owners that the map has had. */
};

icpg_site icpg_plans_site = ICPG_SITE("plans");

static uint64_t object_value(int cache, uint32 hash)
{
    return (uint64_t)(cache + 1) << 32 | hash;
}

static dlist_node *entry_of(uint64_t owner)
{
    return (dlist_node *)(uintptr_t)owner; /* NOLINT(*-int-to-ptr) */
}

static bool add_lists(ic_depmap *map, dlist_node *entry, List *relations,
                      List *objects)
{
    ListCell *cell;

    foreach (cell, relations)
        if (ic_depmap_add(map, (uintptr_t)entry, lfirst_oid(cell)) != IC_OK)
            return false;
    foreach (cell, objects) {
        const PlanInvalItem *item = lfirst(cell);
        uint64_t value = object_value(item->cacheId, item->hashValue);

        if (ic_depmap_add(map, (uintptr_t)entry, value) != IC_OK)
            return false;
    }
    return true;
}

static bool read_source(ic_depmap *map, dlist_node *entry)
{
    CachedPlanSource *source = dlist_container(CachedPlanSource, node, entry);
    ListCell *cell;

    /* The server passes over it, and its lists may be half rebuilt. */
    if (!source->is_valid)
        return true;
    if (source->gplan != NULL && source->gplan->is_valid)
        foreach (cell, source->gplan->stmt_list) {
            const PlannedStmt *plan = lfirst(cell);

            if (!add_lists(map, entry, plan->relationOids, plan->invalItems))
                return false;
        }
    return add_lists(map, entry, source->relationOids, source->invalItems);
}

static int source_valid_flags(dlist_node *entry)
{
    CachedPlanSource *source = dlist_container(CachedPlanSource, node, entry);

    return source->is_valid +
           (source->gplan != NULL && source->gplan->is_valid);
}

static bool read_expression(ic_depmap *map, dlist_node *entry)
{
    CachedExpression *cached = dlist_container(CachedExpression, node, entry);

    return !cached->is_valid ||
           add_lists(map, entry, cached->relationOids, cached->invalItems);
}

static int expression_valid_flags(dlist_node *entry)
{
    return dlist_container(CachedExpression, node, entry)->is_valid;
}

icpg_plan_index icpg_saved_plans = {.noun = "a saved plan",
                                    .read = read_source,
                                    .valid_flags = source_valid_flags};
icpg_plan_index icpg_cached_expressions = {.noun = "a cached expression",
                                           .read = read_expression,
                                           .valid_flags =
                                               expression_valid_flags};

static void discard(icpg_plan_index *index)
{
    ic_depmap_destroy(index->map);
    index->map = NULL;
    index->peak = 0;
}

void icpg_plan_changed(icpg_plan_index *index, dlist_node *entry)
{
    const uint64_t pending = PENDING;

    if (index->map == NULL)
        return;
    if (ic_depmap_replace(index->map, (uintptr_t)entry, &pending, 1) == IC_OK)
        index->peak = Max(index->peak, ic_depmap_count(index->map));
    else
        discard(index);
}

void icpg_plan_source_changed(CachedPlanSource *source)
{
    if (source->is_saved)
        icpg_plan_changed(&icpg_saved_plans, &source->node);
}

void icpg_plan_removed(icpg_plan_index *index, dlist_node *entry)
{
    if (index->map == NULL)
        return;
    ic_depmap_forget(index->map, (uintptr_t)entry);
    if (ic_depmap_count(index->map) <= index->peak / 4)
        discard(index);
}

static void build(icpg_plan_index *index, dlist_head *list)
{
    ic_depmap_options options = {.allocator =
                                     icpg_try_allocator(TopMemoryContext),
                                 .history = ICPG_NO_FILLS};
    dlist_iter iter;

    if (ic_depmap_create(&options, &index->map) == IC_OK)
        dlist_foreach(iter, list) icpg_plan_changed(index, iter.cur);
}

static void read_pending(icpg_plan_index *index)
{
    uint64_t owner;

    ic_depmap_invalidate(index->map, PENDING);
    while (ic_depmap_take_stale(index->map, &owner))
        if (ic_depmap_replace(index->map, owner, NULL, 0) != IC_OK ||
            !index->read(index->map, entry_of(owner))) {
            discard(index);
            return;
        }
}

/* Notices a lost removal before its dangling pointer can be followed. */
static void verify_count(icpg_plan_index *index, dlist_head *list)
{
    size_t count = 0;
    dlist_iter iter;

    dlist_foreach(iter, list) count++;
    if (count != ic_depmap_count(index->map)) {
        discard(index);
        ICPG_SITE_MISS(&icpg_plans_site, "the addition or removal of %s",
                       index->noun);
    }
}

/* Make the map complete, or else absent. */
static void bring_up_to_date(icpg_plan_index *index, dlist_head *list)
{
    if (!icpg_site_is_on(&icpg_plans_site)) {
        discard(index);
        return;
    }
    if (index->map == NULL)
        build(index, list);
    else if (ICPG_ALWAYS_VERIFY || icpg_plans_site.mode == ICPG_VERIFY)
        verify_count(index, list);
    if (index->map != NULL)
        read_pending(index);
}

static void begin(icpg_plan_scan *scan, icpg_plan_index *index,
                  dlist_head *list, bool wildcard, uint64_t value)
{
    *scan = (icpg_plan_scan){
        .index = index, .list = list, .mode = ICPG_OFF, .swept = &list->head};
    if (!wildcard && !dlist_is_empty(list)) {
        bring_up_to_date(index, list);
        scan->mode = icpg_site_begin(&icpg_plans_site, index->map != NULL);
    }
    scan->sweeping = scan->mode == ICPG_OFF;
    if (!scan->sweeping)
        ic_depmap_invalidate(index->map, value);
}

void icpg_plan_scan_relation(icpg_plan_scan *scan, icpg_plan_index *index,
                             dlist_head *list, Oid relid)
{
    begin(scan, index, list, !OidIsValid(relid), relid);
}

void icpg_plan_scan_object(icpg_plan_scan *scan, icpg_plan_index *index,
                           dlist_head *list, int cache, uint32 hash)
{
    begin(scan, index, list, hash == 0, object_value(cache, hash));
}

/*
 * Give every entry in turn. When verifying, the candidates have been judged, so
 * an entry that the server's loop now invalidates is one that the map missed.
 */
static bool sweep(icpg_plan_scan *scan, dlist_iter *iter)
{
    icpg_plan_index *index = scan->index;
    dlist_node *head = &scan->list->head;
    bool verifying = scan->mode == ICPG_VERIFY;

    if (verifying && scan->swept != head &&
        index->valid_flags(scan->swept) != scan->flags_before) {
        discard(index);
        ICPG_SITE_MISS(&icpg_plans_site, "%s", index->noun);
    }
    if (dlist_is_empty(scan->list) || scan->swept->next == head)
        return false;
    iter->cur = scan->swept = scan->swept->next;
    if (verifying)
        scan->flags_before = index->valid_flags(scan->swept);
    return true;
}

bool icpg_plan_scan_next(icpg_plan_scan *scan, dlist_iter *iter)
{
    icpg_plan_index *index = scan->index;
    uint64_t owner;

    if (scan->sweeping)
        return sweep(scan, iter);
    if (index->map == NULL) {
        /* Memory ran out, and the other candidates went with the map. */
        icpg_plans_site.fallbacks++;
        scan->mode = ICPG_OFF;
    } else if (ic_depmap_take_stale(index->map, &owner)) {
        iter->cur = entry_of(owner);
        icpg_plan_changed(index, iter->cur);
        return true;
    } else if (scan->mode == ICPG_ON) {
        return false;
    }
    scan->sweeping = true;
    return sweep(scan, iter);
}

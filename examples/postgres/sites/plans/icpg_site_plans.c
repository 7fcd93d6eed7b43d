/* icpg_site_plans.c - find the saved plans that an invalidation concerns. */
#include "postgres.h"

#include "icpg_site_plans.h"

/*
 * Indexing a plan costs as much as passing it up to 30 times. With assertions
 * it comes soon, so that the server's tests meet plans in both states.
 */
#ifdef USE_ASSERT_CHECKING
#define RENT 4
#else
#define RENT 256
#endif

icpg_site icpg_plans_site = ICPG_SITE("plans");
uint64 icpg_plan_messages;

static uint64 recent_values[1024]; /* By the message's number. */
static unsigned plans_given;

static CachedPlanSource *source_of(dlist_node *node)
{
    return dlist_container(CachedPlanSource, node, node);
}

static void add_to_digest(void *digest, uint64 value)
{
    *(uint64 *)digest += icpg_mix_value(value);
}

static bool is_outdated(const CachedPlanSource *source)
{
    uint64 query = 0;
    uint64 plan = 0;

    if (!source->is_valid || !icpg_plan_is_indexed(source))
        return false;
    icpg_visit_values(source, add_to_digest, &query, &plan);
    return query != source->icpg_query_digest ||
           (icpg_has_valid_plan(source) && plan != source->icpg_plan_digest);
}

typedef struct backlog {
    uint64 since;
    bool concerns_it;
} backlog;

static void search_backlog(void *context, uint64 value)
{
    backlog *missed = context;

    missed->concerns_it |=
        icpg_plan_messages - missed->since > lengthof(recent_values);
    for (uint64 n = missed->since;
         !missed->concerns_it && n < icpg_plan_messages; n++)
        missed->concerns_it =
            recent_values[n % lengthof(recent_values)] == value;
}

void icpg_plan_catch_up(CachedPlanSource *source)
{
    /* The server never invalidates a statement that has no search path. */
    if (source->search_path != NULL && is_outdated(source)) {
        backlog query = {.since = source->icpg_messages};
        backlog plan = query;

        icpg_visit_values(source, search_backlog, &query, &plan);
        if (query.concerns_it)
            source->is_valid = false;
        if (source->gplan != NULL && (query.concerns_it || plan.concerns_it))
            source->gplan->is_valid = false;
        icpg_plan_index_reset(source);
    }
    source->icpg_messages = icpg_plan_messages;
}

void icpg_plan_changing(CachedPlanSource *source)
{
    if (source->is_saved) {
        icpg_plan_use(source);
        icpg_plan_index_reset(source);
    }
}

static void index_plan(CachedPlanSource *source)
{
    icpg_plan_use(source);
    icpg_plan_index_file(source);
    source->icpg_query_digest = source->icpg_plan_digest = 0;
    icpg_visit_values(source, add_to_digest, &source->icpg_query_digest,
                      &source->icpg_plan_digest);
}

static void readmit_strays(dlist_head *list)
{
    dlist_iter iter;

    dlist_foreach(iter, list)
    {
        if (icpg_plan_is_stray(source_of(iter.cur)))
            icpg_plan_index_reset(source_of(iter.cur));
    }
}

/* Notices a lost removal before its dangling pointer can be followed. */
static bool verify_count(dlist_head *list)
{
    size_t count = 0;
    dlist_iter iter;

    dlist_foreach(iter, list) count++;
    if (count == icpg_plan_index_count())
        return true;
    ICPG_SITE_MISS(&icpg_plans_site, "%s", "the saving or dropping of a plan");
    return false;
}

static void begin(icpg_plan_scan *scan, dlist_head *list, bool wildcard,
                  uint64 value)
{
    scan->list = list;
    scan->swept = &list->head;
    scan->mode = ICPG_OFF;
    if (dlist_is_empty(list))
        return;
    scan->mode = icpg_site_begin(&icpg_plans_site,
                                 !wildcard && !icpg_plan_index_has_strays());
    if (icpg_plan_index_has_strays())
        readmit_strays(list);
    if (scan->mode == ICPG_VERIFY && !verify_count(list))
        scan->mode = ICPG_OFF;
    if (scan->mode != ICPG_OFF) {
        recent_values[icpg_plan_messages++ % lengthof(recent_values)] = value;
        scan->search = icpg_plan_search_begin(value);
        scan->swept = NULL;
    }
}

void icpg_plan_scan_relation(icpg_plan_scan *scan, dlist_head *list, Oid relid)
{
    begin(scan, list, !OidIsValid(relid), relid);
}

void icpg_plan_scan_object(icpg_plan_scan *scan, dlist_head *list, int cache,
                           uint32 hash)
{
    begin(scan, list, hash == 0, icpg_object_value(cache, hash));
}

static int valid_flags(const CachedPlanSource *source)
{
    return source->is_valid + icpg_has_valid_plan(source);
}

/*
 * Give every entry in turn. The candidates have been judged, so one that the
 * server's loop now invalidates was missed, unless its next use would notice.
 */
static bool cross_check(icpg_plan_scan *scan, dlist_iter *iter)
{
    dlist_node *head = &scan->list->head;
    CachedPlanSource *source;

    if (scan->swept != head &&
        valid_flags(source_of(scan->swept)) < scan->flags_due)
        ICPG_SITE_MISS(&icpg_plans_site, "%s", "a saved plan");
    iter->cur = scan->swept = scan->swept->next;
    if (iter->cur == head)
        return false;
    source = source_of(iter->cur);
    scan->flags_due = is_outdated(source) ? 0 : valid_flags(source);
    return true;
}

bool icpg_plan_scan_step(icpg_plan_scan *scan, dlist_iter *iter)
{
    if (scan->swept == NULL) {
        CachedPlanSource *source = icpg_plan_search_next(&scan->search);

        if (source != NULL) {
            if (++plans_given % RENT == 0)
                index_plan(source);
            iter->cur = &source->node;
            return true;
        }
        if (scan->search.has_scanned)
            icpg_site_count(&icpg_plans_site, ICPG_FALLBACKS);
        if (scan->mode == ICPG_ON)
            return false;
        scan->swept = &scan->list->head;
    }
    return cross_check(scan, iter);
}

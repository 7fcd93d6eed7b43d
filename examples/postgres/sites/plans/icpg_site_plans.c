/* icpg_site_plans.c - find the saved plans that an invalidation concerns. */
#include "postgres.h"

#include "icpg_site_plans.h"

/*
 * The passes to wait after indexing, for each that scanning that plan takes.
 * Assertions make them few, so that the server's tests meet indexed plans.
 */
#ifdef USE_ASSERT_CHECKING
#define RENT 4
#else
#define RENT 256
#endif

icpg_site icpg_plans_site = ICPG_SITE("plans");

static int64 rent_due;

static CachedPlanSource *source_of(dlist_node *node)
{
    return dlist_container(CachedPlanSource, node, node);
}

static void index_plan(CachedPlanSource *source)
{
    icpg_plan_use(source);
    icpg_plan_index_file(source);
    icpg_plan_take_digests(source);
    rent_due =
        RENT * (1 + (int64)icpg_plan_width(source) / ICPG_VALUES_PER_PASS);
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
        icpg_plan_note_message(value);
        scan->search = icpg_plan_search_begin(value);
        scan->swept = NULL;
    }
}

void icpg_plan_scan_relation(icpg_plan_scan *scan, dlist_head *list, Oid relid)
{
    scan->about_relation = true;
    begin(scan, list, !OidIsValid(relid), relid);
}

void icpg_plan_scan_object(icpg_plan_scan *scan, dlist_head *list, int cache,
                           uint32 hash)
{
    scan->about_relation = false;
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
    scan->flags_due = icpg_plan_is_outdated(source) ? 0 : valid_flags(source);
    return true;
}

bool icpg_plan_scan_step(icpg_plan_scan *scan, dlist_iter *iter)
{
    if (scan->swept == NULL) {
        CachedPlanSource *source = icpg_plan_search_next(&scan->search);

        if (source != NULL) {
            rent_due -=
                1 + (int64)icpg_count_values(source, scan->about_relation) /
                        ICPG_VALUES_PER_PASS;
            if (rent_due < 0)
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

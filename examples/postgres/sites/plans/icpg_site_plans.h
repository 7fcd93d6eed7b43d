/*
 * icpg_site_plans.h - find the saved plans that an invalidation concerns.
 *
 * Rent before buying. A plan is unindexed when it is saved or changes. Lookups
 * index a plan only once they have scanned for about eight times what the last
 * one cost. So indexing is a small part of the scans that it ends, even within
 * one message, and a plan that is soon dropped is hardly ever indexed. A new
 * plan is thus scanned for some hundreds of messages, which count as fallbacks.
 *
 * Cached expressions keep their scan: they are few, and their users do read
 * is_valid themselves. No call here throws, so all may run during abort.
 */
#ifndef ICPG_SITE_PLANS_H
#define ICPG_SITE_PLANS_H

#include "lib/ilist.h"

#include "icpg_plan_use.h"
#include "icpg_site.h"

extern ICPG_API icpg_site icpg_plans_site;

/* One loop over the saved plans. For the stack. */
typedef struct icpg_plan_scan {
    dlist_head *list;
    icpg_mode mode;
    bool about_relation;
    icpg_plan_search search;
    dlist_node *swept; /* The last that the sweep gave; NULL until it begins. */
    int flags_due;     /* How many of its valid flags must outlast the body. */
} icpg_plan_scan;

/* Begin on the entries of `list` that may depend on a relation. */
extern ICPG_API void icpg_plan_scan_relation(icpg_plan_scan *scan,
                                             dlist_head *list, Oid relid);

/* The same for an object in a catalog cache. */
extern ICPG_API void icpg_plan_scan_object(icpg_plan_scan *scan,
                                           dlist_head *list, int cache,
                                           uint32 hash);

extern ICPG_API bool icpg_plan_scan_step(icpg_plan_scan *scan,
                                         dlist_iter *iter);

/* Put the next entry in `iter->cur`, or return false. A scan costs no call. */
static inline bool icpg_plan_scan_next(icpg_plan_scan *scan, dlist_iter *iter)
{
    if (scan->mode != ICPG_OFF)
        return icpg_plan_scan_step(scan, iter);
    iter->cur = scan->swept = scan->swept->next;
    return iter->cur != NULL && iter->cur != &scan->list->head;
}

#endif

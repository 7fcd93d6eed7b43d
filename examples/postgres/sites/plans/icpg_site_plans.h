/*
 * icpg_site_plans.h - find the cached plans that an invalidation concerns.
 *
 * The plan cache keeps one list of saved plan sources and one of expressions,
 * and each gets an index. Entries are named by their list nodes. No call here
 * throws, so all may run during abort.
 *
 * vendor refuses a tree that gives an entry dependencies in a place that it
 * does not know. An extension built elsewhere that does so, by writing to a
 * saved source or its generic plan, must call icpg_plan_source_changed().
 */
#ifndef ICPG_SITE_PLANS_H
#define ICPG_SITE_PLANS_H

#include "lib/ilist.h"
#include "utils/plancache.h"

#include "icpg_site.h"

typedef struct icpg_plan_index icpg_plan_index;

extern ICPG_API icpg_site icpg_plans_site;
extern ICPG_API icpg_plan_index icpg_saved_plans;
extern ICPG_API icpg_plan_index icpg_cached_expressions;

/* One loop over a list. For the stack. */
typedef struct icpg_plan_scan {
    icpg_plan_index *index;
    dlist_head *list;
    icpg_mode mode;
    bool sweeping;     /* Past the candidates, and on to every entry. */
    dlist_node *swept; /* The last that the sweep gave, or the list's head. */
    int flags_before;  /* Its valid flags, before the loop's body saw it. */
} icpg_plan_scan;

/*
 * Call when an entry joins its list, and whenever it becomes valid or gains a
 * dependency while there. Losing either needs no call.
 */
extern ICPG_API void icpg_plan_changed(icpg_plan_index *index,
                                       dlist_node *entry);

/* The same for a source, saved or not. The server exports it, for modules. */
extern void icpg_plan_source_changed(CachedPlanSource *source);

/* Call when an entry leaves its list. */
extern ICPG_API void icpg_plan_removed(icpg_plan_index *index,
                                       dlist_node *entry);

/* Begin on the entries of `list` that may depend on a relation. */
extern ICPG_API void icpg_plan_scan_relation(icpg_plan_scan *scan,
                                             icpg_plan_index *index,
                                             dlist_head *list, Oid relid);

/* The same for an object in a catalog cache. */
extern ICPG_API void icpg_plan_scan_object(icpg_plan_scan *scan,
                                           icpg_plan_index *index,
                                           dlist_head *list, int cache,
                                           uint32 hash);

/* Put the next entry in `iter->cur`, or return false. */
extern ICPG_API bool icpg_plan_scan_next(icpg_plan_scan *scan,
                                         dlist_iter *iter);

#endif

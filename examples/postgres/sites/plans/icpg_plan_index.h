/*
 * icpg_plan_index.h - the saved plans that may depend on a value.
 *
 * A plan is in one of three places:
 *
 * - Unindexed, in an array that every search passes. All plans start there.
 * - In a depmap, if it has few values.
 * - In the same array behind a Bloom filter, if it has many, as one over a
 *   partitioned table does. A depmap's edges would take hundreds of times as
 *   long to add, and to remove, as the server takes to scan them.
 *
 * Nothing here throws. Without memory a plan stays unindexed, or if the array
 * cannot grow is a stray, which no search finds.
 */
#ifndef ICPG_PLAN_INDEX_H
#define ICPG_PLAN_INDEX_H

#include "icpg_plan_values.h"

/* For the stack. One at a time. */
typedef struct icpg_plan_search {
    uint64 hash;
    ic_depmap_visit visit; /* 0 once the map has given all of its own. */
    size_t left;           /* The places below this are still to be passed. */
    bool has_scanned;      /* Whether it has given an unindexed plan. */
} icpg_plan_search;

/* Call when a source joins the server's list, and when it leaves. */
extern ICPG_API void icpg_plan_index_add(CachedPlanSource *source);
extern ICPG_API void icpg_plan_index_remove(CachedPlanSource *source);

/* Make it unindexed again. */
extern ICPG_API void icpg_plan_index_reset(CachedPlanSource *source);

/* Index it by its present values. A search may do so to the last one given. */
extern ICPG_API void icpg_plan_index_file(CachedPlanSource *source);

/* Could a search pass over it? */
extern ICPG_API bool icpg_plan_is_indexed(const CachedPlanSource *source);

extern ICPG_API bool icpg_plan_is_stray(const CachedPlanSource *source);
extern ICPG_API bool icpg_plan_index_has_strays(void);

/* Strays included. */
extern ICPG_API size_t icpg_plan_index_count(void);

extern ICPG_API icpg_plan_search icpg_plan_search_begin(uint64 value);

/* The next candidate, or NULL. One may come twice. */
extern ICPG_API CachedPlanSource *
icpg_plan_search_next(icpg_plan_search *search);

#endif

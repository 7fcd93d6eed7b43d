/*
 * icpg_site_catalog_lists.h - an index over the catalog caches' lists.
 *
 * A catalog cache keeps a list of rows for each partial key that it was asked
 * about: a role's grants, or the functions of one name. In 14 and 15 it finds a
 * list by walking them all, most recently used first. Here a revmap binds the
 * address of each to its hash value.
 *
 * - The 32 most recent lists are walked as before, and that is not counted. A
 *   cache is indexed when a search first gets beyond them.
 * - The index must then hear of each list that is linked or unlinked, even
 *   while switched off. If it cannot record one, it is freed.
 * - Candidates include dead lists, which the server's loop skips.
 * - The cross-check requires as many candidates as lists with the hash value.
 */
#ifndef ICPG_SITE_CATALOG_LISTS_H
#define ICPG_SITE_CATALOG_LISTS_H

#include "utils/catcache.h"

#include "icpg_site.h"

#define ICPG_RECENT_LISTS 32

extern ICPG_API icpg_site icpg_catalog_lists_site;

typedef struct icpg_list_search {
    CatCache *cache;
    uint32 hash;
    int steps_left; /* Along the server's own chain. */
    bool is_indexed;
    ic_revmap_cursor candidates;
} icpg_list_search;

/* Call after linking a list into its cache, and before freeing one. */
extern ICPG_API void icpg_catalog_list_added(CatCList *list);
extern ICPG_API void icpg_catalog_list_removed(CatCList *list);

extern ICPG_API dlist_node *icpg_list_search_step(icpg_list_search *search,
                                                  dlist_node *following);

/* The node of the next list to judge after `last`, or NULL. */
static inline dlist_node *icpg_list_search_next(icpg_list_search *search,
                                                const dlist_node *last)
{
    dlist_node *following = last->next;

    if (following == &search->cache->cc_lists.head)
        following = NULL;
    return unlikely(--search->steps_left < 0)
               ? icpg_list_search_step(search, following)
               : following;
}

static inline dlist_node *icpg_list_search_first(icpg_list_search *search,
                                                 CatCache *cache, uint32 hash)
{
    search->cache = cache;
    search->hash = hash;
    search->steps_left = ICPG_RECENT_LISTS;
    search->is_indexed = false;
    return icpg_list_search_next(search, &cache->cc_lists.head);
}

#endif

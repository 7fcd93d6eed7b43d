/*
 * icpg_site_roles.h - the roles that a walk of memberships has reached.
 *
 * To list the roles that one belongs to, the stock server searches its list so
 * far for each grant. From 17 on a Bloom filter spares that search, but only
 * for a role that is not yet listed. Here a hash of the list spares it for all.
 *
 * - The walk and the list are the server's own. So is the list's order, which
 *   decides the grantor.
 * - The set lasts for one walk, in the list's memory context. No invalidation
 *   concerns it, and an ERROR frees both.
 * - The list only grows, so each lookup first indexes what is new. After a
 *   failed allocation, a later lookup carries on from the same place.
 * - A walk's first 1,024 searches stay the server's, and are not counted. The
 *   later ones stay ours, so no Bloom filter is asked that lacks our additions.
 * - After a GRANT, each backend still rereads its memberships from the catalog.
 */
#ifndef ICPG_SITE_ROLES_H
#define ICPG_SITE_ROLES_H

#include "nodes/pg_list.h"

#include "icpg_site.h"

/* They cost several times what indexing will, and need no Bloom filter. */
#define ICPG_UNINDEXED_ROLE_SEARCHES 1024

extern ICPG_API icpg_site icpg_roles_site;

/* It starts as zeroes. */
typedef struct icpg_role_set {
    uint64 searches;
    ic_revmap *map; /* Its keys are a prefix of the list. */
} icpg_role_set;

/* Count a search, and say whether it is ours. No mode changes during a walk. */
static inline bool icpg_role_set_takes_over(icpg_role_set *set)
{
    return ++set->searches > ICPG_UNINDEXED_ROLE_SEARCHES &&
           icpg_site_is_on(&icpg_roles_site);
}

/* As list_append_unique_oid(). */
extern ICPG_API List *icpg_role_set_append(icpg_role_set *set, List *roles,
                                           Oid role);

extern ICPG_API void icpg_role_set_free(icpg_role_set *set);

#endif

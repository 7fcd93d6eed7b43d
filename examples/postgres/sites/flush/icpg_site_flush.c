/* icpg_site_flush.c - find a relation's dirty buffers. */
#include "postgres.h"

#include "icpg_bufmgr.h"
#include "icpg_site_flush.h"

icpg_site icpg_flush_site = ICPG_SITE("flush");

void icpg_flush_begin(icpg_walk *walk, const icpg_locator *locator)
{
    icpg_walk_choose_relation(walk, locator);
    icpg_walk_begin(walk, &icpg_flush_site, icpg_whole_residency, false);
}

void icpg_flush_begin_relations(icpg_walk *walk, const SMgrRelation *relations,
                                int count)
{
    icpg_walk_choose_relations(walk, relations, count);
    icpg_walk_begin(walk, &icpg_flush_site, icpg_whole_residency, false);
}

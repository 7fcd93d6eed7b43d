/*
 * icpg_walk.h - the buffers that one of the server's loops over a pool visits.
 *
 * Choose the pages, begin, and then take buffers until there are no more. The
 * loop's body stays the server's own, and judges each. Nothing here throws, and
 * an ERROR in the body may abandon the walk. Hold no lock of the mapping table
 * between buffers, since a cross-check may take one.
 *
 * A cross-check gives every buffer. It reports a miss if one holds a chosen
 * page, and the index does not show it.
 */
#ifndef ICPG_WALK_H
#define ICPG_WALK_H

#include "storage/bufmgr.h"
#include "storage/smgr.h"

#include "icpg_buffers.h"
#include "icpg_site.h"

/* Room for every fork of one relation, and for the usual commit. */
#define ICPG_WALK_INLINE_ENTRIES 16

/* Gives a pool's index, or NULL while that may lack a page. */
typedef const ic_residency *icpg_index_getter(void);

/* Under 20 kB, for the stack. */
typedef struct icpg_walk {
    icpg_site *site;
    icpg_index_getter *get_index;
    bool local; /* Whether the pool is this backend's own. */
    icpg_mode mode;
    ic_dropset *set; /* NULL if there was no room for it. */
    void *allocated; /* The set's storage, if it is not inline. */
    icpg_buffer_scan scan;

    /* The run of consecutive buffers that is being given. */
    int run_start;
    int next;
    int run_end;

    int end; /* Of the pool. */

    /* A word to spare: 32-bit x86 aligns this to 4, and a set needs 8. */
    uint64_t storage[IC_DROPSET_STORAGE_WORDS(ICPG_WALK_INLINE_ENTRIES) + 1];
} icpg_walk;

/* The files of a relation that the storage manager has open. */
static inline const icpg_locator *icpg_locator_of(SMgrRelation relation)
{
#if PG_VERSION_NUM >= 160000
    return &relation->smgr_rlocator.locator;
#else
    return &relation->smgr_rnode.node;
#endif
}

/* Choose all of one relation. */
extern ICPG_API void icpg_walk_choose_relation(icpg_walk *walk,
                                               const icpg_locator *locator);

/* Choose `nforks` forks of one relation, each from its cutoff on. */
extern ICPG_API void icpg_walk_choose_forks(icpg_walk *walk,
                                            const icpg_locator *locator,
                                            const ForkNumber *forks, int nforks,
                                            const BlockNumber *cutoffs);

/*
 * Choose all of several relations, temporary ones too: where their pages lie is
 * for the loop's body to know. Only this allocates, for a large batch and in
 * the current memory context. If that fails, the walk gives every buffer.
 */
extern ICPG_API void icpg_walk_choose_relations(icpg_walk *walk,
                                                const SMgrRelation *relations,
                                                int count);

/* Without an index, the walk gives every buffer. */
extern ICPG_API void icpg_walk_begin(icpg_walk *walk, icpg_site *site,
                                     icpg_index_getter *get_index, bool local);

/* Find the next run, which is not empty, or return false. */
extern ICPG_API bool icpg_walk_step(icpg_walk *walk);

/*
 * Give the next buffer's number in its pool, ascending, or return false.
 * Switched off, it costs no call for each buffer.
 */
static inline bool icpg_walk_next(icpg_walk *walk, int *id)
{
    if (walk->next == walk->run_end && !icpg_walk_step(walk))
        return false;
    *id = walk->next++;
    return true;
}

#endif

/*
 * icpg_walk.h - the buffers that one of the server's loops over a pool visits.
 *
 * Choose the pages, begin, and then take buffers until there are no more. The
 * loop's body stays the server's own, and judges each. Nothing here throws, and
 * an ERROR in the body may abandon the walk. Hold no buffer's header lock
 * between buffers, since a cross-check may take one.
 */
#ifndef ICPG_WALK_H
#define ICPG_WALK_H

#include "storage/bufmgr.h"
#include "storage/smgr.h"

#include "icpg_buffers.h"
#include "icpg_site.h"

/* Room for every fork of one relation, and for the usual commit. */
#define ICPG_WALK_INLINE_ENTRIES 16

/* What differs between the sites that walk a pool. */
typedef struct icpg_walker {
    icpg_site *site;
    const ic_residency *index;
    bool local;           /* Whether the pool is this backend's own. */
    bool admits_loads;    /* Whether others may load the pages meanwhile. */
    const int64 *actions; /* Grows whenever the loop's body acts. */
} icpg_walker;

/* Under 20 kB, for the stack. */
typedef struct icpg_walk {
    const icpg_walker *walker;
    icpg_mode mode;
    ic_dropset *set; /* NULL if there was no room for it. */
    void *allocated; /* The set's storage, if it is not inline. */
    icpg_buffer_scan scan;

    /* For a walk over every buffer. */
    int next;
    int end;

    /* For its cross-check. */
    int candidate;       /* The first from `next` on, or `end`. */
    BufferDesc *given;   /* The last buffer given, until it is checked. */
    BufferTag tag_given; /* Its tag at the time, read unlocked. */
    bool must_be_idle;   /* It was no candidate. */
    int64 actions_begun; /* The count when it was given. */
    ic_relation watched; /* The last candidate's, or else one chosen. */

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

/* Unless the walker's index `is_whole`, the walk gives every buffer. */
extern ICPG_API void icpg_walk_begin(icpg_walk *walk, const icpg_walker *walker,
                                     bool is_whole);

/* icpg_walk_next(), for all but the stock loop's common step. */
extern ICPG_API bool icpg_walk_step(icpg_walk *walk, int *id);

/*
 * Give the next buffer's number in its pool, ascending, or return false.
 * Switched off, it costs no call for each buffer.
 */
static inline bool icpg_walk_next(icpg_walk *walk, int *id)
{
    if (walk->mode != ICPG_OFF || walk->next == walk->end)
        return icpg_walk_step(walk, id);
    *id = walk->next++;
    return true;
}

#endif

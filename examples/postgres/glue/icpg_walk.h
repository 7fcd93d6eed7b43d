/*
 * icpg_walk.h - the buffers that one of the server's loops over a pool visits.
 *
 * Choose the pages, begin, and then take buffers until there are no more. The
 * loop's body stays the server's own, and judges each. Nothing here throws, and
 * an ERROR in the body may abandon the walk. Hold no buffer's header lock
 * between buffers, since a cross-check may take one.
 *
 * It is all inline, so that a build which lists icpg_bufmgr.c needs no more.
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

static inline void icpg_walk_make_set(icpg_walk *walk, int entries)
{
    ic_dropset_options options = {.capacity = (size_t)Max(entries, 1)};
    size_t size = ic_dropset_size(&options);
    void *storage = (char *)walk->storage + (uintptr_t)walk->storage % 8;

    walk->allocated = NULL;
    walk->watched = (ic_relation){0};
    if (size > sizeof(walk->storage) - sizeof(*walk->storage)) {
        walk->allocated = icpg_try_alloc(CurrentMemoryContext, size);
        storage = walk->allocated;
    }
    if (ic_dropset_init(storage, size, &options, &walk->set) != IC_OK)
        walk->set = NULL;
}

static inline void icpg_walk_add_relation(icpg_walk *walk,
                                          const icpg_locator *locator)
{
    ic_relation name = icpg_relation(locator);

    walk->watched = name;
    if (walk->set != NULL && ic_dropset_add_relation(walk->set, &name) != IC_OK)
        walk->set = NULL;
}

/* Choose all of one relation. */
static inline void icpg_walk_choose_relation(icpg_walk *walk,
                                             const icpg_locator *locator)
{
    icpg_walk_make_set(walk, 1);
    icpg_walk_add_relation(walk, locator);
}

/* Choose `nforks` forks of one relation, each from its cutoff on. */
static inline void icpg_walk_choose_forks(icpg_walk *walk,
                                          const icpg_locator *locator,
                                          const ForkNumber *forks, int nforks,
                                          const BlockNumber *cutoffs)
{
    ic_relation name = icpg_relation(locator);

    icpg_walk_make_set(walk, Min(nforks, ICPG_WALK_INLINE_ENTRIES));
    walk->watched = name;
    for (int i = 0; walk->set != NULL && i < nforks; i++)
        if (ic_dropset_add_cutoff(walk->set, &name, (uint32_t)forks[i],
                                  cutoffs[i]) != IC_OK)
            walk->set = NULL;
}

/*
 * Choose all of several relations, temporary ones too: where their pages lie is
 * for the loop's body to know. Only this allocates, for a large batch and in
 * the current memory context. If that fails, the walk gives every buffer.
 */
static inline void icpg_walk_choose_relations(icpg_walk *walk,
                                              const SMgrRelation *relations,
                                              int count)
{
    icpg_walk_make_set(walk, count);
    for (int i = 0; i < count; i++)
        icpg_walk_add_relation(walk, icpg_locator_of(relations[i]));
}

static inline void icpg_walk_find_candidate(icpg_walk *walk)
{
    if (!icpg_buffer_scan_next(&walk->scan, &walk->candidate))
        walk->candidate = walk->end;
}

/* Unless the walker's index `is_whole`, the walk gives every buffer. */
static inline void icpg_walk_begin(icpg_walk *walk, const icpg_walker *walker,
                                   bool is_whole)
{
    walk->walker = walker;
    walk->next = 0;
    walk->end = walker->local ? NLocBuffer : NBuffers;
    walk->given = NULL;
    /* A backend has no local pool until it first needs one. */
    walk->mode = walk->end == 0
                     ? ICPG_OFF
                     : icpg_site_begin(walker->site, is_whole && walk->set);
    if (walk->mode == ICPG_OFF)
        return;
    if (walker->local)
        icpg_buffer_scan_begin_local(&walk->scan, walk->set, walker->index);
    else
        icpg_buffer_scan_begin(&walk->scan, walk->set, walker->index);
    if (walk->mode == ICPG_VERIFY)
        icpg_walk_find_candidate(walk);
}

typedef bool icpg_walk_test(const icpg_walk *walk);

/* Did the index not hear that the last buffer given was emptied? */
static inline bool icpg_walk_is_stale(const icpg_walk *walk)
{
    return walk->given->tag.forkNum == InvalidForkNumber &&
           ic_residency_may_hold(walk->walker->index, (size_t)walk->next - 1,
                                 &walk->watched);
}

/* May its page have come after the scan had passed it? */
static inline bool icpg_walk_came_late(const icpg_walk *walk)
{
    return icpg_buffer_scan_would_give(&walk->scan, walk->next - 1) ||
           memcmp(&walk->given->tag, &walk->tag_given, sizeof(BufferTag)) != 0;
}

/* Only under its header lock does a buffer have to agree with the index. */
static inline bool icpg_walk_confirm(const icpg_walk *walk,
                                     icpg_walk_test *test)
{
    bool holds;

    if (walk->walker->local) {
        holds = test(walk);
    } else {
#if PG_VERSION_NUM >= 190000
        LockBufHdr(walk->given);
        holds = test(walk);
        UnlockBufHdr(walk->given);
#else
        uint32 state = LockBufHdr(walk->given);

        holds = test(walk);
        UnlockBufHdr(walk->given, state);
#endif
    }
    return holds;
}

static inline void icpg_walk_check_given(const icpg_walk *walk)
{
    const icpg_walker *walker = walk->walker;

    if (walk->must_be_idle && *walker->actions != walk->actions_begun &&
        !(walker->admits_loads && icpg_walk_confirm(walk, icpg_walk_came_late)))
        ICPG_SITE_MISS(walker->site, "buffer %d", walk->next - 1);
    /* Harmless to a scan, but a drop's actions are counted by that report. */
    if (icpg_walk_is_stale(walk) && icpg_walk_confirm(walk, icpg_walk_is_stale))
        ICPG_SITE_MISS(walker->site, "the emptying of buffer %d",
                       walk->next - 1);
}

/*
 * Merge the candidates into the walk over every buffer. A second pass after
 * them would take a page that was flushed, and then dirtied again, for a miss.
 */
static inline void icpg_walk_cross_check(icpg_walk *walk)
{
    if (walk->given != NULL)
        icpg_walk_check_given(walk);
    walk->given = NULL;
    if (walk->next == walk->end)
        return;
    walk->given = walk->walker->local
                      ? &LocalBufferDescriptors[walk->next]
                      : &BufferDescriptors[walk->next].bufferdesc;
    walk->tag_given = walk->given->tag;
    walk->actions_begun = *walk->walker->actions;
    walk->must_be_idle = walk->next != walk->candidate;
    if (!walk->must_be_idle) {
        walk->watched = icpg_buffer_relation(walk->given);
        icpg_walk_find_candidate(walk);
    }
}

/* Give the next buffer's number in its pool, ascending, or return false. */
static inline bool icpg_walk_next(icpg_walk *walk, int *id)
{
    if (walk->mode == ICPG_VERIFY)
        icpg_walk_cross_check(walk);
    if (walk->mode == ICPG_ON) {
        if (icpg_buffer_scan_next(&walk->scan, id))
            return true;
    } else if (walk->next < walk->end) {
        *id = walk->next++;
        return true;
    }
    icpg_free(walk->allocated);
    walk->allocated = NULL;
    return false;
}

#endif

/*
 * icpg_bufmgr.h - a residency index inside the buffer manager.
 *
 * For a fork alone, since only the server can hook its mapping table.
 * icpg_buftable.h says why the index knows of every page.
 *
 * The index saves one scan of the pool for each commit, so it gains little in a
 * small pool, or when one commit drops many relations. Nor does it help
 * recovery with a table whose size recovery already knows: if that fills under
 * 1/32 of the pool, the stock server looks its blocks up.
 *
 * The index takes two bytes per buffer. From 524,288 buffers (4 GB) on it also
 * keeps a summary, and takes under five. It is updated even while the site is
 * off, since processes do not reload their settings together.
 *
 * Replacing a buffer's page updates the index under the mapping lock. That
 * writes to no shared cache line if the relation stays the same, and otherwise
 * to one. With a summary it writes to two, or up to five if the relation is new
 * to that region of 256 buffers. Neighbouring buffers share those lines.
 */
#ifndef ICPG_BUFMGR_H
#define ICPG_BUFMGR_H

#include "storage/shmem.h"

#include "icpg_walk.h"

extern ICPG_API icpg_site icpg_buffers_site;

/* This process's view: inherited by fork, or attached under EXEC_BACKEND. */
extern ICPG_API ic_residency icpg_shared_residency;

/* The shared memory that the index takes. */
extern ICPG_API Size icpg_residency_shmem_size(void);

#ifdef ShmemRequestStruct
/* From 19 on: one for each of the buffer manager's shared memory callbacks. */
extern ICPG_API void icpg_residency_shmem_request(void);
extern ICPG_API void icpg_residency_shmem_create(void);
extern ICPG_API void icpg_residency_shmem_attach(void);
#else
/* Create the index from the descriptors, or attach to it. */
extern ICPG_API void icpg_residency_shmem_init(void);
#endif

/* Make every process scan from now on, since a page has gone unreported. */
extern ICPG_API void icpg_residency_give_up(void);

/* The index for a walk, or NULL if it was given up. */
extern ICPG_API const ic_residency *icpg_whole_residency(void);

/*
 * Call now and then, with the number of buffers allocated since, to keep drops
 * fast as the pool turns over. Does nothing while another process is at it.
 */
extern ICPG_API void icpg_residency_tidy(uint32 allocated);

/*
 * Begin a truncation of `nforks` forks, each from its cutoff on. Never
 * allocates, so it may run in a critical section.
 */
extern ICPG_API void icpg_drop_begin_forks(icpg_walk *walk,
                                           SMgrRelation relation,
                                           const ForkNumber *forks, int nforks,
                                           const BlockNumber *cutoffs);

/*
 * Begin a drop of whole relations. A large batch allocates in the current
 * memory context. The transaction has ended by now, so running out of memory
 * is no error: every buffer is visited instead.
 */
extern ICPG_API void icpg_drop_begin_relations(icpg_walk *walk,
                                               const SMgrRelation *relations,
                                               int count);

#endif

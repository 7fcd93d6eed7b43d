/*
 * icpg_bufmgr.h - a residency index inside the buffer manager.
 *
 * For a fork alone, since an extension cannot hear of every change of a tag.
 * The vendor command adds the calls, and docs/postgres.md gives their rules.
 */
#ifndef ICPG_BUFMGR_H
#define ICPG_BUFMGR_H

#include "storage/shmem.h"

#include "icpg_walk.h"

/* Chooses the buffers that one drop or truncation visits. For the stack. */
typedef struct icpg_drop {
    icpg_walk walk;
} icpg_drop;

extern ICPG_API icpg_site icpg_buffers_site;

/* This process's view: inherited by fork, or attached under EXEC_BACKEND. */
extern ICPG_API ic_residency icpg_shared_residency;

/* The shared memory that the index takes: under five bytes a buffer. */
extern ICPG_API Size icpg_residency_shmem_size(void);

#ifdef ShmemRequestStruct
/* From 19 on: one for each of the buffer manager's shared memory callbacks. */
extern ICPG_API void icpg_residency_shmem_request(void);
extern ICPG_API void icpg_residency_shmem_create(void);
extern ICPG_API void icpg_residency_shmem_attach(void);
#else
/* Create the index along with an empty pool, or attach to it. */
extern ICPG_API void icpg_residency_shmem_init(void);
#endif

/*
 * Call after each write to a shared buffer's tag, under its header lock. The
 * server exports it, for modules that write a tag.
 */
extern void icpg_tag_changed(const BufferDesc *buffer);

/*
 * Call now and then, with the number of buffers allocated since, to keep drops
 * fast as the pool turns over. Does nothing while another process is at it.
 */
extern ICPG_API void icpg_residency_tidy(uint32 allocated);

/*
 * Begin a truncation of `nforks` forks, each from its cutoff on. Never
 * allocates, so it may run in a critical section.
 */
extern ICPG_API void icpg_drop_begin_forks(icpg_drop *drop,
                                           SMgrRelation relation,
                                           const ForkNumber *forks, int nforks,
                                           const BlockNumber *cutoffs);

/*
 * Begin a drop of whole relations. A large batch allocates in the current
 * memory context. The transaction has ended by now, so running out of memory
 * is no error: every buffer is visited instead.
 */
extern ICPG_API void icpg_drop_begin_relations(icpg_drop *drop,
                                               const SMgrRelation *relations,
                                               int count);

/*
 * Give the next buffer id, or return false. The caller locks that buffer,
 * makes its own test of the tag, and invalidates the buffer if it matches.
 *
 * A cross-check gives every buffer, and reports a miss if the caller
 * invalidates one that the index did not find, or without telling the index.
 */
extern ICPG_API bool icpg_drop_next(icpg_drop *drop, int *id);

#endif

/*
 * icpg_bufmgr.h - a residency index inside the buffer manager.
 *
 * For a fork alone, since an extension cannot hear of every change of a tag.
 * The vendor command adds the calls, and docs/postgres.md gives their rules.
 */
#ifndef ICPG_BUFMGR_H
#define ICPG_BUFMGR_H

#include "storage/smgr.h"

#include "icpg_buffers.h"

/* Room for every fork of one relation, and for the usual commit. */
#define ICPG_DROP_INLINE_ENTRIES 16

/* Chooses the buffers that one drop or truncation visits. For the stack. */
typedef struct icpg_drop {
    icpg_buffer_scan scan;
    bool scanning;   /* Whether scan has more to give. */
    int sweep_next;  /* Where the pass over every buffer that follows is. */
    void *allocated; /* The set's storage, if it is not inline. */
#ifdef USE_ASSERT_CHECKING
    bool cross_checking;  /* The sweep should find nothing left. */
    uint64 reports_begun; /* This process's reports when the sweep began. */
#endif
    uint64_t storage[IC_DROPSET_STORAGE_WORDS(ICPG_DROP_INLINE_ENTRIES)];
} icpg_drop;

/* The shared memory that the index takes: two bytes a buffer. */
extern ICPG_API Size icpg_residency_shmem_size(void);

/* Create the index along with an empty pool, or attach to it. */
extern ICPG_API void icpg_residency_shmem_init(void);

/* Call after each write to a shared buffer's tag, under its header lock. */
extern ICPG_API void icpg_tag_changed(const BufferDesc *buffer);

/*
 * Begin a truncation of `nforks` forks, each from its cutoff on. Never
 * allocates, so it may run in a critical section.
 */
extern ICPG_API void icpg_drop_begin_forks(icpg_drop *drop,
                                           SMgrRelation relation,
                                           const ForkNumber *forks, int nforks,
                                           const BlockNumber *cutoffs);

/*
 * Begin a drop of whole relations, ignoring temporary ones. A large batch
 * allocates in the current memory context. The transaction has ended by
 * now, so running out of memory is no error: every buffer is visited instead.
 */
extern ICPG_API void icpg_drop_begin_relations(icpg_drop *drop,
                                               const SMgrRelation *relations,
                                               int count);

/*
 * Give the next buffer id, or return false. The caller locks that buffer,
 * makes its own test of the tag, and invalidates the buffer if it matches.
 *
 * With assertions on, every buffer follows those that the index found, and the
 * server panics if the caller invalidates one of these.
 */
extern ICPG_API bool icpg_drop_next(icpg_drop *drop, int *id);

#endif

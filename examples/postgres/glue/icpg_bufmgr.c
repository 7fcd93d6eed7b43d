/* icpg_bufmgr.c - a residency index inside the buffer manager. */
#include "postgres.h"

#include "storage/shmem.h"

#include "icpg_bufmgr.h"

/* This process's view: inherited by fork, or attached under EXEC_BACKEND. */
static ic_residency residency;

#ifdef USE_ASSERT_CHECKING
static uint64 reports_made;
#endif

Size icpg_residency_shmem_size(void)
{
    ic_residency_options options = {.buffers = (size_t)NBuffers};

    return ic_residency_size(&options);
}

void icpg_residency_shmem_init(void)
{
    ic_residency_options options = {.buffers = (size_t)NBuffers};
    Size size = ic_residency_size(&options);
    bool found;
    void *storage = ShmemInitStruct("Buffer Residency Index", size, &found);

    icpg_check(found ? ic_residency_attach(storage, size, &residency)
                     : ic_residency_init(storage, size, &options, &residency),
               "set up the buffer residency index");
}

void icpg_tag_changed(const BufferDesc *buffer)
{
    Assert(pg_atomic_read_u32(unconstify(pg_atomic_uint32 *, &buffer->state)) &
           BM_LOCKED);
    icpg_buffer_report(&residency, buffer);
#ifdef USE_ASSERT_CHECKING
    reports_made++;
#endif
}

/* An empty set with room for `entries`, or NULL. */
static ic_dropset *make_set(icpg_drop *drop, int entries)
{
    ic_dropset_options options = {.capacity = (size_t)Max(entries, 1)};
    size_t size = ic_dropset_size(&options);
    void *storage = drop->storage;
    ic_dropset *set;

    drop->allocated = NULL;
    if (size > sizeof(drop->storage)) {
        drop->allocated =
            palloc_extended(size, MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
        storage = drop->allocated;
    }
    return ic_dropset_init(storage, size, &options, &set) == IC_OK ? set : NULL;
}

/* Without a set, sweep the whole pool: slow, but never wrong. */
static void start(icpg_drop *drop, const ic_dropset *set)
{
    drop->scanning = set != NULL;
    drop->sweep_next = drop->scanning ? NBuffers : 0;
    if (drop->scanning)
        icpg_buffer_scan_begin(&drop->scan, set, &residency);
#ifdef USE_ASSERT_CHECKING
    drop->cross_checking = drop->scanning;
    drop->sweep_next = 0;
#endif
}

static bool is_shared(SMgrRelation relation, ic_relation *name)
{
#if PG_VERSION_NUM >= 160000
    *name = icpg_relation(&relation->smgr_rlocator.locator);
#else
    *name = icpg_relation(&relation->smgr_rnode.node);
#endif
    return !SmgrIsTemp(relation);
}

void icpg_drop_begin_forks(icpg_drop *drop, SMgrRelation relation,
                           const ForkNumber *forks, int nforks,
                           const BlockNumber *cutoffs)
{
    ic_dropset *set = make_set(drop, Min(nforks, ICPG_DROP_INLINE_ENTRIES));
    ic_relation name;

    if (is_shared(relation, &name))
        for (int i = 0; set != NULL && i < nforks; i++)
            if (ic_dropset_add_cutoff(set, &name, (uint32_t)forks[i],
                                      cutoffs[i]) != IC_OK)
                set = NULL;
    start(drop, set);
}

void icpg_drop_begin_relations(icpg_drop *drop, const SMgrRelation *relations,
                               int count)
{
    ic_dropset *set = make_set(drop, count);
    ic_relation name;

    for (int i = 0; set != NULL && i < count; i++)
        if (is_shared(relations[i], &name) &&
            ic_dropset_add_relation(set, &name) != IC_OK)
            set = NULL;
    start(drop, set);
}

bool icpg_drop_next(icpg_drop *drop, int *id)
{
    if (drop->scanning) {
        if (icpg_buffer_scan_next(&drop->scan, id))
            return true;
        drop->scanning = false;
#ifdef USE_ASSERT_CHECKING
        drop->reports_begun = reports_made;
#endif
    }
#ifdef USE_ASSERT_CHECKING
    if (drop->cross_checking && reports_made != drop->reports_begun)
        elog(PANIC, "the residency index missed buffer %d",
             drop->sweep_next - 1);
#endif
    if (drop->sweep_next < NBuffers) {
        *id = drop->sweep_next++;
        return true;
    }
    if (drop->allocated != NULL)
        pfree(drop->allocated);
    drop->allocated = NULL;
    return false;
}

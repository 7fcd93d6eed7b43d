/* icpg_bufmgr.c - a residency index inside the buffer manager. */
#include "postgres.h"

#include "storage/shmem.h"

#include "icpg_bufmgr.h"

#if PG_VERSION_NUM >= 190000
#define STATE_OF(buffer) pg_atomic_read_u64(&(buffer)->state)
#else
#define STATE_OF(buffer) pg_atomic_read_u32(&(buffer)->state)
#endif

typedef struct shared_state {
    /*
     * A try-lock. Tidying cannot throw, and a process that dies in it takes
     * shared memory with it, so nothing else has to release this.
     */
    union {
        pg_atomic_flag flag;
        uint64 padding; /* The index must be aligned to 8. */
    } tidying;
    uint64 index[];
} shared_state;

icpg_site icpg_buffers_site = ICPG_SITE("buffers");
ic_residency icpg_shared_residency;

static shared_state *shared;
static int64 tags_changed; /* By this process. */

static const icpg_walker dropper = {.site = &icpg_buffers_site,
                                    .index = &icpg_shared_residency,
                                    .actions = &tags_changed};

static ic_residency_options index_options(void)
{
    return (ic_residency_options){.buffers = (size_t)NBuffers, .summary = true};
}

Size icpg_residency_shmem_size(void)
{
    ic_residency_options options = index_options();

    return offsetof(shared_state, index) + ic_residency_size(&options);
}

static ic_status create_index(Size size)
{
    ic_residency_options options = index_options();
    ic_status status = ic_residency_init(shared->index, size, &options,
                                         &icpg_shared_residency);

    pg_atomic_init_flag(&shared->tidying.flag);
    if (status != IC_UNSUPPORTED)
        return status;
    options.summary = false; /* It needs atomics that this compiler lacks. */
    return ic_residency_init(shared->index, size, &options,
                             &icpg_shared_residency);
}

void icpg_residency_shmem_init(void)
{
    Size size = icpg_residency_shmem_size();
    bool found;

    shared = ShmemInitStruct("Buffer Residency Index", size, &found);
    size -= offsetof(shared_state, index);
    icpg_check(
        found ? ic_residency_attach(shared->index, size, &icpg_shared_residency)
              : create_index(size),
        "set up the buffer residency index");
}

void icpg_tag_changed(const BufferDesc *buffer)
{
    Assert(STATE_OF(unconstify(BufferDesc *, buffer)) & BM_LOCKED);
    icpg_buffer_report(&icpg_shared_residency, buffer);
    tags_changed++;
}

void icpg_residency_tidy(uint32 allocated)
{
    if (pg_atomic_test_set_flag(&shared->tidying.flag)) {
        ic_residency_tidy(&icpg_shared_residency, allocated);
        pg_atomic_clear_flag(&shared->tidying.flag);
    }
}

void icpg_drop_begin_forks(icpg_drop *drop, SMgrRelation relation,
                           const ForkNumber *forks, int nforks,
                           const BlockNumber *cutoffs)
{
    icpg_walk_choose_forks(&drop->walk, icpg_locator_of(relation), forks,
                           nforks, cutoffs);
    icpg_walk_begin(&drop->walk, &dropper, true);
}

void icpg_drop_begin_relations(icpg_drop *drop, const SMgrRelation *relations,
                               int count)
{
    icpg_walk_choose_relations(&drop->walk, relations, count);
    icpg_walk_begin(&drop->walk, &dropper, true);
}

bool icpg_drop_next(icpg_drop *drop, int *id)
{
    return icpg_walk_next(&drop->walk, id);
}

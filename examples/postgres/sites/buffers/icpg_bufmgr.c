/* icpg_bufmgr.c - a residency index inside the buffer manager. */
#include "postgres.h"

#include "icpg_bufmgr.h"

#if PG_VERSION_NUM >= 190000
#define STATE_OF(buffer) pg_atomic_read_u64(&(buffer)->state)
#else
#define STATE_OF(buffer) pg_atomic_read_u32(&(buffer)->state)
#endif

#define SHMEM_NAME "Buffer Residency Index"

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

static Size index_size(void)
{
    ic_residency_options options = index_options();

    return ic_residency_size(&options);
}

Size icpg_residency_shmem_size(void)
{
    return offsetof(shared_state, index) + index_size();
}

static void create_index(void)
{
    ic_residency_options options = index_options();
    ic_status status = ic_residency_init(shared->index, index_size(), &options,
                                         &icpg_shared_residency);

    if (status == IC_UNSUPPORTED) {
        /* The summary needs atomics that this compiler lacks. */
        options.summary = false;
        status = ic_residency_init(shared->index, index_size(), &options,
                                   &icpg_shared_residency);
    }
    icpg_check(status, "create the buffer residency index");
    pg_atomic_init_flag(&shared->tidying.flag);
}

static void attach_index(void)
{
    icpg_check(ic_residency_attach(shared->index, index_size(),
                                   &icpg_shared_residency),
               "attach to the buffer residency index");
}

#ifdef ShmemRequestStruct
void icpg_residency_shmem_request(void)
{
    ShmemRequestStruct(.name = SHMEM_NAME, .size = icpg_residency_shmem_size(),
                       .ptr = (void **)&shared);
}

void icpg_residency_shmem_create(void)
{
    create_index();
}

void icpg_residency_shmem_attach(void)
{
    attach_index();
}
#else
void icpg_residency_shmem_init(void)
{
    bool found;

    shared = ShmemInitStruct(SHMEM_NAME, icpg_residency_shmem_size(), &found);
    if (found)
        attach_index();
    else
        create_index();
}
#endif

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

/* icpg_bufmgr.c - a residency index inside the buffer manager. */
#include "postgres.h"

#include "icpg_bufmgr.h"

#define SHMEM_NAME "Buffer Residency Index"

/*
 * In a smaller pool, searching every fingerprint is under a tenth of a drop.
 * That does not repay a second cache line and a fence in each replacement.
 */
#define FEWEST_SUMMARISED_BUFFERS (1 << 19)

typedef struct shared_state {
    /*
     * A try-lock. Tidying cannot throw, and a process that dies in it takes
     * shared memory with it, so nothing else has to release this.
     */
    pg_atomic_flag tidying;
    /* Its writer's lock on the relation orders it before any drop. */
    pg_atomic_uint32 given_up;
} shared_state;

#define INDEX_OFFSET CACHELINEALIGN(sizeof(shared_state))

icpg_site icpg_buffers_site = ICPG_SITE("buffers");
ic_residency icpg_shared_residency;

static shared_state *shared;

static ic_residency_options index_options(void)
{
    return (ic_residency_options){.buffers = (size_t)NBuffers,
                                  .summary =
                                      NBuffers >= FEWEST_SUMMARISED_BUFFERS};
}

static void *index_storage(void)
{
    return (char *)shared + INDEX_OFFSET;
}

static Size index_size(void)
{
    ic_residency_options options = index_options();

    return ic_residency_size(&options);
}

Size icpg_residency_shmem_size(void)
{
    return INDEX_OFFSET + index_size();
}

static void create_index(void)
{
    ic_residency_options options = index_options();
    ic_status status = ic_residency_init(index_storage(), index_size(),
                                         &options, &icpg_shared_residency);

    if (status == IC_UNSUPPORTED) {
        /* The summary needs atomics that this compiler lacks. */
        options.summary = false;
        status = ic_residency_init(index_storage(), index_size(), &options,
                                   &icpg_shared_residency);
    }
    icpg_check(status, "create the buffer residency index");
    pg_atomic_init_flag(&shared->tidying);
    pg_atomic_init_u32(&shared->given_up, 0);

    /* A fork may keep its pool over a restart. */
    for (int id = 0; id < NBuffers; id++)
        if (icpg_buffer_is_tagged(GetBufferDescriptor(id)))
            icpg_buffer_report(&icpg_shared_residency, GetBufferDescriptor(id));
}

static void attach_index(void)
{
    icpg_check(ic_residency_attach(index_storage(), index_size(),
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

void icpg_residency_give_up(void)
{
    pg_atomic_write_u32(&shared->given_up, 1);
}

const ic_residency *icpg_whole_residency(void)
{
    return pg_atomic_read_u32(&shared->given_up) ? NULL
                                                 : &icpg_shared_residency;
}

void icpg_residency_tidy(uint32 allocated)
{
    static bool has_said_so;

    /* Here, since whoever gave up held locks that logging must not. */
    if (icpg_whole_residency() == NULL && !has_said_so) {
        has_said_so = true;
        elog(LOG, "invalcore: cannot follow a change to the buffer mapping "
                  "table, so drops and flushes will scan until a restart");
    }
    if (pg_atomic_test_set_flag(&shared->tidying)) {
        ic_residency_tidy(&icpg_shared_residency, allocated);
        pg_atomic_clear_flag(&shared->tidying);
    }
}

void icpg_drop_begin_forks(icpg_walk *walk, SMgrRelation relation,
                           const ForkNumber *forks, int nforks,
                           const BlockNumber *cutoffs)
{
    icpg_walk_choose_forks(walk, icpg_locator_of(relation), forks, nforks,
                           cutoffs);
    icpg_walk_begin(walk, &icpg_buffers_site, icpg_whole_residency, false);
}

void icpg_drop_begin_relations(icpg_walk *walk, const SMgrRelation *relations,
                               int count)
{
    icpg_walk_choose_relations(walk, relations, count);
    icpg_walk_begin(walk, &icpg_buffers_site, icpg_whole_residency, false);
}

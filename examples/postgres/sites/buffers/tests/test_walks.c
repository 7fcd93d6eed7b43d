/*
 * Walks of a pretend pool, over the server's own types, for what SQL can
 * neither count nor arrange: the buffers visited, and races.
 */
#include "postgres.h"

#include "executor/instrument.h"
#include "storage/bufmgr.h"
#include "storage/shmem.h"
#include "utils/memutils.h"

#include "icpg_bufmgr.h"
#include "icpg_site_flush.h"

#include "support/testing.h"

#define POOL_SIZE 3000
#define FIRST_NUMBER 16384
#define RELATIONS 300
#define PAGES_EACH (POOL_SIZE / RELATIONS)

/* What the glue needs of the server. */

int NBuffers = POOL_SIZE;
BufferDescPadded *BufferDescriptors;
int NLocBuffer;
BufferDesc *LocalBufferDescriptors;
BufferUsage pgBufferUsage;
MemoryContext CurrentMemoryContext;
MemoryContext TopMemoryContext;
volatile uint32 InterruptHoldoffCount;

static BufferDescPadded descriptors[POOL_SIZE];
static uint64 shared_memory[8192];
static int allocations;
static int frees;
static int misses_logged;

void *ShmemInitStruct(const char *name, Size size, bool *foundPtr)
{
    (void)name;
    assert_int_equal(size, icpg_residency_shmem_size());
    assert_true(size <= sizeof(shared_memory));
    *foundPtr = false;
    return shared_memory;
}

static void (*before_locking)(const BufferDesc *buffer);

uint32 LockBufHdr(BufferDesc *desc)
{
    uint32 state = pg_atomic_read_u32(&desc->state);

    assert_false(state & BM_LOCKED);
    if (before_locking != NULL)
        before_locking(desc);
    pg_atomic_write_u32(&desc->state, state | BM_LOCKED);
    return state | BM_LOCKED;
}

void *icpg_try_alloc(MemoryContext context, size_t size)
{
    static uint64 block[8192];

    (void)context;
    assert_true(size <= sizeof(block));
    allocations++;
    return block;
}

void icpg_free(void *block)
{
    frees += block != NULL;
}

void icpg_check(ic_status status, const char *action)
{
    (void)action;
    assert_ok(status);
}

bool errstart(int elevel, const char *domain)
{
    (void)domain;
    assert_int_equal(elevel, LOG);
    /* A cancel that was served here would leave the entry untouched. */
    assert_int_equal(InterruptHoldoffCount, 1);
    misses_logged++;
    return false;
}

bool errstart_cold(int elevel, const char *domain)
{
    return errstart(elevel, domain);
}

/* The rest of a report only has to link. */

int errmsg_internal(const char *fmt, ...)
{
    (void)fmt;
    abort();
}

void errfinish(const char *filename, int lineno, const char *funcname)
{
    (void)filename, (void)lineno, (void)funcname;
    abort();
}

/* The pool: buffer i holds block i / RELATIONS of relation i % RELATIONS. */

static SMgrRelationData files[RELATIONS];
static SMgrRelation relations[RELATIONS];

/* In every version, a locator is what a tag and an SMgrRelation begin with. */
static void load_unreported(int id, int relation, ForkNumber fork,
                            BlockNumber block)
{
    BufferTag *tag = &GetBufferDescriptor(id)->tag;

    memcpy(tag, &files[relation], sizeof(icpg_locator));
    tag->forkNum = fork;
    tag->blockNum = block;
}

static void report(BufferDesc *buffer)
{
    uint32 state = LockBufHdr(buffer);

    icpg_tag_changed(buffer);
    UnlockBufHdr(buffer, state);
}

static void empty_unreported(BufferDesc *buffer)
{
    buffer->tag = (BufferTag){.forkNum = InvalidForkNumber};
}

static void load(int id, int relation, ForkNumber fork, BlockNumber block)
{
    load_unreported(id, relation, fork, block);
    report(GetBufferDescriptor(id));
}

static void set_file(int relation, int backend)
{
    const int words[] = {1663, 5, FIRST_NUMBER + relation, backend};

    memcpy(&files[relation], words, sizeof(words));
    relations[relation] = &files[relation];
}

static int fill_pool(void **state)
{
    (void)state;
    BufferDescriptors = descriptors;
    allocations = frees = misses_logged = 0;
    icpg_buffers_site = (icpg_site)ICPG_SITE("buffers");
    before_locking = NULL;
    icpg_residency_shmem_init();
    for (int relation = 0; relation < RELATIONS; relation++)
        set_file(relation, -1);
    for (int id = 0; id < POOL_SIZE; id++) {
        GetBufferDescriptor(id)->buf_id = id;
        pg_atomic_init_u32(&GetBufferDescriptor(id)->state, 0);
        load(id, id % RELATIONS, MAIN_FORKNUM, (BlockNumber)(id / RELATIONS));
    }
    return 0;
}

typedef struct outcome {
    int visited;
    int dropped;
} outcome;

/* The server's loop, with its own test: the first relations, past cutoffs. */
static outcome finish(icpg_drop *drop, int count,
                      const BlockNumber *cutoff_by_fork)
{
    outcome result = {0, 0};
    int id;

    while (icpg_drop_next(drop, &id)) {
        BufferDesc *buffer = GetBufferDescriptor(id);
        icpg_locator locator;

        memcpy(&locator, &buffer->tag, sizeof(locator));
        result.visited++;
        if (icpg_relation(&locator).number < FIRST_NUMBER + (uint32)count &&
            buffer->tag.forkNum != InvalidForkNumber &&
            buffer->tag.blockNum >= cutoff_by_fork[buffer->tag.forkNum]) {
            empty_unreported(buffer);
            report(buffer);
            result.dropped++;
        }
    }
    return result;
}

static outcome drop_first(int count)
{
    static const BlockNumber everything[MAX_FORKNUM + 1] = {0};
    icpg_drop drop;

    icpg_drop_begin_relations(&drop, relations, count);
    return finish(&drop, count, everything);
}

static void a_drop_visits_only_its_own_buffers(void **state)
{
    static const int counts[] = {1, 3, ICPG_WALK_INLINE_ENTRIES, RELATIONS};

    for (size_t i = 0; i < lengthof(counts); i++) {
        outcome result;

        fill_pool(state);
        result = drop_first(counts[i]);
        assert_int_equal(result.dropped, counts[i] * PAGES_EACH);
        assert_int_equal(result.visited, result.dropped);
        assert_int_equal(allocations, counts[i] == RELATIONS);
        assert_int_equal(frees, allocations);
        assert_int_equal(drop_first(counts[i]).visited, 0);
    }
}

static void a_truncation_keeps_each_cutoff_and_never_allocates(void **state)
{
    static const ForkNumber forks[] = {MAIN_FORKNUM, FSM_FORKNUM};
    static const BlockNumber cutoffs[] = {7, 20, InvalidBlockNumber};
    icpg_drop drop;
    outcome result;

    (void)state;
    load(0, 0, FSM_FORKNUM, 20);
    load(1, 0, FSM_FORKNUM, 19);
    load(2, 0, VISIBILITYMAP_FORKNUM, 30);
    icpg_drop_begin_forks(&drop, relations[0], forks, 2, cutoffs);
    result = finish(&drop, 1, cutoffs);
    assert_int_equal(result.dropped, PAGES_EACH - 7 + 1);
    assert_int_equal(result.visited, result.dropped);
    assert_int_equal(allocations, 0);
}

/* A fork may keep temporary tables there. */
static void a_temporary_relation_is_sought_in_shared_buffers(void **state)
{
    (void)state;
    set_file(1, 7);
    assert_int_equal(drop_first(2).dropped, 2 * PAGES_EACH);
    assert_int_equal(misses_logged, 0);
}

static void switched_off_it_visits_all_and_keeps_the_index(void **state)
{
    outcome result;

    (void)state;
    icpg_buffers_site.mode = ICPG_OFF;
    assert_int_equal(drop_first(1).visited, POOL_SIZE);
    load(RELATIONS, 0, MAIN_FORKNUM, 0);
    icpg_buffers_site.mode = ICPG_ON;
    icpg_residency_tidy(UINT32_MAX);
    result = drop_first(1);
    assert_int_equal(result.dropped, 1);
    assert_int_equal(result.visited, 1);
}

static void assert_misses_one(icpg_site *site, void (*work)(void))
{
    site->mode = ICPG_VERIFY;
    site->misses = 0;
    misses_logged = 0;
    work();
    assert_int_equal(site->misses, 1);
    assert_int_equal(misses_logged, 1);
}

/* Of two relations, only the first's first page goes unreported. */
static void drop_without_a_report(void)
{
    icpg_drop drop;

    icpg_drop_begin_relations(&drop, relations, 2);
    for (int id; icpg_drop_next(&drop, &id);)
        if (id == 0)
            empty_unreported(GetBufferDescriptor(id));
}

static void drop_after_an_eviction(void)
{
    assert_int_equal(drop_first(1).dropped, PAGES_EACH - 1);
}

static void an_unreported_emptying_is_a_miss(void **state)
{
    assert_misses_one(&icpg_buffers_site, drop_without_a_report);
    fill_pool(state);
    empty_unreported(GetBufferDescriptor(0));
    assert_misses_one(&icpg_buffers_site, drop_after_an_eviction);
}

static void finish_the_eviction(const BufferDesc *buffer)
{
    icpg_buffer_report(&icpg_shared_residency, buffer);
}

static void an_eviction_in_progress_is_no_miss(void **state)
{
    (void)state;
    icpg_buffers_site.mode = ICPG_VERIFY;
    empty_unreported(GetBufferDescriptor(0));
    before_locking = finish_the_eviction;
    drop_after_an_eviction();
    assert_int_equal(misses_logged, 0);
}

/* Write every page of the first relation. */
static int flush_first(void)
{
    icpg_walk walk;
    int visited = 0;

    pgBufferUsage.shared_blks_written = 0;
    icpg_flush_begin(&walk, icpg_locator_of(relations[0]));
    for (int id; icpg_walk_next(&walk, &id); visited++)
        pgBufferUsage.shared_blks_written += id % RELATIONS == 0;
    assert_int_equal(pgBufferUsage.shared_blks_written, PAGES_EACH);
    return visited;
}

static void a_flush_visits_only_its_own_buffers(void **state)
{
    (void)state;
    assert_int_equal(flush_first(), PAGES_EACH);
}

/* The server advises a flush's caller to lock others out, and no more. */
static void a_page_loaded_behind_a_flush_is_no_miss(void **state)
{
    enum {
        STAYS = 5,
        COMES_AND_GOES = 7
    };
    icpg_walk walk;

    (void)state;
    icpg_flush_site.mode = ICPG_VERIFY;
    icpg_flush_begin(&walk, icpg_locator_of(relations[0]));
    load(STAYS, 0, MAIN_FORKNUM, 99);
    for (int id; icpg_walk_next(&walk, &id);) {
        pgBufferUsage.shared_blks_written +=
            id == STAYS || id == COMES_AND_GOES;
        if (id == COMES_AND_GOES)
            load(id, 1, MAIN_FORKNUM, 99);
    }
    assert_int_equal(misses_logged, 0);
}

#define POOL_TEST(name) cmocka_unit_test_setup(name, fill_pool)

int main(void)
{
    const struct CMUnitTest tests[] = {
        POOL_TEST(a_drop_visits_only_its_own_buffers),
        POOL_TEST(a_truncation_keeps_each_cutoff_and_never_allocates),
        POOL_TEST(a_temporary_relation_is_sought_in_shared_buffers),
        POOL_TEST(switched_off_it_visits_all_and_keeps_the_index),
        POOL_TEST(an_unreported_emptying_is_a_miss),
        POOL_TEST(an_eviction_in_progress_is_no_miss),
        POOL_TEST(a_flush_visits_only_its_own_buffers),
        POOL_TEST(a_page_loaded_behind_a_flush_is_no_miss),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/*
 * Walks of a pretend pool, over the server's own types, for what SQL can
 * neither count nor arrange: the buffers visited, the memory written, and
 * races.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "storage/bufmgr.h"
#include "storage/shmem.h"
#include "utils/memutils.h"

#include "icpg_buftable.h"
#include "icpg_site_flush.h"

#include "support/testing.h"

#define POOL_SIZE 3000
#define FIRST_NUMBER 16384
#define RELATIONS 300
#define LARGE_BATCH 5000
#define LARGE_POOL (1 << 19)
#define LINE 64
#define PAGES_EACH (POOL_SIZE / RELATIONS)

/* What the glue needs of the server. */

int NBuffers = POOL_SIZE;
BufferDescPadded *BufferDescriptors;
int NLocBuffer;
BufferDesc *LocalBufferDescriptors;
LWLockPadded *MainLWLockArray;
MemoryContext CurrentMemoryContext;
MemoryContext TopMemoryContext;
volatile uint32 InterruptHoldoffCount;

static BufferDescPadded descriptors[LARGE_POOL];
static char *shared_memory;
static size_t shared_size;
static int allocations;
static int frees;
static int lines_logged;
static uint32 holdoffs_at_log;

void *ShmemInitStruct(const char *name, Size size, bool *foundPtr)
{
    (void)name;
    assert_int_equal(size, icpg_residency_shmem_size());
    if (shared_memory != NULL)
        munmap(shared_memory, shared_size);
    shared_size = size;
    shared_memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *foundPtr = false;
    return shared_memory;
}

/* The mapping table has what the descriptors have, under a single lock. */

uint32 BufTableHashCode(BufferTag *tagPtr)
{
    (void)tagPtr;
    return 0;
}

int BufTableLookup(BufferTag *tagPtr, uint32 hashcode)
{
    (void)hashcode;
    for (int id = 0; id < NBuffers; id++)
        if (memcmp(&GetBufferDescriptor(id)->tag, tagPtr, sizeof(*tagPtr)) == 0)
            return id;
    return -1;
}

static void (*before_locking)(void);

bool LWLockAcquire(LWLock *lock, LWLockMode mode)
{
    (void)lock, (void)mode;
    if (before_locking != NULL)
        before_locking();
    return true;
}

void LWLockRelease(LWLock *lock)
{
    (void)lock;
}

bool LWLockHeldByMe(LWLock *lock)
{
    (void)lock;
    return true;
}

void icpg_site_count(icpg_site *site, icpg_counter counter)
{
    site->counts[counter]++;
}

void *icpg_try_alloc(MemoryContext context, size_t size)
{
    static uint64 block[65536];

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
    lines_logged++;
    holdoffs_at_log = InterruptHoldoffCount;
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

static SMgrRelationData files[LARGE_BATCH];
static SMgrRelation relations[LARGE_BATCH];

/* In every version, a locator is what a tag and an SMgrRelation begin with. */
static BufferTag page_of(int relation, ForkNumber fork, BlockNumber block)
{
    BufferTag tag = {.forkNum = fork, .blockNum = block};

    memcpy(&tag, &files[relation], sizeof(icpg_locator));
    return tag;
}

static void set_tag(int id, BufferTag tag)
{
    GetBufferDescriptor(id)->tag = tag;
    pg_atomic_write_u32(&GetBufferDescriptor(id)->state,
                        tag.forkNum == InvalidForkNumber ? 0 : BM_TAG_VALID);
}

static void empty(int id)
{
    set_tag(id, (BufferTag){.forkNum = InvalidForkNumber});
}

/* As from PostgreSQL 16 on. */
static void load(int id, int relation, ForkNumber fork, BlockNumber block)
{
    BufferTag old_tag = GetBufferDescriptor(id)->tag;
    BufferTag tag = page_of(relation, fork, block);

    empty(id);
    icpg_page_unmapped(&old_tag);
    icpg_page_mapped(&tag, id);
    set_tag(id, tag);
}

static void set_file(int relation, int backend)
{
    const int words[] = {1663, 5, FIRST_NUMBER + relation, backend};

    memcpy(&files[relation], words, sizeof(words));
    relations[relation] = &files[relation];
}

/* The index is made last, as for a pool that is kept over a restart. */
static int fill_pool(void **state)
{
    static LWLockPadded locks[NUM_FIXED_LWLOCKS];

    (void)state;
    MainLWLockArray = locks;
    BufferDescriptors = descriptors;
    NBuffers = POOL_SIZE;
    allocations = frees = lines_logged = 0;
    icpg_buffers_site = (icpg_site)ICPG_SITE("buffers");
    icpg_flush_site = (icpg_site)ICPG_SITE("flush");
    before_locking = NULL;
    for (int relation = 0; relation < LARGE_BATCH; relation++)
        set_file(relation, -1);
    for (int id = 0; id < POOL_SIZE; id++) {
        GetBufferDescriptor(id)->buf_id = id;
        set_tag(id, page_of(id % RELATIONS, MAIN_FORKNUM,
                            (BlockNumber)(id / RELATIONS)));
    }
    icpg_residency_shmem_init();
    return 0;
}

typedef struct outcome {
    int visited;
    int dropped;
} outcome;

/* The server's loop, with its own test: the first relations, past cutoffs. */
static outcome finish(icpg_walk *drop, int count,
                      const BlockNumber *cutoff_by_fork)
{
    outcome result = {0, 0};
    int id;

    while (icpg_walk_next(drop, &id)) {
        BufferDesc *buffer = GetBufferDescriptor(id);
        icpg_locator locator;

        memcpy(&locator, &buffer->tag, sizeof(locator));
        result.visited++;
        if (icpg_relation(&locator).number < FIRST_NUMBER + (uint32)count &&
            buffer->tag.forkNum != InvalidForkNumber &&
            buffer->tag.blockNum >= cutoff_by_fork[buffer->tag.forkNum]) {
            empty(id);
            result.dropped++;
        }
    }
    return result;
}

static outcome drop_first(int count)
{
    static const BlockNumber everything[MAX_FORKNUM + 1] = {0};
    icpg_walk drop;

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
    icpg_walk drop;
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

static void a_dense_stretch_is_walked_and_the_index_then_resumed(void **state)
{
    const int dense = 200;
    outcome result;

    (void)state;
    for (int id = 0; id < dense; id++)
        load(id, 0, MAIN_FORKNUM, (BlockNumber)(100 + id));
    result = drop_first(1);
    assert_int_equal(result.dropped, dense + PAGES_EACH - 1);
    assert_in_range(result.visited, 2000, POOL_SIZE - 500);
}

/* A fork may keep temporary tables there. */
static void a_temporary_relation_is_sought_in_shared_buffers(void **state)
{
    (void)state;
    set_file(1, 7);
    assert_int_equal(drop_first(2).dropped, 2 * PAGES_EACH);
    assert_int_equal(lines_logged, 0);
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

static void a_batch_too_large_for_the_index_is_a_fallback(void **state)
{
    (void)state;
    drop_first(RELATIONS / 2);
    assert_int_equal(icpg_buffers_site.counts[ICPG_FALLBACKS], 0);
    assert_int_equal(drop_first(LARGE_BATCH).dropped, POOL_SIZE / 2);
    assert_int_equal(icpg_buffers_site.counts[ICPG_FALLBACKS], 1);
}

/* Of the pages that a drop of the first relation would visit. */
static int pages_found(void)
{
    icpg_walk walk;
    int found = 0;

    icpg_drop_begin_relations(&walk, relations, 1);
    for (int id; icpg_walk_next(&walk, &id);)
        found++;
    return found;
}

/* Before 16. Until it is unmapped, the old page may yet be dirtied. */
static void a_victim_is_found_while_it_is_being_replaced(void **state)
{
    BufferTag old_tag = page_of(0, MAIN_FORKNUM, 0);
    BufferTag new_tag = page_of(1, MAIN_FORKNUM, 99);

    (void)state;
    icpg_page_mapped(&new_tag, 0);
    assert_int_equal(pages_found(), PAGES_EACH);
    icpg_page_unmapped(&new_tag);
    assert_int_equal(pages_found(), PAGES_EACH);

    icpg_page_mapped(&new_tag, 0);
    set_tag(0, new_tag);
    icpg_page_unmapped(&old_tag);
    assert_int_equal(drop_first(2).dropped, 2 * PAGES_EACH);
    assert_int_equal(icpg_buffers_site.counts[ICPG_FALLBACKS], 0);
}

static void two_replacements_at_once_mean_scans(void **state)
{
    BufferTag old_tags[2];

    (void)state;
    for (int id = 1; id <= 2; id++) {
        BufferTag new_tag = page_of(0, MAIN_FORKNUM, (BlockNumber)(90 + id));

        old_tags[id - 1] = GetBufferDescriptor(id)->tag;
        icpg_page_mapped(&new_tag, id);
        set_tag(id, new_tag);
    }
    icpg_page_unmapped(&old_tags[0]);
    icpg_page_unmapped(&old_tags[1]);
    assert_int_equal(drop_first(1).dropped, PAGES_EACH + 2);
    assert_int_equal(icpg_buffers_site.counts[ICPG_FALLBACKS], 1);
}

static int lines_changed_by_loading(int id, int relation)
{
    char *before = malloc(shared_size);
    int lines = 0;

    memcpy(before, shared_memory, shared_size);
    load(id, relation, MAIN_FORKNUM, 99);
    for (size_t at = 0; at < shared_size; at += LINE)
        lines += memcmp(before + at, shared_memory + at,
                        Min(LINE, shared_size - at)) != 0;
    free(before);
    return lines;
}

static void a_replacement_writes_few_shared_lines(void **state)
{
    for (int summarised = 0; summarised <= 1; summarised++) {
        fill_pool(state);
        NBuffers = LARGE_POOL - !summarised;
        icpg_residency_shmem_init();
        assert_in_range(lines_changed_by_loading(0, 1), 1, 1 + summarised);

        /* Even a store of the same value would fault. */
        assert_int_equal(mprotect(shared_memory, shared_size, PROT_READ), 0);
        load(0, 1, MAIN_FORKNUM, 100);
    }
}

static void a_page_that_the_index_lacks_is_a_miss(void **state)
{
    (void)state;
    icpg_buffers_site.mode = ICPG_VERIFY;
    set_tag(1, page_of(0, MAIN_FORKNUM, 99));
    assert_int_equal(drop_first(1).dropped, PAGES_EACH + 1);
    assert_int_equal(icpg_buffers_site.counts[ICPG_MISSES], 1);
    assert_int_equal(lines_logged, 1);
    /* A cancel that was served there would leave the page in the pool. */
    assert_int_equal(holdoffs_at_log, 1);
}

static void finish_the_replacement(void)
{
    BufferTag old_tag = page_of(1, MAIN_FORKNUM, 0);

    icpg_page_unmapped(&old_tag);
}

static void a_replacement_in_progress_is_no_miss(void **state)
{
    BufferTag new_tag = page_of(0, MAIN_FORKNUM, 99);

    (void)state;
    icpg_buffers_site.mode = ICPG_VERIFY;
    icpg_page_mapped(&new_tag, 1);
    set_tag(1, new_tag);
    before_locking = finish_the_replacement;
    assert_int_equal(drop_first(1).dropped, PAGES_EACH + 1);
    assert_int_equal(lines_logged, 0);
}

static void a_flush_visits_only_its_own_buffers(void **state)
{
    icpg_walk walk;
    int visited = 0;

    (void)state;
    icpg_flush_begin(&walk, icpg_locator_of(relations[0]));
    for (int id; icpg_walk_next(&walk, &id); visited++)
        assert_int_equal(id % RELATIONS, 0);
    assert_int_equal(visited, PAGES_EACH);
}

static ic_residency local_index;

static const ic_residency *get_local_index(void)
{
    return &local_index;
}

/* Or a table that is emptied at each commit would leave ever more candidates.
 */
static void a_local_index_forgets_what_a_walk_empties(void **state)
{
    static BufferDesc pool[2];
    static uint64 storage[16];
    ic_residency_options options = {.buffers = lengthof(pool)};
    ic_relation relation = icpg_relation(icpg_locator_of(relations[0]));
    icpg_walk walk;

    (void)state;
    LocalBufferDescriptors = pool;
    NLocBuffer = lengthof(pool);
    assert_ok(
        ic_residency_init(storage, sizeof(storage), &options, &local_index));
    for (int id = 0; id < NLocBuffer; id++) {
        pool[id].tag = page_of(0, MAIN_FORKNUM, (BlockNumber)id);
        icpg_buffer_report_local(&local_index, &pool[id]);
    }
    icpg_walk_choose_relations(&walk, relations, 1);
    icpg_walk_begin(&walk, &icpg_buffers_site, get_local_index, true);
    for (int id; icpg_walk_next(&walk, &id);)
        if (id == 1)
            pool[id].tag.forkNum = InvalidForkNumber;
    assert_true(ic_residency_may_hold(&local_index, 0, &relation));
    assert_false(ic_residency_may_hold(&local_index, 1, &relation));
}

#define POOL_TEST(name) cmocka_unit_test_setup(name, fill_pool)

int main(void)
{
    const struct CMUnitTest tests[] = {
        POOL_TEST(a_drop_visits_only_its_own_buffers),
        POOL_TEST(a_truncation_keeps_each_cutoff_and_never_allocates),
        POOL_TEST(a_dense_stretch_is_walked_and_the_index_then_resumed),
        POOL_TEST(a_temporary_relation_is_sought_in_shared_buffers),
        POOL_TEST(switched_off_it_visits_all_and_keeps_the_index),
        POOL_TEST(a_batch_too_large_for_the_index_is_a_fallback),
        POOL_TEST(a_victim_is_found_while_it_is_being_replaced),
        POOL_TEST(two_replacements_at_once_mean_scans),
        POOL_TEST(a_replacement_writes_few_shared_lines),
        POOL_TEST(a_page_that_the_index_lacks_is_a_miss),
        POOL_TEST(a_replacement_in_progress_is_no_miss),
        POOL_TEST(a_flush_visits_only_its_own_buffers),
        POOL_TEST(a_local_index_forgets_what_a_walk_empties),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

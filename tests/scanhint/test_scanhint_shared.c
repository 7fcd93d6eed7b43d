/* Scan hints shared by real processes, and by threads. */
#include "support/testing.h"

#include "invalcore/scanhint.h"
#include "support/processes.h"
#include "support/require.h"
#include "support/threads.h"

enum {
    SCANNERS = 4,
    KILLS = 40,
    CAPACITY = 3,
    RELATIONS = 5,
    MAX_BLOCKS = 40 * RELATIONS,
    SCANS = 200
};

typedef struct region {
    uint32_t started;
    uint32_t stop;
    uint64_t table[32];
} region;

static ic_scanhint *make(region *shared)
{
    ic_scanhint_options options = {.capacity = CAPACITY, .report_interval = 1};
    ic_scanhint *table = NULL;

    assert_ok(ic_scanhint_init(shared->table, sizeof shared->table, &options,
                               &table));
    return table;
}

static ic_scanhint *attach(region *shared)
{
    ic_scanhint *table;

    REQUIRE(ic_scanhint_attach(shared->table, sizeof shared->table, &table) ==
            IC_OK);
    return table;
}

/* Sizes differ, so that one relation's hint can be past another's end. */
static void scan_whole(ic_scanhint *table, uint64_t relation)
{
    uint64_t blocks = MAX_BLOCKS / RELATIONS * (relation + 1);
    bool seen[MAX_BLOCKS] = {false};
    ic_scanhint_cursor cursor;
    uint64_t block;
    uint64_t count = 0;

    ic_scanhint_begin(table, relation, blocks, IC_SCANHINT_JOIN, &cursor);
    for (; ic_scanhint_next(&cursor, &block); count++) {
        REQUIRE(block < blocks && !seen[block]);
        seen[block] = true;
    }
    REQUIRE(count == blocks);
    REQUIRE_SOUND(ic_scanhint_check(table));
}

static void scan_until_stopped(void *context, void *base)
{
    region *shared = base;
    ic_scanhint *table = attach(shared);
    uint64_t turn = counter_add(&shared->started, 1);

    (void)context;
    while (counter_read(&shared->stop) == 0)
        scan_whole(table, turn++ % RELATIONS);
}

static void assert_every_slot_works(ic_scanhint *table)
{
    for (uint64_t key = 100; key < 100 + CAPACITY; key++)
        assert_true(ic_scanhint_report(table, key, key));
    for (uint64_t key = 100; key < 100 + CAPACITY; key++)
        assert_int_equal(ic_scanhint_find(table, key, MAX_BLOCKS), key);
}

static void scanners_killed_mid_report_cost_no_block_or_slot(void **state)
{
    shared_memory memory = shared_memory_create(sizeof(region));
    region *shared = memory.base;
    ic_scanhint *table = make(shared);
    pid_t survivor = child_start(&memory, scan_until_stopped, NULL);

    (void)state;
    for (uint32_t round = 1; round <= KILLS; round++) {
        pid_t victim = child_start(&memory, scan_until_stopped, NULL);

        counter_await(&shared->started, 1 + round);
        child_kill(victim);
        scan_whole(table, round % RELATIONS);
    }
    counter_add(&shared->stop, 1);
    child_join(survivor);
    assert_every_slot_works(table);
    shared_memory_destroy(&memory);
}

static void report_one_block(void *context, void *base)
{
    (void)context;
    REQUIRE(ic_scanhint_report(attach(base), 7, 123));
}

static void a_scan_joins_one_in_another_process(void **state)
{
    shared_memory memory = shared_memory_create(sizeof(region));
    ic_scanhint *table = make(memory.base);

    (void)state;
    child_join(child_start(&memory, report_one_block, NULL));
    assert_int_equal(ic_scanhint_find(table, 7, MAX_BLOCKS), 123);
    shared_memory_destroy(&memory);
}

static void scan_in_thread(void *table, unsigned index)
{
    for (uint64_t turn = index; turn < SCANS; turn++)
        scan_whole(table, turn % RELATIONS);
}

static void threads_cover_each_block_once(void **state)
{
    region shared;
    ic_scanhint *table = make(&shared);

    (void)state;
    run_in_threads(SCANNERS, scan_in_thread, table);
    assert_every_slot_works(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scanners_killed_mid_report_cost_no_block_or_slot),
        cmocka_unit_test(a_scan_joins_one_in_another_process),
        cmocka_unit_test(threads_cover_each_block_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

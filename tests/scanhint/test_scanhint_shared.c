/* Scan hints shared by real processes, and by threads. */
#include "support/testing.h"

#include "invalcore/scanhint.h"
#include "support/processes.h"
#include "support/require.h"
#include "support/threads.h"

enum {
    SCANNERS = 4,
    CAPACITY = 3,
    RELATIONS = 5,
    MAX_BLOCKS = 40 * RELATIONS,
    SCANS = 200,
    BYTES = 256
};

static shared_memory make(void)
{
    shared_memory memory = shared_memory_create(BYTES);
    ic_scanhint_options options = {.capacity = CAPACITY, .report_interval = 1};
    ic_scanhint *table;

    assert_ok(ic_scanhint_init(memory.base, BYTES, &options, &table));
    return memory;
}

static ic_scanhint *attach(void *base)
{
    ic_scanhint *table;

    REQUIRE(ic_scanhint_attach(base, BYTES, &table) == IC_OK);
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

static void scan_all(void *base, unsigned index)
{
    for (uint64_t turn = index; turn < SCANS; turn++)
        scan_whole(attach(base), turn % RELATIONS);
}

static void assert_every_slot_works(void *base)
{
    ic_scanhint *table = attach(base);

    for (uint64_t key = 100; key < 100 + CAPACITY; key++)
        assert_true(ic_scanhint_report(table, key, key));
    for (uint64_t key = 100; key < 100 + CAPACITY; key++)
        assert_int_equal(ic_scanhint_find(table, key, MAX_BLOCKS), key);
}

static void no_block_or_slot_is_lost_to_races_or_deaths(void **state)
{
    shared_memory memory = make();

    (void)state;
    run_in_threads(SCANNERS, scan_all, memory.base);
    assert_every_slot_works(memory.base);
    kill_in_turn(&memory, scan_all, scan_all, assert_every_slot_works);
    shared_memory_destroy(&memory);
}

static void report_one_block(void *context, void *base)
{
    (void)context;
    REQUIRE(ic_scanhint_report(attach(base), 7, 123));
}

static void a_scan_joins_one_in_another_process(void **state)
{
    shared_memory memory = make();

    (void)state;
    child_join(child_start(&memory, report_one_block, NULL));
    assert_int_equal(ic_scanhint_find(attach(memory.base), 7, MAX_BLOCKS), 123);
    shared_memory_destroy(&memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_block_or_slot_is_lost_to_races_or_deaths),
        cmocka_unit_test(a_scan_joins_one_in_another_process),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

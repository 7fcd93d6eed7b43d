/* Each cost that scanhint.h states, in its least favourable use. */
#include "support/testing.h"

#include <stdlib.h>

#include "invalcore/scanhint.h"
#include "support/steps/steps.h"

enum {
    INTERVAL = 1000,
    NEWCOMER = 5000 /* a key that a full table lacks */
};

/* Release it with free. */
static ic_scanhint *table_of(size_t keys, size_t capacity)
{
    ic_scanhint_options options = {.capacity = capacity,
                                   .report_interval = INTERVAL};
    size_t size = ic_scanhint_size(&options);
    ic_scanhint *table;

    assert_ok(ic_scanhint_init(malloc(size), size, &options, &table));
    for (size_t key = 1; key <= keys; key++)
        assert_true(ic_scanhint_report(table, key, INTERVAL));
    return table;
}

static uint64_t making(size_t capacity)
{
    free(table_of(0, capacity));
    return steps_taken();
}

static uint64_t passes_over_a_full_table(size_t capacity)
{
    ic_scanhint *table = table_of(capacity, capacity);
    ic_scanhint_cursor cursor;
    uint64_t block;

    steps_restart();
    assert_int_equal(ic_scanhint_find(table, NEWCOMER, UINT64_MAX), 0);
    ic_scanhint_begin(table, NEWCOMER, 1, IC_SCANHINT_JOIN, &cursor);
    assert_true(ic_scanhint_next(&cursor, &block));
    assert_true(ic_scanhint_report(table, NEWCOMER + 1, 0));
    assert_sound(ic_scanhint_check(table));
    free(table);
    return steps_taken();
}

static uint64_t moving_between_reports(size_t capacity)
{
    ic_scanhint *table = table_of(capacity, capacity);
    ic_scanhint_cursor joined;
    ic_scanhint_cursor alone;
    uint64_t block;

    ic_scanhint_begin(table, NEWCOMER, UINT64_MAX, IC_SCANHINT_JOIN, &joined);
    steps_restart();
    assert_ok(ic_scanhint_attach(table, SIZE_MAX, &table));
    ic_scanhint_begin(table, NEWCOMER, 1, IC_SCANHINT_OPT_OUT, &alone);
    assert_true(ic_scanhint_next(&alone, &block));
    assert_true(ic_scanhint_next(&joined, &block));
    assert_false(ic_scanhint_report(table, NEWCOMER, 1));
    free(table);
    return steps_taken();
}

static uint64_t a_whole_scan(size_t blocks)
{
    ic_scanhint *table = table_of(20, 20);
    ic_scanhint_cursor cursor;
    uint64_t block;

    steps_restart();
    ic_scanhint_begin(table, 20, blocks, IC_SCANHINT_JOIN, &cursor);
    while (ic_scanhint_next(&cursor, &block))
        blocks--;
    assert_int_equal(blocks, 0);
    free(table);
    return steps_taken();
}

static void costs_hold(void **state)
{
    (void)state;
    assert_linear_steps(making, 100);
    assert_linear_steps(passes_over_a_full_table, 100);
    assert_constant_steps(moving_between_reports, 100);
    assert_linear_steps(a_whole_scan, 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_hold),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

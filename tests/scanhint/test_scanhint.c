/* Scan hints, in one process. The model covers their ordinary use. */
#include "support/testing.h"

#include "scanhint/scanhint_model.h"
#include "support/require.h"
#include "scanhint/scanhint_internal.h"

static uint64_t storage[128];

static ic_scanhint *make(const ic_scanhint_options *options)
{
    ic_scanhint *table = NULL;

    memset(storage, 0xa5, sizeof storage);
    assert_ok(ic_scanhint_init(storage, sizeof storage, options, &table));
    return table;
}

/* Scan at most `limit` blocks, and return the first. */
static void by_default_every_sixteenth_block_is_reported(void **state)
{
    ic_scanhint *table = make(NULL);

    (void)state;
    for (uint64_t block = 0; block < 100; block++) {
        assert_int_equal(ic_scanhint_report(table, 7, block), block % 16 == 0);
        assert_int_equal(ic_scanhint_find(table, 7, 100), block / 16 * 16);
    }
}

static void the_least_recent_of_twenty_is_forgotten(void **state)
{
    ic_scanhint *table = make(NULL);

    (void)state;
    for (uint64_t key = 0; key < 20; key++)
        assert_true(ic_scanhint_report(table, key, 16));
    assert_true(ic_scanhint_report(table, 0, 16));
    assert_true(ic_scanhint_report(table, 20, 16));
    for (uint64_t key = 0; key <= 20; key++)
        assert_int_equal(ic_scanhint_find(table, key, 100), key == 1 ? 0 : 16);
}

static void a_second_slot_for_a_key_ages_out(void **state)
{
    ic_scanhint_options options = {.capacity = 2};
    ic_scanhint *table = make(&options);

    (void)state;
    assert_true(ic_scanhint_report(table, 7, 16));
    assert_true(ic_scanhint_report(table, 8, 32));
    /* As two first reports can leave it. */
    ic_store64(&table->slots[1].key, 7);
    assert_true(ic_scanhint_report(table, 7, 48));
    assert_true(ic_scanhint_report(table, 9, 64));
    assert_int_equal(ic_scanhint_find(table, 7, 100), 48);
    assert_int_equal(ic_scanhint_find(table, 9, 100), 64);
}

static void check_names_damage(void **state)
{
    ic_scanhint *table = make(NULL);

    (void)state;
    assert_sound(ic_scanhint_check(table));
    ic_store64(&table->slots[19].block, 16);
    assert_fault(ic_scanhint_check(table), "unused slot");
    ic_store64(&table->slots[19].block, 17);
    assert_fault(ic_scanhint_check(table), "between report intervals");
    table->report_interval = 0;
    assert_fault(ic_scanhint_check(table), "header");
    assert_int_equal(ic_scanhint_attach(storage, sizeof storage, &table),
                     IC_INVALID);
    make(NULL)->header.capacity = 0;
    assert_fault(ic_scanhint_check(table), "header");
}

static void begin_a_scan(void *table)
{
    ic_scanhint_cursor cursor;

    ic_scanhint_begin(table, 1, 100, IC_SCANHINT_JOIN, &cursor);
}

static void a_table_must_have_been_made(void **state)
{
    ic_scanhint *table = make(NULL);

    (void)state;
    assert_false(breaks_precondition(begin_a_scan, table));
    ic_shared_withdraw(&table->header);
    assert_true(breaks_precondition(begin_a_scan, table));
}

static void agrees_with_the_model(void **state)
{
    (void)state;
    run_seeded(scanhint_model_run, 100, 1500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default_every_sixteenth_block_is_reported),
        cmocka_unit_test(the_least_recent_of_twenty_is_forgotten),
        cmocka_unit_test(a_second_slot_for_a_key_ages_out),
        cmocka_unit_test(check_names_damage),
        cmocka_unit_test(a_table_must_have_been_made),
        cmocka_unit_test(agrees_with_the_model),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

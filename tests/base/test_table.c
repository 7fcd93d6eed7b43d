/* The hash table: no pattern of words costs much more than random ones. */
#include "support/testing.h"

#include "base/table.h"

#define COUNT 1024
#define BUCKETS 2048
#define PRIME 2039

static ic_allocator allocator;
static uint64_t words[COUNT + 1];
static uint32_t links[COUNT + 1];

static uint32_t *link_of(const void *store, uint32_t member)
{
    (void)store;
    return &links[member];
}

static uint64_t word_of(const void *store, uint32_t member)
{
    (void)store;
    return words[member];
}

static const ic_members members = {NULL, link_of, word_of, true};

static bool exists(const void *witness, uint32_t member)
{
    (void)witness;
    return member <= COUNT;
}

static const char *check(const ic_table *table)
{
    return ic_internal_table_check(table, &members, exists, NULL);
}

static ic_table create(uint32_t buckets)
{
    ic_table table = ic_internal_table_empty(0x5eed);

    assert_true(ic_internal_resolve_allocator(&allocator));
    assert_true(ic_table_resize(&table, members, &allocator, buckets));
    return table;
}

static void add(ic_table *table, uint64_t word)
{
    uint32_t member = table->count + 1;

    words[member] = word;
    ic_table_insert(table, members, member, &links[member], word);
}

static ic_table progression(uint32_t buckets, uint64_t stride)
{
    ic_table table = create(buckets);

    for (uint64_t i = 0; i < COUNT; i++)
        add(&table, i * stride);
    return table;
}

/* Returns the table's collisions. */
static uint64_t finish(ic_table table)
{
    assert_sound(check(&table));
    for (uint32_t member = 1; member <= table.count; member++)
        assert_int_equal(ic_table_find(&table, members, words[member]), member);
    ic_table_release(&table, true, &allocator);
    return table.collisions;
}

static void small_strides_do_not_collide_at_all(void **state)
{
    (void)state;
    for (uint64_t stride = 1; stride < 100; stride++)
        assert_int_equal(finish(progression(BUCKETS, stride)), 0);
}

static void no_stride_collides_much(void **state)
{
    (void)state;
    for (unsigned shift = 0; shift <= 42; shift++) {
        assert_in_range(
            finish(progression(BUCKETS, UINT64_C(1) << (shift + 12))), 0,
            COUNT + 32);
        assert_in_range(finish(progression(BUCKETS, (uint64_t)PRIME << shift)),
                        0, COUNT + 32);
    }
}

static void one_long_chain_among_good_words_is_broken_up(void **state)
{
    ic_table table = create(BUCKETS);

    (void)state;
    for (uint64_t i = 1; i <= 1000; i++)
        add(&table, i);
    for (uint64_t i = 0; i <= IC_TABLE_LONGEST_CHAIN; i++) {
        assert_int_not_equal(table.multiplier, 0);
        add(&table, i * PRIME);
    }
    assert_int_equal(table.multiplier, 0);
    finish(table);
}

static void many_short_chains_are_broken_up(void **state)
{
    ic_table table = create(BUCKETS);

    (void)state;
    for (uint64_t i = 0; i < COUNT; i++)
        add(&table, i / 8 + i % 8 * PRIME);
    assert_in_range(finish(table), 0, COUNT / 2);
}

static void words_that_collide_only_after_growth_are_caught(void **state)
{
    ic_table table = progression(BUCKETS / 2, PRIME);

    (void)state;
    assert_int_not_equal(table.multiplier, 0);
    assert_true(ic_table_resize(&table, members, &allocator, BUCKETS));
    assert_in_range(finish(table), 0, COUNT / 2);
}

static void filters_stop_near_words_and_forget_departed_ones(void **state)
{
    ic_table table = progression(BUCKETS, 1);
    size_t passed = 0;

    (void)state;
    for (uint64_t word = COUNT; word < 60 * PRIME; word++)
        passed += ic_internal_table_may_have(&table, word);
    assert_int_equal(passed, 0);
    for (uint32_t member = COUNT; member > 0; member--) {
        assert_true(ic_internal_table_may_have(&table, words[member]));
        ic_table_remove(&table, members, member, links[member], words[member]);
        assert_false(ic_internal_table_may_have(&table, words[member]));
    }
    finish(table);
}

static void filters_stop_round_strides(void **state)
{
    (void)state;
    for (unsigned shift = 0; shift <= 30; shift++) {
        ic_table table = progression(BUCKETS, UINT64_C(1) << shift);
        size_t passed = 0;

        for (uint64_t i = COUNT; i < 11 * COUNT; i++)
            passed += ic_internal_table_may_have(&table, i << shift);
        assert_in_range(passed, 0, COUNT / 2);
        finish(table);
    }
}

static void the_audit_names_damage(void **state)
{
    ic_table table = progression(BUCKETS, 1);

    (void)state;
    links[1] = COUNT + 1;
    assert_fault(check(&table), "chain is broken");
    links[1] = 1;
    assert_fault(check(&table), "chain is broken");
    links[1] = 2;
    assert_fault(check(&table), "wrong bucket");
    links[1] = IC_NONE;
    table.filters[0] ^= 0x80;
    assert_fault(check(&table), "filter");
    table.filters[0] ^= 0x80;
    table.collisions++;
    assert_fault(check(&table), "miscounts");
    table.collisions--;
    finish(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_strides_do_not_collide_at_all),
        cmocka_unit_test(no_stride_collides_much),
        cmocka_unit_test(one_long_chain_among_good_words_is_broken_up),
        cmocka_unit_test(many_short_chains_are_broken_up),
        cmocka_unit_test(words_that_collide_only_after_growth_are_caught),
        cmocka_unit_test(filters_stop_near_words_and_forget_departed_ones),
        cmocka_unit_test(filters_stop_round_strides),
        cmocka_unit_test(the_audit_names_damage),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Building a set, matching against it, and auditing it. */
#include "support/testing.h"

#include "dropset/dropset_internal.h"
#include "dropset/dropset_model.h"
#include "dropset/naive_pool.h"
#include "support/require.h"

enum {
    MAIN_FORK,
    MAP_FORK,
    OTHER_FORK
};

static const ic_relation orders = {1663, 5, 16384};
static const ic_relation items = {1663, 5, 16385};

static uint64_t storage[IC_DROPSET_STORAGE_WORDS(300)];

static ic_dropset *fresh_set(size_t capacity)
{
    ic_dropset_options options = {.capacity = capacity, .seed = 1};
    ic_dropset *set = NULL;

    memset(storage, 0xa5, sizeof storage);
    assert_ok(ic_dropset_init(storage, sizeof storage, &options, &set));
    return set;
}

static bool matches(const ic_dropset *set, ic_relation relation, uint32_t fork,
                    uint32_t block)
{
    return ic_dropset_matches(set, &(ic_buffer_tag){relation, fork, block});
}

static void a_relation_is_all_three_fields_and_every_fork(void **state)
{
    ic_dropset *set = fresh_set(1);

    (void)state;
    assert_false(matches(set, orders, MAIN_FORK, 0));
    assert_ok(ic_dropset_add_relation(set, &orders));
    assert_true(matches(set, orders, MAIN_FORK, 0));
    assert_true(matches(set, orders, UINT32_MAX, UINT32_MAX));

    /* Enough near misses that some of each sort share its chain. */
    for (uint32_t off = 1; off < 2000; off++) {
        assert_false(matches(set, (ic_relation){1663 + off, 5, 16384}, 0, 0));
        assert_false(matches(set, (ic_relation){1663, 5 + off, 16384}, 0, 0));
        assert_false(matches(set, (ic_relation){1663, 5, 16384 + off}, 0, 0));
    }
}

static void a_database_is_dropped_in_every_tablespace(void **state)
{
    ic_dropset *set = fresh_set(2);

    (void)state;
    assert_ok(ic_dropset_add_database(set, 5));
    assert_true(matches(set, orders, MAP_FORK, 7));
    assert_true(matches(set, (ic_relation){99, 5, 0}, MAIN_FORK, 0));
    assert_false(matches(set, (ic_relation){5, 6, 5}, MAIN_FORK, 0));

    /* The relation that looks like a database's key is only a relation. */
    assert_ok(ic_dropset_add_relation(set, &(ic_relation){0, 6, 0}));
    assert_true(matches(set, (ic_relation){0, 6, 0}, MAIN_FORK, 0));
    assert_false(matches(set, (ic_relation){0, 6, 1}, MAIN_FORK, 0));
}

/* field report 2 */
static void numbers_far_apart_are_all_found(void **state)
{
    static const uint32_t numbers[] = {1, 0x80000000, 0xFFFFFFFF};
    naive_pool pool = naive_pool_create(600, 64, 0);
    naive_set *set = naive_set_create(3, 0);
    ic_buffer_cursor cursor = {.end = 600};

    (void)state;
    for (size_t i = 0; i < 3; i++) {
        ic_buffer_tag tag = {{1663, 5, numbers[i]}, MAIN_FORK, 0};

        naive_set_add(set, (naive_drop){NAIVE_RELATION, tag});
        naive_pool_put(&pool, 290 * i, tag);
    }
    for (size_t i = 0; i < 3; i++)
        assert_true(ic_dropset_matches(set->real, &pool.tags[290 * i]));
    assert_int_equal(naive_scan(set, NULL, &pool, &cursor, 8), 3);
    naive_set_destroy(set);
    naive_pool_destroy(&pool);
}

/*
 * field report 13. A set has no allocator to call, and so cannot fail for
 * memory once a truncation has begun.
 */
static void truncation_cannot_stop_halfway(void **state)
{
    uint64_t on_stack[IC_DROPSET_STORAGE_WORDS(2)];
    ic_dropset_options options = {.capacity = 2};
    naive_pool pool = naive_pool_create(100, 64, 0);
    ic_buffer_cursor cursor = {.end = 100};
    ic_dropset *set;
    uint32_t ids[100];
    size_t found;

    (void)state;
    assert_ok(ic_dropset_init(on_stack, sizeof on_stack, &options, &set));
    assert_ok(ic_dropset_add_cutoff(set, &orders, MAIN_FORK, 10));
    assert_ok(ic_dropset_add_cutoff(set, &orders, MAP_FORK, 1));
    assert_true(matches(set, orders, MAIN_FORK, 10));
    assert_true(matches(set, orders, MAP_FORK, 1));
    assert_false(matches(set, orders, MAIN_FORK, 9));
    assert_false(matches(set, orders, MAP_FORK, 0));
    assert_false(matches(set, orders, OTHER_FORK, 10));
    assert_false(matches(set, (ic_relation){1663, 6, 16384}, MAIN_FORK, 10));

    assert_ok(ic_dropset_add_cutoff(set, &orders, MAIN_FORK, 5));
    assert_ok(ic_dropset_add_cutoff(set, &orders, MAIN_FORK, 20));
    assert_true(matches(set, orders, MAIN_FORK, 5));
    assert_false(matches(set, orders, MAIN_FORK, 4));

    /* Buffer 50 is retagged between the scan and its lock, and survives. */
    for (uint32_t id = 0; id < 100; id++)
        naive_pool_put(&pool, id, (ic_buffer_tag){orders, MAIN_FORK, id});
    assert_ok(ic_dropset_scan(set, &pool.layout, &cursor, ids, 100, &found));
    assert_int_equal(found, 95);
    naive_pool_put(&pool, 50, (ic_buffer_tag){items, MAIN_FORK, 50});
    for (size_t i = 0; i < found; i++)
        assert_int_equal(ic_dropset_matches(set, &pool.tags[ids[i]]),
                         ids[i] != 50);

    ic_dropset_clear(set);
    assert_ok(ic_dropset_add_cutoff(set, &orders, MAIN_FORK, 200));
    cursor.next = 0;
    assert_ok(ic_dropset_scan(set, &pool.layout, &cursor, ids, 100, &found));
    assert_int_equal(found, 0);
    naive_pool_destroy(&pool);
}

static void a_full_set_refuses_unchanged_but_still_merges(void **state)
{
    static uint64_t before[sizeof storage / sizeof storage[0]];
    ic_dropset *set = fresh_set(2);

    (void)state;
    assert_ok(ic_dropset_add_cutoff(set, &orders, MAIN_FORK, 10));
    assert_ok(ic_dropset_add_database(set, 7));
    memcpy(before, storage, sizeof storage);
    assert_int_equal(ic_dropset_add_relation(set, &items), IC_FULL);
    assert_int_equal(ic_dropset_add_cutoff(set, &orders, MAP_FORK, 0), IC_FULL);
    assert_int_equal(ic_dropset_add_database(set, 5), IC_FULL);
    assert_memory_equal(before, storage, sizeof storage);

    assert_ok(ic_dropset_add_database(set, 7));
    assert_ok(ic_dropset_add_relation(set, &(ic_relation){1, 7, 2}));
    assert_ok(ic_dropset_add_cutoff(set, &(ic_relation){1, 7, 2}, 0, 3));
    assert_ok(ic_dropset_add_relation(set, &orders));
    assert_ok(ic_dropset_add_cutoff(set, &orders, MAP_FORK, 50));
    assert_true(matches(set, orders, MAP_FORK, 0));
    assert_true(matches(set, orders, MAIN_FORK, 0));
    assert_int_equal(ic_dropset_count(set), 2);
    assert_sound(ic_dropset_check(set));
}

static void each_of_many_forks_keeps_its_own_cutoff(void **state)
{
    ic_dropset *set = fresh_set(200);

    (void)state;
    for (uint32_t turn = 0; turn < 400; turn++)
        assert_ok(ic_dropset_add_cutoff(set, &orders, turn % 200, 1000 - turn));
    assert_sound(ic_dropset_check(set));
    for (uint32_t fork = 0; fork < 400; fork++) {
        assert_int_equal(matches(set, orders, fork, 800 - fork), fork < 200);
        assert_false(matches(set, orders, fork, 799 - fork));
    }
    assert_ok(ic_dropset_add_relation(set, &orders));
    assert_sound(ic_dropset_check(set));
    for (uint32_t fork = 0; fork < 400; fork++)
        assert_true(matches(set, orders, fork, 0));
}

static void clearing_forgets_a_spike(void **state)
{
    ic_dropset *set = fresh_set(300);

    (void)state;
    assert_ok(ic_dropset_add_database(set, 9));
    for (uint32_t number = 1; number < 300; number++)
        assert_ok(ic_dropset_add_relation(set, &(ic_relation){1, 2, number}));
    assert_sound(ic_dropset_check(set));

    ic_dropset_clear(set);
    assert_sound(ic_dropset_check(set));
    assert_int_equal(ic_dropset_count(set), 0);
    assert_false(matches(set, (ic_relation){1, 9, 1}, MAIN_FORK, 0));
    for (uint32_t number = 1; number < 300; number++)
        assert_false(*ic_dropset_filter_at(set, number));
}

static void strided_numbers_do_not_choke_the_filter(void **state)
{
    (void)state;
    for (unsigned shift = 0; shift <= 18; shift++) {
        ic_dropset *set = fresh_set(256);
        uint64_t passed = 0;

        for (uint32_t i = 0; i < 256; i++)
            assert_ok(
                ic_dropset_add_relation(set, &(ic_relation){1, 2, i << shift}));
        for (uint32_t i = 256; i < 10256; i++)
            passed += *ic_dropset_filter_at(set, i << shift);
        assert_in_range(passed, 0, 1000); /* a tenth, for the worst stride */
    }
}

static void sizes_are_bounded_and_the_macro_covers_them(void **state)
{
    ic_dropset_options options = {0};

    (void)state;
    assert_int_equal(ic_dropset_size(NULL), ic_dropset_size(&options));
    for (; options.capacity < 5000; options.capacity++)
        assert_in_range(ic_dropset_size(&options), 1,
                        8 * IC_DROPSET_STORAGE_WORDS(options.capacity));
    options.capacity = IC_DROPSET_MAX_CAPACITY;
    assert_in_range(ic_dropset_size(&options), 1, 0x3fffffff);
    options.capacity++;
    assert_int_equal(ic_dropset_size(&options), 0);
}

static void init_refuses_bad_storage_and_defaults_to_16(void **state)
{
    ic_dropset_options huge = {.capacity = SIZE_MAX};
    size_t size = ic_dropset_size(NULL);
    ic_dropset *set = NULL;

    (void)state;
    assert_int_equal(ic_dropset_init(storage, SIZE_MAX, &huge, &set),
                     IC_TOO_LARGE);
    assert_int_equal(ic_dropset_init(NULL, size, NULL, &set), IC_INVALID);
    assert_int_equal(ic_dropset_init((char *)storage + 4, size, NULL, &set),
                     IC_INVALID);
    assert_int_equal(ic_dropset_init(storage, size - 1, NULL, &set),
                     IC_INVALID);
    assert_null(set);

    assert_ok(ic_dropset_init(storage, size, NULL, &set));
    for (uint32_t database = 0; database < 16; database++)
        assert_ok(ic_dropset_add_database(set, database));
    assert_int_equal(ic_dropset_add_database(set, 16), IC_FULL);
}

static ic_dropset *set_to_damage(void)
{
    ic_dropset *set = fresh_set(4);

    assert_ok(ic_dropset_add_cutoff(set, &orders, MAIN_FORK, 1));
    assert_ok(ic_dropset_add_cutoff(set, &items, MAIN_FORK, 1));
    assert_sound(ic_dropset_check(set));
    return set;
}

static void check_names_each_fault(void **state)
{
    ic_dropset *set = set_to_damage();
    ic_dropset copy = *set;

    (void)state;
    assert_fault(ic_dropset_check(&copy), "moved");
    set->table.count = 5;
    assert_fault(ic_dropset_check(set), "exceeds the capacity");
    set_to_damage()->databases = 1;
    assert_fault(ic_dropset_check(set), "miscounted");
    set_to_damage()->entries[0].link = 3;
    assert_fault(ic_dropset_check(set), "chain is broken");
    set_to_damage()->entries[0].first_block = 0;
    assert_fault(ic_dropset_check(set), "below the lowest block");
    *ic_dropset_filter_at(set_to_damage(), items.number) = 0;
    assert_fault(ic_dropset_check(set), "missing from the filter");

    /* A database's entry shares its chain with the relation that it names. */
    assert_ok(
        ic_dropset_add_relation(set_to_damage(), &(ic_relation){0, 0, 0}));
    assert_ok(ic_dropset_add_database(set, 0));
    set->entries[3].key = IC_DROPSET_RELATION;
    assert_fault(ic_dropset_check(set), "repeated");
}

static void add_orders(void *set)
{
    assert_ok(ic_dropset_add_relation(set, &orders));
}

static void a_set_must_stay_where_it_was_made(void **state)
{
    ic_dropset *set = fresh_set(1);
    ic_dropset copy = *set;

    (void)state;
    assert_true(breaks_precondition(add_orders, &copy));
    assert_false(breaks_precondition(add_orders, set));
}

static void random_operations_agree_with_the_model(void **state)
{
    (void)state;
    run_seeded(dropset_model_run, 60, 1500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_relation_is_all_three_fields_and_every_fork),
        cmocka_unit_test(a_database_is_dropped_in_every_tablespace),
        cmocka_unit_test(numbers_far_apart_are_all_found),
        cmocka_unit_test(truncation_cannot_stop_halfway),
        cmocka_unit_test(a_full_set_refuses_unchanged_but_still_merges),
        cmocka_unit_test(each_of_many_forks_keeps_its_own_cutoff),
        cmocka_unit_test(clearing_forgets_a_spike),
        cmocka_unit_test(strided_numbers_do_not_choke_the_filter),
        cmocka_unit_test(sizes_are_bounded_and_the_macro_covers_them),
        cmocka_unit_test(init_refuses_bad_storage_and_defaults_to_16),
        cmocka_unit_test(check_names_each_fault),
        cmocka_unit_test(a_set_must_stay_where_it_was_made),
        cmocka_unit_test(random_operations_agree_with_the_model),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

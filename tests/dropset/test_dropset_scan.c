/* Scanning descriptor arrays of every shape. */
#include "support/testing.h"

#include "dropset/naive_pool.h"
#include "support/random.h"

static ic_buffer_tag page_of(uint32_t database, uint32_t number)
{
    return (ic_buffer_tag){{1663, database, number}, 0, number % 7};
}

static void one_page_is_found_at_every_place(void **state)
{
    enum {
        COUNT = 1100
    };
    naive_pool pool = naive_pool_create(COUNT, 24, 0);
    naive_set *set = naive_set_create(1, 0);

    (void)state;
    naive_set_add(set, (naive_drop){NAIVE_RELATION, page_of(5, 77)});
    for (size_t id = 0; id < COUNT; id++) {
        ic_buffer_cursor cursor = {.end = COUNT};

        naive_pool_put(&pool, id, page_of(5, 77));
        assert_int_equal(naive_scan(set, NULL, &pool, &cursor, 2), 1);
        assert_int_equal(cursor.visited, COUNT);
        naive_pool_put(&pool, id, page_of(5, 78));
    }
    naive_set_destroy(set);
    naive_pool_destroy(&pool);
}

/* Long enough for rounds to reach their greatest length, and then shorten. */
static void a_long_scan_resumes_at_any_capacity(void **state)
{
    enum {
        COUNT = 21000
    };
    static const size_t capacities[] = {1, 7, 256, 1000, COUNT};
    static const naive_scope scopes[] = {NAIVE_RELATION, NAIVE_CUTOFF,
                                         NAIVE_RELATION, NAIVE_CUTOFF,
                                         NAIVE_DATABASE};
    naive_pool pool = naive_pool_create(COUNT, 21, 1);
    naive_set *set = naive_set_create(50, 1);
    uint64_t seed = 1;

    (void)state;
    for (size_t id = 0; id < COUNT; id++) {
        uint32_t database = 100 + (uint32_t)random_below(&seed, 2);

        naive_pool_put(&pool, id,
                       page_of(database, (uint32_t)random_below(&seed, 8)));
    }
    for (uint32_t i = 0; i < 5; i++) {
        /* Halfway, absent relations take the filter to its next size. */
        for (uint32_t absent = 50; i == 3 && absent < 90; absent++)
            naive_set_add(set,
                          (naive_drop){NAIVE_RELATION, page_of(1, absent)});
        naive_set_add(set, (naive_drop){scopes[i], page_of(100 + i % 2, i)});
        for (size_t c = 0; c < 5; c++) {
            ic_buffer_cursor cursor = {.next = c, .end = COUNT};

            assert_true(naive_scan(set, NULL, &pool, &cursor, capacities[c]) >
                        COUNT / 20);
        }
    }
    naive_set_destroy(set);
    naive_pool_destroy(&pool);
}

/* Five forks, so that two share a lowest block. */
static void each_cutoff_keeps_its_own_tail(void **state)
{
    enum {
        FORKS = 5,
        BLOCKS = 40,
        COUNT = 2 * FORKS * BLOCKS
    };
    naive_pool pool = naive_pool_create(COUNT, 20, 0);

    (void)state;
    for (uint32_t id = 0; id < COUNT; id++)
        naive_pool_put(
            &pool, id,
            (ic_buffer_tag){{1663, id % 2, 7}, id / 2 % FORKS, id / 2 / FORKS});
    for (uint32_t cutoffs = 1; cutoffs <= FORKS; cutoffs++) {
        naive_set *set = naive_set_create(FORKS, 0);
        ic_buffer_cursor cursor = {.end = COUNT};
        ic_buffer_tag from = {{1663, 1, 7}, 0, 0};

        for (; from.fork < cutoffs; from.fork++) {
            from.block = BLOCKS - 1 - from.fork;
            naive_set_add(set, (naive_drop){NAIVE_CUTOFF, from});
        }
        assert_int_equal(naive_scan(set, NULL, &pool, &cursor, 100),
                         cutoffs * (cutoffs + 1) / 2);
        naive_set_add(set, (naive_drop){NAIVE_RELATION, from});
        cursor.next = 0;
        assert_int_equal(naive_scan(set, NULL, &pool, &cursor, 100), COUNT / 2);
        naive_set_destroy(set);
    }
    naive_pool_destroy(&pool);
}

static void fields_may_be_parallel_arrays(void **state)
{
    enum {
        COUNT = 300
    };
    static uint32_t columns[5][COUNT];
    const ic_buffer_pool pool = {
        .base = columns,
        .count = COUNT,
        .stride = sizeof(uint32_t),
        .database_offset = sizeof columns[0],
        .number_offset = 2 * sizeof columns[0],
        .fork_offset = 3 * sizeof columns[0],
        .block_offset = 4 * sizeof columns[0],
    };
    naive_set *set = naive_set_create(1, 0);
    ic_buffer_cursor cursor = {.end = COUNT};
    uint32_t ids[4];
    size_t found;

    (void)state;
    for (uint32_t id = 0; id < COUNT; id++) {
        columns[2][id] = id % 100;
        columns[4][id] = id;
    }
    assert_ok(
        ic_dropset_add_cutoff(set->real, &(ic_relation){0, 0, 99}, 0, 100));
    assert_ok(ic_dropset_scan(set->real, &pool, &cursor, ids, 4, &found));
    assert_int_equal(found, 2);
    assert_int_equal(ids[0], 199);
    assert_int_equal(ids[1], 299);
    naive_set_destroy(set);
}

static void an_empty_set_reads_nothing(void **state)
{
    naive_pool pool = naive_pool_create(500, 64, 0);
    naive_set *set = naive_set_create(1, 0);
    ic_buffer_cursor cursor = {.end = 500};

    (void)state;
    assert_int_equal(naive_scan(set, NULL, &pool, &cursor, 1), 0);
    assert_int_equal(cursor.visited, 0);
    naive_set_destroy(set);
    naive_pool_destroy(&pool);
}

/* The status of a scan that must fail and leave its arguments alone. */
static ic_status refusal(ic_buffer_pool pool, size_t next, size_t end,
                         size_t capacity)
{
    naive_set *set = naive_set_create(1, 0);
    ic_buffer_cursor cursor = {.next = next, .end = end};
    uint32_t id = 12345;
    size_t found = 1;
    ic_status status;

    assert_ok(ic_dropset_add_database(set->real, 0));
    status = ic_dropset_scan(set->real, &pool, &cursor, &id, capacity, &found);
    assert_int_equal(found, 0);
    assert_int_equal(id, 12345);
    assert_int_equal(cursor.next, next);
    naive_set_destroy(set);
    return status;
}

static void senseless_arguments_are_refused(void **state)
{
    naive_pool pool = naive_pool_create(10, 64, 0);
    ic_buffer_pool bad = pool.layout;

    (void)state;
    assert_int_equal(refusal(pool.layout, 0, 10, 0), IC_INVALID);
    assert_int_equal(refusal(pool.layout, 0, 11, 1), IC_INVALID);
    assert_int_equal(refusal(pool.layout, 6, 5, 1), IC_INVALID);
    bad.stride = 3;
    assert_int_equal(refusal(bad, 0, 10, 1), IC_INVALID);
    bad = pool.layout;
    bad.base = NULL;
    assert_int_equal(refusal(bad, 0, 10, 1), IC_INVALID);
#if SIZE_MAX > UINT32_MAX
    bad = pool.layout;
    bad.count = IC_DROPSET_MAX_BUFFERS + 1;
    assert_int_equal(refusal(bad, 0, 10, 1), IC_TOO_LARGE);
#endif
    naive_pool_destroy(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_page_is_found_at_every_place),
        cmocka_unit_test(a_long_scan_resumes_at_any_capacity),
        cmocka_unit_test(each_cutoff_keeps_its_own_tail),
        cmocka_unit_test(fields_may_be_parallel_arrays),
        cmocka_unit_test(an_empty_set_reads_nothing),
        cmocka_unit_test(senseless_arguments_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

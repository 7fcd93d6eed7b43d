/* Answering dropsets, on every path that this processor has. */
#include "support/testing.h"

#include "residency/indexed_pool.h"
#include "residency/residency_internal.h"
#include "support/random.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* A query for each supported path, the portable one first. Returns how many. */
static size_t prepare_all(ic_residency view, const ic_dropset *set,
                          ic_residency_query queries[4])
{
    size_t count = 0;

    for (ic_residency_path path = IC_RESIDENCY_PORTABLE;
         path <= IC_RESIDENCY_NEON; path++) {
        if (ic_residency_set_path(&view, path) != IC_OK)
            continue;
        memset(&queries[count], 0xff, sizeof queries[count]);
        ic_residency_prepare(&view, set, &queries[count++]);
    }
    assert_true(count > 0);
    return count;
}

/* Every path must find the ids of `expected` that are in the range. */
static void compare_paths(const ic_residency_query *queries, size_t paths,
                          const ic_buffer_pool *pool, ic_buffer_cursor range,
                          const uint32_t *expected, size_t count)
{
    for (size_t path = 0; path < paths; path++) {
        ic_buffer_cursor cursor = range;
        uint32_t ids[256];
        size_t found;

        assert_ok(
            ic_residency_scan(&queries[path], pool, &cursor, ids, 256, &found));
        assert_int_equal(found, count);
        assert_int_equal(cursor.visited, count);
        assert_int_equal(cursor.next, range.end);
        assert_int_equal(memcmp(ids, expected, count * sizeof *ids), 0);
    }
}

/* 32 starts give every alignment within a line, and 200 spans three groups. */
static void paths_agree_at_every_length_and_alignment(void **state)
{
    enum {
        STARTS = 32,
        COUNT = STARTS + 200
    };
    static const size_t key_counts[] = {1, 2, 3, 4, 9, 20};
    indexed_pool indexed = indexed_pool_create(COUNT, false);
    static ic_residency_query queries[4];
    uint64_t seed = 1;

    (void)state;
    for (size_t k = 0; k < LENGTH(key_counts); k++) {
        naive_set *set = set_of_first(key_counts[k]);
        size_t paths = prepare_all(indexed.view, set->real, queries);

        for (size_t id = 0; id < COUNT; id++)
            indexed_pool_load(&indexed, id,
                              page_of(random_below(&seed, 8 * key_counts[k])));
        for (size_t start = 0; start < STARTS; start++) {
            ic_buffer_cursor range = {.next = start};
            uint32_t expected[COUNT] = {0};
            size_t count = 0;

            for (range.end = start; range.end <= COUNT; range.end++) {
                compare_paths(queries, paths, &indexed.pool.layout, range,
                              expected, count);
                if (range.end < COUNT &&
                    naive_set_matches(set, &indexed.pool.tags[range.end]))
                    expected[count++] = (uint32_t)range.end;
            }
        }
        naive_set_destroy(set);
    }
    indexed_pool_destroy(&indexed);
}

static void a_lone_page_is_found_in_every_lane(void **state)
{
    enum {
        COUNT = 200
    };
    indexed_pool indexed = indexed_pool_create(COUNT, false);
    static ic_residency_query queries[4];

    (void)state;
    for (size_t keys = 1; keys <= 17; keys++) {
        naive_set *set = set_of_first(keys);
        size_t paths = prepare_all(indexed.view, set->real, queries);

        for (uint32_t id = 0; id < COUNT; id++) {
            indexed_pool_load(&indexed, id, page_of(id % keys));
            compare_paths(queries, paths, &indexed.pool.layout,
                          (ic_buffer_cursor){.end = COUNT}, &id, 1);
            assert_ok(ic_residency_report_empty(&indexed.view, id));
        }
        naive_set_destroy(set);
    }
    indexed_pool_destroy(&indexed);
}

/* Buffer n has fingerprint n. The counts straddle each change of method. */
static void of_all_fingerprints_only_the_keys_are_visited(void **state)
{
    enum {
        COUNT = 65536
    };
    static const size_t key_counts[] = {1,  2,  3,  4,  5,   8,   9,
                                        12, 13, 64, 65, 128, 129, 250};
    indexed_pool indexed = indexed_pool_create(COUNT, false);
    static ic_residency_query queries[4];

    (void)state;
    for (size_t id = 0; id < COUNT; id++)
        indexed.view.internal_cells[id] = (uint16_t)id;
    for (size_t k = 0; k < LENGTH(key_counts); k++) {
        naive_set *set = set_of_first(key_counts[k]);
        size_t paths = prepare_all(indexed.view, set->real, queries);
        uint32_t expected[256];
        size_t count = 0;

        for (size_t number = 0; number < key_counts[k]; number++) {
            ic_buffer_tag tag = page_of(number);

            indexed_pool_load(
                &indexed,
                ic_residency_fingerprint(INDEXED_POOL_SEED, &tag.relation),
                tag);
        }
        for (uint32_t id = 0; id < COUNT; id++)
            if (indexed.pool.tags[id].fork == 0)
                expected[count++] = id;
        compare_paths(queries, paths, &indexed.pool.layout,
                      (ic_buffer_cursor){.end = COUNT}, expected, count);
        naive_set_destroy(set);
    }
    indexed_pool_destroy(&indexed);
}

static void candidates_that_do_not_match_are_left_out(void **state)
{
    enum {
        COUNT = 1000
    };
    static const size_t capacities[] = {1, 2, 63, 64, 65, 128, 129, 300, COUNT};
    indexed_pool indexed = indexed_pool_create(COUNT, false);
    naive_set *set = naive_set_create(2, 0);
    ic_buffer_tag ours = page_of(1);
    ic_buffer_tag twin = twin_of(ours);
    ic_residency_query query;

    (void)state;
    for (ours.block = 0; ours.block < COUNT; ours.block++)
        indexed_pool_load(&indexed, ours.block,
                          ours.block % 2 == 0 ? ours : twin);
    ours.block = 400;
    naive_set_add(set, (naive_drop){NAIVE_CUTOFF, ours});
    ours.fork = 1;
    naive_set_add(set, (naive_drop){NAIVE_CUTOFF, ours});
    ic_residency_prepare(&indexed.view, set->real, &query);
    assert_int_equal(query.internal_key_count, 1);

    for (size_t c = 0; c < LENGTH(capacities); c++) {
        ic_buffer_cursor cursor = {.end = COUNT};

        assert_int_equal(
            naive_scan(set, &query, &indexed.pool, &cursor, capacities[c]),
            300);
        /* Candidates for which there is no room are examined again. */
        assert_in_range(cursor.visited, COUNT, 2 * COUNT);
    }
    naive_set_destroy(set);
    indexed_pool_destroy(&indexed);
}

/* Of 1,000 with one matching page, when `relations` are dropped. */
static size_t descriptors_visited(size_t relations, bool with_database)
{
    const size_t buffers = 1000;
    indexed_pool indexed = indexed_pool_create(buffers, false);
    naive_set *set = naive_set_create(relations + 1, 0);
    ic_buffer_cursor cursor = {.end = buffers};
    ic_residency_query query;
    uint32_t ids[2];
    size_t found;

    for (uint32_t number = 0; number < relations; number++)
        assert_ok(ic_dropset_add_relation(set->real,
                                          &(ic_relation){1663, 5, number}));
    if (with_database)
        assert_ok(ic_dropset_add_database(set->real, 6));
    indexed_pool_load(&indexed, 7,
                      with_database ? (ic_buffer_tag){{1, 6, 1}, 0, 0}
                                    : page_of(relations - 1));
    ic_residency_prepare(&indexed.view, set->real, &query);
    assert_ok(ic_residency_scan(&query, &indexed.pool.layout, &cursor, ids, 2,
                                &found));
    assert_int_equal(found, 1);
    assert_int_equal(ids[0], 7);
    naive_set_destroy(set);
    indexed_pool_destroy(&indexed);
    return cursor.visited;
}

static void the_method_follows_the_size_of_the_batch(void **state)
{
    (void)state;
    assert_int_equal(descriptors_visited(4096, false), 1);
    assert_int_equal(descriptors_visited(4097, false), 1000);
    assert_int_equal(descriptors_visited(3, true), 1000);
}

static ic_status scan_status(const ic_residency_query *query,
                             const ic_buffer_pool *pool, size_t end)
{
    ic_buffer_cursor cursor = {.end = end};
    size_t found = 1;
    uint32_t id;
    ic_status status = ic_residency_scan(query, pool, &cursor, &id, 1, &found);

    assert_int_equal(found, 0);
    assert_int_equal(cursor.next, status == IC_OK ? end : 0);
    return status;
}

static void a_query_is_refused_once_its_set_has_changed(void **state)
{
    indexed_pool indexed = indexed_pool_create(10, false);
    const ic_buffer_pool *pool = &indexed.pool.layout;
    naive_set *set = naive_set_create(2, 0);
    ic_residency_query query;

    (void)state;
    ic_residency_prepare(&indexed.view, set->real, &query);
    assert_ok(scan_status(&query, pool, 10));
    assert_ok(ic_dropset_add_relation(set->real, &(ic_relation){0, 0, 0}));
    assert_int_equal(scan_status(&query, pool, 10), IC_STALE);

    /* Refilled to the same count, and with the same key as another kind. */
    ic_residency_prepare(&indexed.view, set->real, &query);
    ic_dropset_clear(set->real);
    assert_int_equal(scan_status(&query, pool, 10), IC_STALE);
    assert_ok(ic_dropset_add_database(set->real, 0));
    assert_int_equal(scan_status(&query, pool, 10), IC_STALE);
    ic_dropset_clear(set->real);
    assert_ok(ic_dropset_add_relation(set->real, &(ic_relation){0, 0, 1}));
    assert_int_equal(scan_status(&query, pool, 10), IC_STALE);
    naive_set_destroy(set);
    indexed_pool_destroy(&indexed);
}

/* Small keys are the likeliest to cancel out in the digest of a set. */
static void a_query_is_refused_whatever_its_set_has_gained(void **state)
{
    indexed_pool indexed = indexed_pool_create(10, false);
    naive_set *set = naive_set_create(2, 0);
    ic_residency_query query;

    (void)state;
    for (uint32_t first = 0; first < 8; first++) {
        for (uint32_t second = first + 1; second < 8; second++) {
            ic_dropset_clear(set->real);
            assert_ok(ic_dropset_add_relation(set->real,
                                              &(ic_relation){0, 0, first}));
            ic_residency_prepare(&indexed.view, set->real, &query);
            assert_ok(ic_dropset_add_relation(set->real,
                                              &(ic_relation){0, 0, second}));
            assert_int_equal(scan_status(&query, &indexed.pool.layout, 10),
                             IC_STALE);
        }
    }
    naive_set_destroy(set);
    indexed_pool_destroy(&indexed);
}

static void a_pool_or_range_of_another_size_is_refused(void **state)
{
    indexed_pool indexed = indexed_pool_create(10, false);
    ic_buffer_pool other = indexed.pool.layout;
    naive_set *set = set_of_first(1);
    ic_residency_query query;

    (void)state;
    ic_residency_prepare(&indexed.view, set->real, &query);
    assert_int_equal(scan_status(&query, &other, 11), IC_INVALID);
    other.count = 11;
    assert_int_equal(scan_status(&query, &other, 11), IC_INVALID);
    other.count = 9;
    assert_int_equal(scan_status(&query, &other, 9), IC_INVALID);
    naive_set_destroy(set);
    indexed_pool_destroy(&indexed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_agree_at_every_length_and_alignment),
        cmocka_unit_test(a_lone_page_is_found_in_every_lane),
        cmocka_unit_test(of_all_fingerprints_only_the_keys_are_visited),
        cmocka_unit_test(candidates_that_do_not_match_are_left_out),
        cmocka_unit_test(the_method_follows_the_size_of_the_batch),
        cmocka_unit_test(a_query_is_refused_once_its_set_has_changed),
        cmocka_unit_test(a_query_is_refused_whatever_its_set_has_gained),
        cmocka_unit_test(a_pool_or_range_of_another_size_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

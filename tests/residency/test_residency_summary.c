/* The summary and its tidier, one call at a time. */
#include "support/testing.h"

#include "residency/indexed_pool.h"
#include "residency/residency_internal.h"
#include "support/random.h"
#include "support/require.h"

#define REGION IC_RESIDENCY_REGION
#define STRIP IC_RESIDENCY_STRIP

/* Ends within a strip, a region and a word of cells. */
#define BUFFERS (2 * STRIP + 3 * REGION + 7)

static int create(void **state)
{
    static indexed_pool indexed;

    indexed = indexed_pool_create(BUFFERS, true);
    *state = &indexed;
    return 0;
}

static int destroy(void **state)
{
    indexed_pool_destroy(*state);
    return 0;
}

static ic_atomic64 *versions_of(const indexed_pool *indexed)
{
    return ((ic_residency_summary *)indexed->view.internal_summary)->rows;
}

static bool shows(const indexed_pool *indexed, size_t id, size_t number)
{
    ic_buffer_tag tag = page_of(number);

    return ic_internal_residency_shows(&indexed->view, id, &tag.relation);
}

/* The pages found of the first relations, which must be all that there are. */
static size_t scan(const indexed_pool *indexed, size_t relations,
                   ic_buffer_cursor cursor, size_t capacity)
{
    naive_set *set = set_of_first(relations);
    ic_residency_query query;
    size_t found;

    ic_residency_prepare(&indexed->view, set->real, &query);
    found = naive_scan(set, &query, &indexed->pool, &cursor, capacity);
    naive_set_destroy(set);
    return found;
}

static void size_is_within_five_bytes_a_buffer(void **state)
{
    ic_residency_options options = {.summary = true};

    (void)state;
    assert_int_equal(ic_residency_size(&options), 0);
    for (size_t n = 1 << 14; n < 1 << 28; n *= 2) {
        options.buffers = n < 65536 ? n : n + 1;
        assert_in_range(ic_residency_size(&options), 4 * n, 5 * n);
    }
    options.buffers = IC_RESIDENCY_MAX_BUFFERS;
    assert_int_equal(ic_residency_size(&options) != 0, SIZE_MAX > UINT32_MAX);
}

static void attach_finds_the_summary_and_needs_all_of_it(void **state)
{
    indexed_pool *indexed = *state;
    ic_residency_options options = {.buffers = BUFFERS, .summary = true};
    size_t size = ic_residency_size(&options);
    ic_residency view;

    assert_int_equal(ic_residency_attach(indexed->storage, size - 1, &view),
                     IC_INVALID);
    assert_int_equal(
        ic_residency_init(indexed->storage, size - 1, &options, &view),
        IC_INVALID);
    assert_ok(ic_residency_attach(indexed->storage, size, &view));
    assert_int_equal(ic_residency_get_stats(&view).bytes, size);
    assert_sound(ic_residency_check(&view));
    ic_store64(&((ic_residency_summary *)view.internal_summary)->hand, BUFFERS);
    assert_fault(ic_residency_check(&view), "outside the pool");
}

static void relations_that_share_a_fingerprint_are_told_apart(void **state)
{
    indexed_pool *indexed = *state;
    ic_buffer_tag ours = page_of(0);
    ic_buffer_tag twin = twin_of(ours);

    indexed_pool_load(indexed, 0, ours);
    indexed_pool_load(indexed, REGION, twin);
    for (int turn = 0; turn < 2; turn++) {
        assert_true(shows(indexed, 0, 0));
        assert_false(shows(indexed, REGION, 0));
        ic_residency_tidy(&indexed->view, SIZE_MAX);
    }
}

static void pages_at_every_edge_are_found_from_every_edge(void **state)
{
    static const size_t edges[] = {0,
                                   REGION - 1,
                                   REGION,
                                   5 * REGION + 9,
                                   STRIP - REGION - 1,
                                   STRIP - 1,
                                   STRIP,
                                   STRIP + 2 * REGION,
                                   2 * STRIP + REGION,
                                   BUFFERS - 1};
    const size_t count = sizeof edges / sizeof edges[0];
    indexed_pool *indexed = *state;

    for (size_t i = 0; i < count; i++)
        indexed_pool_load(indexed, edges[i], page_of(i % 2));
    for (size_t i = 0; i < count; i++) {
        ic_buffer_cursor before = {.end = edges[i]};
        ic_buffer_cursor after = {.next = edges[i], .end = BUFFERS};
        ic_buffer_cursor near = {.next = edges[i] / 2, .end = edges[i] / 2 + 1};

        assert_int_equal(scan(indexed, 2, before, 1 + i % 3), i);
        assert_int_equal(scan(indexed, 2, after, 64), count - i);
        assert_in_range(scan(indexed, 2, near, 1), 0, 1);
        ic_residency_tidy(&indexed->view, BUFFERS / 3);
    }
}

/* The counts straddle the most that the summary answers for. */
static void every_key_is_looked_up(void **state)
{
    indexed_pool *indexed = *state;

    for (size_t number = 0; number < 130; number++)
        indexed_pool_load(indexed, number * REGION + number, page_of(number));
    for (size_t keys = 127; keys <= 130; keys++) {
        naive_set *set = set_of_first(keys);
        ic_buffer_cursor cursor = {.end = BUFFERS};
        ic_residency_query query;
        uint32_t ids[256];
        size_t found;

        ic_residency_prepare(&indexed->view, set->real, &query);
        assert_ok(ic_residency_scan(&query, &indexed->pool.layout, &cursor, ids,
                                    256, &found));
        assert_int_equal(found, keys);
        naive_set_destroy(set);
    }
}

/* As a reporter leaves things if it dies just after storing the cell. */
static void half_a_report_is_exposed_and_repaired(void **state)
{
    indexed_pool *indexed = *state;
    ic_buffer_tag tag = page_of(0);

    indexed->view.internal_cells[STRIP] =
        ic_residency_fingerprint(INDEXED_POOL_SEED, &tag.relation);
    assert_false(ic_residency_may_hold(&indexed->view, STRIP, &tag.relation));
    indexed_pool_load(indexed, STRIP, tag);
    assert_true(ic_residency_may_hold(&indexed->view, STRIP, &tag.relation));
}

static void the_tidier_moves_on_by_the_buffers_replaced(void **state)
{
    indexed_pool *indexed = *state;

    for (int turn = 0; turn < 2; turn++) {
        for (size_t id = 0; id < BUFFERS; id += STRIP) {
            indexed_pool_load(indexed, id, page_of(0));
            indexed_pool_load(indexed, id, page_of(1));
        }
        ic_residency_tidy(&indexed->view, STRIP - 1);
        ic_residency_tidy(&indexed->view, 0);
        assert_true(shows(indexed, 0, 0));
        ic_residency_tidy(&indexed->view, 2);
        assert_false(shows(indexed, 0, 0));
        assert_true(shows(indexed, STRIP, 0));
        ic_residency_tidy(&indexed->view, BUFFERS - STRIP - 1);
        for (size_t id = 0; id < BUFFERS; id += STRIP)
            assert_true(!shows(indexed, id, 0) && shows(indexed, id, 1));
    }
}

static void a_whole_pass_leaves_what_fresh_reports_would(void **state)
{
    indexed_pool *indexed = *state;
    indexed_pool fresh = indexed_pool_create(BUFFERS, true);
    size_t strips = ic_residency_strips(BUFFERS);
    uint64_t seed = 1;

    for (size_t id = 0; id < BUFFERS; id++) {
        indexed_pool_load(indexed, id, page_of(random_below(&seed, 100000)));
        if (id % 1000 == 0) {
            assert_ok(ic_residency_report_empty(&indexed->view, id));
        } else {
            indexed_pool_load(indexed, id, page_of(id / 700));
            indexed_pool_load(&fresh, id, page_of(id / 700));
        }
    }
    ic_residency_tidy(&indexed->view, 100);
    ic_residency_tidy(&indexed->view, SIZE_MAX);
    assert_memory_equal(versions_of(indexed) + strips,
                        versions_of(&fresh) + strips,
                        IC_RESIDENCY_SLICES * strips * sizeof(ic_atomic64));
    indexed_pool_destroy(&fresh);
}

static void a_strip_left_half_tidied_is_searched_until_redone(void **state)
{
    indexed_pool *indexed = *state;
    ic_atomic64 *version = versions_of(indexed) + 2;
    ic_buffer_cursor all = {.end = BUFFERS};

    indexed_pool_load(indexed, BUFFERS - 1, page_of(0));
    ic_store64(version, 1);
    for (size_t row = 1; row <= IC_RESIDENCY_SLICES; row++)
        ic_store64(version + row * ic_residency_strips(BUFFERS), 0);
    assert_int_equal(scan(indexed, 1, all, 8), 1);
    assert_true(shows(indexed, 2 * STRIP, 0));
    assert_false(shows(indexed, STRIP, 0));

    ic_residency_tidy(&indexed->view, SIZE_MAX);
    assert_int_equal(scan(indexed, 1, all, 8), 1);
    assert_false(shows(indexed, 2 * STRIP, 0));
}

static void tidy_a_view(void *view)
{
    ic_residency_tidy(view, 1);
}

static void tidying_needs_a_view_but_no_summary(void **state)
{
    indexed_pool plain = indexed_pool_create(1, false);
    ic_residency unattached = {0};

    (void)state;
    assert_false(breaks_precondition(tidy_a_view, &plain.view));
    assert_true(breaks_precondition(tidy_a_view, &unattached));
    indexed_pool_destroy(&plain);
}

#define ON_A_POOL(test) cmocka_unit_test_setup_teardown(test, create, destroy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(size_is_within_five_bytes_a_buffer),
        cmocka_unit_test(tidying_needs_a_view_but_no_summary),
        ON_A_POOL(attach_finds_the_summary_and_needs_all_of_it),
        ON_A_POOL(relations_that_share_a_fingerprint_are_told_apart),
        ON_A_POOL(pages_at_every_edge_are_found_from_every_edge),
        ON_A_POOL(every_key_is_looked_up),
        ON_A_POOL(half_a_report_is_exposed_and_repaired),
        ON_A_POOL(the_tidier_moves_on_by_the_buffers_replaced),
        ON_A_POOL(a_whole_pass_leaves_what_fresh_reports_would),
        ON_A_POOL(a_strip_left_half_tidied_is_searched_until_redone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

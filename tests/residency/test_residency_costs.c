/* Each cost that residency.h states, in its least favourable use. */
#include "support/testing.h"

#include "residency/indexed_pool.h"
#include "residency/residency_internal.h"
#include "support/steps/steps.h"

#define STRIP IC_RESIDENCY_STRIP

static bool with_summary;

/* Relation 0 has one page in every `gap`, among others of 13 pages. */
static indexed_pool full_pool(size_t buffers, size_t gap)
{
    indexed_pool indexed = indexed_pool_create(buffers, with_summary);

    for (size_t id = 0; id < buffers; id++)
        indexed_pool_load(&indexed, id,
                          page_of(id % gap == 0 ? 0 : 1 + id / 13));
    steps_restart();
    return indexed;
}

static uint64_t finish(indexed_pool *indexed)
{
    uint64_t steps = steps_taken();

    indexed_pool_destroy(indexed);
    return steps;
}

/* Find relation 0, one id at a time, in ranges of `length` buffers. */
static size_t find(const indexed_pool *indexed, size_t length)
{
    naive_set *set = set_of_first(1);
    ic_buffer_cursor cursor = {0};
    ic_residency_query query;
    size_t total = 0;

    ic_residency_prepare(&indexed->view, set->real, &query);
    while (cursor.next < indexed->pool.layout.count) {
        uint32_t id;
        size_t found;

        if (cursor.next == cursor.end)
            cursor.end += length;
        assert_ok(ic_residency_scan(&query, &indexed->pool.layout, &cursor, &id,
                                    1, &found));
        total += found;
    }
    naive_set_destroy(set);
    return total;
}

static uint64_t scan(size_t buffers, size_t gap, size_t length)
{
    indexed_pool indexed = full_pool(buffers, gap);

    assert_int_equal(find(&indexed, length), buffers / gap);
    return finish(&indexed);
}

static uint64_t resuming_at_every_buffer(size_t buffers)
{
    return scan(buffers, 1, buffers);
}

static uint64_t resuming_in_every_strip(size_t buffers)
{
    return scan(buffers, STRIP, buffers);
}

static uint64_t scanning_in_short_ranges(size_t buffers)
{
    return scan(buffers, buffers, 16);
}

static uint64_t making(size_t buffers)
{
    indexed_pool indexed = indexed_pool_create(buffers, with_summary);

    return finish(&indexed);
}

static uint64_t everything_else(size_t buffers)
{
    indexed_pool indexed = full_pool(buffers, buffers);
    ic_relation relation = page_of(0).relation;
    ic_residency view;

    assert_ok(ic_residency_attach(
        indexed.storage, ic_residency_get_stats(&indexed.view).bytes, &view));
    assert_ok(ic_residency_set_path(&view, IC_RESIDENCY_PORTABLE));
    assert_ok(ic_residency_report(&view, buffers - 1, &relation));
    assert_true(ic_residency_may_hold(&view, buffers - 1, &relation));
    assert_ok(ic_residency_report_empty(&view, buffers - 1));
    assert_sound(ic_residency_check(&view));
    return finish(&indexed);
}

/* All the entries have one fingerprint, or each its own. */
static uint64_t preparing(size_t entries)
{
    indexed_pool indexed = indexed_pool_create(1, with_summary);
    naive_set *forks = naive_set_create(entries, 0);
    naive_set *relations = set_of_first(entries);
    ic_relation relation = page_of(0).relation;
    ic_residency_query query;

    for (uint32_t fork = 0; fork < entries; fork++)
        assert_ok(ic_dropset_add_cutoff(forks->real, &relation, fork, 0));
    steps_restart();
    ic_residency_prepare(&indexed.view, forks->real, &query);
    assert_int_equal(query.internal_key_count, 1);
    ic_residency_prepare(&indexed.view, relations->real, &query);
    naive_set_destroy(forks);
    naive_set_destroy(relations);
    return finish(&indexed);
}

static void costs_hold_with_and_without_a_summary(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        with_summary = i == 1;
        assert_linear_steps(making, STRIP);
        assert_linear_steps(preparing, 40);
        assert_linear_steps(resuming_at_every_buffer, 4096);
        assert_linear_steps(resuming_in_every_strip, 2 * STRIP);
        assert_linear_steps(scanning_in_short_ranges, STRIP);
        assert_constant_steps(everything_else, STRIP);
    }
}

static uint64_t tidying_one_buffer_at_a_time(size_t buffers)
{
    indexed_pool indexed = full_pool(buffers, buffers);

    for (size_t i = 0; i < STRIP; i++)
        ic_residency_tidy(&indexed.view, 1);
    return finish(&indexed);
}

static uint64_t tidying_everything(size_t buffers)
{
    indexed_pool indexed = full_pool(buffers, buffers);

    ic_residency_tidy(&indexed.view, SIZE_MAX);
    return finish(&indexed);
}

static void tidying_follows_the_buffers_replaced(void **state)
{
    (void)state;
    with_summary = true;
    assert_constant_steps(tidying_one_buffer_at_a_time, STRIP);
    assert_linear_steps(tidying_everything, STRIP);
}

static uint64_t steps_to_find(const indexed_pool *indexed)
{
    steps_restart();
    assert_int_equal(find(indexed, indexed->pool.layout.count), 1);
    return steps_taken();
}

/* Counted on the portable path, whose steps follow the cells that it reads. */
static void the_summary_spares_most_of_a_search_if_it_is_tidied(void **state)
{
    const size_t buffers = 10 * STRIP;
    indexed_pool indexed;
    uint64_t fresh;

    (void)state;
    with_summary = true;
    indexed = full_pool(buffers, buffers);
    assert_ok(ic_residency_set_path(&indexed.view, IC_RESIDENCY_PORTABLE));
    fresh = steps_to_find(&indexed);
    for (size_t id = 1; id < buffers; id += IC_RESIDENCY_REGION) {
        indexed_pool_load(&indexed, id, page_of(0));
        indexed_pool_load(&indexed, id, page_of(1));
    }
    assert_true(steps_to_find(&indexed) > 100 * fresh);
    ic_residency_tidy(&indexed.view, buffers);
    assert_true(steps_to_find(&indexed) < 2 * fresh);
    indexed_pool_destroy(&indexed);
}

/* Every page of one relation is a candidate, and lies before the cutoff. */
static uint64_t rejecting_all(size_t room)
{
    static uint32_t ids[1024];
    indexed_pool indexed = full_pool(STRIP, 1);
    naive_set *set = naive_set_create(1, 0);
    ic_relation relation = page_of(0).relation;
    ic_buffer_cursor cursor = {.end = STRIP};
    ic_residency_query query;
    size_t found;

    assert_ok(ic_dropset_add_cutoff(set->real, &relation, 0, UINT32_MAX));
    ic_residency_prepare(&indexed.view, set->real, &query);
    steps_restart();
    assert_ok(ic_residency_scan(&query, &indexed.pool.layout, &cursor, ids,
                                room, &found));
    assert_int_equal(cursor.visited, STRIP);
    naive_set_destroy(set);
    return finish(&indexed);
}

static void little_room_for_ids_does_not_slow_a_scan(void **state)
{
    (void)state;
    with_summary = true;
    assert_in_range(rejecting_all(1), 1, rejecting_all(1024) * 11 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costs_hold_with_and_without_a_summary),
        cmocka_unit_test(tidying_follows_the_buffers_replaced),
        cmocka_unit_test(the_summary_spares_most_of_a_search_if_it_is_tidied),
        cmocka_unit_test(little_room_for_ids_does_not_slow_a_scan),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

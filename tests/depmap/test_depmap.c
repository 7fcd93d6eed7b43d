/* test_depmap.c - the model, and what it is too small to show. */
#include "support/testing.h"

#include "depmap_model.h"
#include "invalcore/depmap.h"
#include "support/faulty_allocator.h"

static ic_depmap *create(ic_depmap_options options)
{
    ic_depmap *map = NULL;

    assert_ok(ic_depmap_create(&options, &map));
    return map;
}

static void agrees_with_the_model(void **state)
{
    (void)state;
    run_seeded(depmap_model_run, 40, 4000);
}

static void bad_requests_change_nothing(void **state)
{
    faulty_allocator faulty = {0};
    ic_depmap_options options = {.allocator = faulty_interface(&faulty)};
    const size_t too_many = IC_DEPMAP_MAX_COUNT + 1;
    uint64_t value = 7;
    ic_depmap *map = NULL;

    (void)state;
    options.allocator.allocate = NULL;
    assert_int_equal(ic_depmap_create(&options, &map), IC_INVALID);
    options = (ic_depmap_options){.history = IC_DEPMAP_MAX_HISTORY + 1};
    assert_int_equal(ic_depmap_create(&options, &map), IC_TOO_LARGE);
    ic_depmap_destroy(map);
    assert_ok(ic_depmap_create(NULL, &map));
    assert_ok(ic_depmap_add(map, 1, value));
    assert_int_equal(ic_depmap_reserve(map, too_many, 0, 0), IC_TOO_LARGE);
    assert_int_equal(ic_depmap_reserve(map, 0, too_many, 0), IC_TOO_LARGE);
    assert_int_equal(ic_depmap_reserve(map, 0, 0, too_many), IC_TOO_LARGE);
    assert_int_equal(ic_depmap_replace(map, 1, &value, SIZE_MAX), IC_TOO_LARGE);
    assert_int_equal(ic_depmap_list(map, 1, NULL, 0), 1);
    ic_depmap_destroy(map);
}

static void replace_from_null(void *map)
{
    assert_ok(ic_depmap_replace(map, 1, NULL, 1));
}

static void list_into_null(void *map)
{
    ic_depmap_list(map, 1, NULL, 1);
}

static void invalidate_from_null(void *map)
{
    ic_depmap_invalidate_batch(map, NULL, 1);
}

static void visit_from_null(void *map)
{
    ic_depmap_begin_visit(map, NULL, 1);
}

static void confirm_from_null(void *map)
{
    assert_ok(ic_depmap_confirm_fill(map, ic_depmap_begin_fill(map), NULL, 1));
}

static void null_values_break_a_precondition(void **state)
{
    ic_depmap *map = create((ic_depmap_options){0});

    (void)state;
    assert_ok(ic_depmap_replace(map, 1, NULL, 0));
    assert_true(breaks_precondition(replace_from_null, map));
    assert_true(breaks_precondition(list_into_null, map));
    assert_true(breaks_precondition(invalidate_from_null, map));
    assert_true(breaks_precondition(visit_from_null, map));
    assert_true(breaks_precondition(confirm_from_null, map));
    ic_depmap_destroy(map);
}

/* Leaves in `replaced` how many values owner 0 was last given. */
static void grow_and_shrink(faulty_allocator *faulty, ic_depmap **map,
                            size_t *replaced)
{
    ic_depmap_options options = {.allocator = faulty_interface(faulty)};
    uint64_t values[40];

    if (ic_depmap_create(&options, map) != IC_OK)
        return;
    for (size_t i = 0; i < 40; i++)
        values[i] = i;
    for (size_t count = 1; count <= 40; count++) {
        if (ic_depmap_replace(*map, 0, values, count) != IC_OK)
            return;
        *replaced = count;
        if (ic_depmap_add(*map, 1, count) != IC_OK ||
            ic_depmap_add(*map, 1 + count, 0) != IC_OK)
            return;
    }
    ic_depmap_shrink(*map);
}

static void survive_one_failure(faulty_allocator *faulty)
{
    static ic_depmap *map;
    static size_t replaced;

    map = NULL;
    replaced = 0;
    if (setjmp(faulty->landing) == 0)
        grow_and_shrink(faulty, &map, &replaced);
    if (map != NULL) {
        assert_sound(ic_depmap_check(map));
        assert_int_equal(ic_depmap_list(map, 0, NULL, 0), replaced);
    }
    ic_depmap_destroy(map);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    faulty_sweep(survive_one_failure);
}

static void reserved_room_suffices_and_is_given_back(void **state)
{
    faulty_allocator faulty = {0};
    ic_depmap *map =
        create((ic_depmap_options){.allocator = faulty_interface(&faulty)});
    size_t empty = faulty.live_bytes;

    (void)state;
    assert_ok(ic_depmap_reserve(map, 101, 600, 600));
    faulty.forbidden = true;
    for (int round = 0; round < 2; round++) {
        for (uint64_t value = 0; value < 600; value++)
            assert_ok(ic_depmap_add(map, value < 100 ? value + 1 : 0, value));
        ic_depmap_clear(map);
    }
    faulty.forbidden = false;
    assert_ok(ic_depmap_shrink(map));
    assert_int_equal(faulty.live_bytes, empty);
    assert_int_equal(ic_depmap_invalidate(map, 1), 0);
    ic_depmap_destroy(map);
}

static void an_edge_takes_at_most_40_bytes(void **state)
{
    ic_depmap *map = create((ic_depmap_options){0});

    (void)state;
    for (uint64_t owner = 0; owner < 20000; owner++) {
        ic_depmap_stats stats;

        for (uint64_t i = 0; i < 6; i++)
            assert_ok(ic_depmap_add(map, owner, owner / 20 * 6 + i));
        stats = ic_depmap_get_stats(map);
        if (owner >= 2000)
            assert_in_range(stats.bytes, 20 * stats.edges, 40 * stats.edges);
    }
    assert_ok(ic_depmap_reserve(map, 100000, 30000, 600000));
    assert_in_range(ic_depmap_get_stats(map).bytes, 20 * 600000, 40 * 600000);
    ic_depmap_destroy(map);
}

static void memory_follows_edges_and_not_mentions(void **state)
{
    static uint64_t values[100000];
    faulty_allocator faulty = {0};
    ic_depmap *map =
        create((ic_depmap_options){.allocator = faulty_interface(&faulty)});
    size_t empty = faulty.live_bytes;

    (void)state;
    for (size_t i = 0; i < 100000; i++)
        values[i] = i % 100;
    assert_ok(ic_depmap_replace(map, 1, values, 100000));
    assert_in_range(faulty.peak_bytes - empty, 1, 100 * 150);
    assert_ok(ic_depmap_shrink(map));
    faulty.forbidden = true;
    assert_ok(ic_depmap_replace(map, 1, values, 100000));
    assert_ok(ic_depmap_add(map, 1, 0));
    assert_ok(ic_depmap_add(map, 1, 99));
    assert_int_equal(ic_depmap_list(map, 1, NULL, 0), 100);
    ic_depmap_destroy(map);
}

static void an_owner_that_only_goes_stale_needs_no_room(void **state)
{
    faulty_allocator faulty = {0};
    ic_depmap *map = create((ic_depmap_options){
        .allocator = faulty_interface(&faulty), .cascade = true});

    (void)state;
    assert_ok(ic_depmap_add(map, 1, 7));
    assert_ok(ic_depmap_add(map, 2, 8));
    assert_int_equal(ic_depmap_invalidate(map, 7), 1);
    assert_ok(ic_depmap_shrink(map));
    faulty.forbidden = true;
    assert_ok(ic_depmap_replace(map, 2, (uint64_t[]){8, 1}, 2));
    assert_int_equal(ic_depmap_get_stats(map).stale, 2);
    ic_depmap_destroy(map);
}

static void any_edge_of_a_wide_owner_can_be_removed(void **state)
{
    (void)state;
    for (uint64_t victim = 0; victim < 40; victim++) {
        ic_depmap *map = create((ic_depmap_options){0});

        for (uint64_t i = 0; i < 3 * 40; i++)
            assert_ok(ic_depmap_add(map, i / 40, i % 40));
        assert_ok(ic_depmap_remove(map, 1, victim));
        assert_int_equal(ic_depmap_remove(map, 1, victim), IC_NOT_FOUND);
        assert_sound(ic_depmap_check(map));
        assert_int_equal(ic_depmap_invalidate(map, victim), 2);
        assert_int_equal(ic_depmap_list(map, 1, NULL, 0), 39);
        ic_depmap_destroy(map);
    }
}

static void the_stale_queue_keeps_its_order(void **state)
{
    ic_depmap *map = create((ic_depmap_options){.cascade = true});
    uint64_t owner = 0;

    (void)state;
    for (uint64_t i = 0; i < 5; i++)
        assert_ok(ic_depmap_add(map, (i + 1) % 5, i));
    assert_int_equal(ic_depmap_invalidate(map, 4), 5);
    assert_ok(ic_depmap_shrink(map));
    for (uint64_t i = 0; i < 5; i++) {
        assert_true(ic_depmap_take_stale(map, &owner));
        assert_int_equal(owner, i);
    }
    assert_false(ic_depmap_take_stale(map, &owner));
    ic_depmap_destroy(map);
}

static ic_status confirm(const ic_depmap *map, ic_depmap_ticket ticket,
                         uint64_t value)
{
    return ic_depmap_confirm_fill(map, ticket, &value, 1);
}

static void outlast_history(size_t asked, uint64_t length)
{
    ic_depmap *map = create((ic_depmap_options){.history = asked});
    ic_depmap_ticket ticket = ic_depmap_begin_fill(map);

    assert_int_equal(ic_depmap_confirm_fill(map, 0, NULL, 0), IC_STALE);
    for (uint64_t value = 0; value < length; value++)
        ic_depmap_invalidate(map, value);
    assert_ok(ic_depmap_shrink(map));
    for (uint64_t value = 0; value < 2 * length; value += 1 + length / 16)
        assert_int_equal(confirm(map, ticket, value),
                         value < length ? IC_STALE : IC_OK);
    for (uint64_t value = 1; value <= 3 * length; value++)
        ic_depmap_invalidate(map, length + value);
    assert_int_equal(confirm(map, ticket, 0), IC_STALE);
    ic_depmap_destroy(map);
}

static void fills_are_exact_for_the_whole_history(void **state)
{
    (void)state;
    outlast_history(0, 1024);
    outlast_history(1, 1);
    outlast_history(5000, 8192);
}

static void every_value_of_a_wide_fill_counts(void **state)
{
    static const size_t places[] = {0, 195, 196, 2243, 2244, 2499, 2500};
    static uint64_t values[2500];
    ic_depmap *map = create((ic_depmap_options){0});

    (void)state;
    for (size_t i = 0; i < 2500; i++)
        values[i] = i;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        ic_depmap_ticket ticket = ic_depmap_begin_fill(map);

        ic_depmap_invalidate(map, places[i]);
        assert_int_equal(ic_depmap_confirm_fill(map, ticket, values, 2500),
                         places[i] < 2500 ? IC_STALE : IC_OK);
    }
    ic_depmap_destroy(map);
}

/* The page is rebuilt while the caller still holds the old fragment. */
static void a_fill_cannot_rest_on_an_owner_in_the_queue(void **state)
{
    enum {
        TAG,
        PAGE,
        FRAGMENT
    };
    ic_depmap *map = create((ic_depmap_options){.cascade = true});
    ic_depmap_ticket ticket;
    uint64_t owner = 0;

    (void)state;
    assert_ok(ic_depmap_add(map, FRAGMENT, TAG));
    assert_ok(ic_depmap_add(map, PAGE, FRAGMENT));
    assert_ok(ic_depmap_add(map, PAGE, TAG));
    assert_int_equal(ic_depmap_invalidate(map, TAG), 2);
    assert_true(ic_depmap_take_stale(map, &owner));
    assert_int_equal(owner, PAGE);
    ticket = ic_depmap_begin_fill(map);
    assert_ok(confirm(map, ticket, TAG));
    assert_int_equal(confirm(map, ticket, FRAGMENT), IC_STALE);
    assert_true(ic_depmap_take_stale(map, &owner));
    assert_int_equal(confirm(map, ticket, FRAGMENT), IC_STALE);
    assert_ok(confirm(map, ic_depmap_begin_fill(map), FRAGMENT));
    ic_depmap_destroy(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_model),
        cmocka_unit_test(bad_requests_change_nothing),
        cmocka_unit_test(null_values_break_a_precondition),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(reserved_room_suffices_and_is_given_back),
        cmocka_unit_test(an_edge_takes_at_most_40_bytes),
        cmocka_unit_test(memory_follows_edges_and_not_mentions),
        cmocka_unit_test(an_owner_that_only_goes_stale_needs_no_room),
        cmocka_unit_test(any_edge_of_a_wide_owner_can_be_removed),
        cmocka_unit_test(the_stale_queue_keeps_its_order),
        cmocka_unit_test(fills_are_exact_for_the_whole_history),
        cmocka_unit_test(every_value_of_a_wide_fill_counts),
        cmocka_unit_test(a_fill_cannot_rest_on_an_owner_in_the_queue),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

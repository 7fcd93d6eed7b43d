/* test_depmap_costs.c - each cost in depmap.h, in its least favourable use. */
#include "support/testing.h"

#include <setjmp.h>
#include <stdlib.h>

#include "invalcore/depmap.h"
#include "support/steps/steps.h"

#define N 1000
/* A value that no other key here equals. */
#define SHARED UINT64_MAX

static ic_depmap *map;
static uint64_t *values;
static uint64_t owner;

/* Start on an empty map, with `values` holding 0 to n - 1. */
static void begin(size_t n, bool cascade)
{
    ic_depmap_options options = {.cascade = cascade};

    assert_ok(ic_depmap_create(&options, &map));
    values = calloc(n, sizeof *values);
    assert_non_null(values);
    for (size_t i = 0; i < n; i++)
        values[i] = i;
    steps_restart();
}

/* The same, and owner i depends on value i and on SHARED. */
static void begin_filled(size_t n)
{
    begin(n, false);
    for (uint64_t i = 0; i < n; i++)
        assert_ok(ic_depmap_replace(map, i, (uint64_t[]){i, SHARED}, 2));
    steps_restart();
}

static uint64_t end(size_t owners_left)
{
    uint64_t steps = steps_taken();

    assert_int_equal(ic_depmap_count(map), owners_left);
    assert_sound(ic_depmap_check(map));
    ic_depmap_destroy(map);
    free(values);
    return steps;
}

static uint64_t single_calls_in_a_large_map(size_t n)
{
    begin_filled(n);
    assert_ok(ic_depmap_reserve(map, 2 * n, 2 * n, 3 * n));
    steps_restart();
    for (uint64_t i = 0; i < 100; i++) {
        ic_depmap_ticket ticket = ic_depmap_begin_fill(map);

        assert_int_equal(ic_depmap_invalidate(map, n + i), 0);
        assert_ok(ic_depmap_confirm_fill(map, ticket, &i, 1));
        assert_ok(ic_depmap_forget(map, i));
        assert_ok(ic_depmap_add(map, i, SHARED));
        assert_ok(ic_depmap_add(map, i, i));
        assert_ok(
            ic_depmap_next(map, ic_depmap_begin_visit(map, &i, 1), &owner));
        assert_int_equal(ic_depmap_invalidate(map, i), 1);
        assert_int_equal(ic_depmap_get_stats(map).stale, 1);
        assert_true(ic_depmap_take_stale(map, &owner));
    }
    return end(n - 100);
}

static uint64_t emptying_after_a_spike(size_t n)
{
    begin_filled(n);
    ic_depmap_clear(map);
    steps_restart();
    for (uint64_t i = 0; i < 20; i++) {
        assert_ok(ic_depmap_add(map, i, SHARED));
        assert_int_equal(ic_depmap_invalidate_all(map), 1);
        ic_depmap_clear(map);
    }
    assert_ok(ic_depmap_shrink(map));
    return end(0);
}

static uint64_t growing_shrinking_and_checking(size_t n)
{
    begin(n, false);
    for (uint64_t i = 0; i < n; i++) {
        assert_ok(ic_depmap_reserve(map, i + 1, i + 1, i + 1));
        assert_ok(ic_depmap_add(map, i, i << 40));
    }
    assert_ok(ic_depmap_shrink(map));
    assert_sound(ic_depmap_check(map));
    ic_depmap_clear(map);
    return end(0);
}

static uint64_t wide_owners_built_in_turns(size_t n)
{
    begin(n, false);
    assert_ok(ic_depmap_replace(map, 2, values, n));
    for (uint64_t i = 0; i < 6 * n; i++)
        assert_ok(ic_depmap_add(map, i % 3, i / 3 % n));
    assert_int_equal(ic_depmap_list(map, 0, values, n), n);
    assert_ok(ic_depmap_replace(map, 1, values, n));
    assert_ok(ic_depmap_forget(map, 2));
    return end(2);
}

static uint64_t removing_edges_of_a_wide_owner(size_t n)
{
    begin_filled(n);
    assert_ok(ic_depmap_replace(map, n, values, n));
    steps_restart();
    for (uint64_t i = 0; i < n; i += n / 100) {
        assert_ok(ic_depmap_remove(map, n, i));
        assert_ok(ic_depmap_remove(map, i, SHARED));
    }
    return end(n + 1);
}

/* Plain numbers at n, and at 10n multiples of the primes of the tables. */
static uint64_t chosen_owners_and_values(size_t n)
{
    begin(n, false);
    for (uint64_t i = 0; i < n; i++) {
        uint64_t chosen = i * (n == N ? 1 : UINT64_C(8191) * 16381 * 32749);

        assert_ok(ic_depmap_add(map, chosen, chosen));
    }
    return end(n);
}

static uint64_t batches_of_repeats(size_t n)
{
    begin_filled(n);
    memset(values, 0xff, n * sizeof *values);
    assert_ok(ic_depmap_replace(map, 0, values, n));
    ic_depmap_begin_visit(map, values, n);
    assert_int_equal(ic_depmap_invalidate_batch(map, values, n), n);
    for (size_t i = 0; i < n; i++)
        assert_int_equal(ic_depmap_invalidate_all(map), 0);
    return end(n);
}

/* Both neighbours go, so one of them was due next whatever the order. */
static void disturb_neighbours(size_t n)
{
    ic_depmap_forget(map, owner + 1);
    assert_ok(
        ic_depmap_replace(map, (owner + n - 1) % n, (uint64_t[]){SHARED}, 1));
}

static uint64_t visiting_while_the_next_owner_goes(size_t n)
{
    ic_depmap_visit visit;

    begin_filled(n);
    visit = ic_depmap_begin_visit(map, (uint64_t[]){SHARED}, 1);
    while (ic_depmap_next(map, visit, &owner) == IC_OK)
        disturb_neighbours(n);
    ic_depmap_clear(map);
    return end(0);
}

static uint64_t taking_while_the_next_owner_goes(size_t n)
{
    begin_filled(n);
    ic_depmap_invalidate(map, SHARED);
    while (ic_depmap_take_stale(map, &owner))
        disturb_neighbours(n);
    ic_depmap_clear(map);
    return end(0);
}

static uint64_t taking_while_each_owner_invalidates_more(size_t n)
{
    begin_filled(n);
    ic_depmap_invalidate(map, 0);
    while (ic_depmap_take_stale(map, &owner))
        ic_depmap_invalidate(map, owner + 1);
    return end(0);
}

static uint64_t retrying_after_each_owner_throws(size_t n)
{
    static jmp_buf retry;

    begin_filled(n);
    (void)setjmp(retry);
    ic_depmap_invalidate(map, SHARED);
    while (ic_depmap_take_stale(map, &owner))
        longjmp(retry, 1);
    return end(0);
}

static uint64_t cascading_through_a_ring_of_diamonds(size_t n)
{
    begin(n, true);
    for (uint64_t i = 0; i < n; i++)
        assert_ok(ic_depmap_replace(map, i,
                                    (uint64_t[]){(i + 1) % n, (i + 2) % n}, 2));
    steps_restart();
    assert_int_equal(ic_depmap_invalidate(map, 0), n);
    return end(n);
}

static uint64_t cascading_behind_a_long_queue(size_t n)
{
    begin(n, true);
    for (uint64_t i = 0; i < n; i++) {
        assert_ok(ic_depmap_add(map, i, n + i));
        assert_int_equal(ic_depmap_invalidate(map, n + i), 1);
    }
    return end(n);
}

static uint64_t confirming_many_values_after_much_news(size_t n)
{
    ic_depmap_ticket ticket;

    begin(n, false);
    ticket = ic_depmap_begin_fill(map);
    for (uint64_t i = 0; i < n; i++)
        ic_depmap_invalidate(map, i % 2 ? SHARED : n + i);
    steps_restart();
    assert_ok(ic_depmap_confirm_fill(map, ticket, values, n));
    return end(0);
}

static void size_does_not_matter(void **state)
{
    (void)state;
    assert_constant_steps(single_calls_in_a_large_map, N);
    assert_constant_steps(removing_edges_of_a_wide_owner, N);
    assert_constant_steps(emptying_after_a_spike, N);
}

static void bulk_calls_are_linear(void **state)
{
    (void)state;
    assert_linear_steps(growing_shrinking_and_checking, N);
    assert_linear_steps(wide_owners_built_in_turns, N);
    assert_linear_steps(chosen_owners_and_values, N);
    assert_linear_steps(batches_of_repeats, N);
    assert_linear_steps(cascading_through_a_ring_of_diamonds, N);
    assert_linear_steps(cascading_behind_a_long_queue, N);
    assert_linear_steps(confirming_many_values_after_much_news, 25);
}

static void loops_are_linear_whatever_their_bodies_do(void **state)
{
    (void)state;
    assert_linear_steps(visiting_while_the_next_owner_goes, N);
    assert_linear_steps(taking_while_the_next_owner_goes, N);
    assert_linear_steps(taking_while_each_owner_invalidates_more, N);
    assert_linear_steps(retrying_after_each_owner_throws, N);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(size_does_not_matter),
        cmocka_unit_test(bulk_calls_are_linear),
        cmocka_unit_test(loops_are_linear_whatever_their_bodies_do),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

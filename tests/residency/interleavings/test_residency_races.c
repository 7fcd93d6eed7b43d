/* The summary over every interleaving, death and delay of a store. */
#include "support/testing.h"

#include "residency/interleavings/summary_rules.h"

static const call one_of_each[PARTICIPANTS][MAX_CALLS] = {
    {{LOAD_WANTED, 0, 0}}, {{.kind = TIDY}}, {{.kind = SCAN}}};

static void assert_never_misses(const call calls[PARTICIPANTS][MAX_CALLS])
{
    exploration totals = explore_summary(calls, 0);

    assert_int_equal(totals.faults, 0);
    assert_true(totals.endings > 0);
}

static void a_page_that_arrives_during_tidying_is_found(void **state)
{
    (void)state;
    assert_never_misses(one_of_each);
}

static void but_not_without_the_reporters_fence(void **state)
{
    (void)state;
    assert_int_not_equal(explore_summary(one_of_each, LOAD_WANTED).faults, 0);
}

static void nor_without_the_tidiers_fence(void **state)
{
    (void)state;
    assert_int_not_equal(explore_summary(one_of_each, TIDY).faults, 0);
}

static void a_scan_may_span_a_dead_tidier_and_its_successors(void **state)
{
    static const call calls[PARTICIPANTS][MAX_CALLS] = {
        {{.kind = MORTAL_TIDY}, {.kind = MORTAL_TIDY}, {.kind = TIDY}},
        {{.kind = SCAN}}};

    (void)state;
    assert_never_misses(calls);
}

static void two_reporters_and_a_tidier_keep_each_others_bits(void **state)
{
    static const call calls[PARTICIPANTS][MAX_CALLS] = {
        {{LOAD_OTHER, 0, 0}}, {{LOAD_WANTED, 1, 0}}, {{.kind = TIDY}}};

    (void)state;
    assert_never_misses(calls);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_that_arrives_during_tidying_is_found),
        cmocka_unit_test(but_not_without_the_reporters_fence),
        cmocka_unit_test(nor_without_the_tidiers_fence),
        cmocka_unit_test(a_scan_may_span_a_dead_tidier_and_its_successors),
        cmocka_unit_test(two_reporters_and_a_tidier_keep_each_others_bits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The summary's longest story, which takes seconds to explore. */
#include "support/testing.h"

#include "residency/interleavings/summary_rules.h"

static void a_page_arrives_while_one_tidier_follows_another(void **state)
{
    static const call calls[PARTICIPANTS][MAX_CALLS] = {
        {{LOAD_WANTED, 0, 0}},
        {{.kind = MORTAL_TIDY}, {.kind = TIDY}},
        {{.kind = SCAN}}};
    exploration totals = explore_summary(calls, 0);

    (void)state;
    assert_int_equal(totals.faults, 0);
    assert_true(totals.endings > 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_arrives_while_one_tidier_follows_another),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

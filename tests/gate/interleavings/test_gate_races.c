/* The gate's best-known races, in every order. All are quick to explore. */
#include "support/testing.h"

#include "gate_rules.h"

static void assert_always_right(const gate_scenario *scenario)
{
    exploration totals = explore_gate(scenario);

    assert_int_equal(totals.faults, 0);
    assert_true(totals.endings > 1);
}

static void two_waiters_race_a_late_publish(void **state)
{
    static const gate_scenario scenario = {
        .capacity = 3,
        .start = BUILDING,
        .calls = {{{CLAIM, 0, LEASE}},
                  {{CLAIM, 0, LEASE + 1}},
                  {{.kind = PUBLISH_FIRST}}}};

    (void)state;
    assert_always_right(&scenario);
}

static void an_invalidation_races_claims_and_publishes(void **state)
{
    static const gate_scenario scenario = {
        .capacity = 2,
        .calls = {{{CLAIM, 0, 0}, {.kind = PUBLISH}},
                  {{CLAIM, 0, 1}, {.kind = PUBLISH}},
                  {{INVALIDATE, 0, 0}}}};

    (void)state;
    assert_always_right(&scenario);
}

/* One stalls while filling the slot in, and wakes when it is the other's. */
static void two_keys_race_for_the_last_slot(void **state)
{
    static const gate_scenario scenario = {
        .capacity = 1,
        .last_number = 4,
        .calls = {{{CLAIM, 0, 0}, {.kind = PUBLISH}},
                  {{CLAIM, 1, 1}, {.kind = ABANDON}},
                  {{FIND, 0, 0}}}};

    (void)state;
    assert_always_right(&scenario);
}

static void a_slot_changes_hands_while_it_is_read(void **state)
{
    static const gate_scenario scenario = {
        .capacity = 1,
        .start = BUILDING,
        .last_number = 3,
        .calls = {{{CLAIM, 0, LEASE}},
                  {{CLAIM, 0, LEASE - 1}},
                  {{.kind = ABANDON_FIRST}}}};

    (void)state;
    assert_always_right(&scenario);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_waiters_race_a_late_publish),
        cmocka_unit_test(an_invalidation_races_claims_and_publishes),
        cmocka_unit_test(two_keys_race_for_the_last_slot),
        cmocka_unit_test(a_slot_changes_hands_while_it_is_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

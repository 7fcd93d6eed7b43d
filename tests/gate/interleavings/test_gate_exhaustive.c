/* The gate's protocol, in every order and death of three participants. */
#include "support/testing.h"

#include <stdio.h>

#include "gate_rules.h"

/* The first CLAIMING_ROLES make a claim. */
static const call roles[][MAX_CALLS] = {
    {{CLAIM, 0, 1}, {.kind = PUBLISH}},
    {{CLAIM, 0, 2 * LEASE}, {.kind = ABANDON}},
    {{CLAIM, 1, LEASE}, {.kind = PUBLISH}},
    {{INVALIDATE, 0, 0}, {FIND, 0, 0}},
    {{.kind = INVALIDATE_ALL}},
    {{.kind = PUBLISH_FIRST}, {FIND, 0, 0}},
    {{.kind = ABANDON_FIRST}},
};

enum {
    ROLES = sizeof roles / sizeof roles[0],
    CLAIMING_ROLES = 3
};

static void explore_cast(gate_scenario scenario, size_t a, size_t b, size_t c)
{
    printf("roles %zu, %zu and %zu: ", a, b, c);
    memcpy(scenario.calls[0], roles[a], sizeof roles[a]);
    memcpy(scenario.calls[1], roles[b], sizeof roles[b]);
    memcpy(scenario.calls[2], roles[c], sizeof roles[c]);
    explore_gate(&scenario);
}

/* Any three different roles, unless all of them claim. */
static void explore_casts(gate_scenario scenario)
{
    for (size_t c = CLAIMING_ROLES; c < ROLES; c++)
        for (size_t b = 0; b < c; b++)
            for (size_t a = 0; a < b; a++)
                explore_cast(scenario, a, b, c);
}

static void any_three_roles_with_room(void **state)
{
    (void)state;
    for (gate_start start = EMPTY; start <= VALID; start++)
        explore_casts((gate_scenario){.capacity = 3, .start = start});
}

static void any_three_roles_in_one_slot(void **state)
{
    (void)state;
    for (gate_start start = BUILDING; start <= VALID; start++)
        explore_casts(
            (gate_scenario){.capacity = 1, .start = start, .last_number = 3});
}

static void three_claim_one_key_and_publish(void **state)
{
    (void)state;
    explore_cast((gate_scenario){.capacity = 3}, 0, 0, 0);
}

/* field report 15: exactly one waiter takes over, however they race. */
static void three_waiters_replace_a_dead_leader(void **state)
{
    static const gate_scenario scenario = {.capacity = 3,
                                           .start = BUILDING,
                                           .calls = {{{CLAIM, 0, LEASE}},
                                                     {{CLAIM, 0, LEASE + 1}},
                                                     {{CLAIM, 0, LEASE + 2}}}};

    (void)state;
    explore_gate(&scenario);
}

static void three_claim_two_or_three_keys(void **state)
{
    gate_scenario scenario = {
        .calls = {{{CLAIM, 0, 0}}, {{CLAIM, 1, 1}}, {{CLAIM, 0, 2}}}};

    (void)state;
    for (scenario.capacity = 1; scenario.capacity <= 3;
         scenario.capacity += 2) {
        scenario.last_number = scenario.capacity == 1 ? 2 : 0;
        scenario.calls[2][0].first = 0;
        explore_gate(&scenario);
        scenario.calls[2][0].first = 2;
        explore_gate(&scenario);
    }
}

static void merging_retries_loses_no_ending(void **state)
{
    gate_scenario scenario = {
        .capacity = 3,
        .calls = {{{CLAIM, 0, 0}}, {{CLAIM, 0, 1}}, {{CLAIM, 0, 2}}}};
    exploration merged = explore_gate(&scenario);
    exploration apart;

    (void)state;
    scenario.retries_apart = true;
    apart = explore_gate(&scenario);
    assert_int_equal(apart.endings, merged.endings);
    assert_true(apart.states > merged.states);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_three_roles_with_room),
        cmocka_unit_test(any_three_roles_in_one_slot),
        cmocka_unit_test(three_claim_one_key_and_publish),
        cmocka_unit_test(three_waiters_replace_a_dead_leader),
        cmocka_unit_test(three_claim_two_or_three_keys),
        cmocka_unit_test(merging_retries_loses_no_ending),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The gate's best-known races, in every order. All are quick to explore. */
#include "support/testing.h"

#include "gate_rules.h"

static gate_scenario two_waiters_race_a_late_publish = {
    .capacity = 3,
    .start = BUILDING,
    .calls = {{{CLAIM, 0, LEASE}},
              {{CLAIM, 0, LEASE + 1}},
              {{.kind = PUBLISH_FIRST}}}};

static gate_scenario an_invalidation_races_claims_and_publishes = {
    .capacity = 2,
    .calls = {{{CLAIM, 0, 0}, {.kind = PUBLISH}},
              {{CLAIM, 0, 1}, {.kind = PUBLISH}},
              {{INVALIDATE, 0, 0}}}};

/* One stalls while filling the slot in, and wakes when it is the other's. */
static gate_scenario two_keys_race_for_the_last_slot = {
    .capacity = 1,
    .last_number = 4,
    .calls = {{{CLAIM, 0, 0}, {.kind = PUBLISH}},
              {{CLAIM, 1, 1}, {.kind = ABANDON}},
              {{FIND, 0, 0}}}};

static gate_scenario a_slot_changes_hands_while_it_is_read = {
    .capacity = 1,
    .start = BUILDING,
    .last_number = 3,
    .calls = {{{CLAIM, 0, LEASE}},
              {{CLAIM, 0, LEASE - 1}},
              {{.kind = ABANDON_FIRST}}}};

static void explore_race(void **scenario)
{
    explore_gate(*scenario);
}

#define RACE(race)                                                         \
    {                                                                      \
        .name = #race, .test_func = explore_race, .initial_state = &(race) \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        RACE(two_waiters_race_a_late_publish),
        RACE(an_invalidation_races_claims_and_publishes),
        RACE(two_keys_race_for_the_last_slot),
        RACE(a_slot_changes_hands_while_it_is_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

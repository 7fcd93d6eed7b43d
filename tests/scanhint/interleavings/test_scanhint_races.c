/* Scan hints over every interleaving and death of three reporters. */
#include "support/testing.h"

#include "explorer.h"
#include "invalcore/scanhint.h"

enum {
    REPORT = 1, /* key, block */
    KEYS = 3,
    BLOCKS = 1000
};

static outcome perform(memory *shared, call made, outcome previous)
{
    (void)previous;
    return (outcome){.status = ic_scanhint_report((ic_scanhint *)shared,
                                                  made.first, made.second)};
}

static bool survives(memory *copy)
{
    ic_scanhint *table = (ic_scanhint *)copy;

    for (uint64_t key = 0; key < KEYS; key++)
        if (ic_scanhint_check(table) != NULL ||
            !ic_scanhint_report(table, key, 160 + 16 * key) ||
            ic_scanhint_find(table, key, BLOCKS) != 160 + 16 * key)
            return false;
    return true;
}

static unsigned skipped_reports;

/* A report is skipped only for one that overlapped it and was recorded. */
static bool had_a_rival(const event *events, size_t count, size_t skipped)
{
    for (size_t i = 0; i < count; i++)
        if (events[i].result.status && (events[i].after >> skipped & 1) == 0 &&
            (events[skipped].after >> i & 1) == 0)
            return true;
    return false;
}

static bool was_recorded(const event *events, size_t count, uint64_t block)
{
    for (size_t i = 0; i < count; i++)
        if (events[i].result.status && events[i].made.second == block)
            return true;
    return false;
}

static bool accepts(const event *events, size_t count, memory *copy)
{
    size_t hints = 0;

    for (size_t i = 0; i < count; i++) {
        skipped_reports += !events[i].result.status;
        if (!events[i].result.status && !had_a_rival(events, count, i))
            return false;
    }
    for (uint64_t key = 0; key < KEYS; key++) {
        uint64_t hint = ic_scanhint_find((ic_scanhint *)copy, key, BLOCKS);

        if (hint != 0 && !was_recorded(events, count, hint))
            return false;
        hints += hint != 0;
    }
    return hints > 0;
}

static void assert_always_right(uint64_t second_key, uint64_t third_key)
{
    static const subject rules = {
        .perform = perform, .survives = survives, .accepts = accepts};
    const call calls[PARTICIPANTS][MAX_CALLS] = {{{REPORT, 1, 16}},
                                                 {{REPORT, second_key, 32}},
                                                 {{REPORT, third_key, 48}}};
    ic_scanhint_options options = {.capacity = 2};
    memory shared = {{0}};
    ic_scanhint *table;

    assert_ok(ic_scanhint_init(&shared, sizeof shared, &options, &table));
    skipped_reports = 0;
    assert_int_equal(explore(&rules, &shared, calls).faults, 0);
    assert_true(skipped_reports > 0);
}

static void reports_of_one_relation_give_way_to_each_other(void **state)
{
    (void)state;
    assert_always_right(1, 1);
}

static void three_relations_race_for_two_slots(void **state)
{
    (void)state;
    assert_always_right(2, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_of_one_relation_give_way_to_each_other),
        cmocka_unit_test(three_relations_race_for_two_slots),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

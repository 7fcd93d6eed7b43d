/* test_depmap_scale.c - a million deep, and a million wide each way. */
#include "support/testing.h"

#include "invalcore/depmap.h"

#define MILLION 1000000

static int create(void **state)
{
    ic_depmap_options options = {.cascade = true};
    ic_depmap *map = NULL;

    assert_ok(ic_depmap_create(&options, &map));
    *state = map;
    return 0;
}

static int destroy(void **state)
{
    assert_sound(ic_depmap_check(*state));
    ic_depmap_destroy(*state);
    return 0;
}

static void a_cascade_round_a_cycle_of_a_million(void **state)
{
    ic_depmap *map = *state;
    uint64_t expected = 0;
    uint64_t owner;

    for (uint64_t i = 0; i < MILLION; i++)
        assert_ok(ic_depmap_add(map, (i + 1) % MILLION, i));
    assert_int_equal(ic_depmap_invalidate(map, MILLION - 1), MILLION);
    while (ic_depmap_take_stale(map, &owner))
        assert_int_equal(owner, expected++);
    assert_int_equal(expected, MILLION);
}

static void a_million_owners_of_one_value(void **state)
{
    ic_depmap *map = *state;

    for (uint64_t owner = 1; owner <= MILLION; owner++)
        assert_ok(ic_depmap_add(map, owner, 0));
    for (uint64_t owner = 1; owner <= MILLION; owner += 2)
        assert_ok(ic_depmap_forget(map, owner));
    assert_int_equal(ic_depmap_invalidate(map, 0), MILLION / 2);
}

static void a_million_values_of_one_owner(void **state)
{
    ic_depmap *map = *state;

    for (uint64_t i = 0; i < MILLION + 1000; i++)
        assert_ok(ic_depmap_add(map, 0, 1 + i % MILLION));
    assert_int_equal(ic_depmap_list(map, 0, NULL, 0), MILLION);
    assert_int_equal(ic_depmap_invalidate(map, MILLION / 2), 1);
    assert_int_equal(ic_depmap_get_stats(map).values, 0);
}

#define ON_A_MAP(test) cmocka_unit_test_setup_teardown(test, create, destroy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_MAP(a_cascade_round_a_cycle_of_a_million),
        ON_A_MAP(a_million_owners_of_one_value),
        ON_A_MAP(a_million_values_of_one_owner),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

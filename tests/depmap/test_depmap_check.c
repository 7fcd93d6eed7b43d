/* test_depmap_check.c - the audit names each kind of damage. */
#include "support/testing.h"

#include "depmap/depmap_internal.h"

static void expect_fault(const ic_depmap *map, uint32_t *field, uint32_t damage,
                         const char *words)
{
    uint32_t sound = *field;

    *field = damage;
    assert_fault(ic_depmap_check(map), words);
    *field = sound;
    assert_sound(ic_depmap_check(map));
}

/* Owner 1 has values 0 to 19, owner 2 has value 0, and owner 3 is stale. */
static int create(void **state)
{
    ic_depmap *map = NULL;

    assert_ok(ic_depmap_create(NULL, &map));
    for (uint64_t value = 0; value < 20; value++)
        assert_ok(ic_depmap_add(map, 1, value));
    assert_ok(ic_depmap_add(map, 2, 0));
    assert_ok(ic_depmap_add(map, 3, 99));
    assert_int_equal(ic_depmap_invalidate(map, 99), 1);
    *state = map;
    return 0;
}

static int destroy(void **state)
{
    ic_depmap_destroy(*state);
    return 0;
}

static ic_depmap_node *value_of(ic_depmap *map, uint64_t key)
{
    return &map->values[ic_depmap_find_value(map, key)];
}

static ic_depmap_node *owner_of(ic_depmap *map, uint64_t key)
{
    return &map->owners[ic_depmap_find_owner(map, key)];
}

static void damaged_tables(void **state)
{
    ic_depmap *map = *state;

    expect_fault(map, &value_of(map, 5)->chain, 1000, "chain is broken");
    expect_fault(map, &map->owner_pool.count, 4, "differ in count");
    expect_fault(map, &map->pair_pool.count, 0, "differ in count");
}

static void link_edges(ic_depmap *map, const uint64_t values[4])
{
    for (size_t i = 0; i < 3; i++)
        map->edges[value_of(map, values[i])->first].sibling =
            value_of(map, values[i + 1])->first;
}

static void damaged_edges(void **state)
{
    ic_depmap *map = *state;
    uint32_t at = value_of(map, 5)->first;
    ic_depmap_edge *edge = &map->edges[at];

    expect_fault(map, &edge->older, 1000, "value's list");
    expect_fault(map, &edge->newer, at, "value's list");
    expect_fault(map, &edge->value, 0, "value's list");
    expect_fault(map, &map->edge_pool.count, 1, "count of edges");
    expect_fault(map, &edge->sibling, 1000, "owner's list");
    expect_fault(map, &edge->owner, 0, "owner's list");
    expect_fault(map, &edge->sibling, at, "value twice");
    expect_fault(map, &edge->sibling, IC_NONE, "add up");

    /* The far edges follow the 16th, latest first. Make that one the 17th. */
    link_edges(map, (uint64_t[]){14, 19, 15, 18});
    assert_fault(ic_depmap_check(map), "set of pairs");
    link_edges(map, (uint64_t[]){14, 15, 19, 18});

    at = value_of(map, 19)->first;
    expect_fault(map, &map->edges[at].sibling, at, "owner's list");
}

static void damaged_lists_of_owners(void **state)
{
    ic_depmap *map = *state;
    ic_depmap_node *owner = owner_of(map, 2);

    expect_fault(map, &owner->as.list.next, 1000, "list of owners");
    expect_fault(map, &owner->as.list.previous, 0, "list of owners");
    expect_fault(map, &owner_of(map, 1)->as.list.next, IC_DEPMAP_IDLE,
                 "add up");
    expect_fault(map, &owner_of(map, 3)->first, 0, "not stale");
    expect_fault(map, &map->head.stale, 0, "add up");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_tables),
        cmocka_unit_test(damaged_edges),
        cmocka_unit_test(damaged_lists_of_owners),
    };

    return cmocka_run_group_tests(tests, create, destroy);
}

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

static ic_depmap_node *node_of(ic_depmap_table *table, uint64_t key)
{
    return &table->nodes[ic_depmap_find(table, key)];
}

static void damaged_tables(void **state)
{
    ic_depmap *map = *state;
    ic_depmap_table *values = &map->values;
    ic_depmap_node *value = node_of(values, 5);

    expect_fault(map, &value->chain, 1000, "chain is broken");
    expect_fault(map, &values->pool.count, 1, "chain is broken");
    expect_fault(map, &map->owners.pool.count, 4, "count of nodes");
    expect_fault(map, &values->buckets[values->bucket_count], UINT32_MAX,
                 "filter");

    value->key = 6;
    assert_fault(ic_depmap_check(map), "not found by its key");
    value->key = 5;
    map->head.values.filters = map->owners.index.filters;
    assert_fault(ic_depmap_check(map), "old filters");
    map->head.values = values->index;
}

static void damaged_edges(void **state)
{
    ic_depmap *map = *state;
    uint32_t at = node_of(&map->values, 5)->first;
    ic_depmap_edge *edge = &map->edges[at];

    expect_fault(map, &edge->older, 1000, "value's list");
    expect_fault(map, &edge->newer, at, "value's list");
    expect_fault(map, &edge->value, 0, "value's list");
    expect_fault(map, &map->edge_pool.count, 1, "count of edges");
    expect_fault(map, &edge->sibling, 1000, "owner's list");
    expect_fault(map, &edge->owner, 0, "owner's list");
    expect_fault(map, &edge->sibling, at, "value twice");
    expect_fault(map, &edge->sibling, IC_DEPMAP_NONE, "add up");
    expect_fault(map, &map->pairs.count, 0, "set of pairs");
    expect_fault(map, &map->pairs.count, 1, "add up");

    at = node_of(&map->values, 19)->first;
    expect_fault(map, &map->edges[at].sibling, at, "owner's list");
}

static void damaged_lists_of_owners(void **state)
{
    ic_depmap *map = *state;
    ic_depmap_node *owner = node_of(&map->owners, 2);

    expect_fault(map, &owner->as.list.next, 1000, "list of owners");
    expect_fault(map, &owner->as.list.previous, 0, "list of owners");
    expect_fault(map, &node_of(&map->owners, 1)->as.list.next, IC_DEPMAP_IDLE,
                 "add up");
    expect_fault(map, &node_of(&map->owners, 3)->first, 0, "not stale");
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

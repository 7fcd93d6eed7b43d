/* test_heap_scale.c - ten million entries, long churn, and a 1 GB ceiling. */
#include "support/testing.h"

#include "heap/heap_fixtures.h"
#include "support/random.h"

static uint64_t priority_of(uint64_t key)
{
    return random_next(&key);
}

static void ten_million_entries_drain_in_order(void **state)
{
    const uint64_t count = 10000000;
    faulty_allocator faulty = {.ceiling = ONE_GB_CEILING};
    ic_heap *heap = heap_new((ic_heap_options){
        .allocator = faulty_interface(&faulty), .keyed = true, .seed = 1});
    uint64_t previous = UINT64_MAX;
    ic_heap_entry entry;

    (void)state;
    for (uint64_t key = 0; key < count; key++)
        heap_put(heap, key, priority_of(key));
    assert_sound(ic_heap_check(heap));
    assert_in_range(ic_heap_get_stats(heap).probes, count, count * 3 / 2);

    for (uint64_t left = count; left != 0; left--) {
        REQUIRE(ic_heap_pop(heap, &entry) == IC_OK);
        REQUIRE(entry.priority < previous);
        REQUIRE(entry.key < count && entry.priority == priority_of(entry.key));
        previous = entry.priority;
        if (left == 1000) {
            assert_ok(ic_heap_shrink(heap));
            assert_in_range(faulty.live_bytes, 1, 80000);
        }
    }
    assert_int_equal(ic_heap_count(heap), 0);
    heap_finish(heap);
}

/* Each round is four operations, on keys that never recur. */
static void long_churn_keeps_memory_and_probes_flat(void **state)
{
    const uint64_t rounds = 25000000;
    const uint64_t live = 200;
    faulty_allocator faulty = {0};
    ic_heap *heap = heap_new((ic_heap_options){
        .allocator = faulty_interface(&faulty), .keyed = true, .seed = 1});
    ic_heap_entry best;

    (void)state;
    for (uint64_t key = 0; key < live; key++)
        heap_put(heap, key, 0);
    faulty.forbidden = true;
    for (uint64_t key = live; key < live + rounds; key++) {
        REQUIRE(ic_heap_remove_by_key(heap, key - live, NULL) == IC_OK);
        heap_put(heap, key, priority_of(key) / 2);
        REQUIRE(ic_heap_add_by_key(heap, key - live / 2,
                                   priority_of(~key) / 2) == IC_OK);
        REQUIRE(ic_heap_peek(heap, &best) == IC_OK && best.key + live > key);
        if (key % 100000 == 0) {
            assert_in_range(ic_heap_get_stats(heap).probes, live, 2 * live);
            assert_sound(ic_heap_check(heap));
        }
    }
    assert_int_equal(ic_heap_count(heap), live);
    heap_finish(heap);
}

static void growth_into_the_ceiling_keeps_the_contents(void **state)
{
    faulty_allocator faulty = {.ceiling = ONE_GB_CEILING};
    ic_heap *heap =
        heap_new((ic_heap_options){.allocator = faulty_interface(&faulty),
                                   .order = IC_HEAP_SMALLEST_FIRST});
    ic_heap_entry entry;
    uint64_t count = 0;
    uint64_t sum = 0;
    ic_status status;

    (void)state;
    while ((status = heap_try_put(heap, 0, count, NULL)) == IC_OK)
        count++;
    assert_int_equal(status, IC_NO_MEMORY);
    assert_int_equal(count, 1 << 24);
    for (size_t i = 0; ic_heap_at(heap, i, &entry) == IC_OK; i++)
        sum += entry.priority;
    assert_int_equal(sum, count * (count - 1) / 2);
    assert_int_equal(heap_pop_priority(heap), 0);
    heap_put(heap, 0, count);
    heap_finish(heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_million_entries_drain_in_order),
        cmocka_unit_test(long_churn_keeps_memory_and_probes_flat),
        cmocka_unit_test(growth_into_the_ceiling_keeps_the_contents),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

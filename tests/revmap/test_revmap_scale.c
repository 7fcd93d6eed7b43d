/* The revmap at every small size, at a huge one, and over a long life. */
#include "support/testing.h"

#include "revmap/revmap_model.h"
#include "revmap/revmap_words.h"

#define MAX_SCRIPT 5

static void run_every_script(size_t longest, size_t ballast)
{
    for (size_t length = 1; length <= longest; length++) {
        uint8_t steps[MAX_SCRIPT + 1] = {0};

        while (steps[length] == 0) {
            revmap_model_run_script(steps, length, ballast);
            for (size_t i = 0; ++steps[i] == REVMAP_SCRIPT_STEPS; i++)
                steps[i] = 0;
        }
    }
}

/* The ballast brings the map to the brink of growth, and of a rehash. */
static void every_short_script_with_colliding_hashes(void **state)
{
    (void)state;
    run_every_script(MAX_SCRIPT, 0);
    run_every_script(4, 2);
    run_every_script(4, 5);
    run_every_script(3, 7);
    run_every_script(3, 30);
}

static void ten_million_entries(void **state)
{
    const uint64_t count = 10000000;
    ic_revmap *map = words_create(NULL, 0);
    ic_revmap_stats stats;

    (void)state;
    for (uint64_t i = 0; i < count; i++) {
        words_put(map, i << 14, i / 2);
        if (i + 1 >= 90000)
            REQUIRE(ic_revmap_get_stats(map).bytes <= 69 * (i + 1));
    }
    stats = ic_revmap_get_stats(map);
    assert_int_equal(stats.values, count / 2);
    /* With 2^23 buckets, the keys beyond that many must take two probes. */
    assert_true(stats.key_probes < count + (count - (1 << 23)) + count / 256);
    for (uint64_t value = 0; value < count / 2; value += 2)
        REQUIRE(ic_revmap_evict(map, value, NULL, NULL) == 2);
    for (uint64_t i = 0; i < count; i += 7)
        REQUIRE(words_valid(map, i << 14) == (i / 2 % 2 == 1));
    words_finish(map);
}

/* The map is as full as it can be without growing, where drift would show. */
static void a_hundred_million_operations_of_churn(void **state)
{
    const uint64_t live = 256;
    const uint64_t rounds = 50000000;
    uint64_t probes[2] = {0, 0}; /* sampled in each half of the run */
    faulty_allocator faulty = {0};
    ic_revmap *map = words_create(&faulty, 0);

    (void)state;
    words_fill(map, live);
    faulty.forbidden = true;
    for (uint64_t key = live; key < live + rounds; key++) {
        REQUIRE(ic_revmap_evict(map, key - live, NULL, NULL) == 1);
        words_put(map, key, key);
        if (key % 100000 == 0) {
            ic_revmap_stats stats = ic_revmap_get_stats(map);

            assert_in_range(stats.key_probes, live, 2 * live);
            assert_in_range(stats.value_probes, live, 2 * live);
            probes[key > live + rounds / 2] +=
                stats.key_probes + stats.value_probes;
            assert_sound(ic_revmap_check(map));
        }
    }
    assert_true(probes[1] < probes[0] + probes[0] / 50);
    words_finish(map);
}

static void growth_ends_whole_at_a_ceiling(void **state)
{
    faulty_allocator faulty = {.ceiling = ONE_GB_CEILING / 32};
    ic_revmap *map = words_create(&faulty, 0);
    ic_revmap_cursor cursor = ic_revmap_scan(map);
    const ic_revmap_entry *entry;
    uint64_t count = 0, sum = 0;
    ic_status status;

    (void)state;
    assert_ok(ic_revmap_reserve(map, 5000000));
    while ((status = ic_revmap_insert(map, &count, count / 64, NULL)) == IC_OK)
        count++;
    assert_int_equal(status, IC_NO_MEMORY);
    assert_int_equal(faulty.failures, 1);
    assert_int_equal(ic_revmap_count(map), count);

    while ((entry = ic_revmap_next(map, &cursor)) != NULL) {
        REQUIRE(ic_revmap_value(entry) == words_key(entry) / 64);
        sum += words_key(entry);
    }
    assert_int_equal(sum, count * (count - 1) / 2);
    for (uint64_t key = 0; key < count; key += 17)
        REQUIRE(words_valid(map, key));
    assert_int_equal(ic_revmap_evict(map, 0, NULL, NULL), 64);
    words_put(map, count, 0);
    ic_revmap_destroy(map);
    assert_int_equal(faulty.live_blocks, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_short_script_with_colliding_hashes),
        cmocka_unit_test(ten_million_entries),
        cmocka_unit_test(a_hundred_million_operations_of_churn),
        cmocka_unit_test(growth_ends_whole_at_a_ceiling),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* No pattern of keys or values costs much more than random ones. */
#include "support/testing.h"

#include "revmap/revmap_collisions.h"
#include "revmap/revmap_internal.h"
#include "revmap/revmap_words.h"
#include "support/random.h"

/* They fill 2,048 buckets to the limit, where random keys take 1.25 probes. */
#define COUNT 1024
#define BUCKETS 2048
#define PRIME 2039

static void assert_spread(const ic_revmap *map)
{
    ic_revmap_stats stats = ic_revmap_get_stats(map);
    size_t count = ic_revmap_count(map);

    assert_in_range(stats.key_probes, count, count + count / 2 + 16);
    assert_in_range(stats.value_probes, stats.values, count + count / 2 + 16);
}

/* Each key is made of 4-byte fields, and its value of the first and last. */
static void put_fields(ic_revmap *map, const uint32_t *fields, size_t count)
{
    uint64_t value = (uint64_t)fields[0] << 32 | fields[count - 1];

    assert_ok(ic_revmap_insert(map, fields, value, NULL));
    assert_spread(map);
}

static ic_revmap *create(size_t key_size, uint64_t seed)
{
    ic_revmap_options options = {.key_size = key_size, .seed = seed};
    ic_revmap *map;

    assert_ok(ic_revmap_create(&options, &map));
    return map;
}

/* Fill a map with a progression. Returns its rehashes at the final size. */
static unsigned try_stride(uint64_t stride, uint64_t seed)
{
    ic_revmap *map = create(8, seed);
    unsigned rehashes;

    for (uint64_t i = 0; i < COUNT; i++) {
        words_put(map, i * stride, i * stride);
        assert_spread(map);
    }
    assert_int_equal(map->buckets, BUCKETS);
    rehashes = map->head.keys.rehashes;
    assert_in_range(rehashes, 0, 3);
    words_finish(map);
    return rehashes;
}

static void small_strides_do_not_collide_at_all(void **state)
{
    (void)state;
    for (uint64_t stride = 1; stride <= 16; stride++) {
        ic_revmap *map = create(8, 0);

        for (uint64_t i = 0; i < COUNT; i++)
            words_put(map, 16384 + i * stride, i * stride << 32);
        assert_int_equal(ic_revmap_get_stats(map).key_probes, COUNT);
        assert_int_equal(ic_revmap_get_stats(map).value_probes, COUNT);
        ic_revmap_destroy(map);
    }
}

static void spreads_every_power_of_two_stride(void **state)
{
    (void)state;
    for (unsigned shift = 0; shift <= 54; shift++)
        try_stride(UINT64_C(1) << shift, 0);
}

static void spreads_multiples_of_its_own_size(void **state)
{
    (void)state;
    assert_int_equal(try_stride(BUCKETS, 0), 0);
    assert_true(try_stride(PRIME, 0) > 0);
    assert_true(try_stride(16 * PRIME, 0) > 0);
    assert_true(try_stride(revmap_colliding(1), 0) <= 3);
}

static void a_seed_parts_colliding_keys(void **state)
{
    ic_revmap *map = create(8, UINT64_C(0x9e3779b97f4a7c15));

    (void)state;
    for (uint64_t i = 0; i < 4; i++)
        words_put(map, revmap_colliding(i), revmap_colliding(i));
    assert_in_range(ic_revmap_get_stats(map).key_probes, 4, 7); /* not 10 */
    assert_in_range(ic_revmap_get_stats(map).value_probes, 4, 7);
    words_finish(map);
    for (uint64_t seed = 1; seed <= 4; seed++)
        try_stride(PRIME, seed);
}

typedef enum composite {
    CONSTANT_SUM,
    CONSTANT_XOR,
    EQUAL,
    GRID,
    COMPOSITES
} composite;

static void try_composite(composite kind, size_t count, size_t a, size_t b)
{
    ic_revmap *map = create(4 * count, 0);

    for (uint32_t i = 0; i < COUNT; i++) {
        const uint32_t others[] = {1000000 - i, i ^ 0x5555, i, i % 32};
        uint32_t fields[4] = {1663, 1663, 1663, 1663};

        fields[a] = kind == GRID ? i / 32 : i;
        fields[b] = others[kind];
        put_fields(map, fields, count);
    }
    words_finish(map);
}

static void spreads_composite_keys(void **state)
{
    (void)state;
    for (size_t count = 2; count <= 4; count++) {
        for (size_t b = 1; b < count; b++) {
            for (size_t a = 0; a < b; a++) {
                for (composite kind = 0; kind < COMPOSITES; kind++)
                    try_composite(kind, count, a, b);
            }
        }
    }
}

static void spreads_strides_in_each_field_of_any_key(void **state)
{
    static const uint32_t strides[] = {1, 2, 1 << 11, 1 << 16, 1 << 22, PRIME};

    (void)state;
    for (size_t count = 1; count <= 4; count++) {
        for (size_t at = 0; at < count * 6; at++) {
            ic_revmap *map = create(4 * count, 0);
            uint32_t fields[4] = {0};

            for (uint32_t i = 0; i < COUNT; i++) {
                fields[at / 6] = i * strides[at % 6];
                put_fields(map, fields, count);
            }
            ic_revmap_destroy(map);
        }
    }
}

static void hashes_every_byte_of_a_key(void **state)
{
    (void)state;
    for (size_t size = 1; size <= 17; size++) {
        for (size_t at = 0; at < size; at++) {
            ic_revmap *map = create(size, 0);
            unsigned char key[17] = {0};

            for (; key[at] < 50; key[at]++)
                assert_ok(ic_revmap_insert(map, key, 0, NULL));
            assert_spread(map);
            ic_revmap_destroy(map);
        }
    }
}

/* The average stays low here, so only the chain's length can give it away. */
static void one_long_chain_among_good_keys_is_broken_up(void **state)
{
    const uint64_t prime = 32749;
    ic_revmap *map = create(8, 0);

    (void)state;
    words_fill(map, 10000);
    for (uint64_t i = 1; i <= 30; i++)
        words_put(map, i * prime, 0);
    assert_true(map->head.keys.rehashes > 0);
    words_finish(map);
}

static void rebinding_to_colliding_values_rehashes_in_place(void **state)
{
    faulty_allocator faulty = {0};
    ic_revmap *map = words_create(&faulty, 0);

    (void)state;
    words_fill(map, COUNT);
    faulty.forbidden = true;
    for (uint64_t key = 0; key < COUNT; key++) {
        assert_ok(ic_revmap_rebind(map, &key, key * PRIME));
        assert_spread(map);
    }
    words_finish(map);
}

static void random_keys_are_left_alone(void **state)
{
    ic_revmap *map = create(8, 0);
    uint64_t seed = 1;

    (void)state;
    for (size_t i = 0; i < 5000; i++) {
        words_put(map, random_next(&seed), i);
        assert_int_equal(map->head.keys.rehashes, 0);
    }
    words_finish(map);
}

static void the_filters_forget_departed_values(void **state)
{
    ic_revmap *map = create(8, 0);
    uint64_t seed = 1;
    size_t passed = 0;

    (void)state;
    words_fill(map, 100);
    for (uint64_t key = 100; key < 10000; key++) {
        words_remove(map, key - 100);
        words_put(map, key, random_next(&seed));
    }
    for (uint64_t value = 10000; value < 11000; value++)
        passed += ic_internal_revmap_may_have(&map->head.values, value);
    assert_in_range(passed, 0, 50);
    words_finish(map);
}

/* Here three rounds of values share the buckets, and six more pass by. */
static void near_values_in_one_bucket_are_told_apart(void **state)
{
    ic_revmap *map = create(8, 0);
    size_t false_positives = 0;

    (void)state;
    assert_ok(ic_revmap_reserve(map, COUNT));
    for (uint64_t first = 6; first < 6 + 256; first++) {
        for (uint64_t i = first; i < first + 3; i++)
            words_put(map, i, i * PRIME + 1000);
        for (uint64_t i = first - 6; i < first + 9; i++) {
            bool passes = ic_internal_revmap_may_have(&map->head.values,
                                                      i * PRIME + 1000);

            if (i >= first && i < first + 3)
                REQUIRE(passes);
            else
                false_positives += passes;
        }
        ic_revmap_clear(map);
    }
    /* Of 3,072 non-members. Random tags would pass about 300. */
    assert_in_range(false_positives, 0, 12);
    words_finish(map);
}

/* How many of COUNT later terms of the map's progression pass its filters. */
static size_t false_positives_of(uint64_t stride)
{
    ic_revmap *map = create(8, 0);
    size_t passed = 0;

    for (uint64_t i = 0; i < COUNT; i++)
        words_put(map, i, i * stride);
    for (uint64_t i = 2 * COUNT; i < 3 * COUNT; i++)
        passed += ic_internal_revmap_may_have(&map->head.values, i * stride);
    words_finish(map);
    return passed;
}

static void the_filters_stop_round_strides(void **state)
{
    (void)state;
    for (unsigned shift = 0; shift <= 52; shift++)
        assert_in_range(false_positives_of(UINT64_C(1) << shift), 0,
                        COUNT / 20);
    for (uint64_t stride = 10; stride <= UINT64_C(1) << 52; stride *= 10)
        assert_in_range(false_positives_of(stride), 0, COUNT / 20);
    /* Two halves with a constant sum, and two equal ones. */
    assert_in_range(false_positives_of(UINT32_MAX), 0, COUNT / 20);
    assert_in_range(false_positives_of(UINT64_C(0x100000001)), 0, COUNT / 20);
}

static void batches_follow_chains_of_scattered_values(void **state)
{
    enum {
        ENTRIES = 6000,
        BATCH = 1000
    };
    ic_revmap *map = create(8, 0);
    uint64_t keys[BATCH], values[BATCH], seed = 1;

    (void)state;
    for (size_t i = 0; i < ENTRIES; i++) {
        keys[i % BATCH] = random_next(&seed);
        values[i % BATCH] = random_next(&seed);
        if (i % 3 != 0)
            words_put(map, keys[i % BATCH], values[i % BATCH]);
    }
    assert_int_equal(ic_revmap_mark_stale_batch(map, values, BATCH, NULL, NULL),
                     667);
    assert_int_equal(ic_revmap_evict_batch(map, values, BATCH, NULL, NULL),
                     667);
    for (size_t i = 0; i < BATCH; i++)
        REQUIRE(!words_present(map, keys[i]));

    /* Enough absent values that some pass a filter, and reach a chain's end. */
    for (size_t round = 0; round < 50; round++) {
        for (size_t i = 0; i < BATCH; i++)
            values[i] = random_next(&seed);
        REQUIRE(ic_revmap_evict_batch(map, values, BATCH, NULL, NULL) == 0);
    }
    words_finish(map);
}

static void a_false_positive_renews_its_filter(void **state)
{
    ic_revmap *map = create(8, 0);

    (void)state;
    words_put(map, 1, 0);
    for (int evicts = 0; evicts < 2; evicts++) {
        words_put(map, 2, 14); /* twice the prime of the smallest index */
        words_remove(map, 2);
        assert_true(ic_internal_revmap_may_have(&map->head.values, 14));
        assert_int_equal(evicts ? ic_revmap_evict(map, 14, NULL, NULL)
                                : ic_revmap_mark_stale(map, 14, NULL, NULL),
                         0);
        assert_false(ic_internal_revmap_may_have(&map->head.values, 14));
    }
    words_finish(map);
}

/* Few enough, among many, that the guard lets them be. */
static void counts_a_chain_longer_than_its_filter_can(void **state)
{
    ic_revmap *map = create(8, 0);

    (void)state;
    words_fill(map, COUNT - 20);
    for (uint64_t i = 1; i <= 20; i++) {
        words_put(map, i * PRIME, i * PRIME);
        assert_sound(ic_revmap_check(map));
    }
    assert_int_equal(ic_revmap_get_stats(map).key_probes, COUNT + 210);
    for (uint64_t i = 1; i <= 20; i++)
        assert_int_equal(ic_revmap_evict(map, i * PRIME, NULL, NULL), 1);
    assert_int_equal(ic_revmap_get_stats(map).value_probes, COUNT - 20);

    /* Now in one index at a time. */
    for (uint64_t i = 1; i <= 10; i++) {
        words_put(map, i * PRIME, COUNT + i);
        words_put(map, COUNT + i, i * PRIME);
    }
    for (uint64_t i = 1; i <= 10; i++) {
        assert_int_equal(ic_revmap_evict(map, COUNT + i, NULL, NULL), 1);
        assert_int_equal(ic_revmap_evict(map, i * PRIME, NULL, NULL), 1);
        assert_sound(ic_revmap_check(map));
    }
    words_finish(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_strides_do_not_collide_at_all),
        cmocka_unit_test(spreads_every_power_of_two_stride),
        cmocka_unit_test(spreads_multiples_of_its_own_size),
        cmocka_unit_test(a_seed_parts_colliding_keys),
        cmocka_unit_test(spreads_composite_keys),
        cmocka_unit_test(spreads_strides_in_each_field_of_any_key),
        cmocka_unit_test(hashes_every_byte_of_a_key),
        cmocka_unit_test(one_long_chain_among_good_keys_is_broken_up),
        cmocka_unit_test(rebinding_to_colliding_values_rehashes_in_place),
        cmocka_unit_test(random_keys_are_left_alone),
        cmocka_unit_test(the_filters_forget_departed_values),
        cmocka_unit_test(near_values_in_one_bucket_are_told_apart),
        cmocka_unit_test(the_filters_stop_round_strides),
        cmocka_unit_test(batches_follow_chains_of_scattered_values),
        cmocka_unit_test(a_false_positive_renews_its_filter),
        cmocka_unit_test(counts_a_chain_longer_than_its_filter_can),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

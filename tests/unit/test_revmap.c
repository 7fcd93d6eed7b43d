/* The revmap against its model, and what the model cannot reach. */
#include "support/testing.h"

#include "models/revmap_collisions.h"
#include "models/revmap_model.h"
#include "models/revmap_words.h"

static void agrees_with_its_model(void **state)
{
    (void)state;
    run_seeded(revmap_model_run, 72, 700);
}

static void release_nothing(void *context, void *block, size_t size)
{
    (void)context;
    (void)block;
    (void)size;
}

static void refuses_bad_options(void **state)
{
    ic_revmap_options long_key = {.key_size = IC_REVMAP_MAX_KEY_SIZE + 1};
    ic_revmap_options long_payload = {.payload_size = SIZE_MAX};
    ic_revmap_options half = {.allocator.release = release_nothing};
    ic_revmap *map = NULL;

    (void)state;
    assert_int_equal(ic_revmap_create(&long_key, &map), IC_TOO_LARGE);
    assert_int_equal(ic_revmap_create(&long_payload, &map), IC_TOO_LARGE);
    assert_int_equal(ic_revmap_create(&half, &map), IC_INVALID);
    assert_null(map);
    ic_revmap_destroy(map);
}

static void starts_empty_with_default_options(void **state)
{
    uint64_t key = UINT64_MAX;
    ic_revmap_cursor cursor;
    ic_revmap *map;

    (void)state;
    assert_ok(ic_revmap_create(NULL, &map));
    cursor = ic_revmap_scan(map);
    assert_null(ic_revmap_next(map, &cursor));
    assert_int_equal(ic_revmap_confirm_fill(map, 0), IC_STALE);
    assert_int_equal(ic_revmap_evict_batch(map, NULL, 0, NULL, NULL), 0);
    ic_revmap_clear(map);
    assert_ok(ic_revmap_shrink(map));
    assert_ok(ic_revmap_insert(map, &key, 0, NULL));
    assert_int_equal(ic_revmap_insert(map, &key, 1, NULL), IC_EXISTS);
    assert_int_equal(ic_revmap_evict(map, 0, NULL, NULL), 1);
    words_finish(map);
}

static void holds_the_largest_entries(void **state)
{
    static unsigned char key[IC_REVMAP_MAX_KEY_SIZE];
    ic_revmap_options options = {.key_size = sizeof key,
                                 .payload_size = IC_REVMAP_MAX_PAYLOAD_SIZE};
    ic_revmap *map;

    (void)state;
    assert_ok(ic_revmap_create(&options, &map));
    for (unsigned char last = 0; last < 3; last++) {
        key[sizeof key - 1] = last;
        assert_ok(ic_revmap_insert(map, key, 7, NULL));
    }
    assert_true(ic_revmap_get_stats(map).bytes < 4 * options.payload_size);
    assert_int_equal(ic_revmap_reserve(map, 1 << 22), IC_TOO_LARGE);
    words_finish(map);
}

static void assert_spread(const ic_revmap *map)
{
    ic_revmap_stats stats = ic_revmap_get_stats(map);
    size_t count = ic_revmap_count(map);

    assert_in_range(stats.key_probes, count, count + count / 2);
    assert_in_range(stats.value_probes, stats.values, count + count / 2);
}

static void spreads_every_stride(void **state)
{
    (void)state;
    for (unsigned shift = 0; shift <= 54; shift++) {
        ic_revmap *map = words_create(NULL, 0);

        for (uint64_t i = 0; i < 512; i++)
            words_put(map, i << shift, i << shift);
        assert_spread(map);
        ic_revmap_destroy(map);
    }
}

static void hashes_every_byte_of_a_key(void **state)
{
    (void)state;
    for (size_t size = 1; size <= 17; size++) {
        for (size_t at = 0; at < size; at++) {
            ic_revmap_options options = {.key_size = size};
            unsigned char key[17] = {0};
            ic_revmap *map;

            assert_ok(ic_revmap_create(&options, &map));
            for (; key[at] < 50; key[at]++)
                assert_ok(ic_revmap_insert(map, key, 0, NULL));
            assert_spread(map);
            ic_revmap_destroy(map);
        }
    }
}

static void a_seed_parts_colliding_keys(void **state)
{
    ic_revmap_options options = {.seed = UINT64_C(0x9e3779b97f4a7c15)};
    ic_revmap *map;

    (void)state;
    assert_ok(ic_revmap_create(&options, &map));
    for (uint64_t i = 0; i < 500; i++)
        words_put(map, revmap_colliding(0, i), revmap_colliding(0, i));
    assert_spread(map);
    words_finish(map);
}

static void the_filter_forgets_departed_values(void **state)
{
    ic_revmap *map = words_create(NULL, 0);
    const ic_revmap_internal_head *head = (const void *)map;
    size_t passed = 0;

    (void)state;
    words_fill(map, 100);
    for (uint64_t key = 100; key < 10000; key++) {
        words_remove(map, key - 100);
        words_put(map, key, key);
    }
    for (uint64_t value = 10000; value < 11000; value++)
        passed += ic_revmap_internal_may_have(
            head, ic_revmap_internal_hash(0, value));
    assert_in_range(passed, 0, 120);
    words_finish(map);
}

/* With four groups, each can be made to overflow into the next. */
static void a_miss_ends_when_every_group_was_passed(void **state)
{
    ic_revmap *map = words_create(NULL, 0);

    (void)state;
    assert_ok(ic_revmap_reserve(map, 24));
    for (uint64_t group = 0; group < 4; group++) {
        for (uint64_t i = 0; i < 13; i++)
            words_put(map, revmap_unhash(0, group << 32 | i), i);
        for (uint64_t i = 0; i < 12; i++)
            words_remove(map, revmap_unhash(0, group << 32 | i));
    }
    assert_true(ic_revmap_get_stats(map).key_probes >= 4 + 4);
    assert_false(words_present(map, 1));
    words_finish(map);
}

/* Each value sets filter bits of its own, and the later ones are displaced. */
static void a_remade_filter_keeps_displaced_values(void **state)
{
    ic_revmap *map = words_create(NULL, 0);

    (void)state;
    assert_ok(ic_revmap_reserve(map, 24));
    for (uint64_t i = 0; i < 16; i++)
        words_put(map, i, revmap_unhash(0, i << 58));
    for (uint64_t i = 0; i < 10; i++)
        words_remove(map, i);
    words_put(map, 16, revmap_unhash(0, UINT64_C(16) << 58));
    for (uint64_t i = 10; i <= 16; i++)
        assert_int_equal(
            ic_revmap_evict(map, revmap_unhash(0, i << 58), NULL, NULL), 1);
    words_finish(map);
}

static void reserving_one_more_each_time_seldom_allocates(void **state)
{
    faulty_allocator faulty = {0};
    ic_revmap *map = words_create(&faulty, 0);

    (void)state;
    for (size_t key = 0; key < 5000; key++) {
        faulty.forbidden = false;
        assert_ok(ic_revmap_reserve(map, key + 1));
        faulty.forbidden = true;
        words_put(map, key, key);
    }
    assert_in_range(faulty.requests, 1, 32);
    words_finish(map);
}

static void count_call(void *calls, ic_revmap_entry *entry)
{
    (void)entry;
    ++*(size_t *)calls;
}

static void a_long_batch_reaches_every_value(void **state)
{
    ic_revmap *map = words_create(NULL, 0);
    uint64_t values[101];
    size_t calls = 0;

    (void)state;
    words_fill(map, 300);
    for (uint64_t i = 0; i < 101; i++)
        values[i] = 2 * i;
    assert_int_equal(
        ic_revmap_mark_stale_batch(map, values, 101, count_call, &calls), 101);
    assert_int_equal(calls, 101);
    assert_int_equal(ic_revmap_evict_batch(map, values, 100, NULL, NULL), 100);
    assert_true(words_present(map, 200));
    words_finish(map);
}

static void gives_memory_back_after_a_spike(void **state)
{
    ic_revmap *map = words_create(NULL, 0);
    size_t empty = ic_revmap_get_stats(map).bytes;
    ic_revmap_entry *last;
    ic_revmap_cursor cursor = ic_revmap_scan(map);

    (void)state;
    words_fill(map, 12000);
    last = words_put(map, 12000, 0);
    for (uint64_t key = 1; key < 12000; key++)
        words_remove(map, key);
    assert_int_equal(words_key(ic_revmap_next(map, &cursor)), 0);
    assert_ok(ic_revmap_shrink(map));
    assert_true(ic_revmap_get_stats(map).bytes < 40000);
    assert_ptr_equal(ic_revmap_next(map, &cursor), last);
    assert_null(ic_revmap_next(map, &cursor));

    /* The gaps among the slabs are filled before any is added beyond. */
    assert_ok(ic_revmap_reserve(map, 3000));
    cursor = ic_revmap_scan(map);
    assert_true(words_put(map, 1, 1) != last);
    while (ic_revmap_next(map, &cursor) != last)
        continue;
    assert_null(ic_revmap_next(map, &cursor));
    assert_sound(ic_revmap_check(map));

    ic_revmap_clear(map);
    assert_ok(ic_revmap_shrink(map));
    assert_int_equal(ic_revmap_get_stats(map).bytes, empty);
    words_finish(map);
}

static void clearing_a_sparse_map_does_not_wipe_its_indexes(void **state)
{
    ic_revmap *map = words_create(NULL, 0);
    const ic_revmap_internal_head *head = (const void *)map;
    uint8_t *unused_tag;

    (void)state;
    assert_ok(ic_revmap_reserve(map, 1000));
    words_fill(map, 5);
    unused_tag = &head->keys.groups[0].tags[IC_REVMAP_INTERNAL_GROUP_SLOTS - 1];
    *unused_tag = 99;
    ic_revmap_clear(map);
    assert_int_equal(ic_revmap_count(map), 0);
    assert_int_equal(*unused_tag, 99);
    words_finish(map);
}

typedef struct hearing {
    ic_revmap *map;
    jmp_buf landing;
    int markings[3]; /* by key */
    int evictions[3];
} hearing;

/* Told that key 2 is stale, it starts an eviction that throws at key 0. */
static void hear(void *context, ic_revmap_entry *entry)
{
    hearing *heard = context;
    uint64_t key = words_key(entry);

    if (ic_revmap_is_evicting(entry)) {
        heard->evictions[key]++;
        longjmp(heard->landing, 1);
    }
    heard->markings[key]++;
    if (key != 2)
        return;
    if (setjmp(heard->landing) == 0)
        ic_revmap_evict(heard->map, 8, hear, heard);
}

static void a_hook_knows_which_call_it_serves(void **state)
{
    const uint64_t values[] = {7, 8};
    hearing heard = {.map = words_create(NULL, 0)};
    ic_revmap_entry *left_behind;

    (void)state;
    words_put(heard.map, 2, 7);
    words_put(heard.map, 1, 8);
    left_behind = words_put(heard.map, 0, 8);
    assert_int_equal(
        ic_revmap_mark_stale_batch(heard.map, values, 2, hear, &heard), 3);
    assert_memory_equal(heard.markings, ((int[]){0, 1, 1}), sizeof(int[3]));
    assert_memory_equal(heard.evictions, ((int[]){1, 0, 0}), sizeof(int[3]));

    assert_true(ic_revmap_is_evicting(left_behind));
    assert_ok(ic_revmap_rebind(heard.map, ic_revmap_key(left_behind), 8));
    assert_false(ic_revmap_is_evicting(left_behind));
    words_finish(heard.map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_its_model),
        cmocka_unit_test(refuses_bad_options),
        cmocka_unit_test(a_hook_knows_which_call_it_serves),
        cmocka_unit_test(starts_empty_with_default_options),
        cmocka_unit_test(holds_the_largest_entries),
        cmocka_unit_test(spreads_every_stride),
        cmocka_unit_test(hashes_every_byte_of_a_key),
        cmocka_unit_test(a_seed_parts_colliding_keys),
        cmocka_unit_test(the_filter_forgets_departed_values),
        cmocka_unit_test(a_miss_ends_when_every_group_was_passed),
        cmocka_unit_test(a_remade_filter_keeps_displaced_values),
        cmocka_unit_test(reserving_one_more_each_time_seldom_allocates),
        cmocka_unit_test(a_long_batch_reaches_every_value),
        cmocka_unit_test(gives_memory_back_after_a_spike),
        cmocka_unit_test(clearing_a_sparse_map_does_not_wipe_its_indexes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The revmap against its model, and what the model cannot reach. */
#include "support/testing.h"

#include <stdlib.h>

#include "revmap/revmap_collisions.h"
#include "revmap/revmap_model.h"
#include "revmap/revmap_words.h"

static void agrees_with_its_model(void **state)
{
    (void)state;
    run_seeded(revmap_model_run, 120, 900);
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
    ic_revmap_options long_history = {.history = IC_REVMAP_MAX_HISTORY + 1};
    ic_revmap *map = NULL;

    (void)state;
    assert_int_equal(ic_revmap_create(&long_key, &map), IC_TOO_LARGE);
    assert_int_equal(ic_revmap_create(&long_payload, &map), IC_TOO_LARGE);
    assert_int_equal(ic_revmap_create(&long_history, &map), IC_TOO_LARGE);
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
    assert_int_equal(ic_revmap_reserve(map, 1 << 26), IC_TOO_LARGE);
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
    assert_in_range(faulty.requests, 1, 32 + 5000 / 64);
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
    assert_true(ic_revmap_get_stats(map).bytes < empty + 12000);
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

/* Serves the map itself, and then only notes the size of the indexes. */
static void *note_largest(void *largest, size_t size)
{
    if (*(size_t *)largest == 0) {
        *(size_t *)largest = size;
        return malloc(size);
    }
    *(size_t *)largest = size;
    return NULL;
}

static void the_stated_entries_need_no_block_over_a_gigabyte(void **state)
{
    size_t largest = 0;
    ic_revmap_options options = {
        .allocator = {.allocate = note_largest, .context = &largest}};
    ic_revmap *map;

    (void)state;
    assert_ok(ic_revmap_create(&options, &map));
    assert_int_equal(ic_revmap_reserve(map, 184549376), IC_NO_MEMORY);
    assert_in_range(largest, 184549376, ONE_GB_CEILING);
    free(map);
}

static void read_payload(void *arguments)
{
    void **pair = arguments;

    ic_revmap_payload(pair[0], pair[1]);
}

static void read_validity(void *arguments)
{
    void **pair = arguments;

    ic_revmap_is_valid(pair[0], pair[1]);
}

static void step_cursor(void *arguments)
{
    void **pair = arguments;

    ic_revmap_next(pair[0], pair[1]);
}

static void evict_no_array(void *map)
{
    ic_revmap_evict_batch(map, NULL, 1, NULL, NULL);
}

static void asserts_its_preconditions(void **state)
{
    ic_revmap *map = words_create(NULL, 0), *other = words_create(NULL, 0);
    ic_revmap_entry *entry = words_put(other, 1, 7);
    ic_revmap_cursor cursor = ic_revmap_scan_value(other, 7);

    (void)state;
    assert_true(breaks_precondition(read_payload, (void *[]){map, entry}));
    assert_true(breaks_precondition(read_validity, (void *[]){map, entry}));
    assert_true(breaks_precondition(step_cursor, (void *[]){map, &cursor}));
    assert_true(breaks_precondition(evict_no_array, map));
    words_finish(map);
    words_finish(other);
}

static void list_key(void *next, ic_revmap_entry *entry)
{
    *(*(uint64_t **)next)++ = words_key(entry);
}

/* The hash changes its course here, for keys and for values. */
static void no_order_depends_on_the_seed(void **state)
{
    uint64_t orders[2][600];

    (void)state;
    for (uint64_t seed = 0; seed < 2; seed++) {
        uint64_t *next = orders[seed];
        ic_revmap_cursor cursor;
        ic_revmap_entry *entry;
        ic_revmap *map;

        assert_ok(ic_revmap_create(&(ic_revmap_options){.seed = seed}, &map));
        for (uint64_t i = 0; i < 300; i++)
            words_put(map, revmap_colliding(i), revmap_colliding(i / 2));
        for (cursor = ic_revmap_scan(map);
             (entry = ic_revmap_next(map, &cursor));)
            list_key(&next, entry);
        assert_int_equal(ic_revmap_evict_all(map, list_key, &next), 300);
        words_finish(map);
    }
    assert_memory_equal(orders[0], orders[1], sizeof orders[0]);
}

static void every_byte_of_a_key_is_hashed(void **state)
{
    (void)state;
    for (size_t size = 1; size <= 17; size++) {
        for (size_t at = 0; at < size; at++) {
            unsigned char key[17] = {0};
            ic_revmap *map;

            assert_ok(
                ic_revmap_create(&(ic_revmap_options){.key_size = size}, &map));
            for (; key[at] < 100; key[at]++)
                assert_ok(ic_revmap_insert(map, key, 0, NULL));
            assert_in_range(ic_revmap_get_stats(map).key_probes, 100, 250);
            words_finish(map);
        }
    }
}

static void a_stale_key_does_not_hide_older_entries(void **state)
{
    ic_revmap *map = words_create(NULL, 0);
    size_t calls = 0;
    uint64_t key = 1;

    (void)state;
    for (uint64_t i = 0; i < 3; i++)
        words_put(map, i, 7);
    assert_true(ic_revmap_mark_key_stale(map, &key));
    assert_false(ic_revmap_mark_key_stale(map, &key));
    assert_true(words_valid(map, 0) && words_valid(map, 2));
    assert_true(words_present(map, 1) && !words_valid(map, 1));
    assert_int_equal(ic_revmap_mark_stale(map, 7, count_call, &calls), 2);
    assert_int_equal(calls, 3);
    assert_false(words_valid(map, 0));
    words_finish(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_its_model),
        cmocka_unit_test(refuses_bad_options),
        cmocka_unit_test(starts_empty_with_default_options),
        cmocka_unit_test(holds_the_largest_entries),
        cmocka_unit_test(reserving_one_more_each_time_seldom_allocates),
        cmocka_unit_test(a_long_batch_reaches_every_value),
        cmocka_unit_test(gives_memory_back_after_a_spike),
        cmocka_unit_test(the_stated_entries_need_no_block_over_a_gigabyte),
        cmocka_unit_test(asserts_its_preconditions),
        cmocka_unit_test(no_order_depends_on_the_seed),
        cmocka_unit_test(every_byte_of_a_key_is_hashed),
        cmocka_unit_test(a_stale_key_does_not_hide_older_entries),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The revmap against its model, and what the model cannot reach. */
#include "support/testing.h"

#include <stdlib.h>

#include "revmap/revmap_model.h"
#include "revmap/revmap_words.h"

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
    assert_int_equal(ic_revmap_reserve(map, 46137344), IC_NO_MEMORY);
    assert_in_range(largest, 46137344, ONE_GB_CEILING);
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

static void unrelated_news_does_not_spoil_a_fill(void **state)
{
    ic_revmap *map = words_create(NULL, 0);
    unsigned loads = 0;

    (void)state;
    for (uint64_t read = 0; read < 1000; read++) {
        ic_revmap_ticket ticket = ic_revmap_begin_fill(map);

        if (words_valid(map, 1))
            continue;
        loads++;
        ic_revmap_evict(map, 50000 + read, NULL, NULL);
        if (ic_revmap_confirm_fill_value(map, ticket, 42) == IC_OK)
            words_put(map, 1, 42);
    }
    assert_int_equal(loads, 1);
    words_finish(map);
}

static void a_fill_is_refused_however_old_its_own_news(void **state)
{
    ic_revmap *map = words_create(NULL, 0);
    ic_revmap_ticket ticket = ic_revmap_begin_fill(map);

    (void)state;
    assert_int_equal(ic_revmap_confirm_fill_value(map, 0, 42), IC_STALE);
    assert_int_equal(ic_revmap_confirm_fill_value(map, ticket + 1, 42),
                     IC_STALE);
    ic_revmap_evict(map, 42, NULL, NULL);
    for (uint64_t news = 1; news < 200; news++) {
        assert_int_equal(ic_revmap_confirm_fill_value(map, ticket, 42),
                         IC_STALE);
        assert_int_equal(ic_revmap_confirm_fill_value(map, ticket, 43),
                         news <= 64 ? IC_OK : IC_STALE);
        ic_revmap_mark_stale(map, 1000 + news, NULL, NULL);
    }
    words_finish(map);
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
    assert_int_equal(calls, 2);
    assert_false(words_valid(map, 0));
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
        cmocka_unit_test(reserving_one_more_each_time_seldom_allocates),
        cmocka_unit_test(a_long_batch_reaches_every_value),
        cmocka_unit_test(gives_memory_back_after_a_spike),
        cmocka_unit_test(the_stated_entries_need_no_block_over_a_gigabyte),
        cmocka_unit_test(asserts_its_preconditions),
        cmocka_unit_test(unrelated_news_does_not_spoil_a_fill),
        cmocka_unit_test(a_fill_is_refused_however_old_its_own_news),
        cmocka_unit_test(a_stale_key_does_not_hide_older_entries),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

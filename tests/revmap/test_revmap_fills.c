/* Storing an answer that an invalidation may have overtaken. */
#include "support/testing.h"

#include "revmap/revmap_words.h"

static ic_revmap *map;

static int create(void **state)
{
    (void)state;
    map = words_create(NULL, sizeof(int));
    return 0;
}

static int destroy(void **state)
{
    (void)state;
    words_finish(map);
    return 0;
}

static ic_status store(ic_revmap_ticket ticket, uint64_t key, uint64_t value)
{
    return ic_revmap_store(map, ticket, &key, &value, NULL, NULL);
}

static ic_status store_negative(ic_revmap_ticket ticket, uint64_t key)
{
    return ic_revmap_store(map, ticket, &key, NULL, NULL, NULL);
}

static void a_changed_key_counts_against_its_own_fill(void **state)
{
    const uint64_t key = 7;

    (void)state;
    for (int removes = 0; removes < 2; removes++) {
        ic_revmap_ticket ticket = ic_revmap_begin_fill(map);

        if (removes)
            assert_int_equal(ic_revmap_remove(map, &key), IC_NOT_FOUND);
        else
            assert_false(ic_revmap_mark_key_stale(map, &key));
        assert_int_equal(store(ticket, key, 42), IC_STALE);
        assert_int_equal(store_negative(ticket, key), IC_STALE);
        assert_int_equal(ic_revmap_confirm_fill(map, ticket), IC_STALE);
        assert_int_equal(ic_revmap_confirm_fill_value(map, ticket, 42),
                         IC_STALE);
        assert_ok(store(ticket, 8, key));
        assert_ok(store_negative(ticket, 9));
        ic_revmap_clear(map);
    }
}

static void a_key_is_not_taken_for_a_value_under_a_small_seed(void **state)
{
    ic_revmap_ticket ticket;

    (void)state;
    words_finish(map);
    assert_ok(ic_revmap_create(&(ic_revmap_options){.seed = 7}, &map));
    ticket = ic_revmap_begin_fill(map);
    ic_revmap_evict(map, 0, NULL, NULL);
    assert_ok(store(ticket, 7, 42));
}

static void a_negative_answer_yields_to_any_value(void **state)
{
    ic_revmap_ticket ticket = ic_revmap_begin_fill(map);

    (void)state;
    ic_revmap_evict(map, 1, NULL, NULL);
    ic_revmap_remove(map, &(uint64_t){2});
    assert_int_equal(store_negative(ticket, 7), IC_STALE);
    assert_ok(store(ticket, 7, 42));
}

static void a_ticket_that_was_never_given_is_refused(void **state)
{
    (void)state;
    assert_int_equal(store(0, 7, 42), IC_STALE);
    assert_int_equal(store(ic_revmap_begin_fill(map) + 1, 7, 42), IC_STALE);
}

static void a_busy_cache_still_caches(void **state)
{
    ic_revmap_ticket ticket = ic_revmap_begin_fill(map);

    (void)state;
    ic_revmap_evict(map, 43, NULL, NULL);
    for (uint64_t i = 0; i < 10000; i++) {
        ic_revmap_evict(map, 100 + i % 5, NULL, NULL);
        ic_revmap_remove(map, &(uint64_t){1});
    }
    assert_ok(store(ticket, 7, 42));
    assert_int_equal(store(ticket, 8, 43), IC_STALE);
}

static void the_history_option_lengthens_a_fill(void **state)
{
    ic_revmap_ticket ticket;

    (void)state;
    for (size_t history = 0; history <= 5000; history += 5000) {
        words_finish(map);
        assert_ok(
            ic_revmap_create(&(ic_revmap_options){.history = history}, &map));
        ticket = ic_revmap_begin_fill(map);
        for (uint64_t value = 100; value < 5100; value++)
            ic_revmap_evict(map, value, NULL, NULL);
        assert_int_equal(store(ticket, 7, 42), history > 0 ? IC_OK : IC_STALE);
    }
}

/* The outer build reads version 1, and then hears of 2 and builds that. */
static void a_nested_build_is_not_overwritten(void **state)
{
    const uint64_t key = 42;
    ic_revmap_entry *held = words_put(map, key, key), *entry = NULL;
    ic_revmap_ticket outer, inner;

    (void)state;
    ic_revmap_mark_stale(map, key, NULL, NULL);
    outer = ic_revmap_begin_fill(map);
    ic_revmap_mark_stale(map, key, NULL, NULL);
    inner = ic_revmap_begin_fill(map);
    assert_ok(ic_revmap_store(map, inner, &key, &key, &(int){2}, &entry));
    assert_ptr_equal(entry, held);
    assert_int_equal(ic_revmap_store(map, outer, &key, &key, &(int){1}, NULL),
                     IC_STALE);
    assert_int_equal(ic_revmap_store(map, inner, &key, &key, &(int){3}, NULL),
                     IC_EXISTS);
    assert_int_equal(*(int *)ic_revmap_payload(map, held), 2);
    assert_true(words_valid(map, key));
}

static void rebuild_all(void *calls, ic_revmap_entry *entry)
{
    ic_revmap_ticket ticket = ic_revmap_begin_fill(map);

    assert_ok(store(ticket, words_key(entry), 7));
    if (++*(int *)calls == 1)
        assert_int_equal(store(ticket, words_key(entry) ^ 1, 7), IC_STALE);
}

/* Otherwise its payload would leak, and its dependents would never hear. */
static void a_store_does_not_cancel_a_hook(void **state)
{
    int calls = 0;

    (void)state;
    words_put(map, 0, 7);
    words_put(map, 1, 7);
    assert_int_equal(ic_revmap_mark_stale(map, 7, rebuild_all, &calls), 2);
    assert_int_equal(calls, 2);
    calls = 0;
    assert_int_equal(ic_revmap_evict(map, 7, rebuild_all, &calls), 0);
    assert_int_equal(calls, 2);
}

static void a_key_that_was_marked_is_refilled(void **state)
{
    const uint64_t key = 1;

    (void)state;
    words_put(map, key, 7);
    assert_true(ic_revmap_mark_key_stale(map, &key));
    assert_ok(store(ic_revmap_begin_fill(map), key, 8));
    assert_true(words_valid(map, key));
}

#define ON_A_MAP(test) cmocka_unit_test_setup_teardown(test, create, destroy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_MAP(a_changed_key_counts_against_its_own_fill),
        ON_A_MAP(a_key_is_not_taken_for_a_value_under_a_small_seed),
        ON_A_MAP(a_negative_answer_yields_to_any_value),
        ON_A_MAP(a_ticket_that_was_never_given_is_refused),
        ON_A_MAP(a_busy_cache_still_caches),
        ON_A_MAP(the_history_option_lengthens_a_fill),
        ON_A_MAP(a_nested_build_is_not_overwritten),
        ON_A_MAP(a_store_does_not_cancel_a_hook),
        ON_A_MAP(a_key_that_was_marked_is_refilled),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

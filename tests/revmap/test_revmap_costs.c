/* Each cost in revmap.h, counted at n and 10n in its least favourable use. */
#include "support/testing.h"

#include "revmap/revmap_words.h"
#include "support/steps/steps.h"

#define N 1000
#define SHARED 42 /* the value of a large group */

/* The variant of the scenario that is running. */
static unsigned way;

static uint64_t finish(ic_revmap *map)
{
    uint64_t steps = steps_taken();

    words_finish(map);
    return steps;
}

static ic_revmap *create_group(size_t n)
{
    ic_revmap *map = words_create(NULL, 0);

    for (uint64_t key = 0; key < n; key++)
        words_put(map, key, SHARED);
    return map;
}

static void ignore(void *context, ic_revmap_entry *entry)
{
    (void)context;
    (void)entry;
}

static void rebuild(void *map, ic_revmap_entry *entry)
{
    assert_ok(
        ic_revmap_rebind(map, ic_revmap_key(entry), ic_revmap_value(entry)));
}

/* Distinct values, one value, negatives, and multiples of every prime used. */
static uint64_t inserting(size_t n)
{
    ic_revmap *map = words_create(NULL, 0);

    for (uint64_t i = 0; i < n; i++) {
        uint64_t bad = i * 4093 * 16381 * 65521;

        if (way == 2)
            words_put_negative(map, i);
        else if (way == 3)
            words_put(map, bad, bad);
        else
            words_put(map, i, way == 0 ? i : SHARED);
    }
    return finish(map);
}

static uint64_t reserving_one_more_each_time(size_t n)
{
    ic_revmap *map = words_create(NULL, 0);

    for (size_t count = 0; count < n; count++)
        assert_ok(ic_revmap_reserve(map, count));
    return finish(map);
}

/* The same number of calls, spread over a group of n. */
static uint64_t working_by_key(size_t n)
{
    ic_revmap *map = create_group(n);

    steps_restart();
    for (uint64_t key = 0; key < n; key += n / 100) {
        ic_revmap_entry *entry = ic_revmap_find(map, &key);

        REQUIRE(ic_revmap_is_valid(map, entry) && !words_present(map, ~key));
        REQUIRE(!ic_revmap_is_negative(entry) && !ic_revmap_is_evicting(entry));
        REQUIRE(ic_revmap_payload(map, entry) != NULL);
        REQUIRE(ic_revmap_mark_key_stale(map, &key));
        rebuild(map, entry);
        assert_ok(ic_revmap_rebind_negative(map, &key));
        assert_ok(ic_revmap_unbind(map, &key));
        words_remove(map, key);
        assert_ok(ic_revmap_insert_unbound(map, &key, NULL));
    }
    return finish(map);
}

static uint64_t asking_about_the_map(size_t n)
{
    ic_revmap *map = create_group(n);
    ic_revmap_ticket ticket = ic_revmap_begin_fill(map);
    ic_revmap_cursor cursor;

    for (uint64_t value = 100; value < 100 + n; value++)
        ic_revmap_evict(map, value, NULL, NULL);
    steps_restart();
    REQUIRE(ic_revmap_count(map) == n && ic_revmap_get_stats(map).values == 1);
    REQUIRE(ic_revmap_confirm_fill(map, ticket) == IC_STALE);
    assert_ok(ic_revmap_confirm_fill_value(map, ticket + n - 64, 0));
    cursor = ic_revmap_scan_value(map, SHARED);
    REQUIRE(ic_revmap_next(map, &cursor) != NULL);
    ic_revmap_mark_all_stale(map);
    return finish(map);
}

static uint64_t evicting_a_few_among_many(size_t n)
{
    ic_revmap *map = words_create(NULL, 0);

    words_fill(map, n);
    steps_restart();
    for (uint64_t value = 0; value < 100; value += 4) {
        const uint64_t batch[] = {value + 1, n + value};

        REQUIRE(ic_revmap_evict(map, value, NULL, NULL) == 1);
        REQUIRE(ic_revmap_evict_batch(map, batch, 2, ignore, NULL) == 1);
        REQUIRE(ic_revmap_evict_later(map, value + 2) == 1);
        REQUIRE(ic_revmap_evict(map, value + 3, ignore, NULL) == 2);
    }
    return finish(map);
}

/* Entries that are stale or queued already cost nothing. */
static uint64_t marking_a_few_among_many_stale(size_t n)
{
    ic_revmap *map = create_group(n);

    for (uint64_t key = n; key < 2 * n; key++) {
        words_put_negative(map, key);
        words_put(map, key + n, 7);
    }
    for (uint64_t key = 0; key < 2 * n; key++)
        REQUIRE(ic_revmap_mark_key_stale(map, &key));
    ic_revmap_mark_stale(map, SHARED, ignore, NULL);
    ic_revmap_evict_later(map, 7);
    steps_restart();
    for (uint64_t key = 0; key < 100; key++) {
        assert_ok(ic_revmap_rebind(map, &key, SHARED));
        REQUIRE(ic_revmap_mark_stale(map, SHARED, ignore, NULL) == 1);
        REQUIRE(ic_revmap_evict_later(map, 7) == 0);
        assert_ok(ic_revmap_rebind(map, &key, SHARED));
        REQUIRE(ic_revmap_mark_stale_later(map, SHARED) == 1);
    }
    return finish(map);
}

typedef enum walk {
    EVICT,
    MARK_STALE,
    SCAN_VALUE,
    SCAN_ALL,
    EVICT_ALL,
    WALKS
} walk;

static void walk_group(ic_revmap *map, walk how, ic_revmap_hook hook)
{
    ic_revmap_cursor cursor = how == SCAN_ALL
                                  ? ic_revmap_scan(map)
                                  : ic_revmap_scan_value(map, SHARED);
    ic_revmap_entry *entry;

    if (how == EVICT)
        ic_revmap_evict(map, SHARED, hook, map);
    else if (how == MARK_STALE)
        ic_revmap_mark_stale(map, SHARED, hook, map);
    else if (how == EVICT_ALL)
        ic_revmap_evict_all(map, hook, map);
    else
        while ((entry = ic_revmap_next(map, &cursor)) != NULL)
            hook(map, entry);
}

static void remove_next(void *map, ic_revmap_entry *entry)
{
    words_remove(map, words_key(entry) ^ 1);
}

static void rebuild_and_remove_next(void *map, ic_revmap_entry *entry)
{
    remove_next(map, entry);
    rebuild(map, entry);
}

/* Of each four, one stays in place, and two go with the cursor between them. */
static void remove_self_and_next(void *map, ic_revmap_entry *entry)
{
    if (words_key(entry) % 4 >= 2)
        return;
    remove_next(map, entry);
    words_remove(map, words_key(entry));
}

static void mark_again(void *map, ic_revmap_entry *entry)
{
    (void)entry;
    ic_revmap_mark_stale(map, SHARED, ignore, NULL);
}

static const ic_revmap_hook meddlers[] = {ignore,
                                          rebuild,
                                          remove_next,
                                          rebuild_and_remove_next,
                                          remove_self_and_next,
                                          mark_again};
#define MEDDLERS (sizeof meddlers / sizeof *meddlers)

static uint64_t walking_while_meddling(size_t n)
{
    ic_revmap *map = create_group(n);

    steps_restart();
    walk_group(map, (walk)(way % WALKS), meddlers[way / WALKS]);
    return finish(map);
}

static void invalidate_repeats(void *map, ic_revmap_entry *unused)
{
    static const ic_revmap_hook hooks[] = {NULL, ignore, rebuild};
    static uint64_t values[10 * N];
    size_t count = ic_revmap_count(map) - 1;

    (void)unused;
    for (size_t i = 0; i < count; i++)
        values[i] = SHARED;
    (way % 2 == 0 ? ic_revmap_evict_batch : ic_revmap_mark_stale_batch)(
        map, values, count, hooks[way / 2 % 3], map);
}

/* By itself, or from a hook. */
static uint64_t repeating_a_value_in_a_batch(size_t n)
{
    ic_revmap *map = create_group(n);

    words_put(map, n, 0);
    steps_restart();
    if (way < 6)
        invalidate_repeats(map, NULL);
    else
        ic_revmap_evict(map, 0, invalidate_repeats, map);
    return finish(map);
}

static void evict_dependents(void *map, ic_revmap_entry *entry)
{
    ic_revmap_evict_later(map, words_key(entry));
    ic_revmap_evict_later(map, SHARED);
}

static void mark_dependents(void *map, ic_revmap_entry *entry)
{
    ic_revmap_mark_stale_later(map, words_key(entry));
    ic_revmap_mark_stale_later(map, SHARED);
}

static void evict_at_once(void *map, ic_revmap_entry *entry)
{
    ic_revmap_evict(map, words_key(entry), evict_at_once, map);
}

static void evict_with_another_hook(void *map, ic_revmap_entry *entry)
{
    ic_revmap_evict(map, words_key(entry), ignore, NULL);
}

static uint64_t cascading(size_t n)
{
    ic_revmap *map = create_group(n);

    for (uint64_t key = n; key < 2 * n; key++) {
        words_put_negative(map, key);
        words_put(map, key + n, key);
    }
    steps_restart();
    if (way == 0) {
        REQUIRE(ic_revmap_mark_stale(map, SHARED, mark_dependents, map) ==
                2 * n);
    } else {
        const ic_revmap_hook hooks[] = {evict_dependents, evict_at_once,
                                        evict_with_another_hook};

        ic_revmap_evict(map, SHARED, hooks[way - 1], map);
        REQUIRE(ic_revmap_count(map) == 0);
    }
    return finish(map);
}

static jmp_buf landing;

static void give_up(void *context, ic_revmap_entry *entry)
{
    (void)context;
    (void)entry;
    longjmp(landing, 1);
}

static uint64_t evicting_again_after_each_throw(size_t n)
{
    ic_revmap *map = create_group(n);

    steps_restart();
    (void)setjmp(landing);
    ic_revmap_evict(map, SHARED, give_up, NULL);
    REQUIRE(ic_revmap_count(map) == 0);
    return finish(map);
}

static uint64_t sweeping_a_mostly_empty_map(size_t n)
{
    ic_revmap *map = words_create(NULL, 0);

    /* Room that is reserved last is used first. */
    assert_ok(ic_revmap_reserve(map, n));
    words_fill(map, 2);
    steps_restart();
    walk_group(map, SCAN_ALL, ignore);
    REQUIRE(ic_revmap_evict_all(map, ignore, NULL) == 2);
    words_fill(map, 2);
    ic_revmap_clear(map);
    return finish(map);
}

static uint64_t tending_a_full_map(size_t n)
{
    ic_revmap *map = create_group(n);

    steps_restart();
    assert_ok(ic_revmap_reserve(map, 4 * n));
    assert_ok(ic_revmap_shrink(map));
    REQUIRE_SOUND(ic_revmap_check(map));
    ic_revmap_clear(map);
    ic_revmap_destroy(map);
    return steps_taken();
}

static void calls_by_key_are_constant(void **state)
{
    (void)state;
    for (way = 0; way < 4; way++)
        assert_linear_steps(inserting, N);
    assert_constant_steps(working_by_key, N);
    assert_constant_steps(asking_about_the_map, N);
}

static void invalidations_follow_their_matches(void **state)
{
    (void)state;
    assert_constant_steps(evicting_a_few_among_many, N);
    assert_constant_steps(marking_a_few_among_many_stale, N);
    for (way = 0; way < 12; way++)
        assert_linear_steps(repeating_a_value_in_a_batch, N);
    for (way = 0; way < 4; way++)
        assert_linear_steps(cascading, N);
    assert_linear_steps(evicting_again_after_each_throw, N);
}

static void walks_survive_changes_cheaply(void **state)
{
    (void)state;
    for (way = 0; way < WALKS * MEDDLERS; way++)
        assert_linear_steps(walking_while_meddling, N);
}

static void room_costs_what_is_held_now(void **state)
{
    (void)state;
    assert_linear_steps(reserving_one_more_each_time, N);
    assert_linear_steps(tending_a_full_map, N);
    /* It reads one word for each 4,096 places of room. */
    steps_compare("sweeping", sweeping_a_mostly_empty_map, 2 * N, 125);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_by_key_are_constant),
        cmocka_unit_test(invalidations_follow_their_matches),
        cmocka_unit_test(walks_survive_changes_cheaply),
        cmocka_unit_test(room_costs_what_is_held_now),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

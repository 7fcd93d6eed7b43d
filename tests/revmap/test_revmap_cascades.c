/* Hooks that invalidate: a flat stack, the right hook, and throws. */
#include "support/testing.h"

#include <stdlib.h>

#include "revmap/revmap_words.h"

#define COUNT 20000
#define DEPENDENT (UINT64_C(1) << 40)
#define UNUSED UINT64_MAX

static ic_revmap *map;
static unsigned heard[COUNT]; /* by key, modulo DEPENDENT */
static size_t calls, depth, deepest;
static jmp_buf landing;

/* What the hook `follow` does after counting. */
static void (*step)(void *context, ic_revmap_entry *entry);

static int create(void **state)
{
    (void)state;
    map = words_create(NULL, sizeof(uint64_t));
    memset(heard, 0, sizeof heard);
    calls = depth = deepest = 0;
    return 0;
}

static int destroy(void **state)
{
    (void)state;
    words_finish(map);
    return 0;
}

static void note(const ic_revmap_entry *entry)
{
    calls++;
    heard[words_key(entry) % DEPENDENT]++;
}

static void only_note(void *context, ic_revmap_entry *entry)
{
    (void)context;
    note(entry);
}

static void follow(void *context, ic_revmap_entry *entry)
{
    note(entry);
    if (++depth > deepest)
        deepest = depth;
    REQUIRE(depth < 100);
    step(context, entry);
    depth--;
}

/* Key k depends on key k - 1, and key 0 on the last. */
static void build_ring(void)
{
    for (uint64_t key = 0; key < COUNT; key++)
        words_put(map, key, (key + COUNT - 1) % COUNT);
}

/* Negative entries, each with one other that depends on its key. */
static void build_negatives(void)
{
    for (uint64_t key = 0; key < COUNT; key++) {
        words_put_negative(map, key);
        words_put(map, DEPENDENT + key, key);
    }
}

static void assert_each_heard(unsigned times)
{
    for (uint64_t key = 0; key < COUNT; key++) {
        assert_int_equal(heard[key], times);
        assert_false(words_valid(map, key) ||
                     words_valid(map, DEPENDENT + key));
    }
}

static void evict_next(void *context, ic_revmap_entry *entry)
{
    uint64_t key = words_key(entry);

    ic_revmap_evict(map, key, follow, context);
    REQUIRE(words_key(entry) == key && ic_revmap_payload(map, entry) != NULL);
}

static void mark_next(void *context, ic_revmap_entry *entry)
{
    ic_revmap_mark_stale(map, words_key(entry), follow, context);
}

static void evict_next_later(void *context, ic_revmap_entry *entry)
{
    (void)context;
    ic_revmap_evict_later(map, words_key(entry));
}

static void mark_next_later(void *context, ic_revmap_entry *entry)
{
    (void)context;
    ic_revmap_mark_stale_later(map, words_key(entry));
}

static void batch_next(void *context, ic_revmap_entry *entry)
{
    ic_revmap_evict_batch(map, (uint64_t[]){UNUSED, words_key(entry)}, 2,
                          follow, context);
}

static void any_call_continues_any_cascade(void **state)
{
    const ic_revmap_hook steps[] = {evict_next, mark_next, evict_next_later,
                                    mark_next_later, batch_next};

    for (size_t way = 0; way < 20; way++) {
        bool ring = way / 2 % 2 == 0;

        destroy(state);
        create(state);
        step = steps[way / 4];
        (ring ? build_ring : build_negatives)();
        (way % 2 ? ic_revmap_evict
                 : ic_revmap_mark_stale)(map, ring ? 0 : UNUSED, follow, NULL);
        assert_in_range(deepest, 1, 16);
        if (way % 2 == 0 && step != mark_next && step != mark_next_later)
            continue; /* an entry may be marked, and then evicted too */
        assert_each_heard(ring ? 1 : 2);
    }
}

static void an_eviction_counts_its_cascade(void **state)
{
    (void)state;
    step = evict_next_later;
    build_ring();
    assert_int_equal(ic_revmap_evict(map, 0, follow, NULL), COUNT);
    assert_int_equal(ic_revmap_count(map), 0);
    assert_int_equal(deepest, 1);
}

static void a_nested_call_leaves_the_outer_one_its_count(void **state)
{
    (void)state;
    step = evict_next;
    for (uint64_t key = 0; key < 100; key++)
        words_put(map, key, UNUSED);
    assert_int_equal(ic_revmap_evict(map, UNUSED, follow, NULL), 100);
}

static void evict_later_and_keep(void *context, ic_revmap_entry *entry)
{
    evict_next_later(context, entry);
    REQUIRE(calls < 10);
    assert_ok(ic_revmap_rebind_negative(map, ic_revmap_key(entry)));
}

static void negative_entries_that_are_kept_end_a_cascade(void **state)
{
    (void)state;
    step = evict_later_and_keep;
    words_put_negative(map, 0);
    words_put_negative(map, 1);
    assert_int_equal(ic_revmap_evict(map, UNUSED, follow, NULL), 0);
    assert_int_equal(calls, 2);
}

static void mark_next_key(void *context, ic_revmap_entry *entry)
{
    uint64_t next = words_key(entry) + 1;

    if (next % 2 == 0)
        ic_revmap_mark_key_stale(map, &next);
    mark_next(context, entry);
}

static void marking_one_key_does_not_end_a_cascade(void **state)
{
    const uint64_t beforehand = COUNT / 2 + 1;

    (void)state;
    step = mark_next_key;
    build_ring();
    assert_true(ic_revmap_mark_key_stale(map, &beforehand));
    ic_revmap_mark_stale(map, 0, follow, NULL);
    assert_each_heard(1);
}

/* An eviction's hook frees payloads, which a marked entry must keep. */
static void work_queued_outside_waits_for_its_own_kind(void **state)
{
    const uint64_t key = 1;

    (void)state;
    words_fill(map, 4);
    assert_true(ic_revmap_mark_key_stale(map, &key));
    assert_int_equal(ic_revmap_evict(map, 2, only_note, NULL), 1);
    assert_int_equal(ic_revmap_evict_later(map, 3), 1);
    assert_int_equal(ic_revmap_mark_stale(map, UNUSED, only_note, NULL), 0);
    assert_memory_equal(heard, ((unsigned[]){0, 1, 1, 0}), sizeof(unsigned[4]));
    assert_int_equal(ic_revmap_evict(map, UNUSED, only_note, NULL), 1);
    assert_int_equal(heard[3], 1);
}

/* More hooks than the map has numbers for. Hook n is right for key n + 20i. */
#define TWENTY(X) \
    X(0)          \
    X(1)          \
    X(2)          \
    X(3)          \
    X(4)          \
    X(5)          \
    X(6)          \
    X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19)
#define DEFINE_HOOK(n)                                          \
    static void hook_##n(void *context, ic_revmap_entry *entry) \
    {                                                           \
        REQUIRE(words_key(entry) % 20 == (n));                  \
        REQUIRE(context == &heard[words_key(entry)]);           \
        follow(context, entry);                                 \
    }
#define NAME_HOOK(n) hook_##n,

TWENTY(DEFINE_HOOK)
static const ic_revmap_hook own_hooks[] = {TWENTY(NAME_HOOK)};

static void evict_own(uint64_t key)
{
    if (key < COUNT)
        ic_revmap_evict(map, key, own_hooks[key % 20], &heard[key]);
}

/* A chain of 100 that ends in a tree, so that many calls wait at once. */
static void evict_children(void *context, ic_revmap_entry *entry)
{
    uint64_t key = words_key(entry);

    (void)context;
    if (key < 100)
        evict_own(key + 1);
    for (uint64_t child = 1; key >= 100 && child <= 30; child++)
        evict_own(100 + (key - 100) * 30 + child);
}

static void each_entry_gets_its_own_hook_and_context(void **state)
{
    (void)state;
    step = evict_children;
    words_fill(map, COUNT);
    evict_own(0);
    assert_each_heard(1);
    assert_in_range(deepest, 16, 40);
}

/* The last step comes round to a hook that is still running. */
static void evict_next_with_a_local(void *context, ic_revmap_entry *entry)
{
    uint64_t key = words_key(entry), next = key < 59 ? key + 1 : 45;

    REQUIRE(*(uint64_t *)context == key % 100);
    if (key >= 100)
        return;
    ic_revmap_evict(map, next, follow, &next);
    REQUIRE(!words_present(map, next) && words_key(entry) == key);
    ic_revmap_evict_later(map, 100 + key);
}

static void a_context_on_the_hooks_stack_is_used_in_time(void **state)
{
    uint64_t first = 0;

    (void)state;
    step = evict_next_with_a_local;
    words_fill(map, 160);
    ic_revmap_evict(map, first, follow, &first);
    assert_int_equal(calls, 120);
}

static void miss_with_a_local(void *context, ic_revmap_entry *entry)
{
    REQUIRE(context == NULL);
    ic_revmap_evict(map, UNUSED, follow, &entry);
}

static void negative_entries_keep_the_first_context(void **state)
{
    (void)state;
    step = miss_with_a_local;
    for (uint64_t key = 0; key < COUNT; key++)
        words_put_negative(map, key);
    ic_revmap_evict(map, UNUSED, follow, NULL);
    assert_each_heard(1);
}

static void evict_without_a_hook(void *context, ic_revmap_entry *entry)
{
    (void)context;
    ic_revmap_evict(map, words_key(entry), NULL, NULL);
}

static void waiting_entries_belong_to_the_outer_call(void **state)
{
    const ic_revmap_hook steps[] = {miss_with_a_local, evict_without_a_hook};

    for (size_t way = 0; way < 2; way++) {
        destroy(state);
        create(state);
        step = steps[way];
        for (uint64_t key = 0; key < COUNT; key++)
            words_put(map, key, DEPENDENT);
        assert_int_equal(ic_revmap_evict_later(map, DEPENDENT), COUNT);
        assert_int_equal(ic_revmap_evict(map, UNUSED, follow, NULL), COUNT);
        assert_each_heard(1);
    }
}

static void cascade_and_keep(void *context, ic_revmap_entry *entry)
{
    evict_next(context, entry);
    assert_ok(ic_revmap_rebind_negative(map, ic_revmap_key(entry)));
}

static void a_negative_entry_survives_its_own_cascade(void **state)
{
    (void)state;
    step = cascade_and_keep;
    words_put_negative(map, 0);
    assert_int_equal(ic_revmap_evict(map, UNUSED, follow, NULL), 0);
    assert_true(words_valid(map, 0));
}

static void evict_own_value_with_a_local(void *context, ic_revmap_entry *entry)
{
    ic_revmap_evict(map, ic_revmap_value(entry), follow, &context);
}

static void evicting_one_value_again_and_again_stays_flat(void **state)
{
    (void)state;
    step = evict_own_value_with_a_local;
    for (uint64_t key = 0; key < COUNT; key++)
        words_put(map, key, 7);
    ic_revmap_evict(map, 7, follow, NULL);
    assert_each_heard(1);
}

static void miss_with_another_hook(void *context, ic_revmap_entry *entry)
{
    (void)entry;
    ic_revmap_evict(map, UNUSED, only_note, context);
}

static void a_call_with_another_hook_runs_only_its_own(void **state)
{
    (void)state;
    step = miss_with_another_hook;
    words_put(map, 0, 7);
    words_put(map, 1, 7);
    assert_int_equal(ic_revmap_evict(map, 7, follow, NULL), 2);
    assert_int_equal(deepest, 1);
}

static void a_call_without_a_hook_steals_no_match(void **state)
{
    (void)state;
    step = evict_without_a_hook;
    build_negatives();
    ic_revmap_evict(map, UNUSED, follow, NULL);
    assert_each_heard(1);
}

static void evict_self_and_refill(void *context, ic_revmap_entry *entry)
{
    (void)context;
    assert_int_equal(ic_revmap_evict(map, 7, NULL, NULL), 1);
    assert_false(words_present(map, 1));
    assert_ok(ic_revmap_shrink(map));
    assert_ptr_not_equal(words_put(map, 2, 8), entry);
    assert_int_equal(*(uint64_t *)ic_revmap_payload(map, entry), 99);
    assert_sound(ic_revmap_check(map));
}

static void a_hooks_entry_outlasts_its_eviction(void **state)
{
    (void)state;
    for (int evicts = 0; evicts < 2; evicts++) {
        *(uint64_t *)ic_revmap_payload(map, words_put(map, 1, 7)) = 99;
        (evicts ? ic_revmap_evict
                : ic_revmap_mark_stale)(map, 7, evict_self_and_refill, NULL);
        words_remove(map, 2);
    }
    assert_ok(ic_revmap_shrink(map));
    assert_int_equal(ic_revmap_get_stats(map).capacity, 0);
}

/* The only context that a hook may be given now. */
static void *current;

static void cascade_and_throw(void *context, ic_revmap_entry *entry)
{
    REQUIRE(context == current);
    (words_key(entry) % 3 ? evict_next : evict_next_later)(context, entry);
    if (words_key(entry) % 23 == 0)
        longjmp(landing, 1);
}

/* Evict `value` with `follow`, `frames` further down. False if it threw. */
static __attribute__((noinline)) bool try_to_evict(uint64_t value,
                                                   unsigned frames)
{
    volatile char ballast[1024];

    ballast[frames] = 1;
    if (frames > 0)
        return try_to_evict(value, frames - 1) && ballast[frames];
    depth = 0;
    if (setjmp(landing) != 0)
        return false;
    ic_revmap_evict(map, value, follow, current);
    return true;
}

static void wrong_hook(void *context, ic_revmap_entry *entry)
{
    (void)context;
    fail_msg("a hook got key %u of another", (unsigned)words_key(entry));
}

static void the_same_hook_resumes_with_its_new_context(void **state)
{
    uint64_t value = 0;
    bool finished;

    (void)state;
    step = cascade_and_throw;
    build_ring();
    do {
        current = malloc(1);
        finished = try_to_evict(value, 0);
        free(current);
        value = UNUSED;
        ic_revmap_evict(map, UNUSED, wrong_hook, NULL);
        ic_revmap_mark_stale(map, UNUSED, wrong_hook, NULL);
    } while (!finished);
    assert_each_heard(1);
    assert_int_equal(ic_revmap_count(map), 0);
}

static void mark_next_and_throw(void *context, ic_revmap_entry *entry)
{
    mark_next_later(context, entry);
    longjmp(landing, 1);
}

static void a_mixed_cascade_resumes_too(void **state)
{
    (void)state;
    step = mark_next_and_throw;
    build_ring();
    for (uint64_t value = 0; !try_to_evict(value, 0);)
        value = UNUSED;
    assert_each_heard(1);
}

static void throw_once(void *context, ic_revmap_entry *entry)
{
    (void)entry;
    REQUIRE(context == current);
    if (calls == 1)
        longjmp(landing, 1);
}

static void a_retry_from_a_deeper_frame_finishes(void **state)
{
    (void)state;
    step = throw_once;
    for (uint64_t key = 0; key < COUNT; key++)
        words_put(map, key, 7);
    current = &heard[0];
    assert_false(try_to_evict(7, 0));
    current = &heard[1];
    assert_true(try_to_evict(7, 8));
    assert_each_heard(1);
    assert_int_equal(ic_revmap_count(map), 0);
}

static void any_deeper_call_with_the_same_context_finishes(void **state)
{
    (void)state;
    step = throw_once;
    for (uint64_t key = 0; key < COUNT; key++)
        words_put(map, key, 7);
    assert_false(try_to_evict(7, 0));
    assert_true(try_to_evict(UNUSED, 8));
    assert_each_heard(1);
}

static __attribute__((noinline)) void evict_later_far_down(uint64_t value)
{
    volatile char ballast[4096];

    ballast[0] = (char)ic_revmap_evict_later(map, value);
    REQUIRE(ballast[0] == 1);
}

static void a_call_that_matches_nothing_learns_of_a_throw(void **state)
{
    (void)state;
    step = throw_once;
    current = NULL;
    words_fill(map, 2);
    if (setjmp(landing) == 0)
        ic_revmap_mark_stale(map, 0, follow, NULL);
    ic_revmap_mark_stale(map, UNUSED, follow, NULL);
    evict_later_far_down(1);
    assert_int_equal(ic_revmap_evict(map, UNUSED, only_note, NULL), 1);
}

static void cascade_and_throw_at_100(void *context, ic_revmap_entry *entry)
{
    evict_next(context, entry);
    if (words_key(entry) == 100)
        longjmp(landing, 1);
}

/* The levels of the first call seem to be there still, and all in use. */
static void a_far_deeper_call_finishes_a_deep_cascade(void **state)
{
    (void)state;
    step = cascade_and_throw_at_100;
    current = NULL;
    build_ring();
    assert_false(try_to_evict(0, 0));
    assert_true(try_to_evict(UNUSED, 200));
    assert_each_heard(1);
}

#define ON_A_MAP(test) cmocka_unit_test_setup_teardown(test, create, destroy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_MAP(any_call_continues_any_cascade),
        ON_A_MAP(an_eviction_counts_its_cascade),
        ON_A_MAP(a_nested_call_leaves_the_outer_one_its_count),
        ON_A_MAP(negative_entries_that_are_kept_end_a_cascade),
        ON_A_MAP(negative_entries_keep_the_first_context),
        ON_A_MAP(a_mixed_cascade_resumes_too),
        ON_A_MAP(any_deeper_call_with_the_same_context_finishes),
        ON_A_MAP(marking_one_key_does_not_end_a_cascade),
        ON_A_MAP(work_queued_outside_waits_for_its_own_kind),
        ON_A_MAP(each_entry_gets_its_own_hook_and_context),
        ON_A_MAP(a_context_on_the_hooks_stack_is_used_in_time),
        ON_A_MAP(evicting_one_value_again_and_again_stays_flat),
        ON_A_MAP(a_call_with_another_hook_runs_only_its_own),
        ON_A_MAP(waiting_entries_belong_to_the_outer_call),
        ON_A_MAP(a_negative_entry_survives_its_own_cascade),
        ON_A_MAP(a_call_that_matches_nothing_learns_of_a_throw),
        ON_A_MAP(a_call_without_a_hook_steals_no_match),
        ON_A_MAP(a_hooks_entry_outlasts_its_eviction),
        ON_A_MAP(the_same_hook_resumes_with_its_new_context),
        ON_A_MAP(a_retry_from_a_deeper_frame_finishes),
        ON_A_MAP(a_far_deeper_call_finishes_a_deep_cascade),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

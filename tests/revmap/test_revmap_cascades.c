/* Hooks that invalidate whatever depends on their entry do not nest deeply. */
#include "support/testing.h"

#include "revmap/revmap_internal.h"
#include "revmap/revmap_words.h"

#define COUNT 20000
#define DEPENDENT (UINT64_C(1) << 40)

typedef struct cascade {
    ic_revmap *map;
    void (*step)(struct cascade *, ic_revmap_entry *);
    size_t calls;
    size_t depth;
    size_t deepest;
} cascade;

static void follow(void *context, ic_revmap_entry *entry)
{
    cascade *c = context;

    c->calls++;
    if (++c->depth > c->deepest)
        c->deepest = c->depth;
    REQUIRE(c->depth < 100);
    c->step(c, entry);
    c->depth--;
}

/* Negative entries, each with one other that depends on its key. */
static ic_revmap *create_negatives(void)
{
    ic_revmap *map = words_create(NULL, 0);

    for (uint64_t key = 0; key < COUNT; key++) {
        words_put_negative(map, key);
        words_put(map, DEPENDENT + key, key);
    }
    return map;
}

static void finish(cascade *c, size_t calls, size_t deepest)
{
    assert_int_equal(c->calls, calls);
    assert_int_equal(c->deepest, deepest);
    assert_int_equal(ic_revmap_count(c->map), 0);
    words_finish(c->map);
}

static void evict_dependents(cascade *c, ic_revmap_entry *entry)
{
    uint64_t key = words_key(entry);

    ic_revmap_evict_later(c->map, key);
    REQUIRE(!words_valid(c->map, DEPENDENT + key));
}

static void evicting_for_each_negative_does_not_nest(void **state)
{
    cascade c = {.map = create_negatives(), .step = evict_dependents};

    (void)state;
    assert_int_equal(ic_revmap_evict(c.map, UINT64_MAX, follow, &c), 2 * COUNT);
    finish(&c, 2 * COUNT, 1);
}

static void evicting_round_a_long_cycle_does_not_nest(void **state)
{
    cascade c = {.map = words_create(NULL, 0), .step = evict_dependents};

    (void)state;
    for (uint64_t key = 0; key < COUNT; key++)
        words_put(c.map, key, (key + 1) % COUNT);
    assert_int_equal(ic_revmap_evict(c.map, 0, follow, &c), COUNT);
    finish(&c, COUNT, 1);
}

static void mark_dependents_later(cascade *c, ic_revmap_entry *entry)
{
    uint64_t key = words_key(entry);

    words_remove(c->map, key);
    ic_revmap_mark_stale_later(c->map, key);
    REQUIRE(!words_valid(c->map, DEPENDENT + key));
}

static void marking_for_each_negative_does_not_nest(void **state)
{
    cascade c = {.map = create_negatives(), .step = mark_dependents_later};

    (void)state;
    assert_int_equal(ic_revmap_mark_stale(c.map, UINT64_MAX, follow, &c),
                     COUNT);
    finish(&c, 2 * COUNT, 1);
}

static void keep_and_mark_dependents(cascade *c, ic_revmap_entry *entry)
{
    ic_revmap_mark_stale_later(c->map, words_key(entry));
}

static void marking_round_a_long_cycle_does_not_nest(void **state)
{
    cascade c = {.map = words_create(NULL, 0),
                 .step = keep_and_mark_dependents};

    (void)state;
    for (uint64_t key = 0; key < COUNT; key++)
        words_put(c.map, key, (key + 1) % COUNT);
    assert_int_equal(ic_revmap_mark_stale(c.map, 0, follow, &c), 1);
    for (uint64_t key = 0; key < COUNT; key++) {
        REQUIRE(!words_valid(c.map, key));
        REQUIRE(ic_revmap_evict(c.map, (key + 1) % COUNT, NULL, NULL) == 1);
    }
    finish(&c, COUNT, 1);
}

/* Marks of departed entries must not survive into a smaller directory. */
static void shrinking_forgets_entries_that_were_owed_a_hook(void **state)
{
    cascade c = {.map = words_create(NULL, 0), .step = mark_dependents_later};

    (void)state;
    words_fill(c.map, COUNT);
    for (uint64_t key = 1; key < COUNT; key++) {
        REQUIRE(ic_revmap_mark_stale_later(c.map, key) == 1);
        words_remove(c.map, key);
    }
    assert_ok(ic_revmap_shrink(c.map));
    assert_ok(ic_revmap_reserve(c.map, COUNT));
    assert_int_equal(ic_revmap_bitmap_next(&c.map->slabs.due, 16),
                     IC_REVMAP_NONE);
    assert_int_equal(ic_revmap_mark_stale(c.map, 0, follow, &c), 1);
    finish(&c, 1, 1);
}

static void expect_key_three(void *context, ic_revmap_entry *entry)
{
    (void)context;
    assert_int_equal(words_key(entry), 3);
}

static void mark_with_another_hook(cascade *c, ic_revmap_entry *entry)
{
    ic_revmap_mark_stale(c->map, words_key(entry), expect_key_three, NULL);
}

static void rebinding_cancels_a_hook_that_was_owed(void **state)
{
    cascade c = {.map = words_create(NULL, 0), .step = mark_with_another_hook};
    const uint64_t key = 1;

    (void)state;
    words_put(c.map, key, 7);
    assert_int_equal(ic_revmap_mark_stale_later(c.map, 7), 1);
    assert_ok(ic_revmap_rebind(c.map, &key, 42));
    words_put(c.map, 2, 42);
    words_put(c.map, 3, 2);
    assert_int_equal(ic_revmap_mark_stale(c.map, 42, follow, &c), 2);
    ic_revmap_clear(c.map);
    finish(&c, 2, 1);
}

/* A call is known to its entries by the low 31 bits of its ticket. */
static void a_marking_takes_no_entry_of_one_long_past(void **state)
{
    cascade c = {.map = words_create(NULL, 0), .step = mark_dependents_later};

    (void)state;
    words_put(c.map, 1, 42);
    assert_int_equal(ic_revmap_mark_stale(c.map, 42, NULL, NULL), 1);
    c.map->head.ticket += (UINT64_C(1) << 31) - 1;
    words_put(c.map, 2, 42);
    assert_int_equal(ic_revmap_mark_stale(c.map, 42, follow, &c), 1);
    words_remove(c.map, 1);
    finish(&c, 1, 1);
}

static void mark_dependents(cascade *c, ic_revmap_entry *entry)
{
    uint64_t key = words_key(entry);

    words_remove(c->map, key);
    ic_revmap_mark_stale(c->map, key, follow, c);
}

static void marking_nests_only_as_deep_as_the_dependencies(void **state)
{
    cascade c = {.map = create_negatives(), .step = mark_dependents};

    (void)state;
    assert_int_equal(ic_revmap_mark_stale(c.map, UINT64_MAX, follow, &c),
                     COUNT);
    finish(&c, 2 * COUNT, 2);
}

static void mark_own_value_too(cascade *c, ic_revmap_entry *entry)
{
    const uint64_t values[] = {ic_revmap_value(entry), words_key(entry)};

    words_remove(c->map, values[1]);
    ic_revmap_mark_stale_batch(c->map, values, 2, follow, c);
}

static void a_nested_batch_leaves_the_outer_call_its_matches(void **state)
{
    cascade c = {.map = words_create(NULL, 0), .step = mark_own_value_too};

    (void)state;
    for (uint64_t key = 0; key < COUNT; key++) {
        words_put(c.map, key, UINT64_MAX);
        words_put(c.map, DEPENDENT + key, key);
    }
    ic_revmap_mark_stale(c.map, UINT64_MAX, follow, &c);
    finish(&c, 2 * COUNT, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(evicting_for_each_negative_does_not_nest),
        cmocka_unit_test(evicting_round_a_long_cycle_does_not_nest),
        cmocka_unit_test(marking_for_each_negative_does_not_nest),
        cmocka_unit_test(marking_round_a_long_cycle_does_not_nest),
        cmocka_unit_test(shrinking_forgets_entries_that_were_owed_a_hook),
        cmocka_unit_test(rebinding_cancels_a_hook_that_was_owed),
        cmocka_unit_test(a_marking_takes_no_entry_of_one_long_past),
        cmocka_unit_test(marking_nests_only_as_deep_as_the_dependencies),
        cmocka_unit_test(a_nested_batch_leaves_the_outer_call_its_matches),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

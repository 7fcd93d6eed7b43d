/*
 * test_heap_costs.c - each cost that heap.h states, at n and at 10n.
 *
 * Every operation is tried on every kind of heap: each arity, with and without
 * keys and a comparator, and both freshly filled and after a spike.
 */
#include "support/testing.h"

#include <stdlib.h>

#include "heap/heap_fixtures.h"
#include "support/steps/steps.h"

#define SMALL 1000
#define REPEATS 64

/* Leaves room below the lowest priority. */
#define FLOOR 1000

typedef enum history {
    FRESH,  /* filled in ascending order, and just full */
    SPARSE, /* what is left of a spike, whose room it keeps */
    SHRUNK, /* the same after a shrink, so that most handles are forwarded */
    HISTORIES
} history;

/* Entry i has key key_of(i) and priority FLOOR + i. */
typedef struct specimen {
    ic_heap *heap;
    ic_heap_entry *entries;
    size_t count;
} specimen;

/* What the scenario is to do. */
static struct {
    ic_heap_options options;
    history past;
    void (*operation)(specimen *);
    bool grows_room_only;
} trial;

static int compare_priorities(void *context, const ic_heap_entry *a,
                              const ic_heap_entry *b)
{
    (void)context;
    return (a->priority > b->priority) - (a->priority < b->priority);
}

/* A stride that a weak hash would put into one bucket. */
static uint64_t key_of(size_t i)
{
    return (uint64_t)i << 32;
}

static specimen make_specimen(size_t count, size_t spike)
{
    const size_t gap = spike / count;
    specimen s = {heap_new(trial.options), calloc(count, sizeof *s.entries),
                  count};
    ic_heap_handle *passing = calloc(spike, sizeof *passing);

    s.heap->serial = 0; /* so that forwards collide alike in every run */
    REQUIRE(s.entries != NULL && passing != NULL);
    REQUIRE(ic_heap_reserve(s.heap, spike) == IC_OK);
    for (size_t i = 0; i < spike; i++) {
        if (i % gap != 0) {
            passing[i] = heap_put(s.heap, key_of(i) + 1, 0);
        } else {
            ic_heap_entry *entry = &s.entries[i / gap];

            entry->key = key_of(i / gap);
            entry->priority = FLOOR + i / gap;
            entry->handle = heap_put(s.heap, entry->key, entry->priority);
        }
    }
    for (size_t i = spike; i-- != 0;)
        ic_heap_remove(s.heap, passing[i], NULL);
    free(passing);

    heap_force_tree(s.heap);
    if (trial.past == SHRUNK)
        REQUIRE(ic_heap_shrink(s.heap) == IC_OK);
    return s;
}

static uint64_t scenario(size_t n)
{
    specimen s = trial.grows_room_only
                     ? make_specimen(SMALL, 10 * n)
                     : make_specimen(n, trial.past == FRESH ? n : 2 * n);
    uint64_t steps;

    steps_restart();
    trial.operation(&s);
    steps = steps_taken();
    ic_heap_destroy(s.heap);
    free(s.entries);
    return steps;
}

typedef enum heap_kinds {
    PLAIN = 1,
    KEYED = 2,
    ANY = PLAIN | KEYED
} heap_kinds;

static void try_everywhere(const char *name, void (*operation)(specimen *),
                           heap_kinds kinds, unsigned percent)
{
    trial.operation = operation;
    for (unsigned variant = 0; variant < 4 * HISTORIES; variant++) {
        trial.past = (history)(variant / 4);
        trial.options = (ic_heap_options){
            .keyed = variant & 1,
            .seed = 1,
            .compare = variant & 2 ? compare_priorities : NULL,
            .arity = 2U << variant % 3};
        if (kinds & (trial.options.keyed ? KEYED : PLAIN))
            steps_compare(name, scenario, SMALL, percent);
    }
}

#define assert_cost(operation, kinds, stated) \
    try_everywhere(#operation, (operation), (kinds), (stated))

/* Operations. Those on one entry are repeated, to even out the hashing. */

static void look_up(specimen *s)
{
    ic_heap_entry entry;

    /* Spread evenly, so that the same share of them has moved. */
    for (size_t i = 0; i < SMALL; i++) {
        const ic_heap_entry *sought = &s->entries[i * (s->count / SMALL)];

        assert_ok(ic_heap_find(s->heap, sought->handle, &entry));
        assert_false(ic_heap_contains(s->heap, sought->handle + 1));
        assert_int_equal(ic_heap_count(s->heap), s->count);
    }
}

static void look_up_by_key(specimen *s)
{
    ic_heap_entry entry;

    for (size_t i = 0; i < REPEATS; i++) {
        assert_ok(ic_heap_find_by_key(s->heap, key_of(i), &entry));
        assert_false(ic_heap_contains_by_key(s->heap, key_of(s->count + i)));
    }
}

static void peek_and_resume_a_visit(specimen *s)
{
    ic_heap_entry entry;

    assert_ok(ic_heap_peek(s->heap, &entry));
    assert_ok(ic_heap_at(s->heap, s->count - 1, &entry));
    assert_ok(ic_heap_at(s->heap, s->count / 2, &entry));
}

/* From the bottom of the tree to the top, and back. */
static void change(specimen *s)
{
    ic_heap_entry best;

    for (size_t i = 0; i < REPEATS; i++) {
        const ic_heap_entry *low = &s->entries[i];

        assert_ok(ic_heap_add(s->heap, low->handle, s->count));
        assert_ok(ic_heap_peek(s->heap, &best));
        assert_ok(ic_heap_set_data(s->heap, low->handle, s));
        assert_ok(ic_heap_subtract(s->heap, low->handle, s->count));
        assert_ok(ic_heap_set_priority(s->heap, low->handle, UINT64_MAX));
        assert_ok(ic_heap_set_priority(s->heap, low->handle, 0));
    }
}

static void change_by_key(specimen *s)
{
    for (size_t i = 0; i < REPEATS; i++) {
        assert_ok(ic_heap_add_by_key(s->heap, key_of(i), s->count));
        assert_ok(ic_heap_set_data_by_key(s->heap, key_of(i), s));
        assert_ok(ic_heap_subtract_by_key(s->heap, key_of(i), s->count));
        assert_ok(ic_heap_set_priority_by_key(s->heap, key_of(i), UINT64_MAX));
        assert_ok(ic_heap_upsert_by_key(s->heap, key_of(i), 0, NULL, NULL));
    }
}

static void pop_and_remove(specimen *s)
{
    for (size_t i = s->count; i > s->count - REPEATS; i -= 2) {
        assert_ok(ic_heap_pop(s->heap, NULL));
        assert_ok(ic_heap_remove(s->heap, s->entries[i - 2].handle, NULL));
    }
}

static void remove_by_key(specimen *s)
{
    for (size_t i = 1; i <= REPEATS; i++)
        assert_ok(ic_heap_remove_by_key(s->heap, key_of(s->count - i), NULL));
}

/* As many again, each a new best that a peek then sifts. */
static void insert_as_many(specimen *s)
{
    ic_heap_entry best;

    for (size_t i = s->count; i < 2 * s->count; i++) {
        assert_ok(ic_heap_reserve(s->heap, i + 1));
        heap_put(s->heap, key_of(i), FLOOR + i);
        assert_ok(ic_heap_peek(s->heap, &best));
    }
}

static void insert_while_the_serial_wraps(specimen *s)
{
    s->heap->serial = 0 - IC_HEAP_SERIAL_STEP;
    for (size_t i = s->count; i < 2 * s->count; i++)
        heap_put(s->heap, key_of(i), FLOOR + i);
}

static void build_as_many(specimen *s)
{
    for (size_t i = 0; i < s->count; i++) {
        s->entries[i].key = key_of(s->count + i);
        s->entries[i].priority += s->count;
    }
    assert_ok(ic_heap_build(s->heap, s->entries, s->count));
}

static void build_up_to_a_duplicate(specimen *s)
{
    for (size_t i = 0; i < s->count - 1; i++)
        s->entries[i].key = key_of(s->count + i);
    assert_int_equal(ic_heap_build(s->heap, s->entries, s->count), IC_EXISTS);
}

static bool has_priority(void *context, const ic_heap_entry *entry)
{
    return entry->priority == *(const uint64_t *)context;
}

/* Nothing else is accepted, so no answer found on the way prunes the search. */
static void search_near_the_top(specimen *s)
{
    ic_heap_entry best;

    for (size_t i = 1; i <= 10; i++)
        assert_ok(ic_heap_peek_if(s->heap, has_priority,
                                  &s->entries[s->count - i].priority, &best));
}

static void search_in_vain(specimen *s)
{
    uint64_t absent = 0;
    ic_heap_entry best;

    assert_int_equal(ic_heap_peek_if(s->heap, has_priority, &absent, &best),
                     IC_NOT_FOUND);
}

static bool is_odd(void *context, const ic_heap_entry *entry)
{
    (void)context;
    return entry->priority % 2 != 0;
}

static void remove_half(specimen *s)
{
    assert_int_equal(ic_heap_remove_if(s->heap, is_odd, NULL), s->count / 2);
}

static uint64_t inverted(void *context, const ic_heap_entry *entry)
{
    (void)context;
    return ~entry->priority;
}

static void turn_upside_down(specimen *s)
{
    ic_heap_reorder(s->heap, inverted, NULL);
}

static void clear(specimen *s)
{
    ic_heap_clear(s->heap);
}

static void measure(specimen *s)
{
    assert_true(ic_heap_get_stats(s->heap).capacity >= s->count);
}

static void shrink(specimen *s)
{
    assert_ok(ic_heap_remove(s->heap, s->entries[0].handle, NULL));
    assert_ok(ic_heap_shrink(s->heap));
}

static void reserve(specimen *s)
{
    assert_ok(ic_heap_reserve(s->heap, 3 * s->count));
}

static void check(specimen *s)
{
    assert_sound(ic_heap_check(s->heap));
}

static void destroy_and_create(specimen *s)
{
    ic_heap_destroy(s->heap);
    s->heap = heap_new(trial.options);
}

static void calls_on_one_entry_do_not_scan(void **state)
{
    (void)state;
    assert_cost(look_up, ANY, STEPS_CONSTANT);
    assert_cost(look_up_by_key, KEYED, STEPS_CONSTANT);
    assert_cost(peek_and_resume_a_visit, ANY, STEPS_CONSTANT);
    assert_cost(change, ANY, STEPS_LOGARITHMIC);
    assert_cost(change_by_key, KEYED, STEPS_LOGARITHMIC);
    assert_cost(pop_and_remove, ANY, STEPS_LOGARITHMIC);
    assert_cost(remove_by_key, KEYED, STEPS_LOGARITHMIC);
}

static void insertion_is_amortised(void **state)
{
    (void)state;
    assert_cost(insert_as_many, ANY, STEPS_LINEAR);
    assert_cost(insert_while_the_serial_wraps, ANY, STEPS_LINEAR);
}

static void a_search_pays_for_what_beats_the_answer(void **state)
{
    (void)state;
    assert_cost(search_near_the_top, ANY, STEPS_LOGARITHMIC);
    assert_cost(search_in_vain, ANY, STEPS_LINEAR);
}

static void calls_on_the_whole_heap_are_at_most_linear(void **state)
{
    (void)state;
    assert_cost(build_as_many, ANY, STEPS_LINEAR);
    assert_cost(build_up_to_a_duplicate, KEYED, STEPS_LINEAR);
    assert_cost(remove_half, ANY, STEPS_LINEAR);
    assert_cost(turn_upside_down, ANY, STEPS_LINEAR);
    assert_cost(clear, KEYED, STEPS_LINEAR);
    assert_cost(measure, KEYED, STEPS_LINEAR);
    assert_cost(shrink, ANY, STEPS_LINEAR);
    assert_cost(reserve, ANY, STEPS_LINEAR);
    assert_cost(check, ANY, STEPS_LINEAR);
    assert_cost(clear, PLAIN, STEPS_CONSTANT);
    assert_cost(measure, PLAIN, STEPS_CONSTANT);
    assert_cost(destroy_and_create, ANY, STEPS_CONSTANT);
}

/* The entries stay the same, and only the spike before them grows. */
static void cost_follows_the_count_and_not_the_room(void **state)
{
    (void)state;
    trial.grows_room_only = true;
    assert_cost(look_up, ANY, STEPS_CONSTANT);
    assert_cost(pop_and_remove, ANY, STEPS_CONSTANT);
    assert_cost(search_in_vain, ANY, STEPS_CONSTANT);
    assert_cost(build_as_many, ANY, STEPS_CONSTANT);
    assert_cost(remove_half, ANY, STEPS_CONSTANT);
    assert_cost(turn_upside_down, ANY, STEPS_CONSTANT);
    assert_cost(clear, ANY, STEPS_CONSTANT);
    assert_cost(measure, ANY, STEPS_CONSTANT);
    assert_cost(shrink, ANY, STEPS_CONSTANT);
    trial.grows_room_only = false;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_on_one_entry_do_not_scan),
        cmocka_unit_test(insertion_is_amortised),
        cmocka_unit_test(a_search_pays_for_what_beats_the_answer),
        cmocka_unit_test(calls_on_the_whole_heap_are_at_most_linear),
        cmocka_unit_test(cost_follows_the_count_and_not_the_room),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

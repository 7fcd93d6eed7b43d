/* test_heap.c - the heap's interface, one promise at a time. */
#include "support/testing.h"

#include <float.h>
#include <limits.h>
#include <math.h>

#include "heap/heap_fixtures.h"
#include "support/random.h"

static void bad_options_are_refused(void **state)
{
    faulty_allocator faulty = {0};
    ic_heap_options bad[] = {{.arity = 1},
                             {.arity = 3},
                             {.arity = 16},
                             {.order = (ic_heap_order)2},
                             {.allocator = faulty_interface(&faulty)}};
    ic_heap *heap = NULL;

    (void)state;
    bad[4].allocator.allocate = NULL;
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++)
        assert_int_equal(ic_heap_create(&bad[i], &heap), IC_INVALID);
    assert_null(heap);
    ic_heap_destroy(NULL);
}

static void an_empty_heap_has_nothing(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){.keyed = true});
    ic_heap_entry entry;

    (void)state;
    assert_int_equal(ic_heap_peek(heap, &entry), IC_NOT_FOUND);
    assert_int_equal(ic_heap_pop(heap, NULL), IC_NOT_FOUND);
    assert_int_equal(ic_heap_at(heap, 0, &entry), IC_NOT_FOUND);
    assert_int_equal(ic_heap_find_by_key(heap, 0, &entry), IC_NOT_FOUND);
    assert_int_equal(ic_heap_remove_by_key(heap, 0, NULL), IC_NOT_FOUND);
    assert_int_equal(ic_heap_add(heap, 0, 1), IC_STALE);
    assert_ok(ic_heap_build(heap, NULL, 0));
    assert_ok(ic_heap_shrink(heap));
    ic_heap_clear(heap);
    assert_int_equal(ic_heap_count(heap), 0);
    heap_finish(heap);
}

static void the_default_is_largest_first(void **state)
{
    ic_heap *heap;
    ic_heap_entry best;

    assert_ok(ic_heap_create(NULL, &heap));
    assert_ok(ic_heap_insert(heap, 1, NULL, NULL));
    assert_ok(ic_heap_insert(heap, 3, state, NULL));
    assert_ok(ic_heap_insert(heap, 2, NULL, NULL));
    assert_ok(ic_heap_peek(heap, &best));
    assert_int_equal(best.priority, 3);
    assert_ptr_equal(best.data, state);
    assert_ok(ic_heap_pop(heap, NULL));
    assert_int_equal(heap_pop_priority(heap), 2);
    heap_finish(heap);
}

static void keys_and_no_keys_do_not_mix(void **state)
{
    ic_heap *plain = heap_new((ic_heap_options){0});
    ic_heap *keyed = heap_new((ic_heap_options){.keyed = true});

    (void)state;
    heap_put(plain, 0, 5);
    assert_int_equal(ic_heap_insert(keyed, 1, NULL, NULL), IC_INVALID);
    assert_int_equal(ic_heap_insert_by_key(plain, 0, 1, NULL, NULL),
                     IC_INVALID);
    assert_int_equal(ic_heap_add_by_key(plain, 0, 1), IC_INVALID);
    assert_int_equal(ic_heap_remove_by_key(plain, 0, NULL), IC_INVALID);
    assert_false(ic_heap_contains_by_key(plain, 0));
    heap_finish(plain);
    heap_finish(keyed);
}

static void arithmetic_stops_at_both_ends(void **state)
{
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        ic_heap *heap = heap_new((ic_heap_options){.order = variant % 2});
        ic_heap_handle handle = heap_put(heap, 0, UINT64_MAX - 1);

        if (variant >= 2)
            heap_force_tree(heap);
        assert_int_equal(ic_heap_add(heap, handle, 2), IC_OVERFLOW);
        assert_ok(ic_heap_add(heap, handle, 1));
        assert_ok(ic_heap_add(heap, handle, 0));
        assert_int_equal(ic_heap_add(heap, handle, UINT64_MAX), IC_OVERFLOW);
        assert_ok(ic_heap_subtract(heap, handle, UINT64_MAX));
        assert_int_equal(ic_heap_subtract(heap, handle, 1), IC_UNDERFLOW);
        assert_ok(ic_heap_add(heap, handle, UINT64_MAX));
        assert_ok(ic_heap_subtract(heap, handle, UINT64_MAX));
        assert_int_equal(heap_pop_priority(heap), 0);
        heap_finish(heap);
    }
}

static void assert_stale(ic_heap *heap, ic_heap_handle handle)
{
    ic_heap_entry entry;

    assert_false(ic_heap_contains(heap, handle));
    assert_int_equal(ic_heap_find(heap, handle, &entry), IC_STALE);
    assert_int_equal(ic_heap_set_priority(heap, handle, 1), IC_STALE);
    assert_int_equal(ic_heap_add(heap, handle, 1), IC_STALE);
    assert_int_equal(ic_heap_subtract(heap, handle, 0), IC_STALE);
    assert_int_equal(ic_heap_set_data(heap, handle, NULL), IC_STALE);
    assert_int_equal(ic_heap_remove(heap, handle, NULL), IC_STALE);
}

static void stale_handles_stay_refused(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){0});
    ic_heap_handle removed = heap_put(heap, 0, 1);
    ic_heap_handle cleared;

    (void)state;
    assert_ok(ic_heap_remove(heap, removed, NULL));
    assert_stale(heap, removed);
    cleared = heap_put(heap, 0, 2);
    assert_stale(heap, removed);
    ic_heap_clear(heap);
    assert_stale(heap, cleared);
    assert_ok(ic_heap_shrink(heap));
    assert_stale(heap, cleared);
    heap_put(heap, 0, 3);
    assert_stale(heap, removed);
    assert_stale(heap, cleared);
    heap_finish(heap);
}

/* Small numbers are the slots of handles, and 0 marks a free one. */
static void made_up_handles_are_refused(void **state)
{
    ic_heap_handle handles[64];

    (void)state;
    for (size_t count = 4; count <= 64; count += 2) {
        ic_heap *heap = heap_new((ic_heap_options){0});

        for (size_t i = 0; i < count; i++)
            handles[i] = heap_put(heap, 0, i);

        /* Leave free slots that forwards still lead to. */
        for (size_t i = 0; i < count - 1; i++) {
            if (i == count / 2)
                assert_ok(ic_heap_shrink(heap));
            assert_ok(ic_heap_remove(heap, handles[i], NULL));
        }
        for (ic_heap_handle handle = 0; handle < count; handle++)
            assert_stale(heap, handle);
        assert_stale(heap, UINT64_MAX);
        heap_finish(heap);
    }
}

static void a_wrapped_serial_repeats_no_live_handle(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){0});
    ic_heap_handle dropped = heap_put(heap, 0, 1);
    ic_heap_handle moved = heap_put(heap, 0, 2);
    ic_heap_entry built = {.priority = 4};
    ic_heap_handle issued;

    (void)state;
    assert_ok(ic_heap_remove(heap, dropped, NULL));
    assert_ok(ic_heap_shrink(heap));

    /* The next handle would be for slot 2, with the serial of `moved`. */
    heap->serial = dropped - 1;
    assert_ok(ic_heap_reserve(heap, 8));
    issued = heap_put(heap, 0, 3);
    assert_int_not_equal(issued, moved);
    assert_ok(ic_heap_remove(heap, issued, NULL));
    heap->serial = dropped - 1;
    assert_ok(ic_heap_build(heap, &built, 1));
    assert_int_not_equal(built.handle, moved);

    ic_heap_clear(heap);
    heap->serial = 0 - IC_HEAP_SERIAL_STEP;
    assert_int_not_equal(heap_put(heap, 0, 5), 0);
    heap_finish(heap);
}

static int count_comparison(void *context, const ic_heap_entry *a,
                            const ic_heap_entry *b)
{
    ++*(size_t *)context;
    return (a->priority > b->priority) - (a->priority < b->priority);
}

/* Ascending priorities, inserted one by one, would each climb to the root. */
static void building_takes_linear_comparisons(void **state)
{
    static ic_heap_entry entries[4096];

    (void)state;
    for (unsigned arity = 2; arity <= 8; arity *= 2) {
        size_t comparisons = 0;
        ic_heap *heap =
            heap_new((ic_heap_options){.arity = arity,
                                       .compare = count_comparison,
                                       .compare_context = &comparisons});

        for (size_t i = 0; i < 4096; i++)
            entries[i] = (ic_heap_entry){.priority = i};
        assert_ok(ic_heap_build(heap, entries, 4096));
        assert_in_range(comparisons, 4095, 2 * 4096);

        comparisons = 0;
        assert_int_equal(heap_pop_priority(heap), 4095);
        assert_in_range(comparisons, 1, 4 * 8);
        assert_true(ic_heap_contains(heap, entries[0].handle));
        assert_false(ic_heap_contains(heap, entries[4095].handle));
        heap_finish(heap);
    }
}

static void a_duplicate_key_undoes_the_build(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){.keyed = true});
    ic_heap_entry entries[] = {
        {.key = 1, .priority = 9}, {.key = 2}, {.key = 1}};

    (void)state;
    heap_put(heap, 7, 5);
    assert_int_equal(ic_heap_build(heap, entries, 3), IC_EXISTS);
    entries[2].key = 7;
    assert_int_equal(ic_heap_build(heap, entries, 3), IC_EXISTS);
    assert_int_equal(entries[0].handle, 0);
    assert_int_equal(ic_heap_count(heap), 1);
    assert_false(ic_heap_contains_by_key(heap, 1));
    assert_sound(ic_heap_check(heap));
    assert_ok(ic_heap_build(heap, entries, 2));
    assert_int_equal(heap_pop_priority(heap), 9);
    heap_finish(heap);
}

/* Otherwise retrying a large build would soon bring stale handles back. */
static void a_refused_build_spends_no_serial_numbers(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){.keyed = true});
    ic_heap_entry entries[] = {{.key = 1}, {.key = 2}, {.key = 7}};
    ic_heap_handle before = heap_put(heap, 7, 5);

    (void)state;
    assert_int_equal(ic_heap_build(heap, entries, 3), IC_EXISTS);
    assert_int_equal((heap_put(heap, 8, 5) - before) / IC_HEAP_SERIAL_STEP, 1);
    heap_finish(heap);
}

typedef struct ceiling {
    uint64_t highest;
    size_t questions;
} ceiling;

static bool is_under_ceiling(void *context, const ic_heap_entry *entry)
{
    ceiling *limit = context;

    limit->questions++;
    return entry->priority <= limit->highest;
}

static void a_search_asks_from_the_best_down(void **state)
{
    (void)state;
    for (unsigned arity = 2; arity <= 8; arity *= 2) {
        ic_heap *heap = heap_new((ic_heap_options){.arity = arity});
        ic_heap_entry best;

        for (uint64_t i = 0; i < 1000; i++)
            heap_put(heap, 0, 1 + i * 389 % 1000);
        for (uint64_t refused = 0; refused < 1000; refused = refused * 2 + 1) {
            ceiling limit = {.highest = 1000 - refused};

            assert_ok(ic_heap_peek_if(heap, is_under_ceiling, &limit, &best));
            assert_int_equal(best.priority, limit.highest);
            assert_in_range(limit.questions, refused + 1,
                            refused < 8 ? refused + 1 : refused + 50);
        }
        assert_int_equal(
            ic_heap_peek_if(heap, is_under_ceiling, &(ceiling){0}, &best),
            IC_NOT_FOUND);
        assert_int_equal(ic_heap_count(heap), 1000);
        heap_finish(heap);
    }
}

typedef struct roll_call {
    bool asked[2000];
    size_t questions;
} roll_call;

static bool refuse_once(void *context, const ic_heap_entry *entry)
{
    roll_call *roll = context;

    assert_false(roll->asked[entry->key]);
    roll->asked[entry->key] = true;
    roll->questions++;
    return false;
}

/* The search turns to a scan in the middle of a run of ties. */
static void a_search_asks_about_each_tie_once(void **state)
{
    (void)state;
    for (uint64_t levels = 1; levels <= 1000; levels *= 10) {
        ic_heap *heap = heap_new((ic_heap_options){.keyed = true});
        roll_call roll = {0};
        ic_heap_entry best;

        for (uint64_t key = 0; key < 2000; key++)
            heap_put(heap, key, key * 389 % levels);
        assert_int_equal(ic_heap_peek_if(heap, refuse_once, &roll, &best),
                         IC_NOT_FOUND);
        assert_int_equal(roll.questions, 2000);
        heap_finish(heap);
    }
}

static int compare_pointees(void *context, const ic_heap_entry *a,
                            const ic_heap_entry *b)
{
    assert_ptr_not_equal(a->data, *(void **)context);
    assert_ptr_not_equal(b->data, *(void **)context);
    return *(const int *)a->data - *(const int *)b->data;
}

static void a_comparator_follows_changed_data(void **state)
{
    int values[40];
    ic_heap_handle handles[40];
    void *freed = NULL;
    ic_heap *heap = heap_new((ic_heap_options){.compare = compare_pointees,
                                               .compare_context = &freed});
    ic_heap_entry best;

    (void)state;
    for (int i = 0; i < 40; i++) {
        values[i] = i;
        assert_ok(ic_heap_insert(heap, 0, &values[i], &handles[i]));
    }
    values[3] = 100;
    assert_ok(ic_heap_set_data(heap, handles[3], &values[3]));
    assert_ok(ic_heap_peek(heap, &best));
    assert_ptr_equal(best.data, &values[3]);
    values[3] = -1;
    assert_ok(ic_heap_set_data(heap, handles[3], &values[3]));

    freed = &values[39];
    assert_ok(ic_heap_remove(heap, handles[39], NULL));
    assert_ok(ic_heap_peek(heap, &best));
    assert_ptr_equal(best.data, &values[38]);
    heap_finish(heap);
}

static void entries_that_leave_unseen_never_enter_the_tree(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){0});
    ic_heap_handle handles[96] = {0};
    uint64_t seed = 1;

    (void)state;
    for (int i = 0; i < 2000; i++) {
        ic_heap_handle *handle = &handles[random_below(&seed, 96)];

        if (*handle != 0)
            assert_ok(ic_heap_remove(heap, *handle, NULL));
        *handle = heap_put(heap, 0, 1);
        assert_ok(ic_heap_add(heap, *handle, 1));
        assert_int_equal(heap->ordered, 0);
    }
    heap_finish(heap);
}

/* Thousands of one-row subtransactions are all the same size. */
static void a_tie_ends_a_sift(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){0});
    ic_heap_entry best;
    ic_heap_handle last = 0;

    (void)state;
    for (int i = 0; i < 100; i++)
        last = heap_put(heap, 0, i == 0 ? 65 : 64);
    assert_int_equal(heap_pop_priority(heap), 65);
    assert_ok(ic_heap_at(heap, 0, &best));
    assert_int_equal(best.handle, last);
    heap_finish(heap);
}

/* Each count crosses another threshold: of the scan, and of the tail. */
static void every_small_size_drains_in_order(void **state)
{
    (void)state;
    for (uint64_t count = 1; count <= IC_HEAP_LONGEST_TAIL + 2; count++) {
        ic_heap *heap = heap_new((ic_heap_options){0});

        for (uint64_t i = 0; i < count; i++)
            heap_put(heap, 0, i * 131 % count);
        for (uint64_t left = count; left != 0; left--)
            assert_int_equal(heap_pop_priority(heap), left - 1);
        heap_finish(heap);
    }
}

static void signed_priorities_keep_their_order(void **state)
{
    const int64_t values[] = {INT64_MIN, INT_MIN, -1, 0, 1, INT_MAX, INT64_MAX};

    (void)state;
    for (size_t i = 0; i < sizeof values / sizeof values[0]; i++) {
        uint64_t priority = ic_heap_priority_from_int64(values[i]);

        assert_true(ic_heap_priority_to_int64(priority) == values[i]);
        assert_true(i == 0 ||
                    ic_heap_priority_from_int64(values[i - 1]) < priority);
    }
    assert_int_equal(ic_heap_priority_from_int64(-2) + 5,
                     ic_heap_priority_from_int64(3));
}

static void double_priorities_keep_their_order(void **state)
{
    const double values[] = {
        -NAN, -INFINITY,   -DBL_MAX, -1.5, -1.0,    -DBL_MIN / 2, -0.0,
        0.0,  DBL_MIN / 2, 1.0,      1.5,  DBL_MAX, INFINITY,     NAN};

    (void)state;
    for (size_t i = 0; i < sizeof values / sizeof values[0]; i++) {
        uint64_t priority = ic_heap_priority_from_double(values[i]);
        double back = ic_heap_priority_to_double(priority);

        assert_memory_equal(&back, &values[i], sizeof back);
        assert_true(i == 0 ||
                    ic_heap_priority_from_double(values[i - 1]) < priority);
    }
}

static void peek_into_nothing(void *heap)
{
    ic_heap_peek(heap, NULL);
}

static void search_without_a_predicate(void *heap)
{
    ic_heap_entry best;

    ic_heap_peek_if(heap, NULL, NULL, &best);
}

static void remove_without_a_predicate(void *heap)
{
    ic_heap_remove_if(heap, NULL, NULL);
}

static void build_from_nothing(void *heap)
{
    assert_ok(ic_heap_build(heap, NULL, 1));
}

static void create_into_nothing(void *options)
{
    assert_ok(ic_heap_create(options, NULL));
}

static void missing_arguments_break_preconditions(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){0});

    (void)state;
    heap_put(heap, 0, 1);
    assert_true(breaks_precondition(peek_into_nothing, heap));
    assert_true(breaks_precondition(search_without_a_predicate, heap));
    assert_true(breaks_precondition(remove_without_a_predicate, heap));
    assert_true(breaks_precondition(build_from_nothing, heap));
    assert_true(breaks_precondition(create_into_nothing, NULL));
    heap_finish(heap);
}

/* A seed of the caller's makes no difference, nor does a reused address. */
static void another_heaps_handle_is_refused(void **state)
{
    ic_heap *other = heap_new((ic_heap_options){.seed = 1});
    ic_heap_handle foreign = heap_put(other, 0, 1), earlier = 0;

    (void)state;
    for (int round = 0; round < 3; round++) {
        ic_heap *heap = heap_new((ic_heap_options){.seed = 1});
        ic_heap_handle own = heap_put(heap, 0, 2);

        assert_stale(heap, foreign);
        assert_stale(heap, earlier);
        earlier = ic_ticks() != 0 ? own : 0;
        heap_finish(heap);
    }
    heap_finish(other);
}

static void a_build_costs_about_what_inserting_does(void **state)
{
    static ic_heap_entry entries[1000];
    size_t comparisons = 0;
    ic_heap *heap = heap_new((ic_heap_options){
        .compare = count_comparison, .compare_context = &comparisons});
    uint64_t seed = 1;

    (void)state;
    for (size_t i = 0; i < 50000; i++)
        heap_put(heap, 0, random_next(&seed));
    for (size_t count = 1; count <= 1000; count = count * 3 / 2 + 1) {
        size_t singly;

        comparisons = 0;
        for (size_t i = 0; i < count; i++) {
            entries[i].priority = random_next(&seed);
            heap_put(heap, 0, entries[i].priority);
        }
        singly = comparisons;
        comparisons = 0;
        assert_ok(ic_heap_build(heap, entries, count));
        assert_in_range(comparisons, count, 4 * singly);
        assert_sound(ic_heap_check(heap));
    }
    heap_finish(heap);
}

/* Raises go to a cached rank, which must follow its entry. */
static void raises_follow_an_entry_that_moves(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){0});
    ic_heap_handle first = heap_put(heap, 0, 0), raised = heap_put(heap, 0, 0);
    ic_heap_entry entry;

    (void)state;
    assert_ok(ic_heap_add(heap, raised, 1));
    assert_ok(ic_heap_remove(heap, first, NULL));
    assert_ok(ic_heap_add(heap, raised, 10));
    assert_ok(ic_heap_reserve(heap, 1000));
    assert_ok(ic_heap_add(heap, raised, 100));
    heap_put(heap, 0, 500);
    heap_force_tree(heap);
    assert_ok(ic_heap_add(heap, raised, 1000));
    assert_ok(ic_heap_peek(heap, &entry));
    assert_int_equal(entry.priority, 1111);
    assert_ok(ic_heap_add(heap, raised, 1));
    ic_heap_clear(heap);
    assert_stale(heap, raised);
    heap_finish(heap);
}

static void a_heap_beyond_the_cache_drains_in_order(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){0});

    (void)state;
    for (uint64_t i = 0; i < 10000; i++)
        heap_put(heap, 0, i * 7919 % 10000);
    for (uint64_t left = 10000; left != 0; left--)
        assert_int_equal(heap_pop_priority(heap), left - 1);
    heap_finish(heap);
}

static void among_ties_a_pop_takes_what_a_peek_showed(void **state)
{
    (void)state;
    for (uint64_t count = 1; count < 200; count++) {
        ic_heap *heap = heap_new((ic_heap_options){0});
        ic_heap_entry shown, popped;

        for (uint64_t i = 0; i < count; i++)
            heap_put(heap, 0, count % 2 == 0 || i == 0 || i == count - 1);
        assert_ok(ic_heap_peek(heap, &shown));
        assert_ok(ic_heap_at(heap, 0, &popped));
        assert_ok(ic_heap_pop(heap, &popped));
        assert_int_equal(popped.handle, shown.handle);
        heap_finish(heap);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(an_empty_heap_has_nothing),
        cmocka_unit_test(the_default_is_largest_first),
        cmocka_unit_test(keys_and_no_keys_do_not_mix),
        cmocka_unit_test(arithmetic_stops_at_both_ends),
        cmocka_unit_test(stale_handles_stay_refused),
        cmocka_unit_test(made_up_handles_are_refused),
        cmocka_unit_test(a_wrapped_serial_repeats_no_live_handle),
        cmocka_unit_test(building_takes_linear_comparisons),
        cmocka_unit_test(a_duplicate_key_undoes_the_build),
        cmocka_unit_test(a_refused_build_spends_no_serial_numbers),
        cmocka_unit_test(a_search_asks_from_the_best_down),
        cmocka_unit_test(a_search_asks_about_each_tie_once),
        cmocka_unit_test(a_comparator_follows_changed_data),
        cmocka_unit_test(entries_that_leave_unseen_never_enter_the_tree),
        cmocka_unit_test(a_tie_ends_a_sift),
        cmocka_unit_test(every_small_size_drains_in_order),
        cmocka_unit_test(missing_arguments_break_preconditions),
        cmocka_unit_test(signed_priorities_keep_their_order),
        cmocka_unit_test(double_priorities_keep_their_order),
        cmocka_unit_test(another_heaps_handle_is_refused),
        cmocka_unit_test(a_build_costs_about_what_inserting_does),
        cmocka_unit_test(raises_follow_an_entry_that_moves),
        cmocka_unit_test(a_heap_beyond_the_cache_drains_in_order),
        cmocka_unit_test(among_ties_a_pop_takes_what_a_peek_showed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

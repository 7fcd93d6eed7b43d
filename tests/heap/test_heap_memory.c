/* test_heap_memory.c - what a heap allocates, and how it meets a refusal. */
#include "support/testing.h"

#include "heap/heap_fixtures.h"

static ic_heap *counted_heap(faulty_allocator *faulty, bool keyed)
{
    return heap_new((ic_heap_options){.allocator = faulty_interface(faulty),
                                      .keyed = keyed});
}

static void creation_allocates_once(void **state)
{
    faulty_allocator faulty = {0};
    ic_heap *heap = counted_heap(&faulty, true);

    (void)state;
    assert_int_equal(faulty.requests, 1);
    assert_int_equal(ic_heap_get_stats(heap).bytes, faulty.live_bytes);
    heap_finish(heap);
    assert_int_equal(faulty.live_blocks, 0);
}

static void reserved_room_outlasts_churn_and_clear(void **state)
{
    faulty_allocator faulty = {0};
    ic_heap *heap = counted_heap(&faulty, true);

    (void)state;
    assert_ok(ic_heap_reserve(heap, 300));
    faulty.forbidden = true;
    for (int round = 0; round < 3; round++) {
        for (uint64_t key = 0; key < 1000; key++) {
            if (key >= 300)
                heap_pop_priority(heap);
            heap_put(heap, key, key % 17);
        }
        assert_ok(ic_heap_reserve(heap, 300));
        ic_heap_clear(heap);
    }
    heap_finish(heap);
}

static void reserving_one_more_each_time_seldom_allocates(void **state)
{
    faulty_allocator faulty = {0};
    ic_heap *heap = counted_heap(&faulty, false);

    (void)state;
    for (size_t count = 1; count <= 10000; count++)
        assert_ok(ic_heap_reserve(heap, count));
    assert_in_range(faulty.requests, 2, 50);
    heap_finish(heap);
}

static void only_keyed_heaps_pay_for_keys(void **state)
{
    (void)state;
    for (int keyed = 0; keyed < 2; keyed++) {
        ic_heap *heap = heap_new((ic_heap_options){.keyed = keyed});
        size_t most = keyed ? 48 : 32;
        size_t least = most - (8 - sizeof(void *));

        assert_ok(ic_heap_reserve(heap, 8192));
        assert_in_range(ic_heap_get_stats(heap).bytes / 8192, least, most);
        heap_finish(heap);
    }
}

/* The survivors are spread over all the slots that the spike used. */
static void a_spike_is_given_back_and_handles_survive(void **state)
{
    static ic_heap_handle handles[10000];
    faulty_allocator faulty = {0};
    ic_heap *heap = counted_heap(&faulty, true);
    const size_t empty = faulty.live_bytes;
    ic_heap_entry entry;

    (void)state;
    for (size_t i = 0; i < 10000; i++)
        handles[i] = heap_put(heap, i, i);
    for (size_t i = 0; i < 10000; i++)
        if (i % 100 != 0)
            assert_ok(ic_heap_remove(heap, handles[i], NULL));
    assert_ok(ic_heap_shrink(heap));
    assert_in_range(faulty.live_bytes - empty, 1, 100 * 80);

    for (size_t i = 10000; i < 10500; i++)
        heap_put(heap, i, 0);
    for (size_t i = 0; i < 10000; i++)
        assert_int_equal(ic_heap_contains(heap, handles[i]), i % 100 == 0);
    assert_ok(ic_heap_add(heap, handles[9000], 1000));
    assert_ok(ic_heap_remove(heap, handles[9000], &entry));
    assert_int_equal(entry.key, 9000);
    assert_int_equal(entry.priority, 10000);
    assert_sound(ic_heap_check(heap));

    ic_heap_clear(heap);
    assert_ok(ic_heap_shrink(heap));
    assert_int_equal(faulty.live_bytes, empty);
    heap_finish(heap);
}

/* Each round moves one more entry, and so needs more forwards than the last. */
static void shrinking_always_frees_memory(void **state)
{
    enum {
        ENTRIES = 256
    };

    (void)state;
    for (int keyed = 0; keyed <= 1; keyed++) {
        ic_heap *heap = heap_new((ic_heap_options){.keyed = keyed});
        ic_heap_handle handles[ENTRIES];

        for (size_t i = 0; i < ENTRIES; i++)
            handles[i] = heap_put(heap, i, i);
        for (size_t i = 0; i < ENTRIES; i++) {
            size_t before = ic_heap_get_stats(heap).bytes;

            assert_ok(ic_heap_remove(heap, handles[i], NULL));
            assert_ok(ic_heap_shrink(heap));
            assert_in_range(ic_heap_get_stats(heap).bytes, 1, before - 1);
            assert_sound(ic_heap_check(heap));
        }
        heap_finish(heap);
    }
}

static void a_drained_heap_scans_again(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){0});

    (void)state;
    for (uint64_t i = 0; i < 500; i++)
        heap_put(heap, 0, i);
    while (ic_heap_count(heap) != 0)
        heap_pop_priority(heap);
    for (uint64_t i = 0; i < 5; i++)
        heap_put(heap, 0, i);
    assert_int_equal(heap_pop_priority(heap), 4);
    assert_int_equal(heap->ordered, 0);
    heap_finish(heap);
}

static void an_arena_needs_no_release(void **state)
{
    faulty_allocator faulty = {0};
    ic_heap_options options = {.allocator = faulty_interface(&faulty)};
    ic_heap *heap;

    (void)state;
    options.allocator.release = NULL;
    heap = heap_new(options);
    for (uint64_t i = 0; i < 100; i++)
        heap_put(heap, 0, i);
    assert_int_equal(heap_pop_priority(heap), 99);
    heap_finish(heap);
    assert_int_equal(faulty.live_blocks, faulty.requests);
    faulty_discard_all(&faulty);
}

/* From field report 7. */
static void impossible_sizes_change_nothing(void **state)
{
    faulty_allocator faulty = {.ceiling = ONE_GB_CEILING};
    ic_heap *heap = counted_heap(&faulty, true);
    ic_heap_entry entry = {0};
    size_t bytes;

    (void)state;
    heap_put(heap, 1, 2);
    bytes = faulty.live_bytes;
    assert_int_equal(ic_heap_reserve(heap, SIZE_MAX), IC_TOO_LARGE);
    assert_int_equal(ic_heap_reserve(heap, IC_HEAP_MAX_ENTRIES + 1),
                     IC_TOO_LARGE);
    assert_int_equal(ic_heap_reserve(heap, IC_HEAP_MAX_ENTRIES), IC_NO_MEMORY);
    assert_int_equal(ic_heap_reserve(heap, 30000000), IC_NO_MEMORY);
    assert_int_equal(ic_heap_build(heap, &entry, SIZE_MAX), IC_TOO_LARGE);
    assert_int_equal(ic_heap_build(heap, &entry, IC_HEAP_MAX_ENTRIES),
                     IC_TOO_LARGE);
    assert_int_equal(faulty.live_bytes, bytes);
    assert_int_equal(heap_pop_priority(heap), 2);
    heap_finish(heap);
}

/* A really full heap takes 32 GB, so this one only claims to be. */
static void a_heap_at_the_maximum_refuses_more(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){0});

    (void)state;
    heap->count = heap->capacity = IC_HEAP_MAX_ENTRIES;
    assert_int_equal(ic_heap_insert(heap, 0, NULL, NULL), IC_TOO_LARGE);
    heap->count = heap->capacity = 0;
    heap_finish(heap);
}

#define SWEPT_ENTRIES 100
#define BUILT_ENTRIES 60

typedef enum sweep_step {
    CREATE,
    INSERT,
    SHRINK = INSERT + SWEPT_ENTRIES,
    BUILD,
    SWEEP,
    RESERVE,
    STEPS
} sweep_step;

/* Keys 0 to count - 1 are present, each with itself as its priority. */
static void assert_holds(const ic_heap *heap, size_t count)
{
    ic_heap_entry entry;

    assert_sound(ic_heap_check(heap));
    assert_int_equal(ic_heap_count(heap), count);
    for (uint64_t key = 0; key < count; key++) {
        assert_ok(ic_heap_find_by_key(heap, key, &entry));
        assert_int_equal(entry.priority, key);
        assert_true(ic_heap_contains(heap, entry.handle));
    }
}

static uint64_t key_as_priority(void *context, const ic_heap_entry *entry)
{
    (void)context;
    return entry->key;
}

static bool is_misplaced(void *context, const ic_heap_entry *entry)
{
    (void)context;
    return entry->priority != entry->key;
}

static ic_status take_step(faulty_allocator *faulty, ic_heap **heap, int step)
{
    const ic_heap_options options = {.allocator = faulty_interface(faulty),
                                     .keyed = true};
    ic_heap_entry entries[BUILT_ENTRIES];

    switch (step) {
    case CREATE:
        return ic_heap_create(&options, heap);
    case SHRINK:
        return ic_heap_shrink(*heap);
    case BUILD:
        for (uint64_t i = 0; i < BUILT_ENTRIES; i++)
            entries[i] = (ic_heap_entry){.key = SWEPT_ENTRIES + i,
                                         .priority = SWEPT_ENTRIES + i};
        return ic_heap_build(*heap, entries, BUILT_ENTRIES);
    case SWEEP: /* neither allocates, so both work while the allocator fails */
        ic_heap_reorder(*heap, key_as_priority, NULL);
        assert_int_equal(ic_heap_remove_if(*heap, is_misplaced, NULL), 0);
        return IC_OK;
    case RESERVE:
        return ic_heap_reserve(*heap, 1000);
    default:
        /* Growth falls to each: at 0 and 32 entries, and at 16 and 64. */
        return ((step - INSERT) % 3 == 1 ? ic_heap_upsert_by_key
                                         : ic_heap_insert_by_key)(
            *heap, step - INSERT, step - INSERT, NULL, NULL);
    }
}

static ic_status catch_step(faulty_allocator *faulty, ic_heap **heap, int step)
{
    if (setjmp(faulty->landing) != 0)
        return IC_NO_MEMORY;
    return take_step(faulty, heap, step);
}

static void grow_and_retry(faulty_allocator *faulty)
{
    ic_heap *heap = NULL;

    for (int step = CREATE; step < STEPS; step++) {
        size_t count = heap != NULL ? ic_heap_count(heap) : 0;
        ic_status status;

        /* A persistent failure lasts for three attempts. */
        while ((status = catch_step(faulty, &heap, step)) != IC_OK) {
            assert_int_equal(status, IC_NO_MEMORY);
            if (step == CREATE)
                assert_null(heap);
            else
                assert_holds(heap, count);
            if (faulty->failures == 3)
                faulty->fail_at = 0;
        }
    }
    assert_holds(heap, SWEPT_ENTRIES + BUILT_ENTRIES);
    ic_heap_destroy(heap);
}

/* From field report 7. */
static void failing_halfway_through_growth_loses_nothing(void **state)
{
    (void)state;
    faulty_sweep(grow_and_retry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(creation_allocates_once),
        cmocka_unit_test(reserved_room_outlasts_churn_and_clear),
        cmocka_unit_test(reserving_one_more_each_time_seldom_allocates),
        cmocka_unit_test(only_keyed_heaps_pay_for_keys),
        cmocka_unit_test(a_spike_is_given_back_and_handles_survive),
        cmocka_unit_test(shrinking_always_frees_memory),
        cmocka_unit_test(a_drained_heap_scans_again),
        cmocka_unit_test(an_arena_needs_no_release),
        cmocka_unit_test(impossible_sizes_change_nothing),
        cmocka_unit_test(a_heap_at_the_maximum_refuses_more),
        cmocka_unit_test(failing_halfway_through_growth_loses_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_heap_reports.c - faults that other heaps and hash tables have had. */
#include "support/testing.h"

#include <limits.h>
#include <stdlib.h>

#include "heap/heap_fixtures.h"
#include "support/random.h"
#include "support/unhash.h"

#define SMALL 7

/* Insert 1 to 7 in the order that `number`, below 5,040, stands for. */
static void fill_in_order(ic_heap *heap, unsigned number,
                          ic_heap_handle *handles)
{
    uint64_t left[SMALL] = {1, 2, 3, 4, 5, 6, 7};

    ic_heap_clear(heap);
    for (unsigned count = SMALL; count != 0; number /= count--) {
        uint64_t *chosen = &left[number % count];

        handles[*chosen] = heap_put(heap, 0, *chosen * 2);
        heap_force_tree(heap);
        *chosen = left[count - 1];
    }
}

/* `priorities` has a bit for each that must come out. */
static void assert_drains(ic_heap *heap, unsigned priorities)
{
    for (; priorities != 0; priorities ^= 1U << ic_highest_bit(priorities))
        REQUIRE(heap_pop_priority(heap) == ic_highest_bit(priorities));
    REQUIRE(ic_heap_count(heap) == 0);
}

/* From field report 1. Priorities are doubled, to leave room between them. */
static void removal_sifts_up_as_well_as_down(void **state)
{
    const unsigned all = 0x5554;
    ic_heap_handle handles[SMALL + 1];

    (void)state;
    for (unsigned arity = 2; arity <= 4; arity *= 2) {
        ic_heap *heap = heap_new((ic_heap_options){.arity = arity});

        for (unsigned order = 0; order < 5040; order++) {
            for (unsigned victim = 1; victim <= SMALL; victim++) {
                const unsigned others = all ^ 1U << victim * 2;
                const unsigned changed = (order + victim) % 8 * 2 + 1;

                fill_in_order(heap, order, handles);
                REQUIRE(ic_heap_remove(heap, handles[victim], NULL) == IC_OK);
                assert_drains(heap, others);

                fill_in_order(heap, order, handles);
                REQUIRE(ic_heap_remove(heap, handles[victim], NULL) == IC_OK);
                heap_put(heap, 0, changed);
                assert_drains(heap, others | 1U << changed);

                fill_in_order(heap, order, handles);
                REQUIRE(ic_heap_set_priority(heap, handles[victim], changed) ==
                        IC_OK);
                assert_drains(heap, others | 1U << changed);
            }
        }
        heap_finish(heap);
    }
}

static int compare_extremely(void *context, const ic_heap_entry *a,
                             const ic_heap_entry *b)
{
    (void)context;
    return a->key < b->key ? INT_MIN : a->key > b->key ? INT_MAX : 0;
}

/* From field report 2. */
static void comparisons_do_not_overflow(void **state)
{
    const uint64_t ascending[] = {
        0,         1, UINT64_C(1) << 31, UINT64_C(1) << 32, UINT64_C(1) << 63,
        UINT64_MAX};

    (void)state;
    for (unsigned variant = 0; variant < 24; variant++) {
        const bool smallest_first = variant & 1;
        ic_heap *heap = heap_new(
            (ic_heap_options){.order = smallest_first ? IC_HEAP_SMALLEST_FIRST
                                                      : IC_HEAP_LARGEST_FIRST,
                              .compare = variant & 2 ? compare_extremely : NULL,
                              .arity = 2U << variant / 8,
                              .keyed = true});

        for (size_t i = 0; i < 6; i++)
            heap_put(heap, ascending[(i * 5 + 2) % 6],
                     ascending[(i * 5 + 2) % 6]);
        if (variant & 4)
            heap_force_tree(heap);
        for (size_t i = 0; i < 6; i++)
            assert_int_equal(heap_pop_priority(heap),
                             ascending[smallest_first ? i : 5 - i]);
        heap_finish(heap);
    }
}

/* Holds the transactions of nonzero size, and knows their total. */
typedef struct ledger {
    ic_heap *heap;
    uint64_t total;
} ledger;

static void charge(ledger *books, uint64_t xid, uint64_t bytes)
{
    if (ic_heap_add_by_key(books->heap, xid, bytes) == IC_NOT_FOUND)
        heap_put(books->heap, xid, bytes);
    books->total += bytes;
}

static ic_status refund(ledger *books, uint64_t xid, uint64_t bytes)
{
    ic_status status = ic_heap_subtract_by_key(books->heap, xid, bytes);
    ic_heap_entry entry;

    if (status != IC_OK)
        return status;
    books->total -= bytes;
    assert_ok(ic_heap_find_by_key(books->heap, xid, &entry));
    return entry.priority == 0 ? ic_heap_remove_by_key(books->heap, xid, NULL)
                               : IC_OK;
}

static void assert_books(const ledger *books, uint64_t largest, uint64_t total)
{
    ic_heap_entry entry;

    assert_ok(ic_heap_peek(books->heap, &entry));
    assert_int_equal(entry.key, largest);
    assert_int_equal(books->total, total);
}

/* From field report 3. */
static void sizes_cannot_go_below_zero(void **state)
{
    ledger books = {.heap = heap_new((ic_heap_options){.keyed = true})};

    (void)state;
    charge(&books, 'A', 100);
    charge(&books, 'B', 60);
    assert_int_equal(refund(&books, 'A', 101), IC_UNDERFLOW);
    assert_books(&books, 'A', 160);
    assert_ok(refund(&books, 'A', 100));
    assert_int_equal(refund(&books, 'A', 40), IC_NOT_FOUND);
    assert_false(ic_heap_contains_by_key(books.heap, 'A'));
    assert_books(&books, 'B', 60);
    assert_int_equal(ic_heap_remove_by_key(books.heap, 'A', NULL),
                     IC_NOT_FOUND);
    assert_books(&books, 'B', 60);
    charge(&books, 'A', 70);
    assert_books(&books, 'A', 130);
    heap_finish(books.heap);
}

static ic_heap_stats stats_with_keys(const uint64_t *keys, size_t count,
                                     uint64_t seed)
{
    ic_heap *heap = heap_new((ic_heap_options){.keyed = true, .seed = seed});
    ic_heap_stats stats;

    heap->keys.multiplier = 0; /* as if earlier keys had made the table mix */
    for (size_t i = 0; i < count; i++)
        heap_put(heap, keys[i], 0);
    stats = ic_heap_get_stats(heap);
    for (size_t i = 0; i < count; i++)
        REQUIRE(ic_heap_contains_by_key(heap, keys[i]));
    ic_heap_destroy(heap);
    return stats;
}

/* From field report 4. The worst order for a copy is that of the buckets. */
static void copying_in_table_order_does_not_cluster(void **state)
{
    const size_t count = 100000;
    uint64_t *keys = malloc(count * sizeof *keys);
    ic_heap *source = heap_new((ic_heap_options){.keyed = true, .seed = 1});
    ic_heap_stats ordered;
    uint64_t seed = 4;
    size_t copied = 0;

    (void)state;
    REQUIRE(keys != NULL);
    source->keys.multiplier = 0;
    for (uint64_t key = 0; key < count; key++)
        heap_put(source, key << 14, 0);
    for (size_t bucket = 0; bucket < source->keys.bucket_count; bucket++)
        for (uint32_t slot = source->keys.buckets[bucket]; slot != IC_NONE;
             slot = source->chained[slot].next)
            keys[copied++] = ic_heap_key(source->chained, slot);
    REQUIRE(copied == count);
    ic_heap_destroy(source);

    ordered = stats_with_keys(keys, count, 1);
    random_shuffle(&seed, keys, count);
    assert_in_range(ordered.probes, count,
                    2 * stats_with_keys(keys, count, 1).probes);
    assert_in_range(ordered.probes, count, count * 3 / 2);
    assert_in_range(ordered.longest_probe, 1, 12);
    assert_in_range(ordered.bytes, 1, count * 64);
    free(keys);
}

/* Distinct keys that, under the seed 1, share a bucket at every size. */
static uint64_t colliding_key(uint64_t number)
{
    return unhash(1, number << 32);
}

/* From field report 4. */
static void colliding_keys_cause_no_runaway_growth(void **state)
{
    static uint64_t keys[2000];
    ic_heap_stats stats;

    (void)state;
    for (size_t i = 0; i < 2000; i++)
        keys[i] = colliding_key(i);
    stats = stats_with_keys(keys, 2000, 1);
    assert_int_equal(stats.longest_probe, 2000);
    assert_int_equal(stats.probes, 2000 * 2001 / 2);
    assert_in_range(stats.bytes, 1, 2000 * 64);
    assert_in_range(stats_with_keys(keys, 2000, 0x5eed).longest_probe, 1, 12);
}

static void chosen_keys_cost_what_others_do(void **state)
{
    static uint64_t keys[2000];

    (void)state;
    for (size_t i = 0; i < 2000; i++)
        keys[i] = unhash(0, (uint64_t)i << 32);
    assert_in_range(stats_with_keys(keys, 2000, 0).probes, 2000, 3000);
}

/* From field report 5. */
static void churn_leaves_no_tombstones(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){.keyed = true, .seed = 1});
    ic_heap_stats early = {0};

    (void)state;
    for (uint64_t key = 0; key < 100000; key++) {
        if (key >= 8) {
            REQUIRE(ic_heap_remove_by_key(heap, key - 8, NULL) == IC_OK);
            REQUIRE(!ic_heap_contains_by_key(heap, key - 8));
        }
        heap_put(heap, key, key);
        if (key == 8)
            early = ic_heap_get_stats(heap);
    }
    assert_int_equal(ic_heap_get_stats(heap).bytes, early.bytes);
    assert_in_range(ic_heap_get_stats(heap).probes, 8, 16);
    heap_finish(heap);
}

/* From field report 5. */
static void removing_a_collision_leaves_no_ghost(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){.keyed = true});
    const uint64_t a = colliding_key(1);
    const uint64_t b = colliding_key(2);

    (void)state;
    heap_put(heap, a, 1);
    heap_put(heap, b, 2);
    assert_ok(ic_heap_remove_by_key(heap, a, NULL));
    assert_int_equal(heap_try_put(heap, b, 3, NULL), IC_EXISTS);
    assert_ok(ic_heap_remove_by_key(heap, b, NULL));
    assert_false(ic_heap_contains_by_key(heap, b));
    assert_int_equal(ic_heap_count(heap), 0);
    heap_finish(heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(removal_sifts_up_as_well_as_down),
        cmocka_unit_test(comparisons_do_not_overflow),
        cmocka_unit_test(sizes_cannot_go_below_zero),
        cmocka_unit_test(copying_in_table_order_does_not_cluster),
        cmocka_unit_test(colliding_keys_cause_no_runaway_growth),
        cmocka_unit_test(chosen_keys_cost_what_others_do),
        cmocka_unit_test(churn_leaves_no_tombstones),
        cmocka_unit_test(removing_a_collision_leaves_no_ghost),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

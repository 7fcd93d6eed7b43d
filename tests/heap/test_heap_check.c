/* test_heap_check.c - ic_heap_check notices each kind of damage. */
#include "support/testing.h"

#include "heap/heap_fixtures.h"
#include "support/unhash.h"

/* Slots of the specimen. */
enum {
    WAITING = 2,
    FREE = 3,
    MOVED = 0
};

/* A keyed heap, all in one chain, with a slot in every state. */
static int make_specimen(void **state)
{
    ic_heap *heap = heap_new((ic_heap_options){.keyed = true, .seed = 1});
    ic_heap_handle handle = heap_put(heap, unhash(1, 0), 1);

    heap_put(heap, unhash(1, 1 << 20), 20);
    heap_put(heap, unhash(1, 2 << 20), 30);
    REQUIRE(ic_heap_remove(heap, handle, NULL) == IC_OK);
    REQUIRE(ic_heap_shrink(heap) == IC_OK);
    heap_put(heap, unhash(1, 3 << 20), 40);
    handle = heap_put(heap, unhash(1, 4 << 20), 50);
    REQUIRE(ic_heap_remove(heap, handle, NULL) == IC_OK);
    REQUIRE_SOUND(ic_heap_check(heap));
    *state = heap;
    return 0;
}

/* Any damage has been undone by now. */
static int finish_specimen(void **state)
{
    heap_finish(*state);
    return 0;
}

static void overwrite(void *field, size_t size, uint64_t value)
{
    uint32_t narrow = (uint32_t)value;

    memcpy(field, size == sizeof narrow ? (void *)&narrow : &value, size);
}

/* What the check says while a field of 4 or 8 bytes holds `value`. */
static const char *fault_with(ic_heap *heap, void *field, size_t size,
                              uint64_t value)
{
    const char *fault;
    uint64_t saved;

    memcpy(&saved, field, size);
    overwrite(field, size, value);
    fault = fault_or_sound(ic_heap_check(heap));
    memcpy(field, &saved, size);
    return fault;
}

#define assert_damage(field, value, words) \
    assert_fault(fault_with(heap, &(field), sizeof(field), (value)), (words))

static void wrong_counts_are_noticed(void **state)
{
    ic_heap *heap = *state;

    assert_damage(heap->used_slots, 1000, "out of range");
    assert_damage(heap->tree_size, 4, "out of range");
    assert_damage(heap->waiting, 0, "waiting count");
}

static void a_damaged_tree_is_noticed(void **state)
{
    ic_heap *heap = *state;
    ic_heap_storage *storage = &heap->storage;

    assert_damage(storage->slots[0], 99, "position and its slot");
    assert_damage(storage->slots[0], FREE, "position and its slot");
    assert_damage(storage->slots[0], WAITING, "position and its slot");
    assert_damage(storage->ranks[1], 31, "better than its parent");
    assert_damage(storage->ranks[heap->tree_size + IC_HEAP_MAX_ARITY - 1], 1,
                  "padding");
}

static void damaged_cells_are_noticed(void **state)
{
    ic_heap *heap = *state;
    ic_heap_handle *handles = heap->head.waiting_handles;

    assert_damage(handles[100], 100, "not blank");
    assert_damage(heap->head.waiting_ranks[100], 1, "not blank");
    assert_damage(handles[WAITING], handles[WAITING] + 1, "cell and its slot");
    assert_damage(handles[WAITING], handles[WAITING] + IC_HEAP_SERIAL_STEP,
                  "cell and its slot");
    assert_damage(heap->storage.positions[WAITING], 0, "cell and its slot");
}

static void damaged_raises_are_noticed(void **state)
{
    ic_heap *heap = *state;

    heap->raises.least_tree = 1;
    assert_ok(ic_heap_add(heap, heap->storage.records[MOVED].handle, 5));
    assert_damage(heap->raises.count, IC_HEAP_LOGGED_RAISES, "overfull");
    assert_damage(heap->raises.slots[0], 99, "no entry of the tree");
    assert_damage(heap->raises.slots[0], FREE, "no entry of the tree");
    assert_damage(heap->raises.slots[0], WAITING, "no entry of the tree");
    assert_damage(heap->raises.total, 4, "total of the raises");
}

static void a_damaged_free_list_is_noticed(void **state)
{
    ic_heap *heap = *state;

    assert_damage(heap->free_slot, IC_HEAP_NO_SLOT, "misses a slot");
    assert_damage(heap->storage.records[FREE].handle, FREE, "not marked");
    assert_damage(heap->storage.positions[FREE], FREE, "does not end");
}

static void damaged_forwards_are_noticed(void **state)
{
    ic_heap *heap = *state;
    uint32_t *forwards = heap->storage.forwards;
    const size_t used = forwards[0] == MOVED ? 0 : 1;

    assert_damage(forwards[used], 99, "beyond the slots");
    assert_damage(forwards[1 - used], MOVED, "overfull");
    assert_damage(forwards[used], IC_HEAP_NO_SLOT, "does not lead");
    assert_damage(heap->newest_moved, 0, "does not lead");
}

static void damaged_chains_are_noticed(void **state)
{
    ic_heap *heap = *state;
    ic_heap_storage *storage = &heap->storage;
    const uint32_t first = storage->buckets[0];
    const uint32_t second = storage->chained[first].next;

    assert_damage(storage->buckets[0], 99, "leads to no entry");
    assert_damage(storage->buckets[0], FREE, "leads to no entry");
    assert_damage(storage->chained[first].next, first, "does not end");
    assert_damage(storage->chained[first].key, unhash(1, 1), "wrong bucket");
    assert_damage(storage->chained[second].key, ic_heap_key(heap, first),
                  "twice");
    assert_damage(storage->buckets[0], second, "in no chain");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(wrong_counts_are_noticed, make_specimen,
                                        finish_specimen),
        cmocka_unit_test_setup_teardown(a_damaged_tree_is_noticed,
                                        make_specimen, finish_specimen),
        cmocka_unit_test_setup_teardown(damaged_cells_are_noticed,
                                        make_specimen, finish_specimen),
        cmocka_unit_test_setup_teardown(damaged_raises_are_noticed,
                                        make_specimen, finish_specimen),
        cmocka_unit_test_setup_teardown(a_damaged_free_list_is_noticed,
                                        make_specimen, finish_specimen),
        cmocka_unit_test_setup_teardown(damaged_forwards_are_noticed,
                                        make_specimen, finish_specimen),
        cmocka_unit_test_setup_teardown(damaged_chains_are_noticed,
                                        make_specimen, finish_specimen),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* test_heap_check.c - ic_heap_check notices each kind of damage. */
#include "support/testing.h"

#include "heap/heap_fixtures.h"

/* Slots of the specimen. */
enum {
    MOVED = 1,
    WAITING = 3,
    FREE = 4
};

/* A keyed heap with a slot in every state. */
static ic_heap *make_specimen(void)
{
    ic_heap *heap = heap_new((ic_heap_options){.keyed = true});
    ic_heap_handle handle = heap_put(heap, 1, 1);

    heap_put(heap, 2, 20);
    heap_put(heap, 3, 30);
    REQUIRE(ic_heap_remove(heap, handle, NULL) == IC_OK);
    REQUIRE(ic_heap_shrink(heap) == IC_OK);
    heap_force_tree(heap);
    handle = heap_put(heap, 4, 40);
    REQUIRE(ic_heap_remove(heap, heap_put(heap, 5, 50), NULL) == IC_OK);
    REQUIRE(ic_heap_add(heap, handle, 1) == IC_OK);
    return heap;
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

static void each_kind_of_damage_is_noticed(void **state)
{
    ic_heap *heap = make_specimen();
    const size_t used = heap->forwards[0] == MOVED ? 0 : 1;

    (void)state;
    assert_damage(heap->used_slots, 1000, "out of range");
    assert_damage(heap->ordered, 4, "out of range");
    assert_damage(heap->slots[0], 99, "position and its slot");
    assert_damage(heap->slots[0], FREE, "position and its slot");
    assert_damage(heap->slots[0], WAITING, "position and its slot");
    assert_damage(heap->slots[3], WAITING, "free slot has a handle");
    assert_damage(heap->slots[3], 99, "slot is lost");
    assert_damage(heap->ranks[1], 31, "better than its parent");
    assert_damage(heap->cache.handles[9], 9, "no entry of the tail");
    assert_damage(heap->ordered, 3, "no entry of the tail");
    assert_damage(heap->forwards[used], 99, "beyond the slots");
    assert_damage(heap->forwards[1 - used], MOVED, "overfull");
    assert_damage(heap->forwards[used], IC_NONE, "handle does not lead");
    assert_damage(heap->chained[MOVED].next, FREE, "chain is broken");
    ic_table_remove(&heap->keys, ic_heap_keys(heap), MOVED, IC_NONE, 3);
    assert_fault(ic_heap_check(heap), "key does not lead");
    ic_heap_destroy(heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_damage_is_noticed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

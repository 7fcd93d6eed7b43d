/* benchmark_heaps.c - a reorder buffer's work, on five heaps. */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "lib/pairingheap.h"

#include "heap/baselines/binary_heap.h"
#include "heap/baselines/pairing_heap.h"
#include "benchmark.h"

#define UPDATES_PER_POP 8

typedef struct item {
    /* First, so that a node's address is its item's. */
    union {
        ic_heap_handle handle;
        pairingheap_node node;
        pairing_node stand_in_node;
    } place;
    uint64 size;
} item;

typedef struct heap_methods {
    void (*insert)(void *heap, item *added);
    item *(*pop)(void *heap);
    void (*grow)(void *heap, item *grown, uint64 amount); /* Or NULL. */
} heap_methods;

/*
 * An item's size is its own number modulo the count of items. With no ties,
 * every heap must pop in the same order.
 */
static item *make_items(const trial *turn)
{
    item *items = palloc(turn->entries * sizeof(*items));

    for (int i = 0; i < turn->entries; i++)
        items[i].size = (uint64)turn->first_order[i] * turn->entries + i;
    return items;
}

/* Inlined with constant methods, so that no contender pays for indirection. */
static pg_attribute_always_inline void time_queue(trial *turn, void *heap,
                                                  heap_methods methods)
{
    item *items = make_items(turn);
    int count = turn->entries;
    uint64 sum = 0;

    trial_start(turn);
    for (int i = 0; i < count; i++)
        methods.insert(heap, &items[i]);
    for (int i = 0; i < count; i++)
        sum += (uint64)i * (methods.pop(heap) - items);
    trial_stop(turn, HEAP_DRAIN, 2 * count, sum);
    if (methods.grow == NULL)
        return;

    /* The first pop of a pairing heap does the work of building it. */
    for (int i = 0; i < count; i++)
        methods.insert(heap, &items[i]);
    methods.insert(heap, methods.pop(heap));

    /* Items grow at random, and now and then the largest starts afresh. */
    trial_start(turn);
    for (int i = 0; i < count; i++) {
        methods.grow(heap, &items[turn->second_order[i]],
                     (uint64)(turn->first_order[i] / 4) * count);
        if (i % UPDATES_PER_POP == 0) {
            item *largest = methods.pop(heap);

            largest->size = largest - items;
            sum += (uint64)i * largest->size;
            methods.insert(heap, largest);
        }
    }
    trial_stop(turn, HEAP_MIX, count + 2 * (count / UPDATES_PER_POP), sum);
}

static int compare_sizes(const item *a, const item *b)
{
    return (a->size > b->size) - (a->size < b->size);
}

static void library_insert(void *heap, item *added)
{
    ic_status status =
        ic_heap_insert(heap, added->size, added, &added->place.handle);

    if (status != IC_OK)
        icpg_check(status, "insert into a heap");
}

static item *library_pop(void *heap)
{
    ic_heap_entry largest;

    ic_heap_pop(heap, &largest);
    return largest.data;
}

static void library_grow(void *heap, item *grown, uint64 amount)
{
    grown->size += amount;
    ic_heap_add(heap, grown->place.handle, amount);
}

void time_heap(trial *turn)
{
    ic_heap_options options = {.allocator =
                                   icpg_allocator(CurrentMemoryContext)};
    ic_heap *heap;

    icpg_check(ic_heap_create(&options, &heap), "create a heap");
    icpg_check(ic_heap_reserve(heap, turn->entries), "enlarge a heap");
    time_queue(turn, heap,
               (heap_methods){library_insert, library_pop, library_grow});
}

static int pairing_compare(const pairingheap_node *a, const pairingheap_node *b,
                           void *arg)
{
    (void)arg;
    return compare_sizes((const item *)a, (const item *)b);
}

static void pairing_insert(void *heap, item *added)
{
    pairingheap_add(heap, &added->place.node);
}

static item *pairing_pop(void *heap)
{
    return (item *)pairingheap_remove_first(heap);
}

static void pairing_grow(void *heap, item *grown, uint64 amount)
{
    pairingheap_remove(heap, &grown->place.node);
    grown->size += amount;
    pairing_insert(heap, grown);
}

void time_pairingheap(trial *turn)
{
    time_queue(turn, pairingheap_allocate(pairing_compare, NULL),
               (heap_methods){pairing_insert, pairing_pop, pairing_grow});
}

static int pairing_stand_in_compare(const pairing_node *a,
                                    const pairing_node *b, void *context)
{
    (void)context;
    return compare_sizes((const item *)a, (const item *)b);
}

static void pairing_stand_in_insert(void *heap, item *added)
{
    pairing_heap_insert(heap, &added->place.stand_in_node);
}

static item *pairing_stand_in_pop(void *heap)
{
    return (item *)pairing_heap_pop(heap);
}

static void pairing_stand_in_grow(void *heap, item *grown, uint64 amount)
{
    pairing_heap_remove(heap, &grown->place.stand_in_node);
    grown->size += amount;
    pairing_stand_in_insert(heap, grown);
}

void time_pairing_stand_in(trial *turn)
{
    pairing_heap heap = {.compare = pairing_stand_in_compare};

    time_queue(turn, &heap,
               (heap_methods){pairing_stand_in_insert, pairing_stand_in_pop,
                              pairing_stand_in_grow});
}

/* Both binary heaps hold an item's address in a word. */
static item *item_at(uintptr_t word)
{
    return (item *)word; /* NOLINT(performance-no-int-to-ptr) */
}

static int binary_compare(uintptr_t a, uintptr_t b, void *context)
{
    (void)context;
    return compare_sizes(item_at(a), item_at(b));
}

static void binary_insert(void *heap, item *added)
{
    binaryheap_add(heap, PointerGetDatum(added));
}

static item *binary_pop(void *heap)
{
    return item_at(binaryheap_remove_first(heap));
}

void time_binaryheap(trial *turn)
{
    time_queue(turn, binaryheap_allocate(turn->entries, binary_compare, NULL),
               (heap_methods){binary_insert, binary_pop, NULL});
}

static void binary_stand_in_insert(void *heap, item *added)
{
    binary_heap_insert(heap, (uintptr_t)added);
}

static item *binary_stand_in_pop(void *heap)
{
    return item_at(binary_heap_pop(heap));
}

void time_binary_stand_in(trial *turn)
{
    binary_heap heap = {.compare = binary_compare,
                        .items = palloc(turn->entries * sizeof(uintptr_t))};

    time_queue(
        turn, &heap,
        (heap_methods){binary_stand_in_insert, binary_stand_in_pop, NULL});
}

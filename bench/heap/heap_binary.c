/* heap_binary.c - PostgreSQL's binary heap, which can only push and pop. */
#include "heap/baselines/binary_heap.h"
#include "heap/heap_cases.h"

/* As in the server, the heap holds pointers to the things that it orders. */
typedef struct queue {
    binary_heap heap;
    uint64_t *priorities;
} queue;

static const bool queue_by_key = false;

static const uint64_t *priority_of(uintptr_t item)
{
    return (const uint64_t *)item; /* NOLINT(performance-no-int-to-ptr) */
}

static int compare_items(uintptr_t a, uintptr_t b, void *context)
{
    (void)context;
    return heap_compare(*priority_of(a), *priority_of(b));
}

static void queue_open(queue *q, const heap_setup *setup)
{
    q->heap =
        (binary_heap){.compare = compare_items,
                      .items = bench_allocate(setup->items, sizeof(uintptr_t))};
    q->priorities = bench_allocate(setup->items, sizeof *q->priorities);
}

static void queue_close(queue *q)
{
    free(q->heap.items);
    free(q->priorities);
}

static void queue_push(queue *q, uint64_t id, uint64_t priority)
{
    q->priorities[id] = priority;
    binary_heap_insert(&q->heap, (uintptr_t)&q->priorities[id]);
}

static heap_item queue_pop(queue *q)
{
    const uint64_t *priority = priority_of(binary_heap_pop(&q->heap));

    return (heap_item){(uint64_t)(priority - q->priorities), *priority};
}

#define HEAP_WITHOUT_TRACES
#define HEAP_WITHOUT_MIX
#include "heap/heap_workloads.h"

BENCH_SUITE(heap_binary)
{
    static const heap_contender contender = {
        .name = "no-handles", .works = HEAP_DRAIN, .minor = HEAP_DRAIN};

    add_contender(&contender);
}

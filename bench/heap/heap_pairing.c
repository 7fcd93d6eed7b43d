/*
 * heap_pairing.c - the reorder buffer's way since PostgreSQL 17: a pairing
 * heap of the transactions of nonzero size, which leave and re-enter it
 * whenever that size changes.
 */
#include "heap/baselines/pairing_heap.h"
#include "heap/heap_cases.h"

typedef struct transaction {
    pairing_node node;
    uint64_t size;
} transaction;

typedef struct queue {
    pairing_heap heap;
    transaction *transactions;
} queue;

static const bool queue_by_key = false;

static int compare_sizes(const pairing_node *a, const pairing_node *b,
                         void *context)
{
    uint64_t left = ((const transaction *)a)->size;
    uint64_t right = ((const transaction *)b)->size;

    (void)context;
    return (left > right) - (left < right);
}

static void queue_open(queue *q, const heap_setup *setup)
{
    q->heap = (pairing_heap){.compare = compare_sizes};
    q->transactions = bench_allocate(setup->items, sizeof *q->transactions);
}

static void queue_close(queue *q)
{
    free(q->transactions);
}

static void queue_push(queue *q, uint64_t id, uint64_t priority)
{
    q->transactions[id].size = priority;
    pairing_heap_insert(&q->heap, &q->transactions[id].node);
}

static heap_item queue_pop(queue *q)
{
    transaction *largest = (transaction *)pairing_heap_pop(&q->heap);

    return (heap_item){(uint64_t)(largest - q->transactions), largest->size};
}

static heap_item queue_evict(queue *q)
{
    heap_item largest = queue_pop(q);

    q->transactions[largest.id].size = 0;
    return largest;
}

static uint64_t queue_end(queue *q, uint64_t id)
{
    uint64_t size = q->transactions[id].size;

    if (size != 0)
        pairing_heap_remove(&q->heap, &q->transactions[id].node);
    q->transactions[id].size = 0;
    return size;
}

static void queue_update(queue *q, uint64_t id, uint64_t priority)
{
    pairing_heap_remove(&q->heap, &q->transactions[id].node);
    queue_push(q, id, priority);
}

static void queue_grow(queue *q, uint64_t id, uint64_t bytes)
{
    uint64_t size = q->transactions[id].size;

    if (size != 0)
        queue_update(q, id, size + bytes);
    else if (bytes != 0)
        queue_push(q, id, bytes);
}

#include "heap/heap_workloads.h"

BENCH_SUITE(heap_pairing)
{
    static const heap_contender contender = {
        .name = "postgres", .works = HEAP_PEER_WORK | HEAP_THREAD};

    add_contender(&contender);
}

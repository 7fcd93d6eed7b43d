/*
 * heap_scan.c - the reorder buffer up to PostgreSQL 16: every eviction looks
 * at every open transaction, evicted ones included. The server walked a hash
 * table to reach them; an array of pointers, as here, flatters it.
 */
#include "heap/heap_cases.h"

typedef struct transaction {
    uint64_t size;
    size_t number; /* in the array of open ones, from 1; 0 if it is not open */
} transaction;

typedef struct queue {
    transaction *transactions;
    transaction **open;
    size_t open_count;
} queue;

static const bool queue_by_key = false;

static void queue_open(queue *q, const heap_setup *setup)
{
    *q = (queue){
        .transactions = bench_allocate(setup->items, sizeof(transaction)),
        .open = bench_allocate(setup->items + 1, sizeof(transaction *))};
}

static void queue_close(queue *q)
{
    free(q->transactions);
    free(q->open);
}

static void queue_grow(queue *q, uint64_t id, uint64_t bytes)
{
    transaction *growing = &q->transactions[id];

    if (growing->number == 0) {
        growing->number = ++q->open_count;
        q->open[growing->number] = growing;
    }
    growing->size += bytes;
}

static heap_item queue_evict(queue *q)
{
    heap_item largest = {0, 0};

    for (size_t i = 1; i <= q->open_count; i++)
        if (__builtin_expect(q->open[i]->size > largest.priority, 0))
            largest = (heap_item){(uint64_t)(q->open[i] - q->transactions),
                                  q->open[i]->size};
    q->transactions[largest.id].size = 0;
    return largest;
}

static uint64_t queue_end(queue *q, uint64_t id)
{
    const transaction ended = q->transactions[id];

    if (ended.number != 0) {
        q->open[ended.number] = q->open[q->open_count--];
        q->open[ended.number]->number = ended.number;
        q->transactions[id] = (transaction){0, 0};
    }
    return ended.size;
}

#define HEAP_TRACES_ONLY
#include "heap/heap_workloads.h"

BENCH_SUITE(heap_scan)
{
    static const heap_contender contender = {
        .name = "before", .works = HEAP_REPLAY | HEAP_THREAD};

    add_contender(&contender);
}

/*
 * heap_size_classes.c - the proposal that the thread rejected: one list of
 * large transactions, which is searched, and one of small ones, of which any
 * will do. Choosing is cheap, but a small victim frees little, and in a server
 * each eviction writes a file.
 */
#include "heap/heap_cases.h"

/* A transaction is large from this fraction of the limit. */
#define LARGE_SHARE 10

/* Lists are circular, and hold the transactions of nonzero size. */
typedef struct transaction {
    struct transaction *previous;
    struct transaction *next;
    uint64_t size;
} transaction;

typedef struct queue {
    transaction *transactions;
    transaction small;
    transaction large;
    uint64_t least_large;
} queue;

static const bool queue_by_key = false;

static void queue_open(queue *q, const heap_setup *setup)
{
    q->transactions = bench_allocate(setup->items, sizeof *q->transactions);
    q->small = (transaction){&q->small, &q->small, 0};
    q->large = (transaction){&q->large, &q->large, 0};
    q->least_large = setup->limit / LARGE_SHARE;
}

static void queue_close(queue *q)
{
    free(q->transactions);
}

static void queue_push(queue *q, uint64_t id, uint64_t priority)
{
    transaction *head = priority >= q->least_large ? &q->large : &q->small;
    transaction *joining = &q->transactions[id];

    *joining = (transaction){head->previous, head, priority};
    head->previous->next = joining;
    head->previous = joining;
}

static uint64_t queue_end(queue *q, uint64_t id)
{
    const transaction ended = q->transactions[id];

    if (ended.size != 0) {
        ended.previous->next = ended.next;
        ended.next->previous = ended.previous;
        q->transactions[id].size = 0;
    }
    return ended.size;
}

static void queue_grow(queue *q, uint64_t id, uint64_t bytes)
{
    const uint64_t size = q->transactions[id].size;

    if (size != 0 &&
        (size >= q->least_large) == (size + bytes >= q->least_large))
        q->transactions[id].size += bytes;
    else if (bytes != 0)
        queue_push(q, id, queue_end(q, id) + bytes);
}

static heap_item queue_evict(queue *q)
{
    const transaction *victim = q->small.next;
    uint64_t id;

    for (transaction *t = q->large.next; t != &q->large; t = t->next)
        if (t->size > victim->size)
            victim = t;
    id = (uint64_t)(victim - q->transactions);
    return (heap_item){id, queue_end(q, id)};
}

#define HEAP_TRACES_ONLY
#include "heap/heap_workloads.h"

BENCH_SUITE(heap_size_classes)
{
    static const heap_contender contender = {
        .name = "size-classes", .works = HEAP_THREAD, .inexact = true};

    add_contender(&contender);
}

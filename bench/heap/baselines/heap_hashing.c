/*
 * heap_hashing.c - the heap that the thread committed, and that the pairing
 * heap soon replaced: a binary heap of pointers, and a hash table from pointer
 * to position that every move must update.
 */
#include "heap/heap_cases.h"
#include "support/random.h"

typedef struct transaction {
    uint64_t size; /* 0 while it is not in the heap */
} transaction;

typedef struct index_cell {
    const transaction *key; /* NULL if the cell is empty */
    size_t position;
} index_cell;

typedef struct queue {
    transaction *transactions;
    transaction **tree;
    size_t count;
    index_cell *cells; /* linear probing, at most half full */
    size_t mask;
} queue;

static const bool queue_by_key = false;

static void queue_open(queue *q, const heap_setup *setup)
{
    size_t cells = 2;

    while (cells < 2 * setup->items)
        cells *= 2;
    *q = (queue){.transactions =
                     bench_allocate(setup->items, sizeof(transaction)),
                 .tree = bench_allocate(setup->items, sizeof(transaction *)),
                 .cells = bench_allocate(cells, sizeof(index_cell)),
                 .mask = cells - 1};
}

static void queue_close(queue *q)
{
    free(q->transactions);
    free(q->tree);
    free(q->cells);
}

static size_t home_of(const queue *q, const transaction *key)
{
    uint64_t seed = (uintptr_t)key;

    return (size_t)random_next(&seed) & q->mask;
}

/* The cell of `key`, or else the empty one that it would take. */
static size_t cell_of(const queue *q, const transaction *key)
{
    size_t cell = home_of(q, key);

    while (q->cells[cell].key != NULL && q->cells[cell].key != key)
        cell = (cell + 1) & q->mask;
    return cell;
}

/* Empty a cell, moving back the keys that had to pass it. */
static void vacate(queue *q, size_t hole)
{
    for (size_t cell = (hole + 1) & q->mask; q->cells[cell].key != NULL;
         cell = (cell + 1) & q->mask) {
        size_t travelled = (cell - home_of(q, q->cells[cell].key)) & q->mask;

        if (travelled >= ((cell - hole) & q->mask)) {
            q->cells[hole] = q->cells[cell];
            hole = cell;
        }
    }
    q->cells[hole].key = NULL;
}

static void place(queue *q, size_t position, transaction *t)
{
    q->tree[position] = t;
    q->cells[cell_of(q, t)] = (index_cell){t, position};
}

/* A call, as the server's comparator was. */
__attribute__((noinline)) static bool is_larger(const transaction *a,
                                                const transaction *b)
{
    return a->size > b->size;
}

static void sift_up(queue *q, size_t hole, transaction *t)
{
    for (; hole != 0 && is_larger(t, q->tree[(hole - 1) / 2]);
         hole = (hole - 1) / 2)
        place(q, hole, q->tree[(hole - 1) / 2]);
    place(q, hole, t);
}

static void sift_down(queue *q, size_t hole, transaction *t)
{
    for (size_t child; (child = 2 * hole + 1) < q->count; hole = child) {
        if (child + 1 < q->count &&
            is_larger(q->tree[child + 1], q->tree[child]))
            child++;
        if (!is_larger(q->tree[child], t))
            break;
        place(q, hole, q->tree[child]);
    }
    place(q, hole, t);
}

static void queue_push(queue *q, uint64_t id, uint64_t priority)
{
    q->transactions[id].size = priority;
    sift_up(q, q->count++, &q->transactions[id]);
}

static void queue_grow(queue *q, uint64_t id, uint64_t bytes)
{
    transaction *growing = &q->transactions[id];

    if (growing->size != 0) {
        growing->size += bytes;
        sift_up(q, q->cells[cell_of(q, growing)].position, growing);
    } else if (bytes != 0) {
        queue_push(q, id, bytes);
    }
}

static uint64_t queue_end(queue *q, uint64_t id)
{
    transaction *ended = &q->transactions[id];
    const uint64_t size = ended->size;
    transaction *last;
    size_t cell;
    size_t hole;

    if (size == 0)
        return 0;
    cell = cell_of(q, ended);
    hole = q->cells[cell].position;
    vacate(q, cell);
    last = q->tree[--q->count];
    if (last != ended)
        (is_larger(last, ended) ? sift_up : sift_down)(q, hole, last);
    ended->size = 0;
    return size;
}

static heap_item queue_evict(queue *q)
{
    uint64_t id = (uint64_t)(q->tree[0] - q->transactions);

    return (heap_item){id, queue_end(q, id)};
}

#define HEAP_TRACES_ONLY
#include "heap/heap_workloads.h"

BENCH_SUITE(heap_hashing)
{
    static const heap_contender contender = {
        .name = "hashing-heap", .works = HEAP_REPLAY | HEAP_THREAD};

    add_contender(&contender);
}

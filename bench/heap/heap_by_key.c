/* heap_by_key.c - our heap, for a caller that keeps nothing but keys. */
#include "heap/heap_library.h"

typedef struct queue {
    ic_heap *heap;
} queue;

static const bool queue_by_key = true;

static void queue_open(queue *q, const heap_setup *setup)
{
    q->heap = heap_create(setup, true);
}

static void queue_close(queue *q)
{
    ic_heap_destroy(q->heap);
}

static void queue_push(queue *q, uint64_t id, uint64_t priority)
{
    bench_require_ok(ic_heap_insert_by_key(q->heap, id, priority, NULL, NULL));
}

static heap_item queue_pop(queue *q)
{
    ic_heap_entry popped;

    bench_require_ok(ic_heap_pop(q->heap, &popped));
    return (heap_item){popped.key, popped.priority};
}

static heap_item queue_evict(queue *q)
{
    return queue_pop(q);
}

static void queue_update(queue *q, uint64_t id, uint64_t priority)
{
    bench_require_ok(ic_heap_set_priority_by_key(q->heap, id, priority));
}

static void queue_grow(queue *q, uint64_t id, uint64_t bytes)
{
    ic_status status = ic_heap_add_by_key(q->heap, id, bytes);

    if (status == IC_NOT_FOUND)
        queue_push(q, id, bytes);
    else
        bench_require_ok(status);
}

static uint64_t queue_end(queue *q, uint64_t id)
{
    ic_heap_entry removed;

    return ic_heap_remove_by_key(q->heap, id, &removed) == IC_OK
               ? removed.priority
               : 0;
}

#include "heap/heap_workloads.h"

BENCH_SUITE(heap_by_key)
{
    static const heap_contender usual = {.name = "invalcore-by-key",
                                         .works = HEAP_MIX};
    static const heap_contender binary = {
        .name = "invalcore-binary-by-key", .works = HEAP_THREAD, .arity = 2};

    add_contender(&usual);
    add_contender(&binary);
}

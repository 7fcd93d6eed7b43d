/*
 * heap_by_handle.c - our heap, for a caller that keeps each item's handle.
 *
 * An evicted item keeps its handle, since the heap will call it stale.
 */
#include "heap/heap_library.h"

/* An entry's data points at its handle. */
typedef struct queue {
    ic_heap *heap;
    ic_heap_handle *handles;
} queue;

static const bool queue_by_key = false;

static void queue_open(queue *q, const heap_setup *setup)
{
    q->heap = heap_create(setup, false);
    q->handles = bench_allocate(setup->items, sizeof *q->handles);
}

static void queue_close(queue *q)
{
    ic_heap_destroy(q->heap);
    free(q->handles);
}

static void queue_push(queue *q, uint64_t id, uint64_t priority)
{
    bench_require_ok(
        ic_heap_insert(q->heap, priority, &q->handles[id], &q->handles[id]));
}

static heap_item queue_pop(queue *q)
{
    ic_heap_entry popped;

    bench_require_ok(ic_heap_pop(q->heap, &popped));
    return (heap_item){(uint64_t)((ic_heap_handle *)popped.data - q->handles),
                       popped.priority};
}

static heap_item queue_evict(queue *q)
{
    return queue_pop(q);
}

static void queue_update(queue *q, uint64_t id, uint64_t priority)
{
    bench_require_ok(ic_heap_set_priority(q->heap, q->handles[id], priority));
}

static void queue_grow(queue *q, uint64_t id, uint64_t bytes)
{
    const ic_heap_handle handle = q->handles[id];
    ic_status status =
        handle != 0 ? ic_heap_add(q->heap, handle, bytes) : IC_STALE;

    if (status == IC_STALE)
        queue_push(q, id, bytes);
    else
        bench_require_ok(status);
}

static uint64_t queue_end(queue *q, uint64_t id)
{
    const ic_heap_handle handle = q->handles[id];
    ic_heap_entry removed;

    q->handles[id] = 0;
    return ic_heap_remove(q->heap, handle, &removed) == IC_OK ? removed.priority
                                                              : 0;
}

#include "heap/heap_workloads.h"

BENCH_SUITE(heap_by_handle)
{
    static const heap_contender contender = {
        .name = "invalcore", .works = HEAP_PEER_WORK | HEAP_THREAD};

    add_contender(&contender);
}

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

/* Fill a heap that is left to grow by itself, and weigh it. */
static void run_memory(bench_state *state, const void *argument)
{
    const heap_case *chosen = argument;
    const heap_input *input = heap_get_input(chosen);
    const heap_setup setup = setup_for(chosen);
    size_t count = 0;
    size_t bytes = 0;

    while (bench_next(state)) {
        queue q;

        queue_open(&q, &setup);
        for (size_t i = 0; i < chosen->n; i++)
            queue_push(&q, input->items[i].id, input->items[i].priority);
        bench_pause(state);
        count = ic_heap_count(q.heap);
        bytes = ic_heap_get_stats(q.heap).bytes;
        queue_close(&q);
        bench_resume(state);
    }
    bench_operations(state, chosen->n);
    bench_counter(state, "bytes_per_entry", (double)bytes / (double)chosen->n);
    bench_expect(state, "the count", count, chosen->n);
}

static void add_memory_case(const heap_contender *contender, size_t n)
{
    const heap_case chosen = {
        .contender = contender, .n = n, .ids = HEAP_RANDOM_KEYS};

    bench_add(run_memory, &chosen, sizeof chosen, "heap/memory/n:%zu/%s", n,
              contender->name);
}

BENCH_SUITE(heap_by_key)
{
    static const heap_contender fastest = {
        .name = "invalcore-by-key", .works = HEAP_PEER_WORK | HEAP_WORST};
    static const heap_contender binary = {.name = "invalcore-binary-by-key",
                                          .works = HEAP_REPLAY | HEAP_THREAD,
                                          .arity = 2};

    add_contender(&fastest);
    add_contender(&binary);
    if (bench_chosen_tier() == BENCH_SMOKE) {
        add_memory_case(&fastest, 1000);
    } else {
        add_memory_case(&fastest, 100000);
        add_memory_case(&fastest, 1000000);
    }
}

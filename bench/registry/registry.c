/* registry.c - delivering catalog-cache messages to their callbacks. */
#include <stdlib.h>

#include "registry/baselines/catalog_caches.h"
#include "registry/listeners.h"
#include "harness/bench.h"
#include "support/random.h"

/* Too many for a branch predictor to learn, and few enough to stay cached. */
#define STREAM_LENGTH 32768

/* What PostgreSQL's receiver fetches from the shared queue at a time. */
#define BATCH_LENGTH 32

typedef void (*delivery)(listeners *heard, const ic_message *messages);

static void deliver_by_scan(listeners *heard, const ic_message *messages)
{
    for (size_t i = 0; i < STREAM_LENGTH; i++)
        callback_lists_scan(&heard->lists, messages[i].id,
                            (uint32_t)messages[i].value);
}

static void deliver_by_links(listeners *heard, const ic_message *messages)
{
    for (size_t i = 0; i < STREAM_LENGTH; i++)
        callback_lists_follow(&heard->lists, messages[i].id,
                              (uint32_t)messages[i].value);
}

static void deliver_singly(listeners *heard, const ic_message *messages)
{
    ic_registry *registry = heard->registry;

    for (size_t i = 0; i < STREAM_LENGTH; i++)
        ic_registry_dispatch(registry, messages[i].id, messages[i]);
}

static void deliver_batches(listeners *heard, const ic_message *messages)
{
    for (size_t i = 0; i < STREAM_LENGTH; i += BATCH_LENGTH) {
        size_t next = 0;

        ic_registry_dispatch_batch(heard->registry, NULL, &messages[i],
                                   BATCH_LENGTH, &next);
    }
}

static void run_dispatch(bench_state *state, const void *argument)
{
    delivery deliver = *(const delivery *)argument;
    listeners *heard = listeners_create();
    ic_message *messages = bench_allocate(STREAM_LENGTH, sizeof *messages);
    uint64_t seed = 2;
    uint64_t expected = 0;
    uint64_t digest = 0;

    for (size_t i = 0; i < STREAM_LENGTH; i++) {
        uint32_t hash = (uint32_t)random_next(&seed);
        uint16_t cache = (uint16_t)random_below(&seed, CATALOG_CACHE_COUNT);

        messages[i] = (ic_message){.id = cache, .value = hash};
        expected += listeners_predict(heard, cache, hash);
    }
    while (bench_next(state)) {
        deliver(heard, messages);
        digest = listeners_drain(heard);
    }
    bench_operations(state, STREAM_LENGTH);
    bench_counter(
        state, "bytes",
        (double)(deliver == deliver_by_scan || deliver == deliver_by_links
                     ? sizeof heard->lists
                     : ic_registry_get_stats(heard->registry).bytes));
    bench_expect(state, "what the callbacks heard", digest, expected);
    free(messages);
    listeners_destroy(heard);
}

static void add_case(const char *work, delivery deliver, const char *contender)
{
    bench_add(run_dispatch, &deliver, sizeof deliver, "registry/%s/n:%d/%s",
              work, TRACE_LISTENERS, contender);
}

static void add_cell(const char *work, delivery ours)
{
    add_case(work, ours, "invalcore");
    add_case(work, deliver_by_links, "postgres");
    add_case(work, deliver_by_scan, "before");
}

BENCH_SUITE(registry)
{
    add_cell("message", deliver_singly);
    add_cell("batch", deliver_batches);
}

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

typedef enum audience {
    ANY_CACHE,
    HEARD_CACHES,
    UNHEARD_CACHES
} audience;

typedef void (*delivery)(listeners *heard, const ic_message *messages);

typedef struct registry_case {
    delivery deliver;
    audience audience;
    int callbacks;
} registry_case;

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

static void deliver_batches(listeners *heard, const ic_message *messages,
                            const ic_registry_routing *routing)
{
    for (size_t i = 0; i < STREAM_LENGTH; i += BATCH_LENGTH) {
        size_t next = 0;

        ic_registry_dispatch_batch(heard->registry, routing, &messages[i],
                                   BATCH_LENGTH, &next);
    }
}

static void deliver_by_id(listeners *heard, const ic_message *messages)
{
    deliver_batches(heard, messages, NULL);
}

static void deliver_routed(listeners *heard, const ic_message *messages)
{
    ic_registry_route route = {.id_count = CATALOG_CACHE_COUNT};
    ic_registry_routing routing = {.routes = &route, .route_count = 1};

    deliver_batches(heard, messages, &routing);
}

static void run_dispatch(bench_state *state, const void *argument)
{
    const registry_case *chosen = argument;
    listeners *heard = listeners_create(chosen->callbacks);
    ic_message *messages = bench_allocate(STREAM_LENGTH, sizeof *messages);
    uint64_t seed = 2;
    uint64_t expected = 0;
    uint64_t digest = 0;

    for (size_t i = 0; i < STREAM_LENGTH; i++) {
        uint32_t hash = (uint32_t)random_next(&seed);
        uint16_t cache;

        do
            cache = (uint16_t)random_below(&seed, CATALOG_CACHE_COUNT);
        while (chosen->audience ==
               (heard->on_cache[cache] > 0 ? UNHEARD_CACHES : HEARD_CACHES));
        messages[i] = (ic_message){.id = cache, .value = hash};
        expected += listeners_predict(heard, cache, hash);
    }
    while (bench_next(state)) {
        chosen->deliver(heard, messages);
        digest = listeners_drain(heard);
    }
    bench_operations(state, STREAM_LENGTH);
    bench_expect(state, "what the callbacks heard", digest, expected);
    free(messages);
    listeners_destroy(heard);
}

static void add_case(registry_case chosen, const char *work, delivery deliver,
                     const char *contender)
{
    chosen.deliver = deliver;
    bench_add(run_dispatch, &chosen, sizeof chosen, "registry/%s/n:%d/%s", work,
              chosen.callbacks, contender);
}

static void add_cell(int callbacks, const char *work, audience audience,
                     delivery ours)
{
    registry_case chosen = {.audience = audience, .callbacks = callbacks};

    add_case(chosen, work, ours, "invalcore");
    add_case(chosen, work, deliver_by_links, "postgres");
    if (ours == deliver_by_id)
        add_case(chosen, work, deliver_routed, "invalcore-routed");
    else
        add_case(chosen, work, deliver_by_scan, "before");
}

BENCH_SUITE(registry)
{
    static const int sizes[] = {USUAL_LISTENERS, CALLBACK_LISTS_SLOTS};

    for (size_t i = 0; i < BENCH_LENGTH(sizes); i++) {
        add_cell(sizes[i], "message", ANY_CACHE, deliver_singly);
        add_cell(sizes[i], "heard", HEARD_CACHES, deliver_singly);
        add_cell(sizes[i], "empty", UNHEARD_CACHES, deliver_singly);
        add_cell(sizes[i], "batch", ANY_CACHE, deliver_by_id);
    }
}

#include "registry/listeners.h"

#include <stdlib.h>

#include "harness/bench.h"

/* Real callbacks are different functions, which makes calls harder to guess. */
#define FLAVOURS 3

static void listed_0(void *sum, int cache, uint32_t hash)
{
    *(uint64_t *)sum += (uint64_t)hash + (uint32_t)cache;
}

static void listed_1(void *sum, int cache, uint32_t hash)
{
    *(uint64_t *)sum += (uint64_t)hash + (uint32_t)cache + 1;
}

static void listed_2(void *sum, int cache, uint32_t hash)
{
    *(uint64_t *)sum += (uint64_t)hash + (uint32_t)cache + 2;
}

static void registered_0(void *sum, uint32_t cache, const ic_message *message)
{
    *(uint64_t *)sum += message->value + cache;
}

static void registered_1(void *sum, uint32_t cache, const ic_message *message)
{
    *(uint64_t *)sum += message->value + cache + 1;
}

static void registered_2(void *sum, uint32_t cache, const ic_message *message)
{
    *(uint64_t *)sum += message->value + cache + 2;
}

static const cache_callback listed[FLAVOURS] = {listed_0, listed_1, listed_2};
static const ic_registry_callback registered[FLAVOURS] = {
    registered_0, registered_1, registered_2};

listeners *listeners_create(void)
{
    listeners *heard = bench_allocate(1, sizeof *heard);
    ic_registry_options options = {.bucket_count = SPARE_BUCKET + 1};

    bench_require_ok(ic_registry_create(&options, &heard->registry));
    for (int i = 0; i < TRACE_LISTENERS; i++) {
        int cache = trace_listener_ids[i];

        callback_lists_register(&heard->lists, cache, listed[i % FLAVOURS],
                                &heard->sums[i]);
        bench_require_ok(ic_registry_register(heard->registry, (uint32_t)cache,
                                              registered[i % FLAVOURS],
                                              &heard->sums[i], NULL));
    }
    return heard;
}

void listeners_destroy(listeners *heard)
{
    ic_registry_destroy(heard->registry);
    free(heard);
}

uint64_t listeners_drain(listeners *heard)
{
    uint64_t digest = 0;

    for (int i = 0; i < TRACE_LISTENERS; i++) {
        digest += heard->sums[i] * (uint64_t)(i + 1);
        heard->sums[i] = 0;
    }
    return digest;
}

uint64_t listeners_predict(const listeners *heard, int cache, uint32_t hash)
{
    uint64_t digest = 0;

    for (int i = 0; i < TRACE_LISTENERS; i++)
        if (heard->lists.slots[i].cache == cache)
            digest += ((uint64_t)hash + (uint64_t)(cache + i % FLAVOURS)) *
                      (uint64_t)(i + 1);
    return digest;
}

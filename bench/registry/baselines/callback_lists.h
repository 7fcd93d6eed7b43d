/*
 * callback_lists.h - how PostgreSQL has found the callbacks of one cache.
 *
 * Both ways use one fixed array of registrations. Until 2017 each message
 * walked all of it. Since then each cache has had the head of a list that is
 * linked through the array by small integers. The walks are inline here, though
 * not in the server, because the registry's dispatch is.
 */
#ifndef BENCH_CALLBACK_LISTS_H
#define BENCH_CALLBACK_LISTS_H

#include <stdint.h>

#include "harness/bench.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CALLBACK_LISTS_SLOTS 64
#define CALLBACK_LISTS_CACHES 256

typedef void (*cache_callback)(void *argument, int cache, uint32_t hash);

typedef struct callback_slot {
    int16_t cache;
    int16_t next; /* the next slot of this cache, plus one; or 0 */
    cache_callback function;
    void *argument;
} callback_slot;

/* Zero it to start. */
typedef struct callback_lists {
    callback_slot slots[CALLBACK_LISTS_SLOTS];
    int16_t first[CALLBACK_LISTS_CACHES]; /* a slot plus one; or 0 */
    int count;
} callback_lists;

/* Ends the program if the array is full or there is no such cache. */
void callback_lists_register(callback_lists *lists, int cache,
                             cache_callback function, void *argument);

static inline void callback_lists_require(int cache)
{
    if (cache < 0 || cache >= CALLBACK_LISTS_CACHES)
        bench_die("there is no cache %d", cache);
}

/* The 2017 thread's loop: compare `cache` with every registration. */
static inline void callback_lists_scan(const callback_lists *lists, int cache,
                                       uint32_t hash)
{
    for (int i = 0; i < lists->count; i++) {
        const callback_slot *slot = &lists->slots[i];

        if (slot->cache == cache)
            slot->function(slot->argument, cache, hash);
    }
}

/* PostgreSQL 18: check the cache's number, then follow its links. */
static inline void callback_lists_follow(const callback_lists *lists, int cache,
                                         uint32_t hash)
{
    callback_lists_require(cache);
    for (int link = lists->first[cache]; link > 0;) {
        const callback_slot *slot = &lists->slots[link - 1];

        slot->function(slot->argument, cache, hash);
        link = slot->next;
    }
}

#ifdef __cplusplus
}
#endif

#endif

#include "baselines/callback_lists.h"

#include "shim/bench.h"

static inline void require_cache(int cache)
{
    if (cache < 0 || cache >= CALLBACK_LISTS_CACHES)
        bench_die("there is no cache %d", cache);
}

void callback_lists_register(callback_lists *lists, int cache,
                             cache_callback function, void *argument)
{
    int16_t *link;

    require_cache(cache);
    if (lists->count == CALLBACK_LISTS_SLOTS)
        bench_die("more than %d cache callbacks", CALLBACK_LISTS_SLOTS);
    link = &lists->first[cache];
    while (*link != 0)
        link = &lists->slots[*link - 1].next;
    lists->slots[lists->count++] = (callback_slot){
        .cache = (int16_t)cache, .function = function, .argument = argument};
    *link = (int16_t)lists->count;
}

void callback_lists_scan(const callback_lists *lists, int cache, uint32_t hash)
{
    for (int i = 0; i < lists->count; i++) {
        const callback_slot *slot = &lists->slots[i];

        if (slot->cache == cache)
            slot->function(slot->argument, cache, hash);
    }
}

void callback_lists_follow(const callback_lists *lists, int cache,
                           uint32_t hash)
{
    require_cache(cache);
    for (int link = lists->first[cache]; link > 0;) {
        const callback_slot *slot = &lists->slots[link - 1];

        slot->function(slot->argument, cache, hash);
        link = slot->next;
    }
}

#include "registry/baselines/callback_lists.h"

void callback_lists_register(callback_lists *lists, int cache,
                             cache_callback function, void *argument)
{
    int16_t *link;

    callback_lists_require(cache);
    if (lists->count == CALLBACK_LISTS_SLOTS)
        bench_die("more than %d cache callbacks", CALLBACK_LISTS_SLOTS);
    link = &lists->first[cache];
    while (*link != 0)
        link = &lists->slots[*link - 1].next;
    lists->slots[lists->count++] = (callback_slot){
        .cache = (int16_t)cache, .function = function, .argument = argument};
    *link = (int16_t)lists->count;
}

/* pool.c - growing a pool's array. */
#include "pool.h"

#include <string.h>

void *ic_internal_pool_grow(ic_pool *pool, const ic_allocator *allocator,
                            void *records, size_t record_size, size_t needed)
{
    /* By a quarter: doubling would leave up to half of a large array spare. */
    size_t capacity = (size_t)pool->capacity + pool->capacity / 4;
    void *grown;

    if (capacity < needed)
        capacity = needed;
    grown = ic_allocate(allocator, IC_POOL_FIRST + capacity, record_size);
    if (grown == NULL)
        return NULL;
    if (records != NULL)
        memcpy(grown, records, ic_pool_length(pool) * record_size);
    else
        memset(grown, 0, IC_POOL_FIRST * record_size);
    ic_pool_release(pool, allocator, records, record_size);
    pool->capacity = (uint32_t)capacity;
    return grown;
}

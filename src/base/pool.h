/*
 * pool.h - the library's slot pool: which numbered records are in use.
 *
 * Free records form a list, latest freed first, through a link that each of
 * them lends. Records may lie in slabs of their user's, which puts each new one
 * on that list, or in one array that ic_internal_pool_grow() moves.
 */
#ifndef INVALCORE_SRC_POOL_H
#define INVALCORE_SRC_POOL_H

#include "table.h"

typedef struct ic_pool {
    uint32_t capacity;
    uint32_t count;
    uint32_t free; /* if none, an array has its lowest `count` in use */
} ic_pool;

/* An array's lowest records are set aside: 0 for IC_NONE, and list heads. */
#define IC_POOL_FIRST UINT32_C(4)

/*
 * Move `records` to an array for `needed` or more, or return NULL. The records
 * that are set aside start as zeroes.
 */
IC_INTERNAL void *ic_internal_pool_grow(ic_pool *pool,
                                        const ic_allocator *allocator,
                                        void *records, size_t record_size,
                                        size_t needed);

/* How many records the pool's array has. */
static inline size_t ic_pool_length(const ic_pool *pool)
{
    return pool->capacity > 0 ? IC_POOL_FIRST + (size_t)pool->capacity : 0;
}

static inline void ic_pool_release(const ic_pool *pool,
                                   const ic_allocator *allocator, void *records,
                                   size_t record_size)
{
    ic_release(allocator, records, ic_pool_length(pool), record_size);
}

/* Whether `record` lies in the pool's array, and is not set aside. */
static inline bool ic_pool_spans(const void *pool, uint32_t record)
{
    return record - IC_POOL_FIRST < ((const ic_pool *)pool)->capacity;
}

/*
 * Claim a record. There must be room. `successor` is the link of record `free`,
 * and is ignored if that is IC_NONE.
 */
static inline uint32_t ic_pool_take(ic_pool *pool, uint32_t successor)
{
    uint32_t record = pool->free;

    if (record != IC_NONE)
        pool->free = successor;
    else
        record = IC_POOL_FIRST + pool->count;
    pool->count++;
    return record;
}

/* Free `count` records that are linked from `first` up to `last_link`. */
static inline void ic_pool_free_run(ic_pool *pool, uint32_t first,
                                    uint32_t *last_link, uint32_t count)
{
    *last_link = pool->free;
    pool->free = first;
    pool->count -= count;
}

static inline void ic_pool_free(ic_pool *pool, uint32_t record, uint32_t *link)
{
    ic_pool_free_run(pool, record, link, 1);
}

#endif

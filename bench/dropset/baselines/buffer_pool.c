#include "dropset/baselines/buffer_pool.h"

#include "harness/bench.h"

const ic_buffer_tag buffer_empty_tag = {{0, 0, 0}, UINT32_MAX, UINT32_MAX};

void buffer_pool_invalidate(buffer_pool *pool, size_t id)
{
    pool->dropped++;
    pool->id_sum += id;
    if (pool->keeps_pages)
        return;
    pool->descriptors[id].tag = buffer_empty_tag;
    if (pool->index != NULL)
        ic_residency_report_empty(pool->index, id);
}

void *buffer_index_create(size_t buffers, bool summary, ic_residency *result)
{
    ic_residency_options options = {.buffers = buffers, .summary = summary};
    size_t size = ic_residency_size(&options);
    void *storage = bench_allocate(size, 1);

    if (ic_residency_init(storage, size, &options, result) != IC_OK)
        bench_die("cannot index %zu buffers", buffers);
    return storage;
}

size_t buffer_index_bytes(const buffer_pool *pool)
{
    return pool->index != NULL ? ic_residency_get_stats(pool->index).bytes : 0;
}

void buffer_index_fill(const ic_residency *index, const buffer_pool *pool)
{
    for (size_t id = 0; id < pool->count; id++) {
        const ic_relation *relation = &pool->descriptors[id].tag.relation;

        if (relation->number != 0)
            ic_residency_report(index, id, relation);
    }
}

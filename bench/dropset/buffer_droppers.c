/* buffer_droppers.c - a commit's drops, done as a server would with ours. */
#include <stdlib.h>

#include "dropset/baselines/buffer_pool.h"
#include "harness/bench.h"

#define ENTRIES_ON_STACK 32
#define IDS_AT_ONCE 1024

static void add_batch(ic_dropset *set, const buffer_drop *batch, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const ic_buffer_tag *from = &batch[i].from;

        bench_require_ok(batch[i].whole
                             ? ic_dropset_add_relation(set, &from->relation)
                             : ic_dropset_add_cutoff(set, &from->relation,
                                                     from->fork, from->block));
    }
}

/* Through `query` unless it is NULL. */
static void empty_matches(buffer_pool *pool, const ic_dropset *set,
                          const ic_residency_query *query)
{
    const ic_buffer_pool layout = {
        .base = pool->descriptors,
        .count = pool->count,
        .stride = sizeof(buffer_descriptor),
        .tablespace_offset =
            offsetof(buffer_descriptor, tag.relation.tablespace),
        .database_offset = offsetof(buffer_descriptor, tag.relation.database),
        .number_offset = offsetof(buffer_descriptor, tag.relation.number),
        .fork_offset = offsetof(buffer_descriptor, tag.fork),
        .block_offset = offsetof(buffer_descriptor, tag.block),
    };
    ic_buffer_cursor cursor = {.end = pool->count};

    while (cursor.next < cursor.end) {
        uint32_t ids[IDS_AT_ONCE];
        size_t found;

        bench_require_ok(query != NULL
                             ? ic_residency_scan(query, &layout, &cursor, ids,
                                                 IDS_AT_ONCE, &found)
                             : ic_dropset_scan(set, &layout, &cursor, ids,
                                               IDS_AT_ONCE, &found));
        for (size_t i = 0; i < found; i++)
            if (ic_dropset_matches(set, &pool->descriptors[ids[i]].tag))
                buffer_pool_invalidate(pool, ids[i]);
    }
}

static void drop_batch(buffer_pool *pool, const buffer_drop *batch,
                       size_t count, const ic_residency *index)
{
    uint64_t on_stack[IC_DROPSET_STORAGE_WORDS(ENTRIES_ON_STACK)];
    ic_dropset_options options = {.capacity = count};
    size_t size = ic_dropset_size(&options);
    void *on_heap = size > sizeof on_stack ? malloc(size) : NULL;
    ic_residency_query query;
    ic_dropset *set;

    bench_require_ok(
        on_heap != NULL
            ? ic_dropset_init(on_heap, size, &options, &set)
            : ic_dropset_init(on_stack, sizeof on_stack, &options, &set));
    add_batch(set, batch, count);
    if (index != NULL)
        ic_residency_prepare(index, set, &query);
    empty_matches(pool, set, index != NULL ? &query : NULL);
    free(on_heap);
}

static void drop_by_scan(buffer_pool *pool, const buffer_drop *batch,
                         size_t count)
{
    drop_batch(pool, batch, count, NULL);
}

static void drop_by_index(buffer_pool *pool, const buffer_drop *batch,
                          size_t count)
{
    drop_batch(pool, batch, count, pool->index);
}

const buffer_contender buffer_contender_dropset = {.name = "invalcore",
                                                   .drop = drop_by_scan};
const buffer_contender buffer_contender_residency = {
    .name = "invalcore-residency", .drop = drop_by_index, .indexed = true};
const buffer_contender buffer_contender_summary = {.name = "invalcore-summary",
                                                   .drop = drop_by_index,
                                                   .indexed = true,
                                                   .summary = true};

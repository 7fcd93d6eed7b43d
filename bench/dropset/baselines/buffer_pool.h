/*
 * buffer_pool.h - a pool of descriptors, and the ways to drop pages from it.
 *
 * Descriptors are a cache line each, as in PostgreSQL. Every contender finds
 * a buffer, matches it again as it would under the buffer's lock, and hands
 * it to buffer_pool_invalidate. Nobody pays for the lock itself.
 */
#ifndef BENCH_BUFFER_POOL_H
#define BENCH_BUFFER_POOL_H

#include "invalcore/residency.h"

typedef struct buffer_descriptor {
    ic_buffer_tag tag;
    char other_state[64 - sizeof(ic_buffer_tag)];
} buffer_descriptor;

typedef struct buffer_pool {
    buffer_descriptor *descriptors;
    size_t count;
    const ic_residency *index; /* kept up to date, unless NULL */
    bool keeps_pages; /* only count what goes, so that work can repeat */
    uint64_t dropped;
    uint64_t id_sum;
} buffer_pool;

/* One line of a batch: a whole relation, or one fork from a block on. */
typedef struct buffer_drop {
    ic_buffer_tag from;
    bool whole;
} buffer_drop;

/* A contender: invalidate every buffer that the batch names. */
typedef void (*buffer_dropper)(buffer_pool *pool, const buffer_drop *batch,
                               size_t count);

typedef struct buffer_contender {
    const char *name;
    buffer_dropper drop;
    bool indexed; /* it needs the pool's index */
    bool summary; /* and one with a summary */
} buffer_contender;

/* A scan for each relation dropped, and one for each fork truncated. */
extern const buffer_contender buffer_contender_before;

/*
 * PostgreSQL 18: one scan for all the drops, with a binary search above 20,
 * and one for each relation truncated.
 */
extern const buffer_contender buffer_contender_postgres;

/* Ours. */
extern const buffer_contender buffer_contender_dropset;
extern const buffer_contender buffer_contender_residency;
extern const buffer_contender buffer_contender_summary;

/* Relation number 0 marks an empty buffer. */
extern const ic_buffer_tag buffer_empty_tag;

void buffer_pool_invalidate(buffer_pool *pool, size_t id);

/* Make an empty index for `buffers`. Returns its storage, to be freed. */
void *buffer_index_create(size_t buffers, bool summary, ic_residency *result);

/* The size of the pool's index, or 0 if it has none. */
size_t buffer_index_bytes(const buffer_pool *pool);

/* Report every buffer of the pool that holds a page. */
void buffer_index_fill(const ic_residency *index, const buffer_pool *pool);

#endif

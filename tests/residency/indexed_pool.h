/* indexed_pool.h - a naive pool, with an index that is told of every page. */
#ifndef TESTS_INDEXED_POOL_H
#define TESTS_INDEXED_POOL_H

#include "dropset/naive_pool.h"

typedef struct indexed_pool {
    naive_pool pool;
    ic_residency view;
    void *storage;
} indexed_pool;

#define INDEXED_POOL_SEED 3

/* Empty buffers, and an index with that seed. */
indexed_pool indexed_pool_create(size_t count, bool summary);
void indexed_pool_destroy(indexed_pool *indexed);
void indexed_pool_load(indexed_pool *indexed, size_t id, ic_buffer_tag tag);

/* The first page of a relation. */
ic_buffer_tag page_of(size_t number);

/* The same page of the next relation that has the same fingerprint. */
ic_buffer_tag twin_of(ic_buffer_tag ours);

/* Drops relations 0 to count - 1. */
naive_set *set_of_first(size_t count);

#endif

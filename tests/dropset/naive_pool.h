/* naive_pool.h - a buffer pool and a list of drops, done the obvious way. */
#ifndef TESTS_NAIVE_POOL_H
#define TESTS_NAIVE_POOL_H

#include "invalcore/residency.h"
#include "support/choices.h"

typedef struct naive_pool {
    ic_buffer_pool layout;
    ic_buffer_tag *tags; /* what the descriptors say */
    char *bytes;         /* ends with the last field, so that overruns show */
} naive_pool;

/* As PostgreSQL marks an empty buffer. */
extern const ic_buffer_tag naive_empty_tag;

/* Empty descriptors, `skew` bytes off alignment; `stride` is at least 20. */
naive_pool naive_pool_create(size_t count, size_t stride, size_t skew);
void naive_pool_destroy(naive_pool *pool);
void naive_pool_put(naive_pool *pool, size_t id, ic_buffer_tag tag);

typedef enum naive_scope {
    NAIVE_RELATION,
    NAIVE_CUTOFF,
    NAIVE_DATABASE
} naive_scope;

typedef struct naive_drop {
    naive_scope scope;
    ic_buffer_tag from; /* fields beyond the scope are ignored */
} naive_drop;

#define NAIVE_MAX_DROPS 400

/* A dropset, beside the list of everything that it accepted. */
typedef struct naive_set {
    ic_dropset *real;
    void *storage;
    size_t capacity;
    size_t entries; /* that the header's rule says are in use */
    size_t count;
    naive_drop drops[NAIVE_MAX_DROPS];
} naive_set;

naive_set *naive_set_create(size_t capacity, uint64_t seed);
void naive_set_destroy(naive_set *set);
void naive_set_clear(naive_set *set);

/* Add to both, requiring the status and the count that the header promises. */
void naive_set_add(naive_set *set, naive_drop drop);
bool naive_set_matches(const naive_set *set, const ic_buffer_tag *tag);

/*
 * Scan to the cursor's end, `capacity` ids at a time, through `query` unless
 * it is NULL. Requires exactly the list's answer, in order, and returns its
 * length. With a query, a buffer with the empty tag must not match.
 */
size_t naive_scan(const naive_set *set, const ic_residency_query *query,
                  const naive_pool *pool, ic_buffer_cursor *cursor,
                  size_t capacity);

/* Choices from few values, so that they meet, with the extremes among them. */
ic_buffer_tag choose_tag(choices *source);
naive_pool choose_pool(choices *source);
naive_set *choose_set(choices *source);
ic_buffer_cursor choose_cursor(choices *source, const naive_pool *pool);
size_t choose_capacity(choices *source);

/* Add one drop, or now and then a run of neighbours. */
void choose_drops(choices *source, naive_set *set);

#endif

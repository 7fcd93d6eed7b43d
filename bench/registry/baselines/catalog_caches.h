/*
 * catalog_caches.h - PostgreSQL's catalog caches, as an invalidation sees them.
 *
 * Each is a hash table. They hang from one list, newest first, which every
 * message searched until an array by id was added in 2017.
 */
#ifndef BENCH_CATALOG_CACHES_H
#define BENCH_CATALOG_CACHES_H

#include <stdint.h>

#define CATALOG_CACHE_COUNT 85

typedef struct catalog_caches catalog_caches;

/* Release them with free. */
catalog_caches *catalog_caches_create(void);

/* Invalidate `hash` in cache `id`, found by walking the list. */
void catalog_caches_search(catalog_caches *caches, int id, uint32_t hash);

/* The same, found in the array. */
void catalog_caches_index(catalog_caches *caches, int id, uint32_t hash);

/* The sum of all hashes invalidated so far, each times its cache's id + 1. */
uint64_t catalog_caches_digest(const catalog_caches *caches);

#endif

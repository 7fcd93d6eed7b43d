#include "registry/baselines/catalog_caches.h"

#include "harness/bench.h"

#define BUCKETS 32

typedef struct catalog_cache {
    int id;
    struct catalog_cache *older;
    /* The real cache reads one bucket; here the bucket records the visit. */
    uint64_t buckets[BUCKETS];
} catalog_cache;

struct catalog_caches {
    catalog_cache *newest;
    catalog_cache *by_id[CATALOG_CACHE_COUNT];
    catalog_cache storage[CATALOG_CACHE_COUNT];
};

catalog_caches *catalog_caches_create(void)
{
    catalog_caches *caches = bench_allocate(1, sizeof *caches);

    for (int id = 0; id < CATALOG_CACHE_COUNT; id++) {
        catalog_cache *cache = &caches->storage[id];

        cache->id = id;
        cache->older = caches->newest;
        caches->newest = cache;
        caches->by_id[id] = cache;
    }
    return caches;
}

void catalog_caches_search(catalog_caches *caches, int id, uint32_t hash)
{
    for (catalog_cache *cache = caches->newest; cache != NULL;
         cache = cache->older) {
        if (cache->id == id) {
            cache->buckets[hash % BUCKETS] += hash;
            return;
        }
    }
}

void catalog_caches_index(catalog_caches *caches, int id, uint32_t hash)
{
    if (id < 0 || id >= CATALOG_CACHE_COUNT)
        bench_die("there is no cache %d", id);
    caches->by_id[id]->buckets[hash % BUCKETS] += hash;
}

uint64_t catalog_caches_digest(const catalog_caches *caches)
{
    uint64_t digest = 0;

    for (int id = 0; id < CATALOG_CACHE_COUNT; id++)
        for (int bucket = 0; bucket < BUCKETS; bucket++)
            digest += caches->storage[id].buckets[bucket] * (uint64_t)(id + 1);
    return digest;
}

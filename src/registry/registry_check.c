/* registry_check.c - measuring and auditing a registry. */
#include "registry_internal.h"

ic_registry_stats ic_registry_get_stats(const ic_registry *registry)
{
    ic_registry_stats stats = {.capacity = registry->capacity / 2};
    size_t position;

    for (position = 0; position < registry->used; position++) {
        const ic_registry_entry *entry = &registry->entries[position];
        size_t length = 0;

        if (entry != registry->oldest[entry->bucket])
            continue;
        for (; entry != NULL; entry = entry->next)
            length++;
        stats.buckets_in_use++;
        if (length > stats.longest_bucket)
            stats.longest_bucket = length;
    }
    if (stats.capacity < registry->count)
        stats.capacity = registry->count;
    stats.bytes = ic_registry_object_size(registry->head.bucket_count) +
                  registry->capacity * sizeof(ic_registry_entry);
    return stats;
}

static const char *ic_registry_check_entries(const ic_registry *registry)
{
    ic_registry_token last_token = 0;
    size_t callbacks = 0;
    size_t position;

    if (registry->used > registry->capacity)
        return "more entries than room";
    if (registry->head.depth > IC_REGISTRY_KEPT_PASSES)
        return "more passes than room";
    if (registry->used > 2 * registry->count)
        return "more holes than callbacks";
    for (position = 0; position < registry->used; position++) {
        const ic_registry_entry *entry = &registry->entries[position];

        if (entry->token <= last_token)
            return "tokens are out of order";
        if (entry->bucket >= registry->head.bucket_count)
            return "an entry has no such bucket";
        last_token = entry->token;
        callbacks += entry->callback != NULL;
    }
    if (last_token > registry->version)
        return "a token would be issued again";
    return callbacks == registry->count ? NULL : "the count is wrong";
}

/* Whether `entry` is a callback in the array. It need not be readable. */
static bool ic_registry_holds(const ic_registry *registry,
                              const ic_registry_entry *entry)
{
    uintptr_t offset = (uintptr_t)entry - (uintptr_t)registry->entries;

    return offset / sizeof *entry < registry->used &&
           offset % sizeof *entry == 0 && entry->callback != NULL;
}

static const char *ic_registry_check_bucket(const ic_registry *registry,
                                            uint32_t bucket, size_t *linked)
{
    const ic_registry_entry *oldest = registry->oldest[bucket];
    const ic_registry_entry *previous = NULL;
    const ic_registry_entry *entry;

    for (entry = oldest; entry != NULL; entry = entry->next) {
        if (!ic_registry_holds(registry, entry))
            return "a link leads to no callback";
        if (entry->bucket != bucket)
            return "a callback is in the wrong bucket";
        if (previous != NULL && entry <= previous)
            return "a bucket is not oldest first";
        if (previous != NULL && entry->previous != previous)
            return "a backward link is wrong";
        previous = entry;
        ++*linked;
    }
    if (oldest != NULL && oldest->previous != previous)
        return "a bucket has lost its newest callback";
    return NULL;
}

const char *ic_registry_check(const ic_registry *registry)
{
    const char *fault = ic_registry_check_entries(registry);
    size_t linked = 0;
    uint32_t bucket;

    if (ic_registry_internal_buckets(registry) != registry->oldest)
        return "the inline test reads other buckets";
    for (bucket = 0; fault == NULL && bucket < registry->head.bucket_count;
         bucket++)
        fault = ic_registry_check_bucket(registry, bucket, &linked);
    if (fault == NULL && linked != registry->count)
        return "a callback is in no bucket";
    return fault;
}

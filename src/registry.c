/* registry.c - keeping the callbacks. registry_dispatch.c calls them. */
#include "registry_internal.h"

#include "allocator.h"

#define IC_REGISTRY_DEFAULT_BUCKETS 256
#define IC_REGISTRY_FIRST_CAPACITY 16

static size_t ic_registry_object_size(uint32_t bucket_count)
{
    return sizeof(ic_registry) + bucket_count * sizeof(ic_registry_entry *);
}

ic_status ic_registry_create(const ic_registry_options *options,
                             ic_registry **result)
{
    ic_registry_options chosen = {.bucket_count = 0};
    ic_registry *registry;
    uint32_t bucket;

    if (options != NULL)
        chosen = *options;
    if (!ic_internal_resolve_allocator(&chosen.allocator))
        return IC_INVALID;
    if (chosen.bucket_count > IC_REGISTRY_MAX_BUCKETS)
        return IC_TOO_LARGE;
    if (chosen.bucket_count == 0)
        chosen.bucket_count = IC_REGISTRY_DEFAULT_BUCKETS;

    registry = ic_allocate(&chosen.allocator, 1,
                           ic_registry_object_size(chosen.bucket_count));
    if (registry == NULL)
        return IC_NO_MEMORY;
    *registry = (ic_registry){.head = {.oldest = registry->oldest,
                                       .bucket_count = chosen.bucket_count},
                              .allocator = chosen.allocator};
    for (bucket = 0; bucket < chosen.bucket_count; bucket++)
        registry->oldest[bucket] = NULL;
    *result = registry;
    return IC_OK;
}

void ic_registry_destroy(ic_registry *registry)
{
    ic_allocator allocator;

    if (registry == NULL)
        return;
    allocator = registry->allocator;
    ic_release(&allocator, registry->entries, registry->capacity,
               sizeof(ic_registry_entry));
    ic_release(&allocator, registry, 1,
               ic_registry_object_size(registry->head.bucket_count));
}

static void ic_registry_link(ic_registry *registry, ic_registry_entry *entry)
{
    ic_registry_entry *oldest = registry->oldest[entry->bucket];

    entry->next = NULL;
    if (oldest == NULL) {
        registry->oldest[entry->bucket] = entry;
        entry->previous = entry;
    } else {
        entry->previous = oldest->previous;
        entry->previous->next = entry;
        oldest->previous = entry;
    }
}

static void ic_registry_unlink(ic_registry *registry, ic_registry_entry *entry)
{
    ic_registry_entry *oldest = registry->oldest[entry->bucket];

    (entry->next != NULL ? entry->next : oldest)->previous = entry->previous;
    if (entry == oldest) {
        registry->oldest[entry->bucket] = entry->next;
        entry->previous = NULL;
    } else {
        entry->previous->next = entry->next;
    }
}

static void ic_registry_empty_buckets(ic_registry *registry)
{
    size_t position;

    for (position = 0; position < registry->used; position++)
        registry->oldest[registry->entries[position].bucket] = NULL;
}

/* Move the callbacks, without holes, to `target`: maybe where they are. */
static void ic_registry_pack(ic_registry *registry, ic_registry_entry *target)
{
    const ic_registry_entry *source = registry->entries;
    size_t packed;

    ic_registry_empty_buckets(registry);
    for (packed = 0; packed < registry->count; packed++) {
        while (source->callback == NULL)
            source++;
        target[packed] = *source++;
        ic_registry_link(registry, &target[packed]);
    }
    registry->entries = target;
    registry->used = packed;
    registry->head.version++;
}

static void ic_registry_adopt(ic_registry *registry, ic_registry_entry *entries,
                              size_t capacity)
{
    ic_registry_entry *old_entries = registry->entries;
    size_t old_capacity = registry->capacity;

    ic_registry_pack(registry, entries);
    registry->capacity = capacity;
    ic_release(&registry->allocator, old_entries, old_capacity,
               sizeof(ic_registry_entry));
}

static ic_status ic_registry_resize(ic_registry *registry, size_t capacity)
{
    ic_registry_entry *entries =
        ic_allocate(&registry->allocator, capacity, sizeof(ic_registry_entry));

    if (entries == NULL)
        return IC_NO_MEMORY;
    ic_registry_adopt(registry, entries, capacity);
    return IC_OK;
}

ic_status ic_registry_reserve(ic_registry *registry, size_t count)
{
    /* There may be as many holes as callbacks. */
    if (count <= registry->capacity / 2)
        return IC_OK;
    if (count > SIZE_MAX / 2)
        return IC_NO_MEMORY;
    /* At least double, or reserving one more each time would be quadratic. */
    if (count < registry->capacity)
        count = registry->capacity;
    return ic_registry_resize(registry, 2 * count);
}

void ic_registry_clear(ic_registry *registry)
{
    registry->count = 0;
    ic_registry_pack(registry, registry->entries);
}

ic_status ic_registry_shrink(ic_registry *registry)
{
    if (registry->count == registry->capacity)
        return IC_OK;
    if (registry->count > 0)
        return ic_registry_resize(registry, registry->count);
    ic_registry_adopt(registry, NULL, 0);
    return IC_OK;
}

ic_status ic_registry_register(ic_registry *registry, uint32_t bucket,
                               ic_registry_callback callback, void *context,
                               ic_registry_token *token)
{
    ic_registry_entry *entry;

    if (callback == NULL || bucket >= registry->head.bucket_count)
        return IC_INVALID;
    if (registry->used == registry->capacity) {
        ic_status status = ic_registry_resize(
            registry, 2 * registry->count + IC_REGISTRY_FIRST_CAPACITY);

        if (status != IC_OK)
            return status;
    }

    entry = &registry->entries[registry->used++];
    entry->callback = callback;
    entry->context = context;
    entry->token = ++registry->head.version;
    entry->bucket = bucket;
    ic_registry_link(registry, entry);
    registry->count++;
    if (token != NULL)
        *token = entry->token;
    return IC_OK;
}

ic_status ic_registry_unregister(ic_registry *registry, ic_registry_token token)
{
    ic_registry_entry *entry = ic_registry_find(registry, token);

    if (entry == NULL || entry->callback == NULL)
        return IC_STALE;
    ic_registry_unlink(registry, entry);
    entry->callback = NULL;
    registry->count--;
    registry->head.version++;
    if (registry->used > 2 * registry->count)
        ic_registry_pack(registry, registry->entries);
    return IC_OK;
}

size_t ic_registry_count(const ic_registry *registry)
{
    return registry->count;
}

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
    if (last_token > registry->head.version)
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

    if (registry->head.oldest != registry->oldest)
        return "the inline test reads other buckets";
    for (bucket = 0; fault == NULL && bucket < registry->head.bucket_count;
         bucket++)
        fault = ic_registry_check_bucket(registry, bucket, &linked);
    if (fault == NULL && linked != registry->count)
        return "a callback is in no bucket";
    return fault;
}

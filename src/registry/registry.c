/*
 * registry.c - an observer list, with an intrusive list for each bucket.
 *
 * Layout.  One array holds all entries in order of registration, which is the
 * order of a reset. Each bucket is a doubly linked list threaded through it,
 * and a table indexed by bucket points to the oldest entry of each.
 *
 * Tokens.  A token is a serial, a number that starts at random and rises. So
 * the array is sorted by token, and a binary search finds one.
 *
 * Holes.  Unregistering leaves a hole (a tombstone), and the array is packed in
 * place once holes are the majority, so it never allocates.
 *
 * Invariants, which registry_check.c audits:
 * - Tokens rise along the array, and none is above `version`.
 * - Each callback is in its bucket's list, oldest first, and no hole is.
 * - There are no more holes than callbacks.
 *
 * Alternatives.  One list for all buckets makes a message pay for every
 * callback. An array for each bucket loses the order of a reset. Copying the
 * list before a pass, as many event emitters do, allocates, and calls callbacks
 * that were unregistered meanwhile.
 */
#include "registry_internal.h"

#include "../base/allocator.h"
#include "../base/growth.h"
#include "../base/hash.h"

#define IC_REGISTRY_DEFAULT_BUCKETS 256
#define IC_REGISTRY_FIRST_CAPACITY 16

ic_status ic_registry_create(const ic_registry_options *options,
                             ic_registry **result)
{
    ic_registry_options chosen = {.bucket_count = 0};
    ic_registry *registry;
    uint32_t bucket;

    IC_ASSERT(result != NULL);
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
    *registry = (ic_registry){
        .head.bucket_count = chosen.bucket_count,
        .oldest = (void *)((char *)registry + IC_REGISTRY_INTERNAL_BUCKETS_AT),
        .version = ic_choose_origin(registry) / 2,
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
    if (entry == oldest)
        registry->oldest[entry->bucket] = entry->next;
    else
        entry->previous->next = entry->next;
}

/* Move the callbacks, without holes, to `target`: maybe where they are. */
static void ic_registry_pack(ic_registry *registry, ic_registry_entry *target)
{
    const ic_registry_entry *source = registry->entries;

    for (size_t position = 0; position < registry->used; position++)
        registry->oldest[source[position].bucket] = NULL;
    for (size_t packed = 0; packed < registry->count; packed++) {
        while (source->callback == NULL)
            source++;
        target[packed] = *source++;
        ic_registry_link(registry, &target[packed]);
    }
    registry->entries = target;
    registry->used = registry->count;
    registry->version++;
}

static ic_status ic_registry_resize(ic_registry *registry, size_t capacity)
{
    ic_registry_entry *old = registry->entries, *entries = NULL;

    if (capacity > 0) {
        entries = ic_allocate(&registry->allocator, capacity, sizeof *entries);
        if (entries == NULL)
            return IC_NO_MEMORY;
    }
    ic_registry_pack(registry, entries);
    ic_release(&registry->allocator, old, registry->capacity, sizeof *old);
    registry->capacity = capacity;
    return IC_OK;
}

/* Move to larger room, for at least `needed` entries. */
static ic_status ic_registry_grow(ic_registry *registry, size_t needed)
{
    return ic_registry_resize(
        registry, ic_grown_capacity(registry->capacity, needed, SIZE_MAX));
}

ic_status ic_registry_reserve(ic_registry *registry, size_t count)
{
    /* There may be as many holes as callbacks. */
    if (count <= registry->capacity / 2)
        return IC_OK;
    if (count > SIZE_MAX / 2)
        return IC_NO_MEMORY;
    return ic_registry_grow(registry, 2 * count);
}

void ic_registry_clear(ic_registry *registry)
{
    registry->count = 0;
    ic_registry_pack(registry, registry->entries);
}

ic_status ic_registry_shrink(ic_registry *registry)
{
    return registry->count < registry->capacity
               ? ic_registry_resize(registry, registry->count)
               : IC_OK;
}

ic_status ic_registry_register(ic_registry *registry, uint32_t bucket,
                               ic_registry_callback callback, void *context,
                               ic_registry_token *token)
{
    ic_registry_entry *entry;

    if (callback == NULL || bucket >= registry->head.bucket_count)
        return IC_INVALID;
    if (registry->used == registry->capacity) {
        ic_status status =
            ic_registry_grow(registry, IC_REGISTRY_FIRST_CAPACITY);

        if (status != IC_OK)
            return status;
    }

    entry = &registry->entries[registry->used++];
    entry->callback = callback;
    entry->context = context;
    entry->token = ++registry->version;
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
    registry->version++;
    if (registry->used > 2 * registry->count)
        ic_registry_pack(registry, registry->entries);
    return IC_OK;
}

size_t ic_registry_count(const ic_registry *registry)
{
    return registry->count;
}

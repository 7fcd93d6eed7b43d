/* registry_dispatch.c - calling the callbacks, whatever they do meanwhile. */
#include "registry_internal.h"

#include "compiler.h"

/* How many messages a batch dispatch sorts into heard and unheard at once. */
#define IC_REGISTRY_STRIDE 128

/* The bucket's first callback after `token`, which may be unregistered. */
static const ic_registry_entry *
ic_registry_successor(const ic_registry *registry, uint32_t bucket,
                      ic_registry_token token)
{
    const ic_registry_entry *entry = ic_registry_find(registry, token);

    while (entry != NULL && entry->callback == NULL)
        entry = entry->previous;
    if (entry != NULL)
        return entry->next;

    entry = registry->oldest[bucket];
    while (entry != NULL && entry->token < token)
        entry = entry->next;
    return entry;
}

/* Finish a bucket after the callback `token` has changed the registry. */
static IC_NOINLINE void ic_registry_resume(const ic_registry *registry,
                                           uint32_t bucket,
                                           const ic_message *message,
                                           ic_registry_token token)
{
    const ic_registry_entry *entry =
        ic_registry_successor(registry, bucket, token);

    while (entry != NULL) {
        uint64_t version = registry->version;

        token = entry->token;
        entry->callback(entry->context, bucket, message);
        entry = registry->version == version
                    ? entry->next
                    : ic_registry_successor(registry, bucket, token);
    }
}

/* Call a bucket that is not empty; false if that changed the registry. */
static IC_ALWAYS_INLINE bool ic_registry_call(const ic_registry *registry,
                                              uint64_t version, uint32_t bucket,
                                              const ic_message *message)
{
    const ic_registry_entry *entry = registry->oldest[bucket];

    do {
        ic_registry_token token = entry->token;

        entry->callback(entry->context, bucket, message);
        if (IC_UNLIKELY(registry->version != version)) {
            ic_registry_resume(registry, bucket, message, token);
            return false;
        }
        entry = entry->next;
    } while (entry != NULL);
    return true;
}

void ic_internal_registry_deliver(ic_registry *registry, uint32_t bucket,
                                  ic_message message)
{
    ic_registry_call(registry, registry->version, bucket, &message);
}

typedef struct ic_registry_heard {
    uint32_t offset; /* of the message, in its stride */
    uint32_t bucket;
} ic_registry_heard;

/* A message's bucket, or `nowhere`, which is the number of buckets. */
static IC_ALWAYS_INLINE uint32_t
ic_registry_bucket_of(const ic_registry_routing *routing, uint32_t nowhere,
                      const ic_message *message)
{
    uint64_t bucket = message->id;

    if (routing != NULL) {
        const ic_registry_route *route;

        if (message->kind >= routing->route_count)
            return nowhere;
        route = &routing->routes[message->kind];
        bucket = route->id_count != 0 ? bucket : 0;
        if (IC_UNLIKELY(bucket > (uint32_t)(route->id_count - 1)))
            return nowhere;
        bucket += route->bucket;
    }
    return bucket < nowhere ? (uint32_t)bucket : nowhere;
}

/*
 * List the messages that have a listener. Whether one does is unpredictable,
 * so each is written down and only the length of the list depends on it.
 */
static IC_ALWAYS_INLINE size_t ic_registry_sift(
    const ic_registry *registry, const ic_registry_routing *routing,
    const ic_message *messages, uint32_t count, ic_registry_heard *heard)
{
    uint32_t nowhere = registry->buckets.bucket_count;
    size_t length = 0;
    uint32_t offset;

    for (offset = 0; offset < count; offset++) {
        uint32_t bucket =
            ic_registry_bucket_of(routing, nowhere, &messages[offset]);

        heard[length].offset = offset;
        heard[length].bucket = bucket;
        length += registry->oldest[bucket] != NULL;
    }
    return length;
}

/*
 * Deliver the `count` messages from `first` on, or stop early if a callback
 * changes the registry or moves the cursor, as the list is then out of date.
 */
static void ic_registry_dispatch_stride(const ic_registry *registry,
                                        const ic_registry_routing *routing,
                                        const ic_message *messages,
                                        size_t first, uint32_t count,
                                        volatile size_t *next)
{
    ic_registry_heard heard[IC_REGISTRY_STRIDE];
    uint64_t version = registry->version;
    size_t length;
    size_t i;

    if (routing->routes != NULL)
        length =
            ic_registry_sift(registry, routing, messages + first, count, heard);
    else
        length =
            ic_registry_sift(registry, NULL, messages + first, count, heard);

    for (i = 0; i < length; i++) {
        size_t position = first + heard[i].offset;

        if (routing->accept != NULL &&
            !routing->accept(routing->context, &messages[position]))
            continue;
        *next = position + 1;
        if (!ic_registry_call(registry, version, heard[i].bucket,
                              &messages[position]) ||
            *next != position + 1)
            return;
    }
    *next = first + count;
}

void ic_registry_dispatch_batch(ic_registry *registry,
                                const ic_registry_routing *routing,
                                const ic_message *messages, size_t count,
                                volatile size_t *next)
{
    static const ic_registry_routing by_id = {.routes = NULL};
    size_t own_cursor = 0;
    size_t first;

    if (routing == NULL)
        routing = &by_id;
    if (next == NULL)
        next = &own_cursor;
    while ((first = *next) < count) {
        size_t left = count - first;

        ic_registry_dispatch_stride(
            registry, routing, messages, first,
            left < IC_REGISTRY_STRIDE ? (uint32_t)left : IC_REGISTRY_STRIDE,
            next);
    }
}

void ic_registry_reset_range(ic_registry *registry, uint32_t first,
                             uint32_t count)
{
    size_t position = 0;

    while (position < registry->used) {
        ic_registry_entry entry = registry->entries[position++];
        uint64_t version = registry->version;

        if (entry.callback == NULL || entry.bucket < first ||
            entry.bucket - first >= count)
            continue;
        entry.callback(entry.context, entry.bucket, NULL);
        if (registry->version != version)
            position = ic_registry_position_after(registry, entry.token);
    }
}

void ic_registry_reset(ic_registry *registry)
{
    ic_registry_reset_range(registry, 0, IC_REGISTRY_MAX_BUCKETS);
}

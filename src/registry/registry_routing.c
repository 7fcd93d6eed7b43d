/*
 * registry_routing.c - dispatching an array of messages.
 *
 * The time of a dispatch goes mostly to two mispredicted branches: whether a
 * bucket is empty, and where it ends. Here a branch-free filter first lists a
 * chunk's messages that have a listener, and one loop then makes all the calls.
 */
#include "registry_internal.h"

#include "../base/compiler.h"

/* How many messages a batch dispatch sorts into heard and unheard at once. */
#define IC_REGISTRY_CHUNK 128

/* Those of a chunk's messages that have a listener. */
typedef struct ic_registry_heard {
    const ic_registry_entry *entries[IC_REGISTRY_CHUNK + 1];
    const ic_message *messages[IC_REGISTRY_CHUNK];
} ic_registry_heard;

/* A message's bucket, which need not exist. */
static IC_ALWAYS_INLINE uint64_t
ic_registry_bucket_of(const ic_registry_route *routes, size_t route_count,
                      const ic_message *message)
{
    const ic_registry_route *route;
    uint32_t offset;

    if (routes == NULL)
        return message->id;
    if (IC_UNLIKELY(message->kind >= route_count))
        return UINT64_MAX;
    route = &routes[message->kind];
    /* Kinds come mixed, so a branch on id_count would be guessed badly. */
    offset = message->id & (0U - (route->id_count != 0));
    if (IC_UNLIKELY(offset > route->id_count - 1))
        return UINT64_MAX;
    return (uint64_t)route->bucket + offset;
}

/*
 * List the messages that have a listener, and return how many. Whether one
 * does is unpredictable, so each is written down and only the length of the
 * list depends on it.
 */
static IC_ALWAYS_INLINE size_t ic_registry_list_heard(
    const ic_registry *registry, const ic_registry_route *routes,
    size_t route_count, const ic_message *message, const ic_message *end,
    ic_registry_heard *heard)
{
    uint32_t bucket_count = registry->head.bucket_count;
    size_t length = 0;

    for (; message < end; message++) {
        uint64_t bucket = ic_registry_bucket_of(routes, route_count, message);

        if (IC_LIKELY(bucket < bucket_count)) {
            const ic_registry_entry *oldest = registry->oldest[bucket];

            heard->entries[length] = oldest;
            heard->messages[length] = message;
            length += oldest != NULL;
        }
    }
    return length;
}

/* The same for any routing. A hole ends the list. */
static void ic_registry_select(const ic_registry *registry,
                               const ic_registry_routing *routing,
                               const ic_message *first, const ic_message *end,
                               ic_registry_heard *heard)
{
    static const ic_registry_entry hole = {.callback = NULL};
    size_t length;

    if (routing != NULL && routing->routes != NULL)
        length = ic_registry_list_heard(
            registry, routing->routes, routing->route_count, first, end, heard);
    else
        length = ic_registry_list_heard(registry, NULL, 0, first, end, heard);

    heard->entries[length] = &hole;
}

/*
 * Deliver the listed messages. False if that stopped early, because a callback
 * changed the registry or moved the cursor and so outdated the list.
 *
 * The lengths of buckets are unpredictable too, so one loop makes all calls,
 * and steps to the next message without a branch.
 */
static bool ic_registry_deliver_heard(const ic_registry *registry,
                                      const ic_message *messages,
                                      ic_registry_heard *heard,
                                      volatile size_t *next)
{
    uint64_t version = registry->head.version;
    const ic_registry_entry *entry = heard->entries[0];
    ic_registry_callback upcoming = entry->callback;
    size_t i = 0;

    while (upcoming != NULL) {
        ic_registry_callback callback = upcoming;
        void *context = entry->context;
        const ic_message *message = heard->messages[i];
        size_t begun = (size_t)(message - messages) + 1;
        ic_registry_token token = entry->token;
        uint32_t bucket = entry->bucket;

        heard->entries[i] = entry->next;
        i += entry->next == NULL;
        /* Read ahead, so that a wrong guess at the next call shows sooner. */
        entry = heard->entries[i];
        upcoming = entry->callback;
        *next = begun;
        callback(context, bucket, message);
        if (IC_UNLIKELY(registry->head.version != version || *next != begun)) {
            ic_internal_registry_resume(registry, bucket, message, token,
                                        version);
            return false;
        }
    }
    return true;
}

/*
 * The same under `accepts`. It is asked at the last moment, since answers given
 * ahead would be asked for again whenever the list is outdated.
 */
static bool ic_registry_deliver_accepted(const ic_registry *registry,
                                         const ic_registry_routing *routing,
                                         const ic_message *messages,
                                         const ic_registry_heard *heard,
                                         volatile size_t *next)
{
    uint64_t version = registry->head.version;
    size_t i;

    for (i = 0; heard->entries[i]->callback != NULL; i++) {
        const ic_message *message = heard->messages[i];
        size_t begun = (size_t)(message - messages) + 1;
        bool accepted = routing->accepts(routing->context, message);

        IC_ASSERT(registry->head.version == version);
        *next = begun;
        if (accepted)
            ic_registry_internal_deliver(registry, heard->entries[i]->bucket,
                                         message);
        if (registry->head.version != version || *next != begun)
            return false;
    }
    return true;
}

void ic_registry_dispatch_batch(ic_registry *registry,
                                const ic_registry_routing *routing,
                                const ic_message *messages, size_t count,
                                volatile size_t *next)
{
    size_t own_cursor = 0;
    size_t first;

    IC_ASSERT(messages != NULL || count == 0);
    if (next == NULL)
        next = &own_cursor;
    while ((first = *next) < count) {
        size_t end = count - first > IC_REGISTRY_CHUNK
                         ? first + IC_REGISTRY_CHUNK
                         : count;
        ic_registry_heard heard;

        ic_registry_select(registry, routing, &messages[first], &messages[end],
                           &heard);
        if (routing != NULL && routing->accepts != NULL
                ? ic_registry_deliver_accepted(registry, routing, messages,
                                               &heard, next)
                : ic_registry_deliver_heard(registry, messages, &heard, next))
            *next = end;
    }
}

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

void ic_internal_registry_resume(const ic_registry *registry, uint32_t bucket,
                                 const ic_message *message,
                                 ic_registry_token token)
{
    const ic_registry_entry *entry =
        ic_registry_successor(registry, bucket, token);

    while (entry != NULL) {
        uint64_t version = registry->head.version;

        token = entry->token;
        entry->callback(entry->context, bucket, message);
        entry = registry->head.version == version
                    ? entry->next
                    : ic_registry_successor(registry, bucket, token);
    }
}

/* Those of a stride's messages that have a listener. */
typedef struct ic_registry_heard {
    const ic_registry_entry *entries[IC_REGISTRY_STRIDE + 1];
    const ic_message *messages[IC_REGISTRY_STRIDE];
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
static IC_ALWAYS_INLINE size_t ic_registry_sift(const ic_registry *registry,
                                                const ic_registry_route *routes,
                                                size_t route_count,
                                                const ic_message *message,
                                                const ic_message *end,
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

/* List the messages that must be delivered; a hole ends the list. */
static void ic_registry_select(const ic_registry *registry,
                               const ic_registry_routing *routing,
                               const ic_message *first, const ic_message *end,
                               ic_registry_heard *heard)
{
    static const ic_registry_entry hole = {.callback = NULL};
    size_t length;

    if (routing != NULL && routing->routes != NULL)
        length = ic_registry_sift(registry, routing->routes,
                                  routing->route_count, first, end, heard);
    else
        length = ic_registry_sift(registry, NULL, 0, first, end, heard);

    if (routing != NULL && routing->accepts != NULL) {
        size_t accepted = 0;
        size_t i;

        for (i = 0; i < length; i++) {
            heard->entries[accepted] = heard->entries[i];
            heard->messages[accepted] = heard->messages[i];
            accepted += routing->accepts(routing->context, heard->messages[i]);
        }
        length = accepted;
    }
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
            ic_internal_registry_resume(registry, bucket, message, token);
            return false;
        }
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

    if (next == NULL)
        next = &own_cursor;
    while ((first = *next) < count) {
        size_t end = count - first > IC_REGISTRY_STRIDE
                         ? first + IC_REGISTRY_STRIDE
                         : count;
        ic_registry_heard heard;

        ic_registry_select(registry, routing, &messages[first], &messages[end],
                           &heard);
        if (ic_registry_deliver_heard(registry, messages, &heard, next))
            *next = end;
    }
}

void ic_registry_reset_range(ic_registry *registry, uint32_t first,
                             uint32_t count)
{
    size_t position = 0;

    while (position < registry->used) {
        ic_registry_entry entry = registry->entries[position++];
        uint64_t version = registry->head.version;

        if (entry.callback == NULL || entry.bucket < first ||
            entry.bucket - first >= count)
            continue;
        entry.callback(entry.context, entry.bucket, NULL);
        if (registry->head.version != version)
            position = ic_registry_position_after(registry, entry.token);
    }
}

void ic_registry_reset(ic_registry *registry)
{
    ic_registry_reset_range(registry, 0, IC_REGISTRY_MAX_BUCKETS);
}

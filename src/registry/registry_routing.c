/* registry_routing.c - dispatching an array of messages. */
#include "registry_internal.h"

#include "../base/stack.h"

/* A message's bucket, which need not exist. */
static IC_ALWAYS_INLINE uint64_t ic_registry_bucket_of(
    const ic_registry_routing *routing, const ic_message *message)
{
    const ic_registry_route *route;

    if (routing->routes == NULL)
        return message->id;
    if (message->kind >= routing->route_count)
        return UINT64_MAX;
    route = &routing->routes[message->kind];
    if (route->id_count == 0)
        return route->bucket;
    return message->id < route->id_count ? (uint64_t)route->bucket + message->id
                                         : UINT64_MAX;
}

/* A bit for each message that has a listener: no branch could predict that. */
static IC_ALWAYS_INLINE uint64_t ic_registry_heard_among(
    const ic_registry *registry, const ic_registry_routing *routing,
    const ic_message *messages, size_t count)
{
    uint64_t heard = 0;

    while (count-- > 0) {
        uint64_t bucket = ic_registry_bucket_of(routing, &messages[count]);

        heard *= 2;
        if (IC_LIKELY(bucket < registry->head.bucket_count))
            heard += ic_registry_internal_buckets(registry)[bucket] != NULL;
    }
    return heard;
}

void ic_registry_dispatch_batch(ic_registry *registry,
                                const ic_registry_routing *routing,
                                const ic_message *messages, size_t count,
                                volatile size_t *next)
{
    static const ic_registry_routing by_id = {.routes = NULL};
    size_t own_cursor = 0, first;

    IC_ASSERT(messages != NULL || count == 0);
    routing = routing != NULL ? routing : &by_id;
    next = next != NULL ? next : &own_cursor;
    if (*next > 0)
        ic_registry_resume(registry);
    while ((first = *next) < count) {
        const uint64_t version = registry->version;
        const size_t length = ic_lesser(count - first, 64);
        uint64_t heard = routing->routes == NULL
                             ? ic_registry_heard_among(registry, &by_id,
                                                       &messages[first], length)
                             : ic_registry_heard_among(
                                   registry, routing, &messages[first], length);

        for (; heard != 0; heard &= heard - 1) {
            size_t index = first + ic_lowest_bit(heard);
            const ic_message *message = &messages[index];

            *next = index + 1;
            if (routing->accepts == NULL ||
                routing->accepts(routing->context, message))
                ic_registry_dispatch(
                    registry, (uint32_t)ic_registry_bucket_of(routing, message),
                    *message);
            if (registry->version != version || *next != index + 1)
                break;
        }
        if (heard == 0)
            *next = first + length;
    }
    ic_registry_catch_up(registry, IC_FRAME(), false);
}

/* registry_pass.c - keeping a pass in its place while callbacks change things.
 */
#include "registry_internal.h"

/* The last token that a pass may reach, if it began at version `began`. */
static ic_registry_token ic_registry_last_token(const ic_registry *registry,
                                                uint64_t began)
{
    return registry->defer_new_callbacks ? began : UINT64_MAX;
}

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
                                 ic_registry_token token, uint64_t began)
{
    ic_registry_token last = ic_registry_last_token(registry, began);
    const ic_registry_entry *entry =
        ic_registry_successor(registry, bucket, token);

    while (entry != NULL && entry->token <= last) {
        uint64_t version = registry->head.version;

        token = entry->token;
        entry->callback(entry->context, bucket, message);
        entry = registry->head.version == version
                    ? entry->next
                    : ic_registry_successor(registry, bucket, token);
    }
}

void ic_registry_reset_range(ic_registry *registry, uint32_t first,
                             uint32_t count)
{
    ic_registry_token last =
        ic_registry_last_token(registry, registry->head.version);
    size_t position = 0;

    while (position < registry->used &&
           registry->entries[position].token <= last) {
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

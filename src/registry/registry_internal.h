/* registry_internal.h - the layout of a registry; registry.c explains it. */
#ifndef INVALCORE_SRC_REGISTRY_INTERNAL_H
#define INVALCORE_SRC_REGISTRY_INTERNAL_H

#include "invalcore/registry.h"

typedef ic_registry_internal_entry ic_registry_entry;

struct ic_registry {
    ic_registry_internal_head head; /* first, for the inline dispatch */
    ic_registry_entry *entries;
    size_t count; /* callbacks */
    size_t used;  /* callbacks and holes */
    size_t capacity;
    bool defer_new_callbacks;
    ic_allocator allocator;
    ic_registry_entry *oldest[];
};

static inline size_t ic_registry_object_size(uint32_t bucket_count)
{
    return sizeof(ic_registry) + bucket_count * sizeof(ic_registry_entry *);
}

/* The position of the first entry or hole whose token is above `token`. */
static inline size_t ic_registry_position_after(const ic_registry *registry,
                                                ic_registry_token token)
{
    size_t low = 0;
    size_t high = registry->used;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (registry->entries[middle].token <= token)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The entry or hole with this token, or NULL. */
static inline ic_registry_entry *ic_registry_find(const ic_registry *registry,
                                                  ic_registry_token token)
{
    size_t after = ic_registry_position_after(registry, token);

    if (after == 0 || registry->entries[after - 1].token != token)
        return NULL;
    return &registry->entries[after - 1];
}

#endif

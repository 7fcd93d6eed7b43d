/*
 * registry_internal.h - the layout of a registry.
 *
 * One array holds all entries in order of registration, which is the order
 * of a reset and of the tokens. Each bucket is a list threaded through it.
 * Unregistering leaves a hole, and holes are squeezed out once they are the
 * majority.
 *
 * Nothing marks a dispatch as under way, since a longjmp would leave the mark
 * behind. Instead a dispatch compares `version` after each callback, and if
 * it differs finds its place again by token.
 */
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
    ic_allocator allocator;
    ic_registry_entry *oldest[];
};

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

/* registry_internal.h - the layout of a registry; registry.c explains it. */
#ifndef INVALCORE_SRC_REGISTRY_INTERNAL_H
#define INVALCORE_SRC_REGISTRY_INTERNAL_H

#include "invalcore/registry.h"

#include "../base/compiler.h"

typedef ic_registry_internal_entry ic_registry_entry;

/* What is left of one message's delivery, or of one reset. */
typedef struct ic_registry_pass {
    ic_registry_token due_token;
    ic_registry_token last_token; /* later ones came after the pass began */
    uintptr_t frame;              /* of the call that last worked on it */
    uint32_t bucket;
    uint32_t reset_count; /* of buckets, from `bucket`; 0 for a message */
    bool taken_over;      /* by a call that may be nested in it */
    uint8_t retakes;      /* in the lowest pass: later takeovers, of any pass */
    ic_message message;
} ic_registry_pass;

struct ic_registry {
    ic_registry_internal_head head; /* first, for the inline dispatch */
    uint64_t version; /* rises with each change; also the source of tokens */
    ic_registry_entry *entries;
    size_t count; /* callbacks */
    size_t used;  /* callbacks and holes */
    size_t capacity;
    size_t displaced;          /* passes that only the C stack holds, or held */
    uintptr_t displacer_frame; /* the highest of the calls that did that */
    ic_registry_pass passes[IC_REGISTRY_KEPT_PASSES];
    ic_allocator allocator;
    ic_registry_entry **oldest; /* by bucket; they follow in the same block */
};

typedef char ic_registry_ends_before_its_buckets
    [sizeof(ic_registry) <= IC_REGISTRY_INTERNAL_BUCKETS_AT ? 1 : -1];

static inline size_t ic_registry_object_size(uint32_t bucket_count)
{
    return IC_REGISTRY_INTERNAL_BUCKETS_AT +
           bucket_count * sizeof(ic_registry_entry *);
}

/* The position of the first entry or hole whose token is at least `token`. */
static inline size_t ic_registry_seek(const ic_registry *registry,
                                      ic_registry_token token)
{
    size_t low = 0;
    size_t high = registry->used;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (registry->entries[middle].token < token)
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
    size_t position = ic_registry_seek(registry, token);

    return position < registry->used &&
                   registry->entries[position].token == token
               ? &registry->entries[position]
               : NULL;
}

/*
 * Finish the passes above `floor` that have been unwound, as seen from `frame`,
 * and if it `resumes` those too that may have been.
 */
IC_INTERNAL void ic_internal_registry_drain(ic_registry *registry,
                                            uint32_t floor, uintptr_t frame,
                                            bool resumes);

static inline void ic_registry_catch_up(ic_registry *registry, uintptr_t frame,
                                        bool resumes)
{
    if (IC_UNLIKELY(registry->head.depth > 0 || registry->displaced > 0))
        ic_internal_registry_drain(registry, 0, frame, resumes);
}

#endif

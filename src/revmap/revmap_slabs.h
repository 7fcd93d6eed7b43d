/*
 * revmap_slabs.h - where a revmap's entries live, never to move.
 *
 * An entry is named by a 32-bit reference: its slab's number, then its slot.
 * Every slab spans the same range of references, but the first few are
 * smaller, so that a small map stays small. Free slots form a list through
 * `internal_parent`. Live ones are marked in a bitmap, which lets a scan hold
 * its place whatever is removed.
 */
#ifndef INVALCORE_SRC_REVMAP_SLABS_H
#define INVALCORE_SRC_REVMAP_SLABS_H

#include "../base/poison.h"
#include "revmap_internal.h"

#define IC_REVMAP_SLAB_SLOTS UINT32_C(512)

/* This much of a free slot stays readable, for its link. */
#define IC_REVMAP_UNPOISONED 8

/* The most entries that references can name. */
IC_API size_t ic_internal_revmap_slabs_limit(const ic_revmap *map);

/* The slots in slab `number`, if it exists. */
IC_API uint32_t ic_internal_revmap_slab_size(const ic_revmap *map,
                                             uint32_t number);

/* Held by the slabs and their directory. */
IC_API size_t ic_internal_revmap_slabs_bytes(const ic_revmap *map);

/* Add slabs until there are `count` slots, which must be within the limit. */
IC_API bool ic_internal_revmap_slabs_reserve(ic_revmap *map, size_t count);

/* Release empty slabs. False if a smaller directory could not be had. */
IC_API bool ic_internal_revmap_slabs_shrink(ic_revmap *map);

/* Release every slab, and leave the map with none. */
IC_API void ic_internal_revmap_slabs_destroy(ic_revmap *map);

/* Like ic_allocate, and clear of any poison that a discarded map has left. */
IC_API void *ic_internal_revmap_allocate(const ic_allocator *allocator,
                                         size_t count, size_t item_size);

static inline ic_revmap_entry *ic_revmap_at(const ic_revmap *map, uint32_t ref)
{
    void *slot = map->slabs.blocks[ref / IC_REVMAP_SLAB_SLOTS] +
                 ref % IC_REVMAP_SLAB_SLOTS * map->slabs.stride;

    return slot;
}

/* `ref` may be any number. */
static inline bool ic_revmap_is_live(const ic_revmap *map, uint32_t ref)
{
    return ic_revmap_bitmap_has(&map->slabs.live, ref);
}

/* The first live reference that is at least `ref`, or NONE. */
static inline uint32_t ic_revmap_live_from(const ic_revmap *map, uint32_t ref)
{
    return ic_revmap_bitmap_next(&map->slabs.live, ref);
}

/* A pass over the entries in address order, none being added. Zero to start. */
typedef struct ic_revmap_sweep {
    uint64_t unseen; /* of the word of the bitmap that ends at `end` */
    uint32_t end;
    uint32_t ref; /* of the entry that was returned last */
} ic_revmap_sweep;

/* The next entry, or NULL. Quicker than ic_revmap_live_from for each. */
static IC_ALWAYS_INLINE ic_revmap_entry *
ic_revmap_sweep_next(const ic_revmap *map, ic_revmap_sweep *sweep)
{
    if (IC_UNLIKELY(sweep->unseen == 0)) {
        uint32_t first = ic_revmap_live_from(map, sweep->end);

        if (first == IC_REVMAP_NONE)
            return NULL;
        sweep->unseen = map->slabs.live.levels[0][first / 64];
        sweep->end = first / 64 * 64 + 64;
    }
    sweep->ref = sweep->end - 64 + ic_lowest_bit(sweep->unseen);
    sweep->unseen &= sweep->unseen - 1;
    return ic_revmap_at(map, sweep->ref);
}

/* Claim the slot `first_free`, which must exist. */
static inline ic_revmap_entry *ic_revmap_take_slot(ic_revmap *map)
{
    uint32_t ref = map->slabs.first_free;
    ic_revmap_entry *entry = ic_revmap_at(map, ref);

    map->slabs.first_free = entry->internal_parent;
    ic_revmap_bitmap_flip(&map->slabs.live, ref);
    ic_unpoison(entry, map->slabs.stride);
    return entry;
}

static inline void ic_revmap_list_as_free(ic_revmap *map, uint32_t ref,
                                          ic_revmap_entry *entry)
{
    entry->internal_parent = map->slabs.first_free;
    map->slabs.first_free = ref;
    /* An arena is reused without notice, so nobody would lift the poison. */
    if (map->allocator.release != NULL)
        ic_poison((unsigned char *)entry + IC_REVMAP_UNPOISONED,
                  map->slabs.stride - IC_REVMAP_UNPOISONED);
}

static inline void ic_revmap_free_slot(ic_revmap *map, uint32_t ref,
                                       ic_revmap_entry *entry)
{
    ic_revmap_bitmap_flip(&map->slabs.live, ref);
    ic_revmap_list_as_free(map, ref, entry);
}

#endif

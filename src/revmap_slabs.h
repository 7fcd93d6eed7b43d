/*
 * revmap_slabs.h - where a revmap's entries live, never to move.
 *
 * An entry is named by a 32-bit reference: its slab's number, then its slot.
 * Every slab spans the same range of references, but the first few are
 * smaller, so that a small map stays small. Free slots form a list through
 * `internal_older`. Live ones are marked in a bitmap, which lets a scan hold
 * its place whatever is removed.
 */
#ifndef INVALCORE_SRC_REVMAP_SLABS_H
#define INVALCORE_SRC_REVMAP_SLABS_H

#include "compiler.h"
#include "poison.h"
#include "revmap_internal.h"

#define IC_REVMAP_SLOT_BITS IC_REVMAP_INTERNAL_SLOT_BITS
#define IC_REVMAP_SLAB_SLOTS ((uint32_t)1 << IC_REVMAP_SLOT_BITS)
#define IC_REVMAP_SLAB_WORDS (IC_REVMAP_SLAB_SLOTS / 64)
#define IC_REVMAP_LINE 64

/* A free slot's links stay readable; the rest of it is poisoned. */
#define IC_REVMAP_LINKS_SIZE offsetof(ic_revmap_entry, internal_stamp)

/* The most entries that references can name. */
IC_API size_t ic_internal_revmap_slabs_limit(const ic_revmap *map);

/* The slots in slab `number`, if it exists. */
IC_API uint32_t ic_internal_revmap_slab_size(const ic_revmap *map,
                                             size_t number);

/* Add slabs until there are `count` slots, which must be within the limit. */
IC_API bool ic_internal_revmap_slabs_reserve(ic_revmap *map, size_t count);

/* Release empty slabs. False if a smaller directory could not be had. */
IC_API bool ic_internal_revmap_slabs_shrink(ic_revmap *map);

/* Free every slot, in O(capacity). There must be a slab. */
IC_API void ic_internal_revmap_slabs_clear(ic_revmap *map);

/* Release every slab, and leave the map with none. */
IC_API void ic_internal_revmap_slabs_destroy(ic_revmap *map);

/* The first live reference in word `word` of the bitmap or later, or NONE. */
IC_API uint32_t ic_internal_revmap_slabs_skip(const ic_revmap *map,
                                              size_t word);

/* Like ic_allocate, and clear of any poison that a discarded map has left. */
IC_API void *ic_internal_revmap_allocate(const ic_allocator *allocator,
                                         size_t count, size_t item_size);

/* The first cache line that begins in `block`. */
static inline void *ic_revmap_align(void *block)
{
    return (unsigned char *)block + (0 - (uintptr_t)block) % IC_REVMAP_LINE;
}

static inline ic_revmap_entry *ic_revmap_at(const ic_revmap *map, uint32_t ref)
{
    return ic_revmap_internal_at(&map->head, ref);
}

/* `ref` may be any number. */
static inline bool ic_revmap_is_live(const ic_revmap *map, uint32_t ref)
{
    return ref >> IC_REVMAP_SLOT_BITS < map->slabs.length &&
           (map->slabs.live[ref / 64] >> ref % 64 & 1) != 0;
}

/* The first live reference that is at least `ref`, or NONE. */
static inline uint32_t ic_revmap_live_from(const ic_revmap *map, uint32_t ref)
{
    uint64_t rest;

    if (ref >> IC_REVMAP_SLOT_BITS >= map->slabs.length)
        return IC_REVMAP_NONE;
    rest = map->slabs.live[ref / 64] >> ref % 64;
    if (rest != 0)
        return ref + ic_lowest_bit(rest);
    return ic_internal_revmap_slabs_skip(map, ref / 64 + 1);
}

/* Claim the slot `first_free`, which must exist. */
static inline ic_revmap_entry *ic_revmap_take_slot(ic_revmap *map)
{
    uint32_t ref = map->slabs.first_free;
    ic_revmap_entry *entry = ic_revmap_at(map, ref);
    uint64_t neighbours = map->slabs.live[ref / 64];

    map->slabs.first_free = entry->internal_older;
    map->slabs.live[ref / 64] = neighbours | UINT64_C(1) << ref % 64;
    if (neighbours == 0)
        map->slabs.summary[ref / 64 / 64] |= UINT64_C(1) << ref / 64 % 64;
    map->count++;
    ic_unpoison(entry, map->head.stride);
    return entry;
}

static inline void ic_revmap_list_as_free(ic_revmap *map, uint32_t ref,
                                          ic_revmap_entry *entry)
{
    entry->internal_older = map->slabs.first_free;
    map->slabs.first_free = ref;
    /* An arena is reused without notice, so nobody would lift the poison. */
    if (map->allocator.release != NULL)
        ic_poison(&entry->internal_stamp,
                  map->head.stride - IC_REVMAP_LINKS_SIZE);
}

static inline void ic_revmap_free_slot(ic_revmap *map, uint32_t ref,
                                       ic_revmap_entry *entry)
{
    if ((map->slabs.live[ref / 64] ^= UINT64_C(1) << ref % 64) == 0)
        map->slabs.summary[ref / 64 / 64] ^= UINT64_C(1) << ref / 64 % 64;
    map->count--;
    ic_revmap_list_as_free(map, ref, entry);
}

#endif

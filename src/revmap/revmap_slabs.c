/* revmap_slabs.c - adding and releasing a revmap's slabs. */
#include "revmap_slabs.h"

#include <string.h>

#include "../base/allocator.h"

/* The first slab holds 16 entries, and each doubles until one is full size. */
#define IC_REVMAP_SMALL_SLABS 5

/* Large entries fill a slab before they have used up its references. */
#define IC_REVMAP_SLAB_BYTES ((size_t)72 << 10)

/* References then stay below 2^31, so a 32-bit size_t can count them. */
#define IC_REVMAP_MAX_SLABS ((UINT32_C(1) << 22) - 1)

void *ic_internal_revmap_allocate(const ic_allocator *allocator, size_t count,
                                  size_t item_size)
{
    void *block = ic_allocate(allocator, count, item_size);

    if (block != NULL)
        ic_unpoison(block, count * item_size);
    return block;
}

uint32_t ic_internal_revmap_slab_size(const ic_revmap *map, uint32_t number)
{
    size_t fitting = (IC_REVMAP_SLAB_BYTES - 1) / map->slabs.stride + 1;
    uint32_t size = IC_REVMAP_SLAB_SLOTS;

    if (number < IC_REVMAP_SMALL_SLABS)
        size >>= IC_REVMAP_SMALL_SLABS - number;
    return fitting < size ? (uint32_t)fitting : size;
}

size_t ic_internal_revmap_slabs_limit(const ic_revmap *map)
{
    size_t limit = (size_t)(IC_REVMAP_MAX_SLABS - IC_REVMAP_SMALL_SLABS) *
                   ic_internal_revmap_slab_size(map, IC_REVMAP_SMALL_SLABS);

    return limit < IC_REVMAP_MAX_ENTRIES ? limit : IC_REVMAP_MAX_ENTRIES;
}

static size_t ic_revmap_directory_bytes(size_t length)
{
    size_t words = 2 * ic_revmap_bitmap_words(length * IC_REVMAP_SLAB_SLOTS) +
                   ic_revmap_bitmap_words(length);

    return words * sizeof(uint64_t) + length * sizeof(unsigned char *);
}

size_t ic_internal_revmap_slabs_bytes(const ic_revmap *map)
{
    size_t length = map->slabs.present.size;

    return length == 0 ? 0
                       : ic_revmap_directory_bytes(length) +
                             map->slabs.capacity * map->slabs.stride;
}

static void ic_revmap_release_directory(const ic_revmap *map,
                                        const ic_revmap_slabs *slabs)
{
    ic_release(&map->allocator, slabs->live.levels[0],
               ic_revmap_directory_bytes(slabs->present.size), 1);
}

/* Move to a directory for `length` slabs, beyond which there must be none. */
static bool ic_revmap_resize_directory(ic_revmap *map, size_t length)
{
    ic_revmap_slabs old = map->slabs;
    size_t kept = length < old.present.size ? length : old.present.size;
    size_t bytes = ic_revmap_directory_bytes(length);
    uint64_t *words = ic_internal_revmap_allocate(&map->allocator, bytes, 1);

    if (words == NULL)
        return false;
    memset(words, 0, bytes);
    ic_revmap_bitmap_move(&map->slabs.live, words,
                          length * IC_REVMAP_SLAB_SLOTS);
    words += ic_revmap_bitmap_words(map->slabs.live.size);
    ic_revmap_bitmap_move(&map->slabs.due, words, map->slabs.live.size);
    words += ic_revmap_bitmap_words(map->slabs.due.size);
    ic_revmap_bitmap_move(&map->slabs.present, words, length);
    map->slabs.blocks = (void *)(words + ic_revmap_bitmap_words(length));
    if (kept > 0)
        memcpy(map->slabs.blocks, old.blocks, kept * sizeof *old.blocks);
    ic_revmap_release_directory(map, &old);
    return true;
}

/* The first slab that exists from `number` on, or NONE. */
static uint32_t ic_revmap_slab_from(const ic_revmap *map, uint32_t number)
{
    return ic_revmap_bitmap_next(&map->slabs.present, number);
}

/* Chain a slab's free slots from `*link` on. Returns the last link. */
static uint32_t *ic_revmap_list_slab(ic_revmap *map, uint32_t number,
                                     uint32_t *link)
{
    uint32_t ref = number * IC_REVMAP_SLAB_SLOTS;
    uint32_t end = ref + ic_internal_revmap_slab_size(map, number);

    for (; ref < end; ref++) {
        if (!ic_revmap_is_live(map, ref)) {
            *link = ref;
            link = &ic_revmap_at(map, ref)->internal_parent;
        }
    }
    return link;
}

static bool ic_revmap_add_slab(ic_revmap *map)
{
    ic_revmap_slabs *slabs = &map->slabs;
    uint32_t number, slot;
    unsigned char *block;

    while (ic_revmap_bitmap_has(&slabs->present, slabs->first_gap))
        slabs->first_gap++;
    number = slabs->first_gap;
    if (number == slabs->present.size &&
        !ic_revmap_resize_directory(map, (size_t)ic_round_up_pow2(number + 1)))
        return false;

    slot = ic_internal_revmap_slab_size(map, number);
    block = ic_internal_revmap_allocate(&map->allocator, slot, slabs->stride);
    if (block == NULL)
        return false;
    slabs->blocks[number] = block;
    ic_revmap_bitmap_flip(&slabs->present, number);
    slabs->capacity += slot;
    while (slot-- > 0)
        ic_revmap_list_as_free(map, number * IC_REVMAP_SLAB_SLOTS + slot,
                               (void *)(block + slot * slabs->stride));
    return true;
}

/* Leaves the slab's slots on the free list, for the caller to put right. */
static void ic_revmap_release_slab(ic_revmap *map, uint32_t number)
{
    ic_revmap_slabs *slabs = &map->slabs;
    size_t size = ic_internal_revmap_slab_size(map, number);
    uint32_t ref = number * IC_REVMAP_SLAB_SLOTS;

    while ((ref = ic_revmap_bitmap_next(&slabs->due, ref)) /
               IC_REVMAP_SLAB_SLOTS ==
           number)
        ic_revmap_bitmap_flip(&slabs->due, ref);
    ic_unpoison(slabs->blocks[number], size * slabs->stride);
    ic_release(&map->allocator, slabs->blocks[number], size, slabs->stride);
    ic_revmap_bitmap_flip(&slabs->present, number);
    slabs->capacity -= size;
}

bool ic_internal_revmap_slabs_reserve(ic_revmap *map, size_t count)
{
    while (map->slabs.capacity < count) {
        if (!ic_revmap_add_slab(map))
            return false;
    }
    return true;
}

bool ic_internal_revmap_slabs_shrink(ic_revmap *map)
{
    uint32_t *link = &map->slabs.first_free;
    uint32_t number = 0, needed = 0;

    /* Low slots come first, so that the high slabs are those to fall empty. */
    for (; (number = ic_revmap_slab_from(map, number)) != IC_REVMAP_NONE;
         number++) {
        uint32_t live = ic_revmap_live_from(map, number * IC_REVMAP_SLAB_SLOTS);

        if (live / IC_REVMAP_SLAB_SLOTS == number) {
            link = ic_revmap_list_slab(map, number, link);
            needed = number + 1;
        } else {
            ic_revmap_release_slab(map, number);
        }
    }
    *link = IC_REVMAP_NONE;
    map->slabs.first_gap = 0;
    if (needed == 0)
        ic_internal_revmap_slabs_destroy(map);
    return needed == map->slabs.present.size ||
           ic_revmap_resize_directory(map, needed);
}

void ic_internal_revmap_slabs_destroy(ic_revmap *map)
{
    uint32_t number = 0;

    while ((number = ic_revmap_slab_from(map, number)) != IC_REVMAP_NONE)
        ic_revmap_release_slab(map, number);
    ic_revmap_release_directory(map, &map->slabs);
    map->slabs = (ic_revmap_slabs){.stride = map->slabs.stride,
                                   .first_free = IC_REVMAP_NONE};
}

/* revmap_slabs.c - adding, releasing and searching a revmap's slabs. */
#include "revmap_slabs.h"

#include <string.h>

#include "allocator.h"

/* The first slab holds 16 entries, and each doubles until one is full size. */
#define IC_REVMAP_SMALL_SLABS 6

/* Large entries fill a slab before they have used up its references. */
#define IC_REVMAP_SLAB_BYTES ((size_t)1 << 16)

/* One fewer than references could name, so that none equals NONE. */
#define IC_REVMAP_MAX_SLABS (UINT32_MAX >> IC_REVMAP_SLOT_BITS)

void *ic_internal_revmap_allocate(const ic_allocator *allocator, size_t count,
                                  size_t item_size)
{
    void *block = ic_allocate(allocator, count, item_size);

    if (block != NULL)
        ic_unpoison(block, count * item_size);
    return block;
}

uint32_t ic_internal_revmap_slab_size(const ic_revmap *map, size_t number)
{
    size_t fitting = (IC_REVMAP_SLAB_BYTES - 1) / map->head.stride + 1;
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

/* With room to start on a cache line, which 32-byte entries never cross. */
static size_t ic_revmap_slab_bytes(const ic_revmap *map, size_t number)
{
    return ic_internal_revmap_slab_size(map, number) * map->head.stride +
           IC_REVMAP_LINE - 8;
}

static size_t ic_revmap_summary_words(size_t length)
{
    return (length * IC_REVMAP_SLAB_WORDS + 63) / 64;
}

static size_t ic_revmap_directory_bytes(size_t length)
{
    return (length * IC_REVMAP_SLAB_WORDS + ic_revmap_summary_words(length)) *
               sizeof(uint64_t) +
           length * (sizeof(unsigned char *) + sizeof(void *));
}

/* Move to a directory for `length` slabs, beyond which there must be none. */
static bool ic_revmap_resize_directory(ic_revmap *map, size_t length)
{
    ic_revmap_slabs old = map->slabs;
    unsigned char **old_slabs = map->head.slabs;
    size_t kept = length < old.length ? length : old.length;
    size_t bytes = ic_revmap_directory_bytes(length);
    uint64_t *block = ic_internal_revmap_allocate(&map->allocator, bytes, 1);

    if (block == NULL)
        return false;
    memset(block, 0, bytes);
    map->slabs.live = block;
    map->slabs.summary = block + length * IC_REVMAP_SLAB_WORDS;
    map->head.slabs =
        (void *)(map->slabs.summary + ic_revmap_summary_words(length));
    map->slabs.blocks = (void *)(map->head.slabs + length);
    map->slabs.length = length;
    map->slabs.bytes += bytes - ic_revmap_directory_bytes(old.length);
    if (kept > 0) {
        memcpy(map->slabs.live, old.live,
               kept * IC_REVMAP_SLAB_WORDS * sizeof(uint64_t));
        memcpy(map->slabs.summary, old.summary,
               ic_revmap_summary_words(kept) * sizeof(uint64_t));
        memcpy(map->head.slabs, old_slabs, kept * sizeof(unsigned char *));
        memcpy(map->slabs.blocks, old.blocks, kept * sizeof(void *));
    }
    ic_release(&map->allocator, old.live, ic_revmap_directory_bytes(old.length),
               1);
    return true;
}

static bool ic_revmap_slab_is_empty(const ic_revmap *map, size_t number)
{
    size_t word = number * IC_REVMAP_SLAB_WORDS;

    return (map->slabs.summary[word / 64] >> word % 64 &
            ((1U << IC_REVMAP_SLAB_WORDS) - 1)) == 0;
}

/* Put a slab's free slots at the head of the list, the lowest first. */
static void ic_revmap_list_slab(ic_revmap *map, size_t number)
{
    uint32_t first = (uint32_t)number << IC_REVMAP_SLOT_BITS;
    uint32_t ref = first + ic_internal_revmap_slab_size(map, number);
    unsigned char *slot = (void *)ic_revmap_at(map, ref - 1);
    bool is_empty = ic_revmap_slab_is_empty(map, number);

    for (slot += map->head.stride; ref-- > first;) {
        slot -= map->head.stride;
        if (is_empty || !ic_revmap_is_live(map, ref))
            ic_revmap_list_as_free(map, ref, (void *)slot);
    }
}

/* Low slots come first, so that the high slabs are the ones to fall empty. */
static void ic_revmap_rebuild_free_list(ic_revmap *map)
{
    size_t number = map->slabs.length;

    map->slabs.first_free = IC_REVMAP_NONE;
    while (number-- > 0) {
        if (map->slabs.blocks[number] != NULL)
            ic_revmap_list_slab(map, number);
    }
}

static bool ic_revmap_add_slab(ic_revmap *map)
{
    size_t number = map->slabs.first_gap;
    size_t bytes;
    void *block;

    while (number < map->slabs.length && map->slabs.blocks[number] != NULL)
        number++;
    map->slabs.first_gap = number;
    if (number == map->slabs.length &&
        !ic_revmap_resize_directory(map, (size_t)ic_round_up_pow2(number + 1)))
        return false;

    bytes = ic_revmap_slab_bytes(map, number);
    block = ic_internal_revmap_allocate(&map->allocator, bytes, 1);
    if (block == NULL)
        return false;
    map->slabs.blocks[number] = block;
    map->head.slabs[number] = ic_revmap_align(block);
    map->slabs.capacity += ic_internal_revmap_slab_size(map, number);
    map->slabs.bytes += bytes;
    ic_revmap_list_slab(map, number);
    return true;
}

/* Leaves the slab's slots on the free list, for the caller to put right. */
static void ic_revmap_release_slab(ic_revmap *map, size_t number)
{
    size_t bytes = ic_revmap_slab_bytes(map, number);

    if (map->slabs.blocks[number] == NULL)
        return;
    ic_unpoison(map->slabs.blocks[number], bytes);
    ic_release(&map->allocator, map->slabs.blocks[number], bytes, 1);
    map->slabs.blocks[number] = NULL;
    map->head.slabs[number] = NULL;
    map->slabs.capacity -= ic_internal_revmap_slab_size(map, number);
    map->slabs.bytes -= bytes;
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
    size_t needed = 0;
    size_t number;

    for (number = 0; number < map->slabs.length; number++) {
        if (ic_revmap_slab_is_empty(map, number))
            ic_revmap_release_slab(map, number);
        else
            needed = number + 1;
    }
    if (needed == 0) {
        ic_internal_revmap_slabs_destroy(map);
        return true;
    }
    map->slabs.first_gap = 0;
    ic_revmap_rebuild_free_list(map);
    return needed == map->slabs.length ||
           ic_revmap_resize_directory(map, needed);
}

void ic_internal_revmap_slabs_clear(ic_revmap *map)
{
    size_t words = map->slabs.length * IC_REVMAP_SLAB_WORDS +
                   ic_revmap_summary_words(map->slabs.length);

    memset(map->slabs.live, 0, words * sizeof(uint64_t));
    ic_revmap_rebuild_free_list(map);
}

void ic_internal_revmap_slabs_destroy(ic_revmap *map)
{
    size_t number;

    for (number = 0; number < map->slabs.length; number++)
        ic_revmap_release_slab(map, number);
    ic_release(&map->allocator, map->slabs.live,
               ic_revmap_directory_bytes(map->slabs.length), 1);
    map->slabs = (ic_revmap_slabs){.first_free = IC_REVMAP_NONE};
    map->head.slabs = NULL;
}

uint32_t ic_internal_revmap_slabs_skip(const ic_revmap *map, size_t word)
{
    size_t end = map->slabs.length * IC_REVMAP_SLAB_WORDS;

    for (; word < end; word += 64 - word % 64) {
        uint64_t rest = map->slabs.summary[word / 64] >> word % 64;

        if (rest != 0) {
            word += ic_lowest_bit(rest);
            return (uint32_t)(word * 64 + ic_lowest_bit(map->slabs.live[word]));
        }
    }
    return IC_REVMAP_NONE;
}

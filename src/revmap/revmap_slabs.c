/*
 * revmap_slabs.c - where a revmap's entries live, never to move.
 *
 * A slot's number is its slab's, times 64, plus its place there. The directory
 * has each slab's address and a bit for each slot in use, and then a bit for
 * each slab in use. So a scan skips empty room quickly, and holds its place
 * whatever is removed. There is no slab 0.
 */
#include "revmap_internal.h"

/* Large entries fill a slab before they have used up its 64 numbers. */
#define IC_REVMAP_SLAB_BYTES ((size_t)256 << 10)

#define IC_REVMAP_MOST_SLABS (UINT32_MAX / IC_REVMAP_SLAB_SLOTS - 1)

/* As malloc may assume: no object is aligned beyond its size, or 16. */
static size_t ic_revmap_alignment(const ic_revmap *map)
{
    return map->options.payload_size >= 16 ? 16 : 8;
}

static size_t ic_revmap_round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

void ic_internal_revmap_lay_out(ic_revmap *map)
{
    size_t fitting;

    map->payload_offset =
        sizeof(ic_revmap_entry) + ic_revmap_round_up(map->head.key_size, 8);
    map->head.stride =
        ic_revmap_round_up(map->payload_offset + map->options.payload_size,
                           ic_revmap_alignment(map));
    fitting = (IC_REVMAP_SLAB_BYTES - 1) / map->head.stride + 1;
    map->slab_slots = fitting < IC_REVMAP_SLAB_SLOTS ? (uint32_t)fitting
                                                     : IC_REVMAP_SLAB_SLOTS;
    map->first_gap = 1;
}

size_t ic_internal_revmap_slabs_limit(const ic_revmap *map)
{
    size_t limit = (size_t)IC_REVMAP_MOST_SLABS * map->slab_slots;

    return ic_lesser(limit, IC_REVMAP_MAX_ENTRIES);
}

/*
 * A slab is up to 8 bytes of padding, which align the payloads; the slots; a
 * link for each; and the size of that padding, as one more link.
 */
static size_t ic_revmap_slab_bytes(const ic_revmap *map)
{
    return ic_revmap_alignment(map) - 8 + map->slab_slots * map->head.stride +
           (map->slab_slots + 1) * sizeof(uint32_t);
}

static uint32_t *ic_revmap_padding_of(const ic_revmap *map, uint32_t slab)
{
    return ic_revmap_queued_previous(map, slab * IC_REVMAP_SLAB_SLOTS) +
           map->slab_slots;
}

static size_t ic_revmap_directory_bytes(size_t slab_count)
{
    return (slab_count + (slab_count + 63) / 64) * sizeof(uint64_t) +
           slab_count * sizeof(unsigned char *);
}

size_t ic_internal_revmap_slabs_bytes(const ic_revmap *map)
{
    return ic_revmap_directory_bytes(map->slab_count) +
           map->pool.capacity / map->slab_slots * ic_revmap_slab_bytes(map);
}

static void ic_revmap_release_directory(const ic_revmap *map)
{
    ic_release(&map->options.allocator, map->live,
               ic_revmap_directory_bytes(map->slab_count), 1);
}

/* Move to a directory for `count` slabs, beyond which there must be none. */
static bool ic_revmap_resize_directory(ic_revmap *map, uint32_t count)
{
    size_t bytes = ic_revmap_directory_bytes(count);
    size_t kept = ic_lesser(count, map->slab_count);
    uint64_t *live = ic_allocate(&map->options.allocator, bytes, 1);
    uint64_t *occupied;
    unsigned char **slabs;

    if (live == NULL)
        return false;
    occupied = live + count;
    slabs = (unsigned char **)(void *)(occupied + (count + 63) / 64);
    memset(live, 0, bytes);
    if (kept > 0) {
        memcpy(live, map->live, kept * sizeof *live);
        memcpy(occupied, map->occupied, (kept + 63) / 64 * sizeof *occupied);
        memcpy(slabs, map->head.slabs, kept * sizeof *slabs);
    }
    ic_revmap_release_directory(map);
    map->live = live;
    map->occupied = occupied;
    map->head.slabs = slabs;
    map->slab_count = count;
    return true;
}

/* Put a slab's free slots at the front of the free list, lowest first. */
static void ic_revmap_offer_slab(ic_revmap *map, uint32_t slab)
{
    uint64_t live = map->live[slab];

    for (uint32_t place = map->slab_slots; place-- > 0;) {
        uint32_t slot = slab * IC_REVMAP_SLAB_SLOTS + place;
        ic_revmap_entry *entry = ic_revmap_at(map, slot);

        if ((live >> place & 1) == 0) {
            ic_pool_free_run(&map->pool, slot, &entry->internal_queued_next, 0);
            ic_revmap_poison(map, entry);
        }
    }
}

bool ic_internal_revmap_add_slab(ic_revmap *map)
{
    uint32_t slab = map->first_gap;
    unsigned char *block;
    uint32_t padding;

    while (slab < map->slab_count && map->head.slabs[slab] != NULL)
        slab++;
    if (slab >= map->slab_count &&
        !ic_revmap_resize_directory(map, (uint32_t)ic_round_up_pow2(slab + 1)))
        return false;
    block = ic_allocate(&map->options.allocator, ic_revmap_slab_bytes(map), 1);
    if (block == NULL)
        return false;

    padding = (uint32_t)(((uintptr_t)block + map->payload_offset) %
                         ic_revmap_alignment(map));
    map->head.slabs[slab] = block + padding;
    *ic_revmap_padding_of(map, slab) = padding;
    map->first_gap = slab + 1;
    map->pool.capacity += map->slab_slots;
    ic_revmap_offer_slab(map, slab);
    return true;
}

/* Leaves the slab's slots on the free list, for the caller to put right. */
static void ic_revmap_release_slab(ic_revmap *map, uint32_t slab)
{
    unsigned char *slots = map->head.slabs[slab];

    if (slots == NULL)
        return;
    ic_unpoison(slots, map->slab_slots * map->head.stride);
    ic_release(&map->options.allocator,
               slots - *ic_revmap_padding_of(map, slab),
               ic_revmap_slab_bytes(map), 1);
    map->head.slabs[slab] = NULL;
    map->pool.capacity -= map->slab_slots;
}

bool ic_internal_revmap_shrink_slabs(ic_revmap *map)
{
    uint32_t needed = 0;

    map->pool.free = IC_NONE;
    map->first_gap = 1;
    /* Low slots are used first, so that the high slabs are those to empty. */
    for (uint32_t slab = map->slab_count; slab-- > 0;) {
        if (map->live[slab] == 0) {
            ic_revmap_release_slab(map, slab);
            continue;
        }
        ic_revmap_offer_slab(map, slab);
        if (needed == 0)
            needed = slab + 1;
    }
    return needed == map->slab_count || ic_revmap_resize_directory(map, needed);
}

void ic_internal_revmap_release_slabs(ic_revmap *map)
{
    for (uint32_t slab = 0; slab < map->slab_count; slab++)
        ic_revmap_release_slab(map, slab);
    ic_revmap_release_directory(map);
    map->live = map->occupied = NULL;
    map->head.slabs = NULL;
    map->slab_count = 0;
    map->first_gap = 1;
    map->pool.free = IC_NONE;
}

uint32_t ic_internal_revmap_live_from(const ic_revmap *map, uint32_t slot)
{
    uint32_t slab = slot / IC_REVMAP_SLAB_SLOTS;
    uint64_t bits;

    if (slab >= map->slab_count)
        return IC_NONE;
    bits = map->live[slab] >> slot % IC_REVMAP_SLAB_SLOTS;
    if (bits != 0)
        return slot + ic_lowest_bit(bits);
    for (slab++; slab < map->slab_count; slab += 64 - slab % 64) {
        bits = map->occupied[slab / 64] >> slab % 64;
        if (bits != 0) {
            slab += ic_lowest_bit(bits);
            return slab * IC_REVMAP_SLAB_SLOTS + ic_lowest_bit(map->live[slab]);
        }
    }
    return IC_NONE;
}

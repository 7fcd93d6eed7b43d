/*
 * depmap_pairs.c - a hash set of edges by owner and value, so that adding to an
 * owner of thousands need not search them. Linear probing, at most three
 * quarters full, with backward-shift deletion.
 */
#include <string.h>

#include "depmap_internal.h"

#include "../base/hash.h"

static size_t ic_depmap_home(const ic_depmap *map, uint32_t owner,
                             uint32_t value)
{
    return ic_hash_below(map->options.seed, (uint64_t)owner << 32 | value,
                         map->pairs.slot_count);
}

/* The slot that has the pair, or else the empty one where it belongs. */
static size_t ic_depmap_probe(const ic_depmap *map, uint32_t owner,
                              uint32_t value)
{
    size_t slot = ic_depmap_home(map, owner, value);
    uint32_t edge;

    while ((edge = map->pairs.slots[slot]) != IC_DEPMAP_NONE &&
           (map->edges[edge].owner != owner || map->edges[edge].value != value))
        slot = (slot + 1) & (map->pairs.slot_count - 1);
    return slot;
}

static size_t ic_depmap_slot_of(const ic_depmap *map, uint32_t edge)
{
    return ic_depmap_probe(map, map->edges[edge].owner, map->edges[edge].value);
}

bool ic_internal_depmap_has_pair(const ic_depmap *map, uint32_t owner,
                                 uint32_t value)
{
    return map->pairs.count > 0 &&
           map->pairs.slots[ic_depmap_probe(map, owner, value)] !=
               IC_DEPMAP_NONE;
}

void ic_internal_depmap_insert_pair(ic_depmap *map, uint32_t edge)
{
    map->pairs.slots[ic_depmap_slot_of(map, edge)] = edge;
    map->pairs.count++;
}

void ic_internal_depmap_remove_pair(ic_depmap *map, uint32_t edge)
{
    uint32_t *slots = map->pairs.slots;
    size_t mask = map->pairs.slot_count - 1;
    size_t hole = ic_depmap_slot_of(map, edge);

    for (size_t slot = (hole + 1) & mask; slots[slot] != IC_DEPMAP_NONE;
         slot = (slot + 1) & mask) {
        const ic_depmap_edge *later = &map->edges[slots[slot]];
        size_t home = ic_depmap_home(map, later->owner, later->value);

        if (((slot - home) & mask) >= ((slot - hole) & mask)) {
            slots[hole] = slots[slot];
            hole = slot;
        }
    }
    slots[hole] = IC_DEPMAP_NONE;
    map->pairs.count--;
}

ic_status ic_internal_depmap_reserve_pairs(ic_depmap *map, size_t count)
{
    const ic_allocator *allocator = &map->options.allocator;
    ic_depmap_pairs old = map->pairs;
    size_t slot_count;
    uint32_t *slots;

    if (count <= old.slot_count / 4 * 3)
        return IC_OK;
    slot_count = (size_t)ic_round_up_pow2(count + count / 3 + 3);
    slots = ic_allocate(allocator, slot_count, sizeof *slots);
    if (slots == NULL)
        return IC_NO_MEMORY;
    memset(slots, 0, slot_count * sizeof *slots);
    map->pairs = (ic_depmap_pairs){.slots = slots, .slot_count = slot_count};
    for (size_t slot = 0; slot < old.slot_count; slot++)
        if (old.slots[slot] != IC_DEPMAP_NONE)
            ic_internal_depmap_insert_pair(map, old.slots[slot]);
    ic_release(allocator, old.slots, old.slot_count, sizeof *slots);
    return IC_OK;
}

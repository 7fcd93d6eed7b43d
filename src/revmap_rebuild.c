/*
 * revmap_rebuild.c - filling a revmap's indexes from its entries.
 *
 * The slabs hold all that the indexes do, and are read in address order. Up to
 * 64 entries are hashed before any is entered, so that cache misses overlap.
 */
#include "revmap_steps.h"

/* References on their way into an index, whose groups are being fetched. */
typedef struct ic_revmap_arrivals {
    size_t count;
    uint64_t hashes[64];
    uint32_t refs[64];
} ic_revmap_arrivals;

static IC_ALWAYS_INLINE void ic_revmap_expect(const ic_revmap_index *index,
                                              ic_revmap_arrivals *arrivals,
                                              uint64_t hash, uint32_t ref)
{
    IC_PREFETCH(&index->groups[ic_revmap_internal_home(index, hash)]);
    arrivals->hashes[arrivals->count] = hash;
    arrivals->refs[arrivals->count++] = ref;
}

static void ic_revmap_admit(ic_revmap_index *index,
                            const ic_revmap_arrivals *arrivals)
{
    /* A copy, which the stores to tags cannot make the compiler reload. */
    ic_revmap_index local = *index;
    size_t i;

    for (i = 0; i < arrivals->count; i++)
        ic_revmap_index_insert(&local, arrivals->hashes[i], arrivals->refs[i]);
    *index = local;
}

/* Index the live entries of one word of the bitmap. */
static void ic_revmap_index_word(ic_revmap *map, size_t word)
{
    ic_revmap_arrivals keys, values;
    uint64_t live;
    size_t i;

    keys.count = values.count = 0;
    for (live = map->slabs.live[word]; live != 0; live &= live - 1) {
        uint32_t ref = (uint32_t)word * 64 + ic_lowest_bit(live);
        const ic_revmap_entry *entry = ic_revmap_at(map, ref);

        ic_revmap_expect(&map->head.keys, &keys,
                         ic_revmap_hash_entry(map, entry), ref);
        if ((entry->internal_stamp & IC_REVMAP_VALUED) != 0 &&
            entry->internal_newer == IC_REVMAP_NONE)
            ic_revmap_expect(&map->values, &values,
                             ic_revmap_hash_value(map, entry->internal_value),
                             ref);
    }
    for (i = 0; i < values.count; i++)
        ic_revmap_filter_add(map, values.hashes[i]);
    ic_revmap_admit(&map->head.keys, &keys);
    ic_revmap_admit(&map->values, &values);
}

void ic_internal_revmap_fill_indexes(ic_revmap *map)
{
    size_t word;

    for (word = 0; word < map->slabs.length * IC_REVMAP_SLAB_WORDS; word++)
        ic_revmap_index_word(map, word);
}

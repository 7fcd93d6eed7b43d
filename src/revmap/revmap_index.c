/* revmap_index.c - sizing the indexes, choosing their hash, refilling them. */
#include "revmap_index.h"

#include <string.h>

#include "../base/allocator.h"

/* Up to this many buckets (1 MB), time counts for more than memory. */
#define IC_REVMAP_SMALL_INDEX 65536

/*
 * The words of one bucket repeat their tags after so many steps. It is a prime,
 * or the filter would pass every term of a round stride, such as 4,096.
 */
#define IC_REVMAP_TAG_PERIOD 251

/* The load factor is at most 1/2 in a small index, and 11/8 in a large one. */
static size_t ic_revmap_capacity_of(size_t buckets)
{
    return buckets <= IC_REVMAP_SMALL_INDEX ? buckets / 2 : buckets / 8 * 11;
}

size_t ic_internal_revmap_buckets_for(size_t count)
{
    size_t buckets = IC_REVMAP_FIRST_BUCKETS;

    while (ic_revmap_capacity_of(buckets) < count)
        buckets *= 2;
    return buckets;
}

/*
 * At first the reciprocal of the largest prime below the number of buckets, so
 * that the top of a product is a remainder. After a rehash, or with a seed, an
 * odd number that is as good as random.
 */
static uint64_t ic_revmap_multiplier(const ic_revmap *map, unsigned rehashes)
{
    /* For each power of two from 8 on, how far below it that prime lies. */
    static const uint8_t gaps[] = {1,  3, 1,  3,  1,  5,  3, 3, 9, 3,
                                   1,  3, 19, 15, 1,  5,  1, 3, 9, 3,
                                   15, 3, 39, 5,  39, 57, 3, 35};
    size_t gap = gaps[ic_highest_bit(map->buckets / IC_REVMAP_FIRST_BUCKETS)];

    if (rehashes == 0 && map->seed == 0)
        return UINT64_MAX / (map->buckets - gap) + 1;
    return ic_hash(ic_hash(map->seed, map->buckets), rehashes) | 1;
}

static void ic_revmap_choose_hash(const ic_revmap *map, ic_revmap_index *index)
{
    index->multiplier = ic_revmap_multiplier(map, index->rehashes);
    index->tag_multiplier = index->multiplier / IC_REVMAP_TAG_PERIOD;
}

uint64_t ic_internal_revmap_any_key_word(const ic_revmap *map, const void *key)
{
    return ic_revmap_key_word(map, key, map->head.key_size);
}

size_t ic_internal_revmap_survey(const ic_revmap *map,
                                 const ic_revmap_index *index, size_t bucket,
                                 uint16_t *filter)
{
    const ic_revmap_entry *entry;
    unsigned tags = 0;
    size_t length = 0;
    uint32_t ref;

    if (index == &map->head.keys) {
        for (entry = map->head.key_buckets[bucket]; entry != NULL; length++) {
            tags |=
                ic_internal_revmap_tag(index, ic_revmap_entry_word(map, entry));
            entry = entry->internal_chain.next;
        }
    } else {
        for (ref = map->value_buckets[bucket]; ref != IC_REVMAP_NONE;
             length++) {
            entry = ic_revmap_at(map, ref);
            tags |= ic_internal_revmap_tag(index, entry->internal_value);
            ref = entry->internal_newer;
        }
    }
    *filter = (uint16_t)(tags | (length < IC_REVMAP_LENGTH ? length
                                                           : IC_REVMAP_LENGTH));
    return length;
}

void ic_internal_revmap_renew_filter(ic_revmap *map, uint64_t value)
{
    ic_revmap_index *index = &map->head.values;
    size_t bucket = ic_internal_revmap_bucket(index, value);

    ic_internal_revmap_survey(map, index, bucket, &index->filters[bucket]);
}

/* Empty the buckets that entries lie in, which may be few among many. */
static void ic_revmap_wipe(ic_revmap *map, ic_revmap_index *index)
{
    ic_revmap_sweep sweep = {0, 0, 0};
    const ic_revmap_entry *entry;
    size_t bucket;

    while ((entry = ic_revmap_sweep_next(map, &sweep)) != NULL) {
        if (index == &map->head.keys) {
            bucket = ic_revmap_key_bucket(map, entry);
            map->head.key_buckets[bucket] = NULL;
        } else {
            bucket = ic_internal_revmap_bucket(index, entry->internal_value);
            map->value_buckets[bucket] = IC_REVMAP_NONE;
        }
        index->filters[bucket] = 0;
    }
    index->collisions = 0;
}

void ic_internal_revmap_wipe_indexes(ic_revmap *map)
{
    ic_revmap_wipe(map, &map->head.keys);
    ic_revmap_wipe(map, &map->head.values);
    map->head.keys.members = map->head.values.members = 0;
}

/* Link all members into an empty index. False if that strains it. */
static IC_ALWAYS_INLINE bool ic_revmap_fill_index(ic_revmap *map, bool by_key)
{
    ic_revmap_index *index = by_key ? &map->head.keys : &map->head.values;
    ic_revmap_sweep sweep = {0, 0, 0};
    ic_revmap_entry *entry;

    while ((entry = ic_revmap_sweep_next(map, &sweep)) != NULL) {
        size_t others = 0;

        if (by_key)
            others = ic_revmap_link_key(map, entry,
                                        ic_revmap_entry_word(map, entry));
        else if (ic_revmap_kind(entry) == IC_REVMAP_VALUED &&
                 ic_revmap_has_flag(entry, IC_REVMAP_NEWEST))
            others = ic_revmap_link_value(map, sweep.ref, entry);
        /* Going on would take time quadratic in the chain's length. */
        if (IC_UNLIKELY(others > IC_REVMAP_LONG_CHAIN) &&
            ic_revmap_is_strained(index, others))
            return false;
    }
    return !ic_revmap_is_strained(index, 0);
}

static bool ic_revmap_refill(ic_revmap *map, const ic_revmap_index *index)
{
    return index == &map->head.keys ? ic_revmap_fill_index(map, true)
                                    : ic_revmap_fill_index(map, false);
}

void ic_internal_revmap_rehash(ic_revmap *map, ic_revmap_index *index)
{
    do {
        ic_revmap_wipe(map, index);
        index->rehashes++;
        ic_revmap_choose_hash(map, index);
    } while (!ic_revmap_refill(map, index));
}

/* Start an index afresh on empty buckets, and fill it from the slabs. */
static void ic_revmap_rebuild(ic_revmap *map, ic_revmap_index *index,
                              uint16_t *filters)
{
    memset(filters, 0, map->buckets * sizeof *filters);
    *index = (ic_revmap_index){.shift = 64 - ic_highest_bit(map->buckets),
                               .filters = filters,
                               .members = index->members};
    ic_revmap_choose_hash(map, index);
    if (!ic_revmap_refill(map, index))
        ic_internal_revmap_rehash(map, index);
}

bool ic_internal_revmap_resize_indexes(ic_revmap *map, size_t buckets)
{
    void *block = NULL;
    uint16_t *filters;

    if (buckets > IC_REVMAP_FIRST_BUCKETS) {
        block = ic_internal_revmap_allocate(&map->allocator, buckets,
                                            IC_REVMAP_BUCKET_BYTES);
        if (block == NULL)
            return false;
    }
    ic_release(&map->allocator, map->index_block, map->buckets,
               IC_REVMAP_BUCKET_BYTES);
    map->index_block = block;
    map->buckets = buckets;
    map->index_capacity = ic_revmap_capacity_of(buckets);
    map->head.key_buckets = block != NULL ? block : map->first_indexes;
    map->value_buckets = (void *)(map->head.key_buckets + buckets);
    filters = (void *)(map->value_buckets + buckets);

    memset(map->head.key_buckets, 0, buckets * sizeof(ic_revmap_entry *));
    ic_revmap_rebuild(map, &map->head.keys, filters);
    memset(map->value_buckets, 0xff, buckets * sizeof(uint32_t));
    ic_revmap_rebuild(map, &map->head.values, filters + buckets);
    return true;
}

/*
 * revmap_index.h - the two chained hash tables, by key and by value.
 *
 * A key's bucket points to a chain of entries. A value's bucket refers to a
 * chain of groups, each represented by its newest entry.
 *
 * Beside each bucket lies its filter: a 13-bit Bloom filter of its chain, in
 * which each member sets the three bits of its tag, and the chain's length in
 * three bits more. So neither an insertion nor an invalidation without a match
 * usually reads an entry. A member that leaves others behind leaves its tag
 * too, until a false positive has the chain surveyed.
 */
#ifndef INVALCORE_SRC_REVMAP_INDEX_H
#define INVALCORE_SRC_REVMAP_INDEX_H

#include <string.h>

#include "../base/hash.h"
#include "revmap_slabs.h"

/* The bits of a filter that hold the length. All ones means that or more. */
#define IC_REVMAP_LENGTH 7U

/* Random keys never make a chain this long. */
#define IC_REVMAP_LONG_CHAIN 24

/* The buckets that `count` entries need. */
IC_API size_t ic_internal_revmap_buckets_for(size_t count);

/* Move both indexes to `buckets` buckets. False if memory ran out. */
IC_API bool ic_internal_revmap_resize_indexes(ic_revmap *map, size_t buckets);

/* Give an index its next multiplier, in place. */
IC_API void ic_internal_revmap_rehash(ic_revmap *map, ic_revmap_index *index);

/* Empty both indexes, in O(entries). */
IC_API void ic_internal_revmap_wipe_indexes(ic_revmap *map);

/* Walk a bucket's chain. Returns its length, and stores its filter. */
IC_API size_t ic_internal_revmap_survey(const ic_revmap *map,
                                        const ic_revmap_index *index,
                                        size_t bucket, uint16_t *filter);

/*
 * The word that stands for a key. Its last 8 bytes keep their regularity, and
 * those before are mixed with the multiplier, so that a rehash parts any keys.
 * Callers pass a constant `size` where they can, and the loops fold away.
 */
static IC_ALWAYS_INLINE uint64_t ic_revmap_key_word(const ic_revmap *map,
                                                    const void *key,
                                                    size_t size)
{
    if (size <= sizeof(uint64_t))
        return ic_load_word(key, size);
    size -= sizeof(uint64_t);
    return ic_hash_bytes(map->head.keys.multiplier, key, size) +
           ic_load_word((const unsigned char *)key + size, sizeof(uint64_t));
}

IC_API uint64_t ic_internal_revmap_any_key_word(const ic_revmap *map,
                                                const void *key);

static IC_ALWAYS_INLINE uint64_t
ic_revmap_entry_word(const ic_revmap *map, const ic_revmap_entry *entry)
{
    if (IC_LIKELY(map->head.key_size == sizeof(uint64_t)))
        return ic_revmap_key_word(map, entry + 1, sizeof(uint64_t));
    return ic_internal_revmap_any_key_word(map, entry + 1);
}

/*
 * The guard: whether an index collides well over what chance would explain, or
 * has a long chain. Every fourth rehash doubles both limits, which bounds the
 * rehashes that chosen keys can force.
 */
static IC_ALWAYS_INLINE bool ic_revmap_is_strained(const ic_revmap_index *index,
                                                   size_t chain_length)
{
    uint64_t members = index->members;
    uint64_t by_chance = members * members >> (65 - index->shift);
    uint64_t limit = by_chance + by_chance / 2 + members / 8 + 16;
    unsigned leniency = index->rehashes / 4;

    return index->collisions >> leniency > limit ||
           (uint64_t)chain_length >> leniency > IC_REVMAP_LONG_CHAIN;
}

/* Tag a member that has been linked. Returns how many share its chain. */
static IC_ALWAYS_INLINE size_t ic_revmap_tag_in(const ic_revmap *map,
                                                ic_revmap_index *index,
                                                size_t bucket, uint64_t word)
{
    uint16_t *filter = &index->filters[bucket];
    unsigned tag = ic_internal_revmap_tag(index, word);
    size_t others = *filter & IC_REVMAP_LENGTH;

    if (IC_UNLIKELY(others == IC_REVMAP_LENGTH || (*filter & tag) == tag))
        others = ic_internal_revmap_survey(map, index, bucket, filter) - 1;
    else
        *filter = (uint16_t)((*filter | tag) + 1);
    index->collisions += others;
    return others;
}

/* Whether a filter has lost count of its chain, which must then be surveyed. */
static inline bool ic_revmap_is_saturated(const ic_revmap_index *index,
                                          size_t bucket)
{
    return (index->filters[bucket] & IC_REVMAP_LENGTH) == IC_REVMAP_LENGTH;
}

/* Forget a member that has been unlinked. */
static IC_ALWAYS_INLINE void ic_revmap_tag_out(const ic_revmap *map,
                                               ic_revmap_index *index,
                                               size_t bucket, bool saturated)
{
    uint16_t *filter = &index->filters[bucket];
    size_t others = (*filter & IC_REVMAP_LENGTH) - 1;

    if (IC_UNLIKELY(saturated))
        others = ic_internal_revmap_survey(map, index, bucket, filter);
    else
        *filter = (uint16_t)((*filter - 1) * (others > 0));
    index->collisions -= others;
    index->members--;
}

/* Link an entry under its key's word. Returns how many share its chain. */
static IC_ALWAYS_INLINE size_t ic_revmap_link_key(ic_revmap *map,
                                                  ic_revmap_entry *entry,
                                                  uint64_t word)
{
    size_t bucket = ic_internal_revmap_bucket(&map->head.keys, word);

    entry->internal_chain.next = map->head.key_buckets[bucket];
    map->head.key_buckets[bucket] = entry;
    return ic_revmap_tag_in(map, &map->head.keys, bucket, word);
}

/* The same for the newest entry of a group, under its value. */
static IC_ALWAYS_INLINE size_t ic_revmap_link_value(ic_revmap *map,
                                                    uint32_t ref,
                                                    ic_revmap_entry *entry)
{
    uint64_t value = entry->internal_value;
    size_t bucket = ic_internal_revmap_bucket(&map->head.values, value);

    entry->internal_newer = map->value_buckets[bucket];
    map->value_buckets[bucket] = ref;
    return ic_revmap_tag_in(map, &map->head.values, bucket, value);
}

/* Count a member just linked, and rehash if it was one too many. */
static IC_ALWAYS_INLINE void
ic_revmap_count_member(ic_revmap *map, ic_revmap_index *index, size_t others)
{
    index->members++;
    if (IC_UNLIKELY(ic_revmap_is_strained(index, others)))
        ic_internal_revmap_rehash(map, index);
}

static inline size_t ic_revmap_key_bucket(const ic_revmap *map,
                                          const ic_revmap_entry *entry)
{
    return ic_internal_revmap_bucket(&map->head.keys,
                                     ic_revmap_entry_word(map, entry));
}

/* Take an entry out of its key's chain. The caller must tag it out. */
static inline void ic_revmap_unlink_key(ic_revmap *map, size_t bucket,
                                        const ic_revmap_entry *entry)
{
    ic_revmap_entry **link = &map->head.key_buckets[bucket];

    while (*link != entry)
        link = &(*link)->internal_chain.next;
    *link = entry->internal_chain.next;
}

/* The link that refers to the newest entry of `value`, or else holds NONE. */
static inline uint32_t *ic_revmap_value_link(const ic_revmap *map,
                                             uint64_t value)
{
    size_t bucket = ic_internal_revmap_bucket(&map->head.values, value);
    uint32_t *link = &map->value_buckets[bucket];

    while (*link != IC_REVMAP_NONE &&
           ic_revmap_at(map, *link)->internal_value != value)
        link = &ic_revmap_at(map, *link)->internal_newer;
    return link;
}

/* Drop the tags of departed values from the filter that `value` passed. */
IC_API void ic_internal_revmap_renew_filter(ic_revmap *map, uint64_t value);

#endif

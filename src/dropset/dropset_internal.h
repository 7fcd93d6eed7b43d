/* dropset_internal.h - a set's layout, and what residency shares with it. */
#ifndef INVALCORE_SRC_DROPSET_INTERNAL_H
#define INVALCORE_SRC_DROPSET_INTERNAL_H

#include "invalcore/dropset.h"

#include "../base/compiler.h"
#include "../base/hash.h"

#define IC_DROPSET_END UINT32_MAX /* of a chain */

/* Sparse enough that a match is nearly always the first of its chain. */
#define IC_DROPSET_BUCKETS_PER_ENTRY 4

/* So few entries are compared sooner than a relation is hashed. */
#define IC_DROPSET_FEW 3

/* The filter of the smallest sets has a byte for each bit, which is quicker. */
#define IC_DROPSET_MIN_SIZING 8
#define IC_DROPSET_BYTE_SHIFT 21

typedef enum ic_dropset_kind {
    IC_DROPSET_RELATION,
    IC_DROPSET_DATABASE,    /* its relation is {0, database, 0} */
    IC_DROPSET_CUTOFF,      /* the first of its relation */
    IC_DROPSET_LATER_CUTOFF /* chained by its fork as well */
} ic_dropset_kind;

typedef struct ic_dropset_entry {
    ic_relation relation;
    ic_dropset_kind kind;
    uint32_t fork;        /* of a cutoff */
    uint32_t first_block; /* of a cutoff */
    uint32_t next;
} ic_dropset_entry;

typedef struct ic_dropset_filter {
    uint64_t *words;
    uint32_t multiplier;
    unsigned shift; /* takes a 32-bit product down to a bit of the filter */
} ic_dropset_filter;

struct ic_dropset {
    ic_dropset_filter filter; /* of relation numbers and of databases */
    uint32_t *buckets;
    ic_dropset_entry *entries;
    uint64_t seed;
    uint64_t digest; /* of the entries' keys, to expose an outdated query */
    uint32_t
        sizing; /* entries that buckets and filter now suit: a power of 2 */
    uint32_t count;
    uint32_t capacity;
    uint32_t databases; /* entries of that kind */
};

#define IC_DROPSET_HEADER_BYTES ((sizeof(ic_dropset) + 7) / 8 * 8)

/* False for a set that has been moved or copied. */
static inline bool ic_dropset_is_in_place(const ic_dropset *set)
{
    return (uintptr_t)set->filter.words ==
           (uintptr_t)set + IC_DROPSET_HEADER_BYTES;
}

static inline uint64_t ic_dropset_hash(uint64_t seed,
                                       const ic_relation *relation)
{
    return ic_hash_relation(seed, relation->tablespace, relation->database,
                            relation->number);
}

/* One multiply will do here: a collision only costs a look at a chain. */
static inline uint32_t ic_dropset_filter_bit(ic_dropset_filter filter,
                                             uint32_t key)
{
    return (key * filter.multiplier) >> filter.shift;
}

/* 1 if `key` may be in the set, else 0. */
static inline uint64_t ic_dropset_filter_test(ic_dropset_filter filter,
                                              uint32_t key)
{
    uint32_t bit = ic_dropset_filter_bit(filter, key);

    if (filter.shift == IC_DROPSET_BYTE_SHIFT)
        return ((const uint8_t *)filter.words)[bit];
    return (filter.words[bit / 64] >> (bit % 64)) & 1;
}

static inline void ic_dropset_filter_add(ic_dropset_filter filter, uint32_t key)
{
    uint32_t bit = ic_dropset_filter_bit(filter, key);

    if (filter.shift == IC_DROPSET_BYTE_SHIFT)
        ((uint8_t *)filter.words)[bit] = 1;
    else
        filter.words[bit / 64] |= UINT64_C(1) << (bit % 64);
}

static inline uint32_t *ic_dropset_bucket_for(const ic_dropset *set,
                                              uint64_t seed,
                                              const ic_relation *relation)
{
    return &set->buckets[ic_dropset_hash(seed, relation) >> 32 &
                         (set->sizing * IC_DROPSET_BUCKETS_PER_ENTRY - 1)];
}

static inline uint32_t *ic_dropset_bucket(const ic_dropset *set,
                                          const ic_relation *relation)
{
    return ic_dropset_bucket_for(set, set->seed, relation);
}

static inline uint32_t *ic_dropset_fork_bucket(const ic_dropset *set,
                                               const ic_relation *relation,
                                               uint32_t fork)
{
    return ic_dropset_bucket_for(set, ic_hash(set->seed, fork), relation);
}

static inline bool ic_dropset_same_relation(const ic_relation *a,
                                            const ic_relation *b)
{
    return a->number == b->number && a->database == b->database &&
           a->tablespace == b->tablespace;
}

/* Whether the entry drops the page, leaving aside whole databases. */
static inline bool ic_dropset_entry_matches(const ic_dropset_entry *entry,
                                            const ic_buffer_tag *tag)
{
    return ic_dropset_same_relation(&entry->relation, &tag->relation) &&
           (entry->kind < IC_DROPSET_CUTOFF ||
            (entry->fork == tag->fork && tag->block >= entry->first_block));
}

/* The same for the chain of the tag's fork. */
static inline bool ic_dropset_fork_matches(const ic_dropset *set,
                                           const ic_buffer_tag *tag)
{
    uint32_t index = *ic_dropset_fork_bucket(set, &tag->relation, tag->fork);

    for (; index != IC_DROPSET_END; index = set->entries[index].next) {
        if (ic_dropset_entry_matches(&set->entries[index], tag))
            return true;
    }
    return false;
}

/* The same for any entry, given the start of the chain of the tag's relation.
 */
static inline bool ic_dropset_chain_matches(const ic_dropset *set,
                                            uint32_t index,
                                            const ic_buffer_tag *tag)
{
    for (; index != IC_DROPSET_END; index = set->entries[index].next) {
        const ic_dropset_entry *entry = &set->entries[index];

        if (ic_dropset_entry_matches(entry, tag))
            return true;
        if (entry->kind == IC_DROPSET_CUTOFF &&
            ic_dropset_same_relation(&entry->relation, &tag->relation))
            return entry->fork != tag->fork &&
                   ic_dropset_fork_matches(set, tag);
    }
    return false;
}

/* The same without hashing: the quicker way for a few entries. */
static inline bool ic_dropset_any_matches(const ic_dropset *set,
                                          const ic_buffer_tag *tag)
{
    uint32_t index;

    for (index = 0; index < set->count; index++) {
        if (ic_dropset_entry_matches(&set->entries[index], tag))
            return true;
    }
    return false;
}

/* The status that a scan owes these arguments. */
IC_API ic_status ic_internal_dropset_validate(const ic_buffer_pool *pool,
                                              const ic_buffer_cursor *cursor,
                                              size_t capacity);

/* How far ahead of its matching the next function prefetches. */
#define IC_DROPSET_CANDIDATES_AHEAD 32

/* Keep, in order, the ids that match a set with entries. Returns how many. */
IC_API size_t ic_internal_dropset_keep_matches(const ic_dropset *set,
                                               const ic_buffer_pool *pool,
                                               uint32_t *ids, size_t count);

#endif

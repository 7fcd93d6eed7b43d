/*
 * dropset_internal.h - a set's layout, and what residency shares with it.
 *
 * Entries sit in an array in the order of their arrival, chained by the hash
 * of their relation. In front of the chains is a bitmap, the filter, that a
 * scan can test with one word of a descriptor. Buckets and filter start small
 * and grow within the storage, so that a few entries in a large set are as
 * quick to test, and to clear, as in a small one.
 */
#ifndef INVALCORE_SRC_DROPSET_INTERNAL_H
#define INVALCORE_SRC_DROPSET_INTERNAL_H

#include "invalcore/dropset.h"

#include "compiler.h"
#include "hash.h"

#define IC_DROPSET_END UINT32_MAX /* of a chain */

/* Sparse enough that a match is nearly always the first of its chain. */
#define IC_DROPSET_BUCKETS_PER_SLOT 4

/* So few entries are compared sooner than a relation is hashed. */
#define IC_DROPSET_FEW 3

/* The filter of the smallest sets has a byte for each bit, which is quicker. */
#define IC_DROPSET_MIN_SLOTS 8
#define IC_DROPSET_BYTE_SHIFT 21

typedef enum ic_dropset_kind {
    IC_DROPSET_RELATION,
    IC_DROPSET_CUTOFF,
    IC_DROPSET_DATABASE /* its relation is {0, database, 0} */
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
    unsigned shift; /* takes a 32-bit product down to a place in the filter */
} ic_dropset_filter;

struct ic_dropset {
    ic_dropset_filter filter; /* of relation numbers and of databases */
    uint32_t *buckets;
    ic_dropset_entry *entries;
    uint64_t seed;
    uint64_t digest; /* of the entries' keys, to expose an outdated query */
    uint32_t slots; /* entries that buckets and filter now suit: a power of 2 */
    uint32_t count;
    uint32_t capacity;
    uint32_t databases; /* entries of that kind */
};

/* Only the high half is well mixed. */
static inline uint64_t ic_dropset_hash(uint64_t seed,
                                       const ic_relation *relation)
{
    return ic_hash_high(seed + relation->tablespace * IC_HASH_MULTIPLIER,
                        (uint64_t)relation->database << 32 | relation->number);
}

/* One multiply will do here: a collision only costs a look at a chain. */
static inline uint32_t ic_dropset_filter_place(ic_dropset_filter filter,
                                               uint32_t key)
{
    return (key * filter.multiplier) >> filter.shift;
}

/* 1 if `key` may be in the set, else 0. */
static inline uint64_t ic_dropset_filter_test(ic_dropset_filter filter,
                                              uint32_t key)
{
    uint32_t place = ic_dropset_filter_place(filter, key);

    if (filter.shift == IC_DROPSET_BYTE_SHIFT)
        return ((const uint8_t *)filter.words)[place];
    return (filter.words[place / 64] >> (place % 64)) & 1;
}

static inline void ic_dropset_filter_add(ic_dropset_filter filter, uint32_t key)
{
    uint32_t place = ic_dropset_filter_place(filter, key);

    if (filter.shift == IC_DROPSET_BYTE_SHIFT)
        ((uint8_t *)filter.words)[place] = 1;
    else
        filter.words[place / 64] |= UINT64_C(1) << (place % 64);
}

static inline uint32_t *ic_dropset_bucket(const ic_dropset *set,
                                          const ic_relation *relation)
{
    return &set->buckets[ic_dropset_hash(set->seed, relation) >> 32 &
                         (set->slots * IC_DROPSET_BUCKETS_PER_SLOT - 1)];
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
           (entry->kind != IC_DROPSET_CUTOFF ||
            (entry->fork == tag->fork && tag->block >= entry->first_block));
}

/* The same for any entry of the chain that starts at `place`. */
static inline bool ic_dropset_chain_matches(const ic_dropset *set,
                                            uint32_t place,
                                            const ic_buffer_tag *tag)
{
    for (; place != IC_DROPSET_END; place = set->entries[place].next) {
        if (ic_dropset_entry_matches(&set->entries[place], tag))
            return true;
    }
    return false;
}

/* The same for any entry at all: the quicker way for a few. */
static inline bool ic_dropset_any_matches(const ic_dropset *set,
                                          const ic_buffer_tag *tag)
{
    uint32_t place;

    for (place = 0; place < set->count; place++) {
        if (ic_dropset_entry_matches(&set->entries[place], tag))
            return true;
    }
    return false;
}

/* The status that a scan owes these arguments. */
IC_API ic_status ic_internal_dropset_validate(const ic_buffer_pool *pool,
                                              const ic_buffer_cursor *cursor,
                                              size_t capacity);

/* Keep, in order, the ids whose tags match now. Returns how many. */
IC_API size_t ic_internal_dropset_keep_matches(const ic_dropset *set,
                                               const ic_buffer_pool *pool,
                                               uint32_t *ids, size_t count);

#endif

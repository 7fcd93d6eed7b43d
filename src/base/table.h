/*
 * table.h - the library's hash table: separate chaining, by 32-bit number.
 *
 * The table holds only buckets. Its user stores the members, each with a 64-bit
 * word to be found by and a link for its chain, and says where those lie with
 * an ic_members. Everything here is inlined, and those two functions with it.
 *
 * Hashing.  Identifiers are mostly consecutive, or evenly spaced, and a mixing
 * hash would throw that away. So a table starts on the division method, done as
 * one multiply by the reciprocal of a prime, under which such words do not
 * collide at all. If one chain grows long, or collisions outnumber members, the
 * table changes for good to a seeded mixing hash. So chosen words gain little,
 * and the order of a table must never be shown.
 *
 * Filters.  A table may keep a 16-bit Bloom filter of each chain, which answers
 * most searches for an absent word without reading a member.
 */
#ifndef INVALCORE_SRC_TABLE_H
#define INVALCORE_SRC_TABLE_H

#include "invalcore/base_inline.h"

#include <string.h>

#include "allocator.h"
#include "compiler.h"

/* No member has this number. */
#define IC_NONE UINT32_C(0)

/* A longer chain makes a table change its hash. */
#define IC_TABLE_LONGEST_CHAIN 10

typedef ic_internal_table ic_table;

/* How to reach the members of one table. Pass it as a constant. */
typedef struct ic_members {
    const void *store;
    uint32_t *(*link)(const void *store, uint32_t member);
    uint64_t (*word)(const void *store, uint32_t member);
    bool filtered;
} ic_members;

/* A table that can be searched, but has allocated nothing and has no room. */
IC_INTERNAL ic_table ic_internal_table_empty(uint64_t seed);

/* An empty table like `model`, in a power of two buckets of the caller's. */
IC_INTERNAL ic_table ic_internal_table_within(const ic_table *model,
                                              bool filtered, uint32_t *buckets,
                                              uint32_t bucket_count);

/* The same in buckets that it allocates. False if memory is short. */
IC_INTERNAL bool ic_internal_table_allocate(const ic_table *model,
                                            bool filtered,
                                            const ic_allocator *allocator,
                                            uint32_t bucket_count,
                                            ic_table *result);

/* Change to the mixing hash, in place. */
IC_INTERNAL void ic_internal_table_mix(ic_table *table,
                                       const ic_members *members);

/* Audit the table. `exists` vouches for a number, given `witness`. */
IC_INTERNAL const char *
ic_internal_table_check(const ic_table *table, const ic_members *members,
                        bool (*exists)(const void *witness, uint32_t member),
                        const void *witness);

static inline size_t ic_table_bucket_bytes(bool filtered)
{
    return sizeof(uint32_t) + (filtered ? sizeof(uint16_t) : 0);
}

static inline size_t ic_table_bytes(const ic_table *table, bool filtered)
{
    return table->bucket_count * ic_table_bucket_bytes(filtered);
}

static inline void ic_table_release(const ic_table *table, bool filtered,
                                    const ic_allocator *allocator)
{
    if (table->bucket_count > 0)
        ic_release(allocator, table->buckets, table->bucket_count,
                   ic_table_bucket_bytes(filtered));
}

/* A table that mixes from the start, in zeroed buckets of the caller's. */
static inline ic_table ic_table_over(uint32_t *buckets, uint32_t bucket_count,
                                     uint64_t seed)
{
    return (ic_table){.buckets = buckets,
                      .seed = seed,
                      .shift = 64 - ic_highest_bit(bucket_count),
                      .bucket_count = bucket_count};
}

static inline size_t ic_table_bucket(const ic_table *table, bool filtered,
                                     uint64_t word)
{
    return ic_internal_table_bucket(table, ic_internal_table_hash(table, word),
                                    filtered);
}

static inline unsigned ic_filter_bits(const ic_table *table, uint64_t word)
{
    return ic_internal_filter_bits(ic_internal_table_hash(table, word));
}

/* The link that leads to the first member with `word`, or ends its chain. */
static IC_ALWAYS_INLINE uint32_t *
ic_table_link(const ic_table *table, ic_members members, uint64_t word)
{
    uint32_t *link =
        &table->buckets[ic_table_bucket(table, members.filtered, word)];

    while (*link != IC_NONE && members.word(members.store, *link) != word)
        link = members.link(members.store, *link);
    return link;
}

/* The first member with `word`, or IC_NONE. */
static IC_ALWAYS_INLINE uint32_t ic_table_find(const ic_table *table,
                                               ic_members members,
                                               uint64_t word)
{
    return *ic_table_link(table, members, word);
}

/* Put `member` into its chain. False if the table should change its hash. */
static IC_ALWAYS_INLINE bool ic_table_chain(ic_table *table, ic_members members,
                                            uint32_t member, uint32_t *link,
                                            uint64_t word)
{
    size_t bucket = ic_table_bucket(table, members.filtered, word);
    uint32_t other = table->buckets[bucket];
    uint32_t passed = 0;

    if (members.filtered)
        table->filters[bucket] |= (uint16_t)ic_filter_bits(table, word);
    table->count++;
    /* At the front, since the newest members are the likeliest to be sought. */
    table->buckets[bucket] = member;
    *link = other;
    if (IC_LIKELY(other == IC_NONE))
        return true;
    for (; other != IC_NONE; other = *members.link(members.store, other))
        passed++;
    table->collisions += passed;
    return table->multiplier == 0 || (passed < IC_TABLE_LONGEST_CHAIN &&
                                      table->collisions <= table->count + 32);
}

/* Add `member`, which has `link` and already `word`. There must be buckets. */
static IC_ALWAYS_INLINE void ic_table_insert(ic_table *table,
                                             ic_members members,
                                             uint32_t member, uint32_t *link,
                                             uint64_t word)
{
    if (IC_UNLIKELY(!ic_table_chain(table, members, member, link, word))) {
        /* Copies, so that the originals can stay in registers. */
        ic_members same = {members.store, members.link, members.word,
                           members.filtered};
        ic_table mixed = *table;

        ic_internal_table_mix(&mixed, &same);
        *table = mixed;
    }
}

/* Take out `member`, whose word is `word` and whose link holds `next`. */
static IC_ALWAYS_INLINE void ic_table_remove(ic_table *table,
                                             ic_members members,
                                             uint32_t member, uint32_t next,
                                             uint64_t word)
{
    size_t bucket = ic_table_bucket(table, members.filtered, word);
    uint32_t *first = &table->buckets[bucket], *link = first;
    unsigned filter = 0;

    table->count--;
    if (IC_LIKELY(((*first ^ member) | next) == 0)) {
        *first = IC_NONE;
    } else {
        while (*link != member)
            link = members.link(members.store, *link);
        *link = next;
        for (next = *first; next != IC_NONE;
             next = *members.link(members.store, next)) {
            if (members.filtered)
                filter |=
                    ic_filter_bits(table, members.word(members.store, next));
            table->collisions--;
        }
    }
    if (members.filtered)
        table->filters[bucket] = (uint16_t)filter;
}

/* Empty an unfiltered table, whose members lie from `first` up to `end`. */
static IC_ALWAYS_INLINE void ic_table_clear(ic_table *table, ic_members members,
                                            uint32_t first, uint32_t end)
{
    const ic_table copy = *table; /* can stay in registers */

    if (copy.count == 0)
        return;
    if (end - first >= copy.bucket_count / 16)
        memset(copy.buckets, 0, ic_table_bytes(&copy, false));
    else
        for (; first < end; first++)
            copy.buckets[ic_table_bucket(
                &copy, false, members.word(members.store, first))] = IC_NONE;
    table->count = 0;
    table->collisions = 0;
}

/* Move to a power of two buckets, 2 or more. False if memory is short. */
static IC_ALWAYS_INLINE bool ic_table_resize(ic_table *table,
                                             ic_members members,
                                             const ic_allocator *allocator,
                                             uint32_t bucket_count)
{
    ic_table old = *table, moved; /* a local can stay in registers */
    uint32_t chains = 0;

    if (!ic_internal_table_allocate(&old, members.filtered, allocator,
                                    bucket_count, table))
        return false;
    moved = *table;
    /* First without a branch, which no processor could predict. */
    for (uint32_t bucket = 0; bucket < old.bucket_count; bucket++) {
        uint32_t first = old.buckets[bucket];

        old.buckets[chains] = first;
        chains += first != IC_NONE;
    }
    for (uint32_t chain = 0; chain < chains; chain++)
        for (uint32_t next = old.buckets[chain]; next != IC_NONE;) {
            uint32_t member = next, *link = members.link(members.store, member);

            next = *link;
            ic_table_insert(&moved, members, member, link,
                            members.word(members.store, member));
        }
    *table = moved;
    ic_table_release(&old, members.filtered, allocator);
    return true;
}

#endif

/*
 * dropset.c - a chained hash table behind a one-hash Bloom filter.
 *
 * Layout.  The caller's storage holds the struct, the filter, the buckets and
 * then the entries, in order of arrival and chained by the hash of their
 * relation.  The filter is keyed by relation number alone, or by database, so
 * that a scan (dropset_scan.c) rejects most descriptors after reading one word.
 *
 * Forks.  A relation's first cutoff is in the relation's chain, and stands for
 * them all.  Later ones are chained by relation and fork, so that no number of
 * forks makes a chain long.
 *
 * Sizing.  Filter and buckets use only as much of their storage as suits the
 * count, and are rebuilt as it doubles.  So a few entries in a large set are as
 * quick to test, and to clear, as in a small one.
 *
 * Invariants.  Every entry is in the filter and in one chain, and no two have
 * the same key.  None is ever removed: one that a wider entry makes redundant
 * stays, and matches nothing that the wider one does not.
 *
 * Alternatives.  PostgreSQL sorts the relations and does a binary search for
 * each descriptor, which mispredicts a branch at most levels;
 * docs/benchmarks.md has the ratios.
 */
#include "dropset_internal.h"

#include <string.h>

#define IC_DROPSET_DEFAULT_CAPACITY 16

/* 2 kB, which IC_DROPSET_BYTE_SHIFT spans. */
#define IC_DROPSET_MIN_WORDS 256

/* 16 kB: a filter this small stays in the first cache during a scan. */
#define IC_DROPSET_CACHED_WORDS 2048

/* 2^32 over the golden ratio: it spreads consecutive numbers evenly. */
#define IC_DROPSET_FILTER_MULTIPLIER UINT32_C(0x9e3779b1)

/* Not 0: the hash leaves 0 as it is, which lets small keys cancel out. */
#define IC_DROPSET_EMPTY_DIGEST IC_HASH_MULTIPLIER

static size_t ic_dropset_capacity(const ic_dropset_options *options)
{
    if (options == NULL || options->capacity == 0)
        return IC_DROPSET_DEFAULT_CAPACITY;
    return options->capacity;
}

static uint32_t ic_dropset_sizing_for(size_t count)
{
    if (count <= IC_DROPSET_MIN_SIZING)
        return IC_DROPSET_MIN_SIZING;
    return (uint32_t)ic_round_up_pow2(count);
}

/* 512 bits an entry while they stay cached, and never fewer than 64. */
static size_t ic_dropset_filter_words(size_t sizing)
{
    if (sizing <= IC_DROPSET_MIN_WORDS / 8)
        return IC_DROPSET_MIN_WORDS;
    if (sizing <= IC_DROPSET_CACHED_WORDS / 8)
        return 8 * sizing;
    return sizing > IC_DROPSET_CACHED_WORDS ? sizing : IC_DROPSET_CACHED_WORDS;
}

static unsigned ic_dropset_filter_shift(size_t sizing)
{
    if (sizing == IC_DROPSET_MIN_SIZING)
        return IC_DROPSET_BYTE_SHIFT;
    return 32 - ic_highest_bit(64 * ic_dropset_filter_words(sizing));
}

static size_t ic_dropset_bucket_count(size_t sizing)
{
    return sizing * IC_DROPSET_BUCKETS_PER_ENTRY;
}

static uint32_t ic_dropset_filter_key(ic_dropset_kind kind,
                                      const ic_relation *relation)
{
    return kind == IC_DROPSET_DATABASE ? relation->database : relation->number;
}

/* The chain for an entry with this key. Only a later cutoff's fork counts. */
static inline uint32_t *ic_dropset_chain(const ic_dropset *set,
                                         ic_dropset_kind kind,
                                         const ic_relation *relation,
                                         uint32_t fork)
{
    return kind == IC_DROPSET_LATER_CUTOFF
               ? ic_dropset_fork_bucket(set, relation, fork)
               : ic_dropset_bucket(set, relation);
}

static void ic_dropset_link(ic_dropset *set, uint32_t index)
{
    ic_dropset_entry *entry = &set->entries[index];
    uint32_t *bucket =
        ic_dropset_chain(set, entry->kind, &entry->relation, entry->fork);

    entry->next = *bucket;
    *bucket = index;
    ic_dropset_filter_add(set->filter,
                          ic_dropset_filter_key(entry->kind, &entry->relation));
}

/* Resize the buckets and the filter, and refill them. */
static void ic_dropset_rebuild(ic_dropset *set, uint32_t sizing)
{
    uint32_t index;

    set->sizing = sizing;
    set->filter.shift = ic_dropset_filter_shift(sizing);
    memset(set->filter.words, 0,
           ic_dropset_filter_words(sizing) * sizeof(uint64_t));
    memset(set->buckets, 0xff,
           ic_dropset_bucket_count(sizing) * sizeof(uint32_t));
    for (index = 0; index < set->count; index++)
        ic_dropset_link(set, index);
}

/* Most sets get filled, so one that nears its capacity goes all the way. */
static void ic_dropset_grow(ic_dropset *set)
{
    uint32_t most = ic_dropset_sizing_for(set->capacity);

    ic_dropset_rebuild(set, 16 * set->sizing >= most ? most : 2 * set->sizing);
}

static ic_status ic_dropset_append(ic_dropset *set, ic_dropset_kind kind,
                                   const ic_relation *relation, uint32_t fork,
                                   uint32_t first_block)
{
    ic_dropset_entry *entry;

    if (set->count == set->capacity)
        return IC_FULL;
    if (set->count == set->sizing)
        ic_dropset_grow(set);
    entry = &set->entries[set->count];
    entry->relation = *relation;
    entry->kind = kind;
    entry->fork = fork;
    entry->first_block = first_block;
    ic_dropset_link(set, set->count++);
    set->databases += kind == IC_DROPSET_DATABASE;
    set->digest = ic_dropset_hash(set->digest, relation) + 1 + (unsigned)kind;
    return IC_OK;
}

static inline ic_dropset_entry *ic_dropset_find(const ic_dropset *set,
                                                ic_dropset_kind kind,
                                                const ic_relation *relation,
                                                uint32_t fork)
{
    uint32_t index;

    IC_ASSERT(ic_dropset_is_in_place(set));
    if (!ic_dropset_filter_test(set->filter,
                                ic_dropset_filter_key(kind, relation)))
        return NULL;
    index = *ic_dropset_chain(set, kind, relation, fork);
    while (index != IC_DROPSET_END) {
        ic_dropset_entry *entry = &set->entries[index];

        if (entry->kind == kind &&
            ic_dropset_same_relation(&entry->relation, relation) &&
            (kind != IC_DROPSET_LATER_CUTOFF || entry->fork == fork))
            return entry;
        index = entry->next;
    }
    return NULL;
}

static bool ic_dropset_has_database(const ic_dropset *set, uint32_t database)
{
    ic_relation key = {0, 0, 0};

    key.database = database;
    return set->databases != 0 &&
           ic_dropset_find(set, IC_DROPSET_DATABASE, &key, 0) != NULL;
}

static bool ic_dropset_drops_whole(const ic_dropset *set,
                                   const ic_relation *relation)
{
    return ic_dropset_find(set, IC_DROPSET_RELATION, relation, 0) != NULL ||
           ic_dropset_has_database(set, relation->database);
}

size_t ic_dropset_size(const ic_dropset_options *options)
{
    size_t capacity = ic_dropset_capacity(options);
    size_t sizing;

    if (capacity > IC_DROPSET_MAX_CAPACITY)
        return 0;
    sizing = ic_dropset_sizing_for(capacity);
    return IC_DROPSET_HEADER_BYTES +
           ic_dropset_filter_words(sizing) * sizeof(uint64_t) +
           ic_dropset_bucket_count(sizing) * sizeof(uint32_t) +
           capacity * sizeof(ic_dropset_entry);
}

ic_status ic_dropset_init(void *storage, size_t size,
                          const ic_dropset_options *options,
                          ic_dropset **result)
{
    size_t needed = ic_dropset_size(options);
    ic_dropset *set;
    size_t sizing;

    if (needed == 0)
        return IC_TOO_LARGE;
    if (storage == NULL || (uintptr_t)storage % 8 != 0 || size < needed)
        return IC_INVALID;

    set = storage;
    set->capacity = (uint32_t)ic_dropset_capacity(options);
    set->seed = options != NULL ? options->seed : 0;
    /* No secret is needed here, where a collision costs one look at a chain. */
    set->filter.multiplier =
        IC_DROPSET_FILTER_MULTIPLIER ^ (uint32_t)(ic_hash(set->seed, 0) << 1);
    set->seed = ic_choose_seed(set->seed, set);
    sizing = ic_dropset_sizing_for(set->capacity);
    set->filter.words = (uint64_t *)storage + IC_DROPSET_HEADER_BYTES / 8;
    set->buckets =
        (uint32_t *)(set->filter.words + ic_dropset_filter_words(sizing));
    set->entries =
        (ic_dropset_entry *)(set->buckets + ic_dropset_bucket_count(sizing));
    ic_dropset_clear(set);
    *result = set;
    return IC_OK;
}

void ic_dropset_clear(ic_dropset *set)
{
    IC_ASSERT(ic_dropset_is_in_place(set));
    set->count = 0;
    set->databases = 0;
    set->digest = IC_DROPSET_EMPTY_DIGEST;
    ic_dropset_rebuild(set, IC_DROPSET_MIN_SIZING);
}

size_t ic_dropset_count(const ic_dropset *set)
{
    return set->count;
}

ic_status ic_dropset_add_relation(ic_dropset *set, const ic_relation *relation)
{
    ic_dropset_entry *cutoff;

    if (ic_dropset_drops_whole(set, relation))
        return IC_OK;
    cutoff = ic_dropset_find(set, IC_DROPSET_CUTOFF, relation, 0);
    if (cutoff == NULL)
        return ic_dropset_append(set, IC_DROPSET_RELATION, relation, 0, 0);
    /* Its other cutoffs stay, and match nothing that this does not. */
    cutoff->kind = IC_DROPSET_RELATION;
    return IC_OK;
}

ic_status ic_dropset_add_cutoff(ic_dropset *set, const ic_relation *relation,
                                uint32_t fork, uint32_t first_block)
{
    ic_dropset_kind kind = IC_DROPSET_CUTOFF;
    ic_dropset_entry *cutoff;

    if (ic_dropset_drops_whole(set, relation))
        return IC_OK;
    cutoff = ic_dropset_find(set, kind, relation, fork);
    if (cutoff != NULL && cutoff->fork != fork) {
        kind = IC_DROPSET_LATER_CUTOFF;
        cutoff = ic_dropset_find(set, kind, relation, fork);
    }
    if (cutoff == NULL)
        return ic_dropset_append(set, kind, relation, fork, first_block);
    if (first_block < cutoff->first_block)
        cutoff->first_block = first_block;
    return IC_OK;
}

ic_status ic_dropset_add_database(ic_dropset *set, uint32_t database)
{
    ic_relation key = {0, 0, 0};

    if (ic_dropset_has_database(set, database))
        return IC_OK;
    key.database = database;
    return ic_dropset_append(set, IC_DROPSET_DATABASE, &key, 0, 0);
}

bool ic_dropset_matches(const ic_dropset *set, const ic_buffer_tag *tag)
{
    IC_ASSERT(ic_dropset_is_in_place(set));
    if (set->count <= IC_DROPSET_FEW
            ? ic_dropset_any_matches(set, tag)
            : ic_dropset_chain_matches(
                  set, *ic_dropset_bucket(set, &tag->relation), tag))
        return true;
    return ic_dropset_has_database(set, tag->relation.database);
}

static const char *ic_dropset_check_chains(const ic_dropset *set)
{
    uint32_t linked = 0;
    uint32_t bucket;

    for (bucket = 0; bucket < ic_dropset_bucket_count(set->sizing); bucket++) {
        uint32_t index = set->buckets[bucket];

        for (; index != IC_DROPSET_END; index = set->entries[index].next) {
            const ic_dropset_entry *entry;

            if (index >= set->count)
                return "a chain leads outside the entries";
            if (++linked > set->count)
                return "a chain has a loop";
            entry = &set->entries[index];
            if (ic_dropset_chain(set, entry->kind, &entry->relation,
                                 entry->fork) != &set->buckets[bucket])
                return "an entry is in the wrong chain";
        }
    }
    return linked == set->count ? NULL : "an entry is in no chain";
}

static const char *ic_dropset_check_entries(const ic_dropset *set)
{
    uint32_t databases = 0;
    uint32_t index;

    for (index = 0; index < set->count; index++) {
        const ic_dropset_entry *entry = &set->entries[index];

        if ((unsigned)entry->kind > IC_DROPSET_LATER_CUTOFF)
            return "an entry is of no known kind";
        if (!ic_dropset_filter_test(
                set->filter,
                ic_dropset_filter_key(entry->kind, &entry->relation)))
            return "an entry is missing from the filter";
        if (ic_dropset_find(set, entry->kind, &entry->relation, entry->fork) !=
            entry)
            return "an entry is repeated";
        databases += entry->kind == IC_DROPSET_DATABASE;
    }
    return databases == set->databases ? NULL : "the databases are miscounted";
}

const char *ic_dropset_check(const ic_dropset *set)
{
    const char *fault;

    if (!ic_dropset_is_in_place(set))
        return "the set has been moved";
    if (set->count > set->capacity)
        return "the count exceeds the capacity";
    if (set->sizing != ic_dropset_sizing_for(set->sizing) ||
        set->sizing < set->count ||
        set->sizing > ic_dropset_sizing_for(set->capacity) ||
        set->filter.shift != ic_dropset_filter_shift(set->sizing))
        return "the filter's size does not suit the count";
    fault = ic_dropset_check_chains(set);
    return fault != NULL ? fault : ic_dropset_check_entries(set);
}

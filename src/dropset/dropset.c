/*
 * dropset.c - a hash table of what is dropped, and a filter for scans.
 *
 * Layout.  The caller's storage holds the struct, the entries in order of
 * arrival, the buckets and the filter.
 *
 * Filter.  It is a Bloom filter with one hash, keyed by relation number alone,
 * or by database, so that a scan rejects most descriptors after reading one
 * word.  It spends a byte on each bit, since testing bits slows a scan: see the
 * benchmark dropset/scan.  Its hash is no secret.  Numbers chosen to pass it
 * cost one look-up each in the table, which has its own defence.
 *
 * Forks.  A relation's first entry is found by the relation alone, and says
 * whether all of it goes.  Later cutoffs are found by their fork as well, so
 * that no number of forks makes a chain long.
 *
 * Sizing.  Buckets and filter use only as much of their storage as suits the
 * count, and are rebuilt as it grows.  So a few entries in a large set are as
 * quick to test, and to clear, as in a small one.
 *
 * Invariants.  Every entry is in the table and in the filter, and no two have
 * the same key.  None is ever removed: one that a wider entry makes redundant
 * stays, and matches nothing that the wider one does not.
 */
#include "dropset_internal.h"

#include <string.h>

#define IC_DROPSET_DEFAULT_CAPACITY 16

/* Sparse enough that a match is nearly always the first of its chain. */
#define IC_DROPSET_BUCKETS_PER_ENTRY 4
#define IC_DROPSET_MIN_BUCKETS 128

/* A filter this small stays in the second cache during a scan. */
#define IC_DROPSET_CACHED_BYTES ((size_t)1 << 17)

static size_t ic_dropset_capacity(const ic_dropset_options *options)
{
    if (options == NULL || options->capacity == 0)
        return IC_DROPSET_DEFAULT_CAPACITY;
    return options->capacity;
}

static uint32_t ic_dropset_most_buckets(size_t capacity)
{
    size_t wanted = capacity * IC_DROPSET_BUCKETS_PER_ENTRY;

    return wanted < IC_DROPSET_MIN_BUCKETS ? IC_DROPSET_MIN_BUCKETS
                                           : (uint32_t)ic_round_up_pow2(wanted);
}

/* 64 bytes an entry while they stay cached, and never fewer than 8. */
static size_t ic_dropset_filter_bytes(size_t buckets)
{
    return 2 * buckets < IC_DROPSET_CACHED_BYTES
               ? ic_lesser(16 * buckets, IC_DROPSET_CACHED_BYTES)
               : 2 * buckets;
}

static uint32_t *ic_dropset_link_of(const void *store, uint32_t member)
{
    return &((const ic_dropset *)store)->entries[member - 1].link;
}

static uint64_t ic_dropset_word_of(const void *store, uint32_t member)
{
    const ic_dropset *set = store;
    const ic_dropset_entry *entry = &set->entries[member - 1];

    return ic_dropset_word(set, entry->key, &entry->relation, entry->fork);
}

static inline ic_members ic_dropset_members(const ic_dropset *set)
{
    return (ic_members){set, ic_dropset_link_of, ic_dropset_word_of, false};
}

static uint8_t *ic_dropset_filter_of(const ic_dropset *set,
                                     const ic_dropset_entry *entry)
{
    return ic_dropset_filter_at(set, entry->key == IC_DROPSET_DATABASE
                                         ? entry->relation.database
                                         : entry->relation.number);
}

/* Put the next entry into the table and the filter. */
static IC_ALWAYS_INLINE void ic_dropset_index_next(ic_dropset *set)
{
    uint32_t member = set->table.count + 1;
    ic_dropset_entry *entry = &set->entries[member - 1];

    ic_table_insert(&set->table, ic_dropset_members(set), member, &entry->link,
                    ic_dropset_word_of(set, member));
    *ic_dropset_filter_of(set, entry) = 1;
}

/* Resize the table and the filter, and refill them with `count` entries. */
static void ic_dropset_rebuild(ic_dropset *set, uint32_t buckets,
                               uint32_t count)
{
    uint32_t *room = (uint32_t *)(set->entries + set->capacity);
    ic_table model = ic_internal_table_empty(set->table.seed);
    size_t filter_bytes = ic_dropset_filter_bytes(buckets);

    set->table = ic_internal_table_within(&model, false, room, buckets);
    set->filter = memset(set->table.buckets + buckets, 0, filter_bytes);
    set->filter_shift = 32 - ic_highest_bit(filter_bytes);
    while (set->table.count < count)
        ic_dropset_index_next(set);
}

/* Most sets get filled, so one that nears its capacity goes all the way. */
static void ic_dropset_grow(ic_dropset *set)
{
    uint32_t most = ic_dropset_most_buckets(set->capacity);
    uint32_t now = set->table.bucket_count;

    ic_dropset_rebuild(set, now >= most / 32 ? most : 4 * now,
                       set->table.count);
}

/* The entry with this key, added if there is none. NULL if the set is full. */
static IC_ALWAYS_INLINE ic_dropset_entry *
ic_dropset_obtain(ic_dropset *set, ic_dropset_key key,
                  const ic_relation *relation, uint32_t fork)
{
    ic_dropset_entry *entry = ic_dropset_find(set, key, relation, fork);
    uint32_t count = set->table.count;

    if (entry != NULL || count == set->capacity)
        return entry;
    if (count * IC_DROPSET_BUCKETS_PER_ENTRY == set->table.bucket_count)
        ic_dropset_grow(set);
    set->entries[count] = (ic_dropset_entry){.relation = *relation,
                                             .key = (uint8_t)key,
                                             .fork = fork,
                                             .first_block = UINT32_MAX};
    ic_dropset_index_next(set);
    set->databases += key == IC_DROPSET_DATABASE;
    set->digest = ic_dropset_hash(set->digest, relation) + 1 + (unsigned)key;
    return &set->entries[count];
}

size_t ic_dropset_size(const ic_dropset_options *options)
{
    size_t capacity = ic_dropset_capacity(options);
    size_t buckets;

    if (capacity > IC_DROPSET_MAX_CAPACITY)
        return 0;
    buckets = ic_dropset_most_buckets(capacity);
    return sizeof(ic_dropset) + capacity * sizeof(ic_dropset_entry) +
           buckets * sizeof(uint32_t) + ic_dropset_filter_bytes(buckets);
}

ic_status ic_dropset_init(void *storage, size_t size,
                          const ic_dropset_options *options,
                          ic_dropset **result)
{
    size_t needed = ic_dropset_size(options);
    ic_dropset *set;

    if (needed == 0)
        return IC_TOO_LARGE;
    if (storage == NULL || (uintptr_t)storage % 8 != 0 || size < needed)
        return IC_INVALID;

    set = storage;
    set->entries = (ic_dropset_entry *)(set + 1);
    set->capacity = (uint32_t)ic_dropset_capacity(options);
    /* Hashed, since a small seed would make a poor multiplier. */
    set->table.seed =
        ic_hash(ic_choose_seed(options != NULL ? options->seed : 0, set), 0);
    ic_dropset_clear(set);
    *result = set;
    return IC_OK;
}

void ic_dropset_clear(ic_dropset *set)
{
    IC_ASSERT(ic_dropset_is_in_place(set));
    set->databases = 0;
    /* Not 0: the hash leaves 0 as it is, which lets small keys cancel out. */
    set->digest = IC_HASH_MULTIPLIER;
    memset(set->lowest_block, 0xff, sizeof set->lowest_block);
    ic_dropset_rebuild(set, IC_DROPSET_MIN_BUCKETS, 0);
}

size_t ic_dropset_count(const ic_dropset *set)
{
    return set->table.count;
}

static IC_ALWAYS_INLINE ic_status ic_dropset_add_whole(
    ic_dropset *set, ic_dropset_key key, const ic_relation *relation)
{
    ic_dropset_entry *entry;

    IC_ASSERT(ic_dropset_is_in_place(set));
    if (ic_dropset_has_database(set, relation->database))
        return IC_OK;
    entry = ic_dropset_obtain(set, key, relation, 0);
    if (entry == NULL)
        return IC_FULL;
    entry->whole = true;
    memset(set->lowest_block, 0, sizeof set->lowest_block);
    return IC_OK;
}

ic_status ic_dropset_add_relation(ic_dropset *set, const ic_relation *relation)
{
    return ic_dropset_add_whole(set, IC_DROPSET_RELATION, relation);
}

ic_status ic_dropset_add_database(ic_dropset *set, uint32_t database)
{
    return ic_dropset_add_whole(set, IC_DROPSET_DATABASE,
                                &(ic_relation){0, database, 0});
}

ic_status ic_dropset_add_cutoff(ic_dropset *set, const ic_relation *relation,
                                uint32_t fork, uint32_t first_block)
{
    uint32_t *lowest = &set->lowest_block[fork % IC_DROPSET_FORK_CLASSES];
    ic_dropset_entry *entry;

    IC_ASSERT(ic_dropset_is_in_place(set));
    if (ic_dropset_has_database(set, relation->database))
        return IC_OK;
    entry = ic_dropset_obtain(set, IC_DROPSET_RELATION, relation, fork);
    if (entry != NULL && !entry->whole && entry->fork != fork)
        entry = ic_dropset_obtain(set, IC_DROPSET_FORK, relation, fork);
    if (entry == NULL)
        return IC_FULL;
    if (first_block < entry->first_block)
        entry->first_block = first_block;
    if (first_block < *lowest)
        *lowest = first_block;
    return IC_OK;
}

bool ic_dropset_matches(const ic_dropset *set, const ic_buffer_tag *tag)
{
    IC_ASSERT(ic_dropset_is_in_place(set));
    return ic_dropset_drops(set, tag);
}

static bool ic_dropset_has_member(const void *set, uint32_t member)
{
    return member <= ic_dropset_count(set);
}

const char *ic_dropset_check(const ic_dropset *set)
{
    ic_members members = ic_dropset_members(set);
    uint32_t databases = 0;
    const char *fault;

    if (!ic_dropset_is_in_place(set))
        return "the set has been moved";
    if (set->table.count > set->capacity)
        return "the count exceeds the capacity";
    fault = ic_internal_table_check(&set->table, &members,
                                    ic_dropset_has_member, set);
    if (fault != NULL)
        return fault;
    for (uint32_t i = 0; i < set->table.count; i++) {
        const ic_dropset_entry *entry = &set->entries[i];

        if (*ic_dropset_filter_of(set, entry) != 1)
            return "an entry is missing from the filter";
        if (ic_dropset_find(set, entry->key, &entry->relation, entry->fork) !=
            entry)
            return "an entry is repeated";
        if (set->lowest_block[entry->fork % IC_DROPSET_FORK_CLASSES] >
            (entry->whole ? 0 : entry->first_block))
            return "an entry reaches below the lowest block";
        databases += entry->key == IC_DROPSET_DATABASE;
    }
    return databases == set->databases ? NULL : "the databases are miscounted";
}

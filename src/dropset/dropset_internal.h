/* dropset_internal.h - a set's layout, and what residency shares with it. */
#ifndef INVALCORE_SRC_DROPSET_INTERNAL_H
#define INVALCORE_SRC_DROPSET_INTERNAL_H

#include "invalcore/dropset.h"

#include "../base/hash.h"
#include "../base/table.h"

/* What an entry is found by. */
typedef enum ic_dropset_key {
    IC_DROPSET_RELATION, /* its relation: the first entry that names it */
    IC_DROPSET_FORK,     /* its relation and fork: any later cutoff */
    IC_DROPSET_DATABASE  /* the relation {0, database, 0} */
} ic_dropset_key;

typedef struct ic_dropset_entry {
    ic_relation relation;
    uint32_t link;
    uint8_t key; /* an ic_dropset_key */
    bool whole;  /* or else a cutoff, which has the next two */
    uint32_t fork;
    uint32_t first_block;
} ic_dropset_entry;

#define IC_DROPSET_FORK_CLASSES 4

struct ic_dropset {
    ic_table table;            /* member n is entries[n - 1] */
    ic_dropset_entry *entries; /* these follow the struct */
    uint8_t *filter;           /* 1 at each relation number and database */
    unsigned filter_shift;
    uint32_t capacity;
    uint32_t databases; /* entries with that key */
    /* No block below this is dropped from a fork with that remainder. */
    uint32_t lowest_block[IC_DROPSET_FORK_CLASSES];
    uint64_t digest; /* of the entries' keys, to expose an outdated query */
};

/* False for a set that has been moved or copied. */
static inline bool ic_dropset_is_in_place(const ic_dropset *set)
{
    return (const void *)set->entries == set + 1;
}

static inline uint64_t ic_dropset_hash(uint64_t seed,
                                       const ic_relation *relation)
{
    return ic_hash_relation(seed, relation->tablespace, relation->database,
                            relation->number);
}

/* Fibonacci hashing, under which consecutive numbers do not collide. */
static inline uint8_t *ic_dropset_filter_at(const ic_dropset *set,
                                            uint32_t number)
{
    return &set->filter[number * UINT32_C(0x9e3779b1) >> set->filter_shift];
}

/* For the table. Chosen keys cannot share a word without knowing the seed. */
static inline uint64_t ic_dropset_word(const ic_dropset *set,
                                       ic_dropset_key key,
                                       const ic_relation *relation,
                                       uint32_t fork)
{
    return ((uint64_t)relation->database << 32 | relation->number) +
           relation->tablespace * (set->table.seed | 1) +
           (key == IC_DROPSET_FORK ? ic_hash(set->table.seed, fork) : 0);
}

static IC_ALWAYS_INLINE ic_dropset_entry *
ic_dropset_find(const ic_dropset *set, ic_dropset_key key,
                const ic_relation *relation, uint32_t fork)
{
    uint32_t member = set->table.count;

    /* A lone relation may fill the pool, so spare its pages the hash. */
    if (member > 1)
        member = set->table.buckets[ic_table_bucket(
            &set->table, false, ic_dropset_word(set, key, relation, fork))];
    while (member != IC_NONE) {
        ic_dropset_entry *entry = &set->entries[member - 1];

        if (entry->relation.number == relation->number &&
            entry->relation.database == relation->database &&
            entry->relation.tablespace == relation->tablespace &&
            entry->key == key &&
            (key != IC_DROPSET_FORK || entry->fork == fork))
            return entry;
        member = entry->link;
    }
    return NULL;
}

static inline bool ic_dropset_has_database(const ic_dropset *set,
                                           uint32_t database)
{
    return set->databases != 0 &&
           ic_dropset_find(set, IC_DROPSET_DATABASE,
                           &(ic_relation){0, database, 0}, 0) != NULL;
}

/* ic_dropset_matches(), for a scan to inline. */
static IC_ALWAYS_INLINE bool ic_dropset_drops(const ic_dropset *set,
                                              const ic_buffer_tag *tag)
{
    const ic_dropset_entry *entry =
        ic_dropset_find(set, IC_DROPSET_RELATION, &tag->relation, 0);

    if (entry != NULL && !entry->whole && entry->fork != tag->fork)
        entry =
            ic_dropset_find(set, IC_DROPSET_FORK, &tag->relation, tag->fork);
    return (entry != NULL &&
            (entry->whole || tag->block >= entry->first_block)) ||
           ic_dropset_has_database(set, tag->relation.database);
}

/* The status that a scan owes these arguments. */
IC_INTERNAL ic_status
ic_internal_dropset_validate(const ic_buffer_pool *pool,
                             const ic_buffer_cursor *cursor, size_t capacity);

/* Keep, in order, the ids of the buffers that match. Returns how many. */
IC_INTERNAL size_t ic_internal_dropset_keep_matches(const ic_dropset *set,
                                                    const ic_buffer_pool *pool,
                                                    uint32_t *ids,
                                                    size_t count);

#endif

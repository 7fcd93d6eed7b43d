/* benchmark_tables.c - a relfilenumber map's work, on four hash tables. */
#include "postgres.h"

#include "access/transam.h"
#include "common/hashfn.h"
#include "utils/hsearch.h"

#include "revmap/baselines/chained_table.h"
#include "benchmark.h"

/* The size that the server's own map starts with. */
#define INITIAL_ENTRIES 64
#define INVALIDATIONS 32

typedef struct file_entry {
    uint64 key;
    Oid relid;
    char status; /* For simplehash. */
} file_entry;

typedef struct table_methods {
    void (*insert)(void *table, uint64 key, Oid relid);
    Oid (*find)(void *table, uint64 key);
    uint64 (*invalidate)(void *table, Oid relid); /* Counts the removed. */
    bool (*remove)(void *table, uint64 key);
} table_methods;

/* Keys and relations are near-consecutive, as in a real catalog. */
static uint64 key_of(uint32 number)
{
    return FirstNormalObjectId + 3 * (uint64)number;
}

static Oid relid_of(uint32 number)
{
    return FirstNormalObjectId + 2 * number;
}

/* Inlined with constant methods, so that no contender pays for indirection. */
static pg_attribute_always_inline void time_table(trial *turn, void *table,
                                                  table_methods methods)
{
    const uint32 *first = turn->first_order;
    const uint32 *second = turn->second_order;
    int count = turn->entries;
    uint64 sum = 0;

    trial_start(turn);
    for (int i = 0; i < count; i++)
        methods.insert(table, key_of(first[i]), relid_of(first[i]));
    trial_stop(turn, TABLE_INSERT, count, sum);

    trial_start(turn);
    for (int i = 0; i < count; i++)
        sum += (uint64)i * methods.find(table, key_of(second[i]));
    trial_stop(turn, TABLE_FIND, count, sum);

    trial_start(turn);
    for (int i = 0; i < count; i++)
        sum += methods.find(table, key_of(second[i]) + 1);
    trial_stop(turn, TABLE_MISS, count, sum);

    /* Every other one matches nothing. */
    trial_start(turn);
    for (int i = 0; i < INVALIDATIONS; i++)
        sum += methods.invalidate(table, relid_of(second[i]) + i % 2);
    trial_stop(turn, TABLE_INVALIDATE, INVALIDATIONS, sum);

    trial_start(turn);
    for (int i = 0; i < count; i++)
        sum += (uint64)i * methods.remove(table, key_of(second[i]));
    trial_stop(turn, TABLE_REMOVE, count, sum);
}

static void revmap_insert(void *table, uint64 key, Oid relid)
{
    ic_status status = ic_revmap_insert(table, &key, relid, NULL);

    if (status != IC_OK)
        icpg_check(status, "insert into a revmap");
}

static Oid revmap_find(void *table, uint64 key)
{
    const ic_revmap_entry *entry = ic_revmap_find(table, &key);

    return entry ? (Oid)ic_revmap_value(entry) : InvalidOid;
}

static uint64 revmap_invalidate(void *table, Oid relid)
{
    return ic_revmap_evict(table, relid, NULL, NULL);
}

static bool revmap_remove(void *table, uint64 key)
{
    return ic_revmap_remove(table, &key) == IC_OK;
}

void time_revmap(trial *turn)
{
    ic_revmap_options options = {.allocator =
                                     icpg_allocator(CurrentMemoryContext)};
    ic_revmap *map;

    icpg_check(ic_revmap_create(&options, &map), "create a revmap");
    time_table(turn, map,
               (table_methods){revmap_insert, revmap_find, revmap_invalidate,
                               revmap_remove});
}

static void dynahash_insert(void *table, uint64 key, Oid relid)
{
    file_entry *entry = hash_search(table, &key, HASH_ENTER, NULL);

    entry->relid = relid;
}

static Oid dynahash_find(void *table, uint64 key)
{
    const file_entry *entry = hash_search(table, &key, HASH_FIND, NULL);

    return entry ? entry->relid : InvalidOid;
}

static bool dynahash_remove(void *table, uint64 key)
{
    return hash_search(table, &key, HASH_REMOVE, NULL) != NULL;
}

static uint64 dynahash_invalidate(void *table, Oid relid)
{
    HASH_SEQ_STATUS scan;
    const file_entry *entry;
    uint64 removed = 0;

    hash_seq_init(&scan, table);
    while ((entry = hash_seq_search(&scan)) != NULL) {
        if (entry->relid == relid)
            removed += dynahash_remove(table, entry->key);
    }
    return removed;
}

void time_dynahash(trial *turn)
{
    HASHCTL options = {.keysize = sizeof(uint64),
                       .entrysize = sizeof(file_entry),
                       .hcxt = CurrentMemoryContext};
    HTAB *table = hash_create("invalcore benchmark", INITIAL_ENTRIES, &options,
                              HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

    time_table(turn, table,
               (table_methods){dynahash_insert, dynahash_find,
                               dynahash_invalidate, dynahash_remove});
}

#define SH_PREFIX files
#define SH_ELEMENT_TYPE file_entry
#define SH_KEY_TYPE uint64
#define SH_KEY key
#define SH_HASH_KEY(table, key) murmurhash32((uint32)((key) ^ (key) >> 32))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static void simplehash_insert(void *table, uint64 key, Oid relid)
{
    bool found;

    files_insert(table, key, &found)->relid = relid;
}

static Oid simplehash_find(void *table, uint64 key)
{
    const file_entry *entry = files_lookup(table, key);

    return entry ? entry->relid : InvalidOid;
}

static bool simplehash_remove(void *table, uint64 key)
{
    return files_delete(table, key);
}

static uint64 simplehash_invalidate(void *table, Oid relid)
{
    files_iterator scan;
    file_entry *entry;
    uint64 removed = 0;

    files_start_iterate(table, &scan);
    while ((entry = files_iterate(table, &scan)) != NULL) {
        if (entry->relid == relid) {
            files_delete_item(table, entry);
            removed++;
        }
    }
    return removed;
}

void time_simplehash(trial *turn)
{
    time_table(turn, files_create(CurrentMemoryContext, INITIAL_ENTRIES, NULL),
               (table_methods){simplehash_insert, simplehash_find,
                               simplehash_invalidate, simplehash_remove});
}

static void stand_in_insert(void *table, uint64 key, Oid relid)
{
    bool found;
    file_entry *entry = chained_table_insert(table, &key, &found);

    if (entry != NULL) {
        entry->relid = relid;
    } else {
        chained_table_destroy(table);
        icpg_check(IC_NO_MEMORY, "insert into a chained table");
    }
}

static Oid stand_in_find(void *table, uint64 key)
{
    const file_entry *entry = chained_table_find(table, &key);

    return entry ? entry->relid : InvalidOid;
}

static bool stand_in_remove(void *table, uint64 key)
{
    return chained_table_remove(table, &key);
}

static uint64 stand_in_invalidate(void *table, Oid relid)
{
    chained_scan scan;
    const file_entry *entry;
    uint64 removed = 0;

    chained_scan_start(&scan, table);
    while ((entry = chained_scan_next(&scan)) != NULL) {
        if (entry->relid == relid)
            removed += stand_in_remove(table, entry->key);
    }
    return removed;
}

void time_chained_stand_in(trial *turn)
{
    chained_table *table = chained_table_create(
        sizeof(uint64), sizeof(file_entry), INITIAL_ENTRIES);

    icpg_check(table ? IC_OK : IC_NO_MEMORY, "create a chained table");
    time_table(turn, table,
               (table_methods){stand_in_insert, stand_in_find,
                               stand_in_invalidate, stand_in_remove});
    chained_table_destroy(table);
}

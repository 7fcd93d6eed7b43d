/*
 * chained_table.h - a stand-in for PostgreSQL's dynahash. Needs only libc.
 *
 * It has the same shape and the same costs: chains that hang from segments of
 * 256 buckets, one bucket split whenever the entries outnumber the buckets, a
 * Jenkins hash, and hashing, comparing and copying through function pointers.
 * Entries never move. A scan reads every bucket, so it costs what the table
 * was created for or has grown to, however few entries are left.
 */
#ifndef BENCH_CHAINED_TABLE_H
#define BENCH_CHAINED_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct chained_table chained_table;

typedef struct chained_scan {
    const chained_table *table;
    uint32_t bucket;           /* the next one to read */
    struct chained_node *next; /* in the bucket before that, or NULL */
} chained_scan;

/*
 * An entry is `entry_size` bytes, aligned to 8, and begins with its key.
 * `buckets` is rounded up to a power of two. NULL if memory runs out.
 */
chained_table *chained_table_create(size_t key_size, size_t entry_size,
                                    size_t buckets);
void chained_table_destroy(chained_table *table);

void *chained_table_find(const chained_table *table, const void *key);

/*
 * The key's entry, made with only its key filled in unless `*found`.
 * NULL if memory runs out.
 */
void *chained_table_insert(chained_table *table, const void *key, bool *found);

/* False if the key is absent. */
bool chained_table_remove(chained_table *table, const void *key);

size_t chained_table_count(const chained_table *table);

/* During a scan, remove only the entry just returned, and insert nothing. */
void chained_scan_start(chained_scan *scan, const chained_table *table);

/* NULL at the end. */
void *chained_scan_next(chained_scan *scan);

#ifdef __cplusplus
}
#endif

#endif

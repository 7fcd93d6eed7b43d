/* chained_table.c - linear hashing with chained buckets. */
#include "chained_table.h"

#include <stdlib.h>
#include <string.h>

#define SEGMENT_BUCKETS 256
#define NODES_IN_A_BLOCK 32

/* The entry follows its node. */
typedef struct chained_node {
    struct chained_node *next;
    uint64_t hash; /* 32 bits, widened to keep the entry aligned */
} chained_node;

struct chained_table {
    uint32_t (*hash)(const void *key, size_t size);
    int (*compare)(const void *left, const void *right, size_t size);
    void *(*copy)(void *to, const void *from, size_t size);
    size_t key_size;
    size_t node_size;
    size_t count;
    uint32_t buckets;
    uint32_t mask; /* spans the buckets, those not yet split off included */
    chained_node ***segments;
    size_t segment_count;
    chained_node *spare_nodes;
    chained_node *blocks; /* each begins with a node that links them */
};

/* One step of the final mixing in Bob Jenkins's lookup3. */
static inline uint32_t stir(uint32_t word, uint32_t other, unsigned turn)
{
    return (word ^ other) - (other << turn | other >> (32 - turn));
}

/* Up to four bytes, as far as `size` allows from `at`. */
static inline uint32_t word_at(const unsigned char *bytes, size_t size,
                               size_t at)
{
    uint32_t word = 0;

    if (at + sizeof word <= size) {
        memcpy(&word, bytes + at, sizeof word);
        return word;
    }
    for (; at < size; at++)
        word = word << 8 | bytes[at];
    return word;
}

static uint32_t hash_key(const void *key, size_t size)
{
    uint32_t a = 0x9e3779b9U + (uint32_t)size, b = a, c = a;
    size_t at;

    for (at = 0; at < size; at += 12) {
        a += word_at(key, size, at);
        b += word_at(key, size, at + 4);
        c += word_at(key, size, at + 8);
        c = stir(c, b, 14);
        a = stir(a, c, 11);
        b = stir(b, a, 25);
        c = stir(c, b, 16);
        a = stir(a, c, 4);
        b = stir(b, a, 14);
        c = stir(c, b, 24);
    }
    return c;
}

static inline chained_node **bucket_at(const chained_table *table,
                                       uint32_t number)
{
    return &table->segments[number / SEGMENT_BUCKETS][number % SEGMENT_BUCKETS];
}

static inline chained_node **bucket_for(const chained_table *table,
                                        uint32_t hash)
{
    uint32_t number = hash & table->mask;

    return bucket_at(table, number < table->buckets ? number
                                                    : hash & table->mask >> 1);
}

/* Add segments until bucket `number` has a place. */
static bool reach_bucket(chained_table *table, uint32_t number)
{
    while (table->segment_count <= number / SEGMENT_BUCKETS) {
        size_t count = table->segment_count;

        if ((count & (count - 1)) == 0) {
            chained_node ***segments =
                realloc(table->segments, (2 * count + 1) * sizeof *segments);

            if (segments == NULL)
                return false;
            table->segments = segments;
        }
        table->segments[count] = calloc(SEGMENT_BUCKETS, sizeof(void *));
        if (table->segments[count] == NULL)
            return false;
        table->segment_count++;
    }
    return true;
}

/* Without memory for it, the chains merely get longer. */
static void split_bucket(chained_table *table)
{
    uint32_t added = table->buckets;
    chained_node **link, **moved;

    if (!reach_bucket(table, added))
        return;
    if (added > table->mask)
        table->mask = 2 * table->mask + 1;
    table->buckets++;
    link = bucket_at(table, added & table->mask >> 1);
    moved = bucket_at(table, added);
    while (*link != NULL) {
        if (((*link)->hash & table->mask) == added) {
            *moved = *link;
            moved = &(*moved)->next;
            *link = *moved;
        } else {
            link = &(*link)->next;
        }
    }
    *moved = NULL;
}

static bool add_nodes(chained_table *table)
{
    chained_node *block =
        malloc(sizeof *block + NODES_IN_A_BLOCK * table->node_size);
    size_t i;

    if (block == NULL)
        return false;
    block->next = table->blocks;
    table->blocks = block;
    for (i = 0; i < NODES_IN_A_BLOCK; i++) {
        chained_node *node =
            (void *)((char *)(block + 1) + i * table->node_size);

        node->next = table->spare_nodes;
        table->spare_nodes = node;
    }
    return true;
}

/* The link that leads to the key's node, or the NULL that ends its chain. */
static inline chained_node **link_to(const chained_table *table,
                                     const void *key, uint32_t hash)
{
    chained_node **link = bucket_for(table, hash);

    while (*link != NULL &&
           ((*link)->hash != hash ||
            table->compare(*link + 1, key, table->key_size) != 0))
        link = &(*link)->next;
    return link;
}

chained_table *chained_table_create(size_t key_size, size_t entry_size,
                                    size_t buckets)
{
    chained_table *table = calloc(1, sizeof *table);

    if (table == NULL)
        return NULL;
    table->hash = hash_key;
    table->compare = memcmp;
    table->copy = memcpy;
    table->key_size = key_size;
    table->node_size = sizeof(chained_node) + (entry_size + 7) / 8 * 8;
    for (table->buckets = 1; table->buckets < buckets;)
        table->buckets *= 2;
    table->mask = table->buckets - 1;
    if (!reach_bucket(table, table->mask)) {
        chained_table_destroy(table);
        return NULL;
    }
    return table;
}

void chained_table_destroy(chained_table *table)
{
    while (table->blocks != NULL) {
        chained_node *block = table->blocks;

        table->blocks = block->next;
        free(block);
    }
    while (table->segment_count > 0)
        free(table->segments[--table->segment_count]);
    free(table->segments);
    free(table);
}

void *chained_table_find(const chained_table *table, const void *key)
{
    chained_node *node =
        *link_to(table, key, table->hash(key, table->key_size));

    return node != NULL ? node + 1 : NULL;
}

void *chained_table_insert(chained_table *table, const void *key, bool *found)
{
    uint32_t hash = table->hash(key, table->key_size);
    chained_node **link;

    if (table->count > table->buckets)
        split_bucket(table);
    link = link_to(table, key, hash);
    *found = *link != NULL;
    if (!*found) {
        if (table->spare_nodes == NULL && !add_nodes(table))
            return NULL;
        *link = table->spare_nodes;
        table->spare_nodes = (*link)->next;
        **link = (chained_node){.next = NULL, .hash = hash};
        table->copy(*link + 1, key, table->key_size);
        table->count++;
    }
    return *link + 1;
}

bool chained_table_remove(chained_table *table, const void *key)
{
    chained_node **link =
        link_to(table, key, table->hash(key, table->key_size));
    chained_node *node = *link;

    if (node == NULL)
        return false;
    *link = node->next;
    node->next = table->spare_nodes;
    table->spare_nodes = node;
    table->count--;
    return true;
}

size_t chained_table_count(const chained_table *table)
{
    return table->count;
}

void chained_scan_start(chained_scan *scan, const chained_table *table)
{
    *scan = (chained_scan){.table = table};
}

/* The first node from the scan's bucket on. Empty ones take a tight loop. */
static inline chained_node *next_chain(chained_scan *scan)
{
    const chained_table *table = scan->table;
    uint32_t number = scan->bucket;

    while (number < table->buckets) {
        chained_node **bucket = bucket_at(table, number);
        uint32_t end = (number / SEGMENT_BUCKETS + 1) * SEGMENT_BUCKETS;

        if (end > table->buckets)
            end = table->buckets;
        for (; number < end; number++, bucket++) {
            if (*bucket != NULL) {
                scan->bucket = number + 1;
                return *bucket;
            }
        }
    }
    scan->bucket = number;
    return NULL;
}

void *chained_scan_next(chained_scan *scan)
{
    chained_node *node = scan->next != NULL ? scan->next : next_chain(scan);

    if (node == NULL)
        return NULL;
    scan->next = node->next;
    return node + 1;
}

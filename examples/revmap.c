/*
 * A cache from file numbers to relations. It is read by file number, but an
 * invalidation names only the relation.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <invalcore/revmap.h>

typedef struct file_key {
    uint32_t tablespace;
    uint32_t number;
} file_key;

static void require(ic_status status)
{
    if (status != IC_OK) {
        fprintf(stderr, "revmap: %s\n", ic_status_text(status));
        exit(EXIT_FAILURE);
    }
}

/* Stands for a slow catalog search, during which invalidations arrive. */
static bool search_catalog(ic_revmap *cache, file_key key, uint64_t *relation)
{
    printf("searching the catalog for file %" PRIu32 "\n", key.number);
    if (key.number == 730)
        ic_revmap_evict(cache, 73, NULL, NULL);
    *relation = key.number / 10;
    return key.number < 900;
}

static bool look_up(ic_revmap *cache, file_key key, uint64_t *relation)
{
    const ic_revmap_entry *entry = ic_revmap_find(cache, &key);
    ic_revmap_ticket ticket;
    ic_status status;
    bool exists;

    if (entry != NULL) {
        *relation = ic_revmap_value(entry);
        return !ic_revmap_is_negative(entry);
    }
    ticket = ic_revmap_begin_fill(cache);
    exists = search_catalog(cache, key, relation);
    status = ic_revmap_store(cache, ticket, &key, exists ? relation : NULL,
                             NULL, NULL);
    if (status == IC_STALE)
        printf("that answer may be outdated, so it is not kept\n");
    return exists;
}

static void show(ic_revmap *cache, uint32_t number)
{
    uint64_t relation;

    if (look_up(cache, (file_key){1663, number}, &relation))
        printf("file %" PRIu32 " is relation %" PRIu64 "\n", number, relation);
    else
        printf("file %" PRIu32 " is unknown\n", number);
}

int main(void)
{
    ic_revmap_options options = {.key_size = sizeof(file_key)};
    ic_revmap *cache;
    size_t evicted;

    require(ic_revmap_create(&options, &cache));
    show(cache, 730);
    show(cache, 420);
    show(cache, 421);
    show(cache, 570);
    show(cache, 999);
    printf("%zu entries are cached\n", ic_revmap_count(cache));

    /* Takes both files of relation 42, and the negative entry. */
    evicted = ic_revmap_evict(cache, 42, NULL, NULL);
    printf("relation 42 changed: %zu entries evicted\n", evicted);
    show(cache, 570);
    show(cache, 420);

    ic_revmap_destroy(cache);
    return EXIT_SUCCESS;
}

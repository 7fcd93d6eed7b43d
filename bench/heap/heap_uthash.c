/* heap_uthash.c - a queue by key, on uthash and a pairing heap. */
#include "heap/baselines/pairing_heap.h"
#include "heap/heap_cases.h"

#ifdef BENCH_HAVE_UTHASH

/* Its default hash is made for strings, and is several times slower. */
#define HASH_FUNCTION(key, size, hash) \
    ((hash) = heap_fibonacci_hash(*(const uint64_t *)(key)))
#include <uthash.h>

typedef struct node {
    pairing_node link;
    heap_item item;
    UT_hash_handle hh;
} node;

typedef node *table;

static void table_open(table *t, size_t reserved)
{
    (void)reserved;
    *t = NULL;
}

static void table_close(table *t)
{
    HASH_CLEAR(hh, *t);
}

static void table_add(table *t, node *added)
{
    HASH_ADD(hh, *t, item.id, sizeof added->item.id, added);
}

static node *table_find(table *t, uint64_t id)
{
    node *found;

    HASH_FIND(hh, *t, &id, sizeof id, found);
    return found;
}

static void table_remove(table *t, node *removed)
{
    HASH_DEL(*t, removed);
}

static node *table_take(table *t, uint64_t id)
{
    node *found = table_find(t, id);

    if (found != NULL)
        table_remove(t, found);
    return found;
}

#include "heap/heap_keyed_pairing.h"

#include "heap/heap_workloads.h"

BENCH_SUITE(heap_uthash)
{
    static const heap_contender contender = {.name = "uthash-pairing",
                                             .works = HEAP_REPLAY | HEAP_MIX,
                                             .minor = HEAP_MIX | HEAP_DRAIN};

    add_contender(&contender);
}

#endif

/* heap_khash.c - a queue by key, on khash and a pairing heap. */
#include "heap/baselines/pairing_heap.h"
#include "heap/heap_cases.h"

#ifdef BENCH_HAVE_KHASH

#include <htslib/khash.h>

typedef struct node {
    pairing_node link;
    heap_item item;
} node;

/* Its default hash collapses on strided keys. */
KHASH_INIT(nodes, uint64_t, node *, 1, heap_fibonacci_hash,
           kh_int64_hash_equal) /* NOLINT */

typedef khash_t(nodes) * table;

static void table_open(table *t, size_t reserved)
{
    *t = kh_init(nodes);
    if (*t == NULL || kh_resize(nodes, *t, (khint_t)(reserved / 3 * 4)) < 0)
        bench_die("khash: out of memory");
}

static void table_close(table *t)
{
    kh_destroy(nodes, *t);
}

static void table_add(table *t, node *added)
{
    int outcome;
    khint_t at = kh_put(nodes, *t, added->item.id, &outcome);

    if (outcome < 0)
        bench_die("khash: out of memory");
    kh_val(*t, at) = added;
}

static node *table_find(table *t, uint64_t id)
{
    khint_t at = kh_get(nodes, *t, id);

    return at != kh_end(*t) ? kh_val(*t, at) : NULL;
}

static node *table_take(table *t, uint64_t id)
{
    khint_t at = kh_get(nodes, *t, id);

    if (at == kh_end(*t))
        return NULL;
    kh_del(nodes, *t, at);
    return kh_val(*t, at);
}

static void table_remove(table *t, node *removed)
{
    table_take(t, removed->item.id);
}

#include "heap/heap_keyed_pairing.h"

#include "heap/heap_workloads.h"

BENCH_SUITE(heap_khash)
{
    static const heap_contender contender = {.name = "khash-pairing",
                                             .works = HEAP_PEER_WORK,
                                             .minor = HEAP_MIX | HEAP_DRAIN};

    add_contender(&contender);
}

#endif

/* heap_glib.c - a queue by key, on GLib's hash table and a pairing heap. */
#include "heap/baselines/pairing_heap.h"
#include "heap/heap_cases.h"

#ifdef BENCH_HAVE_GLIB

#include <glib.h>

typedef struct node {
    pairing_node link;
    heap_item item;
} node;

typedef GHashTable *table;

/* Keys held in the pointers themselves are GLib's fastest. */
static gpointer as_key(uint64_t id)
{
    return GSIZE_TO_POINTER(id); /* NOLINT(performance-no-int-to-ptr) */
}

static void table_open(table *t, size_t reserved)
{
    (void)reserved;
    *t = g_hash_table_new(NULL, NULL);
}

static void table_close(table *t)
{
    g_hash_table_destroy(*t);
}

static void table_add(table *t, node *added)
{
    g_hash_table_insert(*t, as_key(added->item.id), added);
}

static node *table_find(table *t, uint64_t id)
{
    return g_hash_table_lookup(*t, as_key(id));
}

static node *table_take(table *t, uint64_t id)
{
    gpointer taken = NULL;

    g_hash_table_steal_extended(*t, as_key(id), NULL, &taken);
    return taken;
}

static void table_remove(table *t, node *removed)
{
    g_hash_table_remove(*t, as_key(removed->item.id));
}

#include "heap/heap_keyed_pairing.h"

#include "heap/heap_workloads.h"

BENCH_SUITE(heap_glib)
{
    static const heap_contender contender = {.name = "glib-pairing",
                                             .works = HEAP_REPLAY | HEAP_MIX,
                                             .minor = HEAP_MIX | HEAP_DRAIN};

    add_contender(&contender);
}

#endif

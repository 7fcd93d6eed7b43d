/*
 * heap_keyed_pairing.h - a C programmer's queue by key: a hash table of nodes
 * from a pool, and an intrusive pairing heap.
 *
 * The including file first defines a type `node`, which starts with a
 * `pairing_node link` and has a `heap_item item`, a type `table`, and:
 *
 *     void table_open(table *, size_t reserved);
 *     void table_close(table *);
 *     void table_add(table *, node *);
 *     node *table_find(table *, uint64_t id);   (NULL if it is absent)
 *     node *table_take(table *, uint64_t id);   (the same, and removes it)
 *     void table_remove(table *, node *);
 */
#ifndef BENCH_HEAP_KEYED_PAIRING_H
#define BENCH_HEAP_KEYED_PAIRING_H

typedef struct queue {
    pairing_heap heap;
    table nodes;
    node *pool;
    size_t used;
    pairing_node *spare;
} queue;

static const bool queue_by_key = true;

static int compare_nodes(const pairing_node *a, const pairing_node *b,
                         void *context)
{
    (void)context;
    return heap_compare(((const node *)a)->item.priority,
                        ((const node *)b)->item.priority);
}

static void queue_open(queue *q, const heap_setup *setup)
{
    *q = (queue){.heap.compare = compare_nodes,
                 .pool = bench_allocate(setup->items, sizeof(node))};
    table_open(&q->nodes, setup->reserve ? setup->items : 0);
}

static void queue_close(queue *q)
{
    table_close(&q->nodes);
    free(q->pool);
}

static void queue_push(queue *q, uint64_t id, uint64_t priority)
{
    node *added = (node *)q->spare;

    if (added != NULL)
        q->spare = added->link.right;
    else
        added = &q->pool[q->used++];
    added->item = (heap_item){id, priority};
    table_add(&q->nodes, added);
    pairing_heap_insert(&q->heap, &added->link);
}

static heap_item recycle(queue *q, node *departed)
{
    departed->link.right = q->spare;
    q->spare = &departed->link;
    return departed->item;
}

static heap_item queue_pop(queue *q)
{
    node *largest = (node *)pairing_heap_pop(&q->heap);

    table_remove(&q->nodes, largest);
    return recycle(q, largest);
}

static heap_item queue_evict(queue *q)
{
    return queue_pop(q);
}

static void requeue(queue *q, node *changed, uint64_t priority)
{
    pairing_heap_remove(&q->heap, &changed->link);
    changed->item.priority = priority;
    pairing_heap_insert(&q->heap, &changed->link);
}

static void queue_update(queue *q, uint64_t id, uint64_t priority)
{
    node *changed = table_find(&q->nodes, id);

    if (changed == NULL)
        bench_die("heap: an update of an absent item");
    requeue(q, changed, priority);
}

static void queue_grow(queue *q, uint64_t id, uint64_t bytes)
{
    node *growing = table_find(&q->nodes, id);

    if (growing != NULL)
        requeue(q, growing, growing->item.priority + bytes);
    else
        queue_push(q, id, bytes);
}

static uint64_t queue_end(queue *q, uint64_t id)
{
    node *ended = table_take(&q->nodes, id);

    if (ended == NULL)
        return 0;
    pairing_heap_remove(&q->heap, &ended->link);
    return recycle(q, ended).priority;
}

#endif

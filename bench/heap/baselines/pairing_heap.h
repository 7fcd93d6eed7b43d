/*
 * pairing_heap.h - a stand-in for PostgreSQL's pairingheap.
 *
 * As there, nodes are embedded in the caller's objects, a callback compares
 * them, and the operations are ordinary calls. The largest is first.
 */
#ifndef BENCH_PAIRING_HEAP_H
#define BENCH_PAIRING_HEAP_H

typedef struct pairing_node {
    struct pairing_node *child; /* the first of them */
    struct pairing_node *right;
    struct pairing_node *back; /* the sibling to the left, or else the parent */
} pairing_node;

typedef int (*pairing_comparator)(const pairing_node *a, const pairing_node *b,
                                  void *context);

/* To make an empty one, set the first two fields and zero `root`. */
typedef struct pairing_heap {
    pairing_comparator compare;
    void *context;
    pairing_node *root;
} pairing_heap;

void pairing_heap_insert(pairing_heap *heap, pairing_node *node);
void pairing_heap_remove(pairing_heap *heap, pairing_node *node);

/* The heap must not be empty. */
pairing_node *pairing_heap_pop(pairing_heap *heap);

#endif

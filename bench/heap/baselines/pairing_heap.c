#include "pairing_heap.h"

#include <stddef.h>

/* Put the smaller of two roots under the other, whose own links are kept. */
static pairing_node *meld(const pairing_heap *heap, pairing_node *winner,
                          pairing_node *loser)
{
    if (heap->compare(winner, loser, heap->context) < 0) {
        pairing_node *larger = loser;

        loser = winner;
        winner = larger;
    }
    loser->back = winner;
    loser->right = winner->child;
    if (loser->right != NULL)
        loser->right->back = loser;
    winner->child = loser;
    return winner;
}

/* Make one tree of some siblings: pair them off, then meld from the right. */
static pairing_node *meld_siblings(const pairing_heap *heap,
                                   pairing_node *sibling)
{
    pairing_node *stack = NULL;
    pairing_node *tree;

    while (sibling != NULL) {
        tree = sibling;
        sibling = tree->right;
        if (sibling != NULL) {
            pairing_node *partner = sibling;

            sibling = partner->right;
            tree = meld(heap, tree, partner);
        }
        tree->right = stack;
        stack = tree;
    }
    if (stack == NULL)
        return NULL;
    tree = stack;
    for (stack = stack->right; stack != NULL; stack = sibling) {
        sibling = stack->right;
        tree = meld(heap, tree, stack);
    }
    return tree;
}

void pairing_heap_insert(pairing_heap *heap, pairing_node *node)
{
    node->child = NULL;
    heap->root = heap->root != NULL ? meld(heap, heap->root, node) : node;
}

pairing_node *pairing_heap_pop(pairing_heap *heap)
{
    pairing_node *root = heap->root;

    heap->root = meld_siblings(heap, root->child);
    return root;
}

void pairing_heap_remove(pairing_heap *heap, pairing_node *node)
{
    pairing_node *back;
    pairing_node *right;
    pairing_node **link;

    if (node == heap->root) {
        pairing_heap_pop(heap);
        return;
    }
    back = node->back;
    right = node->right;
    link = back->child == node ? &back->child : &back->right;

    /* Its children, melded, take its place among its siblings. */
    if (node->child != NULL) {
        pairing_node *heir = meld_siblings(heap, node->child);

        heir->back = back;
        *link = heir;
        link = &heir->right;
        back = heir;
    }
    *link = right;
    if (right != NULL)
        right->back = back;
}

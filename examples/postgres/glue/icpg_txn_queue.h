/*
 * icpg_txn_queue.h - the largest transaction in a reorder buffer, on a heap.
 *
 * The queue holds exactly the transactions of nonzero size, and their total.
 * It lasts as long as its memory context.
 */
#ifndef ICPG_TXN_QUEUE_H
#define ICPG_TXN_QUEUE_H

#include "icpg_base.h"

/* Embed one, zeroed, in each transaction. It may not move while queued. */
typedef struct icpg_txn_node {
    Size size;             /* Read only. */
    ic_heap_handle handle; /* Current while size is not 0. */
} icpg_txn_node;

typedef struct icpg_txn_queue {
    ic_heap *heap;
    Size total; /* Read only: the sum of all sizes. */
} icpg_txn_queue;

/* Whether a transaction will do. It may not throw or use the queue. */
typedef bool (*icpg_txn_filter)(const icpg_txn_node *node);

extern ICPG_API icpg_txn_queue *icpg_txn_queue_create(MemoryContext context);

/*
 * Make room for `count` transactions, so that adding cannot run out of memory.
 * Amortised O(1) when called for each new transaction.
 */
extern ICPG_API void icpg_txn_queue_reserve(icpg_txn_queue *queue, Size count);

/* Account for `bytes` more. An ERROR changes nothing. */
extern ICPG_API void icpg_txn_queue_add(icpg_txn_queue *queue,
                                        icpg_txn_node *node, Size bytes);

/*
 * Account for `bytes` fewer; false, with no change, if it has not that many.
 * Neither this nor remove allocates or throws, so error cleanup may call them.
 */
extern ICPG_API bool icpg_txn_queue_subtract(icpg_txn_queue *queue,
                                             icpg_txn_node *node, Size bytes);

/* Bring a transaction's size to 0, if it is not there already. */
extern ICPG_API void icpg_txn_queue_remove(icpg_txn_queue *queue,
                                           icpg_txn_node *node);

/* The largest that `filter` accepts, or NULL. A NULL filter accepts all. */
extern ICPG_API icpg_txn_node *icpg_txn_queue_largest(icpg_txn_queue *queue,
                                                      icpg_txn_filter filter);

/*
 * One change of size in a heap of the caller's, who keeps each transaction's
 * size and handle. Only one that was at size 0 can need memory.
 */
extern ICPG_API ic_status icpg_txn_heap_resize(ic_heap *heap,
                                               ic_heap_handle *handle,
                                               Size before, Size after,
                                               void *data);

#endif

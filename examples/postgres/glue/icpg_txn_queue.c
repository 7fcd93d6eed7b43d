/* icpg_txn_queue.c - the largest transaction in a reorder buffer. */
#include "postgres.h"

#include "icpg_txn_queue.h"

icpg_txn_queue *icpg_txn_queue_create(MemoryContext context)
{
    icpg_txn_queue *queue = MemoryContextAllocZero(context, sizeof(*queue));
    ic_heap_options options = {.allocator = icpg_allocator(context)};

    icpg_check(ic_heap_create(&options, &queue->heap),
               "create the transaction queue");
    return queue;
}

void icpg_txn_queue_reserve(icpg_txn_queue *queue, Size count)
{
    icpg_check(ic_heap_reserve(queue->heap, count),
               "enlarge the transaction queue");
}

void icpg_txn_queue_add(icpg_txn_queue *queue, icpg_txn_node *node, Size bytes)
{
    ic_status status;

    if (bytes == 0)
        return;
    if (bytes > SIZE_MAX - queue->total)
        status = IC_OVERFLOW;
    else if (node->size == 0)
        status = ic_heap_insert(queue->heap, bytes, node, &node->handle);
    else
        status = ic_heap_add(queue->heap, node->handle, bytes);
    if (unlikely(status != IC_OK))
        icpg_check(status, "add to a transaction's size");
    node->size += bytes;
    queue->total += bytes;
}

bool icpg_txn_queue_subtract(icpg_txn_queue *queue, icpg_txn_node *node,
                             Size bytes)
{
    if (bytes > node->size)
        return false;
    if (bytes < node->size)
        ic_heap_subtract(queue->heap, node->handle, bytes);
    else if (bytes > 0)
        ic_heap_remove(queue->heap, node->handle, NULL);
    node->size -= bytes;
    queue->total -= bytes;
    return true;
}

void icpg_txn_queue_remove(icpg_txn_queue *queue, icpg_txn_node *node)
{
    icpg_txn_queue_subtract(queue, node, node->size);
}

static bool passes_filter(void *context, const ic_heap_entry *entry)
{
    const icpg_txn_filter *filter = context;

    return (*filter)(entry->data);
}

icpg_txn_node *icpg_txn_queue_largest(icpg_txn_queue *queue,
                                      icpg_txn_filter filter)
{
    ic_heap_entry best;
    ic_status status =
        filter ? ic_heap_peek_if(queue->heap, passes_filter, &filter, &best)
               : ic_heap_peek(queue->heap, &best);

    return status == IC_OK ? best.data : NULL;
}

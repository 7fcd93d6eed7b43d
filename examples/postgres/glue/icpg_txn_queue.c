/* icpg_txn_queue.c - the largest transaction in a reorder buffer. */
#include "postgres.h"

#include "icpg_txn_queue.h"

ic_status icpg_txn_heap_resize(ic_heap *heap, ic_heap_handle *handle,
                               Size before, Size after, void *data)
{
    if (after == 0) {
        ic_heap_remove(heap, *handle, NULL);
        return IC_OK;
    }
    if (before == 0)
        return ic_heap_insert(heap, after, data, handle);
    return after > before ? ic_heap_add(heap, *handle, after - before)
                          : ic_heap_subtract(heap, *handle, before - after);
}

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

static void resize(icpg_txn_queue *queue, icpg_txn_node *node, Size size)
{
    icpg_check(icpg_txn_heap_resize(queue->heap, &node->handle, node->size,
                                    size, node),
               "add to a transaction's size");
    queue->total += size - node->size;
    node->size = size;
}

void icpg_txn_queue_add(icpg_txn_queue *queue, icpg_txn_node *node, Size bytes)
{
    if (bytes > SIZE_MAX - queue->total)
        icpg_check(IC_OVERFLOW, "add to a transaction's size");
    resize(queue, node, node->size + bytes);
}

bool icpg_txn_queue_subtract(icpg_txn_queue *queue, icpg_txn_node *node,
                             Size bytes)
{
    if (bytes > node->size)
        return false;
    resize(queue, node, node->size - bytes);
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

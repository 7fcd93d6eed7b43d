/* transactions.c - the largest-transaction queue, over numbered dummies. */
#include "postgres.h"

#include "icpg_txn_queue.h"
#include "pg_invalcore.h"

#define TRANSACTION_COUNT 10000

typedef struct transaction {
    bool streamable;
    icpg_txn_node node;
} transaction;

static MemoryContext context;
static transaction *transactions;
static icpg_txn_queue *queue;

static icpg_txn_queue *session_queue(void)
{
    if (queue == NULL) {
        renew_context(&context, "transactions");
        transactions = MemoryContextAllocZero(
            context, TRANSACTION_COUNT * sizeof(*transactions));
        queue = icpg_txn_queue_create(context);
    }
    return queue;
}

static transaction *transaction_argument(FunctionCallInfo fcinfo)
{
    int32 number = PG_GETARG_INT32(0);

    if (number < 0 || number >= TRANSACTION_COUNT)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("transactions are numbered from 0 to %d",
                       TRANSACTION_COUNT - 1));
    session_queue();
    return &transactions[number];
}

static const transaction *transaction_of(const icpg_txn_node *node)
{
    return (const void *)((const char *)node - offsetof(transaction, node));
}

static bool is_streamable(const icpg_txn_node *node)
{
    return transaction_of(node)->streamable;
}

PG_FUNCTION_INFO_V1(invalcore_txn_reset);
Datum invalcore_txn_reset(PG_FUNCTION_ARGS)
{
    (void)fcinfo;
    /* No destructor runs: the queue goes with its context. */
    queue = NULL;
    session_queue();
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(invalcore_txn_reserve);
Datum invalcore_txn_reserve(PG_FUNCTION_ARGS)
{
    icpg_txn_queue_reserve(session_queue(), unsigned_argument(fcinfo, 0));
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(invalcore_txn_add);
Datum invalcore_txn_add(PG_FUNCTION_ARGS)
{
    transaction *txn = transaction_argument(fcinfo);

    icpg_txn_queue_add(queue, &txn->node, unsigned_argument(fcinfo, 1));
    txn->streamable = PG_GETARG_BOOL(2);
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(invalcore_txn_subtract);
Datum invalcore_txn_subtract(PG_FUNCTION_ARGS)
{
    transaction *txn = transaction_argument(fcinfo);

    PG_RETURN_BOOL(icpg_txn_queue_subtract(queue, &txn->node,
                                           unsigned_argument(fcinfo, 1)));
}

PG_FUNCTION_INFO_V1(invalcore_txn_remove);
Datum invalcore_txn_remove(PG_FUNCTION_ARGS)
{
    transaction *txn = transaction_argument(fcinfo);

    icpg_txn_queue_remove(queue, &txn->node);
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(invalcore_txn_largest);
Datum invalcore_txn_largest(PG_FUNCTION_ARGS)
{
    icpg_txn_filter filter = PG_GETARG_BOOL(0) ? is_streamable : NULL;
    const icpg_txn_node *node = icpg_txn_queue_largest(session_queue(), filter);
    Datum row[4];

    require_sound(ic_heap_check(queue->heap));
    if (node == NULL)
        PG_RETURN_NULL();
    row[0] = Int32GetDatum((int32)(transaction_of(node) - transactions));
    row[1] = Int64GetDatum((int64)node->size);
    row[2] = Int64GetDatum((int64)ic_heap_count(queue->heap));
    row[3] = Int64GetDatum((int64)queue->total);
    return single_row(fcinfo, row);
}

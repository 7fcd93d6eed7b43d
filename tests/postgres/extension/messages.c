/* messages.c - a batch of invalidation messages that the server executes. */
#include "postgres.h"

#include "access/xact.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "pg_invalcore.h"

/* The kinds of icpg_message_kind, then the two that a batch cannot hold. */
static const char *const kind_names[] = {
    "catcache", "catalog", "relcache", "relsync", "snapshot", "smgr", "relmap"};
enum {
    SMGR_KIND = ICPG_MESSAGE_KINDS,
    RELMAP_KIND
};

static MemoryContext context;
static ic_batch *batch;

/* The call whose rows the executor adds to. */
static FunctionCallInfo running_call;

static void renew_batch(Size cap)
{
    batch = NULL;
    renew_context(&context, "messages");
    batch = icpg_messages_create(context, cap);
}

static ic_batch *session_batch(void)
{
    if (batch == NULL)
        renew_batch(0);
    require_sound(ic_batch_check(batch));
    return batch;
}

static void add_message_row(FunctionCallInfo fcinfo, const char *kind,
                            ic_message message)
{
    Datum row[] = {CStringGetTextDatum(kind), Int32GetDatum(message.id),
                   ObjectIdGetDatum(message.database),
                   Int64GetDatum((int64)message.value)};

    add_row(fcinfo, row);
}

static void show_messages(FunctionCallInfo fcinfo,
                          const SharedInvalidationMessage *messages, int count)
{
    for (int i = 0; i < count; i++) {
        ic_message message;

        if (icpg_message_from_server(&messages[i], &message))
            add_message_row(fcinfo, kind_names[message.kind], message);
    }
}

static void show_and_execute(SharedInvalidationMessage *message)
{
    show_messages(running_call, message, 1);
    LocalExecuteInvalidationMessage(message);
}

static void show_and_reset(void)
{
    add_message_row(running_call, "reset", (ic_message){0});
    InvalidateSystemCaches();
}

static icpg_executor executor_for(FunctionCallInfo fcinfo)
{
    icpg_executor executor = {.execute = show_and_execute,
                              .reset = show_and_reset};

    InitMaterializedSRF(fcinfo, 0);
    running_call = fcinfo;
    return executor;
}

/* What the server would broadcast if this transaction committed now. */
static int transaction_messages(SharedInvalidationMessage **messages)
{
    bool init_file_affected;

    if (IsSubTransaction())
        ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
                errmsg("a subtransaction cannot list invalidation messages"));
    return xactGetCommittedInvalidationMessages(messages, &init_file_affected);
}

static SharedInvalidationMessage message_arguments(FunctionCallInfo fcinfo)
{
    int kind = name_index(text_to_cstring(PG_GETARG_TEXT_PP(0)), kind_names,
                          lengthof(kind_names), "kind of message");
    int32 cache = PG_GETARG_INT32(1);
    ic_message message = {.kind = (uint16)kind,
                          .id = (uint16)cache,
                          .database = PG_GETARG_OID(2),
                          .value = unsigned_argument(fcinfo, 3)};

    if (cache < 0 || cache >= (kind == ICPG_CATCACHE ? SysCacheSize : 1) ||
        message.value > PG_UINT32_MAX)
        icpg_check(IC_INVALID, "make an invalidation message");
    if (kind == SMGR_KIND)
        return (SharedInvalidationMessage){.id = SHAREDINVALSMGR_ID};
    if (kind == RELMAP_KIND)
        return (SharedInvalidationMessage){.id = SHAREDINVALRELMAP_ID};
    return icpg_message_to_server(&message);
}

PG_FUNCTION_INFO_V1(invalcore_transaction_messages);
Datum invalcore_transaction_messages(PG_FUNCTION_ARGS)
{
    SharedInvalidationMessage *messages;
    int count = transaction_messages(&messages);

    InitMaterializedSRF(fcinfo, 0);
    show_messages(fcinfo, messages, count);
    return (Datum)0;
}

PG_FUNCTION_INFO_V1(invalcore_batch_reset);
Datum invalcore_batch_reset(PG_FUNCTION_ARGS)
{
    renew_batch(unsigned_argument(fcinfo, 0));
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(invalcore_batch_add);
Datum invalcore_batch_add(PG_FUNCTION_ARGS)
{
    SharedInvalidationMessage message = message_arguments(fcinfo);

    PG_RETURN_BOOL(icpg_messages_add(session_batch(), &message));
}

PG_FUNCTION_INFO_V1(invalcore_batch_add_transaction);
Datum invalcore_batch_add_transaction(PG_FUNCTION_ARGS)
{
    SharedInvalidationMessage *messages;
    int count = transaction_messages(&messages);
    ic_batch *collector = session_batch();
    int32 collected = 0;

    (void)fcinfo;
    for (int i = 0; i < count; i++)
        collected += icpg_messages_add(collector, &messages[i]);
    PG_RETURN_INT32(collected);
}

PG_FUNCTION_INFO_V1(invalcore_batch_set_mark);
Datum invalcore_batch_set_mark(PG_FUNCTION_ARGS)
{
    ic_batch_mark mark;

    (void)fcinfo;
    icpg_check(ic_batch_set_mark(session_batch(), &mark), "set a mark");
    PG_RETURN_INT64((int64)mark);
}

PG_FUNCTION_INFO_V1(invalcore_batch_merge_mark);
Datum invalcore_batch_merge_mark(PG_FUNCTION_ARGS)
{
    icpg_check(ic_batch_merge_mark(session_batch(), PG_GETARG_INT64(0)),
               "merge a mark");
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(invalcore_batch_run);
Datum invalcore_batch_run(PG_FUNCTION_ARGS)
{
    icpg_messages_run(session_batch(), PG_GETARG_INT64(0),
                      executor_for(fcinfo));
    return (Datum)0;
}

PG_FUNCTION_INFO_V1(invalcore_batch_rollback);
Datum invalcore_batch_rollback(PG_FUNCTION_ARGS)
{
    icpg_messages_rollback(session_batch(), PG_GETARG_INT64(0),
                           executor_for(fcinfo));
    return (Datum)0;
}

PG_FUNCTION_INFO_V1(invalcore_batch_run_callbacks);
Datum invalcore_batch_run_callbacks(PG_FUNCTION_ARGS)
{
    icpg_callbacks_run_batch(session_callbacks(), session_batch(),
                             PG_GETARG_INT64(0));
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(invalcore_batch_broadcast);
Datum invalcore_batch_broadcast(PG_FUNCTION_ARGS)
{
    int count;
    SharedInvalidationMessage *messages =
        icpg_messages_export(session_batch(), &count);

    InitMaterializedSRF(fcinfo, 0);
    show_messages(fcinfo, messages, count);
    SendSharedInvalidMessages(messages, count);
    ic_batch_clear(batch);
    return (Datum)0;
}

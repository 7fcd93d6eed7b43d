/* icpg_messages.c - shared invalidation messages, collected in a batch. */
#include "postgres.h"

#include "icpg_messages.h"

/* Rebuilding a relcache entry reads the catcache, so that goes first. */
enum {
    CATCACHE_CLASS,
    RELCACHE_CLASS
};

static const ic_batch_kind merging_rules[ICPG_MESSAGE_KINDS] = {
    [ICPG_CATCACHE] = {.run_class = CATCACHE_CLASS},
    [ICPG_CATALOG] = {.run_class = CATCACHE_CLASS},
    [ICPG_RELCACHE] = {.run_class = RELCACHE_CLASS,
                       .wildcard = IC_BATCH_SHARED_WILDCARD,
                       .shared_database = InvalidOid,
                       .wildcard_value = InvalidOid},
    [ICPG_RELSYNC] = {.run_class = RELCACHE_CLASS,
                      .wildcard = IC_BATCH_DATABASE_WILDCARD,
                      .wildcard_value = InvalidOid},
    [ICPG_SNAPSHOT] = {.run_class = RELCACHE_CLASS},
};

static ic_message message_of(icpg_message_kind kind, Oid database, uint32 value)
{
    ic_message message = {.kind = kind, .database = database, .value = value};

    return message;
}

bool icpg_message_from_server(const SharedInvalidationMessage *message,
                              ic_message *result)
{
    if (message->id >= 0) {
        *result =
            message_of(ICPG_CATCACHE, message->cc.dbId, message->cc.hashValue);
        result->id = (uint8)message->id;
        return true;
    }
    switch (message->id) {
    case SHAREDINVALCATALOG_ID:
        *result =
            message_of(ICPG_CATALOG, message->cat.dbId, message->cat.catId);
        return true;
    case SHAREDINVALRELCACHE_ID:
        *result =
            message_of(ICPG_RELCACHE, message->rc.dbId, message->rc.relId);
        return true;
#ifdef SHAREDINVALRELSYNC_ID
    case SHAREDINVALRELSYNC_ID:
        *result = message_of(ICPG_RELSYNC, message->rs.dbId, message->rs.relid);
        return true;
#endif
    case SHAREDINVALSNAPSHOT_ID:
        *result =
            message_of(ICPG_SNAPSHOT, message->sn.dbId, message->sn.relId);
        return true;
    default:
        return false;
    }
}

SharedInvalidationMessage icpg_message_to_server(const ic_message *message)
{
    Oid database = message->database;
    uint32 value = (uint32)message->value;
    SharedInvalidationMessage result;

    /* The padding reaches shared memory and the WAL. */
    memset(&result, 0, sizeof(result));
    switch (message->kind) {
    case ICPG_CATCACHE:
        result.cc.id = (int8)message->id;
        result.cc.dbId = database;
        result.cc.hashValue = value;
        break;
    case ICPG_CATALOG:
        result.cat.id = SHAREDINVALCATALOG_ID;
        result.cat.dbId = database;
        result.cat.catId = value;
        break;
    case ICPG_RELCACHE:
        result.rc.id = SHAREDINVALRELCACHE_ID;
        result.rc.dbId = database;
        result.rc.relId = value;
        break;
#ifdef SHAREDINVALRELSYNC_ID
    case ICPG_RELSYNC:
        result.rs.id = SHAREDINVALRELSYNC_ID;
        result.rs.dbId = database;
        result.rs.relid = value;
        break;
#endif
    case ICPG_SNAPSHOT:
        result.sn.id = SHAREDINVALSNAPSHOT_ID;
        result.sn.dbId = database;
        result.sn.relId = value;
        break;
    default:
        icpg_check(IC_UNSUPPORTED, "convert an invalidation message");
    }
    return result;
}

ic_batch_options icpg_messages_options(ic_allocator allocator)
{
    ic_batch_options options = {.allocator = allocator,
                                .kinds = merging_rules,
                                .kind_count = lengthof(merging_rules)};

    return options;
}

ic_batch *icpg_messages_create(MemoryContext context, Size cap)
{
    ic_batch_options options = icpg_messages_options(icpg_allocator(context));
    ic_batch *batch;

    options.cap = cap;
    icpg_check(ic_batch_create(&options, &batch),
               "create a batch of invalidation messages");
    return batch;
}

bool icpg_messages_add(ic_batch *batch,
                       const SharedInvalidationMessage *message)
{
    ic_message converted;

    if (!icpg_message_from_server(message, &converted))
        return false;
    icpg_check(ic_batch_add(batch, converted), "add an invalidation message");
    return true;
}

static void execute_message(void *context, const ic_message *message)
{
    const icpg_executor *executor = context;

    if (message == NULL) {
        executor->reset();
    } else {
        SharedInvalidationMessage converted = icpg_message_to_server(message);

        executor->execute(&converted);
    }
}

void icpg_messages_run(ic_batch *batch, ic_batch_mark since,
                       icpg_executor executor)
{
    icpg_check(ic_batch_run(batch, since, execute_message, &executor),
               "run invalidation messages");
}

void icpg_messages_rollback(ic_batch *batch, ic_batch_mark mark,
                            icpg_executor executor)
{
    icpg_check(ic_batch_rollback(batch, mark, execute_message, &executor),
               "roll back invalidation messages");
}

static void append_message(void *context, const ic_message *message)
{
    SharedInvalidationMessage **next = context;

    *(*next)++ = icpg_message_to_server(message);
}

SharedInvalidationMessage *icpg_messages_export(const ic_batch *batch,
                                                int *count)
{
    SharedInvalidationMessage *messages;
    SharedInvalidationMessage *next;

    if (ic_batch_overflowed(batch))
        icpg_check(IC_TOO_LARGE, "export invalidation messages");
    messages = palloc(ic_batch_count(batch) * sizeof(*messages));
    next = messages;
    ic_batch_visit(batch, IC_BATCH_START, IC_BATCH_ALL, append_message, &next);
    *count = (int)(next - messages);
    return messages;
}

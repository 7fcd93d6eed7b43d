/* icpg_callbacks.c - syscache, relcache and relsync callbacks on a registry. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/syscache.h"

#include "icpg_callbacks.h"

/* A syscache's bucket is its id; these follow. */
enum {
    RELCACHE_BUCKET = SysCacheSize,
    RELSYNC_BUCKET,
    CATALOG_BUCKET,
    UNHEARD_BUCKET,
    BUCKET_COUNT
};

static const ic_registry_route routes[ICPG_MESSAGE_KINDS] = {
    [ICPG_CATCACHE] = {.bucket = 0, .id_count = SysCacheSize},
    [ICPG_CATALOG] = {.bucket = CATALOG_BUCKET},
    [ICPG_RELCACHE] = {.bucket = RELCACHE_BUCKET},
    [ICPG_RELSYNC] = {.bucket = RELSYNC_BUCKET},
    [ICPG_SNAPSHOT] = {.bucket = UNHEARD_BUCKET},
};

struct icpg_callbacks {
    ic_allocator allocator;
    ic_registry *registry;
};

struct icpg_callback {
    SyscacheCallbackFunction on_syscache; /* Exactly one of these is set. */
    RelcacheCallbackFunction on_relation;
    Datum arg;
    ic_registry_token token;
};

static void call_one(void *context, uint32_t bucket, const ic_message *message)
{
    const icpg_callback *callback = context;
    /* To the server's callbacks, 0 means everything. */
    uint32 value = message ? (uint32)message->value : 0;

    if (callback->on_syscache)
        callback->on_syscache(callback->arg, (int)bucket, value);
    else
        callback->on_relation(callback->arg, value);
}

/* Only the catcache knows which caches a catalog feeds, so assume all. */
static void flush_syscaches(void *context, uint32_t bucket,
                            const ic_message *message)
{
    (void)bucket;
    (void)message;
    icpg_callbacks_reset_syscaches(context);
}

/* NULL only if `allocator` gives that. */
static icpg_callbacks *create(ic_allocator allocator)
{
    icpg_callbacks *callbacks =
        allocator.allocate(allocator.context, sizeof(*callbacks));
    ic_registry_options options = {.allocator = allocator,
                                   .bucket_count = BUCKET_COUNT};

    if (callbacks == NULL)
        return NULL;
    *callbacks = (icpg_callbacks){.allocator = allocator};
    if (ic_registry_create(&options, &callbacks->registry) == IC_OK &&
        ic_registry_register(callbacks->registry, CATALOG_BUCKET,
                             flush_syscaches, callbacks, NULL) == IC_OK)
        return callbacks;
    ic_registry_destroy(callbacks->registry);
    icpg_free(callbacks);
    return NULL;
}

icpg_callbacks *icpg_callbacks_create(MemoryContext context)
{
    return create(icpg_allocator(context));
}

icpg_callbacks *icpg_callbacks_try_create(MemoryContext context)
{
    return create(icpg_try_allocator(context));
}

static uint32 syscache_bucket(int cache)
{
    if (cache < 0 || cache >= SysCacheSize)
        elog(ERROR, "there is no syscache %d", cache);
    return (uint32)cache;
}

static uint32 relation_bucket(icpg_message_kind kind)
{
    if (kind != ICPG_RELCACHE && kind != ICPG_RELSYNC)
        elog(ERROR, "messages of kind %d have no relation callbacks", kind);
    return routes[kind].bucket;
}

static icpg_callback *register_copy(icpg_callbacks *callbacks, uint32 bucket,
                                    icpg_callback original)
{
    ic_registry *registry = callbacks->registry;
    ic_allocator *allocator = &callbacks->allocator;
    /* Room first, so that running out of memory cannot strand the copy. */
    ic_status status =
        ic_registry_reserve(registry, ic_registry_count(registry) + 1);
    icpg_callback *copy;

    if (status == IC_NO_MEMORY)
        return NULL;
    icpg_check(status, "register a callback");
    copy = allocator->allocate(allocator->context, sizeof(*copy));
    if (copy == NULL)
        return NULL;
    *copy = original;
    icpg_check(
        ic_registry_register(registry, bucket, call_one, copy, &copy->token),
        "register a callback");
    return copy;
}

icpg_callback *
icpg_callbacks_register_syscache(icpg_callbacks *callbacks, int cache,
                                 SyscacheCallbackFunction function, Datum arg)
{
    icpg_callback callback = {.on_syscache = function, .arg = arg};

    return register_copy(callbacks, syscache_bucket(cache), callback);
}

icpg_callback *
icpg_callbacks_register_relation(icpg_callbacks *callbacks,
                                 icpg_message_kind kind,
                                 RelcacheCallbackFunction function, Datum arg)
{
    icpg_callback callback = {.on_relation = function, .arg = arg};

    return register_copy(callbacks, relation_bucket(kind), callback);
}

void icpg_callbacks_unregister(icpg_callbacks *callbacks,
                               icpg_callback *callback)
{
    icpg_check(ic_registry_unregister(callbacks->registry, callback->token),
               "unregister a callback");
    icpg_free(callback);
}

void icpg_callbacks_call_syscache(icpg_callbacks *callbacks, int cache,
                                  uint32 hash)
{
    ic_message message = {.value = hash};

    ic_registry_dispatch(callbacks->registry, syscache_bucket(cache), message);
}

void icpg_callbacks_call_relation(icpg_callbacks *callbacks,
                                  icpg_message_kind kind, Oid relid)
{
    ic_message message = {.value = relid};

    ic_registry_dispatch(callbacks->registry, relation_bucket(kind), message);
}

void icpg_callbacks_reset_syscaches(icpg_callbacks *callbacks)
{
    ic_registry_reset_range(callbacks->registry, 0, SysCacheSize);
}

void icpg_callbacks_reset(icpg_callbacks *callbacks)
{
    icpg_callbacks_reset_syscaches(callbacks);
    ic_registry_reset_range(callbacks->registry, RELCACHE_BUCKET, 1);
    ic_registry_reset_range(callbacks->registry, RELSYNC_BUCKET, 1);
}

const char *icpg_callbacks_check(const icpg_callbacks *callbacks)
{
    return ic_registry_check(callbacks->registry);
}

static bool concerns_this_database(void *context, const ic_message *message)
{
    (void)context;
    return message->database == MyDatabaseId ||
           (message->database == InvalidOid && message->kind != ICPG_RELSYNC);
}

static void dispatch_message(void *context, const ic_message *message)
{
    static const ic_registry_routing routing = {.routes = routes,
                                                .route_count = lengthof(routes),
                                                .accepts =
                                                    concerns_this_database};
    icpg_callbacks *callbacks = context;

    if (message == NULL)
        icpg_callbacks_reset(callbacks);
    else
        ic_registry_dispatch_batch(callbacks->registry, &routing, message, 1,
                                   NULL);
}

void icpg_callbacks_run_batch(icpg_callbacks *callbacks, ic_batch *batch,
                              ic_batch_mark since)
{
    /* As ic_batch_dispatch() does, but a reset keeps the server's order. */
    ic_registry_resume(callbacks->registry);
    icpg_check(ic_batch_run(batch, since, dispatch_message, callbacks),
               "run invalidation messages");
}

/* icpg_site_callbacks.c - invalidation callbacks beyond the server's limits. */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/syscache.h"

#include "icpg_site_callbacks.h"

icpg_site icpg_callbacks_site = ICPG_SITE("callbacks");

/* NULL until an array of the server's is full. */
static ic_registry *extras;

struct extra_callback {
    SyscacheCallbackFunction on_syscache; /* Exactly one of these is set. */
    RelcacheCallbackFunction on_relation;
    Datum arg;
};

static uint32 bucket_of(int list)
{
    return (uint32)(list - ICPG_RELSYNC_LIST);
}

static void call_extra(void *context, uint32_t bucket,
                       const ic_message *message)
{
    const struct extra_callback *extra = context;
    uint32 value = message != NULL ? (uint32)message->value : 0;

    if (extra->on_syscache != NULL)
        extra->on_syscache(extra->arg, (int)(bucket - bucket_of(0)), value);
    else
        extra->on_relation(extra->arg, value);
}

/* A failure ends the process, so it need not free anything. */
static bool add_extra(int list, struct extra_callback extra)
{
    ic_registry_options options = {.allocator =
                                       icpg_try_allocator(TopMemoryContext),
                                   .bucket_count = bucket_of(SysCacheSize)};
    struct extra_callback *copy;

    if (!icpg_site_is_on(&icpg_callbacks_site))
        return false;
    if (extras == NULL && ic_registry_create(&options, &extras) != IC_OK)
        return false;
    copy = icpg_try_alloc(TopMemoryContext, sizeof(*copy));
    if (copy == NULL)
        return false;
    *copy = extra;
    return ic_registry_register(extras, bucket_of(list), call_extra, copy,
                                NULL) == IC_OK;
}

bool icpg_extra_syscache_callback(int cache, SyscacheCallbackFunction function,
                                  Datum arg)
{
    return add_extra(
        cache, (struct extra_callback){.on_syscache = function, .arg = arg});
}

bool icpg_extra_relation_callback(int list, RelcacheCallbackFunction function,
                                  Datum arg)
{
    return add_extra(
        list, (struct extra_callback){.on_relation = function, .arg = arg});
}

void icpg_call_extra_callbacks(int list, uint32 value)
{
    const char *fault = NULL;

    if (extras == NULL)
        return;
    if (list == ICPG_ALL_SYSCACHES) {
        ic_registry_reset_range(extras, bucket_of(0), SysCacheSize);
        return;
    }
    /* The audit compares each bucket's list with the array of all callbacks. */
    if (icpg_site_begin(&icpg_callbacks_site, true) == ICPG_VERIFY)
        fault = ic_registry_check(extras);
    if (fault == NULL) {
        ic_registry_dispatch(extras, bucket_of(list),
                             (ic_message){.value = value});
    } else {
        ICPG_SITE_MISS(&icpg_callbacks_site, "a callback: %s", fault);
        ic_registry_reset_range(extras, bucket_of(list), 1);
    }
}

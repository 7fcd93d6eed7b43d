/* icpg_site_callbacks.c - invalidation callbacks beyond the server's limits. */
#include "postgres.h"

#include "utils/memutils.h"

#include "icpg_callbacks.h"
#include "icpg_site_callbacks.h"

icpg_site icpg_callbacks_site = ICPG_SITE("callbacks");

/* NULL until an array of the server's is full. */
static icpg_callbacks *extras;

static bool takes_extras(void)
{
    if (!icpg_site_is_on(&icpg_callbacks_site))
        return false;
    if (extras == NULL)
        extras = icpg_callbacks_try_create(TopMemoryContext);
    return extras != NULL;
}

static icpg_message_kind kind_of(int list)
{
    return list == ICPG_RELCACHE_LIST ? ICPG_RELCACHE : ICPG_RELSYNC;
}

bool icpg_extra_syscache_callback(int cache, SyscacheCallbackFunction function,
                                  Datum arg)
{
    return takes_extras() &&
           icpg_callbacks_register_syscache(extras, cache, function, arg);
}

bool icpg_extra_relation_callback(int list, RelcacheCallbackFunction function,
                                  Datum arg)
{
    return takes_extras() && icpg_callbacks_register_relation(
                                 extras, kind_of(list), function, arg);
}

void icpg_call_extra_callbacks(int list, uint32 value)
{
    const char *fault = NULL;

    if (extras == NULL)
        return;
    if (list == ICPG_ALL_SYSCACHES) {
        icpg_callbacks_reset_syscaches(extras);
        return;
    }
    /* The audit compares each bucket's list with the array of all callbacks. */
    if (icpg_site_begin(&icpg_callbacks_site, true) == ICPG_VERIFY)
        fault = icpg_callbacks_check(extras);
    if (fault != NULL) {
        ICPG_SITE_MISS(&icpg_callbacks_site, "a callback: %s", fault);
        icpg_callbacks_reset(extras);
    } else if (list >= 0) {
        icpg_callbacks_call_syscache(extras, list, value);
    } else {
        icpg_callbacks_call_relation(extras, kind_of(list), value);
    }
}

/*
 * icpg_site_callbacks.h - invalidation callbacks beyond the server's limits.
 *
 * The server keeps its callbacks in fixed arrays, and one too many is FATAL.
 * Here those that do not fit go to an icpg_callbacks. They are the newest, so
 * calling them after the array's keeps the server's order.
 *
 * Off means that the limits are back for new registrations. Callbacks that are
 * registered already fire whatever the mode, or their caches would go stale.
 */
#ifndef ICPG_SITE_CALLBACKS_H
#define ICPG_SITE_CALLBACKS_H

#include "utils/inval.h"

#include "icpg_site.h"

extern ICPG_API icpg_site icpg_callbacks_site;

/* A list of callbacks is a syscache's id, or one of these. */
#define ICPG_RELCACHE_LIST (-1)
#define ICPG_RELSYNC_LIST (-2)
#define ICPG_ALL_SYSCACHES (-3) /* only for a reset */

/*
 * False if the site is off or memory ran out, and the server's FATAL must
 * stand. After an ERROR, the caller would go on with a cache that hears
 * nothing.
 */
extern ICPG_API bool
icpg_extra_syscache_callback(int cache, SyscacheCallbackFunction function,
                             Datum arg);
extern ICPG_API bool
icpg_extra_relation_callback(int list, RelcacheCallbackFunction function,
                             Datum arg);

/* Give a hash or a relation to a list's extra callbacks. 0 is everything. */
extern ICPG_API void icpg_call_extra_callbacks(int list, uint32 value);

#endif

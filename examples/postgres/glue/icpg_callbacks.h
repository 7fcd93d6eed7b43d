/*
 * icpg_callbacks.h - syscache, relcache and relsync callbacks on a registry.
 *
 * Callbacks keep the server's signatures and order, but have no fixed limit
 * and can be unregistered. One may throw, register, unregister (itself too)
 * or invalidate; one that is registered meanwhile hears only later messages.
 * Calling them never allocates. The set lasts as long as its memory context.
 */
#ifndef ICPG_CALLBACKS_H
#define ICPG_CALLBACKS_H

#include "utils/inval.h"

#include "icpg_messages.h"

typedef struct icpg_callbacks icpg_callbacks;
typedef struct icpg_callback icpg_callback;

extern ICPG_API icpg_callbacks *icpg_callbacks_create(MemoryContext context);

/*
 * The same for code that may not throw. When memory runs out, this and each
 * registration with the set give NULL.
 */
extern ICPG_API icpg_callbacks *
icpg_callbacks_try_create(MemoryContext context);

extern ICPG_API icpg_callback *
icpg_callbacks_register_syscache(icpg_callbacks *callbacks, int cache,
                                 SyscacheCallbackFunction function, Datum arg);

/* `kind` is ICPG_RELCACHE or ICPG_RELSYNC. */
extern ICPG_API icpg_callback *
icpg_callbacks_register_relation(icpg_callbacks *callbacks,
                                 icpg_message_kind kind,
                                 RelcacheCallbackFunction function, Datum arg);

/* Frees `callback`. */
extern ICPG_API void icpg_callbacks_unregister(icpg_callbacks *callbacks,
                                               icpg_callback *callback);

/* Call the callbacks of one cache, after the cache itself is invalidated. */
extern ICPG_API void icpg_callbacks_call_syscache(icpg_callbacks *callbacks,
                                                  int cache, uint32 hash);
extern ICPG_API void icpg_callbacks_call_relation(icpg_callbacks *callbacks,
                                                  icpg_message_kind kind,
                                                  Oid relid);

/* Tell all syscache callbacks to flush everything, in order of registration. */
extern ICPG_API void icpg_callbacks_reset_syscaches(icpg_callbacks *callbacks);

/* The same for every callback: those, then the relcache's, then relsync's. */
extern ICPG_API void icpg_callbacks_reset(icpg_callbacks *callbacks);

/* NULL, or the first fault that an audit of the set finds. */
extern ICPG_API const char *
icpg_callbacks_check(const icpg_callbacks *callbacks);

/*
 * Run the pending messages of an icpg_messages batch that concern this
 * database through the callbacks alone, leaving the server's caches as they
 * are. If a callback throws, the next call goes on with the one behind it.
 */
extern ICPG_API void icpg_callbacks_run_batch(icpg_callbacks *callbacks,
                                              ic_batch *batch,
                                              ic_batch_mark since);

#endif

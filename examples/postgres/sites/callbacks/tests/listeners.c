/* listeners.c - a module that registers callbacks, and logs their calls. */
#include "postgres.h"

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

PG_MODULE_MAGIC;

#if PG_VERSION_NUM < 190000
typedef int SysCacheIdentifier;
#endif

/* A line for each call: the callback's number and what it was told. */
static StringInfo calls;
static int registered;

static void on_relation(Datum number, Oid relid)
{
    appendStringInfo(calls, "%d %u\n", DatumGetInt32(number), relid);
}

static void on_syscache(Datum number, SysCacheIdentifier cache, uint32 hash)
{
    if (cache != NAMESPACEOID)
        elog(PANIC, "a callback was told of syscache %d", (int)cache);
    on_relation(number, hash);
}

PG_FUNCTION_INFO_V1(add_listeners);

/* Takes "syscache", "relcache" or "relsync", and how many. */
Datum add_listeners(PG_FUNCTION_ARGS)
{
    const char *kind = PG_GETARG_CSTRING(0);

    if (calls == NULL) {
        MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

        calls = makeStringInfo();
        MemoryContextSwitchTo(caller);
    }
    for (int left = PG_GETARG_INT32(1); left > 0; left--) {
        Datum number = Int32GetDatum(registered++);

        if (strcmp(kind, "syscache") == 0)
            CacheRegisterSyscacheCallback(NAMESPACEOID, on_syscache, number);
#if PG_VERSION_NUM >= 180000
        else if (strcmp(kind, "relsync") == 0)
            CacheRegisterRelSyncCallback(on_relation, number);
#endif
        else
            CacheRegisterRelcacheCallback(on_relation, number);
    }
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(take_calls);

/* Resets all caches first, if its argument is true. */
Datum take_calls(PG_FUNCTION_ARGS)
{
    text *taken;

    if (PG_GETARG_BOOL(0)) {
        resetStringInfo(calls);
        InvalidateSystemCaches();
    }
    taken = cstring_to_text(calls->data);
    resetStringInfo(calls);
    PG_RETURN_TEXT_P(taken);
}

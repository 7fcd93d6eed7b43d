/*
 * callbacks.c - any number of listeners to real invalidations.
 *
 * One callback registered with the server relays each cache's invalidations to
 * the registry. Listeners note what they hear.
 */
#include "postgres.h"

#include "funcapi.h"
#include "nodes/pg_list.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "pg_invalcore.h"

/* The server's slots are few, so only these are relayed. */
typedef enum source {
    TYPES,
    FUNCTIONS,
    SCHEMAS,
    RELCACHE,
    RELSYNC
} source;

static const char *const source_names[] = {"types", "functions", "schemas",
                                           "relcache", "relsync"};
static const int syscache_ids[] = {
    [TYPES] = TYPEOID, [FUNCTIONS] = PROCOID, [SCHEMAS] = NAMESPACEOID};

/* What a listener does after noting its first message. */
typedef enum reaction {
    STAY,
    LEAVE,
    RECRUIT,
    THROW
} reaction;

static const char *const reaction_names[] = {"stay", "leave", "recruit",
                                             "throw"};

typedef struct listener {
    source source;
    reaction reaction;
    icpg_callback *callback; /* NULL once it has left. */
} listener;

typedef struct note {
    int32 listener;
    uint32 value;
} note;

static MemoryContext context;
static icpg_callbacks *callbacks;
static List *listeners;

/* A callback can run during an abort, where it had better not allocate. */
static note notes[1 << 16];
static uint64 note_count;

static int add_listener(source source, reaction reaction);

static void relay_syscache(Datum arg, int cache, uint32 hash)
{
    (void)arg;
    icpg_callbacks_call_syscache(callbacks, cache, hash);
}

static void relay_relation(Datum kind, Oid relid)
{
    icpg_callbacks_call_relation(callbacks, DatumGetInt32(kind), relid);
}

icpg_callbacks *session_callbacks(void)
{
    if (callbacks != NULL)
        return callbacks;
    renew_context(&context, "callbacks");
    callbacks = icpg_callbacks_create(context);
    for (size_t i = 0; i < lengthof(syscache_ids); i++)
        CacheRegisterSyscacheCallback(syscache_ids[i], relay_syscache, 0);
    CacheRegisterRelcacheCallback(relay_relation, Int32GetDatum(ICPG_RELCACHE));
#if PG_VERSION_NUM >= 180000
    CacheRegisterRelSyncCallback(relay_relation, Int32GetDatum(ICPG_RELSYNC));
#endif
    return callbacks;
}

static void dismiss(listener *leaver)
{
    icpg_callbacks_unregister(callbacks, leaver->callback);
    leaver->callback = NULL;
}

static void hear(Datum arg, uint32 value)
{
    int number = DatumGetInt32(arg);
    listener *self = list_nth(listeners, number);
    reaction reaction = self->reaction;

    if (note_count < lengthof(notes))
        notes[note_count] = (note){.listener = number, .value = value};
    note_count++;

    self->reaction = STAY;
    if (reaction == LEAVE)
        dismiss(self);
    else if (reaction == RECRUIT)
        add_listener(self->source, STAY);
    else if (reaction == THROW)
        ereport(ERROR, errcode(ERRCODE_RAISE_EXCEPTION),
                errmsg("listener %d threw", number));
}

static void hear_syscache(Datum arg, int cache, uint32 hash)
{
    const listener *self = list_nth(listeners, DatumGetInt32(arg));

    if (cache != syscache_ids[self->source])
        elog(ERROR, "a listener to %s heard of syscache %d",
             source_names[self->source], cache);
    hear(arg, hash);
}

static int add_listener(source source, reaction reaction)
{
    icpg_callbacks *all = session_callbacks();
    MemoryContext caller = MemoryContextSwitchTo(context);
    listener *added = palloc(sizeof(*added));
    int number = list_length(listeners);

    *added = (listener){.source = source, .reaction = reaction};
    listeners = lappend(listeners, added);
    MemoryContextSwitchTo(caller);

    if (source < RELCACHE)
        added->callback = icpg_callbacks_register_syscache(
            all, syscache_ids[source], hear_syscache, Int32GetDatum(number));
    else
        added->callback = icpg_callbacks_register_relation(
            all, source == RELCACHE ? ICPG_RELCACHE : ICPG_RELSYNC, hear,
            Int32GetDatum(number));
    return number;
}

PG_FUNCTION_INFO_V1(invalcore_listen);
Datum invalcore_listen(PG_FUNCTION_ARGS)
{
    source source = name_index(text_to_cstring(PG_GETARG_TEXT_PP(0)),
                               source_names, lengthof(source_names), "cache");
    reaction reaction =
        name_index(text_to_cstring(PG_GETARG_TEXT_PP(1)), reaction_names,
                   lengthof(reaction_names), "reaction");

    PG_RETURN_INT32(add_listener(source, reaction));
}

PG_FUNCTION_INFO_V1(invalcore_unlisten);
Datum invalcore_unlisten(PG_FUNCTION_ARGS)
{
    int32 number = PG_GETARG_INT32(0);
    listener *leaver = number >= 0 && number < list_length(listeners)
                           ? list_nth(listeners, number)
                           : NULL;

    if (leaver == NULL || leaver->callback == NULL)
        PG_RETURN_BOOL(false);
    dismiss(leaver);
    PG_RETURN_BOOL(true);
}

PG_FUNCTION_INFO_V1(invalcore_heard);
Datum invalcore_heard(PG_FUNCTION_ARGS)
{
    uint64 count;

    InitMaterializedSRF(fcinfo, 0);
    count = note_count;
    note_count = 0;
    if (count > lengthof(notes))
        icpg_check(IC_FULL, "note all that the listeners heard");
    for (uint64 i = 0; i < count; i++) {
        Datum row[] = {Int32GetDatum(notes[i].listener),
                       Int64GetDatum(notes[i].value)};

        add_row(fcinfo, row);
    }
    return (Datum)0;
}

PG_FUNCTION_INFO_V1(invalcore_syscache_key);
Datum invalcore_syscache_key(PG_FUNCTION_ARGS)
{
    source source =
        name_index(text_to_cstring(PG_GETARG_TEXT_PP(0)), source_names,
                   lengthof(syscache_ids), "syscache");
    int cache = syscache_ids[source];
    Datum row[] = {Int32GetDatum(cache), Int64GetDatum(GetSysCacheHashValue1(
                                             cache, PG_GETARG_DATUM(1)))};

    return single_row(fcinfo, row);
}

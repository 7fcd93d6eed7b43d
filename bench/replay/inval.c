/* inval.c - a relfilenumber cache on a revmap, and listeners in a registry. */
#include <inttypes.h>

#include "invalcore/registry.h"
#include "invalcore/revmap.h"
#include "player.h"

/* PostgreSQL's InvalidOid: "no such relation", or else "all relations". */
#define NO_RELATION 0

typedef struct file_key {
    uint32_t tablespace;
    uint32_t relfilenumber;
} file_key;

typedef struct inval_state {
    ic_revmap *cache;
    ic_registry *listeners;
    uint64_t hits;
    uint64_t misses;
    uint64_t removed;
    uint64_t callbacks;
} inval_state;

static void count_callback(void *context, uint32_t bucket,
                           const ic_message *message)
{
    inval_state *state = context;

    (void)bucket;
    (void)message;
    state->callbacks++;
}

static const char *start(void *opaque, const play_options *options)
{
    inval_state *state = opaque;
    ic_revmap_options by_file = {.key_size = sizeof(file_key)};
    ic_registry_options by_cache = {.bucket_count = TRACE_CACHE_IDS};
    ic_status status = ic_revmap_create(&by_file, &state->cache);

    (void)options;
    if (status == IC_OK)
        status = ic_registry_create(&by_cache, &state->listeners);
    for (size_t i = 0; status == IC_OK && i < TRACE_LISTENERS; i++)
        status = ic_registry_register(state->listeners, trace_listener_ids[i],
                                      count_callback, state, NULL);
    return cause_of(status);
}

static ic_status look_up(inval_state *state, file_key key, uint32_t relid)
{
    if (ic_revmap_find(state->cache, &key) != NULL) {
        state->hits++;
        return IC_OK;
    }
    state->misses++;
    if (relid == NO_RELATION)
        return ic_revmap_insert_negative(state->cache, &key, NULL);
    return ic_revmap_insert(state->cache, &key, relid, NULL);
}

static size_t invalidate(ic_revmap *cache, uint32_t relid)
{
    if (relid == NO_RELATION)
        return ic_revmap_evict_all(cache, NULL, NULL);
    return ic_revmap_evict(cache, relid, NULL, NULL);
}

static const char *apply(void *opaque, const trace_event *event)
{
    inval_state *state = opaque;
    file_key key = {event->tablespace, event->relfilenumber};
    ic_message message = {.id = (uint16_t)event->cache_id,
                          .value = event->hash_value};

    if (event->verb == TRACE_LOOKUP)
        return cause_of(look_up(state, key, event->relid));
    if (event->verb == TRACE_RELCACHE)
        state->removed += invalidate(state->cache, event->relid);
    else if (event->verb == TRACE_CATCACHE)
        ic_registry_dispatch(state->listeners, event->cache_id, message);
    return NULL;
}

static void print_result(const void *opaque, FILE *output)
{
    const inval_state *state = opaque;

    fprintf(output,
            "hits=%" PRIu64 " misses=%" PRIu64 " removed=%" PRIu64
            " live=%zu callbacks=%" PRIu64 "\n",
            state->hits, state->misses, state->removed,
            ic_revmap_count(state->cache), state->callbacks);
}

static void stop(void *opaque)
{
    inval_state *state = opaque;

    ic_registry_destroy(state->listeners);
    ic_revmap_destroy(state->cache);
}

const player inval_player = {sizeof(inval_state), start, apply, print_result,
                             stop};

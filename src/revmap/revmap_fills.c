/*
 * revmap_fills.c - storing an answer unless an invalidation has overtaken it.
 *
 * The history has both the values that were invalidated and the hashes of the
 * keys that changed. A hash that equals a value only refuses one fill too many.
 */
#include "revmap_queue.h"

static uint64_t ic_revmap_key_hash(const ic_revmap *map, const void *key)
{
    /* Under the bare seed, the key that equals it would hash to 0. */
    return ic_hash_bytes(map->options.seed ^ IC_HASH_MULTIPLIER,
                         ic_revmap_opaque(key), map->head.key_size);
}

/* The clock just after a value was last recorded. */
static uint64_t ic_revmap_value_changed(const ic_revmap *map)
{
    uint64_t now = map->head.history.clock;

    return now == map->key_changed ? map->value_changed : now;
}

void ic_internal_revmap_note_key(ic_revmap *map, const void *key)
{
    map->value_changed = ic_revmap_value_changed(map);
    ic_internal_history_record(&map->head.history,
                               ic_revmap_key_hash(map, key));
    map->key_changed = map->head.history.clock;
}

ic_revmap_ticket ic_revmap_begin_fill(const ic_revmap *map)
{
    return map->head.history.clock;
}

ic_status ic_revmap_confirm_fill(const ic_revmap *map, ic_revmap_ticket ticket)
{
    return ticket == map->head.history.clock ? IC_OK : IC_STALE;
}

ic_status ic_revmap_confirm_fill_value(const ic_revmap *map,
                                       ic_revmap_ticket ticket, uint64_t value)
{
    if (ticket < map->key_changed ||
        ic_internal_history_has(&map->head.history, ticket, &value, 1))
        return IC_STALE;
    return IC_OK;
}

static bool ic_revmap_is_overtaken(const ic_revmap *map,
                                   ic_revmap_ticket ticket, const void *key,
                                   const uint64_t *value)
{
    uint64_t words[2];
    size_t count = 0;

    if (ticket == map->head.history.clock)
        return false;
    if (value != NULL)
        words[count++] = *value;
    else if (ticket < ic_revmap_value_changed(map))
        return true;
    words[count++] = ic_revmap_key_hash(map, key);
    return ic_internal_history_has(&map->head.history, ticket, words, count);
}

/* A mark that has no hook yet does not count: it may wait for ever. */
static bool ic_revmap_awaits_hook(const ic_revmap_entry *entry)
{
    return !ic_revmap_has(entry, IC_REVMAP_EVICTING) &&
           (ic_revmap_has(entry, IC_REVMAP_DOOMED) ||
            ic_revmap_hook_of(entry) != 0);
}

ic_status ic_revmap_store(ic_revmap *map, ic_revmap_ticket ticket,
                          const void *key, const uint64_t *value,
                          const void *payload, ic_revmap_entry **result)
{
    ic_revmap_entry *entry = NULL;
    ic_status status;

    if (ic_revmap_is_overtaken(map, ticket, key, value))
        return IC_STALE;
    status = value != NULL ? ic_revmap_insert(map, key, *value, &entry)
                           : ic_revmap_insert_negative(map, key, &entry);
    if (status == IC_EXISTS && !ic_revmap_reads_valid(map, entry)) {
        if (ic_revmap_awaits_hook(entry))
            return IC_STALE;
        status = value != NULL ? ic_revmap_rebind(map, key, *value)
                               : ic_revmap_rebind_negative(map, key);
    }
    if (status == IC_OK && payload != NULL)
        memmove(ic_revmap_payload(map, entry), payload,
                map->options.payload_size);
    if (entry != NULL && result != NULL)
        *result = entry;
    return status;
}

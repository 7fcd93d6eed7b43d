/*
 * revmap_invalidate.c - evicting and marking stale by value; fill tickets.
 *
 * With a hook, an invalidation makes two passes. The first marks all matches
 * and calls nothing. The second runs the hooks, and trusts nothing across a
 * call but a cursor: what a hook has been told is a flag in the entry, so a
 * longjmp or a nested invalidation finds the map consistent.
 */
#include "invalcore/revmap.h"

#include "revmap_steps.h"

/* How many values of a batch have their cache misses under way at once. */
#define IC_REVMAP_LOOKAHEAD 32

/* What a pass of hooks needs to know. */
typedef struct ic_revmap_call {
    ic_revmap_hook hook;
    void *context;
    uint64_t serial; /* entries bound later are none of its business */
} ic_revmap_call;

/*
 * Of the first LOOKAHEAD values, copy those that may match to `likely`. Each
 * loop starts the loads that the next will need, so that the misses overlap.
 */
static size_t ic_revmap_sift(const ic_revmap *map, const uint64_t *values,
                             size_t count, uint64_t *likely)
{
    uint64_t hashes[IC_REVMAP_LOOKAHEAD];
    size_t kept = 0;
    size_t i;

    if (count > IC_REVMAP_LOOKAHEAD)
        count = IC_REVMAP_LOOKAHEAD;
    for (i = 0; i < count; i++) {
        uint64_t value = values[i];
        uint64_t hash = ic_revmap_hash_value(map, value);

        if (ic_revmap_internal_may_have(&map->head, hash)) {
            size_t home = ic_revmap_internal_home(&map->values, hash);

            IC_PREFETCH(&map->values.groups[home]);
            likely[kept] = value;
            hashes[kept++] = hash;
        }
    }
    for (i = 0; i < kept; i++) {
        ic_revmap_probe probe = ic_revmap_probe_start(&map->values, hashes[i]);

        if (ic_revmap_probe_next(&map->values, &probe))
            IC_PREFETCH(
                ic_revmap_at(map, *ic_revmap_probe_ref(&map->values, &probe)));
    }
    return kept;
}

/* Free a chain that nothing refers to any more. */
static IC_ALWAYS_INLINE size_t ic_revmap_discard_chain(ic_revmap *map,
                                                       uint32_t ref)
{
    size_t count = 0;

    for (; ref != IC_REVMAP_NONE; count++) {
        ic_revmap_entry *entry = ic_revmap_at(map, ref);
        uint32_t older = entry->internal_older;

        ic_revmap_discard(map, ref, entry);
        ref = older;
    }
    return count;
}

static IC_NOINLINE size_t ic_revmap_discard_any(ic_revmap *map, uint64_t value)
{
    ic_revmap_probe probe;
    uint32_t head = ic_revmap_search_value(map, value, &probe);

    if (head == IC_REVMAP_NONE)
        return 0;
    ic_revmap_drop_value(map, &probe);
    return ic_revmap_discard_chain(map, head);
}

/*
 * Most values have one entry, which is the first candidate in both indexes.
 * Without loops and spills, successive calls overlap their cache misses.
 */
size_t ic_internal_revmap_discard_value(ic_revmap *map, uint64_t value,
                                        uint64_t hash)
{
    ic_revmap_index *keys = &map->head.keys;
    ic_revmap_probe by_value = ic_revmap_probe_start(&map->values, hash);
    ic_revmap_probe by_key;
    ic_revmap_entry *entry;
    uint32_t ref;

    if (IC_UNLIKELY(by_value.candidates == 0 ||
                    map->head.key_size != IC_REVMAP_WORD_KEY))
        return ic_revmap_discard_any(map, value);
    by_value.slot = ic_lowest_bit(by_value.candidates);
    ref = *ic_revmap_probe_ref(&map->values, &by_value);
    entry = ic_revmap_at(map, ref);
    if (IC_UNLIKELY(entry->internal_value != value ||
                    entry->internal_older != IC_REVMAP_NONE))
        return ic_revmap_discard_any(map, value);

    by_key = ic_revmap_probe_start(
        keys,
        ic_revmap_hash_key(map, ic_revmap_key(entry), IC_REVMAP_WORD_KEY));
    if (IC_UNLIKELY(((by_key.candidates & (by_key.candidates - 1)) |
                     keys->groups[by_key.group].passed) != 0))
        return ic_revmap_discard_any(map, value);

    keys->groups[by_key.group].used ^= (uint16_t)by_key.candidates;
    ic_revmap_drop_value(map, &by_value);
    ic_revmap_free_slot(map, ref, entry);
    return 1;
}

static size_t ic_revmap_discard_matches(ic_revmap *map, const uint64_t *values,
                                        size_t count)
{
    size_t removed = ic_revmap_discard_chain(map, map->head.negatives);
    uint64_t likely[IC_REVMAP_LOOKAHEAD];
    size_t done, kept, i;

    map->head.negatives = IC_REVMAP_NONE;
    for (done = 0; done < count; done += IC_REVMAP_LOOKAHEAD) {
        kept = ic_revmap_sift(map, values + done, count - done, likely);
        for (i = 0; i < kept; i++)
            removed += ic_internal_revmap_discard_value(
                map, likely[i], ic_revmap_hash_value(map, likely[i]));
    }
    return removed;
}

/* Mark a chain's valid entries, which come first, stale and add `flags`. */
static size_t ic_revmap_mark_chain(ic_revmap *map, uint32_t ref, uint64_t flags)
{
    size_t count = 0;

    for (; ref != IC_REVMAP_NONE; count++) {
        ic_revmap_entry *entry = ic_revmap_at(map, ref);

        if (!ic_revmap_reads_valid(map, entry))
            break;
        entry->internal_stamp =
            (entry->internal_stamp & ~IC_REVMAP_FRESH) | flags;
        ref = entry->internal_older;
    }
    return count;
}

static size_t ic_revmap_mark_matches(ic_revmap *map, const uint64_t *values,
                                     size_t count, uint64_t flags)
{
    size_t marked = ic_revmap_mark_chain(map, map->head.negatives, flags);
    uint64_t likely[IC_REVMAP_LOOKAHEAD];
    ic_revmap_probe probe;
    size_t done, kept, i;

    for (done = 0; done < count; done += IC_REVMAP_LOOKAHEAD) {
        kept = ic_revmap_sift(map, values + done, count - done, likely);
        for (i = 0; i < kept; i++)
            marked += ic_revmap_mark_chain(
                map, ic_revmap_search_value(map, likely[i], &probe), flags);
    }
    return marked;
}

/* Run the eviction hook on each bound entry of a scan, and remove it. */
static size_t ic_revmap_evict_scan(ic_revmap *map, ic_revmap_cursor cursor,
                                   const ic_revmap_call *call)
{
    size_t removed = 0;
    uint32_t ref;

    while ((ref = ic_internal_revmap_next(map, &cursor)) != IC_REVMAP_NONE) {
        ic_revmap_entry *entry = ic_revmap_at(map, ref);
        uint64_t serial = ic_revmap_serial(entry);

        if (entry->internal_stamp == IC_REVMAP_UNBOUND || serial > call->serial)
            continue;
        if (call->hook != NULL &&
            (entry->internal_stamp & IC_REVMAP_EVICTING) == 0) {
            entry->internal_stamp |= IC_REVMAP_EVICTING;
            call->hook(call->context, entry);
            if (!ic_revmap_is_still(map, ref, serial))
                continue;
        }
        ic_internal_revmap_remove(map, ref);
        removed++;
    }
    return removed;
}

/* Run the hooks that are due at the start of a chain. */
static void ic_revmap_announce_scan(ic_revmap *map, ic_revmap_cursor cursor,
                                    const ic_revmap_call *call)
{
    ic_revmap_entry *entry;

    while ((entry = ic_revmap_next(map, &cursor)) != NULL &&
           (entry->internal_stamp & IC_REVMAP_HOOK_DUE) != 0) {
        entry->internal_stamp &= ~IC_REVMAP_HOOK_DUE;
        /* An eviction that threw has had the last word on its entry. */
        if ((entry->internal_stamp & IC_REVMAP_EVICTING) == 0)
            call->hook(call->context, entry);
    }
}

/* Chain number `i` of a batch: one for each value, and then the negatives. */
static ic_revmap_cursor ic_revmap_scan_matches(const ic_revmap *map,
                                               const uint64_t *values,
                                               size_t count, size_t i,
                                               const ic_revmap_call *call)
{
    if (i == count)
        return ic_internal_revmap_scan_chain(map, IC_REVMAP_NEGATIVE, 0,
                                             call->serial);
    return ic_internal_revmap_scan_chain(map, IC_REVMAP_VALUED, values[i],
                                         call->serial);
}

size_t ic_revmap_evict_batch(ic_revmap *map, const uint64_t *values,
                             size_t count, ic_revmap_hook hook, void *context)
{
    ic_revmap_call call = {hook, context, map->serial};
    size_t removed = 0;
    size_t i;

    if (count == 0)
        return 0;
    map->head.ticket++;
    if (hook == NULL)
        return ic_revmap_discard_matches(map, values, count);
    ic_revmap_mark_matches(map, values, count, 0);
    for (i = 0; i <= count; i++)
        removed += ic_revmap_evict_scan(
            map, ic_revmap_scan_matches(map, values, count, i, &call), &call);
    return removed;
}

size_t ic_revmap_evict_all(ic_revmap *map, ic_revmap_hook hook, void *context)
{
    ic_revmap_call call = {hook, context, map->serial};

    ic_revmap_mark_all_stale(map);
    return ic_revmap_evict_scan(map, ic_revmap_scan(map), &call);
}

size_t ic_revmap_mark_stale_batch(ic_revmap *map, const uint64_t *values,
                                  size_t count, ic_revmap_hook hook,
                                  void *context)
{
    ic_revmap_call call = {hook, context, map->serial};
    size_t marked, i;

    if (count == 0)
        return 0;
    map->head.ticket++;
    marked = ic_revmap_mark_matches(map, values, count,
                                    hook != NULL ? IC_REVMAP_HOOK_DUE : 0);
    if (hook == NULL || marked == 0)
        return marked;
    for (i = 0; i <= count; i++)
        ic_revmap_announce_scan(
            map, ic_revmap_scan_matches(map, values, count, i, &call), &call);
    return marked;
}

size_t ic_internal_revmap_invalidate(ic_revmap *map, uint64_t value,
                                     bool evicts, ic_revmap_hook hook,
                                     void *context)
{
    return evicts ? ic_revmap_evict_batch(map, &value, 1, hook, context)
                  : ic_revmap_mark_stale_batch(map, &value, 1, hook, context);
}

void ic_revmap_mark_all_stale(ic_revmap *map)
{
    map->head.ticket++;
    map->head.valid_from =
        IC_REVMAP_FRESH | (map->serial + IC_REVMAP_SERIAL_STEP);
}

ic_revmap_ticket ic_revmap_begin_fill(const ic_revmap *map)
{
    return map->head.ticket;
}

ic_status ic_revmap_confirm_fill(const ic_revmap *map, ic_revmap_ticket ticket)
{
    return ticket == map->head.ticket ? IC_OK : IC_STALE;
}

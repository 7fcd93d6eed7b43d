/*
 * revmap_invalidate.c - evicting and marking stale.
 *
 * With a hook, an invalidation makes two passes. The first marks all matches
 * and calls nothing. The second runs the hooks, and trusts nothing across a
 * call but a cursor: what a hook has been told is recorded in the entry, so a
 * longjmp or a nested invalidation finds the map consistent.
 *
 * For the same reason an eviction cannot tell whether an earlier one is below
 * it on the stack or was cut short, and must finish that one's work. So hooks
 * that cascade defer entries instead, which the eviction takes in a loop.
 *
 * A marking has such a loop too. Its entries must stay in their groups, where
 * an eviction can find them, so the bitmap `due` lists them.
 */
#include "invalcore/revmap.h"

#include "revmap_groups.h"
#include "revmap_look_ahead.h"

/* The marker of ic_revmap_mark_stale_later. Those of other calls are odd. */
#define IC_REVMAP_LATER 2

/* An invalidation under way. */
typedef struct ic_revmap_call {
    const uint64_t *values;
    size_t count;
    ic_revmap_hook hook;
    void *context;
    uint64_t serial; /* entries bound later are none of its business */
} ic_revmap_call;

/* The newest entry of a value that has passed its filter, or NONE. */
static uint32_t ic_revmap_match_value(ic_revmap *map, uint64_t value)
{
    uint32_t ref = *ic_revmap_value_link(map, value);

    if (ref == IC_REVMAP_NONE)
        ic_internal_revmap_renew_filter(map, value);
    return ref;
}

/* Remove the group whose newest entry is `ref`, which may be NONE. */
static size_t ic_revmap_discard_group(ic_revmap *map, uint32_t ref)
{
    size_t count = 0;

    for (; ref != IC_REVMAP_NONE; count++) {
        uint32_t older = ic_internal_revmap_older(map, ref);

        ic_internal_revmap_remove(map, ref);
        ref = older;
    }
    return count;
}

static IC_NOINLINE size_t ic_revmap_discard_any(ic_revmap *map, uint64_t value)
{
    return ic_revmap_discard_group(map, ic_revmap_match_value(map, value));
}

/*
 * Most values have one entry, which needs no work on a tree, and no call. The
 * filter says where the chain ends, so no branch has to wait for a link.
 */
size_t ic_internal_revmap_discard_value(ic_revmap *map, uint64_t value)
{
    ic_revmap_index *keys = &map->head.keys, *values = &map->head.values;
    size_t by_value = ic_internal_revmap_bucket(values, value), by_key;
    uint32_t *link = &map->value_buckets[by_value];
    unsigned left = values->filters[by_value] & IC_REVMAP_LENGTH;
    unsigned renewed = left;
    ic_revmap_entry *entry;
    uint32_t ref;

    if (IC_UNLIKELY(left == 0 || left == IC_REVMAP_LENGTH ||
                    map->head.key_size != sizeof(uint64_t)))
        return ic_revmap_discard_any(map, value);
    for (;; link = &entry->internal_newer) {
        ref = *link;
        entry = ic_revmap_at(map, ref);
        if (entry->internal_value == value)
            break;
        renewed |= ic_internal_revmap_tag(values, entry->internal_value);
        if (--left == 0) {
            values->filters[by_value] = (uint16_t)renewed;
            return 0;
        }
    }
    by_key = ic_revmap_key_bucket(map, entry);
    if (IC_UNLIKELY(!ic_revmap_is_alone(ref, entry) ||
                    ic_revmap_is_saturated(keys, by_key)))
        return ic_revmap_discard_any(map, value);
    *link = entry->internal_newer;
    ic_revmap_tag_out(map, values, by_value, false);
    ic_revmap_unlink_key(map, by_key, entry);
    ic_revmap_tag_out(map, keys, by_key, false);
    ic_revmap_free_slot(map, ref, entry);
    return 1;
}

/* Not inlined, so that its stretch is off the stack while hooks nest. */
static IC_NOINLINE size_t ic_revmap_discard_matches(ic_revmap *map,
                                                    const ic_revmap_call *call)
{
    size_t removed = ic_revmap_discard_group(map, map->head.negatives);
    ic_revmap_likely likely;
    size_t done, i;

    for (done = 0; done < call->count; done += IC_REVMAP_LOOKAHEAD) {
        ic_revmap_look_ahead(map, call->values + done, call->count - done, true,
                             &likely);
        for (i = 0; i < likely.count; i++)
            removed += ic_internal_revmap_discard_value(map, likely.values[i]);
    }
    return removed;
}

/*
 * Mark a group's valid entries stale, from its newest on. Every entry passed
 * gets `marker`, so that one call's entries lie together. A lone stale one is
 * passed only once, which its own marking has paid for.
 */
static size_t ic_revmap_mark_group(ic_revmap *map, uint32_t ref,
                                   uint32_t marker)
{
    size_t count = 0;

    for (; ref != IC_REVMAP_NONE; ref = ic_internal_revmap_older(map, ref)) {
        ic_revmap_entry *entry = ic_revmap_at(map, ref);

        if (!ic_revmap_may_precede_valid(map, entry))
            break;
        if (ic_revmap_reads_valid(map, entry)) {
            entry->internal_stamp |= IC_REVMAP_HOOK_DUE;
            if (marker == IC_REVMAP_LATER &&
                !ic_revmap_bitmap_has(&map->slabs.due, ref))
                ic_revmap_bitmap_flip(&map->slabs.due, ref);
            count++;
        }
        entry->internal_stamp &= ~(IC_REVMAP_FRESH | IC_REVMAP_LONE);
        entry->internal_marked_by = marker;
    }
    return count;
}

static IC_NOINLINE size_t ic_revmap_mark_matches(ic_revmap *map,
                                                 const ic_revmap_call *call,
                                                 uint32_t marker)
{
    size_t marked = ic_revmap_mark_group(map, map->head.negatives, marker);
    ic_revmap_likely likely;
    size_t done, i;

    for (done = 0; done < call->count; done += IC_REVMAP_LOOKAHEAD) {
        ic_revmap_look_ahead(map, call->values + done, call->count - done,
                             false, &likely);
        for (i = 0; i < likely.count; i++)
            marked += ic_revmap_mark_group(
                map, ic_revmap_match_value(map, likely.values[i]), marker);
    }
    return marked;
}

/* Group number `i` of a call: one for each value, and then the negatives. */
static ic_revmap_cursor ic_revmap_scan_matches(const ic_revmap *map,
                                               const ic_revmap_call *call,
                                               size_t i)
{
    if (i == call->count)
        return ic_internal_revmap_scan_group(map, IC_REVMAP_NEGATIVE, 0,
                                             call->serial);
    return ic_internal_revmap_scan_group(map, IC_REVMAP_VALUED, call->values[i],
                                         call->serial);
}

/* Run the eviction hook and remove the entry, unless the hook has moved it. */
static bool ic_revmap_evict_entry(ic_revmap *map, const ic_revmap_call *call,
                                  uint32_t ref)
{
    ic_revmap_entry *entry = ic_revmap_at(map, ref);
    uint64_t serial = ic_revmap_serial(entry);

    if (call->hook != NULL && !ic_revmap_has_flag(entry, IC_REVMAP_EVICTING)) {
        entry->internal_stamp |= IC_REVMAP_EVICTING;
        call->hook(call->context, entry);
        if (!ic_revmap_is_still(map, ref, serial))
            return false;
    }
    ic_internal_revmap_remove(map, ref);
    return true;
}

static size_t ic_revmap_evict_scan(ic_revmap *map, const ic_revmap_call *call,
                                   ic_revmap_cursor cursor)
{
    size_t removed = 0;
    uint32_t ref;

    while ((ref = ic_internal_revmap_next(map, &cursor)) != IC_REVMAP_NONE) {
        const ic_revmap_entry *entry = ic_revmap_at(map, ref);

        if (ic_revmap_kind(entry) != IC_REVMAP_UNBOUND &&
            ic_revmap_serial(entry) <= call->serial)
            removed += ic_revmap_evict_entry(map, call, ref);
    }
    return removed;
}

/* Every eviction ends with this. Hooks may defer more as it goes. */
static size_t ic_revmap_evict_deferred(ic_revmap *map,
                                       const ic_revmap_call *call)
{
    size_t removed = 0;

    while (map->head.deferred != IC_REVMAP_NONE)
        removed += ic_revmap_evict_entry(map, call, map->head.deferred);
    return removed;
}

static size_t ic_revmap_evict_matches(ic_revmap *map,
                                      const ic_revmap_call *call)
{
    size_t removed = 0;
    size_t i;

    if (call->hook == NULL) {
        removed = ic_revmap_discard_matches(map, call);
    } else {
        ic_revmap_mark_matches(map, call, 0);
        for (i = 0; i <= call->count; i++)
            removed += ic_revmap_evict_scan(
                map, call, ic_revmap_scan_matches(map, call, i));
    }
    return removed + ic_revmap_evict_deferred(map, call);
}

static void ic_revmap_announce(const ic_revmap_call *call,
                               ic_revmap_entry *entry)
{
    entry->internal_marked_by = 0;
    /* An eviction that threw has had the last word on its entry. */
    if (ic_revmap_has_flag(entry, IC_REVMAP_HOOK_DUE) &&
        !ic_revmap_has_flag(entry, IC_REVMAP_EVICTING))
        call->hook(call->context, entry);
}

/* Run the hook for the entries that have `marker`, at the start of a scan. */
static void ic_revmap_announce_scan(ic_revmap *map, const ic_revmap_call *call,
                                    ic_revmap_cursor cursor, uint32_t marker)
{
    ic_revmap_entry *entry;

    while ((entry = ic_revmap_next(map, &cursor)) != NULL &&
           entry->internal_marked_by == marker)
        ic_revmap_announce(call, entry);
}

/* Hooks may add more as it goes. A bit outlives its entry's binding. */
static void ic_revmap_announce_due(ic_revmap *map, const ic_revmap_call *call)
{
    uint32_t ref;

    while ((ref = ic_revmap_bitmap_next(&map->slabs.due, 0)) !=
           IC_REVMAP_NONE) {
        ic_revmap_bitmap_flip(&map->slabs.due, ref);
        if (ic_revmap_is_live(map, ref) &&
            ic_revmap_at(map, ref)->internal_marked_by == IC_REVMAP_LATER)
            ic_revmap_announce(call, ic_revmap_at(map, ref));
    }
}

static size_t ic_revmap_mark_and_announce(ic_revmap *map,
                                          const ic_revmap_call *call)
{
    /* Never 0, and unlike that of any call that this one is nested in. */
    uint32_t marker = (uint32_t)map->head.ticket << 1 | 1;
    size_t marked, i;

    /* A marker left in an entry would come round again, in time. */
    if (call->hook == NULL)
        return ic_revmap_mark_matches(map, call, 0);
    marked = ic_revmap_mark_matches(map, call, marker);
    if (marked == 0)
        return 0;
    for (i = 0; i <= call->count; i++)
        ic_revmap_announce_scan(map, call, ic_revmap_scan_matches(map, call, i),
                                marker);
    ic_revmap_announce_due(map, call);
    return marked;
}

size_t ic_internal_revmap_invalidate_matches(ic_revmap *map, uint64_t value,
                                             bool evicts, ic_revmap_hook hook,
                                             void *context)
{
    ic_revmap_call call = {&value, 1, hook, context, map->serial};

    return evicts ? ic_revmap_evict_matches(map, &call)
                  : ic_revmap_mark_and_announce(map, &call);
}

/* False if the batch is empty. */
static bool ic_revmap_note_batch(ic_revmap *map, const ic_revmap_call *call)
{
    size_t i;

    IC_ASSERT(call->values != NULL || call->count == 0);
    for (i = 0; i < call->count; i++)
        ic_internal_revmap_note(&map->head, call->values[i]);
    return call->count > 0;
}

size_t ic_revmap_evict_batch(ic_revmap *map, const uint64_t *values,
                             size_t count, ic_revmap_hook hook, void *context)
{
    ic_revmap_call call = {values, count, hook, context, map->serial};

    return ic_revmap_note_batch(map, &call)
               ? ic_revmap_evict_matches(map, &call)
               : 0;
}

size_t ic_revmap_mark_stale_batch(ic_revmap *map, const uint64_t *values,
                                  size_t count, ic_revmap_hook hook,
                                  void *context)
{
    ic_revmap_call call = {values, count, hook, context, map->serial};

    return ic_revmap_note_batch(map, &call)
               ? ic_revmap_mark_and_announce(map, &call)
               : 0;
}

size_t ic_revmap_evict_all(ic_revmap *map, ic_revmap_hook hook, void *context)
{
    ic_revmap_call call = {NULL, 0, hook, context, map->serial};
    size_t removed;

    ic_revmap_mark_all_stale(map);
    removed = ic_revmap_evict_scan(map, &call, ic_revmap_scan(map));
    return removed + ic_revmap_evict_deferred(map, &call);
}

size_t ic_revmap_evict_later(ic_revmap *map, uint64_t value)
{
    size_t count = 0;
    uint32_t ref;

    ic_internal_revmap_note(&map->head, value);
    ic_revmap_mark_group(map, map->head.negatives, 0);
    while ((ref = *ic_revmap_value_link(map, value)) != IC_REVMAP_NONE) {
        ic_revmap_entry *entry = ic_revmap_at(map, ref);
        uint64_t evicting = entry->internal_stamp & IC_REVMAP_EVICTING;

        ic_internal_revmap_leave_group(map, ref);
        ic_internal_revmap_bind(map, ref, IC_REVMAP_DEFERRED, value);
        entry->internal_stamp &= ~IC_REVMAP_FRESH;
        entry->internal_stamp |= evicting;
        count++;
    }
    return count;
}

size_t ic_revmap_mark_stale_later(ic_revmap *map, uint64_t value)
{
    ic_revmap_call call = {&value, 1, NULL, NULL, map->serial};

    ic_internal_revmap_note(&map->head, value);
    return ic_revmap_mark_matches(map, &call, IC_REVMAP_LATER);
}

bool ic_revmap_mark_key_stale(ic_revmap *map, const void *key)
{
    ic_revmap_entry *entry =
        ic_internal_revmap_search(map, key, map->head.valid_from);

    ic_revmap_void_tickets(map);
    if (entry == NULL)
        return false;
    entry->internal_stamp &= ~IC_REVMAP_FRESH;
    entry->internal_stamp |= IC_REVMAP_LONE;
    return true;
}

void ic_revmap_mark_all_stale(ic_revmap *map)
{
    ic_revmap_void_tickets(map);
    map->head.valid_from =
        IC_REVMAP_FRESH | (map->serial + IC_REVMAP_SERIAL_STEP);
}

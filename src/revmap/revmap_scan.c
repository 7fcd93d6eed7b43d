/*
 * revmap_scan.c - cursors that outlast any change to the map.
 *
 * A scan of everything goes by slot, and has the serial 0. A scan of a group
 * keeps the slot and serial of the entry due next. If that entry has left, the
 * scan walks on from an entry that it has passed, or else from the newest.
 */
#include "revmap_internal.h"

static void ic_revmap_point_at(const ic_revmap *map, ic_revmap_cursor *cursor,
                               uint32_t slot)
{
    cursor->internal_next = slot;
    if (slot != IC_NONE)
        cursor->internal_serial = ic_revmap_serial(ic_revmap_at(map, slot));
}

/* The serial of the entry in `slot` if it is bound to `value`, or else 0. */
static uint64_t ic_revmap_serial_in(const ic_revmap *map, uint32_t slot,
                                    uint64_t value)
{
    const ic_revmap_entry *entry;

    if (!ic_revmap_is_live(map, slot))
        return 0;
    entry = ic_revmap_at(map, slot);
    return ic_revmap_has(entry, IC_REVMAP_VALUED) &&
                   entry->internal_value == value
               ? ic_revmap_serial(entry)
               : 0;
}

/* The first entry of the cursor's value that is no newer than its serial. */
static uint32_t ic_revmap_resume(const ic_revmap *map,
                                 const ic_revmap_cursor *cursor)
{
    uint64_t value = cursor->internal_value, due = cursor->internal_serial;
    uint32_t slot = cursor->internal_passed;

    if (ic_revmap_serial_in(map, cursor->internal_next, value) == due)
        return cursor->internal_next;
    if (ic_revmap_serial_in(map, slot, value) < due)
        slot = ic_revmap_newest(map, value);
    while (slot != IC_NONE && ic_revmap_serial(ic_revmap_at(map, slot)) > due)
        slot = ic_revmap_at(map, slot)->internal_older;
    return slot;
}

static uint32_t ic_revmap_entry_from(const ic_revmap *map, uint32_t slot)
{
    while ((slot = ic_internal_revmap_live_from(map, slot)) != IC_NONE &&
           ic_revmap_is_gone(ic_revmap_at(map, slot)))
        slot++;
    return slot;
}

ic_revmap_cursor ic_revmap_scan(const ic_revmap *map)
{
    (void)map;
    return (ic_revmap_cursor){.internal_next = IC_REVMAP_SLAB_SLOTS};
}

ic_revmap_cursor ic_internal_revmap_scan_value(const ic_revmap *map,
                                               uint64_t value)
{
    ic_revmap_cursor cursor = {.internal_value = value};

    ic_revmap_point_at(map, &cursor, ic_revmap_newest(map, value));
    return cursor;
}

ic_revmap_entry *ic_internal_revmap_next(const ic_revmap *map,
                                         ic_revmap_cursor *cursor)
{
    bool whole = cursor->internal_serial == 0;
    ic_revmap_entry *entry;
    uint32_t slot;

    IC_ASSERT(cursor->internal_serial <= map->serial); /* else another map's */
    slot = whole ? ic_revmap_entry_from(map, cursor->internal_next)
                 : ic_revmap_resume(map, cursor);
    if (slot == IC_NONE) {
        cursor->internal_next = IC_NONE;
        return NULL;
    }
    entry = ic_revmap_at(map, slot);
    if (whole) {
        cursor->internal_next = slot + 1;
        return entry;
    }
    /* Not this entry: callers often remove the one that they are given. */
    cursor->internal_passed = entry->internal_newer;
    ic_revmap_point_at(map, cursor, entry->internal_older);
    return entry;
}

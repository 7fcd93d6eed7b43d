/*
 * revmap_scan.c - cursors that outlast any change to the map.
 *
 * A scan of everything goes by reference, and needs only its number. A scan
 * of a group keeps the reference and serial of the entry due next. If that
 * entry has left, the serial finds the place again.
 */
#include "invalcore/revmap.h"

#include "revmap_groups.h"

/* In place of the kind of a group. */
#define IC_REVMAP_EVERYTHING 0

static void ic_revmap_point_at(const ic_revmap *map, ic_revmap_cursor *cursor,
                               uint32_t ref)
{
    cursor->internal_next = ref;
    if (ref != IC_REVMAP_NONE)
        cursor->internal_serial = ic_revmap_serial(ic_revmap_at(map, ref));
}

ic_revmap_cursor ic_internal_revmap_scan_group(const ic_revmap *map,
                                               uint64_t kind, uint64_t value,
                                               uint64_t serial)
{
    ic_revmap_cursor cursor = {.internal_value = value,
                               .internal_kind = (uint32_t)kind};

    ic_revmap_point_at(map, &cursor,
                       ic_internal_revmap_seek(map, kind, value, serial));
    return cursor;
}

uint32_t ic_internal_revmap_next(const ic_revmap *map, ic_revmap_cursor *cursor)
{
    uint32_t ref = cursor->internal_next;

    if (cursor->internal_kind == IC_REVMAP_EVERYTHING) {
        ref = ic_revmap_live_from(map, ref);
        cursor->internal_next = ref != IC_REVMAP_NONE ? ref + 1 : ref;
        return ref;
    }
    if (ref != IC_REVMAP_NONE &&
        !ic_revmap_is_still(map, ref, cursor->internal_serial)) {
        *cursor = ic_internal_revmap_scan_group(map, cursor->internal_kind,
                                                cursor->internal_value,
                                                cursor->internal_serial);
        ref = cursor->internal_next;
    }
    if (ref != IC_REVMAP_NONE)
        ic_revmap_point_at(map, cursor, ic_internal_revmap_older(map, ref));
    return ref;
}

ic_revmap_cursor ic_revmap_scan(const ic_revmap *map)
{
    (void)map;
    return (ic_revmap_cursor){.internal_kind = IC_REVMAP_EVERYTHING};
}

ic_revmap_cursor ic_revmap_scan_value(const ic_revmap *map, uint64_t value)
{
    return ic_internal_revmap_scan_group(map, IC_REVMAP_VALUED, value,
                                         map->serial);
}

ic_revmap_entry *ic_revmap_next(const ic_revmap *map, ic_revmap_cursor *cursor)
{
    uint32_t ref;

    IC_ASSERT(cursor->internal_serial <= map->serial); /* else another map's */
    ref = ic_internal_revmap_next(map, cursor);
    return ref != IC_REVMAP_NONE ? ic_revmap_at(map, ref) : NULL;
}

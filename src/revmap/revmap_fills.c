/*
 * revmap_fills.c - tickets, which tell a fill what it has missed.
 *
 * A ticket is a position in the sequence of invalidated values, the end of
 * which lies in a ring buffer. A fill that has fallen out of it is refused.
 */
#include "invalcore/revmap.h"

#include "revmap_internal.h"

ic_revmap_ticket ic_revmap_begin_fill(const ic_revmap *map)
{
    return map->head.ticket;
}

ic_status ic_revmap_confirm_fill(const ic_revmap *map, ic_revmap_ticket ticket)
{
    return ticket == map->head.ticket ? IC_OK : IC_STALE;
}

ic_status ic_revmap_confirm_fill_value(const ic_revmap *map,
                                       ic_revmap_ticket ticket, uint64_t value)
{
    if (ticket < map->first_good_ticket || ticket > map->head.ticket ||
        map->head.ticket - ticket > IC_INTERNAL_REVMAP_RECENT)
        return IC_STALE;
    for (; ticket < map->head.ticket; ticket++) {
        if (map->head.recent[ticket % IC_INTERNAL_REVMAP_RECENT] == value)
            return IC_STALE;
    }
    return IC_OK;
}

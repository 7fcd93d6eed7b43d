/*
 * residency_scan.c - answering a dropset from the fingerprints.
 *
 * Cells that equal a key give candidates, which are then matched exactly. The
 * first descriptors are prefetched while the search goes on, and the rest just
 * ahead of the matching, so that neither waits for a burst of prefetches.
 */
#include "residency_summary.h"

static bool ic_residency_uses_summary(const ic_residency_query *query)
{
    return query->internal_view.internal_summary != NULL &&
           query->internal_set->count <= IC_RESIDENCY_SUMMARY_ENTRIES;
}

/* For a relation that fills whole groups: the compiler vectorises this. */
static size_t ic_residency_list_group(size_t first, uint32_t *ids)
{
    for (uint32_t i = 0; i < IC_RESIDENCY_GROUP; i++)
        ids[i] = (uint32_t)first + i;
    return IC_RESIDENCY_GROUP;
}

/* Advance the cursor past at most `room` candidates. Returns how many. */
static size_t ic_residency_gather(const ic_residency_query *query,
                                  const ic_buffer_pool *pool,
                                  ic_residency_window *window,
                                  ic_buffer_cursor *cursor, uint32_t *ids,
                                  size_t room)
{
    ic_residency_search search = ic_internal_residency_choose(query);
    const char *numbers = (const char *)pool->base + pool->number_offset;
    size_t stop = ic_residency_uses_summary(query) ? 0 : cursor->end;
    size_t count = 0;

    while (cursor->next < cursor->end) {
        size_t first;
        uint64_t mask;

        if (cursor->next >= stop)
            stop = ic_internal_residency_skip(query, window, cursor);
        first = cursor->next;
        mask = ic_internal_residency_next_mask(query, search, &first, stop,
                                               &cursor->next);
        if (mask == UINT64_MAX && count >= IC_DROPSET_CANDIDATES_AHEAD &&
            room - count > IC_RESIDENCY_GROUP) {
            count += ic_residency_list_group(first, ids + count);
            continue;
        }
        for (; mask != 0; mask &= mask - 1) {
            size_t id = first + ic_lowest_bit(mask);

            if (count < IC_DROPSET_CANDIDATES_AHEAD)
                IC_PREFETCH(numbers + id * pool->stride);
            ids[count++] = (uint32_t)id;
            if (count == room) {
                cursor->next = id + 1;
                return count;
            }
        }
    }
    return count;
}

ic_status ic_residency_scan(const ic_residency_query *query,
                            const ic_buffer_pool *pool,
                            ic_buffer_cursor *cursor, uint32_t *ids,
                            size_t capacity, size_t *found)
{
    const ic_dropset *set = query->internal_set;
    ic_status status = ic_internal_dropset_validate(pool, cursor, capacity);
    ic_residency_window window;
    size_t kept = 0;

    *found = 0;
    if (status != IC_OK)
        return status;
    if (pool->count != query->internal_view.internal_buffers)
        return IC_INVALID;
    if (set->digest != query->internal_set_digest)
        return IC_STALE;
    if (query->internal_key_count == 0)
        return ic_dropset_scan(set, pool, cursor, ids, capacity, found);

    window.first_strip = 0;
    window.strips = 0;
    window.unasked_end = 0;
    while (cursor->next < cursor->end && kept < capacity) {
        size_t count = ic_residency_gather(query, pool, &window, cursor,
                                           ids + kept, capacity - kept);

        cursor->visited += count;
        kept += ic_internal_dropset_keep_matches(set, pool, ids + kept, count);
    }
    *found = kept;
    return IC_OK;
}

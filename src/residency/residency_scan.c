/*
 * residency_scan.c - answering a dropset from the fingerprints.
 *
 * A query holds the fingerprints to seek. Cells that equal one of them give
 * candidates, whose descriptors are then matched exactly.
 */
#include "residency_internal.h"

#include <string.h>

/* With more, so many cells agree by chance that the plain scan is as fast. */
#define IC_RESIDENCY_MAX_ENTRIES 4096

/* The most that one search lists. */
#define IC_RESIDENCY_CANDIDATES 256

bool ic_residency_prepare(const ic_residency *view, const ic_dropset *set,
                          ic_residency_query *result)
{
    bool summarised = view->internal_summary != NULL &&
                      set->table.count <= IC_RESIDENCY_LISTED;

    IC_ASSERT(view->internal_cells != NULL);
    IC_ASSERT(ic_dropset_is_in_place(set));
    memset(result, 0, sizeof *result);
    result->internal_view = *view;
    result->internal_view.internal_seed = ic_residency_seed(view);
    result->internal_set = set;
    result->internal_set_digest = set->digest;
    if (set->databases != 0 || set->table.count > IC_RESIDENCY_MAX_ENTRIES)
        return false;
    for (uint32_t i = 0; i < set->table.count; i++) {
        uint32_t signature = ic_residency_signature(ic_residency_seed(view),
                                                    &set->entries[i].relation);

        ic_internal_residency_add_key(result, (uint16_t)(signature >> 16));
        if (summarised && set->entries[i].key == IC_DROPSET_RELATION)
            result->internal_signatures[result->internal_signature_count++] =
                signature;
    }
    return result->internal_key_count != 0;
}

/* Whether the set and the index are still those that it was prepared for. */
static bool ic_residency_is_current(const ic_residency_query *query)
{
    const ic_residency *view = &query->internal_view;
    const ic_residency_header *header = ic_residency_header_of(view);

    return query->internal_set->digest == query->internal_set_digest &&
           header->seed == view->internal_seed &&
           header->shared.capacity == view->internal_buffers &&
           header->shared.magic ==
               ic_residency_magic(view->internal_summary != NULL);
}

ic_status ic_residency_scan(const ic_residency_query *query,
                            const ic_buffer_pool *pool,
                            ic_buffer_cursor *cursor, uint32_t *ids,
                            size_t capacity, size_t *found)
{
    const ic_dropset *set = query->internal_set;
    ic_status status = ic_internal_dropset_validate(pool, cursor, capacity);

    *found = 0;
    if (status != IC_OK)
        return status;
    if (pool->count != query->internal_view.internal_buffers)
        return IC_INVALID;
    if (!ic_residency_is_current(query))
        return IC_STALE;
    if (query->internal_key_count == 0)
        return ic_dropset_scan(set, pool, cursor, ids, capacity, found);

    /* Rejected candidates widen the search, lest little room make it crawl. */
    for (size_t room = capacity;
         cursor->next < cursor->end && *found < capacity; room *= 2) {
        uint32_t candidates[IC_RESIDENCY_CANDIDATES];
        ic_residency_search search = {.query = query,
                                      .next = cursor->next,
                                      .end = cursor->end,
                                      .ids = candidates};
        size_t matches, kept;

        search.room = room = ic_lesser(room, IC_RESIDENCY_CANDIDATES);
        if (query->internal_signature_count != 0)
            ic_internal_residency_search_regions(&search);
        else
            ic_internal_residency_search(&search);
        matches = ic_internal_dropset_keep_matches(set, pool, candidates,
                                                   search.count);
        kept = ic_lesser(matches, capacity - *found);
        memcpy(ids + *found, candidates, kept * sizeof *ids);
        *found += kept;

        cursor->visited += search.count;
        cursor->next = kept < matches ? candidates[kept] : search.next;
    }
    return IC_OK;
}

/*
 * residency_scan.c - answering a dropset from the fingerprints.
 *
 * Cells that equal a key give candidates, whose descriptors are prefetched
 * while the search goes on, and then matched exactly.
 */
#include "residency_internal.h"

#include <string.h>

#include "atomics.h"
#include "residency_neon.h"
#include "residency_x86.h"

/*
 * Each key brings in one stranger in 65,535, and preparing it costs as much
 * as scanning a few descriptors. Past either limit the plain scan is as fast.
 */
#define IC_RESIDENCY_MAX_ENTRIES 4096
#define IC_RESIDENCY_MIN_BUFFERS_PER_ENTRY 128
#define IC_RESIDENCY_ALWAYS_ENTRIES 128

/* Few enough that their descriptors are still in the first cache. */
#define IC_RESIDENCY_MAX_CANDIDATES 128

/* Loads that straddle cache lines are slower, so searches start on one. */
#define IC_RESIDENCY_LINE 64

ic_residency_path ic_internal_residency_best_path(void)
{
#if IC_RESIDENCY_HAVE_X86
    return ic_residency_x86_path();
#elif IC_RESIDENCY_HAVE_NEON
    return IC_RESIDENCY_NEON;
#else
    return IC_RESIDENCY_PORTABLE;
#endif
}

static inline uint64_t ic_residency_is_key(const ic_residency_query *query,
                                           uint16_t fingerprint)
{
    return (query->internal_bitmap[fingerprint / 64] >> (fingerprint % 64)) & 1;
}

static inline uint64_t ic_residency_holds_key(const ic_residency_query *query,
                                              const uint16_t *cell)
{
    return ic_residency_is_key(query, ic_load_relaxed16(cell));
}

/* A bit for each of up to 64 cells that holds a key. */
static uint64_t ic_residency_test_cells(const ic_residency_query *query,
                                        const uint16_t *cells, size_t count)
{
    uint64_t mask = 0;

    while (count-- > 0)
        mask = 2 * mask + ic_residency_holds_key(query, &cells[count]);
    return mask;
}

static size_t ic_residency_search_portable(const ic_residency_query *query,
                                           const uint16_t *cells, size_t groups,
                                           uint64_t *mask)
{
    size_t group;

    for (group = 0; group < groups; group++, cells += IC_RESIDENCY_GROUP) {
        const uint16_t *four = cells + IC_RESIDENCY_GROUP;
        uint64_t hits = 0;

        while (four != cells) {
            four -= 4;
            hits = 2 * hits + ic_residency_holds_key(query, four + 3);
            hits = 2 * hits + ic_residency_holds_key(query, four + 2);
            hits = 2 * hits + ic_residency_holds_key(query, four + 1);
            hits = 2 * hits + ic_residency_holds_key(query, four);
        }
        if (hits != 0) {
            *mask = hits;
            break;
        }
    }
    return group;
}

/* The fastest search that the path has for this many keys. */
static ic_residency_search ic_residency_choose(ic_residency_path path,
                                               size_t keys)
{
#if IC_RESIDENCY_HAVE_X86
    if (path == IC_RESIDENCY_AVX2 && keys <= IC_RESIDENCY_AVX2_COMPARED_KEYS)
        return ic_residency_search_avx2_keys;
    if (path == IC_RESIDENCY_AVX2 && keys <= IC_RESIDENCY_AVX2_KEYS)
        return ic_residency_search_avx2_tables;
    if (path == IC_RESIDENCY_SSE2 && keys <= IC_RESIDENCY_SSE2_KEYS)
        return ic_residency_search_sse2;
#elif IC_RESIDENCY_HAVE_NEON
    if (path == IC_RESIDENCY_NEON && keys <= IC_RESIDENCY_NEON_COMPARED_KEYS)
        return ic_residency_search_neon_keys;
    if (path == IC_RESIDENCY_NEON && keys <= IC_RESIDENCY_NEON_KEYS)
        return ic_residency_search_neon_tables;
#else
    (void)path;
    (void)keys;
#endif
    return ic_residency_search_portable;
}

static void ic_residency_add_key(ic_residency_query *query, uint16_t key)
{
    size_t place = query->internal_key_count++;
    uint8_t(*table)[16];
    unsigned bit = place % IC_RESIDENCY_TABLE_KEYS;
    unsigned n;

    query->internal_bitmap[key / 64] |= UINT64_C(1) << (key % 64);
    if (place >= IC_RESIDENCY_LISTED_KEYS)
        return;
    query->internal_keys[place] = key;
    table = query->internal_nibbles[place / IC_RESIDENCY_TABLE_KEYS];
    if (bit == 0)
        memset(table, 0, sizeof query->internal_nibbles[0]);
    for (n = 0; n < 4; n++)
        table[n][(key >> (4 * n)) & 0xf] |= (uint8_t)(1U << bit);
}

static bool ic_residency_helps(const ic_residency *view, const ic_dropset *set)
{
    if (set->count == 0 || set->databases != 0)
        return false;
    return set->count <= IC_RESIDENCY_ALWAYS_ENTRIES ||
           (set->count <= IC_RESIDENCY_MAX_ENTRIES &&
            set->count <=
                view->internal_buffers / IC_RESIDENCY_MIN_BUFFERS_PER_ENTRY);
}

void ic_residency_prepare(const ic_residency *view, const ic_dropset *set,
                          ic_residency_query *result)
{
    uint32_t place;

    result->internal_view = *view;
    result->internal_set = set;
    result->internal_set_digest = set->digest;
    result->internal_key_count = 0;
    if (!ic_residency_helps(view, set))
        return;

    memset(result->internal_bitmap, 0, sizeof result->internal_bitmap);
    for (place = 0; place < set->count; place++) {
        uint16_t key = ic_residency_fingerprint(view->internal_seed,
                                                &set->entries[place].relation);

        if (!ic_residency_is_key(result, key))
            ic_residency_add_key(result, key);
    }
}

/*
 * The mask of the next cells from `*first` that hold a key, or of some that
 * hold none. Moves `*first` to where the mask begins, and sets `*next` to
 * where it ends.
 */
static uint64_t ic_residency_next_mask(const ic_residency_query *query,
                                       ic_residency_search search,
                                       size_t *first, size_t end, size_t *next)
{
    const uint16_t *cells = query->internal_view.internal_cells + *first;
    size_t groups = (end - *first) / IC_RESIDENCY_GROUP;
    size_t ragged = (0 - (uintptr_t)cells) % IC_RESIDENCY_LINE / sizeof *cells;
    uint64_t mask = 0;

    if (groups == 0)
        ragged = end - *first;
    if (ragged != 0) {
        *next = *first + ragged;
        return ic_residency_test_cells(query, cells, ragged);
    }
    *first += search(query, cells, groups, &mask) * IC_RESIDENCY_GROUP;
    *next = mask != 0 ? *first + IC_RESIDENCY_GROUP : *first;
    return mask;
}

/* Advance the cursor past at most `room` candidates. Returns how many. */
static size_t ic_residency_gather(const ic_residency_query *query,
                                  const ic_buffer_pool *pool,
                                  ic_buffer_cursor *cursor, uint32_t *ids,
                                  size_t room)
{
    ic_residency_search search = ic_residency_choose(
        query->internal_view.internal_path, query->internal_key_count);
    const char *numbers = (const char *)pool->base + pool->number_offset;
    size_t count = 0;

    while (cursor->next < cursor->end && count < IC_RESIDENCY_MAX_CANDIDATES) {
        size_t first = cursor->next;
        uint64_t mask = ic_residency_next_mask(query, search, &first,
                                               cursor->end, &cursor->next);

        for (; mask != 0; mask &= mask - 1) {
            size_t id = first + ic_lowest_bit(mask);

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

    while (cursor->next < cursor->end && kept < capacity) {
        size_t count = ic_residency_gather(query, pool, cursor, ids + kept,
                                           capacity - kept);

        cursor->visited += count;
        kept += ic_internal_dropset_keep_matches(set, pool, ids + kept, count);
    }
    *found = kept;
    return IC_OK;
}

/*
 * residency_search.c - finding the cells that hold a query's keys.
 *
 * The processor decides the path, and the number of keys the method:
 *
 *                                      AVX2   SSE2   NEON   portable
 *   compare with each key, up to          4     12      3          -
 *   test eight keys by nibbles, up to   128      -     64          -
 *   look each cell up in the bitmap    more   more   more        any
 */
#include "residency_internal.h"

#include "residency_neon.h"
#include "residency_x86.h"

/*
 * Loads that straddle cache lines are slower, so a search this long first tests
 * cells singly up to the next line.
 */
#define IC_RESIDENCY_MIN_ALIGNED_GROUPS 32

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

ic_residency_search
ic_internal_residency_choose(const ic_residency_query *query)
{
    ic_residency_path path = query->internal_view.internal_path;
    size_t keys = query->internal_key_count;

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

uint64_t ic_internal_residency_next_mask(const ic_residency_query *query,
                                         ic_residency_search search,
                                         size_t *first, size_t end,
                                         size_t *next)
{
    const uint16_t *cells = query->internal_view.internal_cells + *first;
    size_t groups = (end - *first) / IC_RESIDENCY_GROUP;
    size_t ragged = (0 - (uintptr_t)cells) % IC_RESIDENCY_LINE / sizeof *cells;
    uint64_t mask = 0;

    if (groups == 0)
        ragged = end - *first;
    else if (groups < IC_RESIDENCY_MIN_ALIGNED_GROUPS)
        ragged = 0;
    if (ragged != 0) {
        *next = *first + ragged;
        return ic_residency_test_cells(query, cells, ragged);
    }
    *first += search(query, cells, groups, &mask) * IC_RESIDENCY_GROUP;
    *next = mask != 0 ? *first + IC_RESIDENCY_GROUP : *first;
    return mask;
}

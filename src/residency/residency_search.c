/*
 * residency_search.c - finding the cells that hold a query's keys.
 *
 * The keys are the distinct fingerprints sought. The processor decides the
 * path, and the number of keys the method:
 *
 *                                      AVX2   NEON   SSE2   portable
 *   compare with each key, up to          4      4     12          -
 *   test eight keys by nibbles, up to   128     64      -          -
 *   look each cell up in the bitmap    more   more   more        any
 *
 * Bit k of internal_nibbles[t][n][v] is set if nibble n of key 8t + k is v. So
 * a cell equals one of those eight if all its nibbles have some bit in common.
 * That beats the bitmap for a few dozen keys.
 */
#include "residency_vectors.h"

/* The cells that a method tests at once. */
#define IC_RESIDENCY_GROUP ((size_t)4 * IC_RESIDENCY_LANES)

#define IC_RESIDENCY_COMPARED_KEYS 12
#define IC_RESIDENCY_NIBBLE_KEYS (2 * IC_RESIDENCY_GROUP)

/* A method: a bit for each cell that holds a key, the first lowest. */
typedef uint64_t (*ic_residency_test)(const ic_residency_query *query,
                                      size_t keys, const uint16_t *cells);

static inline uint64_t ic_residency_is_key(const ic_residency_query *query,
                                           uint16_t fingerprint)
{
    return (query->internal_bitmap[fingerprint / 64] >> (fingerprint % 64)) & 1;
}

void ic_internal_residency_add_key(ic_residency_query *query, uint16_t key)
{
    size_t index = query->internal_key_count;

    if (ic_residency_is_key(query, key))
        return;
    query->internal_key_count++;
    query->internal_bitmap[key / 64] |= UINT64_C(1) << (key % 64);
    if (index < IC_RESIDENCY_COMPARED_KEYS)
        query->internal_keys[index] = key;
    for (unsigned n = 0; n < 4 && index < IC_RESIDENCY_LISTED; n++)
        query->internal_nibbles[index / 8][n][key >> 4 * n & 0xf] |=
            (uint8_t)(1U << index % 8);
}

static inline uint64_t ic_residency_holds_key(const ic_residency_query *query,
                                              const uint16_t *cell)
{
    return ic_residency_is_key(query, ic_load_relaxed16(cell));
}

/* The search, inlined into each path together with its method. */
static IC_ALWAYS_INLINE void ic_residency_list(ic_residency_search *search,
                                               ic_residency_test test,
                                               size_t keys)
{
    const ic_residency_query *query = search->query;
    const uint16_t *cells = query->internal_view.internal_cells;
    uint32_t *ids = search->ids;
    size_t room = search->room;
    size_t end = search->end;
    size_t count = search->count;

    for (size_t first = search->next, length; first < end; first += length) {
        size_t to_line = (0 - (uintptr_t)&cells[first]) % 64 / sizeof *cells;
        uint64_t mask = 0;

        /* Loads that straddle cache lines would slow a long search. */
        length = to_line != 0 && end - first > 2048
                     ? to_line
                     : ic_lesser(end - first, IC_RESIDENCY_GROUP);
        if (length == IC_RESIDENCY_GROUP) {
            while ((mask = test(query, keys, &cells[first])) == 0 &&
                   first + 2 * IC_RESIDENCY_GROUP <= end)
                first += IC_RESIDENCY_GROUP;
        } else {
            for (size_t i = 0; i < length; i++)
                mask |= ic_residency_holds_key(query, &cells[first + i]) << i;
        }
        for (; mask != 0 && count < room; mask &= mask - 1)
            ids[count++] = (uint32_t)(first + ic_lowest_bit(mask));
        if (count == room)
            end = (size_t)ids[count - 1] + 1;
    }
    search->count = count;
    search->next = end;
}

static inline uint64_t ic_residency_by_bitmap(const ic_residency_query *query,
                                              size_t keys,
                                              const uint16_t *cells)
{
    uint64_t mask = 0;

    (void)keys;
    for (size_t i = IC_RESIDENCY_GROUP; i != 0; i -= 4) {
        mask = 2 * mask + ic_residency_holds_key(query, &cells[i - 1]);
        mask = 2 * mask + ic_residency_holds_key(query, &cells[i - 2]);
        mask = 2 * mask + ic_residency_holds_key(query, &cells[i - 3]);
        mask = 2 * mask + ic_residency_holds_key(query, &cells[i - 4]);
    }
    return mask;
}

#ifdef IC_RESIDENCY_VECTOR_PATH

/* The commonest counts get loops of their own, with the keys in registers. */
static IC_ALWAYS_INLINE void ic_residency_list_few(ic_residency_search *search,
                                                   ic_residency_test test,
                                                   size_t keys)
{
    if (keys == 1)
        ic_residency_list(search, test, 1);
    else if (keys == 2)
        ic_residency_list(search, test, 2);
    else
        ic_residency_list(search, test, keys);
}

static inline IC_UNLOCKED_READER IC_RESIDENCY_VECTORS ic_lanes
ic_residency_read_unlocked(const uint16_t *cells, size_t vector)
{
    typedef ic_lanes __attribute__((aligned(2), may_alias)) any_lanes;

    return ((const any_lanes *)cells)[vector];
}

static inline IC_RESIDENCY_VECTORS uint64_t ic_residency_by_comparing(
    const ic_residency_query *query, size_t keys, const uint16_t *cells)
{
    ic_lanes a = {0}, b = {0}, c = {0}, d = {0};

    for (size_t k = 0; k < keys; k++) {
        uint16_t key = query->internal_keys[k];

        a |= (ic_lanes)(ic_residency_read_unlocked(cells, 0) == key);
        b |= (ic_lanes)(ic_residency_read_unlocked(cells, 1) == key);
        c |= (ic_lanes)(ic_residency_read_unlocked(cells, 2) == key);
        d |= (ic_lanes)(ic_residency_read_unlocked(cells, 3) == key);
    }
    if (IC_LIKELY(!ic_lanes_any(a | b | c | d)))
        return 0;
    return ic_lanes_mask(ic_lanes_pack(a >> 8, b >> 8),
                         ic_lanes_pack(c >> 8, d >> 8));
}

/* The keys, of a table's eight, that have each of these bytes in one half. */
static inline IC_RESIDENCY_VECTORS ic_lanes
ic_residency_keys_with(const uint8_t (*rows)[16], ic_lanes bytes)
{
    return ic_lanes_look_up(rows[0], bytes & 0x0f0f) &
           ic_lanes_look_up(rows[1], bytes >> 4 & 0x0f0f);
}

static inline IC_RESIDENCY_VECTORS uint64_t ic_residency_by_nibbles(
    const ic_residency_query *query, size_t keys, const uint16_t *cells)
{
    ic_lanes a = ic_residency_read_unlocked(cells, 0);
    ic_lanes b = ic_residency_read_unlocked(cells, 1);
    ic_lanes c = ic_residency_read_unlocked(cells, 2);
    ic_lanes d = ic_residency_read_unlocked(cells, 3);
    ic_lanes front = {0}, back = {0};

    for (size_t t = 0; 8 * t < keys; t++) {
        const uint8_t(*rows)[16] = query->internal_nibbles[t];

        front |=
            ic_residency_keys_with(rows, ic_lanes_pack(a & 0xff, b & 0xff)) &
            ic_residency_keys_with(rows + 2, ic_lanes_pack(a >> 8, b >> 8));
        back |=
            ic_residency_keys_with(rows, ic_lanes_pack(c & 0xff, d & 0xff)) &
            ic_residency_keys_with(rows + 2, ic_lanes_pack(c >> 8, d >> 8));
    }
    return ic_lanes_any((ic_lanes)((front | back) != 0))
               ? ic_lanes_mask(front, back)
               : 0;
}

static IC_RESIDENCY_VECTORS void
ic_residency_search_vectors(ic_residency_search *search, size_t keys)
{
    if (keys <= 4)
        ic_residency_list_few(search, ic_residency_by_comparing, keys);
    else
        ic_residency_list(search, ic_residency_by_nibbles, keys);
}

#endif
#ifdef IC_RESIDENCY_USES_SSE2

static inline IC_UNLOCKED_READER IC_RESIDENCY_USES_SSE2 __m128i
ic_residency_sse2_read_unlocked(const uint16_t *cells)
{
    return _mm_loadu_si128((const __m128i *)(const void *)cells);
}

/* For half a group. */
static inline IC_RESIDENCY_USES_SSE2 uint64_t ic_residency_sse2_compare(
    const ic_residency_query *query, size_t keys, const uint16_t *cells)
{
    __m128i a = {0}, b = {0}, c = {0}, d = {0};

    for (size_t k = 0; k < keys; k++) {
        __m128i key = _mm_set1_epi16((short)query->internal_keys[k]);

        a |= _mm_cmpeq_epi16(ic_residency_sse2_read_unlocked(cells), key);
        b |= _mm_cmpeq_epi16(ic_residency_sse2_read_unlocked(cells + 8), key);
        c |= _mm_cmpeq_epi16(ic_residency_sse2_read_unlocked(cells + 16), key);
        d |= _mm_cmpeq_epi16(ic_residency_sse2_read_unlocked(cells + 24), key);
    }
    return (uint64_t)_mm_movemask_epi8(_mm_packs_epi16(a, b)) |
           (uint64_t)_mm_movemask_epi8(_mm_packs_epi16(c, d)) << 16;
}

static inline IC_RESIDENCY_USES_SSE2 uint64_t ic_residency_by_each_key(
    const ic_residency_query *query, size_t keys, const uint16_t *cells)
{
    return ic_residency_sse2_compare(query, keys, cells) |
           ic_residency_sse2_compare(query, keys, cells + 32) << 32;
}

static IC_RESIDENCY_USES_SSE2 void
ic_residency_search_sse2(ic_residency_search *search, size_t keys)
{
    ic_residency_list_few(search, ic_residency_by_each_key, keys);
}

#endif

void ic_internal_residency_search(ic_residency_search *search)
{
    ic_residency_path path = search->query->internal_view.internal_path;
    size_t keys = search->query->internal_key_count;

#ifdef IC_RESIDENCY_VECTOR_PATH
    if (path == IC_RESIDENCY_VECTOR_PATH && keys <= IC_RESIDENCY_NIBBLE_KEYS) {
        ic_residency_search_vectors(search, keys);
        return;
    }
#endif
#ifdef IC_RESIDENCY_USES_SSE2
    if (path == IC_RESIDENCY_SSE2 && keys <= IC_RESIDENCY_COMPARED_KEYS) {
        ic_residency_search_sse2(search, keys);
        return;
    }
#endif
    (void)path;
    ic_residency_list(search, ic_residency_by_bitmap, keys);
}

ic_residency_path ic_internal_residency_best_path(void)
{
    return ic_residency_processor_path();
}

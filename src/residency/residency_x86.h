/*
 * residency_x86.h - searches with SSE2 and AVX2, for residency_search.c alone.
 *
 * Each function names its own instruction set, so a build needs no -m flags.
 */
#ifndef INVALCORE_SRC_RESIDENCY_X86_H
#define INVALCORE_SRC_RESIDENCY_X86_H

#include "residency_internal.h"

#if IC_GNU_C && (defined(__x86_64__) || defined(__i386__))
#define IC_RESIDENCY_HAVE_X86 1

#include <cpuid.h>
#include <immintrin.h>

#define IC_RESIDENCY_USES_SSE2 __attribute__((target("sse2")))
#define IC_RESIDENCY_USES_AVX2 __attribute__((target("avx2")))

/* The most keys for which each search beats the next. */
#define IC_RESIDENCY_SSE2_KEYS 12
#define IC_RESIDENCY_AVX2_COMPARED_KEYS 4
#define IC_RESIDENCY_AVX2_KEYS IC_RESIDENCY_LISTED_KEYS

/* gcc cannot align the Windows stack for AVX2's registers. */
#if (defined(_WIN32) || defined(__CYGWIN__)) && !defined(__clang__)
#define IC_RESIDENCY_AVX2_IS_SAFE 0
#else
#define IC_RESIDENCY_AVX2_IS_SAFE 1
#endif

/* Whether the system saves the wide registers; needs bit_OSXSAVE. */
static bool ic_residency_system_saves_avx(void)
{
    const unsigned xmm_and_ymm = 6;
    unsigned low;
    unsigned high;

    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (low & xmm_and_ymm) == xmm_and_ymm;
}

static ic_residency_path ic_residency_x86_path(void)
{
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    bool sse2 = __get_cpuid(1, &a, &b, &c, &d) && (d & bit_SSE2) != 0;
    bool avx2 = IC_RESIDENCY_AVX2_IS_SAFE && (c & bit_OSXSAVE) != 0 &&
                ic_residency_system_saves_avx() &&
                __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2) != 0;
    ic_residency_path narrow = sse2 ? IC_RESIDENCY_SSE2 : IC_RESIDENCY_PORTABLE;

    return avx2 ? IC_RESIDENCY_AVX2 : narrow;
}

static inline IC_UNLOCKED_READER IC_RESIDENCY_USES_SSE2 __m128i
ic_residency_sse2_read_unlocked(const uint16_t *cells)
{
    return _mm_loadu_si128((const __m128i *)(const void *)cells);
}

/* A bit for each of 32 cells that equals a key. */
static IC_ALWAYS_INLINE IC_RESIDENCY_USES_SSE2 uint64_t
ic_residency_sse2_compare(const uint16_t *cells, const __m128i *keys,
                          size_t count)
{
    __m128i a = ic_residency_sse2_read_unlocked(cells);
    __m128i b = ic_residency_sse2_read_unlocked(cells + 8);
    __m128i c = ic_residency_sse2_read_unlocked(cells + 16);
    __m128i d = ic_residency_sse2_read_unlocked(cells + 24);
    __m128i in_a = _mm_cmpeq_epi16(a, keys[0]);
    __m128i in_b = _mm_cmpeq_epi16(b, keys[0]);
    __m128i in_c = _mm_cmpeq_epi16(c, keys[0]);
    __m128i in_d = _mm_cmpeq_epi16(d, keys[0]);
    size_t k;

    for (k = 1; k < count; k++) {
        in_a = _mm_or_si128(in_a, _mm_cmpeq_epi16(a, keys[k]));
        in_b = _mm_or_si128(in_b, _mm_cmpeq_epi16(b, keys[k]));
        in_c = _mm_or_si128(in_c, _mm_cmpeq_epi16(c, keys[k]));
        in_d = _mm_or_si128(in_d, _mm_cmpeq_epi16(d, keys[k]));
    }
    return (uint64_t)_mm_movemask_epi8(_mm_packs_epi16(in_a, in_b)) |
           (uint64_t)_mm_movemask_epi8(_mm_packs_epi16(in_c, in_d)) << 16;
}

static IC_RESIDENCY_USES_SSE2 size_t
ic_residency_search_sse2(const ic_residency_query *query, const uint16_t *cells,
                         size_t groups, uint64_t *mask)
{
    size_t count = query->internal_key_count;
    __m128i keys[IC_RESIDENCY_SSE2_KEYS];
    size_t group;
    size_t k = 0;

    do
        keys[k] = _mm_set1_epi16((short)query->internal_keys[k]);
    while (++k < count);
    for (group = 0; group < groups; group++, cells += IC_RESIDENCY_GROUP) {
        uint64_t hits = ic_residency_sse2_compare(cells, keys, count) |
                        ic_residency_sse2_compare(cells + 32, keys, count)
                            << 32;

        if (hits != 0) {
            *mask = hits;
            break;
        }
    }
    return group;
}

static inline IC_UNLOCKED_READER IC_RESIDENCY_USES_AVX2 __m256i
ic_residency_avx2_read_unlocked(const uint16_t *cells)
{
    return _mm256_loadu_si256((const __m256i *)(const void *)cells);
}

/* A bit for each byte of a pack, whose quarters come in the order 0 2 1 3. */
static IC_ALWAYS_INLINE IC_RESIDENCY_USES_AVX2 uint64_t
ic_residency_avx2_mask(__m256i packed)
{
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_permute4x64_epi64(packed, 0xd8));
}

/* All ones in each of 16 cells that equals one of four keys. */
static IC_ALWAYS_INLINE IC_RESIDENCY_USES_AVX2 __m256i
ic_residency_avx2_compare(const uint16_t *cells, const __m256i *keys)
{
    __m256i read = ic_residency_avx2_read_unlocked(cells);

    return _mm256_or_si256(_mm256_or_si256(_mm256_cmpeq_epi16(read, keys[0]),
                                           _mm256_cmpeq_epi16(read, keys[1])),
                           _mm256_or_si256(_mm256_cmpeq_epi16(read, keys[2]),
                                           _mm256_cmpeq_epi16(read, keys[3])));
}

/* `count` is a constant, so the compiler drops the keys that repeat. */
static IC_ALWAYS_INLINE IC_RESIDENCY_USES_AVX2 size_t
ic_residency_avx2_compare_groups(const uint16_t *listed, size_t count,
                                 const uint16_t *cells, size_t groups,
                                 uint64_t *mask)
{
    __m256i keys[IC_RESIDENCY_AVX2_COMPARED_KEYS];
    size_t group;

    keys[0] = _mm256_set1_epi16((short)listed[0]);
    keys[1] = _mm256_set1_epi16((short)listed[count / 4]);
    keys[2] = _mm256_set1_epi16((short)listed[2 * count / 4]);
    keys[3] = _mm256_set1_epi16((short)listed[3 * count / 4]);
    for (group = 0; group < groups; group++, cells += IC_RESIDENCY_GROUP) {
        __m256i a = ic_residency_avx2_compare(cells, keys);
        __m256i b = ic_residency_avx2_compare(cells + 16, keys);
        __m256i c = ic_residency_avx2_compare(cells + 32, keys);
        __m256i d = ic_residency_avx2_compare(cells + 48, keys);
        __m256i any =
            _mm256_or_si256(_mm256_or_si256(a, b), _mm256_or_si256(c, d));

        if (IC_UNLIKELY(_mm256_movemask_epi8(any) != 0)) {
            *mask = ic_residency_avx2_mask(_mm256_packs_epi16(a, b)) |
                    ic_residency_avx2_mask(_mm256_packs_epi16(c, d)) << 32;
            break;
        }
    }
    return group;
}

/* A loop for each count, so that the keys stay in registers. */
static IC_RESIDENCY_USES_AVX2 size_t ic_residency_search_avx2_keys(
    const ic_residency_query *query, const uint16_t *cells, size_t groups,
    uint64_t *mask)
{
    const uint16_t *keys = query->internal_keys;

    switch (query->internal_key_count) {
    case 1:
        return ic_residency_avx2_compare_groups(keys, 1, cells, groups, mask);
    case 2:
        return ic_residency_avx2_compare_groups(keys, 2, cells, groups, mask);
    case 3:
        return ic_residency_avx2_compare_groups(keys, 3, cells, groups, mask);
    default:
        return ic_residency_avx2_compare_groups(keys, 4, cells, groups, mask);
    }
}

/* Spread 32 cells over four vectors of nibbles, in the order of a pack. */
static IC_ALWAYS_INLINE IC_RESIDENCY_USES_AVX2 void
ic_residency_avx2_split(const uint16_t *cells, __m256i *nibbles)
{
    const __m256i byte = _mm256_set1_epi16(0xff);
    const __m256i nibble = _mm256_set1_epi8(0xf);
    __m256i a = ic_residency_avx2_read_unlocked(cells);
    __m256i b = ic_residency_avx2_read_unlocked(cells + 16);
    __m256i low = _mm256_packus_epi16(_mm256_and_si256(a, byte),
                                      _mm256_and_si256(b, byte));
    __m256i high =
        _mm256_packus_epi16(_mm256_srli_epi16(a, 8), _mm256_srli_epi16(b, 8));

    nibbles[0] = _mm256_and_si256(low, nibble);
    nibbles[1] = _mm256_and_si256(_mm256_srli_epi16(low, 4), nibble);
    nibbles[2] = _mm256_and_si256(high, nibble);
    nibbles[3] = _mm256_and_si256(_mm256_srli_epi16(high, 4), nibble);
}

static IC_ALWAYS_INLINE IC_RESIDENCY_USES_AVX2 __m256i
ic_residency_avx2_look_up(const uint8_t *row, __m256i nibbles)
{
    __m128i half = _mm_loadu_si128((const __m128i *)(const void *)row);

    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(half), nibbles);
}

/* Not zero in each byte whose cell equals one of the table's eight keys. */
static IC_ALWAYS_INLINE IC_RESIDENCY_USES_AVX2 __m256i
ic_residency_avx2_test(const uint8_t (*table)[16], const __m256i *nibbles)
{
    return _mm256_and_si256(
        _mm256_and_si256(ic_residency_avx2_look_up(table[0], nibbles[0]),
                         ic_residency_avx2_look_up(table[1], nibbles[1])),
        _mm256_and_si256(ic_residency_avx2_look_up(table[2], nibbles[2]),
                         ic_residency_avx2_look_up(table[3], nibbles[3])));
}

static IC_RESIDENCY_USES_AVX2 size_t ic_residency_search_avx2_tables(
    const ic_residency_query *query, const uint16_t *cells, size_t groups,
    uint64_t *mask)
{
    const __m256i zero = _mm256_setzero_si256();
    size_t tables = ic_residency_table_count(query);
    size_t group;

    for (group = 0; group < groups; group++, cells += IC_RESIDENCY_GROUP) {
        __m256i front[4];
        __m256i back[4];
        __m256i a = zero;
        __m256i b = zero;
        size_t t;

        ic_residency_avx2_split(cells, front);
        ic_residency_avx2_split(cells + 32, back);
        for (t = 0; t < tables; t++) {
            const uint8_t(*table)[16] = query->internal_nibbles[t];

            a = _mm256_or_si256(a, ic_residency_avx2_test(table, front));
            b = _mm256_or_si256(b, ic_residency_avx2_test(table, back));
        }
        if (!_mm256_testz_si256(_mm256_or_si256(a, b), _mm256_or_si256(a, b))) {
            *mask = ~(ic_residency_avx2_mask(_mm256_cmpeq_epi8(a, zero)) |
                      ic_residency_avx2_mask(_mm256_cmpeq_epi8(b, zero)) << 32);
            break;
        }
    }
    return group;
}

#else
#define IC_RESIDENCY_HAVE_X86 0
#endif

#endif

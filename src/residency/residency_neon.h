/* residency_neon.h - searches with NEON, for residency_search.c alone. */
#ifndef INVALCORE_SRC_RESIDENCY_NEON_H
#define INVALCORE_SRC_RESIDENCY_NEON_H

#include "residency_internal.h"

#if IC_GNU_C && defined(__aarch64__) && defined(__ARM_NEON) && \
    !defined(__ARM_BIG_ENDIAN)
#define IC_RESIDENCY_HAVE_NEON 1

#include <arm_neon.h>

/* The most keys for which each search takes fewer steps than the next. */
#define IC_RESIDENCY_NEON_COMPARED_KEYS 3
#define IC_RESIDENCY_NEON_KEYS 64

static inline IC_UNLOCKED_READER uint16x8_t
ic_residency_neon_read_unlocked(const uint16_t *cells)
{
    return vld1q_u16(cells);
}

/* A bit for each byte of the four that is not zero; false if there is none. */
static IC_ALWAYS_INLINE bool ic_residency_neon_mask(uint8x16_t a, uint8x16_t b,
                                                    uint8x16_t c, uint8x16_t d,
                                                    uint64_t *mask)
{
    const uint8x16_t weights =
        vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
    uint8x16_t any = vorrq_u8(vorrq_u8(a, b), vorrq_u8(c, d));
    uint8x16_t sums;

    if (IC_LIKELY(vmaxvq_u32(vreinterpretq_u32_u8(any)) == 0))
        return false;
    a = vandq_u8(vtstq_u8(a, a), weights);
    b = vandq_u8(vtstq_u8(b, b), weights);
    c = vandq_u8(vtstq_u8(c, c), weights);
    d = vandq_u8(vtstq_u8(d, d), weights);
    sums = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
    *mask = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
    return true;
}

static IC_ALWAYS_INLINE uint8x16_t
ic_residency_neon_equal(const uint16_t *cells, const uint16x8_t *keys)
{
    uint16x8_t read = ic_residency_neon_read_unlocked(cells);

    return vreinterpretq_u8_u16(
        vorrq_u16(vorrq_u16(vceqq_u16(read, keys[0]), vceqq_u16(read, keys[1])),
                  vceqq_u16(read, keys[2])));
}

/* Not zero in each of 16 bytes whose cell equals one of three keys. */
static IC_ALWAYS_INLINE uint8x16_t
ic_residency_neon_compare(const uint16_t *cells, const uint16x8_t *keys)
{
    return vuzp1q_u8(ic_residency_neon_equal(cells, keys),
                     ic_residency_neon_equal(cells + 8, keys));
}

static size_t ic_residency_search_neon_keys(const ic_residency_query *query,
                                            const uint16_t *cells,
                                            size_t groups, uint64_t *mask)
{
    size_t last = query->internal_key_count - 1;
    uint16x8_t keys[IC_RESIDENCY_NEON_COMPARED_KEYS];
    size_t group;

    /* With fewer than three, some repeat. */
    keys[0] = vdupq_n_u16(query->internal_keys[0]);
    keys[1] = vdupq_n_u16(query->internal_keys[last / 2]);
    keys[2] = vdupq_n_u16(query->internal_keys[last]);
    for (group = 0; group < groups; group++, cells += IC_RESIDENCY_GROUP) {
        if (ic_residency_neon_mask(ic_residency_neon_compare(cells, keys),
                                   ic_residency_neon_compare(cells + 16, keys),
                                   ic_residency_neon_compare(cells + 32, keys),
                                   ic_residency_neon_compare(cells + 48, keys),
                                   mask))
            break;
    }
    return group;
}

/* The keys, of a table's eight, that have each of these bytes in one half. */
static IC_ALWAYS_INLINE uint8x16_t
ic_residency_neon_look_up(const uint8_t (*rows)[16], uint8x16_t bytes)
{
    return vandq_u8(
        vqtbl1q_u8(vld1q_u8(rows[0]), vandq_u8(bytes, vdupq_n_u8(0xf))),
        vqtbl1q_u8(vld1q_u8(rows[1]), vshrq_n_u8(bytes, 4)));
}

/* Not zero in each of 16 bytes whose cell equals a key. */
static IC_ALWAYS_INLINE uint8x16_t
ic_residency_neon_test(const ic_residency_query *query, const uint16_t *cells)
{
    uint8x16x2_t halves = vuzpq_u8(
        vreinterpretq_u8_u16(ic_residency_neon_read_unlocked(cells)),
        vreinterpretq_u8_u16(ic_residency_neon_read_unlocked(cells + 8)));
    uint8x16_t hits = vdupq_n_u8(0);
    size_t t;

    for (t = 0; t < ic_residency_table_count(query); t++) {
        const uint8_t(*table)[16] = query->internal_nibbles[t];
        uint8x16_t low = ic_residency_neon_look_up(table, halves.val[0]);
        uint8x16_t high = ic_residency_neon_look_up(table + 2, halves.val[1]);

        hits = vorrq_u8(hits, vandq_u8(low, high));
    }
    return hits;
}

static size_t ic_residency_search_neon_tables(const ic_residency_query *query,
                                              const uint16_t *cells,
                                              size_t groups, uint64_t *mask)
{
    size_t group;

    for (group = 0; group < groups; group++, cells += IC_RESIDENCY_GROUP) {
        if (ic_residency_neon_mask(ic_residency_neon_test(query, cells),
                                   ic_residency_neon_test(query, cells + 16),
                                   ic_residency_neon_test(query, cells + 32),
                                   ic_residency_neon_test(query, cells + 48),
                                   mask))
            break;
    }
    return group;
}

#else
#define IC_RESIDENCY_HAVE_NEON 0
#endif

#endif

/*
 * residency_vectors.h - what differs between AVX2 and NEON, for
 * residency_search.c alone. The rest is written in GNU C's vector operators.
 *
 * Each function names its own instruction set, so a build needs no -m flags.
 */
#ifndef INVALCORE_SRC_RESIDENCY_VECTORS_H
#define INVALCORE_SRC_RESIDENCY_VECTORS_H

#include "residency_internal.h"

#if IC_GNU_C && (defined(__x86_64__) || defined(__i386__))
#include <cpuid.h>
#include <immintrin.h>

#define IC_RESIDENCY_LANES 16
#define IC_RESIDENCY_VECTOR_PATH IC_RESIDENCY_AVX2
#define IC_RESIDENCY_VECTORS __attribute__((target("avx2")))
#define IC_RESIDENCY_USES_SSE2 __attribute__((target("sse2")))

typedef uint16_t ic_lanes __attribute__((vector_size(32)));

/* One vector of bytes from two of lanes below 256, in the order 0 2 1 3. */
static inline IC_RESIDENCY_VECTORS ic_lanes ic_lanes_pack(ic_lanes a,
                                                          ic_lanes b)
{
    return (ic_lanes)_mm256_packus_epi16((__m256i)a, (__m256i)b);
}

static inline IC_RESIDENCY_VECTORS uint64_t ic_lanes_zeros(ic_lanes pack)
{
    __m256i zeros = _mm256_cmpeq_epi8((__m256i)pack, _mm256_setzero_si256());

    return (uint32_t)_mm256_movemask_epi8(
        _mm256_permute4x64_epi64(zeros, 0xd8));
}

/* A bit for each byte of two packs that is not zero, in the lanes' order. */
static inline IC_RESIDENCY_VECTORS uint64_t ic_lanes_mask(ic_lanes front,
                                                          ic_lanes back)
{
    return ~(ic_lanes_zeros(front) | ic_lanes_zeros(back) << 32);
}

/* Whether any lane of a comparison is true. */
static inline IC_RESIDENCY_VECTORS bool ic_lanes_any(ic_lanes lanes)
{
    return _mm256_movemask_epi8((__m256i)lanes) != 0;
}

/* Replace each byte, which is below 16, by that element of `row`. */
static inline IC_RESIDENCY_VECTORS ic_lanes ic_lanes_look_up(const uint8_t *row,
                                                             ic_lanes bytes)
{
    __m128i half = _mm_loadu_si128((const __m128i *)(const void *)row);

    return (ic_lanes)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(half),
                                         (__m256i)bytes);
}

static ic_residency_path ic_residency_processor_path(void)
{
    const unsigned xmm_and_ymm = 6;
    unsigned a = 0, b = 0, c = 0, d = 0, saved = 0;
    bool sse2 = __get_cpuid(1, &a, &b, &c, &d) && (d & bit_SSE2) != 0;
    ic_residency_path narrow = sse2 ? IC_RESIDENCY_SSE2 : IC_RESIDENCY_PORTABLE;

    /* gcc cannot align the Windows stack for AVX2's registers. */
#if defined(__clang__) || !(defined(_WIN32) || defined(__CYGWIN__))
    if ((c & bit_OSXSAVE) != 0)
        __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
#endif
    return (saved & xmm_and_ymm) == xmm_and_ymm &&
                   __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
                   (b & bit_AVX2) != 0
               ? IC_RESIDENCY_AVX2
               : narrow;
}

#elif IC_GNU_C && defined(__AARCH64EL__) && defined(__ARM_NEON)
#include <arm_neon.h>

#define IC_RESIDENCY_LANES 8
#define IC_RESIDENCY_VECTOR_PATH IC_RESIDENCY_NEON
#define IC_RESIDENCY_VECTORS

typedef uint16x8_t ic_lanes;

static inline ic_lanes ic_lanes_pack(ic_lanes a, ic_lanes b)
{
    return (ic_lanes)vuzp1q_u8((uint8x16_t)a, (uint8x16_t)b);
}

static inline uint64_t ic_lanes_mask(ic_lanes front, ic_lanes back)
{
    uint8x16_t weights = (uint8x16_t)vdupq_n_u64(UINT64_C(0x8040201008040201));
    uint8x16_t sums = vpaddq_u8((uint8x16_t)((uint8x16_t)front != 0) & weights,
                                (uint8x16_t)((uint8x16_t)back != 0) & weights);

    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32((uint32x4_t)vpaddq_u8(sums, sums), 0);
}

static inline bool ic_lanes_any(ic_lanes lanes)
{
    return vmaxvq_u32((uint32x4_t)lanes) != 0;
}

static inline ic_lanes ic_lanes_look_up(const uint8_t *row, ic_lanes bytes)
{
    return (ic_lanes)vqtbl1q_u8(vld1q_u8(row), (uint8x16_t)bytes);
}

#define ic_residency_processor_path() IC_RESIDENCY_NEON

#else
#define IC_RESIDENCY_LANES 16 /* only sizes a group */
#define ic_residency_processor_path() IC_RESIDENCY_PORTABLE
#endif

#endif

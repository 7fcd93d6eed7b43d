/* compiler.h - compiler hints and bit counts, each with a plain C99 form. */
#ifndef INVALCORE_SRC_COMPILER_H
#define INVALCORE_SRC_COMPILER_H

#include "invalcore/base.h"

#define IC_LIKELY IC_INTERNAL_LIKELY
#define IC_UNLIKELY IC_INTERNAL_UNLIKELY

#if defined(__GNUC__) && !defined(IC_NO_EXTENSIONS)
#define IC_GNU_C 1
#ifdef __OPTIMIZE__
#define IC_ALWAYS_INLINE inline __attribute__((always_inline))
#else /* one copy of each function, for debuggers and for coverage */
#define IC_ALWAYS_INLINE inline
#endif
#define IC_NOINLINE __attribute__((noinline))
#define IC_PREFETCH(address) __builtin_prefetch(address)
#else
#define IC_GNU_C 0
#define IC_ALWAYS_INLINE inline
#define IC_NOINLINE
#define IC_PREFETCH(address) ((void)(address))
#endif

/* Exempts a function that reads without locks from ThreadSanitizer. */
#if IC_GNU_C && defined(__SANITIZE_THREAD__)
#define IC_UNLOCKED_READER __attribute__((no_sanitize("thread")))
#elif IC_GNU_C && defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define IC_UNLOCKED_READER __attribute__((no_sanitize("thread")))
#endif
#endif
#ifndef IC_UNLOCKED_READER
#define IC_UNLOCKED_READER
#endif

/* The processor's cycle counter, or 0 where none is at hand. */
static inline uint64_t ic_ticks(void)
{
    uint64_t ticks = 0;

#if IC_GNU_C && (defined(__x86_64__) || defined(__i386__))
    ticks = __builtin_ia32_rdtsc();
#elif IC_GNU_C && defined(__aarch64__)
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    return ticks;
}

/* The index of the lowest set bit; `bits` must not be 0. */
static inline unsigned ic_lowest_bit(uint64_t bits)
{
#if IC_GNU_C
    return (unsigned)__builtin_ctzll(bits);
#else
    unsigned index = 0;

    for (; (bits & 1) == 0; bits >>= 1)
        index++;
    return index;
#endif
}

/* The index of the highest set bit; `bits` must not be 0. */
static inline unsigned ic_highest_bit(uint64_t bits)
{
#if IC_GNU_C
    return 63 - (unsigned)__builtin_clzll(bits);
#else
    unsigned index = 0;

    while ((bits >>= 1) != 0)
        index++;
    return index;
#endif
}

static inline size_t ic_lesser(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The least power of two that is at least `n`, for n up to 2^63. */
static inline uint64_t ic_round_up_pow2(uint64_t n)
{
    return n <= 1 ? 1 : UINT64_C(2) << ic_highest_bit(n - 1);
}

#endif

/*
 * atomics.h - every atomic operation of the shared-memory parts.
 *
 * A host replaces this file by defining IC_ATOMICS_HEADER as the name of a
 * header that gives the same names the same meaning:
 *
 *   IC_HAVE_ATOMICS     1; at 0, init and attach return IC_UNSUPPORTED
 *   ic_load_relaxed16   an untorn read of a plain uint16_t, in no set order
 *   ic_store_relaxed16  the same for a write
 *   ic_fence_release    as C11's fence with memory_order_release
 *   ic_fence_full       as C11's fence with memory_order_seq_cst
 *   ic_atomic64         a cell: no pointers inside, aligned to at most 8
 *   ic_init64           give a cell its first value, before it is shared
 *   ic_load64           read a cell
 *   ic_store64          write a cell
 *   ic_compare_swap64   write a cell if it holds `expected`, and say whether
 *                       it did; it must not fail for any other reason
 *
 * The last three are sequentially consistent. All must work between
 * processes. If they are emulated with a lock, a process that dies holding
 * that lock blocks the others.
 */
#ifndef INVALCORE_SRC_ATOMICS_H
#define INVALCORE_SRC_ATOMICS_H

#include <stdbool.h>
#include <stdint.h>

#include "compiler.h"

#ifdef IC_ATOMICS_HEADER
#include IC_ATOMICS_HEADER
#elif IC_GNU_C && defined(__GCC_HAVE_SYNC_COMPARE_AND_SWAP_8)

#define IC_HAVE_ATOMICS 1

/* 32-bit x86 aligns a uint64_t to 4, which would call for libatomic. */
typedef struct ic_atomic64 {
    uint64_t value __attribute__((aligned(8)));
} ic_atomic64;

static inline uint16_t ic_load_relaxed16(const uint16_t *cell)
{
    return __atomic_load_n(cell, __ATOMIC_RELAXED);
}

static inline void ic_store_relaxed16(uint16_t *cell, uint16_t value)
{
    __atomic_store_n(cell, value, __ATOMIC_RELAXED);
}

/* Under ThreadSanitizer, gcc warns of every fence but this older one. */
static inline void ic_fence_full(void)
{
    __sync_synchronize();
}

static inline void ic_fence_release(void)
{
#ifdef __SANITIZE_THREAD__
    ic_fence_full();
#else
    __atomic_thread_fence(__ATOMIC_RELEASE);
#endif
}

static inline void ic_init64(ic_atomic64 *cell, uint64_t value)
{
    cell->value = value;
}

static inline uint64_t ic_load64(const ic_atomic64 *cell)
{
    return __atomic_load_n(&cell->value, __ATOMIC_SEQ_CST);
}

static inline void ic_store64(ic_atomic64 *cell, uint64_t value)
{
    __atomic_store_n(&cell->value, value, __ATOMIC_SEQ_CST);
}

static inline bool ic_compare_swap64(ic_atomic64 *cell, uint64_t expected,
                                     uint64_t value)
{
    return __atomic_compare_exchange_n(&cell->value, &expected, value, false,
                                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

#else

/* No lock-free atomics. These only let the library compile. */
#define IC_HAVE_ATOMICS 0

typedef struct ic_atomic64 {
    uint64_t value;
} ic_atomic64;

static inline uint16_t ic_load_relaxed16(const uint16_t *cell)
{
    return *(const volatile uint16_t *)cell;
}

static inline void ic_store_relaxed16(uint16_t *cell, uint16_t value)
{
    *(volatile uint16_t *)cell = value;
}

static inline void ic_fence_full(void)
{
}

static inline void ic_fence_release(void)
{
}

static inline void ic_init64(ic_atomic64 *cell, uint64_t value)
{
    cell->value = value;
}

static inline uint64_t ic_load64(const ic_atomic64 *cell)
{
    return cell->value;
}

static inline void ic_store64(ic_atomic64 *cell, uint64_t value)
{
    cell->value = value;
}

static inline bool ic_compare_swap64(ic_atomic64 *cell, uint64_t expected,
                                     uint64_t value)
{
    if (cell->value != expected)
        return false;
    cell->value = value;
    return true;
}

#endif

#endif

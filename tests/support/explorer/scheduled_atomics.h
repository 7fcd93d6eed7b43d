/*
 * scheduled_atomics.h - an IC_ATOMICS_HEADER that yields to the explorer.
 *
 * Add no name: this also shows that a header written for 1.0 is enough.
 */
#ifndef TESTS_SCHEDULED_ATOMICS_H
#define TESTS_SCHEDULED_ATOMICS_H

#include <stdbool.h>
#include <stdint.h>

#define IC_HAVE_ATOMICS 1

/* A host may declare its cells volatile. */
typedef volatile struct ic_atomic64 {
    uint64_t value;
} ic_atomic64;

void ic_init64(ic_atomic64 *cell, uint64_t value);
uint64_t ic_load64(const ic_atomic64 *cell);
void ic_store64(ic_atomic64 *cell, uint64_t value);
bool ic_compare_swap64(ic_atomic64 *cell, uint64_t expected, uint64_t value);
uint16_t ic_load_relaxed16(const uint16_t *cell);
void ic_store_relaxed16(uint16_t *cell, uint16_t value);
void ic_fence_full(void);

/* The explorer's stores reach memory in order already. */
static inline void ic_fence_release(void)
{
}

#endif

/* revmap_collisions.h - keys and values with the hashes that a test wants. */
#ifndef TESTS_REVMAP_COLLISIONS_H
#define TESTS_REVMAP_COLLISIONS_H

#include "invalcore/revmap.h"

#include "support/require.h"
#include "support/unhash.h"

/* The 8-byte key, or the value, that has `hash` under `seed`. */
static inline uint64_t revmap_unhash(uint64_t seed, uint64_t hash)
{
    uint64_t inverse = inverse_of_odd(IC_REVMAP_INTERNAL_MULTIPLIER);
    uint64_t word;

    word = ic_revmap_internal_reverse_bytes(hash * inverse) * inverse ^ seed;
    REQUIRE(ic_revmap_internal_hash(seed, word) == hash);
    return word;
}

/*
 * Distinct for each `number` below 2^25, but alike in every bit of the hash
 * that a map reads. At any size they belong in the last group.
 */
static inline uint64_t revmap_colliding(uint64_t seed, uint64_t number)
{
    return revmap_unhash(seed, UINT64_MAX - number);
}

#endif

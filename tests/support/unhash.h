/* unhash.h - run the library's hash backwards, to make keys collide. */
#ifndef TESTS_UNHASH_H
#define TESTS_UNHASH_H

#include "base/hash.h"
#include "support/require.h"

static inline uint64_t inverse_of_odd(uint64_t multiplier)
{
    uint64_t inverse = multiplier;

    /* Each of Newton's steps doubles the bits that are right. */
    for (int i = 0; i < 5; i++)
        inverse *= 2 - multiplier * inverse;
    return inverse;
}

/* The word that has `hash` under `seed`. */
static inline uint64_t unhash(uint64_t seed, uint64_t hash)
{
    uint64_t inverse = inverse_of_odd(IC_HASH_MULTIPLIER);
    uint64_t word;

    word = (hash ^ hash >> 32) * inverse;
    word = (word ^ word >> 32) * inverse ^ seed;
    REQUIRE(ic_hash(seed, word) == hash);
    return word;
}

#endif

/* hash.h - the hash of every table but the revmap's. Not cryptographic. */
#ifndef INVALCORE_SRC_HASH_H
#define INVALCORE_SRC_HASH_H

#include <stddef.h>
#include <stdint.h>

#define IC_HASH_MULTIPLIER UINT64_C(0xd6e8feb86659fd93)

/*
 * Mix `word` into `seed`, for a caller that reads only the high half. For one
 * seed it is a bijection. It takes two multiplies because one collapses on keys
 * that are multiples of a large power of two.
 */
static inline uint64_t ic_hash_high(uint64_t seed, uint64_t word)
{
    uint64_t mixed = (word ^ seed) * IC_HASH_MULTIPLIER;

    return (mixed ^ (mixed >> 32)) * IC_HASH_MULTIPLIER;
}

/* The same with all bits mixed; chain calls to hash longer keys. */
static inline uint64_t ic_hash(uint64_t seed, uint64_t word)
{
    uint64_t mixed = ic_hash_high(seed, word);

    return mixed ^ (mixed >> 32);
}

/* A hash below `count`, which is at most 2^32 and need not be a power of 2. */
static inline size_t ic_hash_below(uint64_t seed, uint64_t word, uint64_t count)
{
    return (size_t)((ic_hash_high(seed, word) >> 32) * count >> 32);
}

#endif

/* hash.h - the one hash function behind every table. Not cryptographic. */
#ifndef INVALCORE_SRC_HASH_H
#define INVALCORE_SRC_HASH_H

#include <stdint.h>

#define IC_HASH_MULTIPLIER UINT64_C(0xd6e8feb86659fd93)

/*
 * Mix `word` into `seed`; chain calls to hash longer keys. For one seed it is
 * a bijection. It takes two multiplies because one collapses on keys that
 * are multiples of a large power of two.
 */
static inline uint64_t ic_hash(uint64_t seed, uint64_t word)
{
    uint64_t mixed = (word ^ seed) * IC_HASH_MULTIPLIER;

    mixed = (mixed ^ (mixed >> 32)) * IC_HASH_MULTIPLIER;
    return mixed ^ (mixed >> 32);
}

#endif

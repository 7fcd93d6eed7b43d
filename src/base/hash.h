/*
 * hash.h - the library's hash functions, all built on ic_internal_hash_high()
 * of base.h. None is cryptographic.
 */
#ifndef INVALCORE_SRC_HASH_H
#define INVALCORE_SRC_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "compiler.h"

#define IC_HASH_MULTIPLIER IC_INTERNAL_HASH_MULTIPLIER

/* Mix `word` into all bits of `seed`; chain calls to hash longer keys. */
static inline uint64_t ic_hash(uint64_t seed, uint64_t word)
{
    uint64_t mixed = ic_internal_hash_high(seed, word);

    return mixed ^ (mixed >> 32);
}

/*
 * The seed for an object: the one `given`, or for 0 one that outsiders cannot
 * know. That is drawn from where the object, the stack and the library lie,
 * which the system varies from one process to the next.
 */
static inline uint64_t ic_choose_seed(uint64_t given, const void *object)
{
    static const char in_library = 0;
    uint64_t seed = ic_hash((uintptr_t)&in_library, (uintptr_t)object);

    return given != 0 ? given : ic_hash(seed, (uintptr_t)&given);
}

/*
 * Where an object's serial numbers start, so that it refuses another's. The
 * cycle counter tells it from one that had the same address before.
 */
static inline uint64_t ic_choose_origin(const void *object)
{
    return ic_hash(ic_choose_seed(0, object), ic_ticks());
}

/* A hash below `count`, which is at most 2^32 and need not be a power of 2. */
static inline size_t ic_hash_below(uint64_t seed, uint64_t word, uint64_t count)
{
    return (size_t)((ic_internal_hash_high(seed, word) >> 32) * count >> 32);
}

/* A relation's three numbers. Only the high half is well mixed. */
static inline uint64_t ic_hash_relation(uint64_t seed, uint32_t tablespace,
                                        uint32_t database, uint32_t number)
{
    return ic_internal_hash_high(seed + tablespace * IC_HASH_MULTIPLIER,
                                 (uint64_t)database << 32 | number);
}

/* The `size` bytes at `bytes`, at most 8, as a word. No two give the same. */
static inline uint64_t ic_load_word(const unsigned char *bytes, size_t size)
{
    uint64_t word;
    uint32_t half = 0;

    if (size == sizeof word) {
        memcpy(&word, bytes, sizeof word);
        return word;
    }
    if (size >= sizeof half)
        memcpy(&half, bytes + size - sizeof half, sizeof half);
    for (word = half; size % sizeof half != 0; size--)
        word = word << 8 | *bytes++;
    return word;
}

/* A key of `size` bytes, not 0. With a constant size the loops fold away. */
static inline uint64_t ic_hash_bytes(uint64_t seed, const void *key,
                                     size_t size)
{
    const unsigned char *bytes = key;

    for (; size > 8; size -= 8, bytes += 8)
        seed = ic_hash(seed, ic_load_word(bytes, 8));
    return ic_hash(seed, ic_load_word(bytes, size));
}

#endif

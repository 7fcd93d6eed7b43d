/* hash_tag.c - the exported hash. Callers may store what it returns. */
#include "invalcore/base.h"

#include "hash.h"

/* Up to eight bytes as a little-endian number, on any platform. */
static uint64_t ic_little_endian(const unsigned char *bytes, size_t size)
{
    uint64_t word = 0;

    while (size > 0)
        word = word << 8 | bytes[--size];
    return word;
}

uint64_t ic_hash_tag(uint64_t seed, const void *bytes, size_t size)
{
    const unsigned char *next = bytes;
    /* The size tells trailing zero bytes from padding. */
    uint64_t hash = ic_hash(ic_hash(IC_HASH_MULTIPLIER, seed), size);

    for (; size > 8; size -= 8, next += 8)
        hash = ic_hash(hash, ic_little_endian(next, 8));
    return ic_hash(hash, ic_little_endian(next, size));
}

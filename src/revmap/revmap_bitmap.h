/*
 * revmap_bitmap.h - a hierarchical bitmap: a set of numbers below 2^32.
 *
 * Each level has a bit for every word of the level below that is not 0, so
 * finding the next member takes a few steps however sparse the set is.
 */
#ifndef INVALCORE_SRC_REVMAP_BITMAP_H
#define INVALCORE_SRC_REVMAP_BITMAP_H

#include <string.h>

#include "../base/compiler.h"

/* No number, and so a reference to no entry. */
#define IC_REVMAP_NONE UINT32_MAX

#define IC_REVMAP_LEVELS 6

typedef struct ic_revmap_bitmap {
    uint64_t *levels[IC_REVMAP_LEVELS];
    size_t size; /* members are below this */
} ic_revmap_bitmap;

static inline size_t ic_revmap_level_words(size_t size, unsigned level)
{
    return (size >> 6 * level) / 64 + 1;
}

static inline size_t ic_revmap_bitmap_words(size_t size)
{
    size_t words = 0;
    unsigned level;

    for (level = 0; level < IC_REVMAP_LEVELS; level++)
        words += ic_revmap_level_words(size, level);
    return words;
}

/* Move to zeroed `words`, with room for `size`. All members must fit. */
static inline void ic_revmap_bitmap_move(ic_revmap_bitmap *bitmap,
                                         uint64_t *words, size_t size)
{
    size_t kept = size < bitmap->size ? size : bitmap->size;
    unsigned level;

    for (level = 0; level < IC_REVMAP_LEVELS; level++) {
        if (kept > 0)
            memcpy(words, bitmap->levels[level],
                   ic_revmap_level_words(kept, level) * sizeof *words);
        bitmap->levels[level] = words;
        words += ic_revmap_level_words(size, level);
    }
    bitmap->size = size;
}

/* `number` may be any. */
static inline bool ic_revmap_bitmap_has(const ic_revmap_bitmap *bitmap,
                                        uint32_t number)
{
    return number < bitmap->size &&
           (bitmap->levels[0][number / 64] >> number % 64 & 1) != 0;
}

/* Add a number that is absent, or remove one that is present. */
static inline void ic_revmap_bitmap_flip(ic_revmap_bitmap *bitmap,
                                         uint32_t number)
{
    unsigned level;

    for (level = 0; level < IC_REVMAP_LEVELS; level++, number /= 64) {
        uint64_t bit = UINT64_C(1) << number % 64;

        if (IC_LIKELY(((bitmap->levels[level][number / 64] ^= bit) & ~bit) !=
                      0))
            return;
    }
}

/* The least member that is at least `from`, or NONE. */
static inline uint32_t ic_revmap_bitmap_next(const ic_revmap_bitmap *bitmap,
                                             uint32_t from)
{
    unsigned level = 0;

    while (level < IC_REVMAP_LEVELS &&
           (uint64_t)from << 6 * level < bitmap->size) {
        uint64_t rest = bitmap->levels[level][from / 64] >> from % 64;

        if (IC_UNLIKELY(rest == 0)) {
            from = from / 64 + 1;
            level++;
        } else if (IC_UNLIKELY(level > 0)) {
            from = (from + ic_lowest_bit(rest)) * 64;
            level--;
        } else {
            return from + ic_lowest_bit(rest);
        }
    }
    return IC_REVMAP_NONE;
}

#endif

/* growth.h - the rule by which arrays outside a pool grow. */
#ifndef INVALCORE_SRC_GROWTH_H
#define INVALCORE_SRC_GROWTH_H

#include <stddef.h>

/*
 * The capacity to move to when `capacity` cannot hold `needed`, up to `most`.
 * Growth is geometric, so that reserving one more before each insertion costs
 * amortised constant time. A larger request is met exactly.
 */
static inline size_t ic_grown_capacity(size_t capacity, size_t needed,
                                       size_t most)
{
    if (needed > most || capacity > most / 2)
        return most;
    return needed > 2 * capacity ? needed : 2 * capacity;
}

#endif

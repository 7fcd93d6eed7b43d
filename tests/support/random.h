/* random.h - seeded numbers (SplitMix64), the same on every platform. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdint.h>

/* `state` starts as any seed. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return random_next(state) % bound;
}

/* Put `count` items in a random order. */
static inline void random_shuffle(uint64_t *state, uint64_t *items,
                                  uint64_t count)
{
    for (; count > 1; count--) {
        uint64_t other = random_below(state, count);
        uint64_t item = items[other];

        items[other] = items[count - 1];
        items[count - 1] = item;
    }
}

#endif

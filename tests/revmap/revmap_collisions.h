/* revmap_collisions.h - keys and values that share a bucket. */
#ifndef TESTS_REVMAP_COLLISIONS_H
#define TESTS_REVMAP_COLLISIONS_H

#include <stdint.h>

/*
 * A multiple of the prime of every index of up to 512 buckets, so all collide
 * there without a seed, until the guard acts. Most share a tag too.
 */
static inline uint64_t revmap_colliding(uint64_t number)
{
    return number * 7 * 13 * 31 * 61 * 127 * 251 * 509;
}

#endif

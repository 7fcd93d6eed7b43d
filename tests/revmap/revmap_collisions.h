/* revmap_collisions.h - keys and values that share a bucket. */
#ifndef TESTS_REVMAP_COLLISIONS_H
#define TESTS_REVMAP_COLLISIONS_H

#include <stdint.h>

/*
 * A multiple of the prime of every table of up to 1,024 buckets, so all collide
 * there until the table changes its hash.
 */
static inline uint64_t revmap_colliding(uint64_t number)
{
    return number * 13 * 61 * 251 * 1021;
}

#endif

/* numbering.h - a set that numbers its fixed-size members as they arrive. */
#ifndef TESTS_NUMBERING_H
#define TESTS_NUMBERING_H

#include <stddef.h>
#include <stdint.h>

/* Zero one and set its sizes, which are multiples of 8. */
typedef struct numbering {
    size_t key_size;
    size_t member_size; /* the key, then anything that the caller keeps */
    uint32_t count;
    uint32_t room;
    unsigned char *members;
    uint32_t *buckets; /* twice `room` of them: a number plus one, or 0 */
} numbering;

/* A new key gets the next number, and the rest of its member is zero. */
uint32_t number_of(numbering *set, const void *key);

/* Valid until the next new key. */
void *member_at(const numbering *set, uint32_t number);

void numbering_free(numbering *set);

#endif

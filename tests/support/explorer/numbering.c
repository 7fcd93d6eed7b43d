#include "numbering.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "support/require.h"

void *member_at(const numbering *set, uint32_t number)
{
    return set->members + number * set->member_size;
}

static uint32_t *bucket_for(const numbering *set, const void *key)
{
    size_t mask = 2 * (size_t)set->room - 1;
    uint64_t hash = 0;

    for (size_t at = 0; at < set->key_size; at += sizeof(uint64_t)) {
        uint64_t word;

        memcpy(&word, (const unsigned char *)key + at, sizeof word);
        hash = ic_hash(hash + 1, word);
    }
    for (;; hash++) {
        uint32_t *bucket = &set->buckets[hash & mask];

        if (*bucket == 0 ||
            memcmp(member_at(set, *bucket - 1), key, set->key_size) == 0)
            return bucket;
    }
}

static void grow(numbering *set)
{
    unsigned char *members;

    /* A search that never ends should fail before the machine does. */
    REQUIRE(set->room < 1U << 24);
    set->room = set->room == 0 ? 1024 : 2 * set->room;
    members = realloc(set->members, set->room * set->member_size);
    REQUIRE(members != NULL);
    set->members = members;
    free(set->buckets);
    set->buckets = calloc(2 * (size_t)set->room, sizeof(uint32_t));
    REQUIRE(set->buckets != NULL);
    for (uint32_t number = 0; number < set->count; number++)
        *bucket_for(set, member_at(set, number)) = number + 1;
}

uint32_t number_of(numbering *set, const void *key)
{
    uint32_t *bucket;

    if (set->count == set->room)
        grow(set);
    bucket = bucket_for(set, key);
    if (*bucket == 0) {
        memset(member_at(set, set->count), 0, set->member_size);
        memcpy(member_at(set, set->count), key, set->key_size);
        *bucket = ++set->count;
    }
    return *bucket - 1;
}

void numbering_free(numbering *set)
{
    free(set->members);
    free(set->buckets);
}

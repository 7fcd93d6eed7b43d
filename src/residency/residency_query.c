/*
 * residency_query.c - translating a dropset into the fingerprints to seek.
 *
 * A query holds its keys, the distinct fingerprints sought, in three forms:
 *
 * - internal_bitmap has a bit for each possible fingerprint. It is the only
 *   complete form; the others hold the first IC_RESIDENCY_LISTED_KEYS.
 * - internal_keys lists them, to be compared one by one.
 * - internal_nibbles tests eight keys at once by table look-up. Bit k of
 *   [t][n][v] is set if nibble n of key 8t + k is v, so a cell equals one of
 *   the eight if some bit is set for all four of its nibbles.
 */
#include "residency_internal.h"

#include <string.h>

/*
 * Each key has a false-positive rate of 1 in 65,535, and preparing it costs as
 * much as scanning a few descriptors. Past either limit the plain scan is as
 * fast.
 */
#define IC_RESIDENCY_MAX_ENTRIES 4096
#define IC_RESIDENCY_MIN_BUFFERS_PER_ENTRY 128
#define IC_RESIDENCY_ALWAYS_ENTRIES 128

static void ic_residency_add_key(ic_residency_query *query, uint16_t key)
{
    size_t index = query->internal_key_count++;
    uint8_t(*table)[16];
    unsigned bit = index % IC_RESIDENCY_TABLE_KEYS;
    unsigned n;

    query->internal_bitmap[key / 64] |= UINT64_C(1) << (key % 64);
    if (index >= IC_RESIDENCY_LISTED_KEYS)
        return;
    query->internal_keys[index] = key;
    table = query->internal_nibbles[index / IC_RESIDENCY_TABLE_KEYS];
    if (bit == 0)
        memset(table, 0, sizeof query->internal_nibbles[0]);
    for (n = 0; n < 4; n++)
        table[n][(key >> (4 * n)) & 0xf] |= (uint8_t)(1U << bit);
}

static bool ic_residency_helps(const ic_residency *view, const ic_dropset *set)
{
    if (set->count == 0 || set->databases != 0)
        return false;
    return set->count <= IC_RESIDENCY_ALWAYS_ENTRIES ||
           (set->count <= IC_RESIDENCY_MAX_ENTRIES &&
            set->count <=
                view->internal_buffers / IC_RESIDENCY_MIN_BUFFERS_PER_ENTRY);
}

void ic_residency_prepare(const ic_residency *view, const ic_dropset *set,
                          ic_residency_query *result)
{
    uint32_t index;

    IC_ASSERT(view->internal_cells != NULL);
    IC_ASSERT(ic_dropset_is_in_place(set));
    result->internal_view = *view;
    result->internal_set = set;
    result->internal_set_digest = set->digest;
    result->internal_key_count = 0;
    if (!ic_residency_helps(view, set))
        return;

    memset(result->internal_bitmap, 0, sizeof result->internal_bitmap);
    for (index = 0; index < set->count; index++) {
        uint16_t key = ic_residency_fingerprint(view->internal_seed,
                                                &set->entries[index].relation);

        if (!ic_residency_is_key(result, key))
            ic_residency_add_key(result, key);
    }
}

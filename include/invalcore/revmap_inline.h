/**
 * @file
 * What the inline paths of revmap.h need. None of it is part of the interface.
 *
 * A lookup that hits and an invalidation that matches nothing each take a few
 * dozen instructions, of which a call would be a third.
 */
#ifndef INVALCORE_REVMAP_INLINE_H
#define INVALCORE_REVMAP_INLINE_H

#include <string.h>

#include "invalcore/base.h"

/** @cond INTERNAL */

#if defined(__GNUC__) && defined(__SSE2__) && !defined(IC_NO_EXTENSIONS)
#define IC_REVMAP_INTERNAL_SSE2 1
#include <emmintrin.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define IC_REVMAP_INTERNAL_GROUP_SLOTS 12
#define IC_REVMAP_INTERNAL_SLOT_BITS 10

/* The key follows this header, and the payload follows the key. */
struct ic_revmap_entry {
    uint32_t internal_newer;
    uint32_t internal_older;
    uint64_t internal_stamp;
    uint64_t internal_value;
};

/* One cache line of an index. */
typedef struct ic_revmap_internal_group {
    uint8_t tags[IC_REVMAP_INTERNAL_GROUP_SLOTS];
    uint16_t used;   /* a bit for each slot */
    uint8_t passed;  /* references that probed here and lie further on */
    uint8_t removed; /* values that have left since the filter was made */
    uint32_t refs[IC_REVMAP_INTERNAL_GROUP_SLOTS];
} ic_revmap_internal_group;

typedef struct ic_revmap_internal_index {
    ic_revmap_internal_group *groups;
    size_t mask;        /* the number of groups, a power of two, less one */
    uint64_t displaced; /* groups passed, summed over all references */
} ic_revmap_internal_index;

/* The start of every map. */
typedef struct ic_revmap_internal_head {
    ic_revmap_internal_index keys;
    unsigned char **slabs; /* each slab's first slot */
    size_t stride;         /* bytes in a slot */
    size_t key_size;
    uint64_t seed;
    uint64_t valid_from; /* the least stamp of a valid entry */
    uint64_t *filter;    /* a Bloom filter of the values */
    size_t filter_mask;
    uint64_t ticket;    /* rises with each invalidation */
    uint32_t negatives; /* the head of their chain, or all ones */
} ic_revmap_internal_head;

struct ic_revmap;

/* The whole search, for an entry whose stamp is at least `least_stamp`. */
IC_API struct ic_revmap_entry *
ic_internal_revmap_find(const struct ic_revmap *map, const void *key,
                        uint64_t least_stamp);

/* The library's hash, less the last step: a revmap reads only high bits. */
static inline uint64_t ic_revmap_internal_hash(uint64_t seed, uint64_t word)
{
    const uint64_t multiplier = UINT64_C(0xd6e8feb86659fd93);
    uint64_t mixed = (word ^ seed) * multiplier;

    return (mixed ^ (mixed >> 32)) * multiplier;
}

static inline uint8_t ic_revmap_internal_tag(uint64_t hash)
{
    return (uint8_t)(hash >> 56);
}

/* The first group to search for `hash`. */
static inline ic_revmap_internal_group *
ic_revmap_internal_home(const ic_revmap_internal_index *table, uint64_t hash)
{
    return &table->groups[(hash >> 32) & table->mask];
}

static inline struct ic_revmap_entry *
ic_revmap_internal_at(const ic_revmap_internal_head *head, size_t ref)
{
    void *slot = head->slabs[ref >> IC_REVMAP_INTERNAL_SLOT_BITS] +
                 ref % (1U << IC_REVMAP_INTERNAL_SLOT_BITS) * head->stride;

    return (struct ic_revmap_entry *)slot;
}

/* Each group of the value index has two words; a value sets two bits in one. */
static inline uint64_t *
ic_revmap_internal_filter_word(const ic_revmap_internal_head *head,
                               uint64_t hash)
{
    return &head->filter[(hash >> 31) & head->filter_mask];
}

static inline uint64_t ic_revmap_internal_filter_bits(uint64_t hash)
{
    return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << (hash >> 25) % 64;
}

/* False if no entry is bound to the value that has this hash. */
static inline bool
ic_revmap_internal_may_have(const ic_revmap_internal_head *head, uint64_t hash)
{
    uint64_t word = *ic_revmap_internal_filter_word(head, hash);

    return (word >> (hash >> 58) & word >> (hash >> 25) % 64 & 1) != 0;
}

/* If `value` surely matches nothing, that is its whole invalidation: true. */
static inline bool ic_revmap_internal_dismiss(struct ic_revmap *map,
                                              uint64_t value)
{
    ic_revmap_internal_head *head = (ic_revmap_internal_head *)(void *)map;

    if (ic_revmap_internal_may_have(
            head, ic_revmap_internal_hash(head->seed, value)) ||
        head->negatives != UINT32_MAX)
        return false;
    head->ticket++;
    return true;
}

#ifdef IC_REVMAP_INTERNAL_SSE2

/* A bit for each used slot whose tag fits `hash`. */
static inline unsigned
ic_revmap_internal_candidates(const ic_revmap_internal_group *group,
                              uint64_t hash)
{
    __m128i tags = _mm_loadu_si128((const __m128i *)(const void *)group);
    __m128i wanted =
        _mm_set1_epi32((int)(ic_revmap_internal_tag(hash) * 0x01010101U));

    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(tags, wanted)) &
           group->used;
}

#endif

/* With 8-byte keys, nearly every hit is the first candidate. */
static inline struct ic_revmap_entry *
ic_revmap_internal_find(const struct ic_revmap *map, const void *key,
                        bool valid_only)
{
    const ic_revmap_internal_head *head =
        (const ic_revmap_internal_head *)(const void *)map;

#ifdef IC_REVMAP_INTERNAL_SSE2
    uint64_t word;

    /* The first test keeps a compiler from warning of a shorter key. */
    if (__builtin_object_size(key, 0) >= sizeof word &&
        __builtin_expect(head->key_size == sizeof word, 1)) {
        const ic_revmap_internal_group *group;
        unsigned candidates;
        uint64_t hash;

        memcpy(&word, key, sizeof word);
        hash = ic_revmap_internal_hash(head->seed, word);
        group = ic_revmap_internal_home(&head->keys, hash);
        candidates = ic_revmap_internal_candidates(group, hash);
        if (__builtin_expect(candidates != 0, 1)) {
            struct ic_revmap_entry *entry = ic_revmap_internal_at(
                head, group->refs[(unsigned)__builtin_ctz(candidates)]);

            if (__builtin_expect(memcmp(entry + 1, &word, sizeof word) == 0,
                                 1) &&
                __builtin_expect(!valid_only ||
                                     entry->internal_stamp >= head->valid_from,
                                 1))
                return entry;
        } else if (group->passed == 0) {
            return NULL;
        }
    }
#endif
    return ic_internal_revmap_find(map, key, valid_only ? head->valid_from : 0);
}

#ifdef __cplusplus
}
#endif

/** @endcond */

#endif

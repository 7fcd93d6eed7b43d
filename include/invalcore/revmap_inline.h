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
#define IC_REVMAP_INTERNAL_PURE __attribute__((pure))
#include <emmintrin.h>
#else
#define IC_REVMAP_INTERNAL_PURE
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

/* One cache line, so that a hit reads just this and its entry. */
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
IC_API IC_REVMAP_INTERNAL_PURE struct ic_revmap_entry *
ic_internal_revmap_find(const struct ic_revmap *map, const void *key,
                        uint64_t least_stamp);

/* Remove the entries of `value`, whose hash is `hash`, and no others. */
IC_API size_t ic_internal_revmap_discard_value(struct ic_revmap *map,
                                               uint64_t value, uint64_t hash);

/* A batch of one value. */
IC_API size_t ic_internal_revmap_invalidate(
    struct ic_revmap *map, uint64_t value, bool evicts,
    void (*hook)(void *, struct ic_revmap_entry *), void *context);

#define IC_REVMAP_INTERNAL_MULTIPLIER UINT64_C(0xd6e8feb86659fd93)

/* Compilers make one instruction of this. */
static inline uint64_t ic_revmap_internal_reverse_bytes(uint64_t word)
{
    const uint64_t bytes = UINT64_C(0x00ff00ff00ff00ff);
    const uint64_t pairs = UINT64_C(0x0000ffff0000ffff);

    word = (word & bytes) << 8 | (word >> 8 & bytes);
    word = (word & pairs) << 16 | (word >> 16 & pairs);
    return word << 32 | word >> 32;
}

/*
 * Two multiplies, as in the library's other tables, with one instruction
 * between them. Its low bits are poorly mixed, so a revmap reads none below
 * bit 25.
 */
static inline uint64_t ic_revmap_internal_hash(uint64_t seed, uint64_t word)
{
    uint64_t mixed = (word ^ seed) * IC_REVMAP_INTERNAL_MULTIPLIER;

    return ic_revmap_internal_reverse_bytes(mixed) *
           IC_REVMAP_INTERNAL_MULTIPLIER;
}

static inline uint8_t ic_revmap_internal_tag(uint64_t hash)
{
    return (uint8_t)(hash >> 56);
}

/* The number of the first group to search for `hash`. */
static inline size_t
ic_revmap_internal_home(const ic_revmap_internal_index *table, uint64_t hash)
{
    return (size_t)(hash >> 32) & table->mask;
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

/* Invalidate one value, calling the library only if something may match. */
static inline size_t ic_revmap_internal_invalidate(
    struct ic_revmap *map, uint64_t value, bool evicts,
    void (*hook)(void *, struct ic_revmap_entry *), void *context)
{
    ic_revmap_internal_head *head = (ic_revmap_internal_head *)(void *)map;
    uint64_t hash = ic_revmap_internal_hash(head->seed, value);

    head->ticket++;
    if (head->negatives == UINT32_MAX) {
        if (!ic_revmap_internal_may_have(head, hash))
            return 0;
        if (evicts && hook == NULL)
            return ic_internal_revmap_discard_value(map, value, hash);
    }
    return ic_internal_revmap_invalidate(map, value, evicts, hook, context);
}

#ifdef IC_REVMAP_INTERNAL_SSE2

/* A bit for each used slot whose tag fits `hash`. */
static inline unsigned
ic_revmap_internal_candidates(const ic_revmap_internal_group *group,
                              uint64_t hash)
{
    __m128i tags = _mm_loadu_si128((const __m128i *)(const void *)group);
    __m128i bytes = _mm_set_epi64x(0, (long long)hash);
    __m128i pairs = _mm_shufflehi_epi16(_mm_unpacklo_epi8(bytes, bytes), 0xff);
    __m128i wanted =
        _mm_shuffle_epi32(pairs, 0xff); /* the top byte, 16 times */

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
        IC_INTERNAL_LIKELY(head->key_size == sizeof word)) {
        const ic_revmap_internal_group *group;
        unsigned candidates;
        uint64_t hash;

        memcpy(&word, key, sizeof word);
        hash = ic_revmap_internal_hash(head->seed, word);
        group = &head->keys.groups[ic_revmap_internal_home(&head->keys, hash)];
        candidates = ic_revmap_internal_candidates(group, hash);
        if (IC_INTERNAL_LIKELY(candidates != 0)) {
            struct ic_revmap_entry *entry = ic_revmap_internal_at(
                head, group->refs[(unsigned)__builtin_ctz(candidates)]);

            if (IC_INTERNAL_LIKELY(memcmp(entry + 1, &word, sizeof word) ==
                                   0) &&
                IC_INTERNAL_LIKELY(!valid_only ||
                                   entry->internal_stamp >= head->valid_from))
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

/**
 * @file
 * What the inline functions of revmap.h need. None of it is part of the
 * interface; src/revmap/revmap.c explains the layout.
 */
#ifndef INVALCORE_REVMAP_INLINE_H
#define INVALCORE_REVMAP_INLINE_H

#include <string.h>

#include "invalcore/base.h"

/** @cond INTERNAL */

#if defined(__GNUC__) && !defined(IC_NO_EXTENSIONS)
#define IC_INTERNAL_REVMAP_PURE __attribute__((pure))
#else
#define IC_INTERNAL_REVMAP_PURE
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* How many of the latest invalidated values a map remembers. */
#define IC_INTERNAL_REVMAP_RECENT 64

/* The key follows this header, and the payload follows the key. */
struct ic_revmap_entry {
    uint32_t internal_parent; /* in its group's tree; the root names itself */
    uint32_t internal_older;
    uint32_t internal_newer;     /* if it is the newest: the next group */
    uint32_t internal_marked_by; /* the call that has yet to visit it, or 0 */
    union {
        struct ic_revmap_entry *next; /* in its key's chain */
        uint64_t padding;
    } internal_chain;
    uint64_t internal_stamp;
    uint64_t internal_value;
};

/*
 * What the key index and the value index have in common. The two counts lie
 * apart, or a compiler makes one slow vector update of them.
 */
typedef struct ic_internal_revmap_index {
    uint64_t multiplier;
    uint64_t tag_multiplier; /* that, over the tags' period */
    uint16_t *filters;       /* for each bucket, its chain's tags and length */
    size_t members;          /* keys, or distinct values */
    unsigned shift;          /* takes a product down to a bucket's number */
    unsigned rehashes;       /* since the index was last resized */
    uint64_t collisions;     /* pairs of members that share a bucket */
} ic_internal_revmap_index;

/* The start of every map. */
typedef struct ic_internal_revmap_head {
    struct ic_revmap_entry **key_buckets;
    size_t key_size;
    uint64_t valid_from; /* the least stamp of a valid entry */
    ic_internal_revmap_index keys;
    ic_internal_revmap_index values;
    uint32_t negatives; /* the newest of their group, or all ones */
    uint32_t deferred;  /* the same for those left to the next eviction */
    uint64_t ticket;    /* rises with each invalidated value */
    uint64_t recent[IC_INTERNAL_REVMAP_RECENT]; /* those values, by ticket */
} ic_internal_revmap_head;

struct ic_revmap;

/* The whole search, for an entry whose stamp is at least `least_stamp`. */
IC_API IC_INTERNAL_REVMAP_PURE struct ic_revmap_entry *
ic_internal_revmap_search(const struct ic_revmap *map, const void *key,
                          uint64_t least_stamp);

/* Remove the entries of `value` and no others, running no hook. */
IC_API size_t ic_internal_revmap_discard_value(struct ic_revmap *map,
                                               uint64_t value);

/* The rest of an invalidation whose value has been noted. */
IC_API size_t ic_internal_revmap_invalidate_matches(
    struct ic_revmap *map, uint64_t value, bool evicts,
    void (*hook)(void *, struct ic_revmap_entry *), void *context);

static inline size_t
ic_internal_revmap_bucket(const ic_internal_revmap_index *table, uint64_t word)
{
    return (size_t)(word * table->multiplier >> table->shift);
}

/*
 * Three of the top 13 bits of 16. Where the bucket is a remainder, the quotient
 * picks them, so that near words in one bucket differ. No two in the table are
 * the same, and three in a row never cover one within six places of them.
 */
static inline unsigned
ic_internal_revmap_tag(const ic_internal_revmap_index *table, uint64_t word)
{
    static const uint16_t tags[256] = {
        0xc400, 0x9100, 0x0510, 0x00d0, 0x8840, 0x6010, 0x4140, 0x0128, 0x8018,
        0x00a8, 0x4820, 0x04a0, 0xa020, 0x2840, 0x0a10, 0x6200, 0x1600, 0x4300,
        0x0068, 0x4018, 0x1050, 0x8090, 0x0580, 0x8c00, 0x20c0, 0x0640, 0x0488,
        0x1280, 0x0818, 0x0830, 0x80a0, 0x1120, 0x1500, 0x0310, 0x6800, 0x4440,
        0x00c8, 0x0098, 0xa080, 0xa400, 0x1240, 0x0308, 0x6100, 0x2120, 0x0828,
        0x9020, 0x4880, 0x08c0, 0x8050, 0x0190, 0x0608, 0x0520, 0x2028, 0x2810,
        0xa008, 0x1808, 0x3200, 0x4240, 0xa100, 0x01a0, 0x0e00, 0x0940, 0x2108,
        0x2110, 0x2030, 0x4c00, 0x8808, 0x0490, 0x10c0, 0x1030, 0x1180, 0x4180,
        0x2208, 0x4a00, 0x2240, 0x1220, 0x8a00, 0x8208, 0x0290, 0x9080, 0x1440,
        0x8140, 0x8120, 0xc200, 0x3400, 0x5800, 0x3080, 0x0058, 0x0a40, 0x0130,
        0x0540, 0x8480, 0x0c08, 0x2420, 0x6020, 0x1048, 0xa040, 0x8240, 0x1090,
        0x1300, 0x0910, 0x2300, 0x4900, 0x20a0, 0x8500, 0x0430, 0x0620, 0xd000,
        0x1820, 0x4060, 0x4028, 0x8810, 0x8088, 0x0340, 0x1900, 0x3010, 0x2408,
        0x0c80, 0x0070, 0x4840, 0x0160, 0x8060, 0x0260, 0x5400, 0x7000, 0x1108,
        0x2050, 0x2480, 0x0b00, 0x0248, 0x8210, 0x8220, 0xa200, 0xc100, 0x5008,
        0x1c00, 0x1810, 0x10a0, 0x02c0, 0x1140, 0x2180, 0x04c0, 0x8820, 0xc040,
        0x8410, 0x9400, 0xc008, 0x0228, 0x5100, 0x5080, 0x3020, 0x6040, 0x2c00,
        0x4110, 0x0908, 0x8880, 0x01c0, 0xc020, 0x9040, 0x8300, 0x8440, 0x4408,
        0x4410, 0x9800, 0x1480, 0x0888, 0x2220, 0x4280, 0x1210, 0x0380, 0x0320,
        0x0c10, 0x0118, 0x8048, 0x1028, 0x3008, 0x4108, 0x2440, 0x4208, 0x4088,
        0x0848, 0x0860, 0x0450, 0x0250, 0x4810, 0xc010, 0x1410, 0x8110, 0x0680,
        0x0a80, 0x08a0, 0x3100, 0x2048, 0x40a0, 0xa010, 0x0460, 0x2600, 0x0c40,
        0x4500, 0x1110, 0x4210, 0x0a08, 0x0920, 0x2808, 0x0c20, 0x4480, 0x40c0,
        0x0890, 0x0980, 0xc080, 0x9008, 0x2018, 0x0038, 0x00b0, 0x0610, 0x4030,
        0x1420, 0x3040, 0x0188, 0x0700, 0x1840, 0x9200, 0xc800, 0x4120, 0x4420,
        0x4050, 0x6080, 0x0288, 0x8600, 0x2140, 0x0230, 0x1060, 0x1880, 0x1408,
        0x5020, 0x1208, 0x3800, 0xa800, 0x0d00, 0x0150, 0x2210, 0x8280, 0x4090,
        0x0218, 0x4600, 0x0428, 0x6008, 0x2820, 0x2088, 0x80c0, 0x02a0, 0xb000,
        0x8030, 0x1018, 0x5200, 0x4808};

    return tags[word * table->tag_multiplier >> 56];
}

/* False if `word` is certainly no member. */
static inline bool
ic_internal_revmap_may_have(const ic_internal_revmap_index *table,
                            uint64_t word)
{
    unsigned filter = table->filters[ic_internal_revmap_bucket(table, word)];

    return (ic_internal_revmap_tag(table, word) & ~filter) == 0;
}

/* Tell the fills under way that `value` has been invalidated. */
static inline void ic_internal_revmap_note(ic_internal_revmap_head *head,
                                           uint64_t value)
{
    head->recent[head->ticket++ % IC_INTERNAL_REVMAP_RECENT] = value;
}

/* Invalidate one value, calling the library only if something may match. */
static inline size_t ic_internal_revmap_invalidate(
    struct ic_revmap *map, uint64_t value, bool evicts,
    void (*hook)(void *, struct ic_revmap_entry *), void *context)
{
    ic_internal_revmap_head *head = (ic_internal_revmap_head *)(void *)map;

    ic_internal_revmap_note(head, value);
    if (IC_INTERNAL_LIKELY(head->negatives == UINT32_MAX &&
                           head->deferred == UINT32_MAX)) {
        if (IC_INTERNAL_LIKELY(
                !ic_internal_revmap_may_have(&head->values, value)))
            return 0;
        if (evicts && hook == NULL)
            return ic_internal_revmap_discard_value(map, value);
    }
    return ic_internal_revmap_invalidate_matches(map, value, evicts, hook,
                                                 context);
}

/* Keys of 8 bytes are searched inline. */
static inline struct ic_revmap_entry *
ic_internal_revmap_find(const struct ic_revmap *map, const void *key,
                        bool valid_only)
{
    const ic_internal_revmap_head *head =
        (const ic_internal_revmap_head *)(const void *)map;
    uint64_t least_stamp = valid_only ? head->valid_from : 0;

#if defined(__GNUC__) && !defined(IC_NO_EXTENSIONS)
    uint64_t word;

    /* The first test keeps a compiler from warning of a shorter key. */
    if (__builtin_object_size(key, 0) >= sizeof word &&
        IC_INTERNAL_LIKELY(head->key_size == sizeof word)) {
        struct ic_revmap_entry *entry;

        memcpy(&word, key, sizeof word);
        entry = head->key_buckets[ic_internal_revmap_bucket(&head->keys, word)];
        for (; IC_INTERNAL_LIKELY(entry != NULL);
             entry = entry->internal_chain.next) {
            if (IC_INTERNAL_LIKELY(memcmp(entry + 1, &word, sizeof word) == 0))
                return entry->internal_stamp >= least_stamp ? entry : NULL;
        }
        return NULL;
    }
#endif
    return ic_internal_revmap_search(map, key, least_stamp);
}

#ifdef __cplusplus
}
#endif

/** @endcond */

#endif

/*
 * revmap_index.h - an open-addressed table from hashes to entry references.
 *
 * A revmap has two, one for keys and one for values. An index holds neither:
 * it offers the references whose tag (a byte of the hash) fits, and the
 * caller compares the entries. A group of slots is one cache line.
 *
 * There are no tombstones. A group counts the references that found it full
 * and went on, and a search ends at the first group that none has passed.
 */
#ifndef INVALCORE_SRC_REVMAP_INDEX_H
#define INVALCORE_SRC_REVMAP_INDEX_H

#include "compiler.h"
#include "revmap_internal.h"

#define IC_REVMAP_GROUP_FULL ((1U << IC_REVMAP_INTERNAL_GROUP_SLOTS) - 1)

/* An index grows when its groups hold this many on average. */
#define IC_REVMAP_GROUP_LOAD 9

/* A count that gets this high has lost track, and stays until a rebuild. */
#define IC_REVMAP_PASSED_MAX UINT8_MAX

/* A search in progress; after a hit, `group` and `slot` say where. */
typedef struct ic_revmap_probe {
    uint64_t hash;
    size_t steps;
    ic_revmap_group *group;
    unsigned candidates;
    unsigned slot;
} ic_revmap_probe;

/* Triangular steps reach every group once, and form no clusters. */
static inline ic_revmap_group *ic_revmap_group_at(const ic_revmap_index *index,
                                                  uint64_t hash, size_t steps)
{
    return &index->groups[((hash >> 32) + (uint64_t)steps * (steps + 1) / 2) &
                          index->mask];
}

/* Where a search goes on from `group`, `steps` from home; NULL if it ends. */
static inline ic_revmap_group *
ic_revmap_group_after(const ic_revmap_index *index,
                      const ic_revmap_group *group, uint64_t hash, size_t steps)
{
    /* After churn, every group of a small index may have been passed. */
    if (IC_LIKELY(group->passed == 0) || steps == index->mask)
        return NULL;
    return ic_revmap_group_at(index, hash, steps + 1);
}

#ifndef IC_REVMAP_INTERNAL_SSE2

static inline uint32_t ic_revmap_four_tags(const uint8_t *tags)
{
    return tags[0] | (uint32_t)tags[1] << 8 | (uint32_t)tags[2] << 16 |
           (uint32_t)tags[3] << 24;
}

/* A bit for each byte of `word` that is zero. */
static inline unsigned ic_revmap_zero_bytes(uint64_t word)
{
    const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f);
    uint64_t top_bits = ~(((word & low_bits) + low_bits) | word | low_bits);

    return (unsigned)(top_bits * UINT64_C(0x0002040810204081) >> 56);
}

/* As in revmap_inline.h, but comparing tags a word at a time. */
static inline unsigned
ic_revmap_internal_candidates(const ic_revmap_group *group, uint64_t hash)
{
    uint64_t wanted =
        ic_revmap_internal_tag(hash) * UINT64_C(0x0101010101010101);
    uint64_t first = ic_revmap_four_tags(group->tags) |
                     (uint64_t)ic_revmap_four_tags(group->tags + 4) << 32;
    uint64_t last = ic_revmap_four_tags(group->tags + 8);

    return (ic_revmap_zero_bytes(first ^ wanted) |
            ic_revmap_zero_bytes(last ^ wanted) << 8) &
           group->used;
}

#endif

static inline ic_revmap_probe
ic_revmap_probe_start(const ic_revmap_index *index, uint64_t hash)
{
    ic_revmap_probe probe;

    probe.hash = hash;
    probe.steps = 0;
    probe.group = ic_revmap_internal_home(index, hash);
    probe.candidates = ic_revmap_internal_candidates(probe.group, hash);
    probe.slot = 0;
    return probe;
}

/* Move to the next slot whose tag fits; false if there is none. */
static IC_ALWAYS_INLINE bool ic_revmap_probe_next(const ic_revmap_index *index,
                                                  ic_revmap_probe *probe)
{
    while (IC_UNLIKELY(probe->candidates == 0)) {
        ic_revmap_group *next = ic_revmap_group_after(
            index, probe->group, probe->hash, probe->steps++);

        if (next == NULL)
            return false;
        probe->group = next;
        probe->candidates =
            ic_revmap_internal_candidates(probe->group, probe->hash);
    }
    probe->slot = ic_lowest_bit(probe->candidates);
    probe->candidates &= probe->candidates - 1;
    return true;
}

static inline uint32_t ic_revmap_probe_ref(const ic_revmap_probe *probe)
{
    return probe->group->refs[probe->slot];
}

/* Find `ref` itself, which must be there under `hash`. Reads no entry. */
static IC_ALWAYS_INLINE ic_revmap_probe ic_revmap_index_locate(
    const ic_revmap_index *index, uint64_t hash, uint32_t ref)
{
    ic_revmap_probe probe = ic_revmap_probe_start(index, hash);

    while (ic_revmap_probe_next(index, &probe) &&
           ic_revmap_probe_ref(&probe) != ref)
        continue;
    return probe;
}

/* The group must have room. */
static inline void ic_revmap_group_insert(ic_revmap_group *group, uint64_t hash,
                                          uint32_t ref)
{
    uint64_t used = group->used;
    size_t slot = ic_lowest_bit(used + 1);

    group->used = (uint16_t)(used | (used + 1));
    group->tags[slot] = ic_revmap_internal_tag(hash);
    group->refs[slot] = ref;
}

/* The index must have room. */
static IC_ALWAYS_INLINE void ic_revmap_index_insert(ic_revmap_index *index,
                                                    uint64_t hash, uint32_t ref)
{
    ic_revmap_group *group = ic_revmap_internal_home(index, hash);
    size_t steps = 0;

    while (IC_UNLIKELY(group->used == IC_REVMAP_GROUP_FULL)) {
        if (group->passed != IC_REVMAP_PASSED_MAX)
            group->passed++;
        index->displaced++;
        group = ic_revmap_group_at(index, hash, ++steps);
    }
    ic_revmap_group_insert(group, hash, ref);
}

/* Empty the slot that `probe` has hit. */
static IC_ALWAYS_INLINE void
ic_revmap_index_remove(ic_revmap_index *index, const ic_revmap_probe *probe)
{
    size_t steps;

    probe->group->used = (uint16_t)(probe->group->used ^ 1U << probe->slot);
    for (steps = 0; IC_UNLIKELY(steps < probe->steps); steps++) {
        ic_revmap_group *group = ic_revmap_group_at(index, probe->hash, steps);

        if (group->passed != IC_REVMAP_PASSED_MAX)
            group->passed--;
        index->displaced--;
    }
}

#endif

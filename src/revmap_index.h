/*
 * revmap_index.h - an open-addressed table from hashes to entry references.
 *
 * A revmap has two, one for keys and one for values. An index holds neither:
 * it offers the references whose tag (a byte of the hash) fits, and the
 * caller compares the entries.
 *
 * There are no tombstones. A group counts the references that found it full
 * and went on, and a search ends at the first group that none has passed.
 */
#ifndef INVALCORE_SRC_REVMAP_INDEX_H
#define INVALCORE_SRC_REVMAP_INDEX_H

#include "compiler.h"
#include "revmap_internal.h"

#define IC_REVMAP_GROUP_FULL ((1U << IC_REVMAP_INTERNAL_GROUP_SLOTS) - 1)

/* A count that gets this high has lost track, and stays until a rebuild. */
#define IC_REVMAP_PASSED_MAX UINT8_MAX

/* A search in progress; after a hit, `group` and `slot` say where. */
typedef struct ic_revmap_probe {
    uint64_t hash;
    size_t steps;
    size_t group;
    unsigned candidates;
    unsigned slot;
} ic_revmap_probe;

/* Step number `steps` goes that far: all groups are reached, in no clusters. */
static inline size_t ic_revmap_step(const ic_revmap_index *index, size_t group,
                                    size_t steps)
{
    return (group + steps) & index->mask;
}

/* Whether a search ends at `group`, having taken `steps` to get there. */
static inline bool ic_revmap_ends_at(const ic_revmap_index *index, size_t group,
                                     size_t steps)
{
    /* After churn, every group of a small index may have been passed. */
    return IC_LIKELY(index->groups[group].passed == 0) || steps == index->mask;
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
    probe.candidates =
        ic_revmap_internal_candidates(&index->groups[probe.group], hash);
    probe.slot = 0;
    return probe;
}

/* Move to the next slot whose tag fits; false if there is none. */
static IC_ALWAYS_INLINE bool ic_revmap_probe_next(const ic_revmap_index *index,
                                                  ic_revmap_probe *probe)
{
    while (IC_UNLIKELY(probe->candidates == 0)) {
        if (ic_revmap_ends_at(index, probe->group, probe->steps))
            return false;
        probe->group = ic_revmap_step(index, probe->group, ++probe->steps);
        probe->candidates = ic_revmap_internal_candidates(
            &index->groups[probe->group], probe->hash);
    }
    probe->slot = ic_lowest_bit(probe->candidates);
    probe->candidates &= probe->candidates - 1;
    return true;
}

static inline uint32_t *ic_revmap_probe_ref(const ic_revmap_index *index,
                                            const ic_revmap_probe *probe)
{
    return &index->groups[probe->group].refs[probe->slot];
}

/* Find `ref` itself, which must be there under `hash`. Reads no entry. */
static IC_ALWAYS_INLINE ic_revmap_probe ic_revmap_index_locate(
    const ic_revmap_index *index, uint64_t hash, uint32_t ref)
{
    ic_revmap_probe probe = ic_revmap_probe_start(index, hash);

    /* The last candidate is the one, and that spares a cache miss. */
    while (ic_revmap_probe_next(index, &probe) &&
           IC_UNLIKELY((probe.candidates | index->groups[probe.group].passed) !=
                       0) &&
           *ic_revmap_probe_ref(index, &probe) != ref)
        continue;
    return probe;
}

static inline bool ic_revmap_has_room(const ic_revmap_index *index,
                                      size_t group)
{
    return index->groups[group].used != IC_REVMAP_GROUP_FULL;
}

/* The group must have room. */
static inline void ic_revmap_group_insert(ic_revmap_index *index, size_t number,
                                          uint64_t hash, uint32_t ref)
{
    ic_revmap_group *group = &index->groups[number];
    uint64_t used = group->used;
    size_t slot = ic_lowest_bit(used + 1);

    group->refs[slot] = ref;
    group->used = (uint16_t)(used | (used + 1));
    group->tags[slot] = ic_revmap_internal_tag(hash);
}

/* The index must have room. */
static IC_ALWAYS_INLINE void ic_revmap_index_insert(ic_revmap_index *index,
                                                    uint64_t hash, uint32_t ref)
{
    size_t group = ic_revmap_internal_home(index, hash);
    size_t steps = 0;

    while (IC_UNLIKELY(!ic_revmap_has_room(index, group))) {
        if (index->groups[group].passed != IC_REVMAP_PASSED_MAX)
            index->groups[group].passed++;
        index->displaced++;
        group = ic_revmap_step(index, group, ++steps);
    }
    ic_revmap_group_insert(index, group, hash, ref);
}

static inline void ic_revmap_group_remove(ic_revmap_group *group, unsigned slot)
{
    group->used = (uint16_t)(group->used ^ 1U << slot);
}

/* Empty the slot that `probe` has hit. */
static IC_ALWAYS_INLINE void
ic_revmap_index_remove(ic_revmap_index *index, const ic_revmap_probe *probe)
{
    size_t group = ic_revmap_internal_home(index, probe->hash);
    size_t steps = 0;

    ic_revmap_group_remove(&index->groups[probe->group], probe->slot);
    while (IC_UNLIKELY(steps < probe->steps)) {
        if (index->groups[group].passed != IC_REVMAP_PASSED_MAX)
            index->groups[group].passed--;
        index->displaced--;
        group = ic_revmap_step(index, group, ++steps);
    }
}

#endif

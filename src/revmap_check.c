/*
 * revmap_check.c - the audit of a revmap.
 *
 * Each stage follows only references that an earlier one has found sound.
 */
#include "invalcore/revmap.h"

#include "revmap_steps.h"

static size_t ic_revmap_count_bits(uint64_t bits)
{
    size_t count = 0;

    for (; bits != 0; bits &= bits - 1)
        count++;
    return count;
}

/* Whether `ref` names a slot of a slab that exists. */
static bool ic_revmap_is_slot(const ic_revmap *map, uint32_t ref)
{
    size_t number = ref >> IC_REVMAP_SLOT_BITS;

    return number < map->slabs.length && map->slabs.blocks[number] != NULL &&
           ref % IC_REVMAP_SLAB_SLOTS <
               ic_internal_revmap_slab_size(map, number);
}

static const char *ic_revmap_check_slabs(const ic_revmap *map)
{
    const ic_revmap_slabs *slabs = &map->slabs;
    size_t capacity = 0, live = 0, spare = 0;
    size_t i;
    uint32_t ref;

    for (i = 0; i < slabs->length; i++) {
        if (slabs->blocks[i] != NULL)
            capacity += ic_internal_revmap_slab_size(map, i);
    }
    if (capacity != slabs->capacity)
        return "the slabs do not add up to the capacity";

    for (i = 0; i < slabs->length * IC_REVMAP_SLAB_WORDS; i++) {
        uint64_t bits = slabs->live[i];

        if ((slabs->summary[i / 64] >> i % 64 & 1) != (bits != 0))
            return "the summary disagrees with the bitmap of live slots";
        if (bits != 0 &&
            !ic_revmap_is_slot(map, (uint32_t)i * 64 + ic_highest_bit(bits)))
            return "a live slot lies outside the slabs";
        live += ic_revmap_count_bits(bits);
    }
    if (live != map->count)
        return "the live slots do not add up to the count";

    for (ref = slabs->first_free; ref != IC_REVMAP_NONE && spare <= capacity;
         ref = ic_revmap_at(map, ref)->internal_older, spare++) {
        if (!ic_revmap_is_slot(map, ref) || ic_revmap_is_live(map, ref))
            return "the free list holds a slot that is not free";
    }
    if (live + spare != capacity)
        return "the free list has the wrong length";
    return NULL;
}

/* An index must hold `count` references, all to live entries. */
static const char *ic_revmap_check_slots(const ic_revmap *map,
                                         const ic_revmap_index *index,
                                         size_t count)
{
    uint64_t passed = 0;
    bool lost_track = false;
    size_t held = 0;
    size_t i;

    for (i = 0; i <= index->mask; i++) {
        const ic_revmap_group *group = &index->groups[i];
        unsigned used = group->used;

        if (used > IC_REVMAP_GROUP_FULL)
            return "a group uses a slot that it does not have";
        for (; used != 0; used &= used - 1, held++) {
            if (!ic_revmap_is_live(map, group->refs[ic_lowest_bit(used)]))
                return "an index refers to a free slot";
        }
        passed += group->passed;
        lost_track |= group->passed == IC_REVMAP_PASSED_MAX;
    }
    if (held != count)
        return "an index holds the wrong number of references";
    if (passed != index->displaced && !lost_track)
        return "the groups miscount the references that passed them";
    return NULL;
}

/* Audit the chain that starts at `ref`, and add its length to `total`. */
static const char *ic_revmap_check_chain(const ic_revmap *map, uint32_t ref,
                                         uint64_t kind, uint64_t value,
                                         size_t *total)
{
    uint32_t newer = IC_REVMAP_NONE;
    uint64_t newer_serial = map->serial + 1;
    bool newer_is_valid = true;

    for (; ref != IC_REVMAP_NONE; ++*total) {
        const ic_revmap_entry *entry;

        if (!ic_revmap_is_live(map, ref))
            return "a chain leads to a free slot";
        entry = ic_revmap_at(map, ref);
        if (entry->internal_newer != newer)
            return "the links of a chain disagree";
        if ((entry->internal_stamp & (IC_REVMAP_VALUED | IC_REVMAP_NEGATIVE)) !=
                kind ||
            entry->internal_value != value)
            return "an entry is in the wrong chain";
        if (ic_revmap_serial(entry) >= newer_serial)
            return "a chain is out of order";
        if (ic_revmap_reads_valid(map, entry) && !newer_is_valid)
            return "a valid entry lies behind a stale one";
        newer = ref;
        newer_serial = ic_revmap_serial(entry);
        newer_is_valid = ic_revmap_reads_valid(map, entry);
        ref = entry->internal_older;
    }
    return NULL;
}

/* What a walk over the entries has met so far. */
typedef struct ic_revmap_tally {
    size_t entries; /* unbound, or reached through a chain */
    size_t values;
} ic_revmap_tally;

static const char *ic_revmap_check_entry(const ic_revmap *map, uint32_t ref,
                                         ic_revmap_tally *tally)
{
    const ic_revmap_entry *entry = ic_revmap_at(map, ref);
    ic_revmap_probe probe;

    if (ic_revmap_find_any(map, ic_revmap_key(entry)) != entry)
        return "an entry cannot be found by its key";
    if (entry->internal_stamp == IC_REVMAP_UNBOUND) {
        tally->entries++;
        if ((entry->internal_newer & entry->internal_older) != IC_REVMAP_NONE)
            return "an unbound entry is linked to another";
    }
    if ((entry->internal_stamp & IC_REVMAP_VALUED) == 0 ||
        entry->internal_newer != IC_REVMAP_NONE)
        return NULL;
    if (ic_revmap_search_value(map, entry->internal_value, &probe) != ref)
        return "a chain cannot be found by its value";
    if (!ic_revmap_internal_may_have(&map->head, probe.hash))
        return "a value is missing from the filter";
    tally->values++;
    return ic_revmap_check_chain(map, ref, IC_REVMAP_VALUED,
                                 entry->internal_value, &tally->entries);
}

const char *ic_revmap_check(const ic_revmap *map)
{
    ic_revmap_tally tally = {0, 0};
    const char *fault = ic_revmap_check_slabs(map);
    uint32_t ref = 0;

    if (fault == NULL)
        fault = ic_revmap_check_slots(map, &map->head.keys, map->count);
    if (fault == NULL)
        fault = ic_revmap_check_slots(map, &map->values, map->value_count);
    if (fault == NULL)
        fault = ic_revmap_check_chain(map, map->head.negatives,
                                      IC_REVMAP_NEGATIVE, 0, &tally.entries);
    while (fault == NULL &&
           (ref = ic_revmap_live_from(map, ref)) != IC_REVMAP_NONE)
        fault = ic_revmap_check_entry(map, ref++, &tally);
    if (fault != NULL)
        return fault;
    if (tally.entries != map->count)
        return "a bound entry is in no chain";
    if (tally.values != map->value_count)
        return "the value index refers to an entry that heads no chain";
    return NULL;
}

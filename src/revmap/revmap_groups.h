/*
 * revmap_groups.h - the entries that share a value, in the order of binding.
 *
 * The negative entries form one more group, and so do the deferred ones. A
 * group is a treap ordered by serial and held by its newest entry. Like a
 * doubly linked list, it adds at that end, removes anywhere and steps in
 * expected O(1). Unlike one, it finds a serial in O(log n), so a cursor whose
 * entry has gone need not walk back to its place.
 *
 * The newest entry has no newer child, and uses that link for its bucket's
 * chain. An unbound entry is a tree of its own that nothing holds.
 */
#ifndef INVALCORE_SRC_REVMAP_GROUPS_H
#define INVALCORE_SRC_REVMAP_GROUPS_H

#include "revmap_index.h"

/* Bind an entry that is in no group, as the newest of its own. */
IC_API void ic_internal_revmap_bind(ic_revmap *map, uint32_t ref, uint64_t kind,
                                    uint64_t value);

/* Take an entry out of its group, to be bound anew or freed. */
IC_API void ic_internal_revmap_leave_group(ic_revmap *map, uint32_t ref);

/* The next older entry of the group, or NONE. */
IC_API uint32_t ic_internal_revmap_older(const ic_revmap *map, uint32_t ref);

/* The newest entry of a group whose serial is at most `serial`, or NONE. */
IC_API uint32_t ic_internal_revmap_seek(const ic_revmap *map, uint64_t kind,
                                        uint64_t value, uint64_t serial);

/* The reference of a live entry. */
IC_API uint32_t ic_internal_revmap_ref_of(const ic_revmap *map,
                                          const ic_revmap_entry *entry);

/* A parent's is above its children's. */
static inline uint64_t ic_revmap_priority(const ic_revmap *map,
                                          const ic_revmap_entry *entry)
{
    return ic_hash(map->seed, ic_revmap_serial(entry));
}

/* Give an entry a new binding, in a tree of its own. */
static inline void ic_revmap_stamp(ic_revmap *map, uint32_t ref,
                                   ic_revmap_entry *entry, uint64_t kind,
                                   uint64_t value)
{
    map->serial += IC_REVMAP_SERIAL_STEP;
    entry->internal_parent = ref;
    entry->internal_older = entry->internal_newer = IC_REVMAP_NONE;
    entry->internal_marked_by = 0;
    entry->internal_value = value;
    entry->internal_stamp =
        kind == IC_REVMAP_UNBOUND
            ? kind
            : IC_REVMAP_FRESH | map->serial | IC_REVMAP_NEWEST | kind;
}

/* Bind an entry to a value that has no group yet. */
static IC_ALWAYS_INLINE void ic_revmap_start_group(ic_revmap *map, uint32_t ref,
                                                   ic_revmap_entry *entry,
                                                   uint64_t value)
{
    ic_revmap_stamp(map, ref, entry, IC_REVMAP_VALUED, value);
    ic_revmap_count_member(map, &map->head.values,
                           ic_revmap_link_value(map, ref, entry));
}

static inline bool ic_revmap_is_alone(uint32_t ref,
                                      const ic_revmap_entry *newest)
{
    return newest->internal_parent == ref &&
           newest->internal_older == IC_REVMAP_NONE;
}

/* Whether `ref` has been neither removed nor rebound since it had `serial`. */
static inline bool ic_revmap_is_still(const ic_revmap *map, uint32_t ref,
                                      uint64_t serial)
{
    return ic_revmap_is_live(map, ref) &&
           ic_revmap_serial(ic_revmap_at(map, ref)) == serial;
}

/* Start a scan of a group, without the entries bound after `serial`. */
IC_API ic_revmap_cursor ic_internal_revmap_scan_group(const ic_revmap *map,
                                                      uint64_t kind,
                                                      uint64_t value,
                                                      uint64_t serial);

/* ic_revmap_next, as a reference or NONE. */
IC_API uint32_t ic_internal_revmap_next(const ic_revmap *map,
                                        ic_revmap_cursor *cursor);

#endif

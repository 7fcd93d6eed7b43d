/* revmap_internal.h - a revmap's layout. revmap.c has the overview. */
#ifndef INVALCORE_SRC_REVMAP_INTERNAL_H
#define INVALCORE_SRC_REVMAP_INTERNAL_H

#include "invalcore/revmap.h"

#include "../base/hash.h"
#include "../base/history.h"
#include "../base/poison.h"
#include "../base/pool.h"

/* An entry's stamp, from its lowest bit up. An unbound one has serial 0. */
#define IC_REVMAP_VALUED UINT64_C(0x1)
#define IC_REVMAP_NEGATIVE UINT64_C(0x2)
#define IC_REVMAP_NEWEST UINT64_C(0x4)    /* of its group */
#define IC_REVMAP_SWEPT UINT64_C(0x8)     /* it and all older ones are stale */
#define IC_REVMAP_MARKED UINT64_C(0x10)   /* queued by a marking */
#define IC_REVMAP_DOOMED UINT64_C(0x20)   /* queued by an eviction */
#define IC_REVMAP_EVICTING UINT64_C(0x40) /* which has called its hook */
#define IC_REVMAP_HELD UINT64_C(0x80)     /* a hook may be reading it */
#define IC_REVMAP_HOOK_STEP UINT64_C(0x100)
#define IC_REVMAP_SERIAL_STEP (IC_REVMAP_HOOK_STEP * IC_REVMAP_HOOKS)

/*
 * This lies above the serial, so that one comparison with `valid_from` catches
 * an entry that was marked stale by itself, or with all the others.
 */
#define IC_REVMAP_FRESH (UINT64_C(1) << 63)

/* So many calls may nest before the next leaves its hooks to the last. */
#define IC_REVMAP_NESTING 16

/* Some must nest further. Those beyond the last of these levels share it. */
#define IC_REVMAP_LEVELS 40

/* Queued entries name their hook by a number below this, or by 0 if none. */
#define IC_REVMAP_HOOKS 16

/*
 * The queue is in sections: see revmap_invalidate.c. The first entry of each
 * has the section's number for its predecessor, so all are below 64, the first
 * slot.
 */
enum {
    IC_REVMAP_ANY_MARKING = 1, /* for the next such call, whatever its hook */
    IC_REVMAP_ANY_EVICTION,
    IC_REVMAP_SPENT,   /* their eviction has called its hook */
    IC_REVMAP_BY_HOOK, /* for the next call with that hook */
    IC_REVMAP_BY_LEVEL = IC_REVMAP_BY_HOOK + IC_REVMAP_HOOKS,
    IC_REVMAP_SECTIONS = IC_REVMAP_BY_LEVEL + IC_REVMAP_LEVELS
};

#define IC_REVMAP_SLAB_SLOTS IC_INTERNAL_REVMAP_SLAB_SLOTS

/* This much of a free slot stays readable, for its link. */
#define IC_REVMAP_UNPOISONED 8

/* A call that is in a hook, or was when that hook threw. */
typedef struct ic_revmap_level {
    uintptr_t frame;
    ic_revmap_hook hook;
    void *context;
    size_t credit; /* its entries that nested calls have removed */
} ic_revmap_level;

typedef struct ic_revmap_queue {
    uint32_t firsts[IC_REVMAP_SECTIONS];
    ic_revmap_level levels[IC_REVMAP_LEVELS];
    ic_revmap_hook hooks[IC_REVMAP_HOOKS];
    uint32_t hook_users[IC_REVMAP_HOOKS]; /* entries; a number is free at 0 */
} ic_revmap_queue;

/* The history's storage follows in the same allocation. */
struct ic_revmap {
    ic_internal_revmap_head head;
    ic_pool pool;
    uint32_t table_room; /* entries that both tables have room for */
    uint32_t slab_count; /* in the directory, missing ones too */
    uint32_t first_gap;  /* every slab from 1 up to this one exists */
    uint32_t slab_slots; /* fewer than 64 if entries are large */
    uint64_t *live;      /* by slab: a bit for each slot that holds an entry */
    uint64_t *occupied;  /* a bit for each slab with an entry in it */
    size_t payload_offset;
    uint64_t serial;        /* the latest given out */
    uint64_t key_changed;   /* the clock just after a key was last recorded */
    uint64_t value_changed; /* the same for a value, as it was then */
    ic_revmap_options options;
    ic_revmap_queue queue;
};

/* revmap_slabs.c */
IC_INTERNAL void ic_internal_revmap_lay_out(ic_revmap *map);
IC_INTERNAL size_t ic_internal_revmap_slabs_limit(const ic_revmap *map);
IC_INTERNAL size_t ic_internal_revmap_slabs_bytes(const ic_revmap *map);
IC_INTERNAL bool ic_internal_revmap_add_slab(ic_revmap *map);
IC_INTERNAL bool ic_internal_revmap_shrink_slabs(ic_revmap *map);
IC_INTERNAL void ic_internal_revmap_release_slabs(ic_revmap *map);

/* The first slot from `slot` on that holds an entry, or IC_NONE. */
IC_INTERNAL uint32_t ic_internal_revmap_live_from(const ic_revmap *map,
                                                  uint32_t slot);

/* revmap_entries.c: take an entry out of the map, but keep its slot. */
IC_INTERNAL void ic_internal_revmap_unlink(ic_revmap *map, uint32_t slot);

/* Unlink an entry, and free its slot. */
IC_INTERNAL void ic_internal_revmap_remove(ic_revmap *map, uint32_t slot);

/* The word of a key of any size. */
IC_INTERNAL uint64_t ic_internal_revmap_fold_key(const ic_revmap *map,
                                                 const void *key);

/* The slot of the entry for `key`, or IC_NONE. */
IC_INTERNAL uint32_t ic_internal_revmap_slot_of(const ic_revmap *map,
                                                const void *key);

/* revmap_fills.c: tell the fills under way that `key` has changed. */
IC_INTERNAL void ic_internal_revmap_note_key(ic_revmap *map, const void *key);

static inline ic_revmap_entry *ic_revmap_at(const ic_revmap *map, uint32_t slot)
{
    return ic_internal_revmap_at(map, slot);
}

/* Whether a slot holds an entry. It may be any number. */
static inline bool ic_revmap_is_live(const void *store, uint32_t slot)
{
    const ic_revmap *map = store;
    uint32_t slab = slot / IC_REVMAP_SLAB_SLOTS;

    return slab < map->slab_count &&
           (map->live[slab] >> slot % IC_REVMAP_SLAB_SLOTS & 1) != 0;
}

/* The header has no room for this link, so a slab ends in an array of them. */
static inline uint32_t *ic_revmap_queued_previous(const ic_revmap *map,
                                                  uint32_t slot)
{
    void *links = map->head.slabs[slot / IC_REVMAP_SLAB_SLOTS] +
                  map->slab_slots * map->head.stride;

    return (uint32_t *)links + slot % IC_REVMAP_SLAB_SLOTS;
}

static inline bool ic_revmap_has(const ic_revmap_entry *entry, uint64_t flags)
{
    return (entry->internal_stamp & flags) != 0;
}

static inline uint64_t ic_revmap_serial(const ic_revmap_entry *entry)
{
    return entry->internal_stamp & (IC_REVMAP_FRESH - IC_REVMAP_SERIAL_STEP);
}

/* Whether an entry has been evicted, and only its slot is kept for a hook. */
static inline bool ic_revmap_is_gone(const ic_revmap_entry *entry)
{
    return ic_revmap_has(entry, IC_REVMAP_EVICTING) &&
           ic_revmap_serial(entry) == 0;
}

static inline bool ic_revmap_reads_valid(const ic_revmap *map,
                                         const ic_revmap_entry *entry)
{
    return entry->internal_stamp >= map->head.valid_from;
}

/*
 * Hide where a caller's key lies. With link-time optimisation, a compiler that
 * knew its size would warn of the code that serves longer keys.
 */
static inline const void *ic_revmap_opaque(const void *key)
{
    const void *volatile hidden = key;

    return hidden;
}

/* A key of up to 8 bytes is its own word. */
static IC_ALWAYS_INLINE uint64_t ic_revmap_key_word(const ic_revmap *map,
                                                    const void *key,
                                                    size_t size)
{
    if (IC_LIKELY(size == 8) || size == 4)
        return ic_load_word(key, size);
    return ic_internal_revmap_fold_key(map, key);
}

static inline uint32_t *ic_revmap_key_link(const void *map, uint32_t slot)
{
    return &ic_revmap_at(map, slot)->internal_next;
}

static inline uint64_t ic_revmap_key_at(const void *store, uint32_t slot)
{
    const ic_revmap *map = store;

    return ic_revmap_key_word(map, ic_revmap_at(map, slot) + 1,
                              map->head.key_size);
}

/* The members of the table of keys: all entries. */
static inline ic_members ic_revmap_keys(const ic_revmap *map)
{
    return (ic_members){map, ic_revmap_key_link, ic_revmap_key_at, false};
}

static inline uint32_t *ic_revmap_value_link(const void *map, uint32_t slot)
{
    return &ic_revmap_at(map, slot)->internal_newer;
}

static inline uint64_t ic_revmap_value_at(const void *map, uint32_t slot)
{
    return ic_revmap_at(map, slot)->internal_value;
}

/* The members of the table of values: the newest entry of each. */
static inline ic_members ic_revmap_values(const ic_revmap *map)
{
    return (ic_members){map, ic_revmap_value_link, ic_revmap_value_at, true};
}

/* The entry last bound to `value`, or IC_NONE. */
static inline uint32_t ic_revmap_newest(const ic_revmap *map, uint64_t value)
{
    return ic_table_find(&map->head.values, ic_revmap_values(map), value);
}

/* Let a memory checker object to any use of a free slot. */
static inline void ic_revmap_poison(const ic_revmap *map,
                                    ic_revmap_entry *entry)
{
    /* An arena is reused without notice, so nobody would lift the poison. */
    if (map->options.allocator.release != NULL)
        ic_poison((unsigned char *)entry + IC_REVMAP_UNPOISONED,
                  map->head.stride - IC_REVMAP_UNPOISONED);
}

#endif

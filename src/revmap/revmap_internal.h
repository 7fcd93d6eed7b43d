/* revmap_internal.h - a revmap's fields. revmap.c has the overview. */
#ifndef INVALCORE_SRC_REVMAP_INTERNAL_H
#define INVALCORE_SRC_REVMAP_INTERNAL_H

#include "invalcore/revmap.h"

#include "revmap_bitmap.h"

/* An entry's stamp holds its kind, some flags and its serial. */
#define IC_REVMAP_UNBOUND UINT64_C(0) /* the whole of such a stamp */
#define IC_REVMAP_VALUED UINT64_C(1)
#define IC_REVMAP_NEGATIVE UINT64_C(2)
#define IC_REVMAP_DEFERRED UINT64_C(3) /* by ic_revmap_evict_later */
#define IC_REVMAP_KIND UINT64_C(3)
#define IC_REVMAP_NEWEST UINT64_C(4)    /* of its group */
#define IC_REVMAP_LONE UINT64_C(8)      /* stale, perhaps among valid ones */
#define IC_REVMAP_HOOK_DUE UINT64_C(16) /* from the call that marked it */
#define IC_REVMAP_EVICTING UINT64_C(32) /* its eviction hook has been run */
#define IC_REVMAP_SERIAL_STEP UINT64_C(64)

/*
 * This lies above the serial, so that one comparison with `valid_from` catches
 * an entry that was marked stale itself, or with all the others.
 */
#define IC_REVMAP_FRESH (UINT64_C(1) << 63)

/* A bucket of each index, and their filters. */
#define IC_REVMAP_BUCKET_BYTES \
    (sizeof(ic_revmap_entry *) + sizeof(uint32_t) + 2 * sizeof(uint16_t))

/* The smallest indexes lie in the map itself. */
#define IC_REVMAP_FIRST_BUCKETS 8

typedef ic_internal_revmap_index ic_revmap_index;

/* See revmap_slabs.h. One block, the directory, holds the first four. */
typedef struct ic_revmap_slabs {
    ic_revmap_bitmap live;    /* references of entries; starts the block */
    ic_revmap_bitmap due;     /* those marked stale for a later hook */
    ic_revmap_bitmap present; /* numbers of the slabs that exist */
    unsigned char **blocks;   /* by number */
    size_t stride;            /* bytes in a slot */
    size_t capacity;          /* slots in all slabs */
    uint32_t first_gap;       /* every slab below this one exists */
    uint32_t first_free;
} ic_revmap_slabs;

struct ic_revmap {
    ic_internal_revmap_head head;
    uint32_t *value_buckets; /* as many as for keys, so rebinding fits */
    size_t buckets;          /* in each index: a power of two */
    size_t index_capacity;   /* the count at which the indexes must grow */
    uint64_t serial;         /* the latest one given out */
    uint64_t seed;
    uint64_t first_good_ticket; /* earlier ones are void for every value */
    ic_revmap_slabs slabs;
    ic_allocator allocator;
    void *index_block; /* both indexes; NULL for those below */
    uint64_t first_indexes[IC_REVMAP_FIRST_BUCKETS * IC_REVMAP_BUCKET_BYTES /
                           sizeof(uint64_t)];
};

static inline uint64_t ic_revmap_kind(const ic_revmap_entry *entry)
{
    return entry->internal_stamp & IC_REVMAP_KIND;
}

static inline uint64_t ic_revmap_serial(const ic_revmap_entry *entry)
{
    return entry->internal_stamp & (IC_REVMAP_FRESH - IC_REVMAP_SERIAL_STEP);
}

static inline bool ic_revmap_has_flag(const ic_revmap_entry *entry,
                                      uint64_t flag)
{
    return (entry->internal_stamp & flag) != 0;
}

static inline bool ic_revmap_reads_valid(const ic_revmap *map,
                                         const ic_revmap_entry *entry)
{
    return entry->internal_stamp >= map->head.valid_from;
}

/* Whether valid entries may come after this one in its group. */
static inline bool ic_revmap_may_precede_valid(const ic_revmap *map,
                                               const ic_revmap_entry *entry)
{
    return ic_revmap_reads_valid(map, entry) ||
           ic_revmap_has_flag(entry, IC_REVMAP_LONE);
}

static inline void ic_revmap_void_tickets(ic_revmap *map)
{
    map->first_good_ticket = ++map->head.ticket;
}

/* Keys and payloads are aligned to 8. */
static inline size_t ic_revmap_padded(size_t size)
{
    return (size + 7) / 8 * 8;
}

/* Make room for one entry more. */
IC_API ic_status ic_internal_revmap_grow(ic_revmap *map);

/* Take an entry out of its group and the key index, and free its slot. */
IC_API void ic_internal_revmap_remove(ic_revmap *map, uint32_t ref);

#endif

/*
 * revmap_internal.h - a revmap's layout.
 *
 * The key index refers to every entry. Entries of one value form a doubly
 * linked chain, the latest bound first, and the value index refers to each
 * chain's head. Negative entries form one more chain.
 *
 * An invalidation marks a whole chain and binding adds at the head, so the
 * valid entries of a chain always come before the stale ones.
 */
#ifndef INVALCORE_SRC_REVMAP_INTERNAL_H
#define INVALCORE_SRC_REVMAP_INTERNAL_H

#include "invalcore/revmap.h"

/* A reference to no entry. */
#define IC_REVMAP_NONE UINT32_MAX

/*
 * An entry's stamp holds flags and a serial, which is new at each binding and
 * never repeats. FRESH lies above the serial, so that one comparison with
 * `valid_from` catches an entry marked stale alone or with all the others.
 */
#define IC_REVMAP_UNBOUND UINT64_C(0) /* the whole of such a stamp */
#define IC_REVMAP_VALUED UINT64_C(1)
#define IC_REVMAP_NEGATIVE UINT64_C(2)
#define IC_REVMAP_HOOK_DUE UINT64_C(4) /* marked stale; its hook is to run */
#define IC_REVMAP_EVICTING UINT64_C(8) /* its eviction hook has been run */
#define IC_REVMAP_SERIAL_STEP UINT64_C(16)
#define IC_REVMAP_FRESH (UINT64_C(1) << 63)

/* The key size that has code of its own on every hot path. */
#define IC_REVMAP_WORD_KEY sizeof(uint64_t)

/* Words of the filter that belong to each group of the value index. */
#define IC_REVMAP_FILTER_WORDS 2

typedef ic_revmap_internal_group ic_revmap_group;
typedef ic_revmap_internal_index ic_revmap_index;

/* One group of each index, and their part of the filter. */
#define IC_REVMAP_BYTES_PER_GROUP \
    (2 * sizeof(ic_revmap_group) + sizeof(uint64_t[IC_REVMAP_FILTER_WORDS]))

/* See revmap_slabs.h. One block holds three arrays here and `head.slabs`. */
typedef struct ic_revmap_slabs {
    uint64_t *live;    /* a bit for each reference; starts the block */
    uint64_t *summary; /* a bit for each word of `live` that is not 0 */
    void **blocks;     /* each slab as it was allocated, or NULL */
    size_t length;     /* slabs that the arrays have room for */
    size_t first_gap;  /* every slab below this one exists */
    size_t capacity;   /* slots in all slabs */
    size_t bytes;
    uint32_t first_free;
} ic_revmap_slabs;

struct ic_revmap {
    ic_revmap_internal_head head;
    ic_revmap_index values; /* as large as the keys', so rebinding fits */
    uint64_t serial;        /* the latest one given out */
    size_t index_capacity;  /* the count at which the indexes must grow */
    size_t count;
    size_t value_count;
    ic_revmap_slabs slabs;
    ic_allocator allocator;
    void *index_block; /* both indexes and the filter; NULL for those below */
    uint64_t first_indexes[IC_REVMAP_BYTES_PER_GROUP / sizeof(uint64_t)];
};

#endif

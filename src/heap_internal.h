/*
 * heap_internal.h - the layout of a heap.
 *
 * An entry owns a slot, which indexes `records`, `places`, `keys` and `links`.
 * The tree is two arrays indexed by position: `ranks` orders it, and `owners`
 * leads back to the slots. So a sift compares adjacent integers, and neither
 * hashes nor follows a pointer. All arrays share one block, which makes growth
 * a single allocation.
 */
#ifndef INVALCORE_SRC_HEAP_INTERNAL_H
#define INVALCORE_SRC_HEAP_INTERNAL_H

#include "invalcore/heap.h"

#include "compiler.h"
#include "hash.h"

#define IC_HEAP_NO_SLOT UINT32_MAX
#define IC_HEAP_WIDEST 8 /* the greatest arity */

#define IC_HEAP_WAITING_ROOM IC_HEAP_INTERNAL_WAITING_ROOM
#define IC_HEAP_FIRST_WAITING IC_HEAP_INTERNAL_FIRST_WAITING

/* Up to here, scanning every entry costs less than keeping a tree. */
#define IC_HEAP_SCAN_LIMIT 32

/* A handle is a serial number, never 0, above the slot it was issued for. */
#define IC_HEAP_SERIAL_STEP ((uint64_t)IC_HEAP_MAX_ENTRIES)

/* The handle of a free slot is its ic_heap_vacancy(). */
typedef ic_heap_internal_record ic_heap_record;

/*
 * Store an entry at `position`, or as far in one direction as it belongs. It
 * returns IC_OK, so that a caller can jump to it and need no stack frame.
 */
typedef ic_status (*ic_heap_sifter)(ic_heap *heap, size_t position,
                                    uint64_t rank, uint32_t slot);

/* The one block, and the arrays within it. */
typedef struct ic_heap_storage {
    ic_heap_record *records;
    uint32_t *places; /* in a free slot, the next free slot */

    /*
     * A rank is a priority XOR `flip`, so that the highest is always the best.
     * IC_HEAP_WIDEST zeros follow the last, so that a sift can treat every
     * family of children as complete.
     */
    uint64_t *ranks;
    uint32_t *owners;

    /* Keyed heaps only. Chains of slots leave no tombstones. */
    uint64_t *keys;
    uint32_t *links;
    uint32_t *buckets;
    size_t bucket_count; /* a power of two, or 0 */

    /*
     * Shrinking moves entries out of the slots that their handles name. This
     * table, open-addressed by handle, says where to. A lookup checks the
     * slot's record, so nothing is ever removed from it.
     */
    uint32_t *forwards;
    size_t forward_count; /* a power of two, or 0 */

    size_t capacity;
    void *block;
    size_t block_size;
} ic_heap_storage;

struct ic_heap {
    /*
     * Its `records` and `places` repeat those of `storage`. Slots from
     * `used_slots` on hold nothing, not even a vacancy. `flip` is all ones if
     * the smallest is best, otherwise 0. Unused `waiting_ranks` are 0.
     */
    ic_heap_internal_head head;
    uint32_t waiting_slots[IC_HEAP_WAITING_ROOM];

    ic_heap_storage storage;
    size_t placed;         /* entries in the tree */
    size_t waiting;        /* entries not yet in the tree */
    size_t waiting_room;   /* 0 with a comparator, whose data may change */
    uint64_t serial;       /* of the latest handle, shifted into place */
    uint64_t newest_moved; /* no forwarded handle is greater */
    uint32_t free_slot;
    unsigned arity_bits; /* log2 of the arity */
    ic_heap_sifter rise;
    ic_heap_sifter sink;
    ic_heap_options options;
};

/* heap_storage.c */

/* Make room for more entries than now fit. */
IC_API ic_status ic_internal_heap_grow(ic_heap *heap);

/* The slot that a shrink moved this handle's entry to, or IC_HEAP_NO_SLOT. */
IC_API uint32_t ic_internal_heap_forward(const ic_heap *heap,
                                         ic_heap_handle handle);

/* heap_order.c */

/* Set `rise` and `sink` to suit the options. */
IC_API void ic_internal_heap_choose_sifters(ic_heap *heap);

/* Move every waiting entry into the tree. */
IC_API void ic_internal_heap_settle(ic_heap *heap);

/* Restore the order of the whole tree. */
IC_API void ic_internal_heap_reorder(ic_heap *heap);

/* Whether the entry at `position` is strictly better than that at `other`. */
IC_API bool ic_internal_heap_precedes(const ic_heap *heap, size_t position,
                                      size_t other);

static inline uint32_t ic_heap_home_slot(ic_heap_handle handle)
{
    return (uint32_t)(handle % IC_HEAP_SERIAL_STEP);
}

/* Equals no handle that leads to this slot, not even a made-up one. */
static inline ic_heap_handle ic_heap_vacancy(uint32_t slot)
{
    return slot ^ 1;
}

static inline bool ic_heap_is_vacant(const ic_heap_storage *storage,
                                     size_t slot)
{
    return storage->records[slot].handle < IC_HEAP_SERIAL_STEP;
}

static inline bool ic_heap_is_at_home(const ic_heap *heap,
                                      ic_heap_handle handle)
{
    uint32_t slot = ic_heap_home_slot(handle);

    return slot < heap->head.used_slots &&
           heap->storage.records[slot].handle == handle;
}

static inline uint32_t ic_heap_slot_of_handle(const ic_heap *heap,
                                              ic_heap_handle handle)
{
    if (IC_LIKELY(ic_heap_is_at_home(heap, handle)))
        return ic_heap_home_slot(handle);
    return ic_internal_heap_forward(heap, handle);
}

/* There must be buckets. */
static inline uint32_t *ic_heap_bucket(const ic_heap *heap, uint64_t key)
{
    return &heap->storage.buckets[ic_hash(heap->options.seed, key) &
                                  (heap->storage.bucket_count - 1)];
}

/* The link that leads to `key`, or else the one that ends its chain. */
static inline uint32_t *ic_heap_link_to(const ic_heap *heap, uint64_t key)
{
    uint32_t *link = ic_heap_bucket(heap, key);

    while (*link != IC_HEAP_NO_SLOT && heap->storage.keys[*link] != key)
        link = &heap->storage.links[*link];
    return link;
}

static inline uint32_t ic_heap_slot_of_key(const ic_heap *heap, uint64_t key)
{
    if (IC_UNLIKELY(heap->storage.bucket_count == 0))
        return IC_HEAP_NO_SLOT;
    return *ic_heap_link_to(heap, key);
}

/* Put `slot` into a chain, just where `link` points. */
static inline void ic_heap_link(ic_heap *heap, uint32_t *link, uint32_t slot)
{
    heap->storage.links[slot] = *link;
    *link = slot;
}

static inline void ic_heap_store(const ic_heap_storage *storage,
                                 size_t position, uint64_t rank, uint32_t slot)
{
    storage->ranks[position] = rank;
    storage->owners[position] = slot;
    storage->places[slot] = (uint32_t)position;
}

static inline size_t ic_heap_parent(const ic_heap *heap, size_t position)
{
    return (position - 1) >> heap->arity_bits;
}

/* Lengthen the tree by a position, which the caller must fill. */
static inline size_t ic_heap_extend(ic_heap *heap)
{
    heap->storage.ranks[heap->placed + IC_HEAP_WIDEST] = 0;
    return heap->placed++;
}

static inline void ic_heap_describe(const ic_heap *heap, uint32_t slot,
                                    uint64_t rank, ic_heap_entry *entry)
{
    entry->handle = heap->storage.records[slot].handle;
    entry->key = heap->options.keyed ? heap->storage.keys[slot] : 0;
    entry->priority = rank ^ heap->head.flip;
    entry->data = heap->storage.records[slot].data;
}

static inline void ic_heap_describe_position(const ic_heap *heap,
                                             size_t position,
                                             ic_heap_entry *entry)
{
    ic_heap_describe(heap, heap->storage.owners[position],
                     heap->storage.ranks[position], entry);
}

#endif

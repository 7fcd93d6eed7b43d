/*
 * heap_internal.h - the layout of a heap.
 *
 * An entry owns a slot, which indexes `records`, `places` and `chained`.
 * The tree is two arrays indexed by position: `ranks` orders it, and `owners`
 * leads back to the slots. So a sift compares adjacent integers, and neither
 * hashes nor follows a pointer. All arrays share one block, which makes growth
 * a single allocation.
 *
 * A new entry waits outside the tree, in the seat that its slot maps to, until
 * the order is needed. If that seat is taken, it enters the tree at once.
 */
#ifndef INVALCORE_SRC_HEAP_INTERNAL_H
#define INVALCORE_SRC_HEAP_INTERNAL_H

#include "invalcore/heap.h"

#include <string.h>

#include "compiler.h"
#include "hash.h"

#define IC_HEAP_NO_SLOT UINT32_MAX
#define IC_HEAP_WIDEST 8 /* the greatest arity */

#define IC_HEAP_WAITING_ROOM IC_HEAP_INTERNAL_WAITING_ROOM
#define IC_HEAP_SEAT_WORDS (IC_HEAP_WAITING_ROOM / 64)

/* The place of an entry that has no position yet. */
#define IC_HEAP_WAITING UINT32_MAX

/* Up to this many seats, scanning them costs less than keeping a tree. */
#define IC_HEAP_SCAN_LIMIT 32

/* A handle is a serial number, never 0, above the slot it was issued for. */
#define IC_HEAP_SERIAL_STEP ((uint64_t)IC_HEAP_MAX_ENTRIES)

typedef struct ic_heap_record {
    ic_heap_handle handle; /* ic_heap_vacancy() in a free slot */
    void *data;
} ic_heap_record;

/* Twelve bytes, so that following a chain misses the cache once a step. */
typedef struct ic_heap_chained {
    unsigned char key[sizeof(uint64_t)];
    uint32_t next;
} ic_heap_chained;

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
    ic_heap_chained *chained;
    uint32_t *buckets;
    size_t bucket_count; /* a power of two, or 0 */

    /*
     * Shrinking moves entries out of the slots that their handles name. This
     * table, open-addressed by handle, says where to. A lookup checks the
     * slot's record, so nothing is ever removed from it.
     */
    uint32_t *forwards;
    size_t forward_count; /* at most 2^31 */

    size_t capacity;
    void *block;
    size_t block_size;
} ic_heap_storage;

struct ic_heap {
    /*
     * An empty seat has rank 0 and the handle ic_heap_vacancy(). `flip` is all
     * ones if the smallest is best, otherwise 0.
     */
    ic_heap_internal_head head;
    uint64_t taken_seats[IC_HEAP_SEAT_WORDS]; /* a bit each */

    ic_heap_storage storage;
    size_t used_slots;     /* later slots hold nothing, not even a vacancy */
    size_t placed;         /* entries in the tree */
    size_t waiting;        /* entries in seats; none with a comparator */
    uint64_t serial;       /* of the latest handle, shifted into place */
    uint64_t newest_moved; /* no forwarded handle is greater */
    uint32_t free_slot;
    uint32_t last_seated; /* a slot, whose entry may have left since */
    unsigned arity_bits;  /* log2 of the arity */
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

/* Equals no handle that leads to this slot or seat, even a made-up one. */
static inline ic_heap_handle ic_heap_vacancy(size_t index)
{
    return index ^ 1;
}

static inline bool ic_heap_is_vacant(const ic_heap_storage *storage,
                                     size_t slot)
{
    return storage->records[slot].handle < IC_HEAP_SERIAL_STEP;
}

/* A slot and a handle issued for it give the same seat. */
static inline size_t ic_heap_seat(uint64_t slot_or_handle)
{
    return (size_t)(slot_or_handle % IC_HEAP_WAITING_ROOM);
}

static inline bool ic_heap_seat_is_taken(const ic_heap *heap, size_t seat)
{
    return heap->head.waiting_handles[seat] >= IC_HEAP_SERIAL_STEP;
}

static inline uint32_t ic_heap_slot_in_seat(const ic_heap *heap, size_t seat)
{
    return ic_heap_home_slot(heap->head.waiting_handles[seat]);
}

/* Some entry must be waiting. */
static inline size_t ic_heap_first_taken_seat(const ic_heap *heap)
{
    size_t word = heap->taken_seats[0] == 0;

    return word * 64 + ic_lowest_bit(heap->taken_seats[word]);
}

static inline void ic_heap_toggle_seat(ic_heap *heap, size_t seat)
{
    heap->taken_seats[seat / 64] ^= UINT64_C(1) << seat % 64;
}

static inline void ic_heap_leave_seat(ic_heap *heap, size_t seat)
{
    heap->head.waiting_ranks[seat] = 0;
    heap->head.waiting_handles[seat] = ic_heap_vacancy(seat);
    ic_heap_toggle_seat(heap, seat);
    heap->waiting--;
}

static inline bool ic_heap_is_at_home(const ic_heap *heap,
                                      ic_heap_handle handle)
{
    uint32_t slot = ic_heap_home_slot(handle);

    return slot < heap->used_slots &&
           heap->storage.records[slot].handle == handle;
}

static inline bool ic_heap_may_have_moved(const ic_heap *heap,
                                          ic_heap_handle handle)
{
    /* Without a serial number, it could be taken for a vacancy. */
    return handle <= heap->newest_moved && handle >= IC_HEAP_SERIAL_STEP;
}

static inline uint32_t ic_heap_slot_of_handle(const ic_heap *heap,
                                              ic_heap_handle handle)
{
    if (IC_LIKELY(ic_heap_is_at_home(heap, handle)))
        return ic_heap_home_slot(handle);
    return ic_internal_heap_forward(heap, handle);
}

static inline uint64_t ic_heap_key(const ic_heap *heap, uint32_t slot)
{
    uint64_t key;

    memcpy(&key, heap->storage.chained[slot].key, sizeof key);
    return key;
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

    while (*link != IC_HEAP_NO_SLOT && ic_heap_key(heap, *link) != key)
        link = &heap->storage.chained[*link].next;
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
    heap->storage.chained[slot].next = *link;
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

static inline size_t ic_heap_first_child(const ic_heap *heap, size_t position)
{
    return (position << heap->arity_bits) + 1;
}

/* Lengthen the tree by a position, which the caller must fill. */
static inline size_t ic_heap_extend(ic_heap *heap)
{
    heap->storage.ranks[heap->placed + IC_HEAP_WIDEST] = 0;
    return heap->placed++;
}

/* Start an empty heap's slots again from 0, where they scan and cache best. */
static inline void ic_heap_forget_slots(ic_heap *heap)
{
    heap->used_slots = 0;
    heap->free_slot = IC_HEAP_NO_SLOT;
    heap->newest_moved = 0;
    heap->storage.forward_count = 0;
}

static inline void ic_heap_describe(const ic_heap *heap, uint32_t slot,
                                    uint64_t rank, ic_heap_entry *entry)
{
    entry->handle = heap->storage.records[slot].handle;
    entry->key = IC_UNLIKELY(heap->options.keyed) ? ic_heap_key(heap, slot) : 0;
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

/* heap.c - inserting, finding, changing and removing a heap's entries. */
#include "heap_internal.h"
#include "heap_tournament.h"

typedef enum ic_heap_change {
    IC_HEAP_SET,
    IC_HEAP_ADD,
    IC_HEAP_SUBTRACT
} ic_heap_change;

size_t ic_heap_count(const ic_heap *heap)
{
    return heap->placed + heap->waiting;
}

static IC_ALWAYS_INLINE bool ic_heap_is_full(const ic_heap *heap)
{
    return heap->free_slot == IC_HEAP_NO_SLOT &&
           heap->head.used_slots == heap->storage.capacity;
}

/*
 * Once the serial number has wrapped, a handle made from it could be 0, or be
 * that of an old entry which a shrink has moved.
 */
static IC_ALWAYS_INLINE bool ic_heap_next_serial_is_safe(const ic_heap *heap)
{
    return heap->serial + IC_HEAP_SERIAL_STEP > heap->newest_moved;
}

static void ic_heap_skip_unsafe_serials(ic_heap *heap)
{
    uint64_t slot = heap->free_slot != IC_HEAP_NO_SLOT ? heap->free_slot
                                                       : heap->head.used_slots;

    for (;; heap->serial += IC_HEAP_SERIAL_STEP) {
        uint64_t next = heap->serial + IC_HEAP_SERIAL_STEP;

        if (next != 0 &&
            ic_internal_heap_forward(heap, next + slot) == IC_HEAP_NO_SLOT)
            return;
    }
}

/* Give `data` a slot and a handle. There must be room. */
static IC_ALWAYS_INLINE uint32_t ic_heap_take_slot(ic_heap *heap, void *data,
                                                   ic_heap_handle *handle)
{
    uint32_t slot = heap->free_slot;
    ic_heap_handle issued;

    if (slot != IC_HEAP_NO_SLOT)
        heap->free_slot = heap->storage.places[slot];
    else
        slot = (uint32_t)heap->head.used_slots++;
    heap->serial += IC_HEAP_SERIAL_STEP;
    issued = heap->serial + slot;
    heap->storage.records[slot].handle = issued;
    heap->storage.records[slot].data = data;
    if (handle != NULL)
        *handle = issued;
    return slot;
}

static IC_ALWAYS_INLINE void ic_heap_free_slot(ic_heap *heap, uint32_t slot)
{
    heap->storage.records[slot].handle = ic_heap_vacancy(slot);
    heap->storage.places[slot] = heap->free_slot;
    heap->free_slot = slot;
}

static IC_ALWAYS_INLINE void ic_heap_set_key(ic_heap *heap, uint32_t *link,
                                             uint32_t slot, uint64_t key)
{
    heap->storage.keys[slot] = key;
    ic_heap_link(heap, link, slot);
}

static IC_ALWAYS_INLINE void ic_heap_unlink(ic_heap *heap, uint32_t slot)
{
    uint32_t *link = ic_heap_bucket(heap, heap->storage.keys[slot]);

    while (*link != slot)
        link = &heap->storage.links[*link];
    *link = heap->storage.links[slot];
}

static IC_ALWAYS_INLINE void ic_heap_store_waiting(ic_heap *heap, size_t index,
                                                   uint64_t rank, uint32_t slot)
{
    heap->head.waiting_ranks[index] = rank;
    heap->waiting_slots[index] = slot;
    heap->storage.places[slot] = IC_HEAP_FIRST_WAITING + (uint32_t)index;
}

/* Close the gap that an entry leaves in the waiting list. */
static IC_ALWAYS_INLINE void ic_heap_stop_waiting(ic_heap *heap, size_t index)
{
    size_t last = --heap->waiting;

    ic_heap_store_waiting(heap, index, heap->head.waiting_ranks[last],
                          heap->waiting_slots[last]);
    heap->head.waiting_ranks[last] = 0;
}

/* Store an entry at `position`, or as far up or down as it belongs. */
static IC_ALWAYS_INLINE ic_status ic_heap_sift(ic_heap *heap, size_t position,
                                               uint64_t rank, uint32_t slot)
{
    /* Most entries stay below their parent, so this test is predictable. */
    if (position != 0 &&
        heap->storage.ranks[ic_heap_parent(heap, position)] < rank)
        return heap->rise(heap, position, rank, slot);
    return heap->sink(heap, position, rank, slot);
}

/* Close the gap that an entry leaves in the tree. */
static IC_ALWAYS_INLINE ic_status ic_heap_close_gap(ic_heap *heap,
                                                    size_t position)
{
    size_t last = --heap->placed;
    uint64_t rank = heap->storage.ranks[last];

    heap->storage.ranks[last] = 0;
    if (position == last)
        return IC_OK;

    /* From another branch, the last entry may belong above the gap. */
    return ic_heap_sift(heap, position, rank, heap->storage.owners[last]);
}

/* Whether an insertion has nothing to do but join the waiting list. */
static IC_ALWAYS_INLINE bool ic_heap_can_wait(const ic_heap *heap)
{
    return heap->waiting < heap->waiting_room && !ic_heap_is_full(heap) &&
           ic_heap_next_serial_is_safe(heap);
}

/* Any insertion, straight into the tree. `key` is absent, or else unused. */
static IC_NOINLINE ic_status ic_heap_insert_now(ic_heap *heap,
                                                uint64_t priority, void *data,
                                                ic_heap_handle *handle,
                                                uint64_t key)
{
    uint32_t slot;

    if (ic_heap_is_full(heap)) {
        ic_status status = ic_internal_heap_grow(heap);

        if (status != IC_OK)
            return status;
    }
    ic_heap_skip_unsafe_serials(heap);
    slot = ic_heap_take_slot(heap, data, handle);
    if (heap->options.keyed)
        ic_heap_set_key(heap, ic_heap_bucket(heap, key), slot, key);
    ic_internal_heap_settle(heap);
    return heap->rise(heap, ic_heap_extend(heap), priority ^ heap->head.flip,
                      slot);
}

ic_status ic_heap_insert(ic_heap *heap, uint64_t priority, void *data,
                         ic_heap_handle *handle)
{
    uint32_t slot;

    if (IC_UNLIKELY(heap->options.keyed))
        return IC_INVALID;
    if (IC_UNLIKELY(!ic_heap_can_wait(heap)))
        return ic_heap_insert_now(heap, priority, data, handle, 0);
    slot = ic_heap_take_slot(heap, data, handle);
    ic_heap_store_waiting(heap, heap->waiting++, priority ^ heap->head.flip,
                          slot);
    return IC_OK;
}

ic_status ic_heap_insert_by_key(ic_heap *heap, uint64_t key, uint64_t priority,
                                void *data, ic_heap_handle *handle)
{
    uint32_t *link;
    uint32_t slot;

    if (IC_UNLIKELY(!heap->options.keyed))
        return IC_INVALID;
    if (IC_UNLIKELY(!ic_heap_can_wait(heap))) {
        if (ic_heap_slot_of_key(heap, key) != IC_HEAP_NO_SLOT)
            return IC_EXISTS;
        return ic_heap_insert_now(heap, priority, data, handle, key);
    }
    link = ic_heap_link_to(heap, key);
    if (*link != IC_HEAP_NO_SLOT)
        return IC_EXISTS;
    slot = ic_heap_take_slot(heap, data, handle);
    ic_heap_set_key(heap, link, slot, key);
    ic_heap_store_waiting(heap, heap->waiting++, priority ^ heap->head.flip,
                          slot);
    return IC_OK;
}

/* Add an entry to the end of the tree, in no order; false if its key exists. */
static bool ic_heap_append(ic_heap *heap, const ic_heap_entry *entry)
{
    uint32_t *link = NULL;
    uint32_t slot;

    if (heap->options.keyed) {
        link = ic_heap_link_to(heap, entry->key);
        if (*link != IC_HEAP_NO_SLOT)
            return false;
    }
    if (!ic_heap_next_serial_is_safe(heap))
        ic_heap_skip_unsafe_serials(heap);
    slot = ic_heap_take_slot(heap, entry->data, NULL);
    if (link != NULL)
        ic_heap_set_key(heap, link, slot, entry->key);
    ic_heap_store(&heap->storage, ic_heap_extend(heap),
                  entry->priority ^ heap->head.flip, slot);
    return true;
}

/* Take back what was appended to a keyed tree of `placed` entries. */
static void ic_heap_undo_appends(ic_heap *heap, size_t placed)
{
    while (heap->placed > placed) {
        uint32_t slot = heap->storage.owners[heap->placed - 1];

        ic_heap_unlink(heap, slot);
        ic_heap_free_slot(heap, slot);
        heap->storage.ranks[--heap->placed] = 0;
    }
}

ic_status ic_heap_build(ic_heap *heap, ic_heap_entry *entries, size_t count)
{
    const size_t before = ic_heap_count(heap);
    const ic_heap_storage *storage = &heap->storage;
    ic_status status;
    size_t i;

    if (count > IC_HEAP_MAX_ENTRIES - before)
        return IC_TOO_LARGE;
    status = ic_heap_reserve(heap, before + count);
    if (status != IC_OK)
        return status;

    ic_internal_heap_settle(heap);
    for (i = 0; i < count; i++) {
        if (!ic_heap_append(heap, &entries[i])) {
            ic_heap_undo_appends(heap, before);
            return IC_EXISTS;
        }
    }
    for (i = 0; i < count; i++)
        entries[i].handle =
            storage->records[storage->owners[before + i]].handle;
    ic_internal_heap_reorder(heap);
    return IC_OK;
}

/*
 * The operations on a slot. Each has a caller by handle and one by key, and
 * is inlined so that the usual case calls nothing.
 */

static IC_ALWAYS_INLINE ic_status ic_heap_copy_out(const ic_heap *heap,
                                                   uint32_t slot,
                                                   ic_heap_entry *entry)
{
    uint32_t place = heap->storage.places[slot];

    ic_heap_describe(
        heap, slot,
        place >= IC_HEAP_FIRST_WAITING
            ? heap->head.waiting_ranks[place - IC_HEAP_FIRST_WAITING]
            : heap->storage.ranks[place],
        entry);
    return IC_OK;
}

static IC_ALWAYS_INLINE ic_status ic_heap_compute(uint64_t *priority,
                                                  ic_heap_change change,
                                                  uint64_t operand)
{
    if (change == IC_HEAP_ADD) {
        if (IC_UNLIKELY(*priority + operand < operand))
            return IC_OVERFLOW;
        *priority += operand;
    } else if (change == IC_HEAP_SUBTRACT) {
        if (IC_UNLIKELY(*priority < operand))
            return IC_UNDERFLOW;
        *priority -= operand;
    } else {
        *priority = operand;
    }
    return IC_OK;
}

static IC_ALWAYS_INLINE ic_status ic_heap_change_slot(ic_heap *heap,
                                                      uint32_t slot,
                                                      ic_heap_change change,
                                                      uint64_t operand)
{
    uint32_t place = heap->storage.places[slot];
    bool waits = place >= IC_HEAP_FIRST_WAITING;
    uint64_t *old =
        waits ? &heap->head.waiting_ranks[place - IC_HEAP_FIRST_WAITING]
              : &heap->storage.ranks[place];
    uint64_t priority = *old ^ heap->head.flip;
    ic_status status = ic_heap_compute(&priority, change, operand);
    uint64_t rank = priority ^ heap->head.flip;

    if (status != IC_OK)
        return status;
    if (waits) {
        *old = rank;
        return IC_OK;
    }
    if (change == IC_HEAP_SET)
        return ic_heap_sift(heap, place, rank, slot);
    return (rank > *old ? heap->rise : heap->sink)(heap, place, rank, slot);
}

static ic_status ic_heap_set_slot_data(ic_heap *heap, uint32_t slot, void *data)
{
    heap->storage.records[slot].data = data;
    if (heap->options.compare != NULL) {
        uint32_t position = heap->storage.places[slot];

        heap->sink(heap, position, heap->storage.ranks[position], slot);
    }
    return IC_OK;
}

/* The caller has dealt with the key. */
static IC_ALWAYS_INLINE ic_status ic_heap_remove_slot(ic_heap *heap,
                                                      uint32_t slot,
                                                      ic_heap_entry *removed)
{
    uint32_t place = heap->storage.places[slot];

    if (removed != NULL)
        ic_heap_copy_out(heap, slot, removed);
    if (place >= IC_HEAP_FIRST_WAITING) {
        ic_heap_stop_waiting(heap, place - IC_HEAP_FIRST_WAITING);
        ic_heap_free_slot(heap, slot);
        return IC_OK;
    }
    ic_heap_free_slot(heap, slot);
    return ic_heap_close_gap(heap, place);
}

/* Reading the order. */

static IC_ALWAYS_INLINE bool ic_heap_is_scannable(const ic_heap *heap)
{
    return heap->placed == 0 && heap->waiting <= IC_HEAP_SCAN_LIMIT;
}

/* The best waiting entry; there must be one. */
static IC_ALWAYS_INLINE ic_heap_winner ic_heap_scan(const ic_heap *heap)
{
    const uint64_t *ranks = heap->head.waiting_ranks;
    ic_heap_winner best = ic_heap_best_of_8(ranks, 0);
    size_t first;

    for (first = 8; first < heap->waiting; first += 8)
        best = ic_heap_duel(best, ic_heap_best_of_8(ranks, first));
    return best;
}

ic_status ic_heap_at(ic_heap *heap, size_t index, ic_heap_entry *entry)
{
    if (heap->waiting != 0)
        ic_internal_heap_settle(heap);
    if (index >= heap->placed)
        return IC_NOT_FOUND;
    ic_heap_describe_position(heap, index, entry);
    return IC_OK;
}

ic_status ic_heap_peek(ic_heap *heap, ic_heap_entry *best)
{
    ic_heap_winner winner;

    if (heap->waiting == 0 || !ic_heap_is_scannable(heap))
        return ic_heap_at(heap, 0, best);
    winner = ic_heap_scan(heap);
    ic_heap_describe(heap, heap->waiting_slots[winner.index], winner.rank,
                     best);
    return IC_OK;
}

/* Hand over the entry in `slot`, and forget all of it but its place. */
static IC_ALWAYS_INLINE void ic_heap_hand_over(ic_heap *heap, uint32_t slot,
                                               uint64_t rank,
                                               ic_heap_entry *removed)
{
    if (removed != NULL)
        ic_heap_describe(heap, slot, rank, removed);
    if (heap->options.keyed)
        ic_heap_unlink(heap, slot);
    ic_heap_free_slot(heap, slot);
}

static IC_ALWAYS_INLINE void ic_heap_hand_over_root(ic_heap *heap,
                                                    ic_heap_entry *removed)
{
    ic_heap_hand_over(heap, heap->storage.owners[0], heap->storage.ranks[0],
                      removed);
}

static IC_NOINLINE ic_status ic_heap_pop_by_scan(ic_heap *heap,
                                                 ic_heap_entry *removed)
{
    ic_heap_winner best;
    uint32_t slot;

    if (heap->waiting == 0)
        return IC_NOT_FOUND;
    best = ic_heap_scan(heap);
    slot = heap->waiting_slots[best.index];
    ic_heap_stop_waiting(heap, best.index);
    ic_heap_hand_over(heap, slot, best.rank, removed);
    return IC_OK;
}

/*
 * An insertion and then a pop is a common pair. The newcomer either leaves at
 * once or takes the root's place, which saves sifting it up.
 */
static IC_NOINLINE ic_status ic_heap_pop_after_insert(ic_heap *heap,
                                                      ic_heap_entry *removed)
{
    uint64_t rank = heap->head.waiting_ranks[0];
    uint32_t slot = heap->waiting_slots[0];

    heap->head.waiting_ranks[0] = 0;
    heap->waiting = 0;
    if (rank >= heap->storage.ranks[0]) {
        ic_heap_hand_over(heap, slot, rank, removed);
        return IC_OK;
    }
    ic_heap_hand_over_root(heap, removed);
    return heap->sink(heap, 0, rank, slot);
}

static IC_NOINLINE ic_status ic_heap_pop_root(ic_heap *heap,
                                              ic_heap_entry *removed)
{
    ic_heap_hand_over_root(heap, removed);
    return ic_heap_close_gap(heap, 0);
}

static IC_NOINLINE ic_status ic_heap_settle_and_pop(ic_heap *heap,
                                                    ic_heap_entry *removed)
{
    ic_internal_heap_settle(heap);
    return ic_heap_pop_root(heap, removed);
}

ic_status ic_heap_pop(ic_heap *heap, ic_heap_entry *removed)
{
    if (ic_heap_is_scannable(heap))
        return ic_heap_pop_by_scan(heap, removed);
    if (heap->waiting == 0)
        return ic_heap_pop_root(heap, removed);
    if (heap->waiting == 1)
        return ic_heap_pop_after_insert(heap, removed);
    return ic_heap_settle_and_pop(heap, removed);
}

/* By handle. */

bool ic_heap_contains(const ic_heap *heap, ic_heap_handle handle)
{
    return ic_heap_slot_of_handle(heap, handle) != IC_HEAP_NO_SLOT;
}

ic_status ic_heap_find(const ic_heap *heap, ic_heap_handle handle,
                       ic_heap_entry *entry)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    if (slot == IC_HEAP_NO_SLOT)
        return IC_STALE;
    return ic_heap_copy_out(heap, slot, entry);
}

/* Out of line, so that the usual case needs no stack frame. */
static IC_NOINLINE ic_status ic_heap_change_moved(ic_heap *heap,
                                                  ic_heap_handle handle,
                                                  uint64_t operand,
                                                  ic_heap_change change)
{
    uint32_t slot = ic_internal_heap_forward(heap, handle);

    if (slot == IC_HEAP_NO_SLOT)
        return IC_STALE;
    return ic_heap_change_slot(heap, slot, change, operand);
}

static IC_ALWAYS_INLINE ic_status
ic_heap_change_by_handle(ic_heap *heap, ic_heap_handle handle,
                         ic_heap_change change, uint64_t operand)
{
    if (IC_UNLIKELY(!ic_heap_is_at_home(heap, handle)))
        return ic_heap_change_moved(heap, handle, operand, change);
    return ic_heap_change_slot(heap, ic_heap_home_slot(handle), change,
                               operand);
}

ic_status ic_heap_set_priority(ic_heap *heap, ic_heap_handle handle,
                               uint64_t priority)
{
    return ic_heap_change_by_handle(heap, handle, IC_HEAP_SET, priority);
}

ic_status ic_internal_heap_add(ic_heap *heap, ic_heap_handle handle,
                               uint64_t amount)
{
    return ic_heap_change_by_handle(heap, handle, IC_HEAP_ADD, amount);
}

ic_status ic_heap_subtract(ic_heap *heap, ic_heap_handle handle,
                           uint64_t amount)
{
    return ic_heap_change_by_handle(heap, handle, IC_HEAP_SUBTRACT, amount);
}

ic_status ic_heap_set_data(ic_heap *heap, ic_heap_handle handle, void *data)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    if (slot == IC_HEAP_NO_SLOT)
        return IC_STALE;
    return ic_heap_set_slot_data(heap, slot, data);
}

/* Out of line, like ic_heap_change_moved. */
static IC_NOINLINE ic_status ic_heap_remove_any(ic_heap *heap,
                                                ic_heap_handle handle,
                                                ic_heap_entry *removed)
{
    uint32_t slot = ic_heap_slot_of_handle(heap, handle);

    if (slot == IC_HEAP_NO_SLOT)
        return IC_STALE;
    if (heap->options.keyed)
        ic_heap_unlink(heap, slot);
    return ic_heap_remove_slot(heap, slot, removed);
}

ic_status ic_heap_remove(ic_heap *heap, ic_heap_handle handle,
                         ic_heap_entry *removed)
{
    if (IC_UNLIKELY(heap->options.keyed || !ic_heap_is_at_home(heap, handle)))
        return ic_heap_remove_any(heap, handle, removed);
    return ic_heap_remove_slot(heap, ic_heap_home_slot(handle), removed);
}

/* By key. */

static ic_status ic_heap_no_such_key(const ic_heap *heap)
{
    return heap->options.keyed ? IC_NOT_FOUND : IC_INVALID;
}

bool ic_heap_contains_by_key(const ic_heap *heap, uint64_t key)
{
    return ic_heap_slot_of_key(heap, key) != IC_HEAP_NO_SLOT;
}

ic_status ic_heap_find_by_key(const ic_heap *heap, uint64_t key,
                              ic_heap_entry *entry)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    if (slot == IC_HEAP_NO_SLOT)
        return ic_heap_no_such_key(heap);
    return ic_heap_copy_out(heap, slot, entry);
}

static IC_ALWAYS_INLINE ic_status ic_heap_change_by_key(ic_heap *heap,
                                                        uint64_t key,
                                                        ic_heap_change change,
                                                        uint64_t operand)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    if (slot == IC_HEAP_NO_SLOT)
        return ic_heap_no_such_key(heap);
    return ic_heap_change_slot(heap, slot, change, operand);
}

ic_status ic_heap_set_priority_by_key(ic_heap *heap, uint64_t key,
                                      uint64_t priority)
{
    return ic_heap_change_by_key(heap, key, IC_HEAP_SET, priority);
}

ic_status ic_heap_add_by_key(ic_heap *heap, uint64_t key, uint64_t amount)
{
    return ic_heap_change_by_key(heap, key, IC_HEAP_ADD, amount);
}

ic_status ic_heap_subtract_by_key(ic_heap *heap, uint64_t key, uint64_t amount)
{
    return ic_heap_change_by_key(heap, key, IC_HEAP_SUBTRACT, amount);
}

ic_status ic_heap_set_data_by_key(ic_heap *heap, uint64_t key, void *data)
{
    uint32_t slot = ic_heap_slot_of_key(heap, key);

    if (slot == IC_HEAP_NO_SLOT)
        return ic_heap_no_such_key(heap);
    return ic_heap_set_slot_data(heap, slot, data);
}

ic_status ic_heap_remove_by_key(ic_heap *heap, uint64_t key,
                                ic_heap_entry *removed)
{
    uint32_t *link;
    uint32_t slot;

    if (heap->storage.bucket_count == 0)
        return ic_heap_no_such_key(heap);
    link = ic_heap_link_to(heap, key);
    slot = *link;
    if (slot == IC_HEAP_NO_SLOT)
        return IC_NOT_FOUND;
    *link = heap->storage.links[slot];
    return ic_heap_remove_slot(heap, slot, removed);
}

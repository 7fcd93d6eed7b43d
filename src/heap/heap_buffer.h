/*
 * heap_buffer.h - the waiting buffer, which defers insertion into the tree.
 *
 * A new entry waits here, unsorted, until a call needs the order and flushes
 * the buffer. Changing or removing it meanwhile sifts nothing.
 *
 * The buffer is direct-mapped: an entry can wait only in the cell that the low
 * bits of its slot select. A cell holds the rank and the whole handle, so one
 * comparison both finds a waiting entry and proves its handle current. That is
 * all that ic_heap_add(), inline in the public header, needs to know. An empty
 * cell has rank 0 and the handle ic_heap_vacancy().
 */
#ifndef INVALCORE_SRC_HEAP_BUFFER_H
#define INVALCORE_SRC_HEAP_BUFFER_H

#include "heap_slots.h"
#include "heap_tournament.h"
#include "heap_tree.h"

/* Up to this many cells, scanning them costs less than keeping a tree. */
#define IC_HEAP_SCAN_LIMIT 32

static inline void ic_heap_buffer_init(ic_heap *heap)
{
    size_t cell;

    for (cell = 0; cell < IC_HEAP_BUFFER_CELLS; cell++)
        heap->head.waiting_handles[cell] = ic_heap_vacancy(cell);
}

/* A slot and a handle issued for it give the same cell. */
static inline size_t ic_heap_cell(uint64_t slot_or_handle)
{
    return (size_t)(slot_or_handle % IC_HEAP_BUFFER_CELLS);
}

static inline bool ic_heap_cell_is_occupied(const ic_heap *heap, size_t cell)
{
    return heap->head.waiting_handles[cell] >= IC_HEAP_SERIAL_STEP;
}

static inline uint32_t ic_heap_slot_in_cell(const ic_heap *heap, size_t cell)
{
    return ic_heap_home_slot(heap->head.waiting_handles[cell]);
}

static inline bool ic_heap_is_waiting(const ic_heap *heap,
                                      ic_heap_handle handle)
{
    return heap->head.waiting_handles[ic_heap_cell(handle)] == handle;
}

static inline uint64_t ic_heap_waiting_rank(const ic_heap *heap, uint32_t slot)
{
    return heap->head.waiting_ranks[ic_heap_cell(slot)];
}

static inline void ic_heap_set_waiting_rank(ic_heap *heap, uint32_t slot,
                                            uint64_t rank)
{
    heap->head.waiting_ranks[ic_heap_cell(slot)] = rank;
}

static inline size_t ic_heap_first_occupied_cell(const ic_heap *heap)
{
    size_t word = 0;

    IC_ASSERT(heap->waiting != 0);
    while (heap->occupied[word] == 0)
        word++;
    return word * 64 + ic_lowest_bit(heap->occupied[word]);
}

static inline void ic_heap_toggle_cell(ic_heap *heap, size_t cell)
{
    heap->occupied[cell / 64] ^= UINT64_C(1) << cell % 64;
}

/* What a comparator looks at could change while the entry waited. */
static inline bool ic_heap_can_wait(const ic_heap *heap, uint32_t slot)
{
    return heap->options.compare == NULL &&
           !ic_heap_cell_is_occupied(heap, ic_heap_cell(slot));
}

/* Take in the entry that was issued the latest handle. */
static IC_ALWAYS_INLINE void ic_heap_buffer_add(ic_heap *heap, uint32_t slot,
                                                uint64_t rank)
{
    size_t cell = ic_heap_cell(slot);

    heap->head.waiting_handles[cell] = heap->serial + slot;
    heap->head.waiting_ranks[cell] = rank;
    ic_heap_toggle_cell(heap, cell);
    heap->waiting++;
    heap->last_buffered = slot;
    heap->storage.positions[slot] = IC_HEAP_WAITING;
}

static inline void ic_heap_buffer_remove(ic_heap *heap, size_t cell)
{
    heap->head.waiting_ranks[cell] = 0;
    heap->head.waiting_handles[cell] = ic_heap_vacancy(cell);
    ic_heap_toggle_cell(heap, cell);
    heap->waiting--;
}

/* Move every waiting entry into the tree. */
static inline void ic_heap_buffer_flush(ic_heap *heap)
{
    size_t word;
    uint64_t bits;

    for (word = 0; word < IC_HEAP_BUFFER_WORDS; word++) {
        for (bits = heap->occupied[word]; bits != 0; bits &= bits - 1) {
            size_t cell = word * 64 + ic_lowest_bit(bits);
            uint64_t rank = heap->head.waiting_ranks[cell];
            uint32_t slot = ic_heap_slot_in_cell(heap, cell);

            ic_heap_buffer_remove(heap, cell);
            ic_heap_sift_up(heap, ic_heap_extend(heap), rank, slot);
        }
    }
}

/* Whether `last_buffered` is the one entry that waits. */
static inline bool ic_heap_only_newest_waits(const ic_heap *heap)
{
    return heap->waiting == 1 &&
           ic_heap_cell_is_occupied(heap, ic_heap_cell(heap->last_buffered));
}

/* Whether every entry waits in one of the first few cells. */
static IC_ALWAYS_INLINE bool ic_heap_is_scannable(const ic_heap *heap)
{
    return heap->tree_size == 0 && heap->used_slots <= IC_HEAP_SCAN_LIMIT;
}

/* The best entry of a scannable heap, which is not empty. Cells are slots. */
static IC_ALWAYS_INLINE ic_heap_winner ic_heap_buffer_scan(const ic_heap *heap)
{
    const uint64_t *ranks = heap->head.waiting_ranks;
    ic_heap_winner best = ic_heap_best_of_8(ranks, 0);
    size_t first;

    for (first = 8; first < heap->used_slots; first += 8)
        best = ic_heap_duel(best, ic_heap_best_of_8(ranks, first));

    /* An entry of rank 0 ties with the empty cells. */
    if (IC_UNLIKELY(best.rank == 0))
        best.index = ic_heap_first_occupied_cell(heap);
    return best;
}

/* The buffer's share of ic_heap_check(). */
static inline const char *ic_heap_buffer_check(const ic_heap *heap)
{
    size_t occupied = 0;
    size_t cell;

    for (cell = 0; cell < IC_HEAP_BUFFER_CELLS; cell++) {
        ic_heap_handle handle = heap->head.waiting_handles[cell];

        if ((heap->occupied[cell / 64] >> cell % 64 & 1) == 0) {
            if (handle != ic_heap_vacancy(cell) ||
                heap->head.waiting_ranks[cell] != 0)
                return "an empty cell is not blank";
            continue;
        }
        if (ic_heap_cell(handle) != cell || !ic_heap_is_at_home(heap, handle) ||
            heap->storage.positions[ic_heap_home_slot(handle)] !=
                IC_HEAP_WAITING)
            return "a cell and its slot disagree";
        occupied++;
    }
    return occupied != heap->waiting ? "the waiting count is wrong" : NULL;
}

#endif

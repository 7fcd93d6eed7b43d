/* batch_internal.h - the layout of a batch, which batch.c explains. */
#ifndef INVALCORE_SRC_BATCH_INTERNAL_H
#define INVALCORE_SRC_BATCH_INTERNAL_H

#include "invalcore/batch.h"

#include <string.h>

#include "../base/hash.h"

/* The longest window that is not hashed. */
#define IC_BATCH_SHORT_WINDOW 32

/* Levels that fit inside the batch itself. */
#define IC_BATCH_INLINE_LEVELS 4

/* The entries from one checkpoint to the next. */
#define IC_BATCH_CHECKPOINT_GAP 64

/* An entry's state is its class and this flag. */
#define IC_BATCH_RUN ((unsigned)IC_BATCH_MAX_CLASSES)
#define IC_BATCH_STATE_BITS 4

typedef struct ic_batch_entry {
    ic_message message;
    uint64_t serial_and_state; /* the state is in the low bits */
} ic_batch_entry;

/* An open mark. The first level is IC_BATCH_START. */
typedef struct ic_batch_level {
    ic_batch_mark mark;
    uint64_t start; /* the first serial after the mark */
    /* By class: nothing from `start` up to this serial is pending. */
    uint64_t cursors[IC_BATCH_MAX_CLASSES];
} ic_batch_level;

/* What searches have learnt about the entries from one position on. */
typedef struct ic_batch_checkpoint {
    /* By class: nothing from that position up to this serial is pending. */
    uint64_t cursors[IC_BATCH_MAX_CLASSES];
} ic_batch_checkpoint;

struct ic_batch {
    ic_batch_entry *entries;
    size_t count;
    /* Below this count, a message that misses `filter` is simply appended. */
    size_t quick_limit;
    /* A Bloom filter of a short window's values, and of `wildcard_filter`. */
    uint64_t filter;
    /* Serial less position, for the entries of the window and the next one. */
    uint64_t serial_base;
    size_t window;     /* the window's first position */
    uint64_t version;  /* rises with each new window, or if levels move */
    size_t kind_limit; /* kinds below this are valid */
    bool window_has_wildcard;

    bool overflowed;
    bool reset_pending;
    bool reset_run; /* the reset, or a message that it replaced, was run */

    size_t capacity;
    uint64_t *slots;                  /* in the same block as the entries */
    ic_batch_checkpoint *checkpoints; /* likewise */
    size_t slot_mask;
    uint64_t seed;
    uint64_t wildcard_filter; /* the filter bits of all wildcard values */
    size_t cap;

    ic_batch_level *levels;
    size_t depth;
    size_t level_capacity;
    ic_batch_mark last_mark;
    ic_batch_level inline_levels[IC_BATCH_INLINE_LEVELS];

    ic_allocator allocator;
    unsigned class_count;
    uint8_t classes[IC_BATCH_MAX_KINDS];
    size_t kind_count;
    ic_batch_kind kinds[];
};

static inline uint64_t ic_batch_serial(const ic_batch_entry *entry)
{
    return entry->serial_and_state >> IC_BATCH_STATE_BITS;
}

/* A pending entry's state is just its class. */
static inline unsigned ic_batch_state(const ic_batch_entry *entry)
{
    return (unsigned)entry->serial_and_state &
           ((1U << IC_BATCH_STATE_BITS) - 1);
}

static inline bool ic_batch_is_pending(const ic_batch_entry *entry)
{
    return (entry->serial_and_state & IC_BATCH_RUN) == 0;
}

static inline uint64_t ic_batch_next_serial(const ic_batch *batch)
{
    return batch->serial_base + batch->count;
}

/* The serial of the entry at `position`, or at the count the next one's. */
static inline uint64_t ic_batch_serial_at(const ic_batch *batch,
                                          size_t position)
{
    return position < batch->count ? ic_batch_serial(&batch->entries[position])
                                   : ic_batch_next_serial(batch);
}

/* The checkpoint at `position`, a positive multiple of the gap. */
static inline ic_batch_checkpoint *ic_batch_checkpoint_at(const ic_batch *batch,
                                                          size_t position)
{
    return &batch->checkpoints[position / IC_BATCH_CHECKPOINT_GAP - 1];
}

static inline bool ic_batch_is_hashed(const ic_batch *batch)
{
    return batch->count - batch->window > IC_BATCH_SHORT_WINDOW;
}

/* Fibonacci hashing: one multiply, as every addition pays for it. */
static inline uint64_t ic_batch_filter_bit(uint64_t value)
{
    return UINT64_C(1) << (value * UINT64_C(0x9e3779b97f4a7c15) >> 58);
}

/* The quick limit of a window that has no wildcard. */
static inline size_t ic_batch_plain_limit(const ic_batch *batch)
{
    size_t limit = batch->window + IC_BATCH_SHORT_WINDOW;

    if (batch->overflowed)
        return 0;
    return limit < batch->capacity ? limit : batch->capacity;
}

static inline size_t ic_batch_quick_limit(const ic_batch *batch)
{
    return batch->window_has_wildcard ? 0 : ic_batch_plain_limit(batch);
}

/* Draw a boundary: no message so far will absorb a later one. */
static inline void ic_batch_start_window(ic_batch *batch)
{
    batch->window = batch->count;
    batch->window_has_wildcard = false;
    batch->filter = batch->wildcard_filter;
    /* Reading both flags as one word would stall on the store above. */
    batch->quick_limit = ic_batch_plain_limit(batch);
    batch->version++;
}

/* Keep the first `count` entries, without reusing the serials of the rest. */
static inline void ic_batch_truncate(ic_batch *batch, size_t count)
{
    batch->serial_base += batch->count - count;
    batch->count = count;
    ic_batch_start_window(batch);
}

/* The position of the first entry whose serial is at least `serial`. */
static inline size_t ic_batch_seek(const ic_batch *batch, uint64_t serial)
{
    /* Right unless a later message has been removed; else binary search. */
    uint64_t guess = serial - batch->serial_base;
    size_t low = 0;
    size_t high = batch->count;

    if (guess == high ||
        (guess < high && ic_batch_serial(&batch->entries[guess]) == serial))
        return (size_t)guess;
    if (high == 0 || serial <= ic_batch_serial(&batch->entries[0]))
        return 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (ic_batch_serial(&batch->entries[middle]) < serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NULL if the mark is not open. */
static inline ic_batch_level *ic_batch_find_level(const ic_batch *batch,
                                                  ic_batch_mark mark)
{
    size_t low = 0;
    size_t high = batch->depth - 1;

    if (batch->levels[high].mark <= mark)
        low = high;
    else if (mark == IC_BATCH_START)
        high = 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (batch->levels[middle].mark < mark)
            low = middle + 1;
        else
            high = middle;
    }
    return batch->levels[low].mark == mark ? &batch->levels[low] : NULL;
}

/* Kind, id and database as one word; there is no padding among them. */
static inline uint64_t ic_batch_scope(const ic_message *message)
{
    uint64_t scope;

    memcpy(&scope, message, sizeof scope);
    return scope;
}

static inline bool ic_batch_equal(const ic_message *a, const ic_message *b)
{
    return a->value == b->value && ic_batch_scope(a) == ic_batch_scope(b);
}

static inline size_t ic_batch_home_slot(const ic_batch *batch,
                                        const ic_message *message)
{
    uint64_t scope = ic_hash(batch->seed, ic_batch_scope(message));

    return (size_t)ic_hash(scope, message->value) & batch->slot_mask;
}

/* The entry that a slot names, or NULL if the slot is empty. */
static inline const ic_batch_entry *ic_batch_occupant(const ic_batch *batch,
                                                      size_t slot)
{
    uint64_t serial = batch->slots[slot];

    if (serial < batch->serial_base + batch->window)
        return NULL;
    return &batch->entries[serial - batch->serial_base];
}

/* The slot of the window's latest copy of `message`, or else an empty one. */
static inline size_t ic_batch_probe(const ic_batch *batch,
                                    const ic_message *message)
{
    size_t slot = ic_batch_home_slot(batch, message);
    const ic_batch_entry *entry;

    while ((entry = ic_batch_occupant(batch, slot)) != NULL &&
           !ic_batch_equal(&entry->message, message))
        slot = (slot + 1) & batch->slot_mask;
    return slot;
}

static inline const ic_batch_kind *ic_batch_rules(const ic_batch *batch,
                                                  const ic_message *message)
{
    static const ic_batch_kind plain = {.run_class = 0};

    return batch->kind_count > 0 ? &batch->kinds[message->kind] : &plain;
}

static inline bool ic_batch_is_wildcard(const ic_batch_kind *rules,
                                        const ic_message *message)
{
    return rules->wildcard != IC_BATCH_NO_WILDCARD &&
           message->value == rules->wildcard_value;
}

/* Make room for `count` messages or the cap, with some to spare. */
IC_API ic_status ic_internal_batch_grow(ic_batch *batch, size_t count);

/* Enter a window that has just become long, or has a new table. */
IC_API void ic_internal_batch_hash_window(ic_batch *batch);

/* Move the levels to room for `capacity`, which is at least the depth. */
IC_API ic_status ic_internal_batch_resize_levels(ic_batch *batch,
                                                 size_t capacity);

/* ic_batch_visit() for the messages from serial `start` on. */
IC_API void ic_internal_batch_visit(const ic_batch *batch, uint64_t start,
                                    ic_batch_selection selection,
                                    ic_batch_handler handler, void *context);

/* All the memory that a batch holds. */
IC_API size_t ic_internal_batch_bytes(const ic_batch *batch);

#endif

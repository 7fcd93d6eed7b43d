/* batch_internal.h - the layout of a batch, which batch.c explains. */
#ifndef INVALCORE_SRC_BATCH_INTERNAL_H
#define INVALCORE_SRC_BATCH_INTERNAL_H

#include "invalcore/batch.h"

#include <string.h>

#include "../base/hash.h"
#include "../base/table.h"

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
    /* Serial less position, for the entries of the window and the next one. */
    uint64_t serial_base;
    size_t window;     /* the window's first position */
    uint64_t version;  /* rises with each new window, or if levels move */
    size_t kind_limit; /* kinds below this are valid */
    bool window_has_wildcard;

    bool overflowed;
    bool reset_pending;
    bool reset_run; /* the reset, or a message that it replaced, was run */

    /* The window's latest copy of each message, by its position plus one. */
    ic_table table;

    /* In one block with the entries and the table's buckets. */
    ic_batch_checkpoint *checkpoints;
    uint32_t *links;
    size_t capacity;
    size_t cap;

    ic_batch_level *levels;
    size_t depth;
    size_t level_capacity;
    ic_batch_mark last_mark;
    ic_batch_level inline_levels[IC_BATCH_INLINE_LEVELS];

    ic_allocator allocator;
    unsigned class_count;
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

/* Kind, id and database as one word; there is no padding among them. */
static inline uint64_t ic_batch_scope(const ic_message *message)
{
    uint64_t scope;

    memcpy(&scope, message, sizeof scope);
    return scope;
}

/* What the table files a message under. Neighbouring values stay neighbours. */
static inline uint64_t ic_batch_word(const ic_batch *batch,
                                     const ic_message *message)
{
    return message->value +
           ic_internal_hash_high(batch->table.seed, ic_batch_scope(message));
}

static inline uint32_t *ic_batch_link_of(const void *batch, uint32_t member)
{
    return &((const ic_batch *)batch)->links[member - 1];
}

static inline uint64_t ic_batch_word_of(const void *store, uint32_t member)
{
    const ic_batch *batch = store;

    return ic_batch_word(batch, &batch->entries[member - 1].message);
}

static inline ic_members ic_batch_members(const ic_batch *batch)
{
    return (ic_members){batch, ic_batch_link_of, ic_batch_word_of, false};
}

/* The member that equals `message`, or IC_NONE. Two words may be the same. */
static IC_ALWAYS_INLINE uint32_t ic_batch_find(const ic_batch *batch,
                                               const ic_message *message)
{
    uint32_t member = batch->table.buckets[ic_table_bucket(
        &batch->table, false, ic_batch_word(batch, message))];

    for (; member != IC_NONE; member = batch->links[member - 1]) {
        const ic_message *other = &batch->entries[member - 1].message;

        if (other->value == message->value &&
            ic_batch_scope(other) == ic_batch_scope(message))
            break;
    }
    return member;
}

/* Draw a boundary: no message so far will absorb a later one. */
static inline void ic_batch_start_window(ic_batch *batch)
{
    ic_table_clear(&batch->table, ic_batch_members(batch),
                   (uint32_t)batch->window + 1, (uint32_t)batch->count + 1);
    batch->window = batch->count;
    batch->window_has_wildcard = false;
    batch->version++;
}

/* Keep the first `count` entries, without reusing the serials of the rest. */
static inline void ic_batch_truncate(ic_batch *batch, size_t count)
{
    ic_batch_start_window(batch);
    batch->serial_base += batch->count - count;
    batch->count = batch->window = count;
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
IC_INTERNAL ic_status ic_internal_batch_grow(ic_batch *batch, size_t count);

/* Enter the window in a table that is empty. */
IC_INTERNAL void ic_internal_batch_hash_window(ic_batch *batch);

/* Move the levels to room for `capacity`, which is at least the depth. */
IC_INTERNAL ic_status ic_internal_batch_resize_levels(ic_batch *batch,
                                                      size_t capacity);

/* ic_batch_visit() for the messages from serial `start` on. */
IC_INTERNAL void ic_internal_batch_visit(const ic_batch *batch, uint64_t start,
                                         ic_batch_selection selection,
                                         ic_batch_handler handler,
                                         void *context);

/* All the memory that a batch holds. */
IC_INTERNAL size_t ic_internal_batch_bytes(const ic_batch *batch);

#endif
